/* Each public call of this folder builds a job and runs it. Most of those jobs are one node, which
 * is named after its operation. */
#pragma once

#include "engine/op.h"

/* Makes and validates a job whose one node reads the input, with `settings` as its parameters.
 * Destroy `*job` even if this fails. */
lp_status lp_node_job(const lp_op *op, const lp_check_setting *settings, size_t count, lp_job **job,
                      lp_error *err);

/* Sets a parameter of that node, literally. */
lp_status lp_node_job_set(lp_job *job, const lp_op *op, const char *name, const char *text,
                          lp_error *err);

/* That node's results without their `op`, borrowed from the run's report. */
json_t *lp_node_results(const json_t *run, const lp_op *op);

/* The report of a check or a repair: the input's description, then the node's results. It holds no
 * timings and no back end, so that a file gives the same line on every machine. Fills `totals`,
 * unless that is NULL. Returns NULL if out of memory. */
json_t *lp_findings_report(const json_t *run, const lp_op *op, const lp_stack *stack,
                           lp_check_totals *totals);
