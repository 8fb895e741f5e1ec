/* A tile, and the team that filters it. On the CPU the team is one thread, which takes LP_LANES
 * pixels at a time in loops that the compiler turns into SIMD. On the GPU it is a block, whose
 * threads take one pixel each.
 *
 * Most passes treat a tile as one long row. Element i of a pass stands for the window whose top
 * left is i, so passes read forward only, and what they compute beyond `width` is never used. */
#pragma once

#include "ops/neighbourhood/stencil.h"

#ifdef __cplusplus /* only CUDA files are */
#define LP_TEAM static inline __device__
#define LP_UNROLL _Pragma("unroll")
enum { LP_LANES = 1 };
#else
#define LP_TEAM LP_INLINE
#define LP_UNROLL _Pragma("GCC unroll 32")
enum { LP_LANES = 64 };
#endif

LP_TEAM uint32_t lp_team_rank(void) {
#ifdef __cplusplus
    return threadIdx.x;
#else
    return 0;
#endif
}

LP_TEAM uint32_t lp_team_size(void) {
#ifdef __cplusplus
    return blockDim.x;
#else
    return 1;
#endif
}

/* Ends a pass. Every member must get here. */
LP_TEAM void lp_team_wait(void) {
#ifdef __cplusplus
    __syncthreads();
#endif
}

/* A member's share of a pass starts here, and goes on in these steps. */
LP_TEAM size_t lp_team_first(void) {
    return (size_t)lp_team_rank() * LP_LANES;
}

LP_TEAM size_t lp_team_step(void) {
    return (size_t)lp_team_size() * LP_LANES;
}

LP_TEAM uint8_t lp_least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

LP_TEAM uint8_t lp_most(uint8_t a, uint8_t b) {
    return a > b ? a : b;
}

typedef struct {
    uint32_t width, height; /* of the result */
    uint32_t inputs;
    size_t stride;    /* of the inputs and the result; a multiple of LP_LANES and of 4 */
    size_t plane;     /* elements in an array as large as an input, with room to read past it */
    size_t area;      /* likewise, for one as large as the result */
    uint8_t *in;      /* the inputs with their halos, `plane` apart; a filter may overwrite them */
    uint8_t *scratch; /* follows them */
} lp_tile;

LP_SHARED size_t lp_round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/* A tile's sizes, with no memory yet. */
LP_SHARED lp_tile lp_tile_sized(const lp_stencil *stencil, uint32_t inputs, uint32_t width,
                                uint32_t height) {
    /* A row of running sums is one longer than its pixels. */
    size_t stride = lp_round_up(width + 2 * stencil->halo[0] + 1, LP_MAX((size_t)LP_LANES, 4));
    size_t slack = 2 * (size_t)stencil->halo[0] + 2 * (size_t)LP_LANES;
    size_t plane = lp_round_up(stride * (height + 2 * stencil->halo[1]) + slack, 64);
    size_t area = lp_round_up(stride * height + slack, 64);
    lp_tile tile = {width, height, inputs, stride, plane, area, NULL, NULL};
    return tile;
}

LP_SHARED lp_tile lp_tile_at(const lp_stencil *stencil, uint32_t inputs, uint32_t width,
                             uint32_t height, uint8_t *memory) {
    lp_tile tile = lp_tile_sized(stencil, inputs, width, height);
    tile.in = memory;
    tile.scratch = memory + inputs * tile.plane;
    return tile;
}
