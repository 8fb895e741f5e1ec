/* The calls of the sink and the cursor. Their loops are in span_ends.c, cut_rows.c and cursor.c. */
#include "codecs/common/simd.h"

lp_status lp_sink_start(lp_sink *sink, const lp_simd *simd, lp_buffer *out, uint32_t width,
                        uint32_t height, size_t runs, lp_error *err) {
    *sink = (lp_sink){simd, out, width, height, .grey = LP_NO_GREY};
    return lp_layer_start(out, width, height, runs + height, err);
}

lp_status lp_sink_start_merging(lp_sink *sink, const lp_simd *simd, lp_buffer *out, uint32_t width,
                                uint32_t height, size_t runs, const uint8_t *alike, lp_error *err) {
    size_t put_off = alike && runs > LP_MODEST_RUNS ? runs - LP_MODEST_RUNS / 2 : 0;
    LP_TRY(lp_sink_start(sink, simd, out, width, height, runs - put_off, err));
    sink->alike = alike;
    sink->put_off = put_off;
    return LP_OK;
}

lp_status lp_sink_put(lp_sink *sink, lp_spans *spans, uint32_t count, lp_error *err) {
    if (sink->alike)
        sink->simd->codecs->map_greys(sink->alike, spans->grey, count);
    lp_span_ends joined;
    uint32_t start = sink->y * sink->width + sink->x;
    uint64_t end = lp_span_ends_from(sink->simd, spans, count, start, &joined);
    if (end > (uint64_t)sink->width * sink->height)
        return lp_fail(err, LP_ERR_CORRUPT, "its runs cover more than the image");
    size_t room = joined.count + (sink->height - sink->y) + LP_END_PADDING;
    if (sizeof(lp_run) * room > sink->out->capacity - sink->out->size) {
        LP_TRY(
            lp_buffer_reserve(sink->out, sizeof(lp_run) * ((uint64_t)room + sink->put_off), err));
        sink->put_off = 0;
    }
    if (joined.count)
        sink->simd->codecs->cut_rows(sink, &joined);
    return LP_OK;
}

lp_status lp_sink_parse(lp_sink *sink, lp_parser_state *from, lp_span_parser *bulk,
                        lp_span_parser *tail, lp_error *err) {
    lp_spans spans;
    while (from->at < from->end)
        LP_TRY(lp_sink_put(sink, &spans, (from->end - from->at >= 64 ? bulk : tail)(from, &spans),
                           err));
    return LP_OK;
}

lp_status lp_sink_finish(lp_sink *sink, const lp_reader *reader, lp_error *err) {
    if (sink->y == sink->height)
        return LP_OK;
    if (reader)
        lp_reader_warn_once(reader, LP_FLAW_SHORT,
                            "some layers stop short of the last pixel; the rest is read as black");
    lp_spans rest = {.length = {(sink->height - sink->y) * sink->width - sink->x}};
    return lp_sink_put(sink, &rest, 1, err);
}

lp_span_cursor lp_spans_start(const lp_simd *simd, const lp_layer *layer, const uint8_t *levels) {
    return (lp_span_cursor){simd, lp_layer_row(layer, 0), lp_layer_row(layer, layer->height),
                            levels, .width = layer->width};
}

uint32_t lp_spans_next(lp_span_cursor *cursor, lp_spans *spans) {
    return cursor->simd->codecs->next_spans(cursor, spans);
}
