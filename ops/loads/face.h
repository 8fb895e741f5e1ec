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

/* The structure is far larger than the nearest cache, and is visited in an order that the processor
 * cannot foresee. So loops ask for what they will need this many items later. */
enum { LP_LOADS_AHEAD = 8 };

LP_INLINE void lp_prefetch_bytes(const void *first, size_t size) {
    for (size_t at = 0; at < size + 63; at += 64)
        __builtin_prefetch((const char *)first + LP_MIN(at, size - 1));
}

static inline const lp_cross_section *lp_section_of(const lp_slice *slice, uint32_t region) {
    return &lp_sections_list(slice->sections)[slice->sections->of_region[region]];
}

/* That of a solid region. */
LP_INLINE lp_face lp_face_of(const lp_load_model *model, const lp_slice *slice, uint32_t region) {
    const lp_region *box = &slice->regions->regions[region];
    const lp_cross_section *section = lp_section_of(slice, region);
    return (lp_face){(float)(box->pixels * model->pixel_mm2),
                     section->x,
                     section->y,
                     section->xx,
                     section->xy,
                     section->yy,
                     (float)(box->left * model->pitch.x),
                     (float)(box->top * model->pitch.y),
                     (float)(box->right * model->pitch.x),
                     (float)(box->bottom * model->pitch.y)};
}

/* A contact of `pixels` on `link`, which is shown at a solid region. */
LP_INLINE lp_joint lp_joint_at(const lp_slice *slice, uint32_t region, uint32_t link,
                               uint32_t pixels) {
    const lp_region *box = &slice->regions->regions[region];
    const uint16_t *middle = lp_section_of(slice, region)->middle;
    return (lp_joint){link,     slice->level, pixels,      box->left,
                      box->top, box->right,   box->bottom, {middle[0], middle[1]}};
}

/* Leaves `share` of a face's area, and puts it where the two regions' boxes meet. */
void lp_face_shrink(lp_face *face, float share, const lp_region *above, const lp_region *below,
                    lp_pitch pitch);

/* Describes an overlap between two slices. Without `lower`, the region lies on the plate.
 *
 * The pixels of an overlap are not kept. Nearly always it is most of the smaller region, whose face
 * then serves. Otherwise that face is shrunk. */
LP_INLINE void lp_describe_contact(const lp_load_model *model, const lp_slice *lower,
                                   const lp_slice *upper, const lp_overlap *overlap, uint32_t link,
                                   lp_face *face, lp_joint *joint) {
    const lp_region *above = &upper->regions->regions[overlap->upper];
    const lp_region *below = lower ? &lower->regions->regions[overlap->lower] : above;
    bool is_lower = below->pixels < above->pixels;
    const lp_slice *slice = is_lower ? lower : upper;
    uint32_t region = is_lower ? overlap->lower : overlap->upper;
    float share = (float)overlap->pixels / (float)LP_MIN(below->pixels, above->pixels);
    *joint = lp_joint_at(slice, region, link, overlap->pixels);
    *face = lp_face_of(model, slice, region);
    if (share < 0.8F)
        lp_face_shrink(face, share, above, below, model->pitch);
}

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
