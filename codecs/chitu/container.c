/* Writing all but the layers: first making room for it, then filling it in. */
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/chitu/runs.h"
#include "engine/context.h"

static lp_status encode_previews(lp_writer *writer, lp_error *err) {
    chitu_writer *self = writer->state;
    for (int i = 0; i < CHITU_PREVIEWS && !writer->keeps_previews; i++) {
        self->previews[i].pool = writer->ctx->pool;
        if (!writer->base || self->header.size[chitu_pixels(i)])
            LP_TRY(lp_chitu_encode_preview(writer, self->header.preview_size[i], &self->previews[i],
                                           err));
    }
    return LP_OK;
}

static lp_status prepare(lp_writer *writer, lp_error *err) {
    chitu_writer *self = writer->state;
    lp_pool *pool = self->rows.pool = writer->ctx->pool;
    lp_splice_init(&self->splice, writer->base ? &writer->base->file : NULL, &writer->output, pool);
    if (self->variant->coding == CHITU_PLANES)
        lp_planes_stored_greys(&self->planes, writer->stored_grey);
    else if (self->variant->coding == CHITU_REPEATS)
        lp_repeats_stored_greys(writer->stored_grey);
    else
        lp_seven_bit_stored_greys(writer->stored_grey);
    LP_TRY(encode_previews(writer, err));
    size_t rows = (size_t)writer->stack.layer_count * self->planes.count;
    LP_TRY(lp_buffer_resize(&self->rows, rows * self->variant->layers->row_size, err));
    memset(self->rows.data, 0, self->rows.size);
    return LP_OK;
}

/* ---- From a base ---- */

/* Claims all that is needed, but for the layers, their table and the previews' pixels. */
static lp_status claim_parts(lp_writer *writer, uint32_t checksum_bytes, lp_error *err) {
    chitu_writer *self = writer->state;
    const chitu_header *header = &self->header;
    const lp_file *file = &writer->base->file;
    const lp_file_part kept[] = {{0, header->at[CHITU_HEAD]},
                                 {header->at[CHITU_MACHINE], header->size[CHITU_MACHINE]},
                                 {header->at[CHITU_NOTICE], header->size[CHITU_NOTICE]},
                                 header->magic == CHITU_WRAPPED ? lp_chitu_signature(file, header)
                                                                : (lp_file_part){0}};
    for (size_t i = 0; i < LP_COUNT(kept); i++)
        LP_TRY(lp_splice_claim(&self->splice, kept[i], LP_USE_KEPT, err));
    lp_file_part checksum = {file->size - checksum_bytes, checksum_bytes};
    LP_TRY(lp_splice_claim(&self->splice, checksum, LP_USE_REPLACED, err));
    return lp_chitu_claim_blocks(&self->splice, self->variant, header, err);
}

/* Claims the layers, plans to leave out those that are not written, and finds where the first of
 * all begins. A record that lies apart from its data is patched in place, so none can be shared. */
static lp_status cut_layers(lp_writer *writer, const uint8_t *is_kept, uint64_t *first,
                            lp_error *err) {
    chitu_writer *self = writer->state;
    *first = writer->base->file.size;
    for (uint32_t plane = 0; plane < self->planes.count; plane++) {
        for (uint32_t layer = 0; layer < writer->base->stack.layer_count; layer++) {
            chitu_place place = *chitu_place_of(writer->base, layer, plane);
            lp_part_use use = chitu_lies_apart(&place) ? LP_USE_REPLACED : LP_USE_RECORD;
            place.data.size += self->has_areas ? CHITU_AREA_BYTES : 0;
            *first = LP_MIN(*first, place.record.size ? place.record.at : UINT64_MAX);
            *first = LP_MIN(*first, place.data.size ? place.data.at : UINT64_MAX);
            LP_TRY(lp_splice_claim(&self->splice, place.record, use, err));
            LP_TRY(lp_splice_claim(&self->splice, place.data, LP_USE_IMAGE, err));
            if (is_kept[layer])
                continue;
            LP_TRY(lp_splice_cut(&self->splice, place.record, 0, err));
            LP_TRY(lp_splice_cut(&self->splice, place.data, 0, err));
        }
    }
    return LP_OK;
}

lp_status lp_chitu_begin_from_base(lp_writer *writer, uint32_t checksum_bytes, lp_error *err) {
    chitu_writer *self = writer->state;
    const chitu_file *base = writer->base->state;
    const chitu_header *header = &base->header;
    self->variant = base->variant;
    self->header = *header;
    self->planes = base->planes;
    self->has_areas = base->has_areas;
    LP_TRY(prepare(writer, err));
    LP_TRY(claim_parts(writer, checksum_bytes, err));
    for (int i = 0; i < CHITU_PREVIEWS; i++) {
        lp_file_part pixels = {header->at[chitu_pixels(i)], header->size[chitu_pixels(i)]};
        if (self->previews[i].size)
            LP_TRY(lp_splice_cut(&self->splice, pixels, self->previews[i].size, err));
        else
            LP_TRY(lp_splice_claim(&self->splice, pixels, LP_USE_KEPT, err));
    }
    lp_file_part table = {header->at[CHITU_TABLE], LP_ARRAY_COUNT(&base->places) * base->row_size};
    LP_TRY(lp_splice_cut(&self->splice, table, self->rows.size, err));

    lp_buffer is_kept = {.pool = self->rows.pool};
    uint64_t first = 0;
    lp_status status = lp_writer_kept_layers(writer, &is_kept, err);
    if (status == LP_OK)
        status = cut_layers(writer, is_kept.data, &first, err);
    lp_buffer_release(&is_kept);
    LP_TRY(status);
    return lp_splice_start(&self->splice, first, err);
}

/* ---- A new file ---- */

static chitu_header new_header(const chitu_variant *variant, uint32_t version, uint32_t planes) {
    chitu_header header = {.magic = variant->magic,
                           .version = version,
                           .planes = planes,
                           .seed = variant->seed,
                           .mode = variant->mode,
                           .anti_alias = variant->coding == CHITU_PLANES ? planes : 8,
                           .release = version < 4 ? 0x01060300 : 0x01090000,
                           .pair_of_ones = 0x10001,
                           .forty_two = 42,
                           .four = 4};
    memcpy(header.preview_size, variant->preview_size, sizeof header.preview_size);
    return header;
}

static lp_status add_part(lp_writer *writer, const chitu_slot *slot, lp_bytes content,
                          lp_error *err) {
    chitu_writer *self = writer->state;
    uint8_t zeros[512] = {0};
    if (slot->size)
        content = (lp_bytes){zeros, slot->size};
    if (slot->part == CHITU_SETTINGS)
        LP_TRY(lp_chitu_encrypt(zeros, slot->size, err));
    self->header.at[slot->part] = (uint32_t)writer->output.size;
    self->header.size[slot->part] = (uint32_t)content.size;
    return lp_output_append(&writer->output, content.data, content.size, err);
}

lp_status lp_chitu_begin_new(lp_writer *writer, const chitu_variant *variant, uint32_t version,
                             lp_bytes notice, lp_error *err) {
    chitu_writer *self = writer->state;
    self->variant = variant;
    self->planes =
        lp_chitu_planes(variant->coding == CHITU_PLANES ? lp_planes_for(&writer->stack) : 1);
    self->header = new_header(variant, version, self->planes.count);
    LP_TRY(prepare(writer, err));
    const lp_bytes contents[CHITU_PART_COUNT] = {
        [CHITU_LARGE_PIXELS] = lp_buffer_bytes(&self->previews[0]),
        [CHITU_SMALL_PIXELS] = lp_buffer_bytes(&self->previews[1]),
        [CHITU_MACHINE] = {writer->stack.machine, strlen(writer->stack.machine)},
        [CHITU_NOTICE] = notice,
        [CHITU_TABLE] = lp_buffer_bytes(&self->rows)};
    for (const chitu_slot *slot = variant->slots; !self->header.at[CHITU_TABLE]; slot++)
        if (version >= slot->since)
            LP_TRY(add_part(writer, slot, contents[slot->part], err));
    return LP_OK;
}

/* ---- Filling in ---- */

/* Sets the fields that follow from a stack. */
static void describe(chitu_header *header, const lp_stack *stack) {
    header->stack = *stack;
    /* The one flag tells whether the image is the part's mirror image, on whichever axis. */
    if (stack->mirror[1] == LP_YES)
        header->stack.mirror[0] = stack->mirror[0] == LP_YES ? LP_NO : LP_YES;
    header->stack.bottom = lp_chitu_join_lifts(stack->bottom);
    header->stack.normal = lp_chitu_join_lifts(stack->normal);
    header->display_mm[0] = stack->pixel_mm[0] * stack->width;
    header->display_mm[1] = stack->pixel_mm[1] * stack->height;
    header->last_bottom_layer = LP_MAX(stack->bottom_layers, 1) - 1;
    header->last_layer = stack->layer_count - 1;
    double seconds = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++)
        for (int setting = LP_EXPOSURE; setting <= LP_WAIT_AFTER_LIFT; setting++)
            seconds += stack->layers[i].of[setting] > 0 ? stack->layers[i].of[setting] : 0;
    header->cure_seconds = (float)seconds;
}

/* Compared with the new header, this tells which fields the edit concerns. */
static chitu_header describe_base(const lp_writer *writer) {
    const chitu_file *base = writer->base->state;
    const chitu_place *places = base->places.items;
    chitu_header was = base->header;
    describe(&was, &writer->base->stack);
    was.largest_layer = 0;
    for (size_t row = 0; row < LP_ARRAY_COUNT(&base->places); row++)
        was.largest_layer = LP_MAX(was.largest_layer, (uint32_t)places[row].data.size);
    return was;
}

static void follow_flag(const lp_writer *writer, chitu_header *now) {
    lp_known flag = writer->stack.per_layer_flag;
    uint32_t set = now->magic == CHITU_WRAPPED ? 0x40 : now->magic ? 0x10 * now->version : 1;
    if (flag == LP_NO)
        now->per_layer_flag = 0;
    else if (flag == LP_YES && !now->per_layer_flag)
        now->per_layer_flag = set;
}

/* The signature alone may lie beyond 4 GiB. A new file's is made here, for a token of 0. */
static lp_status place_signature(lp_writer *writer, chitu_header *now, lp_error *err) {
    chitu_writer *self = writer->state;
    uint64_t at = writer->output.size;
    if (writer->base) {
        lp_file_part old = lp_chitu_signature(&writer->base->file, &self->header);
        if (!lp_splice_find(&self->splice, old, &at))
            return lp_fail(err, LP_ERR_CORRUPT, "the signature lies inside a layer");
        if (at > UINT32_MAX || old.at > UINT32_MAX)
            now->signature_page = (uint32_t)(at >> 32);
    } else {
        uint8_t token[LP_CHITU_TOKEN_BYTES] = {0}, signature[LP_CHITU_SIGNATURE_BYTES];
        LP_TRY(lp_chitu_sign(token, signature, err));
        LP_TRY(lp_output_append(&writer->output, signature, sizeof signature, err));
        now->size[CHITU_SIGNATURE] = sizeof signature;
        now->signature_page = (uint32_t)(at >> 32);
    }
    now->at[CHITU_SIGNATURE] = (uint32_t)at;
    return LP_OK;
}

static lp_status fill_part(chitu_writer *self, chitu_part part, const lp_buffer *content,
                           chitu_header *now, lp_error *err) {
    if (!content->size)
        return LP_OK;
    now->size[part] = (uint32_t)content->size;
    return lp_splice_put(&self->splice, (lp_file_part){self->header.at[part], content->size},
                         content->data, err);
}

lp_status lp_chitu_finish(lp_writer *writer, lp_error *err) {
    chitu_writer *self = writer->state;
    LP_TRY(lp_splice_finish(&self->splice, err));
    if (lp_writer_patches(writer) && writer->output.size > UINT32_MAX &&
        ((const chitu_file *)writer->base->state)->has_junk_pages)
        return lp_fail(err, LP_ERR_LIMIT,
                       "the file would pass 4 GiB, and the input uses the words that would "
                       "address it for something else");
    chitu_header now = self->header, was = writer->base ? describe_base(writer) : now;
    describe(&now, &writer->stack);
    now.largest_layer = self->largest_layer;
    lp_totals_follow(&now.totals, writer);
    follow_flag(writer, &now);
    for (int part = CHITU_SETTINGS; part < CHITU_SIGNATURE; part++)
        LP_TRY(lp_splice_follow(&self->splice, &now.at[part], err));
    if (now.magic == CHITU_WRAPPED)
        LP_TRY(place_signature(writer, &now, err));
    LP_TRY(fill_part(self, CHITU_TABLE, &self->rows, &now, err));
    if (writer->draws_preview)
        LP_TRY(encode_previews(writer, err));
    for (int i = 0; i < CHITU_PREVIEWS; i++)
        LP_TRY(fill_part(self, chitu_pixels(i), &self->previews[i], &now, err));
    return lp_chitu_write_header(&self->splice, self->variant, &self->header, &now,
                                 writer->base ? &was : NULL, err);
}

void lp_chitu_discard(void *state) {
    chitu_writer *self = state;
    lp_splice_release(&self->splice);
    lp_buffer_release(&self->rows);
    for (int i = 0; i < CHITU_PREVIEWS; i++)
        lp_buffer_release(&self->previews[i]);
}
