/* Writing goo files. An encoded layer is, in V3.0, its record; then each strip's size word and
 * image. A V3.0 file holds it just as it is. */
#include <string.h>

#include "codecs/goo/codes.h"
#include "codecs/goo/goo.h"
#include "engine/context.h"

enum { SIZE_BYTES = 4 };

/* The header has no light-off delay for the bottom layers. The flag has frozen a Saturn 4. */
lp_capacity lp_goo_capacity(const lp_writer *writer) {
    (void)writer;
    return (lp_capacity){LP_ALL_BUT_Z, LP_ALL_BUT_Z & ~LP_SETTING(LP_LIGHT_OFF), LP_ALL_BUT_Z,
                         LP_RAMP_COUNTED, .flag_is_risky = true};
}

lp_status lp_goo_begin(lp_writer *writer, lp_error *err) {
    goo_writer *self = writer->state;
    const goo_file *base = writer->base ? writer->base->state : NULL;
    self->is_v5 = base ? base->is_v5 : writer->variant[0] == '5';
    self->order = self->is_v5 ? LP_LITTLE : LP_BIG;
    self->front.front.pool = writer->ctx->pool;
    self->front.extension.strips = 1;
    LP_TRY(lp_goo_make_header(writer, self->is_v5, &self->front.front, err));
    if (self->is_v5) {
        LP_TRY(lp_goo5_begin(writer, &self->front, err));
        uint32_t top = (1U << self->front.extension.bits) - 1;
        for (uint32_t grey = 0; grey < 256; grey++) {
            self->levels[grey] = lp_goo5_level(grey, top);
            writer->stored_grey[grey] = lp_goo5_grey(self->levels[grey], top);
        }
    }
    return lp_output_append(&writer->output, self->front.front.data, self->front.front.size, err);
}

static lp_status start_layer(const lp_writer *writer, uint32_t index, lp_buffer *out,
                             lp_error *err) {
    const goo_writer *self = writer->state;
    out->size = 0;
    if (self->is_v5)
        return LP_OK;
    LP_TRY(lp_buffer_resize(out, GOO_RECORD_BYTES, err));
    return lp_goo_make_record(writer, self->order, index, out->data, err);
}

/* Sets the size word at `start`, and the checksum, of the image that ends `out`. */
static lp_bytes seal_image(lp_buffer *out, size_t start, bool sum) {
    size_t size = out->size - start - SIZE_BYTES;
    lp_bytes codes = {out->data + start + SIZE_BYTES + 1, size - GOO_FRAME_BYTES};
    lp_store(out->data + start, SIZE_BYTES, LP_BIG, size - 2);
    if (sum)
        out->data[out->size - 3] = lp_goo_checksum(codes);
    return codes;
}

static lp_status encode_strip(const lp_simd *simd, const goo_writer *self, const lp_layer *strip,
                              lp_buffer *out, lp_error *err) {
    static const uint8_t opening[SIZE_BYTES + 1] = {[SIZE_BYTES] = GOO_IMAGE_MARK};
    size_t start = out->size;
    LP_TRY(lp_buffer_reserve(out, (size_t)lp_layer_runs(strip) * 9 / 4 + 6 * LP_SPAN_BATCH, err));
    LP_TRY(lp_buffer_append(out, opening, sizeof opening, err));
    lp_span_cursor cursor = lp_spans_start(simd, strip, self->is_v5 ? self->levels : NULL);
    LP_TRY(
        (self->is_v5 ? simd->codecs->goo5_encode : simd->codecs->goo3_encode)(&cursor, out, err));
    LP_TRY(lp_buffer_append(out, "\0\r\n", 3, err));
    seal_image(out, start, true);
    return LP_OK;
}

static lp_status cut_strip(const lp_layer *layer, uint32_t left, uint32_t width, lp_buffer *out,
                           lp_error *err) {
    LP_TRY(lp_layer_start(out, width, layer->height, lp_layer_runs(layer), err));
    uint32_t shift = lp_run_make(left, 0), right = left + width;
    for (uint32_t y = 0; y < layer->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        const lp_run *first = left ? lp_layer_find(layer, left, y) : lp_layer_row(layer, y);
        const lp_run *last = right < layer->width ? lp_layer_find(layer, right - 1, y)
                                                  : lp_layer_row(layer, y + 1) - 1;
        for (ptrdiff_t i = 0; i < last - first; i++)
            row.runs[i] = first[i] - shift;
        row.runs[last - first] = lp_run_make(width, lp_run_grey(*last));
        row.count = (uint32_t)(last - first) + 1;
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

lp_status lp_goo_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    const goo_writer *self = writer->state;
    uint32_t strips = self->front.extension.strips, width = layer->width / strips;
    LP_TRY(start_layer(writer, index, out, err));
    if (strips == 1)
        return encode_strip(writer->ctx->simd, self, layer, out, err);
    for (uint32_t strip = 0; strip < strips; strip++) {
        LP_TRY(cut_strip(layer, strip * width, width, scratch, err));
        LP_TRY(encode_strip(writer->ctx->simd, self, lp_layer_in(scratch), out, err));
    }
    return LP_OK;
}

bool lp_goo_can_copy(const lp_writer *writer, lp_origin from) {
    const goo_file *own = writer->base->state, *other = from.reader->state;
    return own->is_v5 == other->is_v5 && own->extension.strips == other->extension.strips &&
           own->extension.bits == other->extension.bits;
}

lp_status lp_goo_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    const goo_file *goo = from.reader->state;
    LP_TRY(start_layer(writer, index, out, err));
    for (uint32_t strip = 0; strip < goo->extension.strips; strip++) {
        lp_file_part image = goo_image(goo, from.layer, strip);
        if (image.size < GOO_FRAME_BYTES)
            return lp_fail(err, LP_ERR_CORRUPT, "the input's image is damaged");
        size_t start = out->size;
        LP_TRY(lp_buffer_resize(out, start + SIZE_BYTES, err));
        LP_TRY(lp_file_load(&from.reader->file, image.at, image.size, out, err));
        lp_bytes codes = seal_image(out, start, from.reader->params.ignore_checksums);
        if (!goo->is_v5 && strcmp(writer->extension, "prz") == 0 &&
            writer->ctx->simd->codecs->goo3_has_steps(writer->ctx->simd, codes))
            return lp_goo_encode(writer, index, layer, scratch, out, err);
    }
    return LP_OK;
}

lp_status lp_goo_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    goo_writer *self = writer->state;
    const uint8_t *at = encoded.data;
    if (!self->is_v5)
        return lp_output_append(&writer->output, at, encoded.size, err);
    size_t strips = self->front.extension.strips;
    for (size_t strip = 0; strip < strips; strip++) {
        lp_file_part image = {writer->output.size, lp_load(at, SIZE_BYTES, LP_BIG) + 2};
        LP_TRY(lp_goo5_place_image(&self->front, index * strips + strip, image, err));
        LP_TRY(lp_output_append(&writer->output, at + SIZE_BYTES, image.size, err));
        at += SIZE_BYTES + image.size;
    }
    return LP_OK;
}

lp_status lp_goo_carry(lp_writer *writer, uint64_t from, uint64_t to, lp_error *err) {
    uint8_t piece[16384];
    for (; from < to; from += sizeof piece) {
        size_t size = LP_MIN(to - from, sizeof piece);
        LP_TRY(lp_file_read(&writer->base->file, from, piece, size, err));
        LP_TRY(lp_output_append(&writer->output, piece, size, err));
    }
    return LP_OK;
}

lp_status lp_goo_finish(lp_writer *writer, lp_error *err) {
    goo_writer *self = writer->state;
    if (!writer->keeps_previews)
        LP_TRY(lp_goo_set_previews(writer, self->order, self->front.front.data, err));
    LP_TRY(lp_goo_set_totals(writer, self->order, &self->front.front, err));
    if (self->is_v5)
        return lp_goo5_finish(writer, &self->front, err);
    LP_TRY(lp_output_patch(&writer->output, 0, self->front.front.data, GOO_HEADER_BYTES, err));
    if (!writer->base)
        return lp_output_append(&writer->output, "\0\0\0" GOO_TAG, 3 + GOO_TAG_BYTES, err);
    const goo_file *base = writer->base->state;
    return lp_goo_carry(writer, base->tail_at, writer->base->file.size, err);
}

void lp_goo_discard(void *state) {
    lp_buffer_release(&((goo_writer *)state)->front.front);
}
