/* Holes: where they go, and where none may. */
#include <math.h>

#include "tests/repair/support/mend.h"

/* The small cups here are only notes. */
#define VENT(rest) "vent_severity=note vent_diameter=" rest

static lp_bytes layer_of(const test_stack *stack, uint32_t layer) {
    return (lp_bytes){test_pixel(stack, 0, 0, layer), (size_t)stack->width * stack->height};
}

static bool is_untouched(mend_result got, shape_box box) {
    for (int z = box.first; z <= box.last; z++)
        for (int y = box.y; y < box.y + box.height; y++)
            if (memcmp(test_pixel(&got.before, box.x, y, z), test_pixel(&got.after, box.x, y, z),
                       box.width) != 0)
                return false;
    return true;
}

Test(repair_vents, a_hole_goes_through_the_rim_and_not_the_boss) {
    const shape_box floor = {24, 24, 60, 60, 0, 3, 255}, boss = {44, 44, 20, 20, 0, 19, 255};
    static const char *const settings[] = {VENT("0.3"), VENT("1"), VENT("2")};
    for (size_t i = 0; i < LP_COUNT(settings); i++) {
        mend_result got = mend_stack(
            MEND_DRAW(20, {24, 24, 60, 60, 0, 19, 255}, {28, 28, 52, 52, 4, 19, 0}, boss), NULL,
            settings[i]);
        ASSERT_CONTAINS(got.changes, "vent 4-");
        cr_assert_null(strstr(got.remains, "cup"), "%s", got.remains);
        cr_assert(is_untouched(got, floor) && is_untouched(got, boss));
    }
}

Test(repair_vents, a_hole_is_round_in_millimetres_and_opens_a_dome_from_the_plate) {
    test_stack stack = MEND_DRAW(60, {20, 14, 70, 70, 0, 59, 255}, {24, 30, 50, 38, 0, 49, 0});
    const char *input = shape_save(&stack, "in.goo", 0.05, 0.025, NULL),
               *output = test_path("o.goo");
    json_t *report = mend(input, output, VENT("0.6"));
    cr_assert_null(strstr(shape_summary(report), "cup"));
    test_stack after = test_stack_load(output);
    uint32_t area = 0, widest = 0, tallest = 0;
    for (uint32_t z = 0; z < stack.layers; z++) {
        uint32_t across = 0;
        for (uint32_t y = 14; y < 84; y++)
            across += !*test_pixel(&after, 22, y, z);
        area += across;
        widest = LP_MAX(widest, across);
        tallest += across > 0;
    }
    cr_assert(tallest == 12 && widest >= 23 && widest <= 25, "%u x %u", widest, tallest);
    cr_assert_lt(fabs(area * 0.025 * 0.05 / (M_PI * 0.09) - 1), 0.06);
    json_decref(report);
    free(after.pixels);
    free(stack.pixels);
}

/* Thick walls and a thin floor, on a grid of posts `gap` pixels apart. */
static test_stack raised_cup(int gap) {
    test_stack stack = MEND_DRAW(60, {14, 14, 78, 78, 30, 59, 255}, {34, 34, 38, 38, 34, 59, 0});
    for (int y = 14; y < 90; y += gap)
        for (int x = 14; x < 90; x += gap)
            shape_draw(&stack, (shape_box){x, y, 3, 3, 0, 29, 255});
    return stack;
}

Test(repair_vents, a_hole_goes_down_where_that_is_shorter_and_spares_the_supports) {
    mend_result got = mend_stack(raised_cup(25), NULL, VENT("0.6"));
    ASSERT_CONTAINS(got.changes, "vent 30-33");
    cr_assert_null(strstr(got.remains, "cup"));
    lp_bytes posts = layer_of(&got.before, 29), floor = layer_of(&got.after, 30);
    for (size_t i = 0; i < posts.size; i++)
        cr_assert(!((const uint8_t *)posts.data)[i] || ((const uint8_t *)floor.data)[i]);

    got = mend_stack(raised_cup(8), NULL, VENT("0.6"));
    ASSERT_CONTAINS(got.changes, "vent 34-45");
    got = mend_stack(raised_cup(8), NULL, VENT("0.6 vent_length=0.8"));
    cr_assert_str_empty(got.changes);
    cr_assert_str_eq(got.left, "vent 34-59 crowded");
}

Test(repair_vents, no_hole_runs_into_the_plate_or_beyond_its_length) {
    const shape_box boxes[] = {{12, 12, 80, 80, 0, 29, 255}, {36, 36, 32, 32, 2, 29, 0}};
    mend_result got = mend_stack(mend_draw(30, boxes, 2), NULL, VENT("0.6 vent_length=1"));
    cr_assert_str_eq(got.left, "vent 2-29 thick");
    cr_assert(mend_same_bytes(got.input, got.output));
    got = mend_stack(mend_draw(30, boxes, 2), NULL, VENT("0.6 vent_length=1.3"));
    ASSERT_CONTAINS(got.changes, "vent 2-13");
}

Test(repair_vents, a_hole_too_narrow_for_any_pixel_is_listed_as_left) {
    mend_result got =
        mend_stack(MEND_DRAW(30, {12, 12, 80, 80, 0, 29, 255}, {36, 36, 32, 32, 2, 29, 0}), NULL,
                   VENT("0.01"));
    cr_assert_str_eq(got.left, "vent 2-29 sealed");
}

Test(repair_vents, every_basin_of_a_trap_and_a_cup_within_a_cup_are_cleared) {
    mend_result got =
        mend_stack(MEND_DRAW(50, {12, 20, 80, 40, 0, 49, 255}, {16, 24, 72, 32, 4, 45, 0},
                             {50, 24, 4, 32, 4, 35, 255}, {54, 24, 34, 32, 4, 9, 255}),
                   NULL, VENT("0.6"));
    cr_assert(strstr(got.changes, "vent 4-15") && strstr(got.changes, "vent 10-21"), "%s",
              got.changes);
    cr_assert(!strstr(got.remains, "cup") && !strstr(got.remains, "trap"), "%s", got.remains);
    got = mend_stack(MEND_DRAW(30, {12, 12, 80, 80, 0, 29, 255}, {15, 15, 74, 74, 2, 29, 0},
                               {34, 34, 36, 36, 0, 29, 255}, {37, 37, 30, 30, 2, 29, 0}),
                     NULL, VENT("0.6"));
    cr_assert_null(strstr(got.remains, "cup"), "%s", got.remains);
}

Test(repair_vents, a_hole_that_would_leave_the_cavity_choked_is_taken_back) {
    mend_result got =
        mend_stack(MEND_DRAW(60, {20, 20, 60, 60, 0, 59, 255}, {24, 24, 52, 52, 4, 55, 0}), NULL,
                   VENT("0.15"));
    cr_assert_str_empty(got.changes);
    cr_assert_str_eq(got.left, "vent 4-55 harms");
}

Test(repair_vents, a_dimple_that_is_only_a_note_gets_no_hole) {
    const shape_box boxes[] = {{20, 20, 50, 50, 0, 29, 255}, {24, 24, 42, 42, 4, 29, 0}};
    mend_result got = mend_stack(mend_draw(30, boxes, 2), NULL, "vent_diameter=0.6");
    ASSERT_CONTAINS(got.remains, "note cup");
    cr_assert(!*got.left && mend_same_bytes(got.input, got.output));
    got = mend_stack(mend_draw(30, boxes, 2), NULL, "vent_diameter=0.6 cup_warning_area=4");
    ASSERT_CONTAINS(got.changes, "vent 4-");
}

Test(repair_vents, a_flat_trap_that_is_too_large_to_fill_is_vented) {
    mend_result got =
        mend_stack(MEND_DRAW(20, {12, 12, 76, 76, 0, 19, 255}, {16, 16, 68, 68, 6, 13, 0}), NULL,
                   "vent_diameter=0.6");
    ASSERT_CONTAINS(got.changes, "vent 6-");
    cr_assert_null(strstr(got.remains, "trap"), "%s", got.remains);
}

Test(repair_vents, a_hollow_print_gets_holes_in_its_hollow_alone) {
    const char *input = test_path("spot.goo");
    test_shell("xz -dc '%s' > '%s'", test_shared("prints/spot-hollow-sup.goo.xz"), input);
    json_t *report = mend(input, NULL, "vent_diameter=2.5 only=trap,cup,choked");
    const json_t *totals = json_object_get(json_object_get(report, "changed"), "by_action");
    cr_assert_eq(mend_number(json_object_get(totals, "vent"), "total"), 1);
    cr_assert_str_eq(json_string_value(json_object_get(report, "verdict")), "clean");
    json_decref(report);
}

Test(repair_vents, the_setting_that_is_named_lets_a_hole_be_made) {
    static const struct {
        int gap;
        const char *settings, *advice;
    } cases[] = {{8, VENT("0.6 vent_length=0.1"), "fits with vent_length=1mm"},
                 {25, VENT("2 vent_length=0.8"), "fits with vent_diameter="}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        test_stack stack = raised_cup(cases[i].gap);
        const char *input = shape_save(&stack, "in.goo", 0.05, 0.05, NULL);
        json_t *report = mend(input, NULL, cases[i].settings);
        const json_t *left = json_array_get(json_object_get(report, "left"), 0);
        cr_assert_not_null(left, "%s", mend_summary(report, "changes"));
        ASSERT_CONTAINS(json_string_value(json_object_get(left, "text")), cases[i].advice);
        double diameter, length;
        cr_assert_eq(json_unpack((json_t *)left, "{s{sF sF}}", "fits_with", "vent_diameter",
                                 &diameter, "vent_length", &length),
                     0);
        json_t *again = mend(input, NULL, test_format(VENT("%g vent_length=%g"), diameter, length));
        ASSERT_CONTAINS(mend_summary(again, "changes"), "vent");
        json_decref(report);
        json_decref(again);
        free(stack.pixels);
    }
}
