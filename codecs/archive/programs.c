#include "codecs/archive/programs.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

lp_status lp_archive_parse_program(lp_program *program, const lp_document *documents,
                                   lp_error *err) {
    return lp_program_parse(program, documents->present ? (const char *)documents->text.data : "",
                            err);
}

lp_capacity lp_program_capacity(const lp_writer *writer) {
    const lp_archive *base = writer->base ? writer->base->state : NULL;
    uint32_t held = LP_ALL_BUT_Z & ~LP_SETTING(LP_LIGHT_OFF);
    if (base && !base->documents[0].present)
        return (lp_capacity){0};
    if (base && !base->program.shows_images)
        return lp_keys_capacity(lp_chitubox_keys);
    if (base && !base->program.switches_light)
        held &= ~LP_SETTING(LP_PWM);
    return (lp_capacity){held, held, held, .ramp = LP_RAMP_NONE};
}

static bool name_image(const lp_writer *writer, uint32_t layer, uint32_t *place, char *name,
                       size_t size) {
    const lp_archive_writer *out = writer->state;
    char whole[LP_NAME_BYTES];
    lp_series_name(&out->series, *place = out->layers[layer].place, whole);
    snprintf(name, size, "%s", whole);
    return out->layers[layer].renamed;
}

lp_status lp_program_update(const lp_writer *writer, lp_values *values, lp_dialect dialect,
                            lp_error *err) {
    lp_archive_writer *out = writer->state;
    lp_document *document = &out->documents[0];
    lp_program program;
    lp_buffer text = {0}, old = document->text;
    lp_status status = lp_archive_parse_program(&program, document, err);
    bool keeps = out->same_layers && !program.shows_images; /* its blocks may be miscounted */
    if (status == LP_OK && program.block_count && !keeps)
        status = lp_program_rewrite(&program, writer, dialect, name_image, &text, err);
    if (status == LP_OK && text.size &&
        (text.size != old.size || memcmp(text.data, old.data, old.size) != 0)) {
        document->text = text;
        document->changed = true;
        text = old;
    }
    if (out->same_settings && !document->changed)
        values->of[LP_VOLUME_ML] = values->of[LP_WEIGHT] = values->of[LP_PRICE] = NAN;
    lp_buffer_release(&text);
    lp_program_release(&program);
    return status;
}
