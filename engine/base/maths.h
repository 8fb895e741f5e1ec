/* Functions that give the same bits on every system. Those of <math.h> are rounded differently by
 * each C library, and one bit can decide which way a support leans. These use only what IEEE 754
 * defines exactly: the four operations, square roots, rounding, and scaling by two. */
#pragma once

#include <math.h>

/* Within 2e-16, for angles of up to a million radians. */
double lp_sin(double angle);
double lp_cos(double angle);
double lp_atan2(double y, double x); /* within 1e-15, for finite arguments */

/* For lengths whose squares a double can hold. */
static inline double lp_hypot(double x, double y) {
    return sqrt(x * x + y * y);
}

/* Good to 13 digits or more. `base` is not negative. */
double lp_exp(double power);
double lp_log2(double value);
double lp_pow(double base, double power);

/* The nearest double, for powers from -22 to 22, and near it beyond. */
double lp_power_of_ten(int power);

/* The place of the first digit: 2 for 123, and -1 for 0.5. It is 0 for 0 and what is not finite. */
int lp_decimal_exponent(double value);
