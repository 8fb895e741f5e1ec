#include "codecs/common/fields.h"
#include "codecs/common/simd.h"

static uint32_t split(const lp_code_sizes *sizes, const uint8_t **from, const uint8_t *end,
                      lp_codes *codes) {
    const uint8_t *at = *from;
    uint32_t count = 0;
    for (; at < end && count < LP_SPAN_BATCH; count++) {
        uint32_t size = sizes->first[at[0] >> 3] + (sizes->second[at[1] >> 4] & -(at[0] >> 7));
        for (int k = 0; k < LP_CODE_BYTES; k++)
            codes->byte[k][count] = at[k];
        at += size;
    }
    *from = at;
    return count;
}

uint32_t lp_codes_split(const lp_simd *simd, const lp_code_sizes *sizes, const uint8_t **at,
                        const uint8_t *end, lp_codes *codes) {
    return (end - *at >= 64 ? simd->codecs->split_codes : split)(sizes, at, end, codes);
}

static bool follow_steps(const uint8_t *values, const uint8_t *is_step, uint32_t count,
                         uint8_t last, uint8_t *result) {
    uint32_t value = last, seen = 0;
    for (uint32_t i = 0; i < count; i++) {
        value = is_step[i] ? value + (uint32_t)(int8_t)values[i] : values[i];
        result[i] = (uint8_t)value;
        seen |= value;
    }
    return seen <= 255;
}

static uint8_t *pack(const lp_code_words *words, uint32_t count, uint8_t *to) {
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size = words->size[i];
        lp_store(to, 4, LP_LITTLE, words->word[i]);
        to += size;
    }
    return to;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->split_codes = split;
    simd->codecs->follow_steps = follow_steps;
    simd->codecs->pack_codes = pack;
}
