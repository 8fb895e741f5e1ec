/* The force on a layer, the findings' words, and the jobs that go by force. */
#include <math.h>
#include <stdlib.h>

#include "tests/loads/support/solids.h"
#include "tests/operations/support/jobs.h"

static double force_at(const json_t *report, size_t layer) {
    return json_number_value(
        json_array_get(json_object_get(json_object_get(report, "areas"), "force_n"), layer));
}

static double shaped(double area, double outline) {
    return 0.015 * area * fmax(0.5, pow(2 * sqrt(M_PI * area) / outline, 0.4));
}

Test(forces, follow_area_and_shape) {
    solid_scene scene = solid_scene_new(44, 24, 0.2, 0.04, 0.05);
    solid_rod(&scene, 22, 12, 0, 0.05, 20, 0, 0);
    solid_block(&scene, 22, 12, 0.05, 0.1, 20, 20, 255);
    solid_block(&scene, 22, 12, 0.1, 0.15, 40, 4, 255);
    solid_block(&scene, 22, 12, 0.15, 0.2, 40, 0.2, 255);
    const char *path = solid_save(&scene);
    const json_t *report = loads_check(path, "areas=true");
    ASSERT_NEAR(force_at(report, 0), 0.015 * 100 * M_PI, 0.02);
    ASSERT_NEAR(force_at(report, 1), shaped(400, 80), 0.02);
    ASSERT_NEAR(force_at(report, 2), shaped(160, 88), 0.02);
    ASSERT_NEAR(force_at(report, 3), 0.015 * 8 / 2, 0.001);
    cr_assert(loads_number(report, "peak_force_n") == force_at(report, 1) &&
              loads_number(report, "peak_force_layer") == 1);
    const char *settings[] = {"film=fep", "film=nfep", "film=acf", "film=acf peel=30kPa"};
    const double kpa[] = {18, 13, 12, 30};
    for (size_t i = 0; i < LP_COUNT(settings); i++) {
        report = loads_check(path, test_format("load_terms=area %s", settings[i]));
        ASSERT_NEAR(loads_number(report, "peak_force_n"), 0.4 * kpa[i], 0.001);
        cr_assert_eq(loads_number(json_object_get(report, "settings"), "peel"), kpa[i]);
    }
}

Test(forces, count_a_cup_until_it_is_vented) {
    solid_scene scene = solid_scene_new(24, 24, 0.3, 0.05, 0.05);
    solid_block(&scene, 12, 12, 0, 0.3, 20, 20, 255);
    solid_block(&scene, 12, 12, 0.05, 0.3, 16, 16, 0);
    solid_block(&scene, 3, 12, 0.15, 0.2, 4, 1, 0);
    const char *path = solid_save(&scene);
    const json_t *report = loads_check(path, "areas=true");
    ASSERT_NEAR(force_at(report, 2), shaped(400, 80), 0.03);
    ASSERT_NEAR(force_at(report, 5), shaped(144, 144), 0.03);
    ASSERT_NEAR(force_at(loads_check(path, "areas=true load_terms=shape"), 2), shaped(144, 144),
                0.03);
}

/* The scene is 12 mm square and 1 mm high. */
static char *save_with_settings(solid_scene *scene, float lift, float speed, bool has_dummy) {
    lp_stack about;
    lp_stack_init(&about);
    ASSERT_OK(lp_stack_size(&about, 240, 240, 20, &err));
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    for (uint32_t i = 0; i < 20; i++) {
        float *of = about.layers[i].of;
        of[LP_Z] = 0.05F * (float)(i + 1);
        of[LP_EXPOSURE] = !i && has_dummy ? 0.01F : 2;
        of[LP_LIFT] = lift;
        of[LP_LIFT_SPEED] = of[LP_RETRACT_SPEED] = speed;
    }
    about.bottom = about.normal = about.layers[1];
    about.per_layer_flag = has_dummy ? LP_YES : LP_NO;
    char *path = test_stack_save(&scene->stack, "in.lpz", &about);
    lp_stack_release(&about);
    free(scene->stack.pixels);
    return path;
}

/* A 10 mm slab on a pin, after a dummy layer of one pixel if that is asked for. */
static char *pinned_slab(double pin, float lift, float speed, bool has_dummy) {
    solid_scene scene = solid_scene_new(12, 12, 1, 0.05, 0.05);
    solid_block(&scene, 6, 6, 0, 0.05, has_dummy ? 0.05 : pin, has_dummy ? 0.05 : pin, 255);
    solid_block(&scene, 6, 6, 0.05, 0.5, pin, pin, 255);
    solid_block(&scene, 6, 6, 0.5, 1, 10, 10, 255);
    return save_with_settings(&scene, lift, speed, has_dummy);
}

Test(forces, follow_the_lift_speed_unless_the_vat_tilts) {
    const char *speed = "load_terms=speed";
    ASSERT_NEAR(loads_number(loads_check(pinned_slab(4, 6, 60, false), speed), "peak_force_n"), 1.5,
                0.001);
    ASSERT_NEAR(loads_number(loads_check(pinned_slab(4, 6, 240, false), speed), "peak_force_n"),
                1.5 * pow(4, 0.18), 0.001);
    ASSERT_NEAR(loads_number(loads_check(pinned_slab(4, 0.05F, 240, false), speed), "peak_force_n"),
                1.5, 0.001);
}

Test(forces, nothing_hangs_from_a_dummy_layer) {
    cr_assert_null(loads_worst(loads_check(pinned_slab(4, 6, 60, true), ""), "overload"));
}

/* A ring on the plate is a cup, although the dummy layer under it has a height of its own. */
Test(forces, the_layer_after_a_dummy_lies_on_the_plate) {
    solid_scene scene = solid_scene_new(12, 12, 1, 0.05, 0.05);
    solid_block(&scene, 0.5, 0.5, 0, 0.05, 0.1, 0.1, 255);
    solid_block(&scene, 6, 6, 0.05, 1, 10, 10, 255);
    solid_block(&scene, 6, 6, 0.05, 1, 8, 8, 0);
    const char *path = save_with_settings(&scene, 6, 60, true);
    ASSERT_NEAR(force_at(loads_check(path, "areas=true"), 10), shaped(100, 40), 0.03);
    const char *out = test_shell("layerpipe check --only island,cup,overhang %s", path).out;
    ASSERT_CONTAINS(out, "(1 warning)");
    ASSERT_CONTAINS(out, "suction on up to 64.0 mm², 1.00 mm deep");
}

Test(forces, a_finding_says_what_to_add) {
    const json_t *report = loads_check(pinned_slab(0.3, 6, 60, false), "load_terms=area");
    const json_t *worst = loads_worst(report, "overload");
    cr_assert_eq(json_array_size(json_object_get(report, "findings")), 1);
    cr_assert_str_eq(loads_text(worst, "severity"), "error");
    cr_assert_str_eq(loads_text(worst, "text"),
                     "layer 10 pulls on 1 contact of 0.090 mm² with about 1.5 N, 3.5 times its "
                     "strength. Add about 6 tips of 0.4 mm");
    ASSERT_NEAR(loads_number(worst, "needed_mm2"), 1.5 / 4.8 / 0.4, 0.001);
    /* With as much as it asks for, there is only a note. */
    worst = loads_worst(loads_check(pinned_slab(0.9, 6, 60, false), "load_terms=area"), "overload");
    cr_assert_str_eq(loads_text(worst, "severity"), "note");
}

/* The pin bears 1.5 N on 0.09 mm². */
Test(forces, a_ratio_near_one_says_which_side_it_is_on) {
    const struct {
        double ratio;
        const char *words;
    } cases[] = {{0.96, "N, 96 % of its"},
                 {0.998, "N, nearly all its"},
                 {1.04, "N, just over its"},
                 {1.06, "N, 1.1 times its"},
                 {9.97, "N, 10 times its"}};
    const char *path = pinned_slab(0.3, 6, 60, false);
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const json_t *report = loads_check(
            path, test_format("load_terms=area strength=%g", 1.5 / 0.09 / cases[i].ratio));
        ASSERT_CONTAINS(loads_text(loads_worst(report, "overload"), "text"), cases[i].words);
    }
}

/* Each pull gives figures of other lengths, so the lines end in other places. */
Test(forces, the_terminal_keeps_a_number_with_its_unit) {
    const char *path = pinned_slab(0.3, 6, 60, false);
    const char *peels[] = {"2", "4", "15", "150", "1000"};
    for (size_t i = 0; i < LP_COUNT(peels); i++) {
        const char *out = test_shell("layerpipe check --only overload %s --set peel=%s --set "
                                     "load_terms=area",
                                     path, peels[i])
                              .out;
        ASSERT_CONTAINS(out, "pulls on 1 contact");
        for (const char *end = strchr(out + 1, '\n'); end; end = strchr(end + 1, '\n'))
            cr_assert(end[-1] < '0' || end[-1] > '9', "%s", out);
    }
}

Test(forces, weak_places_are_found_apart) {
    solid_scene scene = solid_scene_new(36, 12, 1, 0.05, 0.05);
    for (int i = 0; i < 3; i++) {
        solid_block(&scene, 6 + 12 * i, 6, 0, 0.5, 0.3 + 0.3 * i * i, 0.3 + 0.3 * i * i, 255);
        for (int step = 0; step < 10; step++)
            solid_block(&scene, 6 + 12 * i, 6, 0.5 + 0.05 * step, 1, 1 + step, 1 + step, 255);
    }
    const json_t *report = loads_check(solid_save(&scene), "load_terms=bending overload_note=0.4");
    cr_assert_str_eq(shape_summary(report), "error overload 0-0 36; warning overload 0-0 144");
    cr_assert_eq(loads_number(loads_worst(report, "overload"), "load_layer"), 19);
}

Test(forces, a_speck_on_a_pixel_spoils_no_print) {
    const char *grades[] = {"note", "warning", "error"};
    for (int i = 0; i < 3; i++) {
        solid_scene scene = solid_scene_new(5, 5, 0.2, 0.02, 0.02);
        solid_block(&scene, 2.51, 2.51, 0, 0.1, 0.02, 0.02, 255);
        solid_block(&scene, 2.5, 2.5, 0.1, 0.2, 1 + i, 1 + i, 255);
        const json_t *worst =
            loads_worst(loads_check(solid_save(&scene), "load_terms=area"), "overload");
        cr_assert_gt(loads_number(worst, "ratio"), 2);
        cr_assert_str_eq(loads_text(worst, "severity"), grades[i]);
    }
}

Test(forces, repair_reports_what_check_does_and_is_not_refused) {
    solid_scene scene = solid_scene_new(12, 12, 1, 0.05, 0.05);
    solid_block(&scene, 6, 6, 0, 0.5, 0.3, 0.3, 255);
    solid_block(&scene, 6, 6, 0.5, 1, 10, 10, 255);
    solid_block(&scene, 4, 4, 0.7, 0.8, 0.2, 0.2, 0);
    const char *out = test_path("out.lpz");
    test_result repaired = test_shell("layerpipe repair %s -o %s", solid_save(&scene), out);
    cr_assert_eq(repaired.status, 1, "%s", repaired.err);
    ASSERT_CONTAINS(repaired.out, "filled");
    ASSERT_CONTAINS(repaired.out, "starts a flat face on 1 weak tip");
    ASSERT_CONTAINS(test_shell("layerpipe check %s", out).out, "on 1 weak tip, which");
}

Test(forces, a_mask_shows_the_weak_contacts) {
    const char *job = test_write_text(
        "job.toml",
        "[node.a]\nop = 'finding-mask'\nfrom = 'input'\nonly = 'overload'\n[output]\nfrom = 'a'\n");
    test_shell("layerpipe run %s %s -o %s --fail-on never", job, pinned_slab(0.3, 6, 60, false),
               test_path("out.lpz"));
    test_stack mask = test_stack_load(test_path("out.lpz"));
    cr_assert(job_light(&mask, 0) == 36 && job_light(&mask, 1) == 0 && job_light(&mask, 10) == 0);
    free(mask.pixels);
}

Test(forces, judging_goes_on_above_a_layer_of_noise) {
    solid_scene scene = solid_scene_new(25, 25, 0.3, 0.05, 0.05);
    for (uint32_t i = 0; i < 250 * 250; i++)
        *test_pixel(&scene.stack, i % 250 * 2, i / 250 * 2, 1) = 255;
    solid_block(&scene, 12, 12, 0, 0.25, 0.3, 0.3, 255);
    solid_block(&scene, 12, 12, 0.25, 0.3, 10, 10, 255);
    const char *run = test_format("layerpipe check --only overload,sway %s", solid_save(&scene));
    test_result result = test_shell("%s", run);
    ASSERT_CONTAINS(result.out, "not fully checked\n");
    ASSERT_CONTAINS(result.out, "At layer 1 the print is too intricate");
    ASSERT_CONTAINS(result.out, "layer 5 starts a flat face");
    /* What was forgotten is never called clean. */
    result = test_shell("%s --set strength=1000 --set sway_warning=1000 --json", run);
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.out, "\"incomplete\"");
}

Test(forces, the_recipe_slows_only_the_layers_that_pull_hard) {
    const char *run =
        test_format("layerpipe convert %s %s && layerpipe run samples/slow-lift.toml %s -o %s",
                    pinned_slab(4, 6, 120, false), test_path("in.goo"), test_path("in.goo"),
                    test_path("out.goo"));
    test_result result = test_shell("%s --set hard_force=1", run);
    cr_assert_eq(result.status, 2, "%s", result.err);
    ASSERT_CONTAINS(result.err, "per_layer_flag");
    run = strstr(run, "layerpipe run");
    for (int is_needed = 0; is_needed < 2; is_needed++) {
        result = test_shell("%s %s", run,
                            is_needed ? "--set hard_force=1 --set per_layer_flag=true" : "");
        cr_assert_eq(result.status, 0, "%s", result.err);
        lp_stack got = job_settings_of(test_path("out.goo"));
        cr_assert_eq(got.per_layer_flag, is_needed ? LP_YES : LP_NO);
        cr_assert_eq(got.layers[9].of[LP_LIFT_SPEED], 120);
        ASSERT_NEAR(got.layers[10].of[LP_LIFT_SPEED], is_needed ? 60 : 120, 0.01);
    }
}

/* The cup was vented below the node's layers. */
Test(forces, a_range_of_layers_knows_what_lies_below) {
    solid_scene scene = solid_scene_new(24, 24, 0.3, 0.05, 0.05);
    solid_block(&scene, 12, 12, 0, 0.3, 20, 20, 255);
    solid_block(&scene, 12, 12, 0.05, 0.3, 16, 16, 0);
    solid_block(&scene, 3, 12, 0.05, 0.1, 4, 1, 0);
    const char *job = test_write_text(
        "job.toml", "[node.a]\nop = 'settings-by-area'\nfrom = 'input'\nby = 'force'\n"
                    "layers = '4..5'\nsetting = 'lift_mm'\npoints = [[0, 5], [10, "
                    "15]]\nper_layer_flag = true\n[output]\nfrom = 'a'\n");
    test_result result =
        test_shell("layerpipe run %s %s -o %s", job, solid_save(&scene), test_path("out.lpz"));
    cr_assert_eq(result.status, 0, "%s", result.err);
    ASSERT_NEAR(job_settings_of(test_path("out.lpz")).layers[5].of[LP_LIFT], 5 + shaped(144, 144),
                0.01);
}

Test(forces, the_page_has_them_whether_or_not_the_report_does) {
    const char *path = pinned_slab(0.3, 6, 60, false), *page = test_path("page.html");
    for (int areas = 0; areas < 2; areas++) {
        test_shell(
            "layerpipe check %s --html %s --set peel=20 --set load_terms=area --set areas=%s", path,
            page, areas ? "true" : "false");
        ASSERT_CONTAINS((const char *)test_read(page).data, "0.0018,2.0,2.0,");
    }
}
