/* Looking closely at a draft: any level, on any thread. */
#pragma once

#include "engine/layer/simd.h"
#include "ops/repair/state.h"

/* One level, and the room to work on it. */
typedef struct {
    const lp_look *look;
    int32_t solid;
    const lp_work *work; /* the call that uses it */
    lp_error *err;       /* that call's */
    uint32_t level;
    lp_buffer grey;          /* the maximum of its exposures */
    lp_buffer mask;          /* its solid */
    lp_buffer labels, marks; /* of the mask's solid and void; the survey's mark for each region */
    lp_buffer exposure, scratch[LP_SCRATCH_COUNT];
} lp_section;

/* Its buffers are drawn as `like` is. */
void lp_section_init(lp_section *section, const lp_mender *mender, const lp_look *look,
                     const lp_buffer *like, const lp_work *work);
void lp_section_release(lp_section *section);

/* Each fills more: `grey`; `mask` too; `labels` and `marks` too. */
lp_status lp_section_read(lp_section *section, uint32_t level);
lp_status lp_section_solid(lp_section *section, uint32_t level);
lp_status lp_section_mark(lp_section *section, uint32_t level);

static inline lp_labelled lp_section_labelled(const lp_section *section) {
    return (lp_labelled){lp_layer_in(&section->mask), (const lp_labels *)section->labels.data};
}

static inline uint32_t *lp_section_marks(const lp_section *section) {
    return (uint32_t *)section->marks.data;
}

uint32_t lp_section_mark_at(const lp_section *section, uint32_t x, uint32_t y);

/* The pixels of one of the level's layers. They last until the next call. */
lp_status lp_section_exposure(lp_section *section, uint32_t layer, const lp_layer **pixels);

/* Appends the spans of the lp_stroke array `strokes` in the level's first exposure, or in all. */
lp_status lp_section_paint(lp_section *section, const lp_buffer *strokes, bool all,
                           lp_buffer *spans);

/* A mask of the level's greys from `least` to `most`. */
lp_status lp_section_greys(const lp_section *section, int least, int most, lp_buffer *out);

/* Steps through a layer's runs: for (lp_cursor at = lp_cursor_on(layer); lp_cursor_next(&at);) */
typedef struct {
    const lp_layer *layer;
    uint32_t index; /* as in lp_labels */
    uint32_t y, start, end, grey;
} lp_cursor;

static inline lp_cursor lp_cursor_on(const lp_layer *layer) {
    return (lp_cursor){.layer = layer, .index = UINT32_MAX};
}

static inline bool lp_cursor_next(lp_cursor *at) {
    bool wraps = at->end == at->layer->width;
    if (++at->index == lp_layer_runs(at->layer))
        return false;
    lp_run run = lp_layer_row(at->layer, 0)[at->index];
    at->y += wraps;
    at->start = wraps ? 0 : at->end;
    at->end = lp_run_end(run);
    at->grey = lp_run_grey(run);
    return true;
}

/* Whether `mask` has solid anywhere along the cursor's run. */
static inline bool lp_mask_meets(const lp_layer *mask, const lp_cursor *at) {
    lp_run run = *lp_layer_find(mask, at->start, at->y);
    return lp_run_grey(run) || lp_run_end(run) < at->end;
}

/* Calls `visit` for each index below `count`, on all the threads, and again if it ran out of
 * memory. What the calls append to `out` is gathered in `all`, in an order that never varies. */
typedef lp_status lp_visit(const lp_proposal *proposal, lp_section *section, uint32_t index,
                           lp_buffer *out);
lp_status lp_visit_each(const lp_proposal *proposal, lp_visit *visit, uint32_t count,
                        lp_buffer *all);

/* Likewise for the levels that the bodies of the active changes lie in, and perhaps their cavities.
 */
lp_status lp_visit_levels(const lp_proposal *proposal, lp_visit *visit, bool cavities,
                          lp_buffer *all);

/* The change that a mark of the survey stands for, or NULL. */
static inline lp_change *lp_change_of(const lp_proposal *proposal, uint32_t mark) {
    return mark && mark != LP_FLAGGED ? (lp_change *)proposal->changes.data + mark - 1 : NULL;
}

static inline bool lp_mark_is(const lp_proposal *proposal, uint32_t mark, lp_action action) {
    const lp_change *change = lp_change_of(proposal, mark);
    return change && change->action == action && lp_change_is_active(change);
}
