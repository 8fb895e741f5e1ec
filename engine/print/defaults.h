/* Filling in the print settings that a file does not state. */
#pragma once

#include "engine/stack.h"

enum { LP_USUAL_BOTTOM_LAYERS = 5 };

/* Leaves no setting NAN, and no layer height 0. What neither the header nor the layers state comes
 * from the header of `like`, if given, or else from cautious defaults. Returns those settings.
 * `input` is the stack as it was before any edit. */
uint32_t lp_stack_complete(lp_stack *stack, const lp_stack *input, const lp_stack *like);
