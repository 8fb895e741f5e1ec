/* Chooses how the CPU runs a per-pixel program on a layer. */
#include "ops/pixel/row.h"
#include "ops/pixel/tiling.h"
#include "ops/simd.h"

static lp_status apply_table(const lp_work *work) {
    const lp_pixel_program *program = work->args;
    return lp_join_layer(work->ctx->simd, lp_work_layer(work, 0), program->steps[0].table,
                         work->out, work->err);
}

/* Whether a fixed picture, such as a photographed light mask, has so many more runs than the
 * other inputs, and is so well hidden by their black, that skipping through it beats a merge. */
static bool skipping_pays(const lp_work *work) {
    enum { COST_OF_SKIPPING = 16 };
    const lp_pixel_program *program = work->args;
    uint64_t runs[2] = {0, 0};
    for (uint32_t i = 0; i < work->in_count; i++)
        runs[program->fixed >> i & 1] += lp_layer_runs(lp_work_layer(work, i));
    return runs[true] > COST_OF_SKIPPING * runs[false] &&
           lp_pixel_black_settles(program, ~(uint32_t)program->fixed);
}

/* Neighbouring layers' masks have about as many runs, and pairing those is quicker than a merge. */
static bool are_alike(const lp_layer *a, const lp_layer *b) {
    uint64_t ours = lp_layer_runs(a), theirs = lp_layer_runs(b);
    return 4 * LP_MAX(ours, theirs) <= 5 * LP_MIN(ours, theirs);
}

static lp_status combine_masks(const lp_work *work) {
    const uint32_t first_only = 0xFF00, second_only = 0xFF0000, both = 0xFF000000;
    const lp_layer *a = lp_work_layer(work, 0), *b = lp_work_layer(work, 1);
    uint32_t truth = lp_pixel_truth(work->args);
    lp_mask_work how = {truth == both ? 0 : 255, work->ctx->simd, work->scratch, work->err};
    if (truth == (first_only | second_only | both) || (truth == both && are_alike(a, b)))
        return how.simd->mask_unite(a, b, how, work->out);
    if (truth == first_only && are_alike(a, b))
        return how.simd->mask_subtract(a, b, how, work->out);
    if (truth == second_only && are_alike(a, b))
        return how.simd->mask_subtract(b, a, how, work->out);
    return work->ctx->simd->ops->merge(work);
}

static lp_status skip_through(const lp_work *work) {
    return lp_rows_cpu(work, lp_pixel_row, (lp_rows_options){0});
}

static lp_status pixel_cpu(const lp_work *work) {
    const lp_pixel_program *program = work->args;
    if (lp_pixel_is_table(program))
        return apply_table(work);
    if (program->tiled)
        return lp_pixel_tiling_pays(work) ? lp_pixel_merge_tiled(work) : skip_through(work);
    if (skipping_pays(work))
        return skip_through(work);
    return lp_pixel_is_mask_pair(program) ? combine_masks(work) : work->ctx->simd->ops->merge(work);
}

static bool classify(const void *args, uint8_t classes[256]) {
    const lp_pixel_program *program = args;
    if (lp_pixel_is_table(program))
        memcpy(classes, program->steps[0].table, 256);
    return lp_pixel_is_table(program);
}

const lp_kernel lp_pixel_kernel = {
    .name = "per-pixel",
    .cpu = pixel_cpu,
    .cuda = LP_IF_CUDA(lp_pixel_cuda),
    .classify = classify,
    .gives_classes = true,
};
