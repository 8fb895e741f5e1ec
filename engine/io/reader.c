/* Opening a file with the codec that recognises it, and decoding its layers. */
#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/io/file_sum.h"
#include "engine/io/unsupported.h"
#include "engine/print/plan.h"

enum { HEAD_BYTES = 4096 };

static lp_status recognise(lp_reader *reader, lp_error *err) {
    uint8_t head[HEAD_BYTES] = {0};
    size_t size = LP_MIN(reader->file.size, sizeof head);
    if (!size && !reader->file.is_folder)
        return lp_fail(err, LP_ERR_CORRUPT, "the file is empty");
    LP_TRY(lp_file_read(&reader->file, 0, head, size, err));
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++) {
        if (!(*codec)->sniff || !(*codec)->sniff(&reader->file, (lp_bytes){head, size}))
            continue;
        if (reader->codec)
            return lp_fail(err, LP_ERR_FORMAT, "it could be either %s or %s", reader->codec->name,
                           (*codec)->name);
        reader->codec = *codec;
    }
    if (reader->codec)
        return LP_OK;
    if (reader->file.is_folder)
        return lp_fail(err, LP_ERR_FORMAT, "the folder holds no PNG layers");
    return lp_fail(err, LP_ERR_FORMAT,
                   "it is not a slice file of a known format, or it is cut short or damaged");
}

/* A length that no printer has is damage, and counts as not given. */
static double length_or_zero(const lp_reader *reader, const char *name, double mm, double most) {
    const double least = 1e-4;
    if (mm >= least && mm <= most)
        return mm;
    if (isfinite(mm) && mm > 0)
        lp_warn(reader->ctx, "%s: a %s of %g mm cannot be right, and is ignored", reader->file.path,
                name, mm);
    return 0;
}

/* A file's own heights are what its printer will use, so they are never replaced. */
static void supply_heights(lp_reader *reader) {
    lp_stack *stack = &reader->stack;
    double given = length_or_zero(reader, "layer height", reader->params.layer_height_mm, 1000);
    if (!given)
        return;
    if (stack->layers[stack->layer_count - 1].of[LP_Z] > 0) {
        lp_warn(reader->ctx, "%s: it gives its own heights, so `layer-height` is not used",
                reader->file.path);
        return;
    }
    stack->layer_height_mm = given;
    for (uint32_t i = 0; i < stack->layer_count; i++)
        stack->layers[i].of[LP_Z] = (float)(given * (i + 1));
}

/* Keeps the promises of lp_stack, whatever numbers the file held. */
static void settle(lp_reader *reader) {
    lp_stack *stack = &reader->stack;
    for (int axis = 0; axis < 2; axis++) {
        double given = reader->params.pixel_mm[axis];
        stack->pixel_mm[axis] =
            length_or_zero(reader, "pixel size", given > 0 ? given : stack->pixel_mm[axis], 1000);
    }
    stack->layer_height_mm = length_or_zero(reader, "layer height", stack->layer_height_mm, 1000);
    stack->machine_z_mm = length_or_zero(reader, "machine height", stack->machine_z_mm, 1e6);
    for (uint32_t i = 0; i < stack->layer_count; i++)
        if (!isfinite(stack->layers[i].of[LP_Z]))
            stack->layers[i].of[LP_Z] = (float)(stack->layer_height_mm * (i + 1));
}

static bool ends_in_zeros(const lp_file *file) {
    static const uint8_t zeros[16];
    uint8_t tail[sizeof zeros];
    return file->size >= sizeof tail &&
           lp_file_read(file, file->size - sizeof tail, tail, sizeof tail, NULL) == LP_OK &&
           memcmp(tail, zeros, sizeof tail) == 0;
}

/* Some slicers leave out the black that ends a layer, so a short one is usually only warned of. */
static lp_status require_whole_top(lp_reader *reader, lp_error *err) {
    lp_buffer buffers[LP_SCRATCH_COUNT + 1];
    lp_buffers_start(buffers, LP_COUNT(buffers), reader->ctx->pool);
    uint32_t top = reader->stack.layer_count - 1;
    lp_context *ctx = reader->ctx, quiet = lp_context_quiet(ctx);
    reader->ctx = &quiet;
    lp_status status = reader->codec->decode(reader, top, buffers, &buffers[LP_SCRATCH_COUNT], err);
    reader->ctx = ctx;
    if (reader->warned_layers)
        reader->warned_layers[top] = false; /* nobody heard that warning */
    if (status == LP_OK && reader->warned & LP_FLAW_SHORT)
        status = lp_fail(err, LP_ERR_CORRUPT, "its runs do not cover the image");
    if (status != LP_OK)
        lp_error_place(err, "layer %u", top);
    lp_buffers_release(buffers, LP_COUNT(buffers));
    return status;
}

/* Tools put in a dummy layer with a pixel or so, since some printers skip an empty one. Damage in
 * it is reported when its turn comes. */
static lp_status find_dummy_layer(lp_reader *reader, lp_error *err) {
    enum { MOST_PIXELS = 100 };
    if (!lp_print_looks_like_dummy(&reader->stack))
        return LP_OK;
    lp_buffer buffers[LP_SCRATCH_COUNT + 1], *layer = &buffers[LP_SCRATCH_COUNT];
    lp_buffers_start(buffers, LP_COUNT(buffers), reader->ctx->pool);
    lp_status status = reader->codec->decode(reader, 0, buffers, layer, NULL);
    reader->stack.has_dummy_layer =
        status == LP_OK && lp_layer_lit_pixels(lp_layer_in(layer)) <= MOST_PIXELS;
    lp_buffers_release(buffers, LP_COUNT(buffers));
    return status == LP_ERR_MEMORY ? lp_fail_memory(err) : LP_OK;
}

/* Where a reader's bytes come from. */
typedef struct {
    const char *path;
    bool is_just_written;
    lp_read_callback *read; /* NULL: from `path`; otherwise that is only a name */
    void *user;
    uint64_t size;
} source;

static lp_status open_file(lp_reader *reader, source from, lp_error *err) {
    LP_TRY(from.read ? lp_file_open_callback(&reader->file, from.path, from.size, from.read,
                                             from.user, err)
                     : lp_file_open(&reader->file, from.path, err));
    lp_file_enlist(&reader->file, &reader->ctx->open_files);
    LP_TRY(recognise(reader, err));
    reader->state = calloc(1, reader->codec->reader_size + 1);
    if (!reader->state)
        return lp_fail_memory(err);
    lp_status status = reader->codec->open(reader, err);
    if (status == LP_OK && reader->params.ignore_checksums) {
        reader->warned_layers = calloc(reader->stack.layer_count, sizeof(bool));
        status = reader->warned_layers ? LP_OK : lp_fail_memory(err);
    }
    if (status == LP_OK) {
        settle(reader);
        supply_heights(reader);
        status = find_dummy_layer(reader, err);
    }
    /* Windows gives a copy its full size first, so one that was broken off ends in zeros. */
    bool is_suspect = ends_in_zeros(&reader->file);
    if (status == LP_OK && !from.is_just_written)
        status = lp_file_sum_start(reader, reader->params.defer_checksum && !is_suspect, err);
    /* A job opens its other files with these parameters, and confirms only its input. */
    reader->params.defer_checksum = false;
    if (!is_suspect)
        return status;
    if (status == LP_OK)
        status = require_whole_top(reader, err);
    if (status == LP_ERR_CORRUPT)
        lp_error_place(err, "it ends in zeros, as a copy that was cut short does");
    return status;
}

static lp_status name_unsupported(const lp_file *file, lp_status status, lp_error *err) {
    uint8_t head[16];
    size_t size = LP_MIN(file->size, sizeof head);
    if (file->is_folder || lp_file_read(file, 0, head, size, NULL) != LP_OK)
        return status;
    return lp_name_unsupported(file->path, (lp_bytes){head, size}, status, err);
}

static lp_status open_reader(lp_context *ctx, source from, const lp_reader_params *params,
                             lp_reader **out, lp_error *err) {
    *out = NULL;
    lp_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return lp_fail_memory(err);
    reader->ctx = ctx;
    lp_params_copy(&reader->params, sizeof reader->params, params);
    lp_stack_init(&reader->stack);
    lp_status status = open_file(reader, from, err);
    if (status == LP_ERR_FORMAT)
        status = name_unsupported(&reader->file, status, err);
    if (status != LP_OK) {
        lp_error_place(err, "%s", from.path);
        lp_reader_close(reader);
        return status;
    }
    *out = reader;
    return LP_OK;
}

lp_status lp_reader_open(lp_context *ctx, const char *path, const lp_reader_params *params,
                         lp_reader **out, lp_error *err) {
    return open_reader(ctx, (source){.path = path}, params, out, err);
}

lp_status lp_reader_open_written(lp_context *ctx, const char *path, const lp_reader_params *params,
                                 lp_reader **out, lp_error *err) {
    return open_reader(ctx, (source){path, .is_just_written = true}, params, out, err);
}

lp_status lp_reader_open_callback(lp_context *ctx, const char *name, uint64_t size,
                                  lp_read_callback *read, void *user,
                                  const lp_reader_params *params, lp_reader **out, lp_error *err) {
    *out = NULL;
    if (!name || !read)
        return lp_fail(err, LP_ERR_USAGE, "a file that has no path needs a name, and its bytes");
    return open_reader(ctx, (source){name, false, read, user, size}, params, out, err);
}

static lp_status read_memory(void *user, uint64_t offset, void *data, size_t size, lp_error *err) {
    (void)err;
    memcpy(data, (const char *)user + offset, size);
    return LP_OK;
}

lp_status lp_reader_open_memory(lp_context *ctx, const char *name, const void *data, size_t size,
                                const lp_reader_params *params, lp_reader **out, lp_error *err) {
    return lp_reader_open_callback(ctx, name, size, data || !size ? read_memory : NULL,
                                   (void *)data, params, out, err);
}

void lp_reader_close(lp_reader *reader) {
    if (!reader)
        return;
    lp_file_sum_stop(reader);
    if (reader->state && reader->codec->close)
        reader->codec->close(reader->state);
    free(reader->state);
    free(reader->warned_layers);
    lp_stack_release(&reader->stack);
    lp_file_close(&reader->file);
    free(reader);
}

lp_status lp_reader_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                           lp_buffer *layer, lp_error *err) {
    return lp_reader_decode_merging(reader, index, NULL, scratch, layer, err);
}

lp_status lp_reader_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                   lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    const lp_codec *codec = reader->codec;
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        scratch[i].size = 0;
    layer->size = 0;
    lp_status status;
    if (index >= reader->stack.layer_count)
        status = lp_fail(err, LP_ERR_USAGE, "the last layer is %u", reader->stack.layer_count - 1);
    else if (alike && codec->decode_merging)
        status = codec->decode_merging(reader, index, alike, scratch, layer, err);
    else
        status = codec->decode(reader, index, scratch, layer, err);
    if (status != LP_OK)
        lp_error_place(err, "%s: layer %u", reader->file.path, index);
    assert(status != LP_OK || lp_layer_is_valid(lp_layer_in(layer)));
    return status;
}

void lp_reader_warn_once(const lp_reader *reader, lp_flaw flaw, const char *format, ...) {
    if (__atomic_fetch_or((uint32_t *)&reader->warned, flaw, __ATOMIC_RELAXED) & flaw)
        return;
    char text[512];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    lp_warn(reader->ctx, "%s: %s", reader->file.path, text);
}

lp_status lp_reader_bad_checksum(const lp_reader *reader, uint32_t index, lp_error *err) {
    if (!reader->params.ignore_checksums)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "the checksum is wrong, so the file is probably damaged "
                       "(`ignore-checksums` reads on)");
    if (index == LP_WHOLE_FILE)
        lp_warn(reader->ctx, "%s: the checksum is wrong", reader->file.path);
    else if (!reader->warned_layers ||
             !__atomic_exchange_n(&reader->warned_layers[index], true, __ATOMIC_RELAXED))
        lp_warn(reader->ctx, "%s: layer %u: the checksum is wrong", reader->file.path, index);
    return LP_OK;
}
