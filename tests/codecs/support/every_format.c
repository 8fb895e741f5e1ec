#include "tests/codecs/support/every_format.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/print/defaults.h"

const char **every_name(const char *stem) {
    enum { MOST = 256 };
    const char **names = test_alloc(MOST * sizeof *names);
    size_t count = 0;
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++)
        for (const char *const *known = (*codec)->extensions; (*codec)->begin && *known; known++) {
            if (strncmp(*known, "pp1", 3) == 0) /* written only like a file of the printer's own */
                continue;
            cr_assert_lt(count + 1, MOST);
            names[count++] = test_format("%s%s%s", stem, **known ? "." : "", *known);
        }
    return names;
}

lp_stack every_setting(uint32_t width, uint32_t height, uint32_t layers) {
    lp_stack stack;
    lp_stack_init(&stack);
    ASSERT_OK(lp_stack_size(&stack, width, height, layers, &err));
    stack.pixel_mm[0] = stack.pixel_mm[1] = stack.layer_height_mm = 0.05;
    stack.machine_z_mm = 150;
    stack.bottom_layers = 2;
    stack.mirror[0] = LP_YES;
    stack.mirror[1] = LP_NO;
    stack.bottom.of[LP_EXPOSURE] = 25;
    stack.normal.of[LP_EXPOSURE] = 3;
    lp_stack_complete(&stack, &stack, NULL);
    return stack;
}

static void release_all(lp_buffer *buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        lp_buffer_release(&buffers[i]);
}

enum { LAYER = LP_SCRATCH_COUNT, OLD_LAYER, ENCODED, BUFFER_COUNT };

void every_write(lp_context *ctx, const lp_target *target, test_stack *pixels) {
    lp_writer *writer;
    ASSERT_OK(lp_writer_open(ctx, target, &writer, &err));
    lp_buffer own[BUFFER_COUNT] = {0};
    for (uint32_t i = 0; i < pixels->layers; i++) {
        ASSERT_OK(test_layer_from_pixels(&own[LAYER], test_pixel(pixels, 0, 0, i), pixels->width,
                                         pixels->height, pixels->width, &err));
        const lp_layer *layer = lp_layer_in(&own[LAYER]);
        bool is_old = target->input && writer->origin[i] != LP_NO_ORIGIN;
        if (is_old)
            ASSERT_OK(
                lp_reader_decode(target->input, writer->origin[i], own, &own[OLD_LAYER], &err));
        bool unchanged = is_old && lp_layer_equal(layer, lp_layer_in(&own[OLD_LAYER]));
        lp_origin same = {unchanged ? target->input : NULL, writer->origin[i]};
        ASSERT_OK(lp_writer_encode(writer, i, layer, same, own, &own[ENCODED], &err));
        ASSERT_OK(lp_writer_append(writer, i, lp_buffer_bytes(&own[ENCODED]), &err));
        release_all(own, BUFFER_COUNT);
    }
    ASSERT_OK(lp_writer_finish(writer, &err));
    ASSERT_OK(lp_output_commit(&writer->output, &err));
    for (size_t i = 0; i < (size_t)pixels->width * pixels->height * pixels->layers; i++)
        pixels->pixels[i] = writer->stored_grey[pixels->pixels[i]];
    lp_writer_close(writer);
}

static bool is_well_formed(const lp_layer *layer, const lp_stack *stack) {
    bool sound = layer->width == stack->width && layer->height == stack->height;
    for (uint32_t y = 0; sound && y < layer->height; y++) {
        uint32_t x = 0, grey = 256;
        for (const lp_run *run = lp_layer_row(layer, y); run < lp_layer_row(layer, y + 1); run++) {
            sound &= lp_run_end(*run) > x && lp_run_grey(*run) != grey;
            x = lp_run_end(*run);
            grey = lp_run_grey(*run);
        }
        sound &= x == layer->width;
    }
    return sound;
}

lp_error every_layer_reads(lp_context *ctx, const char *path) {
    lp_error err = {0};
    lp_reader *reader;
    lp_buffer own[BUFFER_COUNT] = {0};
    lp_status status = lp_reader_open(ctx, path, NULL, &reader, &err);
    for (uint32_t i = 0; status == LP_OK && i < reader->stack.layer_count; i++) {
        status = lp_reader_decode(reader, i, own, &own[LAYER], &err);
        if (status == LP_OK && !is_well_formed(lp_layer_in(&own[LAYER]), &reader->stack))
            cr_assert_fail("%s: layer %u is not well formed", path, i);
        release_all(own, BUFFER_COUNT);
    }
    lp_reader_close(reader);
    if (status != LP_OK && (err.status != status || strncmp(err.message, path, strlen(path)) != 0))
        cr_assert_fail("%s: the error does not name the file: %s", path, err.message);
    err.status = status;
    return err;
}

/* Headers and tables lie near one end or the other, and often behind large previews. */
static size_t telling_place(test_dice *dice, size_t size) {
    int32_t last = (int32_t)size - 1, reach[] = {64, 512, 4096, last};
    int32_t most = reach[test_roll(dice, 0, 3)], distance = test_roll(dice, 0, LP_MIN(most, last));
    return (size_t)(test_roll(dice, 0, 1) ? distance : last - distance);
}

void every_damage_is_caught(lp_context *ctx, const char *path, uint64_t seed) {
    test_dice dice = {seed};
    lp_bytes whole = test_read(path);
    const uint8_t *bytes = whole.data;
    int file = open(path, O_WRONLY);
    for (uint32_t trial = 0; trial < test_seeds(60); trial++) {
        size_t cut = telling_place(&dice, whole.size);
        cr_assert_eq(ftruncate(file, (off_t)cut), 0);
        lp_status status = every_layer_reads(ctx, path).status;
        cr_assert(status == LP_ERR_CORRUPT || status == LP_ERR_FORMAT,
                  "%s, cut to %zu of %zu bytes, gives status %d", path, cut, whole.size, status);
        cr_assert_gt(pwrite(file, bytes + cut, whole.size - cut, (off_t)cut), 0);
    }
    for (uint32_t trial = 0; trial < test_seeds(200); trial++) {
        size_t at = telling_place(&dice, whole.size);
        uint8_t wrong = (uint8_t)(trial % 3 ? test_roll(&dice, 0, 255) : 255 * (int)(trial % 2));
        cr_assert_eq(pwrite(file, &wrong, 1, (off_t)at), 1);
        lp_error err = every_layer_reads(ctx, path);
        cr_assert(err.status != LP_ERR_MEMORY && err.status != LP_ERR_IO, "with %u at %zu: %s",
                  wrong, at, err.message);
        cr_assert_eq(pwrite(file, bytes + at, 1, (off_t)at), 1);
    }
    close(file);
    cr_assert_eq(every_layer_reads(ctx, path).status, LP_OK);
}

void every_byte_same(const char *path, const char *other) {
    lp_bytes a = test_read(path), b = test_read(other);
    cr_assert(a.size == b.size && memcmp(a.data, b.data, a.size) == 0, "%s and %s differ", path,
              other);
}
