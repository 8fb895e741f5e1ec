/* The archives that a G-code program rules: Chitubox zip and CWS. */
#include <math.h>
#include <png.h>
#include <stdlib.h>

#include "tests/codecs/support/archives.h"
#include "tests/codecs/support/every_format.h"

#define CHITUBOX_HEAD                                                                              \
    ";layerHeight:0.05\n;resolutionX:30\n;resolutionY:20\n;machineX:1.5\n;machineY:1\n"            \
    ";normalExposureTime:2\n;bottomLayerExposureTime:20\n;bottomLayerCount:1\n;totalLayer:3\n"
#define CHITUBOX_BLOCK(number, image, top, z, milliseconds)                                        \
    ";LAYER_START:" number "\n;currPos:" z "\nM6054 \"" image "\";show\nG0 Z" top " F60\nM7\n"     \
    "G0 Z" z " F150\nG4 P500\nM106 S200\nG4 P" milliseconds "\nM106 S0\n;LAYER_END\n"
#define CHITUBOX_START "G21\nG90\nG28 Z0\n"
#define CHITUBOX_END ";END_GCODE_BEGIN\nG1 Z150 F25\n"

#define NOVA_HEAD ";(Layer Time = 2000 ms )\r\nG28\r\nG91\r\n<Slice> Blank\r\nM106 S0\r\n"
#define NOVA_BLOCK(number, milliseconds, lift, back, delay)                                        \
    ";<Slice> " number "\r\nM106 S255\r\n;<Delay> " milliseconds "\r\nM106 S0\r\n"                 \
    ";<Slice> Blank\r\nG1 Z" lift " F100\r\nG1 Z-" back " F100\r\n;<Delay> " delay "\r\n"
#define NOVA_END "M18\r\nM106 SO\r\nG1 Z50\r\n"

static test_stack pixels;
static test_zip zip;

static void set_up(void) {
    archive_set_up();
    pixels = test_stack_random(&(test_dice){9}, 30, 20, 3);
}

static void tear_down(void) {
    free(pixels.pixels);
    archive_tear_down();
}

TestSuite(programs, .init = set_up, .fini = tear_down);

static char *chitubox(void) {
    zip_put_layers(&zip, &pixels, 1, "%u.png", 1);
    zip_put_text(&zip, "run.gcode",
                 CHITUBOX_HEAD CHITUBOX_START CHITUBOX_BLOCK("0", "1.png", "5", "0.05", "20000")
                     CHITUBOX_BLOCK("1", "2.png", "5.05", "0.1", "2000")
                         CHITUBOX_BLOCK("2", "3.png", "5.1", "0.2", "3500") CHITUBOX_END);
    return zip_save(&zip, "in.zip");
}

static char *nova(uint32_t channels) {
    zip_put_layers(&zip, &pixels, channels, "v2%03u.png", 0);
    zip_put_text(&zip, "slice.conf",
                 "# xres = 7\nxppm = 20\nyppm = 20\nxres = 30\nthickness = 0.05\n");
    zip_put_text(&zip, "v2.gcode",
                 NOVA_HEAD NOVA_BLOCK("0", "9000", "4.000", "3.950", "6770")
                     NOVA_BLOCK("1", "2000", "4.000", "3.950", "6770")
                         NOVA_BLOCK("2", "2000", "4.000", "3.950", "6770") NOVA_END);
    return zip_save(&zip, "in.cws");
}

static const char *program_of(const char *path, const char *name) {
    test_zip got = zip_load(path);
    return zip_text(&got, name);
}

Test(programs, the_program_outranks_the_header) {
    const float *of = archive_about(chitubox()).layers[2].of;
    const lp_setting settings[] = {
        LP_Z, LP_EXPOSURE, LP_LIFT, LP_LIFT_SPEED, LP_RETRACT_SPEED, LP_WAIT_BEFORE_CURE, LP_PWM};
    const float wanted[] = {0.2F, 3.5F, 5, 60, 150, 0.5F, 200};
    for (size_t i = 0; i < LP_COUNT(settings); i++)
        ASSERT_NEAR(of[settings[i]], wanted[i]);
}

Test(programs, a_command_behind_a_byte_order_mark_counts) {
    nova(1);
    zip_edit(&zip, "v2.gcode", NOVA_HEAD, "\xEF\xBB\xBFG91\r\n");
    ASSERT_NEAR(archive_about(zip_save(&zip, "marked.cws")).layers[2].of[LP_Z], 0.15);
}

Test(programs, a_dwell_in_seconds_stays_in_seconds) {
    chitubox();
    zip_edit(&zip, "run.gcode", "P500\nM106 S200\nG4 P3500", "S0.5\nM106 S200\nG04 S3.5");
    char *path = zip_save(&zip, "seconds.zip");
    lp_stack about = archive_about(path);
    ASSERT_NEAR(about.layers[2].of[LP_EXPOSURE], 3.5);
    about.layers[2].of[LP_EXPOSURE] = 4.25F;
    about.layers[2].of[LP_WAIT_BEFORE_CURE] = 2;
    ASSERT_CONTAINS(
        program_of(archive_rewrite(path, "out.zip", &about, NULL, &pixels), "run.gcode"),
        "G4 S2\nM106 S200\nG04 S4.25\n");
}

Test(programs, only_modes_may_share_a_line) {
    nova(1);
    zip_edit(&zip, "v2.gcode", "G91\r", "G21 G91 (not G90) ; G90 is absolute\r");
    ASSERT_NEAR(archive_about(zip_save(&zip, "remarks.cws")).layers[2].of[LP_Z], 0.15);
    zip_edit(&zip, "v2.gcode", "G21 G91", "G91 G1 Z0");
    archive_fails(zip_save(&zip, "two.cws"), "line 3 of its G-code has two G commands");
}

Test(programs, only_the_numbers_that_an_edit_concerns_change) {
    char *path = chitubox();
    *test_pixel(&pixels, 1, 1, 1) ^= 9;
    cr_assert_str_eq(
        program_of(archive_rewrite(path, "pixels.zip", NULL, NULL, &pixels), "run.gcode"),
        zip_text(&zip, "run.gcode"));
    lp_stack about = archive_about(path);
    about.bottom.of[LP_EXPOSURE] = about.layers[0].of[LP_EXPOSURE] = 25.5F;
    about.layers[0].of[LP_WAIT_BEFORE_CURE] = 3;
    about.layers[2].of[LP_LIFT] = 7;
    zip_edit(&zip, "run.gcode", "Time:20\n", "Time:25.5\n");
    zip_edit(&zip, "run.gcode", "P500\nM106 S200\nG4 P20000", "P3000\nM106 S200\nG4 P25500");
    zip_edit(&zip, "run.gcode", "G0 Z5.1 F60\nM7\nG0 Z0.2 F150\nG4 P500\n",
             "G0 Z7.1 F60\nG0 Z0.2 F150\nG4 P500\nM7\n");
    cr_assert_str_eq(
        program_of(archive_rewrite(path, "out.zip", &about, NULL, &pixels), "run.gcode"),
        zip_text(&zip, "run.gcode"));
}

Test(programs, a_dropped_layer_takes_its_block_and_the_rest_come_down) {
    lp_stack about = archive_about(chitubox());
    about.layers[1] = about.layers[2];
    about.layers[1].of[LP_Z] = 0.15F;
    about.layer_count = pixels.layers = 2;
    memmove(test_pixel(&pixels, 0, 0, 1), test_pixel(&pixels, 0, 0, 2), 30 * 20);
    char *path =
        archive_rewrite(test_path("in.zip"), "out.zip", &about, (uint32_t[]){0, 2}, &pixels);
    archive_holds(path, &pixels);
    const char *program = program_of(path, "run.gcode");
    ASSERT_CONTAINS(program, ";totalLayer:2\n");
    ASSERT_CONTAINS(program, ";LAYER_START:1\n;currPos:0.15\nM6054 \"2.png\";show\nG0 Z5.05 F60\n"
                             "G0 Z0.15 F150\n");
    ASSERT_CONTAINS(program, "G4 P3500\nM106 S0\n;LAYER_END\n" CHITUBOX_END);
    cr_assert_eq(zip_load(path).count, 3);
}

Test(programs, an_image_that_is_shown_twice_is_split_only_if_its_layers_come_to_differ) {
    chitubox();
    zip_drop(&zip, "3.png");
    archive_fails(zip_save(&zip, "missing.zip"), "layer 2: its image 3.png is missing");
    zip_edit(&zip, "run.gcode", "3.png", "2.png");
    char *path = zip_save(&zip, "twice.zip");
    *test_pixel(&pixels, 0, 0, 1) ^= 1;
    memcpy(test_pixel(&pixels, 0, 0, 2), test_pixel(&pixels, 0, 0, 1), 30 * 20);
    cr_assert_eq(zip_load(archive_rewrite(path, "alike.zip", NULL, NULL, &pixels)).count, 3);
    archive_holds(test_path("alike.zip"), &pixels);
    *test_pixel(&pixels, 5, 0, 2) ^= 1;
    cr_assert_eq(zip_load(archive_rewrite(path, "apart.zip", NULL, NULL, &pixels)).count, 4);
    archive_holds(test_path("apart.zip"), &pixels);
}

Test(programs, a_program_that_stops_before_its_images_do_is_warned_of) {
    chitubox();
    zip_put_text(&zip, "run.gcode", CHITUBOX_HEAD CHITUBOX_BLOCK("0", "1.png", "5", "0.05", "9"));
    cr_assert_eq(archive_about(zip_save(&zip, "cut.zip")).layer_count, 1);
    ASSERT_CONTAINS(archive_warnings, "prints only 1 layers, but there are 3 images");
}

Test(programs, without_commands_the_header_rules_and_a_layers_own_setting_is_refused) {
    chitubox();
    zip_put_text(&zip, "run.gcode", CHITUBOX_HEAD ";LAYER_START:0\n;LAYER_END\n");
    char *path = zip_save(&zip, "blank.zip");
    lp_stack about = archive_about(path);
    ASSERT_NEAR(about.layers[0].of[LP_EXPOSURE], 20);
    ASSERT_NEAR(about.layers[2].of[LP_Z], 0.15);
    const char *job =
        test_format("node.s = {op = 'settings', from = 'input', layers = 1, exposure_s = 5}\n"
                    "output.path = '%s'",
                    test_path("out.zip"));
    ASSERT_CONTAINS(test_run_fails(archive_ctx, job, path).message,
                    "no 'exposure_s' for each layer");
}

Test(programs, novas_delay_covers_the_travel_of_a_new_lift) {
    char *path = nova(3);
    archive_holds(path, &pixels);
    lp_stack about = archive_about(path);
    ASSERT_NEAR(about.layers[0].of[LP_Z], 0.05);
    ASSERT_NEAR(about.layers[1].of[LP_WAIT_BEFORE_CURE], 2);
    about.layers[0].of[LP_LIFT] = 6;
    about.layers[2].of[LP_WAIT_BEFORE_CURE] = 1;
    cr_assert_str_eq(
        program_of(archive_rewrite(path, "out.cws", &about, NULL, &pixels), "v2.gcode"),
        NOVA_HEAD NOVA_BLOCK("0", "9000", "6", "5.95", "9170")
            NOVA_BLOCK("1", "2000", "4.000", "3.950", "5770")
                NOVA_BLOCK("2", "2000", "4.000", "3.950", "6770") NOVA_END);
}

Test(programs, an_edited_image_keeps_its_colour_type) {
    for (uint32_t channels = 1; channels <= 4; channels++) {
        char *path = nova(channels);
        *test_pixel(&pixels, 0, 0, 1) ^= 1;
        test_zip got = zip_load(archive_rewrite(path, "out.cws", NULL, NULL, &pixels));
        uint32_t width, found;
        png_samples(zip_bytes(&got, "v2001.png"), &width, &found);
        cr_assert(found == channels && width == 30);
        archive_holds(test_path("out.cws"), &pixels);
    }
}

Test(programs, packed_columns_are_found_in_either_order_and_written_back_so) {
    enum { HEIGHT = 200 };
    nova(1);
    free(pixels.pixels);
    pixels = test_stack_new(30, HEIGHT, 3);
    for (uint32_t y = 0; y < 3 * HEIGHT; y++)
        memset(pixels.pixels + 30 * y + 4 + y % 5, 255, 12);
    for (int blue_first = 0; blue_first < 2; blue_first++) {
        uint8_t *samples = test_alloc(30 * HEIGHT);
        for (uint32_t layer = 0; layer < 3; layer++) {
            for (int i = 0; i < 30 * HEIGHT; i++)
                samples[blue_first ? i + 2 - i % 3 * 2 : i] = test_pixel(&pixels, 0, 0, layer)[i];
            zip_put(&zip, test_format("v2%03u.png", layer),
                    png_make(samples, 10, HEIGHT, (png_style){.colour = PNG_COLOR_TYPE_RGB}));
        }
        char *path = zip_save(&zip, "packed.cws");
        cr_assert_str_eq(archive_about(path).format, "cws-packed");
        archive_holds(path, &pixels);
        *test_pixel(&pixels, 0, 0, 0) += 100;
        archive_holds(archive_rewrite(path, "out.cws", NULL, NULL, &pixels), &pixels);
    }
}

Test(programs, every_setting_comes_back_from_each_new_program) {
    const char *names[] = {"new.zip", "new.cws", "new.rgb.cws", "new.xml.cws"};
    const char *formats[] = {"chitubox-zip", "cws", "cws-packed", "cws-xml"};
    lp_stack about = every_setting(30, 20, 3);
    for (uint32_t layer = 0; layer < 3; layer++) {
        float *of = about.layers[layer].of;
        of[LP_LIFT2] = of[LP_RETRACT2] = of[LP_WAIT_AFTER_LIFT] = 1.5F;
        of[LP_LIFT2_SPEED] = 200;
        of[LP_RETRACT2_SPEED] = 45;
    }
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        lp_stack got = archive_about(test_stack_save(&pixels, names[i], &about));
        cr_assert_str_eq(got.format, formats[i]);
        for (uint32_t layer = 0; layer < 3; layer++)
            for (int setting = 0; setting < LP_SETTING_COUNT; setting++)
                cr_assert(setting == LP_LIGHT_OFF || fabsf(got.layers[layer].of[setting] -
                                                           about.layers[layer].of[setting]) < 1e-3F,
                          "%s: %s of layer %u", names[i], lp_setting_names[setting], layer);
    }
    ASSERT_CONTAINS(program_of(test_path("new.xml.cws"), "manifest.xml"), "<name>layer0002.png<");
    lp_stack_release(&about);
}
