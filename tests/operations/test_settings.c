#include "tests/operations/support/jobs.h"

enum { LAYERS = 8 };

/* Two bottom layers of 30 s, two of transition, then 3 s. Layer i has an area of i mm2. */
static char *input_with_flag(lp_known flag) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.1;
    about.bottom_layers = about.transition_layers = 2;
    about.per_layer_flag = flag;
    about.bottom.of[LP_EXPOSURE] = 30;
    about.normal.of[LP_EXPOSURE] = 3;
    about.bottom.of[LP_WAIT_BEFORE_CURE] = 4;
    about.normal.of[LP_WAIT_BEFORE_CURE] = 1;
    test_stack in = test_stack_new(100, 10, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++) {
        job_fill(&in, 0, 0, 100, 10, layer, layer, 127);
        job_fill(&in, 0, 0, 100, layer, layer, layer, 128);
    }
    char *path = test_stack_save(&in, "in.goo", &about);
    free(in.pixels);
    return path;
}

static lp_stack edited(const char *nodes, lp_known flag) {
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx, job_writing(nodes, "out.goo"), input_with_flag(flag)));
    lp_context_destroy(ctx);
    return job_settings_of(test_path("out.goo"));
}

static char *settings(const char *keys) {
    return test_format("node.last = {op = 'settings', from = 'input', %s}", keys);
}

static void assert_layers(const lp_stack *stack, lp_setting setting, const float wanted[LAYERS]) {
    for (uint32_t i = 0; i < LAYERS; i++)
        cr_assert_float_eq(stack->layers[i].of[setting], wanted[i], 1e-3, "layer %u has %g, not %g",
                           i, stack->layers[i].of[setting], wanted[i]);
}

Test(settings, the_bottom_layers_need_no_flag) {
    lp_stack got =
        edited(settings("exposure_s = '21 s', layers = 'bottom', per_layer_flag = true"), LP_NO);
    cr_assert_eq(got.per_layer_flag, LP_NO);
    cr_assert_eq(got.bottom.of[LP_EXPOSURE], 21);
    assert_layers(&got, LP_EXPOSURE, (float[]){21, 21, 15, 9, 3, 3, 3, 3});
}

Test(settings, the_transition_follows_the_normal_exposure) {
    lp_stack got = edited(settings("exposure_s = 6, layers = 'normal'"), LP_NO);
    cr_assert(got.per_layer_flag == LP_NO && got.transition_layers == 2);
    assert_layers(&got, LP_EXPOSURE, (float[]){30, 30, 22, 14, 6, 6, 6, 6});
}

Test(settings, the_counts_give_the_layers_their_roles) {
    lp_stack got = edited(
        settings("bottom_layers = 4, transition_layers = 1, exposure_s = 21, layers = 'bottom'"),
        LP_NO);
    cr_assert(got.per_layer_flag == LP_NO && got.bottom_layers == 4 && got.transition_layers == 1);
    assert_layers(&got, LP_EXPOSURE, (float[]){21, 21, 21, 21, 12, 3, 3, 3});
    assert_layers(&got, LP_WAIT_BEFORE_CURE, (float[]){4, 4, 4, 4, 1, 1, 1, 1});
    got = edited(settings("bottom_layers = 1, transition_layers = 0"), LP_YES);
    assert_layers(&got, LP_EXPOSURE, (float[]){30, 3, 3, 3, 3, 3, 3, 3});
    assert_layers(&got, LP_WAIT_BEFORE_CURE, (float[]){4, 1, 1, 1, 1, 1, 1, 1});
    job_assert_fails(settings("bottom_layers = 2.5"), input_with_flag(LP_NO), LP_ERR_USAGE,
                     "whole");
}

Test(settings, one_exposure_for_a_range_over_the_transition_ends_it) {
    lp_stack got = edited(settings("exposure_s = 2, layers = '2..'"), LP_NO);
    cr_assert(got.per_layer_flag == LP_NO && got.transition_layers == 0);
    cr_assert_eq(got.normal.of[LP_EXPOSURE], 2);
    assert_layers(&got, LP_EXPOSURE, (float[]){30, 30, 2, 2, 2, 2, 2, 2});
}

Test(settings, a_range_above_the_transition_keeps_it) {
    lp_stack got = edited(settings("exposure_s = 6, layers = '4..7'"), LP_NO);
    cr_assert(got.per_layer_flag == LP_NO && got.transition_layers == 2);
    assert_layers(&got, LP_EXPOSURE, (float[]){30, 30, 22, 14, 6, 6, 6, 6});
}

Test(settings, other_ranges_must_ask_for_the_flag) {
    job_assert_fails(settings("lift_mm = 9, layers = '5..6'"), input_with_flag(LP_NO), LP_ERR_USAGE,
                     "per_layer_flag = true");
    job_assert_fails(settings("exposure_s = [4, 3], layers = 'normal'"), input_with_flag(LP_NO),
                     LP_ERR_USAGE, "per_layer_flag = true");
    lp_stack got =
        edited(settings("exposure_s = [6, 4], layers = '4..6', per_layer_flag = true"), LP_NO);
    cr_assert(got.per_layer_flag == LP_YES && got.normal.of[LP_EXPOSURE] == 3);
    assert_layers(&got, LP_EXPOSURE, (float[]){30, 30, 21, 12, 6, 5, 4, 3});
}

Test(settings, with_the_flag_on_only_the_range_and_the_ramp_change) {
    lp_stack got = edited(settings("exposure_s = 21, layers = 'bottom'"), LP_YES);
    assert_layers(&got, LP_EXPOSURE, (float[]){21, 21, 15, 9, 3, 3, 3, 3});

    free(job_layers(settings("wait_after_lift_s = 2, layers = '5..5'"), input_with_flag(LP_YES))
             .pixels);
    lp_stack before = job_settings_of(test_path("in.goo")),
             after = job_settings_of(test_path("out.lpz"));
    before.layers[5].of[LP_WAIT_AFTER_LIFT] = 2;
    for (uint32_t i = 0; i < LAYERS; i++)
        cr_assert(lp_settings_same(&before.layers[i], &after.layers[i]), "layer %u", i);
}

Test(settings, every_setting_goes_by_its_name) {
    for (lp_setting setting = LP_EXPOSURE; setting < LP_SETTING_COUNT; setting++) {
        const char *name = lp_setting_names[setting];
        if (setting == LP_LIGHT_OFF) /* goo says it as a wait here */
            continue;
        lp_stack got = edited(
            test_format("node.first = {op = 'settings', from = 'input', %s = 2, layers = '6..6'}\n"
                        "node.last = {op = 'settings-by-area', from = 'first', "
                        "setting = '%s', points = [[0, 3]], layers = '7..7'}",
                        name, name),
            LP_YES);
        cr_assert(got.layers[6].of[setting] == 2 && got.layers[7].of[setting] == 3, "%s", name);
    }
}

Test(settings, later_nodes_win_and_pixel_nodes_pass_them_on) {
    lp_stack got = edited("node.a = {op = 'settings', from = 'input', lift_mm = 7}\n"
                          "node.b = {op = 'settings', from = 'a', lift_mm = 9, layers = 'bottom'}\n"
                          "node.last = {op = 'invert', from = 'b'}",
                          LP_NO);
    assert_layers(&got, LP_LIFT, (float[]){9, 9, 7, 7, 7, 7, 7, 7});
}

static char *by_area(const char *keys) {
    return test_format("node.last = {op = 'settings-by-area', from = 'input', "
                       "setting = 'wait_before_cure_s', points = [[2, 0.5], [6, 2.5]], %s}",
                       keys);
}

Test(settings, a_wait_follows_the_area) {
    lp_stack got = edited(by_area("per_layer_flag = true"), LP_NO);
    cr_assert_eq(got.per_layer_flag, LP_YES);
    assert_layers(&got, LP_WAIT_BEFORE_CURE, (float[]){0.5F, 0.5F, 0.5F, 1, 1.5F, 2, 2.5F, 2.5F});
    got = edited(by_area("keep = 'higher'"), LP_YES);
    assert_layers(&got, LP_WAIT_BEFORE_CURE, (float[]){4, 4, 1, 1, 1.5F, 2, 2.5F, 2.5F});
    got = edited(by_area("keep = 'lower', layers = '1..7'"), LP_YES);
    assert_layers(&got, LP_WAIT_BEFORE_CURE, (float[]){4, 0.5F, 0.5F, 1, 1, 1, 1, 1});
    job_assert_fails(by_area("keep = 'higher'"), input_with_flag(LP_NO), LP_ERR_USAGE,
                     "per_layer_flag = true");
}

Test(settings, the_flag_is_not_set_for_what_the_layers_cannot_hold) {
    test_stack in = test_stack_new(16, 8, LAYERS);
    const char *anycubic = test_stack_save(&in, "in.pwmx", NULL);
    free(in.pixels);
    lp_context *ctx = test_context(NULL);
    char *job = job_writing(
        settings("wait_before_cure_s = 7, layers = '6..6', per_layer_flag = true"), "out.pwmx");
    ASSERT_CONTAINS(test_run_fails(ctx, job, anycubic).message,
                    "has no 'wait_before_cure_s' for each layer");
    lp_context_destroy(ctx);
}

Test(settings, a_node_that_cannot_work_is_refused) {
    job_assert_fails(settings("layers = 'bottom'"), input_with_flag(LP_NO), LP_ERR_USAGE,
                     "give a setting");
    job_assert_fails("node.last = {op = 'settings-by-area', from = 'input', setting = "
                     "'lift_mm_min', points = [[0, 0]]}",
                     input_with_flag(LP_YES), LP_ERR_USAGE, "at least 1");
}
