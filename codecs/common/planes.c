#include "codecs/common/planes.h"

#include <string.h>

#include "codecs/common/simd.h"

enum { LIT = 0x80, SLACK = 64 };

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const uint8_t *at = from->at, *stop = at + LP_MIN(from->end - at, LP_SPAN_BATCH);
    uint32_t last = 0, length = 0, lit = *at >> 7;
    for (; at < stop; at++) {
        uint32_t changes = lit ^ *at >> 7;
        lit ^= changes;
        last += changes;
        length = (length & (changes - 1)) + (*at & ~LIT);
        spans->length[last] = length;
        spans->grey[last] = (uint8_t)lit;
    }
    from->at = at;
    return last + 1;
}

lp_status lp_plane_read(lp_bytes data, lp_sink *sink, lp_error *err) {
    lp_parser_state from = {data.data, (const uint8_t *)data.data + data.size, 0};
    return lp_sink_parse(sink, &from, sink->simd->codecs->parse_plane, parse, err);
}

static lp_status add_layers(const lp_layer *counts, const lp_layer *plane, uint32_t weight,
                            lp_buffer *out, lp_error *err) {
    size_t runs = lp_layer_runs(counts) + lp_layer_runs(plane);
    LP_TRY(lp_layer_start(out, plane->width, plane->height, runs, err));
    const lp_run *a = lp_layer_row(counts, 0), *b = lp_layer_row(plane, 0);
    for (uint32_t y = 0; y < plane->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (uint32_t end = 0; end < plane->width;) {
            uint32_t end_a = lp_run_end(*a), end_b = lp_run_end(*b);
            end = LP_MIN(end_a, end_b);
            lp_row_put(&row, end, lp_run_grey(*a) + weight * lp_run_grey(*b));
            a += end_a <= end_b;
            b += end_b <= end_a;
        }
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

static void map_greys(lp_buffer *buffer, const uint8_t *greys) {
    lp_layer *layer = (lp_layer *)buffer->data;
    lp_run *stop = layer->words + layer->words[layer->height];
    for (lp_run *run = layer->words + layer->words[0]; run < stop; run++)
        *run = lp_run_make(lp_run_end(*run), greys[lp_run_grey(*run)]);
}

static lp_status decode_plane(const lp_reader *reader, lp_bytes data, lp_buffer *out,
                              lp_error *err) {
    const lp_stack *stack = &reader->stack;
    lp_sink sink;
    LP_TRY(lp_sink_start(&sink, reader->ctx->simd, out, stack->width, stack->height, data.size / 16,
                         err));
    LP_TRY(lp_plane_read(data, &sink, err));
    return lp_sink_finish(&sink, reader, err);
}

/* How many planes equal the first, as all do in a layer without greys. */
static uint32_t equal_planes(const lp_bytes *planes, uint32_t count) {
    uint32_t equal = 1;
    while (equal < count && planes[equal].size == planes->size &&
           memcmp(planes[equal].data, planes->data, planes->size) == 0)
        equal++;
    return equal;
}

lp_status lp_planes_decode(const lp_reader *reader, const lp_plane_set *set, const lp_bytes *planes,
                           lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    uint32_t done = equal_planes(planes, set->count);
    lp_buffer *counts = done == set->count ? layer : &scratch[1];
    LP_TRY(decode_plane(reader, planes[0], counts, err));
    if (done > 1)
        map_greys(counts, (const uint8_t[]){0, (uint8_t)done});
    while (done < set->count) {
        uint32_t weight = equal_planes(planes + done, set->count - done);
        LP_TRY(decode_plane(reader, planes[done], &scratch[0], err));
        done += weight;
        lp_buffer *sum = done == set->count ? layer : &scratch[counts == &scratch[1] ? 2 : 1];
        LP_TRY(add_layers(lp_layer_in(counts), lp_layer_in(&scratch[0]), weight, sum, err));
        counts = sum;
    }
    map_greys(layer, set->greys);
    return LP_OK;
}

uint32_t lp_planes_for(const lp_stack *stack) {
    uint32_t planes = 8, plane_bytes = stack->width * stack->height / LP_MOST_IN_A_BYTE;
    while (planes > 1 && planes * plane_bytes > 256 << 10)
        planes /= 2;
    return planes;
}

void lp_planes_stored_greys(const lp_plane_set *set, uint8_t *stored_grey) {
    for (uint32_t grey = 0; grey < 256; grey++) {
        uint32_t lit = 0;
        for (uint32_t i = 0; i < set->count; i++)
            lit += grey >= set->thresholds[i];
        stored_grey[grey] = set->greys[lit];
    }
}

size_t lp_plane_size(lp_bytes data, uint64_t pixels) {
    enum { STRIDE = 256 };
    const uint8_t *codes = data.data;
    size_t at = 0;
    uint64_t covered = 0;
    for (; at + STRIDE <= data.size && covered + STRIDE * 127 < pixels; at += STRIDE) {
        uint16_t sum = 0;
        for (int i = 0; i < STRIDE; i++)
            sum += codes[at + i] & ~LIT;
        covered += sum;
    }
    while (at < data.size && (covered < pixels || !(codes[at] & ~LIT)))
        covered += codes[at++] & ~LIT;
    return covered == pixels ? at : 0;
}

/* A fill of fixed size is a few stores and no branch. It may spoil SLACK bytes past the end. */
static uint8_t *put_span(uint8_t *to, uint32_t flag, uint32_t length) {
    uint32_t full = length / LP_MOST_IN_A_BYTE, rest = length % LP_MOST_IN_A_BYTE;
    memset(to, (int)(flag | LP_MOST_IN_A_BYTE), SLACK);
    if (full > SLACK)
        memset(to, (int)(flag | LP_MOST_IN_A_BYTE), full);
    to[full] = (uint8_t)(flag | rest);
    return to + full + (rest != 0);
}

lp_status lp_plane_encode(const lp_simd *simd, const lp_layer *layer, uint32_t threshold,
                          lp_buffer *out, uint32_t *lit, lp_error *err) {
    uint8_t flags[256];
    for (uint32_t grey = 0; grey < 256; grey++)
        flags[grey] = grey >= threshold ? LIT : 0;
    size_t room = layer->width * layer->height / LP_MOST_IN_A_BYTE + lp_layer_runs(layer);
    LP_TRY(lp_buffer_reserve(out, room + SLACK + 1, err));
    uint8_t *to = out->data + out->size;
    lp_span_cursor cursor = lp_spans_start(simd, layer, flags);
    lp_spans spans;
    uint32_t pixels = 0;
    for (uint32_t count; (count = lp_spans_next(&cursor, &spans));) {
        for (uint32_t i = 0; i < count; i++) {
            to = put_span(to, spans.grey[i], spans.length[i]);
            pixels += spans.length[i] * (spans.grey[i] / LIT);
        }
    }
    *lit = pixels;
    out->size = (size_t)(to - out->data);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->parse_plane = parse;
}
