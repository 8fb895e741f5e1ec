/* The promise that no new error appears, kept for each trial and again for each written file. */
#pragma once

#include "ops/repair/early_check.h"
#include "ops/repair/step.h"

/* Matches the errors of `trial` with those of the proposal's draft, place by place. If some are
 * new, it takes back the changes next to them, or else all, and sets `*harmed`. `splits` is the
 * step's. */
lp_status lp_verify_trial(const lp_proposal *proposal, const lp_draft *trial, uint32_t splits,
                          bool *harmed);

/* Reads back the file that is to be called `name`, and refuses it if it has more errors of some
 * kind than `draft`. Unless `early` holds for the file, that is checked whole; and then `*remains`,
 * if it is NULL, may get the results. */
lp_status lp_verify_output(const lp_work *work, const lp_draft *draft, lp_early_check *early,
                           const char *temporary, const char *name, json_t **remains);
