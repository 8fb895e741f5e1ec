#include "ops/repair/steps/pointed.h"

#include <float.h>
#include <math.h>

#include "engine/print/places.h"
#include "ops/repair/level.h"
#include "ops/repair/places.h"

/* The nearest solid so far. */
typedef struct {
    double squared_mm;
    uint32_t mark;
} nearest;

static void search_level(const lp_section *section, const uint32_t at[3], double rise_mm,
                         nearest *best) {
    const double *pitch = section->draft->stack->pixel_mm;
    const lp_layer *mask = lp_layer_in(&section->mask);
    uint32_t rows = (uint32_t)fmin(section->draft->settings->delete_reach / pitch[1], mask->height);
    for (uint32_t y = at[1] - LP_MIN(rows, at[1]); y <= at[1] + rows && y < mask->height; y++) {
        uint32_t start = 0;
        for (const lp_run *run = lp_layer_row(mask, y); start < mask->width;
             start = lp_run_end(*run++)) {
            uint32_t x = LP_CLAMP(at[0], start, lp_run_end(*run) - 1);
            double off[] = {((double)x - at[0]) * pitch[0], ((double)y - at[1]) * pitch[1]};
            double squared = off[0] * off[0] + off[1] * off[1] + rise_mm * rise_mm;
            if (lp_run_grey(*run) && squared < best->squared_mm)
                *best = (nearest){squared, lp_section_mark_at(section, x, y)};
        }
    }
}

/* The mark of the solid that is nearest to a voxel; 0 if that is bonded, or beyond reach. */
static lp_status find_mark(const lp_proposal *proposal, const uint32_t at[3], uint32_t *mark) {
    const lp_levels *levels = &proposal->draft->levels;
    uint32_t own = levels->of_layer[at[2]], range[2];
    const double reach_mm = proposal->settings->delete_reach;
    nearest best = {reach_mm * reach_mm + DBL_EPSILON, 0};
    lp_section section;
    lp_status status = LP_OK;
    lp_levels_around(levels, own, reach_mm, range);
    lp_section_init(&section, proposal->draft, &proposal->spans, proposal->work);
    for (uint32_t level = range[0]; status == LP_OK && level <= range[1]; level++)
        if ((status = lp_section_mark(&section, level)) == LP_OK)
            search_level(&section, at,
                         lp_levels_middle_mm(levels, level) - lp_levels_middle_mm(levels, own),
                         &best);
    lp_section_release(&section);
    *mark = best.mark;
    return status;
}

/* Once its body is gone, a place would mean the next. */
static bool was_served(const lp_changes *made, const lp_change *asked) {
    for (const lp_change *old = made->items; old < made->items + LP_ARRAY_COUNT(made); old++)
        if (old->is_pointed && old->place[0] == asked->place[0] &&
            old->place[1] == asked->place[1] && old->place[2] == asked->place[2])
            return true;
    return false;
}

/* The first `count` of the changes stand for findings. */
static lp_status point_at(lp_proposal *proposal, size_t count, lp_change asked, double mm[3]) {
    const lp_draft *draft = proposal->draft;
    const lp_model_frame frame = lp_model_frame_of(draft->stack, &draft->levels);
    uint32_t at[3], mark = 0;
    /* The top of the highest body is the top of the print. */
    double top[3];
    lp_model_place(&frame, 0, 0, draft->stack->layer_count - 1, top);
    mm[2] += proposal->settings->raised.mm;
    if (mm[2] <= top[2] + proposal->settings->delete_reach)
        mm[2] = fmin(mm[2], top[2]);
    asked.obstacle = lp_places_are_unclear(proposal->settings) ? LP_NOT_RAISED
                     : lp_model_voxel(&frame, mm, at)          ? LP_NO_BODY
                                                               : LP_OUTSIDE;
    if (asked.obstacle == LP_NO_BODY && count)
        LP_TRY(find_mark(proposal, at, &mark));
    lp_change *body = mark <= count ? lp_change_of(proposal, mark) : NULL;
    if (!body || body->action != asked.action)
        return LP_ARRAY_PUSH(&proposal->changes, &asked, proposal->work->err);
    body->is_pointed = true;
    memcpy(body->place, asked.place, sizeof body->place);
    return LP_OK;
}

lp_status lp_keep_unpointed(lp_proposal *proposal, const lp_action *deletion) {
    const size_t count = LP_ARRAY_COUNT(&proposal->changes);
    double mm[3];
    for (const char *rest = proposal->settings->delete_at; lp_next_place(&rest, mm);) {
        lp_change asked = {deletion, .kind = LP_ASKED_FOR,
                           .place = {(float)mm[0], (float)mm[1], (float)mm[2]}};
        if (!was_served(proposal->made, &asked))
            LP_TRY(point_at(proposal, count, asked, mm));
    }
    for (size_t i = 0; i < count; i++) {
        lp_change *change = &proposal->changes.items[i];
        if (change->action == deletion && !change->is_pointed &&
            !lp_is_speck(proposal->settings, &proposal->draft->chosen[i]))
            *change = (lp_change){0};
    }
    return LP_OK;
}
