#include "engine/job/graph.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/text.h"
#include "engine/job/params.h"

static const lp_job_key nodes_key = {"node"};

static lp_status check_name(const lp_job *job, const lp_node *node, lp_error *err) {
    size_t length = strlen(node->name);
    if (strcmp(node->name, "input") == 0 || strspn(node->name, "0123456789") == length ||
        length > 64 || strpbrk(node->name, ".[] \t\r\n"))
        return lp_job_fail(job, &node->key, err,
                           "'%s' cannot name a node: use one word of up to 64 letters, other than "
                           "'input' or a number",
                           node->name);
    return LP_OK;
}

static lp_status parse_nodes(lp_graph *graph, json_t *tables, lp_error *err) {
    const lp_job *job = &graph->job;
    if (tables && !json_is_object(tables))
        return lp_job_fail(job, &nodes_key, err, "write each node as [node.NAME]");
    size_t count = json_object_size(tables);
    if (count > LP_MAX_NODES)
        return lp_job_fail(job, &nodes_key, err, "the job has %zu nodes; the limit is %d", count,
                           LP_MAX_NODES);
    graph->nodes = calloc(2 * count + 1, sizeof *graph->nodes);
    graph->order = calloc(2 * count + 1, sizeof(lp_node *));
    if (!graph->nodes || !graph->order)
        return lp_fail_memory(err);
    const char *name;
    json_t *table;
    json_object_foreach(tables, name, table) {
        lp_node *node = &graph->nodes[graph->node_count++];
        node->name = name;
        node->key = lp_job_key_in(&nodes_key, name);
        if (!json_is_object(table))
            return lp_job_fail(job, &node->key, err, "write each node as [node.NAME]");
        LP_TRY(check_name(job, node, err));
    }
    for (lp_node *node = graph->nodes; node < graph->nodes + count; node++) {
        LP_TRY(lp_node_parse(graph, node, json_object_get(tables, node->name), err));
        LP_TRY(lp_node_add_prelude(graph, node, err));
    }
    return LP_OK;
}

const char *const lp_mirror_names[] = {"auto", "none", "x", "y", "xy", NULL};

static const lp_param output_params[] = {
    {LP_PARAM("path", PATH, lp_graph_output, path), .initial = ""},
    {LP_PARAM("like", PATH, lp_graph_output, like), .initial = ""},
    {LP_PARAM("printer", TEXT, lp_graph_output, printer), .initial = ""},
    {LP_PARAM("mirror", CHOICE, lp_graph_output, mirror), .initial = "",
     .choices = lp_mirror_names},
    {LP_PARAM("resample", BOOL, lp_graph_output, resample), .initial = ""},
    {LP_PARAM("when", CHOICE, lp_graph_output, when), .initial = "", .choices = lp_when_names},
    {LP_PARAM("keep_format", BOOL, lp_graph_output, keep_format), .initial = ""},
};

/* The one node that gives layers and that no other such node reads. NULL if there are none or
 * several. */
static lp_node *last_node(const lp_graph *graph) {
    lp_node *last = NULL, *end = graph->nodes + graph->node_count;
    bool is_read[LP_MAX_NODES] = {0};
    for (const lp_node *node = graph->nodes; node < end; node++)
        for (uint32_t i = 0; !node->op->statistics && i < node->from_count; i++)
            if (node->from[i].kind == LP_FROM_NODE)
                is_read[node->from[i].node - graph->nodes] = true;
    for (lp_node *node = graph->nodes; node < end; node++) {
        if (node->op->statistics || is_read[node - graph->nodes])
            continue;
        if (last)
            return NULL;
        last = node;
    }
    return last;
}

static lp_status parse_output(lp_graph *graph, lp_graph_output *output, json_t *table,
                              lp_error *err) {
    const char *known[LP_COUNT(output_params) + 2] = {"from"};
    for (size_t i = 0; i < LP_COUNT(output_params); i++)
        known[i + 1] = output_params[i].name;
    lp_job *job = &graph->job;
    LP_TRY(lp_check_keys(job, &output->key, table, known, NULL, err));
    const json_t *from = json_object_get(table, "from");
    output->from = (lp_source){.kind = LP_FROM_NODE, .node = from ? NULL : last_node(graph)};
    if (!json_is_object(table) || (!from && !output->from.node))
        return lp_job_fail(job, &output->key, err,
                           "an output needs an [output] table whose 'from' names what to write");
    for (const lp_param *param = output_params; param < output_params + LP_COUNT(output_params);
         param++) {
        lp_job_key key = lp_job_key_in(&output->key, param->name);
        LP_TRY(lp_param_parse(job, &key, param, json_object_get(table, param->name), output, output,
                              err));
    }
    lp_job_key key = lp_job_key_in(&output->key, "from");
    return from ? lp_source_parse(graph, &key, from, &output->from, err) : LP_OK;
}

static lp_status parse_outputs(lp_graph *graph, json_t *tables, lp_error *err) {
    static const lp_job_key key = {"output"};
    bool several = json_is_array(tables);
    size_t count = several ? json_array_size(tables) : tables != NULL;
    if (count > LP_MAX_NODES)
        return lp_job_fail(&graph->job, &key, err, "the job has %zu outputs; the limit is %d",
                           count, LP_MAX_NODES);
    graph->outputs = calloc(count + 1, sizeof *graph->outputs);
    if (!graph->outputs)
        return lp_fail_memory(err);
    for (; graph->output_count < count; graph->output_count++) {
        lp_graph_output *output = &graph->outputs[graph->output_count];
        output->key = several ? lp_job_key_at(&key, graph->output_count) : key;
        LP_TRY(parse_output(graph, output,
                            several ? json_array_get(tables, graph->output_count) : tables, err));
    }
    return LP_OK;
}

static lp_status parse_report(lp_graph *graph, json_t *table, lp_error *err) {
    static const char *const known[] = {"path", NULL};
    static const lp_job_key key = {"report"};
    LP_TRY(lp_check_keys(&graph->job, &key, table, known, NULL, err));
    json_t *path = json_object_get(table, "path");
    if (table && !path)
        return lp_job_fail(&graph->job, &key, err, "write the report as [report] with a 'path'");
    if (path)
        LP_TRY(lp_path_resolve(&graph->job, &(lp_job_key){"report.path"}, path, false, err));
    graph->report_path = json_string_value(path);
    return LP_OK;
}

static lp_status check_input(const lp_job *job, const json_t *input, lp_error *err) {
    static const lp_job_key key = {"input"};
    bool good = !input || json_is_string(input) || json_is_array(input);
    for (size_t i = 0; i < json_array_size(input); i++)
        good &= json_is_string(json_array_get(input, i));
    return good ? LP_OK : lp_job_fail(job, &key, err, "'input' must be a path, or a list of them");
}

static lp_status check_readable(const lp_job *job, const lp_job_key *reader,
                                const lp_source *source, lp_error *err) {
    if (source->kind != LP_FROM_NODE || !source->node->op->statistics)
        return LP_OK;
    lp_job_key key = lp_job_key_in(reader, "from");
    return lp_job_fail(job, &key, err,
                       "node '%s' (%s) gives statistics, not layers; read its source",
                       source->node->name, source->node->op->name);
}

/* The nodes being visited, innermost first. */
typedef struct trail {
    const lp_node *node;
    const struct trail *reader;
} trail;

static lp_status refuse_cycle(const lp_job *job, const lp_node *node, const trail *at,
                              lp_error *err) {
    char names[512];
    size_t used = (size_t)lp_text_print(names, sizeof names, "%s", node->name);
    for (const trail *step = at; step && used < sizeof names; step = step->reader) {
        used +=
            (size_t)lp_text_print(names + used, sizeof names - used, " -> %s", step->node->name);
        if (step->node == node)
            break;
    }
    lp_job_key key = lp_job_key_in(&node->key, "from");
    return lp_job_fail(job, &key, err, "these nodes feed each other in a cycle: %s", names);
}

static lp_status sort_from(lp_graph *graph, lp_node *node, const trail *reader, lp_error *err) {
    if (node->mark == LP_ENTERED)
        return refuse_cycle(&graph->job, node, reader, err);
    if (node->mark == LP_SORTED)
        return LP_OK;
    node->mark = LP_ENTERED;
    trail here = {node, reader};
    for (const lp_source *source = node->from; source < node->from + node->from_count; source++) {
        LP_TRY(check_readable(&graph->job, &node->key, source, err));
        if (source->kind == LP_FROM_NODE)
            LP_TRY(sort_from(graph, source->node, &here, err));
    }
    node->mark = LP_SORTED;
    graph->order[graph->live_count++] = node;
    return LP_OK;
}

static void count_reader(const lp_source *source) {
    if (source->kind == LP_FROM_NODE)
        source->node->readers++;
}

static void drop_dead_nodes(lp_graph *graph) {
    for (uint32_t i = 0; i < graph->output_count; i++)
        count_reader(&graph->outputs[i].from);
    for (uint32_t i = graph->node_count; i-- > 0;) {
        lp_node *node = graph->order[i];
        node->live = node->readers || node->op->statistics || node->op->reports;
        for (uint32_t j = 0; node->live && j < node->from_count; j++)
            count_reader(&node->from[j]);
    }
    graph->live_count = 0;
    for (uint32_t i = 0; i < graph->node_count; i++)
        if (graph->order[i]->live)
            graph->order[graph->live_count++] = graph->order[i];
}

/* Settings travel to an output through first sources only. */
static lp_status require_settings_written(const lp_graph *graph, lp_error *err) {
    bool is_written[LP_MAX_NODES] = {0};
    for (uint32_t i = 0; i < graph->output_count; i++)
        for (const lp_source *source = &graph->outputs[i].from;
             source && source->kind == LP_FROM_NODE;
             source = source->node->from_count ? source->node->from : NULL)
            is_written[source->node - graph->nodes] = true;
    for (const lp_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->op->edits_settings && !is_written[node - graph->nodes])
            return lp_job_fail(&graph->job, &node->key, err,
                               "the settings of node '%s' would reach no output, because %s; make "
                               "it the last node before the output, or remove it",
                               node->name,
                               node->readers
                                   ? "settings travel only through the first source in each 'from'"
                                   : "no output reads it");
    return LP_OK;
}

lp_status lp_graph_compile(const lp_job *job, lp_graph *graph, lp_error *err) {
    static const char *const known[] = {"input",  "vars",    "node",         "output",
                                        "report", "fail_on", "verdict_from", NULL};
    static const lp_job_key top = {""};
    *graph = (lp_graph){0};
    LP_TRY(lp_job_expand(job, &graph->job, err));
    json_t *tree = graph->job.tree;
    LP_TRY(lp_check_keys(job, NULL, tree, known, NULL, err));
    LP_TRY(check_input(job, json_object_get(tree, "input"), err));
    LP_TRY(parse_nodes(graph, json_object_get(tree, "node"), err));
    LP_TRY(parse_outputs(graph, json_object_get(tree, "output"), err));
    LP_TRY(parse_report(graph, json_object_get(tree, "report"), err));
    LP_TRY(lp_gate_parse(graph, err));
    LP_TRY(lp_graph_add_check_preludes(graph, err));
    for (uint32_t i = 0; i < graph->node_count; i++)
        LP_TRY(sort_from(graph, &graph->nodes[i], NULL, err));
    for (uint32_t i = 0; i < graph->output_count; i++)
        LP_TRY(check_readable(job, &graph->outputs[i].key, &graph->outputs[i].from, err));
    drop_dead_nodes(graph);
    if (!graph->live_count && !graph->output_count)
        return lp_job_fail(job, &top, err,
                           "the job would do nothing: add an [output], or a node that reports");
    LP_TRY(lp_graph_find_bases(graph, err));
    return require_settings_written(graph, err);
}

void lp_graph_release(lp_graph *graph) {
    for (uint32_t i = 0; i < graph->node_count; i++) {
        free(graph->nodes[i].params);
        free(graph->nodes[i].last_params);
        free(graph->nodes[i].from);
    }
    free(graph->nodes);
    free(graph->order);
    free(graph->outputs);
    lp_job_release(&graph->job);
}

lp_status lp_job_validate(const lp_job *job, lp_error *err) {
    lp_graph graph;
    lp_status status = lp_graph_compile(job, &graph, err);
    lp_graph_release(&graph);
    return status;
}
