/* The connected regions of a mask, and how they meet the regions of another. Each result is one
 * block without pointers or unset bytes, and has one form only, so that both back ends give the
 * same bytes. */
#pragma once

#include "engine/layer.h"

LP_BEGIN_C

/* The label of a void run, when voids were not asked for. */
#define LP_NO_REGION UINT32_MAX

/* What to label. Void always connects to 4 neighbours. */
typedef struct {
    uint8_t diagonal; /* solid connects to 8 neighbours, not 4 */
    uint8_t voids;    /* void has regions too */
} lp_label_rule;

/* Solid and void regions share one numbering, in raster order of their first pixels. */
typedef struct {
    uint32_t pixels;
    uint16_t left, top, right, bottom; /* `right` and `bottom` lie just beyond it */
    uint16_t first_x;                  /* its first pixel is (first_x, top) */
    uint16_t solid;                    /* 1, or 0 for void */
} lp_region;

/* The sums of a region's columns and of its rows, over its pixels. */
typedef struct {
    uint64_t x, y;
} lp_moments;

LP_SHARED lp_moments lp_run_moments(uint32_t start, uint32_t end, uint32_t y) {
    lp_moments sums = {(end - start) * (start + end - 1) / 2, (uint64_t)(end - start) * y};
    return sums;
}

/* A labelled mask. It is as large as the mask, so ordered kernels read lp_regions instead. */
typedef struct {
    uint32_t run_count, region_count;
    /* The region of each of the mask's runs, in their order; then the lp_region array. */
    uint32_t of_run[];
} lp_labels;

/* Pixels that a region shares with a region of the same kind, solid or void, in another mask. */
typedef struct {
    uint32_t upper, lower, pixels;
} lp_overlap;

/* A mask's regions without the labels. They are followed by its overlaps with the mask below: one
 * for each pair that shares a pixel, sorted by `upper` and then by `lower`. */
typedef struct {
    uint32_t count, overlap_count;
    lp_region regions[];
} lp_regions;

LP_SHARED size_t lp_labels_bytes(size_t run_count, size_t region_count) {
    return sizeof(lp_labels) + sizeof(uint32_t) * run_count + sizeof(lp_region) * region_count;
}

LP_SHARED const lp_region *lp_labels_regions(const lp_labels *labels) {
    return (const lp_region *)((const char *)labels + lp_labels_bytes(labels->run_count, 0));
}

/* The labels of row y's runs. */
LP_SHARED const uint32_t *lp_labels_row(const lp_labels *labels, const lp_layer *mask, uint32_t y) {
    return labels->of_run + (mask->words[y] - mask->words[0]);
}

/* The region that holds column x of row y. */
LP_SHARED uint32_t lp_labels_at(const lp_labels *labels, const lp_layer *mask, uint32_t x,
                                uint32_t y) {
    return labels->of_run[lp_layer_find(mask, x, y) - lp_layer_row(mask, 0)];
}

/* A region's middle is a pixel that lies well inside it, whatever its shape: the centre of its
 * longest run in the row halfway down its box. Being connected, it has a run in every such row. */
LP_SHARED uint32_t lp_region_middle_y(const lp_region *region) {
    return (region->top + region->bottom - 1U) / 2;
}

LP_SHARED uint16_t lp_region_middle_x(const lp_labels *labels, const lp_layer *mask,
                                      uint32_t index) {
    const lp_region *region = &lp_labels_regions(labels)[index];
    uint32_t width = region->right - region->left, longest = 0, middle = 0;
    if (region->pixels == width * (region->bottom - region->top))
        return (uint16_t)(region->left + (width - 1) / 2);
    const lp_run *run = lp_layer_find(mask, region->left, lp_region_middle_y(region));
    const uint32_t *label = &labels->of_run[run - lp_layer_row(mask, 0)];
    for (uint32_t start = region->left; start < region->right; start = lp_run_end(*run++), label++)
        if (*label == index && lp_run_end(*run) - start > longest) {
            longest = lp_run_end(*run) - start;
            middle = start + (longest - 1) / 2;
        }
    return (uint16_t)middle;
}

LP_SHARED size_t lp_regions_bytes(size_t count, size_t overlap_count) {
    return sizeof(lp_regions) + sizeof(lp_region) * count + sizeof(lp_overlap) * overlap_count;
}

LP_SHARED const lp_overlap *lp_regions_overlaps(const lp_regions *regions) {
    return (const lp_overlap *)(regions->regions + regions->count);
}

LP_SHARED bool lp_region_at_side(const lp_region *region, uint32_t width, uint32_t height) {
    return region->left == 0 || region->top == 0 || region->right == width ||
           region->bottom == height;
}

/* In a forest of `parents`, for one thread. It halves the path as it goes. */
static inline uint32_t lp_root_of(uint32_t *parents, uint32_t node) {
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

/* Joins two nodes' trees under the earlier root, and gives that. */
static inline uint32_t lp_join_roots(uint32_t *parents, uint32_t a, uint32_t b) {
    a = lp_root_of(parents, a);
    b = lp_root_of(parents, b);
    return parents[LP_MAX(a, b)] = LP_MIN(a, b);
}

/* A mask with its labels. */
typedef struct {
    const lp_layer *mask;
    const lp_labels *labels;
} lp_labelled;

/* Puts the lp_regions of `labels` in `out`, with no overlaps. Labels and overlaps come from the
 * table in simd.h. */
static inline lp_status lp_regions_list(const lp_labels *labels, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_buffer_resize(out, lp_regions_bytes(labels->region_count, 0), err));
    lp_regions *regions = (lp_regions *)out->data;
    regions->count = labels->region_count;
    regions->overlap_count = 0;
    memcpy(regions->regions, lp_labels_regions(labels), sizeof(lp_region) * regions->count);
    return LP_OK;
}

LP_END_C
