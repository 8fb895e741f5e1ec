/* The parts of the C library that depend on the host program's locale, or on the system. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* strtod() and vsnprintf(), with a point as the decimal mark. */
double lp_text_strtod(const char *text, char **rest);
int lp_text_vprint(char *text, size_t size, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));

/* The words for a value of errno, which may be put in `room`. Any thread. */
const char *lp_text_errno(int cause, char *room, size_t size);
