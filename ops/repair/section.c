#include "ops/repair/section.h"

#include "engine/io/exposures.h"

void lp_section_init(lp_section *section, const lp_mender *mender, const lp_look *look,
                     const lp_buffer *like, const lp_work *work) {
    lp_buffer empty = lp_buffer_like(like);
    *section = (lp_section){
        .look = look, .solid = mender->settings->check.solid, .work = work, .err = work->err};
    section->grey = section->mask = section->labels = section->marks = empty;
    section->exposure = empty;
    for (int i = 0; i < LP_SCRATCH_COUNT; i++)
        section->scratch[i] = empty;
}

void lp_section_release(lp_section *section) {
    lp_buffer *buffers[] = {&section->grey, &section->mask, &section->labels, &section->marks,
                            &section->exposure};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    lp_buffers_release(section->scratch, LP_SCRATCH_COUNT);
}

static const lp_level *level_of(const lp_section *section) {
    return &section->look->draft->levels.levels[section->level];
}

lp_status lp_section_read(lp_section *section, uint32_t level) {
    section->level = level;
    return lp_level_decode(&section->look->draft->reader, level_of(section), section->scratch,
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
    return lp_section_greys(section, section->solid, 255, &section->mask);
}

/* Labelling by the survey's rule gives the survey's numbers. */
lp_status lp_section_mark(lp_section *section, uint32_t level) {
    LP_TRY(lp_section_solid(section, level));
    LP_TRY(section->work->ctx->simd->label(lp_layer_in(&section->mask),
                                           (lp_label_rule){.diagonal = true, .voids = true},
                                           &section->labels, section->scratch, section->err));
    uint32_t count = lp_section_labelled(section).labels->region_count;
    LP_TRY(lp_buffer_resize(&section->marks, sizeof(uint32_t) * count, section->err));
    lp_survey_marks(section->look->survey, LP_SET_PARTS, level_of(section)->first,
                    lp_section_marks(section), count);
    return LP_OK;
}

uint32_t lp_section_mark_at(const lp_section *section, uint32_t x, uint32_t y) {
    lp_labelled solid = lp_section_labelled(section);
    return lp_section_marks(section)[lp_labels_at(solid.labels, solid.mask, x, y)];
}

lp_status lp_section_exposure(lp_section *section, uint32_t layer, const lp_layer **pixels) {
    bool alone = level_of(section)->first == level_of(section)->last;
    if (!alone)
        LP_TRY(lp_reader_decode(&section->look->draft->reader, layer, section->scratch,
                                &section->exposure, section->err));
    *pixels = lp_layer_in(alone ? &section->grey : &section->exposure);
    return LP_OK;
}

lp_status lp_section_paint(lp_section *section, const lp_buffer *strokes, bool all,
                           lp_buffer *spans) {
    const lp_level *level = level_of(section);
    for (uint32_t layer = level->first; layer <= (all ? level->last : level->first); layer++) {
        const lp_layer *pixels;
        LP_TRY(lp_section_exposure(section, layer, &pixels));
        for (size_t i = 0; i < strokes->size / sizeof(lp_stroke); i++)
            LP_TRY(lp_patch_add(spans, pixels, section->look->draft->origin[layer],
                                ((const lp_stroke *)strokes->data)[i], section->err));
    }
    return LP_OK;
}
