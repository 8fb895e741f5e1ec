/* The solid regions of every level, and which rests on which. A check forgets this as it goes up,
 * and supports need it to find the piece of the print that an overload or a sway is about. */
#pragma once

#include "engine/layer/levels.h"
#include "ops/regions/labels.h"

#define LP_NO_NODE UINT32_MAX

typedef enum { LP_UPWARD, LP_DOWNWARD } lp_vertical;

typedef struct {
    uint16_t left, top, right, bottom; /* all 0 for a void */
    uint32_t pixels, level;
    uint32_t first_edge[2]; /* in each lp_vertical */
    bool is_bonded;         /* a path leads down from it to the plate */
} lp_region_node;

typedef struct {
    uint32_t to[2], next[2]; /* in each lp_vertical */
} lp_region_edge;

/* Nodes are numbered from the plate up. */
typedef struct {
    LP_ARRAY(lp_region_node) nodes;
    LP_ARRAY(lp_region_edge) edges;
    LP_ARRAY(uint32_t) starts; /* each level's first node, and then the count */
} lp_region_graph;

/* Adds an ordered task whose finished state is an lp_region_graph. */
lp_status lp_build_region_graph(const lp_build *build, lp_labelled_ref solid,
                                const lp_levels *levels, lp_ref *out);

/* The smallest region of `level` whose box holds a pixel, or LP_NO_NODE. If the pixel is solid,
 * that is nearly always its own. */
uint32_t lp_region_node_at(const lp_region_graph *graph, uint32_t level, uint32_t x, uint32_t y);

typedef struct {
    LP_ARRAY(uint32_t) nodes;
    LP_ARRAY(bool) holds; /* for each of the graph's nodes */
} lp_node_set;

/* Empties it, at the cost of what it held. It starts with empty buffers. */
lp_status lp_node_set_clear(lp_node_set *set, const lp_region_graph *graph, lp_error *err);
void lp_node_set_release(lp_node_set *set);

/* Takes LP_NO_NODE too. */
lp_status lp_node_set_add(lp_node_set *set, uint32_t node, lp_error *err);

static inline bool lp_node_set_has(const lp_node_set *set, uint32_t node) {
    return node != LP_NO_NODE && set->holds.items[node];
}

/* Adds all that its nodes lead to in one way, as far as level `last`, and sorts them in that way.
 */
lp_status lp_node_set_follow(lp_node_set *set, const lp_region_graph *graph, lp_vertical way,
                             uint32_t last, lp_error *err);
