#include "codecs/zip/zip.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "engine/base/json.h"
#include "engine/base/sort.h"

enum {
    VERSION = 20,
    VERSION_ZIP64 = 45,
    NAME_IS_UTF8 = 1 << 11,
    MADE_ON_UNIX = 3 << 8,
    FIXED_DATE = 1 << 5 | 1, /* 1980-01-01: the same job gives the same bytes */
    /* Small entries take no time to pack well. Large ones are layers, which gain 1 % by it. */
    SMALL_ENTRY = 16 << 10,
};

typedef struct {
    uint8_t bytes[128 + 2 * LP_NAME_BYTES];
    size_t size;
} record;

typedef struct {
    size_t at, size;
    uint32_t rank;
} place;

static void put(record *out, unsigned bytes, uint64_t value) {
    lp_store(out->bytes + out->size, bytes, LP_LITTLE, value);
    out->size += bytes;
}

/* Deflating a layer's PNG takes twice as long as making it. That pays for a plain or a patterned
 * layer, but not for one that is mostly edges; a few samples tell which it is. */
static bool is_worth_deflating(struct libdeflate_compressor *deflater, lp_bytes data) {
    enum { SAMPLES = 8, SAMPLE_BYTES = 1024, ALWAYS_BELOW = 8 * SAMPLES * SAMPLE_BYTES };
    uint8_t samples[SAMPLES][SAMPLE_BYTES], packed[2 * sizeof samples / 3];
    if (data.size < ALWAYS_BELOW)
        return true;
    for (size_t i = 0; i < SAMPLES; i++)
        memcpy(samples[i], (const uint8_t *)data.data + data.size / (2 * SAMPLES) * (2 * i + 1),
               SAMPLE_BYTES);
    return libdeflate_deflate_compress(deflater, samples, sizeof samples, packed, sizeof packed);
}

lp_status lp_zip_pack(lp_bytes data, bool try_deflate, lp_packing *packing, lp_buffer *out,
                      lp_error *err) {
    *packing = (lp_packing){data.size, libdeflate_crc32(0, data.data, data.size), LP_STORED};
    if (!try_deflate || !data.size)
        return lp_buffer_append(out, data.data, data.size, err);
    LP_TRY(lp_buffer_reserve(out, data.size, err));
    struct libdeflate_compressor *deflater =
        libdeflate_alloc_compressor(data.size <= SMALL_ENTRY ? 6 : 1);
    if (!deflater)
        return lp_fail_memory(err);
    size_t size = 0;
    if (is_worth_deflating(deflater, data))
        size = libdeflate_deflate_compress(deflater, data.data, data.size, out->data + out->size,
                                           data.size - 1);
    libdeflate_free_compressor(deflater);
    if (!size)
        return lp_buffer_append(out, data.data, data.size, err);
    packing->method = LP_DEFLATED;
    out->size += size;
    return LP_OK;
}

/* A name in a Windows code page keeps its bytes, and must not be marked as UTF-8. */
static lp_status flags_for(const char *name, unsigned *flags, lp_error *err) {
    const char *rest = name;
    while (*rest > 0 && *rest < 127)
        rest++;
    json_t *text = *rest ? lp_json_text(name) : json_null();
    if (!text)
        return lp_fail_memory(err);
    *flags = *rest && strcmp(json_string_value(text), name) == 0 ? NAME_IS_UTF8 : 0;
    json_decref(text);
    return LP_OK;
}

/* The local header, or the directory's record if `offset` is given. */
static void describe(record *out, const char *name, unsigned flags, lp_packing packing,
                     uint64_t packed_size, const uint64_t *offset) {
    bool wide = LP_MAX(packing.size, packed_size) >= UINT32_MAX;
    bool far = offset && *offset >= UINT32_MAX;
    unsigned extra = (wide ? 16 : 0) + (far ? 8 : 0);
    size_t length = strlen(name);
    out->size = 0;
    put(out, 4, offset ? 0x02014B50 : 0x04034B50);
    if (offset)
        put(out, 2, MADE_ON_UNIX | VERSION_ZIP64);
    put(out, 2, extra ? VERSION_ZIP64 : VERSION);
    put(out, 2, flags);
    put(out, 2, packing.method);
    put(out, 4, FIXED_DATE << 16);
    put(out, 4, packing.crc);
    put(out, 4, wide ? UINT32_MAX : packed_size);
    put(out, 4, wide ? UINT32_MAX : packing.size);
    put(out, 2, length);
    put(out, 2, extra ? 4 + extra : 0);
    if (offset) {
        put(out, 6, 0); /* comment, disk, internal attributes */
        put(out, 4, (length && name[length - 1] == '/' ? 040755U : 0100644U) << 16);
        put(out, 4, LP_MIN(*offset, UINT32_MAX));
    }
    memcpy(out->bytes + out->size, name, length);
    out->size += length;
    if (extra)
        put(out, 4, extra << 16 | 1);
    if (wide) {
        put(out, 8, packing.size);
        put(out, 8, packed_size);
    }
    if (far)
        put(out, 8, *offset);
}

lp_status lp_zip_add(lp_zip *zip, const char *name, uint32_t rank, lp_packing packing,
                     lp_bytes packed, lp_error *err) {
    record header;
    unsigned flags;
    LP_TRY(flags_for(name, &flags, err));
    describe(&header, name, flags, packing, packed.size, &zip->output->size);
    place where = {zip->records.size, header.size, rank};
    LP_TRY(lp_buffer_append(&zip->records, header.bytes, header.size, err));
    LP_TRY(lp_buffer_append(&zip->places, &where, sizeof where, err));
    describe(&header, name, flags, packing, packed.size, NULL);
    LP_TRY(lp_output_append(zip->output, header.bytes, header.size, err));
    return lp_output_append(zip->output, packed.data, packed.size, err);
}

static int compare_places(const void *first, const void *second) {
    const place *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank ? 1 : -1) : (a->at > b->at) - (a->at < b->at);
}

static void describe_end(record *out, uint64_t count, uint64_t start, uint64_t size) {
    out->size = 0;
    if (count >= UINT16_MAX || start + size >= UINT32_MAX) {
        put(out, 4, 0x06064B50);
        put(out, 8, 44);
        put(out, 4, VERSION_ZIP64 << 16 | VERSION_ZIP64);
        put(out, 8, 0); /* disks */
        put(out, 8, count);
        put(out, 8, count);
        put(out, 8, size);
        put(out, 8, start);
        put(out, 8, 0x07064B50);
        put(out, 8, start + size);
        put(out, 4, 1);
    }
    put(out, 8, 0x06054B50);
    put(out, 2, LP_MIN(count, UINT16_MAX));
    put(out, 2, LP_MIN(count, UINT16_MAX));
    put(out, 4, LP_MIN(size, UINT32_MAX));
    put(out, 4, LP_MIN(start, UINT32_MAX));
    put(out, 2, 0);
}

lp_status lp_zip_finish(lp_zip *zip, lp_error *err) {
    place *places = (place *)zip->places.data;
    size_t count = zip->places.size / sizeof *places, size = zip->records.size;
    lp_sort(places, count, sizeof *places, compare_places);
    record end;
    describe_end(&end, count, zip->output->size, size);
    LP_TRY(lp_buffer_reserve(&zip->records, size + end.size, err));
    uint8_t *sorted = zip->records.data + size, *next = sorted;
    for (size_t i = 0; i < count; i++) {
        memcpy(next, zip->records.data + places[i].at, places[i].size);
        next += places[i].size;
    }
    memcpy(next, end.bytes, end.size);
    return lp_output_append(zip->output, sorted, size + end.size, err);
}

void lp_zip_release(lp_zip *zip) {
    lp_buffer_release(&zip->records);
    lp_buffer_release(&zip->places);
}
