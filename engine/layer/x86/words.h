/* The steps on `lp_words` of engine/layer/vector.h, which includes this, with AVX2 or AVX-512. */
#pragma once

#ifdef __AVX512VBMI2__
LP_INLINE uint32_t lp_words_above(lp_words a, lp_words b) {
    return _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b);
}

LP_INLINE uint32_t lp_count_lanes(uint32_t lanes) {
    return lp_lanes_set((__mmask16)lanes);
}

LP_INLINE void lp_store_lanes(uint32_t *to, lp_words words, uint32_t lanes) {
    _mm512_storeu_si512(
        to, _mm512_mask_compress_epi32((__m512i)words, (__mmask16)lanes, (__m512i)words));
}

LP_INLINE lp_words lp_running_sums(lp_words words) {
    const __m512i zero = _mm512_setzero_si512();
    words += (lp_words)_mm512_alignr_epi32((__m512i)words, zero, 15);
    words += (lp_words)_mm512_alignr_epi32((__m512i)words, zero, 14);
    words += (lp_words)_mm512_alignr_epi32((__m512i)words, zero, 12);
    return words + (lp_words)_mm512_alignr_epi32((__m512i)words, zero, 8);
}

LP_INLINE lp_words lp_widen_halves(const void *from) {
    return (lp_words)_mm512_cvtepi16_epi32(_mm256_loadu_si256(from));
}

LP_INLINE lp_words lp_choose_above(lp_words a, lp_words b, lp_words chosen, lp_words other) {
    return (lp_words)_mm512_mask_mov_epi32(
        (__m512i)other, _mm512_cmpgt_epi32_mask((__m512i)a, (__m512i)b), (__m512i)chosen);
}

LP_INLINE lp_halves lp_lesser_halves(lp_halves a, lp_halves b) {
    return (lp_halves)_mm512_min_epi16((__m512i)a, (__m512i)b);
}

LP_INLINE lp_halves lp_greater_halves(lp_halves a, lp_halves b) {
    return (lp_halves)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

LP_INLINE lp_words lp_join_halves(lp_halves lower, lp_halves upper) {
    return (lp_words)_mm512_mask_mov_epi16((__m512i)lower, 0xAAAAAAAA, (__m512i)upper);
}
#else
LP_INLINE uint32_t lp_words_above(lp_words a, lp_words b) {
    return (uint32_t)_mm256_movemask_ps((__m256)(a > b));
}

LP_INLINE uint32_t lp_count_lanes(uint32_t lanes) {
    return (uint32_t)__builtin_popcount(lanes);
}

LP_INLINE void lp_store_lanes(uint32_t *to, lp_words words, uint32_t lanes) {
    __m256i places = _mm256_cvtepu8_epi32(lp_places_of_bits(lanes));
    *(lp_words *)to = (lp_words)_mm256_permutevar8x32_epi32((__m256i)words, places);
}

LP_INLINE lp_words lp_running_sums(lp_words words) {
    words += (lp_words)_mm256_slli_si256((__m256i)words, 4);
    words += (lp_words)_mm256_slli_si256((__m256i)words, 8);
    return words + __builtin_shufflevector((lp_words){0}, words, 0, 1, 2, 3, 11, 11, 11, 11);
}

LP_INLINE lp_words lp_widen_halves(const void *from) {
    return (lp_words)_mm256_cvtepi16_epi32(_mm_loadu_si128(from));
}

LP_INLINE lp_words lp_choose_above(lp_words a, lp_words b, lp_words chosen, lp_words other) {
    return (lp_words)_mm256_blendv_epi8((__m256i)other, (__m256i)chosen, (__m256i)(a > b));
}

LP_INLINE lp_halves lp_lesser_halves(lp_halves a, lp_halves b) {
    return (lp_halves)_mm256_min_epi16((__m256i)a, (__m256i)b);
}

LP_INLINE lp_halves lp_greater_halves(lp_halves a, lp_halves b) {
    return (lp_halves)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

LP_INLINE lp_words lp_join_halves(lp_halves lower, lp_halves upper) {
    return (lp_words)_mm256_blend_epi16((__m256i)lower, (__m256i)upper, 0xAA);
}
#endif
