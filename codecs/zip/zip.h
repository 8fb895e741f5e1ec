/* Writes a zip as a stream. libzip writes nothing before zip_close(), which then pulls every entry
 * on one thread into a temporary file of its own; our entries are pushed, already packed, and must
 * not pile up in memory. */
#pragma once

#include "codecs/zip/entries.h"

typedef struct {
    lp_output *output;
    lp_buffer records, places; /* of the central directory */
} lp_zip;

/* Appends `data` to `out`, deflated if `try_deflate` and that makes it enough smaller. Any thread.
 */
lp_status lp_zip_pack(lp_bytes data, bool try_deflate, lp_packing *packing, lp_buffer *out,
                      lp_error *err);

/* The directory lists entries by `rank`, and then in the order in which they came. */
lp_status lp_zip_add(lp_zip *zip, const char *name, uint32_t rank, lp_packing packing,
                     lp_bytes packed, lp_error *err);
lp_status lp_zip_finish(lp_zip *zip, lp_error *err);
void lp_zip_release(lp_zip *zip);
