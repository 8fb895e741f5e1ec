/* Linear elasticity in six dimensions. A load is a force and a moment about some point, and a
 * motion is that point's shift and a turn. A compliance takes the first to the second, and a
 * stiffness is its inverse. About one point, compliances add in series and stiffnesses add side by
 * side. */
#pragma once

#include "ops/loads/face.h"

typedef struct lp_point {
    double x, y, z;
} lp_point;

/* Rows are worked on, and written, two columns at a time. A processor stalls if it has to read as a
 * pair what it has just written singly. */
typedef double lp_double2 __attribute__((vector_size(16), aligned(8)));

typedef union lp_matrix {
    double at[6][6];
    lp_double2 pairs[6][3];
} lp_matrix;

/* Begins a loop over rows or columns, which then stay in registers. */
#define LP_UNROLLED_FOR _Pragma("GCC unroll 6") for

typedef struct {
    lp_point origin;
    lp_matrix compliance; /* about it */
} lp_spring;

/* The same in a third of the memory. Floats serve for one link about its own start, but not for
 * sums. */
typedef struct {
    float origin[3], triangle[21];
} lp_packed_spring;

static inline int lp_in_triangle(int i, int j) {
    return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
}

LP_INLINE void lp_spring_pack(lp_point origin, const lp_matrix *compliance,
                              lp_packed_spring *packed) {
    memcpy(packed->origin, (float[]){(float)origin.x, (float)origin.y, (float)origin.z},
           sizeof packed->origin);
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 6; j++)
            if (j <= i)
                packed->triangle[lp_in_triangle(i, j)] = (float)compliance->at[i][j];
}

LP_INLINE lp_spring lp_spring_unpack(const lp_packed_spring *packed) {
    lp_spring spring;
    spring.origin = (lp_point){packed->origin[0], packed->origin[1], packed->origin[2]};
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            spring.compliance.pairs[i][j] =
                (lp_double2){packed->triangle[lp_in_triangle(i, 2 * j)],
                             packed->triangle[lp_in_triangle(i, 2 * j + 1)]};
    return spring;
}

/* A matrix whose rows are padded to whole vectors. The padding that a SIMD level works on is 0, and
 * the rest is unset. wide_matrix.h has its arithmetic. */
typedef struct {
    _Alignas(64) double at[6][8];
} lp_wide_matrix;

/* A straight Timoshenko beam `height` mm tall, whose level section has the area and moments of
 * `face`, and is centred on `middle` halfway up. It leans by (dx, dy) for each mm of height. */
typedef struct lp_beam {
    lp_face face;
    lp_point middle;
    double height, dx, dy, modulus;
} lp_beam;

/* Restates a compliance about `from` as one about `to`. A turn t moves the new point by t x d, on
 * both sides of the matrix. Callers that read only some of the result pay only for that. */
LP_INLINE lp_matrix lp_compliance_moved(const lp_matrix *compliance, lp_point from, lp_point to) {
    double x = to.x - from.x, y = to.y - from.y, z = to.z - from.z;
    const lp_double2(*m)[3] = compliance->pairs;
    const double arms[3][2] = {{z, y}, {x, z}, {y, x}};
    lp_matrix moved;
    LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
        lp_double2 row[3];
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            row[j] = i >= 3 ? m[i][j]
                            : m[i][j] + (m[3 + (i + 1) % 3][j] * arms[i][0] -
                                         m[3 + (i + 2) % 3][j] * arms[i][1]);
        moved.pairs[i][0] = row[0] + (row[2] * (lp_double2){z, x} -
                                      (lp_double2){row[2][1], row[1][1]} * (lp_double2){y, z});
        moved.pairs[i][1] = (lp_double2){row[1][0] + (row[1][1] * y - row[2][0] * x), row[1][1]};
        moved.pairs[i][2] = row[2];
    }
    return moved;
}

LP_INLINE void lp_matrix_add(lp_matrix *sum, const lp_matrix *term, double scale) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            sum->pairs[i][j] += scale * term->pairs[i][j];
}

LP_INLINE void lp_matrix_scale(lp_matrix *matrix, double scale) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            matrix->pairs[i][j] *= scale;
}
