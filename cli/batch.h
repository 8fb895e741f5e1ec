/* Running one job on a batch of files, for `run` and `edit`. */
#pragma once

#include "cli.h"

/* Puts --set, --output, --report and --fail-on into the job. Returns an exit status. */
int cli_apply_job_options(const cli_call *call, lp_job *job);

/* The inputs are the operands from `first` on, or if there are none, the job's own. Each file's
 * summary says what changed if it `shows_edits`. Returns an exit status. */
int cli_run_batch(const cli_call *call, int first, const lp_job *job, bool shows_edits);
