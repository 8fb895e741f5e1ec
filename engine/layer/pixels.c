/* Single passes over a picture: taking it in as pixels or as runs, and summing it. */
#include "engine/layer/vector.h"

enum { BLOCK = 64 };

/* Reads nothing beyond the row. */
static lp_row cut_row(lp_row row, const uint8_t *pixels, uint32_t count) {
    uint32_t at = 0;
    for (; at + BLOCK < count; at += BLOCK) {
        __builtin_prefetch(pixels + at + 32 * BLOCK); /* across pages, where hardware stops */
        for (uint64_t ends = lp_differences(pixels + at, pixels + at + 1); ends; ends &= ends - 1) {
            uint32_t last = at + (uint32_t)__builtin_ctzll(ends);
            lp_row_put(&row, last + 1, pixels[last]);
        }
    }
    bool flat_tail =
        count > BLOCK && !lp_differences(pixels + count - BLOCK - 1, pixels + count - BLOCK);
    for (at = flat_tail ? count - 1 : at; at < count; at++)
        lp_row_put(&row, at + 1, pixels[at]);
    return row;
}

static lp_status from_pixels(lp_buffer *out, const uint8_t *pixels, uint32_t width, uint32_t height,
                             size_t stride, lp_error *err) {
    LP_TRY(lp_layer_start(out, width, height, 8 * (size_t)height, err));
    for (uint32_t y = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        row = cut_row(row, pixels + y * stride, width);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

static bool is_clean(const lp_image *image) {
    const lp_run *runs = image->runs;
    size_t count = image->run_count;
    int32_t width = (int32_t)image->width, signs = 0;
    if (!count || count > (size_t)image->width * image->height ||
        lp_run_end(runs[0]) - 1 >= image->width || lp_run_end(runs[count - 1]) != image->width)
        return false;
    uint32_t rows = 1;
    for (size_t i = 1; i < count; i++) {
        int32_t before = (int32_t)lp_run_end(runs[i - 1]), end = (int32_t)lp_run_end(runs[i]);
        int32_t start = before == width ? 0 : before;
        signs |= (end - start - 1) | (width - end);
        rows += before == width;
    }
    return signs >= 0 && rows == image->height;
}

static uint64_t sum_of_greys(const lp_layer *layer) {
    const lp_run *runs = lp_layer_row(layer, 0);
    size_t count = lp_layer_runs(layer);
    uint32_t width = layer->width;
    uint64_t light = (uint64_t)lp_run_end(runs[0]) * lp_run_grey(runs[0]);
    /* 256 runs cannot overflow 32 bits, which keeps the inner loop in narrow vectors. */
    for (size_t first = 1; first < count; first += 256) {
        uint32_t sum = 0;
        for (size_t i = first; i < LP_MIN(first + 256, count); i++) {
            uint32_t start = lp_run_end(runs[i - 1]);
            sum += (lp_run_end(runs[i]) - (start == width ? 0 : start)) * lp_run_grey(runs[i]);
        }
        light += sum;
    }
    return light;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->layer_from_pixels = from_pixels;
    simd->image_is_clean = is_clean;
    simd->sum_of_greys = sum_of_greys;
}
