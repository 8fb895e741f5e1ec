/* lp_repair(): the job of one `repair` node and its output. */
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/context.h"
#include "engine/job/own_ops.h"
#include "engine/run/run.h"
#include "ops/commands/job.h"
#include "ops/repair/settings.h"
#include "ops/report/page.h"

/* A job's own operation hides the library's of that name. */
static lp_status use_command_variant(lp_job *job, lp_error *err) {
    job->ops = malloc(sizeof *job->ops);
    if (!job->ops)
        return lp_fail_memory(err);
    *job->ops = (lp_own_op){.op = lp_op_repair, .holders = 1};
    job->ops->op.variant = LP_REPAIR_COMMAND;
    return LP_OK;
}

/* Destroy `*job` even if this fails. */
static lp_status make_job(const lp_repair_params *params, const char *path, lp_job **job,
                          lp_error *err) {
    LP_TRY(lp_node_job(&lp_op_repair, params->settings, params->setting_count, job, err));
    LP_TRY(lp_node_job_set(*job, &lp_op_repair, "guard", "true", err));
    if (params->html)
        LP_TRY(lp_node_job_set(*job, &lp_op_repair, "pictures", "true", err));
    if (!path || params->dry_run)
        return LP_OK;
    LP_TRY(use_command_variant(*job, err));
    LP_TRY(lp_job_set(*job, "output.from", lp_op_repair.name, err));
    LP_TRY(lp_job_set(*job, "output.keep_format", "true", err));
    return lp_job_set_literal(*job, "output.path", path, err);
}

lp_status lp_repair_validate(const lp_repair_params *params, lp_error *err) {
    lp_repair_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    lp_job *job;
    lp_status status = make_job(&ours, NULL, &job, err);
    lp_job_destroy(job);
    return status;
}

static lp_status give_results(const lp_repair_params *params, const json_t *run, json_t *line,
                              char **json, lp_error *err) {
    json_t *output = json_array_get(json_object_get(run, "outputs"), 0);
    if (json_object_update_new(
            line, json_pack("{sO? sb}", "output", output, "dry_run", params->dry_run)) != 0)
        return lp_fail_memory(err);
    if (params->html) {
        LP_TRY(lp_page_make(lp_report_repair_js, line, params->html, err));
        json_object_del(line, "views");
        const json_t *changes = json_object_get(line, "changes");
        for (size_t i = 0; i < json_array_size(changes); i++)
            json_object_del(json_array_get(changes, i), "pictures");
    }
    return json ? lp_json_give(json_incref(line), json, err) : LP_OK;
}

/* A repair takes a second attempt if memory runs out while it checks and writes at once. That one
 * does the two in turn. Its progress does not go back, and its rounds give no warnings again. */
typedef struct {
    lp_context *ctx;
    const lp_repair_params *params;
    lp_runner run;
    lp_progress told;
    bool wants_second;
} attempts;

static bool tell_progress(void *user, uint64_t done, uint64_t total) {
    attempts *self = user;
    self->told = lp_progress_after(self->told, done, total);
    return self->params->on_progress(self->params->user, self->told.done, self->told.total);
}

static void warn_once_writing(void *user, const char *message) {
    const attempts *self = user;
    if (self->run.plan.outlets && self->run.plan.outlets->writer)
        lp_warn(self->ctx, "%s", message);
}

/* The results are made first, so that nothing can fail once the output has its name. */
static lp_status attempt(attempts *self, lp_context *ctx, const lp_job *job, const lp_reader *input,
                         char **json, lp_error *err) {
    const lp_repair_params *params = self->params;
    lp_run_params run_params = {LP_INIT(lp_run_params), .in_place = params->in_place,
                                .on_progress = params->on_progress ? tell_progress : NULL,
                                .user = self,
                                .most_listed = params->html ? 0 : params->most_listed};
    lp_runner *run = &self->run;
    json_t *line = NULL;
    lp_status status = lp_runner_plan(run, ctx, job, input, &run_params, err);
    if (status == LP_OK) {
        status = lp_runner_execute(run, err);
        self->wants_second = status == LP_ERR_MEMORY && lp_repair_checks_while_writing(run);
    }
    if (status == LP_OK) {
        line = lp_findings_report(run->report, &lp_op_repair, &input->stack, params->totals);
        status = give_results(params, run->report, line, json, err);
    }
    run->ctx = self->ctx; /* which knows the open files that the output may replace */
    if (status == LP_OK)
        status = lp_runner_commit(run, NULL, err);
    json_decref(line);
    lp_runner_release(run);
    return status;
}

static lp_status run_repair(lp_context *ctx, lp_job *job, const lp_reader *input,
                            const lp_repair_params *params, char **json, lp_error *err) {
    attempts self = {.ctx = ctx, .params = params};
    lp_error first;
    lp_status status = attempt(&self, ctx, job, input, json, &first);
    if (!self.wants_second)
        return status == LP_OK ? LP_OK : lp_fail(err, status, "%s", first.message);
    job->ops->op.variant = 0;
    lp_context second = lp_context_quiet(ctx);
    second.params.backend = LP_BACKEND_CPU;
    second.params.on_warning = warn_once_writing;
    second.params.user = &self;
    return attempt(&self, &second, job, input, json, err);
}

lp_status lp_repair(lp_context *ctx, lp_reader *input, const char *path,
                    const lp_repair_params *params, char **json, lp_error *err) {
    lp_repair_params ours;
    lp_params_copy(&ours, sizeof ours, params);
    char **results[] = {json, ours.html};
    for (size_t i = 0; i < LP_COUNT(results); i++)
        if (results[i])
            *results[i] = NULL;
    if (!path && !ours.dry_run)
        return lp_fail(err, LP_ERR_USAGE, "a repair needs a path for its output");
    lp_error unread;
    lp_job *job;
    lp_status status = make_job(&ours, path, &job, err);
    if (status == LP_OK)
        status = run_repair(ctx, job, input, &ours, json, err ? err : &unread);
    lp_job_destroy(job);
    for (size_t i = 0; status != LP_OK && i < LP_COUNT(results); i++)
        if (results[i]) {
            lp_free(*results[i]);
            *results[i] = NULL;
        }
    return status;
}
