/* Mending what a place singles out. The stacks are 4.8 mm a side, and are not mirrored. */
#include <stdlib.h>

#include "tests/loads/support/solids.h"
#include "tests/repair/support/mend.h"

/* Two blocks that float 0.3 mm apart, and a speck. */
static const char *floating(void) {
    test_stack stack = MEND_DRAW(40, {30, 38, 20, 20, 10, 19, 255}, {56, 38, 20, 20, 10, 39, 255},
                                 {50, 80, 2, 2, 30, 30, 255});
    const char *path = test_stack_save(&stack, "floating.lpz", NULL);
    free(stack.pixels);
    return path;
}

static void assert_mends(const char *settings, const char *changes, const char *left) {
    json_t *report = mend(floating(), NULL, settings);
    ASSERT_TEXT(mend_summary(report, "changes"), changes);
    ASSERT_CONTAINS(mend_summary(report, "left"), left);
    cr_assert_eq(json_array_size(json_object_get(report, "left")), *left ? 1 : 0);
    json_decref(report);
}

Test(repair_places, the_nearest_body_within_reach_alone_is_deleted) {
    assert_mends("delete=0 delete_reach=1 delete_at=0,0,0.7", "delete 10-19 4000", "");
    assert_mends("delete=0 delete_reach=1 delete_at=0.35,0,0.7", "delete 10-39 12000", "");
    assert_mends("delete=0 delete_reach=1 delete_at=0.9,0,2.1", "delete 10-39 12000", "");
    assert_mends("delete_reach=1 delete_at=-0.4,0,0.3", "delete 10-19 4000; delete 30-30 4", "");
    assert_mends("delete=0 delete_reach=0.1 delete_at=-0.4,0,0.3", "", "no_island");
}

Test(repair_places, a_second_run_deletes_no_neighbour) {
    const char *once = test_path("once.lpz"), *settings = "delete=0 delete_at=0.05,0,0.7";
    json_t *first = mend(floating(), once, settings), *second = mend(once, NULL, settings);
    ASSERT_TEXT(mend_summary(first, "changes"), "delete 10-19 4000");
    ASSERT_TEXT(mend_summary(second, "changes"), "");
    ASSERT_CONTAINS(mend_summary(second, "left"), "no_island");
    json_decref(first);
    json_decref(second);
}

Test(repair_places, a_place_with_no_floating_body_is_listed) {
    assert_mends("delete=0 delete_at=2.2,2.2,1", "", "no_island");
    assert_mends("delete=0 delete_at=9,0,1", "", "outside");
}

Test(repair_places, one_finding_is_mended_alone) {
    json_t *report = shape_check(floating(), "only=island");
    double mm[3];
    json_t *second = json_array_get(json_object_get(report, "findings"), 1);
    cr_assert_eq(json_unpack(second, "{s[FFF]}", "model_mm", &mm[0], &mm[1], &mm[2]), 0);
    assert_mends(test_format("delete=100 finding_at=%g,%g,%g", mm[0], mm[1], mm[2]),
                 "delete 10-19 4000", "");
    assert_mends(test_format("delete=0 delete_at=%.2f,%.2f,%.2f", mm[0], mm[1], mm[2]),
                 "delete 10-19 4000", "");
    assert_mends("delete=100 finding_at=2,2,2", "", "");
    json_decref(report);
}

/* An arch whose legs end at two heights, and a block beside it. */
Test(repair_places, all_the_islands_of_one_body_are_supported) {
    solid_scene scene = solid_scene_new(24, 16, 8, 0.1, 0.1);
    solid_block(&scene, 2, 2, 0, 8, 2, 2, 255);
    solid_block(&scene, 7, 8, 3, 7, 1, 1, 255);
    solid_block(&scene, 12, 8, 4, 7, 1, 1, 255);
    solid_block(&scene, 9.5, 8, 6.5, 7, 6, 1, 255);
    solid_block(&scene, 20, 8, 5, 6, 1, 1, 255);
    const char *input = solid_save(&scene), *output = test_path("out.goo");
    json_t *before = shape_check(input, "only=island"), *finding;
    size_t i;
    double mm[3] = {0};
    json_array_foreach(json_object_get(before, "findings"), i, finding) {
        if (json_number_value(json_array_get(json_object_get(finding, "model_mm"), 2)) < 3.5)
            json_unpack(finding, "{s[FFF]}", "model_mm", &mm[0], &mm[1], &mm[2]);
    }
    cr_assert_eq(json_array_size(json_object_get(before, "findings")), 3);
    cr_assert_float_eq(mm[2], 3, 0.1);
    json_decref(
        mend(input, output, test_format("support=true finding_at=%g,%g,%g", mm[0], mm[1], mm[2])));
    json_t *after = shape_check(output, "only=island"), *left = json_object_get(after, "findings");
    cr_assert_eq(json_array_size(left), 1, "%s", shape_summary(after));
    json_unpack(json_array_get(left, 0), "{s[FFF]}", "model_mm", &mm[0], &mm[1], &mm[2]);
    cr_assert_float_eq(mm[2], 5, 0.1);
    json_decref(before);
    json_decref(after);
}

Test(repair_places, a_place_with_no_finding_is_warned_of) {
    test_result got = test_shell(
        "layerpipe repair '%s' --dry-run --backend cpu --set finding_at=2,2,2", floating());
    ASSERT_CONTAINS(got.err, "no finding that these settings would mend lies at 2, 2, 2");
}
