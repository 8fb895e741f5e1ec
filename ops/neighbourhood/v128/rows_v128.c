/* Turning a tile's changes of grey into pixels, 16 at a time. */
#include "engine/layer/v128/steps.h"
#include "ops/simd.h"

static void fill_rows(uint8_t *pixels, size_t count, size_t rows) {
    for (; rows > 0; rows--, pixels += count) {
        lp_u8x16 before = {0};
        for (size_t at = 0; at < count; at += sizeof before) {
            lp_u8x16 own = LP_BYTES_AT(pixels + at);
            own ^= LP_BYTES_UP(own, 1);
            own ^= LP_BYTES_UP(own, 2);
            own ^= LP_BYTES_UP(own, 4);
            own ^= LP_BYTES_UP(own, 8);
            LP_BYTES_AT(pixels + at) = own ^ before;
            before ^= lp_last_byte(own);
        }
    }
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->fill_rows = fill_rows;
}
