/* A job once it has been checked: nodes with parsed parameters, in an order that can be built. */
#pragma once

#include "engine/job/job.h"
#include "engine/op.h"

typedef struct lp_node lp_node;

/* One entry of a `from`. */
typedef struct {
    enum { LP_FROM_INPUT, LP_FROM_NODE, LP_FROM_GREY } kind;
    lp_node *node;
    int32_t offset;
    uint8_t grey;
} lp_source;

typedef struct {
    lp_layers_kind kind;
    uint32_t first, last; /* of a span; an open end is LP_MAX_LAYERS */
} lp_layers;

struct lp_node {
    const char *name;
    lp_job_key key;
    const lp_op *op;
    void *params, *last_params; /* at the two ends of its layers */
    bool ramps;
    lp_source *from;
    uint32_t from_count;
    lp_node *prelude; /* or NULL; see preludes.c */
    lp_layers layers;
    uint32_t readers; /* live nodes and outputs that read it */
    enum { LP_UNSEEN, LP_ENTERED, LP_SORTED } mark;
    bool live;
    /* The nearest node before it that changed the list of layers; NULL: it has the input's. */
    const lp_node *basis;
    bool fits_any_list; /* it is made of greys, pictures and other files alone */
};

/* How an output may be flipped. The first, "auto", is: as the two printers need. */
extern const char *const lp_mirror_names[];

enum { LP_WHEN_ALWAYS, LP_WHEN_PASSED, LP_WHEN_FAILED };
extern const char *const lp_when_names[];

typedef struct {
    lp_job_key key;
    lp_source from;
    const char *path; /* may hold {name}; NULL if the caller has yet to give it */
    const char *like;
    const char *printer;
    int32_t mirror; /* an index into lp_mirror_names */
    bool resample, keep_format;
    int32_t when; /* an index into lp_when_names */
} lp_graph_output;

/* What a file must meet to pass the job. */
typedef struct {
    bool is_set;         /* otherwise findings are results like any other */
    int32_t fail_on;     /* the mildest lp_severity that fails; a greater number for none */
    const lp_node *node; /* whose verdict counts; NULL: that of every node that gives one */
} lp_gate;

typedef struct {
    lp_job job; /* a copy, with variables replaced, that holds all the text */
    lp_node *nodes;
    uint32_t node_count;
    lp_node **order; /* the live nodes, each after its sources */
    uint32_t live_count;
    lp_graph_output *outputs;
    uint32_t output_count;
    const char *report_path;
    lp_gate gate;
} lp_graph;

/* Release the graph even if this fails. */
lp_status lp_graph_compile(const lp_job *job, lp_graph *graph, lp_error *err);
void lp_graph_release(lp_graph *graph);

/* `nodes` holds a run's results, by name. A check that was not complete never passes. */
bool lp_gate_passes(const lp_graph *graph, const json_t *nodes);

/* NULL unless the node's parameter `index` is a path, and is given. */
const char *lp_node_path(const lp_node *node, size_t index);

/* The `basis` and `fits_any_list` that a source gives to whatever reads it. */
const lp_node *lp_source_basis(const lp_source *source);
bool lp_source_fits_any_list(const lp_source *source);
/* Among the job's own operations and the library's. */
lp_status lp_op_find(const lp_job *job, const char *name, const lp_op **found, lp_error *err);

/* Parts of compiling: */
lp_status lp_graph_find_bases(lp_graph *graph, lp_error *err);
lp_status lp_gate_parse(lp_graph *graph, lp_error *err);
lp_status lp_node_parse(lp_graph *graph, lp_node *node, json_t *table, lp_error *err);
/* With no `table` they all get their defaults. */
lp_status lp_node_parse_params(lp_job *job, lp_node *node, const json_t *table, lp_error *err);
/* Gives the node the prelude that its operation asks for, if any. */
lp_status lp_node_add_prelude(lp_graph *graph, lp_node *node, lp_error *err);
/* Gives a `range` of all layers as a prelude to each check that has pending lifts (lifts.h).
 * Nothing reads a check, so no output changes. Call it once the outputs have their sources, or one
 * with no `from` could take the prelude for the last node. */
lp_status lp_graph_add_check_preludes(lp_graph *graph, lp_error *err);
lp_status lp_source_parse(lp_graph *graph, const lp_job_key *key, const json_t *value,
                          lp_source *source, lp_error *err);
/* Refuses the first key of `table` that is neither in `known` nor a parameter of `op`. */
lp_status lp_check_keys(const lp_job *job, const lp_job_key *key, json_t *table,
                        const char *const *known, const lp_op *op, lp_error *err);
