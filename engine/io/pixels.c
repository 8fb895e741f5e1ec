/* A reader's size, heights, pixels and runs, for the library's callers. */
#include <math.h>
#include <string.h>

#include "engine/codec.h"
#include "engine/context.h"
#include "engine/layer/image.h"

void lp_reader_shape(const lp_reader *reader, lp_stack_shape *shape) {
    const lp_stack *stack = &reader->stack;
    lp_stack_shape all = {shape->size,           stack->format,
                          stack->width,          stack->height,
                          stack->layer_count,    {stack->pixel_mm[0], stack->pixel_mm[1]},
                          stack->layer_height_mm};
    memcpy(shape, &all, LP_MIN(shape->size, sizeof all));
}

double lp_reader_z(const lp_reader *reader, uint32_t layer) {
    return layer < reader->stack.layer_count ? reader->stack.layers[layer].of[LP_Z] : NAN;
}

static void paint(const lp_layer *layer, const uint32_t box[4], uint8_t *pixels, size_t stride) {
    uint32_t right = box[0] + box[2];
    for (uint32_t y = 0; y < box[3] && box[2]; y++, pixels += stride) {
        const lp_run *run = lp_layer_find(layer, box[0], box[1] + y);
        for (uint32_t x = box[0]; x < right; x = lp_run_end(*run++))
            memset(pixels + (x - box[0]), (int)lp_run_grey(*run),
                   LP_MIN(lp_run_end(*run), right) - x);
    }
}

static lp_status decode(const lp_reader *reader, uint32_t layer, lp_buffer *runs, lp_error *err) {
    lp_buffer scratch[LP_SCRATCH_COUNT];
    lp_buffers_start(scratch, LP_COUNT(scratch), reader->ctx->pool);
    lp_status status = lp_reader_decode(reader, layer, scratch, runs, err);
    lp_buffers_release(scratch, LP_COUNT(scratch));
    return lp_reader_confirm(reader, status, err);
}

lp_status lp_reader_pixels(const lp_reader *reader, uint32_t layer, const uint32_t *box,
                           uint8_t *pixels, size_t stride, lp_error *err) {
    const uint32_t whole[4] = {0, 0, reader->stack.width, reader->stack.height};
    box = box ? box : whole;
    if ((uint64_t)box[0] + box[2] > whole[2] || (uint64_t)box[1] + box[3] > whole[3])
        return lp_fail(err, LP_ERR_USAGE, "%s: the window reaches beyond its %u x %u pixels",
                       reader->file.path, whole[2], whole[3]);
    if (stride < box[2])
        return lp_fail(err, LP_ERR_USAGE, "the stride is less than the window's width");
    lp_buffer runs = {.pool = reader->ctx->pool};
    lp_status status = decode(reader, layer, &runs, err);
    if (status == LP_OK)
        paint(lp_layer_in(&runs), box, pixels, stride);
    lp_buffer_release(&runs);
    return status;
}

lp_status lp_reader_runs(const lp_reader *reader, uint32_t layer, lp_image *image, lp_error *err) {
    lp_buffer runs = {.pool = reader->ctx->pool}, copy = {0};
    lp_status status = decode(reader, layer, &runs, err);
    lp_image own = status == LP_OK ? lp_layer_image(lp_layer_in(&runs)) : (lp_image){0};
    if (status == LP_OK)
        status = lp_buffer_append(&copy, own.runs, own.run_count * sizeof(lp_run), err);
    own.runs = (const lp_run *)copy.data;
    *image = status == LP_OK ? own : (lp_image){0};
    lp_buffer_release(&runs);
    return status;
}
