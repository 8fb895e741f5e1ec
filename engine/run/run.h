/* One run of a plan. */
#pragma once

#include "engine/plan/plan.h"

/* Where a run's time went, and which back ends worked on it. */
typedef struct {
    double read, decode, compute, in_order, encode, write; /* seconds, summed over threads */
    lp_device_times device;
    uint64_t cpu_steps, device_steps; /* of those with work that either could do */
    lp_error gpu_failure;             /* why `auto` gave up the GPU */
} lp_usage;

typedef struct {
    uint64_t done, total;
} lp_progress;

/* What to tell after `told`. A total is an estimate, which later phases and nested runs correct.
 * The figures then wait for the work to catch up, so that neither the count nor its share falls. */
lp_progress lp_progress_after(lp_progress told, uint64_t done, uint64_t total);

struct lp_runner {
    lp_context *ctx;
    lp_runner *outer; /* the run that this one is nested in, or NULL */
    lp_run_params params;
    bool cancelled; /* atomic */
    json_t *report;
    lp_report_form form; /* set it between planning and executing */
    lp_graph graph;
    lp_plan plan;
    struct lp_replay *replay; /* the plan's, or NULL */
    uint64_t done, total;     /* steps, over all passes */
    uint64_t expected;        /* of `total`: those of nested runs yet to start */
    lp_progress told;         /* to the caller, the last time */
    lp_usage usage;           /* that of the runs nested in it included */
};

/* Plans the job; after that it is no longer needed. Release the runner even if this fails. */
lp_status lp_runner_plan(lp_runner *run, lp_context *ctx, const lp_job *job, const lp_reader *input,
                         const lp_run_params *params, lp_error *err);
/* Plans the next phase, once the passes so far have run. */
lp_status lp_runner_plan_phase(lp_runner *run, lp_error *err);
/* Runs the passes and fills the report. A nested run adds its usage to the outer run's. */
lp_status lp_runner_execute(lp_runner *run, lp_error *err);
/* Gives `outline`, which holds all the gaps of a report that is not LP_REPORT_TREE, as text with
 * their lists. */
lp_status lp_runner_print(const lp_runner *run, json_t *outline, bool as_summary, char **text,
                          lp_error *err);
/* Gives the report as text, if asked, and as the last thing that can fail, the outputs their names.
 */
lp_status lp_runner_commit(lp_runner *run, char **report, lp_error *err);
void lp_runner_release(lp_runner *run);

/* lp_run_job(), giving the report as a tree, to be released with json_decref(). Lists of components
 * are left as gaps. */
lp_status lp_run_job_json(lp_context *ctx, const lp_job *job, lp_reader *input,
                          const lp_run_params *params, json_t **report, lp_error *err);

/* Any thread. */
void lp_runner_cancel(lp_runner *run);

/* Tells the caller of the progress. Fails if the run is to stop. */
lp_status lp_runner_progress(lp_runner *run, uint64_t done, lp_error *err);

/* The part of a kernel's call that is the same for all its hooks. */
lp_work lp_task_work(const lp_runner *run, const lp_task *task, lp_error *err);

/* Adds the input, the node and, unless it is negative, the layer to a kernel's error. */
void lp_task_place(const lp_runner *run, const lp_task *task, int32_t layer, lp_error *err);

/* Each calls the kernel's hook, unless it has been called. */
lp_status lp_task_start(const lp_runner *run, lp_task *task, lp_error *err);
lp_status lp_task_finish(const lp_runner *run, lp_task *task, lp_error *err);

/* Refuses outputs that would replace a file that the run reads, or each other. */
lp_status lp_outlets_check(const lp_runner *run, lp_error *err);
lp_status lp_outlet_open(lp_runner *run, lp_outlet *outlet, lp_error *err);
/* Finishes and verifies every output. Only then may each take its name. */
lp_status lp_outlets_finish(lp_runner *run, lp_error *err);
/* Once the nodes have reported: judges the file, and reports which outputs are due. */
lp_status lp_outlets_select(lp_runner *run, const json_t *nodes, lp_error *err);
lp_status lp_outlets_commit(lp_runner *run, lp_error *err);
