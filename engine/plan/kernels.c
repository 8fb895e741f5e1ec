/* The engine's own kernels: reading, constants, choosing by layer, and writing. */
#include "engine/plan/plan.h"

static lp_status read_layer(const lp_work *work) {
    const lp_reader *reader = lp_reader_of(work->args);
    return lp_reader_decode_merging(reader, work->layer, work->alike, work->scratch, work->out,
                                    work->err);
}

const lp_kernel lp_kernel_read = {.name = "read", .cpu = read_layer};

static lp_status make_flat(const lp_work *work) {
    return lp_layer_flat(work->out, work->stack->width, work->stack->height,
                         *(const uint8_t *)work->args, work->err);
}

const lp_kernel lp_kernel_flat = {.name = "constant", .cpu = make_flat};

/* Exactly one input is read for each layer. */
static lp_status choose(const lp_work *work) {
    *work->forward = 0;
    while (!work->in[*work->forward].data)
        ++*work->forward;
    return LP_OK;
}

const lp_kernel lp_kernel_choose = {.name = "choose", .cpu = choose};

/* Its inputs are the layer to write, and the same layer as it was read. */
static lp_status encode(const lp_work *work) {
    const lp_outlet *outlet = *(const lp_outlet *const *)work->args;
    int32_t position = outlet->position[work->layer];
    if (position < 0)
        return LP_OK;
    const lp_layer *layer = lp_work_layer(work, 0);
    lp_origin same = {lp_layer_equal(layer, lp_work_layer(work, 1)) ? outlet->phase->input : NULL,
                      work->layer};
    return lp_writer_encode(outlet->writer, (uint32_t)position, layer, same, work->scratch,
                            work->out, work->err);
}

const lp_kernel lp_kernel_encode = {.name = "encode", .cpu = encode};

static lp_status write_layer(const lp_work *work) {
    const lp_outlet *outlet = *(const lp_outlet *const *)work->args;
    int32_t position = outlet->position[work->layer];
    return position < 0
               ? LP_OK
               : lp_writer_append(outlet->writer, (uint32_t)position, work->in[0], work->err);
}

const lp_kernel lp_kernel_write = {.name = "write", .cpu = write_layer, .ordered = true};
