/* Turning a job's values into the members of an operation's parameter struct. */
#pragma once

#include "engine/job/job.h"
#include "engine/op.h"

/* Reads text such as "0.1 mm" or "0,1mm", and gives the unit that follows the number. */
lp_status lp_parse_quantity(const char *typed, double *number, char unit[16], lp_error *err);

/* Whether `unit` is um, or that with the micro sign or the Greek letter that looks the same. */
bool lp_is_microns(const char *unit);

/* Parses `value`, which is at `key`, or the default if it is NULL, into `first` and `last`, the
 * parameters at the two ends of the node's range. Text stays in the job's tree. */
lp_status lp_param_parse(lp_job *job, const lp_job_key *key, const lp_param *param, json_t *value,
                         void *first, void *last, lp_error *err);

/* Sets the ramping members of `params` to `step` steps of `steps` from `first` to `last`. */
void lp_params_ramp(const lp_op *op, const void *first, const void *last, uint32_t step,
                    uint32_t steps, void *params);

/* Rewrites the text `value`, which is at `key`, as a path from the working directory. If
 * `for_glob`, the job's folder is escaped. */
lp_status lp_path_resolve(lp_job *job, const lp_job_key *key, json_t *value, bool for_glob,
                          lp_error *err);
