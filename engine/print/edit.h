/* Changing a print plan so that it stays whole: the ramp follows its ends, the retracts follow the
 * lifts, a new stage has a speed, and the rest within a light-off delay outlasts a change of the
 * moves. Nothing here knows a format; express.h decides whether a file can hold the result. */
#pragma once

#include "engine/print/plan.h"

/* Which layers a change is for. The roles are those of the plan as it is by then. */
typedef enum { LP_FOR_RANGE, LP_FOR_BOTTOM, LP_FOR_NORMAL, LP_FOR_ALL } lp_print_scope;

typedef struct {
    lp_print_scope scope;
    lp_layer_range range; /* with LP_FOR_RANGE */
    lp_settings values;   /* NAN: left as it is */
    /* If given, a value of `varying` for each layer of the range. */
    const float *each;
    lp_setting varying;
    bool may_set_flag;
} lp_print_change;

/* Sets the layers, and the header too where one value covers all the bottom layers or all the
 * normal ones. If the printer would then ignore a layer's own value, the per-layer flag is set, or
 * this fails with LP_ERR_USAGE. */
lp_status lp_print_edit(lp_print_plan *plan, const lp_print_change *change, lp_error *err);

/* A layer whose role changes takes the header's settings for its new one, and the ramp is even. */
void lp_print_set_counts(lp_stack *stack, uint32_t bottom_layers, uint32_t transition_layers);

/* Whatever comes to lie on the plate needs the long exposure of the layers that were there. So each
 * layer that is not `dropped` takes the settings of its new place, if that is among the bottom or
 * transition layers and has a longer exposure. No layer is moved. */
void lp_print_refill_bottom(lp_stack *stack, const bool *dropped);

/* Refills the bottom, leaves out the layers that are `dropped`, and puts each remaining layer's old
 * number in `origin`. Heights are left as they are. Since edits go by the old numbers, this comes
 * after them all. */
void lp_print_drop_layers(lp_print_plan *plan, const bool *dropped, uint32_t *origin);
