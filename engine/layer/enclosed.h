/* The void regions of a mask that reach no side of the screen, found from its gaps. All other void
 * counts as one region, the outside. Most gaps belong to that, and they are neither measured nor
 * listed, so this is far quicker than labelling the mask.
 *
 * The result is an lp_labels whose runs are the enclosed gaps, in raster order, and after it those
 * gaps themselves. Region 0 is the outside, even if there is none: it has the screen's box and no
 * pixels. Overlaps are as for any regions, except that the outside has none with itself. */
#pragma once

#include "engine/layer/gaps.h"
#include "engine/layer/regions.h"

LP_BEGIN_C

enum { LP_OUTER_VOID = 0 };

typedef struct {
    uint16_t y, start, end;
} lp_enclosed_gap;

typedef struct {
    const lp_gaps *gaps;
    const lp_labels *labels;
} lp_enclosed;

LP_SHARED size_t lp_enclosed_bytes(size_t gap_count, size_t region_count) {
    return lp_labels_bytes(gap_count, region_count) + sizeof(lp_enclosed_gap) * gap_count;
}

LP_SHARED const lp_enclosed_gap *lp_enclosed_gaps(const lp_labels *labels) {
    return (const lp_enclosed_gap *)(lp_labels_regions(labels) + labels->region_count);
}

LP_SHARED lp_region lp_outside_region(const lp_gaps *gaps) {
    lp_region outside = {0, 0, 0, (uint16_t)gaps->width, (uint16_t)gaps->height, 0, 0};
    return outside;
}

LP_SHARED bool lp_gap_at_side(const lp_gaps *gaps, lp_gap gap, uint32_t y) {
    return lp_gap_start(gap) == 0 || lp_gap_end(gap) == LP_PAST_ROW || y == 0 ||
           y + 1 == gaps->height;
}

/* Whether it comes wholly before column x of row y. */
LP_SHARED bool lp_enclosed_before(lp_enclosed_gap gap, uint32_t x, uint32_t y) {
    return ((uint32_t)gap.y << 16 | gap.end) <= (y << 16 | x);
}

/* How many enclosed gaps do. */
LP_SHARED uint32_t lp_enclosed_find(const lp_labels *labels, uint32_t x, uint32_t y) {
    const lp_enclosed_gap *gaps = lp_enclosed_gaps(labels);
    uint32_t before = 0;
    for (uint32_t count = labels->run_count + 1; count > 1; count -= count / 2)
        before += lp_enclosed_before(gaps[before + count / 2 - 1], x, y) ? count / 2 : 0;
    return before;
}

/* As lp_region_middle_x(), but 0 for the outside. */
LP_SHARED uint16_t lp_enclosed_middle_x(const lp_labels *labels, uint32_t index) {
    const lp_region *region = &lp_labels_regions(labels)[index];
    const lp_enclosed_gap *gaps = lp_enclosed_gaps(labels);
    const uint32_t y = lp_region_middle_y(region);
    uint32_t longest = 0, middle = 0;
    for (uint32_t i = lp_enclosed_find(labels, region->left, y);
         i < labels->run_count && lp_enclosed_before(gaps[i], region->right, y); i++) {
        const uint32_t length = (uint32_t)gaps[i].end - gaps[i].start;
        if (labels->of_run[i] == index && length > longest) {
            longest = length;
            middle = gaps[i].start + (longest - 1) / 2;
        }
    }
    return (uint16_t)middle;
}

/* The pixels that `gap` shares with enclosed gap `index`, which must not come before it. */
LP_SHARED uint32_t lp_enclosed_shared(lp_enclosed_gap gap, const lp_labels *labels,
                                      uint32_t index) {
    if (index >= labels->run_count)
        return 0;
    const lp_enclosed_gap other = lp_enclosed_gaps(labels)[index];
    return other.y == gap.y && other.start < gap.end
               ? (uint32_t)LP_MIN(gap.end, other.end) - LP_MAX(gap.start, other.start)
               : 0;
}

/* The pixels that `gap` shares with the outside of another mask, of whose enclosed gaps so many
 * come `before` it. */
LP_SHARED uint32_t lp_pixels_outside(lp_enclosed_gap gap, lp_enclosed other, uint32_t before) {
    uint32_t pixels = 0;
    for (const lp_gap *at = lp_gaps_find(other.gaps, gap.start, gap.y); lp_gap_start(*at) < gap.end;
         at++) {
        pixels += LP_MIN(lp_gap_end(*at), gap.end) - LP_MAX(lp_gap_start(*at), gap.start);
        if (lp_gap_end(*at) >= gap.end)
            break;
    }
    for (uint32_t shared; (shared = lp_enclosed_shared(gap, other.labels, before)) != 0; before++)
        pixels -= shared;
    return pixels;
}

LP_END_C
