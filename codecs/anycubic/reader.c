/* Reading the tables and the images. */
#include <stdio.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/anycubic/tables.h"
#include "codecs/common/preview.h"
#include "engine/context.h"

/* Thresholds are spaced evenly as long as each grey still falls back into its own step. */
lp_plane_set lp_pw_planes(uint32_t count) {
    lp_plane_set set = {.count = count};
    for (uint32_t lit = 1; lit <= count; lit++) {
        set.greys[lit] = (uint8_t)(lit * (256 / count) - 1);
        set.thresholds[lit - 1] = count <= 8 ? 255 * lit / (count + 1) + 1 : set.greys[lit];
    }
    return set;
}

static lp_status read_rows(lp_reader *reader, lp_buffer *bytes, lp_error *err) {
    pw_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    const pw_list *list = &lp_pw_lists[0];
    lp_file_part table = {(uint64_t)self->header.at[PW_LAYERS] + list->head_bytes,
                          (uint64_t)stack->layer_count * list->row_bytes};
    LP_TRY(lp_file_part_check(&reader->file, table, err));
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, stack->layer_count, err));
    LP_TRY(lp_file_load(&reader->file, table.at, table.size, bytes, err));
    LP_TRY(LP_ARRAY_RESIZE(&self->rows, stack->layer_count, err));
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        pw_row *row = self->rows.items + i;
        lp_bytes fields = {bytes->data + i * list->row_bytes, list->row_bytes};
        LP_TRY(lp_fields_read(list->row, LP_LITTLE, fields, row, err));
        if (!row->address && !row->size && row->exposure == 0)
            return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its row in the table is blank", i);
        if (lp_file_part_check(&reader->file, (lp_file_part){row->address, row->size}, err) !=
            LP_OK) {
            lp_error_place(err, "layer %u", i);
            return LP_ERR_CORRUPT;
        }
    }
    return LP_OK;
}

/* Returns whether the image consists of exactly that many whole planes. */
static bool split_planes(const lp_stack *stack, lp_bytes image, uint32_t count, lp_bytes *planes) {
    for (uint32_t i = 0; i < count; i++) {
        planes[i] = (lp_bytes){image.data, lp_plane_size(image, stack->width * stack->height)};
        if (!planes[i].size)
            return false;
        image =
            (lp_bytes){(const uint8_t *)image.data + planes[i].size, image.size - planes[i].size};
    }
    return !image.size;
}

/* Neither the extension nor the version fixes the coding: only an image can tell. */
static lp_status find_coding(lp_reader *reader, lp_buffer *image, lp_error *err) {
    pw_file *self = reader->state;
    const lp_stack *stack = &reader->stack;
    image->size = 0;
    for (uint32_t i = 0; i < stack->layer_count && !image->size; i++)
        LP_TRY(lp_file_load(&reader->file, pw_row_of(reader, i)->address,
                            pw_row_of(reader, i)->size, image, err));
    uint32_t count = LP_MAX(self->header.anti_alias, 1);
    lp_bytes planes[LP_MAX_PLANES];
    if (count <= LP_MAX_PLANES && split_planes(stack, lp_buffer_bytes(image), count, planes))
        self->planes = lp_pw_planes(count);
    else
        self->has_checksums =
            lp_pw0_has_checksum(lp_buffer_bytes(image), stack->width * stack->height);
    return LP_OK;
}

lp_file_part lp_pw_preview_pixels(const pw_header *header, int preview) {
    uint64_t at = header->at[preview ? PW_PREVIEW2 : PW_PREVIEW];
    uint64_t pixels = (uint64_t)header->preview_size[preview][0] * header->preview_size[preview][1];
    return (lp_file_part){at + PW_PREVIEW_HEAD, 2 * LP_MIN(pixels, UINT32_MAX)};
}

lp_status lp_pw_open(lp_reader *reader, lp_error *err) {
    pw_file *self = reader->state;
    self->header.stack = reader->stack;
    LP_TRY(lp_pw_read_header(&reader->file, &self->header, err));
    for (int preview = 0; preview < 2; preview++)
        LP_TRY(
            lp_file_part_check(&reader->file, lp_pw_preview_pixels(&self->header, preview), err));
    reader->stack = self->header.stack;
    reader->stack.resin_ml = self->header.totals.volume_ml;
    snprintf(reader->stack.format, sizeof reader->stack.format, "pw%u", self->header.version);
    lp_buffer bytes = {.pool = self->rows.buffer.pool = reader->ctx->pool};
    lp_status status = read_rows(reader, &bytes, err);
    if (status == LP_OK)
        status = find_coding(reader, &bytes, err);
    lp_buffer_release(&bytes);
    LP_TRY(status);
    lp_pw_read_settings(self, &reader->stack);
    return LP_OK;
}

lp_status lp_pw_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                       lp_buffer *layer, lp_error *err) {
    const pw_file *self = reader->state;
    const pw_row *row = pw_row_of(reader, index);
    LP_TRY(lp_file_load(&reader->file, row->address, row->size, scratch, err));
    if (!self->planes.count || !row->size)
        return lp_pw0_decode(reader, index, lp_buffer_bytes(scratch), layer, err);
    lp_bytes planes[LP_MAX_PLANES];
    if (!split_planes(&reader->stack, lp_buffer_bytes(scratch), self->planes.count, planes))
        return lp_fail(err, LP_ERR_CORRUPT, "its runs do not form %u whole planes",
                       self->planes.count);
    return lp_planes_decode(reader, &self->planes, planes, scratch + 1, layer, err);
}

lp_status lp_pw_read_preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    const pw_header *header = &((const pw_file *)reader->state)->header;
    int preview = lp_pw_preview_pixels(header, 1).size > lp_pw_preview_pixels(header, 0).size;
    const uint32_t *size = header->preview_size[preview];
    LP_TRY(lp_preview_read565(&reader->file, lp_pw_preview_pixels(header, preview).at, size[0],
                              size[1], LP_LITTLE, largest, err));
    for (uint8_t *rgb = largest->rgb.data; rgb < largest->rgb.data + largest->rgb.size; rgb += 3) {
        uint8_t blue = rgb[0]; /* it was in the top bits */
        rgb[0] = rgb[2];
        rgb[2] = blue;
    }
    return LP_OK;
}

void lp_pw_close(void *state) {
    lp_buffer_release(&((pw_file *)state)->rows.buffer);
}
