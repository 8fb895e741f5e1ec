/* The 128-bit steps of engine/layer/vector.h, which includes this, with AArch64's NEON. */
#pragma once

#include <arm_neon.h>

static inline lp_simd_level lp_processor_level(void) {
    return LP_V128;
}

LP_INLINE uint32_t lp_byte_signs(lp_u8x16 bytes) {
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t bits = vcltzq_s8((int8x16_t)bytes) & weights;
    return vaddvq_u16((uint16x8_t)vzip1q_u8(bits, vextq_u8(bits, bits, 8)));
}

LP_INLINE uint32_t lp_word_signs(lp_i32x4 words) {
    return vaddvq_u32(vcltzq_s32((int32x4_t)words) & (uint32x4_t){1, 2, 4, 8});
}

LP_INLINE lp_u8x16 lp_pick_bytes(lp_u8x16 table, lp_u8x16 places) {
    return (lp_u8x16)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)places);
}

LP_INLINE lp_u8x16 lp_greater_bytes(lp_u8x16 a, lp_u8x16 b) {
    return (lp_u8x16)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}
