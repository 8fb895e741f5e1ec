/* Sections on the GPU: a scan numbers the solid regions, and a thread measures each. */
#include "ops/forces/sampling.h"
#include "ops/regions/pieces.cuh"

struct measuring {
    lp_device_view view;
    size_t stride;     /* between layers, in `numbers` */
    uint32_t *numbers; /* 1 for each solid region; after the scan, how many come before it */
    void *const *results;
};

static __device__ lp_labelled layer_of(const measuring &job) {
    return {lp_view_layer(job.view, blockIdx.y, 0),
            (const lp_labels *)lp_view_input(job.view, blockIdx.y, 1)};
}

static __global__ void mark_solids(measuring job) {
    const lp_labels *labels = layer_of(job).labels;
    size_t i = lp_thread_index();
    if (i < job.stride)
        job.numbers[job.stride * blockIdx.y + i] =
            i < labels->region_count && lp_labels_regions(labels)[i].solid;
}

static __global__ void measure_sections(measuring job) {
    lp_labelled layer = layer_of(job);
    lp_sections *sections = (lp_sections *)job.results[blockIdx.y];
    const uint32_t *numbers = job.numbers + job.stride * blockIdx.y;
    uint32_t i = (uint32_t)lp_thread_index(), region_count = layer.labels->region_count;
    if (i == 0) {
        sections->region_count = region_count;
        sections->count = numbers[job.stride] - numbers[0];
    }
    if (i >= region_count)
        return;
    const lp_region *region = &lp_labels_regions(layer.labels)[i];
    if (region->solid) {
        sections->of_region[i] = numbers[i] - numbers[0];
        ((lp_cross_section *)(sections->of_region + region_count))[numbers[i] - numbers[0]] =
            lp_measure_section(layer, i, *(const lp_pitch *)job.view.args);
    } else if (lp_region_at_side(region, job.view.width, job.view.height)) {
        sections->of_region[i] = LP_NO_REGION;
    } else {
        sections->of_region[i] =
            lp_labels_at(layer.labels, layer.mask, region->first_x - 1, region->top);
    }
}

lp_status lp_sections_cuda(lp_device_work *work) {
    uint32_t count = work->view.count;
    measuring job = {work->view, 1, NULL, NULL};
    for (uint32_t i = 0; i < count; i++)
        job.stride = LP_MAX(job.stride, lp_device_regions(work, i, 0));
    const uint32_t *starts;
    size_t *sizes;
    LP_TRY(lp_device_array(work, job.stride * count + 1, &job.numbers));
    LP_LAUNCH_LAYERS(work, mark_solids, job.stride, job);
    LP_TRY(lp_device_scan_layers(work, job.numbers, job.stride, &starts));
    LP_TRY(lp_device_host_array(work, count, &sizes));
    for (uint32_t i = 0; i < count; i++)
        sizes[i] = lp_sections_bytes(lp_device_regions(work, i, 0), starts[i + 1] - starts[i]);
    LP_TRY(lp_device_results(work, sizes, &job.results));
    LP_LAUNCH_LAYERS(work, measure_sections, job.stride, job);
    return LP_OK;
}
