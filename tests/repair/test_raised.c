/* Raising together with holes, places and shapes that resemble supports. */
#include <math.h>

#include "tests/loads/support/solids.h"
#include "tests/repair/support/mend.h"

static json_t *keep(json_t *report) {
    return *(json_t **)test_alloc(sizeof(json_t *)) = report;
}

static solid_scene hollow_box(double side, double wall, double bottom) {
    solid_scene scene = solid_scene_new(16, 16, bottom + side, 0.05, 0.08);
    solid_block(&scene, 8, 8, bottom, bottom + side, side, side, 255);
    solid_block(&scene, 8, 8, bottom + wall, bottom + side - wall, side - 2 * wall, side - 2 * wall,
                0);
    return scene;
}

static void expect_settled(const char *output, const char *settings) {
    json_t *again = keep(mend(output, NULL, settings));
    cr_expect_eq(loads_number(again, "raised_mm"), 0, "%s", settings);
    cr_expect_str_empty(mend_summary(again, "changes"), "%s", settings);
}

Test(repair_raised, places_are_left_if_the_print_stands_on_supports_already) {
    solid_scene scene = hollow_box(8, 1, 0);
    const char *raised = test_path("raised.goo");
    keep(mend(solid_save(&scene), raised, "raise=3"));
    json_t *report = keep(mend(raised, NULL, "raise=3 vent_at=4,0,6 support_at=0,4,5"));
    cr_assert_str_empty(mend_summary(report, "changes"));
    ASSERT_CONTAINS(mend_summary(report, "left"), "support 0-0 not_raised; vent 0-0 not_raised");
    ASSERT_CONTAINS(mend_summary(keep(mend(raised, NULL, "vent_at=4,0,6")), "changes"), "vent");
}

Test(repair_raised, a_thin_post_beside_a_wall_is_not_taken_for_a_tip) {
    solid_scene scene = hollow_box(3.2, 0.4, 0);
    solid_block(&scene, 10.1, 8, 0, 3.2, 0.3, 0.3, 255);
    const char *output = test_path("out.goo");
    json_t *report = keep(mend(solid_save(&scene), output, "raise=2"));
    cr_assert_float_eq(loads_number(report, "raised_mm"), 2, 1e-3);
    expect_settled(output, "raise=2");
}

Test(repair_raised, a_part_that_floats_is_raised_only_once) {
    solid_scene scene = hollow_box(4, 1, 3);
    const char *output = test_path("out.goo");
    keep(mend(solid_save(&scene), output, "raise=4"));
    expect_settled(output, "raise=4");
}

Test(repair_raised, a_needle_is_raised) {
    solid_scene scene = solid_scene_new(12, 12, 9, 0.05, 0.08);
    for (int step = 0; step < 90; step++)
        solid_rod(&scene, 6, 6, step * 0.1, step * 0.1 + 0.1, 1.8 - 0.018 * step, 0, 0);
    json_t *report = keep(mend(solid_save(&scene), NULL, "raise=3"));
    cr_assert_float_eq(loads_number(report, "raised_mm"), 3, 1e-3);
}

Test(repair_raised, a_raise_too_low_for_supports_is_refused) {
    solid_scene scene = hollow_box(4, 1, 0);
    const char *input = solid_save(&scene), *output = test_path("out.goo");
    test_result run = test_shell("layerpipe repair %s -o %s --raise 0.5", input, output);
    cr_assert_eq(run.status, 2);
    ASSERT_CONTAINS(run.err, "--raise must be 1.5 mm or more");
    keep(mend(input, output, "raise=1.5"));
    expect_settled(output, "raise=1.5");
}

/* The share of a hole's voxels that are solid. */
static double share_plugged(const test_stack *stack, const json_t *hole) {
    static const double size[] = {0.05, 0.08, 0.05};
    double from[3], to[3], diameter, way[3], all = 0, solid = 0;
    cr_assert_eq(json_unpack((json_t *)hole, "{s[FFF] s[FFF] sF}", "from_mm", &from[0], &from[1],
                             &from[2], "to_mm", &to[0], &to[1], &to[2], "diameter_mm", &diameter),
                 0);
    double length = hypot(hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
    for (int axis = 0; axis < 3; axis++)
        way[axis] = (to[axis] - from[axis]) / length;
    for (size_t i = 0; i < (size_t)stack->width * stack->height * stack->layers; i++) {
        const size_t at[] = {i % stack->width, i / stack->width % stack->height,
                             i / stack->width / stack->height};
        double along = 0, square = 0;
        for (int axis = 0; axis < 3; axis++) {
            double offset = ((double)at[axis] + 0.5) * size[axis] - from[axis];
            along += offset * way[axis];
            square += offset * offset;
        }
        if (along < 0 || along > length || square - along * along > diameter * diameter / 4)
            continue;
        all++;
        solid += stack->pixels[i] != 0;
    }
    return solid / all;
}

Test(repair_raised, supports_leave_the_holes_open) {
    static const char *const cases[] = {
        "vent_diameter=0.8 drain=true",
        "vent_diameter=3 drain=true",
        "vent_diameter=1.5",
        "vent_at=0,0,0.5;4,0,4",
        "vent_at_diameter=0.7 vent_at=0,0,0.5;1.2,1.2,0.5;-1,2,0.5;2,-1,0.5",
        "vent_at_diameter=5 vent_at=4,0,4"};
    solid_scene scene = hollow_box(8, 1, 0);
    const char *input = solid_save(&scene), *output = test_path("out.goo");
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *settings = test_format("raise=3 %s", cases[i]);
        json_t *report = keep(mend(input, output, settings)), *change;
        test_stack after = test_stack_load(output);
        size_t index, holes = 0;
        json_array_foreach(json_object_get(report, "changes"), index, change) {
            const json_t *hole = json_object_get(change, "hole");
            if (hole && ++holes)
                cr_expect_lt(share_plugged(&after, hole), 0.03, "%s", settings);
        }
        free(after.pixels);
        cr_expect_gt(holes, 0, "%s", settings);
        expect_settled(output, settings);
    }
}
