/* A mask as its gaps: the stretches of void between solid. This form has half as many words as runs
 * would, and needs no greys, so work that is all about void is quicker on it.
 *
 * It has a layer's header and index, but its words are gaps. No gap is empty, and those of a row
 * neither touch nor overlap. Each row's last gap, and no other, ends at LP_PAST_ROW. If the row
 * ends with solid, that gap starts at the layer's width. So equal masks are equal bytes. */
#pragma once

#include "engine/layer.h"

LP_BEGIN_C

typedef lp_layer lp_gaps;

/* Its start is in the lower half, and its end in the upper. Each is less LP_GAP_BIAS, since only
 * signed halves can be compared at every level of vector code. */
typedef uint32_t lp_gap;

enum { LP_GAP_BIAS = 0x8000, LP_PAST_ROW = 0xFFFF };

LP_SHARED lp_gap lp_gap_make(uint32_t start, uint32_t end) {
    return (end ^ LP_GAP_BIAS) << 16 | (start ^ LP_GAP_BIAS);
}

LP_SHARED uint32_t lp_gap_start(lp_gap gap) {
    return (gap & 0xFFFF) ^ LP_GAP_BIAS;
}

LP_SHARED uint32_t lp_gap_end(lp_gap gap) {
    return gap >> 16 ^ LP_GAP_BIAS;
}

/* The first gap of row y that ends beyond column x. */
LP_SHARED const lp_gap *lp_gaps_find(const lp_gaps *gaps, uint32_t x, uint32_t y) {
    const lp_gap *gap = lp_layer_row(gaps, y);
    for (uint32_t count = lp_layer_row_runs(gaps, y); count > 1; count -= count / 2)
        gap += count / 2 & -(uint32_t)(lp_gap_end(gap[count / 2 - 1]) <= x);
    return gap;
}

/* Adds a gap to a row of gaps, whose `grey` stays as it started. */
LP_SHARED void lp_row_put_gap(lp_row *row, uint32_t start, uint32_t end) {
    if (row->runs)
        row->runs[row->count] = lp_gap_make(start, end);
    row->count++;
}

/* Adds what the next gaps of two lists have in common, and passes the one that ends first, or both.
 * Returns whether that ended a row. */
LP_SHARED bool lp_gaps_meet(const lp_gap **a, const lp_gap **b, lp_row *out) {
    const uint32_t ours = lp_gap_end(**a), theirs = lp_gap_end(**b), end = LP_MIN(ours, theirs);
    const uint32_t start = LP_MAX(lp_gap_start(**a), lp_gap_start(**b));
    if (start < end)
        lp_row_put_gap(out, start, end);
    *a += ours == end;
    *b += theirs == end;
    return end == LP_PAST_ROW;
}

LP_END_C
