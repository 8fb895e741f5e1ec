#include "engine/layer/join.h"

#ifdef LP_X86
#include <immintrin.h>
#endif

/* A run is kept if it ends its row, or if the next has another grey. Each version below takes as
 * many runs as suits it, and leaves the rest to the scalar one. */
typedef struct {
    const lp_run *from, *stop;
    const uint8_t *table;
    lp_layer *layer;
    uint32_t y, size; /* the row being written, and the words in use */
} joiner;

static void join_scalar(joiner *join) {
    uint32_t *words = join->layer->words, y = join->y, size = join->size;
    const lp_run row_end = lp_run_make(join->layer->width, 0);
    const uint8_t *table = join->table;
    uint32_t previous = 256;
    for (const lp_run *from = join->from; from < join->stop; from++) {
        lp_run run = *from;
        uint32_t grey = table ? table[lp_run_grey(run)] : lp_run_grey(run);
        size += grey != previous;
        words[size - 1] = lp_run_make(lp_run_end(run), grey);
        words[y + 1] = size;
        y += run >= row_end;
        previous = grey | (uint32_t)(run >= row_end) << 8;
    }
    join->size = size;
}

#ifdef LP_X86

/* A table of only 0 and 255 fits one register as bits, which spares a gather. */
typedef struct {
    const uint8_t *bytes;
    bool is_mask;
    __m256i bits;
} table_avx2;

LP_TARGET_AVX2 static table_avx2 load_table_avx2(const uint8_t *bytes) {
    table_avx2 table = {.bytes = bytes, .is_mask = bytes != NULL};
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

LP_TARGET_AVX2 static inline __m256i greys_avx2(const table_avx2 *table, __m256i runs) {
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

LP_TARGET_AVX2 static inline uint32_t signs_avx2(__m256i lanes) {
    return (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(lanes));
}

LP_TARGET_AVX2 static inline __m256i nibbles_avx2(uint32_t packed) {
    const __m256i shifts = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    return _mm256_and_si256(_mm256_srlv_epi32(_mm256_set1_epi32((int)packed), shifts),
                            _mm256_set1_epi32(7));
}

LP_TARGET_AVX2 static void join_avx2(joiner *join) {
    uint32_t lanes[256] = {0}; /* the places of a byte's set bits, one to a nibble */
    for (uint32_t bits = 1; bits < 256; bits++)
        lanes[bits] = lanes[bits & (bits - 1)] << 4 | (uint32_t)__builtin_ctz(bits);
    const table_avx2 table = load_table_avx2(join->table);
    const __m256i inside = _mm256_set1_epi32((int)lp_run_make(join->layer->width, 0) - 1);
    uint32_t *words = join->layer->words, y = join->y, size = join->size;
    const lp_run *from = join->from, *stop = join->stop;
    /* Eight rows' indices are stored at a time, so stop before that would reach the runs. */
    for (uint32_t height = join->layer->height; stop - from > 8 && y + 8 <= height; from += 8) {
        __m256i runs = _mm256_loadu_si256((const __m256i *)from);
        __m256i greys = greys_avx2(&table, runs);
        __m256i next = greys_avx2(&table, _mm256_loadu_si256((const __m256i *)(from + 1)));
        uint32_t keep = 255 ^ signs_avx2(_mm256_andnot_si256(_mm256_cmpgt_epi32(runs, inside),
                                                             _mm256_cmpeq_epi32(greys, next)));
        uint32_t kept = (uint32_t)__builtin_popcount(keep);
        runs = _mm256_or_si256(_mm256_andnot_si256(_mm256_set1_epi32(255), runs), greys);
        runs = _mm256_permutevar8x32_epi32(runs, nibbles_avx2(lanes[keep]));
        _mm256_storeu_si256((__m256i *)(words + size), runs);
        uint32_t ends = signs_avx2(_mm256_cmpgt_epi32(runs, inside)) & ((1u << kept) - 1);
        __m256i index =
            _mm256_add_epi32(nibbles_avx2(lanes[ends]), _mm256_set1_epi32((int)size + 1));
        _mm256_storeu_si256((__m256i *)(words + y + 1), index);
        y += (uint32_t)__builtin_popcount(ends);
        size += kept;
    }
    *join = (joiner){from, stop, join->table, join->layer, y, size};
}

LP_TARGET_AVX512 static inline __m512i look_up_avx512(const __m512i table[4], __m512i runs) {
    const __mmask64 greys = 0x1111111111111111;
    __mmask64 bright = _mm512_movepi8_mask(runs) & greys;
    runs = _mm512_mask2_permutex2var_epi8(table[2], runs, bright, table[3]);
    return _mm512_mask2_permutex2var_epi8(table[0], runs, bright ^ greys, table[1]);
}

/* Notes where rows end among the words from `first` up to `stop`, and gives the row after them. It
 * is a pass of its own because joining often leaves far fewer runs to look at. */
LP_TARGET_AVX512 static uint32_t index_avx512(lp_layer *layer, uint32_t y, uint32_t first,
                                              uint32_t stop) {
    const __m512i row_end = _mm512_set1_epi32((int)lp_run_make(layer->width, 0));
    const __m512i after = _mm512_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    for (uint32_t at = first; at < stop; at += 16) {
        __mmask16 present = (__mmask16)_bzhi_u32(0xFFFF, LP_MIN(stop - at, 16));
        __m512i runs = _mm512_maskz_loadu_epi32(present, layer->words + at);
        __mmask16 ends = _mm512_cmpge_epu32_mask(runs, row_end);
        uint32_t rows = LP_LANES_SET(ends);
        __m512i index = _mm512_add_epi32(after, _mm512_set1_epi32((int)at));
        _mm512_mask_storeu_epi32(layer->words + y + 1, (__mmask16)((1u << rows) - 1),
                                 _mm512_mask_compress_epi32(index, ends, index));
        y += rows;
    }
    return y;
}

LP_TARGET_AVX512 static void join_avx512(joiner *join) {
    const bool mapped = join->table != NULL;
    __m512i table[4];
    for (size_t i = 0; i < 4; i++)
        table[i] = mapped ? _mm512_loadu_si512(join->table + 64 * i) : _mm512_setzero_si512();
    const __m512i row_end = _mm512_set1_epi32((int)lp_run_make(join->layer->width, 0));
    uint32_t *words = join->layer->words, size = join->size;
    const lp_run *from = join->from, *stop = join->stop;
    if (stop - from < 32)
        return;
    __m512i ahead = _mm512_loadu_si512(from);
    ahead = mapped ? look_up_avx512(table, ahead) : ahead;
    for (; stop - from >= 32; from += 16) {
        __m512i runs = ahead;
        ahead = _mm512_loadu_si512(from + 16);
        ahead = mapped ? look_up_avx512(table, ahead) : ahead;
        __m512i change = _mm512_xor_si512(runs, _mm512_alignr_epi32(ahead, runs, 1));
        __mmask16 keep = _mm512_test_epi32_mask(change, _mm512_set1_epi32(255)) |
                         _mm512_cmpge_epu32_mask(runs, row_end);
        runs = _mm512_mask_compress_epi32(runs, keep, runs);
        _mm512_storeu_si512(words + size, runs);
        size += LP_LANES_SET(keep);
    }
    uint32_t y = index_avx512(join->layer, join->y, join->size, size);
    *join = (joiner){from, stop, join->table, join->layer, y, size};
}
#endif

lp_status lp_join(lp_simd level, const lp_join_rows *rows, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_buffer_reserve(out, sizeof(lp_run) * rows->count, err));
    lp_layer *layer = (lp_layer *)out->data;
    joiner join = {rows->runs, rows->runs + rows->count, rows->table,
                   layer,      rows->first_row,          layer->words[rows->first_row]};
#ifdef LP_X86
    if (level == LP_AVX512)
        join_avx512(&join);
    else if (level == LP_AVX2)
        join_avx2(&join);
#else
    (void)level;
#endif
    join_scalar(&join);
    out->size = sizeof(lp_layer) + sizeof(uint32_t) * join.size;
    return LP_OK;
}

lp_status lp_join_layer(const lp_layer *layer, const uint8_t *table, lp_buffer *out,
                        lp_error *err) {
    lp_join_rows rows = {
        .runs = lp_layer_row(layer, 0), .count = lp_layer_runs(layer), .table = table};
    LP_TRY(lp_layer_start(out, layer->width, layer->height, rows.count, err));
    return lp_join(lp_simd_best(), &rows, out, err);
}
