/* The steps of engine/layer/vector.h, which includes this, with SSE, AVX2 or AVX-512. */
#pragma once

#include <immintrin.h>

static inline lp_simd_level lp_processor_level(void) {
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
        __builtin_cpu_supports("avx512vl"))
        return LP_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return LP_AVX2;
    return __builtin_cpu_supports("sse4.1") ? LP_V128 : LP_PLAIN;
}

LP_INLINE uint32_t lp_byte_signs(lp_u8x16 bytes) {
    return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
}

LP_INLINE uint32_t lp_word_signs(lp_i32x4 words) {
    return (uint32_t)_mm_movemask_ps((__m128)words);
}

#ifdef __SSE4_1__
/* The shuffle gives 0 only for a place whose top bit is set. */
LP_INLINE lp_u8x16 lp_pick_bytes(lp_u8x16 table, lp_u8x16 places) {
    return (lp_u8x16)_mm_shuffle_epi8((__m128i)table,
                                      _mm_adds_epu8((__m128i)places, _mm_set1_epi8(0x70)));
}

LP_INLINE lp_u8x16 lp_greater_bytes(lp_u8x16 a, lp_u8x16 b) {
    return (lp_u8x16)_mm_max_epu8((__m128i)a, (__m128i)b);
}
#endif

#ifdef __AVX2__
#define LP_WIDE_VECTORS
#ifdef __AVX512VBMI2__
enum { LP_VECTOR_BYTES = 64 };
#define LP_EQUAL_BYTES(a, b) _mm512_cmpeq_epi8_mask(a, b)
#else
enum { LP_VECTOR_BYTES = 32 };
#define LP_EQUAL_BYTES(a, b) (uint32_t) _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b))
#endif

LP_INLINE uint64_t lp_differences(const uint8_t *a, const uint8_t *b) {
    typedef long long vector __attribute__((vector_size(LP_VECTOR_BYTES), aligned(1), may_alias));
    uint64_t same = 0;
    for (int i = 0; i < 64; i += LP_VECTOR_BYTES)
        same |= (uint64_t)LP_EQUAL_BYTES(*(const vector *)(a + i), *(const vector *)(b + i)) << i;
    return ~same;
}

LP_INLINE uint32_t lp_lanes_before_negative(const lp_run_lanes *lanes) {
    int signs = _mm256_movemask_ps((__m256)*lanes);
    return (uint32_t)__builtin_ctz((uint32_t)signs | 1U << LP_RUN_LANES);
}

/* The places of a byte's set bits in order, one to a byte. The table is built a bit at a time, from
 * the highest: a set bit puts its place before those of the higher ones. */
LP_INLINE __m128i lp_places_of_bits(uint32_t bits) {
#define LP_PLACES_0(above) (above), (above) << 8
#define LP_PLACES_1(above) LP_PLACES_0(above), LP_PLACES_0((above) << 8 | 1)
#define LP_PLACES_2(above) LP_PLACES_1(above), LP_PLACES_1((above) << 8 | 2)
#define LP_PLACES_3(above) LP_PLACES_2(above), LP_PLACES_2((above) << 8 | 3)
#define LP_PLACES_4(above) LP_PLACES_3(above), LP_PLACES_3((above) << 8 | 4)
#define LP_PLACES_5(above) LP_PLACES_4(above), LP_PLACES_4((above) << 8 | 5)
#define LP_PLACES_6(above) LP_PLACES_5(above), LP_PLACES_5((above) << 8 | 6)
    static const uint64_t places[256] = {LP_PLACES_6(UINT64_C(0)), LP_PLACES_6(UINT64_C(7))};
    return _mm_loadl_epi64((const __m128i *)&places[bits]);
}
#endif

#ifdef __AVX512VBMI2__
/* A mask as a number. When GCC 12 widens such a mask on the stack, it leaves the upper half as it
 * finds it; the empty asm keeps it from dropping the `&` that clears that half. */
LP_INLINE uint64_t lp_lane_bits(__mmask16 mask) {
    uint32_t widened = mask;
    __asm__("" : "+r"(widened));
    return widened & 0xFFFF;
}

LP_INLINE uint32_t lp_lanes_set(__mmask16 mask) {
    return (uint32_t)__builtin_popcountll(lp_lane_bits(mask));
}

#define LP_OWN_MAKE_RUNS
LP_INLINE void lp_make_32_runs(lp_run *to, const uint32_t *ends, const uint8_t *greys,
                               uint32_t origin) {
    for (size_t i = 0; i < 32; i += 16) {
        __m512i columns =
            _mm512_sub_epi32(_mm512_loadu_si512(ends + i), _mm512_set1_epi32((int)origin));
        __m512i grey = _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)(greys + i)));
        _mm512_storeu_si512(to + i, _mm512_or_si512(_mm512_slli_epi32(columns, 8), grey));
    }
}

#define LP_OWN_COLLECT_RUNS
LP_INLINE lp_run *lp_collect_runs(lp_run *next, const uint8_t *samples, uint64_t ends, uint32_t x,
                                  uint32_t channels) {
    uint8_t pixel_of[64]; /* the compiler makes it a constant */
#pragma GCC unroll 64
    for (uint32_t i = 0; i < 64; i++)
        pixel_of[i] = (uint8_t)(i / channels);
    __m512i pixels = _mm512_maskz_compress_epi8(ends, _mm512_loadu_si512(pixel_of));
    __m512i greys = _mm512_maskz_compress_epi8(ends, _mm512_loadu_si512(samples));
    lp_run *stop = next + __builtin_popcountll(ends);
    do {
        __m512i columns = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(pixels)),
                                           _mm512_set1_epi32((int)x + 1));
        __m512i grey = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(greys));
        _mm512_storeu_si512(next, _mm512_or_si512(_mm512_slli_epi32(columns, 8), grey));
        pixels = _mm512_alignr_epi32(pixels, pixels, 4);
        greys = _mm512_alignr_epi32(greys, greys, 4);
        next += 16;
    } while (next < stop);
    return stop;
}
#endif
