/* Amounts and verdicts in the sentences that people read. */
#pragma once

#include <stdint.h>

typedef struct {
    char text[48];
} lp_phrase;

/* About three digits, and never an exponent. */
lp_phrase lp_measured(double value, const char *unit);

/* "1 layer", "2 layers". */
lp_phrase lp_counted(uint64_t count, const char *unit);

/* The words for a `verdict` of the JSON, such as "Fix before printing" for "error". */
const char *lp_verdict_words(const char *verdict);
