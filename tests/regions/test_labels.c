/* Labels and overlaps against a flood fill of bitmaps, at every level of SIMD. */
#include <stdlib.h>

#include "engine/base/sort.h"
#include "tests/support/support.h"

/* Upright stripes that drift, so that bands are long, with blobs and specks that break them. */
static void draw(test_dice *dice, const test_stack *stack, uint32_t layer, int32_t period) {
    const int32_t width = (int32_t)stack->width, height = (int32_t)stack->height;
    const int32_t drift = test_roll(dice, -4, 4) / 2, shift = test_roll(dice, 0, 2);
    const int32_t first = test_roll(dice, -9, 5), end = height - test_roll(dice, -12, 12);
    const int32_t rarity = 1 << test_roll(dice, 0, 16), slope = 1 + test_roll(dice, 0, 1) * 30;
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++) {
            bool lit = y >= first && y < end && (1000 + x + shift + drift * y / slope) / period % 2;
            *test_pixel(stack, x, y, layer) = lit != !test_roll(dice, 0, rarity) ? 255 : 0;
        }
    for (int32_t blobs = test_roll(dice, -2, 8); blobs > 0; blobs--) {
        const int32_t u = test_roll(dice, 0, width), v = test_roll(dice, 0, height);
        const int32_t radius = test_roll(dice, 1, 30), grey = 255 * test_roll(dice, 0, 1);
        for (int32_t y = 0; y < height; y++)
            for (int32_t x = 0; x < width; x++)
                if ((x - u) * (x - u) + (y - v) * (y - v) < radius * radius)
                    *test_pixel(stack, x, y, layer) = (uint8_t)grey;
    }
}

typedef struct {
    uint32_t *of_pixel, count;
    lp_region *regions;
} flooded;

static void flood(const test_stack *stack, const uint8_t *pixels, uint32_t seed, bool diagonal,
                  flooded *all, uint32_t *queue) {
    const uint32_t width = stack->width;
    lp_region region = {.left = seed % width, .top = seed / width, .first_x = seed % width};
    region.solid = pixels[seed] != 0;
    queue[0] = seed;
    all->of_pixel[seed] = all->count;
    for (uint32_t queued = 1; region.pixels < queued; region.pixels++) {
        const uint32_t x = queue[region.pixels] % width, y = queue[region.pixels] / width;
        region.left = LP_MIN(region.left, x);
        region.right = LP_MAX(region.right, x + 1);
        region.bottom = LP_MAX(region.bottom, y + 1);
        for (uint32_t v = y - (y > 0); v <= y + 1 && v < stack->height; v++)
            for (uint32_t u = x - (x > 0); u <= x + 1 && u < width; u++)
                if ((diagonal || u == x || v == y) && pixels[v * width + u] == pixels[seed] &&
                    all->of_pixel[v * width + u] == LP_NO_REGION) {
                    all->of_pixel[v * width + u] = all->count;
                    queue[queued++] = v * width + u;
                }
    }
    all->regions[all->count++] = region;
}

static flooded flood_layer(const test_stack *stack, uint32_t layer, lp_label_rule rule) {
    const uint32_t area = stack->width * stack->height;
    cr_assert_gt(area, 0);
    const uint8_t *pixels = test_pixel(stack, 0, 0, layer);
    flooded all = {malloc(sizeof(uint32_t) * area), 0, malloc(sizeof(lp_region) * area)};
    uint32_t *queue = malloc(sizeof *queue * area);
    memset(all.of_pixel, 255, sizeof(uint32_t) * area);
    for (uint32_t i = 0; i < area; i++)
        if (all.of_pixel[i] == LP_NO_REGION && (pixels[i] || rule.voids))
            flood(stack, pixels, i, pixels[i] && rule.diagonal, &all, queue);
    free(queue);
    return all;
}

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

static int by_regions(const void *one, const void *other) {
    const lp_overlap *a = one, *b = other;
    return a->upper != b->upper ? (int)a->upper - (int)b->upper : (int)a->lower - (int)b->lower;
}

/* Layer 0 is the upper. `list` has room for an overlap for each pixel. */
static size_t count_overlaps(const test_stack *stack, const flooded both[2], lp_overlap *list) {
    const size_t area = (size_t)stack->width * stack->height;
    size_t pixels = 0, count = 0;
    for (size_t i = 0; i < area; i++)
        if (stack->pixels[i] == stack->pixels[area + i] && both[0].of_pixel[i] != LP_NO_REGION)
            list[pixels++] = (lp_overlap){both[0].of_pixel[i], both[1].of_pixel[i], 1};
    lp_sort(list, pixels, sizeof *list, by_regions);
    for (size_t i = 0; i < pixels; i++)
        if (count && !by_regions(&list[count - 1], &list[i]))
            list[count - 1].pixels++;
        else
            list[count++] = list[i];
    return count;
}

/* Leaves no spare bytes, so that a sanitizer sees any read beyond the end. */
static void *take_exactly(lp_buffer *buffer) {
    void *copy = memcpy(malloc(buffer->size), buffer->data, buffer->size);
    lp_buffer_release(buffer);
    return copy;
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
    lp_overlap *overlaps = malloc(sizeof *overlaps * stack->width * stack->height);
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
            draw(&dice, &stack, layer, period);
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
