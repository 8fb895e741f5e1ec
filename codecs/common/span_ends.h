/* What the sink and the cursor share: spans joined with equal neighbours, each given by the
 * pixel at which it ends and not by its length. */
#pragma once

#include "codecs/common/spans.h"

/* `end` counts pixels from the layer's first. It is followed by LP_END_PADDING entries that
 * lie beyond every layer. */
enum { LP_END_PADDING = 32 };
enum { LP_NO_GREY = 256 };

typedef struct {
    _Alignas(64) uint32_t end[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
    uint8_t grey[LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
    uint32_t count;
} lp_span_ends;

/* How many spans have been taken and how many joined ones made, and the pixel at which they end. */
typedef struct {
    uint32_t taken, made;
    uint64_t position;
} lp_ends_progress;

/* Joins the spans, which begin at pixel `start`, and returns where they end. None of the joined
 * spans is empty, and neighbours differ. An end beyond 2^32 is not stored as it is. */
uint64_t lp_span_ends_from(const lp_simd *simd, const lp_spans *spans, uint32_t count,
                           uint32_t start, lp_span_ends *out);

/* Writes the runs of the spans from `first` on that end before the row does, and returns how
 * many they are. It may spoil LP_END_PADDING runs after them. */
typedef size_t lp_row_copier(const lp_span_ends *from, size_t first, uint32_t row_start,
                             uint32_t row_end, lp_run *to);

/* Adds the spans to the sink's layer, which has room for them. */
LP_INLINE void lp_cut_rows_with(lp_row_copier *copy, lp_sink *sink, const lp_span_ends *from) {
    uint32_t *words = ((lp_layer *)sink->out->data)->words;
    uint32_t width = sink->width, y = sink->y, row_end = (y + 1) * width;
    lp_run *to = (lp_run *)(sink->out->data + sink->out->size) - (from->grey[0] == sink->grey);
    for (size_t i = 0, count = from->count;;) {
        size_t copied = copy(from, i, row_end - width, row_end, to);
        to += copied;
        i += copied;
        if (i == count)
            break;
        uint32_t end = from->end[i];
        do {
            *to++ = lp_run_make(width, from->grey[i]);
            words[++y] = (uint32_t)(to - words);
            row_end += width;
        } while (end >= row_end);
        i += end == row_end - width;
    }
    sink->y = y;
    sink->x = from->end[from->count - 1] - y * width;
    sink->grey = sink->x ? from->grey[from->count - 1] : LP_NO_GREY;
    sink->out->size = (size_t)((uint8_t *)to - sink->out->data);
}
