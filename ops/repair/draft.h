/* A draft is the stack as it would be with some changes, and what a check of it found. It is a
 * virtual reader, so it is checked like any file. Spans and bounds count the source's layers, even
 * where the draft has dropped some. */
#pragma once

#include "engine/io/virtual.h"
#include "engine/nested.h"
#include "ops/repair/bodies.h"
#include "ops/repair/change.h"
#include "ops/repair/region_graph.h"

/* A finding in short. The bounds of an island are its body's, and those of empty layers the screen.
 */
typedef struct {
    lp_kind kind;
    lp_bounds bounds;
    uint64_t voxels;
    double depth_mm;
} lp_draft_finding;

typedef LP_ARRAY(lp_draft_finding) lp_draft_findings;

/* The kinds whose errors a repair must not add to. */
enum {
    LP_GRAVE_KINDS = 1U << LP_KIND_ISLAND | 1U << LP_KIND_TRAP | 1U << LP_KIND_CUP |
                     1U << LP_KIND_CHOKED | 1U << LP_KIND_EMPTY | 1U << LP_KIND_HEIGHT
};

/* Whether the finding would stop a repair if it were new. An overload would not, since loads are
 * estimates, and bonding an island adds to them. */
static inline bool lp_stops_repair(const lp_finding *finding) {
    return finding->severity == LP_SEVERITY_ERROR && finding->kind != LP_KIND_OVERLOAD;
}

typedef bool lp_draft_choice(const lp_repair_settings *settings, const lp_found *found);

typedef struct {
    lp_virtual layers;
    const lp_repair_settings *settings;
    const lp_stack *stack; /* its own, as `levels` are */
    lp_levels levels;
    lp_buffer spans;     /* the patch; the draft's owner fills it */
    lp_struts struts;    /* likewise; they lie over the patch, and each change's are together */
    uint32_t *levels_of; /* for each of the source's layers that is not dropped */
    bool *dropped;       /* for each of the source's layers */

    /* Of its latest check. */
    uint32_t kinds; /* that it looked for */
    lp_nested *run;
    lp_draft_findings errors, empties;
    lp_draft_choice *choose; /* the request's */
    /* Only if that check chose findings. A region's mark is its finding's index here, plus 1. */
    const void *check; /* for lp_check_marks() */
    const lp_found *chosen;
    size_t chosen_count;
    const lp_bodies *bodies;      /* NULL unless traps are filled */
    const lp_region_graph *graph; /* NULL unless supports are built */
} lp_draft;

/* Leaves out the layers that `changes` drop, and has an empty patch. Close it even if this fails.
 */
lp_status lp_draft_open(const lp_reader *source, const lp_repair_settings *settings,
                        const lp_changes *changes, lp_draft **out, lp_error *err);
void lp_draft_close(lp_draft *draft);

/* The source's number for one of the draft's layers. */
static inline uint32_t lp_draft_origin(const lp_draft *draft, uint32_t layer) {
    return draft->layers.origins[layer].layer;
}

/* Exposure tests have such heights. Their layers do not rest on each other in the order of the
 * file, and sound features seem to float. */
static inline bool lp_draft_has_odd_z(const lp_draft *draft) {
    return draft->levels.first_fall || draft->levels.never_rises;
}

/* Any thread. Puts in `out` what becomes of `pixels`, which are those of the source's `layer`. If
 * no change reaches that layer, it leaves `out` empty. */
lp_status lp_draft_paint(const lp_draft *draft, uint32_t layer, const lp_layer *pixels,
                         lp_buffer *out, lp_error *err);

/* Likewise as the body of a kernel, whose one input is the source. */
lp_status lp_draft_paint_task(const lp_draft *draft, const lp_work *work);

/* Any thread. Appends the spans in which the struts change the source's `layer`. */
lp_status lp_draft_strut_spans(const lp_draft *draft, uint32_t layer, lp_buffer *scratch,
                               lp_buffer *spans, lp_error *err);

/* The layers and the box that a strut may reach. */
lp_bounds lp_draft_strut_bounds(const lp_draft *draft, const lp_strut *strut);

lp_bounds lp_draft_bounds(const lp_draft *draft, const lp_finding *finding);

typedef struct {
    uint32_t kinds;
    /* Optional. Picks the findings whose regions are to be marked, given the draft's settings. The
     * regions of dimmed traps are then marked LP_FLAGGED. The check fails if it picks more than
     * `max_findings`. */
    lp_draft_choice *choose;
    json_t **report; /* optional; it gets the check's results, to be released by the caller */
    /* Optional, with `choose`. A draft that was checked with the same request, and to which this
     * one only adds changes. Just the layers that those reach are looked at again. */
    const lp_draft *earlier;
} lp_draft_request;

/* Checks it, in a run nested within that of `work`. */
lp_status lp_draft_check(lp_draft *draft, const lp_work *work, lp_draft_request request);

/* Gives back the memory of its latest check. Only `kinds`, `errors` and `empties` stay. */
void lp_draft_forget_check(lp_draft *draft);

/* Lowers the layers that are not `dropped`, as if the others had never been there. They keep their
 * places in `stack`. */
lp_status lp_close_gaps(lp_stack *stack, const bool *dropped, lp_error *err);
