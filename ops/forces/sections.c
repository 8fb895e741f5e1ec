#include "ops/forces/sections.h"

#include "ops/simd.h"

static lp_status sections_cpu(const lp_work *work) {
    return work->ctx->simd->ops->sections(lp_work_labelled(work, 0), work->args, work->out,
                                          work->scratch, work->err);
}

static const lp_kernel sections_kernel = {
    .name = "sections", .cpu = sections_cpu, .cuda = LP_IF_CUDA(lp_sections_cuda)};

lp_status lp_build_sections(const lp_build *build, lp_labelled_ref solid, lp_ref *out) {
    lp_pitch pitch = {build->stack->pixel_mm[0], build->stack->pixel_mm[1]};
    lp_ref inputs[] = {solid.mask, solid.labels};
    lp_task_def def = {
        &sections_kernel, LP_DATA, {&pitch, sizeof pitch}, inputs, .input_count = LP_COUNT(inputs)};
    return lp_build_task(build, &def, out);
}
