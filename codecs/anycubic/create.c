/* What only a file without a past needs: empty tables, previews and a grey ramp. */
#include <string.h>

#include "codecs/anycubic/tables.h"
#include "codecs/common/preview.h"
#include "engine/context.h"

/* By version: 1, then 515 to 518. */
static const struct {
    uint32_t table_count, directory_bytes, header_length, machine_length, capabilities;
} editions[] = {
    {4, 48, 80, 0, 0},   {5, 48, 80, 0, 0},     {8, 52, 84, 156, 7},
    {9, 56, 92, 156, 7}, {11, 64, 96, 224, 15},
};

static const uint32_t preview_size[2][2] = {{224, 168}, {330, 190}};

enum { NAMED_HEAD = 16, GREYS_BYTES = 28, SOFTWARE_BYTES = 164, BACKGROUND = 0x00634701 };

static size_t edition_of(uint32_t version) {
    return version == 1 ? 0 : version - 514;
}

/* A part's true size, and what its length word says: no one rule links the two. */
static uint32_t size_of(pw_part part, uint32_t version, uint32_t layers, uint32_t *length) {
    const uint32_t *picture = preview_size[part == PW_PREVIEW2];
    const pw_list *list = &lp_pw_lists[part == PW_SUBIMAGES];
    switch (part) {
    case PW_DIRECTORY:
        return editions[edition_of(version)].directory_bytes;
    case PW_HEADER:
        return NAMED_HEAD + (*length = editions[edition_of(version)].header_length);
    case PW_PREVIEW:
    case PW_PREVIEW2:
        return *length = PW_PREVIEW_HEAD + 2 * picture[0] * picture[1];
    case PW_GREYS:
        return GREYS_BYTES;
    case PW_LAYERS:
        return NAMED_HEAD + (*length = list->head_bytes - NAMED_HEAD + list->row_bytes * layers);
    case PW_EXTRA:
        *length = 24;
        return 72;
    case PW_MACHINE:
        return *length = editions[edition_of(version)].machine_length;
    case PW_SOFTWARE:
        return SOFTWARE_BYTES;
    case PW_MODEL:
        return *length = 48;
    default:
        return *length = list->head_bytes + list->row_bytes * layers;
    }
}

static void put_word(uint8_t *table, size_t at, uint32_t value) {
    lp_store(table + at, 4, LP_LITTLE, value);
}

static void put_text(uint8_t *table, size_t at, const char *text) {
    memcpy(table + at, text, strlen(text) + 1);
}

static void fill_machine(uint8_t *table, const lp_stack *stack, uint32_t version, bool has_planes) {
    put_text(table, 112, has_planes ? "pwsImg" : "pw0Img");
    put_word(table, 128, PW_MOST_LEVELS);
    put_word(table, 132, editions[edition_of(version)].capabilities);
    put_word(table, 148, version);
    put_word(table, 152, BACKGROUND);
    if (version < 518)
        return;
    put_word(table, 196, 1); /* one panel, of this size */
    put_word(table, 204, stack->width | stack->height << 16);
}

static void fill_constants(uint8_t *table, pw_part part, uint32_t version) {
    if (part == PW_HEADER)
        put_text(table, 76, "$");
    else if (part == PW_PREVIEW)
        put_text(table, 20, version == 1 ? "*" : "x");
    else if (part == PW_PREVIEW2)
        put_word(table, 20, 0x10C5);
    else if (part == PW_GREYS)
        put_word(table, 4, PW_MOST_LEVELS);
    else if (part == PW_SUBIMAGES)
        put_word(table, 20, 1);
    else if (part == PW_SOFTWARE)
        put_word(table, 32, SOFTWARE_BYTES);
}

static lp_status add_part(lp_writer *writer, pw_part part, bool has_planes, pw_header *header,
                          lp_error *err) {
    uint8_t table[PW_LARGEST_TABLE] = {0};
    uint32_t size =
        size_of(part, header->version, writer->stack.layer_count, &header->length[part]);
    if (lp_pw_parts[part].name) {
        put_text(table, 0, lp_pw_parts[part].name);
        put_word(table, PW_NAME_BYTES, header->length[part]);
    }
    if (part == PW_MACHINE)
        fill_machine(table, &writer->stack, header->version, has_planes);
    fill_constants(table, part, header->version);
    header->at[part] = (uint32_t)writer->output.size;
    LP_TRY(lp_output_patch(&writer->output, header->at[part] + size - 1, "", 1, err));
    return lp_output_patch(&writer->output, header->at[part], table, LP_MIN(size, sizeof table),
                           err);
}

lp_status lp_pw_create(lp_writer *writer, uint32_t version, bool has_planes, pw_header *header,
                       lp_error *err) {
    *header =
        (pw_header){.version = version,
                    .table_count = editions[edition_of(version)].table_count,
                    .stack = {.layer_count = writer->stack.layer_count, .software = "ANYCUBIC-PC"},
                    .subimage_count = writer->stack.layer_count,
                    .bottom.stages = 2,
                    .normal.stages = 2};
    memcpy(header->preview_size, preview_size, sizeof preview_size);
    for (int part = 0; part < PW_IMAGES; part++)
        if (version >= lp_pw_parts[part].since)
            LP_TRY(add_part(writer, part, has_planes, header, err));
    header->at[PW_IMAGES] = (uint32_t)writer->output.size;
    return LP_OK;
}

static lp_status write_preview(const lp_writer *writer, lp_splice *splice, uint32_t at,
                               const uint32_t size[2], lp_buffer *words, lp_error *err) {
    LP_TRY(lp_buffer_resize(words, (size_t)2 * size[0] * size[1], err));
    LP_TRY(lp_preview_write565(&writer->preview, size[0], size[1], LP_LITTLE, words->data, err));
    for (size_t i = 0; i < words->size; i += 2) { /* blue goes in the top bits */
        uint64_t word = lp_load(words->data + i, 2, LP_LITTLE);
        lp_store(words->data + i, 2, LP_LITTLE, word << 11 | (word & 0x07E0) | word >> 11);
    }
    return lp_splice_put(splice, (lp_file_part){(uint64_t)at + PW_PREVIEW_HEAD, words->size},
                         words->data, err);
}

lp_status lp_pw_write_previews(const lp_writer *writer, lp_splice *splice, const pw_header *header,
                               lp_error *err) {
    lp_buffer words = {.pool = writer->ctx->pool};
    lp_status status = LP_OK;
    for (int i = 0; i < 2 && status == LP_OK; i++) {
        uint32_t at = header->at[i ? PW_PREVIEW2 : PW_PREVIEW];
        if (at)
            status = write_preview(writer, splice, at, header->preview_size[i], &words, err);
    }
    lp_buffer_release(&words);
    return status;
}

/* The count of levels, and the grey of each. */
static lp_file_part grey_ramp(const pw_header *header) {
    return (lp_file_part){(uint64_t)header->at[PW_GREYS] + 4, 4 + PW_MOST_LEVELS};
}

lp_status lp_pw_claim_pictures(lp_splice *splice, const pw_header *header, lp_error *err) {
    for (int i = 0; i < 2; i++)
        LP_TRY(lp_splice_claim(splice, lp_pw_preview_pixels(header, i), LP_USE_KEPT, err));
    lp_file_part ramp = grey_ramp(header);
    uint8_t count[4] = {0};
    if (header->at[PW_GREYS] && lp_file_part_check(splice->old, ramp, NULL) == LP_OK)
        LP_TRY(lp_file_read(splice->old, ramp.at, count, sizeof count, err));
    return lp_load(count, sizeof count, LP_LITTLE) == PW_MOST_LEVELS
               ? lp_splice_claim(splice, ramp, LP_USE_KEPT, err)
               : LP_OK;
}

lp_status lp_pw_write_grey_ramp(lp_splice *splice, const pw_header *header, lp_error *err) {
    uint8_t table[4 + PW_MOST_LEVELS];
    lp_file_part part = grey_ramp(header);
    if (!header->at[PW_GREYS])
        return LP_OK;
    LP_TRY(lp_splice_get(splice, part, table, err));
    if (lp_load(table, 4, LP_LITTLE) != PW_MOST_LEVELS)
        return LP_OK;
    for (int level = 0; level < PW_MOST_LEVELS; level++)
        table[4 + level] = (uint8_t)(level << 4 | 15);
    return lp_splice_put(splice, part, table, err);
}
