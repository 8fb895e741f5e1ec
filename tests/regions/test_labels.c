/* Labels and overlaps against a flood fill of bitmaps, at every level of SIMD. */
#include <stdlib.h>

#include "tests/regions/support/flood.h"

static bool has_labels(lp_labelled got, flooded wanted) {
    const uint32_t width = got.mask->width;
    bool same =
        got.labels->run_count == lp_layer_runs(got.mask) &&
        got.labels->region_count == wanted.count &&
        !memcmp(lp_labels_regions(got.labels), wanted.regions, sizeof(lp_region) * wanted.count);
    for (uint32_t i = 0; same && i < width * got.mask->height; i++)
        same = lp_labels_at(got.labels, got.mask, i % width, i / width) == wanted.of_pixel[i];
    return same;
}

static lp_labelled label(const test_stack *stack, uint32_t layer, lp_label_rule rule,
                         lp_simd_level level) {
    lp_buffer out = {0}, scratch = {0};
    ASSERT_OK(test_layer_from_pixels(&out, test_pixel(stack, 0, 0, layer), stack->width,
                                     stack->height, stack->width, &err));
    const lp_layer *mask = take_exactly(&out);
    ASSERT_OK(test_simd(level)->label(mask, rule, &out, &scratch, &err));
    lp_buffer_release(&scratch);
    return (lp_labelled){mask, take_exactly(&out)};
}

static void compare(const test_stack *stack, lp_label_rule rule, uint32_t seed) {
    const flooded wanted[] = {flood_layer(stack, 0, rule), flood_layer(stack, 1, rule)};
    lp_overlap *overlaps = malloc(sizeof *overlaps * (stack->width * stack->height + 1));
    const size_t count = count_overlaps(stack, wanted, overlaps);
    for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
        const lp_labelled got[] = {label(stack, 0, rule, level), label(stack, 1, rule, level)};
        cr_assert(has_labels(got[0], wanted[0]) && has_labels(got[1], wanted[1]),
                  "labels of seed %u at level %d", seed, level);
        lp_buffer out = {0}, scratch[3] = {0};
        ASSERT_OK(test_simd(level)->overlap(got[0], got[1], &out, scratch, &err));
        const lp_regions *regions = (const lp_regions *)out.data;
        cr_assert(regions->overlap_count == count &&
                      !memcmp(lp_regions_overlaps(regions), overlaps, sizeof *overlaps * count),
                  "overlaps of seed %u at level %d", seed, level);
        lp_buffer_release(&out);
        lp_buffers_release(scratch, LP_COUNT(scratch));
        for (int i = 0; i < 2; i++) {
            free((void *)got[i].mask);
            free((void *)got[i].labels);
        }
    }
    for (int i = 0; i < 2; i++) {
        free(wanted[i].of_pixel);
        free(wanted[i].regions);
    }
    free(overlaps);
}

Test(labels, and_overlaps_are_those_of_a_flood_fill) {
    for (uint32_t seed = 0; seed < test_seeds(400); seed++) {
        test_dice dice = {seed};
        const uint32_t width = (uint32_t)test_roll(&dice, 1, 4 << test_roll(&dice, 0, 7));
        const uint32_t height = (uint32_t)test_roll(&dice, 1, 100);
        const int32_t period = test_roll(&dice, 1, 2 << test_roll(&dice, 0, 4));
        test_stack stack = test_stack_new(width, height, 2);
        for (uint32_t layer = 0; layer < 2; layer++)
            draw_stripes(&dice, &stack, layer, period);
        compare(&stack, (lp_label_rule){seed & 1, seed >> 1 & 1}, seed);
        free(stack.pixels);
    }
}

/* All rows have one number of runs, but only in the first ones do partners overlap. */
Test(labels, tall_bands_of_stripes_may_slide_onto_their_neighbours) {
    for (uint32_t stripes = 2; stripes < 100; stripes += 63) {
        test_stack stack = test_stack_new(6 * stripes + 20, 200, 2);
        for (uint32_t y = 0; y < stack.height; y++)
            for (uint32_t x = 0; x < 6 * stripes; x++) {
                *test_pixel(&stack, 1 + x, y, 0) = x % 6 < 3 ? 255 : 0;
                *test_pixel(&stack, 1 + x + y / 20, y, 1) = x % 6 < 3 ? 255 : 0;
            }
        compare(&stack, (lp_label_rule){.diagonal = true, .voids = true}, stripes);
        free(stack.pixels);
    }
}
