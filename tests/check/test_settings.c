/* The kind `settings`, and checking against a named printer. */
#include <stdlib.h>

#include "tests/check/support/shapes.h"

/* A pillar with a speck beside it, and a sound plan for a machine that lifts. */
static lp_stack sound_stack(uint32_t width, uint32_t height) {
    lp_stack about;
    lp_stack_init(&about);
    ASSERT_OK(lp_stack_size(&about, width, height, 6, &err));
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    about.bottom_layers = 2;
    about.normal = (lp_settings){.of = {[LP_EXPOSURE] = 2,
                                        [LP_LIFT] = 6,
                                        [LP_LIFT_SPEED] = 60,
                                        [LP_RETRACT_SPEED] = 150,
                                        [LP_PWM] = 255}};
    about.bottom = about.normal;
    about.bottom.of[LP_EXPOSURE] = 30;
    return about;
}

/* A .lpz made by the codec alone holds any plan, which a job would refuse to write. */
static char *save(lp_stack *about) {
    for (uint32_t i = 0; i < about->layer_count; i++) {
        about->layers[i] = i < about->bottom_layers ? about->bottom : about->normal;
        about->layers[i].of[LP_Z] = (float)((i + 1) * about->layer_height_mm);
    }
    test_stack stack = test_stack_new(about->width, about->height, about->layer_count);
    shape_draw(&stack, (shape_box){20, 20, 20, 20, 0, 5, 255});
    shape_draw(&stack, (shape_box){50, 50, 1, 1, 3, 3, 255});
    char *path = test_stack_save(&stack, "in.lpz", about);
    free(stack.pixels);
    lp_stack_release(about);
    return path;
}

/* The findings in short: "error no_light 2-5". */
static const char *faults_of(const char *path, const char *settings) {
    json_t *report = shape_check(path, settings), *finding;
    const char *text = "", *severity, *rule;
    size_t index;
    json_array_foreach(json_object_get(report, "findings"), index, finding) {
        int first, last;
        cr_assert_eq(json_unpack(finding, "{ss ss s?s si si}", "severity", &severity, "kind", &rule,
                                 "rule", &rule, "first_layer", &first, "last_layer", &last),
                     0);
        text = test_format("%s%s%s %s %d-%d", text, index ? "; " : "", severity, rule, first, last);
    }
    json_decref(report);
    return text;
}

Test(check_settings, a_plan_that_cannot_work_is_an_error) {
    const struct {
        lp_setting setting;
        float value;
        const char *faults;
    } cases[] = {{LP_EXPOSURE, 3, ""},
                 {LP_EXPOSURE, 0, "error no_light 2-5"},
                 {LP_PWM, 0, "error no_light 2-5"},
                 {LP_LIFT, 0, "error short_lift 2-4"},
                 {LP_LIFT_SPEED, 0, "error no_speed 2-5"},
                 {LP_RETRACT_SPEED, 0, "error no_speed 2-5"},
                 {LP_WAIT_AFTER_LIFT, -1, "error bad_value 2-5"},
                 {LP_EXPOSURE, 30, "warning short_bottom 0-1"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        lp_stack about = sound_stack(64, 64);
        about.normal.of[cases[i].setting] = cases[i].value;
        const char *faults = faults_of(save(&about), "only=settings");
        cr_assert_str_eq(faults, cases[i].faults, "case %zu: %s", i, faults);
    }
    lp_stack about = sound_stack(64, 64);
    about.normal.of[LP_RETRACT2] = 9;
    about.normal.of[LP_RETRACT2_SPEED] = 50;
    cr_assert_str_eq(faults_of(save(&about), "only=settings"), "error wrong_retract 2-5");
}

Test(check_settings, an_exchanged_screen_size_is_a_warning) {
    for (int exchanged = 0; exchanged < 2; exchanged++) {
        lp_stack about = sound_stack(1620, 2560);
        strcpy(about.machine, "ELEGOO Mars 2 Pro");
        about.pixel_mm[0] = (exchanged ? 130.56 : 82.62) / 1620;
        about.pixel_mm[1] = (exchanged ? 82.62 : 130.56) / 2560;
        cr_assert_str_eq(faults_of(save(&about), "only=settings"),
                         exchanged ? "warning other_screen 0-5" : "");
    }
}

Test(check_settings, a_named_printer_judges_screen_height_and_format) {
    lp_stack about = sound_stack(64, 64);
    about.layer_height_mm = 28; /* the Mars reaches 150 mm */
    const char *path = save(&about);
    cr_assert_str_eq(faults_of(path, "only=settings,height"), "");
    cr_assert_str_eq(faults_of(path, "only=settings,height printer=Mars"),
                     "error height 5-5; warning other_screen 0-5; warning other_format 0-5");
    ASSERT_CONTAINS(faults_of(path, "only=settings printer=Mars"), "error too_tall 5-5");
    ASSERT_CONTAINS(test_shell("layerpipe check --printer Mars %s", path).out,
                    "the file has 64 x 64");
    test_result wrong = test_shell("layerpipe check --printer 'Satrun 3' missing.goo");
    cr_assert_eq(wrong.status, 2);
    ASSERT_CONTAINS(wrong.err, "Saturn 3");
}

Test(check_settings, do_not_stop_a_repair_nor_an_edit_that_mends_them) {
    lp_stack about = sound_stack(64, 64);
    about.normal.of[LP_EXPOSURE] = 0;
    const char *path = save(&about), *output = test_path("out.lpz");
    test_result result = test_shell("layerpipe repair %s -o %s", path, output);
    cr_assert_eq(result.status, 1, "%s", result.err);
    cr_assert_str_eq(faults_of(output, "only=settings,island"), "error no_light 2-5");
    const char *job = test_write_text(
        "job.toml",
        "node.lit = {op = 'settings', from = 'input', layers = 'normal', exposure_s = 2}\n"
        "node.found = {op = 'check', from = 'lit'}\noutput.from = 'lit'\n");
    result = test_shell("layerpipe run %s %s -o %s", job, path, output);
    cr_assert_eq(result.status, 0, "%s%s", result.out, result.err);
    cr_assert_str_eq(faults_of(output, "only=settings"), "");
}

Test(check_settings, only_one_real_file_has_an_error) {
    json_t *expected = json_load_file(test_shared("real/expected.json"), 0, NULL), *facts;
    const char *name;
    cr_assert_geq(json_object_size(expected), 30);
    json_object_foreach(expected, name, facts) {
        const char *faults = faults_of(test_shared(test_format("real/%s", name)), "only=settings");
        if (strstr(name, "rgba-cylinder")) /* its retracts lack their minus sign */
            cr_assert_str_eq(faults, "error z_jump 1-19");
        else
            cr_assert_null(strstr(faults, "error"), "%s: %s", name, faults);
    }
    json_decref(expected);
}
