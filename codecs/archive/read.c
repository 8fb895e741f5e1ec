#include <assert.h>
#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/archive/archive.h"
#include "engine/context.h"

/* What any entry may unpack to, and what each layer may add to an entry of settings. */
enum { SPARE_BYTES = 4 << 20, BYTES_PER_LAYER = 1024 };

const lp_format *const lp_formats[] = {
    &lp_format_anycubic_zip, &lp_format_uvj,          &lp_format_sl1,        &lp_format_nanodlp,
    &lp_format_cws,          &lp_format_chitubox_zip, &lp_format_png_folder, NULL};

static bool is_zip(lp_bytes head) {
    return head.size >= 4 && memcmp(head.data, "PK\3\4", 4) == 0;
}

bool lp_archive_sniff(const lp_file *file, lp_bytes head) {
    return file->is_folder || is_zip(head) || lp_png_sniff(head);
}

static lp_status recognise(lp_reader *reader, lp_archive *archive, lp_error *err) {
    uint8_t head[4];
    size_t size = reader->file.is_folder ? 0 : sizeof head;
    LP_TRY(lp_file_read(&reader->file, 0, head, size, err));
    bool zipped = is_zip((lp_bytes){head, size});
    LP_TRY(lp_entries_open(&archive->entries, &reader->file, zipped, err));
    for (const lp_format *const *format = lp_formats; *format; format++)
        if (zipped != (*format == &lp_format_png_folder) &&
            (*format)->recognise(&archive->entries)) {
            archive->format = *format;
            reader->codec = (*format)->codec;
            return LP_OK;
        }
    return lp_fail(err, LP_ERR_FORMAT, "the %s holds no PNG layers", zipped ? "zip" : "folder");
}

static bool sum_agrees(const lp_buffer *bytes, const uint32_t *crc) {
    return !crc || libdeflate_crc32(0, bytes->data, bytes->size) == *crc;
}

lp_status lp_archive_load(const lp_archive *archive, const lp_entry *entry, lp_buffer *out,
                          lp_error *err) {
    lp_buffer scratch = {.pool = out->pool};
    uint64_t limit = SPARE_BYTES + (uint64_t)BYTES_PER_LAYER * archive->entries.count;
    lp_status status = lp_entry_load(&archive->entries, entry, limit, out, &scratch, err);
    lp_buffer_release(&scratch);
    if (status == LP_OK && !sum_agrees(out, lp_entry_crc(&archive->entries, entry))) {
        status = lp_fail(err, LP_ERR_CORRUPT, "its checksum is wrong, so it is damaged");
        lp_error_place(err, "%s", entry->name);
    }
    return status;
}

static lp_status load_documents(const lp_reader *reader, lp_archive *archive, lp_error *err) {
    const lp_format *format = archive->format;
    for (size_t i = 0; i < LP_MOST_DOCUMENTS && format->parts[i].name; i++) {
        const lp_document_spec *part = &format->parts[i];
        const lp_entry *entry = lp_entries_find(&archive->entries, part->name);
        archive->documents[i].syntax = part->syntax;
        archive->document_entries[i] = entry;
        if (!entry && part->required)
            return lp_fail(err, LP_ERR_CORRUPT, "%s is missing", part->name);
        if (!entry)
            continue;
        LP_TRY(lp_archive_load(archive, entry, &archive->documents[i].text, err));
        if (!entry->packing.size && (part->required || part->syntax != LP_INI))
            return lp_fail(err, LP_ERR_CORRUPT, "%s is empty", entry->name);
        if (!entry->packing.size)
            lp_warn(reader->ctx, "%s: %s is empty", reader->file.path, entry->name);
        lp_status status = lp_document_parse(&archive->documents[i], err);
        if (status != LP_OK) {
            lp_error_place(err, "%s", entry->name);
            return status;
        }
    }
    if (format->link)
        format->link(archive->documents);
    return LP_OK;
}

static void read_keys(const lp_reader *reader, lp_archive *archive, const lp_key *keys) {
    lp_values_read(keys, archive->documents, &archive->stated);
    for (const lp_key *key = keys; key->key; key++)
        if (isnan(archive->stated.of[key->quantity]) &&
            lp_document_text(&archive->documents[key->document], key->key).size)
            lp_warn(reader->ctx, "%s: %s is not a number, and is ignored", reader->file.path,
                    key->key);
}

static void warn_of_unshown_images(lp_reader *reader, const lp_archive *archive) {
    const lp_entries *entries = &archive->entries;
    uint32_t images = 0;
    for (uint32_t i = 0; i < entries->sorted_count; i++)
        images += lp_series_number(&archive->series, entries, entries->sorted[i]) >= 0;
    reader->stack.lacks_layers |= images > lp_archive_count(archive);
    if (images > lp_archive_count(archive))
        lp_warn(reader->ctx, "%s: its program prints only %u layers, but there are %u images",
                reader->file.path, lp_archive_count(archive), images);
}

lp_status lp_archive_add_image(lp_archive *archive, const char *path, lp_error *err) {
    const lp_entry *entry = lp_entries_find(&archive->entries, path);
    if (!entry)
        return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its image %s is missing",
                       lp_archive_count(archive), path);
    return lp_buffer_append(&archive->images, &entry, sizeof(lp_entry *), err);
}

lp_status lp_archive_find_series(lp_reader *reader, lp_archive *archive, lp_error *err) {
    lp_series *series = &archive->series;
    uint32_t first = series->first, others = 0;
    LP_TRY(lp_series_find(series, &archive->entries, &archive->images, err));
    if (!archive->images.size && lp_series_guess(series, &archive->entries, &others))
        LP_TRY(lp_series_find(series, &archive->entries, &archive->images, err));
    uint32_t count = lp_archive_count(archive);
    if (!count)
        return lp_fail(err, LP_ERR_CORRUPT, "it holds no numbered PNG layers");
    if (others)
        lp_warn(reader->ctx,
                "%s: the layers are taken to be %s and on; %u other numbered PNGs are "
                "ignored",
                reader->file.path, lp_archive_image(archive, 0)->name, others);
    double stated = archive->stated.of[LP_LAYERS];
    if (stated > count && series->first > first)
        return lp_fail(err, LP_ERR_CORRUPT, "the images before %s are missing",
                       lp_archive_image(archive, 0)->name);
    reader->stack.lacks_layers = stated > count;
    if (stated > count)
        lp_warn(reader->ctx,
                "%s: the settings count %.0f layers, but there are only %u images, so "
                "the top may be missing",
                reader->file.path, stated, count);
    return LP_OK;
}

/* The first image outranks the documents. */
static lp_status find_layout(lp_archive *archive, lp_error *err) {
    lp_png_layout *layout = &archive->layout;
    const double *stated = &archive->stated.of[LP_PIXELS];
    if (archive->format->decode) {
        layout->width = (uint32_t)fmin(fmax(stated[0], 0), UINT32_MAX);
        layout->height = (uint32_t)fmin(fmax(stated[1], 0), UINT32_MAX);
        return LP_OK;
    }
    uint8_t head[LP_PNG_HEAD_BYTES];
    size_t size = sizeof head;
    const lp_entry *first = lp_archive_image(archive, 0);
    LP_TRY(lp_entry_peek(&archive->entries, first, head, &size, err));
    lp_status status = lp_png_peek((lp_bytes){head, size}, layout, err);
    if (status != LP_OK) {
        lp_error_place(err, "layer 0: %s", first->name);
        return status;
    }
    if (archive->format->packing && layout->channels >= 3 && layout->width <= LP_MAX_SIDE &&
        stated[0] > layout->width && fabs(3.0 * layout->width - stated[0]) < 3) {
        layout->packing = archive->format->packing;
        layout->width = LP_MIN(3 * layout->width, (uint32_t)stated[0]);
    } else if (stated[0] != stated[1] && stated[0] == layout->height &&
               stated[1] == layout->width) {
        archive->transposed = !archive->transposed;
        lp_values_transpose(&archive->stated);
    }
    return LP_OK;
}

static void read_text(const lp_archive *archive, lp_text_key key, char *text, size_t size) {
    lp_bytes found = {0};
    if (key.key)
        found = lp_document_text(&archive->documents[key.document], key.key);
    if (found.data)
        snprintf(text, size, "%.*s", (int)LP_MIN(found.size, size), (const char *)found.data);
}

lp_status lp_archive_open(lp_reader *reader, lp_error *err) {
    lp_archive *archive = reader->state;
    lp_stack *stack = &reader->stack;
    LP_TRY(recognise(reader, archive, err));
    const lp_format *format = archive->format;
    archive->series = format->series;
    LP_TRY(load_documents(reader, archive, err));
    archive->stated = lp_values_unknown();
    for (size_t i = 0; i < LP_COUNT(format->keys) && format->keys[i]; i++)
        read_keys(reader, archive, format->keys[i]);
    LP_TRY(format->find_layers(reader, archive, err));
    if (archive->program.shows_images)
        warn_of_unshown_images(reader, archive);
    LP_TRY(find_layout(archive, err));
    LP_TRY(lp_stack_size(stack, archive->layout.width, archive->layout.height,
                         lp_archive_count(archive), err));
    lp_values_to_stack(&archive->stated, stack);
    snprintf(stack->format, sizeof stack->format, "%s%s", format->codec->name,
             archive->layout.packing ? "-packed" : "");
    read_text(archive, format->machine, stack->machine, sizeof stack->machine);
    read_text(archive, format->software, stack->software, sizeof stack->software);
    if (format->read_layers)
        LP_TRY(format->read_layers(reader, archive, err));
    lp_program_release(&archive->program);
    lp_stack_fill_layers(stack);
    return LP_OK;
}

lp_status lp_archive_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                    lp_buffer *scratch, lp_buffer *layer, lp_error *err) {
    const lp_archive *archive = reader->state;
    const lp_png_layout *layout = &archive->layout;
    const lp_entry *entry = lp_archive_image(archive, index);
    /* Twice its samples is more than any coding of the image takes. */
    uint64_t samples = (uint64_t)layout->width * layout->height * LP_MAX(layout->channels, 1);
    lp_buffer *image = &scratch[0];
    bool is_png = !archive->format->decode;
    assert(is_png || !alike);
    LP_TRY(lp_entry_load(&archive->entries, entry, SPARE_BYTES + 2 * samples, image, &scratch[1],
                         err));
    const uint32_t *crc = lp_entry_crc(&archive->entries, entry);
    lp_status status = LP_OK;
    if (!(is_png ? lp_png_sums_agree : sum_agrees)(image, crc))
        status = lp_reader_bad_checksum(reader, index, err);
    if (status == LP_OK)
        status = is_png ? lp_png_read_layer(reader->ctx->simd, image, layout, alike, &scratch[1],
                                            layer, err)
                        : archive->format->decode(reader, index, lp_buffer_bytes(image),
                                                  &scratch[1], layer, err);
    if (status != LP_OK)
        lp_error_place(err, "%s", entry->name);
    return status;
}

lp_status lp_archive_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                            lp_buffer *layer, lp_error *err) {
    return lp_archive_decode_merging(reader, index, NULL, scratch, layer, err);
}

/* A damaged preview does not spoil a print, so the next best is taken. */
lp_status lp_archive_preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    const lp_archive *archive = reader->state;
    const lp_preview_slot *slots = archive->format->previews;
    for (size_t i = 0; i < LP_COUNT(archive->format->previews) && slots[i].name; i++) {
        const lp_entry *entry = lp_entries_find(&archive->entries, slots[i].name);
        if (!entry)
            continue;
        lp_buffer file = {.pool = reader->ctx->pool};
        lp_status status = lp_archive_load(archive, entry, &file, err);
        if (status == LP_OK)
            status = lp_png_read_preview(lp_buffer_bytes(&file), largest, err);
        lp_buffer_release(&file);
        if (status == LP_OK || status == LP_ERR_MEMORY)
            return status;
        largest->width = largest->height = 0;
        lp_warn(reader->ctx, "%s: the preview %s cannot be read", reader->file.path, entry->name);
    }
    return LP_OK;
}

void lp_archive_close(void *state) {
    lp_archive *archive = state;
    lp_entries_close(&archive->entries);
    for (size_t i = 0; i < LP_MOST_DOCUMENTS; i++)
        lp_document_release(&archive->documents[i]);
    lp_buffer_release(&archive->images);
    lp_program_release(&archive->program);
}
