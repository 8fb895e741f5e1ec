/* The loops of the sink and the cursor. */
#include <immintrin.h>

#include "codecs/common/vector_ends.h"
#include "engine/layer/vector.h"

static lp_ends_progress find_in_blocks(const lp_spans *restrict spans, uint32_t count,
                                       lp_ends_progress at, lp_span_ends *restrict out) {
    const __m512i zero = _mm512_setzero_si512();
    __m512i before = _mm512_set1_epi32((int)at.position);
    size_t taken = at.taken, made = at.made;
    for (; taken + 16 < count; taken += 16) {
        __m512i sums = _mm512_loadu_si512(&spans->length[taken]);
        if (_mm512_test_epi32_mask(_mm512_add_epi32(sums, _mm512_set1_epi32(-1)),
                                   _mm512_set1_epi32(-LP_LONGEST_IN_VECTORS)))
            break;
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 15));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 14));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 12));
        sums = _mm512_add_epi32(sums, _mm512_alignr_epi32(sums, zero, 8));
        __m512i ends = _mm512_add_epi32(sums, before);
        before = _mm512_add_epi32(before, _mm512_permutexvar_epi32(_mm512_set1_epi32(15), sums));
        __m128i greys = _mm_loadu_si128((const void *)&spans->grey[taken]);
        __mmask16 kept =
            _mm_cmpneq_epi8_mask(greys, _mm_loadu_si128((const void *)&spans->grey[taken + 1]));
        _mm512_storeu_si512(&out->end[made], _mm512_mask_compress_epi32(ends, kept, ends));
        _mm_storeu_si128((void *)&out->grey[made], _mm_mask_compress_epi8(greys, kept, greys));
        made += lp_lanes_set(kept);
    }
    uint32_t moved = (uint32_t)_mm512_cvtsi512_si32(before) - (uint32_t)at.position;
    return (lp_ends_progress){(uint32_t)taken, (uint32_t)made, at.position + moved};
}

LP_INLINE size_t copy(const lp_span_ends *from, size_t first, uint32_t row_start, uint32_t row_end,
                      lp_run *to) {
    const __m512i start = _mm512_set1_epi32((int)row_start), end = _mm512_set1_epi32((int)row_end);
    for (size_t count = 0;; count += 32) {
        uint32_t beyond = 0;
        for (size_t i = count; i < count + 32; i += 16) {
            __m512i ends = _mm512_loadu_si512(&from->end[first + i]);
            __m512i greys =
                _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)&from->grey[first + i]));
            __m512i columns = _mm512_slli_epi32(_mm512_sub_epi32(ends, start), 8);
            _mm512_storeu_si512(to + i, _mm512_or_si512(columns, greys));
            beyond |= (uint32_t)_mm512_cmpge_epu32_mask(ends, end) << (i - count);
        }
        if (beyond)
            return count + (size_t)__builtin_ctz(beyond);
    }
}

static lp_ends_progress find_ends(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                  lp_span_ends *out) {
    return lp_find_ends_with(find_in_blocks, spans, count, at, out);
}

static void cut_rows(lp_sink *sink, const lp_span_ends *from) {
    lp_cut_rows_with(copy, sink, from);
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
    simd->codecs->cut_rows = cut_rows;
    simd->codecs->map_greys = map_greys;
}
