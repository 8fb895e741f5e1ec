/* Solves a piece of the network as an elastic frame: each link a spring, and each node rigid.
 * The table in ops/simd.h has the functions that build and solve it. */
#pragma once

#include "ops/loads/network.h"

/* Three loads at once, or the three motions that they cause: along X, Y and Z. */
typedef struct {
    _Alignas(32) double at[6][4]; /* the last column only fills the vector */
} lp_cases;

typedef struct {
    uint32_t node;
    uint32_t edges, degree; /* a list, which also holds edges to eliminated unknowns */
    uint32_t mark;
    bool is_eliminated;
    lp_wide_matrix stiffness;
    lp_cases cases; /* loads; after solving, motions */
} lp_unknown;

typedef struct {
    uint32_t ends[2], next[2];
    /* The load on ends[0] for a motion of ends[1]. Once one end is eliminated: the motion of that
     * end, negated, for a motion of the other. */
    lp_wide_matrix block;
} lp_frame_edge;

typedef struct lp_frame {
    LP_ARRAY(lp_unknown) unknowns;
    LP_ARRAY(lp_frame_edge) edges;
    LP_ARRAY(uint32_t) order, star;
    lp_point about; /* all loads and motions */
    int64_t budget; /* products of two blocks that may still be spent */
} lp_frame;

void lp_frame_init(lp_frame *frame, lp_pool *pool);
void lp_frame_release(lp_frame *frame);

/* Pulls with `force` at a point, along each axis in turn. */
void lp_frame_load(lp_frame *frame, uint32_t unknown, lp_point at, double force);

/* How far a point moves along X and along Y in each of the three cases. */
void lp_frame_shift(const lp_frame *frame, uint32_t unknown, lp_point at, double shift[2][3]);

void lp_frame_clear(lp_frame *frame, lp_network *network);
