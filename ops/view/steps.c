/* From a page's steps to a job. The job is what `layerpipe edit` would make of them, but since they
 * may come from anywhere, it is refused if it names a file. */
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/job/graph.h"
#include "ops/repair/settings.h"
#include "ops/view/view.h"

enum { MOST_SETTINGS = 100, DEEPEST_VALUE = 3 };

static bool has_word(const char *list, const char *word) {
    for (size_t length; (length = strcspn(list, " ")); list += length + (list[length] != 0))
        if (length == strlen(word) && strncmp(list, word, length) == 0)
            return true;
    return false;
}

lp_status lp_view_only_members(json_t *object, const char *known, const char *what, lp_error *err) {
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (!has_word(known, key))
            return lp_fail(err, LP_ERR_USAGE, "%s takes no '%s', only: %s", what, key, known);
    }
    return LP_OK;
}

/* ---- Settings ---- */

static lp_status put(lp_buffer *text, const char *words, lp_error *err) {
    return lp_buffer_append(text, words, strlen(words), err);
}

static lp_status put_value(const char *name, const json_t *value, int depth, lp_buffer *text,
                           lp_error *err) {
    char number[32];
    lp_text_print(number, sizeof number, "%.15g", json_number_value(value));
    if (json_is_string(value) || json_is_number(value))
        return put(text, json_is_string(value) ? json_string_value(value) : number, err);
    if (json_is_boolean(value))
        return put(text, json_is_true(value) ? "true" : "false", err);
    if (!json_array_size(value) || depth == DEEPEST_VALUE)
        return lp_fail(err, LP_ERR_USAGE,
                       "'%s' must be text, a number, true or false, or a list of those", name);
    for (size_t i = 0; i < json_array_size(value); i++) {
        LP_TRY(put(text, i ? ", " : "[", err));
        LP_TRY(put_value(name, json_array_get(value, i), depth + 1, text, err));
    }
    return put(text, "]", err);
}

lp_status lp_view_value_text(const char *name, const json_t *value, lp_buffer *text,
                             lp_error *err) {
    return put_value(name, value, 0, text, err);
}

/* json_object_update_missing() would not tell of a setting that it lost for want of memory. */
lp_status lp_view_add_missing(json_t *set, json_t *others, lp_error *err) {
    const char *name;
    json_t *value;
    json_object_foreach(others, name, value) {
        if (!json_object_get(set, name))
            LP_TRY(lp_json_set(set, name, json_incref(value), err));
    }
    return LP_OK;
}

/* Each is NAME=VALUE, and they follow each other in `text`. */
typedef struct {
    lp_buffer text;
    const char *each[MOST_SETTINGS];
    size_t count;
} word_list;

static lp_status list_words(json_t *set, word_list *words, lp_error *err) {
    const char *name;
    json_t *value;
    if (json_object_size(set) > MOST_SETTINGS)
        return lp_fail(err, LP_ERR_USAGE, "no step has over %d settings", MOST_SETTINGS);
    json_object_foreach(set, name, value) {
        if (strchr(name, '='))
            return lp_fail(err, LP_ERR_USAGE, "there is no setting '%s'", name);
        LP_TRY(put(&words->text, name, err));
        LP_TRY(put(&words->text, "=", err));
        LP_TRY(lp_view_value_text(name, value, &words->text, err));
        LP_TRY(lp_buffer_append(&words->text, "", 1, err));
    }
    const char *text = (const char *)words->text.data;
    for (size_t at = 0; at < words->text.size; at += strlen(text + at) + 1)
        words->each[words->count++] = text + at;
    return LP_OK;
}

/* ---- Steps ---- */

bool lp_view_offers(const lp_op *op) {
    for (const lp_param *param = op->params; param < op->params + op->param_count; param++)
        if (param->type == LP_PARAM_PATH && !param->initial)
            return false;
    return op->max_from && !op->statistics;
}

static lp_status add_operation(lp_job *job, const char *name, const word_list *words,
                               lp_error *err) {
    const lp_op *op;
    LP_TRY(lp_op_find(job, name, &op, err)); /* lp_job_add_step() would take a path too */
    if (!lp_view_offers(op))
        return lp_fail(err, LP_ERR_USAGE, "'%s' cannot be a step in the viewer", name);
    return lp_job_add_step(job, name, words->each, words->count, err);
}

static lp_status add_recipe(const lp_view *view, lp_job *job, const char *name,
                            const word_list *words, lp_error *err) {
    lp_job *recipe;
    LP_TRY(lp_view_open_recipe(view, name, &recipe, err));
    lp_status status = lp_job_add_recipe(job, recipe, name, words->each, words->count, err);
    lp_job_destroy(recipe);
    return status;
}

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static bool is_repair(const json_t *node) {
    return strcmp(text_at(node, "op"), lp_op_repair.name) == 0;
}

static bool drops_layers(const json_t *node) {
    const json_t *drops = json_object_get(node, "drop_empty");
    return drops && !json_is_false(drops) && strcmp(text_at(node, "drop_empty"), "false") != 0;
}

static json_t *latest_node(const lp_job *job) {
    return json_object_get(json_object_get(job->tree, "node"),
                           text_at(json_object_get(job->tree, "output"), "from"));
}

/* Within a job, nodes that edit go by the input's moves and counts of layers, whatever a node
 * before them has set or dropped. Light and rests matter to none of them. */
static bool is_unseen_by_later_nodes(const lp_job *job, json_t *node) {
    static const char harmless[] = "op from layers exposure_s light_off_s wait_before_cure_s "
                                   "wait_after_cure_s wait_after_lift_s pwm";
    const lp_op *op;
    if (lp_op_find(job, text_at(node, "op"), &op, NULL) == LP_OK && op->edits_settings)
        return lp_view_only_members(node, harmless, "", NULL) != LP_OK;
    return drops_layers(node);
}

/* A repair's guard, or a recipe's verdict, would blame its step for what later ones do. Those are
 * the user's own choice, and the next check shows what comes of them. Later steps must also see the
 * print as the page shows it, which a `range` of all layers ensures. The first `*seen` nodes have
 * been prepared before. */
static lp_status prepare_for_more(lp_job *job, size_t *seen, lp_error *err) {
    const char *name;
    json_t *node;
    size_t count = 0;
    bool needs_range = false;
    json_object_del(job->tree, "fail_on");
    json_object_del(job->tree, "verdict_from");
    json_object_del(json_object_get(job->tree, "output"), "when");
    json_object_foreach(json_object_get(job->tree, "node"), name, node) {
        if (count++ < *seen)
            continue;
        if (is_repair(node))
            LP_TRY(lp_json_set(node, "guard", json_false(), err));
        needs_range |= is_unseen_by_later_nodes(job, node);
    }
    *seen = count;
    return needs_range ? lp_job_add_step(job, "range", NULL, 0, err) : LP_OK;
}

static lp_status add_step(const lp_view *view, lp_job *job, json_t *step, lp_error *err) {
    const char *op = text_at(step, "op"), *recipe = text_at(step, "recipe");
    json_t *set = json_object_get(step, "set");
    if (!*op == !*recipe || (set && !json_is_object(set)))
        return lp_fail(err, LP_ERR_USAGE,
                       "a step has an 'op' or a 'recipe', and its settings in the object 'set'");
    LP_TRY(lp_view_only_members(step, "op recipe set label", "a step", err));
    word_list words = {0};
    lp_status status = list_words(set, &words, err);
    if (status == LP_OK)
        status =
            *op ? add_operation(job, op, &words, err) : add_recipe(view, job, recipe, &words, err);
    lp_buffer_release(&words.text);
    if (status == LP_OK && *op && is_repair(latest_node(job)))
        return lp_view_add_missing(latest_node(job), view->settings, err);
    return status;
}

/* The compiled job is judged, so no spelling, variable or further source gets past. */
static lp_status refuse_paths(const lp_graph *graph, lp_error *err) {
    for (const lp_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        for (size_t i = 0; i < node->op->param_count; i++)
            if (lp_node_path(node, i))
                return lp_fail(err, LP_ERR_USAGE,
                               "the viewer reads no file but its own, so '%s' can have no '%s'",
                               node->op->name, node->op->params[i].name);
    return LP_OK;
}

lp_status lp_view_job(const lp_view *view, const json_t *steps, size_t first, lp_job **job,
                      lp_error *err) {
    LP_TRY(lp_job_create(job, err));
    for (size_t i = first, seen = 0; i < json_array_size(steps); i++) {
        LP_TRY(prepare_for_more(*job, &seen, err));
        LP_TRY(add_step(view, *job, json_array_get(steps, i), err));
    }
    if (!json_object_get((*job)->tree, "output"))
        LP_TRY(lp_job_set(*job, "output.from", "input", err));
    lp_graph graph;
    lp_status status = lp_graph_compile(*job, &graph, err);
    if (status == LP_OK)
        status = refuse_paths(&graph, err);
    lp_graph_release(&graph);
    return status;
}
