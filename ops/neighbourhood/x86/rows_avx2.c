/* Turning a tile's changes of grey into pixels. */
#include <immintrin.h>

#include "ops/simd.h"

static void fill_rows(uint8_t *pixels, size_t count, size_t rows) {
    for (; rows > 0; rows--, pixels += count) {
        __m256i before = _mm256_setzero_si256();
        for (size_t at = 0; at < count; at += sizeof before) {
            __m256i own = _mm256_loadu_si256((const __m256i *)(pixels + at));
            own ^= _mm256_slli_epi64(own, 8);
            own ^= _mm256_slli_epi64(own, 16);
            own ^= _mm256_slli_epi64(own, 32);
            own ^= _mm256_shuffle_epi8(
                own, _mm256_setr_epi64x(-1, 0x0707070707070707, -1, 0x0707070707070707));
            __m256i halves = _mm256_shuffle_epi8(own, _mm256_set1_epi8(15));
            own ^= _mm256_permute2x128_si256(halves, halves, 0x08);
            _mm256_storeu_si256((__m256i *)(pixels + at), own ^ before);
            before ^= halves ^ _mm256_permute2x128_si256(halves, halves, 0x01);
        }
    }
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->fill_rows = fill_rows;
}
