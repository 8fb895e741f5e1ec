#include "engine/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/os/text.h"

void lp_error_set(lp_error *err, lp_status status, const char *format, ...) {
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;
}

static void join(lp_error *err, lp_status status, const char *cause, const char *format,
                 va_list args) {
    char place[sizeof err->message / 2];
    vsnprintf(place, sizeof place, format, args);
    lp_error_set(err, status, "%s: %s", place, cause);
}

void lp_error_place(lp_error *err, const char *format, ...) {
    if (!err)
        return;
    lp_error cause = *err;
    va_list args;
    va_start(args, format);
    join(err, cause.status, cause.message, format, args);
    va_end(args);
}

void lp_error_system(lp_error *err, const char *format, ...) {
    if (!err)
        return;
    char text[128];
    const char *cause = lp_text_errno(errno, text, sizeof text);
    va_list args;
    va_start(args, format);
    join(err, LP_ERR_IO, cause, format, args);
    va_end(args);
}

const char *lp_status_name(lp_status status) {
    static const char *const names[] = {"ok",    "usage",  "io",     "format",  "corrupt",
                                        "limit", "memory", "device", "refused", "cancelled"};
    return (unsigned)status < LP_COUNT(names) ? names[status] : "unknown";
}
