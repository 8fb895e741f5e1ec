#include "engine/run/values.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    lp_value *value;
    _Atomic int32_t published; /* its layer plus one */
    _Atomic uint32_t reads;    /* still to come */
    _Atomic bool is_kept;      /* one of those reads stands for the GPU's batches */
} slot;

typedef struct reader_link {
    const lp_edge *edge;
    struct reader_link *next;
} reader_link;

typedef struct {
    slot *slots, first; /* layer 0 stands in for those below it, so it may outlast its turn */
    uint32_t size;
    reader_link *readers;
    lp_value *_Atomic constant;
} ring;

struct lp_value_table {
    const lp_pass *pass;
    uint32_t layer_count;
    lp_value *black;
    _Atomic int32_t kept_from;
    ring rings[]; /* one for each stage */
};

lp_value *lp_value_create(lp_buffer buffer) {
    lp_value *value = malloc(sizeof *value);
    if (value)
        *value = (lp_value){.buffer = buffer, .holders = 1};
    return value;
}

void lp_value_drop(lp_value *value) {
    if (value && --value->holders == 0) {
        lp_buffer_release(&value->buffer);
        free(value);
    }
}

static lp_status add_stage(lp_value_table *values, lp_plan *plan, uint32_t index, int32_t steps,
                           lp_error *err) {
    const lp_stage *stage = &values->pass->stages[index];
    ring *own = &values->rings[index];
    int32_t alive = steps + LP_MAX(stage->reach, stage->device_reach) + 1;
    own->size = LP_MIN((uint32_t)alive, lp_range_size(stage->layers));
    own->slots = lp_plan_alloc(plan, own->size, sizeof *own->slots);
    if (!own->slots)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < stage->task->def.input_count; i++) {
        const lp_edge *edge = &stage->edges[i];
        if (lp_range_is_empty(lp_edge_reads(edge, edge->when, values->layer_count)))
            continue;
        reader_link *link = lp_plan_alloc(plan, 1, sizeof *link);
        if (!link)
            return lp_fail_memory(err);
        *link = (reader_link){edge, values->rings[edge->task].readers};
        values->rings[edge->task].readers = link;
    }
    return LP_OK;
}

lp_status lp_value_table_create(lp_plan *plan, const lp_pass *pass, int32_t steps,
                                lp_value_table **out, lp_error *err) {
    const lp_stack *stack = &plan->input->stack;
    lp_value_table *values = *out =
        lp_plan_alloc(plan, 1, sizeof *values + pass->stage_count * sizeof(ring));
    if (!values)
        return lp_fail_memory(err);
    values->pass = pass;
    values->layer_count = stack->layer_count;
    values->kept_from = INT32_MAX;
    for (uint32_t i = 0; i < pass->stage_count; i++)
        LP_TRY(add_stage(values, plan, i, steps, err));
    values->black = lp_value_create((lp_buffer){.pool = plan->ctx->pool});
    if (!values->black)
        return lp_fail_memory(err);
    values->black->is_constant = true;
    return lp_layer_flat(&values->black->buffer, stack->width, stack->height, 0, err);
}

void lp_value_table_release(lp_value_table *values) {
    if (!values)
        return;
    for (ring *own = values->rings; own < values->rings + values->pass->stage_count; own++) {
        lp_value_drop(own->constant);
        lp_value_drop(own->first.value);
        for (uint32_t i = 0; own->slots && i < own->size; i++)
            lp_value_drop(own->slots[i].value);
    }
    lp_value_drop(values->black);
}

static slot *slot_at(const lp_value_table *values, uint32_t stage, int32_t layer) {
    ring *own = (ring *)&values->rings[stage];
    return layer ? &own->slots[(uint32_t)layer % own->size] : &own->first;
}

static slot *input_slot(const lp_value_table *values, const lp_edge *edge, int32_t layer) {
    int32_t read = lp_edge_layer(edge, layer);
    if (!lp_range_holds(edge->when, layer) || read >= (int32_t)values->layer_count)
        return NULL;
    return slot_at(values, edge->task, read);
}

bool lp_value_table_has_input(const lp_value_table *values, const lp_edge *edge, int32_t layer) {
    const slot *input = input_slot(values, edge, layer);
    return !input || input->published == lp_edge_layer(edge, layer) + 1;
}

lp_value *lp_value_table_input(const lp_value_table *values, const lp_edge *edge, int32_t layer,
                               lp_value *otherwise) {
    const slot *input = input_slot(values, edge, layer);
    assert(lp_value_table_has_input(values, edge, layer) && (!input || input->value));
    return input ? input->value : otherwise;
}

lp_value *lp_value_table_black(const lp_value_table *values) {
    return values->black;
}

lp_value *lp_value_table_constant(const lp_value_table *values, uint32_t stage) {
    return values->rings[stage].constant;
}

void lp_value_table_keep_constant(lp_value_table *values, uint32_t stage, lp_value *value) {
    value->is_constant = true;
    if (atomic_compare_exchange_strong(&values->rings[stage].constant, &(lp_value *){NULL}, value))
        value->holders++;
}

lp_value **lp_value_table_at(const lp_value_table *values, uint32_t stage, int32_t layer) {
    return &slot_at(values, stage, layer)->value;
}

static void end_read(slot *input) {
    assert(input->reads > 0);
    if (--input->reads == 0) {
        lp_value_drop(input->value);
        input->value = NULL;
    }
}

/* For how many of its own stage's layers `edge` reads `layer`. */
static uint32_t count_reads(const lp_edge *edge, int32_t layer) {
    lp_range readers = {layer - edge->offset, layer - edge->offset + 1};
    if (edge->fixed)
        readers = layer ? (lp_range){0, 0} : edge->when;
    else if (layer == 0)
        readers.first = 0;
    return lp_range_size(lp_range_meet(readers, edge->when));
}

static bool is_uploaded(const lp_stage *stage) {
    return stage->feeds_device && !stage->on_device;
}

void lp_value_table_publish(lp_value_table *values, uint32_t index, int32_t layer) {
    const lp_stage *stage = &values->pass->stages[index];
    slot *own = slot_at(values, index, layer);
    assert(own->reads == 0); /* the ring is long enough for the last layer here to be done with */
    uint32_t reads = 0;
    for (const reader_link *link = values->rings[index].readers; link; link = link->next)
        reads += count_reads(link->edge, layer);
    /* Every batch may need a fixed picture, so that is kept to the end. */
    bool is_fixed = stage->layers.end == 1;
    bool is_kept = is_uploaded(stage) && (is_fixed || layer - stage->lead >= values->kept_from);
    own->reads = LP_MAX(reads + is_kept, 1);
    if (is_kept && !is_fixed)
        own->is_kept = true;
    if (!reads && !is_kept)
        end_read(own);
    own->published = layer + 1;
    for (uint32_t i = 0; i < stage->task->def.input_count; i++) {
        slot *input = input_slot(values, &stage->edges[i], layer);
        if (input)
            end_read(input);
    }
}

static void stop_keeping(slot *source) {
    if (!source->is_kept)
        return;
    source->is_kept = false;
    end_read(source);
}

/* A worker may be publishing one more source, which lp_value_table_retire() lets go in its turn. */
void lp_value_table_keep_sources(lp_value_table *values, int32_t step) {
    values->kept_from = step;
    for (uint32_t index = 0; step == INT32_MAX && index < values->pass->device_first; index++) {
        ring *own = &values->rings[index];
        stop_keeping(&own->first);
        for (uint32_t i = 0; i < own->size; i++)
            stop_keeping(&own->slots[i]);
    }
}

void lp_value_table_retire(lp_value_table *values, int32_t step) {
    for (uint32_t i = 0; i < values->pass->device_first; i++) {
        const lp_stage *stage = &values->pass->stages[i];
        int32_t layer = step - stage->device_reach + stage->lead;
        if (is_uploaded(stage) && lp_range_holds(stage->layers, layer))
            stop_keeping(slot_at(values, i, layer));
    }
}
