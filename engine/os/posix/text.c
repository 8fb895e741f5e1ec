/* glibc has another strerror_r() under _GNU_SOURCE. */
#undef _GNU_SOURCE
#include "engine/os/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

double lp_text_strtod(const char *text, char **rest) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0); /* static in glibc: cannot fail */
    locale_t before = uselocale(plain);
    double value = strtod(text, rest);
    uselocale(before);
    freelocale(plain);
    return value;
}

int lp_text_vprint(char *text, size_t size, const char *format, va_list args) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), before = uselocale(plain);
    int length = vsnprintf(text, size, format, args);
    uselocale(before);
    freelocale(plain);
    return length;
}

const char *lp_text_errno(int cause, char *room, size_t size) {
    return strerror_r(cause, room, size) == 0 ? room : "Unknown error";
}
