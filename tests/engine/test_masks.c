/* Unions, differences and boxes of masks against bitmaps, at every level of SIMD. */
#include <stdlib.h>

#include "tests/support/support.h"

typedef struct {
    test_stack stack; /* two masks, and the result that is wanted */
    lp_buffer layers[3], got, scratch[2];
    uint32_t before[2], after[2];
    uint8_t spreads;
} trial;

static void encode(trial *run, uint32_t layer) {
    const test_stack *stack = &run->stack;
    ASSERT_OK(test_layer_from_pixels(&run->layers[layer], test_pixel(stack, 0, 0, layer),
                                     stack->width, stack->height, stack->width, &err));
}

static void release(trial *run) {
    lp_buffers_release(run->layers, LP_COUNT(run->layers));
    lp_buffers_release(run->scratch, LP_COUNT(run->scratch));
    lp_buffer_release(&run->got);
    free(run->stack.pixels);
}

static bool spreads_to(const trial *run, uint32_t x, uint32_t y, bool box) {
    const test_stack *stack = &run->stack;
    bool found = !box && *test_pixel(stack, x, y, 1) == run->spreads;
    uint32_t right = LP_MIN(x + box * run->after[0], stack->width - 1);
    uint32_t bottom = LP_MIN(y + box * run->after[1], stack->height - 1);
    for (uint32_t v = y - LP_MIN(y, box * run->before[1]); v <= bottom && !found; v++)
        for (uint32_t u = x - LP_MIN(x, box * run->before[0]); u <= right && !found; u++)
            found = *test_pixel(stack, u, v, 0) == run->spreads;
    return found;
}

static void compare(trial *run, bool box, uint64_t seed) {
    for (uint32_t y = 0; y < run->stack.height; y++)
        for (uint32_t x = 0; x < run->stack.width; x++)
            *test_pixel(&run->stack, x, y, 2) =
                spreads_to(run, x, y, box) ? run->spreads : 255 - run->spreads;
    encode(run, 2);
    const lp_layer *a = lp_layer_in(&run->layers[0]), *b = lp_layer_in(&run->layers[1]);
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        lp_mask_work work = {run->spreads, test_simd(simd), run->scratch, NULL};
        lp_buffer_release(&run->got); /* so that each level has to grow it */
        cr_assert_eq(box ? test_simd(simd)->mask_box(a, run->before, run->after, work, &run->got)
                         : test_simd(simd)->mask_unite(a, b, work, &run->got),
                     LP_OK);
        cr_assert(lp_layer_equal(lp_layer_in(&run->got), lp_layer_in(&run->layers[2])),
                  "seed %d: %s at SIMD level %d", (int)seed, box ? "box" : "union", simd);
    }
}

static void compare_difference(trial *run, uint64_t seed) {
    size_t area = (size_t)run->stack.width * run->stack.height;
    for (uint8_t *pixel = run->stack.pixels; pixel < run->stack.pixels + area; pixel++)
        pixel[2 * area] = *pixel & ~pixel[area];
    encode(run, 2);
    const lp_layer *a = lp_layer_in(&run->layers[0]), *b = lp_layer_in(&run->layers[1]);
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        ASSERT_OK(test_simd(simd)->mask_subtract(
            a, b, (lp_mask_work){0, test_simd(simd), run->scratch, &err}, &run->got));
        cr_assert(lp_layer_equal(lp_layer_in(&run->got), lp_layer_in(&run->layers[2])),
                  "seed %d: difference at SIMD level %d", (int)seed, simd);
    }
}

/* The dots of one mask lie between those of the other, so the union outgrows the room that it
 * starts with. Some rows are alike, so that it does so in each kind of step. */
Test(masks, a_union_may_be_twice_as_long_as_either_mask) {
    for (uint64_t seed = 1; seed <= test_seeds(20); seed++) {
        test_dice dice = {seed};
        const uint32_t width = test_roll(&dice, 100, 200), height = test_roll(&dice, 100, 200);
        trial run = {.stack = test_stack_new(width, height, 3), .spreads = seed % 2 * 255};
        for (uint32_t y = 0; y < height; y++) {
            const uint32_t shifts[] = {0, test_roll(&dice, 0, 3) ? 2 : 0};
            for (uint32_t layer = 0; layer < 2; layer++)
                for (uint32_t x = 0; x < width; x++)
                    *test_pixel(&run.stack, x, y, layer) =
                        x % 4 == shifts[layer] ? run.spreads : 255 - run.spreads;
        }
        encode(&run, 0);
        encode(&run, 1);
        compare(&run, false, seed);
        release(&run);
    }
}

/* So many runs take several rounds of bands. The dots are far enough apart to outlast the box. */
Test(masks, a_box_of_a_dense_mask_is_made_in_parts) {
    for (uint64_t seed = 1; seed <= test_seeds(4); seed++) {
        test_dice dice = {seed};
        const uint32_t width = test_roll(&dice, 700, 800), height = test_roll(&dice, 500, 600);
        trial run = {.stack = test_stack_new(width, height, 3), .spreads = seed % 2 * 255};
        for (size_t i = 0; i < (size_t)width * height; i++)
            run.stack.pixels[i] = test_roll(&dice, 0, 6) ? 255 - run.spreads : run.spreads;
        run.before[0] = test_roll(&dice, 0, 1);
        run.before[1] = test_roll(&dice, 1, 2);
        run.after[1] = test_roll(&dice, 0, 2);
        encode(&run, 0);
        cr_assert_gt(lp_layer_runs(lp_layer_in(&run.layers[0])), 1 << 16);
        compare(&run, true, seed);
        release(&run);
    }
}

Test(masks, agree_with_bitmaps) {
    for (uint64_t seed = 1; seed <= test_seeds(300); seed++) {
        test_dice dice = {seed};
        uint32_t width = seed % 50 ? test_roll(&dice, 1, 90) : LP_MAX_SIDE;
        uint32_t height = test_roll(&dice, 1, seed % 50 ? 60 : 3);
        trial run = {.stack = test_stack_random(&dice, width, height, 3)};
        run.spreads = 255 * test_roll(&dice, 0, 1);
        for (int axis = 0; axis < 2; axis++) {
            run.before[axis] = test_roll(&dice, 0, seed % 7 ? 4 : 70);
            run.after[axis] = test_roll(&dice, 0, seed % 7 ? 4 : 70);
        }
        for (size_t i = 0; i < 2 * (size_t)width * height; i++)
            run.stack.pixels[i] = run.stack.pixels[i] < 128 ? 0 : 255;
        encode(&run, 0);
        encode(&run, 1);
        compare(&run, false, seed);
        compare(&run, true, seed);
        compare_difference(&run, seed);
        release(&run);
    }
}
