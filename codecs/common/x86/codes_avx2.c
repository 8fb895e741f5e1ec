/* Splitting codes, by the method of v128/codes_v128.c, two blocks at a time. */
#include <immintrin.h>

#include "codecs/common/simd.h"

static inline __m256i both_halves(const void *table) {
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(table));
}

static inline __m256i sizes_at(const lp_code_sizes *sizes, const uint8_t *at) {
    const __m256i nibble = _mm256_set1_epi8(15);
    __m256i first = _mm256_loadu_si256((const void *)at);
    __m256i second = _mm256_loadu_si256((const void *)(at + 1));
    __m256i index = _mm256_and_si256(_mm256_srli_epi16(first, 3), nibble);
    __m256i more = _mm256_shuffle_epi8(both_halves(sizes->second),
                                       _mm256_and_si256(_mm256_srli_epi16(second, 4), nibble));
    __m256i high =
        _mm256_add_epi8(_mm256_shuffle_epi8(both_halves(sizes->first + 16), index), more);
    return _mm256_blendv_epi8(_mm256_shuffle_epi8(both_halves(sizes->first), index), high, first);
}

/* A block is 16 bytes. Places are biased by 0x70, so that one beyond the block has its top bit set,
 * shuffles to 0, and stays as it is. */
static uint32_t split(const lp_code_sizes *restrict sizes, const uint8_t **from, const uint8_t *end,
                      lp_codes *restrict codes) {
    const __m256i lanes = _mm256_setr_epi64x(0x0706050403020100, 0x0F0E0D0C0B0A0908,
                                             0x0706050403020100, 0x0F0E0D0C0B0A0908);
    const __m256i places = _mm256_add_epi8(lanes, _mm256_set1_epi8(0x70));
    const __m128i block = _mm_set1_epi8(16);
    __m256i stays[4]; /* the top bit is set in the lanes that do not take each jump */
    for (int bit = 0; bit < 4; bit++)
        stays[bit] = _mm256_andnot_si256(_mm256_slli_epi16(lanes, 7 - bit), _mm256_set1_epi8(-128));
    __m128i entry = _mm_set1_epi8(0x70);
    const uint8_t *at = *from;
    size_t count = 0;
    for (; end - at >= 32 && count < LP_SPAN_BATCH; at += 32) {
        __m256i jumps[5] = {_mm256_add_epi8(places, sizes_at(sizes, at))};
        for (int i = 0; i < 4; i++)
            jumps[i + 1] = _mm256_max_epu8(jumps[i], _mm256_shuffle_epi8(jumps[i], jumps[i]));
        __m128i middle =
            _mm_sub_epi8(_mm_shuffle_epi8(_mm256_castsi256_si128(jumps[4]), entry), block);
        __m256i starts = _mm256_set_m128i(middle, entry);
        entry =
            _mm_sub_epi8(_mm_shuffle_epi8(_mm256_extracti128_si256(jumps[4], 1), middle), block);
        for (int i = 0; i < 4; i++)
            starts = _mm256_max_epu8(
                starts, _mm256_shuffle_epi8(jumps[i], _mm256_or_si256(starts, stays[i])));
        uint32_t inside = ~(uint32_t)_mm256_movemask_epi8(starts);
        size_t low = count + (size_t)__builtin_popcount(inside & 0xFFFF);
        for (int k = 0; k < LP_CODE_BYTES; k++) {
            __m256i bytes = _mm256_shuffle_epi8(_mm256_loadu_si256((const void *)(at + k)), starts);
            _mm_storeu_si128((void *)&codes->byte[k][count], _mm256_castsi256_si128(bytes));
            _mm_storeu_si128((void *)&codes->byte[k][low], _mm256_extracti128_si256(bytes, 1));
        }
        count += (size_t)__builtin_popcount(inside);
    }
    *from = at + (_mm_cvtsi128_si32(entry) & 15);
    return (uint32_t)count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->split_codes = split;
}
