/* Solves a piece of the network as an elastic frame: each link a spring, and each node rigid. */
#pragma once

#include "ops/loads/network.h"

/* Three loads at once, or the three motions that they cause: along X, Y and Z. */
typedef union {
    double at[6][4]; /* the last column only fills the pair */
    lp_double2 pairs[6][2];
} lp_cases;

typedef struct {
    uint32_t node;
    uint32_t edges, degree; /* a list, which also holds edges to eliminated unknowns */
    uint32_t mark;
    bool is_eliminated;
    lp_matrix stiffness;
    lp_cases cases; /* loads; after solving, motions */
} lp_unknown;

typedef struct {
    uint32_t ends[2], next[2];
    /* The load on ends[0] for a motion of ends[1]. Once one end is eliminated: the motion of that
     * end, negated, for a motion of the other. */
    lp_matrix block;
} lp_frame_edge;

typedef struct {
    LP_ARRAY(lp_unknown) unknowns;
    LP_ARRAY(lp_frame_edge) edges;
    LP_ARRAY(uint32_t) order, star;
    lp_point about; /* all loads and motions */
    int64_t budget; /* products of two blocks that may still be spent */
} lp_frame;

void lp_frame_init(lp_frame *frame, lp_pool *pool);
void lp_frame_release(lp_frame *frame);

/* Takes `node`, which lies near `about`, and all that is joined to it. Beyond the `nearest` few, it
 * stops at nodes so firm that through them 1 N at `about` moves that point by less than
 * `negligible` mm. Until lp_frame_clear(), the mark of each node that was taken is the index of its
 * unknown. */
lp_status lp_frame_build(lp_frame *frame, lp_network *network, uint32_t node, lp_point about,
                         uint32_t nearest, double negligible, lp_error *err);

/* Pulls with `force` at a point, along each axis in turn. */
void lp_frame_load(lp_frame *frame, uint32_t unknown, lp_point at, double force);

/* `*solved` is false if the budget ran out. */
lp_status lp_frame_solve(lp_frame *frame, bool *solved, lp_error *err);

/* How far a point moves along X and along Y in each of the three cases. */
void lp_frame_shift(const lp_frame *frame, uint32_t unknown, lp_point at, double shift[2][3]);

void lp_frame_clear(lp_frame *frame, lp_network *network);
