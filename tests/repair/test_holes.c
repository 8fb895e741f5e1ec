/* Second holes, and holes at places. The stacks are 4.8 mm a side, and are not mirrored. */
#include <math.h>

#include "ops/repair/places.h"
#include "tests/repair/support/mend.h"

/* Walls of 0.4 mm around a trap from -1.2 to 1.2 mm in X and Y, and from 0.4 to 3.6 mm in Z. */
static const shape_box hollow[] = {{16, 16, 64, 64, 0, 79, 255}, {24, 24, 48, 48, 8, 71, 0}};

static mend_result mend_hollow(const char *settings) {
    return mend_stack(mend_draw(80, hollow, 2), NULL, settings);
}

static json_t *report_of(mend_result got, const char *settings) {
    return mend(got.input, NULL, settings);
}

typedef struct {
    double from[3], to[3], diameter;
} hole;

static hole hole_of(const json_t *report, size_t index) {
    hole got;
    cr_assert_eq(json_unpack(json_array_get(json_object_get(report, "changes"), index),
                             "{s{s[FFF] s[FFF] sF}}", "hole", "from_mm", &got.from[0], &got.from[1],
                             &got.from[2], "to_mm", &got.to[0], &got.to[1], &got.to[2],
                             "diameter_mm", &got.diameter),
                 0, "%s", mend_summary(report, "left"));
    return got;
}

/* The holes that lead into a box, counted as the patches of void in the shell just around it. */
static int count_openings(const test_stack *stack, shape_box box) {
    test_stack shell = test_stack_new(stack->width, stack->height, stack->layers);
    shape_draw(&shell, (shape_box){box.x - 1, box.y - 1, box.width + 2, box.height + 2,
                                   box.first - 1, box.last + 1, 255});
    shape_draw(&shell, (shape_box){box.x, box.y, box.width, box.height, box.first, box.last, 0});
    ptrdiff_t row = stack->width, layer = row * stack->height, size = layer * stack->layers;
    ptrdiff_t *todo = test_alloc(sizeof *todo * (size_t)size), count = 0;
    int openings = 0;
    for (ptrdiff_t seed = 0; seed < size; seed++) {
        if (!shell.pixels[seed] || stack->pixels[seed])
            continue;
        openings++;
        for (todo[count++] = seed; count;) {
            ptrdiff_t at = todo[--count];
            for (int i = 0; i < 27; i++) {
                ptrdiff_t next = at + (i % 3 - 1) + (i / 3 % 3 - 1) * row + (i / 9 - 1) * layer;
                if (next >= 0 && next < size && shell.pixels[next] && !stack->pixels[next]) {
                    shell.pixels[next] = 0;
                    todo[count++] = next;
                }
            }
        }
    }
    free(shell.pixels);
    return openings;
}

Test(repair_holes, a_drained_trap_has_one_hole_at_its_floor_and_one_at_its_roof) {
    const char *settings = "vent_diameter=0.8 drain=true";
    mend_result got = mend_hollow(settings);
    cr_assert_eq(count_openings(&got.after, hollow[1]), 2, "%s", got.changes);
    cr_assert(!*got.left && !strstr(got.remains, "trap") && !strstr(got.remains, "cup"));
    json_t *report = report_of(got, settings);
    hole first = hole_of(report, 0), second = hole_of(report, 1);
    cr_assert(first.from[2] < 1 && second.from[2] > 3, "%s", got.changes);
    cr_assert_gt(hypot(first.from[0] - second.from[0], first.from[1] - second.from[1]), 1.5);
    json_decref(report);
    got = mend_hollow("vent_diameter=0.8");
    cr_assert_eq(count_openings(&got.after, hollow[1]), 1);
}

Test(repair_holes, a_cup_gets_no_second_hole) {
    mend_result got = mend_stack(MEND_DRAW(60, hollow[0], hollow[1]), NULL,
                                 "vent_severity=note vent_diameter=0.8 drain=true");
    cr_assert(strstr(got.changes, "vent") && !strstr(got.changes, "drain") && !*got.left);
}

Test(repair_holes, under_a_thick_top_the_second_hole_is_on_the_floor_or_is_listed_as_left) {
    const shape_box cavity = {30, 30, 40, 40, 8, 59, 0}, top = {12, 12, 76, 76, 30, 79, 255};
    const char *settings = "vent_severity=note vent_diameter=0.6 vent_length=0.5 drain=true";
    mend_result got =
        mend_stack(MEND_DRAW(80, {24, 24, 52, 52, 0, 79, 255}, top, cavity), NULL, settings);
    ASSERT_CONTAINS(got.changes, "drain 8-19");
    cr_assert_eq(count_openings(&got.after, cavity), 2);
    /* The one thin wall is too narrow for two. */
    got = mend_stack(MEND_DRAW(50, {12, 12, 64, 70, 0, 49, 255}, {30, 38, 40, 18, 14, 29, 0}), NULL,
                     settings);
    cr_assert(strstr(got.changes, "vent") && !strstr(got.changes, "drain"), "%s", got.changes);
    ASSERT_TEXT(got.left, "drain 14-29 crowded");
}

Test(repair_holes, a_hole_at_a_place_goes_through_the_nearest_wall_from_either_side_or_within) {
    static const struct {
        const char *place;
        double exit[3]; /* in the stored image */
    } cases[] = {{"1.4,0.3,2", {4.1, 2.1, 2}},     {"1.7,0.3,2", {4.1, 2.1, 2}},
                 {"0.8,0.3,2", {4.1, 2.1, 2}},     {"-0.2,1.6,1.5", {2.2, 0.7, 1.5}},
                 {"0.3,0.2,4.2", {2.7, 2.2, 4.1}}, {"-1.6,0,0.42", {0.7, 2.4, 0.82}}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *settings = test_format("vent_at_diameter=0.8 vent_at=%s", cases[i].place);
        mend_result got = mend_hollow(settings);
        cr_assert_eq(count_openings(&got.after, hollow[1]), 1, "%s: %s", settings, got.left);
        cr_assert_null(strstr(got.remains, "trap"));
        json_t *report = report_of(got, settings), *again = mend(got.output, NULL, settings);
        hole made = hole_of(report, 0);
        for (int axis = 0; axis < 3; axis++)
            cr_assert_lt(fabs(made.to[axis] - cases[i].exit[axis]), 0.15, "%s: %g, %g, %g",
                         settings, made.to[0], made.to[1], made.to[2]);
        ASSERT_CONTAINS(mend_summary(again, "left"), "open");
        json_decref(report);
        json_decref(again);
    }
}

Test(repair_holes, each_of_several_places_gets_one_hole_even_if_they_face_each_other) {
    mend_result got = mend_hollow("vent_at_diameter=0.8 vent_at=1.6,0,2;-1.6,0,2;1.6,0,2");
    cr_assert_eq(count_openings(&got.after, hollow[1]), 2, "%s", got.changes);
    ASSERT_TEXT(got.left, "vent 39-39 open");
    /* A void that is open already takes another hole too. */
    json_t *report = mend(got.output, NULL, "vent_at_diameter=0.6 vent_at=0,1.6,3");
    cr_assert_eq(hole_of(report, 0).diameter, 0.6);
    json_decref(report);
}

Test(repair_holes, a_place_on_the_floor_spares_its_cavity_another_hole) {
    mend_result got = mend_hollow("vent_diameter=0.8 vent_at=1.6,0,0.42");
    cr_assert_eq(count_openings(&got.after, hollow[1]), 1, "%s", got.changes);
}

Test(repair_holes, a_place_at_a_choked_opening_widens_it) {
    const shape_box boxes[] = {hollow[0], hollow[1], {72, 47, 8, 3, 16, 18, 0}};
    ASSERT_CONTAINS(mend_stack(mend_draw(80, boxes, 3), NULL, "").remains, "choked");
    mend_result got =
        mend_stack(mend_draw(80, boxes, 3), NULL, "vent_at_diameter=0.9 vent_at=1.6,0,0.87");
    cr_assert(*got.changes && !strstr(got.remains, "choked"), "%s; %s", got.left, got.remains);
}

Test(repair_holes, a_place_rises_with_the_print) {
    const char *settings = "raise=2 vent_at_diameter=0.8 vent_at=1.4,0,2";
    test_stack stack = MEND_DRAW(80, {12, 12, 76, 76, 0, 79, 255}, hollow[1]);
    json_t *report = mend(shape_save(&stack, "in.goo", 0.05, 0.05, NULL), NULL, settings);
    size_t index = 0;
    const json_t *changes = json_object_get(report, "changes");
    while (index < json_array_size(changes) &&
           !json_object_get(json_array_get(changes, index), "hole"))
        index++;
    cr_assert_lt(fabs(hole_of(report, index).to[2] - 4), 0.1, "%s",
                 mend_summary(report, "changes"));
    json_decref(report);
    free(stack.pixels);
}

Test(repair_holes, a_place_where_no_hole_can_be_is_listed_with_the_reason) {
    static const char *const cases[][2] = {{"vent_at=9,0,1", "outside"},
                                           {"vent_at=0,0,-1", "outside"},
                                           {"vent_at=0,0,30", "outside"},
                                           {"vent_at=1.4,0,2 vent_length=0.2", "thick"},
                                           {"vent_at=1.4,0,2 vent_at_diameter=3.5", "crowded"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        mend_result got = mend_hollow(cases[i][0]);
        cr_assert(mend_same_bytes(got.input, got.output), "%s", got.changes);
        ASSERT_CONTAINS(got.left, cases[i][1]);
    }
    ASSERT_CONTAINS(mend_stack(mend_draw(20, NULL, 0), NULL, "vent_at=2,-2,0.5").left, "far");
}

Test(repair_holes, seeded_places_on_a_ball_open_it_once) {
    for (int seed = 0; seed < 6; seed++) {
        test_stack stack = MEND_DRAW(84, {40, 40, 20, 20, 0, 5, 255});
        for (int i = 0; i < 96 * 96 * 84; i++) {
            int x = i % 96, y = i / 96 % 96, z = i / (96 * 96);
            double out = hypot(hypot(x - 49.5, y - 49.5), z - 40);
            stack.pixels[i] |= out >= 32 && out < 40 ? 255 : 0;
        }
        double turn = 2.4 * seed, rise = 0.3 * seed - 0.2, out = 1.3 + 0.4 * (seed % 3);
        const char *settings =
            test_format("vent_at_diameter=1 vent_at=%g,%g,%g", 0.1 + out * cos(turn) * cos(rise),
                        -0.1 + out * sin(turn) * cos(rise), 2 + out * sin(rise));
        mend_result got = mend_stack(stack, NULL, settings);
        cr_assert(strstr(got.changes, "vent") && !strstr(got.remains, "trap"), "%s: %s", settings,
                  got.left);
    }
}

Test(repair_holes, the_cells_of_a_block_are_opened_from_the_outside_in) {
    test_stack stack = MEND_DRAW(32, {12, 12, 78, 78, 0, 31, 255});
    for (int i = 0; i < 9; i++)
        shape_draw(&stack, (shape_box){15 + i % 3 * 25, 15 + i / 3 * 25, 22, 22, 3, 28, 0});
    mend_result got =
        mend_stack(stack, NULL, "vent_severity=note vent_diameter=0.6 vent_length=0.4");
    cr_assert(!*got.left && !strstr(got.remains, "trap"), "%s", got.left);
}

Test(repair_holes, no_hole_is_wider_than_its_part) {
    /* A cup and a trap, 2 mm wide, on the plate and on a post. */
    for (int i = 0; i < 4; i++) {
        int floor = i % 2 ? 40 : 0, lid = i % 3 ? 4 : 0;
        mend_result got = mend_stack(
            MEND_DRAW(floor + 50, {46, 46, 8, 8, 0, floor, 255},
                      {30, 30, 40, 40, floor, floor + 49, 255},
                      {33, 33, 34, 34, floor + 3, floor + 49 - lid, 0}),
            NULL, test_format("vent_severity=note vent_diameter=%s", i < 2 ? "3" : "2.2"));
        cr_assert_str_empty(got.changes, "%d: %s", i, got.changes);
        ASSERT_CONTAINS(got.left, "crowded");
    }
}

Test(repair_holes, lists_of_places_are_read_whole_or_refused) {
    const char *rest = " 1.5, -2mm ,3e0; 4,5,6;";
    double mm[3];
    cr_assert(lp_next_place(&rest, mm) && mm[0] == 1.5 && mm[1] == -2 && mm[2] == 3);
    cr_assert(lp_next_place(&rest, mm) && mm[2] == 6 && !lp_next_place(&rest, mm) && !*rest);
    static const char *const bad[] = {"1,2",      "1,2,3,4", "1,2,x",  "nan,0,0",
                                      "1e99,0,0", ";",       "1,2,3;4"};
    lp_error err;
    for (size_t i = 0; i < LP_COUNT(bad); i++)
        cr_assert_eq(lp_places_validate("vent_at", bad[i], &err), LP_ERR_USAGE, "%s", bad[i]);
    ASSERT_CONTAINS(err.message, "not '4'");
}

Test(repair_holes, a_hole_too_wide_for_a_small_part_does_not_break_through_its_top) {
    const shape_box boxes[] = {{14, 14, 70, 70, 0, 69, 255}, {34, 34, 30, 30, 20, 49, 0}};
    const char *settings = "vent_severity=note vent_diameter=3";
    mend_result got = mend_stack(mend_draw(70, boxes, 2), NULL, settings);
    cr_assert_str_empty(got.changes);
    ASSERT_TEXT(got.left, "vent 20-49 crowded");
    got = mend_stack(mend_draw(70, boxes, 2), NULL, "vent_severity=note vent_diameter=1.5");
    cr_assert_eq(count_openings(&got.after, boxes[1]), 1);
}
