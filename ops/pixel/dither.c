#include "ops/pixel/dither.h"

#include "engine/op.h"

typedef struct {
    int32_t levels;
} dither_params;

static const lp_param dither_table[] = {
    {LP_PARAM("levels", INT, dither_params, levels), .initial = "2", .min = 2, .max = 64,
     .help = "How many greys remain, black and white included."},
};

static lp_status dither_cpu(const lp_work *work) {
    return lp_rows_cpu(work, lp_dither_row, (lp_rows_options){0});
}

static const lp_kernel dither_kernel = {
    .name = "dither", .cpu = dither_cpu, .cuda = LP_IF_CUDA(lp_dither_cuda)};

static lp_status build_dither(const lp_build *build, lp_ref *result) {
    uint32_t steps = (uint32_t)((const dither_params *)build->params)->levels - 1;
    lp_task_def task = {.kernel = &dither_kernel,
                        .type = steps == 1 ? LP_MASK : LP_GREY,
                        .args = {&steps, sizeof steps},
                        .inputs = build->from,
                        .input_count = 1};
    return lp_build_task(build, &task, result);
}

const lp_op lp_op_dither = {
    .name = "dither",
    .summary = "Turn greys into a fine pattern, for a printer that has few or none.",
    .details = "The greys that remain are 255·i / (`levels` − 1), rounded down. Any other becomes "
               "the one below or above it, by an 8 × 8 Bayer matrix that starts at the top left of "
               "the screen, so that an area keeps its light to a 64th of a step. The matrix is the "
               "same on every layer. Large dithered areas make a file much larger.",
    LP_PARAMS(dither_table, dither_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_dither,
};
