#include "ops/repair/level.h"

#include <stdlib.h>

#include "engine/io/exposures.h"

void lp_section_init(lp_section *section, const lp_draft *draft, const lp_buffer *like,
                     const lp_work *work) {
    lp_buffer empty = lp_buffer_like(like);
    *section = (lp_section){.draft = draft, .work = work, .err = work->err};
    section->grey = section->mask = section->labels = section->marks.buffer = section->exposure =
        empty;
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        section->scratch[i] = empty;
}

void lp_section_release(lp_section *section) {
    lp_buffer *buffers[] = {&section->grey, &section->mask, &section->labels,
                            &section->marks.buffer, &section->exposure};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    lp_buffers_release(section->scratch, LP_SCRATCH_COUNT);
}

static const lp_level *level_of(const lp_section *section) {
    return &section->draft->levels.levels[section->level];
}

lp_status lp_section_read(lp_section *section, uint32_t level) {
    section->level = level;
    return lp_level_decode(&section->draft->layers.reader, level_of(section), section->scratch,
                           &section->grey, section->err);
}

lp_status lp_section_greys(const lp_section *section, int least, int most, lp_buffer *out) {
    uint8_t table[LP_JOIN_TABLE_BYTES] = {0};
    for (int grey = least; grey <= most; grey++)
        table[grey] = 255;
    return lp_join_layer(section->work->ctx->simd, lp_layer_in(&section->grey), table, out,
                         section->err);
}

lp_status lp_section_solid(lp_section *section, uint32_t level) {
    LP_TRY(lp_section_read(section, level));
    return lp_section_greys(section, section->draft->settings->check.solid, 255, &section->mask);
}

lp_status lp_section_label(lp_section *section, const lp_layer *mask, lp_label_rule rule,
                           lp_buffer *room, const lp_labels **labels) {
    LP_TRY(section->work->ctx->simd->label(mask, rule, room, section->scratch, section->err));
    *labels = (const lp_labels *)room->data;
    return LP_OK;
}

/* Labelling by the check's rule gives the check's numbers. */
lp_status lp_section_mark(lp_section *section, uint32_t level) {
    const lp_label_rule rule = {.diagonal = true, .voids = true};
    const lp_labels *labels;
    LP_TRY(lp_section_solid(section, level));
    LP_TRY(lp_section_label(section, lp_layer_in(&section->mask), rule, &section->labels, &labels));
    LP_TRY(LP_ARRAY_RESIZE(&section->marks, labels->region_count, section->err));
    lp_check_marks(section->draft->check, LP_SET_PLAIN, level_of(section)->first,
                   section->marks.items, labels->region_count);
    return LP_OK;
}

uint32_t lp_section_mark_at(const lp_section *section, uint32_t x, uint32_t y) {
    lp_labelled solid = lp_section_labelled(section);
    return section->marks.items[lp_labels_at(solid.labels, solid.mask, x, y)];
}

lp_status lp_section_exposure(lp_section *section, uint32_t layer, const lp_layer **pixels) {
    bool alone = level_of(section)->first == level_of(section)->last;
    if (!alone)
        LP_TRY(lp_reader_decode(&section->draft->layers.reader, layer, section->scratch,
                                &section->exposure, section->err));
    *pixels = lp_layer_in(alone ? &section->grey : &section->exposure);
    return LP_OK;
}

lp_status lp_section_paint(lp_section *section, const lp_strokes *strokes, bool all,
                           lp_buffer *spans) {
    const lp_level *level = level_of(section);
    for (uint32_t layer = level->first; layer <= (all ? level->last : level->first); layer++) {
        const lp_layer *pixels;
        LP_TRY(lp_section_exposure(section, layer, &pixels));
        for (size_t i = 0; i < LP_ARRAY_COUNT(strokes); i++)
            LP_TRY(lp_patch_add(spans, pixels, lp_draft_origin(section->draft, layer),
                                strokes->items[i], section->err));
    }
    return LP_OK;
}

/* ---- On all the threads ---- */

typedef struct {
    const lp_proposal *proposal;
    lp_visit *visit;
    const uint32_t *list; /* of the indices to visit; NULL: all */
} visits;

static lp_status visit_one(void *user, size_t index, const lp_work *work) {
    const visits *all = user;
    index = all->list ? all->list[index] : index;
    lp_section section;
    lp_section_init(&section, all->proposal->draft, work->out, work);
    lp_status status = all->visit(all->proposal, &section, (uint32_t)index, work->out);
    lp_section_release(&section);
    return status;
}

static lp_status spread(visits each, uint32_t count, lp_buffer *all) {
    return lp_spread_run(each.proposal->work, &each.proposal->draft->layers.reader,
                         (lp_spread){visit_one, &each, count, all});
}

lp_status lp_visit_each(const lp_proposal *proposal, lp_visit *visit, uint32_t count,
                        lp_buffer *all) {
    return spread((visits){proposal, visit, NULL}, count, all);
}

bool lp_levels_of_finding(const lp_proposal *proposal, size_t change, uint32_t range[2]) {
    const lp_draft *draft = proposal->draft;
    if (change >= draft->chosen_count)
        return false;
    range[0] = draft->levels.of_layer[draft->chosen[change].finding.first_layer];
    range[1] = draft->levels.of_layer[draft->chosen[change].finding.last_layer];
    return true;
}

lp_status lp_visit_levels(const lp_proposal *proposal, lp_visit *visit, lp_levels_of *levels_of,
                          lp_buffer *all) {
    /* Each level first notes the furthest end of the ranges that begin in it. The list of levels
     * then takes the place of those notes. */
    const uint32_t level_count = proposal->draft->levels.count;
    uint32_t *list = calloc(level_count, sizeof *list), count = 0, range[2];
    if (!list)
        return lp_fail_memory(proposal->work->err);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&proposal->changes); i++)
        if (lp_change_is_active(&proposal->changes.items[i]) && levels_of(proposal, i, range))
            list[range[0]] = LP_MAX(list[range[0]], range[1] + 1);
    for (uint32_t level = 0, end = 0; level < level_count; level++) {
        end = LP_MAX(end, list[level]);
        if (level < end)
            list[count++] = level;
    }
    lp_status status = spread((visits){proposal, visit, list}, count, all);
    free(list);
    return status;
}
