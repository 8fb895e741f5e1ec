#include "tests/codecs/support/handmade.h"

#include <math.h>
#include <stdlib.h>

enum { WIDTH = 300, HEIGHT = 21, LAYERS = 5 };

/* ---- For builders ---- */

/* As a float, the junk is a small positive number. */
size_t handmade_junk(lp_buffer *file, size_t size, uint32_t tag) {
    size_t at = file->size;
    ASSERT_OK(lp_buffer_resize(file, at + size, &err));
    for (size_t i = 0; i < size; i++)
        file->data[at + i] = (uint8_t)(0x30 + (tag + 5 * i + i / 13) % 13);
    return at;
}

size_t handmade_bytes(lp_buffer *file, const void *data, size_t size) {
    ASSERT_OK(lp_buffer_append(file, data, size, &err));
    return file->size - size;
}

size_t handmade_gap(lp_buffer *file) {
    return handmade_bytes(file, HANDMADE_GAP, strlen(HANDMADE_GAP));
}

void handmade_number(lp_buffer *file, unsigned bytes, uint64_t value) {
    uint8_t data[8];
    lp_store(data, bytes, LP_BIG, value);
    if (lp_buffer_append(file, data, bytes, NULL) != LP_OK)
        cr_assert_fail("out of memory");
}

void handmade_word(lp_buffer *file, size_t at, uint64_t value) {
    lp_store(file->data + at, 4, LP_LITTLE, value);
}

void handmade_real(lp_buffer *file, size_t at, float value) {
    lp_store_f32(file->data + at, LP_LITTLE, value);
}

uint32_t handmade_run(const uint8_t *pixels, size_t at, size_t stop, int shift, int threshold) {
    size_t end = at;
    while (end < stop && pixels[end] >> shift == pixels[at] >> shift &&
           (pixels[end] >= threshold) == (pixels[at] >= threshold))
        end++;
    return (uint32_t)(end - at);
}

static size_t pixel_count(const handmade_print *print) {
    return (size_t)print->pixels.width * print->pixels.height;
}

static uint8_t *pixels_of(const handmade_print *print, uint32_t layer) {
    return print->pixels.pixels + layer * pixel_count(print);
}

uint32_t handmade_lit(const handmade_print *print, uint32_t layer) {
    uint32_t lit = 0;
    for (size_t i = 0; i < pixel_count(print); i++)
        lit += pixels_of(print, layer)[i] != 0;
    return lit;
}

void handmade_seven_bit(lp_buffer *file, const handmade_print *print, uint32_t layer) {
    const uint8_t *pixels = pixels_of(print, layer);
    for (size_t at = 0, length; at < pixel_count(print); at += length) {
        length = handmade_run(pixels, at, pixel_count(print), 1, 0);
        handmade_number(file, 1, pixels[at] / 2 + (length > 1 ? 0x80 : 0));
        if (length > 127)
            handmade_number(file, 2, 0x8000 + length);
        else if (length > 1)
            handmade_number(file, 1, length);
    }
}

void handmade_plane(lp_buffer *file, const handmade_print *print, uint32_t layer, int threshold) {
    const uint8_t *pixels = pixels_of(print, layer);
    for (size_t at = 0, length; at < pixel_count(print); at += length) {
        length = handmade_run(pixels, at, LP_MIN(at + 125, pixel_count(print)), 8, threshold);
        handmade_number(file, 1, length + (pixels[at] >= threshold ? 0x80 : 0));
    }
}

uint8_t handmade_seven_bit_grey(uint8_t grey, uint32_t planes) {
    (void)planes;
    return grey < 2 ? 0 : grey | 1;
}

uint8_t handmade_plane_grey(uint8_t grey, uint32_t planes) {
    uint32_t lit = (grey + 1U) * planes / 256;
    return (uint8_t)(lit ? 256 * lit / planes - 1 : 0);
}

void handmade_layer_motion(lp_buffer *file, size_t at, const handmade_layer *layer, bool is_v4) {
    const float values[] = {
        layer->lift + (is_v4 ? 2.0F : 0), 65, 2, 180, 150, 1, 60, 0.25F, 0.5F, 1, 255};
    for (size_t i = 0; i < LP_COUNT(values); i++)
        if (is_v4 || i < 2 || i == 4 || i == 10)
            handmade_real(file, at + 4 * i, values[i]);
}

/* ---- Prints ---- */

static void restack(handmade_print *print) {
    for (uint32_t i = 0; i < print->pixels.layers; i++) {
        print->layers[i].z = (float)(0.05 * (i + 1));
        print->layers[i].thickness = 0.05F;
    }
}

static void quantise(const handmade_kind *kind, handmade_print *print) {
    for (size_t i = 0; i < pixel_count(print) * print->pixels.layers; i++)
        print->pixels.pixels[i] = kind->stored_grey(print->pixels.pixels[i], kind->planes);
}

static handmade_print blank_print(uint32_t width, uint32_t height, uint32_t layers) {
    handmade_print print = {{width, height, layers, test_alloc((size_t)width * height * layers)},
                            test_alloc(layers * sizeof(handmade_layer)),
                            .exposure = 2.5F};
    for (uint32_t i = 0; i < layers; i++)
        print.layers[i] =
            (handmade_layer){.exposure = i < 2 ? 30 : 2.5F, .lift = 5, .area = 7 + i, .tag = i};
    restack(&print);
    return print;
}

/* The last two layers are equal, for the files that store such layers once. */
handmade_print handmade_random(const handmade_kind *kind, uint32_t layers) {
    handmade_print print = blank_print(WIDTH, HEIGHT, layers);
    test_dice dice = {kind->version + 7 * kind->quirks + layers};
    for (size_t at = 0, size = pixel_count(&print) * layers, length; at < size; at += length) {
        int shade = test_roll(&dice, 0, 2);
        length = (size_t)test_roll(&dice, 1, shade == 2 ? 20 : 700);
        memset(print.pixels.pixels + at, shade == 2 ? test_roll(&dice, 0, 255) : 255 * shade,
               LP_MIN(length, size - at));
    }
    memcpy(pixels_of(&print, layers - 1), pixels_of(&print, layers - 2), pixel_count(&print));
    quantise(kind, &print);
    return print;
}

char *handmade_save(const handmade_kind *kind, const handmade_print *print, const char *stem) {
    lp_buffer file = kind->build(kind, print);
    char *path = test_write(test_format("%s.%s", stem, kind->extension), file.data, file.size);
    lp_buffer_release(&file);
    return path;
}

/* ---- Checks ---- */

static char *name_of(const handmade_kind *kind, const char *what) {
    return test_format("%s-%u-%u-%s", kind->format, kind->planes, kind->quirks, what);
}

static void assert_pixels(const char *path, const handmade_print *print) {
    test_stack got = test_stack_load(path);
    test_assert_same(&got, &print->pixels, path);
    free(got.pixels);
}

static void assert_reads_as(const handmade_kind *kind, const char *path,
                            const handmade_print *print) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    const lp_stack *stack = &reader->stack;
    cr_assert_str_eq(stack->format, kind->format);
    cr_assert(fabs(stack->pixel_mm[0] - 0.05) + fabs(stack->pixel_mm[1] - 0.05) < 1e-6, "%s", path);
    cr_assert_float_eq(stack->normal.of[LP_EXPOSURE], print->exposure, 1e-6, "%s", path);
    cr_assert(!kind->has_flag || stack->per_layer_flag == (print->per_layer_flag ? LP_YES : LP_NO));
    assert_pixels(path, print);
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        const float *of = stack->layers[i].of;
        const handmade_layer *layer = &print->layers[i];
        cr_assert_float_eq(of[LP_Z], layer->z, 1e-4, "%s: layer %u", path, i);
        cr_assert(!kind->has_exposures || of[LP_EXPOSURE] == layer->exposure, "%s: %u", path, i);
        cr_assert(!kind->has_lifts || of[LP_LIFT] == layer->lift, "%s: layer %u", path, i);
    }
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

/* Makes the input say what `print` does. A layer's tag is its number in the input. */
static char *rewrite(const char *input, const handmade_print *was, handmade_print *print,
                     const char *name) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    lp_stack stack;
    ASSERT_OK(lp_reader_open(ctx, input, NULL, &reader, &err));
    ASSERT_OK(lp_stack_copy(&stack, &reader->stack, &err));
    uint32_t *origin = test_alloc(sizeof *origin * stack.layer_count);
    stack.layer_count = print->pixels.layers;
    stack.normal.of[LP_EXPOSURE] = print->exposure;
    if (print->per_layer_flag)
        stack.per_layer_flag = LP_YES;
    for (uint32_t i = 0; i < stack.layer_count; i++) {
        const handmade_layer *layer = &print->layers[i], *old = &was->layers[layer->tag];
        stack.layers[i] = reader->stack.layers[origin[i] = layer->tag];
        stack.layers[i].of[LP_EXPOSURE] = layer->exposure;
        if (layer->z != old->z)
            stack.layers[i].of[LP_Z] = layer->z;
        if (layer->lift != old->lift)
            stack.layers[i].of[LP_LIFT] = layer->lift;
    }
    char *path = test_path(name);
    every_write(ctx, &(lp_target){.path = path, .input = reader, .stack = &stack, .origin = origin},
                &print->pixels);
    lp_stack_release(&stack);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    return path;
}

void handmade_check_reading(const handmade_kind *kind) {
    handmade_print print = handmade_random(kind, LAYERS);
    char *path = handmade_save(kind, &print, name_of(kind, "read"));
    assert_reads_as(kind, path, &print);
    char *name = test_format("%s.%s", name_of(kind, "copy"), kind->extension);
    every_byte_same(rewrite(path, &print, &print, name), path);
}

/* A bar of 40 x 5 pixels with a grey end, and a dot. */
static void redraw(handmade_print *print, uint32_t layer) {
    memset(pixels_of(print, layer), 0, pixel_count(print));
    for (uint32_t y = 3; y < 8; y++) {
        memset(test_pixel(&print->pixels, 130, y, layer), 255, 39);
        *test_pixel(&print->pixels, 169, y, layer) = y < 5 ? 255 : 191;
    }
    *test_pixel(&print->pixels, 0, 0, layer) = 255;
    print->layers[layer].area = 500;
    print->layers[layer].is_edited = true;
}

static void drop(handmade_print *print, uint32_t layer) {
    uint32_t above = --print->pixels.layers - layer;
    memmove(pixels_of(print, layer), pixels_of(print, layer + 1), above * pixel_count(print));
    memmove(&print->layers[layer], &print->layers[layer + 1], above * sizeof *print->layers);
    restack(print);
}

enum { PIXELS, LAST_PIXELS, LAYER_SETTINGS, HEADER_SETTINGS, DROP_INNER, DROP_ENDS, EDIT_COUNT };

static void apply(const handmade_kind *kind, int edit, handmade_print *print) {
    if (edit == PIXELS || edit == LAST_PIXELS)
        redraw(print, edit == PIXELS ? 0 : LAYERS - 2);
    if (edit == LAYER_SETTINGS) {
        print->layers[3].exposure += kind->has_exposures ? 1.5F : 0;
        print->layers[2].lift += kind->has_lifts ? 3 : 0;
        print->per_layer_flag = kind->has_flag;
    }
    if (edit == HEADER_SETTINGS)
        print->exposure = print->layers[2].exposure = print->layers[3].exposure =
            print->layers[4].exposure = 3.5F;
    if (edit == DROP_INNER)
        drop(print, LAYERS - 2);
    if (edit == DROP_ENDS) {
        drop(print, LAYERS - 1);
        drop(print, 0);
    }
    quantise(kind, print);
}

void handmade_check_edits(const handmade_kind *kind, bool exactly) {
    handmade_print was = handmade_random(kind, LAYERS);
    char *input = handmade_save(kind, &was, name_of(kind, "input"));
    for (int edit = 0; edit < EDIT_COUNT; edit++) {
        handmade_print print = handmade_random(kind, LAYERS);
        apply(kind, edit, &print);
        char *stem = name_of(kind, test_format("edit%d", edit));
        char *path = rewrite(input, &was, &print, test_format("%s.%s", stem, kind->extension));
        assert_reads_as(kind, path, &print);
        if (exactly)
            every_byte_same(path, handmade_save(kind, &print, test_format("%s-wanted", stem)));
    }
}

static size_t count_gaps(const char *path) {
    lp_bytes file = test_read(path);
    const char *end = (const char *)file.data + file.size;
    size_t count = 0, size = strlen(HANDMADE_GAP);
    for (const char *at = file.data; (at = memmem(at, end - at, HANDMADE_GAP, size)); at += size)
        count++;
    return count;
}

void handmade_check_lending(const handmade_kind *kind) {
    handmade_print model = handmade_random(kind, LAYERS), print = handmade_random(kind, 8);
    char *like = handmade_save(kind, &model, name_of(kind, "like"));
    lp_stack stack = every_setting(WIDTH, HEIGHT, print.pixels.layers);
    for (uint32_t i = 0; i < stack.layer_count; i++) {
        print.layers[i].exposure = stack.layers[i].of[LP_EXPOSURE];
        print.layers[i].lift = stack.layers[i].of[LP_LIFT];
    }
    print.exposure = stack.normal.of[LP_EXPOSURE];
    lp_context *ctx = test_context(NULL);
    char *path = test_path(test_format("%s.%s", name_of(kind, "lent"), kind->extension));
    every_write(ctx, &(lp_target){.path = path, .stack = &stack, .like = like, .mirror = "none"},
                &print.pixels);
    assert_reads_as(kind, path, &print);
    cr_assert_eq(count_gaps(path), count_gaps(like), "%s", path);
    lp_stack_release(&stack);
    lp_context_destroy(ctx);
}

void handmade_check_summed_heights(const handmade_kind *kind) {
    handmade_print print = blank_print(4, 1, 2000);
    float z = 0;
    for (uint32_t i = 0; i < print.pixels.layers; i++) {
        print.layers[i].z = z + 0.05F;
        print.layers[i].thickness = print.layers[i].z - z;
        z = print.layers[i].z;
        print.layers[i].is_edited = true;
        memset(pixels_of(&print, i), 255, 2);
        pixels_of(&print, i)[2] = 51;
    }
    cr_assert_gt(fabsf(z - 100), 1e-3F);
    char *input = handmade_save(kind, &print, name_of(kind, "summed"));
    char *output = test_path(test_format("%s.%s", name_of(kind, "cut"), kind->extension));
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx,
                         test_format("[node.cut]\nop = 'threshold'\nfrom = 'input'\nat = 128\n"
                                     "[output]\nfrom = 'cut'\npath = '%s'\n",
                                     output),
                         input));
    lp_context_destroy(ctx);
    for (uint32_t i = 0; i < print.pixels.layers; i++)
        pixels_of(&print, i)[2] = 0;
    every_byte_same(output, handmade_save(kind, &print, name_of(kind, "wanted")));
}

lp_error handmade_convert(const char *input, const char *output, const char *options) {
    test_result result =
        test_shell("layerpipe convert --backend cpu '%s' '%s' %s", input, output, options);
    lp_error err = {result.status ? LP_ERR_REFUSED : LP_OK, {0}};
    strncpy(err.message, result.err, sizeof err.message - 1);
    return err;
}

size_t handmade_word_at(const char *path, size_t at) {
    return (size_t)lp_load((const uint8_t *)test_read(path).data + at, 4, LP_LITTLE);
}

char *handmade_patched(const char *path, size_t at, unsigned bytes, lp_order order,
                       uint64_t value) {
    lp_bytes file = test_read(path);
    cr_assert_leq(at + bytes, file.size);
    lp_store((uint8_t *)file.data + at, bytes, order, value);
    return test_write(test_format("patched%s", strrchr(path, '.')), file.data, file.size);
}

void handmade_assert_refused(const char *path, lp_status status, const char *text) {
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .memory = 64 << 20});
    lp_error err = every_layer_reads(ctx, path);
    cr_assert_eq(err.status, status, "wanted \"%s\", got \"%s\"", text, err.message);
    ASSERT_CONTAINS(err.message, text);
    lp_context_destroy(ctx);
}

static lp_status write_with_padding(lp_writer *writer, const handmade_print *print, lp_buffer *own,
                                    lp_error *err) {
    lp_buffer *layer = &own[LP_SCRATCH_COUNT], *encoded = layer + 1;
    for (uint32_t i = 0; i < print->pixels.layers; i++) {
        if (i + 1 == print->pixels.layers)
            writer->output.size += UINT64_C(1) << 32;
        LP_TRY(test_layer_from_pixels(layer, pixels_of(print, i), WIDTH, HEIGHT, WIDTH, err));
        LP_TRY(lp_writer_encode(writer, i, lp_layer_in(layer), (lp_origin){0}, own, encoded, err));
        LP_TRY(lp_writer_append(writer, i, lp_buffer_bytes(encoded), err));
    }
    LP_TRY(lp_writer_finish(writer, err));
    return lp_output_commit(&writer->output, err);
}

lp_error handmade_write_huge(const handmade_print *print, const char *path, const char *like) {
    lp_context *ctx = test_context(NULL);
    lp_stack stack = every_setting(WIDTH, HEIGHT, print->pixels.layers);
    lp_writer *writer;
    ASSERT_OK(lp_writer_open(
        ctx, &(lp_target){.path = path, .stack = &stack, .like = like, .mirror = "none"}, &writer,
        &err));
    lp_buffer own[LP_SCRATCH_COUNT + 2] = {0};
    lp_error err = {0};
    if (write_with_padding(writer, print, own, &err) == LP_OK)
        assert_pixels(path, print);
    for (size_t i = 0; i < LP_COUNT(own); i++)
        lp_buffer_release(&own[i]);
    lp_writer_close(writer);
    lp_stack_release(&stack);
    lp_context_destroy(ctx);
    return err;
}
