#include "codecs/common/decimals.h"

#include <math.h>
#include <string.h>

#include "engine/base/maths.h"
#include "engine/base/text.h"

size_t lp_read_decimal(const char *text, double *value) {
    char digits[48] = {0};
    size_t length = 0;
    for (; length < sizeof digits - 1 && text[length] && strchr("0123456789+-.,eE", text[length]);
         length++)
        digits[length] = (char)(text[length] == ',' ? '.' : text[length]);
    const char *rest = lp_text_number(digits, value);
    if (!rest)
        *value = NAN;
    return rest ? (size_t)(rest - digits) : 0;
}

double lp_significant(double value, int digits) {
    if (!isfinite(value))
        return NAN;
    double scale = lp_power_of_ten(LP_MAX(digits - 1 - lp_decimal_exponent(value), 0));
    return isfinite(scale) ? nearbyint(value * scale) / scale : value;
}

double lp_decimal_of(float value) {
    return lp_significant(value, 7);
}

lp_status lp_append_text(lp_buffer *text, lp_error *err, const char *format, ...) {
    char line[2048];
    va_list args;
    va_start(args, format);
    int length = lp_text_vprint(line, sizeof line, format, args);
    va_end(args);
    return lp_buffer_append(text, line, LP_MIN((size_t)length, sizeof line - 1), err);
}

const char *lp_text_after_mark(const char *text) {
    return strncmp(text, "\xEF\xBB\xBF", 3) == 0 ? text + 3 : text;
}
