#include "ops/loads/compliance.h"

static const double poisson = 0.35, shear_share = 0.85;

lp_packed_spring lp_spring_pack(lp_point origin, const lp_matrix *compliance) {
    lp_packed_spring packed = {.origin = {(float)origin.x, (float)origin.y, (float)origin.z}};
    for (int i = 0, k = 0; i < 6; i++)
        for (int j = 0; j <= i; j++)
            packed.triangle[k++] = (float)compliance->at[i][j];
    return packed;
}

lp_spring lp_spring_unpack(const lp_packed_spring *packed) {
    lp_spring spring = {.origin = {packed->origin[0], packed->origin[1], packed->origin[2]}};
    for (int i = 0, k = 0; i < 6; i++)
        for (int j = 0; j <= i; j++)
            spring.compliance.at[i][j] = spring.compliance.at[j][i] = packed->triangle[k++];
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
    lp_matrix compliance = {0};
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) {
            double axial = axis[i] * axis[j], across = (i == j) - axial;
            double section = level[i][j] - axis[i] * along[j] - along[i] * axis[j] + both * axial;
            compliance.at[3 + i][3 + j] = bending * section + twisting * axial;
            compliance.at[i][j] = stretching * axial + shearing * across +
                                  bending * length * length / 12 * (trace * across - section);
        }
    lp_compliance_move(&compliance, middle, about);
    return compliance;
}

/* A turn t moves the new point by t x d, on both sides of the matrix. */
void lp_compliance_move(lp_matrix *compliance, lp_point from, lp_point to) {
    double x = to.x - from.x, y = to.y - from.y, z = to.z - from.z;
    double(*m)[6] = compliance->at;
    for (int i = 0; i < 6; i++) {
        m[0][i] += m[4][i] * z - m[5][i] * y;
        m[1][i] += m[5][i] * x - m[3][i] * z;
        m[2][i] += m[3][i] * y - m[4][i] * x;
    }
    for (int i = 0; i < 6; i++) {
        m[i][0] += m[i][4] * z - m[i][5] * y;
        m[i][1] += m[i][5] * x - m[i][3] * z;
        m[i][2] += m[i][3] * y - m[i][4] * x;
    }
}

lp_matrix lp_stiffness_of(const lp_matrix *compliance) {
    lp_matrix stiffness = *compliance;
    for (int i = 0; i < 6; i++)
        stiffness.at[i][i] += i < 3 ? 1e-6 : 1e-8;
    lp_matrix_invert(&stiffness);
    return stiffness;
}

/* Gauss-Jordan elimination in place, which needs no pivoting on such a matrix. */
void lp_matrix_invert(lp_matrix *matrix) {
    double(*m)[6] = matrix->at;
    for (int k = 0; k < 6; k++) {
        if (!(m[k][k] > 0)) {
            *matrix = (lp_matrix){0};
            return;
        }
        double scale = 1 / m[k][k], row[6];
        for (int j = 0; j < 6; j++)
            row[j] = j == k ? scale : m[k][j] * scale;
        for (int i = 0; i < 6; i++) {
            double factor = m[i][k];
            for (int j = 0; j < 6; j++)
                m[i][j] = i == k ? row[j] : (j == k ? 0 : m[i][j]) - factor * row[j];
        }
    }
}
