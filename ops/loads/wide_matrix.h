/* Arithmetic on an lp_wide_matrix, for files that are compiled for each SIMD level. A row is three
 * vectors, two or one. Each entry goes through the same steps in the same order at every level. */
#pragma once

#include "engine/layer/vector.h"
#include "ops/loads/compliance.h"

enum {
    LP_DOUBLE_LANES = LP_VECTOR_BYTES / sizeof(double),
    LP_ROW_VECTORS = (6 + LP_DOUBLE_LANES - 1) / LP_DOUBLE_LANES
};

typedef double lp_doubles __attribute__((vector_size(LP_VECTOR_BYTES), may_alias));

#define LP_ROW_OF(matrix, i) ((lp_doubles *)(matrix)->at[i])

LP_INLINE lp_wide_matrix lp_widened(const lp_matrix *matrix) {
    lp_wide_matrix wide;
    LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
        const lp_double2 *pairs = matrix->pairs[i];
        const double row[8] = {pairs[0][0], pairs[0][1], pairs[1][0],
                               pairs[1][1], pairs[2][0], pairs[2][1]};
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++) {
            lp_doubles vector = {0};
#pragma GCC unroll 8
            for (int lane = 0; lane < LP_DOUBLE_LANES; lane++)
                vector[lane] = row[j * LP_DOUBLE_LANES + lane];
            LP_ROW_OF(&wide, i)[j] = vector;
        }
    }
    return wide;
}

LP_INLINE lp_matrix lp_narrowed(const lp_wide_matrix *wide) {
    lp_matrix matrix;
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            matrix.pairs[i][j] = (lp_double2){wide->at[i][2 * j], wide->at[i][2 * j + 1]};
    return matrix;
}

/* These touch only the vectors that the level works on, and need no call. */
LP_INLINE void lp_wide_clear(lp_wide_matrix *matrix) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            LP_ROW_OF(matrix, i)[j] = (lp_doubles){0};
}

LP_INLINE void lp_wide_copy(lp_wide_matrix *to, const lp_wide_matrix *from) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            LP_ROW_OF(to, i)[j] = LP_ROW_OF(from, i)[j];
}

LP_INLINE void lp_wide_add(lp_wide_matrix *sum, bool subtracts, const lp_wide_matrix *term) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            LP_ROW_OF(sum, i)[j] += subtracts ? -LP_ROW_OF(term, i)[j] : LP_ROW_OF(term, i)[j];
}

/* Inverts a symmetric, positive definite matrix. If rounding has made it none, the result is 0.
 * This is Gauss-Jordan elimination in place, which needs no pivoting on such a matrix. */
LP_INLINE void lp_wide_invert(lp_wide_matrix *matrix) {
    lp_doubles m[6][LP_ROW_VECTORS];
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            m[i][j] = LP_ROW_OF(matrix, i)[j];
    LP_UNROLLED_FOR (int k = 0; k < 6; k++) {
        const int vector = k / LP_DOUBLE_LANES, lane = k % LP_DOUBLE_LANES;
        const double pivot = m[k][vector][lane];
        if (!(pivot > 0)) {
            lp_wide_clear(matrix);
            return;
        }
        const double scale = 1 / pivot;
        m[k][vector][lane] = 1;
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            m[k][j] *= scale;
        LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
            if (i == k)
                continue;
            const double factor = m[i][vector][lane];
            m[i][vector][lane] = 0;
            LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
                m[i][j] -= factor * m[k][j];
        }
    }
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++)
            LP_ROW_OF(matrix, i)[j] = m[i][j];
}

/* The inverse of a compliance, after it is moved. Nothing is taken for stiffer than a few layers of
 * a large part, so that the sums of very stiff and very soft links stay within a double's
 * precision. */
LP_INLINE lp_wide_matrix lp_stiffness_about(const lp_matrix *compliance, lp_point from,
                                            lp_point to) {
    lp_matrix moved = lp_compliance_moved(compliance, from, to);
    LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
        const lp_double2 pair = moved.pairs[i][i / 2];
        const double softer = pair[i % 2] + (i < 3 ? 1e-6 : 1e-8);
        moved.pairs[i][i / 2] =
            i % 2 ? (lp_double2){pair[0], softer} : (lp_double2){softer, pair[1]};
    }
    lp_wide_matrix stiffness = lp_widened(&moved);
    lp_wide_invert(&stiffness);
    return stiffness;
}
