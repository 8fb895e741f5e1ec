/* Phases: how a job changes its list of layers, while every pass keeps to one list.
 *
 * The first phase holds the nodes that work on the input's layers. Each node whose operation has a
 * `list`, such as `range`, begins another: its virtual reader is the input of the nodes that
 * descend from it. A phase is planned only when the phases before it have run, because their edits
 * decide its layers. Its tasks and passes are then appended to the one plan.
 *
 * A virtual reader needs its sources in any order. The earlier phase's input can be read again as
 * it is; layers that the job has changed are kept in a temporary file.
 *
 *     input --erode--> kept --range--> virtual reader --blur--> output
 *     '---- first phase ---'           '-------- second phase --------'
 */
#pragma once

#include "engine/io/inbox.h"
#include "engine/job/graph.h"
#include "engine/print/plan.h"

typedef struct lp_phase lp_phase;

/* One source of a node that begins a phase. */
typedef struct {
    const lp_reader *input; /* of the earlier phase */
    bool *is_kept;          /* for each layer: it is in `kept`, and not as `input` has it */
    lp_reader kept;
    lp_inbox inbox;
} lp_phase_source;

struct lp_phase {
    const lp_node *node; /* that begins it; NULL for the first */

    /* Filled when the earlier phase, which holds the node's sources, is planned. */
    const lp_phase *earlier;
    lp_phase_source *sources[LP_MOST_LIST_SOURCES];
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

/* Adds the tasks that keep `from`, unless the phase's input serves. */
lp_status lp_phase_keep(const lp_build *build, lp_ref from, lp_phase_source **out);

/* Has the node's operation make the phase's input. `edited` is the earlier phase's plan after the
 * `edits`, still with the layers that they have dropped. */
lp_status lp_phase_begin(const lp_build *build, lp_phase *phase, lp_edit edited);
