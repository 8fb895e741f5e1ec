/* A byte with its top bit set is one pixel of a level; any other is so many more of them. */
#include <string.h>

#include "codecs/chitu/runs.h"
#include "codecs/common/simd.h"

enum { IS_LEVEL = 0x80 };

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const uint8_t *at = from->at, *stop = at + LP_MIN(from->end - at, LP_SPAN_BATCH);
    uint32_t last = 0, length = 0;
    spans->length[0] = 0;
    for (; at < stop; at++) {
        uint32_t is_level = *at >> 7;
        spans->grey[last + 1] = *at;
        last += is_level;
        spans->length[last] = length = is_level ? 1 : length + *at;
    }
    spans->grey[0] = from->grey;
    for (uint32_t i = 1; i <= last; i++)
        spans->grey[i] = lp_repeats_grey(spans->grey[i] & ~IS_LEVEL);
    from->at = at;
    from->grey = spans->grey[last];
    return last + 1;
}

static lp_status decode(lp_bytes data, lp_sink *sink, lp_error *err) {
    lp_parser_state from = {data.data, (const uint8_t *)data.data + data.size, 0};
    return lp_sink_parse(sink, &from, sink->simd->codecs->parse_repeats, parse, err);
}

/* A run's first byte, then its last repeat, then how many of the longest lie between the two. */
LP_INLINE uint32_t make_code(lp_run run, uint32_t length) {
    uint32_t full = (length - 1) / LP_MOST_IN_A_BYTE, rest = (length - 1) % LP_MOST_IN_A_BYTE;
    return IS_LEVEL | lp_repeats_level(lp_run_grey(run)) | rest << 8 | full << 16;
}

/* The longest repeats are there already. */
LP_INLINE uint8_t *put_code(uint8_t *to, uint32_t code) {
    uint8_t rest = (uint8_t)(code >> 8);
    size_t full = code >> 16;
    to[0] = (uint8_t)code;
    to[1 + full] = rest;
    return to + (1 + full + (rest != 0));
}

/* The vendor's slicer states the level anew at the start and the middle of each row, so a run may
 * need a second code. */
LP_INLINE uint8_t *put_runs(const lp_layer *layer, uint8_t *to) {
    const uint32_t width = layer->width, middle = width / 2;
    const lp_run *runs = lp_layer_row(layer, 0), *stop = lp_layer_row(layer, layer->height);
    uint32_t first[LP_SPAN_BATCH], second[LP_SPAN_BATCH];
    for (size_t count; runs < stop; runs += count) {
        count = LP_MIN((size_t)(stop - runs), LP_SPAN_BATCH);
        bool is_top = runs == lp_layer_row(layer, 0); /* the word before it is no run */
        for (size_t i = 0; i < count; i++) {
            uint32_t before = lp_run_end((runs - 1)[i]), end = lp_run_end(runs[i]);
            uint32_t start = (before == width) | (is_top & ((uint32_t)i == 0)) ? 0 : before;
            bool is_cut = (start < middle) & (end > middle);
            first[i] = make_code(runs[i], (is_cut ? middle : end) - start);
            second[i] = make_code(runs[i], end - middle) & -(uint32_t)is_cut;
        }
        for (size_t i = 0; i < count; i++) {
            to = put_code(to, first[i]);
            if (second[i])
                to = put_code(to, second[i]);
        }
    }
    return to;
}

static lp_status encode(const lp_layer *layer, lp_buffer *out, lp_error *err) {
    size_t runs = (size_t)lp_layer_runs(layer) + layer->height;
    size_t room = layer->width * layer->height / LP_MOST_IN_A_BYTE + 2 * runs + 1;
    LP_TRY(lp_buffer_reserve(out, room, err));
    uint8_t *to = memset(out->data + out->size, LP_MOST_IN_A_BYTE, room);
    out->size = (size_t)(put_runs(layer, to) - out->data);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->repeats_decode = decode;
    simd->codecs->repeats_encode = encode;
    simd->codecs->parse_repeats = parse;
}
