/* The .lpz container: a header, an LZ4 frame for each layer, and an index. The header and the index
 * are skippable frames, each of which ends with its own CRC-32. */
#include <libdeflate.h>
#include <stdio.h>
#include <string.h>

#include "codecs/common/preview.h"
#include "codecs/lpz/lpz.h"
#include "engine/context.h"

enum {
    VERSION = 1,
    HEADER_MAGIC = 0x184D2A5C,
    INDEX_MAGIC = 0x184D2A5D,
    FRAME_HEAD_BYTES = 8,
    CRC_BYTES = 4,
    SIGNATURE_AT = 8,
    VERSION_AT = 12,
    PREVIEW_SIZE_AT = 200,
    SETTINGS_AT = 208, /* bottom, normal, then each layer; the preview follows */
    STORED_SETTINGS = 14,
    SETTINGS_BYTES = 4 * STORED_SETTINGS,
    OFFSET_BYTES = 8,
};

static const char signature[4] = {'L', 'P', 'Z', 0x1A};

static const lp_field header_fields[] = {
    {LP_STACK_FIELD(16, LP_U32, width)},
    {LP_STACK_FIELD(20, LP_U32, height)},
    {LP_STACK_FIELD(24, LP_U32, layer_count)},
    {LP_STACK_FIELD(28, LP_U32, bottom_layers)},
    {LP_STACK_FIELD(32, LP_U32, transition_layers)},
    {LP_STACK_FIELD(36, LP_U8, mirror[0])},
    {LP_STACK_FIELD(37, LP_U8, mirror[1])},
    {LP_STACK_FIELD(38, LP_U8, per_layer_flag)},
    {LP_STACK_FIELD(40, LP_F64, pixel_mm[0])},
    {LP_STACK_FIELD(48, LP_F64, pixel_mm[1])},
    {LP_STACK_FIELD(56, LP_F64, layer_height_mm)},
    {LP_STACK_FIELD(64, LP_F64, machine_z_mm)},
    {LP_STACK_FIELD(72, LP_TEXT(64), machine)},
    {LP_STACK_FIELD(136, LP_TEXT(64), software)},
    {0},
};

/* The order in the file, which must outlast any change to lp_setting. */
static const lp_setting stored_settings[STORED_SETTINGS] = {LP_Z,
                                                            LP_EXPOSURE,
                                                            LP_LIGHT_OFF,
                                                            LP_WAIT_BEFORE_CURE,
                                                            LP_WAIT_AFTER_CURE,
                                                            LP_WAIT_AFTER_LIFT,
                                                            LP_LIFT,
                                                            LP_LIFT_SPEED,
                                                            LP_LIFT2,
                                                            LP_LIFT2_SPEED,
                                                            LP_RETRACT_SPEED,
                                                            LP_RETRACT2,
                                                            LP_RETRACT2_SPEED,
                                                            LP_PWM};

_Static_assert((int)LP_SETTING_COUNT == STORED_SETTINGS, "a new setting needs a new version");

/* For reading and for writing. */
typedef struct {
    lp_buffer index; /* the whole frame */
    uint32_t preview_width, preview_height;
} lpz_file;

static lp_settings *settings_row(lp_stack *stack, size_t row) {
    return row == 0 ? &stack->bottom : row == 1 ? &stack->normal : &stack->layers[row - 2];
}

static size_t preview_at(const lp_stack *stack) {
    return SETTINGS_AT + SETTINGS_BYTES * ((size_t)stack->layer_count + 2);
}

static size_t index_bytes(const lp_stack *stack) {
    return FRAME_HEAD_BYTES + OFFSET_BYTES * ((size_t)stack->layer_count + 1) + CRC_BYTES;
}

static uint8_t *index_entry(const lpz_file *lpz, size_t layer) {
    return lpz->index.data + FRAME_HEAD_BYTES + OFFSET_BYTES * layer;
}

static uint64_t layer_at(const lpz_file *lpz, size_t layer) {
    return lp_load(index_entry(lpz, layer), OFFSET_BYTES, LP_LITTLE);
}

static uint32_t frame_crc(const lp_buffer *frame) {
    return libdeflate_crc32(0, frame->data, frame->size - CRC_BYTES);
}

static void release(void *state) {
    lp_buffer_release(&((lpz_file *)state)->index);
}

/* ---- Reading ---- */

static bool sniff(const lp_file *file, lp_bytes head) {
    (void)file;
    return head.size >= VERSION_AT && lp_load(head.data, 4, LP_LITTLE) == HEADER_MAGIC &&
           memcmp((const char *)head.data + SIGNATURE_AT, signature, sizeof signature) == 0;
}

static bool is_sound(const lp_buffer *frame) {
    return lp_load(frame->data + frame->size - CRC_BYTES, CRC_BYTES, LP_LITTLE) == frame_crc(frame);
}

static lp_status read_header(lp_reader *reader, lp_buffer *header, lp_error *err) {
    lpz_file *lpz = reader->state;
    lp_stack *stack = &reader->stack;
    uint8_t head[VERSION_AT + 4];
    LP_TRY(lp_file_read(&reader->file, 0, head, sizeof head, err));
    uint32_t version = (uint32_t)lp_load(head + VERSION_AT, 4, LP_LITTLE);
    if (version != VERSION)
        return lp_fail(err, LP_ERR_FORMAT, "lpz version %u is not supported; version %d is",
                       version, VERSION);
    snprintf(stack->format, sizeof stack->format, "lpz%u", version);
    uint64_t size = FRAME_HEAD_BYTES + lp_load(head + 4, 4, LP_LITTLE);
    LP_TRY(lp_file_load(&reader->file, 0, size, header, err));
    if (size < SETTINGS_AT || !is_sound(header))
        return lp_fail(err, LP_ERR_CORRUPT, "the header is damaged: its checksum is wrong");
    LP_TRY(lp_fields_read(header_fields, LP_LITTLE, lp_buffer_bytes(header), stack, err));
    lpz->preview_width = (uint32_t)lp_load(header->data + PREVIEW_SIZE_AT, 2, LP_LITTLE);
    lpz->preview_height = (uint32_t)lp_load(header->data + PREVIEW_SIZE_AT + 2, 2, LP_LITTLE);
    uint64_t preview_bytes = 3 * (uint64_t)lpz->preview_width * lpz->preview_height;
    if (size < preview_at(stack) + preview_bytes + CRC_BYTES || stack->mirror[0] > LP_YES ||
        stack->mirror[1] > LP_YES || stack->per_layer_flag > LP_YES)
        return lp_fail(err, LP_ERR_CORRUPT, "the header is damaged: its fields do not agree");
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, stack->layer_count, err));
    const uint8_t *at = header->data + SETTINGS_AT;
    for (size_t row = 0; row < stack->layer_count + 2; row++)
        for (int i = 0; i < STORED_SETTINGS; i++, at += 4)
            settings_row(stack, row)->of[stored_settings[i]] = lp_load_f32(at, LP_LITTLE);
    return LP_OK;
}

static lp_status open_lpz(lp_reader *reader, lp_error *err) {
    lpz_file *lpz = reader->state;
    lpz->index.pool = reader->ctx->pool;
    LP_TRY(read_header(reader, &lpz->index, err));
    /* The header holds more for each layer than the index does, so the file is long enough. */
    uint64_t size = index_bytes(&reader->stack), at = reader->file.size - size;
    lp_buffer_release(&lpz->index);
    LP_TRY(lp_file_load(&reader->file, at, size, &lpz->index, err));
    if (lp_load(lpz->index.data, 4, LP_LITTLE) != INDEX_MAGIC || !is_sound(&lpz->index))
        return lp_fail(err, LP_ERR_CORRUPT, "the file is cut short or damaged: no index ends it");
    return LP_OK;
}

static lp_status load_frame(const lp_reader *reader, uint32_t index, lp_buffer *out,
                            lp_error *err) {
    uint64_t at = layer_at(reader->state, index);
    return lp_file_load(&reader->file, at, layer_at(reader->state, index + 1) - at, out, err);
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    LP_TRY(load_frame(reader, index, &scratch[0], err));
    return lp_lpz_unpack(reader->ctx->simd, lp_buffer_bytes(&scratch[0]), reader->stack.width,
                         reader->stack.height, &scratch[1], layer, err);
}

static lp_status preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    const lpz_file *lpz = reader->state;
    LP_TRY(lp_preview_size(largest, lpz->preview_width, lpz->preview_height, err));
    return lp_file_read(&reader->file, preview_at(&reader->stack), largest->rgb.data,
                        largest->rgb.size, err);
}

/* ---- Writing ---- */

static lp_status write_frame(lp_writer *writer, uint32_t magic, lp_buffer *frame, lp_error *err) {
    lp_store(frame->data, 4, LP_LITTLE, magic);
    lp_store(frame->data + 4, 4, LP_LITTLE, frame->size - FRAME_HEAD_BYTES);
    lp_store(frame->data + frame->size - CRC_BYTES, CRC_BYTES, LP_LITTLE, frame_crc(frame));
    return lp_output_append(&writer->output, frame->data, frame->size, err);
}

static lp_status write_header(lp_writer *writer, lp_buffer *header, lp_error *err) {
    lp_stack *stack = &writer->stack;
    const lp_preview *picture = &writer->preview;
    size_t picture_bytes = 3 * (size_t)picture->width * picture->height;
    LP_TRY(lp_buffer_resize(header, preview_at(stack) + picture_bytes + CRC_BYTES, err));
    memset(header->data, 0, SETTINGS_AT);
    memcpy(header->data + SIGNATURE_AT, signature, sizeof signature);
    lp_store(header->data + VERSION_AT, 4, LP_LITTLE, VERSION);
    lp_store(header->data + PREVIEW_SIZE_AT, 4, LP_LITTLE, picture->width | picture->height << 16);
    LP_TRY(lp_fields_write(header_fields, LP_LITTLE, header->data, header->size, stack, NULL, err));
    uint8_t *at = header->data + SETTINGS_AT;
    for (size_t row = 0; row < stack->layer_count + 2; row++)
        for (int i = 0; i < STORED_SETTINGS; i++, at += 4)
            lp_store_f32(at, LP_LITTLE, settings_row(stack, row)->of[stored_settings[i]]);
    if (picture_bytes)
        memcpy(at, picture->rgb.data, picture_bytes);
    return write_frame(writer, HEADER_MAGIC, header, err);
}

static lp_status begin(lp_writer *writer, lp_error *err) {
    lpz_file *lpz = writer->state;
    lpz->index.pool = writer->ctx->pool;
    if (writer->keeps_previews)
        LP_TRY(preview(writer->base, &writer->preview, err));
    LP_TRY(write_header(writer, &lpz->index, err));
    lp_buffer_release(&lpz->index);
    return lp_buffer_resize(&lpz->index, index_bytes(&writer->stack), err);
}

static lp_status encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)index;
    return lp_lpz_pack(writer->ctx->simd, layer, scratch, out, err);
}

static lp_status copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)writer, (void)index, (void)layer, (void)scratch;
    return load_frame(from.reader, from.layer, out, err);
}

static void mark_offset(const lp_writer *writer, uint32_t index) {
    lp_store(index_entry(writer->state, index), OFFSET_BYTES, LP_LITTLE, writer->output.size);
}

static lp_status append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    mark_offset(writer, index);
    return lp_output_append(&writer->output, encoded.data, encoded.size, err);
}

static lp_status finish(lp_writer *writer, lp_error *err) {
    mark_offset(writer, writer->stack.layer_count);
    return write_frame(writer, INDEX_MAGIC, &((lpz_file *)writer->state)->index, err);
}

const lp_codec lp_codec_lpz = {
    .name = "lpz",
    .extensions = (const char *const[]){"lpz", NULL},
    .takes_any_screen = true,
    .keeps_records = true,
    .keeps_unknowns = true,
    .sniff = sniff,
    .reader_size = sizeof(lpz_file),
    .open = open_lpz,
    .decode = decode,
    .preview = preview,
    .close = release,
    .writer_size = sizeof(lpz_file),
    .begin = begin,
    .encode = encode,
    .copy = copy,
    .append = append,
    .finish = finish,
    .discard = release,
};
