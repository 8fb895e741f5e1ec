/* What the vector forms of `find_ends` share. They keep a span only if the next differs, so they
 * always leave the last to the plain form. They stop at an empty span, and at one so long that a
 * batch of them could overflow. */
#pragma once

#include "codecs/common/simd.h"

enum { LP_LONGEST_IN_VECTORS = 1 << 21 };

typedef lp_ends_progress lp_ends_finder(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                        lp_span_ends *out);

LP_INLINE lp_ends_progress lp_find_ends_with(lp_ends_finder *find_ends, const lp_spans *spans,
                                             uint32_t count, lp_ends_progress at,
                                             lp_span_ends *out) {
    uint32_t first = at.taken;
    /* The joined span before is taken up again if it goes on. */
    bool goes_on = at.made && out->grey[at.made - 1] == spans->grey[first];
    at.made -= goes_on;
    at = find_ends(spans, count, at, out);
    /* So is a last span that was left for the next, which may turn out to be empty. */
    if (at.taken > first ? spans->grey[at.taken - 1] == spans->grey[at.taken] : goes_on) {
        out->end[at.made] = (uint32_t)at.position;
        out->grey[at.made++] = spans->grey[at.taken];
    }
    return at;
}
