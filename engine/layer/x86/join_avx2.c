/* Joining runs, eight at a time. */
#include <immintrin.h>

#include "engine/layer/simd.h"

/* A table of only 0 and 255 fits one register as bits, which spares a gather. */
typedef struct {
    const uint8_t *bytes;
    bool is_mask;
    __m256i bits;
} grey_table;

static grey_table load_grey_table(const uint8_t *bytes) {
    grey_table table = {.bytes = bytes, .is_mask = bytes != NULL};
    uint32_t bits[8] = {0};
    for (size_t i = 0; bytes && i < 8; i++) {
        __m256i greys = _mm256_loadu_si256((const __m256i *)bytes + i);
        __m256i mask = _mm256_cmpgt_epi8(_mm256_setzero_si256(), greys);
        table.is_mask &= _mm256_movemask_epi8(_mm256_cmpeq_epi8(greys, mask)) == -1;
        bits[i] = (uint32_t)_mm256_movemask_epi8(greys);
    }
    table.bits = _mm256_loadu_si256((const __m256i *)bits);
    return table;
}

static inline __m256i look_up(const grey_table *table, __m256i runs) {
    const __m256i low = _mm256_set1_epi32(255);
    if (table->is_mask) {
        __m256i word = _mm256_permutevar8x32_epi32(table->bits, _mm256_srli_epi32(runs, 5));
        __m256i to_sign = _mm256_andnot_si256(runs, _mm256_set1_epi32(31));
        runs = _mm256_srai_epi32(_mm256_sllv_epi32(word, to_sign), 31);
    } else if (table->bytes) {
        runs = _mm256_i32gather_epi32((const int *)table->bytes, _mm256_and_si256(runs, low), 1);
    }
    return _mm256_and_si256(runs, low);
}

static inline uint32_t signs(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

static inline __m256i nibbles(uint32_t packed) {
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return _mm256_and_si256(_mm256_srlv_epi32(_mm256_set1_epi32((int)packed), shifts),
                            _mm256_set1_epi32(7));
}

static void join_runs(lp_join_state *join) {
    uint32_t lanes[256] = {0}; /* the places of a byte's set bits, one to a nibble */
    for (uint32_t bits = 1; bits < 256; bits++)
        lanes[bits] = lanes[bits & (bits - 1)] << 4 | (uint32_t)__builtin_ctz(bits);
    const grey_table table = load_grey_table(join->table);
    const __m256i inside = _mm256_set1_epi32((int)lp_run_make(join->layer->width, 0) - 1);
    uint32_t *words = join->layer->words, y = join->y, size = join->size;
    const lp_run *from = join->from, *stop = join->stop;
    /* Eight rows' indices are stored at a time, so stop before that would reach the runs. */
    for (uint32_t height = join->layer->height; stop - from > 8 && y + 8 <= height; from += 8) {
        __m256i runs = _mm256_loadu_si256((const __m256i *)from);
        __m256i greys = look_up(&table, runs);
        __m256i next = look_up(&table, _mm256_loadu_si256((const __m256i *)(from + 1)));
        uint32_t keep = 255 ^ signs(_mm256_andnot_si256(_mm256_cmpgt_epi32(runs, inside),
                                                        _mm256_cmpeq_epi32(greys, next)));
        uint32_t kept = (uint32_t)__builtin_popcount(keep);
        runs = _mm256_or_si256(_mm256_andnot_si256(_mm256_set1_epi32(255), runs), greys);
        runs = _mm256_permutevar8x32_epi32(runs, nibbles(lanes[keep]));
        _mm256_storeu_si256((__m256i *)(words + size), runs);
        uint32_t ends = signs(_mm256_cmpgt_epi32(runs, inside)) & ((1u << kept) - 1);
        __m256i index = _mm256_add_epi32(nibbles(lanes[ends]), _mm256_set1_epi32((int)size + 1));
        _mm256_storeu_si256((__m256i *)(words + y + 1), index);
        y += (uint32_t)__builtin_popcount(ends);
        size += kept;
    }
    *join = (lp_join_state){from, stop, join->table, join->layer, y, size};
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
}
