/* Labelling on the GPU begins with a union-find over a mask's runs, or over its gaps. The root is
 * always the earliest, so that counting the roots in order numbers the regions as the CPU does. */
#pragma once

#include <string.h>

#include "ops/regions/pieces.cuh"

struct lp_forest {
    lp_device_view view;
    lp_label_rule rule;
    bool of_gaps;      /* then the rule has no say, and all at a side are joined to the first */
    size_t stride;     /* between layers, in `parents` and `numbers` */
    uint32_t *parents; /* of each run, within its layer */
    uint32_t *numbers; /* 1 for each root; after a scan, how many come before it in the batch */
    void *const *results;
};

/* Joins the runs of the first input, and fills in `view`, `stride` and `parents`. It makes
 * `numbers` with room for so many `arrays`, one after another, and leaves nothing in them. */
lp_status lp_forest_grow(lp_device_work *work, uint32_t arrays, lp_forest *job);

static inline __device__ const lp_layer *lp_forest_layer(const lp_forest &job) {
    return lp_view_layer(job.view, blockIdx.y, 0);
}

/* Every thread shortens its own link, so chains halve at each turn. */
static inline __device__ uint32_t lp_climb_to_root(volatile uint32_t *parents, uint32_t run) {
    uint32_t parent = parents[run];
    for (uint32_t next; (next = parents[parent]) != parent; parent = next)
        parents[run] = next;
    return parent;
}

/* What stands in an lp_region's place while threads add to it, in members that atomics can reach.
 * `left` is its distance from LP_MAX_SIDE, so that zeroed sums are empty ones. */
struct lp_region_sums {
    uint32_t pixels, left, right, bottom;
};
static_assert(sizeof(lp_region_sums) == sizeof(lp_region), "sums become regions in place");

/* Most runs of a large region move none of its limits, and looking is cheaper than an atomic. */
static inline __device__ void lp_raise_to(uint32_t *limit, uint32_t value) {
    if (*(volatile uint32_t *)limit < value)
        atomicMax(limit, value);
}

static inline __device__ void lp_add_sums(lp_region_sums *whole, lp_region_sums part) {
    atomicAdd(&whole->pixels, part.pixels);
    lp_raise_to(&whole->left, part.left);
    lp_raise_to(&whole->right, part.right);
    lp_raise_to(&whole->bottom, part.bottom);
}

/* Of the calling block's layer, whose result is an lp_labels of so many runs. */
static inline __device__ lp_region_sums *lp_sums_of(const lp_forest &job, uint32_t runs,
                                                    uint32_t label) {
    return (lp_region_sums *)((char *)job.results[blockIdx.y] + lp_labels_bytes(runs, 0)) + label;
}

/* Turns the sums into their region, whose first pixel is (x, y). */
static inline __device__ void lp_finish_region(lp_region_sums *sums, uint32_t x, uint32_t y,
                                               uint32_t solid) {
    lp_region region = {sums->pixels,
                        (uint16_t)(LP_MAX_SIDE - sums->left),
                        (uint16_t)y,
                        (uint16_t)sums->right,
                        (uint16_t)sums->bottom,
                        (uint16_t)x,
                        (uint16_t)solid};
    memcpy(sums, &region, sizeof region);
}
