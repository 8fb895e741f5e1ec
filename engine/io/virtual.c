#include "engine/io/virtual.h"

#include <assert.h>
#include <stdlib.h>

lp_status lp_virtual_read(const lp_virtual *self, lp_origin origin, lp_buffer *scratch,
                          lp_buffer *layer, lp_error *err) {
    if (!origin.reader)
        return lp_layer_flat(layer, self->reader.stack.width, self->reader.stack.height, 0, err);
    if (origin.reader != self->source)
        return lp_reader_decode(origin.reader, origin.layer, scratch, layer, err);
    /* The virtual reader has its source's name, which an error must not give twice. */
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        scratch[i].size = 0;
    layer->size = 0;
    return origin.reader->codec->decode(origin.reader, origin.layer, scratch, layer, err);
}

static lp_status decode_layer(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                              lp_buffer *layer, lp_error *err) {
    const lp_virtual *self = reader->state;
    return self->decode ? self->decode(self, index, scratch, layer, err)
                        : lp_virtual_read(self, self->origins[index], scratch, layer, err);
}

static const lp_codec virtual_codec = {.name = "virtual", .decode = decode_layer};

lp_status lp_virtual_open(lp_virtual *self, const lp_reader *source, uint64_t most_layers,
                          lp_virtual_decode *decode, lp_error *err) {
    *self = (lp_virtual){.reader = {.ctx = source->ctx,
                                    .params = source->params,
                                    .file = {.path = source->file.path, .fd = -1},
                                    .codec = &virtual_codec,
                                    .state = self,
                                    .stack = source->stack},
                         .source = source,
                         .most_layers = (uint32_t)most_layers,
                         .decode = decode};
    lp_stack *stack = &self->reader.stack;
    stack->layers = NULL;
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, most_layers, err));
    stack->layer_count = 0;
    self->origins = calloc(most_layers, sizeof *self->origins);
    return self->origins ? LP_OK : lp_fail_memory(err);
}

lp_status lp_virtual_open_whole(lp_virtual *self, const lp_reader *source,
                                lp_virtual_decode *decode, lp_error *err) {
    LP_TRY(lp_virtual_open(self, source, source->stack.layer_count, decode, err));
    for (uint32_t i = 0; i < source->stack.layer_count; i++)
        lp_virtual_add(self, (lp_origin){source, i}, source->stack.layers[i]);
    return LP_OK;
}

void lp_virtual_close(lp_virtual *self) {
    lp_stack_release(&self->reader.stack);
    free(self->origins);
}

void lp_virtual_add(lp_virtual *self, lp_origin origin, lp_settings settings) {
    lp_stack *stack = &self->reader.stack;
    assert(stack->layer_count < self->most_layers);
    assert(!origin.reader || origin.layer < origin.reader->stack.layer_count);
    self->origins[stack->layer_count] = origin;
    stack->layers[stack->layer_count++] = settings;
}

lp_origin lp_virtual_trace(lp_origin layer, const lp_reader *stop) {
    while (layer.reader && layer.reader != stop && layer.reader->codec == &virtual_codec) {
        const lp_virtual *self = layer.reader->state;
        if (self->decode)
            break;
        layer = self->origins[layer.layer];
    }
    return layer;
}
