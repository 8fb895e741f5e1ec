/* A check tells only solid from void, and a layer that has any solid is lit. So where a codec can
 * merge greys, it may take the faint ones for black. The few layers that are then wholly black are
 * decoded again, to see whether they truly are. */
#include "ops/check/lit.h"

#include "engine/codec.h"
#include "engine/layer/join.h"

static bool is_lit(const lp_layer *layer) {
    bool lit = lp_layer_runs(layer) > layer->height;
    for (uint32_t y = 0; y < layer->height && !lit; y++)
        lit = lp_run_grey(*lp_layer_row(layer, y));
    return lit;
}

/* The argument is the reader to ask again, or NULL if the layer has all its greys. */
static lp_status lit_cpu(const lp_work *work) {
    bool lit = is_lit(lp_work_layer(work, 0));
    if (!lit && lp_reader_of(work->args)) {
        uint8_t alike[LP_JOIN_TABLE_BYTES] = {0};
        memset(alike + 1, 255, 255);
        LP_TRY(lp_reader_decode_merging(lp_reader_of(work->args), work->layer, alike, work->scratch,
                                        work->out, work->err));
        lit = is_lit(lp_layer_in(work->out));
        lp_buffer_release(work->out);
    }
    return lp_buffer_append(work->out, &lit, sizeof lit, work->err);
}

static bool classify(const void *args, uint8_t classes[256]) {
    for (int grey = 0; grey < 256; grey++)
        classes[grey] = grey && !lp_reader_of(args);
    return true;
}

static const lp_kernel lit_kernel = {.name = "any-lit", .cpu = lit_cpu, .classify = classify};

lp_status lp_build_any_lit(const lp_build *build, lp_ref from, lp_ref *out) {
    const bool is_input = from.task == lp_build_input(build).task && !from.offset && !from.fixed;
    const lp_reader *reader = is_input && build->input->codec->decode_merging ? build->input : NULL;
    lp_task_def def = {
        &lit_kernel, LP_DATA, {&reader, sizeof(lp_reader *)}, &from, .input_count = 1};
    return lp_build_task(build, &def, out);
}
