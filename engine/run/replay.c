/* Nearly all the time of a check goes into the tasks that work on a layer's runs. What they hand to
 * the ordered tasks is short lists, and equal inputs give equal lists. So a run records those
 * lists, and a run on a stack that differs in a few layers takes them from the record.
 *
 * Two walks over the tasks decide what is computed. Going forward, a value is stale if it is a
 * changed layer of the input, or reads a stale value. Going back, a value is wanted if an ordered
 * task reads it and the record cannot serve, or if a wanted value reads it. The scheduler still
 * takes every step, but each kernel is wrapped: a value that is not wanted stays empty, and an
 * ordered task is given the recorded one in its place. Ordered tasks always see every layer.
 *
 * Invariants:
 * - A wanted value reads only wanted values, so no kernel ever sees one that stayed empty.
 * - Each task's values are recorded by one input of one ordered task, so from layer 0 up and
 *   without a lock. Nothing reads a record before its run has ended.
 * - A record may end early, when it reaches its share of the memory. That only costs time. */
#include "engine/run/replay.h"

#include <assert.h>
#include <stdatomic.h>

#include "engine/run/run.h"

/* A record takes at most this fraction of the memory limit, and on average this many bytes for a
 * layer. Where the lists are longer, the ordered tasks take much of the time, and a record saves
 * little. */
enum { MEMORY_SHARES = 16, LAYER_BYTES = 256 << 10, ALIGNMENT = 16 };

/* One task's values for the lowest layers. Each begins at the aligned end of the one before. */
typedef struct {
    lp_buffer bytes;
    LP_ARRAY(size_t) ends;
} track;

typedef struct {
    lp_kernel wrapper;
    bool *stale, *wanted;    /* for each layer; NULL if nothing is replayed */
    const lp_edge *recorder; /* the input that records its values, or NULL */
    track values;
    lp_bytes *inputs; /* of an ordered task: room for those of one call */
} task_replay;

struct lp_replay {
    const lp_replay *earlier;
    uint32_t task_count, layer_count;
    _Atomic int64_t room; /* in bytes */
    task_replay tasks[];
};

/* ---- The record ---- */

static size_t start_of(const track *values, size_t layer) {
    return layer ? (values->ends.items[layer - 1] + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : 0;
}

static lp_bytes recorded(const track *values, size_t layer) {
    assert(layer < LP_ARRAY_COUNT(&values->ends));
    size_t start = start_of(values, layer);
    return (lp_bytes){values->bytes.data + start, values->ends.items[layer] - start};
}

static void record(lp_replay *replay, track *values, size_t layer, lp_bytes value) {
    const int64_t needed = (int64_t)(value.size + ALIGNMENT + sizeof(size_t));
    if (layer != LP_ARRAY_COUNT(&values->ends) || atomic_fetch_sub(&replay->room, needed) < needed)
        return;
    lp_error ignored;
    if (lp_buffer_resize(&values->bytes, start_of(values, layer), &ignored) == LP_OK &&
        lp_buffer_append(&values->bytes, value.data, value.size, &ignored) == LP_OK)
        (void)LP_ARRAY_PUSH(&values->ends, &values->bytes.size, &ignored);
}

static void release(void *object) {
    lp_replay *replay = object;
    for (uint32_t id = 1; id < replay->task_count; id++) {
        lp_buffer_release(&replay->tasks[id].values.bytes);
        lp_buffer_release(&replay->tasks[id].values.ends.buffer);
    }
}

/* ---- The wrappers ---- */

/* The layer of its source that `edge` reads for `layer`, or -1 if it reads none. */
static int32_t read_by(const lp_replay *replay, const lp_edge *edge, uint32_t layer) {
    int32_t read = lp_edge_layer(edge, (int32_t)layer);
    return lp_range_holds(edge->when, (int32_t)layer) && read < (int32_t)replay->layer_count ? read
                                                                                             : -1;
}

static lp_status compute_if_wanted(const lp_work *work) {
    bool is_wanted = work->run->replay->tasks[work->task].wanted[work->layer];
    return is_wanted ? work->run->plan.tasks[work->task]->kernel->cpu(work) : LP_OK;
}

static lp_status take_in_order(const lp_work *work) {
    lp_replay *replay = work->run->replay;
    const lp_task *task = work->run->plan.tasks[work->task];
    lp_bytes *inputs = replay->tasks[work->task].inputs;
    for (uint32_t i = 0; i < work->in_count; i++) {
        const lp_edge *edge = &task->edges[i];
        task_replay *source = &replay->tasks[edge->task];
        int32_t read = read_by(replay, edge, work->layer);
        inputs[i] = read >= 0 && source->wanted && !source->wanted[read]
                        ? recorded(&replay->earlier->tasks[edge->task].values, read)
                        : work->in[i];
        if (source->recorder == edge)
            record(replay, &source->values, work->layer, inputs[i]);
    }
    lp_work replayed = *work;
    replayed.in = inputs;
    return task->kernel->cpu(&replayed);
}

static void wrap(lp_task *task, lp_kernel *wrapper, lp_status (*cpu)(const lp_work *work)) {
    *wrapper = *task->kernel;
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

static bool can_serve(const lp_replay *replay, uint32_t id, uint32_t layer) {
    return !replay->tasks[id].stale[layer] &&
           layer < LP_ARRAY_COUNT(&replay->earlier->tasks[id].values.ends);
}

static void find_wanted(lp_replay *replay, const lp_plan *plan) {
    for (uint32_t id = replay->task_count; id-- > 1;) {
        const lp_task *task = plan->tasks[id];
        const bool ordered = task->kernel->ordered, *wanted = replay->tasks[id].wanted;
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count; edge++)
            for (uint32_t layer = 0; layer < replay->layer_count; layer++) {
                int32_t read = read_by(replay, edge, layer);
                if (read >= 0 && (ordered ? !can_serve(replay, edge->task, read) : wanted[layer]))
                    replay->tasks[edge->task].wanted[read] = true;
            }
    }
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
    find_stale(replay, plan, changed);
    find_wanted(replay, plan);
    /* Where every layer has to be read, little can be left out, and the GPU may as well help. */
    bool reads_all = !memchr(replay->tasks[plan->input_ref.task].wanted, 0, replay->layer_count);
    for (uint32_t id = 1; id < replay->task_count; id++) {
        lp_task *task = plan->tasks[id];
        if (reads_all)
            replay->tasks[id].wanted = NULL;
        else if (task->kernel->cpu && !task->kernel->ordered)
            wrap(task, &replay->tasks[id].wrapper, compute_if_wanted);
    }
    return LP_OK;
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
        track *values = &replay->tasks[id].values;
        values->bytes = values->ends.buffer =
            (lp_buffer){.pool = build->ctx->pool, .headroom = LP_HEADROOM_HALF};
        if (task->kernel->ordered && task->kernel->cpu)
            LP_TRY(record_inputs(replay, build, task));
    }
    return earlier ? leave_out_unchanged(replay, build, changed) : LP_OK;
}
