/* Each function brings its argument near 0, and sums enough terms of a power series there. */
#include "engine/base/maths.h"

#include <stdint.h>
#include <stdlib.h>

#include "engine/base/common.h"

/* 1 / n! */
static const double inverse_factorial[] = {1,
                                           1,
                                           1. / 2,
                                           1. / 6,
                                           1. / 24,
                                           1. / 120,
                                           1. / 720,
                                           1. / 5040,
                                           1. / 40320,
                                           1. / 362880,
                                           1. / 3628800,
                                           1. / 39916800,
                                           1. / 479001600,
                                           1. / 6227020800,
                                           1. / 87178291200,
                                           1. / 1307674368000,
                                           1. / 20922789888000,
                                           1. / 355687428096000};

/* 1 / first! + x / (first + step)! + x² / (first + 2 step)! and so on. */
LP_INLINE double series(double x, int first, int step) {
    int last = first + ((int)LP_COUNT(inverse_factorial) - 1 - first) / step * step;
    double sum = 0;
    for (int n = last; n >= first; n -= step)
        sum = sum * x + inverse_factorial[n];
    return sum;
}

/* The sine of `angle` plus so many quarter turns. */
static double turned_sine(double angle, int quarters) {
    /* π/2 in two parts. The first is short, so that its multiples are exact. */
    static const double quarter = 0x1.921fb544p0, quarter_rest = 0x1.0b4611a626331p-34;
    if (!(fabs(angle) < 0x1p52))
        return NAN;
    int64_t whole = (int64_t)(angle * M_2_PI + copysign(0.5, angle));
    double x = angle - (double)whole * quarter - (double)whole * quarter_rest, square = x * x;
    whole += quarters;
    double sine =
        whole & 1 ? 1 - square * series(-square, 2, 2) : x - x * square * series(-square, 3, 2);
    return whole & 2 ? -sine : sine;
}

double lp_sin(double angle) {
    return turned_sine(angle, 0);
}

double lp_cos(double angle) {
    return turned_sine(angle, 1);
}

/* It starts at the nearest axis or diagonal. Each round adds the tangent of the angle that is left,
 * which triples the correct digits. */
double lp_atan2(double y, double x) {
    double along = fabs(x), up = fabs(y);
    double angle = up <= 0.4 * along ? 0 : along <= 0.4 * up ? M_PI_2 : M_PI_4;
    for (int i = 0; i < 4 && along != 0 && up != 0 && along != up; i++) {
        double sine = lp_sin(angle), cosine = lp_cos(angle);
        angle += (up * cosine - along * sine) / (along * cosine + up * sine);
    }
    return copysign(signbit(x) ? M_PI - angle : angle, y);
}

static double power_of_two(double power) {
    if (!(fabs(power) < 2000))
        return power < 0 ? 0 : power * INFINITY;
    double whole = round(power);
    return ldexp(series((power - whole) * M_LN2, 0, 1), (int)whole);
}

double lp_exp(double power) {
    return power_of_two(power * M_LOG2E);
}

/* ln(m) = 2 (z + z³/3 + z⁵/5 ...), with z = (m - 1) / (m + 1). */
double lp_log2(double value) {
    if (!(value > 0) || isinf(value))
        return value == 0 ? -INFINITY : value > 0 ? INFINITY : NAN;
    int exponent;
    double mantissa = frexp(value, &exponent);
    if (mantissa < M_SQRT1_2) {
        mantissa *= 2;
        exponent--;
    }
    double z = (mantissa - 1) / (mantissa + 1), sum = 0;
    for (int n = 21; n > 0; n -= 2)
        sum = sum * (z * z) + 1. / n;
    return exponent + 2 * M_LOG2E * z * sum;
}

double lp_pow(double base, double power) {
    return base == 1 || power == 0 ? 1 : power == 1 ? base : power_of_two(power * lp_log2(base));
}

double lp_power_of_ten(int power) {
    double product = 1, factor = 10;
    for (int left = abs(power); left; left /= 2) {
        product *= left % 2 ? factor : 1;
        factor *= factor;
    }
    return power < 0 ? 1 / product : product;
}

int lp_decimal_exponent(double value) {
    if (value == 0 || !isfinite(value))
        return 0;
    int least = (int)floor(ilogb(value) * (M_LN2 / M_LN10));
    return least + (fabs(value) >= lp_power_of_ten(least + 1));
}
