/* Parsing one [node.NAME] table. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/text.h"
#include "engine/job/graph.h"
#include "engine/job/own_ops.h"
#include "engine/job/params.h"

static bool offer(lp_guess *guess, const char *known) {
    lp_guess_offer(guess, known);
    return strcmp(guess->typed, known) == 0;
}

lp_status lp_check_keys(const lp_job *job, const lp_job_key *key, json_t *table,
                        const char *const *known, const lp_op *op, lp_error *err) {
    const char *name;
    json_t *value;
    json_object_foreach(table, name, value) {
        lp_guess guess = {.typed = name};
        bool found = false;
        for (size_t i = 0; known[i]; i++)
            found |= offer(&guess, known[i]);
        for (size_t i = 0; op && i < op->param_count; i++)
            found |= offer(&guess, op->params[i].name);
        if (found)
            continue;
        lp_job_key place = lp_job_key_in(key, name);
        if (op && !guess.best)
            return lp_job_fail(job, &place, err,
                               "'%s' has no parameter '%s'; see `layerpipe ops %s`", op->name, name,
                               op->name);
        return lp_job_fail(job, &place, err, "unknown key '%s'%s", name,
                           lp_suggest(guess.best).text);
    }
    return LP_OK;
}

lp_status lp_op_find(const lp_job *job, const char *name, const lp_op **found, lp_error *err) {
    lp_guess guess = {.typed = name};
    for (const lp_own_op *own = job->ops; own; own = own->earlier)
        if (offer(&guess, (*found = &own->op)->name))
            return LP_OK;
    for (const lp_op *const *op = lp_ops; *op; op++)
        if (offer(&guess, (*found = *op)->name))
            return LP_OK;
    return lp_fail(err, LP_ERR_USAGE, "there is no operation '%s'%s", name,
                   guess.best ? lp_suggest(guess.best).text : "; see `layerpipe ops`");
}

static lp_status find_op(const lp_job *job, lp_node *node, const json_t *table, lp_error *err) {
    const char *name = json_string_value(json_object_get(table, "op"));
    if (!name)
        return lp_job_fail(job, &node->key, err,
                           "node '%s' needs an operation, such as op = \"erode\"", node->name);
    lp_job_key key = lp_job_key_in(&node->key, "op");
    lp_status status = lp_op_find(job, name, &node->op, err);
    if (status != LP_OK)
        lp_job_place(job, &key, err);
    return status;
}

static lp_status parse_grey(const lp_job *job, const lp_job_key *key, double grey,
                            lp_source *source, lp_error *err) {
    if (grey < 0 || grey > 255 || grey != (int)grey)
        return lp_job_fail(job, key, err, "a constant must be a whole grey from 0 to 255, not %g",
                           grey);
    *source = (lp_source){.kind = LP_FROM_GREY, .grey = (uint8_t)grey};
    return LP_OK;
}

static lp_status parse_offset(const lp_job *job, const lp_job_key *key, const char *bracket,
                              lp_source *source, lp_error *err) {
    char *end;
    long offset = strtol(bracket + 1, &end, 10);
    if (end == bracket + 1 || strcmp(end + strspn(end, " "), "]") != 0)
        return lp_job_fail(job, key, err, "'%s' is not a layer offset such as [-1] or [+2]",
                           bracket);
    if (offset < -LP_MAX_OFFSET || offset > LP_MAX_OFFSET)
        return lp_job_fail(job, key, err, "the layer offset %s is beyond the limit of %d", bracket,
                           LP_MAX_OFFSET);
    source->offset = (int32_t)offset;
    return LP_OK;
}

lp_status lp_source_parse(lp_graph *graph, const lp_job_key *key, const json_t *value,
                          lp_source *source, lp_error *err) {
    const lp_job *job = &graph->job;
    const char *text = json_string_value(value);
    double grey = json_number_value(value);
    if (json_is_number(value) ||
        (text && !text[strspn(text, "0123456789")] && lp_text_number(text, &grey)))
        return parse_grey(job, key, grey, source, err);
    if (!text)
        return lp_job_fail(job, key, err, "'from' must be \"input\" or a node's name in quotes");

    *source = (lp_source){.kind = LP_FROM_INPUT};
    char name[128];
    text += strspn(text, " ");
    size_t length = strcspn(text, "[ ");
    lp_text_print(name, sizeof name, "%.*s", (int)length, text);
    text += length + strspn(text + length, " ");
    if (*text)
        LP_TRY(parse_offset(job, key, text, source, err));
    if (strcmp(name, "input") == 0)
        return LP_OK;
    source->kind = LP_FROM_NODE;
    for (source->node = graph->nodes; source->node < graph->nodes + graph->node_count;
         source->node++)
        if (strcmp(source->node->name, name) == 0)
            return LP_OK;
    lp_guess guess = {.typed = name};
    lp_guess_offer(&guess, "input");
    for (uint32_t i = 0; i < graph->node_count; i++)
        lp_guess_offer(&guess, graph->nodes[i].name);
    return lp_job_fail(job, key, err, "there is no node '%s'%s", name, lp_suggest(guess.best).text);
}

static lp_status parse_sources(lp_graph *graph, lp_node *node, const json_t *from, lp_error *err) {
    const lp_op *op = node->op;
    lp_job_key key = from ? lp_job_key_in(&node->key, "from") : node->key;
    size_t count = json_is_array(from) ? json_array_size(from) : from != NULL;
    if (count < op->min_from || count > op->max_from) {
        uint32_t wanted = count < op->min_from ? op->min_from : op->max_from;
        const char *bound = count < op->min_from ? "at least " : "at most ";
        return lp_job_fail(&graph->job, &key, err,
                           "'%s' takes %s%u source%s in 'from', and node '%s' gives %zu", op->name,
                           op->min_from == op->max_from ? "" : bound, wanted,
                           wanted == 1 ? "" : "s", node->name, count);
    }
    node->from = calloc(count + 1, sizeof *node->from);
    if (!node->from)
        return lp_fail_memory(err);
    node->from_count = (uint32_t)count;
    for (size_t i = 0; i < count; i++)
        LP_TRY(lp_source_parse(graph, &key, json_is_array(from) ? json_array_get(from, i) : from,
                               &node->from[i], err));
    return LP_OK;
}

/* Reads a layer number if one is there, and moves past it. */
static bool read_layer(const char **text, uint32_t *layer) {
    *text += strspn(*text, " ");
    if (**text < '0' || **text > '9')
        return false;
    char *end;
    unsigned long number = strtoul(*text, &end, 10);
    *layer = (uint32_t)LP_MIN(number, LP_MAX_LAYERS);
    *text = end + strspn(end, " ");
    return true;
}

static bool read_layers(const char *text, lp_layers *layers) {
    static const char *const names[] = {
        [LP_LAYERS_ALL] = "all", [LP_LAYERS_BOTTOM] = "bottom", [LP_LAYERS_NORMAL] = "normal"};
    for (layers->kind = 0; layers->kind < LP_COUNT(names); layers->kind++)
        if (names[layers->kind] && strcasecmp(text, names[layers->kind]) == 0)
            return true;
    *layers = (lp_layers){LP_LAYERS_SPAN, 0, LP_MAX_LAYERS};
    if (read_layer(&text, &layers->first) && !*text) {
        layers->last = layers->first;
        return true;
    }
    if (strncmp(text, "..", 2) != 0)
        return false;
    text += 2;
    read_layer(&text, &layers->last);
    return !*text && layers->first <= layers->last;
}

static lp_status parse_layers(const lp_job *job, lp_node *node, const json_t *value,
                              lp_error *err) {
    if (!value)
        return LP_OK;
    lp_job_key key = lp_job_key_in(&node->key, "layers");
    if (node->op->whole_stack)
        return lp_job_fail(job, &key, err, "'%s' works on the whole stack, and takes no 'layers'",
                           node->op->name);
    char number[32] = "";
    if (json_is_integer(value))
        lp_text_print(number, sizeof number, "%lld", json_integer_value(value));
    if (!read_layers(json_is_string(value) ? json_string_value(value) : number, &node->layers))
        return lp_job_fail(job, &key, err,
                           "'layers' must be a rising range such as \"0..5\" or \"10..\", one "
                           "layer, \"bottom\" or \"normal\"");
    return LP_OK;
}

lp_status lp_node_parse_params(lp_job *job, lp_node *node, const json_t *table, lp_error *err) {
    const lp_op *op = node->op;
    node->params = calloc(1, op->params_size + 1);
    node->last_params = calloc(1, op->params_size + 1);
    if (!node->params || !node->last_params)
        return lp_fail_memory(err);
    for (size_t i = 0; i < op->param_count; i++) {
        const lp_param *param = &op->params[i];
        json_t *value = json_object_get(table, param->name);
        if (!value && !param->initial)
            return lp_job_fail(job, &node->key, err, "node '%s' needs '%s': %s", node->name,
                               param->name, param->help);
        lp_job_key key = lp_job_key_in(&node->key, param->name);
        LP_TRY(lp_param_parse(job, &key, param, value, node->params, node->last_params, err));
    }
    node->ramps = memcmp(node->params, node->last_params, op->params_size) != 0;
    return LP_OK;
}

lp_status lp_node_parse(lp_graph *graph, lp_node *node, json_t *table, lp_error *err) {
    static const char *const common[] = {"op", "from", "layers", NULL};
    lp_job *job = &graph->job;
    LP_TRY(find_op(job, node, table, err));
    LP_TRY(lp_check_keys(job, &node->key, table, common, node->op, err));
    LP_TRY(parse_sources(graph, node, json_object_get(table, "from"), err));
    LP_TRY(parse_layers(job, node, json_object_get(table, "layers"), err));
    return lp_node_parse_params(job, node, table, err);
}
