/* The CPU's groups of regions against lp_measure_section(), which the GPU runs for each. */
#include <stdlib.h>

#include "ops/forces/sampling.h"
#include "ops/simd.h"
#include "tests/support/support.h"

static void draw_ellipse(const test_stack *stack, test_dice *dice, int most) {
    const int x = test_roll(dice, 0, (int)stack->width), y = test_roll(dice, 0, (int)stack->height);
    const int a = test_roll(dice, 1, most), b = test_roll(dice, 1, most);
    const bool is_square = !test_roll(dice, 0, 3);
    const uint8_t grey = test_roll(dice, 0, 3) ? 255 : 0;
    for (int j = LP_MAX(-b, -y); j <= b && y + j < (int)stack->height; j++)
        for (int i = LP_MAX(-a, -x); i <= a && x + i < (int)stack->width; i++)
            if (is_square || hypot((double)i / a, (double)j / b) < 1.1)
                *test_pixel(stack, x + i, y + j, 0) = grey;
}

/* A few large shapes, then many small ones and specks, which crowd the boxes and pierce them. */
static test_stack random_picture(test_dice *dice) {
    const int32_t width = test_roll(dice, 1, 500), height = test_roll(dice, 1, 200);
    test_stack stack = test_stack_new(width, height, 1);
    const int area = (int)(stack.width * stack.height);
    for (int left = test_roll(dice, 0, 6); left > 0; left--)
        draw_ellipse(&stack, dice, 80);
    for (int left = test_roll(dice, 0, area / 200 + 2); left > 0; left--)
        draw_ellipse(&stack, dice, 8);
    for (int left = test_roll(dice, -area / 8, area / 8); left > 0; left--)
        stack.pixels[test_roll(dice, 0, area - 1)] ^= 255;
    return stack;
}

static bool has_each_regions_section(const lp_sections *sections, lp_labelled layer,
                                     lp_pitch pitch) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < layer.labels->region_count; i++) {
        if (!lp_labels_regions(layer.labels)[i].solid)
            continue;
        const lp_cross_section wanted = lp_measure_section(layer, i, pitch);
        const void *got = &lp_sections_list(sections)[count];
        if (sections->of_region[i] != count++ ||
            memcmp(got, (const void *)&wanted, sizeof wanted) != 0)
            return false;
    }
    return count == sections->count;
}

Test(sections, groups_give_each_region_what_it_gets_alone) {
    static const lp_pitch pitches[] = {{0.019, 0.024}, {0.2, 0.25}, {0.5, 0.7}, {3, 3}};
    enum { MASK, LABELS, SECTIONS, SCRATCH, BUFFERS };
    for (uint32_t seed = 0; seed < test_seeds(200); seed++) {
        test_dice dice = {seed};
        const test_stack stack = random_picture(&dice);
        const lp_pitch pitch = pitches[seed % LP_COUNT(pitches)];
        const lp_label_rule rule = {.diagonal = true, .voids = test_roll(&dice, 0, 3) > 0};
        lp_buffer own[BUFFERS] = {0};
        ASSERT_OK(test_layer_from_pixels(&own[MASK], stack.pixels, stack.width, stack.height,
                                         stack.width, &err));
        /* A copy with nothing after it lets the sanitizer see a read beyond the last run. */
        lp_layer *mask = memcpy(malloc(own[MASK].size), own[MASK].data, own[MASK].size);
        ASSERT_OK(test_simd(LP_PLAIN)->label(mask, rule, &own[LABELS], &own[SCRATCH], &err));
        const lp_labelled layer = {mask, (const lp_labels *)own[LABELS].data};
        for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
            memset(own[SCRATCH].data, 0xA5, own[SCRATCH].size);
            ASSERT_OK(test_simd(level)->ops->sections(layer, &pitch, &own[SECTIONS], &own[SCRATCH],
                                                      &err));
            cr_assert(
                has_each_regions_section((const lp_sections *)own[SECTIONS].data, layer, pitch),
                "seed %u, level %d", seed, level);
            memset(own[SECTIONS].data, 0xA5, own[SECTIONS].size);
        }
        lp_buffers_release(own, BUFFERS);
        free(mask);
        free(stack.pixels);
    }
}
