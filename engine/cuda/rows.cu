#include "engine/cuda/rows.cuh"

lp_status lp_rows_prepare(lp_device_work *work, size_t scratch, lp_rows_layout *layout) {
    size_t rows = (size_t)work->view.count * work->view.height;
    *layout = {work->view, NULL, NULL, NULL, NULL, (scratch + 15) / 16 * 16, rows};
    if (scratch) {
        layout->threads = LP_CLAMP(lp_device_budget(work) / layout->scratch_each, 1, rows);
        LP_TRY(lp_device_array(work, layout->threads * layout->scratch_each, &layout->scratch));
    }
    return lp_device_array(work, rows + 1, &layout->starts);
}

lp_status lp_rows_place(lp_device_work *work, lp_rows_layout *layout) {
    uint32_t height = work->view.height;
    const uint32_t *starts;
    size_t *sizes;
    LP_TRY(lp_device_scan_layers(work, layout->starts, height, &starts));
    LP_TRY(lp_device_host_array(work, work->view.count, &sizes));
    for (uint32_t i = 0; i < work->view.count; i++)
        sizes[i] = sizeof(lp_layer) + sizeof(uint32_t) * (height + 1 + (starts[i + 1] - starts[i]));
    return lp_device_results(work, sizes, &layout->layers);
}
