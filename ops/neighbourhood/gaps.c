#include "ops/neighbourhood/gaps.h"
#include "engine/layer/simd.h"

static lp_status box_gaps_cpu(const lp_work *work) {
    const lp_mask_work how = {255, work->ctx->simd, work->scratch, work->err};
    return how.simd->box_gaps(lp_work_layer(work, 0), work->args, work->args, how, work->out);
}

static lp_status common_gaps_cpu(const lp_work *work) {
    const lp_mask_work how = {255, work->ctx->simd, work->scratch, work->err};
    if (work->in[1].size)
        return how.simd->gaps_intersect(lp_work_layer(work, 0), lp_work_layer(work, 1), how,
                                        work->out);
    *work->forward = 0;
    return LP_OK;
}

static const lp_kernel box_gaps_kernel = {
    .name = "box-gaps", .cpu = box_gaps_cpu, .cuda = LP_IF_CUDA(lp_box_gaps_cuda)};
static const lp_kernel common_gaps_kernel = {
    .name = "common-gaps", .cpu = common_gaps_cpu, .cuda = LP_IF_CUDA(lp_common_gaps_cuda)};

lp_status lp_build_box_gaps(const lp_build *build, lp_ref mask, const uint32_t radius[2],
                            lp_ref *out) {
    lp_task_def def = {
        &box_gaps_kernel, LP_DATA, {radius, 2 * sizeof *radius}, &mask, .input_count = 1};
    return lp_build_task(build, &def, out);
}

lp_status lp_build_common_gaps(const lp_build *build, lp_ref a, lp_ref b, lp_ref *out) {
    lp_task_def def = {&common_gaps_kernel, LP_DATA, .inputs = (lp_ref[]){a, b}, .input_count = 2};
    return lp_build_task(build, &def, out);
}
