/* The run codings of Chitu, Anycubic and Creality, with every set of vector instructions. */
#include <stdlib.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/chitu/runs.h"
#include "codecs/common/planes.h"
#include "codecs/creality/columns.h"
#include "tests/codecs/support/handmade.h"

typedef enum { SEVEN_BIT, REPEATS, PW0, PLANE, COLUMNS, CODING_COUNT } coding;

static void stored_greys(coding which, uint8_t *stored) {
    for (int grey = 0; grey < 256; grey++)
        stored[grey] = (uint8_t)(which == PLANE ? grey >= 100 : grey);
    if (which == SEVEN_BIT)
        lp_seven_bit_stored_greys(stored);
    if (which == REPEATS)
        lp_repeats_stored_greys(stored);
    if (which == PW0)
        lp_pw0_stored_greys(stored);
}

static void release_all(lp_buffer *buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        lp_buffer_release(&buffers[i]);
}

static lp_buffer encode(coding which, lp_simd_level simd, const lp_layer *layer) {
    const struct lp_codec_simd *coders = test_simd(simd)->codecs;
    lp_buffer out = {0}, scratch[4] = {0};
    uint32_t lit;
    ASSERT_OK(which == SEVEN_BIT ? coders->seven_bit_encode(test_simd(simd), layer, &out, &err)
              : which == REPEATS ? coders->repeats_encode(layer, &out, &err)
              : which == PW0     ? lp_pw0_encode(test_simd(simd), layer, false, &out, &lit, &err)
              : which == PLANE   ? lp_plane_encode(test_simd(simd), layer, 100, &out, &lit, &err)
                                 : coders->columns_encode(layer, scratch, &out, &err));
    release_all(scratch, LP_COUNT(scratch));
    return out;
}

static lp_status decode(coding which, lp_simd_level simd, lp_bytes given, uint32_t width,
                        uint32_t height, lp_buffer *out) {
    uint8_t *padded = calloc(1, given.size + LP_READ_PADDING);
    cr_assert_not_null(padded);
    lp_bytes data = {given.size ? memcpy(padded, given.data, given.size) : padded, given.size};
    lp_buffer scratch[3] = {0};
    const struct lp_codec_simd *coders = test_simd(simd)->codecs;
    lp_sink sink;
    size_t used;
    ASSERT_OK(lp_sink_start(&sink, test_simd(simd), out, width, height, 0, &err));
    lp_status status = which == SEVEN_BIT ? coders->seven_bit_decode(data, &sink, NULL)
                       : which == REPEATS ? coders->repeats_decode(data, &sink, NULL)
                       : which == PW0     ? lp_pw0_read(data, &sink, &used, NULL)
                       : which == PLANE
                           ? lp_plane_read(data, &sink, NULL)
                           : coders->columns_decode(data, width, height, scratch, out, NULL);
    if (status == LP_OK && which != COLUMNS)
        status = lp_sink_finish(&sink, NULL, NULL);
    release_all(scratch, LP_COUNT(scratch));
    free(padded);
    return status;
}

static void check_round_trip(coding which, const lp_layer *layer, const lp_layer *wanted,
                             uint32_t seed) {
    lp_buffer plain = encode(which, LP_PLAIN, layer);
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        lp_buffer bytes = encode(which, simd, layer), got = {0};
        cr_assert(bytes.size == plain.size && memcmp(bytes.data, plain.data, plain.size) == 0,
                  "coding %d, level %d, seed %u", which, simd, seed);
        lp_status status =
            decode(which, simd, lp_buffer_bytes(&bytes), layer->width, layer->height, &got);
        cr_assert(status == LP_OK && lp_layer_equal(lp_layer_in(&got), wanted),
                  "coding %d, level %d, seed %u", which, simd, seed);
        lp_buffer_release(&bytes);
        lp_buffer_release(&got);
    }
    lp_buffer_release(&plain);
}

/* Lengths lie on both sides of every limit that a coding has. */
static void fill_awkwardly(test_dice *dice, uint8_t *pixels, size_t size) {
    static const int32_t limits[] = {2, 2, 2, 15, 15, 120, 125, 127, 250, 4095, 8190, 16380, 16383};
    int32_t most = test_roll(dice, 0, 2) * 6;
    for (size_t at = 0, length; at < size; at += length) {
        int32_t shade = test_roll(dice, 0, 2), limit = limits[test_roll(dice, 0, most)];
        length = (size_t)limit + (size_t)test_roll(dice, 0, 2) - 1;
        memset(pixels + at, shade == 2 ? test_roll(dice, 0, 255) : 255 * shade,
               LP_MIN(length, size - at));
    }
}

Test(run_codings, layers_come_back_with_every_set_of_instructions) {
    for (uint32_t seed = 0; seed < test_seeds(60); seed++) {
        test_dice dice = {seed};
        static const uint32_t widths[] = {1, 63, 64, 65, 333, 4096, 4097, 16384};
        uint32_t width = widths[seed % LP_COUNT(widths)];
        uint32_t height = (uint32_t)test_roll(&dice, 1, (int32_t)LP_MIN(70000 / width, 8192));
        test_stack stack = test_stack_random(&dice, width, height, 2);
        uint8_t *pixels = stack.pixels, *kept = test_pixel(&stack, 0, 0, 1), stored[256];
        if (seed % 3)
            fill_awkwardly(&dice, pixels, (size_t)width * height);
        lp_buffer layer = {0}, wanted = {0};
        ASSERT_OK(test_layer_from_pixels(&layer, pixels, width, height, width, &err));
        for (coding which = 0; which < CODING_COUNT; which++) {
            stored_greys(which, stored);
            for (size_t i = 0; i < (size_t)width * height; i++)
                kept[i] = stored[pixels[i]];
            ASSERT_OK(test_layer_from_pixels(&wanted, kept, width, height, width, &err));
            check_round_trip(which, lp_layer_in(&layer), lp_layer_in(&wanted), seed);
        }
        lp_buffer_release(&layer);
        lp_buffer_release(&wanted);
        free(stack.pixels);
    }
}

Test(run_codings, the_largest_plain_layers_come_back) {
    for (coding which = 0; which < CODING_COUNT; which++) {
        lp_buffer layer = {0};
        uint32_t width = which == COLUMNS ? LP_LINE_MAX_WIDTH : LP_MAX_SIDE;
        uint32_t height = which == COLUMNS ? LP_LINE_MAX_HEIGHT : LP_MAX_SIDE;
        ASSERT_OK(lp_layer_flat(&layer, width, height, which == PLANE ? 0 : 255, &err));
        check_round_trip(which, lp_layer_in(&layer), lp_layer_in(&layer), 0);
        lp_buffer_release(&layer);
    }
}

Test(run_codings, random_bytes_read_alike_with_every_set_of_instructions) {
    for (uint32_t seed = 0; seed < test_seeds(200); seed++) {
        test_dice dice = {seed};
        uint8_t bytes[600];
        size_t size = 6 * (size_t)test_roll(&dice, 0, 100);
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)test_roll(&dice, 0, seed % 2 ? 255 : 0x8F);
        for (coding which = 0; which < CODING_COUNT; which++) {
            lp_buffer plain = {0}, fast = {0};
            lp_status status = decode(which, LP_PLAIN, (lp_bytes){bytes, size}, 2000, 400, &plain);
            cr_assert_eq(decode(which, lp_simd_best(), (lp_bytes){bytes, size}, 2000, 400, &fast),
                         status);
            cr_assert(status != LP_OK || lp_layer_equal(lp_layer_in(&plain), lp_layer_in(&fast)),
                      "coding %d, seed %u", which, seed);
            lp_buffer_release(&plain);
            lp_buffer_release(&fast);
        }
    }
}

static void check_example(coding which, const char *bytes, size_t size, uint32_t width,
                          uint32_t height, const uint8_t *pixels) {
    lp_buffer got = {0}, wanted = {0};
    ASSERT_OK(test_layer_from_pixels(&wanted, pixels, width, height, width, &err));
    cr_assert_eq(decode(which, lp_simd_best(), (lp_bytes){bytes, size}, width, height, &got),
                 LP_OK);
    cr_assert(lp_layer_equal(lp_layer_in(&got), lp_layer_in(&wanted)), "coding %d", which);
    lp_buffer_release(&got);
    lp_buffer_release(&wanted);
}

Test(run_codings, known_examples_read_right) {
    check_example(SEVEN_BIT, "\x80\x03\x40\xFF\x02", 5, 7, 1,
                  (uint8_t[]){0, 0, 0, 129, 255, 255, 0});
    check_example(SEVEN_BIT, "\xFF\xE0\0\0\x01\xFF\xC0\0\x01\x81\0", 11, 1, 2,
                  (uint8_t[]){255, 255});
    check_example(PW0, "\x00\x03\xF0\x02\x82", 5, 7, 1, (uint8_t[]){0, 0, 0, 255, 255, 136, 136});
    check_example(REPEATS, "\x01\xFC\x00\x02\x83", 5, 2, 3, (uint8_t[]){0, 255, 255, 255, 7, 0});
    /* Rows 0 to 2 of column 1, and row 1 again on top. */
    check_example(COLUMNS, "\0\0\0\x80\x01\xFF\0\x08\0\x40\x01\x09", 12, 2, 3,
                  (uint8_t[]){0, 255, 0, 9, 0, 255});
    cr_assert_eq(lp_pw0_checksum((lp_bytes){"123456789", 9}), 0x3740);
}

Test(run_codings, a_bad_or_missing_length_is_an_error) {
    lp_buffer got = {0};
    cr_assert_eq(decode(SEVEN_BIT, LP_PLAIN, (lp_bytes){"\x80\xF0\0\0\x01", 5}, 9, 9, &got),
                 LP_ERR_CORRUPT);
    cr_assert_eq(decode(SEVEN_BIT, LP_PLAIN, (lp_bytes){"\x80\x80", 2}, 9, 9, &got),
                 LP_ERR_CORRUPT);
    lp_buffer_release(&got);
}
