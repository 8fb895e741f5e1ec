/* Operations: what a job's nodes name. One descriptor drives parsing, validation,
 * `layerpipe ops` and the reference in the manual; its `build` adds tasks to the plan. */
#pragma once

#include "engine/kernel.h"

typedef struct {
    double value;
    bool in_mm; /* otherwise in pixels */
} lp_length;

typedef enum {
    LP_PARAM_INT,    /* int32_t */
    LP_PARAM_NUMBER, /* double; the job may add `unit` */
    LP_PARAM_BOOL,   /* bool */
    LP_PARAM_CHOICE, /* int32_t: an index into `choices` */
    LP_PARAM_SET,    /* uint32_t: a bit for each of `choices`; a list, or text with commas */
    LP_PARAM_LENGTH, /* lp_length: "3px", "0.1mm", "100um" */
    LP_PARAM_TEXT,   /* const char *, alive as long as the plan */
    LP_PARAM_PATH,   /* likewise, resolved against the job's folder */
    LP_PARAM_LIST,   /* const json_t *: an array, which the operation checks */
} lp_param_type;

typedef struct {
    const char *name, *help;
    lp_param_type type;
    size_t offset;
    /* The default, as a job would write it. NULL: required. "": optional, and when left out a
     * number or a length is NAN, and anything else is zero. */
    const char *initial;
    double min, max;            /* of an integer, number or length */
    const char *unit;           /* of a number, such as "s" or "mm3" */
    const char *const *choices; /* ends with NULL */
    bool written;               /* a path is that of a file which the node writes */
    bool ramps; /* a job may give [first, last]; `build` is then called for each layer */
} lp_param;

/* Opens an lp_param's row. It compiles only if `member` has the C type that `kind` is stored as. */
#define LP_PARAM(label, kind, owner, member)                                                       \
    .name = (label), .offset = offsetof(owner, member),                                            \
    .type = _Generic(((owner *)0)->member, LP_STORED_##kind                                        \
                     : LP_PARAM_##kind)
#define LP_STORED_INT int32_t
#define LP_STORED_NUMBER double
#define LP_STORED_BOOL bool
#define LP_STORED_CHOICE int32_t
#define LP_STORED_SET uint32_t
#define LP_STORED_LENGTH lp_length
#define LP_STORED_TEXT const char *
#define LP_STORED_PATH const char *
#define LP_STORED_LIST const json_t *

/* In an lp_op: its table of parameters, and the struct that they fill. */
#define LP_PARAMS(table, owner)                                                                    \
    .params = (table), .param_count = LP_COUNT(table), .params_size = sizeof(owner)

/* A task's values, as another task reads them. */
typedef struct {
    uint32_t task;  /* 0: none */
    int32_t offset; /* -1: the layer below */
    bool fixed;     /* always layer 0: for a picture that is the same on every layer */
    bool shared;    /* several nodes read it, so fusing it into one would repeat its work */
} lp_ref;

typedef struct {
    const lp_kernel *kernel;
    lp_type type;
    /* Tasks equal in every member are shared, so clear any padding in the arguments. They hold
     * no pointers if the kernel has a `cuda` entry, since the GPU gets a copy. */
    lp_bytes args;
    const lp_ref *inputs;
    uint32_t input_count;
    lp_ref after; /* an ordered task that must finish first; this one runs in a later pass */
} lp_task_def;

typedef struct lp_planner lp_planner;
typedef struct lp_op lp_op;
struct lp_output;

typedef enum { LP_LAYERS_ALL, LP_LAYERS_SPAN, LP_LAYERS_BOTTOM, LP_LAYERS_NORMAL } lp_layers_kind;

/* One node being planned for one input. The planner adds the job's file and line to errors. */
typedef struct {
    lp_planner *planner;
    lp_context *ctx;
    const lp_reader *input;
    const lp_stack *stack; /* the input's */
    const lp_op *op;
    const char *name;
    const void *params;
    const lp_ref *from; /* layers; a constant in the job arrives as a flat, fixed layer */
    uint32_t from_count;
    uint32_t first_layer, last_layer; /* the planner itself passes the other layers through */
    /* What the node's `layers` say, for an operation that goes `by_role`: a span if it ramps. */
    lp_layers_kind layers_kind;
    lp_error *err;
} lp_build;

/* What an operation makes of sources that are all black or all white. The planner uses it to follow
 * constants that pass through a node's `layers` (engine/plan/passthrough.c). */
typedef enum {
    LP_FLOW_ANY,       /* nothing is promised */
    LP_FLOW_LIMITS,    /* no brighter than any source */
    LP_FLOW_ADDS,      /* no darker than any source; a black one changes nothing */
    LP_FLOW_SUBTRACTS, /* no brighter than the first source; a later white one gives black */
    LP_FLOW_INVERTS,
    LP_FLOW_SELECTS, /* the second source where the first is lit, and else the third */
    LP_FLOW_STACK,   /* it has no sources, and gives a print's layers, not one picture */
} lp_flow;

enum { LP_MOST_LIST_SOURCES = 2 };

/* What an operation that changes the list of layers is given, and gives. */
typedef struct {
    /* The node's sources. Their stacks are the first one's print plan, with the job's edits. */
    const lp_reader *from[LP_MOST_LIST_SOURCES];
    struct lp_print_plan *plan; /* that plan; all but its stack goes on with the result */
    struct lp_virtual *result;  /* its stack is a print plan too; it lasts as long as the plan */
} lp_layer_list;

struct lp_op {
    const char *name, *summary;
    const char *details; /* Markdown: the exact rule, with border, connectivity and rounding */
    const lp_param *params;
    size_t param_count, params_size;
    uint32_t min_from, max_from;
    bool statistics;     /* gives no layers, so no node or output may read it */
    bool reports;        /* runs even if nothing reads it; implied by `statistics` */
    bool gives_verdict;  /* its results have `complete` and `counts`, which `fail_on` judges */
    bool whole_stack;    /* refuses `layers` */
    int32_t variant;     /* tells apart the operations that share one `build` */
    bool edits_settings; /* that is all it does, so it is refused unless it reaches an output */
    lp_flow flow;
    bool by_role; /* is built even for "bottom" or "normal" layers that the input does not have */
    /* `*result` starts as the first source, and may be left so. */
    lp_status (*build)(const lp_build *build, lp_ref *result);
    /* In place of `build`, to change the list of layers (engine/plan/phase.h). It adds no tasks.
     * The build's `input` is the first source, and it is called once that is known. */
    lp_status (*list)(const lp_build *build, lp_layer_list *list);
    /* Optional. An operation that these parameters ask for first, or NULL. It gets the node's
     * sources and parameters, and the node then reads its result. */
    const lp_op *(*prelude)(const void *params);
};

/* The registry, ending with NULL. */
extern const lp_op *const lp_ops[];

/* Adds a task, or finds its equal. It runs only for the layers that something reads. */
lp_status lp_build_task(const lp_build *build, const lp_task_def *def, lp_ref *out);

/* The task behind `ref`, to learn its type or to fuse with it. Valid as long as the plan. */
const lp_task_def *lp_build_peek(const lp_build *build, lp_ref ref);

/* Whether `ref` is one grey on every layer, and which. */
bool lp_build_is_flat(const lp_build *build, lp_ref ref, uint8_t *grey);
lp_status lp_build_flat(const lp_build *build, uint8_t grey, lp_ref *out);

/* The layers of `build->input`: the job's input, or the list that an earlier node made. */
lp_ref lp_build_input(const lp_build *build);

/* Runs the ordered task `ref` on the node's layers, and puts its `report` under the node's name. */
lp_status lp_build_report(const lp_build *build, lp_ref ref);

/* Every output that descends from this node through first sources calls the `edit` of the ordered
 * task `ref`, once that task has finished. A kernel with no `cpu` costs no extra pass. */
lp_status lp_build_edit(const lp_build *build, lp_ref ref);

/* Whether the node descends, through first sources, from one that `edits_settings`. */
bool lp_build_follows_settings_edit(const lp_build *build);
/* The reverse: whether such a node descends from this one. */
bool lp_build_precedes_settings_edit(const lp_build *build);

/* Rounds a length to whole pixels on each axis. Fails for millimetres when the pixel size is
 * unknown, and warns if a length above 0 rounds to nothing. `param` names it in messages. */
lp_status lp_build_pixels(const lp_build *build, const char *param, lp_length length,
                          int32_t pixels[2]);

/* A file that the node itself writes, for a parameter that is `written`: its name, with {name}
 * filled in. The node must fill `*output` with lp_output_stage() by the end of its `report`, and
 * the file then takes its name with the run's outputs. Both are valid as long as the plan. */
lp_status lp_build_output(const lp_build *build, const char *pattern, const char **path,
                          struct lp_output **output);

/* Opens another slice file, for as long as the plan lasts. */
lp_status lp_build_open(const lp_build *build, const char *path, const lp_reader_params *params,
                        lp_reader **reader);

/* Zeroed memory that lasts as long as the plan. NULL: out of memory. */
void *lp_build_alloc(const lp_build *build, size_t count, size_t size);

/* Calls `release(object)` when the plan ends, or at once if this fails. */
lp_status lp_build_own(const lp_build *build, void *object, void (*release)(void *object));

void lp_build_warn(const lp_build *build, const char *format, ...) LP_PRINTF(2, 3);
