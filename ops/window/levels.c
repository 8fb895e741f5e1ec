#include "ops/window/levels.h"

#include <stdlib.h>

#include "ops/pixel/pixel.h"

/* The arguments hold, for each layer, the input to give. */
static lp_status pick_cpu(const lp_work *work) {
    *work->forward = ((const uint16_t *)work->args)[work->layer];
    return LP_OK;
}

static const lp_kernel pick_kernel = {.name = "pick-layer", .cpu = pick_cpu};

static uint32_t layer_count(lp_level_build by) {
    return by.build->stack->layer_count;
}

/* Whether each layer's source is `offset` away, as far as the stack goes. Above the top a plain
 * offset gives black, which is as good in a union, unless it makes a level's exposures differ. */
static bool is_shift(lp_level_build by, const uint32_t *sources, int32_t offset) {
    if (offset > 0 && by.levels->count < layer_count(by))
        return false;
    for (int32_t i = 0, count = layer_count(by); i < count; i++)
        if ((int32_t)sources[i] != LP_CLAMP(i + offset, 0, count - 1))
            return false;
    return abs(offset) <= LP_MAX_OFFSET;
}

/* Frees `choices`, which may be the NULL of a failed allocation. */
static lp_status build_choice(lp_level_build by, uint16_t *choices, const lp_ref *inputs,
                              uint32_t count, lp_ref *out) {
    lp_task_def def = {&pick_kernel,
                       lp_build_peek(by.build, *inputs)->type,
                       {choices, sizeof *choices * layer_count(by)},
                       inputs,
                       .input_count = count};
    lp_status status = choices ? lp_build_task(by.build, &def, out) : lp_fail_memory(by.build->err);
    free(choices);
    return status;
}

/* Gives, on each layer i, layer `sources[i]` of `mask`. */
static lp_status build_pick(lp_level_build by, lp_ref mask, const uint32_t *sources, lp_ref *out) {
    uint16_t *choices = calloc(layer_count(by) + 1, sizeof *choices);
    if (!choices)
        return lp_fail_memory(by.build->err);
    lp_ref inputs[2 * LP_MAX_OFFSET + 1] = {mask};
    uint16_t input_of[2 * LP_MAX_OFFSET + 1] = {0}, count = 0;
    for (uint32_t i = 0; i < layer_count(by); i++) {
        int32_t wanted = (int32_t)(sources[i] - i);
        int32_t offset = LP_CLAMP(wanted, -LP_MAX_OFFSET, LP_MAX_OFFSET);
        *by.cut |= offset != wanted;
        if (!input_of[offset + LP_MAX_OFFSET]) {
            inputs[count] = mask;
            inputs[count].offset = offset;
            input_of[offset + LP_MAX_OFFSET] = ++count;
        }
        choices[i] = input_of[offset + LP_MAX_OFFSET] - 1;
    }
    return build_choice(by, choices, inputs, count, out);
}

/* In nearly every file the sources are a plain shift, which needs no task and suits the GPU. */
static lp_status build_sources(lp_level_build by, lp_ref mask, const uint32_t *sources,
                               lp_ref *out) {
    uint32_t last = layer_count(by) - 1;
    int32_t offset = sources[0] ? (int32_t)sources[0] : (int32_t)(sources[last] - last);
    if (!is_shift(by, sources, offset))
        return build_pick(by, mask, sources, out);
    *out = mask;
    out->offset = mask.fixed ? 0 : offset;
    return LP_OK;
}

/* A rule that names a layer to read: the nth of a level's, or the last of them if it has fewer. */
typedef uint32_t source_rule(const lp_levels *levels, uint32_t level, double mm, uint32_t nth);

static uint32_t nth_exposure(const lp_levels *levels, uint32_t level, double mm, uint32_t nth) {
    (void)mm;
    return LP_MIN(levels->levels[level].first + nth, levels->levels[level].last);
}

/* From the middle outwards, so that each is a plain shift at the ends of the stack too. */
static uint32_t nth_around(const lp_levels *levels, uint32_t level, double mm, uint32_t nth) {
    uint32_t range[2], step = (nth + 1) / 2;
    lp_levels_around(levels, level, mm, range);
    if (nth % 2)
        return levels->levels[level - LP_MIN(step, level - range[0])].last;
    return levels->levels[LP_MIN(level + step, range[1])].first;
}

static uint32_t only_lower(const lp_levels *levels, uint32_t level, double mm, uint32_t nth) {
    (void)nth;
    return levels->levels[lp_levels_lower(levels, level, mm)].last;
}

/* Fills `refs` with the first `count` sources that `rule` names. */
static lp_status build_each(lp_level_build by, lp_ref mask, source_rule *rule, double mm,
                            uint32_t count, lp_ref *refs) {
    uint32_t *sources = calloc(layer_count(by) + 1, sizeof *sources);
    lp_status status = sources ? LP_OK : lp_fail_memory(by.build->err);
    mask.shared = true;
    for (uint32_t nth = 0; nth < count && status == LP_OK; nth++) {
        for (uint32_t i = 0; i < layer_count(by); i++)
            sources[i] = rule(by.levels, by.levels->of_layer[i], mm, nth);
        status = build_sources(by, mask, sources, &refs[nth]);
    }
    free(sources);
    return status;
}

lp_status lp_unite_masks(const lp_build *build, lp_ref a, lp_ref b, lp_ref *out) {
    return lp_pixel_pair(build, LP_PIXEL_MAX, a, b, out);
}

/* The union of the layers up to `reach` away, by doubling a window that looks upward. */
static lp_status build_even_window(const lp_build *build, lp_ref mask, int32_t reach,
                                   lp_uniter *unite, lp_ref *out) {
    for (int32_t taken = 1; taken <= reach; taken *= 2) {
        lp_ref higher = {mask.task, LP_MIN(taken, reach + 1 - taken), .shared = true};
        mask.shared = true;
        LP_TRY(unite(build, mask, higher, &mask));
    }
    mask.shared = true;
    *out = mask;
    return !reach ? LP_OK : unite(build, mask, (lp_ref){mask.task, -reach, .shared = true}, out);
}

static lp_status build_union(lp_level_build by, lp_ref mask, source_rule *rule, double mm,
                             uint32_t count, lp_uniter *unite, lp_ref *out) {
    lp_ref refs[2 * LP_MAX_OFFSET + 1] = {0};
    *by.cut |= count > LP_COUNT(refs);
    count = LP_MIN(count, LP_COUNT(refs));
    LP_TRY(build_each(by, mask, rule, mm, count, refs));
    *out = refs[0];
    for (uint32_t i = 1; i < count; i++)
        LP_TRY(unite(by.build, *out, refs[i], out));
    return LP_OK;
}

lp_status lp_build_exposures(lp_level_build by, lp_ref mask, lp_ref *out) {
    uint32_t most = 1;
    for (uint32_t i = 0; i < by.levels->count; i++)
        most = LP_MAX(most, by.levels->levels[i].last - by.levels->levels[i].first + 1);
    if (mask.offset) { /* shifts would not add up at the ends of the stack */
        uint16_t *first = calloc(layer_count(by), sizeof *first);
        LP_TRY(build_choice(by, first, (lp_ref[]){mask}, 1, &mask));
    }
    *out = mask;
    return most == 1 ? LP_OK : build_union(by, mask, nth_exposure, 0, most, lp_unite_masks, out);
}

lp_status lp_build_around(lp_level_build by, lp_ref mask, double mm, lp_uniter *unite,
                          lp_ref *out) {
    uint32_t most = 0, range[2], count = by.levels->count;
    for (uint32_t i = 0; i < count; i++) {
        lp_levels_around(by.levels, i, mm, range);
        most = LP_MAX(most, LP_MAX(i - range[0], range[1] - i));
    }
    bool even = count == layer_count(by) && most <= LP_MAX_OFFSET && !mask.fixed;
    for (uint32_t i = 0; i < count && even; i++) {
        lp_levels_around(by.levels, i, mm, range);
        even = range[0] == i - LP_MIN(i, most) && range[1] == LP_MIN(i + most, count - 1);
    }
    if (even)
        return build_even_window(by.build, mask, (int32_t)most, unite, out);
    return build_union(by, mask, nth_around, mm, 2 * most + 1, unite, out);
}

lp_status lp_build_lower(lp_level_build by, lp_ref mask, double mm, lp_ref *out) {
    return build_each(by, mask, only_lower, mm, 1, out);
}
