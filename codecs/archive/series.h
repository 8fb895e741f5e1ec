/* Layer images that are named by a number, such as job00017.png. */
#pragma once

#include "codecs/zip/entries.h"

typedef struct {
    char prefix[LP_NAME_BYTES / 2], suffix[16];
    uint32_t first, digits; /* the least number of digits */
} lp_series;

/* The name of the image at `index`, below the root. */
void lp_series_name(const lp_series *series, uint32_t index, char name[LP_NAME_BYTES]);

/* The entry's number, or -1 if it is not of the series. */
int64_t lp_series_number(const lp_series *series, const lp_entries *entries, const lp_entry *entry);

/* Takes the prefix that most numbered images in the root share. False if there are none.
 * `*others` counts the numbered images with another prefix. */
bool lp_series_guess(lp_series *series, const lp_entries *entries, uint32_t *others);

/* Fills `images` with a `const lp_entry *` for each image of the series, in order, and makes
 * `series` spell them as they are spelt. A gap is an error; finding none is not. */
lp_status lp_series_find(lp_series *series, const lp_entries *entries, lp_buffer *images,
                         lp_error *err);
