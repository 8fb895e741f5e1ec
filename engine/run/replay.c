/* Nearly all the time of a check goes into the tasks that work on a layer's runs. What they hand to
 * the ordered tasks is short lists, and equal inputs give equal lists. So a run records those
 * lists, and a run on a stack that differs in a few layers takes them from the record.
 *
 * Two walks over the tasks decide what is computed. Going forward, a value is stale if it is a
 * changed layer of the input, or reads a stale value. Going back, a value is wanted if an ordered
 * task reads it and the record cannot serve, or if a wanted value reads it. Each kernel is
 * wrapped: a value that is not wanted stays empty, and an ordered task is given the recorded one in
 * its place.
 *
 * A step that computes nothing would still cost more than linking its layer does, and would keep
 * the changed layers too far apart to be worked on together. So the scheduler is given only the
 * layers that are kept, numbered one after another, and the wrappers turn those places back into
 * layers. After each, an ordered task goes on through the layers that were left out, so it sees
 * them all.
 *
 * Invariants:
 * - A wanted value reads only wanted values, so no kernel ever sees one that stayed empty.
 * - Layer 0 is kept, and so are all layers from a reader of a wanted value to that value, or to the
 *   top if it reads above the stack. So places lie as far apart as their layers, where it matters.
 * - Each task's values are recorded by one input of one ordered task, so from layer 0 up and
 *   without a lock. Nothing reads a record before its run has ended. Records share their values.
 * - A record may end early, when it reaches its share of the memory. That only costs time. */
#include "engine/run/replay.h"

#include <assert.h>
#include <stdatomic.h>

#include "engine/run/run.h"
#include "engine/run/track.h"

/* A record's values take at most this fraction of the memory limit, and on average this many bytes
 * for a layer. The chunks that it shares may hold replaced values too. Where the lists are longer,
 * the ordered tasks take much of the time, and a record saves little. */
enum { MEMORY_SHARES = 16, LAYER_BYTES = 256 << 10 };

typedef struct {
    lp_kernel wrapper;
    bool *stale, *wanted;    /* for each layer; NULL if nothing is replayed */
    const lp_edge *recorder; /* the input that records its values, or NULL */
    lp_track values;
    lp_bytes *inputs; /* of an ordered task: room for those of one call */
} task_replay;

struct lp_replay {
    const lp_replay *earlier;
    uint32_t task_count, layer_count;
    /* For each place and one more, its layer, or `layer_count` after the last that is kept. NULL if
     * nothing is left out. */
    uint32_t *layers;
    _Atomic int64_t room; /* in bytes */
    task_replay tasks[];
};

/* ---- The record ---- */

static bool can_serve(const lp_replay *replay, uint32_t id, uint32_t layer) {
    return replay->earlier && !replay->tasks[id].stale[layer] &&
           layer < lp_track_count(&replay->earlier->tasks[id].values);
}

/* `known` is the earlier record's track, if that has these bytes for the layer, or NULL. */
static void record(lp_replay *replay, lp_track *values, size_t layer, lp_bytes bytes,
                   const lp_track *known) {
    const int64_t needed = (int64_t)(bytes.size + LP_TRACK_OVERHEAD);
    if (layer != lp_track_count(values) || atomic_fetch_sub(&replay->room, needed) < needed)
        return;
    lp_error ignored;
    (void)(known ? lp_track_share(values, known, &ignored) : lp_track_add(values, bytes, &ignored));
}

static void release(void *object) {
    lp_replay *replay = object;
    for (uint32_t id = 1; id < replay->task_count; id++)
        lp_track_release(&replay->tasks[id].values);
}

/* ---- The wrappers ---- */

/* The layer of its source that `edge` reads for `layer`, or -1 if it reads none. */
static int32_t read_by(const lp_replay *replay, const lp_edge *edge, uint32_t layer) {
    int32_t read = lp_edge_layer(edge, (int32_t)layer);
    return lp_range_holds(edge->when, (int32_t)layer) && read < (int32_t)replay->layer_count ? read
                                                                                             : -1;
}

static uint32_t layer_at(const lp_replay *replay, uint32_t place) {
    return replay->layers ? replay->layers[place] : place;
}

/* A place above the stack gets what the scheduler gives for a layer there. */
static lp_status compute_if_wanted(const lp_work *work) {
    const lp_replay *replay = work->run->replay;
    const lp_task *task = work->run->plan.tasks[work->task];
    lp_work own = *work;
    own.layer = layer_at(replay, work->layer);
    if (own.layer == replay->layer_count)
        return task->def.type == LP_DATA ? LP_OK : lp_work_give_black(work);
    return replay->tasks[work->task].wanted[own.layer] ? task->kernel->cpu(&own) : LP_OK;
}

static lp_status take_layer(const lp_work *work, uint32_t layer) {
    lp_replay *replay = work->run->replay;
    const lp_task *task = work->run->plan.tasks[work->task];
    lp_bytes *inputs = replay->tasks[work->task].inputs;
    for (uint32_t i = 0; i < work->in_count; i++) {
        const lp_edge *edge = &task->edges[i];
        task_replay *source = &replay->tasks[edge->task];
        int32_t read = read_by(replay, edge, layer);
        const lp_track *known = read >= 0 && can_serve(replay, edge->task, read)
                                    ? &replay->earlier->tasks[edge->task].values
                                    : NULL;
        assert(known || layer == layer_at(replay, work->layer));
        inputs[i] = known ? lp_track_at(known, read) : work->in[i];
        if (source->recorder == edge)
            record(replay, &source->values, layer, inputs[i], known);
    }
    for (int i = 0; i < LP_SCRATCH_COUNT; i++) /* the scheduler did so only for the first call */
        work->scratch[i].size = 0;
    lp_work replayed = *work;
    replayed.layer = layer;
    replayed.in = inputs;
    return task->kernel->cpu(&replayed);
}

static lp_status take_in_order(const lp_work *work) {
    const lp_replay *replay = work->run->replay;
    const uint32_t end = layer_at(replay, work->layer + 1);
    for (uint32_t layer = layer_at(replay, work->layer); layer < end; layer++) {
        LP_TRY(lp_work_go_on(work));
        LP_TRY(take_layer(work, layer));
    }
    return LP_OK;
}

static void wrap(lp_task *task, lp_kernel *wrapper, lp_status (*cpu)(const lp_work *work)) {
    *wrapper = *task->kernel;
    wrapper->ignores_layer = false;
    wrapper->cpu = cpu;
    wrapper->cuda = NULL; /* a batch would compute the layers that are left out too */
    task->def.kernel = wrapper;
}

/* ---- What to compute ---- */

static void find_stale(lp_replay *replay, const lp_plan *plan, const bool *changed) {
    for (uint32_t id = 1; id < replay->task_count; id++) {
        const lp_task *task = plan->tasks[id];
        bool *stale = replay->tasks[id].stale;
        for (uint32_t layer = 0; layer < replay->layer_count; layer++) {
            stale[layer] = task->def.after.task || (id == plan->input_ref.task && changed[layer]);
            for (uint32_t i = 0; i < task->def.input_count && !stale[layer]; i++) {
                int32_t read = read_by(replay, &task->edges[i], layer);
                stale[layer] = read >= 0 && replay->tasks[task->edges[i].task].stale[read];
            }
        }
    }
}

/* Keeps the layers from `layer` to the one that `edge` reads for it, or to the top. */
static void keep_reach(const lp_replay *replay, const lp_edge *edge, uint32_t layer, bool *kept) {
    const uint32_t read =
        LP_MIN((uint32_t)lp_edge_layer(edge, (int32_t)layer), replay->layer_count - 1);
    memset(kept + LP_MIN(layer, read), true, LP_MAX(layer, read) - LP_MIN(layer, read) + 1);
}

static void find_wanted(lp_replay *replay, const lp_plan *plan, bool *kept) {
    for (uint32_t id = replay->task_count; id-- > 1;) {
        const lp_task *task = plan->tasks[id];
        const bool ordered = task->kernel->ordered, *wanted = replay->tasks[id].wanted;
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count; edge++)
            for (uint32_t layer = 0; layer < replay->layer_count; layer++) {
                int32_t read = read_by(replay, edge, layer);
                if (ordered ? read >= 0 && can_serve(replay, edge->task, read) : !wanted[layer])
                    continue;
                keep_reach(replay, edge, layer, kept);
                if (read >= 0)
                    replay->tasks[edge->task].wanted[read] = true;
            }
    }
}

/* Whether the scheduler would go by a layer's number, which a place cannot stand for. */
static bool has_ranges(const lp_replay *replay, const lp_task *task) {
    const lp_range all = {0, (int32_t)replay->layer_count};
    lp_range common = task->kernel->ordered && task->kernel->cpu ? task->layers : all;
    for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count; edge++)
        common = lp_range_meet(common, edge->when);
    return lp_range_size(lp_range_meet(common, all)) < replay->layer_count;
}

static lp_status give_places(lp_replay *replay, const lp_build *build, const bool *kept) {
    const lp_plan *plan = build->planner;
    for (uint32_t id = 1; id < replay->task_count; id++)
        if (has_ranges(replay, plan->tasks[id]))
            return LP_OK;
    if (!(replay->layers = lp_build_alloc(build, replay->layer_count + 1, sizeof *replay->layers)))
        return lp_fail_memory(build->err);
    uint32_t count = 0;
    for (uint32_t layer = 0; layer < replay->layer_count; layer++)
        if (!layer || kept[layer])
            replay->layers[count++] = layer;
    for (uint32_t place = count; place <= replay->layer_count; place++)
        replay->layers[place] = replay->layer_count;
    for (uint32_t id = 1; id < replay->task_count; id++)
        if (plan->tasks[id]->kernel->ordered && plan->tasks[id]->kernel->cpu)
            plan->tasks[id]->layers.end = (int32_t)count;
    return LP_OK;
}

static lp_status leave_out_unchanged(lp_replay *replay, const lp_build *build,
                                     const bool *changed) {
    const lp_plan *plan = build->planner;
    assert(replay->earlier->task_count == replay->task_count &&
           replay->earlier->layer_count == replay->layer_count);
    for (uint32_t id = 1; id < replay->task_count; id++) {
        task_replay *own = &replay->tasks[id];
        if (!(own->stale = lp_build_alloc(build, 2, replay->layer_count)))
            return lp_fail_memory(build->err);
        own->wanted = own->stale + replay->layer_count;
    }
    bool *kept = lp_build_alloc(build, 1, replay->layer_count);
    if (!kept)
        return lp_fail_memory(build->err);
    find_stale(replay, plan, changed);
    find_wanted(replay, plan, kept);
    /* Where every layer has to be read, little can be left out, and the GPU may as well help. */
    if (!memchr(replay->tasks[plan->input_ref.task].wanted, 0, replay->layer_count))
        return LP_OK;
    for (uint32_t id = 1; id < replay->task_count; id++) {
        lp_task *task = plan->tasks[id];
        if (task->kernel->cpu && !task->kernel->ordered)
            wrap(task, &replay->tasks[id].wrapper, compute_if_wanted);
    }
    return give_places(replay, build, kept);
}

static lp_status record_inputs(lp_replay *replay, const lp_build *build, lp_task *task) {
    task_replay *own = &replay->tasks[task->id];
    if (!(own->inputs = lp_build_alloc(build, task->def.input_count, sizeof *own->inputs)))
        return lp_fail_memory(build->err);
    for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count; edge++) {
        task_replay *source = &replay->tasks[edge->task];
        if (!source->recorder && !edge->offset && !edge->fixed &&
            build->planner->tasks[edge->task]->def.type == LP_DATA)
            source->recorder = edge;
    }
    wrap(task, &own->wrapper, take_in_order);
    return LP_OK;
}

lp_status lp_replay_attach(const lp_build *build, const lp_replay *earlier, const bool *changed,
                           lp_replay **out) {
    const lp_plan *plan = build->planner;
    lp_replay *replay = *out =
        lp_build_alloc(build, 1, sizeof *replay + plan->task_count * sizeof *replay->tasks);
    if (!replay)
        return lp_fail_memory(build->err);
    replay->earlier = earlier;
    replay->task_count = plan->task_count;
    replay->layer_count = build->stack->layer_count;
    replay->room = (int64_t)LP_MIN((uint64_t)lp_pool_limit(build->ctx->pool) / MEMORY_SHARES,
                                   (uint64_t)LAYER_BYTES * replay->layer_count);
    LP_TRY(lp_build_own(build, replay, release));
    for (uint32_t id = 1; id < replay->task_count; id++) {
        lp_task *task = plan->tasks[id];
        lp_track_init(&replay->tasks[id].values, build->ctx->pool);
        if (task->kernel->ordered && task->kernel->cpu)
            LP_TRY(record_inputs(replay, build, task));
    }
    return earlier ? leave_out_unchanged(replay, build, changed) : LP_OK;
}
