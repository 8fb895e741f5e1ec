/* The setting `raise`: the lift that comes before the rounds, and its own promise. */
#pragma once

#include "ops/repair/loop.h"

/* For lp_op.prelude. */
const lp_op *lp_repair_prelude(const void *settings);

/* What that prelude did, given the repair's input. */
lp_raised lp_repair_raised(const lp_repair_settings *settings, const lp_reader *input);

/* A raised part that the rounds could not support would be worse than it was, and is refused. */
lp_status lp_verify_raise(const lp_repair_loop *loop, lp_error *err);
