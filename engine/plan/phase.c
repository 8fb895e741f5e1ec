#include "engine/io/virtual.h"
#include "engine/plan/plan.h"
#include "engine/print/edit.h"

lp_status lp_phase_print_plan(const lp_phase *phase, lp_print_plan *print, lp_error *err) {
    if (!phase->node)
        return lp_print_plan_read(&phase->input->stack, print, err);
    *print = phase->print;
    return lp_stack_copy(&print->stack, &phase->print.stack, err);
}

static void close_virtual(void *object) {
    lp_virtual_close(object);
}

/* The source as the edits leave it. `numbers` has each layer's number in the earlier phase. */
static lp_status open_edited(const lp_build *build, const lp_reader *input, const lp_reader *source,
                             const lp_stack *edited, const uint32_t *numbers,
                             const lp_reader **out) {
    lp_virtual *layers = lp_plan_alloc(build->planner, 1, sizeof *layers);
    if (!layers)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, layers, close_virtual));
    LP_TRY(lp_virtual_open(layers, input, edited->layer_count, NULL, build->err));
    for (uint32_t i = 0; i < edited->layer_count; i++)
        lp_virtual_add(layers, lp_virtual_trace((lp_origin){source, numbers[i]}, input),
                       edited->layers[i]);
    lp_settings *own = layers->reader.stack.layers;
    layers->reader.stack = *edited;
    layers->reader.stack.layers = own;
    *out = &layers->reader;
    return LP_OK;
}

/* Writers want rising origins, so a layer that is repeated is new the second time. */
static lp_status trace_origins(const lp_build *build, lp_phase *phase, const lp_layer_list *list,
                               const uint32_t *numbers) {
    uint32_t count = list->result->reader.stack.layer_count, next = 0;
    phase->origin = lp_plan_alloc(build->planner, count, sizeof *phase->origin);
    if (!phase->origin)
        return lp_fail_memory(build->err);
    for (uint32_t i = 0; i < count; i++) {
        lp_origin from = list->result->origins[i];
        phase->origin[i] = LP_NO_ORIGIN;
        if (from.reader != list->from[0] || from.layer < next)
            continue;
        next = from.layer + 1;
        phase->origin[i] = lp_phase_origin(phase->earlier, numbers[from.layer]);
    }
    return LP_OK;
}

lp_status lp_phase_begin(const lp_build *build, lp_phase *phase, lp_edit edited) {
    const lp_node *node = phase->node;
    const lp_stack *stack = &edited.plan->stack;
    uint32_t *numbers = lp_plan_alloc(build->planner, stack->layer_count, sizeof *numbers);
    if (!numbers)
        return lp_fail_memory(build->err);
    lp_print_drop_layers(edited.plan, edited.dropped, numbers);
    if (!stack->layer_count)
        return lp_fail(build->err, LP_ERR_REFUSED, "its source has no layer left");
    lp_layer_list list = {.plan = edited.plan};
    for (uint32_t i = 0; i < node->from_count; i++)
        LP_TRY(open_edited(build, phase->earlier->input, phase->sources[i].reader, stack, numbers,
                           &list.from[i]));

    lp_range own = lp_range_meet(lp_stated_layers(stack, &node->layers),
                                 (lp_range){0, (int32_t)stack->layer_count});
    if (lp_range_is_empty(own))
        return lp_fail(build->err, LP_ERR_USAGE, "its source has none of its 'layers'");
    lp_build listing = *build;
    listing.input = list.from[0];
    listing.stack = &listing.input->stack;
    listing.first_layer = (uint32_t)own.first;
    listing.last_layer = (uint32_t)own.end - 1;
    LP_TRY(node->op->list(&listing, &list));

    phase->input = &list.result->reader;
    phase->print = *edited.plan;
    phase->print.stack = phase->input->stack;
    return trace_origins(build, phase, &list, numbers);
}
