/* Tables of vector functions, for tests that have no context. The fuzz targets use them too. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/layer/simd.h"

/* Any thread. The table is never freed. */
static inline const lp_simd *test_simd(lp_simd_level level) {
    static lp_simd *_Atomic tables[LP_AVX512 + 1];
    if (!tables[level]) {
        lp_simd *none = NULL, *made = lp_simd_create(level);
        if (!atomic_compare_exchange_strong(&tables[level], &none, made))
            free(made);
    }
    return tables[level];
}

static inline const lp_simd *test_best_simd(void) {
    return test_simd(lp_simd_best());
}

static inline lp_status test_layer_from_pixels(lp_buffer *out, const uint8_t *pixels,
                                               uint32_t width, uint32_t height, size_t stride,
                                               lp_error *err) {
    return test_best_simd()->layer_from_pixels(out, pixels, width, height, stride, err);
}
