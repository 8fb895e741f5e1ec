/* What the CPU finds out of an element's reach, against a sweep of every row. */
#include <stdlib.h>

#include "engine/layer/simd.h"
#include "ops/neighbourhood/kernels.h"
#include "ops/neighbourhood/reach.h"
#include "ops/neighbourhood/uncovered.h"
#include "ops/simd.h"
#include "tests/support/support.h"

/* An ellipse, which lasts until the test ends. */
static lp_sweep *make_element(uint32_t rx, uint32_t ry) {
    lp_sweep *sweep = test_alloc(sizeof *sweep + sizeof(uint16_t) * (ry + 1));
    *sweep = (lp_sweep){.half_height = ry, .flip_in = 255};
    for (uint32_t dy = 0, dx = rx; dy <= ry; dy++) {
        while (dx * dx * ry * ry > rx * rx * (ry * ry - dy * dy))
            dx--;
        sweep->half_widths[dy] = (uint16_t)dx;
    }
    return sweep;
}

static void draw_box(test_stack *stack, uint32_t layer, int32_t x, int32_t y, int32_t side) {
    for (int32_t v = LP_MAX(y, 0); v < LP_MIN(y + side, (int32_t)stack->height); v++)
        for (int32_t u = LP_MAX(x, 0); u < LP_MIN(x + side, (int32_t)stack->width); u++)
            *test_pixel(stack, u, v, layer) = 255;
}

/* Each box of the cover has specks of the mask around it, on both sides of the element's edge.
 * The cover is sparse in some stacks, so that many bands hold just one speck. */
static test_stack make_masks(test_dice *dice, int32_t rx, int32_t ry) {
    const int32_t width = test_roll(dice, 1, 400), height = test_roll(dice, ry + 1, 400);
    test_stack stack = test_stack_new(width, height, 2);
    for (int32_t boxes = test_roll(dice, 1, 2 + height / test_roll(dice, 8, 80)); boxes > 0;
         boxes--) {
        const int32_t x = test_roll(dice, -4, width), y = test_roll(dice, -4, height);
        const int32_t side = test_roll(dice, 1, 12);
        draw_box(&stack, LP_COVER, x, y, side);
        for (int32_t specks = test_roll(dice, 1, 12); specks > 0; specks--) {
            const int32_t dx = test_roll(dice, -rx - 1, side + rx);
            const int32_t dy = test_roll(dice, -ry - 1, side + ry);
            draw_box(&stack, LP_COVERED, x + dx, y + dy, test_roll(dice, 1, 2));
        }
    }
    return stack;
}

/* Pairs of pixels, of which the mask's is just out of the cover's reach, and as many rows from it
 * as one row of the grown masks can stand for. */
static test_stack make_near_misses(test_dice *dice, const lp_sweep *sweep) {
    test_stack stack = test_stack_new(120, 400, 2);
    const uint32_t aside = test_roll(dice, 0, 1) ? lp_rows_aside(sweep) : 0;
    const int32_t dy = (int32_t)LP_MIN(2 * sweep->grown_by[1] + aside, sweep->half_height);
    for (int32_t y = test_roll(dice, 40, 60); y < 360; y += test_roll(dice, 85, 100)) {
        const int32_t dx = (sweep->half_widths[dy] + 1) * (test_roll(dice, 0, 1) ? 1 : -1);
        draw_box(&stack, LP_COVER, 60, y, 1);
        draw_box(&stack, LP_COVERED, 60 + dx, test_roll(dice, 0, 1) ? y + dy : y - dy, 1);
    }
    return stack;
}

static void expect_same_at_all_levels(lp_work work, const lp_layer *wanted, uint64_t seed) {
    lp_buffer got = {0};
    work.out = &got;
    for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
        work.ctx->simd = (lp_simd *)test_simd(level);
        int32_t forward = -1;
        work.forward = &forward;
        cr_assert_eq(lp_uncovered_kernel.cpu(&work), LP_OK);
        if (forward == LP_FORWARD_BLACK)
            ASSERT_OK(lp_layer_flat(&got, wanted->width, wanted->height, 0, &err));
        cr_assert(lp_layer_equal(lp_layer_in(&got), wanted),
                  "seed %d at SIMD level %d, with %u inputs", (int)seed, level, work.in_count);
    }
    lp_buffer_release(&got);
}

/* It frees the masks. */
static void expect_as_swept(test_stack masks, const lp_sweep *sweep, uint64_t seed) {
    const uint32_t box[2] = {sweep->grown_by[0], sweep->grown_by[1]};
    lp_buffer layers[4] = {0}, scratch[LP_SCRATCH_COUNT] = {0}, wanted = {0};
    lp_bytes in[4];
    for (uint32_t i = LP_COVER; i <= LP_COVERED; i++) {
        const lp_mask_work how = {255, test_simd(LP_PLAIN), scratch, NULL};
        lp_buffer *grown = &layers[LP_GROWN_COVER + i];
        ASSERT_OK(test_layer_from_pixels(&layers[i], test_pixel(&masks, 0, 0, i), masks.width,
                                         masks.height, masks.width, &err));
        cr_assert_eq(how.simd->box_gaps(lp_layer_in(&layers[i]), box, box, how, grown), LP_OK);
        in[i] = lp_buffer_bytes(&layers[i]);
        in[LP_GROWN_COVER + i] = lp_buffer_bytes(grown);
    }
    lp_context ctx = {0};
    const lp_stack stack = {.width = masks.width, .height = masks.height};
    lp_work work = {.ctx = &ctx,
                    .stack = &stack,
                    .args = sweep,
                    .in = in,
                    .in_count = 2,
                    .out = &wanted,
                    .scratch = scratch};
    cr_assert_eq(lp_sweep_kernel.cpu(&work), LP_OK);
    expect_same_at_all_levels(work, lp_layer_in(&wanted), seed);
    work.in_count = LP_COUNT(in);
    expect_same_at_all_levels(work, lp_layer_in(&wanted), seed);
    lp_buffers_release(layers, LP_COUNT(layers));
    lp_buffers_release(scratch, LP_COUNT(scratch));
    lp_buffer_release(&wanted);
    free(masks.pixels);
}

Test(uncovered, passes_over_no_row_that_a_sweep_would_light) {
    for (uint64_t seed = 1; seed <= test_seeds(1500); seed++) {
        test_dice dice = {seed};
        const int32_t rx = test_roll(&dice, 1, 40), ry = test_roll(&dice, 8, 40);
        lp_sweep *sweep = make_element(rx, ry);
        sweep->grown_by[0] = (uint16_t)test_roll(&dice, 0, 1 + rx / 3);
        sweep->grown_by[1] = (uint16_t)test_roll(&dice, 0, 1 + ry / 3);
        const test_stack masks =
            seed % 4 ? make_masks(&dice, rx, ry) : make_near_misses(&dice, sweep);
        expect_as_swept(masks, sweep, seed);
    }
}

/* Noise and slabs, from nearly empty to nearly full. */
static void scatter(test_dice *dice, test_stack *stack, uint32_t layer) {
    const int32_t width = (int32_t)stack->width, height = (int32_t)stack->height;
    const int32_t largest = 1 << test_roll(dice, 0, 6);
    for (int32_t left = width * height / (largest * largest) >> test_roll(dice, 0, 10); left >= 0;
         left--) {
        const int32_t x = test_roll(dice, -largest, width), y = test_roll(dice, -largest, height);
        draw_box(stack, layer, x, y, test_roll(dice, 1, largest));
    }
}

static test_stack make_dense_masks(test_dice *dice) {
    const bool is_wide = !test_roll(dice, 0, 2);
    const int32_t width = test_roll(dice, 1, is_wide ? 2500 : 200);
    test_stack masks = test_stack_new(width, test_roll(dice, 1, is_wide ? 50 : 300), 2);
    scatter(dice, &masks, LP_COVER);
    scatter(dice, &masks, LP_COVERED);
    return masks;
}

/* It may be a single row or column, and larger than the screen. */
static lp_sweep *make_any_element(test_dice *dice) {
    const int32_t most = 1 << test_roll(dice, 0, 7), rx = test_roll(dice, 0, most);
    return make_element(rx, test_roll(dice, 0, most));
}

Test(uncovered, equals_a_sweep_on_dense_masks_and_with_any_element) {
    for (uint64_t seed = 1; seed <= test_seeds(600); seed++) {
        test_dice dice = {seed};
        const test_stack masks = make_dense_masks(&dice);
        expect_as_swept(masks, make_any_element(&dice), seed);
    }
}

static bool spreads_as_swept(const lp_rows *rows, lp_simd_level level) {
    const struct lp_op_simd *simd = test_simd(level)->ops;
    const lp_layer *mask = lp_rows_layer(rows, 0);
    lp_buffer scratch = {0};
    lp_reach reach = {.cover = mask, .element = rows->args};
    ASSERT_OK(simd->start_reach(&reach, &scratch, &err));
    lp_run *got = test_alloc(sizeof *got * 2 * mask->width), *wanted = got + mask->width;
    bool same = true;
    for (uint32_t y = 0; y < mask->height; y++) {
        lp_row swept = lp_row_start(wanted);
        lp_sweep_result_row(rows, y, &swept);
        same &= simd->unreached_row(&reach, mask, y, got) == swept.count &&
                !memcmp(got, wanted, sizeof *got * swept.count);
    }
    lp_buffer_release(&scratch);
    return same;
}

Test(uncovered, a_mask_that_is_its_own_cover_is_eroded_or_dilated) {
    for (uint64_t seed = 1; seed <= test_seeds(400); seed++) {
        test_dice dice = {seed};
        const test_stack masks = make_dense_masks(&dice);
        lp_sweep *sweep = make_any_element(&dice);
        sweep->flip_in = sweep->flip_out = seed % 2 ? 255 : 0;
        for (size_t i = 0; seed % 4 < 2 && i < (size_t)masks.width * masks.height; i++)
            masks.pixels[i] ^= 255;
        lp_buffer layer = {0};
        ASSERT_OK(test_layer_from_pixels(&layer, masks.pixels, masks.width, masks.height,
                                         masks.width, &err));
        const lp_bytes in = lp_buffer_bytes(&layer);
        const lp_rows rows = {sweep, &in, 1, .width = masks.width, .height = masks.height};
        for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++)
            cr_assert(spreads_as_swept(&rows, level), "seed %d at SIMD level %d", (int)seed, level);
        lp_buffer_release(&layer);
        free(masks.pixels);
    }
}
