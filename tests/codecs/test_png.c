/* PNG layers, against libpng. */
#include <png.h>
#include <stdlib.h>
#include <zlib.h>

#include "codecs/png/chunks.h"
#include "codecs/png/inflate.h"
#include "codecs/png/unfilter.h"
#include "engine/base/picture.h"
#include "tests/codecs/support/archives.h"

/* zlib's strategies. */
enum { RUNS_ONLY = 3, FIXED_CODES = 4 };

static const int colours[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                              PNG_COLOR_TYPE_RGBA};
static lp_buffer scratch[2], file, layer, wanted;

static void tear_down(void) {
    lp_buffer *all[] = {&scratch[0], &scratch[1], &file, &layer, &wanted};
    for (size_t i = 0; i < LP_COUNT(all); i++)
        lp_buffer_release(all[i]);
}

TestSuite(png, .fini = tear_down);

static lp_status read_merging(lp_simd_level simd, lp_bytes png, const lp_png_layout *layout,
                              const uint8_t *alike, lp_error *why) {
    lp_buffer_release(&file);
    ASSERT_OK(lp_buffer_append(&file, png.data, png.size, &err));
    return lp_png_read_layer(test_simd(simd), &file, layout, alike, scratch, &layer, why);
}

static lp_status read_png(lp_simd_level simd, lp_bytes png, const lp_png_layout *layout,
                          lp_error *why) {
    return read_merging(simd, png, layout, NULL, why);
}

static void assert_merges_to(lp_bytes png, const lp_png_layout *layout, const uint8_t *alike,
                             const uint8_t *pixels, uint32_t seed) {
    ASSERT_OK(test_layer_from_pixels(&wanted, pixels, layout->width, layout->height, layout->width,
                                     &err));
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        ASSERT_OK(read_merging(simd, png, layout, alike, &err));
        cr_assert(lp_layer_equal(lp_layer_in(&layer), lp_layer_in(&wanted)), "seed %u, level %d",
                  seed, simd);
    }
}

/* With its greys merged, by a threshold or by another table, and then as it is. */
static void assert_reads_as(lp_bytes png, const lp_png_layout *layout, const uint8_t *pixels,
                            uint32_t seed) {
    size_t count = (size_t)layout->width * layout->height;
    uint8_t alike[256], *merged = malloc(count);
    for (uint32_t grey = 0; grey < 256; grey++)
        alike[grey] = (uint8_t)(seed % 2 ? grey / 50 * 50 : grey < 100 ? 0 : 255);
    for (size_t i = 0; i < count; i++)
        merged[i] = alike[pixels[i]];
    assert_merges_to(png, layout, alike, merged, seed);
    free(merged);
    assert_merges_to(png, layout, NULL, pixels, seed);
}

static lp_png_layout random_layout(test_dice *dice, uint32_t seed) {
    bool large = seed % 16 == 0; /* the window slides, and blocks follow one another */
    lp_png_layout layout = {test_roll(dice, large ? 600 : 1, large ? 1500 : 200),
                            test_roll(dice, large ? 300 : 1, large ? 400 : 40),
                            test_roll(dice, 1, 4), LP_PNG_UNPACKED};
    layout.packing = layout.channels >= 3 ? test_roll(dice, 0, 2) : 0;
    return layout;
}

static uint8_t *samples_of(const uint8_t *pixels, const lp_png_layout *layout) {
    uint32_t width = lp_png_stored_width(layout->width, layout->packing);
    uint8_t *samples = test_alloc((size_t)width * layout->height * layout->channels),
            *next = samples;
    for (size_t y = 0; y < layout->height; y++)
        for (uint32_t x = 0; x < width; x++)
            for (uint32_t c = 0; c < layout->channels; c++) {
                uint32_t column = !layout->packing
                                      ? x
                                      : 3 * x + (layout->packing == LP_PNG_PACKED_BGR ? 2 - c : c);
                bool is_alpha = layout->channels % 2 == 0 && c == layout->channels - 1;
                *next++ = is_alpha                 ? 255
                          : column < layout->width ? pixels[y * layout->width + column]
                                                   : 0;
            }
    return samples;
}

Test(png, what_libpng_writes_is_read_whatever_the_filter_and_coding) {
    for (uint32_t seed = 0; seed < test_seeds(300); seed++) {
        test_dice dice = {seed};
        lp_png_layout layout = random_layout(&dice, seed);
        test_stack stack = test_stack_random(&dice, layout.width, layout.height, 1);
        int filter = test_roll(&dice, 0, 5);
        png_style style = {.colour = colours[layout.channels],
                           .filters = filter < 5 ? PNG_FILTER_NONE << filter : PNG_ALL_FILTERS,
                           .level = test_roll(&dice, 0, 6),
                           .strategy = test_roll(&dice, 0, FIXED_CODES),
                           .interlaced = test_roll(&dice, 0, 7) == 0};
        lp_bytes png =
            png_make(samples_of(stack.pixels, &layout),
                     lp_png_stored_width(layout.width, layout.packing), layout.height, style);
        assert_reads_as(png, &layout, stack.pixels, seed);
        free(stack.pixels);
    }
}

/* Stretches in which every pixel differs from the last, by little or by much, between flat ones. */
Test(png, dithered_rows_are_read_whatever_the_filter) {
    for (uint32_t seed = 0; seed < 20 + test_seeds(100); seed++) {
        test_dice dice = {seed};
        lp_png_layout layout = {test_roll(&dice, 1, 300), test_roll(&dice, 1, 40),
                                seed / 5 % 2 ? 3 : 1, LP_PNG_UNPACKED};
        size_t count = (size_t)layout.width * layout.height;
        uint8_t *pixels = test_alloc(count);
        int32_t greys = seed / 10 % 2 ? 256 : 7, grey = 0;
        for (size_t i = 0; i < count; i++) {
            if (i % layout.width % 100 < 80)
                grey = (grey + test_roll(&dice, 1, greys - 1)) % greys;
            pixels[i] = (uint8_t)grey;
        }
        png_style style = {.colour = colours[layout.channels],
                           .filters = PNG_FILTER_NONE << seed % 5};
        assert_reads_as(png_make(samples_of(pixels, &layout), layout.width, layout.height, style),
                        &layout, pixels, seed);
    }
}

/* Bars with soft edges that drift, a dithered one among them, and stretches of black rows. */
static uint8_t *sparse_pixels(test_dice *dice, uint32_t width, uint32_t height) {
    enum { BARS = 8, WIDEST = 400 };
    uint8_t *pixels = calloc(width, height);
    int32_t places[BARS] = {0};
    for (size_t y = 0; y < height; y++)
        for (size_t bar = 0; bar < BARS && y % 500 > 20; bar++) {
            places[bar] += test_roll(dice, 0, 3) ? 0 : test_roll(dice, -2, 2);
            uint8_t *left = pixels + y * width + width / BARS * bar + abs(places[bar]) % 100;
            size_t length = 1 + WIDEST * bar / BARS;
            for (size_t x = 0; x < length; x++)
                left[x] = bar == 1 ? (uint8_t)(x % (2 + y / 300) * 30) : 255;
            left[length] = (uint8_t)(places[bar] * 17);
        }
    return pixels;
}

/* Large enough for the window of runs to slide. */
Test(png, sparse_layers_are_inflated_as_runs_whatever_the_coding) {
    lp_png_layout layout = {16000, 900, 1, LP_PNG_UNPACKED};
    for (uint32_t seed = 0; seed < test_seeds(6); seed++) {
        test_dice dice = {seed};
        uint8_t *pixels = sparse_pixels(&dice, layout.width, layout.height);
        png_style style = {.filters = PNG_FILTER_NONE << seed % 3,
                           .level = seed % 2 ? 1 : 6,
                           .strategy = seed == 4 ? RUNS_ONLY : 0};
        lp_bytes png = png_make(pixels, layout.width, layout.height, style);
        assert_reads_as(png, &layout, pixels, seed);
        free(pixels);

        /* Reading has gathered the stream in the first chunk, behind zlib's two bytes. */
        size_t start = (size_t)((uint8_t *)memmem(file.data, file.size, "IDAT", 4) - file.data) + 6;
        lp_unfilter rows;
        ASSERT_OK(lp_unfilter_start(&rows, test_simd(LP_PLAIN), &layout, NULL, &scratch[0], &layer,
                                    &err));
        ASSERT_OK(test_simd(LP_PLAIN)->codecs->inflate_sparse(
            (lp_bytes){file.data + start, file.size - start}, &rows, &scratch[1], &err));
        cr_assert_eq(rows.y, layout.height, "seed %u", seed);
    }
}

/* Unfiltered rows, with matches only at distance 1 above row `first_far`. */
static lp_bytes deflate_runs_then_copies(const uint8_t *pixels, const lp_png_layout *layout,
                                         uint32_t first_far) {
    enum { ROOM = 1 << 20, RAW = -MAX_WBITS, MEMORY_LEVEL = 8 };
    uint8_t *stream = test_alloc(ROOM + LP_INFLATE_PADDING), filter = LP_FILTER_NONE;
    z_stream zlib = {.next_out = stream, .avail_out = ROOM};
    cr_assert_eq(deflateInit2(&zlib, 4, Z_DEFLATED, RAW, MEMORY_LEVEL, Z_RLE), Z_OK);
    for (size_t y = 0; y < layout->height; y++) {
        if (y == first_far)
            cr_assert_eq(deflateParams(&zlib, 4, Z_DEFAULT_STRATEGY), Z_OK);
        zlib.next_in = &filter, zlib.avail_in = 1;
        deflate(&zlib, Z_NO_FLUSH);
        zlib.next_in = (uint8_t *)pixels + y * layout->width, zlib.avail_in = layout->width;
        deflate(&zlib, Z_NO_FLUSH);
    }
    cr_assert_eq(deflate(&zlib, Z_FINISH), Z_STREAM_END);
    deflateEnd(&zlib);
    return (lp_bytes){stream, ROOM - zlib.avail_out};
}

Test(png, the_first_far_match_may_come_late) {
    lp_png_layout layout = {16000, 900, 1, LP_PNG_UNPACKED};
    for (uint32_t seed = 0; seed < test_seeds(4); seed++) {
        test_dice dice = {seed};
        uint8_t *pixels = sparse_pixels(&dice, layout.width, layout.height);
        ASSERT_OK(test_layer_from_pixels(&wanted, pixels, layout.width, layout.height, layout.width,
                                         &err));
        uint32_t first_far = seed % 2 ? test_roll(&dice, 0, 800) : test_roll(&dice, 800, 890);
        lp_bytes stream = deflate_runs_then_copies(pixels, &layout, first_far);
        free(pixels);
        for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
            lp_unfilter rows;
            ASSERT_OK(lp_unfilter_start(&rows, test_simd(simd), &layout, NULL, &scratch[0], &layer,
                                        &err));
            ASSERT_OK(test_simd(simd)->codecs->inflate_sparse(stream, &rows, &scratch[1], &err));
            cr_assert(rows.y == layout.height &&
                          lp_layer_equal(lp_layer_in(&layer), lp_layer_in(&wanted)),
                      "seed %u, level %d", seed, simd);
        }
    }
}

/* Stripes are copied from two or three bytes back, which then has a shorter code than distance 1.
 */
Test(png, distance_1_need_not_have_the_first_code) {
    lp_png_layout layout = {400, 20, 1, LP_PNG_UNPACKED};
    uint8_t pixels[400 * 20];
    for (uint32_t seed = 0; seed < test_seeds(10); seed++) {
        test_dice dice = {seed};
        for (size_t at = 0; at < sizeof pixels; at += 40) {
            int32_t grey = test_roll(&dice, 0, 255), step = test_roll(&dice, 1, 80);
            size_t period = at % 400 == 200 ? 1 : 2 + seed % 2;
            for (size_t i = 0; i < 40; i++)
                pixels[at + i] = (uint8_t)(grey + step * (int32_t)(i % period));
        }
        png_style style = {.filters = PNG_FILTER_NONE, .level = 6};
        assert_reads_as(png_make(pixels, layout.width, layout.height, style), &layout, pixels,
                        seed);
    }
}

Test(png, a_stream_that_opens_by_repeating_a_byte_is_not_inflated_as_runs) {
    /* Fixed codes: a match of 3 at distance 1, and the end. */
    const uint8_t stream[3 + LP_INFLATE_PADDING] = {0x03, 0x02, 0x00};
    lp_unfilter rows;
    ASSERT_OK(lp_unfilter_start(&rows, test_simd(LP_PLAIN),
                                &(lp_png_layout){2, 1, 1, LP_PNG_UNPACKED}, NULL, &scratch[0],
                                &layer, &err));
    ASSERT_OK(test_simd(LP_PLAIN)->codecs->inflate_sparse((lp_bytes){stream, 3}, &rows, &scratch[1],
                                                          &err));
    cr_assert_eq(rows.y, 0);
}

static void assert_libpng_reads(const uint8_t *pixels, const lp_png_layout *layout, uint32_t seed) {
    ASSERT_OK(
        test_layer_from_pixels(&layer, pixels, layout->width, layout->height, layout->width, &err));
    file.size = 0;
    ASSERT_OK(lp_png_write_layer(lp_layer_in(&layer), layout, scratch, &file, &err));
    uint32_t width, channels;
    const uint8_t *got = png_samples(lp_buffer_bytes(&file), &width, &channels);
    cr_assert(channels == layout->channels &&
              width == lp_png_stored_width(layout->width, layout->packing));
    cr_assert_eq(memcmp(got, samples_of(pixels, layout), (size_t)width * channels * layout->height),
                 0, "seed %u", seed);
}

Test(png, libpng_reads_what_is_written) {
    for (uint32_t seed = 0; seed < test_seeds(300); seed++) {
        test_dice dice = {seed};
        lp_png_layout layout = random_layout(&dice, seed);
        test_stack stack = test_stack_random(&dice, layout.width, layout.height, 1);
        assert_libpng_reads(stack.pixels, &layout, seed);
        free(stack.pixels);
    }
}

Test(png, libpng_reads_a_sparse_layer_that_is_written) {
    lp_png_layout layout = {LP_MAX_SIDE, 600, 1, LP_PNG_UNPACKED};
    uint8_t *pixels = sparse_pixels(&(test_dice){1}, layout.width, layout.height);
    assert_libpng_reads(pixels, &layout, 1);
    assert_reads_as((lp_bytes){memcpy(test_alloc(file.size), file.data, file.size), file.size},
                    &layout, pixels, 1);
    free(pixels);
}

/* Greys as frequent as Fibonacci's numbers give the deepest tree that there is. */
Test(png, rare_symbols_get_codes_of_at_most_15_bits) {
    enum { WIDTH = 30000 };
    uint8_t *pixels = test_alloc(WIDTH);
    test_dice dice = {1};
    for (uint32_t grey = 1, count = 1, before = 1, x = 0; x + count <= WIDTH; grey++) {
        memset(pixels + x, (int)grey, count);
        x += count;
        count += before;
        before = count - before;
    }
    for (int32_t x = WIDTH - 1; x > 0; x--) {
        uint8_t *other = &pixels[test_roll(&dice, 0, x)], grey = *other;
        *other = pixels[x];
        pixels[x] = grey;
    }
    lp_png_layout layout = {WIDTH, 1, 1, LP_PNG_UNPACKED};
    assert_libpng_reads(pixels, &layout, 1);
    assert_reads_as((lp_bytes){memcpy(test_alloc(file.size), file.data, file.size), file.size},
                    &layout, pixels, 1);
}

Test(png, a_white_layer_of_more_bytes_than_one_block_holds_has_the_right_checksum) {
    lp_png_layout layout = {15120, 6230, 1, LP_PNG_UNPACKED};
    ASSERT_OK(lp_layer_flat(&layer, layout.width, layout.height, 255, &err));
    ASSERT_OK(lp_png_write_layer(lp_layer_in(&layer), &layout, scratch, &file, &err));
    uint32_t width, channels;
    const uint8_t *got = png_samples(lp_buffer_bytes(&file), &width, &channels);
    cr_assert_null(memchr(got, 0, (size_t)width * layout.height));
}

Test(png, palettes_other_depths_and_colours_become_grey) {
    lp_png_layout layout = {4, 1, 1, LP_PNG_UNPACKED};
    const uint8_t greys[] = {0, 85, 170, 255}, two_bits[] = {0x1B};
    const uint8_t deep[] = {0, 0, 85, 85, 170, 170, 255, 255};
    assert_reads_as(png_make(greys, 4, 1, (png_style){.colour = PNG_COLOR_TYPE_PALETTE}), &layout,
                    greys, 0);
    assert_reads_as(png_make(two_bits, 4, 1, (png_style){.depth = 2}), &layout, greys, 0);
    assert_reads_as(png_make(deep, 4, 1, (png_style){.depth = 16}), &layout, greys, 0);
    const uint8_t rgb[] = {255, 0, 0, 0, 255, 0, 0, 0, 255, 9, 9, 9}, luma[] = {76, 150, 29, 9};
    assert_reads_as(png_make(rgb, 4, 1, (png_style){.colour = PNG_COLOR_TYPE_RGB}), &layout, luma,
                    0);
}

Test(png, damage_is_seen_by_the_checksum_and_does_no_harm_behind_it) {
    for (uint32_t seed = 1; seed < test_seeds(40); seed++) {
        test_dice dice = {seed};
        lp_png_layout layout = {70, 30, 1, LP_PNG_UNPACKED};
        test_stack stack = test_stack_random(&dice, layout.width, layout.height, 1);
        png_style style = {.filters = PNG_ALL_FILTERS,
                           .level = test_roll(&dice, 0, 3),
                           .interlaced = seed % 8 == 0};
        lp_bytes png = png_make(stack.pixels, layout.width, layout.height, style);
        uint8_t *image = memmem(png.data, png.size, "IDAT", 4);
        for (int attempt = 0; attempt < 100; attempt++) {
            uint8_t *byte = image + 4 + test_roll(&dice, 0, (int32_t)lp_png_load(image - 4) - 1);
            uint8_t change = (uint8_t)test_roll(&dice, 1, 255);
            *byte ^= change;
            cr_assert_not(lp_png_sums_agree(
                &(lp_buffer){.data = (uint8_t *)png.data, .size = png.size}, NULL));
            lp_status status = read_png(lp_simd_best(), png, &layout, NULL);
            cr_assert(status == LP_OK || status == LP_ERR_CORRUPT, "seed %u", seed);
            *byte ^= change;
            lp_bytes cut = {png.data, test_roll(&dice, 1, (int32_t)png.size - 17)};
            cr_assert_eq(read_png(lp_simd_best(), cut, &layout, NULL), LP_ERR_CORRUPT, "seed %u",
                         seed);
        }
        free(stack.pixels);
    }
}

Test(png, the_sum_of_the_whole_file_is_checked_whatever_the_chunks) {
    for (uint32_t seed = 0; seed < test_seeds(30); seed++) {
        test_dice dice = {seed};
        lp_buffer_release(&file);
        ASSERT_OK(lp_buffer_append(&file, LP_PNG_SIGNATURE, LP_PNG_FIRST_CHUNK, &err));
        for (int count = test_roll(&dice, 1, 5); count--;) {
            uint32_t size = test_roll(&dice, 0, 80000), whole = LP_CHUNK_FRAME + size;
            ASSERT_OK(lp_buffer_resize(&file, file.size + whole, &err));
            uint8_t *chunk = file.data + file.size - whole;
            for (size_t i = 0; i < whole; i++)
                chunk[i] = (uint8_t)test_roll(&dice, 0, 255);
            lp_png_store(chunk, size);
            if (test_roll(&dice, 0, 3) == 0)
                continue; /* a faulty chunk of no known type */
            memcpy(chunk + LP_CHUNK_TYPE, (char[]){'I', 'D', 'A', 'T'}, 4);
            lp_png_store(chunk + LP_CHUNK_DATA + size, crc32(0, chunk + LP_CHUNK_TYPE, 4 + size));
        }
        uint32_t crc = crc32(0, file.data, file.size);
        cr_assert(lp_png_sums_agree(&file, &crc), "seed %u", seed);
        file.data[test_roll(&dice, 0, (int32_t)file.size - 1)] ^= 1;
        cr_assert_not(lp_png_sums_agree(&file, &crc), "seed %u", seed);
    }
}

/* Where size_t has 32 bits, these lengths would lead back into the file. */
Test(png, a_chunk_of_nearly_4_gib_is_cut_short) {
    const uint8_t greys[] = {0, 85, 170, 255};
    lp_bytes png = png_make(greys, 4, 1, (png_style){0});
    uint8_t *chunk = (uint8_t *)memmem(png.data, png.size, "IDAT", 4) - LP_CHUNK_TYPE;
    for (uint32_t less = 0; less < 64; less++) {
        lp_png_store(chunk, UINT32_MAX - less);
        cr_assert(
            lp_png_sums_agree(&(lp_buffer){.data = (uint8_t *)png.data, .size = png.size}, NULL));
        cr_assert_eq(read_png(LP_PLAIN, png, &(lp_png_layout){4, 1, 1, LP_PNG_UNPACKED}, NULL),
                     LP_ERR_CORRUPT);
    }
}

Test(png, a_stream_of_endless_empty_blocks_is_refused) {
    for (size_t blocks = 100; blocks <= 10000; blocks *= 100) {
        uint8_t *stream = test_alloc(5 * blocks + 6 + LP_INFLATE_PADDING);
        for (size_t i = 0; i < blocks; i++)
            memset(stream + 5 * i + 3, 0xFF, 2);
        memcpy(stream + 5 * blocks, (uint8_t[]){1, 1, 0, 0xFE, 0xFF, 42}, 6);
        lp_inflater inflater;
        ASSERT_OK(test_simd(LP_PLAIN)->codecs->inflate_start(
            &inflater, (lp_bytes){stream, 5 * blocks + 6}, 1, &scratch[0], &err));
        const uint8_t *byte = test_simd(LP_PLAIN)->codecs->inflate_take(&inflater, 1);
        cr_assert(blocks == 100 ? byte && *byte == 42 : !byte);
    }
}

Test(png, a_picture_comes_back_as_a_preview) {
    const uint8_t rgb[] = {1, 2, 3, 250, 128, 0};
    void *png;
    size_t size;
    ASSERT_OK(lp_png_encode(rgb, 1, 2, &png, &size, &err));
    lp_preview preview = {0};
    ASSERT_OK(lp_png_read_preview((lp_bytes){png, size}, &preview, &err));
    cr_assert(preview.width == 1 && preview.height == 2);
    cr_assert_arr_eq(preview.rgb.data, rgb, sizeof rgb);
    lp_buffer_release(&preview.rgb);
    free(png);
}
