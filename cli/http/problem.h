/* Why a request is refused, or a server cannot start. */
#pragma once

#include "cli/cli.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PRINTF(format_at, first) __attribute__((format(printf, format_at, first)))

typedef enum {
    PROBLEM_INTERNAL,
    PROBLEM_INVALID,
    PROBLEM_TOKEN,
    PROBLEM_FOREIGN,
    PROBLEM_NOT_FOUND,
    PROBLEM_METHOD,
    PROBLEM_STATE,
    PROBLEM_GONE,
    PROBLEM_TOO_LARGE,
    PROBLEM_QUEUE_FULL,
    PROBLEM_NO_SPACE,
    PROBLEM_KINDS
} problem_kind;

typedef struct {
    problem_kind kind;
    char message[1024];
} problem;

/* Each fills in `why` and returns false. fail_system() adds what errno says. */
bool fail(problem *why, problem_kind kind, const char *format, ...) PRINTF(3, 4);
bool fail_system(problem *why, const char *format, ...) PRINTF(2, 3);
bool fail_memory(problem *why);

/* The word for a kind, in answers and metrics, and its HTTP status. */
const char *problem_cause(problem_kind kind);
unsigned problem_status(problem_kind kind);
