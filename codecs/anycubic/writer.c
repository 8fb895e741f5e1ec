/* Writing the images and their rows. */
#include <string.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/anycubic/tables.h"
#include "engine/context.h"
#include "engine/layer/geometry.h"

/* How each encoded layer begins. Its image follows. */
typedef struct {
    pw_box box;
    uint32_t lit_pixels;
    bool is_copy, has_greys;
} note;

/* Claims the base's parts, and plans to leave out the images that are not written. */
static lp_status plan_splice(lp_writer *writer, lp_buffer *is_kept, lp_error *err) {
    pw_writer *self = writer->state;
    LP_TRY(lp_pw_claim_tables(&self->splice, &self->file.header, err));
    LP_TRY(lp_pw_claim_pictures(&self->splice, &self->file.header, err));
    LP_TRY(lp_writer_kept_layers(writer, is_kept, err));
    self->old_first_image = writer->base->file.size;
    for (uint32_t i = 0; i < is_kept->size; i++) {
        const pw_row *row = pw_row_of(writer->base, i);
        self->old_first_image =
            LP_MIN(self->old_first_image, row->size ? row->address : UINT64_MAX);
        lp_file_part image = {row->address, row->size};
        LP_TRY(lp_splice_claim(&self->splice, image, LP_USE_IMAGE, err));
        if (!is_kept->data[i])
            LP_TRY(lp_splice_cut(&self->splice, image, 0, err));
    }
    return LP_OK;
}

/* Gives each row the bytes that it had, if it had any. */
static lp_status prepare_list(lp_writer *writer, const pw_list *list, lp_buffer *bytes,
                              lp_error *err) {
    pw_writer *self = writer->state;
    uint32_t count = writer->stack.layer_count, size = list->row_bytes;
    uint64_t at = (uint64_t)self->file.header.at[list->part] + list->head_bytes;
    LP_TRY(lp_buffer_resize(bytes, (uint64_t)size * count, err));
    memset(bytes->data, 0, bytes->size);
    if (!writer->base)
        return LP_OK;
    for (uint32_t i = 0; i < count; i++)
        if (lp_writer_origin(writer, i) != LP_NO_ORIGIN)
            LP_TRY(lp_file_read(&writer->base->file, at + size * writer->origin[i],
                                bytes->data + size * i, size, err));
    lp_file_part old = {at, (uint64_t)size * writer->base->stack.layer_count};
    return lp_splice_cut(&self->splice, old, bytes->size, err);
}

static lp_status prepare_rows(lp_writer *writer, lp_error *err) {
    pw_writer *self = writer->state;
    const pw_header *header = &self->file.header;
    if (header->at[PW_SUBIMAGES] && header->subimage_count != header->stack.layer_count)
        return lp_fail(err, LP_ERR_FORMAT,
                       "the file that it is patched from has %u sub-images for %u layers, and how "
                       "they belong together is not known",
                       header->subimage_count, header->stack.layer_count);
    LP_TRY(LP_ARRAY_RESIZE(&self->file.rows, writer->stack.layer_count, err));
    pw_row *rows = self->file.rows.items;
    for (uint32_t i = 0; i < writer->stack.layer_count; i++)
        rows[i] = lp_pw_row(&self->file, &writer->stack.layers[i]);
    for (int i = 0; i < PW_LISTS; i++)
        if (header->at[lp_pw_lists[i].part])
            LP_TRY(prepare_list(writer, &lp_pw_lists[i], &self->lists[i], err));
    return lp_pw_stack_rows(writer, rows, err);
}

lp_status lp_pw_begin(lp_writer *writer, uint32_t version, bool has_planes, lp_error *err) {
    pw_writer *self = writer->state;
    lp_buffer empty = {.pool = writer->ctx->pool}, is_kept = empty;
    if (writer->base)
        self->file = *(const pw_file *)writer->base->state;
    else if (has_planes)
        self->file.planes = lp_pw_planes(lp_planes_for(&writer->stack));
    self->file.rows.buffer = self->lists[0] = self->lists[1] = empty;
    lp_splice_init(&self->splice, writer->base ? &writer->base->file : NULL, &writer->output,
                   empty.pool);
    if (self->file.planes.count)
        lp_planes_stored_greys(&self->file.planes, writer->stored_grey);
    else
        lp_pw0_stored_greys(writer->stored_grey);
    if (!writer->base)
        LP_TRY(lp_pw_create(writer, version, has_planes, &self->file.header, err));
    LP_TRY(prepare_rows(writer, err));
    lp_status status = writer->base ? plan_splice(writer, &is_kept, err) : LP_OK;
    lp_buffer_release(&is_kept);
    LP_TRY(status);
    LP_TRY(lp_splice_start(&self->splice, self->old_first_image, err));
    self->first_image = writer->output.size;
    return LP_OK;
}

static void widen(pw_box *box, pw_box other) {
    if (!box->right)
        *box = other;
    else if (other.right)
        *box = (pw_box){LP_MIN(box->left, other.left), LP_MIN(box->top, other.top),
                        LP_MAX(box->right, other.right), LP_MAX(box->bottom, other.bottom)};
}

static pw_box box_of(const lp_layer *layer) {
    lp_extent lit = lp_layer_extent(layer);
    return (pw_box){lit.first[0], lit.first[1], lit.end[0], lit.end[1]};
}

static note measure(const lp_writer *writer, const lp_layer *layer) {
    const pw_writer *self = writer->state;
    bool needs_box = self->file.header.at[PW_MODEL] && writer->measures;
    return (note){.box = needs_box ? box_of(layer) : (pw_box){0}};
}

/* Whether any run is stored as neither black nor white. */
static bool has_greys(const lp_layer *layer) {
    const lp_run *stop = lp_layer_row(layer, layer->height);
    for (const lp_run *run = lp_layer_row(layer, 0); run < stop; run++)
        if (lp_run_grey(*run) - 16 < 224)
            return true;
    return false;
}

lp_status lp_pw_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                       lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)index, (void)scratch;
    const pw_file *file = &((const pw_writer *)writer->state)->file;
    note about = measure(writer, layer);
    /* The input's own levels stay, unless it had none. */
    if (writer->base && file->header.anti_alias < (lp_writer_patches(writer) ? 2 : PW_MOST_LEVELS))
        about.has_greys = has_greys(layer);
    LP_TRY(lp_buffer_resize(out, sizeof about, err));
    if (!file->planes.count)
        LP_TRY(lp_pw0_encode(writer->ctx->simd, layer, file->has_checksums, out, &about.lit_pixels,
                             err));
    for (uint32_t plane = 0; plane < file->planes.count; plane++) {
        uint32_t lit;
        LP_TRY(lp_plane_encode(writer->ctx->simd, layer, file->planes.thresholds[plane], out, &lit,
                               err));
        about.lit_pixels = LP_MAX(about.lit_pixels, lit);
    }
    memcpy(out->data, &about, sizeof about);
    return LP_OK;
}

/* Greys from a file with more levels would have to be declared, which `encode` sees to. */
bool lp_pw_can_copy(const lp_writer *writer, lp_origin from) {
    const pw_file *own = writer->base->state, *other = from.reader->state;
    return own->planes.count == other->planes.count && own->has_checksums == other->has_checksums &&
           own->header.anti_alias >= other->header.anti_alias;
}

lp_status lp_pw_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer, lp_origin from,
                     lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)scratch;
    const pw_row *row = pw_row_of(from.reader, from.layer);
    note about = measure(writer, layer);
    about.lit_pixels = row->lit_pixels;
    about.is_copy = lp_writer_is_own(writer, index, from);
    LP_TRY(lp_buffer_append(out, &about, sizeof about, err));
    return lp_file_load(&from.reader->file, row->address, row->size, out, err);
}

static lp_status write_image(pw_writer *self, const pw_row *old, bool is_copy, lp_bytes image,
                             pw_row *row, lp_error *err) {
    uint64_t to;
    uint32_t end;
    LP_TRY(
        lp_splice_place(&self->splice, (lp_file_part){old->address, old->size}, is_copy, &to, err));
    LP_TRY(lp_pointer32(to + image.size, &end, err));
    bool stays = is_copy && !image.size && to == self->splice.cursor; /* nothing has moved yet */
    row->address = stays ? old->address : (uint32_t)to;
    row->size = (uint32_t)image.size;
    return lp_splice_write(&self->splice, to, image.data, image.size, err);
}

lp_status lp_pw_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    pw_writer *self = writer->state;
    note about;
    memcpy(&about, encoded.data, sizeof about);
    self->has_greys |= about.has_greys;
    widen(&self->box, about.box);

    pw_row *row = self->file.rows.items + index, was = {0};
    if (lp_writer_origin(writer, index) != LP_NO_ORIGIN) {
        const pw_row *old = pw_row_of(writer->base, writer->origin[index]);
        pw_row read = lp_pw_row(&self->file, &writer->base->stack.layers[writer->origin[index]]);
        was = *old;
        was.lift = read.lift;
        if (lp_pw_lift_speed(&self->file, &writer->stack, index, old->lift_speed) ==
            row->lift_speed)
            row->lift_speed = old->lift_speed;
    }
    lp_bytes image = {(const uint8_t *)encoded.data + sizeof about, encoded.size - sizeof about};
    LP_TRY(write_image(self, &was, about.is_copy, image, row, err));
    row->lit_pixels = about.lit_pixels;
    for (int i = 0; i < PW_LISTS; i++) {
        const pw_list *list = &lp_pw_lists[i];
        if (self->lists[i].size)
            LP_TRY(lp_fields_write(list->row, LP_LITTLE,
                                   self->lists[i].data + index * list->row_bytes, list->row_bytes,
                                   row, &was, err));
    }
    return LP_OK;
}

void lp_pw_discard(void *state) {
    pw_writer *self = state;
    lp_splice_release(&self->splice);
    lp_buffer_release(&self->file.rows.buffer);
    for (int i = 0; i < PW_LISTS; i++)
        lp_buffer_release(&self->lists[i]);
}
