/* The log. */
#include <stdarg.h>
#include <string.h>

#include "cli/service/common/common.h"

void log_line(const char *format, ...) {
    char line[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(line, sizeof line, format, args);
    va_end(args);
    cli_say("", line);
}

void log_once(problem *last, const problem *why) {
    if (strcmp(last->message, why->message) != 0 && !stopping())
        log_line("%s", why->message);
    *last = *why;
}

int exit_status(const problem *why) {
    log_line("%s", why->message);
    return why->kind == PROBLEM_INVALID ? EXIT_USAGE : EXIT_FAILED;
}
