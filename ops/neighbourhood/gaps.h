/* Tasks that dilate a mask, and give the lp_gaps that are left. */
#pragma once

#include "engine/layer/gaps.h"
#include "engine/rows.h"

LP_BEGIN_C

/* Above the last layer an input is missing, and counts as all void. */
LP_SHARED void lp_common_gaps_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const lp_gap *a = lp_layer_row(lp_rows_layer(rows, 0), y);
    const lp_gap *b = rows->in[1].size ? lp_layer_row(lp_rows_layer(rows, 1), y) : a;
    while (!lp_gaps_meet(&a, &b, out))
        continue;
}

/* The GPU's entries:
 *   box gaps:    mask; the box's two radii  -> lp_gaps
 *   common gaps: gaps, other gaps           -> lp_gaps */
lp_status lp_box_gaps_cuda(lp_device_work *work);
lp_status lp_common_gaps_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "engine/op.h"

/* The gaps of `mask` once it is dilated by a box. */
lp_status lp_build_box_gaps(const lp_build *build, lp_ref mask, const uint32_t radius[2],
                            lp_ref *out);

/* The gaps of the union of two masks, from theirs. Only `b` may lie above the last layer. */
lp_status lp_build_common_gaps(const lp_build *build, lp_ref a, lp_ref b, lp_ref *out);
#endif
