/* What stands in for the parts of the C library that differ between systems. */
#include <stdlib.h>

#include "engine/base/maths.h"
#include "engine/base/sort.h"
#include "tests/support/support.h"

static int by_first_byte(const void *a, const void *b) {
    return *(const uint8_t *)a - *(const uint8_t *)b;
}

Test(same_everywhere, a_sort_keeps_equal_items_in_order_with_any_spare_memory) {
    enum { MOST = 300, WIDEST = 20 };
    for (uint32_t seed = 0; seed < test_seeds(400); seed++) {
        test_dice dice = {seed};
        size_t count = (size_t)test_roll(&dice, 0, MOST), size = 1 + seed % WIDEST, filled = 0;
        int32_t top = test_roll(&dice, 0, 255);
        uint8_t items[MOST * WIDEST] = {0}, wanted[MOST * WIDEST], spare[64];
        for (size_t i = 0; i < count * size; i++)
            items[i] = (uint8_t)test_roll(&dice, 0, i % size ? 255 : top);
        for (int32_t key = 0; key <= top; key++)
            for (size_t i = 0; i < count; i++)
                if (items[i * size] == key)
                    memcpy(wanted + filled++ * size, items + i * size, size);
        if (seed % 3)
            lp_sort_within(items, count, size, by_first_byte, spare,
                           (size_t)test_roll(&dice, 0, sizeof spare));
        else
            lp_sort(items, count, size, by_first_byte);
        cr_assert_arr_eq(items, wanted, count * size, "seed %u", seed);
    }
}

static double between(test_dice *dice, double low, double high) {
    return low + (high - low) * test_roll(dice, 0, 1 << 30) / (1 << 30);
}

Test(same_everywhere, the_maths_is_as_close_as_its_header_says) {
    for (uint32_t seed = 0; seed < test_seeds(20000); seed++) {
        test_dice dice = {seed};
        double angle = between(&dice, -1, 1) * (seed % 2 ? 10 : 1e6);
        double x = between(&dice, -9, 9), y = between(&dice, -9, 9), base = between(&dice, 0.01, 9);
        cr_assert(fabsl(lp_sin(angle) - sinl(angle)) < 2e-16, "%a", angle);
        cr_assert(fabsl(lp_cos(angle) - cosl(angle)) < 2e-16, "%a", angle);
        cr_assert(fabsl(lp_atan2(y, x) - atan2l(y, x)) < 1e-15, "%a %a", y, x);
        cr_assert(fabs(lp_exp(9 * x) / exp(9 * x) - 1) < 1e-13, "%a", x);
        cr_assert(fabs(lp_log2(base) / log2(base) - 1) < 1e-13, "%a", base);
        cr_assert(fabs(lp_pow(base, y) / pow(base, y) - 1) < 1e-13, "%a %a", base, y);
    }
}

Test(same_everywhere, plain_cases_are_exact) {
    const double sides[] = {-2, -0.0, 0, 2};
    for (size_t i = 0; i < 16; i++)
        cr_assert_eq(lp_atan2(sides[i / 4], sides[i % 4]), atan2(sides[i / 4], sides[i % 4]));
    cr_assert(lp_sin(0) == 0 && lp_cos(0) == 1 && lp_sin(M_PI_2) == 1 && lp_cos(M_PI) == -1);
    cr_assert(lp_exp(0) == 1 && lp_exp(-1e9) == 0 && lp_log2(8) == 3 && lp_hypot(3, 4) == 5);
    cr_assert(lp_pow(0, 0.5) == 0 && lp_pow(0.25, 0.5) == 0.5 && lp_pow(0.3, 1) == 0.3);
    for (int power = -22; power <= 22; power++) {
        char text[16];
        snprintf(text, sizeof text, "1e%d", power);
        double value = strtod(text, NULL);
        cr_assert_eq(lp_power_of_ten(power), value, "%s", text);
        cr_assert_eq(lp_decimal_exponent(-value), power, "%s", text);
        cr_assert_eq(lp_decimal_exponent(nextafter(value, 0)), power - 1, "%s", text);
    }
}

Test(same_everywhere, a_buffer_never_gives_less_than_was_asked_for) {
    lp_buffer buffer = {0};
    cr_assert_eq(lp_buffer_resize(&buffer, 10, NULL), LP_OK);
    cr_assert_eq(lp_buffer_reserve(&buffer, LP_LARGEST_BUFFER, NULL), LP_ERR_MEMORY);
    cr_assert_eq(lp_buffer_reserve(&buffer, UINT64_MAX - 5, NULL), LP_ERR_MEMORY);
    cr_assert_eq(lp_buffer_resize(&buffer, UINT64_MAX, NULL), LP_ERR_MEMORY);
    cr_assert_eq(buffer.size, 10);
    lp_buffer_release(&buffer);
}
