/* What every format must do. A codec takes these tests by being in the registry. */
#include <math.h>
#include <stdlib.h>

#include "engine/print/plan.h"
#include "engine/print/printers.h"
#include "tests/codecs/support/every_format.h"

static lp_context *ctx;

static void set_up(void) {
    ctx = test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                            .threads = 2, .memory = 256 << 20});
}

static void tear_down(void) {
    lp_context_destroy(ctx);
}

TestSuite(all_formats, .init = set_up, .fini = tear_down);

static lp_reader *open_file(const char *path) {
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    return reader;
}

/* Gives the pixels as the file keeps them. */
static test_stack write_random(const char *path, test_dice *dice, uint32_t width, uint32_t height,
                               uint32_t layers) {
    test_stack pixels = test_stack_random(dice, width, height, layers);
    lp_stack stack = every_setting(width, height, layers);
    every_write(ctx, &(lp_target){.path = path, .stack = &stack}, &pixels);
    lp_stack_release(&stack);
    return pixels;
}

static void assert_holds(const char *path, test_stack *wanted, const char *what) {
    test_stack got = test_stack_load(path);
    test_assert_same(&got, wanted, test_format("%s, %s", path, what));
    free(got.pixels);
    free(wanted->pixels);
}

Test(all_formats, random_stacks_come_back) {
    static const uint32_t sizes[][2] = {{1, 1}, {1, 70}, {4500, 3}};
    for (uint32_t seed = 0; seed < test_seeds(5); seed++) {
        test_dice dice = {seed};
        for (const char **name = every_name(test_format("%u", seed)); *name; name++) {
            bool fixed = seed < LP_COUNT(sizes);
            uint32_t width = fixed ? sizes[seed][0] : (uint32_t)test_roll(&dice, 2, 200);
            uint32_t height = fixed ? sizes[seed][1] : (uint32_t)test_roll(&dice, 2, 90);
            test_stack pixels = write_random(test_path(*name), &dice, width, height, 4);
            assert_holds(test_path(*name), &pixels, test_format("seed %u", seed));
        }
    }
}

Test(all_formats, heights_exposures_and_pitch_come_back) {
    test_dice dice = {1};
    for (const char **name = every_name("a"); *name; name++) {
        free(write_random(test_path(*name), &dice, 24, 10, 5).pixels);
        lp_reader *reader = open_file(test_path(*name));
        const lp_stack *got = &reader->stack;
        for (uint32_t i = 0; !reader->file.is_folder && i < 5; i++) {
            cr_assert_float_eq(got->layers[i].of[LP_Z], 0.05 * (i + 1), 1e-5, "%s", *name);
            /* Some formats can only fade from the bottom exposure, so layer 1 is left out. */
            if (i != 1)
                cr_assert_float_eq(got->layers[i].of[LP_EXPOSURE], i ? 3 : 25, 1e-3, "%s: layer %u",
                                   *name, i);
            cr_assert_float_eq(got->pixel_mm[i % 2], 0.05, 1e-6, "%s", *name);
        }
        lp_reader_close(reader);
    }
}

Test(all_formats, a_file_rewritten_without_an_edit_is_the_same) {
    test_dice dice = {2};
    const char **copy = every_name("copy");
    for (const char **name = every_name("a"); *name; name++, copy++) {
        test_stack pixels = write_random(test_path(*name), &dice, 48, 21, 6);
        lp_reader *reader = open_file(test_path(*name));
        ASSERT_OK(lp_convert(ctx, reader, test_path(*copy), NULL, NULL, &err));
        assert_holds(test_path(*copy), &pixels, "copied");
        if (!reader->file.is_folder && memcmp(test_read(test_path(*name)).data, "PK", 2) != 0)
            every_byte_same(test_path(*name), test_path(*copy));
        lp_reader_close(reader);
    }
}

/* Drops layers 3 and 4, redraws another, and changes the exposure of all above the bottom. */
static void edit(const lp_reader *input, const char *path, test_stack *pixels, test_dice *dice) {
    static const uint32_t origin[] = {0, 1, 2, 5, 6};
    size_t area = (size_t)pixels->width * pixels->height;
    lp_stack stack;
    ASSERT_OK(lp_stack_copy(&stack, &input->stack, &err));
    stack.layer_count = pixels->layers = LP_COUNT(origin);
    stack.normal.of[LP_EXPOSURE] = 4.5F;
    for (uint32_t i = 2; i < stack.layer_count; i++) {
        stack.layers[i].of[LP_EXPOSURE] = 4.5F;
        memmove(test_pixel(pixels, 0, 0, i), test_pixel(pixels, 0, 0, origin[i]), area);
    }
    for (size_t i = 0; i < area; i++)
        test_pixel(pixels, 0, 0, 1)[i] = (uint8_t)test_roll(dice, 0, 255);
    every_write(ctx, &(lp_target){.path = path, .input = input, .stack = &stack, .origin = origin},
                pixels);
    lp_stack_release(&stack);
}

Test(all_formats, edits_and_dropped_layers_are_written) {
    test_dice dice = {3};
    const char **edited = every_name("edited");
    for (const char **name = every_name("a"); *name; name++, edited++) {
        test_stack pixels = write_random(test_path(*name), &dice, 60, 17, 7);
        lp_reader *input = open_file(test_path(*name));
        edit(input, test_path(*edited), &pixels, &dice);
        assert_holds(test_path(*edited), &pixels, "edited");
        lp_reader *output = open_file(test_path(*edited));
        const lp_stack *was = &input->stack, *now = &output->stack;
        cr_assert_str_eq(now->format, was->format);
        cr_assert_eq(now->per_layer_flag, was->per_layer_flag, "%s", *name);
        cr_assert(lp_settings_same(&now->layers[0], &was->layers[0]), "%s", *name);
        for (uint32_t i = 2; !output->file.is_folder && i < now->layer_count; i++) {
            lp_settings wanted = was->layers[i];
            wanted.of[LP_EXPOSURE] = 4.5F;
            for (int setting = 0; setting < LP_SETTING_COUNT; setting++)
                cr_assert(lp_setting_same(now->layers[i].of[setting], wanted.of[setting]),
                          "%s: layer %u: %s is %g, not %g", *name, i, lp_setting_names[setting],
                          now->layers[i].of[setting], wanted.of[setting]);
        }
        lp_reader_close(input);
        lp_reader_close(output);
    }
}

Test(all_formats, layers_with_no_origin_are_written_among_the_inputs) {
    enum { WIDTH = 60, HEIGHT = 17, AREA = WIDTH * HEIGHT };
    static const uint32_t origin[] = {LP_NO_ORIGIN, 0, 1, LP_NO_ORIGIN,
                                      LP_NO_ORIGIN, 3, 4, LP_NO_ORIGIN};
    test_dice dice = {6};
    const char **longer = every_name("longer");
    for (const char **name = every_name("a"); *name; name++, longer++) {
        test_stack old = write_random(test_path(*name), &dice, WIDTH, HEIGHT, 5);
        test_stack pixels = test_stack_random(&dice, WIDTH, HEIGHT, LP_COUNT(origin));
        lp_reader *input = open_file(test_path(*name));
        lp_print_plan plan;
        ASSERT_OK(lp_print_plan_read(&input->stack, &plan, &err));
        ASSERT_OK(lp_stack_size(&plan.stack, WIDTH, HEIGHT, pixels.layers, &err));
        lp_stack_fill_layers(&plan.stack);
        for (uint32_t i = 0; i < pixels.layers; i++)
            if (origin[i] != LP_NO_ORIGIN)
                memcpy(test_pixel(&pixels, 0, 0, i), test_pixel(&old, 0, 0, origin[i]), AREA);
        every_write(
            ctx,
            &(lp_target){
                .path = test_path(*longer), .input = input, .plan = &plan, .origin = origin},
            &pixels);
        assert_holds(test_path(*longer), &pixels, "longer");
        lp_reader *output = open_file(test_path(*longer));
        cr_assert_str_eq(output->stack.format, input->stack.format);
        for (uint32_t i = 0; i < pixels.layers; i++)
            for (lp_setting setting = LP_Z; setting <= LP_EXPOSURE; setting++)
                cr_assert_float_eq(output->stack.layers[i].of[setting],
                                   plan.stack.layers[i].of[setting], 1e-3, "%s: layer %u: %s",
                                   *name, i, lp_setting_names[setting]);
        lp_print_plan_release(&plan);
        lp_reader_close(input);
        lp_reader_close(output);
        free(old.pixels);
    }
}

Test(all_formats, another_file_lends_its_container) {
    test_dice dice = {4};
    test_stack pixels = write_random(test_path("source.lpz"), &dice, 30, 20, 9);
    lp_reader *input = open_file(test_path("source.lpz"));
    const char **result = every_name("result");
    for (const char **name = every_name("like"); *name; name++, result++) {
        free(write_random(test_path(*name), &dice, 30, 20, 3).pixels);
        test_stack wanted = test_stack_new(30, 20, 9);
        memcpy(wanted.pixels, pixels.pixels, 30 * 20 * 9);
        every_write(ctx,
                    &(lp_target){.path = test_path(*result),
                                 .input = input,
                                 .stack = &input->stack,
                                 .like = test_path(*name),
                                 .mirror = "none"},
                    &wanted);
        assert_holds(test_path(*result), &wanted, "like another");
    }
    lp_reader_close(input);
    free(pixels.pixels);
}

Test(all_formats, cuts_and_wrong_bytes_give_errors) {
    test_dice dice = {5};
    char seen[4096] = "";
    for (const char **name = every_name("a"); *name; name++) {
        free(write_random(test_path(*name), &dice, 36, 12, 4).pixels);
        lp_reader *reader = open_file(test_path(*name));
        const char *format = test_format("[%s]", reader->stack.format);
        bool is_new = !reader->file.is_folder && !strstr(seen, format);
        lp_reader_close(reader);
        if (is_new) {
            strncat(seen, format, sizeof seen - strlen(seen) - 1);
            every_damage_is_caught(ctx, test_path(*name), dice.state);
        }
    }
}

/* The lit area in mm2, counting greys in proportion, in a window on the middle of the screen. */
static double middle_mm2(const lp_reader *reader) {
    enum { SIDE = 400 };
    const lp_stack *stack = &reader->stack;
    uint32_t box[] = {(stack->width - SIDE) / 2, (stack->height - SIDE) / 2, SIDE, SIDE};
    uint8_t *pixels = malloc(SIDE * SIDE);
    ASSERT_OK(lp_reader_pixels(reader, 0, box, pixels, SIDE, &err));
    uint64_t sum = 0;
    for (size_t i = 0; i < SIDE * SIDE; i++)
        sum += pixels[i];
    free(pixels);
    return (double)sum / 255 * stack->pixel_mm[0] * stack->pixel_mm[1];
}

Test(all_formats, every_printer_gets_the_part_at_its_true_size) {
    test_stack square = test_stack_new(100, 100, 1);
    memset(square.pixels, 255, 100 * 100);
    lp_reader *input = open_file(test_stack_save(&square, "square.lpz", NULL));
    for (const lp_printer *row = lp_printers; row->model; row++) {
        const char *path = test_path(test_format("%s.%s", row->model, row->extension));
        lp_convert_params params = {LP_INIT(lp_convert_params), .printer = row->model,
                                    .mirror = "x", .resample = true};
        lp_error err;
        if (lp_convert(ctx, input, path, &params, NULL, &err) != LP_OK) {
            /* A variant that is read-only, or needs its vendor's notice, says what to do. */
            cr_expect(strstr(err.message, "like") || strstr(err.message, "read"), "%s",
                      err.message);
            continue;
        }
        lp_reader *output = open_file(path);
        cr_assert(output->stack.width == row->pixels[0] && output->stack.height == row->pixels[1]);
        cr_expect_float_eq(middle_mm2(output), 25, 0.5, "%s: %g mm2", row->model,
                           middle_mm2(output));
        lp_reader_close(output);
    }
    lp_reader_close(input);
    free(square.pixels);
}
