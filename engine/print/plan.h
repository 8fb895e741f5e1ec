/* The print plan: what the printer will really do with a file.
 *
 * A reader's lp_stack holds what the file states, and that can mislead. With the per-layer flag
 * clear the printer follows the header, whatever the layers' records say. A goo file states both a
 * light-off delay and waits, and a mode chooses between them. A tilting vat's lifts are
 * placeholders. The plan settles all this once, so that nothing else needs to know a format's ways:
 *
 *     stated stack --read--> plan --edit.h--> plan --express.h--> stack for a codec
 *                                                  --validate.h--> faults
 *
 * In a plan, `stack.layers` is the truth. The header's members sum it up as far as they can, and
 * give each layer its role: first the dummy layer, if any, which counts as a bottom layer; then the
 * bottom layers; then the transition, over which the exposure ramps; then the normal layers. */
#pragma once

#include "engine/stack.h"

typedef struct lp_print_plan {
    lp_stack stack;
    bool tilts;             /* the vat tilts to peel, so lifts and their speeds are placeholders */
    uint32_t edited;        /* the settings that a job has given values */
    uint32_t chosen_delays; /* the waits or the light-off delay, whichever a job set last */
    bool varies_unasked;    /* a job made layers differ from the header, without `per_layer_flag` */
    bool flag_unasked;      /* likewise, a job put several layers at one Z */
    bool repeats_asked;     /* a `repeat` node was given `per_layer_flag` */
    bool is_other_part;     /* a job added or dropped so much that the input's resin is no guide */
    bool resumes; /* its first layer bonds to a failed print's remains, and not to the plate */

    /* What a job has chosen in place of the input's preview: this picture, or a new drawing. */
    const struct lp_preview *preview;
    bool redraws_preview;

    bool is_picture; /* it has no screen of its own, and is drawn at its size on the printer's */
} lp_print_plan;

/* Release the plan with lp_print_plan_release(), even if this fails. */
lp_status lp_print_plan_read(const lp_stack *stated, lp_print_plan *plan, lp_error *err);
void lp_print_plan_release(lp_print_plan *plan);

/* One layer of the plan that `stated` would give. */
lp_settings lp_print_layer(const lp_stack *stated, uint32_t index);

/* Whether the vat tilts: the printer table says so, or the machine is unknown and hardly lifts. */
bool lp_print_tilts(const lp_stack *stated);

/* An exposure of up to so many seconds cures nothing. */
#define LP_BRIEFEST_EXPOSURE 0.101F

/* Whether a layer's light is too little to cure anything, while the next layer's is not. */
bool lp_print_looks_like_dummy(const lp_stack *stated);

/* Whether the file says how long to expose its bottom layers. A folder of bare PNGs does not, nor
 * a stream that gives only the normal exposure. */
bool lp_print_has_bottom_exposure(const lp_stack *stated);

/* Layers `first` up to, but not including, `end`. */
typedef struct {
    uint32_t first, end;
} lp_layer_range;

/* Each lies within the stack, and may be empty. The dummy layer is in none. */
lp_layer_range lp_print_bottom_layers(const lp_stack *stack);
lp_layer_range lp_print_transition_layers(const lp_stack *stack);

/* The settings in which a layer of `range` differs from what the header gives it. */
uint32_t lp_print_unlike_header(const lp_stack *stack, lp_layer_range range);

/* The sum of the layers' exposures, moves and rests. */
double lp_print_seconds(const lp_stack *stack);

/* For loops over all of a plan's settings: the header's bottom and normal, then each layer's.
 * NULL beyond the last. */
lp_settings *lp_print_settings_at(lp_stack *stack, uint32_t place);
