/* Streams that match only at distance 1, which codecs/png/speculative.c decodes, against zlib. */
#include <stdlib.h>
#include <zlib.h>

#include "codecs/png/blocks.h"
#include "codecs/png/unfilter.h"
#include "tests/codecs/support/archives.h"

enum { RAW = -MAX_WBITS };

static lp_buffer scratch[2], layer, wanted;

static void tear_down(void) {
    lp_buffers_release(scratch, LP_COUNT(scratch));
    lp_buffer_release(&layer);
    lp_buffer_release(&wanted);
}

TestSuite(png_speculative, .fini = tear_down);

static size_t size_of(const lp_png_layout *layout) {
    return (size_t)(layout->width + 1) * layout->height;
}

/* Unfiltered rows. Runs of random greys, of which some are rare enough for long codes, alternate
 * with patterns and with black, in which decoders may never meet. */
static uint8_t *random_rows(test_dice *dice, const lp_png_layout *layout) {
    size_t size = size_of(layout);
    uint8_t *rows = calloc(size, 1);
    for (size_t at = 0, stop; at < size; at = stop) {
        int32_t kind = test_roll(dice, 0, 3), length = test_roll(dice, 400, 900);
        stop = at + (size_t)test_roll(dice, 1, (int32_t)size / 2 + 1);
        stop = LP_MIN(stop, size);
        for (int grey = 0; kind > 0 && at < stop; at += (size_t)length) {
            if (kind > 1) {
                length = test_roll(dice, 1, test_roll(dice, 0, 1) ? 4 : 2000);
                grey = test_roll(dice, 0, test_roll(dice, 0, 20) ? 3 : 255);
            }
            memset(rows + at, grey ^= 255, LP_MIN((size_t)length, stop - at));
        }
    }
    for (size_t y = 0; y < layout->height; y++)
        rows[y * (layout->width + 1)] = LP_FILTER_NONE;
    return rows;
}

/* The less memory zlib has, the shorter are its blocks. The stream has no more than its padding. */
static lp_bytes deflate_runs(test_dice *dice, uint8_t *rows, size_t size) {
    enum { ROOM = 1 << 18 };
    static uint8_t packed[ROOM];
    z_stream zlib = {.next_in = rows, .avail_in = size, .next_out = packed, .avail_out = ROOM};
    cr_assert_eq(deflateInit2(&zlib, 6, Z_DEFLATED, RAW, test_roll(dice, 4, 9), Z_RLE), Z_OK);
    cr_assert_eq(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    uint8_t *stream = test_alloc(zlib.total_out + LP_INFLATE_PADDING);
    return (lp_bytes){memcpy(stream, packed, zlib.total_out), zlib.total_out};
}

static bool zlib_fills(lp_bytes stream, uint8_t *rows, size_t size) {
    z_stream zlib = {(uint8_t *)stream.data, stream.size, .next_out = rows, .avail_out = size};
    cr_assert_eq(inflateInit2(&zlib, RAW), Z_OK);
    inflate(&zlib, Z_NO_FLUSH);
    inflateEnd(&zlib);
    return !zlib.avail_out;
}

static void want(const uint8_t *rows, const lp_png_layout *layout) {
    lp_unfilter unfilter;
    ASSERT_OK(lp_unfilter_start(&unfilter, test_best_simd(), layout, NULL, scratch, &wanted, &err));
    for (const uint8_t *row = rows; unfilter.y < layout->height; row += layout->width + 1) {
        static uint8_t padded[LP_MAX_SIDE + LP_CUT_PADDING];
        memcpy(padded, row + 1, layout->width);
        ASSERT_OK(lp_unfilter_row(&unfilter, row[0], padded, &err));
    }
}

static bool inflates_as_runs(lp_simd_level simd, lp_bytes stream, const lp_png_layout *layout) {
    lp_unfilter rows;
    ASSERT_OK(lp_unfilter_start(&rows, test_simd(simd), layout, NULL, scratch, &layer, &err));
    ASSERT_OK(test_simd(simd)->codecs->inflate_sparse(stream, &rows, &scratch[1], &err));
    return rows.y == layout->height;
}

Test(png_speculative, runs_patterns_and_black_are_inflated_as_runs) {
    for (uint32_t seed = 0; seed < test_seeds(40); seed++) {
        test_dice dice = {seed};
        lp_png_layout layout = {test_roll(&dice, 500, LP_MAX_SIDE),
                                test_roll(&dice, 1, seed % 4 ? 60 : 1000), 1, LP_PNG_UNPACKED};
        uint8_t *rows = random_rows(&dice, &layout);
        lp_bytes stream = deflate_runs(&dice, rows, size_of(&layout));
        want(rows, &layout);
        free(rows);
        for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++)
            cr_assert(inflates_as_runs(simd, stream, &layout) &&
                          lp_layer_equal(lp_layer_in(&layer), lp_layer_in(&wanted)),
                      "seed %u, level %d", seed, simd);
    }
}

/* A changed bit may make a match at distance 2, to which zlib gives the other code. It may also
 * make a filter of any grey, so only the first row is read. */
Test(png_speculative, a_changed_bit_gives_what_zlib_gives_and_a_cut_stream_is_given_up) {
    const lp_png_layout made = {LP_MAX_SIDE, 2, 1, LP_PNG_UNPACKED};
    const lp_png_layout layout = {LP_MAX_SIDE, 1, 1, LP_PNG_UNPACKED};
    for (uint32_t seed = 0; seed < test_seeds(20); seed++) {
        test_dice dice = {seed};
        uint8_t *rows = calloc(size_of(&made), 1);
        for (size_t at = 1, length; at + 60 < size_of(&made); at += length) {
            length = (size_t)test_roll(&dice, 1, 60);
            memset(rows + at, test_roll(&dice, 0, 4), length);
        }
        lp_bytes stream = deflate_runs(&dice, rows, size_of(&made));
        for (int attempt = 0; attempt < 40; attempt++) {
            /* The header is spared, since zlib refuses codes that are merely incomplete. */
            uint8_t *byte = (uint8_t *)stream.data + test_roll(&dice, 60, 400);
            uint8_t change = (uint8_t)(1 << test_roll(&dice, 0, 7));
            lp_bytes cut = {stream.data, (size_t)test_roll(&dice, 1, (int32_t)stream.size / 3)};
            *byte ^= change;
            bool is_sound = zlib_fills(stream, rows, size_of(&layout));
            if (is_sound)
                want(rows, &layout);
            for (lp_simd_level simd = LP_PLAIN; is_sound && simd <= lp_simd_best(); simd++)
                cr_assert(inflates_as_runs(simd, stream, &layout) &&
                              lp_layer_equal(lp_layer_in(&layer), lp_layer_in(&wanted)),
                          "seed %u, attempt %d, level %d", seed, attempt, simd);
            *byte ^= change;
            cr_assert_not(inflates_as_runs(lp_simd_best(), cut, &layout), "seed %u", seed);
        }
        free(rows);
    }
}
