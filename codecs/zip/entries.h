/* The named files within a zip or a folder; a lone file is its own single entry.
 *
 * Names are looked up as Windows would: in any case, with either slash. They are relative to a
 * root, since repacking often puts everything in a folder. */
#pragma once

#include "engine/base/file.h"

enum { LP_NAME_BYTES = 1024 };
enum { LP_STORED = 0, LP_DEFLATED = 8 };

/* How an entry's bytes lie in a zip. */
typedef struct {
    uint64_t size; /* unpacked */
    uint32_t crc, method;
} lp_packing;

typedef struct {
    char *name, *key; /* as stored, and as looked up: both of one length */
    lp_packing packing;
    uint64_t packed_size, header_at;
    bool is_litter; /* left by a file manager; never found by name */
} lp_entry;

typedef struct {
    const lp_file *file;
    bool is_zip; /* and not a folder or a lone file */
    uint32_t count, sorted_count;
    lp_entry *list;          /* in the zip's order */
    const lp_entry **sorted; /* by key, without litter */
    const lp_entry *marker;  /* the root is this entry's folder */
    int root_length;
} lp_entries;

/* Close them even if this fails. */
lp_status lp_entries_open(lp_entries *entries, const lp_file *file, bool is_zip, lp_error *err);
void lp_entries_close(lp_entries *entries);

/* Parts of opening them: */
lp_status lp_entries_list_zip(lp_entries *entries, lp_error *err);
lp_status lp_entries_add(lp_entries *entries, const char *name, lp_entry entry, lp_error *err);

/* Makes the root the shallowest folder that holds a file named `leaf`, in which a leading * stands
 * for anything. False if there is none. */
bool lp_entries_root_at(lp_entries *entries, const char *leaf);

/* The entry's key below the root; NULL if it lies outside. */
const char *lp_entry_path(const lp_entries *entries, const lp_entry *entry);

/* NULL if there is none. A leading * stands for anything, and takes time in proportion. */
const lp_entry *lp_entries_find(const lp_entries *entries, const char *path);

/* Any thread may call the rest. Errors name the entry. */

/* Where in a zip the entry's bytes begin. It leaves naming the entry to the caller. */
lp_status lp_entry_locate(const lp_entries *entries, const lp_entry *entry, uint64_t *at,
                          lp_error *err);

/* Appends the bytes as they lie. */
lp_status lp_entry_load_packed(const lp_entries *entries, const lp_entry *entry, lp_buffer *out,
                               lp_error *err);

/* Fills `out`, and pads it as lp_file_load() does. An entry of more than `limit` bytes is refused
 * unread. The caller checks the bytes against lp_entry_crc(). */
lp_status lp_entry_load(const lp_entries *entries, const lp_entry *entry, uint64_t limit,
                        lp_buffer *out, lp_buffer *scratch, lp_error *err);

/* The CRC-32 that is stated for the entry's bytes, or NULL outside a zip. */
static inline const uint32_t *lp_entry_crc(const lp_entries *entries, const lp_entry *entry) {
    return entries->is_zip ? &entry->packing.crc : NULL;
}

/* Reads up to `*size` bytes from the start, and sets `*size` to their number. */
lp_status lp_entry_peek(const lp_entries *entries, const lp_entry *entry, void *data, size_t *size,
                        lp_error *err);
