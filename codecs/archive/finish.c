/* Ending an archive: its settings, its previews, and the entries that are carried over. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/archive/archive.h"
#include "codecs/common/preview.h"
#include "codecs/common/totals.h"
#include "engine/base/picture.h"
#include "engine/context.h"

enum { LARGEST_PREVIEW_SIDE = 2048 };

lp_status lp_archive_put(lp_writer *writer, const char *path, lp_bytes data, lp_error *err) {
    lp_buffer packed = {0};
    lp_packing packing;
    lp_status status = lp_zip_pack(data, !writer->output.is_folder, &packing, &packed, err);
    if (status == LP_OK)
        status = lp_archive_add(writer, path, packing, lp_buffer_bytes(&packed), err);
    lp_buffer_release(&packed);
    return status;
}

lp_status lp_archive_write_records(const lp_writer *writer, lp_document *document, const char *key,
                                   lp_record_writer write, const void *context, lp_error *err) {
    const json_t *old = key ? json_object_get(document->json, key) : document->json;
    json_t *records = json_array();
    lp_status status = LP_OK;
    for (uint32_t i = 0; status == LP_OK && i < writer->stack.layer_count; i++) {
        const json_t *own = json_array_get(old, lp_writer_pattern(writer, i));
        json_t *record = json_is_object(own) ? json_deep_copy(own) : json_object();
        status = lp_json_append(records, record, err);
        if (status == LP_OK)
            status = write(writer, i, record, context, err);
    }
    if (status != LP_OK) {
        json_decref(records);
        return status;
    }
    document->present = document->changed = true;
    if (key)
        return lp_json_set(document->json, key, records, err);
    json_decref(document->json);
    document->json = records;
    return LP_OK;
}

static void compare_with_base(const lp_writer *writer, lp_archive_writer *out) {
    out->same_pixels = out->same_settings = out->same_layers;
    for (uint32_t i = 0; out->same_layers && i < writer->stack.layer_count; i++) {
        out->same_pixels &= out->layers[i].is_copy;
        out->same_settings &=
            lp_settings_same(&writer->stack.layers[i], &writer->base->stack.layers[i]);
    }
}

static lp_values describe(const lp_writer *writer, const lp_stack *stack) {
    const lp_archive_writer *out = writer->state;
    lp_values values = lp_values_of_stack(stack);
    if (out->format->describe)
        out->format->describe(writer, stack, &values);
    if (out->base && out->base->transposed)
        lp_values_transpose(&values);
    return values;
}

/* Weight and price follow the volume. */
static void describe_pixels(const lp_writer *writer, const lp_archive_writer *out, double *of) {
    const lp_stack *stack = &writer->stack;
    double bounds[4];
    if (stack->pixel_mm[0] > 0 && stack->layer_height_mm > 0)
        of[LP_VOLUME_ML] = round(writer->mm3 * 1000) / 1e6;
    for (int i = LP_WEIGHT; out->base && i <= LP_PRICE; i++) {
        const double *stated = out->base->stated.of;
        of[i] = round(1e6 * stated[i] * of[LP_VOLUME_ML] / stated[LP_VOLUME_ML]) / 1e6;
    }
    lp_footprint all = lp_footprint_of_all(out->layers, stack->layer_count);
    lp_footprint_bounds(&all, stack, bounds);
    for (int i = 0; i < 4; i++)
        of[LP_LOW_MM + i] = bounds[i];
}

static lp_status update_documents(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    const lp_format *format = out->format;
    lp_values values = describe(writer, &writer->stack), was = lp_values_unknown();
    if (out->base) {
        lp_values old = describe(writer, &writer->base->stack);
        size_t kept = lp_writer_patches(writer) ? LP_QUANTITY_COUNT : LP_MACHINE_Z + 1;
        memcpy(was.of, old.of, kept * sizeof *was.of);
    }
    if (!out->same_pixels)
        describe_pixels(writer, out, values.of);
    if (!out->same_settings)
        values.of[LP_PRINT_TIME] =
            lp_totals_seconds(writer, out->base ? out->base->stated.of[LP_PRINT_TIME] : 0);
    if (format->finish)
        LP_TRY(format->finish(writer, out, &values, err));
    for (size_t i = 0; i < LP_COUNT(format->keys) && format->keys[i]; i++) {
        LP_TRY(lp_values_write(format->keys[i], out->documents, &values, &was, err));
        if (!out->base)
            LP_TRY(lp_values_omit_mirror(format->keys[i], out->documents, &values, err));
    }
    if (out->base || !format->machine.key || !*writer->stack.machine)
        return LP_OK;
    return lp_document_set_text(&out->documents[format->machine.document], format->machine.key,
                                writer->stack.machine, err);
}

static lp_status put_documents(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    for (size_t i = 0; i < LP_MOST_DOCUMENTS && out->format->parts[i].name; i++) {
        lp_document *document = &out->documents[i];
        const lp_entry *old = out->base ? out->base->document_entries[i] : NULL;
        if (!document->present || (old && !document->changed && !writer->output.is_folder))
            continue;
        const char *pattern = out->format->parts[i].name;
        char name[LP_NAME_BYTES];
        snprintf(name, sizeof name, "%s%s", *pattern == '*' ? out->series.prefix : "",
                 pattern + (*pattern == '*'));
        LP_TRY(lp_document_print(document, err));
        LP_TRY(lp_archive_put(writer, old ? old->name + out->base->entries.root_length : name,
                              lp_buffer_bytes(&document->text), err));
    }
    return LP_OK;
}

/* An imitated file has the previews that its printer wants, at the sizes that it wants. */
static bool fit_slot(const lp_archive *base, lp_preview_slot *slot) {
    const lp_entry *entry = lp_entries_find(&base->entries, slot->name);
    uint8_t head[LP_PNG_HEAD_BYTES];
    size_t size = sizeof head;
    lp_png_layout layout;
    if (entry && lp_entry_peek(&base->entries, entry, head, &size, NULL) == LP_OK &&
        lp_png_peek((lp_bytes){head, size}, &layout, NULL) == LP_OK) {
        slot->width = LP_CLAMP(layout.width, 1, LARGEST_PREVIEW_SIDE);
        slot->height = LP_CLAMP(layout.height, 1, LARGEST_PREVIEW_SIDE);
    }
    return entry && slot->width;
}

static lp_status put_preview(lp_writer *writer, lp_preview_slot slot, lp_error *err) {
    lp_preview scaled = {.rgb.pool = writer->ctx->pool};
    void *png = NULL;
    size_t size = 0;
    lp_status status = lp_preview_scale(&writer->preview, slot.width, slot.height, &scaled, err);
    if (status == LP_OK)
        status = lp_png_encode(scaled.rgb.data, slot.width, slot.height, &png, &size, err);
    if (status == LP_OK)
        status = lp_archive_put(writer, slot.name, (lp_bytes){png, size}, err);
    free(png);
    lp_buffer_release(&scaled.rgb);
    return status;
}

static lp_status put_previews(lp_writer *writer, const lp_archive_writer *out, lp_error *err) {
    bool has_any = false;
    for (size_t i = 0; i < LP_COUNT(out->format->previews) && out->format->previews[i].name; i++) {
        lp_preview_slot slot = out->format->previews[i];
        if (writer->output.is_folder || !(out->base ? fit_slot(out->base, &slot) : slot.width > 0))
            continue;
        LP_TRY(put_preview(writer, slot, err));
        has_any = true;
    }
    writer->sets_preview &= has_any;
    return LP_OK;
}

static bool is_of_the_model(const lp_archive *base, const lp_entry *entry) {
    const char *const *names = base->format->model_entries;
    for (size_t i = 0; i < LP_COUNT(base->format->model_entries) && names[i]; i++)
        if (lp_entries_find(&base->entries, names[i]) == entry)
            return true;
    return entry->is_litter;
}

static lp_status carry_over(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    const lp_entries *entries = &out->base->entries;
    lp_buffer packed = {.pool = writer->ctx->pool};
    lp_status status = LP_OK;
    for (uint32_t i = 0; status == LP_OK && i < entries->count; i++) {
        const lp_entry *entry = &entries->list[i];
        if (out->replaced[i] || (!lp_writer_patches(writer) && is_of_the_model(out->base, entry)))
            continue;
        packed.size = 0;
        status = lp_entry_load_packed(entries, entry, &packed, err);
        if (status == LP_OK)
            status = lp_zip_add(&out->zip, entry->name, i, entry->packing, lp_buffer_bytes(&packed),
                                err);
        else
            lp_error_place(err, "%s", writer->base->file.path);
    }
    lp_buffer_release(&packed);
    return status;
}

lp_status lp_archive_finish(lp_writer *writer, lp_error *err) {
    lp_archive_writer *out = writer->state;
    if (!out->is_edited)
        LP_TRY(lp_archive_put_vectors(writer, writer->stack.layer_count, err));
    compare_with_base(writer, out);
    LP_TRY(update_documents(writer, out, err));
    LP_TRY(put_documents(writer, out, err));
    if (!writer->keeps_previews)
        LP_TRY(put_previews(writer, out, err));
    if (writer->output.is_folder) /* whatever else lay in the input's folder is no part of it */
        return LP_OK;
    if (out->base)
        LP_TRY(carry_over(writer, out, err));
    return lp_zip_finish(&out->zip, err);
}
