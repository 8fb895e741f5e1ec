/* The vector code that codecs share, at every level that this processor has, against plain loops.
 */
#include <libdeflate.h>
#include <stdlib.h>

#include "codecs/common/codes.h"
#include "codecs/goo/codes.h"
#include "ops/inspect/crc.h"
#include "tests/support/support.h"

static lp_buffer layer_of(const test_stack *stack) {
    lp_buffer layer = {0};
    ASSERT_OK(test_layer_from_pixels(&layer, stack->pixels, stack->width, stack->height,
                                     stack->width, &err));
    return layer;
}

static test_stack random_layer(test_dice *dice) {
    uint32_t width = (uint32_t)test_roll(dice, 1, test_roll(dice, 0, 3) ? 300 : 4);
    return test_stack_random(dice, width, (uint32_t)test_roll(dice, 1, 120), 1);
}

/* Batches of any size, with empty spans, equal neighbours, and spans of many rows. */
static void feed_sink(test_dice *dice, lp_sink *sink, uint8_t *pixels) {
    int32_t longest = 1 << test_roll(dice, 0, 10), greys = test_roll(dice, 1, 3);
    int32_t empty_odds = test_roll(dice, 0, 1) ? 6 : 400;
    for (uint32_t left = sink->width * sink->height; left;) {
        lp_spans spans;
        uint32_t count = (uint32_t)test_roll(dice, 0, LP_SPAN_BATCH + LP_SPAN_SLACK);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t length =
                test_roll(dice, 0, empty_odds) ? (uint32_t)test_roll(dice, 1, longest) : 0;
            spans.length[i] = length = LP_MIN(length, left);
            spans.grey[i] = (uint8_t)(85 * test_roll(dice, 0, greys));
            memset(pixels, spans.grey[i], length);
            pixels += length;
            left -= length;
        }
        ASSERT_OK(lp_sink_put(sink, &spans, count, &err));
    }
}

Test(spans, the_sink_builds_the_layer_of_its_pixels) {
    for (uint32_t seed = 0; seed < test_seeds(300); seed++) {
        test_dice dice = {seed};
        test_stack stack = random_layer(&dice);
        lp_buffer got = {0};
        lp_sink sink;
        ASSERT_OK(lp_sink_start(&sink, test_simd(seed % (lp_simd_best() + 1)), &got, stack.width,
                                stack.height, 0, &err));
        feed_sink(&dice, &sink, stack.pixels);
        lp_buffer wanted = layer_of(&stack);
        cr_assert(lp_layer_equal(lp_layer_in(&got), lp_layer_in(&wanted)), "seed %u", seed);
        cr_assert_eq(got.size, wanted.size, "seed %u", seed);
        cr_assert_eq(lp_sink_put(&sink, &(lp_spans){.length = {1}}, 1, NULL), LP_ERR_CORRUPT);
        lp_buffer_release(&got);
        lp_buffer_release(&wanted);
        free(stack.pixels);
    }
}

Test(spans, lengths_that_overflow_are_refused) {
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++)
        for (int bits = 21; bits < 32; bits++) {
            lp_buffer layer = {0};
            lp_sink sink;
            lp_spans spans;
            for (uint32_t i = 0; i < LP_SPAN_BATCH; i++) {
                spans.length[i] = 1U << bits;
                spans.grey[i] = (uint8_t)i;
            }
            ASSERT_OK(
                lp_sink_start(&sink, test_simd(simd), &layer, LP_MAX_SIDE, LP_MAX_SIDE, 0, &err));
            cr_assert_eq(lp_sink_put(&sink, &spans, LP_SPAN_BATCH, NULL), LP_ERR_CORRUPT);
            lp_buffer_release(&layer);
        }
}

Test(spans, the_cursor_gives_the_longest_spans_of_each_level) {
    for (uint32_t seed = 0; seed < test_seeds(300); seed++) {
        test_dice dice = {seed};
        test_stack stack = random_layer(&dice);
        lp_buffer layer = layer_of(&stack);
        uint8_t levels[256];
        int shift = test_roll(&dice, 0, 8);
        for (int grey = 0; grey < 256; grey++)
            levels[grey] = (uint8_t)(grey >> shift);
        lp_span_cursor cursor = lp_spans_start(test_simd(seed % (lp_simd_best() + 1)),
                                               lp_layer_in(&layer), shift ? levels : NULL);
        lp_spans spans;
        size_t at = 0, area = (size_t)stack.width * stack.height, wrong = 0;
        for (uint32_t count; (count = lp_spans_next(&cursor, &spans));)
            for (uint32_t i = 0; i < count; i++) {
                size_t start = at;
                while (at < area && levels[stack.pixels[at]] == spans.grey[i])
                    at++;
                wrong += at == start || at - start != spans.length[i];
            }
        cr_assert(!wrong && at == area, "seed %u", seed);
        lp_buffer_release(&layer);
        free(stack.pixels);
    }
}

Test(spans, codes_are_found_under_any_rule_of_sizes) {
    enum { MOST = 4000 };
    uint8_t *bytes = test_alloc(MOST + LP_READ_PADDING);
    for (uint32_t seed = 0; seed < test_seeds(150); seed++) {
        test_dice dice = {seed};
        lp_code_sizes sizes;
        int32_t largest = test_roll(&dice, 1, LP_CODE_BYTES), first = test_roll(&dice, 1, largest);
        for (int i = 0; i < 32; i++) {
            sizes.first[i] = (uint8_t)test_roll(&dice, 1, first);
            sizes.second[i / 2] = (uint8_t)test_roll(&dice, 0, largest - first);
        }
        for (int i = 0; i < MOST; i++)
            bytes[i] = (uint8_t)test_roll(&dice, 0, 255);
        const uint8_t *at = bytes, *next = bytes, *end = bytes + test_roll(&dice, 1, MOST);
        for (lp_codes codes; at < end;) {
            uint32_t count =
                lp_codes_split(test_simd(seed % (lp_simd_best() + 1)), &sizes, &at, end, &codes);
            bool same = count > 0 && count <= LP_SPAN_BATCH + LP_SPAN_SLACK;
            for (uint32_t i = 0; i < count; i++) {
                for (int k = 0; k < LP_CODE_BYTES; k++)
                    same &= next < end && codes.byte[k][i] == next[k];
                next +=
                    sizes.first[next[0] >> 3] + (next[0] & 128 ? sizes.second[next[1] >> 4] : 0);
            }
            cr_assert(same && at == next, "seed %u", seed);
        }
    }
}

Test(spans, steps_are_followed_and_kept_in_range) {
    for (uint32_t seed = 0; seed < test_seeds(600); seed++) {
        test_dice dice = {seed};
        uint8_t values[128] = {0}, is_step[128] = {0}, got[128], wanted[128];
        int last = test_roll(&dice, 0, 255), value = last, odds = test_roll(&dice, 1, 30);
        uint32_t count = (uint32_t)test_roll(&dice, 1, 100);
        bool in_range = true;
        for (uint32_t i = 0; i < LP_COUNT(values); i++) {
            is_step[i] = test_roll(&dice, 0, odds) ? 255 : 0;
            int number = is_step[i] ? test_roll(&dice, -15, 15) : test_roll(&dice, 0, 255);
            values[i] = (uint8_t)number;
            value = is_step[i] ? value + number : number;
            wanted[i] = (uint8_t)value;
            in_range &= i >= count || value == wanted[i];
        }
        bool said = test_simd(seed % (lp_simd_best() + 1))
                        ->codecs->follow_steps(values, is_step, count, (uint8_t)last, got);
        cr_assert(said == in_range && memcmp(got, wanted, count) == 0, "seed %u", seed);
    }
}

/* Decodes `size` bytes at a time, as the reader does. `top` is 0 for V3.0. */
static void decode_goo_in_pieces(lp_bytes bytes, size_t size, uint32_t top, lp_sink *sink) {
    const struct lp_codec_simd *coders = sink->simd->codecs;
    lp_code_piece piece = lp_all_codes(bytes);
    for (const uint8_t *end = piece.end; piece.at < end;) {
        piece.end = piece.at + LP_MIN(size, (size_t)(end - piece.at));
        piece.overhang = LP_MIN((size_t)(end - piece.end), (size_t)LP_CODE_BYTES);
        ASSERT_OK(top ? coders->goo5_decode(&piece, top, sink, &err)
                      : coders->goo3_decode(&piece, sink, &err));
    }
}

Test(spans, goo_steps_go_on_from_the_piece_before) {
    enum { TIMES = 40, WIDTH = 7 };
    /* The codes: two pixels of grey 100 in the longest form, then one pixel that is 3 brighter,
     * three that are 9 darker, and one that is 1 brighter. */
    static const uint8_t row[] = {0x72, 100, 0, 0, 0, 0x83, 0xB9, 3, 0x81};
    static const uint8_t greys[WIDTH] = {100, 100, 103, 94, 94, 94, 95};
    uint8_t codes[TIMES * sizeof row + LP_READ_PADDING] = {0}, pixels[TIMES * WIDTH];
    for (size_t y = 0; y < TIMES; y++) {
        memcpy(codes + y * sizeof row, row, sizeof row);
        memcpy(pixels + y * WIDTH, greys, WIDTH);
    }
    lp_buffer wanted = {0}, got = {0};
    ASSERT_OK(test_layer_from_pixels(&wanted, pixels, WIDTH, TIMES, WIDTH, &err));
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++)
        for (size_t size = 1; size <= TIMES * sizeof row; size++) {
            lp_sink sink;
            ASSERT_OK(lp_sink_start(&sink, test_simd(simd), &got, WIDTH, TIMES, 0, &err));
            decode_goo_in_pieces((lp_bytes){codes, TIMES * sizeof row}, size, 0, &sink);
            cr_assert(sink.y == TIMES && lp_layer_equal(lp_layer_in(&got), lp_layer_in(&wanted)),
                      "pieces of %zu", size);
        }
    lp_buffer_release(&wanted);
    lp_buffer_release(&got);
}

/* `top` is 0 for V3.0. */
static void assert_goo_codes_return(const lp_layer *layer, uint32_t top, uint32_t seed) {
    uint8_t levels[256];
    for (uint32_t grey = 0; grey < 256; grey++)
        levels[grey] = lp_goo5_level(grey, top);
    lp_buffer codes[LP_AVX512 + 1] = {0}, back = {0};
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        const struct lp_codec_simd *coders = test_simd(simd)->codecs;
        lp_span_cursor cursor = lp_spans_start(test_simd(simd), layer, top ? levels : NULL);
        ASSERT_OK((top ? coders->goo5_encode : coders->goo3_encode)(&cursor, &codes[simd], &err));
        ASSERT_OK(lp_buffer_reserve(&codes[simd], LP_READ_PADDING, &err));
        lp_bytes bytes = lp_buffer_bytes(&codes[simd]);
        cr_assert(bytes.size == codes[0].size && memcmp(bytes.data, codes[0].data, bytes.size) == 0,
                  "seed %u", seed);
        lp_sink sink;
        ASSERT_OK(
            lp_sink_start(&sink, test_simd(simd), &back, layer->width, layer->height, 0, &err));
        decode_goo_in_pieces(bytes, seed % 2 ? seed : SIZE_MAX, top, &sink);
        cr_assert(sink.y == layer->height && lp_layer_equal(lp_layer_in(&back), layer), "seed %u",
                  seed);
    }
    for (size_t i = 0; i < LP_COUNT(codes); i++)
        lp_buffer_release(&codes[i]);
    lp_buffer_release(&back);
}

Test(spans, goo_codes_are_the_same_at_every_level) {
    for (uint32_t seed = 0; seed < test_seeds(180); seed++) {
        test_dice dice = {seed};
        test_stack stack = random_layer(&dice);
        uint32_t top = (1U << seed % 9) - 1;
        for (size_t i = 0; top && i < (size_t)stack.width * stack.height; i++)
            stack.pixels[i] = lp_goo5_grey(lp_goo5_level(stack.pixels[i], top), top);
        lp_buffer layer = layer_of(&stack);
        assert_goo_codes_return(lp_layer_in(&layer), top, seed);
        lp_buffer_release(&layer);
        free(stack.pixels);
    }
}

Test(spans, goo_codes_hold_runs_of_every_length) {
    static const uint8_t greys[] = {0, 109, 255};
    for (uint32_t seed = 0; seed < 30; seed++) {
        test_dice dice = {seed};
        lp_buffer layer = {0};
        lp_sink sink;
        lp_spans spans;
        for (uint32_t i = 0; i < 200; i++) {
            int bits = i == 100 ? (int)seed : test_roll(&dice, 0, 5) * 4;
            spans.length[i] = (1U << bits) + (uint32_t)test_roll(&dice, -1, 2);
            spans.grey[i] = greys[(i + seed) % 3];
        }
        ASSERT_OK(
            lp_sink_start(&sink, test_best_simd(), &layer, LP_MAX_SIDE, LP_MAX_SIDE, 0, &err));
        ASSERT_OK(lp_sink_put(&sink, &spans, 200, &err));
        ASSERT_OK(lp_sink_finish(&sink, NULL, &err));
        assert_goo_codes_return(lp_layer_in(&layer), 0, seed);
        assert_goo_codes_return(lp_layer_in(&layer), 7, seed);
        lp_buffer_release(&layer);
    }
}

Test(spans, the_crc_of_runs_is_that_of_their_pixels) {
    for (uint32_t seed = 0; seed < test_seeds(100); seed++) {
        test_dice dice = {seed};
        test_stack stack = random_layer(&dice);
        lp_buffer layer = layer_of(&stack), scratch = {0};
        uint32_t crc;
        ASSERT_OK(lp_layer_crc32(lp_layer_in(&layer), &scratch, &crc, &err));
        cr_assert_eq(crc, libdeflate_crc32(0, stack.pixels, (size_t)stack.width * stack.height),
                     "seed %u", seed);
        lp_buffer_release(&layer);
        lp_buffer_release(&scratch);
        free(stack.pixels);
    }
}
