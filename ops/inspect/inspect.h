/* What `info` and `diff`, and the operations behind them, share. */
#pragma once

#include "engine/op.h"

extern const lp_op lp_op_checksum, lp_op_compare;

/* For an ordered kernel whose state is an lp_buffer: gathers the data of each layer in it. */
lp_status lp_gather_rows(const lp_work *work);
void lp_release_rows(void *state);

/* All that a stack says apart from its layers; null where it does not say. NULL: out of memory. */
json_t *lp_stack_json(const lp_stack *stack);

/* Adds the settings from `first` on to `object`. */
lp_status lp_settings_to_json(const lp_settings *settings, lp_setting first, json_t *object,
                              lp_error *err);
