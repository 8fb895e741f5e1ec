#include "codecs/common/simd.h"

/* Goes on to span `stop`, and joins with the stretch before. */
static lp_placed place(const lp_spans *restrict spans, uint32_t stop, lp_placed at,
                       lp_stretches *restrict out) {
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

uint64_t lp_stretches_from(const lp_simd *simd, const lp_spans *spans, uint32_t count,
                           uint32_t start, lp_stretches *out) {
    lp_placed at = {.position = start};
    while (at.taken < count) {
        at = simd->codecs->place_spans(spans, count, at, out);
        at = place(spans, LP_MIN(at.taken + 16, count), at, out);
    }
    for (uint32_t i = 0; i < LP_STRETCH_PADDING; i++)
        (out->end + at.made)[i] = INT32_MAX;
    out->count = at.made;
    return at.position;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->place_spans = place;
}
