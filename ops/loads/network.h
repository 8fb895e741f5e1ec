/* The print so far as a contracted graph. A link is a chain of regions, each the only one on the
 * last; a node is where chains fork, meet or end. network.c holds the flow that finds weak cuts. */
#pragma once

#include "ops/loads/compliance.h"

enum { LP_PLATE }; /* node 0 */

/* Flows are in pixels of contact at a ratio of 1. */
typedef struct {
    double supply;  /* what the links bring from the plate, less what they take on */
    double demand;  /* at a search, the pull on its region of the newest level, if that is bonded */
    float x, y;     /* where that pull acts */
    uint32_t links; /* the first of a list */
    uint32_t mark;  /* for one search at a time: an index, or else LP_NONE */
    uint32_t section; /* of its region, when frames were last solved */
    /* Where it is, and about how far it gives: in mm for 1 N, and in radians for 1 N mm. */
    float at[3], shift, turn;
} lp_network_node;

typedef struct {
    uint32_t ends[2]; /* lower and upper */
    uint32_t next[2]; /* in the list of each end */
    double flow;      /* upward */
    double allowed;   /* the ratio up to which it may be loaded without a search */
    uint32_t spot;    /* the weak spot that it belongs to, or LP_NONE */
    lp_joint joint;   /* its narrowest contact */
    lp_face face;
} lp_link;

/* A node that a search has reached, from an earlier visit through a link. */
typedef struct {
    uint32_t node, from, link;
    double room, drawn; /* how much could come from it, and how much is to */
} lp_search_step;

typedef struct lp_network {
    LP_ARRAY(lp_network_node) nodes;
    LP_ARRAY(lp_link) links;
    LP_ARRAY(lp_packed_spring) springs; /* one for each link, if sway is sought */
    LP_ARRAY(lp_search_step) visits;
    LP_ARRAY(uint32_t) cut; /* the links of the last cut that was found */
    int64_t budget;         /* steps that searches may take before they allow for growth */
    int64_t wide_below;     /* the budget under which searches are wide */
} lp_network;

void lp_network_init(lp_network *network, lp_pool *pool);
void lp_network_release(lp_network *network);

lp_status lp_network_add_node(lp_network *network, uint32_t *node, lp_error *err);

/* Adds a link from `lower` to a new node, its upper end, and moves `share` of the supply of `lower`
 * there, or as much as the contact allows. It is narrowed, and ended, only while it is the one link
 * of that node. */
lp_status lp_network_add_link(lp_network *network, uint32_t lower, const lp_link *contact,
                              double share, uint32_t *link, lp_error *err);
/* After its face and joint have become a narrower contact: gives back what no longer fits. */
void lp_network_narrowed(lp_network *network, uint32_t link);
void lp_network_end_link(lp_network *network, uint32_t link, uint32_t node);

/* The side of a link, 0 or 1, at which `node` is. */
static inline int lp_link_side(const lp_link *link, uint32_t node) {
    return link->ends[1] == node;
}

/* What is pulled away beyond a cut. */
typedef struct {
    double demand, x, y;
    double pixels; /* of the cut */
} lp_cut_load;

static inline bool lp_node_lacks(const lp_network_node *node) {
    return node->supply < node->demand * (1 - 1e-9);
}

/* Before the searches of each level. */
void lp_network_begin_level(lp_network *network);

/* Routes flow to a node that lacks it. If a cut stands in the way, that is left in `network->cut`,
 * with its load in `*load`, and is allowed that load from now on: call again while the node lacks.
 * Otherwise `load->pixels` is 0. It fails if the run is cancelled meanwhile. */
lp_status lp_network_supply(lp_network *network, uint32_t node, lp_cut_load *load,
                            const lp_work *work);
