/* From nodes and outputs to tasks. */
#include "engine/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "engine/job/params.h"
#include "engine/plan/first_layer.h"

static lp_status resolve(const lp_build *build, const lp_source *source, lp_product *product) {
    lp_plan *plan = build->planner;
    *product = (lp_product){.ref = plan->input_ref};
    if (source->kind == LP_FROM_GREY)
        return lp_build_flat(build, source->grey, &product->ref);
    if (source->kind == LP_FROM_NODE) {
        *product = plan->products[source->node - plan->graph->nodes];
        product->ref.shared |= source->node->readers > 1;
    }
    if (product->ref.fixed && source->offset != 0) {
        /* Even a picture that never changes is black above the last layer. */
        lp_ref fixed = product->ref;
        lp_task_def def = {.kernel = &lp_kernel_choose,
                           .type = lp_build_peek(build, fixed)->type,
                           .inputs = &fixed,
                           .input_count = 1};
        LP_TRY(lp_build_task(build, &def, &product->ref));
    }
    product->ref.offset = product->ref.fixed ? 0 : source->offset;
    return LP_OK;
}

/* What a node gives on each stretch of layers. */
typedef struct {
    lp_ref *refs;
    lp_range *when;
    uint32_t count;
} pieces;

static void add_piece(pieces *all, lp_ref ref, int32_t first, int32_t end) {
    if (first >= end)
        return;
    const lp_ref *last = all->count ? &all->refs[all->count - 1] : NULL;
    if (last && last->task == ref.task && last->offset == ref.offset && last->fixed == ref.fixed) {
        all->when[all->count - 1].end = end;
        return;
    }
    all->refs[all->count] = ref;
    all->when[all->count++] = (lp_range){first, end};
}

static lp_status join_pieces(const lp_build *build, const pieces *all, lp_ref *result) {
    *result = all->refs[0];
    if (all->count == 1 && !result->offset)
        return LP_OK;
    lp_task_def def = {.kernel = &lp_kernel_choose,
                       .type = LP_MASK,
                       .inputs = all->refs,
                       .input_count = all->count};
    for (uint32_t i = 0; i < all->count; i++)
        if (lp_build_peek(build, all->refs[i])->type != LP_MASK)
            def.type = LP_GREY;
    return lp_plan_task(build, &def, all->when, result);
}

lp_status lp_build_first_apart(const lp_build *build, lp_ref first, lp_ref rest, lp_ref *out) {
    lp_ref refs[2];
    lp_range when[2];
    pieces both = {refs, when, 0};
    add_piece(&both, first, 0, 1);
    add_piece(&both, rest, 1, (int32_t)build->stack->layer_count);
    return join_pieces(build, &both, out);
}

lp_range lp_stated_layers(const lp_stack *stack, const lp_layers *layers) {
    int32_t count = (int32_t)stack->layer_count;
    int32_t bottom = (int32_t)LP_MIN(stack->bottom_layers, LP_MAX_LAYERS);
    switch (layers->kind) {
    case LP_LAYERS_BOTTOM:
        return (lp_range){0, bottom};
    case LP_LAYERS_NORMAL:
        return (lp_range){bottom, count};
    case LP_LAYERS_SPAN:
        return (lp_range){(int32_t)layers->first,
                          layers->last == LP_MAX_LAYERS ? count : (int32_t)layers->last + 1};
    default:
        return (lp_range){0, count};
    }
}

/* Builds the operation once, or once a layer if it ramps. `other` serves all other layers. */
static lp_status build_pieces(lp_build *build, const lp_node *node, lp_ref other, lp_ref *result) {
    int32_t count = (int32_t)build->stack->layer_count;
    lp_range stated = lp_stated_layers(build->stack, &node->layers);
    lp_range own = lp_range_meet(stated, (lp_range){0, count});
    build->layers_kind = node->ramps ? LP_LAYERS_SPAN : node->layers.kind;
    if (node->op->by_role && build->layers_kind != LP_LAYERS_SPAN)
        own = (lp_range){0, count};
    if (lp_range_is_empty(own))
        lp_build_warn(build, "the file has none of its 'layers', so it does nothing");
    int32_t stride = node->ramps ? 1 : own.end - own.first;
    size_t most = 3 + (node->ramps ? (size_t)(own.end - own.first) : 0);
    pieces all = {lp_plan_alloc(build->planner, most, sizeof *all.refs),
                  lp_plan_alloc(build->planner, most, sizeof *all.when), 0};
    void *params = lp_plan_alloc(build->planner, 1, node->op->params_size);
    if (!all.refs || !all.when || !params)
        return lp_fail_memory(build->err);
    build->params = memcpy(params, node->params, node->op->params_size);

    add_piece(&all, other, 0, own.first);
    for (int32_t layer = own.first; layer < own.end; layer += stride) {
        if (layer > stated.first)
            lp_params_ramp(node->op, node->params, node->last_params,
                           (uint32_t)(layer - stated.first),
                           (uint32_t)(stated.end - 1 - stated.first), params);
        build->first_layer = (uint32_t)layer;
        build->last_layer = (uint32_t)(layer + stride - 1);
        lp_ref piece = other;
        LP_TRY(node->op->build(build, &piece));
        add_piece(&all, piece, layer, layer + stride);
    }
    add_piece(&all, other, own.end, count);
    return node->op->statistics ? LP_OK : join_pieces(build, &all, result);
}

/* Whatever takes a node's edits must wait for them. Returns the first pass in which it can. */
static uint32_t await_edits(const lp_edit_link *edits, uint32_t pass) {
    for (const lp_edit_link *edit = edits; edit; edit = edit->earlier) {
        edit->task->needed = true;
        pass = LP_MAX(pass, edit->task->pass + (edit->task->def.kernel->cpu ? 1 : 0));
    }
    return pass;
}

/* In the phase of its sources, a node that changes the list of layers only keeps them. */
static lp_status keep_sources(const lp_build *build, const lp_node *node,
                              const lp_edit_link *edits) {
    lp_plan *plan = build->planner;
    lp_phase *phase = plan->phase;
    while (phase->node != node)
        phase++;
    phase->earlier = plan->phase;
    phase->edits = edits;
    await_edits(edits, 0);
    for (uint32_t i = 0; i < node->from_count; i++)
        LP_TRY(lp_build_keep(build, build->from[i], &phase->sources[i]));
    return lp_plan_check_passthrough(plan, node->from, build->err);
}

static lp_status build_node(lp_build build, const lp_node *node) {
    lp_plan *plan = build.planner;
    lp_product *product = &plan->products[node - plan->graph->nodes];
    lp_ref *from = lp_plan_alloc(plan, node->from_count + 1, sizeof *from);
    if (!from)
        return lp_fail_memory(build.err);
    plan->node = node;
    build.op = node->op;
    build.name = node->name;
    build.from = from;
    build.from_count = node->from_count;
    for (uint32_t i = node->from_count; i-- > 0;) {
        LP_TRY(resolve(&build, &node->from[i], product)); /* the first source's edits stay */
        from[i] = product->ref;
    }
    if (node->op->list)
        return keep_sources(&build, node, product->edits);
    if (!node->from_count)
        LP_TRY(lp_build_flat(&build, 0, from));
    return build_pieces(&build, node, from[0], &product->ref);
}

static void release_outlet(void *object) {
    lp_outlet *outlet = object;
    if (outlet->writer)
        lp_writer_close(outlet->writer);
    lp_print_plan_release(&outlet->print);
    lp_free(outlet->path);
}

static lp_status name_output(const lp_build *build, const lp_graph_output *spec,
                             lp_outlet *outlet) {
    lp_plan *plan = build->planner;
    if (!spec->path)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "the output needs a 'path', in the job or as `output`");
    LP_TRY(lp_build_own(build, outlet, release_outlet));
    outlet->spec = spec;
    outlet->path = lp_path_for(spec->path, plan->input->file.path);
    if (!outlet->path)
        return lp_fail_memory(build->err);
    return spec->keep_format ? LP_OK : lp_writer_knows(outlet->path, build->err);
}

static lp_status build_output(const lp_build *build, lp_outlet *outlet) {
    lp_plan *plan = build->planner;
    const lp_graph_output *spec = outlet->spec;
    lp_target target = {
        .path = outlet->path, .input = lp_plan_job_input(plan), .keep_format = spec->keep_format};
    if (lp_target_is_print(&target))
        LP_TRY(lp_plan_check_passthrough(plan, &spec->from, build->err));

    lp_product product;
    LP_TRY(resolve(build, &spec->from, &product));
    lp_ref layers[] = {product.ref, plan->input_ref}, encoded, written;
    lp_task_def encode = {.kernel = &lp_kernel_encode,
                          .type = LP_DATA,
                          .args = {&outlet, sizeof(lp_outlet *)},
                          .inputs = layers,
                          .input_count = 2};
    LP_TRY(lp_build_task(build, &encode, &encoded));
    lp_task_def write = {
        .kernel = &lp_kernel_write, .args = encode.args, .inputs = &encoded, .input_count = 1};
    LP_TRY(lp_build_task(build, &write, &written));

    lp_task *task = plan->tasks[written.task];
    task->needed = true;
    outlet->phase = plan->phase;
    outlet->edits = product.edits;
    outlet->pass = task->pass = await_edits(product.edits, task->pass);
    return LP_OK;
}

/* ---- Phases ---- */

static lp_build start_build(lp_plan *plan, lp_error *err) {
    return (lp_build){.planner = plan,
                      .ctx = plan->ctx,
                      .input = plan->input,
                      .stack = &plan->input->stack,
                      .last_layer = plan->input->stack.layer_count - 1,
                      .err = err};
}

static lp_status place_node(const lp_plan *plan, const lp_node *node, lp_status status,
                            lp_error *err) {
    if (status != LP_OK) {
        lp_error_place(err, "node '%s'", node->name);
        lp_job_place(&plan->graph->job, &node->key, err);
    }
    return status;
}

static void want_source(const lp_graph *graph, const lp_source *source, bool *is_wanted) {
    if (source->kind == LP_FROM_NODE && source->node->fits_any_list)
        is_wanted[source->node - graph->nodes] = true;
}

/* A node that fits any list is built anew in each phase that reads it. */
static void find_nodes(const lp_graph *graph, const lp_node *basis, bool *is_wanted) {
    for (uint32_t i = 0; i < graph->output_count; i++)
        if (lp_source_basis(&graph->outputs[i].from) == basis)
            want_source(graph, &graph->outputs[i].from, is_wanted);
    for (uint32_t i = graph->live_count; i-- > 0;) {
        const lp_node *node = graph->order[i];
        is_wanted[node - graph->nodes] |= !node->fits_any_list && node->basis == basis;
        for (uint32_t j = 0; is_wanted[node - graph->nodes] && j < node->from_count; j++)
            want_source(graph, &node->from[j], is_wanted);
    }
}

static lp_status build_outputs(const lp_build *build) {
    lp_plan *plan = build->planner;
    for (uint32_t i = 0; i < plan->graph->output_count; i++) {
        const lp_graph_output *spec = &plan->graph->outputs[i];
        lp_status status = plan->phase->node ? LP_OK : name_output(build, spec, &plan->outlets[i]);
        if (status == LP_OK && lp_source_basis(&spec->from) == plan->phase->node)
            status = build_output(build, &plan->outlets[i]);
        if (status != LP_OK) {
            lp_job_place(&plan->graph->job, &spec->key, build->err);
            return status;
        }
    }
    return LP_OK;
}

static lp_status build_phase(lp_plan *plan, lp_error *err) {
    const lp_graph *graph = plan->graph;
    const lp_node *basis = plan->phase->node;
    plan->input = plan->phase->input;
    plan->first_pass = plan->pass_count;
    plan->nested_steps = 0;
    plan->node = NULL;
    memset(plan->buckets, 0, sizeof plan->buckets); /* no task serves two lists of layers */
    lp_build build = start_build(plan, err);
    lp_task_def read = {
        .kernel = &lp_kernel_read, .type = LP_GREY, .args = {&plan->input, sizeof(lp_reader *)}};
    LP_TRY(lp_build_task(&build, &read, &plan->input_ref));
    if (basis)
        plan->products[basis - graph->nodes] = (lp_product){.ref = plan->input_ref};

    bool is_wanted[LP_MAX_NODES] = {0};
    find_nodes(graph, basis, is_wanted);
    for (uint32_t i = 0; i < graph->live_count; i++) {
        const lp_node *node = graph->order[i];
        if (is_wanted[node - graph->nodes])
            LP_TRY(place_node(plan, node, build_node(build, node), err));
    }
    plan->node = NULL;
    LP_TRY(build_outputs(&build));
    for (lp_reporter *reporter = plan->reporters; reporter; reporter = reporter->next)
        reporter->task->needed = true;
    return lp_plan_passes(plan, err);
}

lp_status lp_plan_build(lp_context *ctx, const lp_graph *graph, const lp_reader *input,
                        lp_plan *plan, lp_error *err) {
    *plan = (lp_plan){.ctx = ctx, .graph = graph, .input = input, .task_count = 1};
    plan->reporters_end = &plan->reporters;
    plan->products = lp_plan_alloc(plan, graph->node_count, sizeof *plan->products);
    plan->outlets = lp_plan_alloc(plan, graph->output_count, sizeof *plan->outlets);
    plan->phases = lp_plan_alloc(plan, graph->live_count + 1, sizeof *plan->phases);
    if (!plan->products || !plan->outlets || !plan->phases)
        return lp_fail_memory(err);
    plan->phase = plan->last_phase = plan->phases;
    plan->phase->input = input;
    for (uint32_t i = 0; i < graph->live_count; i++)
        if (graph->order[i]->op->list)
            (++plan->last_phase)->node = graph->order[i];
    return build_phase(plan, err);
}

lp_status lp_plan_next_phase(lp_plan *plan, lp_edit edited, lp_error *err) {
    const lp_node *node = plan->node = (++plan->phase)->node;
    lp_build build = start_build(plan, err);
    build.op = node->op;
    build.name = node->name;
    build.params = node->params;
    LP_TRY(place_node(plan, node, lp_phase_begin(&build, plan->phase, edited), err));
    return build_phase(plan, err);
}

void lp_plan_release(lp_plan *plan) {
    for (uint32_t id = plan->task_count; id-- > 1;)
        if (plan->tasks[id]->def.kernel->destroy)
            plan->tasks[id]->def.kernel->destroy(plan->tasks[id]->state);
    while (plan->owned) {
        lp_owned *owned = plan->owned;
        plan->owned = owned->next;
        owned->release(owned->object);
        free(owned);
    }
}
