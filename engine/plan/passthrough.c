/* Outside its `layers`, a node gives its first source. If that is a grey or a picture, and it gets
 * into a print, those layers are a lit screen or an empty one. But such values are also the usual
 * way to make a mask that acts on a few layers. To tell the two apart, this works out what kind of
 * value each node has on one layer, and does so for a layer of each stretch between the ends of
 * ranges. Offsets only move such a stretch, and are ignored. */
#include "engine/plan/plan.h"

typedef struct {
    enum { LAYERS, BLACK, WHITE, PICTURE } kind; /* all but the first owe nothing to a print */
    const lp_node *passer; /* the node whose passed constant this is, or is made from; or NULL */
    bool is_lit; /* `passer` was meant to give layers, and that constant's light is here */
} value;

typedef struct {
    const lp_graph *graph;
    const lp_stack *stack;
    value *values;      /* for each node, on the layer in hand */
    bool *reads_layers; /* for each node: on some layer, it may be made from a print's */
} tracer;

static value value_of(const tracer *self, const lp_source *source) {
    if (source->kind == LP_FROM_NODE)
        return self->values[source->node - self->graph->nodes];
    if (source->kind == LP_FROM_INPUT)
        return (value){.kind = LAYERS};
    return (value){.kind = source->grey == 0 ? BLACK : source->grey == 255 ? WHITE : PICTURE};
}

static bool reads_layers(const tracer *self, const lp_source *source) {
    return source->kind == LP_FROM_NODE ? self->reads_layers[source->node - self->graph->nodes]
                                        : source->kind == LP_FROM_INPUT;
}

static bool is_own_layers(value of) {
    return of.kind == LAYERS && !of.is_lit;
}

/* What any operation may make of the two. */
static value mix(value a, value b) {
    value mixed = a.is_lit || (a.passer && !b.is_lit) ? a : b;
    mixed.kind = a.kind == LAYERS || b.kind == LAYERS ? LAYERS : PICTURE;
    return is_own_layers(mixed) ? (value){.kind = LAYERS} : mixed;
}

static value limit(value a, value b) {
    if (a.kind == BLACK || b.kind == BLACK)
        return b.kind != BLACK || (a.kind == BLACK && !a.passer) ? a : b;
    return is_own_layers(a) ? a : is_own_layers(b) ? b : mix(a, b);
}

static value add(value a, value b) {
    if (a.kind == WHITE || b.kind == WHITE)
        return a.kind == WHITE ? a : b;
    if (a.kind == BLACK || b.kind == BLACK)
        return b.kind != BLACK || (a.kind == BLACK && a.passer) ? b : a;
    return mix(a, b);
}

static value invert(const tracer *self, value of) {
    if (of.kind != BLACK && of.kind != WHITE)
        return of;
    bool is_lit =
        of.kind == BLACK && of.passer && self->reads_layers[of.passer - self->graph->nodes];
    return (value){of.kind == BLACK ? WHITE : BLACK, of.passer, is_lit};
}

static value choose(value mask, value inside, value outside) {
    if (mask.kind == BLACK || mask.kind == WHITE) {
        value chosen = mask.kind == WHITE ? inside : outside;
        if (chosen.kind != LAYERS && !chosen.passer)
            chosen.passer = mask.passer;
        return chosen;
    }
    return is_own_layers(inside) && is_own_layers(outside) ? inside
                                                           : mix(mask, mix(inside, outside));
}

static value operate(const tracer *self, const lp_node *node) {
    lp_flow flow = node->op->flow;
    if (!node->from_count)
        return (value){.kind = flow == LP_FLOW_STACK ? LAYERS : PICTURE};
    value result = value_of(self, node->from);
    if (flow == LP_FLOW_INVERTS)
        return invert(self, result);
    if (flow == LP_FLOW_SELECTS)
        return choose(result, value_of(self, &node->from[1]), value_of(self, &node->from[2]));
    for (uint32_t i = 1; i < node->from_count; i++) {
        value next = value_of(self, &node->from[i]);
        result = flow == LP_FLOW_LIMITS      ? limit(result, next)
                 : flow == LP_FLOW_SUBTRACTS ? limit(result, invert(self, next))
                 : flow == LP_FLOW_ADDS      ? add(result, next)
                                             : mix(result, next);
    }
    return flow == LP_FLOW_ANY && !node->op->edits_settings ? mix(result, result) : result;
}

static value pass_through(const tracer *self, const lp_node *node) {
    value passed = node->from_count ? value_of(self, node->from) : (value){.kind = BLACK};
    bool wants_layers = self->reads_layers[node - self->graph->nodes];
    /* A first source that is made of layers elsewhere has been blanked here on purpose. */
    if (passed.kind == LAYERS || passed.is_lit || node->op->edits_settings ||
        (node->from_count && reads_layers(self, node->from)))
        return passed;
    return (value){passed.kind, node, wants_layers && passed.kind != BLACK};
}

static lp_status check_layer(const tracer *self, const lp_source *print, int32_t layer,
                             lp_error *err) {
    const lp_graph *graph = self->graph;
    if (layer >= (int32_t)self->stack->layer_count)
        return LP_OK;
    for (uint32_t i = 0; i < graph->live_count; i++) {
        const lp_node *node = graph->order[i];
        lp_range own = lp_stated_layers(self->stack, &node->layers);
        self->values[node - graph->nodes] = node->op->list ? (value){.kind = LAYERS}
                                            : layer >= own.first && layer < own.end
                                                ? operate(self, node)
                                                : pass_through(self, node);
    }
    value printed = value_of(self, print);
    const lp_node *node = printed.passer;
    if (!node)
        return LP_OK;
    const char *cause =
        !node->from_count ? "is black; put 'layers' on the node that reads it instead"
        : self->reads_layers[node - graph->nodes]
            ? "passes on its first source, a grey or a picture; put the print's layers first in "
              "its 'from'"
            : "passes on a grey or a picture; put 'layers' on the node that reads it instead";
    return lp_fail(err, LP_ERR_USAGE,
                   "layer %d of the print would be %s, because outside its 'layers' node '%s' %s",
                   layer,
                   printed.kind == BLACK                     ? "empty"
                   : printed.is_lit || printed.kind == WHITE ? "lit where the part is not"
                                                             : "without the part",
                   node->name, cause);
}

lp_status lp_plan_check_passthrough(lp_plan *plan, const lp_source *print, lp_error *err) {
    const lp_graph *graph = plan->graph;
    tracer self = {graph, &plan->input->stack,
                   lp_plan_alloc(plan, graph->node_count, sizeof(value)),
                   lp_plan_alloc(plan, graph->node_count, sizeof(bool))};
    if (!self.values || !self.reads_layers)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < graph->live_count; i++) {
        const lp_node *node = graph->order[i];
        bool *reads = &self.reads_layers[node - graph->nodes];
        *reads = node->op->flow == LP_FLOW_STACK || node->op->list;
        for (uint32_t j = 0; j < node->from_count; j++)
            *reads |= reads_layers(&self, &node->from[j]);
    }
    if (!reads_layers(&self, print)) /* a test pattern, made of greys and pictures on purpose */
        return LP_OK;
    LP_TRY(check_layer(&self, print, 0, err));
    for (uint32_t i = 0; i < graph->live_count; i++) {
        if (graph->order[i]->layers.kind == LP_LAYERS_ALL)
            continue;
        lp_range own = lp_stated_layers(self.stack, &graph->order[i]->layers);
        LP_TRY(check_layer(&self, print, own.first, err));
        LP_TRY(check_layer(&self, print, own.end, err));
    }
    return LP_OK;
}
