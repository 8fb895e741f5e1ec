/* What the server counts, and its text for Prometheus. */
#pragma once

#include <stdatomic.h>

#include "cli/service/common/common.h"

enum { TIME_BUCKETS = 10 };

/* Since the server started. */
typedef struct {
    atomic_uint_fast64_t accepted, accepted_bytes, done, failed;
    atomic_uint_fast64_t refused[PROBLEM_KINDS];
    atomic_uint_fast64_t took[TIME_BUCKETS], took_microseconds;
} counters;

void count_task(counters *c, bool failed, double seconds);

/* `health` is the answer of /v1/health. Release the text with free(). */
char *metrics_text(const counters *c, const json_t *health);
