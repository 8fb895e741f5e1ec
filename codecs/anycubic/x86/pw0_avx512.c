/* Parsing and writing pw0Img. */
#include <immintrin.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/common/simd.h"

/* In a row of bytes that could each open a two-byte run, every other one does. */
static uint64_t second_bytes(uint64_t plain, uint64_t *carry) {
    const uint64_t odd = UINT64_C(0xAAAAAAAAAAAAAAAA);
    uint64_t openers = plain & ~*carry;
    uint64_t marks = (((openers << 1) | odd) - openers) ^ odd;
    uint64_t seconds = marks ^ (plain | *carry);
    *carry = (marks & plain) >> 63;
    return seconds;
}

static __mmask64 plain_bytes(__m512i codes) {
    return _mm512_cmplt_epu8_mask(_mm512_add_epi8(codes, _mm512_set1_epi8(16)),
                                  _mm512_set1_epi8(32));
}

static void store_lengths(uint32_t *to, __m256i high, __m256i low) {
    __m512i words = _mm512_or_si512(_mm512_slli_epi16(_mm512_cvtepu8_epi16(high), 8),
                                    _mm512_cvtepu8_epi16(low));
    _mm512_storeu_si512(to, _mm512_cvtepu16_epi32(_mm512_castsi512_si256(words)));
    _mm512_storeu_si512(to + 16, _mm512_cvtepu16_epi32(_mm512_extracti64x4_epi64(words, 1)));
}

static uint32_t parse(lp_parser_state *from, lp_spans *spans) {
    const __m512i nibble = _mm512_set1_epi8(15);
    const uint8_t *at = from->at, *stop = from->end;
    uint32_t count = 0;
    uint64_t carry = 0;
    for (; stop - at >= 64 && count < LP_SPAN_BATCH; at += 64) {
        __m512i codes = _mm512_loadu_si512(at);
        uint64_t starts = ~second_bytes(plain_bytes(codes), &carry);
        __m512i first = _mm512_maskz_compress_epi8(starts, codes);
        __m512i second = _mm512_maskz_compress_epi8(starts, _mm512_loadu_si512(at + 1));
        __m512i level = _mm512_andnot_si512(nibble, first), rest = _mm512_and_si512(nibble, first);
        __mmask64 plain = plain_bytes(first);
        __m512i high = _mm512_maskz_mov_epi8(plain, rest);
        __m512i low = _mm512_mask_mov_epi8(rest, plain, second);
        _mm512_storeu_si512(spans->grey + count,
                            _mm512_or_si512(level, _mm512_srli_epi16(level, 4)));
        store_lengths(spans->length + count, _mm512_castsi512_si256(high),
                      _mm512_castsi512_si256(low));
        store_lengths(spans->length + count + 32, _mm512_extracti64x4_epi64(high, 1),
                      _mm512_extracti64x4_epi64(low, 1));
        count += (uint32_t)__builtin_popcountll(starts);
    }
    from->at = at + carry;
    return count;
}

static __m512i pick(__mmask8 plain, uint64_t if_plain, uint64_t if_grey) {
    return _mm512_mask_blend_epi64(plain, _mm512_set1_epi64((long long)if_grey),
                                   _mm512_set1_epi64((long long)if_plain));
}

/* Each span fills eight bytes with the longest runs and then its remainder, and as many of the
 * longest as it does not need are squeezed out. */
static uint8_t *put(uint8_t *to, const lp_spans *spans, uint32_t i, uint32_t count) {
    const __m512i one = _mm512_set1_epi64(1);
    const __m512i spread = _mm512_set4_epi32(0x08080808, 0x08080808, 0, 0);
    const __m512i reverse = _mm512_set4_epi32(0x08090A0B, 0x0C0D0E0F, 0x00010203, 0x04050607);
    for (; i + 8 <= count; i += 8) {
        __m512i length = _mm512_cvtepu32_epi64(_mm256_loadu_si256((const void *)&spans->length[i]));
        __m512i level = _mm512_cvtepu8_epi64(_mm_loadl_epi64((const void *)&spans->grey[i]));
        __mmask8 plain = _mm512_cmpge_epu64_mask(_mm512_sub_epi64(level, one),
                                                 _mm512_set1_epi64(LP_PW0_WHITE - 1));
        if (_mm512_cmpgt_epu64_mask(
                length, pick(plain, 4 * LP_PW0_LONGEST_PLAIN, 8 * LP_PW0_LONGEST_GREY))) {
            to = lp_pw0_put(to, spans, i, i + 8);
            continue;
        }
        __m512i inverse = pick(plain, UINT32_MAX / LP_PW0_LONGEST_PLAIN + 1,
                               UINT32_MAX / LP_PW0_LONGEST_GREY + 1);
        __m512i longest =
            _mm512_srli_epi64(_mm512_mul_epu32(_mm512_sub_epi64(length, one), inverse), 32);
        __m512i rest = _mm512_sub_epi64(
            length,
            _mm512_mul_epu32(longest, pick(plain, LP_PW0_LONGEST_PLAIN, LP_PW0_LONGEST_GREY)));
        __m512i levels = _mm512_and_si512(_mm512_shuffle_epi8(_mm512_slli_epi64(level, 4), spread),
                                          pick(plain, 0xFF00FF00FF00FF00, UINT64_MAX));
        __m512i runs = _mm512_or_si512(_mm512_or_si512(levels, rest),
                                       pick(plain, 0x0FFF0FFF0FFF0000, 0x0F0F0F0F0F0F0F00));
        __m512i bits = _mm512_sllv_epi64(_mm512_add_epi64(longest, one), pick(plain, 4, 3));
        uint64_t kept = ~_mm512_movepi8_mask(_mm512_srlv_epi64(_mm512_set1_epi8(-1), bits));
        _mm512_storeu_si512(to,
                            _mm512_maskz_compress_epi8(kept, _mm512_shuffle_epi8(runs, reverse)));
        to += __builtin_popcountll(kept);
    }
    return lp_pw0_put(to, spans, i, count);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->parse_pw0 = parse;
    simd->codecs->put_pw0 = put;
}
