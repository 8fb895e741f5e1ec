/* Numbers and names in text, whatever the host program's locale. */
#pragma once

#include "engine/base/common.h"
#include "engine/os/text.h"

/* Reads the decimal number that `text` starts with, after any blanks, and returns what follows
 * it; NULL if there is no finite number. The decimal mark is a point. */
const char *lp_text_number(const char *text, double *value);

/* snprintf, with a point as the decimal mark. */
int lp_text_print(char *text, size_t size, const char *format, ...) LP_PRINTF(3, 4);

typedef struct {
    char text[32];
} lp_size_text;

/* Gives "64 MiB" for a whole number of MiB, and otherwise "1.46 MiB", rounded down. */
lp_size_text lp_mebibytes(uint64_t bytes);

/* Finds the known word that a mistyped one is nearest to: offer each, then read `best`. */
typedef struct {
    const char *typed, *best; /* `best` stays NULL if none is near */
    size_t distance;
} lp_guess;

void lp_guess_offer(lp_guess *guess, const char *known);

/* "; did you mean 'word'?", or nothing for NULL: to end a message with. */
typedef struct {
    char text[96];
} lp_suggestion;

lp_suggestion lp_suggest(const char *word);
