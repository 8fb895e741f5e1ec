/* Phases: how a job changes its list of layers, while every pass keeps to one list.
 *
 * The first phase holds the nodes that work on the input's layers. Each node whose operation has a
 * `list`, such as `range`, begins another: its virtual reader is the input of the nodes that
 * descend from it. A phase is planned only when the phases before it have run, because their edits
 * decide its layers. Its tasks and passes are then appended to the one plan.
 *
 * A virtual reader needs its sources in any order. The earlier phase's input can be read again as
 * it is; layers that the job has changed are kept in a temporary file (keep.h).
 *
 *     input --erode--> kept --range--> virtual reader --blur--> output
 *     '---- first phase ---'           '-------- second phase --------'
 */
#pragma once

#include "engine/job/graph.h"
#include "engine/plan/keep.h"
#include "engine/print/plan.h"

typedef struct lp_phase lp_phase;

struct lp_phase {
    const lp_node *node; /* that begins it; NULL for the first */

    /* Filled when the earlier phase, which holds the node's sources, is planned. */
    const lp_phase *earlier;
    lp_kept sources[LP_MOST_LIST_SOURCES];
    const struct lp_edit_link *edits;

    /* Filled when it begins. The first phase has only `input`. */
    const lp_reader *input;
    lp_print_plan print; /* its stack is borrowed from `input` */
    uint32_t *origin;    /* for each layer, its number in the job's input, or LP_NO_ORIGIN */
};

static inline uint32_t lp_phase_origin(const lp_phase *phase, uint32_t layer) {
    return phase->origin ? phase->origin[layer] : layer;
}

/* The print plan of the phase's input. Release it even if this fails. */
lp_status lp_phase_print_plan(const lp_phase *phase, lp_print_plan *print, lp_error *err);

/* Has the node's operation make the phase's input. `edited` is the earlier phase's plan after the
 * `edits`, still with the layers that they have dropped. */
lp_status lp_phase_begin(const lp_build *build, lp_phase *phase, lp_edit edited);
