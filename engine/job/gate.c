/* Whether a file passes a job: the keys `fail_on` and `verdict_from`, and an output's `when`. */
#include "engine/job/graph.h"
#include "engine/job/params.h"

const char *const lp_when_names[] = {"always", "passed", "failed", NULL};

/* In the order of lp_severity. They are also the keys of a check's `counts`. */
static const char *const levels[] = {"note", "warning", "error", "never", NULL};

static lp_status parse_source(lp_graph *graph, const json_t *name, lp_error *err) {
    static const lp_job_key key = {"verdict_from"};
    lp_source source;
    if (!json_is_string(name))
        return lp_job_fail(&graph->job, &key, err,
                           "'verdict_from' must be a node's name in quotes");
    LP_TRY(lp_source_parse(graph, &key, name, &source, err));
    if (source.kind != LP_FROM_NODE || source.offset || !source.node->op->gives_verdict)
        return lp_job_fail(&graph->job, &key, err,
                           "'%s' gives no verdict; name a check or a repair node",
                           json_string_value(name));
    graph->gate.node = source.node;
    return LP_OK;
}

lp_status lp_gate_parse(lp_graph *graph, lp_error *err) {
    static const lp_param fail_on = {LP_PARAM("fail_on", CHOICE, lp_gate, fail_on),
                                     .initial = "error", .choices = levels};
    lp_job *job = &graph->job;
    lp_gate *gate = &graph->gate;
    json_t *level = json_object_get(job->tree, "fail_on");
    const json_t *source = json_object_get(job->tree, "verdict_from");
    LP_TRY(lp_param_parse(job, &(lp_job_key){"fail_on"}, &fail_on, level, gate, gate, err));
    if (source)
        LP_TRY(parse_source(graph, source, err));
    gate->is_set = level || source;

    bool has_verdict = false;
    for (uint32_t i = 0; i < graph->node_count; i++)
        has_verdict |= graph->nodes[i].op->gives_verdict;
    if (!has_verdict && lp_job_line(job, &(lp_job_key){"fail_on"}))
        return lp_job_fail(job, &(lp_job_key){"fail_on"}, err,
                           "'fail_on' needs a verdict; add a check node");
    for (uint32_t i = 0; i < graph->output_count; i++) {
        if (graph->outputs[i].when == LP_WHEN_ALWAYS)
            continue;
        gate->is_set = true;
        lp_job_key key = lp_job_key_in(&graph->outputs[i].key, "when");
        if (!has_verdict)
            return lp_job_fail(job, &key, err, "'when' needs a verdict; add a check node");
    }
    return LP_OK;
}

static bool node_passes(const json_t *results, int32_t fail_on) {
    const json_t *counts = json_object_get(results, "counts");
    for (int32_t level = fail_on; level <= LP_SEVERITY_ERROR; level++)
        if (json_integer_value(json_object_get(counts, levels[level])))
            return false;
    return json_is_true(json_object_get(results, "complete"));
}

bool lp_gate_passes(const lp_graph *graph, const json_t *nodes) {
    const lp_gate *gate = &graph->gate;
    for (const lp_node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if ((gate->node ? node == gate->node : node->op->gives_verdict) &&
            !node_passes(json_object_get(nodes, node->name), gate->fail_on))
            return false;
    return true;
}
