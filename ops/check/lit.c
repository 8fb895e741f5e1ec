#include "ops/check/lit.h"

static lp_status lit_cpu(const lp_work *work) {
    const lp_layer *layer = lp_work_layer(work, 0);
    bool lit = lp_layer_runs(layer) > layer->height;
    for (uint32_t y = 0; y < layer->height && !lit; y++)
        lit = lp_run_grey(*lp_layer_row(layer, y));
    return lp_buffer_append(work->out, &lit, sizeof lit, work->err);
}

static bool classify(const void *args, uint8_t classes[256]) {
    (void)args;
    for (int grey = 0; grey < 256; grey++)
        classes[grey] = grey != 0;
    return true;
}

static const lp_kernel lit_kernel = {.name = "any-lit", .cpu = lit_cpu, .classify = classify};

lp_status lp_build_any_lit(const lp_build *build, lp_ref from, lp_ref *out) {
    lp_task_def def = {&lit_kernel, LP_DATA, .inputs = &from, .input_count = 1};
    return lp_build_task(build, &def, out);
}
