/* Kernels: the functions that the scheduler calls, once for each layer. An operation (op.h)
 * compiles to one or more tasks, each a kernel with its arguments and inputs. */
#pragma once

#include <jansson.h>

#include "engine/layer.h"
#include "engine/stack.h"

LP_BEGIN_C

/* What a task gives for each layer. Data is any block of bytes without pointers. */
typedef enum { LP_NOTHING, LP_GREY, LP_MASK, LP_DATA } lp_type;

enum { LP_SCRATCH_COUNT = 6 };

typedef struct lp_runner lp_runner;

/* One call of a kernel. */
typedef struct {
    lp_context *ctx;
    const lp_run_params *params; /* the caller's settings and callbacks */
    const lp_stack *stack;
    const void *args;
    void *state;       /* `state_size` bytes, zeroed before `start` */
    const void *prior; /* the finished state of the task named as `after` */
    lp_error *err;
    const lp_runner *run;
    uint32_t task;
    const bool *cancelled; /* atomic; may be NULL */

    /* For `cpu` only. */
    uint32_t layer;
    /* Below layer 0 an input repeats layer 0. Above the last, a layer is black, and an input of
     * LP_DATA has size 0. */
    const lp_bytes *in;
    uint32_t in_count;
    lp_buffer *out;     /* empty on entry */
    lp_buffer *scratch; /* LP_SCRATCH_COUNT of this thread's own, empty on entry */
    /* For a source, or NULL: for each grey, one that no reader tells from it, to be given in its
     * place. */
    const uint8_t *alike;
    int32_t *forward; /* set it to i to give input i itself, with no copy, in place of `out` */
    /* If the kernel runs on the calling thread, this reports progress, and so learns of a cancel.
     */
    void (*poll)(void *user);
    void *poll_user;
} lp_work;

/* For a task whose arguments are just the address of a reader. */
static inline const lp_reader *lp_reader_of(const void *args) {
    return *(const lp_reader *const *)args;
}

static inline const lp_layer *lp_work_layer(const lp_work *work, uint32_t input) {
    return (const lp_layer *)work->in[input].data;
}

enum { LP_FORWARD_BLACK = INT32_MAX };

/* Gives the pass's one black layer, with no copy, in place of `out`. */
static inline lp_status lp_work_give_black(const lp_work *work) {
    *work->forward = LP_FORWARD_BLACK;
    return LP_OK;
}

/* Fails if the run is cancelled. A kernel that may take long over one layer asks now and then. */
static inline lp_status lp_work_go_on(const lp_work *work) {
    if (work->poll)
        work->poll(work->poll_user);
    if (work->cancelled != NULL && __atomic_load_n(work->cancelled, __ATOMIC_RELAXED))
        return lp_fail(work->err, LP_ERR_CANCELLED, "cancelled");
    return LP_OK;
}

/* Takes `row`, this layer's statistics, and passes it to `params->on_statistics`, which is set. */
lp_status lp_work_tell(const lp_work *work, json_t *row);
void lp_work_tell_text(const lp_work *work, const char *row);

/* How the run's report will be taken. A list that grows with the stack costs ten times as much in
 * a tree as in text, so a kernel leaves a gap for it unless the tree is read. */
typedef enum { LP_REPORT_TREE, LP_REPORT_TEXT, LP_REPORT_SUMMARY } lp_report_form;

lp_report_form lp_work_report_form(const lp_work *work);

/* The caller's `most_listed`, or 0 if a whole report may be asked for beside the summary. */
static inline uint32_t lp_work_most_listed(const lp_work *work) {
    return lp_work_report_form(work) == LP_REPORT_TEXT ? 0 : work->params->most_listed;
}

/* Warns the user, naming the input. */
void lp_work_warn(const lp_work *work, const char *message);

/* The stack that an output is about to write. */
typedef struct {
    struct lp_print_plan *plan; /* still with all the input's layers */
    bool *dropped;              /* for each layer: leave it out */
} lp_edit;

/* One call of a kernel on a batch of layers on the GPU; the CUDA back end defines it. */
typedef struct lp_device_work lp_device_work;

/* Only `name` is required. The scheduler adds file, layer and node to every error. */
typedef struct {
    const char *name;

    /* Unless `ordered`, `cpu` runs on many layers at once, must give the same bytes for the same
     * inputs, and is called again if it ran out of memory. */
    lp_status (*cpu)(const lp_work *work);
    lp_status (*cuda)(lp_device_work *work); /* the same bytes as `cpu`; it sees no state */

    /* If all that it sees of a grey is a class, this gives the class of each, and returns true. */
    bool (*classify)(const void *args, uint8_t classes[256]);
    bool gives_classes; /* its result is then its one input, with the classes as greys */

    /* `cpu` needs no `layer`, so one result serves all the layers whose inputs are constant: the
     * pass's black layer, or such a result. It must give LP_DATA, since an input that is a layer
     * could otherwise be two different constants. */
    bool ignores_layer;

    /* Layers come one at a time, from the plate up. It may change `state`, and gives nothing. */
    bool ordered;

    size_t state_size;
    lp_status (*start)(const lp_work *work);                /* before its first layer */
    lp_status (*finish)(const lp_work *work);               /* after its last */
    lp_status (*report)(const lp_work *work, json_t *node); /* adds to the node's results */
    lp_status (*edit)(const lp_work *work, lp_edit *edit);  /* changes an output's settings */
    /* Appends the JSON of the long list for which `report` left one lp_json_gap(). */
    lp_status (*print_list)(const lp_work *work, bool for_summary, lp_buffer *text);
    /* Sees each output that it edits, finished but not yet called `name`. It may refuse it. */
    lp_status (*verify)(const lp_work *work, const char *temporary, const char *name);
    void (*destroy)(void *state); /* whatever happened, even if `start` was never called */
} lp_kernel;

/* Names a kernel's `cuda` entry, which exists only in builds with CUDA. */
#ifdef LP_HAVE_CUDA
#define LP_IF_CUDA(function) (function)
#else
#define LP_IF_CUDA(function) NULL
#endif

LP_END_C
