/* lp_convert(): the job that has an output and no nodes. */
#include "engine/context.h"
#include "ops/commands/job.h"

static lp_status fill_job(lp_job *job, const char *path, const lp_convert_params *params,
                          lp_error *err) {
    LP_TRY(lp_job_set(job, "output.from", "input", err));
    LP_TRY(lp_job_set(job, "output.resample", params->resample ? "true" : "false", err));
    LP_TRY(lp_job_set_literal(job, "output.like", params->like, err));
    LP_TRY(lp_job_set_literal(job, "output.printer", params->printer, err));
    LP_TRY(lp_job_set_literal(job, "output.mirror", params->mirror, err));
    return lp_job_set_literal(job, "output.path", path, err);
}

lp_status lp_convert(lp_context *ctx, lp_reader *input, const char *path,
                     const lp_convert_params *params, char **report, lp_error *err) {
    lp_convert_params own;
    lp_params_copy(&own, sizeof own, params);
    lp_run_params run = {LP_INIT(lp_run_params), .in_place = own.in_place,
                         .on_progress = own.on_progress, .user = own.user};
    if (report)
        *report = NULL;
    lp_job *job;
    LP_TRY(lp_job_create(&job, err));
    lp_status status = fill_job(job, path, &own, err);
    if (status == LP_OK)
        status = lp_run_job(ctx, job, input, &run, report, err);
    lp_job_destroy(job);
    return status;
}
