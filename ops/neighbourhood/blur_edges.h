/* The CPU's short cut for a long blur of a tile with few edges. Along a row, each change of grey
 * adds one ramp to the sums. Down a column, each sum follows from the one above it by a difference
 * that fits 32 bits, and stays as it is while the rows repeat. */
#pragma once

#include "engine/layer/vector.h"
#include "ops/neighbourhood/tile.h"

enum {
    LP_RAMP_LANES =
        16,        /* ramps are added in aligned groups, so that overlapping ones do not stall */
    LP_STRIP = 32, /* columns that go down together */
};

/* The weight of the window's pixels before pixel `at`. */
LP_TEAM uint32_t lp_weight_before(const lp_taps *taps, uint32_t at) {
    uint32_t sum = 0;
    for (uint32_t tap = 0; tap < taps->count; tap++)
        sum += taps->weights[tap] * (LP_MIN(at, taps->to[tap]) - LP_MIN(at, taps->from[tap]));
    return sum;
}

/* A row's sums start as if each window were all of its first pixel's grey. `ramp[i]` is what a rise
 * of one grey adds to the window in which it precedes the last i + 1 pixels. It has LP_RAMP_LANES
 * zeros on both sides. */
typedef struct {
    const uint32_t *ramp;
    uint32_t length, total;
} lp_ramp;

LP_TEAM lp_ramp lp_ramp_make(const lp_stencil *stencil, uint32_t *memory) {
    const lp_taps *taps = &stencil->blur.taps[0];
    uint32_t length = 2 * stencil->halo[0], total = lp_weight_before(taps, length + 1);
    memset(memory, 0, sizeof *memory * (length + 2 * LP_RAMP_LANES));
    for (uint32_t i = 0; i < length; i++)
        memory[LP_RAMP_LANES + i] = total - lp_weight_before(taps, length - i);
    return (lp_ramp){memory + LP_RAMP_LANES, length, total};
}

/* For a change of grey by `rise` between pixels x and x + 1. */
LP_TEAM void lp_ramp_add(lp_ramp ramp, int32_t x, uint32_t rise, uint32_t *restrict sums) {
    int32_t first = x + 1 - (int32_t)ramp.length;
    for (int32_t at = LP_MAX(first, 0) & -LP_RAMP_LANES; at <= x; at += LP_RAMP_LANES) {
        const uint32_t *restrict from = ramp.ramp + (at - first);
        uint32_t *to = sums + at;
#pragma GCC unroll 1 /* unrolled, it would not be vectorised */
        for (size_t lane = 0; lane < LP_RAMP_LANES; lane++)
            to[lane] += rise * from[lane];
    }
}

LP_TEAM void lp_blur_row(lp_ramp ramp, const uint8_t *restrict in, const lp_tile *tile,
                         uint32_t *restrict sums) {
    uint32_t pairs = tile->width + ramp.length;
    for (uint32_t x = 0; x < pairs; x += LP_LANES) {
        for (size_t lane = 0; lane < LP_LANES; lane++)
            sums[x + lane] = ramp.total * in[x + lane];
        for (uint64_t bits = lp_differences(in + x, in + x + 1) & lp_first_bits(pairs - x); bits;
             bits &= bits - 1) {
            int32_t at = (int32_t)x + __builtin_ctzll(bits);
            lp_ramp_add(ramp, at, (uint32_t)(in[at + 1] - in[at]), sums);
        }
    }
}

LP_TEAM bool lp_strip_repeats(const uint32_t *row, size_t stride) {
    uint32_t differs = 0;
    for (size_t lane = 0; lane < LP_STRIP; lane++)
        differs |= row[lane] ^ row[lane - stride];
    return !differs;
}

/* Moves the windows of `totals`, which start at `sums`, one row down. */
LP_TEAM void lp_strip_slide(const lp_taps *taps, const uint32_t *sums, size_t stride,
                            double *totals) {
    uint32_t change[LP_STRIP] = {0};
    for (uint32_t tap = 0; tap < taps->count; tap++) {
        const uint32_t *from = sums + taps->from[tap] * stride, *to = sums + taps->to[tap] * stride;
        for (size_t lane = 0; lane < LP_STRIP; lane++)
            change[lane] += taps->weights[tap] * (to[lane] - from[lane]);
    }
    for (size_t lane = 0; lane < LP_STRIP; lane++)
        totals[lane] += (int32_t)change[lane];
}

/* Doubles hold these totals exactly. The half that is added keeps a quotient from being so near a
 * whole number that the product with the inverse could fall on the wrong side of it. */
LP_TEAM void lp_blur_strip(const lp_stencil *stencil, const lp_tile *tile, const uint32_t *sums,
                           const double *weights, uint8_t *out) {
    size_t stride = tile->stride, depth = 2 * stencil->halo[1] + 1, repeats = 0;
    uint64_t half = stencil->blur.total / 2;
    double totals[LP_STRIP], inverse = 1 / (double)stencil->blur.total;
    for (size_t lane = 0; lane < LP_STRIP; lane++)
        totals[lane] = (double)half + 0.5;
    for (size_t y = 0; y < depth; y++) {
        repeats = y && lp_strip_repeats(sums + y * stride, stride) ? repeats + 1 : 0;
        for (size_t lane = 0; lane < LP_STRIP; lane++)
            totals[lane] += weights[y] * (int32_t)sums[y * stride + lane];
    }
    for (size_t y = 0, height = tile->height; y < height; y++, out += stride) {
        if (y > 0) {
            repeats = lp_strip_repeats(sums + depth * stride, stride) ? repeats + 1 : 0;
            if (repeats < depth)
                lp_strip_slide(&stencil->blur.taps[1], sums, stride, totals);
            sums += stride;
        }
        uint8_t greys[LP_STRIP];
        for (size_t lane = 0; lane < LP_STRIP; lane++)
            greys[lane] = (uint8_t)(int32_t)(totals[lane] * inverse);
        memcpy(out, greys, sizeof greys);
    }
}

/* Whether a row's sums, and their differences down a column, fit 31 bits. */
LP_TEAM bool lp_blur_is_narrow(const lp_stencil *stencil) {
    const lp_taps *down = &stencil->blur.taps[1];
    uint64_t peak = 0, across = lp_weight_before(&stencil->blur.taps[0], 2 * stencil->halo[0] + 1);
    for (uint32_t tap = 0; tap < down->count; tap++)
        peak += down->weights[tap];
    return 255 * across * peak <= INT32_MAX;
}

/* Whether the ramps would cost less than the passes that they replace. */
LP_TEAM bool lp_edges_are_few(const lp_stencil *stencil, const lp_tile *tile) {
    enum { SAMPLED = 5, PIXELS_A_GROUP_COSTS = 2 };
    size_t edges = 0, end = (tile->height + 2 * stencil->halo[1]) * tile->stride;
    for (size_t at = 0; at + LP_LANES < end; at += (size_t)SAMPLED * LP_LANES)
        edges += (size_t)__builtin_popcountll(lp_differences(tile->in + at, tile->in + at + 1));
    size_t groups = SAMPLED * edges * (2 * stencil->halo[0] / LP_RAMP_LANES + 2);
    return groups <= PIXELS_A_GROUP_COSTS * tile->stride * tile->height;
}

/* If it suits the tile, leaves in `tile->scratch` what lp_filter_tile() would give. */
LP_TEAM bool lp_blur_edges(const lp_stencil *stencil, const lp_tile *tile) {
    uint32_t depth = 2 * stencil->halo[1] + 1;
    if (stencil->kind != LP_STENCIL_BLUR || stencil->blur.method != LP_BLUR_STEPPED ||
        depth > tile->area || !lp_blur_is_narrow(stencil) || !lp_edges_are_few(stencil, tile))
        return false;
    /* As in lp_blur_stepped(), 8 bytes for each element of `area` precede the plane of sums. */
    uint8_t *tables = tile->scratch + tile->area;
    uint32_t *sums = (uint32_t *)(tables + 8 * tile->area);
    lp_ramp ramp = lp_ramp_make(stencil, (uint32_t *)tables);
    for (size_t at = 0; at < (tile->height + depth - 1) * tile->stride; at += tile->stride)
        lp_blur_row(ramp, tile->in + at, tile, sums + at);

    const lp_taps *taps = &stencil->blur.taps[1];
    double *weights = (double *)tables;
    for (uint32_t y = 0; y < depth; y++)
        weights[y] = lp_weight_before(taps, y + 1) - lp_weight_before(taps, y);
    for (size_t x = 0; x < tile->width; x += LP_STRIP)
        lp_blur_strip(stencil, tile, sums + x, weights, tile->scratch + x);
    return true;
}
