/* Our inflate against libdeflate's, and our PNG reader against libpng. */
#include <libdeflate.h>
#include <string.h>

#include "codecs/png/inflate.h"
#include "codecs/png/unusual.h"
#include "tests/fuzz/support/fuzz.h"

enum { MOST_INFLATED = 300 << 10, MOST_PIXELS = 1 << 18, HEADER_BYTES = 13 };
enum { FILE_COPY = 2, LAYER, OTHER, WRITTEN, BUFFER_COUNT };

/* Streams that libdeflate refuses must only do no harm. */
static void inflate_both_ways(const fuzz_case *test) {
    static const uint8_t padding[LP_INFLATE_PADDING];
    static uint8_t wanted[MOST_INFLATED];
    size_t size = 0, step = 1 + (size_t)(test->choice / FUZZ_PNG_MODES) * 97;
    struct libdeflate_decompressor *peer = libdeflate_alloc_decompressor();
    bool is_sound = libdeflate_deflate_decompress(peer, test->input.data, test->input.size, wanted,
                                                  sizeof wanted, &size) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(peer);
    size = is_sound ? size : sizeof wanted;
    step = LP_MAX(step, size / 512);
    lp_buffer stream = {0}, window = {0};
    lp_buffer_reserve(&stream, test->input.size + sizeof padding, NULL);
    fuzz_append(&stream, test->input.data, test->input.size);
    fuzz_append(&stream, padding, sizeof padding);
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        lp_inflater inflater;
        test_simd(simd)->codecs->inflate_start(&inflater, (lp_bytes){stream.data, test->input.size},
                                               step, &window, NULL);
        for (size_t at = 0; at < size; at += step) {
            const uint8_t *got =
                test_simd(simd)->codecs->inflate_take(&inflater, LP_MIN(step, size - at));
            if (!got)
                break; /* libdeflate also takes some streams that the standard forbids */
            FUZZ_REQUIRE(!is_sound || memcmp(got, wanted + at, LP_MIN(step, size - at)) == 0,
                         "inflate differs from libdeflate after %zu bytes", at);
        }
    }
    lp_buffer_release(&stream);
    lp_buffer_release(&window);
}

static void append_number(lp_buffer *file, unsigned bytes, lp_order order, uint64_t value) {
    uint8_t number[8];
    lp_store(number, bytes, order, value);
    fuzz_append(file, number, bytes);
}

/* The rows go in one stored block. The chunks' CRCs are left for seal_chunks(). */
static void frame_rows(lp_bytes input, lp_buffer *file) {
    const uint8_t *rows = (const uint8_t *)input.data + HEADER_BYTES;
    size_t size = LP_MIN(input.size - HEADER_BYTES, UINT16_MAX);
    fuzz_append(file, LP_PNG_SIGNATURE "\0\0\0\15IHDR", 16);
    fuzz_append(file, input.data, HEADER_BYTES);
    append_number(file, 8, LP_BIG, size + 11);
    fuzz_append(file, "IDAT\x78\x01\x01", 7);
    append_number(file, 4, LP_LITTLE, size | ~size << 16);
    fuzz_append(file, rows, size);
    append_number(file, 4, LP_BIG, libdeflate_adler32(1, rows, size));
    fuzz_append(file, "CRC.\0\0\0\0IENDCRC.", 16);
}

static void seal_chunks(lp_buffer *file) {
    for (size_t at = LP_PNG_FIRST_CHUNK, size; at + LP_CHUNK_FRAME <= file->size;
         at += LP_CHUNK_FRAME + size) {
        size = lp_png_load(file->data + at);
        if (at + LP_CHUNK_FRAME + size <= file->size)
            lp_png_store(file->data + at + LP_CHUNK_DATA + size,
                         libdeflate_crc32(0, file->data + at + LP_CHUNK_TYPE, 4 + size));
    }
}

static lp_status read_layer(lp_simd_level simd, lp_bytes file, const lp_png_layout *layout,
                            lp_buffer *own, lp_buffer *layer) {
    own[0].size = own[1].size = 0;
    lp_buffer_release(&own[FILE_COPY]);
    fuzz_append(&own[FILE_COPY], file.data, file.size);
    LP_TRY(lp_png_read_layer(test_simd(simd), &own[FILE_COPY], layout, NULL, own, layer, NULL));
    fuzz_require_sound(lp_layer_in(layer), layout->width, layout->height);
    return LP_OK;
}

static void read_every_way(lp_bytes file, const lp_png_layout *layout, lp_buffer *own) {
    lp_status status = read_layer(LP_PLAIN, file, layout, own, &own[LAYER]);
    const lp_layer *layer = lp_layer_in(&own[LAYER]);
    for (lp_simd_level simd = LP_V128; simd <= lp_simd_best(); simd++)
        FUZZ_REQUIRE(read_layer(simd, file, layout, own, &own[OTHER]) == status &&
                         (status != LP_OK || lp_layer_equal(layer, lp_layer_in(&own[OTHER]))),
                     "a PNG reads otherwise with instruction set %d", simd);
    if (status != LP_OK)
        return;
    lp_unfilter rows;
    own[0].size = own[1].size = 0;
    if (lp_unfilter_start(&rows, test_simd(LP_PLAIN), layout, NULL, &own[0], &own[OTHER], NULL) ==
            LP_OK &&
        lp_png_read_unusual(file, &rows, &own[1], NULL) == LP_OK)
        FUZZ_REQUIRE(lp_layer_equal(layer, lp_layer_in(&own[OTHER])), "libpng reads otherwise");
    own[0].size = own[1].size = 0;
    FUZZ_REQUIRE(lp_png_write_layer(layer, layout, own, &own[WRITTEN], NULL) == LP_OK &&
                     read_layer(lp_simd_best(), lp_buffer_bytes(&own[WRITTEN]), layout, own,
                                &own[OTHER]) == LP_OK &&
                     lp_layer_equal(layer, lp_layer_in(&own[OTHER])),
                 "a PNG does not read back as it was written");
}

static void read_png(const fuzz_case *test, lp_buffer *file) {
    lp_png_layout layout;
    seal_chunks(file);
    uint32_t crc = libdeflate_crc32(0, file->data, file->size);
    FUZZ_REQUIRE(lp_png_sums_agree(file, &crc), "right checksums are refused");
    if (lp_png_peek(lp_buffer_bytes(file), &layout, NULL) != LP_OK || !layout.width ||
        !layout.height || layout.width > LP_MAX_SIDE / 3 || layout.height > LP_MAX_SIDE ||
        layout.width * layout.height > MOST_PIXELS)
        return;
    unsigned variant = test->choice / FUZZ_PNG_MODES;
    if (layout.channels >= 3 && variant % 3) {
        layout.packing = variant % 3;
        layout.width = 3 * layout.width - variant / 3 % 3;
    }
    lp_buffer own[BUFFER_COUNT] = {0};
    lp_preview preview = {0};
    read_every_way(lp_buffer_bytes(file), &layout, own);
    if (variant >= 64)
        lp_png_read_preview(lp_buffer_bytes(file), &preview, NULL);
    lp_buffer_release(&preview.rgb);
    fuzz_release(own, BUFFER_COUNT);
}

void fuzz_png(const fuzz_case *test) {
    unsigned mode = test->choice % FUZZ_PNG_MODES;
    if (mode == FUZZ_DEFLATE) {
        inflate_both_ways(test);
        return;
    }
    lp_buffer file = {0};
    if (mode == FUZZ_PNG_ROWS && test->input.size >= HEADER_BYTES)
        frame_rows(test->input, &file);
    else
        fuzz_append(&file, test->input.data, test->input.size);
    read_png(test, &file);
    lp_buffer_release(&file);
}
