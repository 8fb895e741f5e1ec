/* Intersecting two lists of gaps, a vector at a time.
 *
 * The gaps of many rows form one list, and each gap is paired with the one at the same place in the
 * other list. That holds until one gap meets two, as happens near every tip of a shape, and so
 * about once in two vectors. A branch there would be mispredicted, so each step works out by
 * arithmetic how far it got. */
#pragma once

#include "engine/layer/gaps.h"
#include "engine/layer/vector.h"

_Static_assert(LP_MAX_SIDE < (int)LP_PAST_ROW, "a row's last gap is never empty");

/* A step may read or write this many gaps past the end of a list, so lists need room for them. */
enum { LP_STEP_SLACK = LP_WORD_LANES + 1 };

typedef uint32_t lp_unsigned_words __attribute__((vector_size(LP_VECTOR_BYTES)));

/* The next gap of each list is in the same row of the result. */
typedef struct {
    const lp_gap *upper, *lower;
    lp_gap *to;
} lp_pairing;

LP_INLINE lp_halves lp_gaps_at(const lp_gap *gaps) {
    return *(const lp_halves *)gaps;
}

/* In place of each gap's end, the next gap's start. */
LP_INLINE lp_halves lp_next_starts(const lp_gap *gaps) {
    return *(const lp_halves *)((const int16_t *)gaps + 1);
}

/* A bit for each of `gaps` that reaches into the gap after its partner. After a row's last gap the
 * next start is in another row, and then the partner's own end is the greater. */
LP_INLINE uint32_t lp_gaps_meeting_next(lp_halves gaps, lp_halves partners, lp_halves next_starts) {
    return lp_words_above((lp_words)gaps, lp_join_halves((lp_halves){0} - 1,
                                                         lp_greater_halves(partners, next_starts)));
}

/* Gives what each pair has in common, and returns a bit for each that is not empty. */
LP_INLINE uint32_t lp_common_gaps(lp_halves a, lp_halves b, lp_words *gaps) {
    *gaps = lp_join_halves(lp_greater_halves(a, b), lp_lesser_halves(a, b));
    const lp_unsigned_words common = (lp_unsigned_words)*gaps;
    return lp_words_above(*gaps, (lp_words)(common << 16 | common >> 16));
}

/* Likewise, but returns how many pairs come before the first that is empty, or in which a gap meets
 * another too. Only the gap that ends last can do that, so one comparison serves both. */
LP_INLINE uint32_t lp_count_partners(const lp_gap *upper, const lp_gap *lower, lp_words *gaps) {
    const lp_halves a = lp_gaps_at(upper), b = lp_gaps_at(lower);
    const uint32_t meets_next =
        lp_gaps_meeting_next(lp_greater_halves(a, b), lp_lesser_halves(a, b),
                             lp_lesser_halves(lp_next_starts(upper), lp_next_starts(lower)));
    return (uint32_t)__builtin_ctz(~lp_common_gaps(a, b, gaps) | meets_next);
}

/* Intersects pairs up to the first in which a gap meets another too. That gap stays. */
LP_INLINE lp_pairing lp_pairing_step(lp_pairing at) {
    const lp_halves a = lp_gaps_at(at.upper), b = lp_gaps_at(at.lower);
    const uint32_t upper_stays = lp_gaps_meeting_next(a, b, lp_next_starts(at.lower));
    const uint32_t lower_stays = lp_gaps_meeting_next(b, a, lp_next_starts(at.upper));
    const uint32_t last = upper_stays | lower_stays | 1U << (LP_WORD_LANES - 1);
    const uint32_t paired = last ^ (last - 1);
    lp_words common;
    const uint32_t kept = lp_common_gaps(a, b, &common);
    lp_store_lanes(at.to, common, kept);
    return (lp_pairing){at.upper + lp_count_lanes(paired & ~upper_stays),
                        at.lower + lp_count_lanes(paired & ~lower_stays),
                        at.to + lp_count_lanes(paired & kept)};
}
