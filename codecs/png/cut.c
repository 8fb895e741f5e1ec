/* Samples are compared with the next of their channel, 64 at a time. Where they differ, a run
 * ends. */
#include "codecs/common/simd.h"
#include "engine/layer/vector.h"

LP_INLINE uint32_t cut_channels(const uint8_t *samples, uint32_t width, uint32_t channels,
                                lp_run *const *lists) {
    const uint32_t colours = channels >= 3 ? 3 : 1, step = 64 / channels;
    /* The bits of the first channel, in as many whole pixels as fit. */
    const uint64_t whole = UINT64_MAX >> (64 - step * channels);
    const uint64_t first = whole / ((1U << channels) - 1);
    lp_run *next[3];
    for (uint32_t c = 0; c < colours; c++)
        next[c] = lists[c];
    for (uint32_t x = 0; x < width - 1; x += step) {
        const uint8_t *at = samples + (size_t)x * channels;
        uint64_t ends = lp_differences(at, at + channels);
        if (!ends)
            continue;
        if (width - 1 - x < step)
            ends &= (UINT64_C(1) << (width - 1 - x) * channels) - 1;
        for (uint32_t c = 0; c < colours; c++)
            next[c] = lp_collect_runs(next[c], at, ends & first << c, x, channels);
    }
    for (uint32_t c = 0; c < colours; c++)
        *next[c]++ = lp_run_make(width, samples[(width - 1) * channels + c]);
    return (uint32_t)(next[0] - lists[0]);
}

static uint32_t cut(const uint8_t *samples, uint32_t width, uint32_t channels,
                    lp_run *const *lists) {
    switch (channels) {
    case 1:
        return cut_channels(samples, width, 1, lists);
    case 2:
        return cut_channels(samples, width, 2, lists);
    case 3:
        return cut_channels(samples, width, 3, lists);
    default:
        return cut_channels(samples, width, 4, lists);
    }
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->codecs->cut_runs = cut;
}
