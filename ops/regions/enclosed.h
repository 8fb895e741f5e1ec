/* Tasks that find a mask's enclosed voids from its gaps, and relate them. engine/layer/enclosed.h
 * defines what they give. */
#pragma once

#include "engine/layer/enclosed.h"
#include "ops/regions/labels.h"

LP_BEGIN_C

/* The GPU's entries:
 *   enclosed: gaps                                    -> labels, with the enclosed gaps
 *   overlap:  gaps, labels, lower gaps, lower labels  -> lp_regions
 *   middles:  labels                                  -> a uint16_t for each region */
lp_status lp_enclosed_cuda(lp_device_work *work);
lp_status lp_enclosed_overlap_cuda(lp_device_work *work);
lp_status lp_enclosed_middles_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
/* These stand for their namesakes in labels.h, with gaps in the place of each mask. The labels suit
 * lp_build_locate() too, as its inner ones. */
lp_status lp_build_enclosed(const lp_build *build, lp_ref gaps, lp_labelled_ref *out);
/* No solid between two gaps of a row may be narrower than `least_solid`. */
lp_status lp_build_enclosed_overlaps(const lp_build *build, lp_labelled_ref layer,
                                     uint32_t least_solid, lp_ref *out);
lp_status lp_build_enclosed_middles(const lp_build *build, lp_labelled_ref layer, lp_ref *out);
lp_status lp_paint_enclosed(lp_labelled layer, const uint8_t *chosen, lp_buffer *out,
                            lp_error *err);

/* The CPU's overlaps, which work in three scratch buffers. */
lp_status lp_enclosed_overlap(lp_enclosed upper, lp_enclosed lower, uint32_t least_solid,
                              lp_buffer *out, lp_buffer scratch[3], lp_error *err);
#endif
