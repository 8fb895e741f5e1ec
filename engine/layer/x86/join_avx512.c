/* Joining runs, and indexing their rows, sixteen at a time. */
#include <immintrin.h>

#include "engine/layer/vector.h"

static inline __m512i look_up(const __m512i table[4], __m512i runs) {
    const __mmask64 greys = 0x1111111111111111;
    __mmask64 bright = _mm512_movepi8_mask(runs) & greys;
    runs = _mm512_mask2_permutex2var_epi8(table[2], runs, bright, table[3]);
    return _mm512_mask2_permutex2var_epi8(table[0], runs, bright ^ greys, table[1]);
}

static void index_rows(lp_layer *layer, uint32_t y, uint32_t stop) {
    const __m512i row_end = _mm512_set1_epi32((int)lp_run_make(layer->width, 0));
    const __m512i after = _mm512_setr_epi32(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16);
    for (uint32_t at = layer->words[y]; at < stop; at += 16) {
        __mmask16 present = (__mmask16)_bzhi_u32(0xFFFF, LP_MIN(stop - at, 16));
        __m512i runs = _mm512_maskz_loadu_epi32(present, layer->words + at);
        __mmask16 ends = _mm512_cmpge_epu32_mask(runs, row_end);
        uint32_t rows = lp_lanes_set(ends);
        __m512i index = _mm512_add_epi32(after, _mm512_set1_epi32((int)at));
        _mm512_mask_storeu_epi32(layer->words + y + 1, (__mmask16)((1u << rows) - 1),
                                 _mm512_mask_compress_epi32(index, ends, index));
        y += rows;
    }
}

static void join_runs(lp_join_state *join) {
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
    ahead = mapped ? look_up(table, ahead) : ahead;
    for (; stop - from >= 32; from += 16) {
        __m512i runs = ahead;
        ahead = _mm512_loadu_si512(from + 16);
        ahead = mapped ? look_up(table, ahead) : ahead;
        __m512i change = _mm512_xor_si512(runs, _mm512_alignr_epi32(ahead, runs, 1));
        __mmask16 keep = _mm512_test_epi32_mask(change, _mm512_set1_epi32(255)) |
                         _mm512_cmpge_epu32_mask(runs, row_end);
        runs = _mm512_mask_compress_epi32(runs, keep, runs);
        _mm512_storeu_si512(words + size, runs);
        size += lp_lanes_set(keep);
    }
    join->from = from;
    join->size = size;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
    simd->index_rows = index_rows;
}
