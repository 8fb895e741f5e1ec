#include "engine/base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *lp_text_number(const char *text, double *value) {
    char *rest;
    *value = lp_text_strtod(text, &rest);
    return rest != text && isfinite(*value) ? rest : NULL;
}

int lp_text_print(char *text, size_t size, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = lp_text_vprint(text, size, format, args);
    va_end(args);
    return length;
}

lp_size_text lp_mebibytes(uint64_t bytes) {
    lp_size_text size;
    unsigned long long whole = bytes >> 20;
    unsigned rest = (unsigned)(bytes % (1 << 20));
    if (rest)
        lp_text_print(size.text, sizeof size.text, "%llu.%02u MiB", whole, 100 * rest >> 20);
    else
        lp_text_print(size.text, sizeof size.text, "%llu MiB", whole);
    return size;
}

enum { LONGEST_WORD = 64 };

/* Levenshtein's distance, ignoring case. */
static size_t edit_distance(const char *a, const char *b, size_t b_length) {
    size_t row[LONGEST_WORD + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            bool differs = tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]);
            size_t best = LP_MIN(diagonal + differs, LP_MIN(row[j], row[j - 1]) + 1);
            diagonal = row[j];
            row[j] = best;
        }
    }
    return row[b_length];
}

void lp_guess_offer(lp_guess *guess, const char *known) {
    size_t length = strlen(known);
    if (length > LONGEST_WORD || strlen(guess->typed) > LONGEST_WORD)
        return;
    size_t distance = edit_distance(guess->typed, known, length);
    bool near = distance <= LP_MAX(2, length / 3) && distance < length;
    if (near && (!guess->best || distance < guess->distance)) {
        guess->best = known;
        guess->distance = distance;
    }
}

lp_suggestion lp_suggest(const char *word) {
    lp_suggestion suggestion = {""};
    if (word)
        snprintf(suggestion.text, sizeof suggestion.text, "; did you mean '%s'?", word);
    return suggestion;
}

const char *lp_nearest_word(const char *typed, const char *const *words, size_t count) {
    lp_guess guess = {.typed = typed};
    for (size_t i = 0; i < count; i++)
        lp_guess_offer(&guess, words[i]);
    return guess.best;
}
