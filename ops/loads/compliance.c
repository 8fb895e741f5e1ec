/* The compliance of a beam, and the inverses that meetings need. It is compiled for each SIMD
 * level. */
#include "ops/loads/wide_matrix.h"
#include "ops/simd.h"

static const double poisson = 0.35, shear_share = 0.85;

static void add_beam(lp_matrix *sum, const lp_beam *beam, const lp_point *about) {
    const lp_face *face = &beam->face;
    const double height = beam->height, dx = beam->dx, dy = beam->dy, modulus = beam->modulus;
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
    const lp_matrix moved = lp_compliance_moved(&compliance, beam->middle, *about);
    lp_matrix_add(sum, &moved, 1);
}

static void add_stiffness(lp_matrix *sum, const lp_matrix *compliance, const lp_point *from,
                          const lp_point *to) {
    const lp_wide_matrix wide = lp_stiffness_about(compliance, *from, *to);
    const lp_matrix stiffness = lp_narrowed(&wide);
    lp_matrix_add(sum, &stiffness, 1);
}

static void invert(lp_matrix *matrix) {
    lp_wide_matrix wide = lp_widened(matrix);
    lp_wide_invert(&wide);
    *matrix = lp_narrowed(&wide);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->add_beam = add_beam;
    simd->ops->add_stiffness = add_stiffness;
    simd->ops->invert = invert;
}
