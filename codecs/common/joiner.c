/* Joining a layer's runs across rows. */
#include <string.h>

#include "codecs/common/simd.h"

static void map_greys(const uint8_t *restrict levels, uint8_t *restrict greys, size_t count) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        greys[i] = levels[greys[i]];
}

/* Each of the next `count` runs as a span. */
LP_INLINE void take_runs(lp_joiner *joiner, size_t count, lp_spans *restrict spans) {
    const lp_run *restrict runs = joiner->run;
    uint32_t width = joiner->width;
    /* A word always lies before the first run, so the loop may read it. */
    for (size_t i = 0; i < count; i++) {
        uint32_t start = lp_run_end((runs - 1)[i]);
        spans->length[i] = lp_run_end(runs[i]) - (start == width ? 0 : start);
        spans->grey[i] = (uint8_t)runs[i];
    }
    spans->length[0] = lp_run_end(runs[0]) - joiner->x;
    joiner->x = lp_run_end(runs[count - 1]) == width ? 0 : lp_run_end(runs[count - 1]);
    joiner->run += count;
}

static uint32_t next_spans(lp_joiner *joiner, lp_spans *restrict spans) {
    lp_stretches joined;
    size_t count = 0;
    while (!count && joiner->run < joiner->stop) {
        size_t runs = LP_MIN((size_t)(joiner->stop - joiner->run), LP_SPAN_BATCH);
        take_runs(joiner, runs, spans);
        if (joiner->levels)
            joiner->simd->codecs->map_greys(joiner->levels, spans->grey, runs);
        joiner->position = (uint32_t)lp_stretches_from(joiner->simd, spans, (uint32_t)runs,
                                                       joiner->position, &joined);
        count = joined.count;
        if (joiner->run < joiner->stop) { /* the last may go on in the next batch */
            uint32_t next = lp_run_grey(*joiner->run);
            count -= joined.grey[count - 1] == (joiner->levels ? joiner->levels[next] : next);
        }
    }
    if (!count)
        return 0;
    spans->length[0] = joined.end[0] - joiner->start;
    for (size_t i = 1; i < count; i++)
        spans->length[i] = joined.end[i] - joined.end[i - 1];
    memcpy(spans->grey, joined.grey, LP_SPAN_BATCH);
    joiner->start = joined.end[count - 1];
    return (uint32_t)count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->next_spans = next_spans;
    simd->codecs->map_greys = map_greys;
}
