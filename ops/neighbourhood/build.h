/* Planning neighbourhood tasks, for this family's operations and for others that build on them. */
#pragma once

#include "engine/op.h"
#include "ops/neighbourhood/stencil.h"

typedef enum { LP_SHAPE_DISC, LP_SHAPE_BOX, LP_SHAPE_CROSS } lp_shape;

/* A structuring element: the offsets from -before to +after on each axis (0 is X) that lie in its
 * shape. Only a box may reach farther one way than the other. */
typedef struct {
    lp_shape shape;
    lp_box_reach reach;
} lp_element;

/* Radii are from 0 to LP_MAX_RADIUS. */
lp_element lp_element_round(lp_shape shape, uint32_t rx, uint32_t ry);

/* A box of any size from 1. An even side has its extra pixel after the centre. */
lp_element lp_element_box(uint32_t width, uint32_t height);

/* The minimum or maximum over the element, ignoring pixels off the screen. Masks stay masks. */
lp_status lp_build_erode(const lp_build *build, lp_ref from, lp_element element, lp_ref *out);
lp_status lp_build_dilate(const lp_build *build, lp_ref from, lp_element element, lp_ref *out);

/* The lp_gaps of two masks, each dilated by a box of this radius. */
typedef struct {
    lp_ref mask, cover;
    uint32_t radius[2];
} lp_grown_masks;

/* The pixels of `mask` that have no pixel of the mask `cover` within a disc. It is quick where most
 * are covered, however large the disc, and quicker still with `grown`, which may be NULL. */
lp_status lp_build_uncovered(const lp_build *build, lp_ref mask, lp_ref cover,
                             const uint32_t radius[2], const lp_grown_masks *grown, lp_ref *out);

/* As lp_build_pixels(), without the sign, and refusing more than LP_MAX_RADIUS. */
lp_status lp_build_radius(const lp_build *build, const char *param, lp_length length,
                          uint32_t radius[2]);

/* Clears `stencil`, padding included, and gives it a halo of `radius`, or less where that would
 * reach more than the screen's size beyond the screen. */
void lp_stencil_init(lp_stencil *stencil, lp_stencil_kind kind, const lp_build *build,
                     const uint32_t radius[2]);

lp_status lp_build_stencil(const lp_build *build, const lp_stencil *stencil, lp_type type,
                           const lp_ref *inputs, uint32_t input_count, lp_ref *out);
