/* Splitting codes, in the way that codes_avx2.c describes, and packing them. */
#include <immintrin.h>

#include "codecs/common/simd.h"

static inline __m512i lane_numbers(void) {
    return _mm512_set_epi64(0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928,
                            0x2726252423222120, 0x1F1E1D1C1B1A1918, 0x1716151413121110,
                            0x0F0E0D0C0B0A0908, 0x0706050403020100);
}

/* A block is as many bytes as leave every jump inside the vector. Places beyond it jump nowhere. */
LP_INLINE uint32_t split_blocks(const lp_code_sizes *sizes, bool has_second, const uint8_t **from,
                                const uint8_t *end, lp_codes *codes) {
    enum { BLOCK = 64 - LP_CODE_BYTES };
    static const __mmask64 takes[6] = {0xAAAAAAAAAAAAAAAA, 0xCCCCCCCCCCCCCCCC, 0xF0F0F0F0F0F0F0F0,
                                       0xFF00FF00FF00FF00, 0xFFFF0000FFFF0000, 0xFFFFFFFF00000000};
    const __m512i lanes = lane_numbers(), block = _mm512_set1_epi8(BLOCK);
    const __m512i first = _mm512_broadcast_i64x4(_mm256_loadu_si256((const void *)sizes->first));
    const __m512i second = _mm512_broadcast_i32x4(_mm_loadu_si128((const void *)sizes->second));
    __m512i entry = _mm512_setzero_si512();
    const uint8_t *at = *from;
    size_t count = 0;
    for (; end - at >= BLOCK && count < LP_SPAN_BATCH; at += BLOCK) {
        __m512i bytes = _mm512_loadu_si512(at);
        __m512i size = _mm512_permutexvar_epi8(_mm512_srli_epi16(bytes, 3), first);
        if (has_second) {
            __m512i more =
                _mm512_permutexvar_epi8(_mm512_srli_epi16(_mm512_loadu_si512(at + 1), 4), second);
            size = _mm512_mask_add_epi8(size, _mm512_movepi8_mask(bytes), size, more);
        }
        __m512i jump = _mm512_mask_add_epi8(lanes, (UINT64_C(1) << BLOCK) - 1, lanes, size);
        __m512i starts = entry;
        for (int i = 0; i < 6; i++) {
            starts = _mm512_mask_permutexvar_epi8(starts, takes[i], starts, jump);
            jump = _mm512_permutexvar_epi8(jump, jump);
        }
        entry = _mm512_permutexvar_epi8(entry, _mm512_sub_epi8(jump, block));
        for (int k = 0; k < LP_CODE_BYTES; k++)
            _mm512_storeu_si512(
                &codes->byte[k][count],
                _mm512_permutexvar_epi8(_mm512_add_epi8(starts, _mm512_set1_epi8((char)k)), bytes));
        count += (size_t)__builtin_popcountll(_mm512_cmplt_epu8_mask(starts, block));
    }
    *from = at + (_mm_cvtsi128_si32(_mm512_castsi512_si128(entry)) & 255);
    return (uint32_t)count;
}

static uint32_t split(const lp_code_sizes *sizes, const uint8_t **from, const uint8_t *end,
                      lp_codes *codes) {
    __m128i second = _mm_loadu_si128((const void *)sizes->second);
    return _mm_testz_si128(second, second) ? split_blocks(sizes, false, from, end, codes)
                                           : split_blocks(sizes, true, from, end, codes);
}

static uint8_t *pack(const lp_code_words *words, uint32_t count, uint8_t *to) {
    for (uint32_t i = 0; i < count; i += 16) {
        __mmask16 present = (__mmask16)_bzhi_u32(0xFFFF, LP_MIN(count - i, 16));
        __m512i bits = _mm512_maskz_slli_epi32(present, _mm512_load_si512(&words->size[i]), 3);
        __mmask64 kept = _mm512_testn_epi8_mask(_mm512_sllv_epi32(_mm512_set1_epi8(-1), bits),
                                                _mm512_set1_epi8(-1));
        __m512i codes = _mm512_load_si512(&words->word[i]);
        _mm512_storeu_si512(to, _mm512_mask_compress_epi8(codes, kept, codes));
        to += __builtin_popcountll(kept);
    }
    return to;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->split_codes = split;
    simd->codecs->pack_codes = pack;
}
