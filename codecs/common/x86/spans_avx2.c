/* The loops of the sink and the cursor. */
#include <immintrin.h>

#include "codecs/common/vector_ends.h"
#include "engine/layer/vector.h"

static lp_ends_progress find_in_blocks(const lp_spans *restrict spans, uint32_t count,
                                       lp_ends_progress at, lp_span_ends *restrict out) {
    __m256i before = _mm256_set1_epi32((int)at.position);
    size_t taken = at.taken, made = at.made;
    for (; taken + 8 < count; taken += 8) {
        __m256i sums = _mm256_loadu_si256((const void *)&spans->length[taken]);
        if (!_mm256_testz_si256(_mm256_add_epi32(sums, _mm256_set1_epi32(-1)),
                                _mm256_set1_epi32(-LP_LONGEST_IN_VECTORS)))
            break;
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 4));
        sums = _mm256_add_epi32(sums, _mm256_slli_si256(sums, 8));
        __m256i halves = _mm256_shuffle_epi32(sums, 0xFF);
        sums = _mm256_add_epi32(sums, _mm256_permute2x128_si256(halves, halves, 0x08));
        __m256i ends = _mm256_add_epi32(sums, before);
        before = _mm256_add_epi32(before, _mm256_permutevar8x32_epi32(sums, _mm256_set1_epi32(7)));
        __m128i greys = _mm_loadl_epi64((const void *)&spans->grey[taken]);
        __m128i next = _mm_loadl_epi64((const void *)&spans->grey[taken + 1]);
        uint32_t kept = ~(uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(greys, next)) & 255;
        __m128i order = lp_places_of_bits(kept);
        _mm256_storeu_si256((void *)&out->end[made],
                            _mm256_permutevar8x32_epi32(ends, _mm256_cvtepu8_epi32(order)));
        _mm_storel_epi64((void *)&out->grey[made], _mm_shuffle_epi8(greys, order));
        made += (size_t)__builtin_popcount(kept);
    }
    uint32_t moved = (uint32_t)_mm256_cvtsi256_si32(before) - (uint32_t)at.position;
    return (lp_ends_progress){(uint32_t)taken, (uint32_t)made, at.position + moved};
}

static lp_ends_progress find_ends(const lp_spans *spans, uint32_t count, lp_ends_progress at,
                                  lp_span_ends *out) {
    return lp_find_ends_with(find_in_blocks, spans, count, at, out);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->find_ends = find_ends;
}
