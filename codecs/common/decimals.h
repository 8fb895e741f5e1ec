/* Numbers in the text that slicers write. */
#pragma once

#include "engine/base/buffer.h"

/* Skips a byte order mark, if there is one. */
const char *lp_text_after_mark(const char *text);

/* Reads the number that `text` starts with, whose decimal mark is a point or a comma. Returns its
 * length, or 0 and NAN if there is none. */
size_t lp_read_decimal(const char *text, double *value);

/* The decimal number that a float stands for: 2.3, and not 2.29999995. */
double lp_decimal_of(float value);

/* Appends to a text, with a point as the decimal mark. */
lp_status lp_append_text(lp_buffer *text, lp_error *err, const char *format, ...) LP_PRINTF(3, 4);

/* To that many significant digits, but never to fewer than its whole part has. */
double lp_significant(double value, int digits);
