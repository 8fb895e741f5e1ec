#include "ops/regions/labels.h"

#include <string.h>

#include "engine/layer/simd.h"

static lp_status label_cpu(const lp_work *work) {
    return work->ctx->simd->label(lp_work_layer(work, 0), *(const lp_label_rule *)work->args,
                                  work->out, work->scratch, work->err);
}

static lp_status list_cpu(const lp_work *work) {
    return lp_regions_list(work->in[0].data, work->out, work->err);
}

static lp_status overlap_cpu(const lp_work *work) {
    return work->ctx->simd->overlap(lp_work_labelled(work, 0), lp_work_labelled(work, 2), work->out,
                                    work->scratch, work->err);
}

static lp_status moments_cpu(const lp_work *work) {
    lp_labelled layer = lp_work_labelled(work, 0);
    LP_TRY(lp_buffer_resize(work->out, sizeof(lp_moments) * (uint64_t)layer.labels->region_count,
                            work->err));
    lp_moments *sums = memset(work->out->data, 0, work->out->size);
    const lp_run *runs = lp_layer_row(layer.mask, 0);
    for (uint32_t i = 0, y = 0, start = 0; work->out->size && i < layer.labels->run_count; i++) {
        uint32_t end = lp_run_end(runs[i]), label = layer.labels->of_run[i];
        if (label != LP_NO_REGION) {
            lp_moments run = lp_run_moments(start, end, y);
            sums[label] = (lp_moments){sums[label].x + run.x, sums[label].y + run.y};
        }
        y += end == layer.mask->width;
        start = end == layer.mask->width ? 0 : end;
    }
    return LP_OK;
}

static lp_status middles_cpu(const lp_work *work) {
    lp_labelled layer = lp_work_labelled(work, 0);
    uint16_t *columns;
    LP_TRY(LP_ARRAY_IN(work->out, layer.labels->region_count, &columns, work->err));
    for (uint32_t i = 0; i < layer.labels->region_count; i++)
        columns[i] = lp_region_middle_x(layer.labels, layer.mask, i);
    return LP_OK;
}

static lp_status locate_cpu(const lp_work *work) {
    const lp_labels *inner = work->in[0].data;
    const lp_region *regions = lp_labels_regions(inner);
    lp_labelled outer = lp_work_labelled(work, 1);
    uint32_t *hosts;
    LP_TRY(LP_ARRAY_IN(work->out, inner->region_count, &hosts, work->err));
    for (uint32_t i = 0; i < inner->region_count; i++)
        hosts[i] = lp_labels_at(outer.labels, outer.mask, regions[i].first_x, regions[i].top);
    return LP_OK;
}

static const lp_kernel label_kernel = {
    .name = "label", .cpu = label_cpu, .cuda = LP_IF_CUDA(lp_label_cuda), .ignores_layer = true};
static const lp_kernel list_kernel = {.name = "list-regions",
                                      .cpu = list_cpu,
                                      .cuda = LP_IF_CUDA(lp_list_cuda),
                                      .ignores_layer = true};
static const lp_kernel overlap_kernel = {.name = "overlap",
                                         .cpu = overlap_cpu,
                                         .cuda = LP_IF_CUDA(lp_overlap_cuda),
                                         .ignores_layer = true};
static const lp_kernel moments_kernel = {
    .name = "moments", .cpu = moments_cpu, .cuda = LP_IF_CUDA(lp_moments_cuda)};
static const lp_kernel middles_kernel = {.name = "middles",
                                         .cpu = middles_cpu,
                                         .cuda = LP_IF_CUDA(lp_middles_cuda),
                                         .ignores_layer = true};
static const lp_kernel locate_kernel = {
    .name = "locate", .cpu = locate_cpu, .cuda = LP_IF_CUDA(lp_locate_cuda)};

static lp_status build_data(const lp_build *build, const lp_kernel *kernel, const lp_ref *inputs,
                            uint32_t input_count, lp_ref *out) {
    lp_task_def def = {kernel, LP_DATA, .inputs = inputs, .input_count = input_count};
    return lp_build_task(build, &def, out);
}

lp_status lp_build_labels(const lp_build *build, lp_ref mask, lp_label_rule rule,
                          lp_labelled_ref *out) {
    lp_task_def def = {&label_kernel, LP_DATA, {&rule, sizeof rule}, &mask, .input_count = 1};
    out->mask = mask;
    return lp_build_task(build, &def, &out->labels);
}

lp_status lp_build_regions(const lp_build *build, lp_labelled_ref layer, lp_ref *out) {
    return build_data(build, &list_kernel, &layer.labels, 1, out);
}

lp_status lp_build_with_lower(const lp_build *build, const lp_kernel *kernel, lp_bytes args,
                              lp_labelled_ref layer, lp_ref *out) {
    lp_ref inputs[] = {layer.mask, layer.labels, layer.mask, layer.labels};
    inputs[2].offset--;
    inputs[3].offset--;
    lp_task_def def = {kernel, LP_DATA, args, inputs, .input_count = LP_COUNT(inputs)};
    return lp_build_task(build, &def, out);
}

lp_status lp_build_overlaps(const lp_build *build, lp_labelled_ref layer, lp_ref *out) {
    return lp_build_with_lower(build, &overlap_kernel, (lp_bytes){0}, layer, out);
}

lp_status lp_build_moments(const lp_build *build, lp_labelled_ref layer, lp_ref *out) {
    return build_data(build, &moments_kernel, (lp_ref[]){layer.mask, layer.labels}, 2, out);
}

lp_status lp_build_middles(const lp_build *build, lp_labelled_ref layer, lp_ref *out) {
    return build_data(build, &middles_kernel, (lp_ref[]){layer.mask, layer.labels}, 2, out);
}

lp_status lp_build_locate(const lp_build *build, lp_labelled_ref inner, lp_labelled_ref outer,
                          lp_ref *out) {
    lp_ref inputs[] = {inner.labels, outer.mask, outer.labels};
    return build_data(build, &locate_kernel, inputs, LP_COUNT(inputs), out);
}

lp_status lp_paint_regions(lp_labelled layer, const uint8_t *chosen, lp_buffer *out,
                           lp_error *err) {
    const lp_layer *mask = layer.mask;
    LP_TRY(lp_layer_start(out, mask->width, mask->height, mask->height, err));
    for (uint32_t y = 0; y < mask->height; y++) {
        const lp_run *runs = lp_layer_row(mask, y);
        const uint32_t *labels = lp_labels_row(layer.labels, mask, y);
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (uint32_t i = 0; i < lp_layer_row_runs(mask, y); i++)
            lp_row_put(&row, lp_run_end(runs[i]),
                       labels[i] != LP_NO_REGION && chosen[labels[i]] ? 255 : 0);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}
