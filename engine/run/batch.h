/* Turning consecutive steps into a batch for the GPU, and its results back into values. */
#pragma once

#include "engine/run/values.h"

typedef struct {
    lp_range steps;
    lp_headroom headroom; /* that its results leave */
    bool cpu_may_follow;  /* so it also brings back what the next steps would read */

    /* lp_batch_form() fills these. */
    lp_batch work;
    lp_buffer *buffers; /* those of all its stages */
} lp_step_batch;

/* The steps' sources, and those that they reach below them, must be published and kept. Release the
 * batch even if this fails. */
lp_status lp_batch_form(lp_step_batch *batch, const lp_plan *plan, const lp_pass *pass,
                        const lp_value_table *values, lp_error *err);

/* Once it is collected, moves its results to `values`, and adds their size to `bytes`. */
lp_status lp_batch_store(lp_step_batch *batch, lp_value_table *values, size_t *bytes,
                         lp_error *err);

/* Leaves it with no steps. */
void lp_batch_release(lp_step_batch *batch);
