/* A prelude is a node that the job does not state. It stands before a node that needs it, has that
 * node's name, and takes over its sources. No node has more than one. */
#include <stdlib.h>
#include <string.h>

#include "engine/job/graph.h"
#include "engine/job/lifts.h"

/* The prelude is left without parameters. */
static lp_status insert_prelude(lp_graph *graph, lp_node *node, const lp_op *op, lp_error *err) {
    if (graph->node_count == LP_MAX_NODES)
        return lp_job_fail(&graph->job, &node->key, err, "the job has more than %d steps",
                           LP_MAX_NODES);
    lp_node *prelude = &graph->nodes[graph->node_count++];
    *prelude = *node;
    prelude->op = op;
    prelude->params = prelude->last_params = NULL;
    node->from = malloc(sizeof *node->from);
    if (!node->from)
        return lp_fail_memory(err);
    *node->from = (lp_source){.kind = LP_FROM_NODE, .node = prelude};
    node->from_count = 1;
    node->prelude = prelude;
    return LP_OK;
}

lp_status lp_node_add_prelude(lp_graph *graph, lp_node *node, lp_error *err) {
    const lp_op *op = node->op->prelude ? node->op->prelude(node->params) : NULL;
    if (!op)
        return LP_OK;
    LP_TRY(insert_prelude(graph, node, op, err));
    node->prelude->params = malloc(node->op->params_size);
    if (!node->prelude->params)
        return lp_fail_memory(err);
    memcpy(node->prelude->params, node->params, node->op->params_size);
    return LP_OK;
}

lp_status lp_graph_add_check_preludes(lp_graph *graph, lp_error *err) {
    for (uint32_t i = 0; i < graph->node_count; i++) {
        lp_node *node = &graph->nodes[i];
        bool is_check = node->op->gives_verdict && node->op->statistics;
        if (!is_check || !lp_job_has_pending_lifts(&graph->job, node->name))
            continue;
        const lp_op *range;
        LP_TRY(lp_op_find(&graph->job, "range", &range, err));
        LP_TRY(insert_prelude(graph, node, range, err));
        LP_TRY(lp_node_parse_params(&graph->job, node->prelude, NULL, err));
    }
    return LP_OK;
}
