/* Reading the header, the layer table and the layers. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/chitu/runs.h"
#include "engine/context.h"
#include "engine/print/machine.h"

lp_plane_set lp_chitu_planes(uint32_t count) {
    lp_plane_set set = {.count = count};
    for (uint32_t lit = 1; lit <= count; lit++)
        set.greys[lit] = set.thresholds[lit - 1] = (uint8_t)(256 * lit / count - 1);
    if (count == 1) /* lighting only white would shrink an anti-aliased part */
        set.thresholds[0] = 128;
    return set;
}

/* The sizes of the other parts are not to be trusted, and not needed. */
static lp_status check_parts(const lp_file *file, const chitu_header *header, lp_error *err) {
    static const chitu_part parts[] = {CHITU_LARGE_PIXELS, CHITU_SMALL_PIXELS, CHITU_MACHINE,
                                       CHITU_NOTICE};
    for (const chitu_part *part = parts; part < parts + LP_COUNT(parts); part++)
        if (header->size[*part])
            LP_TRY(lp_file_part_check(file, (lp_file_part){header->at[*part], header->size[*part]},
                                      err));
    return LP_OK;
}

/* The one flag says that the image is the part's mirror image, but not on which axis. That is X,
 * unless the file names a printer that mirrors in Y. */
static void settle_mirror_axis(lp_stack *stack) {
    const lp_printer *printer = lp_stack_printer(stack);
    if (stack->mirror[0] == LP_YES && printer && lp_is_mirror_image(printer->mirror))
        memcpy(stack->mirror, printer->mirror, sizeof stack->mirror);
}

lp_status lp_chitu_open_header(lp_reader *reader, lp_error *err) {
    chitu_file *self = reader->state;
    const chitu_variant *variant = self->variant;
    chitu_header *header = &self->header;
    if (header->version < variant->oldest || header->version > variant->newest)
        return lp_fail(err, LP_ERR_FORMAT, "%s version %u is not supported; %u to %u are",
                       variant->family, header->version, variant->oldest, variant->newest);
    header->stack = reader->stack;
    LP_TRY(lp_chitu_read_header(&reader->file, variant, header, err));
    LP_TRY(check_parts(&reader->file, header, err));

    uint32_t planes = variant->coding == CHITU_PLANES ? LP_MAX(header->planes, 1) : 1;
    if (planes > LP_MAX_PLANES)
        return lp_fail(err, LP_ERR_CORRUPT, "it claims %u anti-alias planes", planes);
    self->planes = lp_chitu_planes(planes);
    self->row_size = variant->layers->row_size;

    lp_stack *stack = &reader->stack;
    *stack = header->stack;
    snprintf(stack->format, sizeof stack->format, "%s%u", variant->family, header->version);
    if (header->at[CHITU_SLICER] || header->at[CHITU_SETTINGS])
        stack->per_layer_flag = header->per_layer_flag ? LP_YES : LP_NO;
    stack->mirror[1] = LP_NO;
    stack->may_omit_mirror = true;
    stack->resin_ml = header->totals.volume_ml;
    size_t name = LP_MIN(header->size[CHITU_MACHINE], sizeof stack->machine - 1);
    if (name)
        LP_TRY(lp_file_read(&reader->file, header->at[CHITU_MACHINE], stack->machine, name, err));
    settle_mirror_axis(stack);
    return LP_OK;
}

static uint64_t address(lp_reader *reader, uint32_t offset, uint32_t page) {
    if (reader->file.size > UINT32_MAX)
        return (uint64_t)page << 32 | offset;
    ((chitu_file *)reader->state)->has_junk_pages |= page != 0;
    return offset;
}

static lp_status read_record(const lp_reader *reader, lp_file_part record, chitu_entry *entry,
                             lp_error *err) {
    const chitu_file *self = reader->state;
    uint8_t bytes[CHITU_LARGEST_RECORD];
    LP_TRY(lp_file_read(&reader->file, record.at, bytes, record.size, err));
    for (const chitu_section *section = self->variant->layers->record; section->fields; section++) {
        lp_bytes fields = {bytes + section->offset, record.size - section->offset};
        if (!section->write_only && self->header.version >= section->since)
            LP_TRY(lp_fields_read(section->fields, LP_LITTLE, fields, entry, err));
    }
    return LP_OK;
}

/* Nothing points to these records, so one counts only if the row or its own size confirms it. */
static lp_status find_record(const lp_reader *reader, chitu_entry *entry, chitu_place *place,
                             lp_error *err) {
    const chitu_file *self = reader->state;
    const chitu_layers *layers = self->variant->layers;
    if (self->header.version < layers->record_since || place->data.at < layers->record_size)
        return LP_OK;
    lp_file_part record = {place->data.at - layers->record_size, layers->record_size};
    chitu_entry full = *entry;
    LP_TRY(read_record(reader, record, &full, err));
    if (entry->record_size == record.size || full.total_size == record.size + entry->size) {
        place->record = record;
        *entry = full;
    }
    return LP_OK;
}

static lp_status read_row(lp_reader *reader, const uint8_t *row, chitu_entry *entry,
                          chitu_place *place, lp_error *err) {
    const chitu_layers *layers = ((const chitu_file *)reader->state)->variant->layers;
    LP_TRY(lp_fields_read(layers->row, LP_LITTLE, (lp_bytes){row, layers->row_size}, entry, err));
    *place = (chitu_place){.area = entry->area};
    if (layers->addressing != CHITU_ROW_TO_DATA) {
        place->record.at = address(reader, entry->record_offset, entry->record_page);
        place->record.size = layers->record_size;
        LP_TRY(read_record(reader, place->record, entry, err));
    }
    if (layers->addressing != CHITU_ROW_TO_BOTH)
        place->data = (lp_file_part){address(reader, entry->offset, entry->page), entry->size};
    else if (entry->total_size >= layers->record_size)
        place->data = (lp_file_part){place->record.at + layers->record_size,
                                     entry->total_size - layers->record_size};
    else
        return lp_fail(err, LP_ERR_CORRUPT, "its size is said to be %u bytes", entry->total_size);
    LP_TRY(lp_file_part_check(&reader->file, place->data, err));
    if (entry->data_type)
        return lp_fail(err, LP_ERR_FORMAT, "data type %u is not supported", entry->data_type);
    if (entry->aes_size && (uint64_t)entry->aes_at + entry->aes_size > place->data.size)
        return lp_fail(err, LP_ERR_CORRUPT, "its encrypted part lies outside its data");
    place->aes_at = entry->aes_at;
    place->aes_size = entry->aes_size;
    return layers->addressing == CHITU_ROW_TO_DATA ? find_record(reader, entry, place, err) : LP_OK;
}

static lp_status read_rows(lp_reader *reader, lp_buffer *table, lp_error *err) {
    chitu_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    uint64_t rows = (uint64_t)stack->layer_count * self->planes.count;
    lp_file_part extent = {self->header.at[CHITU_TABLE], rows * self->row_size};
    LP_TRY(lp_file_part_check(&reader->file, extent, err));
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, stack->layer_count, err));
    LP_TRY(lp_file_load(&reader->file, extent.at, extent.size, table, err));
    LP_TRY(LP_ARRAY_RESIZE(&self->places, rows, err));
    for (size_t row = 0; row < rows; row++) {
        uint32_t layer = (uint32_t)(row % stack->layer_count);
        chitu_entry entry = {.settings = stack->layers[layer]};
        lp_status status = read_row(reader, table->data + row * self->row_size, &entry,
                                    self->places.items + row, err);
        if (status != LP_OK) {
            lp_error_place(err, "layer %u", layer);
            return status;
        }
        if (row == layer)
            stack->layers[layer] = entry.settings;
    }
    return LP_OK;
}

/* Headers hold some settings only once. Bottom layers have their waits in their records alone. */
static void complete_settings(lp_stack *stack) {
    const lp_settings *first = stack->bottom_layers ? &stack->layers[0] : &stack->normal;
    for (int i = LP_LIGHT_OFF; i < LP_SETTING_COUNT; i++) {
        bool is_wait = i >= LP_WAIT_BEFORE_CURE && i <= LP_WAIT_AFTER_LIFT;
        if (isnan(stack->bottom.of[i]))
            stack->bottom.of[i] = (is_wait ? first : &stack->normal)->of[i];
    }
    lp_chitu_split_lifts(&stack->bottom);
    lp_chitu_split_lifts(&stack->normal);
    /* Variants with no flag have no other way to say that the header rules. */
    if (stack->per_layer_flag == LP_UNKNOWN)
        stack->header_only = LP_SETTING(LP_EXPOSURE) | LP_SETTING(LP_LIGHT_OFF);
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        for (int setting = LP_EXPOSURE; setting <= LP_LIGHT_OFF; setting++)
            stack->header_only &= stack->layers[i].of[setting] != 0 ? ~LP_SETTING(setting) : ~0U;
        lp_chitu_split_lifts(&stack->layers[i]);
        if (stack->layers[i].of[LP_RETRACT_SPEED] == 0) /* Chitubox 1.6 and 1.7 leave it out */
            stack->layers[i].of[LP_RETRACT_SPEED] = NAN;
    }
    lp_stack_fill_layers(stack);
}

lp_status lp_chitu_open_layers(lp_reader *reader, lp_error *err) {
    chitu_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    lp_buffer table = {.pool = self->places.buffer.pool = reader->ctx->pool};
    lp_status status = read_rows(reader, &table, err);
    lp_buffer_release(&table);
    LP_TRY(status);
    stack->pixel_mm[0] = self->header.display_mm[0] / stack->width;
    stack->pixel_mm[1] = self->header.display_mm[1] / stack->height;
    complete_settings(stack);
    return LP_OK;
}

lp_status lp_chitu_load_runs(const lp_reader *reader, uint32_t layer, uint32_t plane,
                             lp_buffer *out, lp_error *err) {
    const chitu_file *self = reader->state;
    const chitu_place *place = chitu_place_of(reader, layer, plane);
    LP_TRY(lp_file_load(&reader->file, place->data.at, place->data.size, out, err));
    uint8_t *data = out->data + out->size - place->data.size;
    if (place->aes_size)
        LP_TRY(lp_chitu_decrypt(data + place->aes_at, place->aes_size, err));
    if (self->variant->coding != CHITU_PLANES)
        lp_chitu_mask(self->variant->cipher, self->header.seed, layer, data, place->data.size);
    return LP_OK;
}

lp_status lp_chitu_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                  lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    const chitu_file *self = reader->state;
    lp_bytes planes[LP_MAX_PLANES];
    for (uint32_t plane = 0; plane < self->planes.count; plane++)
        LP_TRY(lp_chitu_load_runs(reader, index, plane, scratch, err));
    if (self->variant->coding == CHITU_PLANES) {
        for (size_t plane = 0, at = 0; plane < self->planes.count; at += planes[plane++].size)
            planes[plane] =
                (lp_bytes){scratch->data + at, chitu_place_of(reader, index, plane)->data.size};
        lp_buffer *greys = alike ? &scratch[4] : layer;
        LP_TRY(lp_planes_decode(reader, &self->planes, planes, scratch + 1, greys, err));
        return alike ? lp_join_layer(reader->ctx->simd, lp_layer_in(greys), alike, layer, err)
                     : LP_OK;
    }
    lp_bytes runs = lp_buffer_bytes(scratch);
    bool repeats = self->variant->coding == CHITU_REPEATS;
    const struct lp_codec_simd *coders = reader->ctx->simd->codecs;
    lp_sink sink;
    LP_TRY(lp_sink_start_merging(&sink, reader->ctx->simd, layer, reader->stack.width,
                                 reader->stack.height, runs.size / (repeats ? 4 : 1), alike, err));
    LP_TRY((repeats ? coders->repeats_decode : coders->seven_bit_decode)(runs, &sink, err));
    return lp_sink_finish(&sink, reader, err);
}

lp_status lp_chitu_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                          lp_buffer *layer, lp_error *err) {
    return lp_chitu_decode_merging(reader, index, NULL, scratch, layer, err);
}

void lp_chitu_close(void *state) {
    lp_buffer_release(&((chitu_file *)state)->places.buffer);
}
