/* The greys of Chitu's two codings of 128 levels. Their coders are in the table of simd.h. */
#pragma once

#include "codecs/common/simd.h"

/* The top bit of `level` is ignored. */
LP_INLINE uint8_t lp_seven_bit_grey(uint8_t level) {
    uint8_t twice = (uint8_t)(level << 1);
    return twice | (twice != 0);
}

enum { LP_REPEATS_WHITE = 0x7C };

LP_INLINE uint8_t lp_repeats_grey(uint32_t level) {
    return (uint8_t)(level >= LP_REPEATS_WHITE ? 255 : 2 * level + level % 2);
}

LP_INLINE uint32_t lp_repeats_level(uint32_t grey) {
    return LP_MIN(grey >> 1, LP_REPEATS_WHITE);
}

/* Each fills a writer's `stored_grey`. */
static inline void lp_seven_bit_stored_greys(uint8_t *stored_grey) {
    for (int grey = 0; grey < 256; grey++)
        stored_grey[grey] = lp_seven_bit_grey((uint8_t)(grey >> 1));
}

static inline void lp_repeats_stored_greys(uint8_t *stored_grey) {
    for (uint32_t grey = 0; grey < 256; grey++)
        stored_grey[grey] = lp_repeats_grey(lp_repeats_level(grey));
}
