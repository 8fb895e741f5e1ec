/* Operations on the list of layers: their settings, their second files, and their place in jobs. */
#include <math.h>

#include "engine/print/cycle.h"
#include "tests/codecs/support/every_format.h"
#include "tests/library/support/host.h"
#include "tests/operations/support/jobs.h"

enum { SIDE = 64, LAYERS = 10 };

/* Two bottom layers of 30 s, a transition of 20.67 s and 11.33 s, and then 2 s. */
static lp_stack usual(uint32_t side) {
    lp_stack about = every_setting(side, side, LAYERS);
    lp_stack_release(&about);
    about.per_layer_flag = LP_NO;
    about.mirror[0] = LP_YES;
    about.mirror[1] = LP_NO;
    about.transition_layers = 2;
    about.bottom.of[LP_EXPOSURE] = 30;
    about.normal.of[LP_EXPOSURE] = 2;
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    return about;
}

/* A block of 12 x 16 pixels, from column `x` and the middle row on. */
static char *block(const char *name, uint32_t x, lp_stack about) {
    test_stack stack = test_stack_new(about.width, about.height, LAYERS);
    job_fill(&stack, x, about.height / 2, 12, 16, 0, LAYERS - 1, 255);
    char *path = test_stack_save(&stack, name, &about);
    free(stack.pixels);
    return path;
}

static test_result edit(int status, const char *words) {
    test_result result = test_shell("cd '%s' && layerpipe edit %s", test_path(""), words);
    cr_assert_eq(result.status, status, "%s: status %d: %s", words, result.status, result.err);
    return result;
}

static void assert_exposures(const char *name, const float *wanted, uint32_t count) {
    lp_stack got = job_settings_of(test_path(name));
    cr_assert_eq(got.layer_count, count);
    for (uint32_t i = 0; i < count; i++)
        cr_assert_float_eq(got.layers[i].of[LP_EXPOSURE], wanted[i], 0.01, "layer %u has %g s", i,
                           got.layers[i].of[LP_EXPOSURE]);
}

Test(layer_cases, settings_before_and_after_both_count) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o out.ctb settings layers=normal exposure_s=3 erode radius=1px range first=4 "
            "settings layers=bottom exposure_s=33");
    assert_exposures("out.ctb", (float[]){33, 33, 23, 13, 3, 3}, 6);
    cr_assert_eq(job_settings_of(test_path("out.ctb")).per_layer_flag, LP_NO);
    test_stack got = test_stack_load(test_path("out.ctb"));
    cr_assert_eq(job_light(&got, 0), 10 * 14);
    free(got.pixels);
}

Test(layer_cases, a_normal_layer_takes_its_own_settings_along) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o out.ctb settings layers=8 exposure_s=7 per_layer_flag=true range first=3");
    assert_exposures("out.ctb", (float[]){30, 30, 20.67F, 11.33F, 2, 7, 2}, 7);
}

Test(layer_cases, layers_are_numbered_after_a_repair_has_dropped_some) {
    test_stack stack = test_stack_new(SIDE, SIDE, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        job_fill(&stack, 4, 4, 20 + layer, 20, layer, layer, layer == 3 ? 0 : 255);
    lp_stack about = usual(SIDE);
    test_stack_save(&stack, "in.goo", &about);
    edit(0, "in.goo -o out.goo repair drop_empty=true range first=5 check");
    test_stack got = test_stack_load(test_path("out.goo"));
    cr_assert_eq(got.layers, 4);
    cr_assert_eq(job_light(&got, 0), 26 * 20);
    free(got.pixels);
    free(stack.pixels);
}

Test(layer_cases, one_job_writes_several_lists_and_shares_a_picture) {
    char *input = block("in.goo", 4, usual(SIDE));
    const char *nodes =
        "node.spot = {op = 'rectangle', x = '40px', y = '0px', width = '2px', height = '3px'}\n"
        "node.low = {op = 'range', from = 'input', last = 2}\n"
        "node.high = {op = 'range', from = 'input', first = 3}\n"
        "node.a = {op = 'max', from = ['low', 'spot']}\n"
        "node.b = {op = 'max', from = ['spot', 'high']}\n"
        "node.c = {op = 'max', from = ['input', 'spot']}\n";
    const char *names[] = {"a", "b", "c"};
    for (size_t i = 0; i < LP_COUNT(names); i++)
        nodes = test_format("%s[[output]]\nfrom = '%s'\npath = '%s.goo'\n", nodes, names[i],
                            test_path(names[i]));
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx, nodes, input));
    lp_context_destroy(ctx);
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        test_stack got = test_stack_load(test_format("%s.goo", test_path(names[i])));
        cr_assert_eq(got.layers, ((uint32_t[]){3, 7, 10})[i]);
        cr_assert_eq(job_light(&got, got.layers - 1), 12 * 16 + 6);
        free(got.pixels);
    }
}

Test(layer_cases, nonsense_is_refused) {
    char *input = block("in.goo", 4, usual(SIDE));
    const char *const cases[][2] = {
        {"op = 'range', first = 10", "'first' is 10, but the top layer is 9"},
        {"op = 'range', first = 5, last = 4", "under the first layer"},
        {"op = 'raise', by = '3px'", "takes mm or um"},
        {"op = 'repeat', layers = '20..'", "none of its 'layers'"},
        {"op = 'repeat'", "give per_layer_flag = true"},
        {"op = 'dummy-layer'", "give per_layer_flag = true"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++)
        job_assert_fails(test_format("node.last = {from = 'input', %s}", cases[i][0]), input,
                         LP_ERR_USAGE, cases[i][1]);
    job_assert_fails("node.top = {op = 'range', from = 'input', first = 2}\n"
                     "node.last = {op = 'max', from = ['top', 'input']}",
                     input, LP_ERR_USAGE, "numbered differently");
    job_assert_fails("node.twice = {op = 'repeat', from = 'input'}\n"
                     "node.last = {op = 'reheight', from = 'twice', to = '0.1mm'}",
                     input, LP_ERR_REFUSED, "several exposures at one height");
    ASSERT_CONTAINS(edit(2, "in.goo -o out.goo --dry-run invert range first=4 range first=6").err,
                    "the top layer is 5");
}

Test(layer_cases, old_chitu_files_get_repeated_heights_only_if_asked) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o twice.ctb repeat");
    const char *endings[] = {"cbddlp", "photon", "phz", "fdg"};
    for (size_t i = 0; i < LP_COUNT(endings); i++) {
        const char *old = test_format("old.%s", endings[i]);
        const char *out = test_format("out.%s", endings[i]);
        edit(0, test_format("in.ctb -o %s range", old));
        const char *refused[] = {test_format("%s repeat", old), "in.ctb repeat", "twice.ctb range"};
        for (size_t j = 0; j < LP_COUNT(refused); j++)
            ASSERT_CONTAINS(edit(3, test_format("-o %s %s", out, refused[j])).err, "too tall");
        edit(0, test_format("%s -o %s repeat per_layer_flag=true", old, out));
        edit(0, test_format("%s --in-place erode radius=1px", out));
        edit(0, test_format("twice.ctb -o like.%s --like %s range", endings[i], out));
        lp_stack got = job_settings_of(test_path(out));
        cr_assert_eq(got.layer_count, 2 * LAYERS);
        cr_assert_eq(got.layers[0].of[LP_Z], got.layers[1].of[LP_Z]);
    }
}

Test(layer_cases, repeated_heights_come_back_from_lpz_only_if_they_needed_no_flag) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o flagged.lpz repeat");
    ASSERT_CONTAINS(edit(3, "flagged.lpz -o back.phz range").err, "too tall");

    edit(0, "in.ctb -o twice.phz repeat per_layer_flag=true"); /* which has no such flag */
    edit(0, "twice.phz -o stored.lpz range");
    edit(0, "stored.lpz -o back.phz range");
    lp_stack got = job_settings_of(test_path("back.phz"));
    cr_assert_eq(got.layer_count, 2 * LAYERS);
    cr_assert_eq(got.layers[0].of[LP_Z], got.layers[1].of[LP_Z]);
}

Test(layer_cases, the_stated_resin_follows_the_pixels_and_counts_a_height_once) {
    const struct {
        const char *steps;
        double pixels; /* in each layer */
    } cases[] = {{"erode radius=1px", 10 * 14},
                 {"repeat times=2 per_layer_flag=true", 12 * 16},
                 {"move x=6px repeat with=input per_layer_flag=true", 18 * 16},
                 {"settings layers=normal exposure_s=3", 12 * 16}};
    const char *endings[] = {"goo", "ctb", "pwc"};
    for (size_t i = 0; i < LP_COUNT(endings); i++) {
        const char *in = test_format("in.%s", endings[i]), *out = test_format("out.%s", endings[i]);
        block(in, 4, usual(SIDE));
        for (size_t j = 0; j < LP_COUNT(cases); j++) {
            if (strcmp(endings[i], "pwc") == 0 && strstr(cases[j].steps, "repeat"))
                continue; /* it cannot repeat a height */
            edit(0, test_format("%s -o %s %s", in, out, cases[j].steps));
            cr_assert_float_eq(job_settings_of(test_path(out)).resin_ml * 1000,
                               cases[j].pixels * LAYERS * 0.05 * 0.05 * 0.05, 1e-3, "%s %s", in,
                               cases[j].steps);
        }
    }
}

Test(layer_cases, a_dummy_layer_is_no_gap_under_the_part) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o dummy.ctb dummy-layer");
    const char *steps[] = {"z-compensation", "light-bleed", "z-min below=3 above=0",
                           "z-mean below=2 above=0", "z-max"};
    for (size_t i = 0; i < LP_COUNT(steps); i++) {
        edit(0, test_format("dummy.ctb -o out.ctb %s", steps[i]));
        test_stack got = test_stack_load(test_path("out.ctb"));
        for (uint32_t layer = 0; layer <= LAYERS; layer++)
            cr_assert_float_eq(job_light(&got, layer), layer ? 12 * 16 : 1, 0.5, "%s: layer %u",
                               steps[i], layer);
        free(got.pixels);
    }
}

Test(layer_cases, a_print_cannot_outgrow_its_printer) {
    lp_stack about = usual(SIDE);
    about.machine_z_mm = 20;
    block("in.ctb", 4, about);
    edit(0, "in.ctb -o full.ctb raise by=19.5mm extend=true");
    ASSERT_CONTAINS(edit(3, "in.ctb -o out.ctb raise by=19.55mm extend=true").err,
                    "20.05 mm tall, and its printer reaches 20 mm");
    ASSERT_CONTAINS(edit(3, "full.ctb -o out.goo concat with=in.ctb").err, "20.50 mm tall");
    about.machine_z_mm = 0.6;
    block("placeholder.ctb", 4, about);
    edit(0, "placeholder.ctb -o out.ctb raise by=1mm extend=true");
}

Test(layer_cases, the_recipe_exposes_the_inside_again) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o out.ctb double-exposure layers=8.. lift=false");
    assert_exposures("out.ctb", (float[]){30, 30, 20.67F, 11.33F, 2, 2, 2, 2, 2, 1, 2, 1}, 12);
    lp_stack stated = job_settings_of(test_path("out.ctb"));
    cr_assert_eq(stated.per_layer_flag, LP_YES);
    cr_assert_eq(stated.layers[8].of[LP_Z], stated.layers[9].of[LP_Z]);
    cr_assert(stated.layers[8].of[LP_LIFT] == 0 && stated.layers[9].of[LP_LIFT] > 1);
    test_stack got = test_stack_load(test_path("out.ctb"));
    cr_assert_eq(job_light(&got, 8), 12 * 16);
    cr_assert_eq(job_light(&got, 9), 8 * 12);
    free(got.pixels);
}

Test(layer_cases, resuming_asks_for_no_bottom_exposure) {
    block("in.ctb", 4, usual(SIDE));
    cr_assert_str_empty(edit(0, "in.ctb -o out.ctb range first=7 resume=true").err);
    assert_exposures("out.ctb", (float[]){2, 2, 2}, 3);
    edit(0, "in.ctb -o out.ctb range first=7 resume=true settings layers=bottom exposure_s=5");
    assert_exposures("out.ctb", (float[]){5, 2, 2}, 3);
}

Test(layer_cases, a_dummy_layer_is_added_once_and_passes_a_check) {
    block("in.ctb", 4, usual(SIDE));
    edit(0, "in.ctb -o once.ctb dummy-layer");
    edit(0, "once.ctb -o out.ctb dummy-layer wait_s=12 reheight to=0.1mm check");
    assert_exposures("out.ctb", (float[]){0.01F, 30, 30, 20.67F, 11.33F, 2}, 6);
    lp_stack got = job_settings_of(test_path("out.ctb"));
    cr_assert(got.has_dummy_layer && got.layers[0].of[LP_Z] == 0.1F &&
              got.layers[1].of[LP_Z] == 0.1F);
    cr_assert_float_eq(lp_cycle_rest_s(&got.layers[2]), 12, 0.01);
}

static lp_bytes preview_of(const char *name) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    lp_preview preview = {0};
    ASSERT_OK(lp_reader_open(ctx, test_path(name), NULL, &reader, &err));
    ASSERT_OK(reader->codec->preview(reader, &preview, &err));
    lp_bytes rgb = {memcpy(test_alloc(preview.rgb.size), preview.rgb.data, preview.rgb.size),
                    preview.rgb.size};
    lp_buffer_release(&preview.rgb);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return rgb;
}

static bool same_preview(const char *name, const char *other) {
    lp_bytes a = preview_of(name), b = preview_of(other);
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

Test(layer_cases, the_preview_is_drawn_anew_only_for_another_part) {
    block("in.goo", 4, usual(SIDE));
    edit(0, "in.goo -o both.goo merge with=in.goo x=30px");
    cr_assert(!same_preview("both.goo", "in.goo"));
    edit(0, "both.goo -o drawn.goo preview");
    cr_assert(same_preview("both.goo", "drawn.goo"));
    edit(0, "both.goo -o low.goo range last=2");
    cr_assert(!same_preview("both.goo", "low.goo"));
    edit(0, "both.goo -o raised.goo raise by=1mm reheight to=0.1mm");
    cr_assert(same_preview("both.goo", "raised.goo"));
}

/* ---- Second files ---- */

static void assert_merged(const char *words, uint32_t lit_x, double light) {
    edit(0, test_format("in.ctb -o out.ctb merge %s", words));
    test_stack got = test_stack_load(test_path("out.ctb"));
    cr_assert_eq(*test_pixel(&got, lit_x, SIDE / 2 + 2, 5), 255, "%s", words);
    cr_assert_float_eq(job_light(&got, 5), 12 * 16 + light, 0.5, "%s", words);
    free(got.pixels);
}

Test(layer_cases, a_second_file_is_fitted_or_refused) {
    block("in.ctb", 4, usual(SIDE));
    ASSERT_CONTAINS(edit(3, "in.ctb -o out.ctb merge with=in.ctb x=11px").err,
                    "overlap these at pixel (15, 32)");
    ASSERT_CONTAINS(edit(3, "in.ctb -o out.ctb merge with=in.ctb x=49px").err,
                    "1 px off the right");
    assert_merged("with=in.ctb x=0.6mm", 27, 12 * 16);

    lp_stack about = usual(SIDE);
    about.mirror[0] = LP_NO;
    block("unmirrored.lpz", 4, about);
    assert_merged("with=unmirrored.lpz", 59, 12 * 16);
    about.mirror[0] = about.mirror[1] = LP_UNKNOWN;
    block("unknown.lpz", 20, about);
    ASSERT_CONTAINS(edit(2, "in.ctb -o out.ctb concat with=unknown.lpz").err, "is mirrored");
    assert_merged("with=unknown.lpz mirror=none", 20, 12 * 16);

    about = usual(2 * SIDE);
    about.pixel_mm[0] = about.pixel_mm[1] = 0.025;
    block("fine.goo", 100, about);
    ASSERT_CONTAINS(edit(2, "in.ctb -o out.ctb merge with=fine.goo").err, "resample = true");
    assert_merged("with=fine.goo resample=true", 50, 6 * 8);
    about.width = about.height = SIDE;
    block("small.goo", 40, about);
    ASSERT_CONTAINS(edit(2, "in.ctb -o out.ctb concat with=small.goo").err, "resample = true");
}

Test(layer_cases, a_second_file_is_never_replaced) {
    block("in.ctb", 4, usual(SIDE));
    block("copy.ctb", 20, usual(SIDE));
    char *other = block("other.ctb", 20, usual(SIDE));
    edit(2, "in.ctb -o other.ctb concat with=other.ctb");
    edit(2, "in.ctb -o other.ctb merge with=./other.ctb");
    every_byte_same(other, test_path("copy.ctb"));
}

/* ---- The library ---- */

Test(layer_cases, pushed_layers_can_be_read_twice) {
    test_dice dice = {7};
    test_stack stack = test_stack_random(&dice, 30, 20, 40);
    lp_context *ctx = test_context(NULL);
    const char *job = job_writing("node.top = {op = 'range', from = 'input', first = 30}\n"
                                  "node.last = {op = 'reheight', from = 'top', to = '25um'}",
                                  "out.lpz");
    ASSERT_OK(host_stream(ctx, job, &stack, NULL, NULL, &err));
    lp_context_destroy(ctx);
    test_stack got = test_stack_load(test_path("out.lpz"));
    cr_assert_eq(got.layers, 20);
    for (uint32_t i = 0; i < got.layers; i++)
        cr_assert_arr_eq(test_pixel(&got, 0, 0, i), test_pixel(&stack, 0, 0, 30 + i / 2), 30 * 20);
    free(got.pixels);
    free(stack.pixels);
}

static double peak_force_when_pushed(lp_context *ctx, const test_stack *stack, int lift_mm_min) {
    const char *job = job_writing(
        test_format("node.last = {op = 'settings', from = 'input', lift_mm = 5, lift_mm_min = %d}\n"
                    "node.look = {op = 'check', from = 'last'}",
                    lift_mm_min),
        "out.lpz");
    char *text;
    ASSERT_OK(host_stream(ctx, job, stack, NULL, &text, &err));
    double force = job_peak_force(text);
    lp_free(text);
    return force;
}

Test(layer_cases, pushed_layers_are_checked_with_the_lifts_that_the_job_sets) {
    test_stack stack = test_stack_new(SIDE, SIDE, LAYERS);
    job_fill(&stack, 4, 4, 50, 50, 0, LAYERS - 1, 255);
    lp_context *ctx = test_context(NULL);
    double slow = peak_force_when_pushed(ctx, &stack, 60);
    cr_assert_float_eq(peak_force_when_pushed(ctx, &stack, 240) / slow, pow(4, 0.18), 0.005);
    lp_context_destroy(ctx);
    free(stack.pixels);
}
