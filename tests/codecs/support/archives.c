#include "tests/codecs/support/archives.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <zip.h>

#include "tests/codecs/support/every_format.h"

lp_context *archive_ctx;
char archive_warnings[4096];

static lp_bytes lasting(const void *data, size_t size) {
    return (lp_bytes){memcpy(test_alloc(size + 1), data, size), size};
}

static uint32_t place_of(const test_zip *zip, const char *name) {
    uint32_t at = 0;
    while (at < zip->count && strcmp(zip->names[at], name) != 0)
        at++;
    return at;
}

void zip_put(test_zip *zip, const char *name, lp_bytes content) {
    uint32_t at = place_of(zip, name);
    cr_assert_lt(at, MOST_ENTRIES);
    zip->count += at == zip->count;
    zip->names[at] = test_format("%s", name);
    zip->contents[at] = lasting(content.data, content.size);
}

void zip_put_text(test_zip *zip, const char *name, const char *text) {
    zip_put(zip, name, (lp_bytes){text, strlen(text)});
}

lp_bytes zip_bytes(const test_zip *zip, const char *name) {
    cr_assert_lt(place_of(zip, name), zip->count, "%s is missing", name);
    return zip->contents[place_of(zip, name)];
}

const char *zip_text(const test_zip *zip, const char *name) {
    return zip_bytes(zip, name).data;
}

void zip_drop(test_zip *zip, const char *name) {
    zip_bytes(zip, name);
    uint32_t at = place_of(zip, name);
    zip->names[at] = zip->names[--zip->count];
    zip->contents[at] = zip->contents[zip->count];
}

void zip_edit(test_zip *zip, const char *name, const char *old, const char *new) {
    const char *text = zip_text(zip, name);
    ASSERT_CONTAINS(text, old);
    int at = (int)(strstr(text, old) - text);
    zip_put_text(zip, name, test_format("%.*s%s%s", at, text, new, text + at + strlen(old)));
}

void zip_put_layers(test_zip *zip, const test_stack *stack, uint32_t channels, const char *pattern,
                    uint32_t first) {
    static const int colours[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                  PNG_COLOR_TYPE_RGBA};
    size_t count = (size_t)stack->width * stack->height * channels;
    uint8_t *samples = test_alloc(count);
    for (uint32_t layer = 0; layer < stack->layers; layer++) {
        for (size_t i = 0; i < count; i++)
            samples[i] = test_pixel(stack, 0, 0, layer)[i / channels];
        png_style style = {.colour = colours[channels], .filters = PNG_ALL_FILTERS, .level = 6};
        zip_put(zip, test_format(pattern, first + layer),
                png_make(samples, stack->width, stack->height, style));
    }
}

char *zip_save(const test_zip *zip, const char *name) {
    char *path = test_path(name);
    zip_t *file = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    cr_assert_not_null(file);
    for (uint32_t i = 0; i < zip->count; i++) {
        zip_source_t *source =
            zip_source_buffer(file, zip->contents[i].data, zip->contents[i].size, 0);
        cr_assert_geq(zip_file_add(file, zip->names[i], source, ZIP_FL_ENC_GUESS), 0);
    }
    cr_assert_eq(zip_close(file), 0);
    return path;
}

test_zip zip_load(const char *path) {
    test_zip zip = {0};
    zip_t *file = zip_open(path, ZIP_RDONLY | ZIP_CHECKCONS, NULL);
    cr_assert_not_null(file, "%s is no sound zip", path);
    for (zip_int64_t i = 0; i < zip_get_num_entries(file, 0); i++) {
        zip_stat_t about;
        cr_assert_eq(zip_stat_index(file, i, 0, &about), 0);
        cr_assert_eq(place_of(&zip, about.name), zip.count, "%s is there twice", about.name);
        char *content = test_alloc(about.size + 1);
        zip_file_t *entry = zip_fopen_index(file, i, 0);
        cr_assert_eq(zip_fread(entry, content, about.size + 1), (zip_int64_t)about.size);
        cr_assert_eq(zip_fclose(entry), 0, "%s has a wrong checksum", about.name);
        zip_put(&zip, about.name, (lp_bytes){content, about.size});
    }
    zip_discard(file);
    return zip;
}

static void on_write(png_structp png, png_bytep data, size_t size) {
    ASSERT_OK(lp_buffer_append(png_get_io_ptr(png), data, size, &err));
}

lp_bytes png_make(const uint8_t *samples, uint32_t width, uint32_t height, png_style style) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    lp_buffer file = {0};
    png_set_write_fn(png, &file, on_write, NULL);
    png_set_filter(png, 0, style.filters ? style.filters : PNG_FILTER_NONE);
    png_set_compression_level(png, style.level);
    png_set_compression_strategy(png, style.strategy);
    png_set_IHDR(png, info, width, height, style.depth ? style.depth : 8, style.colour,
                 style.interlaced, 0, 0);
    png_color greys[256];
    for (int i = 0; i < 256; i++)
        greys[i] = (png_color){(png_byte)i, (png_byte)i, (png_byte)i};
    if (style.colour == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, greys, 256);
    png_set_gAMA(png, info, 0.3); /* which readers must ignore */
    png_write_info(png, info);
    for (int passes = png_set_interlace_handling(png); passes > 0; passes--)
        for (size_t y = 0; y < height; y++)
            png_write_row(png, samples + y * png_get_rowbytes(png, info));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    lp_bytes made = lasting(file.data, file.size);
    lp_buffer_release(&file);
    return made;
}

const uint8_t *png_samples(lp_bytes file, uint32_t *width, uint32_t *channels) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    cr_assert(png_image_begin_read_from_memory(&image, file.data, file.size), "%s", image.message);
    uint8_t *samples = test_alloc(PNG_IMAGE_SIZE(image));
    *width = image.width;
    *channels = PNG_IMAGE_PIXEL_CHANNELS(image.format);
    cr_assert(png_image_finish_read(&image, NULL, samples, 0, NULL), "%s", image.message);
    cr_assert_eq(image.warning_or_error, 0, "%s", image.message);
    return samples;
}

static void on_warning(void *user, const char *message) {
    (void)user;
    size_t used = strlen(archive_warnings);
    snprintf(archive_warnings + used, sizeof archive_warnings - used, "%s\n", message);
}

void archive_set_up(void) {
    archive_ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .on_warning = on_warning});
}

void archive_tear_down(void) {
    lp_context_destroy(archive_ctx);
}

lp_stack archive_about(const char *path) {
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(archive_ctx, path, NULL, &reader, &err));
    lp_stack about = reader->stack;
    about.layers = (void *)lasting(about.layers, about.layer_count * sizeof *about.layers).data;
    lp_reader_close(reader);
    return about;
}

char *archive_rewrite(const char *input, const char *name, const lp_stack *about,
                      const uint32_t *origin, test_stack *pixels) {
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(archive_ctx, input, NULL, &reader, &err));
    char *path = test_path(name);
    lp_target target = {
        .path = path, .input = reader, .stack = about ? about : &reader->stack, .origin = origin};
    every_write(archive_ctx, &target, pixels);
    lp_reader_close(reader);
    return path;
}

void archive_holds(const char *path, const test_stack *pixels) {
    test_stack got = test_stack_load(path);
    test_assert_same(&got, pixels, path);
    free(got.pixels);
}

void archive_fails(const char *path, const char *cause) {
    lp_error failure = every_layer_reads(archive_ctx, path);
    cr_assert_neq(failure.status, LP_OK, "%s was read, in spite of: %s", path, cause);
    ASSERT_CONTAINS(failure.message, cause);
}
