/* Reading entries: each thread fetches and inflates its own. */
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "codecs/zip/entries.h"

enum { DEFLATE_BEST_RATIO = 1032 };
enum { DEFLATE64 = 9, BZIP2 = 12, LZMA = 14 };

static lp_status read_in_folder(const lp_entries *entries, const lp_entry *entry, void *data,
                                size_t size, lp_error *err) {
    char *path;
    if (asprintf(&path, "%s/%s", entries->file->path, entry->name) < 0)
        return lp_fail_memory(err);
    lp_file file;
    lp_status status = lp_file_open(&file, path, err);
    free(path);
    LP_TRY(status);
    status = lp_file_read(&file, 0, data, size, err);
    lp_file_close(&file);
    return status;
}

static lp_status read_start(const lp_entries *entries, const lp_entry *entry, void *data,
                            size_t size, lp_error *err) {
    if (entries->file->is_folder)
        return read_in_folder(entries, entry, data, size, err);
    uint64_t at = 0;
    if (entries->is_zip)
        LP_TRY(lp_entry_locate(entries, entry, &at, err));
    return lp_file_read(entries->file, at, data, size, err);
}

static lp_status named(const lp_entry *entry, lp_status status, lp_error *err) {
    if (status != LP_OK)
        lp_error_place(err, "%s", entry->name);
    return status;
}

static lp_status append_packed(const lp_entries *entries, const lp_entry *entry, lp_buffer *out,
                               lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, entry->packed_size + LP_READ_PADDING, err));
    LP_TRY(read_start(entries, entry, out->data + out->size, entry->packed_size, err));
    out->size += entry->packed_size;
    return LP_OK;
}

lp_status lp_entry_load_packed(const lp_entries *entries, const lp_entry *entry, lp_buffer *out,
                               lp_error *err) {
    return named(entry, append_packed(entries, entry, out, err), err);
}

static lp_status check_method(const lp_entry *entry, lp_error *err) {
    uint32_t method = entry->packing.method;
    if (method == LP_STORED || method == LP_DEFLATED)
        return LP_OK;
    return lp_fail(err, LP_ERR_FORMAT,
                   "it is compressed with %s (method %u), which is not supported; zip it again "
                   "with ordinary deflate",
                   method == DEFLATE64 ? "Deflate64"
                   : method == BZIP2   ? "bzip2"
                   : method == LZMA    ? "LZMA"
                                       : "an unusual method",
                   method);
}

static lp_status inflate_whole(lp_bytes packed, uint64_t size, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, size + LP_READ_PADDING, err));
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return lp_fail_memory(err);
    enum libdeflate_result result =
        libdeflate_deflate_decompress(inflater, packed.data, packed.size, out->data, size, NULL);
    libdeflate_free_decompressor(inflater);
    if (result != LIBDEFLATE_SUCCESS)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "it is damaged, and does not unpack to its stated size");
    out->size = size;
    return LP_OK;
}

static lp_status load(const lp_entries *entries, const lp_entry *entry, uint64_t limit,
                      lp_buffer *out, lp_buffer *scratch, lp_error *err) {
    LP_TRY(check_method(entry, err));
    uint64_t size = entry->packing.size;
    bool stored = entry->packing.method == LP_STORED;
    if (stored ? size != entry->packed_size : size / DEFLATE_BEST_RATIO > entry->packed_size)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "%" PRIu64 " bytes cannot unpack to the stated %" PRIu64, entry->packed_size,
                       size);
    if (size > limit)
        return lp_fail(err, LP_ERR_LIMIT,
                       "it unpacks to %" PRIu64 " bytes; the limit for it is %" PRIu64, size,
                       limit);
    out->size = scratch->size = 0;
    LP_TRY(append_packed(entries, entry, stored ? out : scratch, err));
    if (!stored)
        LP_TRY(inflate_whole(lp_buffer_bytes(scratch), size, out, err));
    memset(out->data + size, 0, LP_READ_PADDING);
    return LP_OK;
}

lp_status lp_entry_load(const lp_entries *entries, const lp_entry *entry, uint64_t limit,
                        lp_buffer *out, lp_buffer *scratch, lp_error *err) {
    return named(entry, load(entries, entry, limit, out, scratch, err), err);
}

/* libdeflate unpacks all or nothing, and the size that is safe to unpack is not yet known. */
static lp_status inflate_start(const lp_entries *entries, const lp_entry *entry, void *data,
                               size_t size, lp_error *err) {
    uint64_t at;
    LP_TRY(lp_entry_locate(entries, entry, &at, err));
    z_stream stream = {.next_out = data, .avail_out = (uInt)size};
    int result = inflateInit2(&stream, -MAX_WBITS);
    lp_status status = LP_OK;
    uint8_t piece[4096];
    while (status == LP_OK && result == Z_OK && stream.avail_out) {
        stream.next_in = piece;
        stream.avail_in = (uInt)LP_MIN(sizeof piece, entry->packed_size - stream.total_in);
        status = lp_file_read(entries->file, at + stream.total_in, piece, stream.avail_in, err);
        result = status == LP_OK ? inflate(&stream, Z_NO_FLUSH) : result;
    }
    inflateEnd(&stream);
    if (status != LP_OK || !stream.avail_out)
        return status;
    return result == Z_MEM_ERROR ? lp_fail_memory(err)
                                 : lp_fail(err, LP_ERR_CORRUPT, "it is cut short or damaged");
}

lp_status lp_entry_peek(const lp_entries *entries, const lp_entry *entry, void *data, size_t *size,
                        lp_error *err) {
    LP_TRY(named(entry, check_method(entry, err), err));
    *size = LP_MIN(*size, entry->packing.size);
    bool is_stored = entry->packing.method == LP_STORED;
    return named(entry, (is_stored ? read_start : inflate_start)(entries, entry, data, *size, err),
                 err);
}
