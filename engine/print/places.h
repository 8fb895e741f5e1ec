/* Places on the model: millimetres as a slicer shows them, and as the part will be in the hand.
 *
 * The origin is the centre of the plate. X runs to the right, Y away from the user and Z up from
 * the plate. A stored image has its rows running towards the user, and most slicers have mirrored
 * it for the printer. That mirroring is undone here. */
#pragma once

#include "engine/layer/levels.h"

typedef struct {
    const lp_stack *stack;
    const lp_levels *levels;
    bool mirrored[2]; /* in X and in Y; as the file's flags have it, if that is not known */
    bool mirroring_known;
} lp_model_frame;

/* Both are borrowed. `levels` may be NULL if only the mirroring is wanted. */
lp_model_frame lp_model_frame_of(const lp_stack *stack, const lp_levels *levels);

/* The mirroring that is undone: "none", "x", "y" or "xy". NULL if it is not known. */
const char *lp_model_mirror_name(const lp_model_frame *frame);

/* How far one column (axis 0) or row of the stored image moves on the model. NAN if the file gives
 * no pixel size. */
double lp_model_step_mm(const lp_model_frame *frame, int axis);

/* The place of the middle of pixel (x, y), halfway up `layer`. X and Y are NAN if the file gives no
 * pixel size, and Z is if it gives no heights. */
void lp_model_place(const lp_model_frame *frame, uint32_t x, uint32_t y, uint32_t layer,
                    double mm[3]);

/* Where a place lies along the stored image's X (axis 0) or Y, in pixels from its edge. */
double lp_model_pixel(const lp_model_frame *frame, int axis, double mm);

/* The x, y and layer of the voxel that holds a place; of several exposures, the first. Returns
 * false if the place is off the screen or the stack, or the file has no scale. */
bool lp_model_voxel(const lp_model_frame *frame, const double mm[3], uint32_t voxel[3]);
