/* Joining runs, and indexing their rows, eight at a time. */
#include "engine/layer/vector.h"

typedef enum { GREYS_STAY, THRESHOLD, MASK_TABLE, ANY_TABLE } table_form;

typedef struct {
    const uint8_t *bytes;
    __m256i last_black; /* of a threshold */
    __m256i bits;       /* a table of only 0 and 255 fits one register, which spares a gather */
} grey_table;

static table_form load_table(const lp_join_state *join, grey_table *table) {
    *table =
        (grey_table){.bytes = join->table, .last_black = _mm256_set1_epi32(join->threshold - 1)};
    if (!join->table || join->threshold >= 0)
        return join->table ? THRESHOLD : GREYS_STAY;
    bool is_mask = true;
    uint32_t bits[8];
    for (size_t i = 0; i < 8; i++) {
        __m256i greys = _mm256_loadu_si256((const __m256i *)join->table + i);
        __m256i mask = _mm256_cmpgt_epi8(_mm256_setzero_si256(), greys);
        is_mask &= _mm256_movemask_epi8(_mm256_cmpeq_epi8(greys, mask)) == -1;
        bits[i] = (uint32_t)_mm256_movemask_epi8(greys);
    }
    table->bits = _mm256_loadu_si256((const __m256i *)bits);
    return is_mask ? MASK_TABLE : ANY_TABLE;
}

/* The new greys. Where they can only be black or white, they fill their lanes. */
LP_INLINE __m256i look_up(table_form form, const grey_table *table, __m256i runs) {
    const __m256i low = _mm256_set1_epi32(255), greys = _mm256_and_si256(runs, low);
    if (form == THRESHOLD)
        return _mm256_cmpgt_epi32(greys, table->last_black);
    if (form == MASK_TABLE) {
        __m256i word = _mm256_permutevar8x32_epi32(table->bits, _mm256_srli_epi32(runs, 5));
        __m256i to_sign = _mm256_andnot_si256(runs, _mm256_set1_epi32(31));
        return _mm256_srai_epi32(_mm256_sllv_epi32(word, to_sign), 31);
    }
    if (form == ANY_TABLE)
        return _mm256_and_si256(_mm256_i32gather_epi32((const int *)table->bytes, greys, 1), low);
    return greys;
}

static inline uint32_t signs(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

LP_INLINE void keep_runs(lp_join_state *join, table_form form, const grey_table *table) {
    const __m256i row_end = _mm256_set1_epi32((int)lp_run_make(join->layer->width, 0));
    const __m256i low = _mm256_set1_epi32(255);
    const lp_run *from = join->from, *last = join->stop - 9;
    lp_run *to = join->layer->words + join->size;
#pragma GCC unroll 2
    for (; from <= last; from += 8) {
        __m256i runs = _mm256_loadu_si256((const __m256i *)from);
        __m256i greys = look_up(form, table, runs);
        __m256i next = look_up(form, table, _mm256_loadu_si256((const __m256i *)(from + 1)));
        uint32_t kept = 255 ^ signs(_mm256_and_si256(_mm256_cmpgt_epi32(row_end, runs),
                                                     _mm256_cmpeq_epi32(greys, next)));
        if (form != GREYS_STAY)
            runs = _mm256_blendv_epi8(runs, greys, low);
        __m256i places = _mm256_cvtepu8_epi32(lp_places_of_bits(kept));
        _mm256_storeu_si256((__m256i *)to, _mm256_permutevar8x32_epi32(runs, places));
        to += __builtin_popcount(kept);
    }
    join->from = from;
    join->size = (uint32_t)(to - join->layer->words);
}

static void join_runs(lp_join_state *join) {
    if (join->stop - join->from < 9)
        return;
    grey_table table;
    table_form form = load_table(join, &table);
    if (form == GREYS_STAY)
        keep_runs(join, GREYS_STAY, &table);
    else if (form == THRESHOLD)
        keep_runs(join, THRESHOLD, &table);
    else if (form == MASK_TABLE)
        keep_runs(join, MASK_TABLE, &table);
    else
        keep_runs(join, ANY_TABLE, &table);
}

static void index_rows(lp_layer *layer, uint32_t y, uint32_t stop, uint32_t row_end) {
    const __m256i inside = _mm256_set1_epi32((int)row_end - 1);
    uint32_t *words = layer->words, at = words[y], *next = words + y + 1;
    __m256i after = _mm256_set1_epi32((int)at + 1);
    /* Eight rows' indices are stored at a time, so stop before that would reach the runs. */
    for (const uint32_t *end = words + words[0]; at + 16 <= stop && end - next >= 16; at += 16)
        for (const uint32_t *runs = words + at; runs < words + at + 16; runs += 8) {
            uint32_t ends =
                signs(_mm256_cmpgt_epi32(_mm256_loadu_si256((const __m256i *)runs), inside));
            __m256i places = _mm256_cvtepu8_epi32(lp_places_of_bits(ends));
            _mm256_storeu_si256((__m256i *)next, _mm256_add_epi32(places, after));
            next += __builtin_popcount(ends);
            after = _mm256_add_epi32(after, _mm256_set1_epi32(8));
        }
    lp_index_rows_from(layer, (uint32_t)(next - words) - 1, at, stop, row_end);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
    simd->index_rows = index_rows;
}
