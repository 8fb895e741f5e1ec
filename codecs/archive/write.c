/* Starting an archive, and streaming its layers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "codecs/archive/archive.h"
#include "engine/context.h"
#include "engine/layer/estimate.h"

static lp_status start_documents(lp_archive_writer *out, lp_error *err) {
    const lp_format *format = out->format;
    for (size_t i = 0; i < LP_MOST_DOCUMENTS && format->parts[i].name; i++) {
        out->documents[i].syntax = format->parts[i].syntax;
        if (out->base)
            LP_TRY(lp_document_copy(&out->documents[i], &out->base->documents[i], err));
        else if (format->parts[i].blank)
            LP_TRY(lp_document_start(&out->documents[i], format->parts[i].blank, err));
    }
    if (format->link)
        format->link(out->documents);
    return LP_OK;
}

static bool has_same_layers(const lp_writer *writer) {
    if (!lp_writer_patches(writer) || writer->stack.layer_count != writer->base->stack.layer_count)
        return false;
    for (uint32_t i = 0; i < writer->stack.layer_count; i++)
        if (writer->origin[i] != i)
            return false;
    return true;
}

/* If the layers are numbered afresh, none of the base's images is carried over. Otherwise any
 * further image is numbered after the last of them. */
static lp_status take_base(lp_archive_writer *out, lp_error *err) {
    const lp_archive *base = out->base;
    out->series = base->series;
    out->layout = base->layout;
    out->replaced = calloc(base->entries.count, sizeof *out->replaced);
    if (!out->replaced)
        return lp_fail_memory(err);
    for (uint32_t i = 0; i < base->entries.count; i++) {
        int64_t number = lp_series_number(&base->series, &base->entries, &base->entries.list[i]);
        out->replaced[i] = number >= 0 && !out->same_layers;
        if (number >= (int64_t)base->series.first + out->next_place)
            out->next_place = (uint32_t)number - base->series.first + 1;
    }
    for (uint32_t i = 0; !out->same_layers && i < lp_archive_count(base); i++)
        out->replaced[lp_archive_image(base, i) - base->entries.list] = true;
    return LP_OK;
}

lp_status lp_archive_begin(lp_writer *writer, lp_error *err) {
    lp_archive_writer *out = writer->state;
    for (const lp_format *const *format = lp_formats; !out->format; format++)
        out->format = (*format)->codec == writer->codec ? *format : NULL;
    out->base = writer->base ? writer->base->state : NULL;
    out->same_layers = has_same_layers(writer);
    out->series = out->format->series;
    out->layout.channels = 1;
    out->zip.output = &writer->output;
    out->layers = calloc(writer->stack.layer_count, sizeof *out->layers);
    if (!out->layers)
        return lp_fail_memory(err);
    if (out->base)
        LP_TRY(take_base(out, err));
    /* Firmware may sort padded names as text. */
    int digits = snprintf(NULL, 0, "%u", out->series.first + writer->stack.layer_count - 1);
    if (out->series.digits > 1)
        out->series.digits = LP_MAX(out->series.digits, (uint32_t)digits);
    LP_TRY(start_documents(out, err));
    return out->format->begin ? out->format->begin(writer, out, err) : LP_OK;
}

bool lp_archive_asks_for(const lp_writer *writer, const char *variant, const char *ending) {
    size_t length = strlen(writer->output.path), tail = strlen(ending);
    return strstr(writer->variant, variant) ||
           (length > tail && strcasecmp(writer->output.path + length - tail, ending) == 0);
}

/* What `encode` and `copy` give is the packed image, and then this. */
static lp_status add_record(const lp_writer *writer, const lp_layer *layer, lp_written record,
                            lp_buffer *scratch, lp_buffer *encoded, lp_error *err) {
    const lp_archive_writer *out = writer->state;
    record.mm3 = lp_estimate_mm3(writer->ctx->simd, &writer->stack, layer);
    if (out->format->measures)
        LP_TRY(lp_footprint_of(writer->ctx->simd, layer, NULL, scratch, &record.extent, err));
    return lp_buffer_append(encoded, &record, sizeof record, err);
}

/* A PNG of long runs shrinks by much when it is deflated again. Run codes are stored: deflating
 * them would take many times longer than making them, to save a third. */
static lp_status pack_image(const lp_writer *writer, const lp_layer *layer, lp_buffer *scratch,
                            lp_packing *packing, lp_buffer *packed, lp_error *err) {
    const lp_archive_writer *out = writer->state;
    bool is_png = !out->format->encode;
    LP_TRY(is_png ? lp_png_write_layer(layer, &out->layout, &scratch[1], &scratch[0], err)
                  : out->format->encode(writer->ctx->simd, layer, &scratch[0], err));
    return lp_zip_pack(lp_buffer_bytes(&scratch[0]), is_png && !writer->output.is_folder, packing,
                       packed, err);
}

lp_status lp_archive_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                            lp_buffer *scratch, lp_buffer *encoded, lp_error *err) {
    (void)index;
    lp_written record = {0};
    LP_TRY(pack_image(writer, layer, scratch, &record.packing, encoded, err));
    return add_record(writer, layer, record, scratch, encoded, err);
}

/* A new layer is named as a PNG or as the format's own bitmap, so it must be one. */
bool lp_archive_can_copy(const lp_writer *writer, lp_origin from) {
    const lp_archive *own = writer->base->state, *other = from.reader->state;
    const char *dot = strrchr(lp_archive_image(other, from.layer)->name, '.');
    return own->layout.channels == other->layout.channels &&
           own->layout.packing == other->layout.packing &&
           own->entries.is_zip == other->entries.is_zip && dot &&
           strcasecmp(dot, own->format->series.suffix) == 0;
}

/* A vector layer is encoded here, on any thread, in case an edit calls for its bitmap. */
lp_status lp_archive_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                          lp_origin from, lp_buffer *scratch, lp_buffer *encoded, lp_error *err) {
    const lp_archive *source = from.reader->state;
    const lp_entry *entry = lp_archive_image(source, from.layer);
    lp_written record = {.packing = entry->packing,
                         .is_copy = lp_writer_is_own(writer, index, from),
                         .was_vector =
                             source->format->is_vector && source->format->is_vector(entry)};
    LP_TRY(record.was_vector ? pack_image(writer, layer, scratch, &record.packing, encoded, err)
                             : lp_entry_load_packed(&source->entries, entry, encoded, err));
    return add_record(writer, layer, record, scratch, encoded, err);
}

lp_status lp_archive_add(lp_writer *writer, const char *path, lp_packing packing, lp_bytes packed,
                         lp_error *err) {
    lp_archive_writer *out = writer->state;
    const lp_entries *entries = out->base ? &out->base->entries : NULL;
    const lp_entry *old = entries ? lp_entries_find(entries, path) : NULL;
    uint32_t rank = old ? (uint32_t)(old - entries->list) : UINT32_MAX;
    if (old)
        out->replaced[rank] = LP_MAX(out->replaced[rank], 1);
    char name[2 * LP_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s%s", entries ? entries->root_length : 0,
             entries && entries->marker ? entries->marker->name : "", path);
    if (writer->output.is_folder)
        return lp_output_add_file(&writer->output, old ? old->name : name, packed, err);
    return lp_zip_add(&out->zip, old ? old->name : name, rank, packing, packed, err);
}

/* A layer keeps its image's name where it can. A program may show one image in several layers, and
 * those that an edit has made differ need images of their own. False if it is already written. */
static bool place_layer(lp_archive_writer *out, uint32_t index) {
    lp_written *layer = &out->layers[index];
    layer->place = index;
    layer->renamed = !out->same_layers;
    if (layer->renamed)
        return true;
    uint32_t *first = &out->replaced[lp_archive_image(out->base, index) - out->base->entries.list];
    if (!*first) {
        *first = index + 1;
        return true;
    }
    const lp_written *earlier = &out->layers[*first - 1];
    if (layer->packing.crc == earlier->packing.crc &&
        layer->packing.size == earlier->packing.size && layer->mm3 == earlier->mm3)
        return false;
    layer->renamed = true;
    layer->place = out->next_place++;
    return true;
}

static lp_status put_layer(lp_writer *writer, uint32_t index, lp_bytes packed, lp_error *err) {
    lp_archive_writer *out = writer->state;
    const lp_written *layer = &out->layers[index];
    if (!place_layer(out, index))
        return LP_OK;
    lp_series series = out->series;
    const char *own = "";
    if (lp_writer_origin(writer, index) != LP_NO_ORIGIN)
        own = lp_archive_image(out->base, writer->origin[index])->name +
              out->base->entries.root_length;
    /* Where images have several codings, the suffix tells which. */
    const char *dot = strrchr(own, '.');
    if (out->format->encode && layer->is_copy && !layer->was_vector && dot)
        snprintf(series.suffix, sizeof series.suffix, "%s", dot);
    char name[LP_NAME_BYTES];
    lp_series_name(&series, layer->place, name);
    return lp_archive_add(writer, layer->renamed || out->format->encode ? name : own,
                          layer->packing, packed, err);
}

/* Gives a held layer's image: a bitmap if another layer is edited, or else the input's own. */
static lp_status recall_vector(lp_writer *writer, uint32_t index, lp_buffer *scratch,
                               lp_buffer *layer, lp_buffer *packed, lp_error *err) {
    lp_archive_writer *out = writer->state;
    lp_written *record = &out->layers[index];
    packed->size = 0;
    if (out->is_edited) {
        LP_TRY(lp_reader_decode(writer->base, writer->origin[index], scratch, layer, err));
        scratch[0].size = 0;
        return pack_image(writer, lp_layer_in(layer), scratch, &record->packing, packed, err);
    }
    const lp_entry *entry = lp_archive_image(out->base, writer->origin[index]);
    record->packing = entry->packing;
    record->was_vector = false;
    return lp_entry_load_packed(&out->base->entries, entry, packed, err);
}

lp_status lp_archive_put_vectors(lp_writer *writer, uint32_t end, lp_error *err) {
    const lp_archive_writer *out = writer->state;
    lp_buffer buffers[LP_SCRATCH_COUNT + 2], *layer = &buffers[LP_SCRATCH_COUNT],
                                             *packed = layer + 1;
    lp_buffers_start(buffers, LP_COUNT(buffers), writer->ctx->pool);
    lp_status status = LP_OK;
    for (uint32_t i = 0; status == LP_OK && i < end; i++) {
        if (!out->layers[i].was_vector)
            continue;
        status = recall_vector(writer, i, buffers, layer, packed, err);
        if (status == LP_OK)
            status = put_layer(writer, i, lp_buffer_bytes(packed), err);
    }
    lp_buffers_release(buffers, LP_COUNT(buffers));
    return status;
}

/* No known slicer mixes vector and bitmap layers, so a printer may not follow such a file. Vector
 * layers are held back until the first edited layer shows that all must be bitmaps. */
lp_status lp_archive_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    lp_archive_writer *out = writer->state;
    lp_written *layer = &out->layers[index];
    encoded.size -= sizeof *layer;
    memcpy(layer, (const uint8_t *)encoded.data + encoded.size, sizeof *layer);
    if (!layer->is_copy && !out->is_edited) {
        out->is_edited = true;
        LP_TRY(lp_archive_put_vectors(writer, index, err));
    }
    return layer->was_vector && !out->is_edited ? LP_OK : put_layer(writer, index, encoded, err);
}

void lp_archive_discard(void *state) {
    lp_archive_writer *out = state;
    for (size_t i = 0; i < LP_MOST_DOCUMENTS; i++)
        lp_document_release(&out->documents[i]);
    free(out->layers);
    free(out->replaced);
    lp_zip_release(&out->zip);
}
