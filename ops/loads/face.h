/* A face is the cross-section of one or more contacts, seen from above. */
#pragma once

#include "ops/forces/pulls.h"

/* In mm. The second moments are about the centroid, and divided by the area. */
typedef struct {
    float area, x, y, xx, xy, yy;
    float left, top, right, bottom;
} lp_face;

/* Where a contact is, for the report: the smaller of the two regions that meet in it. */
typedef struct {
    uint32_t link, level;
    uint32_t pixels; /* that the two regions share */
    uint16_t left, top, right, bottom, middle[2];
} lp_joint;

/* That of a solid region. */
lp_face lp_face_of(const lp_load_model *model, const lp_slice *slice, uint32_t region);

/* Describes an overlap between two slices. Without `lower`, the region lies on the plate. */
void lp_describe_contact(const lp_load_model *model, const lp_slice *lower, const lp_slice *upper,
                         const lp_overlap *overlap, lp_face *face, lp_joint *joint);

lp_face lp_face_union(const lp_face *a, const lp_face *b);

/* A level cut through a rod that leans by (dx, dy) for each mm of height is wider than the rod.
 * This narrows it to the rod's own section modulus, and keeps its area. */
void lp_face_lean(lp_face *face, double dx, double dy);

/* A face's inverse second moments, with which its stresses are quickly found. */
typedef struct {
    float xx, xy, yy, per_area;
} lp_face_inverse;

static inline lp_face_inverse lp_face_invert(const lp_face *face) {
    double determinant = (double)face->xx * face->yy - (double)face->xy * face->xy;
    float scale = (float)(1 / LP_MAX(determinant, 1e-6 * face->xx * face->yy));
    return (lp_face_inverse){face->yy * scale, -face->xy * scale, face->xx * scale, 1 / face->area};
}

/* The greatest stress under a pull of 1 N at (x, y): 1 / S + e / W. The farthest fibre lies on the
 * box, or on the ellipse of the same moments if that is nearer, which is exact for discs and
 * ellipses, and for rectangles and grids of tips that are bent along an axis. */
static inline float lp_face_stress(const lp_face *face, const lp_face_inverse *inverse, float x,
                                   float y) {
    float ex = x - face->x, ey = y - face->y;
    float gx = inverse->xx * ex + inverse->xy * ey, gy = inverse->xy * ex + inverse->yy * ey;
    float on_box = LP_MAX(gx * (face->right - face->x), gx * (face->left - face->x)) +
                   LP_MAX(gy * (face->bottom - face->y), gy * (face->top - face->y));
    float on_ellipse = 2 * sqrtf(fabsf(gx * ex + gy * ey));
    return (1 + LP_MIN(on_box, on_ellipse)) * inverse->per_area;
}
