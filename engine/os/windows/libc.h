/* What the project expects of a C library, and MinGW lacks. The build puts this before each C file.
 */
#pragma once

#include <stdio.h>
#include <string.h>

/* MinGW's printf() is standard C's, but GCC would check our own formats against Microsoft's. */
#define format(kind, text, first) format(gnu_printf, text, first)

static inline char *lp_stpcpy(char *to, const char *from) {
    return (char *)mempcpy(to, from, strlen(from) + 1) - 1;
}

static inline char *lp_strsep(char **rest, const char *separators) {
    char *start = *rest;
    if (start && (*rest = strpbrk(start, separators)))
        *(*rest)++ = '\0';
    return start;
}

static inline void *lp_memmem(const void *data, size_t size, const void *sought, size_t length) {
    for (size_t at = 0; at + length <= size; at++)
        if (memcmp((const char *)data + at, sought, length) == 0)
            return (char *)data + at;
    return NULL;
}

#define stpcpy lp_stpcpy
#define strsep lp_strsep
#define memmem lp_memmem
