#include "codecs/common/simd.h"

/* Goes on to span `stop`, and joins with the one before. */
static lp_ends_progress find_ends(const lp_spans *restrict spans, uint32_t stop,
                                  lp_ends_progress at, lp_span_ends *restrict out) {
    uint32_t last = at.made ? out->grey[at.made - 1] : 256;
    for (; at.taken < stop; at.taken++) {
        if (!spans->length[at.taken])
            continue;
        at.position += spans->length[at.taken];
        at.made += spans->grey[at.taken] != last;
        out->end[at.made - 1] = (uint32_t)at.position;
        last = out->grey[at.made - 1] = spans->grey[at.taken];
    }
    return at;
}

uint64_t lp_span_ends_from(const lp_simd *simd, const lp_spans *spans, uint32_t count,
                           uint32_t start, lp_span_ends *out) {
    lp_ends_progress at = {.position = start};
    while (at.taken < count) {
        at = simd->codecs->find_ends(spans, count, at, out);
        at = find_ends(spans, LP_MIN(at.taken + 16, count), at, out);
    }
    for (uint32_t i = 0; i < LP_END_PADDING; i++)
        (out->end + at.made)[i] = INT32_MAX;
    out->count = at.made;
    return at.position;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->find_ends = find_ends;
}
