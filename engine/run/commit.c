/* A run's outputs, from the check of their names to the moment they take them. */
#include "engine/run/run.h"

lp_status lp_outlets_check(const lp_runner *run, lp_error *err) {
    const lp_plan *plan = &run->plan;
    for (const lp_outlet *outlet = plan->outlets;
         outlet < plan->outlets + plan->graph->output_count; outlet++) {
        if (!run->params.in_place && lp_same_file(outlet->path, plan->input->file.path))
            return lp_fail(err, LP_ERR_USAGE,
                           "%s: the output is the input; to replace it, give --in-place",
                           outlet->path);
        for (const lp_outlet *other = plan->outlets; other < outlet; other++)
            if (lp_same_file(outlet->path, other->path))
                return lp_job_fail(&plan->graph->job, &outlet->spec->key, err,
                                   "two outputs are both %s", outlet->path);
    }
    return LP_OK;
}

static lp_status ask_editors(const lp_runner *run, const lp_outlet *outlet, lp_error *err) {
    for (const lp_edit_link *link = outlet->edits; link; link = link->earlier) {
        const lp_kernel *kernel = link->task->def.kernel;
        lp_work work = lp_task_work(run, link->task, err);
        if (kernel->verify)
            LP_TRY(kernel->verify(&work, outlet->writer->output.temporary, outlet->path));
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
    LP_TRY(lp_reader_confirm(run->plan.input, LP_OK, err));
    return lp_runner_progress(run, run->total, err);
}

lp_status lp_outlets_commit(lp_runner *run, lp_error *err) {
    for (lp_outlet *outlet = run->plan.outlets;
         outlet < run->plan.outlets + run->graph.output_count; outlet++) {
        lp_status status = lp_output_commit(&outlet->writer->output, err);
        if (status != LP_OK) {
            lp_error_place(err, "%s", outlet->path);
            return status;
        }
    }
    return LP_OK;
}
