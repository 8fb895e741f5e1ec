#include "ops/check/wording.h"

#include <math.h>
#include <string.h>

#include "engine/base/maths.h"
#include "engine/base/text.h"

lp_phrase lp_measured(double value, const char *unit) {
    lp_phrase out;
    int decimals = value > 0 && value < 100 ? LP_MIN(2 - lp_decimal_exponent(value), 9) : 0;
    lp_text_print(out.text, sizeof out.text, "%.*f %s", decimals - (value < 1 && decimals), value,
                  unit);
    return out;
}

lp_phrase lp_counted(uint64_t count, const char *unit) {
    lp_phrase out;
    lp_text_print(out.text, sizeof out.text, "%llu %s%s", (unsigned long long)count, unit,
                  count == 1 ? "" : "s");
    return out;
}

const char *lp_verdict_words(const char *verdict) {
    return strcmp(verdict, "error") == 0     ? "Fix before printing"
           : strcmp(verdict, "warning") == 0 ? "Worth a look"
           : strcmp(verdict, "clean") == 0   ? "Clean"
                                             : "Not fully checked";
}
