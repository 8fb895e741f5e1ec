/* Every run coding: all sets of instructions read alike, and what was read survives writing. */
#include <lz4frame.h>
#include <string.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/archive/outline.h"
#include "codecs/chitu/runs.h"
#include "codecs/common/fields.h"
#include "codecs/common/planes.h"
#include "codecs/creality/columns.h"
#include "codecs/creality/row_runs.h"
#include "codecs/goo/codes.h"
#include "codecs/lpz/lpz.h"
#include "tests/fuzz/support/fuzz.h"

enum { MOST_ROWS = 256, MOST_PIXELS_TO_WRITE = 1 << 20 };

static lp_status read_spans(fuzz_coding coding, lp_bytes data, lp_sink *sink) {
    const struct lp_codec_simd *coders = sink->simd->codecs;
    size_t used;
    lp_code_piece all = lp_all_codes(data);
    LP_TRY(coding == FUZZ_GOO3        ? coders->goo3_decode(&all, sink, NULL)
           : coding == FUZZ_GOO5      ? coders->goo5_decode(&all, 255, sink, NULL)
           : coding == FUZZ_SEVEN_BIT ? coders->seven_bit_decode(data, sink, NULL)
           : coding == FUZZ_REPEATS   ? coders->repeats_decode(data, sink, NULL)
           : coding == FUZZ_PW0       ? lp_pw0_read(data, sink, &used, NULL)
                                      : lp_plane_read(data, sink, NULL));
    return lp_sink_finish(sink, NULL, NULL);
}

static lp_status read_padded(fuzz_coding coding, lp_simd_level simd, lp_bytes data, uint32_t width,
                             uint32_t height, lp_buffer *scratch, lp_buffer *out) {
    if (coding == FUZZ_COLUMNS)
        return test_simd(simd)->codecs->columns_decode(data, width, height, scratch, out, NULL);
    if (coding == FUZZ_LPZ)
        return lp_lpz_unpack(test_simd(simd), data, width, height, scratch, out, NULL);
    if (coding == FUZZ_OUTLINE)
        return lp_outline_fill(data, width, height, (double[]){0.05, 0.05}, scratch, out, NULL);
    if (coding >= FUZZ_ROW_RUNS)
        return lp_row_runs_decode(data, coding == FUZZ_PIXEL_PAIRS, width, height, out, NULL);
    lp_sink sink;
    LP_TRY(lp_sink_start(&sink, test_simd(simd), out, width, height, 0, NULL));
    return read_spans(coding, data, &sink);
}

static lp_status decode(fuzz_coding coding, lp_simd_level simd, lp_bytes data, uint32_t width,
                        uint32_t height, lp_buffer *out) {
    lp_buffer own[4] = {0}, *padded = &own[3];
    LP_TRY(lp_buffer_resize(padded, data.size + LP_READ_PADDING, NULL));
    memset(mempcpy(padded->data, data.data, data.size), 0, LP_READ_PADDING);
    lp_status status =
        read_padded(coding, simd, (lp_bytes){padded->data, data.size}, width, height, own, out);
    fuzz_release(own, LP_COUNT(own));
    if (status == LP_OK)
        fuzz_require_sound(lp_layer_in(out), width, height);
    return status;
}

bool fuzz_encode(fuzz_coding coding, const lp_layer *layer, lp_buffer *out) {
    if (coding >= FUZZ_ROW_RUNS)
        return false;
    const lp_simd *simd = test_best_simd();
    const struct lp_codec_simd *coders = simd->codecs;
    lp_span_cursor cursor = lp_spans_start(simd, layer, NULL);
    lp_buffer scratch[4] = {0};
    uint32_t lit;
    lp_status status = coding == FUZZ_GOO3        ? coders->goo3_encode(&cursor, out, NULL)
                       : coding == FUZZ_GOO5      ? coders->goo5_encode(&cursor, out, NULL)
                       : coding == FUZZ_SEVEN_BIT ? coders->seven_bit_encode(simd, layer, out, NULL)
                       : coding == FUZZ_REPEATS   ? coders->repeats_encode(layer, out, NULL)
                       : coding == FUZZ_PW0     ? lp_pw0_encode(simd, layer, false, out, &lit, NULL)
                       : coding == FUZZ_PLANE   ? lp_plane_encode(simd, layer, 1, out, &lit, NULL)
                       : coding == FUZZ_COLUMNS ? coders->columns_encode(layer, scratch, out, NULL)
                                                : lp_lpz_pack(simd, layer, scratch, out, NULL);
    fuzz_release(scratch, LP_COUNT(scratch));
    FUZZ_REQUIRE(status == LP_OK, "coding %d cannot write what it read", coding);
    return true;
}

static lp_bytes in_lz4_frame(lp_bytes data, lp_buffer *frame) {
    LZ4F_preferences_t options = {.frameInfo.contentSize = data.size};
    lp_buffer_resize(frame, LZ4F_compressFrameBound(data.size, &options), NULL);
    frame->size = LZ4F_compressFrame(frame->data, frame->size, data.data, data.size, &options);
    return lp_buffer_bytes(frame);
}

void fuzz_runs(const fuzz_case *test) {
    enum { PLAIN, OTHER, FRAME, WRITTEN, BUFFER_COUNT };
    if (test->input.size < 4)
        return;
    fuzz_coding coding = test->choice % FUZZ_CODINGS;
    const uint8_t *bytes = test->input.data;
    uint32_t width = 1 + lp_load(bytes, 2, LP_LITTLE) % LP_LINE_MAX_WIDTH;
    uint32_t height = 1 + lp_load(bytes + 2, 2, LP_LITTLE) % MOST_ROWS;
    lp_buffer own[BUFFER_COUNT] = {0};
    lp_bytes data = {bytes + 4, test->input.size - 4};
    if (coding == FUZZ_LPZ)
        data = in_lz4_frame(data, &own[FRAME]);
    lp_status status = decode(coding, LP_PLAIN, data, width, height, &own[PLAIN]);
    const lp_layer *layer = lp_layer_in(&own[PLAIN]);
    for (lp_simd_level simd = LP_V128; coding <= FUZZ_COLUMNS && simd <= lp_simd_best(); simd++)
        FUZZ_REQUIRE(decode(coding, simd, data, width, height, &own[OTHER]) == status &&
                         (status != LP_OK || lp_layer_equal(layer, lp_layer_in(&own[OTHER]))),
                     "coding %d reads otherwise with instruction set %d", coding, simd);
    if (status == LP_OK && width * height <= MOST_PIXELS_TO_WRITE &&
        fuzz_encode(coding, layer, &own[WRITTEN])) {
        fuzz_append(&own[WRITTEN], "", 0);
        status = decode(coding, lp_simd_best(), lp_buffer_bytes(&own[WRITTEN]), width, height,
                        &own[OTHER]);
        FUZZ_REQUIRE(status == LP_OK && lp_layer_equal(layer, lp_layer_in(&own[OTHER])),
                     "coding %d does not read back what it wrote", coding);
    }
    fuzz_release(own, BUFFER_COUNT);
}
