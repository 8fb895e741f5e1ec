/* The codecs' part of the table in engine/layer/simd.h. */
#pragma once

#include "codecs/common/codes.h"
#include "codecs/common/span_ends.h"

struct lp_blocks;
struct lp_fast_table;
struct lp_inflater;
struct lp_speculation;
struct lp_unfilter;

/* Part of a layer's codes. A decoder takes those that start before `end`, and leaves `at` and
 * `grey` ready for the next part. The last code may go on into the `overhang` bytes after `end`. */
typedef struct {
    const uint8_t *at, *end;
    size_t overhang;
    uint8_t grey;
} lp_code_piece;

static inline lp_code_piece lp_all_codes(lp_bytes codes) {
    return (lp_code_piece){.at = codes.data, .end = (const uint8_t *)codes.data + codes.size};
}

/* Bytes to decode are followed by LP_READ_PADDING readable ones, and encoders append to `out`. */
typedef lp_status lp_span_decoder(lp_bytes data, lp_sink *sink, lp_error *err);
typedef lp_status lp_span_encoder(lp_span_cursor *cursor, lp_buffer *out, lp_error *err);

struct lp_codec_simd {
    /* ---- Within the sink and the cursor ---- */

    /* Takes as many of the `count` spans as suits it, for lp_span_ends_from(). */
    lp_ends_progress (*find_ends)(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                  lp_span_ends *out);
    void (*cut_rows)(lp_sink *sink, const lp_span_ends *from);
    uint32_t (*next_spans)(lp_span_cursor *cursor, lp_spans *spans);
    /* It may go on to a multiple of 64. */
    void (*map_greys)(const uint8_t *levels, uint8_t *greys, size_t count);

    /* ---- Codes of several bytes (codes.h) ---- */

    /* lp_codes_split(), where at least 64 bytes are left. */
    uint32_t (*split_codes)(const lp_code_sizes *sizes, const uint8_t **at, const uint8_t *end,
                            lp_codes *codes);
    /* Where `is_step` is 255, `values` holds a signed change from the value before, which is `last`
     * for the first. Writes the values that result; false if one leaves 0..255. Each array has room
     * for a whole lp_spans. */
    bool (*follow_steps)(const uint8_t *values, const uint8_t *is_step, uint32_t count,
                         uint8_t last, uint8_t *result);
    /* Writes them end to end, and returns the end, after which LP_CODE_SLACK bytes may be spoilt.
     */
    uint8_t *(*pack_codes)(const lp_code_words *words, uint32_t count, uint8_t *to);

    /* ---- Run codings ---- */

    /* goo V3.0. The encoder writes the longest runs in their shortest codes, and never a step:
     * steps spoil prints on the Phrozen Sonic Mini 8K S. */
    lp_status (*goo3_decode)(lp_code_piece *piece, lp_sink *sink, lp_error *err);
    lp_span_encoder *goo3_encode;
    bool (*goo3_has_steps)(const lp_simd *simd, lp_bytes data);

    /* goo V5, which stores levels from 0 to `top`. The cursor's spans carry levels. */
    lp_status (*goo5_decode)(lp_code_piece *piece, uint32_t top, lp_sink *sink, lp_error *err);
    lp_span_encoder *goo5_encode;

    /* Chitu's seven-bit runs, of ctb and cxdlpv4; and its repeats, of phz and fdg. */
    lp_span_decoder *seven_bit_decode, *repeats_decode;
    lp_status (*seven_bit_encode)(const lp_simd *simd, const lp_layer *layer, lp_buffer *out,
                                  lp_error *err);
    lp_status (*repeats_encode)(const lp_layer *layer, lp_buffer *out, lp_error *err);

    /* Where at least 64 bytes are left. */
    lp_span_parser *parse_plane, *parse_repeats, *parse_pw0;
    /* It may spoil 64 bytes after the end, which it returns. */
    uint8_t *(*put_pw0)(uint8_t *to, const lp_spans *spans, uint32_t first, uint32_t stop);

    /* cxdlp's lines down columns. Decoding takes three scratch buffers, and encoding four. */
    lp_status (*columns_decode)(lp_bytes lines, uint32_t width, uint32_t height, lp_buffer *scratch,
                                lp_buffer *layer, lp_error *err);
    lp_status (*columns_encode)(const lp_layer *layer, lp_buffer *scratch, lp_buffer *out,
                                lp_error *err);

    /* ---- PNG. Streams are raw deflate, followed by LP_INFLATE_PADDING readable bytes. ---- */

    /* Cuts a row of interleaved samples into runs, one list for each channel but alpha, and returns
     * the length of the first list. LP_CUT_PADDING and LP_CUT_SLACK apply. */
    uint32_t (*cut_runs)(const uint8_t *samples, uint32_t width, uint32_t channels,
                         lp_run *const *lists);
    /* No later call will take more than `most` bytes. */
    lp_status (*inflate_start)(struct lp_inflater *inflater, lp_bytes stream, size_t most,
                               lp_buffer *window, lp_error *err);
    /* The next `size` bytes, valid until the next call. NULL if the stream is damaged or short. */
    const uint8_t *(*inflate_take)(struct lp_inflater *inflater, size_t size);
    /* Adds a grey image's rows for as long as this is the faster way. It stops short of the last if
     * the image is too busy, has stored blocks or is damaged: the caller then starts again on
     * bytes. */
    lp_status (*inflate_sparse)(lp_bytes stream, struct lp_unfilter *rows, lp_buffer *scratch,
                                lp_error *err);
    /* For `inflate_sparse`, in a block in which distance 1 has a code of one bit. Takes some of the
     * literals and matches at distance 1 that come next, at least one if there is any. They go on
     * from the run at `last`, and the new last is returned. png/speculative.h has the limits. */
    lp_run *(*inflate_portion)(struct lp_blocks *blocks, const struct lp_fast_table *table,
                               struct lp_speculation *work, lp_run *last);
};
