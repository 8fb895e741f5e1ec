/* A job built step by step, each step reading the one before. A step is an operation, which becomes
 * one node, or a recipe, whose nodes are copied in under new names. The job's `output.from` always
 * names the layers so far, so there is no other state. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/job/graph.h"
#include "engine/job/lifts.h"

enum { NAME_BYTES = 65, DEEPEST_LIST = 4 };

typedef struct {
    char text[NAME_BYTES];
} node_name;

typedef struct {
    lp_job *job;
    json_t *nodes;
    node_name latest; /* the layers so far */
    lp_error *err;
} chain;

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text), tail = strlen(ending);
    return length > tail && strcasecmp(text + length - tail, ending) == 0;
}

/* `stem`, or if a step has that name already, "stem-2" and so on. */
static node_name free_name(const chain *self, const char *stem, const char *part) {
    node_name name;
    for (int copy = 1;; copy++) {
        char number[16] = "";
        if (copy > 1)
            lp_text_print(number, sizeof number, "-%d", copy);
        lp_text_print(name.text, sizeof name.text, "%.24s%s%s%.24s", stem, number, *part ? "-" : "",
                      part);
        for (char *letter = name.text; (letter = strpbrk(letter, ".[] \t\r\n"));)
            *letter = '_';
        if (!json_object_get(self->nodes, name.text))
            return name;
    }
}

/* ---- Values ---- */

/* Reads "[1px, [2, 3]]" as lists of text, and moves past it. NULL: it is no such list. */
static json_t *read_list(const char **text, int depth) {
    *text += strspn(*text, " ");
    if (**text != '[') {
        size_t length = strcspn(*text, ",[]");
        const char *start = *text + strspn(*text, "\"'"), *end = *text += length;
        while (end > start && strchr(" \"'", end[-1]))
            end--;
        return json_stringn_nocheck(start, (size_t)(end - start));
    }
    json_t *list = depth < DEEPEST_LIST ? json_array() : NULL;
    bool is_whole = list;
    while (is_whole && **text != ']') {
        ++*text;
        is_whole =
            json_array_append_new(list, read_list(text, depth + 1)) == 0 && **text && **text != '[';
    }
    if (!is_whole) {
        json_decref(list);
        return NULL;
    }
    *text += 1 + strspn(*text + 1, " ");
    return list;
}

/* `param` is NULL for a recipe's variable, whose use is not known. */
static lp_status read_value(const char *setting, const lp_param *param, json_t **value,
                            lp_error *err) {
    const char *text = strchr(setting, '=') + 1, *dots = strstr(text, "..");
    bool is_text = param && (param->type == LP_PARAM_TEXT || param->type == LP_PARAM_PATH);
    if (*text == '[' && !is_text) {
        errno = 0;
        *value = read_list(&text, 0);
        if (*value && !*text)
            return LP_OK;
        json_decref(*value);
        if (errno == ENOMEM)
            return lp_fail_memory(err);
        return lp_fail(err, LP_ERR_USAGE, "'%s' is not a list such as [1, 2] or [[1, 2], [3, 4]]",
                       setting);
    }
    *value = dots && param && param->ramps
                 ? json_pack("[oo]", json_stringn_nocheck(text, (size_t)(dots - text)),
                             json_string_nocheck(dots + 2))
                 : json_string_nocheck(text);
    return *value ? LP_OK : lp_fail_memory(err);
}

static lp_status key_of(const char *setting, node_name *key, lp_error *err) {
    size_t length = strcspn(setting, "=");
    if (!length || !setting[length])
        return lp_fail(err, LP_ERR_USAGE, "'%s' is not a setting such as radius=2px", setting);
    lp_text_print(key->text, sizeof key->text, "%.*s", (int)length, setting);
    return LP_OK;
}

/* ---- Operations ---- */

static const lp_param *param_named(const lp_op *op, const char *name) {
    for (size_t i = 0; i < op->param_count; i++)
        if (strcmp(op->params[i].name, name) == 0)
            return &op->params[i];
    return NULL;
}

/* A further source: a grey, a node, or a file, which gets a node of its own. */
static lp_status add_source(const chain *self, json_t *from, const char *source) {
    node_name name;
    bool is_path = strchr(source, '.') || lp_path_name(source) != source;
    if (source[0] == '[' || !is_path) { /* "[-1]" is the step before, a layer down */
        lp_text_print(name.text, sizeof name.text, "%s%s",
                      source[0] == '[' ? self->latest.text : "", source);
        return lp_json_append(from, json_string_nocheck(name.text), self->err);
    }
    const char *op = ends_with(source, ".png") ? "image" : "stack";
    name = free_name(self, op, "");
    LP_TRY(lp_json_set(self->nodes, name.text,
                       json_pack("{ss so}", "op", op, "path", json_string_nocheck(source)),
                       self->err));
    return lp_json_append(from, json_string(name.text), self->err);
}

static lp_status fill_node(const chain *self, const lp_op *op, json_t *node,
                           const char *const *settings, size_t count) {
    json_t *from = json_object_get(node, "from"), *value;
    for (size_t i = 0; i < count; i++) {
        node_name key;
        LP_TRY(key_of(settings[i], &key, self->err));
        const lp_param *param = param_named(op, key.text);
        if (!param && op->max_from > 1 && strcmp(key.text, "with") == 0) {
            LP_TRY(add_source(self, from, settings[i] + strlen("with=")));
            continue;
        }
        if (json_object_get(node, key.text))
            return lp_fail(self->err, LP_ERR_USAGE, "'%s' has '%s' already%s", op->name, key.text,
                           param ? "; name the operation again for another step" : "");
        LP_TRY(read_value(settings[i], param, &value, self->err));
        LP_TRY(lp_json_set(node, key.text, value, self->err));
    }
    if (json_array_size(from) < op->min_from)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "'%s' needs %u sources; give each but the first as with=200, with=mask.png "
                       "or with=other.ctb",
                       op->name, op->min_from);
    if (json_array_size(from) > 1)
        return LP_OK;
    return lp_json_set(node, "from", json_string(self->latest.text), self->err);
}

static lp_status add_operation(chain *self, const char *name, const char *const *settings,
                               size_t count) {
    const lp_op *op;
    LP_TRY(lp_op_find(self->job, name, &op, self->err));
    if (!op->max_from)
        return lp_fail(
            self->err, LP_ERR_USAGE,
            "'%s' reads no layers, so it cannot be a step; use it in a job file, or give a file to "
            "another step, as in `multiply with=mask.png`",
            name);
    bool is_repair = op->gives_verdict && !op->statistics;
    if (is_repair && lp_job_has_pending_lifts(self->job, self->latest.text))
        LP_TRY(add_operation(self, "range", NULL, 0));
    json_t *node = json_pack("{ss s[s]}", "op", name, "from", self->latest.text);
    lp_status status =
        node ? fill_node(self, op, node, settings, count) : lp_fail_memory(self->err);
    node_name own = free_name(self, name, "");
    if (status == LP_OK)
        status = lp_json_set(self->nodes, own.text, json_incref(node), self->err);
    json_decref(node);
    if (!op->statistics)
        self->latest = own;
    return status;
}

/* ---- Recipes ---- */

/* `names` holds the new name of each of the recipe's nodes. */
static json_t *renamed(const chain *self, const lp_graph *recipe, const node_name *names,
                       const lp_source *source) {
    if (source->kind == LP_FROM_GREY)
        return json_integer(source->grey);
    const char *name =
        source->kind == LP_FROM_NODE ? names[source->node - recipe->nodes].text : self->latest.text;
    return source->offset ? json_sprintf("%s[%+d]", name, source->offset) : json_string(name);
}

/* The preludes follow the nodes that were written, and are left out: the job will add its own. */
static lp_status copy_nodes(const chain *self, const lp_graph *recipe, const char *stem,
                            node_name *names) {
    const json_t *tables = json_object_get(recipe->job.tree, "node");
    const size_t written = json_object_size(tables);
    for (size_t i = 0; i < written; i++) {
        const char *own = recipe->nodes[i].name;
        names[i] = free_name(self, stem, own);
        LP_TRY(lp_json_set(self->nodes, names[i].text, json_incref(json_object_get(tables, own)),
                           self->err));
    }
    for (size_t i = 0; i < written; i++) {
        const lp_node *node = &recipe->nodes[i];
        if (node->prelude)
            node = node->prelude; /* which has taken over its sources */
        json_t *table = json_object_get(self->nodes, names[i].text);
        if (node->from_count)
            LP_TRY(lp_json_set(table, "from",
                               node->from_count > 1 ? json_array()
                                                    : renamed(self, recipe, names, node->from),
                               self->err));
        for (uint32_t j = 0; node->from_count > 1 && j < node->from_count; j++)
            LP_TRY(lp_json_append(json_object_get(table, "from"),
                                  renamed(self, recipe, names, &node->from[j]), self->err));
    }
    return LP_OK;
}

/* A recipe's verdict goes along with it. Its own inputs and paths to write do not. */
static lp_status copy_recipe(chain *self, const lp_graph *recipe, const char *stem,
                             node_name *names) {
    const lp_graph_output *output = recipe->outputs;
    if (recipe->output_count > 1 ||
        (recipe->output_count && (output->from.kind != LP_FROM_NODE || output->from.offset)))
        return lp_fail(self->err, LP_ERR_USAGE,
                       "%s: to be a step, a job must write just one of its nodes",
                       recipe->job.file);
    LP_TRY(copy_nodes(self, recipe, stem, names));
    const char *level = json_string_value(json_object_get(recipe->job.tree, "fail_on"));
    if (level)
        LP_TRY(lp_job_set(self->job, "fail_on", level, self->err));
    if (recipe->gate.node)
        LP_TRY(lp_job_set(self->job, "verdict_from", names[recipe->gate.node - recipe->nodes].text,
                          self->err));
    if (!recipe->output_count)
        return LP_OK;
    self->latest = names[output->from.node - recipe->nodes];
    return output->when
               ? lp_job_set(self->job, "output.when", lp_when_names[output->when], self->err)
               : LP_OK;
}

static lp_status set_variables(lp_job *recipe, const char *const *settings, size_t count,
                               lp_error *err) {
    for (size_t i = 0; i < count; i++) {
        node_name name;
        json_t *value;
        LP_TRY(key_of(settings[i], &name, err));
        if (strchr(name.text, '.'))
            return lp_fail(err, LP_ERR_USAGE, "'%s' is no variable of the recipe", name.text);
        LP_TRY(lp_job_set(recipe, lp_job_key_in(&(lp_job_key){"vars"}, name.text).path, "", err));
        LP_TRY(read_value(settings[i], NULL, &value, err));
        LP_TRY(lp_json_set(json_object_get(recipe->tree, "vars"), name.text, value, err));
    }
    return LP_OK;
}

static lp_status find_end(lp_job *job, chain *self, lp_error *err) {
    const char *latest =
        json_string_value(json_object_get(json_object_get(job->tree, "output"), "from"));
    *self = (chain){.job = job, .err = err};
    lp_text_print(self->latest.text, sizeof self->latest.text, "%s", latest ? latest : "input");
    if (!json_is_object(json_object_get(job->tree, "node")))
        LP_TRY(lp_json_set(job->tree, "node", json_object(), err));
    self->nodes = json_object_get(job->tree, "node");
    return LP_OK;
}

lp_status lp_job_add_recipe(lp_job *job, lp_job *recipe, const char *stem,
                            const char *const *settings, size_t count, lp_error *err) {
    chain self;
    lp_graph graph;
    LP_TRY(find_end(job, &self, err));
    LP_TRY(set_variables(recipe, settings, count, err));
    lp_status status = lp_graph_compile(recipe, &graph, err);
    node_name *names = calloc(graph.node_count + 1, sizeof *names);
    if (status == LP_OK)
        status = names ? copy_recipe(&self, &graph, stem, names) : lp_fail_memory(err);
    free(names);
    lp_graph_release(&graph);
    return status == LP_OK ? lp_job_set(job, "output.from", self.latest.text, err) : status;
}

static lp_status add_recipe_file(lp_job *job, const char *path, const char *const *settings,
                                 size_t count, lp_error *err) {
    lp_job *recipe;
    if (!job->recipes && !(job->recipes = json_array()))
        return lp_fail_memory(err);
    LP_TRY(lp_json_append(job->recipes, json_string_nocheck(path), err));
    LP_TRY(lp_job_load(path, &recipe, err));
    char *stem = lp_path_for("{name}", path);
    lp_status status =
        stem ? lp_job_add_recipe(job, recipe, stem, settings, count, err) : lp_fail_memory(err);
    lp_free(stem);
    lp_job_destroy(recipe);
    return status;
}

lp_status lp_job_add_step(lp_job *job, const char *name, const char *const *settings, size_t count,
                          lp_error *err) {
    if (ends_with(name, ".toml"))
        return add_recipe_file(job, name, settings, count, err);
    chain self;
    LP_TRY(find_end(job, &self, err));
    LP_TRY(add_operation(&self, name, settings, count));
    return lp_job_set(job, "output.from", self.latest.text, err);
}
