#include "ops/forces/sections.h"

static lp_status sections_cpu(const lp_work *work) {
    lp_labelled layer = lp_work_labelled(work, 0);
    const lp_region *regions = lp_labels_regions(layer.labels);
    uint32_t region_count = layer.labels->region_count, count = 0;
    for (uint32_t i = 0; i < region_count; i++)
        count += regions[i].solid;
    LP_TRY(lp_buffer_resize(work->out, lp_sections_bytes(region_count, count), work->err));
    lp_sections *sections = (lp_sections *)work->out->data;
    *sections = (lp_sections){region_count, 0};
    lp_cross_section *list = (lp_cross_section *)lp_sections_list(sections);
    /* Regions come in raster order, so one pass over the runs finds what is left of every hole. */
    const lp_run *run = lp_layer_row(layer.mask, 0);
    for (uint32_t i = 0; i < region_count; i++) {
        const lp_region *region = &regions[i];
        if (region->solid) {
            list[sections->count] = lp_measure_section(layer, i, *(const lp_pitch *)work->args);
            sections->of_region[i] = sections->count++;
        } else if (lp_region_at_side(region, layer.mask->width, layer.mask->height)) {
            sections->of_region[i] = LP_NO_REGION;
        } else {
            run = LP_MAX(run, lp_layer_row(layer.mask, region->top));
            while (lp_run_end(*run) < region->first_x)
                run++;
            sections->of_region[i] = layer.labels->of_run[run - lp_layer_row(layer.mask, 0)];
        }
    }
    return LP_OK;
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
