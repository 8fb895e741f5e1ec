#include "ops/loads/compliance.h"

static const double poisson = 0.35, shear_share = 0.85;

static inline int in_triangle(int i, int j) {
    return i < j ? j * (j + 1) / 2 + i : i * (i + 1) / 2 + j;
}

void lp_spring_pack(lp_point origin, const lp_matrix *compliance, lp_packed_spring *packed) {
    memcpy(packed->origin, (float[]){(float)origin.x, (float)origin.y, (float)origin.z},
           sizeof packed->origin);
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 6; j++)
            if (j <= i)
                packed->triangle[in_triangle(i, j)] = (float)compliance->at[i][j];
}

lp_spring lp_spring_unpack(const lp_packed_spring *packed) {
    lp_spring spring;
    spring.origin = (lp_point){packed->origin[0], packed->origin[1], packed->origin[2]};
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            spring.compliance.pairs[i][j] =
                (lp_double2){packed->triangle[in_triangle(i, 2 * j)],
                             packed->triangle[in_triangle(i, 2 * j + 1)]};
    return spring;
}

lp_matrix lp_beam_compliance(const lp_face *face, lp_point middle, double height, double dx,
                             double dy, double modulus, lp_point about) {
    double c = 1 / sqrt(1 + dx * dx + dy * dy), axis[3] = {dx * c, dy * c, c};
    double length = height / c, area = face->area * c, shear = modulus / (2 + 2 * poisson);
    /* The beam's own section is the level one, projected along the axis. */
    double level[3][3] = {{face->xx, face->xy, 0}, {face->xy, face->yy, 0}};
    double along[3] = {face->xx * axis[0] + face->xy * axis[1],
                       face->xy * axis[0] + face->yy * axis[1], 0};
    double both = along[0] * axis[0] + along[1] * axis[1], trace = face->xx + face->yy - both;
    double determinant = (double)face->xx * face->yy - (double)face->xy * face->xy;
    determinant = LP_MAX(determinant, 1e-6 * face->xx * face->yy) * c * c;
    double bending = length / (modulus * area * determinant);
    double twisting = length * trace / (4 * shear * area * determinant);
    double stretching = length / (modulus * area), shearing = length / (shear_share * shear * area);
    /* About the beam's middle, shifts and turns are independent. */
    double shifts[3][3], turns[3][3];
    LP_UNROLLED_FOR (int i = 0; i < 3; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++) {
            double axial = axis[i] * axis[j], across = (i == j) - axial;
            double section = level[i][j] - axis[i] * along[j] - along[i] * axis[j] + both * axial;
            turns[i][j] = bending * section + twisting * axial;
            shifts[i][j] = stretching * axial + shearing * across +
                           bending * length * length / 12 * (trace * across - section);
        }
    lp_matrix compliance;
    LP_UNROLLED_FOR (int i = 0; i < 3; i++) {
        compliance.pairs[i][0] = (lp_double2){shifts[i][0], shifts[i][1]};
        compliance.pairs[i][1] = (lp_double2){shifts[i][2], 0};
        compliance.pairs[i][2] = compliance.pairs[3 + i][0] = (lp_double2){0};
        compliance.pairs[3 + i][1] = (lp_double2){0, turns[i][0]};
        compliance.pairs[3 + i][2] = (lp_double2){turns[i][1], turns[i][2]};
    }
    return lp_compliance_moved(&compliance, middle, about);
}

LP_INLINE lp_double2 with_lane(lp_double2 pair, int lane, double value) {
    return lane ? (lp_double2){pair[0], value} : (lp_double2){value, pair[1]};
}

lp_matrix lp_stiffness_about(const lp_matrix *compliance, lp_point from, lp_point to) {
    lp_matrix stiffness = lp_compliance_moved(compliance, from, to);
    LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
        lp_double2 *pair = &stiffness.pairs[i][i / 2];
        *pair = with_lane(*pair, i % 2, (*pair)[i % 2] + (i < 3 ? 1e-6 : 1e-8));
    }
    lp_matrix_invert(&stiffness);
    return stiffness;
}

/* Gauss-Jordan elimination in place, which needs no pivoting on such a matrix. */
void lp_matrix_invert(lp_matrix *matrix) {
    lp_double2(*m)[3] = matrix->pairs;
    LP_UNROLLED_FOR (int k = 0; k < 6; k++) {
        double pivot = m[k][k / 2][k % 2];
        if (!(pivot > 0)) {
            *matrix = (lp_matrix){0};
            return;
        }
        double scale = 1 / pivot;
        m[k][k / 2] = with_lane(m[k][k / 2], k % 2, 1);
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            m[k][j] *= scale;
        LP_UNROLLED_FOR (int i = 0; i < 6; i++) {
            if (i == k)
                continue;
            double factor = m[i][k / 2][k % 2];
            m[i][k / 2] = with_lane(m[i][k / 2], k % 2, 0);
            LP_UNROLLED_FOR (int j = 0; j < 3; j++)
                m[i][j] -= factor * m[k][j];
        }
    }
}
