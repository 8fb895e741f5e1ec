/* Turning a tile's changes of grey into pixels, and its pixels into runs. */
#include <immintrin.h>

#include "engine/layer/vector.h"
#include "ops/simd.h"

/* Where `to` has a bit, that byte gets the last one of the `block` bytes that precede its own. */
static __m512i last_before(__m512i bytes, int block, uint64_t to) {
    const int64_t each = 0x0808080808080808;
    __m512i starts =
        _mm512_setr_epi64(0, each, 2 * each, 3 * each, 4 * each, 5 * each, 6 * each, 7 * each);
    __m512i places = _mm512_sub_epi8(starts & _mm512_set1_epi8((char)-block), _mm512_set1_epi8(1));
    return _mm512_maskz_permutexvar_epi8(to, places, bytes);
}

static void fill_rows(uint8_t *pixels, size_t count, size_t rows) {
    for (; rows > 0; rows--, pixels += count) {
        __m512i before = _mm512_setzero_si512();
        for (size_t at = 0; at < count; at += sizeof before) {
            __m512i own = _mm512_loadu_si512(pixels + at);
            own ^= _mm512_slli_epi64(own, 8);
            own ^= _mm512_slli_epi64(own, 16);
            own ^= _mm512_slli_epi64(own, 32);
            own ^= last_before(own, 8, 0xFF00FF00FF00FF00);
            own ^= last_before(own, 16, 0xFFFF0000FFFF0000);
            own ^= last_before(own, 32, 0xFFFFFFFF00000000);
            _mm512_storeu_si512(pixels + at, own ^ before);
            before ^= _mm512_permutexvar_epi8(_mm512_set1_epi8(63), own);
        }
    }
}

static uint32_t compact_row(const uint8_t *pixels, uint32_t count, const lp_run *ends,
                            lp_run *runs) {
    uint32_t written = 0;
    for (uint32_t at = 0; at < count; at += 64) {
        uint64_t bits = lp_differences(pixels + at, pixels + at + 1) & lp_first_bits(count - at);
        for (uint32_t i = at; i < at + 64; i += 16, bits >>= 16) {
            __m512i greys = _mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)(pixels + i)));
            __m512i all = _mm512_or_si512(greys, _mm512_loadu_si512(ends + i));
            _mm512_storeu_si512(runs + written,
                                _mm512_mask_compress_epi32(all, (__mmask16)bits, all));
            written += lp_lanes_set((__mmask16)bits);
        }
    }
    return written;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->fill_rows = fill_rows;
    simd->ops->compact_row = compact_row;
}
