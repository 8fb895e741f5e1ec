/* Joining a layer's runs across rows. */
#include <string.h>

#include "codecs/common/simd.h"

static void map_greys(const uint8_t *restrict levels, uint8_t *restrict greys, size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        greys[i] = levels[greys[i]];
}

/* Each of the next `count` runs as a span. */
LP_INLINE void take_runs(lp_span_cursor *cursor, size_t count, lp_spans *restrict spans) {
    const lp_run *restrict runs = cursor->run;
    uint32_t width = cursor->width;
    /* A word always lies before the first run, so the loop may read it. */
    for (size_t i = 0; i < count; i++) {
        uint32_t start = lp_run_end((runs - 1)[i]);
        spans->length[i] = lp_run_end(runs[i]) - (start == width ? 0 : start);
        spans->grey[i] = (uint8_t)runs[i];
    }
    spans->length[0] = lp_run_end(runs[0]) - cursor->x;
    cursor->x = lp_run_end(runs[count - 1]) == width ? 0 : lp_run_end(runs[count - 1]);
    cursor->run += count;
}

static uint32_t next_spans(lp_span_cursor *cursor, lp_spans *restrict spans) {
    lp_span_ends joined;
    size_t count = 0;
    while (!count && cursor->run < cursor->stop) {
        size_t runs = LP_MIN((size_t)(cursor->stop - cursor->run), LP_SPAN_BATCH);
        take_runs(cursor, runs, spans);
        if (cursor->levels)
            cursor->simd->codecs->map_greys(cursor->levels, spans->grey, runs);
        cursor->position = (uint32_t)lp_span_ends_from(cursor->simd, spans, (uint32_t)runs,
                                                       cursor->position, &joined);
        count = joined.count;
        if (cursor->run < cursor->stop) { /* the last may go on in the next batch */
            uint32_t next = lp_run_grey(*cursor->run);
            count -= joined.grey[count - 1] == (cursor->levels ? cursor->levels[next] : next);
        }
    }
    if (!count)
        return 0;
    spans->length[0] = joined.end[0] - cursor->start;
    for (size_t i = 1; i < count; i++)
        spans->length[i] = joined.end[i] - joined.end[i - 1];
    memcpy(spans->grey, joined.grey, LP_SPAN_BATCH);
    cursor->start = joined.end[count - 1];
    return (uint32_t)count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->next_spans = next_spans;
    simd->codecs->map_greys = map_greys;
}
