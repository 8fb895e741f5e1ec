/* The portable steps of vector loops, which x86 builds of the library never use, and the taking in
 * of pixels at every level. LP_X86 is not defined for tests. */
#include "engine/layer/vector.h"
#include "tests/support/support.h"

Test(vector, portable_differences_are_those_of_each_byte) {
    for (uint32_t seed = 0; seed < test_seeds(500); seed++) {
        test_dice dice = {seed};
        uint8_t a[64], b[64];
        uint64_t wanted = 0;
        for (int i = 0; i < 64; i++) {
            bool differs = test_roll(&dice, 0, (int32_t)(seed % 100)) == 0;
            a[i] = (uint8_t)test_roll(&dice, 0, 255);
            b[i] = a[i] ^ (uint8_t)(differs << test_roll(&dice, 0, 7));
            wanted |= (uint64_t)differs << i;
        }
        cr_assert_eq(lp_differences(a, b), wanted, "seed %u", seed);
    }
}

Test(vector, the_portable_count_stops_at_the_first_negative_lane) {
    for (uint32_t signs = 0; signs < 1U << LP_RUN_LANES; signs++) {
        lp_run_lanes lanes = {0};
        for (uint32_t lane = 0; lane < LP_RUN_LANES; lane++)
            lanes[lane] = signs >> lane & 1 ? INT32_MIN : INT32_MAX;
        cr_assert_eq(lp_lanes_before_negative(&lanes), signs ? __builtin_ctz(signs) : LP_RUN_LANES);
    }
}

static void assert_same(const lp_buffer *pair, lp_simd_level level, uint32_t seed) {
    cr_assert(pair[0].size == pair[1].size && memcmp(pair[0].data, pair[1].data, pair->size) == 0,
              "level %d, seed %u", level, seed);
}

Test(vector, layers_labels_and_overlaps_are_the_same_at_every_level) {
    enum { LAYER, LABELS, OVERLAPS, RESULTS };
    for (uint32_t seed = 0; seed < test_seeds(100); seed++) {
        test_dice dice = {seed};
        uint32_t width = (uint32_t)test_roll(&dice, 1, 300),
                 height = (uint32_t)test_roll(&dice, 1, 80);
        test_stack stack = test_stack_random(&dice, width, height, 2);
        for (size_t i = 0; i < 2 * (size_t)width * height; i++)
            stack.pixels[i] = stack.pixels[i] > 127 ? 255 : 0;
        lp_label_rule rule = {seed & 1, seed >> 1 & 1};
        lp_buffer got[2][RESULTS][2] = {0}, scratch[3] = {0}; /* by layer, result and level */
        for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++) {
            const lp_simd *simd = test_simd(level);
            lp_labelled both[2];
            for (uint32_t i = 0; i < 2; i++) {
                lp_buffer *layer = &got[i][LAYER][level > 0], *labels = &got[i][LABELS][level > 0];
                ASSERT_OK(simd->layer_from_pixels(layer, test_pixel(&stack, 0, 0, i), width, height,
                                                  width, &err));
                cr_assert(lp_layer_is_valid(lp_layer_in(layer)), "seed %u", seed);
                ASSERT_OK(simd->label(lp_layer_in(layer), rule, labels, scratch, &err));
                both[i] = (lp_labelled){lp_layer_in(layer), (const lp_labels *)labels->data};
                ASSERT_OK(
                    simd->overlap(both[i], both[0], &got[i][OVERLAPS][level > 0], scratch, &err));
                for (int result = 0; level > 0 && result < RESULTS; result++)
                    assert_same(got[i][result], level, seed);
            }
        }
        for (int i = 0; i < 2 * RESULTS; i++)
            lp_buffers_release(got[i / RESULTS][i % RESULTS], 2);
        lp_buffers_release(scratch, LP_COUNT(scratch));
        free(stack.pixels);
    }
}

Test(vector, a_layer_is_invalid_unless_its_runs_are_maximal_and_fill_each_row) {
    static const lp_run rows[][2] = {{LP_RUN(2, 9), LP_RUN(5, 0)},
                                     {LP_RUN(2, 9), LP_RUN(5, 9)},
                                     {LP_RUN(0, 9), LP_RUN(5, 0)},
                                     {LP_RUN(2, 9), LP_RUN(4, 0)}};
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        const uint32_t words[] = {5, 1, 2, 4, rows[i][0], rows[i][1]};
        lp_buffer layer = {0};
        ASSERT_OK(lp_buffer_append(&layer, words, sizeof words, &err));
        cr_assert_eq(lp_layer_is_valid(lp_layer_in(&layer)), i == 0, "row %zu", i);
        lp_buffer_release(&layer);
    }
}
