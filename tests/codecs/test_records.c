/* The archives that keep a JSON record for each layer: NanoDLP, UVJ and Anycubic's zip. */
#include <stdlib.h>

#include "codecs/archive/document.h"
#include "codecs/common/fields.h"
#include "tests/codecs/support/archives.h"

static test_stack pixels;
static test_zip zip;

static void fill(uint32_t layer, uint32_t left, uint32_t top, uint32_t width, uint32_t height) {
    for (uint32_t y = top; y < top + height; y++)
        memset(test_pixel(&pixels, left, y, layer), 255, width);
}

static void set_up(void) {
    archive_set_up();
    pixels = test_stack_new(20, 10, 2);
    fill(0, 2, 2, 8, 6);
    fill(1, 3, 3, 4, 2);
}

static void tear_down(void) {
    free(pixels.pixels);
    archive_tear_down();
}

TestSuite(records, .init = set_up, .fini = tear_down);

static double number_in(const test_zip *archive, const char *name, const char *path) {
    json_t *json = json_loads(zip_text(archive, name), 0, NULL);
    double number = lp_json_number_at(json, path);
    json_decref(json);
    return number;
}

Test(records, nanodlps_areas_follow_an_edit_and_other_records_stay) {
    zip = zip_load(test_stack_save(&pixels, "new.rgb.nanodlp", NULL));
    uint32_t width, channels;
    cr_assert_eq(png_samples(zip_bytes(&zip, "1.png"), &width, &channels)[2 * 21 + 2], 255);
    cr_assert(width == 7 && channels == 3);
    zip_put_text(&zip, "info.json", "[{\"TotalSolidArea\": 77}, {\"Mine\": 5}]");
    zip_put_text(&zip, "override.json", "{\"SupportLayerNumber\": 0, \"CureTime\": 7}");
    char *path = zip_save(&zip, "in.nanodlp");
    ASSERT_NEAR(archive_about(path).layers[0].of[LP_EXPOSURE], 7);
    fill(1, 15, 8, 2, 1);
    test_zip got = zip_load(archive_rewrite(path, "out.nanodlp", NULL, NULL, &pixels));
    const char *keys[] = {"0.TotalSolidArea", "1.Mine",      "1.TotalSolidArea", "1.LargestArea",
                          "1.SmallestArea",   "1.AreaCount", "1.MinX",           "1.MinY",
                          "1.MaxX",           "1.MaxY"};
    const double wanted[] = {77, 5, 0.025, 0.02, 0.005, 2, 3, 3, 17, 9};
    for (size_t i = 0; i < LP_COUNT(keys); i++)
        ASSERT_NEAR(number_in(&got, "info.json", keys[i]), wanted[i]);
    ASSERT_NEAR(number_in(&got, "plate.json", "XMax"), 0.35);
    archive_holds(test_path("out.nanodlp"), &pixels);
}

Test(records, a_uvj_that_counts_z_from_0_goes_on_doing_so) {
    zip_put_layers(&zip, &pixels, 1, "slice/%08u.png", 0);
    zip_put_text(
        &zip, "config.json",
        "\xEF\xBB\xBF{\"Properties\": {\"Size\": {\"X\": 20, \"Y\": 10, \"LayerHeight\": 0.05},"
        "\"Exposure\": {\"LightOnTime\": 3}, \"Bottom\": {\"Count\": 1, \"LightOnTime\": 30}},"
        "\"Layers\": [{\"Z\": 0}, {\"Z\": 0.05, \"Exposure\": {\"LightPWM\": 9, \"Mine\": 1}}]}");
    char *path = zip_save(&zip, "in.uvj");
    lp_stack about = archive_about(path);
    ASSERT_NEAR(about.layers[0].of[LP_EXPOSURE], 30);
    ASSERT_NEAR(about.layers[1].of[LP_Z], 0.1);
    ASSERT_NEAR(about.layers[1].of[LP_PWM], 9);
    about.layers[1].of[LP_Z] = 0.12F;
    test_zip got = zip_load(archive_rewrite(path, "out.uvj", &about, NULL, &pixels));
    ASSERT_NEAR(number_in(&got, "config.json", "Layers.0.Z"), 0);
    ASSERT_NEAR(number_in(&got, "config.json", "Layers.1.Z"), 0.07);
    ASSERT_NEAR(number_in(&got, "config.json", "Layers.1.Exposure.Mine"), 1);
    zip_drop(&zip, "slice/00000001.png");
    archive_fails(zip_save(&zip, "short.uvj"), "lists 2 layers, but there are 1");
}

Test(records, each_layer_of_a_new_uvj_states_its_exposure_and_lift) {
    zip = zip_load(test_stack_save(&pixels, "new.uvj", NULL));
    lp_stack about = archive_about(test_path("new.uvj"));
    for (int i = 0; i < 2; i++) {
        ASSERT_NEAR(
            number_in(&zip, "config.json", test_format("Layers.%d.Exposure.LightOnTime", i)),
            about.layers[i].of[LP_EXPOSURE]);
        cr_assert_gt(
            number_in(&zip, "config.json", test_format("Layers.%d.Exposure.LiftHeight", i)), 0);
    }
}

Test(records, a_new_anycubic_zip_is_complete_or_asks_for_a_file_to_imitate) {
    char *path = test_stack_save(&pixels, "new.pm7", NULL);
    zip = zip_load(path);
    static const char *const keys[] = {"picture", "firmware_calc_print_time_paras",
                                       "firmware_calc_exp_time_paras", "max_acceleration"};
    for (size_t i = 0; i < LP_COUNT(keys); i++)
        ASSERT_CONTAINS(zip_text(&zip, "anycubic_photon_resins.pwsp"), keys[i]);
    cr_assert_eq(number_in(&zip, "lcd_function.json", "rerf_function.partition_num"), 0);

    const char *convert =
        test_format("layerpipe convert %s %s --resample --mirror none", path, test_path("out.pp1"));
    test_result result = test_shell("%s --printer P1", convert);
    cr_assert_eq(result.status, 2);
    ASSERT_CONTAINS(result.err, "a .pp1 file from your slicer");
    zip_edit(&zip, "anycubic_photon_resins.pwsp", "\"pm7\"", "\"pp1\"");
    result = test_shell("%s --like %s", convert, zip_save(&zip, "own.pp1"));
    cr_assert_eq(result.status, 0, "%s", result.err);
}

/* Segments are x0, y0, x1, y1 in pixels from the corner of the 20 x 10 screen. */
static void put_outline(const char *name, const float (*segments)[4], size_t count) {
    size_t size = 56 + 17 * count;
    uint8_t *data = test_alloc(size);
    memcpy(data, "{==", 4);
    memcpy(data + 32, "[--", 4);
    lp_store(data + 40, 4, LP_LITTLE, count);
    for (size_t i = 0; i < 4 * count; i++)
        lp_store_f32(data + 48 + 17 * (i / 4) + 4 * (i % 4), LP_LITTLE,
                     (segments[i / 4][i % 4] - (i % 2 ? 5.0F : 10.0F)) * 0.05F);
    memcpy(data + size - 8, "--]\0==}", 8);
    zip_put(&zip, name, (lp_bytes){data, size});
}

Test(records, vector_layers_are_filled_even_odd_and_all_become_bitmaps_when_one_is_edited) {
    /* A frame, and a slanted shape that leaves the screen. */
    static const float frame[][4] = {
        {10, 2, 10, 8}, {2, 2, 2, 8}, {2, 2, 10, 2}, {4, 4, 4, 6}, {7, 4, 7, 6}};
    static const float slanted[][4] = {{10.2F, -2, 16.2F, 4}, {30, -2, 30, 4}};
    zip = zip_load(test_stack_save(&pixels, "new.pwsz", NULL));
    zip_drop(&zip, "layer_images/layer_0.pw0Img");
    zip_drop(&zip, "layer_images/layer_1.pw0Img");
    put_outline("layer_images/layer_0.pwszImg", frame, 5);
    put_outline("layer_images/layer_1.pwszImg", slanted, 2);
    memset(test_pixel(&pixels, 4, 4, 0), 0, 3);
    memset(test_pixel(&pixels, 4, 5, 0), 0, 3);
    memset(test_pixel(&pixels, 0, 0, 1), 0, 200);
    for (uint32_t y = 0; y < 4; y++)
        fill(1, 13 + y, y, 7 - y, 1);
    char *path = zip_save(&zip, "vectors.pwsz");
    archive_holds(path, &pixels);

    test_zip got = zip_load(archive_rewrite(path, "same.pwsz", NULL, NULL, &pixels));
    cr_assert_eq(got.count, zip.count);
    zip_bytes(&got, "layer_images/layer_0.pwszImg");
    zip_bytes(&got, "layer_images/layer_1.pwszImg");
    archive_holds(test_path("same.pwsz"), &pixels);

    for (uint32_t edited = 0; edited < 2; edited++) { /* below the other layer, then above it */
        memset(test_pixel(&pixels, 0, 9, 0), 0, 2);
        fill(edited, 0, 9, 2, 1);
        got = zip_load(archive_rewrite(path, "out.pwsz", NULL, NULL, &pixels));
        archive_holds(test_path("out.pwsz"), &pixels);
        cr_assert_eq(got.count, zip.count);
        zip_bytes(&got, "layer_images/layer_0.pw0Img");
        zip_bytes(&got, "layer_images/layer_1.pw0Img");
    }
    const uint8_t *record = (const uint8_t *)zip_bytes(&got, "scene.slice").data + 396 + 64;
    ASSERT_NEAR(lp_load_f32(record + 4, LP_LITTLE), 24 * 0.0025);
    cr_assert_eq(lp_load(record + 24, 4, LP_LITTLE), 2);

    put_outline("layer_images/layer_0.pwszImg", frame, 4);
    archive_fails(zip_save(&zip, "open.pwsz"), "the outline is open at row 4");
}

Test(records, anycubics_active_resin_is_patched_and_its_numbers_keep_their_type) {
    const char *machine = "anycubic_photon_resins.pwsp";
    zip = zip_load(test_stack_save(&pixels, "new.pm7", NULL));
    zip_edit(&zip, machine, "\"user_resins\": [",
             "\"user_resins\": [{\"property\": {\"name\": \"other\"}, \"slicepara\": "
             "{\"bott_time\": 99}},");
    zip_edit(&zip, machine, "\"intelli_mode\": 0", "\"intelli_mode\": 1");
    char *path = zip_save(&zip, "in.pm7");
    lp_stack about = archive_about(path);
    about.bottom_layers = 1;
    about.bottom.of[LP_EXPOSURE] = about.layers[0].of[LP_EXPOSURE] = 46;
    test_zip got = zip_load(archive_rewrite(path, "out.pm7", &about, NULL, &pixels));
    ASSERT_NEAR(number_in(&got, machine, "machine_extern.user_resins.0.slicepara.bott_time"), 99);
    ASSERT_CONTAINS(zip_text(&got, machine), "\"bott_time_dual\": 46.0,");
    ASSERT_CONTAINS(zip_text(&got, machine), "\"intelli_mode\": 0");
    ASSERT_CONTAINS(zip_text(&got, "layers_controller.conf"), "\"exposure_time\": 46.0,");
}
