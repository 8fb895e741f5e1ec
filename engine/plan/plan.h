/* The plan: a graph compiled for one input, as tasks, and the passes that run them. */
#pragma once

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/device.h"
#include "engine/job/graph.h"
#include "engine/plan/phase.h"

typedef struct lp_task lp_task;

struct lp_task {
    lp_task_def def;
    const lp_kernel *kernel; /* that of `def`, until a replay wraps it there */
    uint32_t id;             /* its place in the plan; inputs have lower ones */
    const lp_node *node;     /* the first that asked for it; NULL for reading and writing */
    const lp_phase *phase;
    lp_edge *edges;  /* one for each input */
    lp_range layers; /* of an ordered task: those that it sees */
    uint32_t pass;   /* the first in which it can run */
    bool needed;
    uint64_t hash;
    lp_task *same_bucket;

    void *state;
    bool started, finished;
    double seconds; /* spent in `cpu`, summed over threads */
};

/* A task within one pass. At step s it works on layer s + lead, so that the layers above which
 * its readers look at are there in time. */
typedef struct {
    lp_task *task;
    lp_range layers;
    lp_edge *edges; /* their `task` is an index into the pass's stages */
    int32_t lead;
    int32_t reach;        /* for how many later steps a value is still read */
    int32_t device_reach; /* likewise by batches on the GPU, which recompute what lies below */
    bool on_device;
    bool feeds_device, feeds_host;
    const uint8_t *alike; /* for lp_work */
    bool passes_through;  /* it would change nothing, so it gives its one input itself */
    bool first_lasts;     /* layer 0 is read in place of others */
} lp_stage;

/* One trip through the stack, from the plate up. Stages are in order: sources and their digests,
 * then those that the GPU can run, from `device_first` to `device_end`, then the rest. The ordered
 * ones come last, so that a step which waits for its turn has nothing else left to do. */
typedef struct {
    lp_stage *stages;
    uint32_t stage_count, device_first, device_end;
    lp_range steps;
} lp_pass;

static inline bool lp_pass_uses_device(const lp_pass *pass) {
    return pass->device_first < pass->device_end;
}

/* A node's change to print settings, with those before it along the first sources. */
typedef struct lp_edit_link {
    lp_task *task;
    const struct lp_edit_link *earlier;
} lp_edit_link;

/* An output. The members from `writer` on are filled when its pass begins. */
typedef struct {
    const lp_graph_output *spec;
    char *path;
    const lp_phase *phase; /* NULL until that is planned */
    const lp_edit_link *edits;
    uint32_t pass;

    lp_writer *writer;
    lp_print_plan print;
    uint32_t *origin;  /* for each layer written, the input's */
    int32_t *position; /* for each of the phase's layers, the output's; -1 if dropped */
} lp_outlet;

/* A file that a node writes itself. */
typedef struct lp_node_file {
    char *path;
    lp_output output;
    struct lp_node_file *next;
} lp_node_file;

typedef struct lp_reporter {
    const lp_node *node;
    lp_task *task;
    struct lp_reporter *next;
} lp_reporter;

typedef struct lp_owned {
    void *object;
    void (*release)(void *object);
    struct lp_owned *next;
} lp_owned;

enum { LP_TASK_BUCKETS = 1024, LP_MAX_TASKS = 1 << 16 };

/* What a built node gives to those that read it. */
typedef struct {
    lp_ref ref;
    const lp_edit_link *edits;
} lp_product;

struct lp_planner {
    lp_context *ctx;
    const lp_graph *graph;
    const lp_reader *input;                /* of the latest phase */
    lp_owned *owned;                       /* everything below lives here */
    lp_phase *phases, *phase, *last_phase; /* `phase` is the latest that has been planned */

    lp_task **tasks; /* from index 1 */
    uint32_t task_count;
    lp_task *buckets[LP_TASK_BUCKETS];
    lp_ref input_ref;
    lp_reporter *reporters, **reporters_end;
    lp_outlet *outlets; /* one for each of the graph's outputs */
    lp_node_file *node_files;
    lp_pass *passes;
    uint32_t pass_count, first_pass; /* that of the latest phase */
    uint64_t nested_steps;           /* that the latest phase expects of nested runs */

    lp_product *products; /* one for each of the graph's nodes */
    const lp_node *node;  /* the one being built */
};
typedef struct lp_planner lp_plan;

static inline const lp_reader *lp_plan_job_input(const lp_plan *plan) {
    return plan->phases ? plan->phases->input : plan->input;
}

/* Plans the first phase. Release the plan even if this fails. */
lp_status lp_plan_build(lp_context *ctx, const lp_graph *graph, const lp_reader *input,
                        lp_plan *plan, lp_error *err);
/* Plans the phase after the latest. `edited` is as for lp_phase_begin(). */
lp_status lp_plan_next_phase(lp_plan *plan, lp_edit edited, lp_error *err);
void lp_plan_release(lp_plan *plan);

/* What `--dry-run` shows. */
lp_status lp_plan_describe(const lp_plan *plan, json_t *report, lp_error *err);

/* ---- Within the planner ---- */

/* Zeroed memory that lasts as long as the plan. NULL: out of memory. */
void *lp_plan_alloc(lp_plan *plan, size_t count, size_t size);

/* lp_build_task(), with input i read only for the layers `when[i]`, if `when` is given. */
lp_status lp_plan_task(const lp_build *build, const lp_task_def *def, const lp_range *when,
                       lp_ref *out);

/* A node's layers as it states them; they may reach beyond the stack. */
lp_range lp_stated_layers(const lp_stack *stack, const lp_layers *layers);

/* Fails if a constant or picture would pass through some node's `layers` into this print. */
lp_status lp_plan_check_passthrough(lp_plan *plan, const lp_source *print, lp_error *err);

/* Appends the passes of the latest phase. */
lp_status lp_plan_passes(lp_plan *plan, lp_error *err);

/* The engine's own kernels. Reading takes a pointer to its reader, writing to its outlet. */
extern const lp_kernel lp_kernel_read, lp_kernel_flat, lp_kernel_choose;
extern const lp_kernel lp_kernel_encode, lp_kernel_write;

static inline lp_range lp_range_meet(lp_range a, lp_range b) {
    lp_range both = {LP_MAX(a.first, b.first), LP_MIN(a.end, b.end)};
    return both.first < both.end ? both : (lp_range){0, 0};
}

static inline bool lp_range_is_empty(lp_range range) {
    return range.first >= range.end;
}

/* The smallest range that holds both. */
static inline lp_range lp_range_hull(lp_range a, lp_range b) {
    if (lp_range_is_empty(a) || lp_range_is_empty(b))
        return lp_range_is_empty(a) ? b : a;
    return (lp_range){LP_MIN(a.first, b.first), LP_MAX(a.end, b.end)};
}

/* The layers that `edge` reads when its task works on `layers` of a stack of `count`. */
static inline lp_range lp_edge_reads(const lp_edge *edge, lp_range layers, uint32_t count) {
    layers = lp_range_meet(layers, edge->when);
    if (lp_range_is_empty(layers))
        return layers;
    lp_range read = {lp_edge_layer(edge, layers.first), lp_edge_layer(edge, layers.end - 1) + 1};
    return lp_range_meet(read, (lp_range){0, (int32_t)count});
}
