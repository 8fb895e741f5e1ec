/* Parsing one-bit planes. */
#include <immintrin.h>

#include "codecs/common/simd.h"
#include "codecs/common/x86/sums.h"

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const uint8_t *at = from->at, *end = from->end;
    uint32_t count = 0;
    for (; end - at >= 32 && count < LP_SPAN_BATCH; at += 32) {
        __m256i codes = _mm256_loadu_si256((const void *)at);
        uint32_t lit = (uint32_t)_mm256_movemask_epi8(codes), ends = (lit ^ lit >> 1) | 1U << 31;
        lp_sum_groups(spans->length + count, _mm256_and_si256(codes, _mm256_set1_epi8(0x7F)), ends);
        _mm256_storeu_si256((void *)(spans->grey + count),
                            _mm256_maskz_set1_epi8(_pext_u32(lit, ends), 1));
        count += (uint32_t)__builtin_popcount(ends);
    }
    from->at = at;
    return count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->parse_plane = parse;
}
