/* Looking closely at one level of a draft, on any thread, and sharing such work among the threads.
 */
#pragma once

#include "engine/layer/cursor.h"
#include "engine/layer/simd.h"
#include "ops/repair/step.h"

/* A cross-section of a draft at one level, and the room to work on it. */
typedef struct {
    const lp_draft *draft;
    const lp_work *work; /* the call that uses it */
    lp_error *err;       /* that call's */
    uint32_t level;
    lp_buffer grey;           /* the maximum of its exposures */
    lp_buffer mask, labels;   /* its solid; the regions of that mask's solid and void */
    LP_ARRAY(uint32_t) marks; /* for each region, from the draft's check */
    lp_buffer exposure, scratch[LP_SCRATCH_COUNT];
} lp_section;

/* Its buffers are drawn as `like` is. */
void lp_section_init(lp_section *section, const lp_draft *draft, const lp_buffer *like,
                     const lp_work *work);
void lp_section_release(lp_section *section);

/* Each fills more: `grey`; `mask` too; `labels` and `marks` too. */
lp_status lp_section_read(lp_section *section, uint32_t level);
lp_status lp_section_solid(lp_section *section, uint32_t level);
lp_status lp_section_mark(lp_section *section, uint32_t level);

static inline lp_labelled lp_section_labelled(const lp_section *section) {
    return (lp_labelled){lp_layer_in(&section->mask), (const lp_labels *)section->labels.data};
}

uint32_t lp_section_mark_at(const lp_section *section, uint32_t x, uint32_t y);

/* A mask of the level's greys from `least` to `most`. */
lp_status lp_section_greys(const lp_section *section, int least, int most, lp_buffer *out);

/* Labels any mask in the section's scratch. Its labels are kept in `room`. */
lp_status lp_section_label(lp_section *section, const lp_layer *mask, lp_label_rule rule,
                           lp_buffer *room, const lp_labels **labels);

/* The pixels of one of the level's layers. They last until the next call. */
lp_status lp_section_exposure(lp_section *section, uint32_t layer, const lp_layer **pixels);

/* Appends the spans of `strokes` in the level's first exposure, or in all. */
lp_status lp_section_paint(lp_section *section, const lp_strokes *strokes, bool all,
                           lp_buffer *spans);

/* Calls `visit` for each index below `count`, on all the threads, and again if it ran out of
 * memory. What the calls append to `out` is gathered in `all`, in an order that never varies. */
typedef lp_status lp_visit(const lp_proposal *proposal, lp_section *section, uint32_t index,
                           lp_buffer *out);
lp_status lp_visit_each(const lp_proposal *proposal, lp_visit *visit, uint32_t count,
                        lp_buffer *all);

/* Gives the first and the last level in which an active change needs a visit, or returns false. */
typedef bool lp_levels_of(const lp_proposal *proposal, size_t change, uint32_t range[2]);

/* Those of its finding. */
bool lp_levels_of_finding(const lp_proposal *proposal, size_t change, uint32_t range[2]);

/* As lp_visit_each(), for each level that an active change needs, from the plate up. */
lp_status lp_visit_levels(const lp_proposal *proposal, lp_visit *visit, lp_levels_of *levels_of,
                          lp_buffer *all);
