/* Between layers and the streams of runs that files hold. A span is a run that may cross rows.
 * Codecs parse and write spans a batch at a time, in a tight loop of their own; cutting them into
 * rows and joining them again happens here, in vector code. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/simd.h"

/* Up to LP_SPAN_SLACK entries past a full batch may be written and read, and may count. */
enum { LP_SPAN_BATCH = 1024, LP_SPAN_SLACK = 128 };

/* In the codings that spend a byte on every so many pixels, printers are known to take no more. */
enum { LP_MOST_IN_A_BYTE = 125 };

typedef struct {
    _Alignas(64) uint32_t length[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
    uint8_t grey[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
} lp_spans;

/* ---- Decoding: spans to a layer ---- */

typedef struct {
    const lp_simd *simd;
    lp_buffer *out;
    uint32_t width, height, x, y;
    uint32_t grey;        /* of the row's last run; 256 at its start */
    const uint8_t *alike; /* unless NULL, what each grey becomes */
    size_t put_off;       /* the runs that it will make room for when it first has to grow */
} lp_sink;

/* `runs` is a guess that saves regrowing. */
lp_status lp_sink_start(lp_sink *sink, const lp_simd *simd, lp_buffer *out, uint32_t width,
                        uint32_t height, size_t runs, lp_error *err);

/* Likewise, for a codec's `decode_merging`. Few of a dense layer's runs may be left, so room for
 * all is made only once it is needed. */
lp_status lp_sink_start_merging(lp_sink *sink, const lp_simd *simd, lp_buffer *out, uint32_t width,
                                uint32_t height, size_t runs, const uint8_t *alike, lp_error *err);

/* Any length is allowed, 0 too, and neighbours may be equal. Pixels beyond the last row are
 * LP_ERR_CORRUPT. It may change the greys in `spans`. */
lp_status lp_sink_put(lp_sink *sink, lp_spans *spans, uint32_t count, lp_error *err);

/* For codings that are read a byte at a time. A parser takes some bytes from `at` on, and returns
 * how many spans it made of them. */
typedef struct {
    const uint8_t *at, *end;
    uint8_t grey; /* of the last span, for codings that repeat it */
} lp_parser_state;

typedef uint32_t lp_span_parser(lp_parser_state *from, lp_spans *spans);

/* Puts all that is left: with `bulk` while that is at least 64 bytes, and then with `tail`. */
lp_status lp_sink_parse(lp_sink *sink, lp_parser_state *from, lp_span_parser *bulk,
                        lp_span_parser *tail, lp_error *err);

/* Pixels that no span covered are black, and are warned of through `reader`, if that is given. */
lp_status lp_sink_finish(lp_sink *sink, const lp_reader *reader, lp_error *err);

/* ---- Encoding: a layer to spans ---- */

typedef struct {
    const lp_simd *simd;
    const lp_run *run, *stop;
    const uint8_t *levels;
    uint32_t width, x;
    uint32_t position, start; /* in pixels from the layer's first: of `run`, and of the open span */
} lp_span_cursor;

/* `levels`, unless NULL, maps the 256 greys to the values that spans carry. */
lp_span_cursor lp_spans_start(const lp_simd *simd, const lp_layer *layer, const uint8_t *levels);

/* Fills `spans` and returns how many there are, up to LP_SPAN_BATCH; 0 at the layer's end. Spans
 * are as long as they can be, up to 2^30 pixels: neighbours always differ. */
uint32_t lp_spans_next(lp_span_cursor *cursor, lp_spans *spans);
