#include "cli/http/problem.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "cli/http/os.h"

static const struct {
    const char *cause;
    unsigned status;
} kinds[PROBLEM_KINDS] = {
    [PROBLEM_INTERNAL] = {"internal", 500},   [PROBLEM_INVALID] = {"invalid", 400},
    [PROBLEM_TOKEN] = {"token", 401},         [PROBLEM_FOREIGN] = {"foreign", 403},
    [PROBLEM_NOT_FOUND] = {"not_found", 404}, [PROBLEM_METHOD] = {"method", 405},
    [PROBLEM_STATE] = {"state", 409},         [PROBLEM_GONE] = {"gone", 410},
    [PROBLEM_TOO_LARGE] = {"too_large", 413}, [PROBLEM_QUEUE_FULL] = {"queue_full", 429},
    [PROBLEM_NO_SPACE] = {"no_space", 507},
};

const char *problem_cause(problem_kind kind) {
    return kinds[kind].cause;
}

unsigned problem_status(problem_kind kind) {
    return kinds[kind].status;
}

bool fail(problem *why, problem_kind kind, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(why->message, sizeof why->message, format, args);
    va_end(args);
    why->kind = kind;
    return false;
}

bool fail_system(problem *why, const char *format, ...) {
    int code = errno;
    char what[sizeof why->message], buffer[128];
    va_list args;
    va_start(args, format);
    vsnprintf(what, sizeof what, format, args);
    va_end(args);
    return fail(why, code == ENOSPC || code == EDQUOT ? PROBLEM_NO_SPACE : PROBLEM_INTERNAL,
                "%s: %s", what, net_error_text(code, buffer, sizeof buffer));
}

bool fail_memory(problem *why) {
    return fail(why, PROBLEM_INTERNAL, "out of memory");
}
