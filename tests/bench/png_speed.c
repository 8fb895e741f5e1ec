/* Times PNG layers against libpng and libdeflate, on one thread, for each row filter:
 *
 *     layerpipe-bench-png [--rgb] FILE...
 *
 * Three layers of each file are taken. libpng writes them, all read what it wrote, and the pixels
 * must agree. libpng stops at a bitmap. "libdeflate" inflates the whole image, and then has our own
 * code unfilter it and find its runs. "inflate" is its first step alone. libdeflate cannot stream,
 * so both include writing the image to memory, where ours stays in the cache. "zipped" is the ratio
 * to libpng with the archive's own deflate, which we spare where it gains little. With --rgb the
 * layers are packed, three columns to a pixel. */
#include <libdeflate.h>
#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "codecs/png/unfilter.h"
#include "codecs/zip/zip.h"
#include "engine/layer/image.h"
#include "tests/support/simd.h"

enum { LAYERS = 3, QUICK_TRIES = 3 };

typedef struct {
    lp_png_layout layout;
    size_t stride;
    int filter;
    lp_buffer scratch[LP_SCRATCH_COUNT], layer, pixels;
    lp_buffer file, zipped; /* of the side that wrote last */
    lp_buffer work, result;
} trial;

typedef struct {
    double read, unzip, write, zip, bytes;
} costs;

typedef struct {
    double read, inflate;
} libdeflate_costs;

static lp_error err;

static void must(bool holds) {
    if (!holds) {
        fprintf(stderr, "png-speed: %s\n", *err.message ? err.message : "the results differ");
        exit(1);
    }
}

static double cpu_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double best_ms(void (*step)(trial *), trial *on, int tries) {
    double best = INFINITY;
    while (tries--) {
        double start = cpu_ms();
        step(on);
        best = fmin(best, cpu_ms() - start);
    }
    return best;
}

static void on_write(png_structp png, png_bytep data, size_t size) {
    must(lp_buffer_append(png_get_io_ptr(png), data, size, &err) == LP_OK);
}

static void on_read(png_structp png, png_bytep to, size_t size) {
    const uint8_t **next = png_get_io_ptr(png);
    memcpy(to, *next, size);
    *next += size;
}

static void libpng_write(trial *on) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    on->file.size = 0;
    png_set_write_fn(png, &on->file, on_write, NULL);
    png_set_filter(png, 0, on->filter);
    png_set_IHDR(png, info, on->stride / on->layout.channels, on->layout.height, 8,
                 on->layout.packing ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_GRAY, 0, 0, 0);
    png_write_info(png, info);
    for (size_t y = 0; y < on->layout.height; y++)
        png_write_row(png, on->pixels.data + y * on->stride);
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
}

static void libpng_read(trial *on) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    const uint8_t *next = on->file.data;
    png_set_read_fn(png, &next, on_read);
    png_read_info(png, info);
    for (size_t y = 0; y < on->layout.height; y++)
        png_read_row(png, on->work.data + y * on->stride, NULL);
    png_destroy_read_struct(&png, &info, NULL);
}

static void own_write(trial *on) {
    on->file.size = 0;
    must(lp_png_write_layer(lp_layer_in(&on->layer), &on->layout, on->scratch, &on->file, &err) ==
         LP_OK);
}

static void own_read(trial *on) {
    lp_buffer *copy = &on->scratch[2];
    copy->size = 0;
    must(lp_buffer_append(copy, on->file.data, on->file.size, &err) == LP_OK);
    must(lp_png_sums_agree(copy, NULL));
    must(lp_png_read_layer(test_best_simd(), copy, &on->layout, NULL, on->scratch, &on->result,
                           &err) == LP_OK);
}

static void zip(trial *on) {
    lp_packing packing;
    on->zipped.size = 0;
    must(lp_zip_pack(lp_buffer_bytes(&on->file), true, &packing, &on->zipped, &err) == LP_OK);
}

/* Slicers deflate every entry. */
static void zip_always(trial *on) {
    struct libdeflate_compressor *deflater = libdeflate_alloc_compressor(1);
    must(deflater && lp_buffer_resize(&on->zipped, on->file.size, &err) == LP_OK);
    size_t size = libdeflate_deflate_compress(deflater, on->file.data, on->file.size,
                                              on->zipped.data, on->file.size - 1);
    on->zipped.size = size ? size : on->file.size;
    libdeflate_free_compressor(deflater);
    libdeflate_crc32(0, on->file.data, on->file.size);
}

static void inflate_to_work(trial *on, lp_bytes stream) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t size;
    must(libdeflate_deflate_decompress(inflater, stream.data, stream.size, on->work.data,
                                       on->work.size, &size) == LIBDEFLATE_SUCCESS);
    libdeflate_free_decompressor(inflater);
}

static void unzip(trial *on) {
    if (on->zipped.size < on->file.size)
        inflate_to_work(on, lp_buffer_bytes(&on->zipped));
    libdeflate_crc32(0, on->file.data, on->file.size);
}

/* own_read() has left the image's chunks joined in the first, behind zlib's two bytes. */
static void libdeflate_inflate(trial *on) {
    const uint8_t *type = memmem(on->scratch[2].data, on->scratch[2].size, "IDAT", 4);
    size_t start = (size_t)(type - on->scratch[2].data) + 6;
    inflate_to_work(on, (lp_bytes){on->scratch[2].data + start, on->scratch[2].size - start});
}

static void libdeflate_read(trial *on) {
    must(lp_png_sums_agree(&on->file, NULL));
    libdeflate_inflate(on);
    lp_unfilter rows;
    must(lp_unfilter_start(&rows, test_best_simd(), &on->layout, NULL, on->scratch, &on->result,
                           &err) == LP_OK);
    for (size_t y = 0; y < on->layout.height; y++) {
        const uint8_t *row = on->work.data + y * (1 + on->stride);
        must(lp_unfilter_row(&rows, row[0], row + 1, &err) == LP_OK);
    }
}

static void load_layer(trial *on, const lp_reader *reader, uint32_t index) {
    must(lp_reader_decode(reader, index, on->scratch, &on->layer, &err) == LP_OK);
    size_t size = on->stride * on->layout.height;
    must(lp_buffer_resize(&on->pixels, size, &err) == LP_OK);
    must(lp_buffer_resize(&on->work, 2 * size + 1024, &err) == LP_OK);
    memset(on->pixels.data, 0, size);
    memset(on->work.data, 0, size + on->layout.height);
    lp_image image = lp_layer_image(lp_layer_in(&on->layer));
    lp_image_pixels(&image, on->pixels.data, on->stride);
}

static void measure(trial *on, costs *theirs, costs *ours, libdeflate_costs *libdeflate) {
    theirs->write += best_ms(libpng_write, on, 1);
    theirs->zip += best_ms(zip_always, on, QUICK_TRIES);
    theirs->bytes += (double)on->zipped.size;
    theirs->read += best_ms(libpng_read, on, 2);
    theirs->unzip += best_ms(unzip, on, QUICK_TRIES);
    ours->read += best_ms(own_read, on, QUICK_TRIES);
    must(lp_layer_equal(lp_layer_in(&on->result), lp_layer_in(&on->layer)));
    libdeflate->inflate += best_ms(libdeflate_inflate, on, QUICK_TRIES);
    libdeflate->read += best_ms(libdeflate_read, on, QUICK_TRIES);
    must(lp_layer_equal(lp_layer_in(&on->result), lp_layer_in(&on->layer)));
    ours->write += best_ms(own_write, on, QUICK_TRIES);
    ours->zip += best_ms(zip, on, QUICK_TRIES);
    ours->bytes += (double)on->zipped.size;
    libpng_read(on);
    must(memcmp(on->work.data, on->pixels.data, on->pixels.size) == 0);
}

static void report(trial *on, const lp_reader *reader) {
    static const char *const names[] = {"none", "sub", "up", "average", "paeth", "adaptive"};
    printf("%s: %u x %u, ms a layer\n", reader->file.path, on->layout.width, on->layout.height);
    puts("filter    read:  ours  libpng  ratio zipped libdeflate  ratio inflate  ratio | "
         "write:  ours  libpng  ratio zipped | our size");
    for (size_t f = 0; f < LP_COUNT(names); f++) {
        costs theirs = {0}, ours = {0};
        libdeflate_costs libdeflate = {0};
        on->filter = f <= LP_FILTER_PAETH ? PNG_FILTER_NONE << f : PNG_ALL_FILTERS;
        for (uint32_t i = 0; i < LAYERS; i++) {
            load_layer(on, reader, reader->stack.layer_count * (2 * i + 1) / (2 * LAYERS));
            measure(on, &theirs, &ours, &libdeflate);
        }
        printf("%-9s %11.2f %7.2f %5.1fx %5.1fx", names[f], ours.read / LAYERS,
               theirs.read / LAYERS, theirs.read / ours.read,
               (theirs.read + theirs.unzip) / (ours.read + theirs.unzip));
        printf(" %10.2f %5.2fx %7.2f %5.2fx", libdeflate.read / LAYERS, libdeflate.read / ours.read,
               libdeflate.inflate / LAYERS, libdeflate.inflate / ours.read);
        printf(" | %12.2f %7.2f %5.1fx %5.1fx | %7.0f%%\n", ours.write / LAYERS,
               theirs.write / LAYERS, theirs.write / ours.write,
               (theirs.write + theirs.zip) / (ours.write + ours.zip),
               100 * ours.bytes / theirs.bytes);
    }
}

int main(int count, char **arguments) {
    static trial on;
    bool rgb = count > 1 && strcmp(arguments[1], "--rgb") == 0;
    printf("libpng %s, libdeflate %s\n", PNG_LIBPNG_VER_STRING, LIBDEFLATE_VERSION_STRING);
    lp_context *ctx;
    must(lp_context_create(NULL, &ctx, &err) == LP_OK);
    for (int i = 1 + rgb; i < count; i++) {
        lp_reader *reader;
        must(lp_reader_open(ctx, arguments[i], NULL, &reader, &err) == LP_OK);
        on.layout = (lp_png_layout){reader->stack.width, reader->stack.height, rgb ? 3 : 1,
                                    rgb ? LP_PNG_PACKED_RGB : LP_PNG_UNPACKED};
        on.stride =
            (size_t)lp_png_stored_width(on.layout.width, on.layout.packing) * on.layout.channels;
        report(&on, reader);
        lp_reader_close(reader);
    }
    lp_context_destroy(ctx);
    return 0;
}
