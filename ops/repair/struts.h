/* Supports are held as shapes, and become pixels only while a layer is read. A strut is one
 * straight piece. Its cross-section in every level is a disc, round in millimetres, whose centre
 * and radius change evenly with height. */
#pragma once

#include <math.h>

#include "engine/stack.h"
#include "ops/repair/patch.h"

/* Millimetres: X and Y from the stored image's corner, and Z from the plate. */
typedef struct {
    double x, y, z;
} lp_xyz;

static inline double lp_xy_distance(lp_xyz a, lp_xyz b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

static inline double lp_xyz_distance(lp_xyz a, lp_xyz b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z));
}

/* The point at height `z` on the line through two points of different heights. */
static inline lp_xyz lp_xyz_at(lp_xyz a, lp_xyz b, double z) {
    double share = a.z == b.z ? 0 : (z - a.z) / (b.z - a.z);
    return (lp_xyz){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y), z};
}

/* Those up to LP_STRUT_PILLAR make the support's path, from its tip down. */
typedef enum {
    LP_STRUT_CONE,
    LP_STRUT_SHAFT, /* leans to its own pillar, or leads down to the part */
    LP_STRUT_JOIN,  /* leans to another support's pillar */
    LP_STRUT_PILLAR,
    LP_STRUT_TIP, /* what is buried in the part */
    LP_STRUT_FOOT,
    LP_STRUT_LEG, /* a pillar that is only there to brace another */
    LP_STRUT_BRACE
} lp_strut_role;

#define LP_NO_CHANGE UINT32_MAX

typedef struct {
    lp_xyz top, bottom;
    double top_radius, bottom_radius;
    lp_strut_role role;
    bool is_on_raft; /* of a pillar or a leg */
    uint32_t change;
    uint32_t needs; /* of a join or a brace: the proposed change whose pillar it meets, if any */
} lp_strut;

typedef LP_ARRAY(lp_strut) lp_struts;

static inline double lp_strut_radius(const lp_strut *strut, double z) {
    double height = strut->top.z - strut->bottom.z;
    double share = height > 0 ? (z - strut->bottom.z) / height : 1;
    return strut->bottom_radius + share * (strut->top_radius - strut->bottom_radius);
}

/* Puts in `strokes` the white cross-section of the struts at height `z`, in raster order and with
 * no overlaps. It works in `scratch`, which is two buffers. */
lp_status lp_struts_stroke(const lp_struts *struts, const lp_stack *stack, double z,
                           lp_buffer *scratch, lp_strokes *strokes, lp_error *err);
