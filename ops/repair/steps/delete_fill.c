/* The default step: deleting small floating bodies, and filling small traps. */
#include "ops/repair/level.h"
#include "ops/repair/steps/cells.h"
#include "ops/repair/steps/pointed.h"

/* Grey that reaches more pixels than this beyond a body is a thing of its own, and no fringe. */
enum { WIDEST_FRINGE = 8 };

/* As the owner of a patch of grey. */
#define SHARED UINT32_MAX

static bool wants_deletion(const lp_repair_settings *settings, const lp_found *found) {
    bool may_be_pointed = settings->delete_at && *settings->delete_at;
    return may_be_pointed ? found->finding.kind == LP_KIND_ISLAND : lp_is_speck(settings, found);
}

static bool wants_fill(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_TRAP && found->has_black &&
           lp_reaches(settings->fill_up_to, found->finding.volume_mm3);
}

/* A deletion cannot add to a body, nor a fill to a cavity or to empty layers. */
static const lp_action actions[] = {{.name = "delete",
                                     .done = "deleted",
                                     .why = "It would stick to the film or drift in the vat.",
                                     .rank = 3,
                                     .wants = wants_deletion,
                                     .never_causes = 1U << LP_KIND_ISLAND},
                                    {.name = "fill",
                                     .done = "filled",
                                     .why = "It would seal in liquid resin.",
                                     .rank = 4,
                                     .wants = wants_fill,
                                     .never_causes = ~(1U << LP_KIND_ISLAND)}};
static const lp_action *const deletion = &actions[0], *const fill = &actions[1];

static lp_status propose(lp_proposal *proposal) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++)
        if (proposal->changes.items[i].action == deletion && proposal->draft->chosen[i].carries)
            proposal->changes.items[i].obstacle = LP_CARRIES;
    LP_TRY(lp_keep_cells(proposal));
    return lp_keep_unpointed(proposal, deletion);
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
        nesting pair = {.inner = section->marks.items[i]};
        if (!region->first_x || !lp_mark_is(proposal, pair.inner, region->solid ? deletion : fill))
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
    for (const lp_action *outer = deletion; outer <= fill; outer++)
        for (size_t i = 0; i < count; i++)
            if (lp_mark_is(proposal, pairs[i].outer, outer) &&
                lp_change_is_active(lp_change_of(proposal, pairs[i].inner)))
                lp_change_of(proposal, pairs[i].inner)->obstacle = LP_WAITS;
}

/* ---- Fringes ---- */

/* The work on one level's deletions. */
typedef struct {
    lp_strokes strokes;
    lp_buffer mask, labels;    /* the patches of grey that is neither black nor solid */
    LP_ARRAY(uint32_t) owners; /* for each patch: the mark of the body whose fringe it is */
} deleting;

static bool is_fringe_of(const lp_region *grey, const lp_bounds *body) {
    return grey->left + WIDEST_FRINGE >= body->left && grey->top + WIDEST_FRINGE >= body->top &&
           grey->right <= body->right + WIDEST_FRINGE &&
           grey->bottom <= body->bottom + WIDEST_FRINGE;
}

/* A patch is owned if all the solid that it touches is deleted. This looks around one of its runs.
 */
static void find_owner(const lp_proposal *proposal, const lp_section *section, const lp_cursor *at,
                       const lp_region *patch, uint32_t *owner) {
    lp_labelled solid = lp_section_labelled(section);
    uint32_t left = at->start - (at->start > 0), right = LP_MIN(at->end + 1, solid.mask->width);
    for (uint32_t y = at->y - (at->y > 0); y < LP_MIN(at->y + 2, solid.mask->height); y++) {
        const lp_run *run = lp_layer_find(solid.mask, left, y);
        for (uint32_t x = left; x < right; x = lp_run_end(*run++)) {
            if (!lp_run_grey(*run))
                continue;
            uint32_t mark =
                section->marks.items[solid.labels->of_run[run - lp_layer_row(solid.mask, 0)]];
            if (!lp_mark_is(proposal, mark, deletion))
                *owner = SHARED;
            else if (!*owner && is_fringe_of(patch, &lp_change_of(proposal, mark)->cause))
                *owner = mark;
        }
    }
}

static lp_status stroke_fringes(const lp_proposal *proposal, lp_section *section, deleting *work) {
    const lp_labels *patches;
    LP_TRY(lp_section_greys(section, 1, proposal->settings->check.solid - 1, &work->mask));
    const lp_layer *mask = lp_layer_in(&work->mask);
    LP_TRY(lp_section_label(section, mask, (lp_label_rule){.diagonal = true}, &work->labels,
                            &patches));
    LP_TRY(LP_ARRAY_RESIZE(&work->owners, patches->region_count, section->err));
    uint32_t *owners = memset(work->owners.items, 0, work->owners.buffer.size);
    for (lp_cursor at = lp_cursor_on(mask); lp_cursor_next(&at);) {
        uint32_t patch = patches->of_run[at.index];
        if (at.grey && owners[patch] != SHARED)
            find_owner(proposal, section, &at, &lp_labels_regions(patches)[patch], &owners[patch]);
    }
    for (lp_cursor at = lp_cursor_on(mask); lp_cursor_next(&at);) {
        uint32_t owner = at.grey ? owners[patches->of_run[at.index]] : 0;
        lp_stroke black = {at.y, at.start, at.end, .change = owner - 1};
        if (owner && owner != SHARED)
            LP_TRY(LP_ARRAY_PUSH(&work->strokes, &black, section->err));
    }
    return LP_OK;
}

/* ---- Spans ---- */

static lp_status trace_deletions(const lp_proposal *proposal, lp_section *section, deleting *work,
                                 lp_buffer *spans) {
    lp_labelled solid = lp_section_labelled(section);
    for (lp_cursor at = lp_cursor_on(solid.mask); lp_cursor_next(&at);) {
        uint32_t mark = section->marks.items[solid.labels->of_run[at.index]];
        lp_stroke black = {at.y, at.start, at.end, .change = mark - 1};
        if (lp_mark_is(proposal, mark, deletion))
            LP_TRY(LP_ARRAY_PUSH(&work->strokes, &black, section->err));
    }
    if (!work->strokes.buffer.size)
        return LP_OK;
    LP_TRY(stroke_fringes(proposal, section, work));
    return lp_section_paint(section, &work->strokes, true, spans);
}

/* Of several exposures, a trap is filled in those that cure its wall. */
static lp_status trace_fills(const lp_proposal *proposal, lp_section *section, uint32_t layer,
                             lp_buffer *spans) {
    lp_labelled solid = lp_section_labelled(section);
    const lp_layer *pixels;
    LP_TRY(lp_section_exposure(section, layer, &pixels));
    for (lp_cursor at = lp_cursor_on(solid.mask); lp_cursor_next(&at);) {
        uint32_t label = solid.labels->of_run[at.index], mark = section->marks.items[label];
        if (!lp_mark_is(proposal, mark, fill))
            continue;
        const lp_region *region = &lp_labels_regions(solid.labels)[label];
        lp_run wall = *lp_layer_find(pixels, region->first_x - 1U, region->top);
        lp_stroke stroke = {at.y, at.start, at.end, mark - 1, 255};
        if ((int32_t)lp_run_grey(wall) >= proposal->settings->check.solid)
            LP_TRY(lp_patch_add(spans, pixels, lp_draft_origin(section->draft, layer), stroke,
                                section->err));
    }
    return LP_OK;
}

static lp_status trace_level(const lp_proposal *proposal, lp_section *section, uint32_t index,
                             lp_buffer *spans) {
    LP_TRY(lp_section_mark(section, index));
    const lp_level *level = &section->draft->levels.levels[index];
    for (uint32_t layer = level->first; layer <= level->last; layer++)
        LP_TRY(trace_fills(proposal, section, layer, spans));
    lp_buffer empty = lp_buffer_like(spans);
    deleting work = {{empty}, empty, empty, {empty}};
    lp_status status = trace_deletions(proposal, section, &work, spans);
    lp_buffer_release(&work.strokes.buffer);
    lp_buffer_release(&work.mask);
    lp_buffer_release(&work.labels);
    lp_buffer_release(&work.owners.buffer);
    lp_patch_sort(spans);
    return status;
}

static bool levels_of_body(const lp_proposal *proposal, size_t change, uint32_t range[2]) {
    return proposal->changes.items[change].kind == LP_KIND_ISLAND &&
           lp_levels_of_finding(proposal, change, range);
}

static lp_status trace(lp_proposal *proposal) {
    lp_buffer nestings = {.pool = proposal->spans.pool};
    lp_status status = lp_visit_levels(proposal, find_nestings, levels_of_body, &nestings);
    if (status == LP_OK)
        hold_back(proposal, &nestings);
    lp_buffer_release(&nestings);
    LP_TRY(status);
    return lp_visit_levels(proposal, trace_level, lp_levels_of_finding, &proposal->spans);
}

const lp_repair_step lp_delete_fill_step = {actions, LP_COUNT(actions), .propose = propose,
                                            .trace = trace};
