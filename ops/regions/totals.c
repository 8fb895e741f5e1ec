#include "ops/regions/totals.h"

#include "ops/regions/labels.h"

static lp_status outline_cpu(const lp_work *work) {
    const lp_layer *mask = lp_work_layer(work, 0);
    lp_outline outline = {0};
    for (uint32_t y = 0; y < mask->height; y++)
        lp_outline_add_row(&outline, mask, y);
    return lp_buffer_append(work->out, &outline, sizeof outline, work->err);
}

static lp_status census_cpu(const lp_work *work) {
    const lp_labels *labels = work->in[0].data;
    lp_census census = {0};
    for (uint32_t i = 0; i < labels->region_count; i++)
        lp_census_add(&census, &lp_labels_regions(labels)[i]);
    return lp_buffer_append(work->out, &census, sizeof census, work->err);
}

static const lp_kernel outline_kernel = {
    .name = "outline", .cpu = outline_cpu, .cuda = LP_IF_CUDA(lp_outline_cuda)};
static const lp_kernel census_kernel = {
    .name = "census", .cpu = census_cpu, .cuda = LP_IF_CUDA(lp_census_cuda)};

lp_status lp_build_outline(const lp_build *build, lp_ref mask, lp_ref *out) {
    lp_task_def def = {&outline_kernel, LP_DATA, .inputs = &mask, .input_count = 1};
    return lp_build_task(build, &def, out);
}

lp_status lp_build_census(const lp_build *build, lp_ref mask, lp_ref *out) {
    lp_labelled_ref layer;
    LP_TRY(lp_build_labels(build, mask, (lp_label_rule){.diagonal = true}, &layer));
    lp_task_def def = {&census_kernel, LP_DATA, .inputs = &layer.labels, .input_count = 1};
    return lp_build_task(build, &def, out);
}
