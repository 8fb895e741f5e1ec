/* For AVX-512 parsers of the codings in which many bytes add up to one run. */
#pragma once

#include <immintrin.h>
#include <stdint.h>

/* Stores the sums of 32 counts, in groups that close at each bit of `ends`; bit 31 must be set. */
static inline void lp_sum_groups(uint32_t *lengths, __m256i counts, uint32_t ends) {
    const __m512i lane =
        _mm512_set_epi16(31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13,
                         12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    __m512i sums = _mm512_cvtepu8_epi16(counts);
    for (short step = 1; step < 32; step *= 2) {
        __m512i before = _mm512_sub_epi16(lane, _mm512_set1_epi16(step));
        sums = _mm512_add_epi16(sums, _mm512_maskz_permutexvar_epi16(~0U << step, before, sums));
    }
    sums = _mm512_maskz_compress_epi16(ends, sums);
    __m512i previous = _mm512_sub_epi16(lane, _mm512_set1_epi16(1));
    sums = _mm512_sub_epi16(sums, _mm512_maskz_permutexvar_epi16(~1U, previous, sums));
    _mm512_storeu_si512(lengths, _mm512_cvtepu16_epi32(_mm512_castsi512_si256(sums)));
    _mm512_storeu_si512(lengths + 16, _mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(sums, 1)));
}
