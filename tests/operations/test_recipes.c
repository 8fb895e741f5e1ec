/* Each recipe in samples/, as a user runs it: with its defaults, and with --set. */
#include "tests/operations/support/jobs.h"

enum { SIDE = 120, MIDDLE = SIDE / 2, LAYERS = 24 };

/* Pixels of 0.05 mm and 4 bottom layers. A block of 60 pixels a side, from 30 to 89, has a hole
 * from 40 to 49. On layers 16 to 19 it is 80 wide, and above those 40. */
static char *block_input(void) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    about.bottom_layers = 4;
    about.per_layer_flag = LP_NO;
    about.bottom.of[LP_WAIT_BEFORE_CURE] = about.normal.of[LP_WAIT_BEFORE_CURE] = 0;
    test_stack in = test_stack_new(SIDE, SIDE, LAYERS);
    job_fill(&in, 30, 30, 60, 60, 0, 15, 255);
    job_fill(&in, 20, 30, 80, 60, 16, 19, 255);
    job_fill(&in, 40, 30, 40, 60, 20, 23, 255);
    job_fill(&in, 40, 40, 10, 10, 0, 19, 0);
    char *path = test_stack_save(&in, "in.goo", &about);
    free(in.pixels);
    return path;
}

/* The result lasts until the test ends. */
static test_stack cook(const char *recipe, const char *options) {
    const char *output = test_path("out.lpz");
    test_result run = test_shell("layerpipe run samples/%s.toml '%s' -o '%s' %s", recipe,
                                 block_input(), output, options);
    cr_assert_eq(run.status, 0, "%s", run.err);
    cr_assert_str_empty(run.err);
    test_stack loaded = test_stack_load(output), kept = loaded;
    kept.pixels = memcpy(test_alloc(SIDE * SIDE * LAYERS), loaded.pixels, SIDE * SIDE * LAYERS);
    free(loaded.pixels);
    return kept;
}

static int grey_at(test_stack stack, uint32_t x, uint32_t layer) {
    return *test_pixel(&stack, x, MIDDLE, layer);
}

static double width_at(test_stack stack, uint32_t y, uint32_t layer) {
    test_stack row = {SIDE, 1, 1, test_pixel(&stack, 0, y, layer)};
    return job_light(&row, 0);
}

Test(recipes, elephant_foot) {
    test_stack got = cook("elephant-foot", "");
    static const double widths[] = {52, 54, 56, 58, 60};
    for (uint32_t layer = 0; layer < LP_COUNT(widths); layer++)
        cr_assert_eq(width_at(got, MIDDLE, layer), widths[layer], "layer %u", layer);
    got = cook("elephant-foot", "--set inset=0.1mm --set rim=130 --set layers=0..1");
    cr_assert(grey_at(got, 29, 0) == 0 && grey_at(got, 31, 0) == 130 && grey_at(got, 32, 0) == 255);
    cr_assert_eq(width_at(got, MIDDLE, 2), 60);
}

Test(recipes, tolerance) {
    test_stack got = cook("tolerance", "");
    cr_assert(width_at(got, MIDDLE, 8) == 58 && width_at(got, 45, 8) == 58 - 12);
    got = cook("tolerance", "--set outer=0mm --set holes=-0.1mm");
    cr_assert(width_at(got, MIDDLE, 8) == 60 && width_at(got, 45, 8) == 60 - 6);
}

Test(recipes, shrinkage) {
    cr_assert_float_eq(width_at(cook("shrinkage", ""), MIDDLE, 8), 60.3, 0.01);
    test_stack got = cook("shrinkage", "--set x=110 --set y=100");
    cr_assert_float_eq(job_light(&got, 8), 1.1 * 3500, 0.1);
}

Test(recipes, edge_smoothing) {
    test_stack got = cook("edge-smoothing", "");
    cr_assert(grey_at(got, 27, 8) == 0 && grey_at(got, 28, 8) == 16 && grey_at(got, 30, 8) == 175);
    cr_assert_eq(grey_at(got, 29, 3), 0);
    got = cook("edge-smoothing", "--set darkest=100");
    cr_assert(grey_at(got, 27, 8) == 0 && grey_at(got, 28, 8) == 110 && grey_at(got, 40, 8) == 255);
}

Test(recipes, z_smoothing) {
    test_stack got = cook("z-smoothing", ""), bright = cook("z-smoothing", "--set gamma=2");
    for (uint32_t x = 80; x < 89; x++) {
        cr_assert_lt(grey_at(got, x, 20), grey_at(got, x - 1, 20));
        cr_assert_gt(grey_at(bright, x, 20), grey_at(got, x, 20));
    }
    cr_assert(width_at(got, MIDDLE, 19) == 80 && width_at(got, MIDDLE, 21) == 40);
}

Test(recipes, light_bleed) {
    test_stack got = cook("light-bleed", "");
    cr_assert(grey_at(got, 25, 16) == 200 && grey_at(got, 25, 17) == 200 &&
              grey_at(got, 25, 18) == 255);
    cr_assert(grey_at(got, 25, 15) == 0 && grey_at(got, 35, 16) == 255 &&
              grey_at(got, 35, 0) == 255);
    got = cook("light-bleed", "--set depth=3 --set brightness=180");
    cr_assert(grey_at(got, 25, 18) == 180 && grey_at(got, 25, 19) == 255);
}

Test(recipes, interior_dimming) {
    test_stack got = cook("interior-dimming", "");
    cr_assert(grey_at(got, 79, 8) == 200 && grey_at(got, 80, 8) == 255);
    cr_assert(grey_at(got, 65, 3) == 255 && grey_at(got, 65, 4) == 200);
    cr_assert(grey_at(got, 65, 19) == 200 && grey_at(got, 65, 20) == 255);
    got = cook("interior-dimming", "--set checker=255 --set brightness=100");
    cr_assert(grey_at(got, 65, 8) == 255 && grey_at(got, 66, 8) == 100 &&
              grey_at(got, 68, 8) == 255);
}

Test(recipes, led_uniformity) {
    test_stack got = cook("led-uniformity", "");
    cr_assert(grey_at(got, MIDDLE, 17) == 222 && grey_at(got, 20, 17) > 225 &&
              grey_at(got, 19, 17) == 0);
    test_stack mask = {2, 1, 1, (uint8_t[]){100, 200}};
    got = cook("led-uniformity",
               test_format("--set 'mask=%s'", test_stack_save(&mask, "mask.lpz", NULL)));
    cr_assert(grey_at(got, 59, 8) == 100 && grey_at(got, 60, 8) == 200);
}

Test(recipes, wait_by_area) {
    test_result unasked =
        test_shell("layerpipe run samples/wait-by-area.toml '%s' -o '%s' --set small_area=6",
                   block_input(), test_path("out.goo"));
    cr_assert_eq(unasked.status, 2, "%s", unasked.err);
    ASSERT_CONTAINS(unasked.err, "per_layer_flag");
    cook("wait-by-area", "");
    cr_assert_eq(job_settings_of(test_path("out.lpz")).layers[8].of[LP_WAIT_BEFORE_CURE], 0.5F);
    cook("wait-by-area",
         "--set small_area=6 --set short_wait=1 --set large_area=10 --set per_layer_flag=true");
    lp_stack got = job_settings_of(test_path("out.lpz"));
    cr_assert_eq(got.per_layer_flag, LP_YES);
    cr_assert_eq(got.layers[8].of[LP_WAIT_BEFORE_CURE], 3.75F);
    cr_assert_eq(got.layers[16].of[LP_WAIT_BEFORE_CURE], 5);
    cr_assert_eq(got.layers[20].of[LP_WAIT_BEFORE_CURE], 1);
}

Test(recipes, overhang_masks) {
    test_stack got = cook("overhang-masks", "");
    for (uint32_t layer = 0; layer < 20; layer++)
        cr_assert_eq(job_light(&got, layer), layer == 16 ? 2 * 8 * 60 : 0, "layer %u", layer);
    got = cook("overhang-masks", "--set reach=0.25mm --set drop=2");
    cr_assert(job_light(&got, 17) == 2 * 5 * 60 && job_light(&got, 18) == 0);
}
