/* The few steps of vector loops that portable C cannot say well. They are inlined, so the level for
 * which a file is compiled chooses among them. Here is the portable form of each; an architecture
 * gives its own in a header like x86/vector.h. */
#pragma once

#include "engine/layer/simd.h"

enum { LP_RUN_LANES = 8 };

/* It may lie at any run. Loops over these read, and may write, up to a whole vector too many. */
typedef int32_t lp_run_lanes
    __attribute__((vector_size(sizeof(lp_run) * LP_RUN_LANES), aligned(4), may_alias));

#define LP_LANES_AT(array, index) (*(lp_run_lanes *)((array) + (index)))

/* For a loop that writes runs at `to`. A reused block is often still in another core's cache. */
static inline void lp_prefetch_output(const lp_run *to) {
    enum { AHEAD = 192 };
    __builtin_prefetch(to + AHEAD, 1);
}

/* A bit for each of the next 64 items that is among the `left` still to come. */
static inline uint64_t lp_first_bits(uint32_t left) {
    return left < 64 ? (UINT64_C(1) << left) - 1 : UINT64_MAX;
}

typedef uint8_t lp_u8x16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef int32_t lp_i32x4 __attribute__((vector_size(16), aligned(4), may_alias));

#define LP_BYTES_AT(place) (*(lp_u8x16 *)(place))
#define LP_WORDS_AT(place) (*(lp_i32x4 *)(place))

/* An architecture gives lp_processor_level(), and these four steps on 128 bits:
 *
 *   lp_byte_signs(bytes), lp_word_signs(words)   a bit for each lane whose top bit is set
 *   lp_pick_bytes(table, places)                 the table's byte at each place, or 0 from 16 on
 *   lp_greater_bytes(a, b)                       the greater in each lane */
#if defined LP_X86
#include "engine/layer/x86/vector.h"
#elif defined LP_ARM
#include "engine/layer/arm/vector.h"
#elif defined LP_WASM
#include "engine/layer/wasm/vector.h"
#else
#define LP_PLAIN_ONLY
static inline lp_simd_level lp_processor_level(void) {
    return LP_PLAIN;
}
#endif

#ifndef LP_WIDE_VECTORS
enum { LP_VECTOR_BYTES = 16 };
#endif

#ifdef LP_PLAIN_ONLY
/* Bit i of 64 is set where a[i] and b[i] differ. */
LP_INLINE uint64_t lp_differences(const uint8_t *a, const uint8_t *b) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a word's first byte is its lowest");
    uint64_t words[8], others[8], any = 0, mask = 0;
    memcpy(words, a, sizeof words);
    memcpy(others, b, sizeof others);
    for (size_t i = 0; i < 8; i++)
        any |= words[i] ^= others[i];
    for (size_t i = 0; any && i < 8; i++) {
        const uint64_t low = UINT64_C(0x7F7F7F7F7F7F7F7F);
        uint64_t tops = (((words[i] & low) + low) | words[i]) & ~low;
        mask |= tops * UINT64_C(0x0002040810204081) >> 56 << 8 * i; /* gathers the top bits */
    }
    return mask;
}

/* How many lanes come before the first that is negative. */
LP_INLINE uint32_t lp_lanes_before_negative(const lp_run_lanes *lanes) {
    uint32_t signs = 1U << LP_RUN_LANES;
    for (uint32_t lane = 0; lane < LP_RUN_LANES; lane++)
        signs |= (uint32_t)((*lanes)[lane] < 0) << lane;
    return (uint32_t)__builtin_ctz(signs);
}
#elif !defined LP_WIDE_VECTORS
LP_INLINE uint64_t lp_differences(const uint8_t *a, const uint8_t *b) {
    uint64_t same = 0;
    for (int i = 0; i < 64; i += 16)
        same |= (uint64_t)lp_byte_signs((lp_u8x16)(LP_BYTES_AT(a + i) == LP_BYTES_AT(b + i))) << i;
    return ~same;
}

LP_INLINE uint32_t lp_lanes_before_negative(const lp_run_lanes *lanes) {
    lp_run_lanes all = *lanes;
    uint32_t signs = lp_word_signs(__builtin_shufflevector(all, all, 0, 1, 2, 3)) |
                     lp_word_signs(__builtin_shufflevector(all, all, 4, 5, 6, 7)) << 4;
    return (uint32_t)__builtin_ctz(signs | 1U << LP_RUN_LANES);
}
#endif

#ifndef LP_OWN_MAKE_RUNS
/* Makes 32 runs of their greys and of their ends, which count from `origin`. */
LP_INLINE void lp_make_32_runs(lp_run *restrict to, const uint32_t *restrict ends,
                               const uint8_t *restrict greys, uint32_t origin) {
#pragma GCC unroll 1
    for (size_t i = 0; i < 32; i++)
        to[i] = lp_run_make(ends[i] - origin, greys[i]);
}
#endif

#ifndef LP_OWN_COLLECT_RUNS
/* Adds a run for each bit of `ends`, which count 64 samples from the pixel at column `x`: the run
 * ends with that sample's pixel, and has its value. Up to 16 runs after them may be spoilt. */
LP_INLINE lp_run *lp_collect_runs(lp_run *next, const uint8_t *samples, uint64_t ends, uint32_t x,
                                  uint32_t channels) {
    for (; ends; ends &= ends - 1) {
        uint32_t i = (uint32_t)__builtin_ctzll(ends);
        *next++ = lp_run_make(x + i / channels + 1, samples[i]);
    }
    return next;
}
#endif

/* ---- Vectors that are as wide as the level's registers ---- */

enum { LP_WORD_LANES = LP_VECTOR_BYTES / 4 };

/* These may lie at any even address. */
typedef int32_t lp_words __attribute__((vector_size(LP_VECTOR_BYTES), aligned(2), may_alias));
typedef int16_t lp_halves __attribute__((vector_size(LP_VECTOR_BYTES), aligned(2), may_alias));

/* A bit for each of the first `count` lanes. */
LP_INLINE uint32_t lp_first_lanes(size_t count) {
    return (1U << count) - 1;
}

#ifdef LP_WIDE_VECTORS
#include "engine/layer/x86/words.h"
#else
/* A bit for each lane in which `a` is the greater. */
LP_INLINE uint32_t lp_words_above(lp_words a, lp_words b) {
#ifdef LP_PLAIN_ONLY
    const lp_words bits = (a > b) & (lp_words){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
#else
    return lp_word_signs(a > b);
#endif
}

LP_INLINE uint32_t lp_count_lanes(uint32_t lanes) {
    static const uint8_t counts[16] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[lanes];
}

/* Stores the chosen lanes one after another. It may spoil the rest of a vector at `to`. */
LP_INLINE void lp_store_lanes(uint32_t *to, lp_words words, uint32_t lanes) {
    for (uint32_t lane = 0; lane < LP_WORD_LANES; lane++) {
        *to = (uint32_t)words[lane];
        to += lanes >> lane & 1;
    }
}

/* Each lane's sum with those before it. */
LP_INLINE lp_words lp_running_sums(lp_words words) {
    words += __builtin_shufflevector((lp_words){0}, words, 3, 4, 5, 6);
    return words + __builtin_shufflevector((lp_words){0}, words, 2, 3, 4, 5);
}

/* The next LP_WORD_LANES halves, each as a word. */
LP_INLINE lp_words lp_widen_halves(const void *from) {
    typedef int16_t four __attribute__((vector_size(8), aligned(2), may_alias));
    return __builtin_convertvector(*(const four *)from, lp_words);
}

/* `chosen` in the lanes where `a` is greater than `b`, and `other` in the rest. */
LP_INLINE lp_words lp_choose_above(lp_words a, lp_words b, lp_words chosen, lp_words other) {
    return ((a > b) & chosen) | (~(a > b) & other);
}

LP_INLINE lp_halves lp_lesser_halves(lp_halves a, lp_halves b) {
    for (uint32_t lane = 0; lane < 2 * LP_WORD_LANES; lane++)
        a[lane] = LP_MIN(a[lane], b[lane]);
    return a;
}

LP_INLINE lp_halves lp_greater_halves(lp_halves a, lp_halves b) {
    for (uint32_t lane = 0; lane < 2 * LP_WORD_LANES; lane++)
        a[lane] = LP_MAX(a[lane], b[lane]);
    return a;
}

/* Words with the lower halves of one vector, and the upper halves of another. */
LP_INLINE lp_words lp_join_halves(lp_halves lower, lp_halves upper) {
    return ((lp_words)lower & 0xFFFF) | ((lp_words)upper & ~0xFFFF);
}
#endif
