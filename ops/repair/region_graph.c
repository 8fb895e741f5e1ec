#include "ops/repair/region_graph.h"

#include <stdlib.h>

#include "engine/base/sort.h"
#include "engine/context.h"

/* ---- Building it ---- */

static lp_status start(const lp_work *work) {
    lp_region_graph *graph = work->state;
    graph->nodes.buffer = graph->edges.buffer = graph->starts.buffer =
        (lp_buffer){.pool = work->ctx->pool};
    return LP_ARRAY_PUSH(&graph->starts, &(uint32_t){0}, work->err);
}

static lp_status add_edge(lp_region_graph *graph, uint32_t upper, uint32_t lower, lp_error *err) {
    lp_region_node *above = &graph->nodes.items[upper], *below = &graph->nodes.items[lower];
    lp_region_edge edge = {{upper, lower},
                           {below->first_edge[LP_UPWARD], above->first_edge[LP_DOWNWARD]}};
    below->first_edge[LP_UPWARD] = above->first_edge[LP_DOWNWARD] = LP_ARRAY_COUNT(&graph->edges);
    above->is_bonded |= below->is_bonded;
    return LP_ARRAY_PUSH(&graph->edges, &edge, err);
}

static lp_status add_level(const lp_work *work) {
    lp_region_graph *graph = work->state;
    const lp_levels *levels = *(const lp_levels *const *)work->args;
    const uint32_t level = levels->of_layer[work->layer];
    if (work->layer != levels->levels[level].first)
        return LP_OK;
    const lp_regions *regions = work->in[0].data;
    const uint32_t first = graph->starts.items[level], end = first + regions->count;
    LP_TRY(LP_ARRAY_RESIZE(&graph->nodes, end, work->err));
    for (uint32_t i = 0; i < regions->count; i++) {
        lp_region box = regions->regions[i].solid ? regions->regions[i] : (lp_region){0};
        graph->nodes.items[first + i] = (lp_region_node){box.left,
                                                         box.top,
                                                         box.right,
                                                         box.bottom,
                                                         box.pixels,
                                                         level,
                                                         .first_edge = {LP_NO_NODE, LP_NO_NODE},
                                                         .is_bonded = !level};
    }
    for (uint32_t i = 0; level && i < regions->overlap_count; i++) {
        const lp_overlap *overlap = &lp_regions_overlaps(regions)[i];
        if (regions->regions[overlap->upper].solid)
            LP_TRY(add_edge(graph, first + overlap->upper,
                            graph->starts.items[level - 1] + overlap->lower, work->err));
    }
    return LP_ARRAY_PUSH(&graph->starts, &end, work->err);
}

static void destroy(void *state) {
    lp_region_graph *graph = state;
    lp_buffer_release(&graph->nodes.buffer);
    lp_buffer_release(&graph->edges.buffer);
    lp_buffer_release(&graph->starts.buffer);
}

static const lp_kernel graph_kernel = {.name = "region-graph",
                                       .cpu = add_level,
                                       .ordered = true,
                                       .state_size = sizeof(lp_region_graph),
                                       .start = start,
                                       .destroy = destroy};

lp_status lp_build_region_graph(const lp_build *build, lp_labelled_ref solid,
                                const lp_levels *levels, lp_ref *out) {
    lp_ref overlaps;
    LP_TRY(lp_build_overlaps(build, solid, &overlaps));
    lp_task_def def = {&graph_kernel,
                       LP_NOTHING,
                       {&levels, sizeof(const lp_levels *)},
                       &overlaps,
                       .input_count = 1};
    LP_TRY(lp_build_task(build, &def, out));
    return lp_build_report(build, *out);
}

/* ---- Asking it ---- */

uint32_t lp_region_node_at(const lp_region_graph *graph, uint32_t level, uint32_t x, uint32_t y) {
    uint32_t best = LP_NO_NODE;
    for (uint32_t i = graph->starts.items[level]; i < graph->starts.items[level + 1]; i++) {
        const lp_region_node *node = &graph->nodes.items[i];
        if (x >= node->left && x < node->right && y >= node->top && y < node->bottom &&
            (best == LP_NO_NODE || node->pixels < graph->nodes.items[best].pixels))
            best = i;
    }
    return best;
}

lp_status lp_node_set_clear(lp_node_set *set, const lp_region_graph *graph, lp_error *err) {
    if (!set->holds.items) {
        LP_TRY(LP_ARRAY_RESIZE(&set->holds, LP_ARRAY_COUNT(&graph->nodes) + 1, err));
        memset(set->holds.items, 0, set->holds.buffer.size);
    }
    for (size_t i = 0; i < LP_ARRAY_COUNT(&set->nodes); i++)
        set->holds.items[set->nodes.items[i]] = false;
    set->nodes.buffer.size = 0;
    return LP_OK;
}

void lp_node_set_release(lp_node_set *set) {
    lp_buffer_release(&set->nodes.buffer);
    lp_buffer_release(&set->holds.buffer);
}

lp_status lp_node_set_add(lp_node_set *set, uint32_t node, lp_error *err) {
    if (node == LP_NO_NODE || set->holds.items[node])
        return LP_OK;
    set->holds.items[node] = true;
    return LP_ARRAY_PUSH(&set->nodes, &node, err);
}

static int lower_first(const void *one, const void *other) {
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return (a > b) - (a < b);
}

static int higher_first(const void *one, const void *other) {
    return -lower_first(one, other);
}

lp_status lp_node_set_follow(lp_node_set *set, const lp_region_graph *graph, lp_vertical way,
                             uint32_t last, lp_error *err) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&set->nodes); i++) {
        const lp_region_node *node = &graph->nodes.items[set->nodes.items[i]];
        if (way == LP_UPWARD ? node->level >= last : node->level <= last)
            continue;
        for (uint32_t edge = node->first_edge[way]; edge != LP_NO_NODE;
             edge = graph->edges.items[edge].next[way])
            LP_TRY(lp_node_set_add(set, graph->edges.items[edge].to[way], err));
    }
    lp_sort(set->nodes.items, LP_ARRAY_COUNT(&set->nodes), sizeof *set->nodes.items,
            way == LP_UPWARD ? lower_first : higher_first);
    return LP_OK;
}
