/* Reading a zip's central directory, as PKWARE's APPNOTE 6.3 lays it out.
 *
 * A record at the end of the file points to the directory, and each of the directory's records to
 * an entry's local header. Knowing those offsets, every thread can read an entry by itself. libzip
 * keeps them private, and serves one thread at a time. */
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "codecs/zip/entries.h"

enum { END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56, RECORD_BYTES = 46, LOCAL_BYTES = 30 };
enum { EXTRA_ZIP64 = 1, EXTRA_UNICODE_NAME = 0x7075, IS_ENCRYPTED = 1 };
enum { LARGEST_DIRECTORY = 256 << 20 };

typedef struct {
    uint64_t at, size, count;
} directory;

static uint64_t get(const uint8_t *record, size_t at, unsigned bytes) {
    return lp_load(record + at, bytes, LP_LITTLE);
}

static lp_status fail_damaged(lp_error *err) {
    return lp_fail(err, LP_ERR_CORRUPT,
                   "the zip is cut short or damaged: its directory is unsound");
}

static lp_status read_end64(const lp_file *file, uint64_t at, directory *found, lp_error *err) {
    uint8_t end[END64_BYTES];
    LP_TRY(lp_file_read(file, at, end, sizeof end, err));
    *found = (directory){get(end, 48, 8), get(end, 40, 8), get(end, 32, 8)};
    return memcmp(end, "PK\6\6", 4) == 0 ? LP_OK : fail_damaged(err);
}

/* Up to 64 kB of comment may follow the end record, and may itself look like one. */
static lp_status find_directory(const lp_file *file, lp_buffer *tail, directory *found,
                                lp_error *err) {
    uint64_t start = file->size - LP_MIN(file->size, LOCATOR_BYTES + END_BYTES + UINT16_MAX);
    LP_TRY(lp_buffer_resize(tail, file->size - start, err));
    LP_TRY(lp_file_read(file, start, tail->data, tail->size, err));
    for (int64_t at = (int64_t)tail->size - END_BYTES; at >= 0; at--) {
        const uint8_t *end = tail->data + at;
        if (memcmp(end, "PK\5\6", 4) != 0 || at + END_BYTES + get(end, 20, 2) > tail->size)
            continue;
        if (at >= LOCATOR_BYTES && memcmp(end - LOCATOR_BYTES, "PK\6\7", 4) == 0)
            return read_end64(file, get(end - LOCATOR_BYTES, 8, 8), found, err);
        *found = (directory){get(end, 16, 4), get(end, 12, 4), get(end, 10, 2)};
        if (!get(end, 4, 4) && found->at + found->size <= start + at) /* on one disk, before it */
            return LP_OK;
    }
    return lp_fail(err, LP_ERR_CORRUPT, "the zip is cut short: its directory is missing");
}

/* Numbers too large for the record are in one extra field. Another may give the name in UTF-8, with
 * the CRC of the name that it stands for. */
static bool read_extras(const uint8_t *at, const uint8_t *end, lp_entry *entry, lp_bytes *name) {
    for (size_t size; end - at >= 4; at += 4 + size) {
        size = get(at, 2, 2);
        if (size > (size_t)(end - at) - 4)
            return false;
        uint64_t *wide[] = {&entry->packing.size, &entry->packed_size, &entry->header_at};
        for (size_t i = 0, used = 0; get(at, 0, 2) == EXTRA_ZIP64 && i < LP_COUNT(wide); i++)
            if (*wide[i] == UINT32_MAX && used + 8 <= size) {
                *wide[i] = get(at, 4 + used, 8);
                used += 8;
            }
        if (get(at, 0, 2) == EXTRA_UNICODE_NAME && size > 5 && at[4] == 1 &&
            get(at, 5, 4) == libdeflate_crc32(0, name->data, name->size))
            *name = (lp_bytes){at + 9, size - 5};
    }
    return true;
}

static lp_status read_records(lp_entries *entries, const uint8_t *record, const uint8_t *end,
                              lp_error *err) {
    uint64_t room = entries->file->size; /* entries that share their bytes could claim any sum */
    while (record < end) {
        if (end - record < RECORD_BYTES || memcmp(record, "PK\1\2", 4) != 0)
            return fail_damaged(err);
        lp_bytes stored = {record + RECORD_BYTES, get(record, 28, 2)};
        size_t extras = RECORD_BYTES + stored.size, comment = extras + get(record, 30, 2);
        size_t size = comment + get(record, 32, 2);
        lp_entry entry = {.packing = {get(record, 24, 4), (uint32_t)get(record, 16, 4),
                                      (uint32_t)get(record, 10, 2)},
                          .packed_size = get(record, 20, 4),
                          .header_at = get(record, 42, 4)};
        if (size > (size_t)(end - record) ||
            !read_extras(record + extras, record + comment, &entry, &stored))
            return fail_damaged(err);
        char name[LP_NAME_BYTES + 1]; /* one too long stays so */
        snprintf(name, sizeof name, "%.*s", (int)stored.size, (const char *)stored.data);
        if (get(record, 8, 2) & IS_ENCRYPTED)
            return lp_fail(err, LP_ERR_FORMAT, "%s is protected by a password", name);
        if (entry.packed_size > room)
            return lp_fail(err, LP_ERR_CORRUPT, "%s claims to be larger than the zip", name);
        room -= entry.packed_size;
        LP_TRY(lp_entries_add(entries, name, entry, err));
        record += size;
    }
    return LP_OK;
}

static lp_status list(lp_entries *entries, lp_buffer *bytes, lp_error *err) {
    directory found = {0};
    LP_TRY(find_directory(entries->file, bytes, &found, err));
    if (found.size > LP_MIN(entries->file->size, LARGEST_DIRECTORY))
        return fail_damaged(err);
    LP_TRY(lp_buffer_resize(bytes, found.size, err));
    LP_TRY(lp_file_read(entries->file, found.at, bytes->data, bytes->size, err));
    LP_TRY(read_records(entries, bytes->data, bytes->data + bytes->size, err));
    /* Some writers let a count of 16 bits wrap around. */
    return (uint16_t)entries->count == (uint16_t)found.count ? LP_OK : fail_damaged(err);
}

lp_status lp_entries_list_zip(lp_entries *entries, lp_error *err) {
    lp_buffer bytes = {0};
    lp_status status = list(entries, &bytes, err);
    lp_buffer_release(&bytes);
    return status;
}

lp_status lp_entry_locate(const lp_entries *entries, const lp_entry *entry, uint64_t *at,
                          lp_error *err) {
    uint8_t header[LOCAL_BYTES];
    LP_TRY(lp_file_read(entries->file, entry->header_at, header, sizeof header, err));
    *at = entry->header_at + sizeof header + get(header, 26, 2) + get(header, 28, 2);
    return LP_OK;
}
