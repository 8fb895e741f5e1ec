/* Steps that the files in the v128/ folders share. Those files are the portable vector path: they
 * use the compiler's vector types and the four 128-bit steps of engine/layer/vector.h, and so serve
 * NEON, WebAssembly and SSE4 alike. */
#pragma once

#include "engine/layer/vector.h"

/* Moves the bytes `count` places up, a constant, and brings in zeroes. */
#define LP_BYTES_UP(bytes, count)                                                                  \
    __builtin_shufflevector((lp_u8x16){0}, (lp_u8x16)(bytes), 16 - (count), 17 - (count),          \
                            18 - (count), 19 - (count), 20 - (count), 21 - (count), 22 - (count),  \
                            23 - (count), 24 - (count), 25 - (count), 26 - (count), 27 - (count),  \
                            28 - (count), 29 - (count), 30 - (count), 31 - (count))

/* The last byte, in every lane. */
LP_INLINE lp_u8x16 lp_last_byte(lp_u8x16 bytes) {
    return __builtin_shufflevector(bytes, bytes, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15, 15,
                                   15, 15, 15);
}

/* ---- Keeping some of four lanes. `chosen` has a bit for each. ---- */

#define LP_CHOICES(LIST)                                                                           \
    LIST(0, 0, 0, 0), LIST(0, 0, 0, 0), LIST(1, 0, 0, 0), LIST(0, 1, 0, 0), LIST(2, 0, 0, 0),      \
        LIST(0, 2, 0, 0), LIST(1, 2, 0, 0), LIST(0, 1, 2, 0), LIST(3, 0, 0, 0), LIST(0, 3, 0, 0),  \
        LIST(1, 3, 0, 0), LIST(0, 1, 3, 0), LIST(2, 3, 0, 0), LIST(0, 2, 3, 0), LIST(1, 2, 3, 0),  \
        LIST(0, 1, 2, 3)

/* The chosen lanes' numbers in order, one to a byte. */
LP_INLINE uint32_t lp_chosen_bytes(uint32_t chosen) {
#define LP_AS_BYTES(a, b, c, d) ((a) | (b) << 8 | (c) << 16 | (d) << 24)
    static const uint32_t lanes[16] = {LP_CHOICES(LP_AS_BYTES)};
    return lanes[chosen];
}

/* The chosen words in order, and then others. */
LP_INLINE lp_i32x4 lp_chosen_words(lp_i32x4 words, uint32_t chosen) {
#define LP_BYTES_OF(word) (0x03020100 + 0x04040404 * (word))
#define LP_AS_WORDS(a, b, c, d)                                                                    \
    { LP_BYTES_OF(a), LP_BYTES_OF(b), LP_BYTES_OF(c), LP_BYTES_OF(d) }
    static const lp_i32x4 places[16] = {LP_CHOICES(LP_AS_WORDS)};
    return (lp_i32x4)lp_pick_bytes((lp_u8x16)words, (lp_u8x16)places[chosen]);
}
