/* The values that a pass's stages have made, each kept until its last read.
 *
 * A stage has a ring of slots, one for each layer that can be alive at once. The plan tells who
 * will read a value, so its slot counts down the reads to come, and the last frees it.
 *
 * No call takes a lock. Only the step that makes a value may put and publish it, and readers wait
 * until it is published. The last two calls must not run beside one another. */
#pragma once

#include "engine/plan/plan.h"

/* A stage's result for one layer. Several slots hold the same one if a stage forwards its input. */
typedef struct {
    lp_buffer buffer;
    _Atomic uint32_t holders;
    bool is_constant; /* see lp_kernel's `ignores_layer` */
} lp_value;

lp_value *lp_value_create(lp_buffer buffer); /* with one holder. NULL: out of memory */
void lp_value_drop(lp_value *value);

typedef struct lp_value_table lp_value_table;

/* For at most `steps` under way at once. The rings are in the plan's memory. Release `*out` even if
 * this fails. */
lp_status lp_value_table_create(lp_plan *plan, const lp_pass *pass, int32_t steps,
                                lp_value_table **out, lp_error *err);
void lp_value_table_release(lp_value_table *values);

/* Whether the input that `edge` gives to its stage's `layer` is published, or needs no stage. */
bool lp_value_table_has_input(const lp_value_table *values, const lp_edge *edge, int32_t layer);

/* That input, borrowed. Above the stack, and where the edge is not read, it is `otherwise`. */
lp_value *lp_value_table_input(const lp_value_table *values, const lp_edge *edge, int32_t layer,
                               lp_value *otherwise);

lp_value *lp_value_table_black(const lp_value_table *values);

/* The stage's result for constant inputs, borrowed, or NULL if none is kept yet. */
lp_value *lp_value_table_constant(const lp_value_table *values, uint32_t stage);

/* Keeps `value`, which is not yet published, as that result. Of several, the first is kept. */
void lp_value_table_keep_constant(lp_value_table *values, uint32_t stage, lp_value *value);

/* Where the stage's value for `layer` goes. It stays NULL for a value that never left the GPU. */
lp_value **lp_value_table_at(const lp_value_table *values, uint32_t stage, int32_t layer);

/* Lets readers see that value, and ends the stage's reads of its own inputs. */
void lp_value_table_publish(lp_value_table *values, uint32_t stage, int32_t layer);

/* A batch on the GPU recomputes the layers below it, and so reads their sources again. From `step`
 * on, sources are therefore kept until the last step that could need them has retired. INT32_MAX
 * lets go of all that are kept. */
void lp_value_table_keep_sources(lp_value_table *values, int32_t step);
void lp_value_table_retire(lp_value_table *values, int32_t step);
