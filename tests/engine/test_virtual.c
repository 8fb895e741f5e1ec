/* Virtual readers: each way to change the list of layers, against dense stacks. */
#include <stdlib.h>

#include "engine/io/virtual.h"
#include "tests/support/support.h"

enum { WIDTH = 40, HEIGHT = 30, LAYERS = 12 };

static lp_context *ctx;
static test_stack pixels[2];
static lp_reader *files[2];

static void open_files(void) {
    ctx = test_context(NULL);
    for (int i = 0; i < 2; i++) {
        pixels[i] = test_stack_random(&(test_dice){i + 1}, WIDTH, HEIGHT, LAYERS);
        const char *path = test_stack_save(&pixels[i], i ? "upper.goo" : "lower.goo", NULL);
        ASSERT_OK(lp_reader_open(ctx, path, NULL, &files[i], &err));
    }
}

static void close_files(void) {
    for (int i = 0; i < 2; i++) {
        lp_reader_close(files[i]);
        free(pixels[i].pixels);
    }
    lp_context_destroy(ctx);
}

static void add(lp_virtual *stack, const lp_reader *from, uint32_t layer) {
    lp_settings settings = stack->source->stack.layers[layer];
    settings.of[LP_Z] = 0.05F * (float)(stack->reader.stack.layer_count + 1);
    lp_virtual_add(stack, (lp_origin){from, layer}, settings);
}

static void copy_layer(const test_stack *to, uint32_t layer, const test_stack *from, uint32_t own) {
    for (uint32_t y = 0; y < from->height; y++)
        memcpy(test_pixel(to, 0, y, layer), test_pixel(from, 0, y, own), from->width);
}

/* A job reads the stack like a file, and writes it. This closes it, and frees `wanted`. */
static void assert_written(lp_virtual *stack, test_stack wanted) {
    const char *path = test_path("out.lpz");
    ASSERT_OK(lp_convert(ctx, &stack->reader, path, NULL, NULL, &err));
    test_stack got = test_stack_load(path);
    test_assert_same(&got, &wanted, "the virtual stack");
    lp_virtual_close(stack);
    free(got.pixels);
    free(wanted.pixels);
}

TestSuite(virtual_reader, .init = open_files, .fini = close_files);

Test(virtual_reader, a_range_a_blank_layer_and_another_file_make_one_stack) {
    lp_virtual stack;
    test_stack wanted = test_stack_new(WIDTH, HEIGHT, 5 + 1 + LAYERS);
    ASSERT_OK(lp_virtual_open(&stack, files[0], wanted.layers, NULL, &err));
    for (uint32_t i = 0; i < 5; i++) {
        add(&stack, files[0], 3 + i);
        copy_layer(&wanted, i, &pixels[0], 3 + i);
    }
    add(&stack, NULL, 0);
    for (uint32_t i = 0; i < LAYERS; i++) {
        add(&stack, files[1], i);
        copy_layer(&wanted, 6 + i, &pixels[1], i);
    }
    assert_written(&stack, wanted);
}

/* Adds black to the right of each row. */
static lp_status pad(const lp_virtual *stack, uint32_t index, lp_buffer *scratch, lp_buffer *out,
                     lp_error *err) {
    lp_buffer narrow = lp_buffer_like(out);
    LP_TRY(lp_virtual_read(stack, stack->origins[index], scratch, &narrow, err));
    const lp_layer *layer = lp_layer_in(&narrow);
    LP_TRY(lp_layer_start(out, stack->reader.stack.width, HEIGHT, 0, err));
    for (uint32_t y = 0; y < HEIGHT; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (const lp_run *run = lp_layer_row(layer, y); run < lp_layer_row(layer, y + 1); run++)
            lp_row_put(&row, lp_run_end(*run), lp_run_grey(*run));
        lp_row_put(&row, stack->reader.stack.width, 0);
        lp_layer_close_row(out, y, &row);
    }
    lp_buffer_release(&narrow);
    return LP_OK;
}

Test(virtual_reader, a_padded_stack_can_be_resampled_in_turn) {
    lp_virtual padded, halved;
    test_stack wanted = test_stack_new(WIDTH + 8, HEIGHT, LAYERS / 2);
    ASSERT_OK(lp_virtual_open(&padded, files[0], LAYERS, pad, &err));
    padded.reader.stack.width = wanted.width;
    for (uint32_t i = 0; i < LAYERS; i++)
        add(&padded, files[0], i);
    ASSERT_OK(lp_virtual_open(&halved, &padded.reader, wanted.layers, NULL, &err));
    for (uint32_t i = 0; i < wanted.layers; i++) {
        add(&halved, &padded.reader, 2 * i);
        copy_layer(&wanted, i, &pixels[0], 2 * i);
    }
    assert_written(&halved, wanted);
    lp_virtual_close(&padded);
}

Test(virtual_reader, an_error_names_the_file_that_is_damaged) {
    lp_bytes file = test_read(test_path("upper.goo"));
    ((uint8_t *)file.data)[file.size - 16] ^= 1;
    lp_reader *damaged;
    ASSERT_OK(
        lp_reader_open(ctx, test_write("bad.goo", file.data, file.size), NULL, &damaged, &err));
    lp_virtual stack;
    ASSERT_OK(lp_virtual_open(&stack, files[0], 1, NULL, &err));
    add(&stack, damaged, LAYERS - 1);
    lp_error why;
    cr_assert_eq(lp_convert(ctx, &stack.reader, test_path("out.lpz"), NULL, NULL, &why),
                 LP_ERR_CORRUPT);
    ASSERT_CONTAINS(why.message, "bad.goo: layer 11: ");
    lp_virtual_close(&stack);
    lp_reader_close(damaged);
}

Test(virtual_reader, too_many_layers_are_refused) {
    lp_virtual stack;
    cr_assert_eq(lp_virtual_open(&stack, files[0], LP_MAX_LAYERS + 1, NULL, NULL), LP_ERR_LIMIT);
    lp_virtual_close(&stack);
}
