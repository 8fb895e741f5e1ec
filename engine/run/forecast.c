#include "engine/run/forecast.h"

/* The seconds that the GPU must spare. A cold one takes about a quarter of a second to start,
 * during which the workers go on, and a tenth to stop. It is started for a pass that would repay
 * that. The context's earlier passes may make up half of it, which leaves this one long enough to
 * hide the start. A shorter pass has to wait for the start, so those must together have missed ten
 * times as much. */
static const double worth_warm = 0.015, worth_cold = 0.35, worth_in_all = 3.5;

/* A pass on the GPU comes no closer than this to what the host's own work would allow. */
static const double overhead = 1.3;

/* For about this long, a pass is mostly touching its memory for the first time. */
static const double warm_up_seconds = 0.01;

/* Work follows the size of a layer in its file, and a plate's lowest layers may be twice as large
 * as the rest. This gives the mean size of those to come over that of those so far. */
static double growth(const lp_forecast *self) {
    const lp_scheduler *scheduler = self->scheduler;
    const lp_reader *input = scheduler->run->plan.input;
    double loaded = (double)(lp_file_loaded(&input->file) - self->loaded_before);
    double size = (double)input->file.size, count = input->stack.layer_count;
    double read = scheduler->next - scheduler->pass->steps.first;
    if (loaded <= 0 || loaded >= size || read >= count)
        return 1;
    return LP_CLAMP((size - loaded) / (count - read) / (loaded / read), 0.4, 2.5);
}

/* A stage's mean so far. Until it has finished a layer, the longest that one has been under way. */
static double seconds_each(const lp_scheduler *scheduler, uint32_t stage) {
    int32_t made = scheduler->progress[stage].layers_done;
    if (made)
        return 1e-9 * (double)scheduler->progress[stage].nanoseconds / made;
    double now = lp_now(), since = now;
    for (int32_t number = scheduler->oldest; number < scheduler->next; number++) {
        const lp_step *step = lp_step_at(scheduler, number);
        if (step->state == LP_STEP_RUNNING && step->stage == stage && step->since > 0)
            since = LP_MIN(since, step->since);
    }
    return now - since;
}

/* What the GPU would spare on the layers that are done, or on those that are not. With or without
 * it, a pass lasts at least as long as its slowest ordered stage: one that waits for its writer
 * gains nothing. */
static double seconds_spared(const lp_scheduler *scheduler, bool to_come) {
    double host = 0, device = 0, in_order = 0;
    for (uint32_t i = 0; i < scheduler->pass->stage_count; i++) {
        const lp_stage *stage = &scheduler->pass->stages[i];
        double made = scheduler->progress[i].layers_done;
        double seconds =
            seconds_each(scheduler, i) * (to_come ? lp_range_size(stage->layers) - made : made);
        *(stage->on_device ? &device : &host) += seconds / scheduler->worker_count;
        if (stage->task->def.kernel->ordered)
            in_order = LP_MAX(in_order, seconds);
    }
    return LP_MAX(LP_MAX(host + device, in_order) - overhead * LP_MAX(host, in_order), 0);
}

static bool is_worth_it(const lp_forecast *self, double missed) {
    const lp_scheduler *scheduler = self->scheduler;
    double spared = seconds_spared(scheduler, true) * growth(self);
    if (lp_context_expects_device(scheduler->run->ctx) || missed > worth_in_all)
        return spared > worth_warm;
    bool all_timed = scheduler->oldest - scheduler->pass->steps.first >= 2; /* the writer too */
    double worth = worth_cold - LP_MIN(missed, worth_cold / 2);
    return all_timed && spared > worth * (1 + warm_up_seconds / (lp_now() - self->started));
}

bool lp_forecast_favours_device(const lp_forecast *self) {
    lp_device_sharing *shared = &self->scheduler->run->ctx->sharing;
    lp_mutex_lock(&shared->lock);
    bool favours = is_worth_it(self, shared->missed);
    if (favours)
        shared->missed = 0; /* if it cannot be opened, later jobs add up anew */
    lp_mutex_unlock(&shared->lock);
    return favours;
}

void lp_forecast_look_back(const lp_forecast *self) {
    lp_device_sharing *shared = &self->scheduler->run->ctx->sharing;
    lp_mutex_lock(&shared->lock);
    shared->missed += LP_MAX(seconds_spared(self->scheduler, false) - worth_warm, 0);
    lp_mutex_unlock(&shared->lock);
}
