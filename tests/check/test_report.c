/* Severities, millimetres, limits, and files that do not say enough. */
#include <stdlib.h>

#include "tests/check/support/shapes.h"

static json_t *member(const json_t *report, size_t finding, const char *key) {
    return json_object_get(json_array_get(json_object_get(report, "findings"), finding), key);
}

static void assert_near(const json_t *number, double wanted) {
    cr_assert(json_is_number(number));
    cr_assert_float_eq(json_number_value(number), wanted, 1e-4, "%g, not %g",
                       json_number_value(number), wanted);
}

static json_int_t count_of(const json_t *report, const char *kind, const char *key) {
    const json_t *kinds = json_object_get(json_object_get(report, "counts"), "by_kind");
    return json_integer_value(json_object_get(json_object_get(kinds, kind), key));
}

/* Draws the boxes, up to one of no width, on 64 x 64 pixels. */
static char *save(const shape_box *boxes, uint32_t layers, double pixel_x, double pixel_y,
                  const double *z_mm) {
    test_stack stack = test_stack_new(64, 64, layers);
    for (; boxes->width; boxes++)
        shape_draw(&stack, *boxes);
    char *path = shape_save(&stack, "in.lpz", pixel_x, pixel_y, z_mm);
    free(stack.pixels);
    return path;
}

static void assert_summary(const char *path, const char *settings, const char *wanted) {
    json_t *report = shape_check(path, settings);
    cr_assert_str_eq(shape_summary(report), wanted, "%s: %s", settings, shape_summary(report));
    json_decref(report);
}

Test(detect_report, grades_islands_from_exactly_the_limits) {
    const shape_box boxes[] = {{6, 6, 2, 2, 0, 3, 255},     {10, 10, 20, 20, 1, 1, 255},
                               {35, 10, 19, 21, 1, 1, 255}, {10, 40, 4, 4, 1, 1, 255},
                               {20, 40, 3, 5, 1, 1, 255},   {0}};
    const char *path = save(boxes, 4, 0.05, 0.05, NULL);
    assert_summary(path, "",
                   "error island 1-1 400; warning island 1-1 399; warning island 1-1 16; "
                   "note island 1-1 15");
    assert_summary(path, "island_error=1 island_warning=0.05mm3 notes=1",
                   "warning island 1-1 400; note island 1-1 399");
}

Test(detect_report, grades_a_body_once) {
    const shape_box boxes[] = {{6, 6, 4, 40, 0, 9, 255},  {40, 20, 5, 5, 3, 5, 255},
                               {20, 20, 5, 5, 2, 5, 255}, {20, 20, 25, 5, 6, 7, 255},
                               {6, 20, 39, 5, 8, 9, 255}, {0}};
    json_t *report = shape_check(save(boxes, 10, 0.05, 0.05, NULL), "only=island");
    cr_assert_str_eq(shape_summary(report), "error island 2-7 425; note island 3-7 425");
    cr_assert(json_equal(member(report, 0, "id"), member(report, 1, "body")));
    cr_assert(json_equal(member(report, 0, "id"), member(report, 0, "body")));
    assert_near(member(report, 1, "joins_layer"), 8);
    assert_near(member(report, 1, "pixels"), 25);
    assert_near(json_array_get(member(report, 1, "body_box"), 2), 25);
    cr_assert_eq(count_of(report, "island", "voxels"), 425);
    json_decref(report);
}

Test(detect_report, measures_each_axis_by_its_own_scale) {
    const shape_box boxes[] = {{8, 8, 48, 48, 0, 5, 255}, {10, 20, 40, 30, 1, 3, 0}, {0}};
    const double z_mm[] = {0.1, 0.6, 1.6, 3.1, 3.2, 3.3};
    const char *path = save(boxes, 6, 0.5, 0.2, z_mm);
    json_t *report = shape_check(path, "only=trap,cup areas=true");
    cr_assert_str_eq(shape_summary(report), "error trap 1-3 3600; note cup 1-3 3600");
    cr_assert(json_equal(member(report, 0, "id"), member(report, 1, "trap")));
    assert_near(member(report, 0, "volume_mm3"), 360);
    assert_near(member(report, 1, "peak_area_mm2"), 120);
    const double position[] = {15, 7, 0.6}, size[] = {20, 6, 3};
    for (size_t axis = 0; axis < 3; axis++) {
        assert_near(json_array_get(member(report, 0, "position_mm"), axis), position[axis]);
        assert_near(json_array_get(member(report, 0, "size_mm"), axis), size[axis]);
    }
    assert_near(json_array_get(json_object_get(json_object_get(report, "areas"), "area_mm2"), 2),
                110.4);
    json_decref(report);
    assert_summary(path, "only=cup", "error cup 1-3 3600");
    assert_summary(path, "only=cup cup_error_depth=3.1", "warning cup 1-3 3600");
    assert_summary(path, "only=cup cup_error_area=121 cup_warning_area=121", "note cup 1-3 3600");
}

Test(detect_report, gives_the_resin_and_its_cost) {
    const shape_box boxes[] = {{8, 8, 40, 50, 0, 3, 255}, {0}};
    const char *path =
        save(boxes, 4, 0.5, 0.2, (double[]){1, 3, 3, 10}); /* two exposures share a Z */
    json_t *report = shape_check(path, "only=island price=30");
    assert_near(json_object_get(report, "resin_ml"), 2);
    assert_near(json_object_get(report, "cost"), 0.06);
    json_decref(report);
    ASSERT_CONTAINS(test_shell("layerpipe check --price 29,90 %s", path).out,
                    "2.00 ml of resin, which costs 0.06\n");
    ASSERT_CONTAINS(test_shell("layerpipe check %s", path).out, "2.00 ml of resin\n");
}

Test(detect_report, a_round_hole_as_wide_as_the_vent_is_no_choke) {
    for (int radius = 2; radius <= 5; radius += 3) {
        test_stack stack = test_stack_new(64, 64, 40);
        shape_draw(&stack, (shape_box){8, 8, 48, 48, 0, 39, 255});
        shape_draw(&stack, (shape_box){12, 12, 40, 40, 2, 33, 0});
        for (int y = -radius; y <= radius; y++)
            for (int z = -radius; z <= radius; z++)
                if (y * y + z * z <= radius * radius)
                    shape_draw(&stack, (shape_box){8, 30 + y, 4, 1, 8 + z, 8 + z, 0});
        assert_summary(test_stack_save(&stack, "in.lpz", NULL), "only=choked",
                       radius == 5 ? "" : "warning choked 2-33 51200");
        free(stack.pixels);
    }
}

Test(detect_report, an_empty_layer_is_an_error_only_under_solid) {
    const shape_box boxes[] = {
        {20, 20, 2, 2, 0, 1, 255}, {20, 20, 2, 2, 4, 4, 255}, {20, 20, 2, 2, 6, 6, 9}, {0}};
    assert_summary(save(boxes, 9, 0.05, 0.05, NULL), "only=empty,height machine_height=0.4",
                   "error height 8-8 0; error empty 2-3 0; note empty 5-5 0; note empty 7-8 0");
}

static const shape_box alternating[] = {{20, 20, 4, 4, 0, 0, 255},
                                        {40, 20, 4, 4, 1, 1, 255},
                                        {20, 20, 4, 4, 2, 2, 255},
                                        {40, 20, 4, 4, 3, 3, 255},
                                        {0}};

Test(detect_report, exposures_within_a_micrometre_are_one_layer) {
    assert_summary(save(alternating, 4, 0.05, 0.05, (double[]){0.05, 0.051, 0.1, 0.0995}), "", "");
    assert_summary(save(alternating, 4, 0.05, 0.05, (double[]){0.05, 0.052, 0.1, 0.1}), "",
                   "warning island 1-3 32; note island 2-3 16");
}

Test(detect_report, a_finding_counts_the_exposures_that_show_it) {
    const char *path = save(alternating, 4, 0.05, 0.05, (double[]){0.05, 0.052, 0.1, 0.1});
    json_t *report = shape_check(path, "only=island");
    assert_near(member(report, 0, "exposures"), 1);
    assert_near(member(report, 1, "show_layer"), 2);
    assert_near(member(report, 1, "exposures"), 2);
    json_decref(report);
}

Test(detect_report, warns_of_a_z_that_never_rises_or_falls) {
    const double z_mm[2][4] = {{0.05, 0.05, 0.05, 0.05}, {0.05, 0.1, 0.05, 0.1}};
    for (int falls = 0; falls < 2; falls++) {
        const char *path = save(alternating, 4, 0.05, 0.05, z_mm[falls]);
        assert_summary(path, "",
                       "warning island 1-1 16; warning island 2-2 16; warning island 3-3 16");
        ASSERT_CONTAINS(test_shell("layerpipe check %s", path).err,
                        falls ? "z: Z falls from 0.1 to 0.05 mm at layer 2" : "z: Z never rises");
    }
}

Test(detect_report, warns_of_a_leap_in_z) {
    const char *path = save(alternating, 4, 0.05, 0.05, (double[]){0.05, 0.1, 5, 5.05});
    ASSERT_CONTAINS(test_shell("layerpipe check %s", path).err, "from 0.1 to 5 mm at layer 2");
}

Test(detect_report, a_file_without_solid_is_never_clean) {
    test_stack dim = test_stack_new(16, 16, 2);
    for (int grey = 0; grey <= 127; grey += 127) {
        memset(dim.pixels, grey, 16 * 16 * 2);
        test_result result = test_shell("layerpipe check %s", test_stack_save(&dim, "a.goo", NULL));
        cr_assert_eq(result.status, 1);
        ASSERT_CONTAINS(result.out, "NOT FULLY CHECKED");
        ASSERT_CONTAINS(result.out, "No pixel is solid");
    }
    ASSERT_CONTAINS(test_shell("layerpipe check --json --set solid=127 %s", test_path("a.goo")).out,
                    "\"complete\": true");
    free(dim.pixels);
}

Test(detect_report, a_partial_check_says_what_it_looked_for) {
    const char *path = save(alternating, 4, 0.05, 0.05, NULL);
    ASSERT_CONTAINS(test_shell("layerpipe check --only trap,cup %s", path).out,
                    "CLEAN, looking only for trap,cup\n");
    cr_assert_null(strstr(test_shell("layerpipe check %s", path).out, "looking only"));
    cr_assert_eq(test_shell("layerpipe check --only island --only trap %s", path).status, 2);
}

Test(detect_report, never_calls_a_file_without_a_scale_clean) {
    const double no_z[4] = {0};
    for (int has_pitch = 0; has_pitch < 2; has_pitch++) {
        const char *path =
            save(alternating, 4, 0.05 * has_pitch, 0.05 * has_pitch, has_pitch ? no_z : NULL);
        json_t *report = shape_check(path, "");
        cr_assert_str_eq(shape_summary(report),
                         "note island 1-1 16; note island 2-2 16; note island 3-3 16");
        cr_assert_str_eq(json_string_value(json_object_get(report, "verdict")), "incomplete");
        cr_assert(json_is_false(json_object_get(report, "complete")));
        cr_assert(json_is_null(member(report, 0, "volume_mm3")));
        json_decref(report);
        test_result result = test_shell("layerpipe check %s", path);
        cr_assert_eq(result.status, 1);
        ASSERT_CONTAINS(result.out, has_pitch ? "no layer height" : "--pixel-size");
        cr_assert_null(strcasestr(result.out, "clean"));
        cr_assert_eq(test_shell("layerpipe check --pixel-size 50um %s", path).status, has_pitch);
        cr_assert_eq(test_shell("layerpipe check --only empty %s", path).status, 0);
    }
}

/* Every other layer is dithered, which leaves a void of one voxel in each dark pixel. */
Test(detect_report, counts_millions_of_voids_in_little_memory) {
    enum { SIDE = 402, LAYERS = 53, VOIDS = (SIDE - 2) * (SIDE - 2) / 2 * (LAYERS / 2) };
    test_stack stack = test_stack_new(SIDE, SIDE, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        for (uint32_t i = 0; i < SIDE * SIDE; i++)
            test_pixel(&stack, 0, 0, layer)[i] = layer % 2 && (i + i / SIDE) % 2 ? 0 : 255;
    shape_draw(&stack, (shape_box){101, 100, 1, 1, 40, 40, 0}); /* joins two of them */
    test_result result =
        test_shell("layerpipe check --json --only trap,cup --memory 48M --threads 8 "
                   "--backend cpu %s",
                   test_stack_save(&stack, "dithered.lpz", NULL));
    cr_assert_eq(result.status, 0, "%s", result.err);
    json_t *report = json_loads(result.out, 0, NULL);
    cr_assert_eq(count_of(report, "trap", "total"), VOIDS - 1);
    cr_assert_eq(count_of(report, "cup", "voxels"), VOIDS + 1);
    cr_assert_eq(json_array_size(json_object_get(report, "findings")), 2000);
    assert_near(member(report, 0, "voxels"), 3);
    json_decref(report);
    free(stack.pixels);
}

Test(detect_report, a_job_checks_what_it_has_edited) {
    const shape_box boxes[] = {{20, 20, 2, 2, 0, 3, 255}, {20, 20, 10, 10, 4, 5, 255}, {0}};
    char *job = test_write_text("job.toml", "[node.thin]\nop = 'erode'\nfrom = 'input'\n"
                                            "radius = '1px'\nshape = 'box'\n"
                                            "[node.after]\nop = 'check'\nfrom = 'thin'\n"
                                            "[node.before]\nop = 'check'\nfrom = 'input'\n");
    test_result result = test_shell("layerpipe run %s %s", job, save(boxes, 6, 0.05, 0.05, NULL));
    ASSERT_CONTAINS(result.out, "before (check): CLEAN");
    ASSERT_CONTAINS(result.out, "after (check): FIX BEFORE PRINTING (1 error, 1 warning)");
    ASSERT_CONTAINS(result.out, "0.016 mm³ floats and never joins");
}

Test(detect_report, a_mask_draws_only_what_is_selected) {
    const shape_box boxes[] = {
        {10, 10, 20, 20, 1, 1, 255}, {10, 40, 4, 4, 1, 1, 255}, {20, 40, 3, 5, 1, 1, 255}, {0}};
    const char *input = save(boxes, 3, 0.05, 0.05, NULL), *output = test_path("mask.lpz");
    const char *selections[] = {"severity = 'warning'", "max_volume = 0.002", "min_volume = 0.05"};
    const int pixels[] = {416, 31, 400};
    lp_context *ctx = test_context(NULL);
    for (size_t i = 0; i < LP_COUNT(selections); i++) {
        json_decref(test_run(ctx,
                             test_format("[node.m]\nop = 'finding-mask'\nfrom = 'input'\n%s\n"
                                         "[output]\nfrom = 'm'\npath = '%s'\n",
                                         selections[i], output),
                             input));
        test_stack mask = test_stack_load(output);
        int lit = 0;
        for (int at = 0; at < 64 * 64 * 3; at++)
            lit += mask.pixels[at] != 0;
        cr_assert_eq(lit, pixels[i], "%s: %d", selections[i], lit);
        free(mask.pixels);
    }
    lp_context_destroy(ctx);
}
