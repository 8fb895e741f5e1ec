#include "ops/repair/early_check.h"

#include <libdeflate.h>
#include <stdatomic.h>

#include "engine/io/target.h"
#include "engine/plan/plan.h"

typedef struct {
    size_t size;
    uint32_t crc;
} layer_sum;

struct lp_early_check {
    lp_context ctx; /* for planning: its warnings only void the check */
    const lp_stack *stack;
    size_t errors[LP_KIND_COUNT];
    atomic_bool is_void;
    bool holds, takes_memory;
    layer_sum sums[];
};

/* ---- Planning ---- */

/* On few threads the writer leaves no core idle. Nor does it where layers are so dense that
 * decoding them is most of a check. */
static bool is_worthwhile(const lp_build *build) {
    enum { FEWEST_THREADS = 8, MOST_LAYER_BYTES = 1 << 20 };
    const lp_context *ctx = build->ctx;
    return ctx->params.threads >= FEWEST_THREADS && ctx->params.backend != LP_BACKEND_CUDA &&
           build->input->file.size / build->stack->layer_count <= MOST_LAYER_BYTES;
}

/* Whether the output is the input with other pixels. The check sees the extension too. */
static bool keeps_container(const lp_build *build) {
    const lp_repair_settings *settings = build->params;
    return !settings->drop_empty && build->input->codec->copy &&
           strcmp(lp_extension_of(build->planner->graph->outputs->path).text,
                  lp_extension_of(build->input->file.path).text) == 0;
}

lp_status lp_early_check_create(const lp_build *build, lp_early_check **out) {
    const lp_repair_settings *settings = build->params;
    *out = NULL;
    if (build->op->variant != LP_REPAIR_COMMAND ||
        (settings->check.only & LP_GRAVE_KINDS) != LP_GRAVE_KINDS || !keeps_container(build) ||
        !is_worthwhile(build))
        return LP_OK;
    *out = lp_build_alloc(build, 1, sizeof **out + sizeof(layer_sum) * build->stack->layer_count);
    return *out ? LP_OK : lp_fail_memory(build->err);
}

static void void_check(void *user, const char *warning) {
    (void)warning;
    ((lp_early_check *)user)->is_void = true;
}

static lp_status count_error(void *user, const lp_finding *finding, lp_error *err) {
    (void)err;
    ((lp_early_check *)user)->errors[finding->kind] += lp_stops_repair(finding);
    return LP_OK;
}

/* A check reads some layers ahead of the one that is being written. Each of those waits for the
 * writer, as it was read and as it was painted, where a check alone would keep only its mask. They
 * must fit into half of the memory, however dense they are. */
static lp_status void_unless_layers_fit(const lp_build *build, lp_early_check *self) {
    enum { FEWEST_WAITING = 4 };
    const lp_plan *plan = build->planner;
    int32_t *ahead = lp_build_alloc(build, plan->task_count, sizeof *ahead);
    if (!ahead)
        return lp_fail_memory(build->err);
    int32_t waiting = FEWEST_WAITING;
    for (uint32_t id = 1; id < plan->task_count; id++) {
        const lp_task *task = plan->tasks[id];
        for (const lp_edge *edge = task->edges; edge < task->edges + task->def.input_count; edge++)
            ahead[id] = LP_MAX(ahead[id], ahead[edge->task] + LP_MAX(edge->offset, 0));
        waiting = LP_MAX(waiting, ahead[id] + 1);
    }
    const uint64_t densest = (uint64_t)self->stack->width * self->stack->height * sizeof(lp_run);
    if (2 * densest * (uint64_t)waiting > lp_pool_limit(build->ctx->pool) / 2)
        self->is_void = true;
    return LP_OK;
}

/* A warning or a refusal must name the written file, so those are left to the check of that. Tasks
 * that do not report never run. */
lp_status lp_build_early_check(const lp_build *build, lp_early_check *self, lp_ref painted) {
    if (!self)
        return LP_OK;
    self->stack = build->stack;
    self->ctx = lp_context_quiet(build->ctx);
    self->ctx.params.on_warning = void_check;
    self->ctx.params.user = self;
    lp_build quiet = *build;
    quiet.ctx = &self->ctx;
    painted.shared = true;
    lp_check_request request = {&((const lp_repair_settings *)build->params)->check, painted,
                                .reports = true, .observe = count_error, .observer = self};
    lp_reporter **first_reporter = build->planner->reporters_end;
    lp_status status = lp_build_check(&quiet, &request, &(lp_check_ref){0});
    if (status == LP_OK)
        status = void_unless_layers_fit(build, self);
    if (status != LP_OK || self->is_void) {
        self->is_void = true;
        *first_reporter = NULL;
        build->planner->reporters_end = first_reporter;
    }
    self->takes_memory = !self->is_void;
    return status == LP_ERR_MEMORY ? status : LP_OK;
}

bool lp_early_check_takes_memory(const lp_early_check *self) {
    return self && self->takes_memory;
}

/* ---- Confirming ---- */

static layer_sum sum_of(const lp_layer *layer) {
    size_t size = lp_layer_bytes(layer);
    return (layer_sum){size, libdeflate_crc32(0, layer, size)};
}

static bool is_same_sum(layer_sum a, layer_sum b) {
    return a.size == b.size && a.crc == b.crc;
}

void lp_early_check_note(lp_early_check *self, uint32_t layer, const lp_layer *pixels) {
    if (self && !self->is_void)
        self->sums[layer] = sum_of(pixels);
}

static bool has_same_bytes(const void *a, const void *b, size_t start, size_t end) {
    return memcmp((const char *)a + start, (const char *)b + start, end - start) == 0;
}

/* Bytes are compared, so that no member can be forgotten. The resin is left out, since a check
 * measures that itself, and so is the padding before `layers`, which may hold anything. */
static bool states_the_same(const lp_stack *a, const lp_stack *b) {
    enum { END = offsetof(lp_stack, normal) + sizeof(lp_settings) };
    _Static_assert(sizeof(lp_stack) - END < 2 * sizeof(double), "only `layers` follows `normal`");
    const size_t resin = offsetof(lp_stack, resin_ml);
    return has_same_bytes(a, b, 0, resin) &&
           has_same_bytes(a, b, resin + sizeof a->resin_ml, END) &&
           has_same_bytes(a->layers, b->layers, 0, sizeof *a->layers * a->layer_count);
}

typedef struct {
    lp_early_check *check;
    const lp_reader *file;
} reading_back;

static lp_status compare_layer(void *user, size_t index, const lp_work *work) {
    const reading_back *all = user;
    if (all->check->is_void)
        return LP_OK;
    lp_buffer layer = lp_buffer_like(work->out);
    lp_status status =
        lp_reader_decode(all->file, (uint32_t)index, work->scratch, &layer, work->err);
    const bool is_same =
        status == LP_OK && is_same_sum(sum_of(lp_layer_in(&layer)), all->check->sums[index]);
    lp_buffer_release(&layer);
    if (status == LP_ERR_MEMORY)
        return status;
    if (!is_same)
        all->check->is_void = true;
    return LP_OK;
}

lp_status lp_early_check_confirm(lp_early_check *self, const lp_work *work, const lp_reader *file,
                                 size_t counts[LP_KIND_COUNT], bool *holds) {
    *holds = false;
    if (self)
        self->takes_memory = false;
    if (!self || self->is_void || !states_the_same(self->stack, &file->stack))
        return LP_OK;
    reading_back all = {self, file};
    LP_TRY(lp_spread_run(work, file,
                         (lp_spread){compare_layer, &all, .count = file->stack.layer_count}));
    *holds = self->holds = !self->is_void;
    for (int kind = 0; *holds && kind < LP_KIND_COUNT; kind++)
        counts[kind] += self->errors[kind];
    return LP_OK;
}

lp_status lp_early_check_take_results(const lp_early_check *self, json_t *node, json_t **results,
                                      lp_error *err) {
    if (!self)
        return LP_OK;
    if (self->holds && json_object_update(*results = json_object(), node) != 0)
        return lp_fail_memory(err);
    json_object_clear(node);
    return LP_OK;
}
