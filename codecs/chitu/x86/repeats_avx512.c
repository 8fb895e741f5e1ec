/* Parsing level and repeat bytes. */
#include <immintrin.h>

#include "codecs/chitu/runs.h"
#include "codecs/common/x86/sums.h"

static __m256i greys_of(__m256i codes) {
    __mmask32 white =
        _mm256_cmpge_epu8_mask(codes, _mm256_set1_epi8((char)(0x80 | LP_REPEATS_WHITE)));
    __m256i greys = _mm256_or_si256(_mm256_add_epi8(codes, codes),
                                    _mm256_and_si256(codes, _mm256_set1_epi8(1)));
    return _mm256_mask_set1_epi8(greys, white, -1);
}

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const uint8_t *at = from->at, *end = from->end;
    uint8_t grey = from->grey;
    uint32_t count = 0;
    for (; end - at >= 32 && count < LP_SPAN_BATCH; at += 32) {
        __m256i codes = _mm256_loadu_si256((const void *)at);
        uint32_t levels = (uint32_t)_mm256_movemask_epi8(codes), starts = levels | 1;
        __m256i greys = _mm256_mask_set1_epi8(greys_of(codes), starts ^ levels, (char)grey);
        lp_sum_groups(spans->length + count, _mm256_mask_set1_epi8(codes, levels, 1),
                      levels >> 1 | 1U << 31);
        _mm256_storeu_si256((void *)(spans->grey + count),
                            _mm256_maskz_compress_epi8(starts, greys));
        count += (uint32_t)__builtin_popcount(starts);
        grey = spans->grey[count - 1];
    }
    *from = (lp_parser_state){at, end, grey};
    return count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->parse_repeats = parse;
}
