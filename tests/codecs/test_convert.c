/* convert, info and diff as a user meets them. */
#include <libdeflate.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "codecs/common/preview.h"
#include "tests/codecs/support/every_format.h"

enum { WIDTH = 40, HEIGHT = 20, LAYERS = 4 };

static test_stack part;
static lp_stack about;

/* A bar with a grey tip, left of the middle; the input is mirrored in X. */
static void set_up(void) {
    part = test_stack_new(WIDTH, HEIGHT, LAYERS);
    for (uint32_t i = 0; i < 4 * LAYERS; i++) {
        memset(test_pixel(&part, 8, 4 + i % 4, i / 4), 255, 8);
        *test_pixel(&part, 16, 4, i / 4) = 100;
    }
    about = every_setting(WIDTH, HEIGHT, LAYERS);
    test_stack_save(&part, "a.goo", &about);
}

static void tear_down(void) {
    free(part.pixels);
    lp_stack_release(&about);
}

TestSuite(convert, .init = set_up, .fini = tear_down);

static test_result run(int status, const char *command) {
    test_result result = test_shell("cd '%s' && layerpipe %s", test_path(""), command);
    cr_assert_eq(result.status, status, "%s: status %d: %s", command, result.status, result.err);
    return result;
}

static uint8_t pixel_of(const char *name, uint32_t x, uint32_t y) {
    test_stack stack = test_stack_load(test_path(name));
    uint8_t grey = *test_pixel(&stack, x, y, 0);
    free(stack.pixels);
    return grey;
}

static void assert_info(const char *name, const char *words) {
    ASSERT_CONTAINS(run(0, test_format("info --json --layers %s", name)).out, words);
}

Test(convert, a_change_of_format_that_loses_nothing_says_nothing) {
    cr_assert_str_empty(run(0, "convert a.goo 'b ${x}.LPZ'").err);
    cr_assert_str_empty(run(0, "convert 'b ${x}.LPZ' c.goo").err);
    run(0, "diff a.goo c.goo");
    /* c.goo has gained previews. With those, a round trip changes nothing. */
    run(0, "convert c.goo d.lpz");
    run(0, "convert d.lpz e.goo");
    run(0, "convert e.goo f.lpz");
    every_byte_same(test_path("d.lpz"), test_path("f.lpz"));
    run(0, "diff a.goo 'b ${x}.LPZ'");
}

Test(convert, wrong_requests_are_refused) {
    ASSERT_CONTAINS(run(2, "convert a.goo b.stl").err, "'.stl'");
    ASSERT_CONTAINS(run(2, "convert a.goo a.goo").err, "--in-place");
    ASSERT_CONTAINS(run(2, "convert a.goo b.goo --printer 'Satrun 3'").err, "'Saturn 3'");
    ASSERT_CONTAINS(run(2, "convert a.goo b.goo --mirror z").err, "mirror");
    ASSERT_CONTAINS(run(2, "convert a.goo b.goo --resample").err, "--printer");
    ASSERT_CONTAINS(run(2, "convert a.goo b.ctb --like a.goo").err, "goo30");
    ASSERT_CONTAINS(run(3, "convert a.goo b.goo --like none.goo").err, "none.goo");
    ASSERT_CONTAINS(run(3, "convert none.goo b.goo --json").out, "\"error\"");
    cr_assert_neq(access(test_path("b.goo"), F_OK), 0);
}

Test(convert, another_screen_needs_resampling) {
    about.pixel_mm[0] = 0.025;
    test_stack_save(&part, "fine.goo", &about);
    ASSERT_CONTAINS(run(2, "convert a.goo b.goo --like fine.goo").err, "--resample");
    ASSERT_CONTAINS(run(2, "convert a.goo b.goo --printer 'elegoo saturn 3'").err, "--resample");
    ASSERT_CONTAINS(run(3, "convert a.goo b.goo --like fine.goo --resample").err, "b.goo: layer ");
    cr_assert_neq(access(test_path("b.goo"), F_OK), 0, "the bar would fall off the screen");
    run(0, "convert fine.goo b.goo --like a.goo --resample");
    cr_assert(!pixel_of("b.goo", 13, 5) && pixel_of("b.goo", 14, 5) == 255);
    cr_assert(pixel_of("b.goo", 17, 5) == 255 && !pixel_of("b.goo", 18, 5));
}

Test(convert, a_known_difference_in_mirroring_is_flipped_and_told) {
    about.mirror[0] = LP_NO;
    test_stack_save(&part, "plain.goo", &about);
    ASSERT_CONTAINS(run(0, "convert a.goo b.goo --like plain.goo").err, "flipped in X");
    cr_assert_eq(pixel_of("b.goo", WIDTH - 17, 4), 100);
    assert_info("b.goo", "\"mirror\": \"none\"");
    test_write_text("job.toml", "output = {from = 'input', path = 'c.goo', like = 'plain.goo'}");
    ASSERT_CONTAINS(run(0, "run job.toml a.goo").err, "flipped in X");
    every_byte_same(test_path("b.goo"), test_path("c.goo"));
    run(0, "convert a.goo b.goo --like plain.goo --mirror none");
    cr_assert_eq(pixel_of("b.goo", 16, 4), 100);
}

Test(convert, unknown_mirroring_must_be_settled) {
    about.mirror[0] = about.mirror[1] = LP_UNKNOWN;
    test_stack_save(&part, "unknown.lpz", &about);
    ASSERT_CONTAINS(run(2, "convert unknown.lpz b.goo --like a.goo").err, "--mirror");
    ASSERT_CONTAINS(run(2, "convert a.goo b.lpz --like unknown.lpz").err, "--mirror");
    run(0, "convert unknown.lpz b.goo --like a.goo --mirror y");
    cr_assert_eq(pixel_of("b.goo", 16, HEIGHT - 5), 100);
}

Test(convert, a_format_whose_printers_mirror_otherwise_is_warned_of) {
    ASSERT_CONTAINS(run(0, "convert a.goo b.cxdlp").err, "nothing was flipped");
    cr_assert_eq(pixel_of("b.cxdlp", 8, 4), 255);
}

/* With Y mirrored too, the image is only turned by half a turn. */
Test(convert, a_format_with_one_mirror_flag_keeps_the_parts_handedness) {
    about.mirror[1] = LP_YES;
    for (int in_x = 0; in_x < 2; in_x++) {
        about.mirror[0] = in_x ? LP_YES : LP_NO;
        test_stack_save(&part, "a.goo", &about);
        run(0, "convert a.goo b.ctb");
        cr_assert_eq(pixel_of("b.ctb", 8, 4), 255);
        assert_info("b.ctb", in_x ? "\"mirror\": \"none\"" : "\"mirror\": \"x\"");
    }
}

Test(convert, one_mirror_flag_stands_for_the_axis_of_the_printer_that_is_named) {
    run(0, "convert a.goo b.ctb --printer 'Whale3 Pro' --resample");
    assert_info("b.ctb", "\"mirror\": \"y\"");
    run(0, "edit b.ctb -o c.ctb threshold");
    assert_info("c.ctb", "\"mirror\": \"y\"");
}

Test(convert, flags_in_the_new_format_do_not_hide_a_part_that_would_print_mirrored) {
    static const char *const flips[] = {"x", "y", "none", "xy"}; /* of an input mirrored in X */
    for (size_t i = 0; i < LP_COUNT(flips); i++) {
        run(0, test_format("convert a.goo b.lpz --mirror %s", flips[i]));
        cr_assert_eq(!!strstr(run(0, "convert b.lpz c.ctb").err, "nothing was flipped"), i < 2);
        cr_assert_eq(!!strstr(run(0, "convert b.lpz c.goo").err, "nothing was flipped"), i < 2);
    }
}

Test(convert, printers_can_be_sought_by_a_part_of_their_name) {
    const char *found = run(0, "printers mars").out;
    ASSERT_CONTAINS(found, "Mars 5 Ultra");
    cr_assert_null(strstr(found, "Saturn"), "%s", found);
    found = run(0, "printers ELEGOO mars 3 --json").out;
    ASSERT_CONTAINS(found, "[{\"maker\": \"Elegoo\", \"model\": \"Mars 3\"");
    cr_assert_null(strstr(found, "Mars 2"), "%s", found);
    ASSERT_CONTAINS(run(0, "printers saturn4ultra 12k").out, "Saturn 4 Ultra");
    ASSERT_CONTAINS(run(2, "printers Satrun 3").err, "'Saturn 3'");
}

Test(convert, lost_greys_and_settings_are_stated) {
    ASSERT_CONTAINS(run(0, "convert a.goo b.pwc").err, "keeps 16 levels of grey");
    about.layers[3].of[LP_WAIT_AFTER_LIFT] = 7;
    about.per_layer_flag = LP_YES;
    memset(part.pixels, 255, WIDTH * HEIGHT * LAYERS);
    test_stack_save(&part, "mask.goo", &about);
    const char *warnings = run(0, "convert mask.goo b.pwc").err;
    ASSERT_CONTAINS(warnings, "the rest in seconds (0 becomes 7 in layer 0)");
    cr_assert_null(strstr(warnings, "levels of grey"), "%s", warnings);
}

Test(convert, what_the_input_lacks_comes_from_the_like_file_or_from_defaults) {
    lp_stack bare;
    lp_stack_init(&bare);
    test_stack_save(&part, "bare.lpz", &bare);
    ASSERT_CONTAINS(run(2, "convert bare.lpz b.goo").err, "--pixel-size");
    ASSERT_CONTAINS(run(0, "convert bare.lpz b.goo --pixel-size 0.05mm").err,
                    "defaults: exposure_s");
    assert_info("b.goo", "\"z_mm\": 0.2, \"exposure_s\": 30.0");
    ASSERT_CONTAINS(run(0, "convert bare.lpz b.goo --like a.goo --mirror none").err, "--like file");
    run(0, "diff a.goo b.goo");
}

Test(convert, a_format_that_would_rescale_the_part_is_refused) {
    about.pixel_mm[1] = 0.06;
    test_stack_save(&part, "oblong.goo", &about);
    run(2, "convert oblong.goo b.pws");
    about.pixel_mm[1] = 0.05;
    about.layers[3].of[LP_Z] = 0.5F;
    test_stack_save(&part, "uneven.goo", &about);
    ASSERT_CONTAINS(run(3, "convert uneven.goo b.cxdlp").err, "differing heights");
    cr_assert(access(test_path("b.pws"), F_OK) != 0 && access(test_path("b.cxdlp"), F_OK) != 0);
}

Test(convert, a_tilting_vat_keeps_its_placeholders_to_itself) {
    ASSERT_CONTAINS(run(0, "convert a.goo tilt.goo --printer 'Mars 5 Ultra' --resample").err,
                    "tilts");
    assert_info("tilt.goo", "\"lift_mm\": 0.05, \"lift_mm_min\": 0.05");
    ASSERT_CONTAINS(run(0, "convert tilt.goo b.goo --printer 'Mars 4'").err, "tilts");
    cr_assert_null(strstr(run(0, "info --json --layers b.goo").out, "\"lift_mm\": 0.05"));
}

Test(convert, goo_gets_the_per_layer_flag_only_if_the_print_needs_it) {
    about.per_layer_flag = LP_YES;
    test_stack_save(&part, "even.ctb", &about);
    run(0, "convert even.ctb b.goo");
    assert_info("b.goo", "\"per_layer_flag\": false");
    about.layers[2].of[LP_EXPOSURE] = 9;
    test_stack_save(&part, "uneven.ctb", &about);
    run(0, "convert uneven.ctb b.goo");
    assert_info("b.goo", "\"per_layer_flag\": true");
    about.per_layer_flag = LP_UNKNOWN;
    test_stack_save(&part, "uneven.lpz", &about);
    ASSERT_CONTAINS(run(0, "convert uneven.lpz b.goo").err, "the per-layer flag is set");
}

Test(convert, a_z_that_counts_from_0_is_raised_by_a_layer) {
    for (uint32_t i = 0; i < LAYERS; i++)
        about.layers[i].of[LP_Z] = 0.05F * (float)i;
    about.per_layer_flag = LP_UNKNOWN;
    test_stack_save(&part, "low.lpz", &about);
    assert_info("low.lpz", "\"z_mm\": 0.0,");
    cr_assert_str_empty(run(0, "convert low.lpz b.goo").err);
    run(0, "diff a.goo b.goo");
}

Test(convert, an_edit_that_the_format_cannot_hold_is_refused) {
    run(0, "convert a.goo b.sl1");
    test_write_text("job.toml", "node.s = {op = 'settings', from = 'input', layers = 2}");
    ASSERT_CONTAINS(run(2, "run job.toml b.sl1 -o c.sl1 --set node.s.exposure_s=9").err,
                    "no 'exposure_s' for each layer");
    cr_assert_neq(access(test_path("c.sl1"), F_OK), 0);
}

Test(convert, a_fade_follows_an_edit_of_the_bottom_exposure) {
    about.bottom_layers = 3;
    about.layers[2].of[LP_EXPOSURE] = about.bottom.of[LP_EXPOSURE];
    test_stack_save(&part, "b.sl1", &about);
    test_write_text(
        "job.toml",
        "node.s = {op = 'settings', from = 'input', layers = 'bottom', exposure_s = 63}");
    cr_assert_str_empty(run(0, "run job.toml b.sl1 -o c.sl1").err);
    assert_info("c.sl1", "\"exposure_s\": 43.0");
}

Test(convert, bare_images_get_their_heights_from_the_user) {
    run(0, "convert a.goo images && rm images/layerpipe.json");
    ASSERT_CONTAINS(run(1, "check images --pixel-size 50um").out, "--layer-height");
    run(0, "check images --pixel-size 50um --layer-height 30um");
    run(0, "repair images -o mended/ --pixel-size 50um --layer-height 30um");
    ASSERT_CONTAINS(run(0, "convert images b.goo --pixel-size 50um").err, "0.05 mm is assumed");
    run(0, "convert images b.goo --pixel-size 50um --layer-height 30um");
    assert_info("b.goo", "\"layer_height_mm\": 0.03, \"height_mm\": 0.12");
    ASSERT_CONTAINS(run(0, "info b.goo --layer-height 0.1").err, "its own heights");
}

Test(convert, a_repair_keeps_the_format_of_a_misnamed_file) {
    run(0, "convert a.goo b.sl1 && mv b.sl1 b.zip && layerpipe repair b.zip --in-place");
    assert_info("b.zip", "\"format\": \"sl1\"");
}

Test(convert, the_preview_is_carried_across) {
    run(0, test_format("convert '%s/tests/codecs/fixtures/version1.lpz' b.goo",
                       getcwd(test_alloc(4096), 4096)));
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    lp_preview preview = {0};
    ASSERT_OK(lp_reader_open(ctx, test_path("b.goo"), NULL, &reader, &err));
    ASSERT_OK(reader->codec->preview(reader, &preview, &err));
    const uint8_t *middle_row = preview.rgb.data + 3 * preview.width * (preview.height / 2);
    cr_assert_arr_eq(middle_row + 3 * 100, "\xFF\0\0", 3);
    cr_assert_arr_eq(middle_row + 3 * 200, "\0\0\0", 3);
    lp_buffer_release(&preview.rgb);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

Test(convert, info_describes_each_file_and_layer) {
    assert_info("a.goo",
                "\"format\": \"goo30\", \"width\": 40, \"height\": 20, \"layer_count\": 4, "
                "\"pixel_mm\": [0.05, 0.05]");
    assert_info(
        "a.goo",
        test_format("\"lit_pixels\": 33, \"crc32\": %u, \"z_mm\": 0.15, \"exposure_s\": 3.0",
                    libdeflate_crc32(0, part.pixels, WIDTH * HEIGHT)));
    test_result batch = run(3, "info none.goo a.goo --json");
    ASSERT_CONTAINS(batch.out, "\"input\": \"none.goo\", \"error\"");
    ASSERT_CONTAINS(batch.out, "\n{\"schema\": 1, \"input\": \"a.goo\"");
    ASSERT_CONTAINS(run(0, "info a.goo").out, "40 x 20 pixels of 50 x 50 um");
    ASSERT_CONTAINS(run(0, "printers").out, "Saturn 4 Ultra 16K");
}

Test(convert, diff_finds_pixels_and_settings) {
    *test_pixel(&part, 3, 2, 1) = 9;
    *test_pixel(&part, 10, 6, 1) = 55;
    about.layers[2].of[LP_LIFT] = 8;
    about.normal.of[LP_EXPOSURE] = 4;
    about.normal.of[LP_PWM] = NAN;
    test_stack_save(&part, "b.lpz", &about);
    const char *json = run(1, "diff a.goo b.lpz --json").out;
    ASSERT_CONTAINS(json,
                    "[{\"layer\": 1, \"pixels\": 2, \"largest\": 200, \"box\": [3, 2, 8, 5]}]");
    ASSERT_CONTAINS(json, "[{\"name\": \"normal.exposure_s\", \"a\": 3.0, \"b\": 4.0}, {\"name\": "
                          "\"lift_mm\", \"a\": 6.0, \"b\": 8.0, \"layers\": 1, \"first_layer\": 2");
    ASSERT_CONTAINS(run(1, "diff a.goo b.lpz").out, "Pixels that differ: 2, in 1 of 4 layers");
    part.layers--;
    test_stack_save(&part, "short.lpz", &about);
    ASSERT_CONTAINS(run(1, "diff b.lpz short.lpz").out, "layer_count");
    part.width--;
    test_stack_save(&part, "narrow.lpz", &about);
    ASSERT_CONTAINS(run(1, "diff short.lpz narrow.lpz").out, "resolutions differ");
    ASSERT_CONTAINS(run(3, "diff a.goo none.goo").err, "layerpipe: none.goo: ");
}

Test(convert, a_window_of_a_layer_can_be_read) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, test_path("a.goo"), NULL, &reader, &err));
    lp_stack_shape shape = {LP_INIT(lp_stack_shape)};
    lp_reader_shape(reader, &shape);
    cr_assert(shape.width == WIDTH && shape.layer_count == LAYERS);
    cr_assert(lp_reader_z(reader, 1) == 0.1F && isnan(lp_reader_z(reader, LAYERS)));
    uint8_t pixels[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    ASSERT_OK(lp_reader_pixels(reader, 2, (uint32_t[]){15, 4, 3, 2}, pixels, 4, &err));
    cr_assert_arr_eq(pixels, "\xFF\x64\0\1\xFF\0\0\1", 8);
    cr_assert_eq(lp_reader_pixels(reader, 0, (uint32_t[]){39, 0, 2, 1}, pixels, 4, NULL),
                 LP_ERR_USAGE);
    cr_assert_eq(lp_reader_pixels(reader, LAYERS, (uint32_t[]){0, 0, 1, 1}, pixels, 4, NULL),
                 LP_ERR_USAGE);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}
