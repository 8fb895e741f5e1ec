/* Gaps, and the enclosed voids that are found from them, against bitmaps, at every level of SIMD.
 */
#include <stdlib.h>

#include "ops/regions/enclosed.h"
#include "tests/regions/support/flood.h"

/* Rings on void, whose insides are enclosed until a ring reaches a side or is cut. Each
 * layer has the rings of the `seed`, a little moved. */
static void draw_rings(test_dice *dice, const test_stack *stack, uint32_t layer, uint32_t seed) {
    const int32_t width = (int32_t)stack->width, height = (int32_t)stack->height;
    test_dice same = {seed};
    for (int32_t rings = test_roll(&same, 1, 30); rings > 0; rings--) {
        const int32_t u = test_roll(&same, 0, width) + test_roll(dice, -3, 3);
        const int32_t v = test_roll(&same, 0, height) + test_roll(dice, -1, 1);
        const int32_t inner = test_roll(&same, 0, 25), outer = inner + test_roll(dice, 1, 3);
        for (int32_t y = 0; y < height; y++)
            for (int32_t x = 0; x < width; x++) {
                const int32_t square = (x - u) * (x - u) + (y - v) * (y - v);
                if (square >= inner * inner && square < outer * outer)
                    *test_pixel(stack, x, y, layer) = 255;
            }
    }
}

/* Layer i of the result is the union of layers 2i and 2i + 1, dilated by the box. */
static test_stack grow(const test_stack *from, const uint32_t radius[2]) {
    test_stack grown = test_stack_new(from->width, from->height, 2);
    for (uint32_t layer = 0; layer < from->layers; layer++)
        for (uint32_t y = 0; y < from->height; y++)
            for (uint32_t x = 0; x < from->width; x++) {
                const uint32_t left = x - LP_MIN(x, radius[0]),
                               right = LP_MIN(x + radius[0] + 1, from->width);
                for (uint32_t v = y - LP_MIN(y, radius[1]);
                     *test_pixel(from, x, y, layer) && v <= y + radius[1] && v < from->height; v++)
                    memset(test_pixel(&grown, left, v, layer / 2), 255, right - left);
            }
    return grown;
}

static bool has_gaps(const lp_gaps *gaps, const test_stack *stack, uint32_t layer) {
    const lp_gap *next = lp_layer_row(gaps, 0);
    bool same = true;
    for (uint32_t y = 0; y < stack->height; y++) {
        const uint8_t *row = test_pixel(stack, 0, y, layer);
        same &= next == lp_layer_row(gaps, y);
        for (uint32_t start = 0, end = 0; same && end != LP_PAST_ROW; start = end) {
            while (start < stack->width && row[start])
                start++;
            const uint8_t *solid = memchr(row + start, 255, stack->width - start);
            end = solid ? (uint32_t)(solid - row) : LP_PAST_ROW;
            same = *next++ == lp_gap_make(start, end);
        }
    }
    return same && next == lp_layer_row(gaps, stack->height);
}

/* The flood's regions, as engine/layer/enclosed.h numbers them. */
static flooded flood_enclosed(const test_stack *stack, uint32_t layer) {
    const flooded all = flood_layer(stack, layer, (lp_label_rule){.voids = true});
    flooded kept = {all.of_pixel, 1, calloc(all.count + 1, sizeof(lp_region))};
    uint32_t *numbers = calloc(all.count, sizeof *numbers);
    kept.regions[0] = (lp_region){.right = stack->width, .bottom = stack->height};
    for (uint32_t i = 0; i < all.count; i++)
        if (all.regions[i].solid)
            numbers[i] = LP_NO_REGION;
        else if (!lp_region_at_side(&all.regions[i], stack->width, stack->height))
            kept.regions[numbers[i] = kept.count++] = all.regions[i];
    for (uint32_t i = 0; i < stack->width * stack->height; i++)
        kept.of_pixel[i] = numbers[all.of_pixel[i]];
    free(numbers);
    free(all.regions);
    return kept;
}

static bool has_regions(const lp_labels *got, const test_stack *stack, flooded wanted) {
    bool same = got->region_count == wanted.count &&
                !memcmp(lp_labels_regions(got), wanted.regions, sizeof(lp_region) * wanted.count);
    uint32_t listed = 0;
    for (uint32_t i = 0, end; same && i < stack->width * stack->height; i = end) {
        const uint32_t label = wanted.of_pixel[i], x = i % stack->width;
        end = i + 1;
        if (label == LP_OUTER_VOID || label == LP_NO_REGION)
            continue;
        while (wanted.of_pixel[end] == label)
            end++;
        const lp_enclosed_gap gap = {i / stack->width, x, x + end - i};
        same = listed < got->run_count && got->of_run[listed] == label &&
               !memcmp(&lp_enclosed_gaps(got)[listed++], &gap, sizeof gap);
    }
    return same && listed == got->run_count;
}

static lp_enclosed find_enclosed(const test_stack *stack, uint32_t first, const uint32_t radius[2],
                                 const lp_simd *simd) {
    lp_buffer out = {0}, scratch[2] = {0};
    lp_gaps *each[2];
    for (uint32_t i = 0; i < 2; i++) {
        ASSERT_OK(test_layer_from_pixels(&out, test_pixel(stack, 0, 0, first + i), stack->width,
                                         stack->height, stack->width, &err));
        lp_layer *mask = take_exactly(&out);
        ASSERT_OK(
            simd->box_gaps(mask, radius, radius, (lp_mask_work){255, simd, scratch, &err}, &out));
        each[i] = take_exactly(&out);
        free(mask);
    }
    ASSERT_OK(
        simd->gaps_intersect(each[0], each[1], (lp_mask_work){255, simd, scratch, &err}, &out));
    const lp_gaps *gaps = take_exactly(&out);
    lp_buffers_release(scratch, LP_COUNT(scratch));
    ASSERT_OK(simd->find_enclosed(gaps, &out, scratch, &err));
    lp_buffers_release(scratch, LP_COUNT(scratch));
    free(each[0]);
    free(each[1]);
    return (lp_enclosed){gaps, take_exactly(&out)};
}

/* Releases the stack, which has four layers. Returns how many overlaps there were. */
static size_t compare(test_stack stack, const uint32_t radius[2], uint32_t seed) {
    const test_stack grown = grow(&stack, radius);
    const flooded wanted[] = {flood_enclosed(&grown, 0), flood_enclosed(&grown, 1)};
    lp_overlap *all = malloc(sizeof *all * stack.width * stack.height), *overlaps = all;
    size_t count = count_overlaps(&grown, wanted, all);
    if (count && all->upper == LP_OUTER_VOID && all->lower == LP_OUTER_VOID)
        overlaps++, count--;
    for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
        lp_enclosed got[2];
        for (uint32_t i = 0; i < 2; i++) {
            got[i] = find_enclosed(&stack, 2 * i, radius, test_simd(level));
            cr_assert(has_gaps(got[i].gaps, &grown, i), "gaps of seed %u at level %d", seed, level);
            cr_assert(has_regions(got[i].labels, &grown, wanted[i]),
                      "regions of seed %u at level %d", seed, level);
        }
        lp_buffer out = {0}, scratch[3] = {0};
        ASSERT_OK(lp_enclosed_overlap(got[0], got[1], 2 * radius[0] + 1, &out, scratch, &err));
        const lp_regions *regions = (const lp_regions *)out.data;
        cr_assert(regions->overlap_count == count &&
                      !memcmp(lp_regions_overlaps(regions), overlaps, sizeof *overlaps * count),
                  "overlaps of seed %u", seed);
        lp_buffer_release(&out);
        lp_buffers_release(scratch, LP_COUNT(scratch));
        for (int i = 0; i < 2; i++) {
            free((void *)got[i].gaps);
            free((void *)got[i].labels);
        }
    }
    for (int i = 0; i < 2; i++) {
        free(wanted[i].of_pixel);
        free(wanted[i].regions);
    }
    free(all);
    free(grown.pixels);
    free(stack.pixels);
    return count;
}

Test(enclosed, voids_and_their_overlaps_are_those_of_a_flood_fill) {
    size_t overlaps = 0;
    for (uint32_t seed = 0; seed < test_seeds(400); seed++) {
        test_dice dice = {seed};
        const uint32_t width = (uint32_t)test_roll(&dice, 1, 4 << test_roll(&dice, 0, 7));
        const uint32_t radius[2] = {test_roll(&dice, 0, seed % 50 ? 2 : 99),
                                    test_roll(&dice, 0, 2)};
        const int32_t period = test_roll(&dice, 1, 20);
        const test_stack stack = test_stack_new(width, (uint32_t)test_roll(&dice, 1, 100), 4);
        for (uint32_t layer = 0; layer < 4; layer++)
            if (seed % 2 && layer % 2)
                draw_stripes(&dice, &stack, layer, period);
            else
                draw_rings(&dice, &stack, layer, seed);
        overlaps += compare(stack, radius, seed);
    }
    cr_assert_gt(overlaps, test_seeds(400));
}

/* Each mask has its dots between the other's, so their common gaps outgrow the room that they start
 * with. Those are more than the box takes in one round, and each is a region. */
Test(enclosed, a_checkerboard_may_be_made_of_two_sparser_masks) {
    const test_stack stack = test_stack_new(700, 600, 4);
    for (uint32_t layer = 0; layer < 4; layer++)
        for (uint32_t y = 0; y < stack.height; y++)
            for (uint32_t x = 0; x < stack.width; x++)
                *test_pixel(&stack, x, y, layer) = (x + y) % 4 == layer % 2 * 2 ? 255 : 0;
    cr_assert_eq(compare(stack, (uint32_t[]){0, 0}, 0), 698 * 598 / 2);
}
