#include "ops/geometry/steps.h"

#include "ops/geometry/transpose.h"

static lp_status flip_cpu(const lp_work *work) {
    return lp_layer_flip(lp_work_layer(work, 0), *(const lp_mirror *)work->args, work->out,
                         work->err);
}

static lp_status place_cpu(const lp_work *work) {
    return lp_layer_place(lp_work_layer(work, 0), work->args, work->stack->width,
                          work->stack->height, work->out, work->err);
}

static const lp_kernel flip_kernel = {
    .name = "flip", .cpu = flip_cpu, .cuda = LP_IF_CUDA(lp_flip_cuda)};
static const lp_kernel place_kernel = {
    .name = "place", .cpu = place_cpu, .cuda = LP_IF_CUDA(lp_place_cuda)};
static lp_status transpose_cpu(const lp_work *work) {
    const lp_layer *layer = lp_work_layer(work, 0);
    uint32_t side = lp_central_square(layer->width, layer->height).side;
    return lp_layer_transpose(layer, (uint32_t[]){side, side},
                              (uint32_t[]){layer->width, layer->height}, work->out, work->err);
}

static const lp_kernel transpose_kernel = {
    .name = "transpose", .cpu = transpose_cpu, .cuda = LP_IF_CUDA(lp_transpose_cuda)};

lp_status lp_build_step(const lp_build *build, const lp_kernel *kernel, lp_bytes args,
                        bool keeps_greys, lp_ref *layers) {
    lp_ref from = *layers;
    lp_task_def task = {
        .kernel = kernel,
        .type = keeps_greys && lp_build_peek(build, from)->type == LP_MASK ? LP_MASK : LP_GREY,
        .args = args,
        .inputs = &from,
        .input_count = 1};
    LP_TRY(lp_build_task(build, &task, layers));
    layers->fixed = from.fixed;
    return LP_OK;
}

lp_status lp_build_flip(const lp_build *build, lp_mirror mirror, lp_ref *layers) {
    return lp_build_step(build, &flip_kernel, (lp_bytes){&mirror, sizeof mirror}, true, layers);
}

lp_status lp_build_transpose(const lp_build *build, lp_ref *layers) {
    return lp_build_step(build, &transpose_kernel, (lp_bytes){0}, true, layers);
}

static bool does_nothing(const lp_placement *placement) {
    lp_placement still = lp_placement_moved(0, 0);
    return memcmp(placement, &still, sizeof still) == 0;
}

lp_status lp_build_place(const lp_build *build, lp_placement placement, lp_ref *layers) {
    if (does_nothing(&placement))
        return LP_OK;
    return lp_build_step(build, &place_kernel, (lp_bytes){&placement, sizeof placement},
                         lp_placement_only_moves(&placement), layers);
}

static lp_status extent_cpu(const lp_work *work) {
    lp_extent lit = lp_layer_extent(lp_work_layer(work, 0));
    if (*(const bool *)work->args)
        lit = (lp_extent){{lit.first[1], lit.first[0]}, {lit.end[1], lit.end[0]}};
    return lp_buffer_append(work->out, &lit, sizeof lit, work->err);
}

static lp_status on_screen_cpu(const lp_work *work) {
    return lp_placement_check(work->args, work->in[0].data, work->stack->width, work->stack->height,
                              work->err);
}

static const lp_kernel extent_kernel = {.name = "extent", .cpu = extent_cpu};

/* Ordered, so that the error names the same layer at any thread count. */
static const lp_kernel on_screen_kernel = {
    .name = "stay-on-screen", .cpu = on_screen_cpu, .ordered = true};

lp_status lp_build_extent_check(const lp_build *build, lp_ref extent, lp_placement placement) {
    lp_task_def task = {.kernel = &on_screen_kernel,
                        .args = {&placement, sizeof placement},
                        .inputs = &extent,
                        .input_count = 1};
    lp_ref check;
    LP_TRY(lp_build_task(build, &task, &check));
    return lp_build_report(build, check);
}

lp_status lp_build_stay_on_screen(const lp_build *build, lp_ref layers, lp_placement placement,
                                  bool transposed) {
    if (!transposed && does_nothing(&placement))
        return LP_OK;
    lp_ref extent;
    lp_task_def task = {.kernel = &extent_kernel,
                        .type = LP_DATA,
                        .args = {&transposed, sizeof transposed},
                        .inputs = &layers,
                        .input_count = 1};
    LP_TRY(lp_build_task(build, &task, &extent));
    return lp_build_extent_check(build, extent, placement);
}
