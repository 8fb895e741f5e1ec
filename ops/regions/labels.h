/* Tasks that label masks and relate their regions; engine/layer/regions.h defines what they give.
 */
#pragma once

#include "engine/kernel.h"
#include "engine/layer/regions.h"

LP_BEGIN_C

/* The GPU's entries, with each kernel's inputs, arguments and result:
 *   label:   mask; an lp_label_rule                       -> lp_labels
 *   list:    labels                                       -> lp_regions, with no overlaps
 *   overlap: mask, labels, lower mask, lower labels       -> lp_regions
 *   moments: mask, labels                                 -> an lp_moments for each region
 *   middles: mask, labels                                 -> a uint16_t for each region
 *   locate:  labels, another mask, that mask's labels     -> a uint32_t for each region of the
 *            first: the label that the other mask has at the region's first pixel */
lp_status lp_label_cuda(lp_device_work *work);
lp_status lp_list_cuda(lp_device_work *work);
lp_status lp_overlap_cuda(lp_device_work *work);
lp_status lp_moments_cuda(lp_device_work *work);
lp_status lp_middles_cuda(lp_device_work *work);
lp_status lp_locate_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "engine/op.h"

/* A mask and its labels, as tasks. */
typedef struct {
    lp_ref mask, labels;
} lp_labelled_ref;

/* Labels `mask`, which must be of type LP_MASK. */
lp_status lp_build_labels(const lp_build *build, lp_ref mask, lp_label_rule rule,
                          lp_labelled_ref *out);

/* The lp_regions of each layer: with no overlaps, or with those of the layer below. Layer 0 then
 * overlaps itself. */
lp_status lp_build_regions(const lp_build *build, lp_labelled_ref layer, lp_ref *out);
lp_status lp_build_overlaps(const lp_build *build, lp_labelled_ref layer, lp_ref *out);

/* A task that gives data, and whose inputs are the mask and labels, and then those of the layer
 * below. */
lp_status lp_build_with_lower(const lp_build *build, const lp_kernel *kernel, lp_bytes args,
                              lp_labelled_ref layer, lp_ref *out);

lp_status lp_build_moments(const lp_build *build, lp_labelled_ref layer, lp_ref *out);

/* The lp_region_middle_x() of each region. */
lp_status lp_build_middles(const lp_build *build, lp_labelled_ref layer, lp_ref *out);

/* For each region of `inner`, the region of `outer` that holds its first pixel. */
lp_status lp_build_locate(const lp_build *build, lp_labelled_ref inner, lp_labelled_ref outer,
                          lp_ref *out);

/* Inputs `first` and `first + 1` of a kernel: a mask and its labels. */
static inline lp_labelled lp_work_labelled(const lp_work *work, uint32_t first) {
    return (lp_labelled){lp_work_layer(work, first), work->in[first + 1].data};
}

/* Puts in `out` the mask of the regions for which `chosen` is not 0. */
lp_status lp_paint_regions(lp_labelled layer, const uint8_t *chosen, lp_buffer *out, lp_error *err);
#endif
