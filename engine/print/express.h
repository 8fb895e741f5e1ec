/* Saying a print plan in the terms that a container has.
 *
 * What can be translated is: a rest becomes a light-off delay or the reverse, two stages become one
 * that is as slow as they were next to the film, and a ramp becomes bottom layers. In a new
 * container, lifts and rests that must be the same on all layers take the most cautious of their
 * values. What would change how much light a layer gets is refused. */
#pragma once

#include "engine/print/plan.h"

typedef struct {
    lp_capacity capacity;
    /* For a file that is patched: its plan, and each layer's number in that. Only what differs from
     * it is then translated, and an edit that the container cannot hold is refused. */
    const lp_print_plan *before;
    const uint32_t *origin;
} lp_print_container;

/* Whether the plan has a dummy layer that the container could not keep dark. */
bool lp_print_loses_dummy(const lp_print_plan *plan, const lp_capacity *capacity);

/* Leaves that layer out, and brings the others down if it had a height of its own. */
void lp_print_drop_dummy(lp_print_plan *plan);

/* Changes the plan to one that the container can hold, with the per-layer flag that it needs. */
lp_status lp_print_express(lp_print_plan *plan, const lp_print_container *container, lp_error *err);

/* The settings in which the plan differs from the one `before` it. A setting brings along those
 * that it works with: all the moves, or all the delays. */
uint32_t lp_print_changes(const lp_print_plan *plan, const lp_print_container *container);

/* Turns a plan's stack back into what the file `stated`, in all settings but the `changed` ones. So
 * a patched file keeps its bytes, even those that its printer ignores. */
void lp_print_keep_stated(lp_stack *stack, uint32_t changed, const lp_print_container *container,
                          const lp_stack *stated);
