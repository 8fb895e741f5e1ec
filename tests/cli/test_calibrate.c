/* Calibration prints: what they hold must be what their labels say. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/print/printers.h"
#include "tests/codecs/support/every_format.h"

static test_result run(int status, const char *command) {
    test_result result = test_shell("cd '%s' && %s", test_path(""), command);
    cr_assert_eq(result.status, status, "%s: status %d: %s", command, result.status, result.err);
    return result;
}

static json_t *ask(int status, const char *command) {
    json_t *answer =
        json_loads(run(status, test_format("layerpipe %s --json", command)).out, 0, NULL);
    cr_assert_not_null(answer, "%s", command);
    return answer;
}

static double number(const json_t *object, const char *key) {
    cr_assert(json_is_number(json_object_get(object, key)), "%s", key);
    return json_number_value(json_object_get(object, key));
}

/* A small screen of oblong pixels, 0.1 by 0.125 mm, whose normal exposure is 3 s. */
static void save_like(const char *name, lp_known mirror_x) {
    test_stack part = test_stack_new(801, 600, 8);
    for (uint32_t layer = 0; layer < 8; layer++)
        *test_pixel(&part, 400, 300, layer) = 255;
    lp_stack about = every_setting(801, 600, 8);
    about.pixel_mm[0] = 0.1;
    about.pixel_mm[1] = 0.125;
    about.per_layer_flag = LP_NO;
    about.mirror[0] = mirror_x;
    about.mirror[1] = LP_NO;
    test_stack_save(&part, name, &about);
    lp_stack_release(&about);
    free(part.pixels);
}

Test(calibrate, each_coupon_of_one_plate_gets_its_own_exposure_and_no_other) {
    save_like("own.ctb", LP_NO);
    ASSERT_CONTAINS(run(0, "layerpipe calibrate exposure --like own.ctb -o test.ctb").out,
                    "2.25, 2.50, 2.75, 3.00, 3.25, 3.50, 3.75 s");
    json_t *info = ask(0, "info test.ctb --layers"), *layers = json_object_get(info, "layers");
    cr_assert(json_is_true(json_object_get(info, "per_layer_flag")));
    test_stack pixels = test_stack_load(test_path("test.ctb"));
    size_t count = json_array_size(layers);
    cr_assert_eq(count, 20 + 12 * 7);
    for (uint32_t i = 20; i < count; i++) {
        const json_t *layer = json_array_get(layers, i);
        uint32_t coupon = (i - 20) % 7, level = 20 + (i - 20) / 7, lit = 0;
        cr_assert_float_eq(number(layer, "exposure_s"), 2.25 + 0.25 * coupon, 1e-4);
        cr_assert_float_eq(number(layer, "z_mm"), 0.05 * (level + 1), 1e-4);
        /* Three columns of 21 mm and three rows of 16 mm, in reading order. */
        for (uint32_t y = 0; y < 600; y++)
            for (uint32_t x = 0; x < 801; x++)
                if (*test_pixel(&pixels, x, y, i) && ++lit &&
                    (x - 85) / 210 + (y - 108) / 128 * 3 != coupon)
                    cr_assert_fail("layer %u lights %u, %u", i, x, y);
        cr_assert_gt(lit, 0);
    }
    free(pixels.pixels);
    json_decref(info);
}

Test(calibrate, a_printer_that_cannot_repeat_a_height_gets_a_file_for_each_exposure) {
    const char *cases[][2] = {{"Photon Mono", "pwmo"}, {"Mars 4", "goo"}, {"Saturn 3 Ultra", "ctb"},
                              {"Mars 5 Ultra", "goo"}, {"SL1S", "sl1s"},  {"Halot One", "cxdlp"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        test_result made = run(0, test_format("layerpipe calibrate exposure --printer '%s' -o t.%s "
                                              "--from 2 --to 2,5 --layer-height 0.1",
                                              cases[i][0], cases[i][1]));
        ASSERT_CONTAINS(made.out, "Each coupon has its own file");
        cr_assert_null(strstr(made.err, "does not keep"), "%s", made.err);
        json_t *info = ask(0, test_format("info t-2.5s.%s --layers", cases[i][1]));
        json_t *layers = json_object_get(info, "layers"),
               *top = json_array_get(layers, json_array_size(layers) - 1);
        cr_assert_float_eq(number(top, "exposure_s"), 2.5, 1e-4);
        cr_assert_float_eq(number(top, "z_mm"), 0.1 * json_array_size(layers), 1e-3);
        json_decref(info);
    }
    run(0, "layerpipe calibrate exposure --printer 'Mars 4' -o one.goo --per-layer-flag --to 2");
    cr_assert_eq(access(test_path("one.goo"), F_OK), 0);
    ASSERT_CONTAINS(
        run(3, "layerpipe convert one.goo x.goo --printer 'Saturn 3 Ultra' --resample").err,
        "exposes one height several times");
}

Test(calibrate, a_like_file_with_no_bottom_exposure_lends_none) {
    save_like("own.ctb", LP_NO);
    run(0, "layerpipe edit own.ctb -o none.ctb settings bottom_layers=0 &&"
           "layerpipe edit own.ctb -o even.ctb settings exposure_s=3");
    const char *cases[] = {"none.ctb", "even.ctb", "none.ctb --bottom-exposure 40"};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        run(0, test_format("layerpipe calibrate size -o t.ctb --like %s", cases[i]));
        json_t *info = ask(0, "info t.ctb --layers"), *layers = json_object_get(info, "layers");
        cr_assert_eq(number(json_array_get(layers, 4), "exposure_s"), i < 2 ? 30 : 40);
        cr_assert_eq(number(json_array_get(layers, 5), "exposure_s"), 3);
        json_decref(info);
    }
}

Test(calibrate, a_dummy_layer_of_the_like_file_is_no_bottom_layer) {
    save_like("own.ctb", LP_NO);
    run(0, "layerpipe edit own.ctb -o dummy.ctb dummy-layer &&"
           "layerpipe calibrate size --like dummy.ctb -o t.ctb");
    json_t *info = ask(0, "info t.ctb --layers"), *layers = json_object_get(info, "layers");
    for (size_t i = 0; i < 3; i++)
        cr_assert_eq(number(json_array_get(layers, i), "exposure_s"), i < 2 ? 25 : 3);
    json_decref(info);
}

Test(calibrate, settings_that_the_like_files_format_lacks_give_no_warning) {
    run(0, "layerpipe calibrate size --printer SL1S -o own.sl1s");
    cr_assert_str_eq(run(0, "layerpipe calibrate size --like own.sl1s -o t.sl1s").err, "");
}

Test(calibrate, a_tips_label_is_the_strength_at_which_the_check_says_it_breaks) {
    run(0, "layerpipe calibrate tips --printer 'Saturn 3' -o t.goo --from 2 --to 11 --step 3");
    json_t *report = ask(1, "check t.goo --only overload --set strength=1");
    json_t *findings = json_object_get(report, "findings");
    cr_assert_eq(json_array_size(findings), 4);
    uint32_t seen = 0;
    for (size_t i = 0; i < 4; i++) {
        double ratio = number(json_array_get(findings, i), "ratio");
        long step = lround((ratio - 2) / 3);
        cr_assert_float_eq(ratio / (2 + 3.0 * step), 1, 0.04, "%g", ratio);
        seen |= 1U << step;
    }
    cr_assert_eq(seen, 15);
    json_decref(report);
}

static uint32_t lit_along(const test_stack *stack, uint32_t x, uint32_t y, bool is_column) {
    uint32_t lit = 0;
    for (uint32_t i = 0; i < (is_column ? 600U : 801U); i++)
        lit += *test_pixel(stack, is_column ? x : i, is_column ? i : y, 60) != 0;
    return lit;
}

Test(calibrate, lengths_are_true_on_oblong_pixels) {
    save_like("own.ctb", LP_NO);
    run(0, "layerpipe calibrate size --like own.ctb -o size.ctb &&"
           "layerpipe calibrate tolerance --like own.ctb -o fit.ctb --from 0.4");
    test_stack size = test_stack_load(test_path("size.ctb"));
    cr_assert_eq(lit_along(&size, 0, 300, false), 500);
    cr_assert_eq(lit_along(&size, 0, 150, false), 260);
    cr_assert_eq(lit_along(&size, 400, 0, true), 400);
    cr_assert_eq(lit_along(&size, 200, 0, true), 112);
    /* Through the middles of a hole of 5.4 mm in a block of 15 by 16, and of the peg beside it. */
    test_stack fit = test_stack_load(test_path("fit.ctb"));
    cr_assert_float_eq(0.125 * lit_along(&fit, 318, 0, true), 16 - 5.4, 0.13);
    cr_assert_float_eq(0.125 * lit_along(&fit, 483, 0, true), 5, 0.13);
    cr_assert_float_eq(0.1 * lit_along(&fit, 0, 275, false), 15 - 5.4 + 5, 0.21);
    free(size.pixels);
    free(fit.pixels);
}

Test(calibrate, the_image_is_mirrored_as_the_printer_wants_it) {
    save_like("plain.ctb", LP_NO);
    save_like("mirrored.ctb", LP_YES);
    run(0, "layerpipe calibrate size --like plain.ctb -o a.ctb &&"
           "layerpipe calibrate size --like mirrored.ctb -o b.ctb &&"
           "layerpipe edit b.ctb -o c.ctb flip axis=x");
    test_stack plain = test_stack_load(test_path("a.ctb")),
               back = test_stack_load(test_path("c.ctb"));
    test_assert_same(&back, &plain, "flipped back");
    free(plain.pixels);
    free(back.pixels);
    run(1, "layerpipe diff a.ctb b.ctb");
}

/* One printer of each extension and variant; with LP_TEST_EFFORT, fewer. */
Test(calibrate, the_prints_pass_the_check_on_printers_of_every_format) {
    const char *prints[] = {"exposure", "size", "tolerance"};
    lp_context *ctx = test_context(NULL);
    uint32_t tried = 0, most = test_seeds(100);
    for (const lp_printer *row = lp_printers; row->model && tried < most; row++) {
        const lp_printer *first = lp_printers;
        while (strcmp(first->extension, row->extension) != 0 ||
               strcmp(first->variant, row->variant) != 0)
            first++;
        if (first != row)
            continue;
        lp_calibrate_params params = {LP_INIT(lp_calibrate_params), .layer_height_mm = 0.2,
                                      .printer = test_format("%s %s", row->maker, row->model)};
        char *text;
        lp_error err;
        lp_status status =
            lp_calibrate(ctx, prints[tried++ % 3], test_path(test_format("t.%s", row->extension)),
                         &params, &text, &err);
        if (status != LP_OK) { /* some formats have parts that only a slicer's file can give */
            cr_assert(strstr(err.message, "`like`") || strstr(err.message, "read-only"), "%s",
                      err.message);
            continue;
        }
        json_t *made = json_loads(text, 0, NULL),
               *file = json_array_get(json_object_get(made, "files"), 0);
        run(0, test_format("layerpipe check '%s' --printer '%s' --fail-on warning",
                           json_string_value(json_object_get(file, "path")), params.printer));
        json_decref(made);
        lp_free(text);
    }
    cr_assert_gt(tried, 0);
    lp_context_destroy(ctx);
}

Test(calibrate, mistakes_are_named_and_nothing_is_lost) {
    save_like("own.ctb", LP_NO);
    const char *cases[][2] = {
        {"exposur --like own.ctb -o t.ctb", "there are exposure, tips"},
        {"size -o t.ctb", "--printer or --like"},
        {"size --like own.ctb -o t.ctb --to 3", "has no series"},
        {"exposure --like own.ctb -o t.ctb --from 3 --to 2", "1 to 24 coupons"},
        {"exposure --like own.ctb -o t.ctb --from 1 --to 3 --step 0.1", "has room for 12"},
        {"tips --like own.ctb -o t.ctb --exposure 900", "--exposure must be from"},
        {"tips --like own.ctb -o t.ctb --step many", "takes a number"},
        {"size --like own.ctb -o own.ctb", "own.ctb"}};
    run(0, "cp own.ctb kept.ctb");
    for (size_t i = 0; i < LP_COUNT(cases); i++)
        ASSERT_CONTAINS(run(2, test_format("layerpipe calibrate %s", cases[i][0])).err,
                        cases[i][1]);
    cr_assert_neq(access(test_path("t.ctb"), F_OK), 0);
    every_byte_same(test_path("own.ctb"), test_path("kept.ctb"));
}
