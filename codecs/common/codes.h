/* Codes of one to five bytes, turned into columns and back.
 *
 * Where a code starts depends on the one before, which is what makes run codes slow to parse. Once
 * lp_codes_split() has lined them up, a codec's own loop has no such dependence and no branch, so
 * the compiler vectorises it. The codec's file is compiled once for each level. */
#pragma once

#include "codecs/common/spans.h"

enum { LP_CODE_BYTES = 5, LP_CODE_SLACK = 64 };

/* A code's size is `first` for the top five bits of its first byte. If that byte's top bit is set,
 * `second` for the top four bits of the next byte is added. The sum is 1 to LP_CODE_BYTES. */
typedef struct {
    uint8_t first[32], second[16];
} lp_code_sizes;

/* byte[k][i] is byte k of code i. Past the code's end it is whatever follows. */
typedef struct {
    _Alignas(64) uint8_t byte[LP_CODE_BYTES][LP_SPAN_BATCH + 2 * LP_SPAN_SLACK];
} lp_codes;

/* A loop that runs this far, over entries that it need not, has no slow remainder. */
static inline size_t lp_whole_vectors(size_t count) {
    return (count + 63) / 64 * 64;
}

/* Chooses without a branch, which the compiler might move a load into and then not vectorise. */
LP_INLINE uint8_t lp_either(bool condition, uint8_t yes, uint8_t no) {
    return no ^ ((yes ^ no) & (uint8_t)-condition);
}

/* Takes a batch of the codes that start before `end`, and returns their count. `*at` moves past
 * them: beyond `end` if the last is cut short. LP_READ_PADDING bytes after `end` are read. */
uint32_t lp_codes_split(const lp_simd *simd, const lp_code_sizes *sizes, const uint8_t **at,
                        const uint8_t *end, lp_codes *codes);

/* Codes of up to four bytes, with the first in the low bits. A size may be 0. */
typedef struct {
    _Alignas(64) uint32_t word[LP_SPAN_BATCH + LP_SPAN_SLACK];
    uint32_t size[LP_SPAN_BATCH + LP_SPAN_SLACK];
} lp_code_words;
