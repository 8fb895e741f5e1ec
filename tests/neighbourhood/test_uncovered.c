/* The rows that the CPU passes over as covered, against a sweep of every row. */
#include <stdlib.h>

#include "engine/context.h"
#include "ops/neighbourhood/kernels.h"
#include "ops/neighbourhood/sweep.h"
#include "tests/support/support.h"

enum { COVER, MASK };

/* An ellipse, which lasts until the test ends. */
static const lp_sweep *make_element(uint32_t rx, uint32_t ry) {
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

/* Each box of the cover has specks of the mask around it, on both sides of the element's edge. */
static test_stack make_masks(test_dice *dice, int32_t rx, int32_t ry) {
    const int32_t width = test_roll(dice, 1, 400), height = test_roll(dice, ry + 1, 400);
    test_stack stack = test_stack_new(width, height, 2);
    for (int32_t boxes = test_roll(dice, 1, 2 + height / 8); boxes > 0; boxes--) {
        const int32_t x = test_roll(dice, -4, width), y = test_roll(dice, -4, height);
        const int32_t side = test_roll(dice, 1, 12);
        draw_box(&stack, COVER, x, y, side);
        for (int specks = 0; specks < 12; specks++) {
            const int32_t dx = test_roll(dice, -rx - 1, side + rx);
            const int32_t dy = test_roll(dice, -ry - 1, side + ry);
            draw_box(&stack, MASK, x + dx, y + dy, test_roll(dice, 1, 2));
        }
    }
    return stack;
}

Test(uncovered, passes_over_no_row_that_a_sweep_would_light) {
    for (uint64_t seed = 1; seed <= test_seeds(300); seed++) {
        test_dice dice = {seed};
        const int32_t rx = test_roll(&dice, 1, 40), ry = test_roll(&dice, 8, 40);
        const test_stack masks = make_masks(&dice, rx, ry);
        lp_buffer layers[2] = {0}, scratch[LP_SCRATCH_COUNT] = {0}, wanted = {0}, got = {0};
        lp_bytes in[2];
        for (uint32_t i = COVER; i <= MASK; i++) {
            ASSERT_OK(test_layer_from_pixels(&layers[i], test_pixel(&masks, 0, 0, i), masks.width,
                                             masks.height, masks.width, &err));
            in[i] = lp_buffer_bytes(&layers[i]);
        }
        lp_context ctx = {0};
        const lp_stack stack = {.width = masks.width, .height = masks.height};
        lp_work work = {.ctx = &ctx,
                        .stack = &stack,
                        .args = make_element(rx, ry),
                        .in = in,
                        .in_count = 2,
                        .out = &wanted,
                        .scratch = scratch};
        cr_assert_eq(lp_sweep_kernel.cpu(&work), LP_OK);
        work.out = &got;
        for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
            ctx.simd = (lp_simd *)test_simd(level);
            int32_t forward = -1;
            work.forward = &forward;
            cr_assert_eq(lp_uncovered_kernel.cpu(&work), LP_OK);
            if (forward == LP_FORWARD_BLACK)
                ASSERT_OK(lp_layer_flat(&got, masks.width, masks.height, 0, &err));
            cr_assert(lp_layer_equal(lp_layer_in(&got), lp_layer_in(&wanted)),
                      "seed %d at SIMD level %d", (int)seed, level);
        }
        lp_buffers_release(layers, LP_COUNT(layers));
        lp_buffers_release(scratch, LP_COUNT(scratch));
        lp_buffer_release(&wanted);
        lp_buffer_release(&got);
        free(masks.pixels);
    }
}
