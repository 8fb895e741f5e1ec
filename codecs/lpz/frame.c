/* A layer's spans, in groups of byte planes, in an LZ4 frame. */
#include <lz4frame.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "codecs/common/spans.h"
#include "codecs/lpz/lpz.h"

enum { GROUP_HEAD_BYTES = 3, LARGEST_GROUP = 1024, BEST_RATIO = 256 };

/* Anti-aliased edges hardly compress, and this level gives up on them sooner. */
enum { FAST_LEVEL = -8 };

_Static_assert((int)LP_SPAN_BATCH == LARGEST_GROUP, "the format fixes the size of a group");

static lp_status put_group(const lp_spans *restrict spans, size_t count, lp_buffer *out,
                           lp_error *err) {
    uint32_t bits = 1;
    for (size_t i = 0; i < count; i++)
        bits |= spans->length[i];
    unsigned planes = 4 - (unsigned)__builtin_clz(bits) / 8;
    size_t start = out->size;
    LP_TRY(lp_buffer_resize(out, start + GROUP_HEAD_BYTES + count * (1 + planes), err));
    uint8_t *restrict to = out->data + start;
    lp_store(to, GROUP_HEAD_BYTES, LP_LITTLE, count | planes << 16);
    to += GROUP_HEAD_BYTES;
    memcpy(to, spans->grey, count);
    for (unsigned plane = 0; plane < planes; plane++) {
        to += count;
        for (size_t i = 0; i < count; i++)
            to[i] = (uint8_t)(spans->length[i] >> 8 * plane);
    }
    return LP_OK;
}

lp_status lp_lpz_pack(const lp_simd *simd, const lp_layer *layer, lp_buffer *scratch,
                      lp_buffer *frame, lp_error *err) {
    lp_span_cursor cursor = lp_spans_start(simd, layer, NULL);
    lp_spans spans;
    LP_TRY(lp_buffer_reserve(scratch, 3 * (size_t)lp_layer_runs(layer), err));
    for (uint32_t count; (count = lp_spans_next(&cursor, &spans));)
        LP_TRY(put_group(&spans, count, scratch, err));
    LZ4F_preferences_t options = {.frameInfo = {.blockMode = LZ4F_blockIndependent,
                                                .contentChecksumFlag = LZ4F_contentChecksumEnabled,
                                                .contentSize = scratch->size},
                                  .compressionLevel = FAST_LEVEL};
    LP_TRY(lp_buffer_resize(frame, LZ4F_compressFrameBound(scratch->size, &options), err));
    size_t size =
        LZ4F_compressFrame(frame->data, frame->size, scratch->data, scratch->size, &options);
    if (LZ4F_isError(size))
        return lp_fail(err, LP_ERR_MEMORY, "LZ4 failed: %s", LZ4F_getErrorName(size));
    frame->size = size;
    return LP_OK;
}

static lp_status decompress(LZ4F_dctx *lz4, lp_bytes frame, lp_buffer *out, lp_error *err) {
    errno = 0;
    LZ4F_frameInfo_t about = {0};
    size_t head = frame.size, left = LZ4F_getFrameInfo(lz4, &about, frame.data, &head);
    size_t body = frame.size - head, made = about.contentSize;
    if (!LZ4F_isError(left) && about.contentSize / BEST_RATIO <= frame.size) {
        LP_TRY(lp_buffer_resize(out, about.contentSize, err));
        left = LZ4F_decompress(lz4, out->data, &made, (const char *)frame.data + head, &body,
                               &(LZ4F_decompressOptions_t){.stableDst = 1});
    }
    if (left || head + body != frame.size || made != about.contentSize)
        return lp_fail_corrupt(err, "its LZ4 frame is damaged (%s)",
                               LZ4F_isError(left) ? LZ4F_getErrorName(left) : "wrong size");
    return LP_OK;
}

static lp_status take_groups(lp_bytes content, lp_sink *sink, lp_error *err) {
    const uint8_t *restrict at = content.data, *end = at + content.size;
    lp_spans spans;
    while (end - at >= GROUP_HEAD_BYTES) {
        size_t count = lp_load(at, 2, LP_LITTLE), planes = at[2];
        at += GROUP_HEAD_BYTES;
        if (count > LARGEST_GROUP || planes > 4 || count * (1 + planes) > (size_t)(end - at))
            return lp_fail(err, LP_ERR_CORRUPT, "a group of its runs is damaged");
        memcpy(spans.grey, at, count);
        memset(spans.length, 0, sizeof *spans.length * count);
        at += count;
        for (unsigned plane = 0; plane < planes; plane++, at += count)
            for (size_t i = 0; i < count; i++)
                spans.length[i] |= (uint32_t)at[i] << 8 * plane;
        LP_TRY(lp_sink_put(sink, &spans, (uint32_t)count, err));
    }
    if (at != end || sink->y != sink->height)
        return lp_fail(err, LP_ERR_CORRUPT, "its runs do not cover the image");
    return LP_OK;
}

lp_status lp_lpz_unpack(const lp_simd *simd, lp_bytes frame, uint32_t width, uint32_t height,
                        lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    LZ4F_dctx *lz4;
    if (LZ4F_isError(LZ4F_createDecompressionContext(&lz4, LZ4F_VERSION)))
        return lp_fail_memory(err);
    lp_status status = decompress(lz4, frame, scratch, err);
    LZ4F_freeDecompressionContext(lz4);
    LP_TRY(status);
    lp_sink sink;
    LP_TRY(lp_sink_start(&sink, simd, layer, width, height, scratch->size / 3, err));
    return take_groups(lp_buffer_bytes(scratch), &sink, err);
}
