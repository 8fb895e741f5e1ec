#include "engine/plan/keep.h"

#include "engine/io/inbox.h"
#include "engine/io/virtual.h"
#include "engine/plan/plan.h"

/* Each of `layers` has its origin in `layers.source`, until it is put in `store`. */
typedef struct {
    lp_virtual layers;
    lp_reader store;
    lp_inbox inbox;
} keeper;

static keeper *keeper_of(const lp_work *work) {
    return *(keeper *const *)work->args;
}

/* Only a reader of pushed layers can be interrupted, and it may give each only once. */
static bool can_be_read_again(const lp_reader *input) {
    return !input->codec->interrupt;
}

static lp_status open_store(const lp_work *work) {
    keeper *self = keeper_of(work);
    return lp_inbox_open_store(&self->store, &self->inbox, self->layers.source, work->err);
}

/* Its inputs are the layer, and the same layer as it was read. */
static lp_status keep_layer(const lp_work *work) {
    keeper *self = keeper_of(work);
    if (can_be_read_again(self->layers.source) &&
        lp_layer_equal(lp_work_layer(work, 0), lp_work_layer(work, 1)))
        return LP_OK;
    self->layers.origins[work->layer].reader = &self->store;
    return lp_inbox_store(&self->store, work->layer, work->in[0], work->err);
}

static lp_status wait_for_layer(const lp_work *work) {
    (void)work;
    return LP_OK;
}

/* Only an ordered task makes a pass run, but the packing should use every thread. */
static const lp_kernel keep_kernel = {.name = "keep", .cpu = keep_layer, .start = open_store};
static const lp_kernel wait_kernel = {.name = "wait", .cpu = wait_for_layer, .ordered = true};

static void release(void *object) {
    keeper *self = object;
    if (self->store.state)
        lp_inbox_close(&self->store);
    lp_virtual_close(&self->layers);
}

static lp_status open_keeper(const lp_build *build, const lp_reader *base, keeper **out) {
    keeper *self = *out = lp_build_alloc(build, 1, sizeof *self);
    if (!self)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, self, release));
    return lp_virtual_open_whole(&self->layers, base, NULL, build->err);
}

/* Stores the layers of `from` that differ from those of `read`, which is a task that reads. */
static lp_status keep_changes(const lp_build *build, lp_ref from, lp_ref read, lp_kept *out) {
    *out = (lp_kept){.reader = build->input};
    if (from.task == lp_build_input(build).task && !from.offset && can_be_read_again(build->input))
        return LP_OK;
    keeper *self;
    LP_TRY(open_keeper(build, lp_reader_of(lp_build_peek(build, read)->args.data), &self));
    out->reader = &self->layers.reader;
    lp_ref layers[] = {from, read}, packed;
    lp_task_def def = {&keep_kernel, LP_DATA, {&self, sizeof(keeper *)}, layers, .input_count = 2};
    LP_TRY(lp_build_task(build, &def, &packed));
    def = (lp_task_def){.kernel = &wait_kernel, .inputs = &packed, .input_count = 1};
    LP_TRY(lp_build_task(build, &def, &out->done));
    build->planner->tasks[out->done.task]->needed = true;
    return LP_OK;
}

lp_status lp_build_keep(const lp_build *build, lp_ref from, lp_kept *out) {
    return keep_changes(build, from, lp_build_input(build), out);
}

/* The read that `from` descends from through first inputs, or else the input's. */
static lp_ref find_read(const lp_build *build, lp_ref from) {
    while (lp_build_peek(build, from)->input_count)
        from = lp_build_peek(build, from)->inputs[0];
    return lp_build_peek(build, from)->kernel == &lp_kernel_read ? (lp_ref){.task = from.task}
                                                                 : lp_build_input(build);
}

lp_status lp_build_keep_for_pass(const lp_build *build, lp_ref from, lp_kept *out, lp_ref *again) {
    LP_TRY(keep_changes(build, from, find_read(build, from), out));
    if (!out->done.task) {
        *again = from;
        return LP_OK;
    }
    lp_task_def def = {&lp_kernel_read,
                       lp_build_peek(build, from)->type,
                       {&out->reader, sizeof(lp_reader *)},
                       .after = out->done};
    return lp_build_task(build, &def, again);
}
