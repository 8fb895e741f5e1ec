/* For the built-in jobs that are one node, named after its operation, whose results hold findings.
 */
#pragma once

#include "engine/op.h"

/* Makes the job and validates it. Destroy `*job` even if this fails. */
lp_status lp_detect_job(const lp_op *op, const lp_check_setting *settings, size_t count,
                        lp_job **job, lp_error *err);

lp_check_totals lp_detect_totals(const lp_op *op, const json_t *run);

/* The input's description, then the node's results. It holds no timings and no back end, so that
 * a file gives the same line on every machine. NULL: out of memory. */
json_t *lp_detect_line(const lp_op *op, const lp_stack *stack, json_t *run);
