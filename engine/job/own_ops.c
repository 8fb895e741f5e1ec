#include "engine/job/own_ops.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

#include "engine/context.h"
#include "engine/layer/image.h"

struct lp_canvas {
    const lp_work *work;
    lp_error failure; /* of the last drawing, which the caller may have ignored */
};

typedef struct {
    const lp_custom_op *custom;
    double values[LP_MOST_OWN_PARAMS];
} own_args;

static lp_status drawn(lp_canvas *canvas, lp_status status, lp_error *err) {
    canvas->failure.status = status;
    if (status != LP_OK && err)
        *err = canvas->failure;
    return status;
}

lp_status lp_canvas_runs(lp_canvas *canvas, const lp_run *runs, size_t count, lp_error *err) {
    const lp_stack *stack = canvas->work->stack;
    lp_image image = {stack->width, stack->height, runs, count};
    return drawn(
        canvas,
        lp_layer_from_image(canvas->work->ctx->simd, canvas->work->out, &image, &canvas->failure),
        err);
}

lp_status lp_canvas_pixels(lp_canvas *canvas, const uint8_t *pixels, size_t stride, lp_error *err) {
    const lp_stack *stack = canvas->work->stack;
    lp_status status = lp_check_stride(stack->width, stride, &canvas->failure);
    if (status == LP_OK)
        status = canvas->work->ctx->simd->layer_from_pixels(
            canvas->work->out, pixels, stack->width, stack->height, stride, &canvas->failure);
    return drawn(canvas, status, err);
}

static lp_status call_own(const lp_work *work) {
    const own_args *args = work->args;
    lp_image *sources;
    LP_TRY(LP_ARRAY_IN(work->scratch, work->in_count, &sources, work->err));
    for (uint32_t i = 0; i < work->in_count; i++)
        sources[i] = lp_layer_image(lp_work_layer(work, i));
    lp_canvas canvas = {.work = work};
    lp_error_set(work->err, LP_OK, "the operation failed");
    lp_status status = args->custom->run(args->custom->user, work->layer, sources, args->values,
                                         &canvas, work->err);
    work->err->status = status;
    LP_TRY(status);
    LP_TRY(drawn(&canvas, canvas.failure.status, work->err));
    if (!work->out->size && !work->in_count)
        return lp_fail(work->err, LP_ERR_USAGE, "the operation gave no layer");
    if (!work->out->size)
        *work->forward = 0;
    return LP_OK;
}

static const lp_kernel own_kernel = {.name = "custom", .cpu = call_own};

static lp_status build_own(const lp_build *build, lp_ref *result) {
    own_args args = {.custom = &((const lp_own_op *)build->op)->custom};
    memcpy(args.values, build->params, build->op->params_size);
    lp_task_def def = {.kernel = &own_kernel,
                       .type = LP_GREY,
                       .args = {&args, sizeof args},
                       .inputs = build->from,
                       .input_count = build->from_count};
    return lp_build_task(build, &def, result);
}

lp_status lp_job_add_op(lp_job *job, const lp_custom_op *op, lp_error *err) {
    lp_custom_op custom;
    lp_params_copy(&custom, sizeof custom, op);
    size_t count = 0;
    while (custom.params && custom.params[count])
        count++;
    if (!custom.name || !custom.run || count > LP_MOST_OWN_PARAMS)
        return lp_fail(err, LP_ERR_USAGE,
                       "an operation needs a name, a function and at most %d parameters",
                       LP_MOST_OWN_PARAMS);
    lp_own_op *own = malloc(sizeof *own);
    if (!own)
        return lp_fail_memory(err);
    *own = (lp_own_op){.custom = custom, .earlier = job->ops, .holders = 1};
    own->op = (lp_op){.name = custom.name,
                      .params = own->params,
                      .param_count = count,
                      .params_size = count * sizeof(double),
                      .min_from = custom.source_count,
                      .max_from = custom.source_count,
                      .build = build_own};
    for (size_t i = 0; i < count; i++)
        own->params[i] = (lp_param){.name = custom.params[i],
                                    .type = LP_PARAM_NUMBER,
                                    .offset = i * sizeof(double),
                                    .initial = "",
                                    .min = -DBL_MAX,
                                    .max = DBL_MAX,
                                    .ramps = true};
    job->ops = own;
    return LP_OK;
}

lp_own_op *lp_own_ops_share(lp_own_op *list) {
    if (list)
        list->holders++;
    return list;
}

void lp_own_ops_release(lp_own_op *list) {
    while (list && --list->holders == 0) {
        lp_own_op *earlier = list->earlier;
        free(list);
        list = earlier;
    }
}
