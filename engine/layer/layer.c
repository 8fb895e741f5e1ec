#include "engine/layer.h"

#include <string.h>

lp_status lp_layer_start(lp_buffer *out, uint32_t width, uint32_t height, size_t runs,
                         lp_error *err) {
    size_t head = sizeof(lp_layer) + sizeof(uint32_t) * (height + 1);
    out->size = 0;
    LP_TRY(lp_buffer_reserve(out, head + sizeof(lp_run) * ((uint64_t)runs + width + 64), err));
    lp_layer *layer = (lp_layer *)out->data;
    layer->width = width;
    layer->height = height;
    layer->words[0] = height + 1;
    out->size = head;
    return LP_OK;
}

lp_status lp_layer_keep_pace(lp_buffer *out, const lp_layer *from, uint32_t y, size_t more,
                             lp_error *err) {
    if (sizeof(lp_run) * more <= out->capacity - out->size)
        return LP_OK;
    const lp_layer *layer = lp_layer_in(out);
    uint64_t made = layer->words[y] - layer->words[0], taken = from->words[y] - from->words[0];
    uint64_t left = lp_layer_runs(from) - taken;
    /* A higher rate may well be that of a few sparse rows, and is left to the usual growth. */
    uint64_t expected = made < taken ? left * made / taken : left;
    return lp_buffer_reserve(out, sizeof(lp_run) * (expected + more), err);
}

lp_status lp_layer_add_flat_rows(lp_buffer *out, uint32_t first, uint32_t end, uint8_t grey,
                                 lp_error *err) {
    const size_t count = end - first;
    LP_TRY(lp_buffer_reserve(out, sizeof(lp_run) * count, err));
    lp_layer *layer = (lp_layer *)out->data;
    const uint32_t start = layer->words[first];
    const lp_run run = lp_run_make(layer->width, grey);
    for (size_t i = 0; i < count; i++) {
        layer->words[first + 1 + i] = start + 1 + (uint32_t)i;
        layer->words[start + i] = run;
    }
    out->size += sizeof(lp_run) * count;
    return LP_OK;
}

lp_status lp_layer_flat(lp_buffer *out, uint32_t width, uint32_t height, uint8_t grey,
                        lp_error *err) {
    LP_TRY(lp_layer_start(out, width, height, height, err));
    return lp_layer_add_flat_rows(out, 0, height, grey, err);
}

bool lp_layer_is_valid(const lp_layer *layer) {
    bool valid = layer->words[0] == layer->height + 1;
    for (uint32_t y = 0; valid && y < layer->height; y++) {
        uint32_t x = 0, grey = 256;
        for (const lp_run *run = lp_layer_row(layer, y); run < lp_layer_row(layer, y + 1); run++) {
            valid &= lp_run_end(*run) > x && lp_run_grey(*run) != grey;
            x = lp_run_end(*run);
            grey = lp_run_grey(*run);
        }
        valid &= x == layer->width;
    }
    return valid;
}

bool lp_layer_equal(const lp_layer *a, const lp_layer *b) {
    size_t size = lp_layer_bytes(a);
    return a == b || (size == lp_layer_bytes(b) && memcmp(a, b, size) == 0);
}

uint64_t lp_layer_lit_pixels(const lp_layer *layer) {
    const lp_run *runs = lp_layer_row(layer, 0);
    uint32_t width = layer->width, lit = lp_run_grey(runs[0]) ? lp_run_end(runs[0]) : 0;
    /* No run waits for the one before, so this vectorises. */
    for (size_t i = 1, count = lp_layer_runs(layer); i < count; i++) {
        uint32_t start = lp_run_end(runs[i - 1]), end = lp_run_end(runs[i]);
        lit += (end - (start == width ? 0 : start)) & -(uint32_t)(lp_run_grey(runs[i]) != 0);
    }
    return lit;
}
