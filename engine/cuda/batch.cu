/* One batch on one lane: layers up, each task's kernels in turn, results down. */
#include "engine/cuda/lane.cuh"

static const uint32_t TO_THE_END = UINT32_MAX;

/* What the host knows of a stage. */
struct stage_state {
    lp_bytes *values; /* for each of its layers; `data` is the device's */
    uint32_t last_reader;
};

struct batch_state {
    const lp_batch *batch;
    lp_device_work work;
    stage_state *stages;
    lp_bytes black;
};

static bool is_given(const lp_batch_stage *stage) {
    return !stage->kernel && !stage->chooses;
}

static lp_status list_stages(batch_state *run) {
    const lp_batch *batch = run->batch;
    LP_TRY(lp_device_host_array(&run->work, batch->stage_count, &run->stages));
    for (uint32_t i = 0; i < batch->stage_count; i++) {
        const lp_batch_stage *stage = &batch->stages[i];
        stage_state *state = &run->stages[i];
        LP_TRY(lp_device_host_array(&run->work, lp_range_size(stage->layers), &state->values));
        state->last_reader = lp_range_size(stage->wanted) ? TO_THE_END : i;
        for (uint32_t k = 0; !is_given(stage) && k < stage->input_count; k++) {
            uint32_t *reader = &run->stages[stage->inputs[k].task].last_reader;
            *reader = LP_MAX(*reader, i);
        }
    }
    return LP_OK;
}

static void keep_values(batch_state *run, uint32_t index) {
    const stage_state *state = &run->stages[index];
    for (uint32_t i = 0; i < lp_range_size(run->batch->stages[index].layers); i++)
        lp_arena_keep(&run->work.lane->memory, state->values[i].data, state->last_reader);
}

static lp_status upload_stage(batch_state *run, uint32_t index) {
    const lp_batch_stage *stage = &run->batch->stages[index];
    uint32_t count = lp_range_size(stage->layers);
    lp_bytes *values = run->stages[index].values;
    for (uint32_t i = 0; i < count; i++)
        run->work.lane->bytes_up += values[i].size = stage->given[i].size;
    LP_TRY(lp_device_place(&run->work, values, count));
    keep_values(run, index);
    return lp_bus_copy(run->work.lane, LP_UPLOADING, stage->given, values, count, run->work.err);
}

static __global__ void paint_black(lp_layer *layer, uint32_t width, uint32_t height) {
    uint32_t y = (uint32_t)lp_thread_index();
    if (y <= height)
        layer->words[y] = height + 1 + y;
    if (y < height)
        layer->words[height + 1 + y] = lp_run_make(width, 0);
    if (y == 0) {
        layer->width = width;
        layer->height = height;
    }
}

static lp_status make_black(batch_state *run) {
    const lp_stack *stack = run->batch->stack;
    run->black.size = sizeof(lp_layer) + sizeof(uint32_t) * (2 * stack->height + 1);
    LP_TRY(lp_device_place(&run->work, &run->black, 1));
    lp_arena_keep(&run->work.lane->memory, run->black.data, TO_THE_END);
    LP_LAUNCH(&run->work, paint_black, stack->height + 1, (lp_layer *)run->black.data, stack->width,
              stack->height);
    return LP_OK;
}

static lp_status find_input(batch_state *run, const lp_edge *edge, int32_t reader, lp_bytes *out) {
    const lp_batch_stage *source = &run->batch->stages[edge->task];
    int32_t layer = lp_edge_layer(edge, reader);
    *out = {NULL, 0};
    if (!lp_range_holds(edge->when, reader))
        return LP_OK;
    if (layer < (int32_t)run->batch->stack->layer_count) {
        *out = run->stages[edge->task].values[layer - source->layers.first];
    } else if (source->type != LP_DATA) {
        if (!run->black.data)
            LP_TRY(make_black(run));
        *out = run->black;
    }
    return LP_OK;
}

static lp_status choose_values(batch_state *run, const lp_batch_stage *stage, lp_bytes *values) {
    for (int32_t layer = stage->layers.first; layer < stage->layers.end; layer++, values++) {
        *values = {NULL, 0};
        for (uint32_t k = 0; k < stage->input_count; k++)
            if (lp_range_holds(stage->inputs[k].when, layer))
                LP_TRY(find_input(run, &stage->inputs[k], layer, values));
    }
    return LP_OK;
}

static lp_status compute_values(batch_state *run, const lp_batch_stage *stage, lp_bytes *values) {
    lp_device_work *work = &run->work;
    uint32_t count = lp_range_size(stage->layers), inputs = stage->input_count;
    lp_bytes *in;
    LP_TRY(lp_device_host_array(work, (size_t)count * inputs, &in));
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < inputs; k++)
            LP_TRY(find_input(run, &stage->inputs[k], stage->layers.first + (int32_t)i,
                              &in[(size_t)i * inputs + k]));
    work->view.first_layer = (uint32_t)stage->layers.first;
    work->view.count = count;
    work->view.width = work->stack->width;
    work->view.height = work->stack->height;
    work->out = values;
    LP_TRY(lp_device_set_inputs(work, stage->args, in, inputs));
    return stage->kernel->cuda(work);
}

/* Calls `visit(value, buffer)` for each result that the host wants. */
template <typename Visit> static lp_status visit_wanted(const batch_state *run, Visit visit) {
    for (uint32_t index = 0; index < run->batch->stage_count; index++) {
        const lp_batch_stage *stage = &run->batch->stages[index];
        for (int32_t layer = stage->wanted.first; layer < stage->wanted.end; layer++)
            LP_TRY(visit(run->stages[index].values[layer - stage->layers.first],
                         &stage->results[layer - stage->wanted.first]));
    }
    return LP_OK;
}

static lp_status download(batch_state *run) {
    lp_lane *lane = run->work.lane;
    lp_error *err = run->work.err;
    size_t count = 0;
    for (uint32_t i = 0; i < run->batch->stage_count; i++)
        count += lp_range_size(run->batch->stages[i].wanted);
    LP_TRY(lp_bundle_start(&run->work, count, &lane->bundle));
    auto make_room = [&](lp_bytes value, lp_buffer *result) {
        result->crosses_bus = value.size > LP_MOST_BUNDLED_BYTES;
        lane->bytes_down += value.size;
        LP_TRY(lp_buffer_resize(result, value.size, err));
        if (!result->crosses_bus)
            lp_bundle_add(&lane->bundle, value, result->data);
        return LP_OK;
    };
    auto copy_if_large = [&](lp_bytes value, lp_buffer *result) {
        return result->crosses_bus ? lp_bus_copy(lane, LP_DOWNLOADING, result, &value, 1, err)
                                   : LP_OK;
    };
    LP_TRY(visit_wanted(run, make_room));
    LP_TRY(lp_bundle_send(&run->work, &lane->bundle));
    LP_TRY(visit_wanted(run, copy_if_large));
    return lp_interval_close(&lane->intervals[LP_DOWNLOADING], lane->stream, err);
}

static lp_status queue_batch(lp_lane *lane, const lp_batch *batch, lp_error *err) {
    batch_state run = {};
    run.batch = batch;
    run.work.stack = batch->stack;
    run.work.lane = lane;
    run.work.err = err;
    lane->bytes_up = lane->bytes_down = 0;
    LP_TRY(list_stages(&run));
    for (uint32_t i = 0; i < batch->stage_count; i++)
        if (is_given(&batch->stages[i]) && lp_range_size(batch->stages[i].layers))
            LP_TRY(upload_stage(&run, i));
    LP_TRY(lp_interval_close(&lane->intervals[LP_UPLOADING], lane->stream, err));
    for (uint32_t i = 0; i < batch->stage_count; i++, lp_arena_next_stage(&lane->memory)) {
        const lp_batch_stage *stage = &batch->stages[i];
        if (is_given(stage) || !lp_range_size(stage->layers))
            continue;
        lp_bytes *values = run.stages[i].values;
        LP_TRY(stage->chooses ? choose_values(&run, stage, values)
                              : compute_values(&run, stage, values));
        keep_values(&run, i);
    }
    return download(&run);
}

static lp_status await_results(lp_lane *lane, lp_error *err) {
    LP_TRY(lp_lane_wait(lane, err));
    lp_bundle_unpack(&lane->bundle);
    return LP_OK;
}

static lp_status submit(lp_device *device, lp_lane *lane, const lp_batch *batch, lp_error *err) {
    LP_TRY(lp_cuda_check(cudaSetDevice(device->ordinal), "starting", err));
    LP_TRY(lp_lane_start(lane, device, batch->timeline, err));
    LP_TRY(queue_batch(lane, batch, err));
    /* The reserve goes back at once: this thread's own next batch may be the one to wait for it. */
    return lane->holds_reserve ? await_results(lane, err) : LP_OK;
}

lp_status lp_device_submit(lp_device *device, uint32_t stream, const lp_batch *batch,
                           lp_error *err) {
    lp_stream_lanes *pair = &device->streams[stream];
    if (pair->submitted == pair->collected) /* the second lane is made only if it is needed */
        pair->submitted = pair->collected = 0;
    lp_lane *lane = &pair->lanes[pair->submitted % LP_LANES_PER_STREAM];
    lp_status status = submit(device, lane, batch, err);
    if (status != LP_OK || lane->holds_reserve)
        lp_lane_stop(lane);
    pair->submitted += status == LP_OK;
    return status;
}

lp_status lp_device_collect(lp_device *device, uint32_t stream, lp_error *err) {
    lp_stream_lanes *pair = &device->streams[stream];
    lp_lane *lane = &pair->lanes[pair->collected++ % LP_LANES_PER_STREAM];
    lp_status status = await_results(lane, err);
    lp_lane_stop(lane);
    return status;
}

bool lp_device_is_nearly_done(const lp_device *device, uint32_t stream) {
    enum { FEW_BYTES = 4 << 20 }; /* they cross the bus in about 0.2 ms */
    const lp_stream_lanes *pair = &device->streams[stream];
    const lp_lane *lane = &pair->lanes[pair->collected % LP_LANES_PER_STREAM];
    return lane->bytes_down <= LP_MAX(lane->bytes_up / 2, (size_t)FEW_BYTES);
}
