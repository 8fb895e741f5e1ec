#include "engine/run/run.h"

#include <assert.h>

#include "engine/base/json.h"
#include "engine/nested.h"
#include "engine/run/offload.h"

lp_progress lp_progress_after(lp_progress told, uint64_t done, uint64_t total) {
    total = LP_MAX(total, told.done);
    uint64_t same_share = told.total ? (told.done * total + told.total - 1) / told.total : 0;
    return (lp_progress){LP_MAX(LP_MAX(done, told.done), same_share), total};
}

lp_status lp_runner_progress(lp_runner *run, uint64_t done, lp_error *err) {
    const lp_run_params *params = &run->params;
    lp_progress told = run->told = lp_progress_after(run->told, done, run->total);
    if (__atomic_load_n(&run->cancelled, __ATOMIC_RELAXED) ||
        (params->on_progress && !params->on_progress(params->user, told.done, told.total)))
        return lp_fail(err, LP_ERR_CANCELLED, "cancelled");
    return LP_OK;
}

void lp_runner_cancel(lp_runner *run) {
    __atomic_store_n(&run->cancelled, true, __ATOMIC_RELAXED);
}

lp_work lp_task_work(const lp_runner *run, const lp_task *task, lp_error *err) {
    uint32_t after = task->def.after.task;
    return (lp_work){.ctx = run->ctx,
                     .params = &run->params,
                     .run = run,
                     .cancelled = &run->cancelled,
                     .task = task->id,
                     .stack = &task->phase->input->stack,
                     .args = task->def.args.data,
                     .state = task->state,
                     .prior = after ? run->plan.tasks[after]->state : NULL,
                     .err = err};
}

void lp_work_tell_text(const lp_work *work, const char *row) {
    for (const lp_reporter *to = work->run->plan.reporters; to; to = to->next)
        if (to->task->id == work->task)
            work->params->on_statistics(work->params->user, to->node->name, work->layer, row);
}

lp_status lp_work_tell(const lp_work *work, json_t *row) {
    char *text;
    LP_TRY(lp_json_give(row, &text, work->err));
    lp_work_tell_text(work, text);
    lp_free(text);
    return LP_OK;
}

lp_report_form lp_work_report_form(const lp_work *work) {
    return work->run->form;
}

void lp_work_warn(const lp_work *work, const char *message) {
    lp_warn(work->ctx, "%s: %s", work->run->plan.input->file.path, message);
}

void lp_task_place(const lp_runner *run, const lp_task *task, int32_t layer, lp_error *err) {
    if (!task->node)
        return; /* readers and writers name their own files */
    lp_error_place(err, "node '%s'", task->node->name);
    if (layer >= 0)
        lp_error_place(err, "layer %d", layer);
    lp_error_place(err, "%s", run->plan.input->file.path);
}

static lp_status call_once(const lp_runner *run, lp_task *task, bool *called,
                           lp_status (*hook)(const lp_work *work), lp_error *err) {
    lp_work work = lp_task_work(run, task, err);
    lp_status status = hook && !*called ? hook(&work) : LP_OK;
    *called = true;
    if (status != LP_OK)
        lp_task_place(run, task, -1, err);
    return status;
}

lp_status lp_task_start(const lp_runner *run, lp_task *task, lp_error *err) {
    return call_once(run, task, &task->started, task->def.kernel->start, err);
}

lp_status lp_task_finish(const lp_runner *run, lp_task *task, lp_error *err) {
    LP_TRY(lp_task_start(run, task, err));
    return call_once(run, task, &task->finished, task->def.kernel->finish, err);
}

static lp_status run_pass(lp_runner *run, uint32_t number, lp_error *err) {
    lp_plan *plan = &run->plan;
    const lp_pass *pass = &plan->passes[number];
    for (uint32_t i = 0; i < pass->stage_count; i++)
        LP_TRY(lp_task_start(run, pass->stages[i].task, err));
    for (uint32_t i = 0; i < plan->graph->output_count; i++)
        if (plan->outlets[i].phase && plan->outlets[i].pass == number)
            LP_TRY(lp_outlet_open(run, &plan->outlets[i], err));
    if (pass->stage_count)
        LP_TRY(lp_run_steps(run, pass, err));
    for (uint32_t id = 1; id < plan->task_count; id++) {
        lp_task *task = plan->tasks[id];
        if (task->needed && task->def.kernel->ordered && task->pass == number)
            LP_TRY(lp_task_finish(run, task, err));
    }
    return LP_OK;
}

static lp_status report_nodes(const lp_runner *run, json_t *nodes, lp_error *err) {
    for (const lp_reporter *from = run->plan.reporters; from; from = from->next) {
        const char *name = from->node->name;
        if (!json_object_get(nodes, name))
            LP_TRY(lp_json_set(nodes, name, json_pack("{ss}", "op", from->node->op->name), err));
        lp_work work = lp_task_work(run, from->task, err);
        const lp_kernel *kernel = from->task->def.kernel;
        lp_status status =
            kernel->report ? kernel->report(&work, json_object_get(nodes, name)) : LP_OK;
        if (status != LP_OK) {
            lp_task_place(run, from->task, -1, err);
            return status;
        }
    }
    return LP_OK;
}

static void add_task_times(lp_runner *run) {
    lp_usage *usage = &run->usage;
    for (uint32_t id = 1; id < run->plan.task_count; id++) {
        const lp_task *task = run->plan.tasks[id];
        const lp_kernel *kernel = task->kernel;
        *(kernel == &lp_kernel_read     ? &usage->decode
          : kernel == &lp_kernel_encode ? &usage->encode
          : kernel == &lp_kernel_write  ? &usage->write
          : kernel->ordered             ? &usage->in_order
                                        : &usage->compute) += task->seconds;
    }
}

static lp_status report_timings(const lp_usage *usage, json_t *report, lp_error *err) {
    const lp_device_times *device = &usage->device;
    const struct {
        const char *name;
        double seconds;
    } rows[] = {{"read", usage->read},        {"decode", LP_MAX(usage->decode - usage->read, 0)},
                {"compute", usage->compute},  {"upload", device->upload},
                {"kernels", device->kernels}, {"download", device->download},
                {"overlap", device->overlap}, {"in_order", usage->in_order},
                {"encode", usage->encode},    {"write", usage->write}};
    json_t *timings = json_object();
    LP_TRY(lp_json_set(report, "timings", timings, err));
    for (size_t i = 0; i < LP_COUNT(rows); i++)
        LP_TRY(lp_json_set(timings, rows[i].name, lp_json_number(rows[i].seconds, 4), err));
    return LP_OK;
}

static lp_status report_backend(const lp_usage *usage, json_t *report, lp_error *err) {
    const char *backend = !usage->device_steps ? "cpu" : usage->cpu_steps ? "cpu+cuda" : "cuda";
    LP_TRY(lp_json_set(report, "backend", json_string(backend), err));
    if (usage->gpu_failure.status == LP_OK)
        return LP_OK;
    return lp_json_set(report, "gpu_failure", lp_json_text(usage->gpu_failure.message), err);
}

/* A file's checksum may be summed beside the work. This waits for those of the files that the run
 * read, however far it got. A damaged file outranks the work's own `status`, which it may explain.
 */
static lp_status confirm_checksums(const lp_runner *run, lp_status status, lp_error *err) {
    const lp_plan *plan = &run->plan;
    if (run->outer)
        return status;
    for (uint32_t i = 0; plan->outlets && i < plan->graph->output_count; i++)
        if (plan->outlets[i].writer)
            status = lp_reader_confirm(plan->outlets[i].writer->like, status, err);
    return lp_reader_confirm(lp_plan_job_input(plan), status, err);
}

lp_status lp_run_nothing(lp_context *ctx, const lp_reader *input, lp_error *err) {
    bool needs_gpu = ctx->params.backend == LP_BACKEND_CUDA;
    return confirm_checksums(&(lp_runner){.plan.input = input},
                             needs_gpu ? lp_context_open_device(ctx, err) : LP_OK, err);
}

static lp_status run_phase(lp_runner *run, lp_error *err) {
    const lp_plan *plan = &run->plan;
    run->total += plan->nested_steps;
    run->expected += plan->nested_steps;
    for (uint32_t number = plan->first_pass; number < plan->pass_count; number++)
        run->total += (uint64_t)(plan->passes[number].steps.end - plan->passes[number].steps.first);
    for (uint32_t number = plan->first_pass; number < plan->pass_count; number++)
        LP_TRY(run_pass(run, number, err));
    return LP_OK;
}

/* Until a phase is planned, its progress counts as one pass over the job's input. */
static lp_status run_phases(lp_runner *run, lp_error *err) {
    const lp_plan *plan = &run->plan;
    uint64_t guess = plan->input->stack.layer_count;
    run->total += guess * (uint64_t)(plan->last_phase - plan->phase);
    LP_TRY(run_phase(run, err));
    while (plan->phase < plan->last_phase) {
        LP_TRY(lp_runner_plan_phase(run, err));
        run->total -= guess;
        LP_TRY(run_phase(run, err));
    }
    return lp_outlets_finish(run, err);
}

/* The nodes' reports count as work, since they may start nested runs. */
static lp_status do_work(lp_runner *run, json_t *nodes, lp_error *err) {
    LP_TRY(confirm_checksums(run, run_phases(run, err), err));
    LP_TRY(lp_runner_progress(run, run->done, err));
    LP_TRY(report_nodes(run, nodes, err));
    LP_TRY(lp_runner_progress(run, run->total, err));
    return lp_outlets_select(run, nodes, err);
}

/* Whether an outer run has the same input, and so times its reading already. */
static bool shares_input(const lp_runner *run) {
    for (const lp_runner *outer = run->outer; outer; outer = outer->outer)
        if (lp_plan_job_input(&outer->plan) == lp_plan_job_input(&run->plan))
            return true;
    return false;
}

/* A nested run carries on from the outer run's usage, and hands it back. So a GPU that has failed
 * is not tried again anywhere in the job. */
static lp_status do_timed_work(lp_runner *run, json_t *nodes, lp_error *err) {
    const lp_file *file = &run->plan.input->file;
    double read_before = lp_file_seconds(file);
    if (run->outer)
        run->usage = run->outer->usage;
    lp_status status = do_work(run, nodes, err);
    add_task_times(run);
    run->usage.read += shares_input(run) ? 0 : lp_file_seconds(file) - read_before;
    if (run->outer)
        run->outer->usage = run->usage;
    return status;
}

lp_status lp_runner_execute(lp_runner *run, lp_error *err) {
    double started = lp_now();
    json_t *nodes = json_object();
    lp_status status = nodes ? do_timed_work(run, nodes, err) : lp_fail_memory(err);
    if (status == LP_OK)
        status = report_backend(&run->usage, run->report, err);
    if (status != LP_OK) {
        json_decref(nodes);
        return status;
    }
    LP_TRY(lp_json_set(run->report, "nodes", nodes, err));
    LP_TRY(lp_json_set(run->report, "seconds", lp_json_number(lp_now() - started, 4), err));
    return report_timings(&run->usage, run->report, err);
}

static lp_status make_plan(lp_runner *run, const lp_job *job, const lp_reader *input,
                           lp_error *err) {
    LP_TRY(lp_graph_compile(job, &run->graph, err));
    LP_TRY(lp_plan_build(run->ctx, &run->graph, input, &run->plan, err));
    LP_TRY(lp_outlets_check(run, err));
    run->report = json_pack("{si so si s[]}", "schema", 1, "input", lp_json_text(input->file.path),
                            "layer_count", input->stack.layer_count, "outputs");
    if (!run->report)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < run->graph.output_count; i++)
        LP_TRY(lp_json_append(json_object_get(run->report, "outputs"),
                              lp_json_text(run->plan.outlets[i].path), err));
    return LP_OK;
}

lp_status lp_runner_plan(lp_runner *run, lp_context *ctx, const lp_job *job, const lp_reader *input,
                         const lp_run_params *params, lp_error *err) {
    *run = (lp_runner){.ctx = ctx, .plan.input = input};
    lp_params_copy(&run->params, sizeof run->params, params);
    if (run->params.summary)
        *run->params.summary = NULL;
    lp_status status = make_plan(run, job, input, err);
    return status == LP_OK ? LP_OK : confirm_checksums(run, status, err);
}

void lp_runner_release(lp_runner *run) {
    lp_plan_release(&run->plan);
    lp_graph_release(&run->graph);
    json_decref(run->report);
}

static lp_status fill_gaps(const lp_runner *run, const char *outline, bool as_summary,
                           lp_buffer *text, lp_error *err) {
    for (const lp_reporter *from = run->plan.reporters; from; from = from->next) {
        const lp_kernel *kernel = from->task->def.kernel;
        if (!kernel->print_list || run->params.dry_run)
            continue;
        lp_work work = lp_task_work(run, from->task, err);
        LP_TRY(lp_json_copy_to_gap(&outline, text, err));
        LP_TRY(kernel->print_list(&work, as_summary, text));
    }
    return lp_json_copy_to_gap(&outline, text, err);
}

lp_status lp_runner_print(const lp_runner *run, json_t *outline, bool as_summary, char **text,
                          lp_error *err) {
    assert(run->form == LP_REPORT_TEXT || (run->form == LP_REPORT_SUMMARY && as_summary));
    char *printed;
    lp_buffer filled = {0}; /* with no pool, it is plain memory */
    lp_status status = lp_json_give(json_incref(outline), &printed, err);
    if (status == LP_OK)
        status = fill_gaps(run, printed, as_summary, &filled, err);
    lp_free(printed);
    if (status != LP_OK)
        lp_buffer_release(&filled);
    *text = (char *)filled.data;
    return status;
}

lp_status lp_runner_commit(lp_runner *run, char **report, lp_error *err) {
    char *whole = NULL, *brief = NULL, **summary = run->params.summary;
    lp_status status = report ? lp_runner_print(run, run->report, false, &whole, err) : LP_OK;
    if (status == LP_OK && summary)
        status = lp_runner_print(run, run->report, true, &brief, err);
    if (status == LP_OK && !run->params.dry_run)
        status = lp_outlets_commit(run, err);
    if (status != LP_OK) {
        lp_free(whole);
        lp_free(brief);
        whole = brief = NULL;
    }
    if (report)
        *report = whole;
    if (summary)
        *summary = brief;
    return status;
}

static lp_status run_job(lp_context *ctx, const lp_job *job, lp_reader *input,
                         const lp_run_params *params, json_t **tree, char **text, lp_error *err) {
    lp_error unread;
    err = err ? err : &unread;
    lp_runner run;
    lp_status status = lp_runner_plan(&run, ctx, job, input, params, err);
    run.form = tree ? LP_REPORT_TREE : text ? LP_REPORT_TEXT : LP_REPORT_SUMMARY;
    if (status == LP_OK && run.params.dry_run)
        status = lp_run_nothing(ctx, input, err);
    while (status == LP_OK && run.params.dry_run && run.plan.phase < run.plan.last_phase)
        status = lp_runner_plan_phase(&run, err);
    if (status == LP_OK)
        status = run.params.dry_run ? lp_plan_describe(&run.plan, run.report, err)
                                    : lp_runner_execute(&run, err);
    if (status == LP_OK)
        status = lp_runner_commit(&run, text, err);
    if (tree)
        *tree = status == LP_OK ? json_incref(run.report) : NULL;
    lp_runner_release(&run);
    return status;
}

lp_status lp_run_job_json(lp_context *ctx, const lp_job *job, lp_reader *input,
                          const lp_run_params *params, json_t **report, lp_error *err) {
    return run_job(ctx, job, input, params, report, NULL, err);
}

lp_status lp_run_job(lp_context *ctx, const lp_job *job, lp_reader *input,
                     const lp_run_params *params, char **report, lp_error *err) {
    if (report)
        *report = NULL;
    return run_job(ctx, job, input, params, NULL, report, err);
}
