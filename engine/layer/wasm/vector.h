/* The 128-bit steps of engine/layer/vector.h, which includes this, with WebAssembly's SIMD. */
#pragma once

#include <wasm_simd128.h>

static inline lp_simd_level lp_processor_level(void) {
    return LP_V128;
}

LP_INLINE uint32_t lp_byte_signs(lp_u8x16 bytes) {
    return wasm_i8x16_bitmask((v128_t)bytes);
}

LP_INLINE uint32_t lp_word_signs(lp_i32x4 words) {
    return wasm_i32x4_bitmask((v128_t)words);
}

LP_INLINE lp_u8x16 lp_pick_bytes(lp_u8x16 table, lp_u8x16 places) {
    return (lp_u8x16)wasm_i8x16_swizzle((v128_t)table, (v128_t)places);
}

LP_INLINE lp_u8x16 lp_greater_bytes(lp_u8x16 a, lp_u8x16 b) {
    return (lp_u8x16)wasm_u8x16_max((v128_t)a, (v128_t)b);
}
