/* Cuts a batch of joined spans into the rows of a layer.
 *
 * A row has a few dozen runs, and is copied in a vector or two. Finding where it stops takes longer
 * than that, and if the copy had to find it, each row would wait for the one before. So all the
 * rows' ends are found first, by a search whose fine part no other row depends on. */
#include "codecs/common/simd.h"
#include "engine/layer/vector.h"

enum { BLOCK = LP_END_PADDING / 2 };

/* Span `last` reaches the end of one row or more, and the row after those begins in span `next`. */
typedef struct {
    uint32_t last, next;
} row_break;

/* The first span that reaches `row_end`. `*block` is not beyond it, and moves to within BLOCK. */
LP_INLINE size_t find_reaching(const uint32_t *ends, uint32_t row_end, size_t *block) {
    size_t at = *block;
    at += BLOCK * ((size_t)(ends[at + BLOCK - 1] < row_end) + (ends[at + 2 * BLOCK - 1] < row_end));
    while (ends[at + BLOCK - 1] < row_end)
        at += BLOCK;
    *block = at;
    for (size_t i = LP_RUN_LANES; i < BLOCK; i += LP_RUN_LANES)
        at += LP_RUN_LANES * (size_t)(ends[*block + i - 1] < row_end);
    lp_run_lanes room = (int32_t)row_end - 1 - LP_LANES_AT(ends, at);
    return at + lp_lanes_before_negative(&room);
}

LP_INLINE size_t find_breaks(const lp_span_ends *from, uint32_t row_end, uint32_t width,
                             row_break *breaks) {
    size_t count = 0, block = 0;
    for (const uint32_t stop = from->end[from->count - 1]; row_end <= stop; row_end += width) {
        uint32_t last = (uint32_t)find_reaching(from->end, row_end, &block), end = from->end[last];
        if (__builtin_expect(end - row_end >= width, 0))
            row_end = end - end % width;
        breaks[count++] = (row_break){last, last + (end == row_end)};
    }
    return count;
}

/* Writes the runs of the spans from `first` up to `stop`, and spoils up to 32 more. */
LP_INLINE lp_run *copy_runs(const lp_span_ends *restrict from, size_t first, size_t stop,
                            uint32_t row_start, lp_run *restrict to) {
    size_t done = 0;
    do
        lp_make_32_runs(to + done, from->end + first + done, from->grey + first + done, row_start);
    while (first + (done += 32) < stop);
    return to + (stop - first);
}

static void cut_rows(lp_sink *sink, const lp_span_ends *from) {
    uint32_t *words = ((lp_layer *)sink->out->data)->words;
    uint32_t width = sink->width, y = sink->y, row_start = y * width, first = 0;
    row_break breaks[LP_SPAN_BATCH + LP_SPAN_SLACK];
    size_t count = find_breaks(from, row_start + width, width, breaks);
    lp_run *to = (lp_run *)(sink->out->data + sink->out->size) - (from->grey[0] == sink->grey);
    for (const row_break *at = breaks; at < breaks + count; first = at++->next) {
        uint32_t end = from->end[at->last];
        lp_run last = lp_run_make(width, from->grey[at->last]);
        lp_prefetch_output(to);
        lp_prefetch_output(to + 16);
        to = copy_runs(from, first, at->last, row_start, to);
        do {
            *to++ = last;
            words[++y] = (uint32_t)(to - words);
            row_start += width;
        } while (end - row_start >= width);
    }
    to = copy_runs(from, first, from->count, row_start, to);
    sink->y = y;
    sink->x = from->end[from->count - 1] - row_start;
    sink->grey = sink->x ? from->grey[from->count - 1] : LP_NO_GREY;
    sink->out->size = (size_t)((uint8_t *)to - sink->out->data);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->cut_rows = cut_rows;
}
