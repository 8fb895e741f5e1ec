/* Places on the model, and blocks that hang on a corner or a hair. */
#include <stdlib.h>

#include "engine/print/places.h"
#include "tests/check/support/shapes.h"

static const double square_pixels[] = {0.05, 0.05};

/* Draws the boxes, up to one of no width, on 96 x 96 pixels and 12 layers. */
static char *save(const shape_box *boxes, const char *mirror) {
    test_stack stack = test_stack_new(96, 96, 12);
    for (; boxes->width; boxes++)
        shape_draw(&stack, *boxes);
    char *path = shape_save_mirrored(&stack, "in.lpz", square_pixels, NULL, mirror);
    free(stack.pixels);
    return path;
}

static void assert_first_place(const json_t *report, double x, double y, double z) {
    double mm[3];
    json_t *first = json_array_get(json_object_get(report, "findings"), 0);
    cr_assert_eq(json_unpack(first, "{s[FFF]}", "model_mm", &mm[0], &mm[1], &mm[2]), 0);
    cr_assert(mm[0] == x && mm[1] == y && mm[2] == z, "%g, %g, %g", mm[0], mm[1], mm[2]);
}

static const shape_box island_at_lower_left[] = {
    {40, 40, 16, 16, 0, 11, 255}, {13, 78, 5, 5, 4, 11, 255}, {0}};

Test(places, undo_the_mirroring) {
    const struct {
        const char *mirror;
        double x, y;
    } cases[] = {
        {"none", -1.625, -1.625}, {"x", 1.625, -1.625}, {"y", -1.625, 1.625}, {"xy", 1.625, 1.625}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *path = save(island_at_lower_left, cases[i].mirror);
        json_t *report = shape_check(path, "only=island");
        assert_first_place(report, cases[i].x, cases[i].y, 0.225);
        cr_assert_str_eq(json_string_value(json_object_get(report, "mirror")), cases[i].mirror);
        json_decref(report);
        const char *out = test_shell("layerpipe check %s", path).out;
        ASSERT_CONTAINS(out, test_format(" %.2f, %.2f, ", cases[i].x, cases[i].y));
        ASSERT_CONTAINS(out, "as in the slicer");
    }
}

Test(places, say_when_the_mirroring_is_unknown) {
    const char *path = save(island_at_lower_left, NULL);
    json_t *report = shape_check(path, "only=island");
    assert_first_place(report, -1.625, -1.625, 0.225);
    cr_assert(json_is_null(json_object_get(report, "mirror")));
    json_decref(report);
    ASSERT_CONTAINS(test_shell("layerpipe check %s", path).out, "perhaps mirrored");
}

Test(places, a_trap_around_a_boss_is_placed_in_its_void) {
    const shape_box ring[] = {
        {8, 8, 80, 80, 0, 11, 255}, {18, 18, 61, 61, 2, 8, 0}, {25, 25, 49, 49, 0, 11, 255}, {0}};
    json_t *report = shape_check(save(ring, "none"), "only=trap");
    assert_first_place(report, -1.325, -0.025, 0.125);
    json_decref(report);
}

Test(places, lead_back_to_their_voxels) {
    for (uint32_t seed = 1; seed <= test_seeds(50); seed++) {
        test_dice dice = {seed};
        lp_stack stack;
        lp_levels levels;
        lp_stack_init(&stack);
        uint32_t width = test_roll(&dice, 1, 12000), height = test_roll(&dice, 1, 6000), voxel[3];
        ASSERT_OK(lp_stack_size(&stack, width, height, 20, &err));
        for (int axis = 0; axis < 2; axis++) {
            stack.pixel_mm[axis] = test_roll(&dice, 15, 100) / 1000.0;
            stack.mirror[axis] = (lp_known)test_roll(&dice, LP_UNKNOWN, LP_YES);
        }
        for (int i = 0, um = 0; i < 20; i++)
            stack.layers[i].of[LP_Z] = (float)(um += test_roll(&dice, 10, 100)) / 1000;
        ASSERT_OK(lp_levels_init(&levels, &stack, &err));
        lp_model_frame frame = lp_model_frame_of(&stack, &levels);
        uint32_t x = test_roll(&dice, 0, (int)width - 1), y = test_roll(&dice, 0, (int)height - 1);
        double mm[3];
        lp_model_place(&frame, x, y, seed % 20, mm);
        cr_assert(lp_model_voxel(&frame, mm, voxel), "seed %u", seed);
        cr_assert(voxel[0] == x && voxel[1] == y && voxel[2] == seed % 20, "seed %u", seed);
        mm[seed % 3] = seed % 2 ? 1000 : -1000;
        cr_assert_not(lp_model_voxel(&frame, mm, voxel), "seed %u", seed);
        lp_levels_release(&levels);
        lp_stack_release(&stack);
    }
}

#define PILLAR                                                                                     \
    { 20, 20, 20, 20, 0, 11, 255 }

Test(hairs, a_block_on_a_corner_or_a_hair_is_weak) {
    const struct {
        const char *name, *findings;
        shape_box boxes[5];
    } cases[] = {
        {"corner", "warning weak 5-5 400", {PILLAR, {40, 40, 20, 20, 5, 11, 255}}},
        {"one pixel of overlap", "warning weak 5-5 400", {PILLAR, {39, 39, 20, 20, 5, 11, 255}}},
        {"three pixels of a side", "warning weak 5-5 400", {PILLAR, {40, 37, 20, 20, 5, 11, 255}}},
        {"hair",
         "warning weak 5-5 400",
         {PILLAR, {40, 30, 6, 1, 5, 11, 255}, {46, 20, 20, 20, 5, 11, 255}}},
        {"hair from a sound shelf",
         "warning weak 5-5 400",
         {PILLAR,
          {20, 40, 20, 8, 5, 11, 255},
          {30, 48, 2, 1, 5, 11, 255},
          {20, 49, 20, 20, 5, 11, 255}}},
        {"sound link", "", {PILLAR, {40, 26, 6, 8, 5, 11, 255}, {46, 20, 20, 20, 5, 11, 255}}},
        {"its own support", "", {PILLAR, {40, 40, 20, 20, 5, 11, 255}, {46, 46, 8, 8, 0, 4, 255}}},
        {"small block", "", {PILLAR, {40, 40, 12, 12, 5, 11, 255}}},
        {"island", "error island 5-11 2800", {PILLAR, {41, 41, 20, 20, 5, 11, 255}}},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        json_t *report = shape_check(save(cases[i].boxes, "none"), "only=island,weak");
        cr_assert_str_eq(shape_summary(report), cases[i].findings, "%s: %s", cases[i].name,
                         shape_summary(report));
        json_decref(report);
    }
}
