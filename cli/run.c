/* layerpipe run */
#include <limits.h>

#include "batch.h"

static int run(const cli_call *call) {
    lp_job *job;
    lp_error err;
    if (lp_job_load(call->operands[0], &job, &err) != LP_OK) {
        cli_error(&err);
        return EXIT_USAGE; /* a job that cannot be read is a bad command line */
    }
    int status = cli_apply_job_options(call, job);
    if (status == EXIT_DONE)
        status = cli_run_batch(call, 1, job, false);
    lp_job_destroy(job);
    return status;
}

static const cli_option options[] = {
    {"output", 'o', "PATH", "Write the job's output here; {name} is the input's stem"},
    {"report", 0, "PATH", "Write the JSON report here; - is standard output"},
    {"set", 0, "NAME=VALUE", "Set a variable, or any key, such as node.core.radius=3px"},
    {"fail-on", 0, "LEVEL", "Exit with 1 from this severity, in place of the job's fail_on"},
    {"in-place", 0, NULL, "Let an output replace the input"},
    {"dry-run", 0, NULL, "Check the job and print its plan"},
    {0}};

const cli_command cli_run_command = {.name = "run",
                                     .operands = "JOB.toml [INPUT...]",
                                     .summary = "Run a job: a graph of operations on the layers.",
                                     .options = options,
                                     .min_operands = 1,
                                     .max_operands = INT_MAX,
                                     .run = run};
