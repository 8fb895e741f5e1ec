/* Dense stacks: making them up, and passing them through files. */
#include "tests/support/support.h"

#include <stdlib.h>

#include "engine/layer/image.h"

test_stack test_stack_new(uint32_t width, uint32_t height, uint32_t layers) {
    test_stack stack = {width, height, layers, calloc((size_t)width * height * layers + 1, 1)};
    cr_assert_not_null(stack.pixels);
    return stack;
}

uint8_t *test_pixel(const test_stack *stack, uint32_t x, uint32_t y, uint32_t layer) {
    return &stack->pixels[((size_t)layer * stack->height + y) * stack->width + x];
}

/* A disc with a soft rim, or a box, in black, white or grey. */
static void add_blob(test_dice *dice, const test_stack *stack, uint32_t layer) {
    int32_t width = (int32_t)stack->width, height = (int32_t)stack->height;
    int32_t centre_x = test_roll(dice, 0, width - 1), centre_y = test_roll(dice, 0, height - 1);
    int32_t rx = test_roll(dice, 1, width / 3 + 1), ry = test_roll(dice, 1, height / 3 + 1);
    int32_t kind = test_roll(dice, 0, 5), round = test_roll(dice, 0, 1);
    int32_t grey = kind == 0 ? test_roll(dice, 1, 254) : kind <= 2 ? 0 : 255;
    for (int32_t y = LP_MAX(centre_y - ry, 0); y < LP_MIN(centre_y + ry, height); y++)
        for (int32_t x = LP_MAX(centre_x - rx, 0); x < LP_MIN(centre_x + rx, width); x++) {
            double u = (double)(x - centre_x) / rx, v = (double)(y - centre_y) / ry;
            double cover = round ? LP_CLAMP((1 - u * u - v * v) * rx / 3, 0, 1) : 1;
            uint8_t *pixel = test_pixel(stack, (uint32_t)x, (uint32_t)y, layer);
            *pixel = (uint8_t)(*pixel + (grey - *pixel) * cover);
        }
}

static void make_layer(test_dice *dice, const test_stack *stack, uint32_t layer) {
    enum { EMPTY, FULL, DITHERED, NOISY, SPECKLED, FRESH };
    size_t area = (size_t)stack->width * stack->height;
    uint8_t *pixels = test_pixel(stack, 0, 0, layer);
    int32_t kind = test_roll(dice, 0, 13), density = test_roll(dice, 1, 9);
    if (kind > FRESH + 1 && layer)
        memcpy(pixels, pixels - area, area);
    for (size_t i = 0; kind < FRESH && i < area; i++) {
        if (kind == FULL)
            pixels[i] = 255;
        else if (kind == DITHERED)
            pixels[i] = (i % stack->width + i / stack->width) % 2 ? 255 : density % 2 * 160;
        else if (kind == NOISY)
            pixels[i] = (uint8_t)test_roll(dice, 0, 255);
        else if (kind == SPECKLED)
            pixels[i] = test_roll(dice, 0, 9) < density ? 255 : 0;
    }
    for (int32_t blobs = kind >= FRESH ? test_roll(dice, 1, 6) : 0; blobs > 0; blobs--)
        add_blob(dice, stack, layer);
}

test_stack test_stack_random(test_dice *dice, uint32_t width, uint32_t height, uint32_t layers) {
    test_stack stack = test_stack_new(width, height, layers);
    for (uint32_t layer = 0; layer < layers; layer++)
        make_layer(dice, &stack, layer);
    return stack;
}

/* `about` may leave out its size and its layers. */
static lp_stack describe(const test_stack *stack, const lp_stack *about) {
    lp_stack full;
    lp_stack_init(&full);
    full.pixel_mm[0] = full.pixel_mm[1] = full.layer_height_mm = 0.05;
    if (about)
        full = *about;
    full.layers = NULL;
    ASSERT_OK(lp_stack_size(&full, stack->width, stack->height, stack->layers, &err));
    for (uint32_t i = 0; i < stack->layers; i++) {
        full.layers[i].of[LP_Z] = (float)((i + 1) * full.layer_height_mm);
        if (about && about->layers)
            full.layers[i] = about->layers[i];
    }
    return full;
}

char *test_stack_save(const test_stack *stack, const char *name, const lp_stack *about) {
    lp_context *ctx = test_context(NULL);
    lp_stack full = describe(stack, about);
    char *path = test_path(name);
    lp_writer *writer;
    ASSERT_OK(lp_writer_open(ctx, &(lp_target){.path = path, .stack = &full}, &writer, &err));
    lp_buffer scratch[LP_SCRATCH_COUNT] = {0}, layer = {0}, encoded = {0};
    for (uint32_t i = 0; i < stack->layers; i++) {
        ASSERT_OK(test_layer_from_pixels(&layer, test_pixel(stack, 0, 0, i), stack->width,
                                         stack->height, stack->width, &err));
        ASSERT_OK(lp_writer_encode(writer, i, lp_layer_in(&layer), (lp_origin){0}, scratch,
                                   &encoded, &err));
        ASSERT_OK(lp_writer_append(writer, i, lp_buffer_bytes(&encoded), &err));
        lp_buffers_release(scratch, LP_SCRATCH_COUNT);
        lp_buffer_release(&encoded);
    }
    lp_buffer_release(&layer);
    ASSERT_OK(lp_writer_finish(writer, &err));
    ASSERT_OK(lp_output_commit(&writer->output, &err));
    lp_writer_close(writer);
    lp_stack_release(&full);
    lp_context_destroy(ctx);
    return path;
}

test_stack test_stack_load(const char *path) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    const lp_stack *about = &reader->stack;
    test_stack stack = test_stack_new(about->width, about->height, about->layer_count);
    lp_buffer scratch[LP_SCRATCH_COUNT] = {0}, layer = {0};
    for (uint32_t i = 0; i < stack.layers; i++) {
        ASSERT_OK(lp_reader_decode(reader, i, scratch, &layer, &err));
        lp_image image = lp_layer_image(lp_layer_in(&layer));
        lp_image_pixels(&image, test_pixel(&stack, 0, 0, i), stack.width);
        lp_buffers_release(scratch, LP_SCRATCH_COUNT);
        lp_buffer_release(&layer);
    }
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return stack;
}

void test_assert_same(const test_stack *got, const test_stack *wanted, const char *what) {
    cr_assert(got->width == wanted->width && got->height == wanted->height &&
                  got->layers == wanted->layers,
              "%s: %u x %u x %u, not %u x %u x %u", what, got->width, got->height, got->layers,
              wanted->width, wanted->height, wanted->layers);
    size_t area = (size_t)got->width * got->height;
    for (size_t i = 0; i < area * got->layers; i++)
        if (got->pixels[i] != wanted->pixels[i])
            cr_assert_fail("%s: layer %zu, x %zu, y %zu is %u, not %u", what, i / area,
                           i % got->width, i % area / got->width, got->pixels[i],
                           wanted->pixels[i]);
}
