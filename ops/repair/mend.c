/* The default step: deleting small floating bodies, and filling small traps. */
#include <string.h>

#include "ops/repair/cells.h"

/* Grey that reaches more pixels than this beyond a body is a thing of its own, and no fringe. */
enum { WIDEST_FRINGE = 8 };

/* As the owner of a patch of grey. */
#define SHARED UINT32_MAX

bool lp_wants_delete(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_ISLAND && lp_mends(settings, LP_KIND_ISLAND) &&
           lp_reaches(settings->delete_up_to, found->finding.volume_mm3);
}

bool lp_wants_fill(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_TRAP && lp_mends(settings, LP_KIND_TRAP) &&
           found->has_black && lp_reaches(settings->fill_up_to, found->finding.volume_mm3);
}

static lp_status propose(lp_proposal *proposal) {
    const lp_mender *mender = proposal->mender;
    LP_TRY(lp_propose_chosen(proposal));
    for (uint32_t i = 0; i < mender->now.chosen_count; i++) {
        const lp_found *found = &mender->now.chosen[i];
        lp_change *change = lp_change_of(proposal, i + 1);
        if (lp_wants_fill(mender->settings, found))
            change->action = LP_FILL;
        if (lp_wants_delete(mender->settings, found)) {
            change->action = LP_DELETE;
            change->obstacle = found->carries ? LP_CARRIES : LP_NO_OBSTACLE;
        }
    }
    return lp_keep_cells(proposal);
}

/* ---- Bodies and traps that lie within each other ---- */

typedef struct {
    uint32_t inner, outer; /* marks */
} nesting;

/* What surrounds a region lies to the left of its first pixel. */
static lp_status find_nestings(const lp_proposal *proposal, lp_section *section, uint32_t level,
                               lp_buffer *out) {
    LP_TRY(lp_section_mark(section, level));
    const lp_labels *labels = lp_section_labelled(section).labels;
    for (uint32_t i = 0; i < labels->region_count; i++) {
        const lp_region *region = &lp_labels_regions(labels)[i];
        nesting pair = {.inner = lp_section_marks(section)[i]};
        if (!region->first_x ||
            !lp_mark_is(proposal, pair.inner, region->solid ? LP_DELETE : LP_FILL))
            continue;
        pair.outer = lp_section_mark_at(section, region->first_x - 1U, region->top);
        if (pair.outer)
            LP_TRY(lp_buffer_append(out, &pair, sizeof pair, section->err));
    }
    return LP_OK;
}

static void hold_back(const lp_proposal *proposal, const lp_buffer *nestings) {
    const nesting *pairs = (const nesting *)nestings->data;
    size_t count = nestings->size / sizeof *pairs;
    /* Deleting it would put black in the dimming, which would then count as a trap to fill. */
    for (size_t i = 0; i < count; i++)
        if (pairs[i].outer == LP_FLAGGED)
            lp_change_of(proposal, pairs[i].inner)->obstacle = LP_IN_DIMMING;
    /* A trap goes with a wall that is deleted, and a fill bonds the bodies within it. */
    static const lp_action in_turn[] = {LP_DELETE, LP_FILL};
    for (size_t turn = 0; turn < LP_COUNT(in_turn); turn++)
        for (size_t i = 0; i < count; i++)
            if (lp_mark_is(proposal, pairs[i].outer, in_turn[turn]) &&
                lp_change_is_active(lp_change_of(proposal, pairs[i].inner)))
                lp_change_of(proposal, pairs[i].inner)->obstacle = LP_WAITS;
}

/* ---- Fringes ---- */

/* A level's patches of grey that is neither black nor solid, and the mark of each one's owner. */
typedef struct {
    lp_buffer mask, labels, owners;
} fringes;

/* The runs of a mask that touch the cursor's run, from row to row. */
typedef struct {
    const lp_layer *mask;
    const lp_cursor *around;
    uint32_t y;
    const lp_run *run;
} neighbours;

static neighbours neighbours_of(const lp_layer *mask, const lp_cursor *at) {
    return (neighbours){mask, at, at->y - (at->y > 0), NULL};
}

/* Gives the index of the next one that is lit. */
static bool next_neighbour(neighbours *near, uint32_t *index) {
    const lp_cursor *at = near->around;
    do {
        if (near->run && lp_run_end(*near->run) < LP_MIN(at->end + 1, near->mask->width)) {
            near->run++;
            continue;
        }
        near->y += near->run != NULL;
        if (near->y > at->y + 1 || near->y == near->mask->height)
            return false;
        near->run = lp_layer_find(near->mask, at->start - (at->start > 0), near->y);
    } while (!lp_run_grey(*near->run));
    *index = (uint32_t)(near->run - lp_layer_row(near->mask, 0));
    return true;
}

static bool is_fringe_of(const lp_region *grey, const lp_scope *body) {
    return grey->left + WIDEST_FRINGE >= body->left && grey->top + WIDEST_FRINGE >= body->top &&
           grey->right <= body->right + WIDEST_FRINGE &&
           grey->bottom <= body->bottom + WIDEST_FRINGE;
}

/* A patch is owned if all the solid that it touches is deleted. */
static void find_owners(const lp_proposal *proposal, const lp_section *section,
                        const fringes *grey) {
    lp_labelled solid = lp_section_labelled(section);
    const lp_labels *patches = (const lp_labels *)grey->labels.data;
    uint32_t *owners = memset(grey->owners.data, 0, grey->owners.size);
    for (lp_cursor at = lp_cursor_on(lp_layer_in(&grey->mask)); lp_cursor_next(&at);) {
        uint32_t patch = patches->of_run[at.index], index;
        if (!at.grey || owners[patch] == SHARED)
            continue;
        for (neighbours near = neighbours_of(solid.mask, &at); next_neighbour(&near, &index);) {
            uint32_t mark = lp_section_marks(section)[solid.labels->of_run[index]];
            if (!lp_mark_is(proposal, mark, LP_DELETE))
                owners[patch] = SHARED;
            else if (!owners[patch] && is_fringe_of(&lp_labels_regions(patches)[patch],
                                                    &lp_change_of(proposal, mark)->cause))
                owners[patch] = mark;
        }
    }
}

static lp_status add_stroke(lp_buffer *strokes, const lp_cursor *at, uint32_t mark, uint8_t grey,
                            lp_error *err) {
    lp_stroke stroke = {at->y, at->start, at->end, mark - 1, grey};
    return lp_buffer_append(strokes, &stroke, sizeof stroke, err);
}

static lp_status stroke_fringes(const lp_proposal *proposal, lp_section *section, fringes *grey,
                                lp_buffer *strokes) {
    lp_error *err = section->err;
    LP_TRY(lp_section_greys(section, 1, section->solid - 1, &grey->mask));
    LP_TRY(section->work->ctx->simd->label(lp_layer_in(&grey->mask),
                                           (lp_label_rule){.diagonal = true}, &grey->labels,
                                           section->scratch, err));
    const lp_labels *patches = (const lp_labels *)grey->labels.data;
    LP_TRY(lp_buffer_resize(&grey->owners, sizeof(uint32_t) * patches->region_count, err));
    find_owners(proposal, section, grey);
    for (lp_cursor at = lp_cursor_on(lp_layer_in(&grey->mask)); lp_cursor_next(&at);) {
        uint32_t owner = at.grey ? ((uint32_t *)grey->owners.data)[patches->of_run[at.index]] : 0;
        if (owner && owner != SHARED)
            LP_TRY(add_stroke(strokes, &at, owner, 0, err));
    }
    return LP_OK;
}

/* ---- Spans ---- */

static lp_status trace_deletions(const lp_proposal *proposal, lp_section *section, fringes *grey,
                                 lp_buffer *strokes, lp_buffer *spans) {
    lp_labelled solid = lp_section_labelled(section);
    for (lp_cursor at = lp_cursor_on(solid.mask); lp_cursor_next(&at);) {
        uint32_t mark = lp_section_marks(section)[solid.labels->of_run[at.index]];
        if (lp_mark_is(proposal, mark, LP_DELETE))
            LP_TRY(add_stroke(strokes, &at, mark, 0, section->err));
    }
    if (!strokes->size)
        return LP_OK;
    LP_TRY(stroke_fringes(proposal, section, grey, strokes));
    return lp_section_paint(section, strokes, true, spans);
}

/* Of several exposures, a trap is filled in those that cure its wall. */
static lp_status trace_fills(const lp_proposal *proposal, lp_section *section, uint32_t layer,
                             lp_buffer *spans) {
    lp_labelled solid = lp_section_labelled(section);
    const lp_layer *pixels;
    LP_TRY(lp_section_exposure(section, layer, &pixels));
    for (lp_cursor at = lp_cursor_on(solid.mask); lp_cursor_next(&at);) {
        uint32_t label = solid.labels->of_run[at.index], mark = lp_section_marks(section)[label];
        if (!lp_mark_is(proposal, mark, LP_FILL))
            continue;
        const lp_region *region = &lp_labels_regions(solid.labels)[label];
        lp_run wall = *lp_layer_find(pixels, region->first_x - 1U, region->top);
        lp_stroke stroke = {at.y, at.start, at.end, mark - 1, 255};
        if ((int32_t)lp_run_grey(wall) >= section->solid)
            LP_TRY(lp_patch_add(spans, pixels, section->look->draft->origin[layer], stroke,
                                section->err));
    }
    return LP_OK;
}

static lp_status trace_level(const lp_proposal *proposal, lp_section *section, uint32_t index,
                             lp_buffer *spans) {
    LP_TRY(lp_section_mark(section, index));
    const lp_level *level = &section->look->draft->levels.levels[index];
    for (uint32_t layer = level->first; layer <= level->last; layer++)
        LP_TRY(trace_fills(proposal, section, layer, spans));
    lp_buffer strokes = lp_buffer_like(spans);
    fringes grey = {strokes, strokes, strokes};
    lp_status status = trace_deletions(proposal, section, &grey, &strokes, spans);
    lp_buffer_release(&grey.mask);
    lp_buffer_release(&grey.labels);
    lp_buffer_release(&grey.owners);
    lp_buffer_release(&strokes);
    lp_patch_sort(spans);
    return status;
}

static lp_status trace(lp_proposal *proposal) {
    lp_buffer nestings = {.pool = proposal->spans.pool};
    lp_status status = lp_visit_levels(proposal, find_nestings, false, &nestings);
    if (status == LP_OK)
        hold_back(proposal, &nestings);
    lp_buffer_release(&nestings);
    LP_TRY(status);
    return lp_visit_levels(proposal, trace_level, true, &proposal->spans);
}

const lp_repair_step lp_mend_step = {.propose = propose, .trace = trace};
