#include "engine/os/text.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* msvcrt.dll has one locale for all threads. But numbers are read and printed by MinGW's code,
 * which is linked in and takes its decimal mark from localeconv(). The linker's --wrap sends those
 * calls here, so the host program's locale is never seen. */
struct lconv *__wrap_localeconv(void) {
    static const struct lconv plain = {.decimal_point = ".", .thousands_sep = "", .grouping = ""};
    return (struct lconv *)&plain;
}

/* Jansson calls msvcrt.dll through its import table, whose entries are wrapped likewise. That also
 * keeps it from msvcrt.dll's own printing, which rounds differently. */
struct lconv *(*const __wrap___imp_localeconv)(void) = __wrap_localeconv;
int (*const __wrap___imp__snprintf)(char *, size_t, const char *, ...) = __mingw_snprintf;
int (*const __wrap___imp__vsnprintf)(char *, size_t, const char *, va_list) = __mingw_vsnprintf;

double lp_text_strtod(const char *text, char **rest) {
    return __mingw_strtod(text, rest);
}

int lp_text_vprint(char *text, size_t size, const char *format, va_list args) {
    return __mingw_vsnprintf(text, size, format, args);
}

const char *lp_text_errno(int cause, char *room, size_t size) {
    if (cause == EBUSY)
        return "another program has it open; close it there and try again";
    if (cause == EILSEQ)
        return "the path is not UTF-8";
    strerror_s(room, size, cause);
    return room;
}
