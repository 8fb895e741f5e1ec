/* The checksum and the greys of goo's run codes. Their coders are in the table of simd.h. */
#pragma once

#include "codecs/common/simd.h"

/* The sum of the bytes, inverted. */
static inline uint8_t lp_goo_checksum(lp_bytes codes) {
    enum { LANES = 64 }; /* several vectors, so that no addition waits for the one before */
    const uint8_t *bytes = codes.data;
    uint8_t sums[LANES] = {0}, sum = 0;
    size_t at = 0;
    for (; at + LANES <= codes.size; at += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += bytes[at + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane] + (at + lane < codes.size ? bytes[at + lane] : 0);
    return (uint8_t)~sum;
}

/* V5 stores levels from 0 to `top`. */
static inline uint8_t lp_goo5_grey(uint32_t level, uint32_t top) {
    return (uint8_t)((level * 255 + top / 2) / top);
}

static inline uint8_t lp_goo5_level(uint32_t grey, uint32_t top) {
    return (uint8_t)((grey * top + 127) / 255);
}
