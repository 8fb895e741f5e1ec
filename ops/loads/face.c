#include "ops/loads/face.h"

/* Scales the box about the centroid, as the second moments were scaled from `old`. */
static void follow_moments(lp_face *face, const lp_face *old) {
    float across = sqrtf(face->xx / old->xx), down = sqrtf(face->yy / old->yy);
    face->left = face->x + (old->left - old->x) * across;
    face->right = face->x + (old->right - old->x) * across;
    face->top = face->y + (old->top - old->y) * down;
    face->bottom = face->y + (old->bottom - old->y) * down;
}

void lp_face_shrink(lp_face *face, float share, const lp_region *above, const lp_region *below,
                    lp_pitch pitch) {
    lp_face whole = *face;
    face->area *= share;
    face->xx *= share;
    face->xy *= share;
    face->yy *= share;
    face->x = (float)((LP_MAX(above->left, below->left) + LP_MIN(above->right, below->right)) *
                      pitch.x / 2);
    face->y = (float)((LP_MAX(above->top, below->top) + LP_MIN(above->bottom, below->bottom)) *
                      pitch.y / 2);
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
