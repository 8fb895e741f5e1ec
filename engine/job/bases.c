/* Which list of layers each node works on. Layers are matched by number, so all the sources of a
 * node must have the same list. */
#include "engine/job/graph.h"

bool lp_source_fits_any_list(const lp_source *source) {
    return source->kind == LP_FROM_GREY ||
           (source->kind == LP_FROM_NODE && source->node->fits_any_list);
}

const lp_node *lp_source_basis(const lp_source *source) {
    if (source->kind != LP_FROM_NODE)
        return NULL;
    return source->node->op->list ? source->node : source->node->basis;
}

static const char *name_of(const lp_node *basis) {
    return basis ? basis->name : "input";
}

static lp_status find_basis(const lp_job *job, lp_node *node, lp_error *err) {
    bool is_bound = false;
    for (const lp_source *source = node->from; source < node->from + node->from_count; source++) {
        if (lp_source_fits_any_list(source))
            continue;
        const lp_node *basis = lp_source_basis(source);
        lp_job_key key = lp_job_key_in(&node->key, "from");
        if (is_bound && basis != node->basis)
            return lp_job_fail(job, &key, err,
                               "node '%s' reads the layers of both '%s' and '%s', which are "
                               "numbered differently; make all its sources from one of them",
                               node->name, name_of(node->basis), name_of(basis));
        node->basis = basis;
        is_bound = true;
    }
    const lp_op *op = node->op;
    node->fits_any_list = !is_bound && !op->list && !op->reports && !op->statistics;
    return LP_OK;
}

lp_status lp_graph_find_bases(lp_graph *graph, lp_error *err) {
    for (uint32_t i = 0; i < graph->live_count; i++)
        LP_TRY(find_basis(&graph->job, graph->order[i], err));
    return LP_OK;
}
