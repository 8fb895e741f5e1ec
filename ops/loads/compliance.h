/* Linear elasticity in six dimensions. A load is a force and a moment about some point, and a
 * motion is that point's shift and a turn. A compliance takes the first to the second, and a
 * stiffness is its inverse. About one point, compliances add in series and stiffnesses add side by
 * side. */
#pragma once

#include "ops/loads/face.h"

typedef struct {
    double x, y, z;
} lp_point;

typedef struct {
    double at[6][6];
} lp_matrix;

typedef struct {
    lp_point origin;
    lp_matrix compliance; /* about it */
} lp_spring;

/* The same in a third of the memory. Floats serve for one link about its own start, but not for
 * sums. */
typedef struct {
    float origin[3], triangle[21];
} lp_packed_spring;

lp_packed_spring lp_spring_pack(lp_point origin, const lp_matrix *compliance);
lp_spring lp_spring_unpack(const lp_packed_spring *packed);

/* The compliance, about `about`, of a straight Timoshenko beam `height` mm tall, whose level
 * section has the area and moments of `face`, and is centred on `middle` halfway up. It leans by
 * (dx, dy) for each mm of height. */
lp_matrix lp_beam_compliance(const lp_face *face, lp_point middle, double height, double dx,
                             double dy, double modulus, lp_point about);

/* Restates a compliance about `from` as one about `to`. */
void lp_compliance_move(lp_matrix *compliance, lp_point from, lp_point to);

/* Its inverse. Nothing is taken for stiffer than a few layers of a large part, so that the sums of
 * very stiff and very soft links stay within a double's precision. */
lp_matrix lp_stiffness_of(const lp_matrix *compliance);

/* Inverts a symmetric, positive definite matrix. If rounding has made it none, the result is 0. */
void lp_matrix_invert(lp_matrix *matrix);

static inline void lp_matrix_add(lp_matrix *sum, const lp_matrix *term, double scale) {
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            sum->at[i][j] += scale * term->at[i][j];
}

static inline void lp_matrix_scale(lp_matrix *matrix, double scale) {
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 6; j++)
            matrix->at[i][j] *= scale;
}
