/* A run's outputs, from the check of their names to the moment they take them. */
#include "engine/base/json.h"
#include "engine/io/edits.h"
#include "engine/job/paths.h"
#include "engine/run/run.h"

lp_status lp_outlets_check(const lp_runner *run, lp_error *err) {
    if (!run->graph.output_count && !run->plan.node_files)
        return LP_OK;
    lp_path_guard *guard;
    LP_TRY(lp_path_guard_create(run->params.in_place, &guard, err));
    lp_status status = lp_path_guard_add_graph(guard, &run->graph, run->plan.input->file.path, err);
    lp_path_guard_destroy(guard);
    return status;
}

static lp_status ask_editors(const lp_runner *run, const lp_outlet *outlet, lp_error *err) {
    for (const lp_edit_link *link = outlet->edits; link; link = link->earlier) {
        const lp_kernel *kernel = link->task->def.kernel;
        lp_work work = lp_task_work(run, link->task, err);
        const char *temporary = outlet->writer->output.temporary;
        lp_status status = kernel->verify ? kernel->verify(&work, temporary, outlet->path) : LP_OK;
        if (status == LP_ERR_MEMORY && !strstr(err->message, outlet->path))
            lp_error_place(err, "%s: reading it back", outlet->path);
        LP_TRY(status);
    }
    return LP_OK;
}

lp_status lp_outlets_finish(lp_runner *run, lp_error *err) {
    lp_outlet *first = run->plan.outlets, *end = first + run->plan.graph->output_count;
    const lp_run_params *params = &run->params;
    for (lp_outlet *outlet = first; outlet < end; outlet++) {
        LP_TRY(lp_writer_finish(outlet->writer, err));
        LP_TRY(ask_editors(run, outlet, err));
        if (params->verify)
            LP_TRY(params->verify(params->user, outlet->writer->output.temporary, err));
    }
    return LP_OK;
}

static bool is_due(const lp_runner *run, const lp_outlet *outlet) {
    bool passed = json_is_true(json_object_get(run->report, "passed"));
    return outlet->spec->when != (passed ? LP_WHEN_FAILED : LP_WHEN_PASSED);
}

static lp_status list_edits(lp_runner *run, lp_error *err) {
    if (run->graph.output_count)
        LP_TRY(lp_json_set(run->report, "edits", json_array(), err));
    for (const lp_outlet *outlet = run->plan.outlets;
         outlet < run->plan.outlets + run->graph.output_count; outlet++)
        if (is_due(run, outlet))
            LP_TRY(lp_json_append(
                json_object_get(run->report, "edits"),
                lp_writer_edits(outlet->writer, &lp_plan_job_input(&run->plan)->stack), err));
    return LP_OK;
}

lp_status lp_outlets_select(lp_runner *run, const json_t *nodes, lp_error *err) {
    if (!run->graph.gate.is_set)
        return list_edits(run, err);
    bool passed = lp_gate_passes(&run->graph, nodes);
    LP_TRY(lp_json_set(run->report, "passed", json_boolean(passed), err));
    LP_TRY(lp_json_set(run->report, "outputs", json_array(), err));
    LP_TRY(lp_json_set(run->report, "withheld", json_array(), err));
    for (const lp_outlet *outlet = run->plan.outlets;
         outlet < run->plan.outlets + run->graph.output_count; outlet++) {
        json_t *list = json_object_get(run->report, is_due(run, outlet) ? "outputs" : "withheld");
        LP_TRY(lp_json_append(list, lp_json_text(outlet->path), err));
    }
    return list_edits(run, err);
}

/* The guard judged the paths when the run began. Since then, a slicer may have saved a newer file
 * under the input's name, or someone may have moved the input to the output's. */
static lp_status check_against_input(const lp_runner *run, const lp_output *output, lp_error *err) {
    const lp_file *input = &lp_plan_job_input(&run->plan)->file;
    lp_fs_info target = lp_fs_stat(output->path);
    bool is_opened = lp_fs_same(target, input->opened);
    if (input->opened.kind == LP_FS_MISSING ||
        !(is_opened || lp_fs_same(target, lp_fs_stat(input->path))))
        return LP_OK;
    if (is_opened && run->params.in_place && lp_file_is_unchanged(input, output->path))
        return LP_OK;
    return lp_fail(err, LP_ERR_IO,
                   "%s: the input was changed, moved or replaced after it was opened, so this file "
                   "is left as it is",
                   output->name);
}

lp_status lp_outlets_commit(lp_runner *run, lp_error *err) {
    lp_output *first = NULL, **last = &first;
    for (lp_node_file *file = run->plan.node_files; file; file = file->next) {
        *last = &file->output;
        last = &file->output.next;
    }
    for (const lp_outlet *outlet = run->plan.outlets;
         outlet < run->plan.outlets + run->graph.output_count; outlet++)
        if (is_due(run, outlet)) {
            *last = &outlet->writer->output;
            last = &outlet->writer->output.next;
        }
    for (const lp_output *output = first; output; output = output->next)
        LP_TRY(check_against_input(run, output, err));
    return first ? lp_outputs_commit(first, &run->ctx->open_files, err) : LP_OK;
}
