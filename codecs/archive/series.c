#include "codecs/archive/series.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define DIGITS "0123456789"

/* Any more belong to the prefix, as when a job's name ends in a date. */
enum { MOST_DIGITS = 9 };

void lp_series_name(const lp_series *series, uint32_t index, char name[LP_NAME_BYTES]) {
    snprintf(name, LP_NAME_BYTES, "%s%0*u%s", series->prefix, (int)LP_MIN(series->digits, 32),
             series->first + index, series->suffix);
}

/* The length of what comes before the number; -1 if `path` is not a numbered image. */
static int prefix_length(const char *path, const char *suffix) {
    const char *dot = path ? strrchr(path, '.') : NULL, *start = dot;
    if (!dot || strchr(path, '/') || strcasecmp(dot, suffix) != 0)
        return -1;
    while (start > path && dot - start < MOST_DIGITS && strchr(DIGITS, start[-1]))
        start--;
    bool is_preview = strncmp(path, "preview", 7) == 0 || strncmp(path, "thumbnail", 9) == 0;
    return start == dot || is_preview ? -1 : (int)(start - path);
}

bool lp_series_guess(lp_series *series, const lp_entries *entries, uint32_t *others) {
    const char *last = "";
    int last_length = -1;
    uint32_t streak = 0, best = 0, total = 0;
    for (uint32_t i = 0; i < entries->sorted_count; i++) {
        const char *path = lp_entry_path(entries, entries->sorted[i]);
        int length = prefix_length(path, series->suffix);
        if (length < 0 || length >= (int)sizeof series->prefix)
            continue;
        total++;
        streak = length == last_length && strncmp(path, last, (size_t)length) == 0 ? streak + 1 : 1;
        last = path;
        last_length = length;
        if (streak > best) {
            best = streak;
            snprintf(series->prefix, sizeof series->prefix, "%.*s", length, path);
        }
    }
    *others = total - best;
    return best;
}

int64_t lp_series_number(const lp_series *series, const lp_entries *entries,
                         const lp_entry *entry) {
    const char *path = lp_entry_path(entries, entry);
    size_t length = strlen(series->prefix);
    if (!path || strncasecmp(path, series->prefix, length) != 0)
        return -1;
    size_t digits = strspn(path + length, DIGITS);
    if (!digits || strcasecmp(path + length + digits, series->suffix) != 0)
        return -1;
    int64_t number = strtoll(path + length, NULL, 10);
    return number < INT32_MAX ? number : -1;
}

static void copy_spelling(lp_series *series, const lp_entries *entries, const lp_entry *first) {
    size_t length = strlen(series->prefix);
    const char *name = first->name + entries->root_length;
    memcpy(series->prefix, name, length);
    series->digits = (uint32_t)strspn(name + length, DIGITS);
    memcpy(series->suffix, name + length + series->digits, strlen(series->suffix));
}

lp_status lp_series_find(lp_series *series, const lp_entries *entries, lp_buffer *images,
                         lp_error *err) {
    int64_t least = 0;
    uint32_t count = 0, first = 0;
    for (uint32_t i = 0; i < entries->sorted_count; i++) {
        int64_t number = lp_series_number(series, entries, entries->sorted[i]);
        if (number >= 0 && (!count || number < least)) {
            first = i;
            least = number;
        }
        count += number >= 0;
    }
    if (!count)
        return LP_OK;
    copy_spelling(series, entries, entries->sorted[first]);
    LP_TRY(lp_buffer_resize(images, count * sizeof(lp_entry *), err));
    const lp_entry **found = memset(images->data, 0, images->size);
    for (uint32_t i = 0; i < entries->sorted_count; i++) {
        const lp_entry *entry = entries->sorted[i];
        int64_t index = lp_series_number(series, entries, entry) - least;
        if (index < 0 || index >= count)
            continue;
        if (found[index])
            return lp_fail(err, LP_ERR_CORRUPT, "%s and %s have the same number",
                           found[index]->name, entry->name);
        found[index] = entry;
    }
    series->first = (uint32_t)least;
    for (uint32_t i = 0; i < count; i++)
        if (!found[i]) {
            char name[LP_NAME_BYTES];
            lp_series_name(series, i, name);
            return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its image %s is missing", i, name);
        }
    return LP_OK;
}
