/* `receive`: hands layers to the program that runs the job. */
#include "engine/layer/image.h"
#include "engine/op.h"

static lp_status hand_over(const lp_work *work) {
    lp_image image = lp_layer_image(lp_work_layer(work, 0));
    if (work->params->on_layer)
        work->params->on_layer(work->params->user, *(const char *const *)work->args, work->layer,
                               &image);
    return LP_OK;
}

static const lp_kernel receive_kernel = {.name = "receive", .cpu = hand_over, .ordered = true};

static lp_status build_receive(const lp_build *build, lp_ref *result) {
    lp_task_def def = {.kernel = &receive_kernel,
                       .args = {&build->name, sizeof build->name},
                       .inputs = build->from,
                       .input_count = 1};
    LP_TRY(lp_build_task(build, &def, result));
    return lp_build_report(build, *result);
}

const lp_op lp_op_receive = {
    .name = "receive",
    .summary = "Hand each layer to the program that embeds layerpipe.",
    .details =
        "The layers go, from the plate up, to the `on_layer` callback of `lp_run_params`. On "
        "the command line they are computed and dropped, which times a graph without its "
        "output.",
    .min_from = 1,
    .max_from = 1,
    .statistics = true,
    .build = build_receive,
};
