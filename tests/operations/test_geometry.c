#include <math.h>

#include "engine/layer/geometry.h"
#include "tests/operations/support/jobs.h"

/* 100 x 40 pixels. From layer 2 on, a bar lies over columns 60 to 89 and rows 15 to 24. */
static char *bar_input(void) {
    test_stack in = test_stack_new(100, 40, 5);
    job_fill(&in, 60, 15, 30, 10, 2, 4, 255);
    char *path = test_stack_save(&in, "in.lpz", NULL);
    free(in.pixels);
    return path;
}

static char *node(const char *keys) {
    return test_format("node.last = {from = 'input', %s}", keys);
}

Test(geometry, pushing_a_part_off_the_screen_is_refused) {
    static const char *const cases[][2] = {
        {"op = 'move', x = '11px'", "1 px off the right"},
        {"op = 'move', x = '-3.1mm'", "2 px off the left"},
        {"op = 'move', y = '-16px'", "1 px off the top"},
        {"op = 'move', y = '20px'", "5 px off the bottom"},
        {"op = 'resize', x = 130", "2 px off the right"},
        {"op = 'rotate', degrees = 90", "20 px off the bottom"},
        {"op = 'rotate', degrees = -90", "20 px off the top"},
        {"op = 'rotate', degrees = 60", "px off the bottom"},
        {"op = 'rotate', degrees = -60.5", "px off the top"},
        {"op = 'pattern', columns = 3, step_x = '-31px'", "2 px off the left"},
        {"op = 'pattern', rows = 3, step_y = '11px'", "7 px off the bottom"},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        job_assert_fails(node(cases[i][0]), bar_input(), LP_ERR_REFUSED, cases[i][1]);
        job_assert_fails(node(cases[i][0]), bar_input(), LP_ERR_REFUSED, "layer 2");
    }
}

Test(geometry, a_part_may_touch_the_edge) {
    static const char *const cases[] = {"op = 'move', x = '10px', y = '-15px'",
                                        "op = 'resize', x = 125",
                                        "op = 'pattern', columns = 3, step_x = '-30px'",
                                        "op = 'move', x = '50px', layers = '0..1'"};
    static const double light[] = {300, 375, 900, 300};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        test_stack got = job_layers(node(cases[i]), bar_input());
        cr_assert_float_eq(job_light(&got, 3), light[i], 0.05, "%s", cases[i]);
        free(got.pixels);
    }
}

Test(geometry, wrong_parameters_are_refused) {
    job_assert_fails(node("op = 'pattern', rows = 2"), bar_input(), LP_ERR_USAGE, "'step_y'");
}

Test(geometry, a_turn_keeps_millimetres_on_oblong_pixels) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = 0.019, about.pixel_mm[1] = 0.024;
    test_stack in = test_stack_new(400, 300, 1);
    job_fill(&in, 80, 131, 240, 38, 0, 0, 255); /* 4.56 x 0.912 mm */
    test_stack got =
        job_layers(node("op = 'rotate', degrees = 90"), test_stack_save(&in, "in.lpz", &about));
    double across = 0, down = 0;
    for (uint32_t x = 0; x < got.width; x++)
        across += *test_pixel(&got, x, 150, 0) / 255.0 * 0.019;
    for (uint32_t y = 0; y < got.height; y++)
        down += *test_pixel(&got, 200, y, 0) / 255.0 * 0.024;
    cr_assert_float_eq(across, 0.912, 0.001);
    cr_assert_float_eq(down, 4.56, 0.001);
    free(in.pixels), free(got.pixels);
}

Test(geometry, any_angle_keeps_a_bars_size_and_its_square_ends) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = 0.019, about.pixel_mm[1] = 0.024;
    test_stack in = test_stack_new(1200, 300, 1);
    job_fill(&in, 480, 131, 240, 38, 0, 0, 255); /* 4.56 x 0.912 mm */
    const char *input = test_stack_save(&in, "in.lpz", &about);
    static const double angles[] = {0.1, 30, 45, 89.5, -123.4, 200};
    for (size_t i = 0; i < LP_COUNT(angles); i++) {
        test_stack got =
            job_layers(node(test_format("op = 'rotate', degrees = %g", angles[i])), input);
        cr_assert_float_eq(job_light(&got, 0), 240 * 38, 5, "%g degrees", angles[i]);
        double c = cos(angles[i] * M_PI / 180), s = sin(angles[i] * M_PI / 180);
        for (uint32_t y = 0; y < got.height; y++)
            for (uint32_t x = 0; x < got.width; x++) {
                double right = (x - 599.5) * 0.019, down = (y - 149.5) * 0.024;
                double outside =
                    fmax(fabs(c * right + s * down) - 2.28, fabs(c * down - s * right) - 0.456);
                if (fabs(outside) > 0.0125 && *test_pixel(&got, x, y, 0) != (outside < 0 ? 255 : 0))
                    cr_assert_fail("%g degrees, at %u, %u", angles[i], x, y);
            }
        free(got.pixels);
    }
    about.pixel_mm[1] = 0.04;
    job_assert_fails(node("op = 'rotate', degrees = 5"), test_stack_save(&in, "in.lpz", &about),
                     LP_ERR_LIMIT, "only quarter turns");
    free(in.pixels);
}

Test(geometry, a_full_screen_resamples_to_a_full_screen) {
    static const uint32_t sizes[][2] = {
        {11520, 3840}, {1440, 15120}, {7, LP_MAX_SIDE}, {1601, 101}};
    lp_buffer from = {0}, got = {0}, wanted = {0};
    for (size_t i = 0; i < LP_COUNT(sizes); i++) {
        uint32_t before = sizes[i][0], after = sizes[i][1];
        double scale[2] = {(double)after / before, (double)after / before};
        ASSERT_OK(lp_layer_flat(&from, before, before, 255, &err));
        ASSERT_OK(lp_layer_flat(&wanted, after, after, 255, &err));
        ASSERT_OK(lp_layer_resample(lp_layer_in(&from), after, after, scale, &got, &err));
        cr_assert(lp_layer_equal(lp_layer_in(&got), lp_layer_in(&wanted)), "%u to %u", before,
                  after);
    }
    cr_assert_eq(lp_layer_resample(lp_layer_in(&from), 9, 9, (double[]){1, NAN}, &got, NULL),
                 LP_ERR_LIMIT);
    lp_buffer_release(&from), lp_buffer_release(&got), lp_buffer_release(&wanted);
}
