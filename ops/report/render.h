/* Pictures of a surface, for pages that have no 3D of their own. */
#pragma once

#include "engine/kernel.h"
#include "ops/surface/surface.h"

/* It looks along parallel rays. */
typedef struct {
    float axes[3][3]; /* to the right, downwards, and towards the viewer */
    float low[3];     /* the least of what is in sight along each axis, in mm */
    float high[3];
} lp_camera;

/* Angles are in radians: a yaw of 0 looks from the front, and a pitch above 0 looks down. It has
 * nothing in sight yet. */
lp_camera lp_camera_at(double yaw, double pitch);

/* Widens what the camera has in sight to hold a surface. */
void lp_camera_include(lp_camera *camera, const lp_surface_header *surface);

/* Sets `key` to a PNG in a data: URL, whose longer side has `side` pixels. Cavities are violet,
 * also behind walls. What an edit added is orange, and the walls of what it removed are blue. */
lp_status lp_render_surface(const lp_surface_header *surface, const lp_camera *camera,
                            uint32_t side, json_t *into, const char *key, const lp_work *work);
