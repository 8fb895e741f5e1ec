/* What the offload (engine/run/offload.c) asks of a GPU. It keeps one thread for each stream, which
 * has up to two batches under way: it may submit the next before it collects the last. */
#pragma once

#include "engine/kernel.h"

LP_BEGIN_C

typedef struct lp_device lp_device;

enum { LP_MAX_STREAMS = 16, LP_LANES_PER_STREAM = 2 };

/* Whether there are so many cores that a stream's thread may keep one while it waits for the GPU.
 */
static inline bool lp_streams_get_cores(const lp_context_params *params) {
    return params->threads >= 4 * params->streams;
}

/* Layers `first` up to, but not including, `end`. */
typedef struct {
    int32_t first, end;
} lp_range;

static inline uint32_t lp_range_size(lp_range range) {
    return (uint32_t)LP_MAX(range.end - range.first, 0);
}

static inline bool lp_range_holds(lp_range range, int32_t layer) {
    return layer >= range.first && layer < range.end;
}

/* A task's input. Its value for layer i is that of `task` at lp_edge_layer(edge, i). */
typedef struct {
    uint32_t task;
    int32_t offset;
    bool fixed;
    lp_range when; /* the reader's layers for which it is read; elsewhere the input is NULL */
} lp_edge;

/* At or above the layer count, a layer is black and data is NULL. */
static inline int32_t lp_edge_layer(const lp_edge *edge, int32_t layer) {
    return edge->fixed ? 0 : LP_MAX(layer + edge->offset, 0);
}

/* One stage's share of a batch. Either range may be empty. */
typedef struct {
    /* NULL: the values are `given`. `chooses`: the value for each layer is that of the one input
     * whose `when` holds it. Otherwise the kernel's `cuda` computes them. */
    const lp_kernel *kernel;
    bool chooses;
    lp_type type;
    lp_bytes args;
    const lp_edge *inputs; /* their `task` is an earlier stage of the batch */
    uint32_t input_count;

    lp_range layers;        /* that must exist on the device; they cover all that readers read */
    const lp_buffer *given; /* one for each of `layers`; alive until the batch is collected */
    lp_range wanted;        /* the part of `layers` to bring back */
    lp_buffer *results;     /* one for each of `wanted`, empty; whole once it is collected */
} lp_batch_stage;

typedef struct {
    const lp_stack *stack;
    const lp_batch_stage *stages;
    uint32_t stage_count;
    uint32_t timeline; /* that counts its times. The device has as many as it has streams */
} lp_batch;

/* Seconds on the device's own clock, summed over streams. */
typedef struct {
    double upload, kernels, download;
    double overlap; /* for which a copy and a kernel ran at once */
} lp_device_times;

/* Each fails with LP_ERR_DEVICE, or with LP_ERR_MEMORY for a batch that is too large. A batch
 * that failed is no longer under way, and the stream's other one must still be collected. */
lp_status lp_device_open(const lp_context_params *params, lp_device **out, lp_error *err);
lp_status lp_device_submit(lp_device *device, uint32_t stream, const lp_batch *batch,
                           lp_error *err);
lp_status lp_device_collect(lp_device *device, uint32_t stream, lp_error *err); /* its oldest */
/* The bytes of device memory that each batch can count on. */
size_t lp_device_batch_memory(const lp_device *device);
/* Whether so little comes down for its oldest batch that waiting for it costs little. */
bool lp_device_is_nearly_done(const lp_device *device, uint32_t stream);
/* Moves a timeline's times to `sum`. None of its batches is under way. */
void lp_device_add_times(lp_device *device, uint32_t timeline, lp_device_times *sum);
void lp_device_close(lp_device *device);

LP_END_C
