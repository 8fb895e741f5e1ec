/* The loops of the sink and the cursor, 16 spans at a time. */
#include "codecs/common/vector_ends.h"
#include "engine/layer/v128/steps.h"

typedef uint32_t lengths __attribute__((vector_size(16), aligned(4), may_alias));

/* Whether none of the 16 is empty or too long. */
LP_INLINE bool are_usual(const uint32_t *length) {
    lengths all = {0};
#pragma GCC unroll 4
    for (size_t i = 0; i < 16; i += 4)
        all |= *(const lengths *)(length + i) - 1;
    return lp_word_signs((lp_i32x4)(all / LP_LONGEST_IN_VECTORS == 0)) == 15;
}

/* Where four spans end. `before` has the end of the last one in each lane, and is moved on. */
LP_INLINE lp_i32x4 add_up(const uint32_t *length, lengths *before) {
    lengths sums = *(const lengths *)length;
    sums += (lengths)LP_BYTES_UP(sums, 4);
    sums += (lengths)LP_BYTES_UP(sums, 8);
    sums += *before;
    *before = __builtin_shufflevector(sums, sums, 3, 3, 3, 3);
    return (lp_i32x4)sums;
}

static lp_ends_progress find_in_blocks(const lp_spans *restrict spans, uint32_t count,
                                       lp_ends_progress at, lp_span_ends *restrict out) {
    lengths before = (lengths){0} + (uint32_t)at.position;
    size_t taken = at.taken, made = at.made;
    for (; taken + 16 < count && are_usual(spans->length + taken); taken += 16) {
        const uint32_t *length = spans->length + taken;
        lp_u8x16 greys = LP_BYTES_AT(spans->grey + taken);
        uint32_t joined = lp_byte_signs((lp_u8x16)(greys == LP_BYTES_AT(spans->grey + taken + 1)));
        if (!joined) { /* as in most files */
            LP_BYTES_AT(out->grey + made) = greys;
#pragma GCC unroll 4
            for (size_t i = 0; i < 16; i += 4, made += 4)
                LP_WORDS_AT(out->end + made) = add_up(length + i, &before);
            continue;
        }
#pragma GCC unroll 4
        for (uint32_t i = 0; i < 16; i += 4) {
            uint32_t kept = ~joined >> i & 15;
            lengths places = {lp_chosen_bytes(kept) + 0x01010101 * i};
            LP_BYTES_AT(out->grey + made) = lp_pick_bytes(greys, (lp_u8x16)places);
            LP_WORDS_AT(out->end + made) = lp_chosen_words(add_up(length + i, &before), kept);
            made += lp_count_lanes(kept);
        }
    }
    uint32_t moved = before[0] - (uint32_t)at.position;
    return (lp_ends_progress){(uint32_t)taken, (uint32_t)made, at.position + moved};
}

static lp_ends_progress find_ends(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                  lp_span_ends *out) {
    return lp_find_ends_with(find_in_blocks, spans, count, at, out);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->find_ends = find_ends;
}
