/* The loops of the sink and the cursor. */
#include <immintrin.h>

#include "codecs/common/vector_ends.h"
#include "engine/layer/vector.h"

/* Counts the lengths, up to `most`, before the first that vectors cannot take. Clears the rest. */
LP_INLINE uint32_t keep_usable(__m512i lengths[4], uint32_t most) {
    uint64_t stops = ~lp_first_bits(most);
    for (int i = 0; i < 4; i++) {
        __m512i below = _mm512_add_epi32(lengths[i], _mm512_set1_epi32(-1));
        stops |=
            lp_lane_bits(_mm512_test_epi32_mask(below, _mm512_set1_epi32(-LP_LONGEST_IN_VECTORS)))
            << 16 * i;
    }
    uint32_t count = (uint32_t)_tzcnt_u64(stops);
    for (int i = 0; i < 4; i++)
        lengths[i] =
            _mm512_maskz_mov_epi32((__mmask16)(lp_first_bits(count) >> 16 * i), lengths[i]);
    return count;
}

/* Takes 64 spans at a time, and loads them all before it stores any, for the reason that
 * engine/layer/x86/join_avx512.c gives. */
static lp_ends_progress find_in_blocks(const lp_spans *restrict spans, uint32_t count,
                                       lp_ends_progress at, lp_span_ends *restrict out) {
    const __m512i zero = _mm512_setzero_si512(), last_lane = _mm512_set1_epi32(15);
    __m512i before = _mm512_set1_epi32((int)at.position);
    size_t taken = at.taken, made = at.made;
    for (uint32_t usable = 64; usable == 64 && taken + 1 < count; taken += usable) {
        __m512i lengths[4], below = zero;
        for (size_t i = 0; i < 4; i++) {
            lengths[i] = _mm512_loadu_si512(&spans->length[taken + 16 * i]);
            below = _mm512_or_si512(below, _mm512_add_epi32(lengths[i], _mm512_set1_epi32(-1)));
        }
        uint64_t kept = lp_differences(&spans->grey[taken], &spans->grey[taken + 1]);
        if (taken + 64 >= count ||
            _mm512_test_epi32_mask(below, _mm512_set1_epi32(-LP_LONGEST_IN_VECTORS))) {
            usable = keep_usable(lengths, count - 1 - (uint32_t)taken);
            kept &= lp_first_bits(usable);
        }
        __m512i greys = _mm512_loadu_si512(&spans->grey[taken]);
        _mm512_storeu_si512(&out->grey[made], _mm512_mask_compress_epi8(greys, kept, greys));
        for (size_t i = 0; i < 4; i++, kept >>= 16) {
            __m512i sums = lengths[i];
            sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
            sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
            sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
            sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
            __m512i ends = _mm512_add_epi32(sums, before);
            before = _mm512_add_epi32(before, _mm512_permutexvar_epi32(last_lane, sums));
            _mm512_storeu_si512(&out->end[made],
                                _mm512_mask_compress_epi32(ends, (__mmask16)kept, ends));
            made += (size_t)__builtin_popcountll(kept & 0xFFFF);
        }
    }
    uint32_t moved = (uint32_t)_mm512_cvtsi512_si32(before) - (uint32_t)at.position;
    return (lp_ends_progress){(uint32_t)taken, (uint32_t)made, at.position + moved};
}

static lp_ends_progress find_ends(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                  lp_span_ends *out) {
    return lp_find_ends_with(find_in_blocks, spans, count, at, out);
}

static void map_greys(const uint8_t *levels, uint8_t *greys, size_t count) {
    __m512i table[4];
    for (int i = 0; i < 4; i++)
        table[i] = _mm512_loadu_si512(levels + 64 * i);
    for (size_t i = 0; i < count; i += 64) {
        __m512i own = _mm512_loadu_si512(greys + i);
        __m512i dark = _mm512_permutex2var_epi8(table[0], own, table[1]);
        __m512i bright = _mm512_permutex2var_epi8(table[2], own, table[3]);
        _mm512_storeu_si512(greys + i,
                            _mm512_mask_blend_epi8(_mm512_movepi8_mask(own), dark, bright));
    }
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->find_ends = find_ends;
    simd->codecs->map_greys = map_greys;
}
