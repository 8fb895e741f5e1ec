/* Writing the layers, with their rows and records. */
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/chitu/runs.h"

static lp_status encode_plane(const lp_simd *simd, const chitu_writer *self, uint32_t index,
                              uint32_t plane, const lp_layer *layer, lp_buffer *out,
                              lp_error *err) {
    const chitu_variant *variant = self->variant;
    uint32_t lit;
    if (variant->coding == CHITU_PLANES)
        return lp_plane_encode(simd, layer, self->planes.thresholds[plane], out, &lit, err);
    size_t start = out->size;
    LP_TRY(variant->coding == CHITU_REPEATS
               ? simd->codecs->repeats_encode(layer, out, err)
               : simd->codecs->seven_bit_encode(simd, layer, out, err));
    lp_chitu_mask(variant->cipher, self->header.seed, index, out->data + start, out->size - start);
    return LP_OK;
}

lp_status lp_chitu_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                          lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)scratch;
    const chitu_writer *self = writer->state;
    chitu_note note = {0};
    LP_TRY(lp_buffer_resize(out, sizeof note, err));
    for (uint32_t plane = 0; plane < self->planes.count; plane++) {
        size_t start = out->size;
        LP_TRY(encode_plane(writer->ctx->simd, self, index, plane, layer, out, err));
        note.sizes[plane] = (uint32_t)(out->size - start);
    }
    memcpy(out->data, &note, sizeof note);
    if (!self->has_areas)
        return LP_OK;
    const double *pixel_mm = writer->stack.pixel_mm;
    uint8_t area[CHITU_AREA_BYTES] = {0};
    lp_store_f32(area, LP_LITTLE,
                 (float)((double)lp_layer_lit_pixels(layer) * pixel_mm[0] * pixel_mm[1]));
    return lp_buffer_append(out, area, sizeof area, err);
}

bool lp_chitu_can_copy(const lp_writer *writer, lp_origin from) {
    const chitu_file *own = writer->base->state, *other = from.reader->state;
    return own->variant == other->variant && own->planes.count == other->planes.count &&
           own->has_areas == other->has_areas;
}

/* The mask depends on the layer's number, so a layer that moves is masked anew. */
lp_status lp_chitu_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)layer, (void)scratch;
    const chitu_writer *self = writer->state;
    uint32_t seed = self->header.seed;
    bool is_masked = self->variant->coding != CHITU_PLANES;
    chitu_note note = {.area = chitu_place_of(from.reader, from.layer, 0)->area,
                       .same_bytes = lp_writer_is_own(writer, index, from) &&
                                     (from.layer == index || !seed || !is_masked)};
    LP_TRY(lp_buffer_resize(out, sizeof note, err));
    for (uint32_t plane = 0; plane < self->planes.count; plane++) {
        lp_file_part data = chitu_place_of(from.reader, from.layer, plane)->data;
        note.sizes[plane] = (uint32_t)data.size;
        if (note.same_bytes) {
            LP_TRY(lp_file_load(&from.reader->file, data.at, data.size, out, err));
        } else {
            LP_TRY(lp_chitu_load_runs(from.reader, from.layer, plane, out, err));
            if (is_masked)
                lp_chitu_mask(self->variant->cipher, seed, index, out->data + out->size - data.size,
                              data.size);
        }
        if (self->has_areas)
            LP_TRY(
                lp_file_load(&from.reader->file, data.at + data.size, CHITU_AREA_BYTES, out, err));
    }
    memcpy(out->data, &note, sizeof note);
    return LP_OK;
}

static chitu_entry entry_of(const chitu_place *place, const lp_settings *settings) {
    return (chitu_entry){.settings = lp_chitu_join_lifts(*settings),
                         .offset = (uint32_t)place->data.at,
                         .page = (uint32_t)(place->data.at >> 32),
                         .size = (uint32_t)place->data.size,
                         .record_offset = (uint32_t)place->record.at,
                         .record_page = (uint32_t)(place->record.at >> 32),
                         .record_size = (uint32_t)place->record.size,
                         .total_size = (uint32_t)(place->record.size + place->data.size),
                         .aes_at = place->aes_at,
                         .aes_size = place->aes_size,
                         .area = place->area};
}

/* One row on its way to the output. */
typedef struct {
    const chitu_place *old; /* NULL: it has no past in the base */
    chitu_place place;
    const lp_settings *settings, *old_settings;
    bool same_bytes;
    lp_bytes data; /* with the area that may follow it */
    uint8_t *row;
} transfer;

static lp_status patch_entry(const lp_writer *writer, const transfer *job, uint8_t *record,
                             lp_error *err) {
    const chitu_writer *self = writer->state;
    const chitu_layers *layers = self->variant->layers;
    chitu_entry now = entry_of(&job->place, job->settings), old;
    const chitu_entry *was = NULL;
    if (job->old) {
        old = entry_of(job->old, job->old_settings);
        was = &old;
    }
    for (const chitu_section *section = layers->record; now.record_size && section->fields;
         section++)
        if (self->header.version >= section->since)
            LP_TRY(lp_fields_write(section->fields, LP_LITTLE, record + section->offset,
                                   now.record_size - section->offset, &now, was, err));
    return lp_fields_write(layers->row, LP_LITTLE, job->row, layers->row_size, &now, was, err);
}

/* A record and the data behind it move as one. Data that lay apart from its record is left there,
 * and written anew only if it changed. */
static lp_status place_entry(chitu_writer *self, transfer *job, lp_error *err) {
    chitu_place *place = &job->place;
    const chitu_place *old = job->old;
    lp_file_part whole = {0};
    bool same = job->same_bytes, apart = false;
    if (old) {
        apart = chitu_lies_apart(old);
        whole.at = old->record.size ? old->record.at : old->data.at;
        whole.size =
            old->record.size + (apart ? 0 : old->data.size + job->data.size - place->data.size);
        same &= !old->record.size || apart || lp_settings_same(job->settings, job->old_settings);
    }
    LP_TRY(lp_splice_place(&self->splice, whole, same || apart, &place->record.at, err));
    place->data.at = place->record.at + place->record.size;
    if (!apart)
        return LP_OK;
    static const uint8_t room[CHITU_LARGEST_RECORD];
    LP_TRY(lp_splice_write(&self->splice, place->record.at, room, place->record.size, err));
    lp_file_part data = {old->data.at, old->data.size + job->data.size - place->data.size};
    return lp_splice_place(&self->splice, data, same, &place->data.at, err);
}

static lp_status write_entry(lp_writer *writer, transfer *job, lp_error *err) {
    chitu_writer *self = writer->state;
    const chitu_place *place = &job->place;
    uint8_t record[CHITU_LARGEST_RECORD] = {0};
    uint32_t end;
    if (job->old)
        LP_TRY(lp_file_read(&writer->base->file, job->old->record.at, record, place->record.size,
                            err));
    LP_TRY(place_entry(self, job, err));
    if (self->variant->layers->addressing == CHITU_ROW_TO_BOTH) /* it has no pages */
        LP_TRY(lp_pointer32(place->data.at + job->data.size, &end, err));
    LP_TRY(patch_entry(writer, job, record, err));
    LP_TRY(lp_splice_write(&self->splice, place->record.at, record, place->record.size, err));
    return lp_splice_write(&self->splice, place->data.at, job->data.data, job->data.size, err);
}

static lp_status recall_row(const lp_writer *writer, uint32_t origin, uint32_t plane, transfer *job,
                            lp_error *err) {
    const lp_reader *base = writer->base;
    const chitu_file *file = base->state;
    job->old = chitu_place_of(base, origin, plane);
    job->old_settings = &base->stack.layers[origin];
    job->place.record.size = job->old->record.size;
    if (job->same_bytes) {
        job->place.aes_at = job->old->aes_at;
        job->place.aes_size = job->old->aes_size;
    }
    uint64_t row = (uint64_t)plane * base->stack.layer_count + origin;
    return lp_file_read(&base->file, file->header.at[CHITU_TABLE] + row * file->row_size, job->row,
                        file->row_size, err);
}

lp_status lp_chitu_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    chitu_writer *self = writer->state;
    const chitu_layers *layers = self->variant->layers;
    chitu_note note;
    memcpy(&note, encoded.data, sizeof note);
    const uint8_t *data = (const uint8_t *)encoded.data + sizeof note;
    for (uint32_t plane = 0; plane < self->planes.count; data += note.sizes[plane++]) {
        size_t row = (size_t)plane * writer->stack.layer_count + index;
        transfer job = {
            .place = {.data.size = note.sizes[plane], .area = note.area},
            .settings = &writer->stack.layers[index],
            .same_bytes = note.same_bytes,
            .data = {data, note.sizes[plane] + (self->has_areas ? CHITU_AREA_BYTES : 0)},
            .row = self->rows.data + row * layers->row_size};
        if (lp_writer_origin(writer, index) != LP_NO_ORIGIN)
            LP_TRY(recall_row(writer, writer->origin[index], plane, &job, err));
        else if (self->header.version >= layers->record_since)
            job.place.record.size = layers->record_size;
        LP_TRY(write_entry(writer, &job, err));
        self->largest_layer = LP_MAX(self->largest_layer, note.sizes[plane]);
    }
    return LP_OK;
}
