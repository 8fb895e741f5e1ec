/* A zip's directory and its entries' bytes, through libzip. Entries go by their place in it. */
#pragma once

#include "engine/base/file.h"

enum { LP_STORED = 0, LP_DEFLATED = 8 };

/* How an entry's bytes lie in a zip. */
typedef struct {
    uint64_t size; /* unpacked */
    uint32_t crc, method;
} lp_packing;

typedef struct lp_unzip lp_unzip;

/* Close it even if this fails. */
lp_status lp_unzip_open(const lp_file *file, lp_unzip **out, lp_error *err);
void lp_unzip_close(lp_unzip *zip);

uint64_t lp_unzip_count(const lp_unzip *zip);
lp_status lp_unzip_describe(lp_unzip *zip, uint64_t index, const char **name, lp_packing *packing,
                            uint64_t *packed_size, lp_error *err);

/* Any thread. Each gives the entry's first `size` bytes: the first unpacked, under a lock, and the
 * second as they lie in the file. */
lp_status lp_unzip_read(lp_unzip *zip, uint64_t index, void *data, size_t size, lp_error *err);
lp_status lp_unzip_read_packed(lp_unzip *zip, uint64_t index, void *data, size_t size,
                               lp_error *err);
