#include "ops/loads/face.h"

static const lp_cross_section *section_of(const lp_slice *slice, uint32_t region) {
    return &lp_sections_list(slice->sections)[slice->sections->of_region[region]];
}

lp_face lp_face_of(const lp_load_model *model, const lp_slice *slice, uint32_t region) {
    const lp_region *box = &slice->regions->regions[region];
    const lp_cross_section *section = section_of(slice, region);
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

/* Scales the box about the centroid, as the second moments were scaled from `old`. */
static void follow_moments(lp_face *face, const lp_face *old) {
    float across = sqrtf(face->xx / old->xx), down = sqrtf(face->yy / old->yy);
    face->left = face->x + (old->left - old->x) * across;
    face->right = face->x + (old->right - old->x) * across;
    face->top = face->y + (old->top - old->y) * down;
    face->bottom = face->y + (old->bottom - old->y) * down;
}

/* The pixels of an overlap are not kept. Nearly always it is most of the smaller region, whose face
 * then serves. Otherwise that face is shrunk, and put where the two boxes meet. */
void lp_describe_contact(const lp_load_model *model, const lp_slice *lower, const lp_slice *upper,
                         const lp_overlap *overlap, lp_face *face, lp_joint *joint) {
    const lp_region *above = &upper->regions->regions[overlap->upper];
    const lp_region *below = lower ? &lower->regions->regions[overlap->lower] : above;
    bool is_lower = below->pixels < above->pixels;
    const lp_slice *slice = is_lower ? lower : upper;
    uint32_t region = is_lower ? overlap->lower : overlap->upper;
    const uint16_t *middle = section_of(slice, region)->middle;
    const lp_region *box = is_lower ? below : above;
    *joint = (lp_joint){LP_NONE,  slice->level, overlap->pixels, box->left,
                        box->top, box->right,   box->bottom,     {middle[0], middle[1]}};
    lp_face whole = *face = lp_face_of(model, slice, region);
    float share = (float)overlap->pixels / (float)box->pixels;
    if (share >= 0.8F)
        return;
    face->area *= share;
    face->xx *= share;
    face->xy *= share;
    face->yy *= share;
    face->x = (float)((LP_MAX(above->left, below->left) + LP_MIN(above->right, below->right)) *
                      model->pitch.x / 2);
    face->y = (float)((LP_MAX(above->top, below->top) + LP_MIN(above->bottom, below->bottom)) *
                      model->pitch.y / 2);
    follow_moments(face, &whole);
}

lp_face lp_face_union(const lp_face *a, const lp_face *b) {
    float area = a->area + b->area, of_a = a->area / area, of_b = b->area / area;
    float dx = b->x - a->x, dy = b->y - a->y;
    return (lp_face){area,
                     a->x + of_b * dx,
                     a->y + of_b * dy,
                     of_a * a->xx + of_b * b->xx + of_a * of_b * dx * dx,
                     of_a * a->xy + of_b * b->xy + of_a * of_b * dx * dy,
                     of_a * a->yy + of_b * b->yy + of_a * of_b * dy * dy,
                     LP_MIN(a->left, b->left),
                     LP_MIN(a->top, b->top),
                     LP_MAX(a->right, b->right),
                     LP_MAX(a->bottom, b->bottom)};
}

/* With c the cosine of the lean, the modulus falls by c^2 along the lean and by c across it. */
void lp_face_lean(lp_face *face, double dx, double dy) {
    double slope_squared = dx * dx + dy * dy;
    if (slope_squared < 0.01)
        return;
    double c = 1 / sqrt(1 + slope_squared), extra = (c * c - c) / slope_squared;
    double mxx = c + extra * dx * dx, mxy = extra * dx * dy, myy = c + extra * dy * dy;
    lp_face old = *face;
    face->xx = (float)(mxx * mxx * old.xx + 2 * mxx * mxy * old.xy + mxy * mxy * old.yy);
    face->xy = (float)(mxx * mxy * old.xx + (mxx * myy + mxy * mxy) * old.xy + mxy * myy * old.yy);
    face->yy = (float)(mxy * mxy * old.xx + 2 * mxy * myy * old.xy + myy * myy * old.yy);
    follow_moments(face, &old);
}
