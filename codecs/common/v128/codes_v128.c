/* Splitting codes and following steps, 16 bytes at a time.
 *
 * Splitting works out, for every byte, where the next code would start if one started there.
 * Looking that table up in itself gives the start two codes on, then four, and so on; lane i then
 * reaches code i by taking the jumps that make up i. Only the first start passes from one block to
 * the next. A place beyond the block looks up 0, so taking the greater leaves it as it is. */
#include "codecs/common/simd.h"
#include "engine/layer/v128/steps.h"

LP_INLINE lp_u8x16 sizes_at(const lp_code_sizes *sizes, const uint8_t *at) {
    lp_u8x16 first = LP_BYTES_AT(at), index = first >> 3;
    lp_u8x16 more = lp_pick_bytes(LP_BYTES_AT(sizes->second), LP_BYTES_AT(at + 1) >> 4);
    return lp_pick_bytes(LP_BYTES_AT(sizes->first), index) +
           lp_pick_bytes(LP_BYTES_AT(sizes->first + 16), index - 16) +
           (more & (lp_u8x16)(first > 127));
}

static uint32_t split(const lp_code_sizes *restrict given, const uint8_t **from, const uint8_t *end,
                      lp_codes *restrict codes) {
    const lp_u8x16 lanes = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    const lp_code_sizes sizes = *given;
    lp_u8x16 entry = {0};
    const uint8_t *at = *from;
    size_t count = 0;
    for (; end - at >= 16 && count < LP_SPAN_BATCH; at += 16) {
        lp_u8x16 jumps = lanes + sizes_at(&sizes, at), starts = entry;
#pragma GCC unroll 4
        for (uint8_t bit = 1; bit < 16; bit *= 2) {
            lp_u8x16 stays = (lp_u8x16)((lanes & bit) == 0);
            starts = lp_greater_bytes(starts, lp_pick_bytes(jumps, starts | stays));
            jumps = lp_greater_bytes(jumps, lp_pick_bytes(jumps, jumps));
        }
        entry = lp_pick_bytes(jumps, entry) - 16;
#pragma GCC unroll 5
        for (int k = 0; k < LP_CODE_BYTES; k++)
            LP_BYTES_AT(&codes->byte[k][count]) = lp_pick_bytes(LP_BYTES_AT(at + k), starts);
        count += (size_t)__builtin_ctz(lp_byte_signs(starts + (128 - 16)) | 1 << 16);
    }
    *from = at + entry[0];
    return (uint32_t)count;
}

/* A sum over each stretch of steps, by doubling. A lane is settled once its sum reaches back to a
 * value that is no step. */
static bool follow_steps(const uint8_t *values, const uint8_t *is_step, uint32_t count,
                         uint8_t last, uint8_t *result) {
    lp_u8x16 before = (lp_u8x16){0} + last;
    uint32_t wrapped = 0;
    for (uint32_t i = 0; i < count; i += 16) {
        lp_u8x16 own = LP_BYTES_AT(values + i), sum = own;
        lp_u8x16 steps = LP_BYTES_AT(is_step + i), settled = ~steps;
        sum += ~settled & LP_BYTES_UP(sum, 1);
        settled |= LP_BYTES_UP(settled, 1);
        sum += ~settled & LP_BYTES_UP(sum, 2);
        settled |= LP_BYTES_UP(settled, 2);
        sum += ~settled & LP_BYTES_UP(sum, 4);
        settled |= LP_BYTES_UP(settled, 4);
        sum += ~settled & LP_BYTES_UP(sum, 8);
        settled |= LP_BYTES_UP(settled, 8);
        sum += ~settled & before;
        LP_BYTES_AT(result + i) = sum;
        before = lp_last_byte(sum);
        /* A step has wrapped if the top bit changed against its sign. */
        lp_u8x16 was = sum - own;
        wrapped |= lp_byte_signs((was ^ sum) & (was ^ own) & steps) & lp_first_bits(count - i);
    }
    return !wrapped;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->split_codes = split;
    simd->codecs->follow_steps = follow_steps;
}
