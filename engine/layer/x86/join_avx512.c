/* Joining runs, and indexing their rows, 64 at a time.
 *
 * Where the processor is set not to guess whether a load overlaps an earlier store, as on many
 * virtual machines, each load waits until the places of those stores are known. Here those places
 * follow from what was loaded, so each turn of a loop loads several vectors before it stores any.
 */
#include <immintrin.h>

#include "engine/layer/vector.h"

static inline __m512i look_up(const __m512i table[4], __m512i runs) {
    const __mmask64 greys = 0x1111111111111111;
    __mmask64 bright = _mm512_movepi8_mask(runs) & greys;
    runs = _mm512_mask2_permutex2var_epi8(table[2], runs, bright, table[3]);
    return _mm512_mask2_permutex2var_epi8(table[0], runs, bright ^ greys, table[1]);
}

/* `ends` has a bit for each of the 64 runs from word `first` on that ends its row. Writes to
 * `index` where the row after each begins, and returns their count. */
LP_INLINE uint32_t index_row_ends(uint32_t *index, uint64_t ends, uint32_t first) {
    const __m512i lanes = _mm512_set_epi64(
        0x403F3E3D3C3B3A39, 0x3837363534333231, 0x302F2E2D2C2B2A29, 0x2827262524232221,
        0x201F1E1D1C1B1A19, 0x1817161514131211, 0x100F0E0D0C0B0A09, 0x0807060504030201);
    __m512i after = _mm512_mask_compress_epi8(lanes, ends, lanes);
    uint32_t count = (uint32_t)__builtin_popcountll(ends), done = 0;
    do {
        __m512i starts = _mm512_add_epi32(_mm512_cvtepu8_epi32(_mm512_castsi512_si128(after)),
                                          _mm512_set1_epi32((int)first));
        _mm512_mask_storeu_epi32(index + done, (__mmask16)_bzhi_u32(0xFFFF, count - done), starts);
        after = _mm512_alignr_epi32(after, after, 4);
    } while ((done += 16) < count);
    return count;
}

/* A bit for each of the first `count` runs, 64 at most, that ends a row. */
LP_INLINE uint64_t row_ends_among(const lp_run *runs, uint32_t count, __m512i row_end) {
    uint64_t present = lp_first_bits(count), ends = 0;
    for (int i = 0; i < 64; i += 16) {
        __m512i own = _mm512_maskz_loadu_epi32((__mmask16)(present >> i), runs + i);
        ends |= lp_lane_bits(_mm512_cmpge_epi32_mask(own, row_end)) << i;
    }
    return ends;
}

static void index_rows(lp_layer *layer, uint32_t y, uint32_t stop, uint32_t least) {
    const __m512i row_end = _mm512_set1_epi32((int)least);
    uint32_t *words = layer->words, *index = words + y + 1, at = words[y];
    for (; stop - at >= 128; at += 128) {
        uint64_t first = row_ends_among(words + at, 64, row_end);
        uint64_t second = row_ends_among(words + at + 64, 64, row_end);
        index += index_row_ends(index, first, at);
        index += index_row_ends(index, second, at + 64);
    }
    for (; at < stop; at += 64)
        index += index_row_ends(index, row_ends_among(words + at, stop - at, row_end), at);
}

/* A bit for each of the 64 runs that is not joined to the next. The runs get their new greys. */
LP_INLINE uint64_t apply_table(const __m512i *table, const lp_run *from, __m512i runs[4]) {
    __m512i next = _mm512_set1_epi32((int)from[64]);
    next = table ? look_up(table, next) : next;
    uint64_t differs = 0;
    for (int i = 3; i >= 0; next = runs[i--]) {
        runs[i] = table ? look_up(table, runs[i]) : runs[i];
        __m512i change = _mm512_xor_si512(runs[i], _mm512_alignr_epi32(next, runs[i], 1));
        differs |= lp_lane_bits(_mm512_test_epi32_mask(change, _mm512_set1_epi32(255))) << 16 * i;
    }
    return differs;
}

/* Likewise, for a table that is a threshold. */
LP_INLINE uint64_t apply_threshold(uint32_t threshold, const lp_run *from, __m512i runs[4]) {
    const __m512i low = _mm512_set1_epi32(255), least = _mm512_set1_epi32((int)threshold);
    uint64_t whites = 0, next = lp_run_grey(from[64]) >= threshold;
    for (int i = 0; i < 4; i++) {
        __mmask16 is_white = _mm512_cmpge_epu32_mask(_mm512_and_si512(runs[i], low), least);
        runs[i] = _mm512_mask_or_epi32(_mm512_andnot_si512(low, runs[i]), is_white, runs[i], low);
        whites |= lp_lane_bits(is_white) << 16 * i;
    }
    return whites ^ (whites >> 1 | next << 63);
}

/* Runs that have their new greys, with a bit for each that is kept. */
typedef struct {
    __m512i runs[4];
    uint64_t kept;
} group;

LP_INLINE group load_group(const lp_run *from, __m512i row_end, const __m512i *table,
                           int32_t threshold) {
    group own;
    for (int i = 0; i < 4; i++)
        own.runs[i] = _mm512_loadu_si512(from + 16 * i);
    own.kept = row_ends_among(from, 64, row_end) |
               (threshold >= 0 ? apply_threshold((uint32_t)threshold, from, own.runs)
                               : apply_table(table, from, own.runs));
    return own;
}

LP_INLINE lp_run *store_group(const group *own, lp_run *to) {
    for (int i = 0; i < 4; i++) {
        uint64_t kept = own->kept >> 16 * i & 0xFFFF;
        lp_prefetch_output(to);
        _mm512_storeu_si512(
            to, _mm512_mask_compress_epi32(own->runs[i], (__mmask16)kept, own->runs[i]));
        to += __builtin_popcountll(kept);
    }
    return to;
}

LP_INLINE void keep_runs(lp_join_state *join, const __m512i *table, int32_t threshold) {
    const __m512i row_end = _mm512_set1_epi32((int)lp_run_make(join->layer->width, 0));
    const lp_run *from = join->from, *stop = join->stop;
    lp_run *to = join->layer->words + join->size;
    group own = load_group(from, row_end, table, threshold);
    while (stop - (from += 64) > 64) {
        group next = load_group(from, row_end, table, threshold);
        to = store_group(&own, to);
        own = next;
    }
    join->from = from;
    join->size = (uint32_t)(store_group(&own, to) - join->layer->words);
}

static void join_runs(lp_join_state *join) {
    if (join->stop - join->from <= 64)
        return;
    __m512i table[4];
    for (size_t i = 0; join->table && i < 4; i++)
        table[i] = _mm512_loadu_si512(join->table + 64 * i);
    if (!join->table)
        keep_runs(join, NULL, -1);
    else if (join->threshold >= 0)
        keep_runs(join, NULL, join->threshold);
    else
        keep_runs(join, table, -1);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->join = join_runs;
    simd->index_rows = index_rows;
}
