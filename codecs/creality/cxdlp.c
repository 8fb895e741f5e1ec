/* cxdlp 2 and 3: big-endian, strictly sequential, and without per-layer settings. */
#include <math.h>
#include <string.h>

#include "codecs/common/fields.h"
#include "codecs/common/preview.h"
#include "codecs/creality/columns.h"
#include "codecs/creality/creality.h"
#include "engine/base/text.h"
#include "engine/context.h"

/* The front: sizes, reserved bytes and three previews, each of which ends with CR LF. */
static const struct { uint32_t at, side; } previews[] = {{70, 116}, {26984, 290}, {195186, 290}};

enum { FRONT_BYTES = 363388, SETTINGS_BYTES = 22, CORRECTIONS_BYTES = 20 };
enum { AREA_BYTES = 4, LAYER_HEAD_BYTES = 8, LINE_END_BYTES = 2 };
enum { PANEL_WIDTH, PANEL_HEIGHT, LAYER_HEIGHT, NUMBERS };

static const lp_field size_fields[] = {
    {LP_STACK_FIELD(0, LP_U16, layer_count)},
    {LP_STACK_FIELD(2, LP_U16, width)},
    {LP_STACK_FIELD(4, LP_U16, height)},
    {0},
};

static const lp_field setting_fields[] = {
    {LP_NORMAL_FIELD(0, LP_U16, LP_EXPOSURE), .scale = 0.1},
    {LP_NORMAL_FIELD(2, LP_U16, LP_WAIT_BEFORE_CURE)},
    {LP_BOTTOM_FIELD(4, LP_U16, LP_EXPOSURE)},
    {LP_STACK_FIELD(6, LP_U16, bottom_layers)},
    {LP_BOTTOM_FIELD(8, LP_U16, LP_LIFT)},
    {LP_BOTTOM_FIELD(10, LP_U16, LP_LIFT_SPEED), .scale = 60},
    {LP_NORMAL_FIELD(12, LP_U16, LP_LIFT)},
    {LP_NORMAL_FIELD(14, LP_U16, LP_LIFT_SPEED), .scale = 60},
    {LP_NORMAL_FIELD(16, LP_U16, LP_RETRACT_SPEED), .scale = 60},
    {LP_BOTTOM_FIELD(18, LP_U16, LP_PWM)},
    {LP_NORMAL_FIELD(20, LP_U16, LP_PWM)},
    {0},
};

/* Where each part begins. */
typedef struct {
    uint32_t version;
    uint64_t front, numbers[NUMBERS], settings, areas, after_areas;
    lp_buffer layers; /* a uint64_t for each layer, and one for the closing tag */
} cxdlp_file;

static uint64_t layer_at(const lp_reader *reader, uint32_t index) {
    return ((const uint64_t *)((const cxdlp_file *)reader->state)->layers.data)[index];
}

/* ---- Reading ---- */

static bool sniff(const lp_file *file, lp_bytes head) {
    (void)file;
    uint32_t version;
    return lp_creality_sniff(head, &version) && version != 4;
}

/* Skips `size` bytes, and the CR LF that must follow them. */
static lp_status skip_line(lp_file_cursor *cursor, uint64_t size, lp_error *err) {
    char end[LINE_END_BYTES];
    cursor->at += size;
    LP_TRY(lp_file_cursor_take(cursor, end, sizeof end, err));
    if (memcmp(end, "\r\n", sizeof end) != 0)
        return lp_fail(err, LP_ERR_CORRUPT, "the file is damaged: there is no CR LF at offset %llu",
                       (unsigned long long)(cursor->at - sizeof end));
    return LP_OK;
}

/* A decimal number in UTF-16, with a point or a comma. */
static lp_status read_number(lp_file_cursor *cursor, double *value, lp_error *err) {
    char wide[65], text[sizeof wide / 2 + 1] = {0};
    LP_TRY(lp_file_cursor_string(cursor, wide, sizeof wide, err));
    for (size_t i = 0; i < sizeof wide / 2; i++)
        text[i] = (char)(wide[2 * i + 1] == ',' ? '.' : wide[2 * i + 1]);
    if (!lp_text_number(text, value))
        return lp_fail(err, LP_ERR_CORRUPT, "the panel's size or the layer height is not a number");
    return LP_OK;
}

static lp_status read_fields(lp_file_cursor *cursor, const lp_field *fields, lp_stack *stack,
                             lp_error *err) {
    uint8_t bytes[SETTINGS_BYTES];
    LP_TRY(lp_file_cursor_take(cursor, bytes, lp_fields_size(fields), err));
    return lp_fields_read(fields, LP_BIG, (lp_bytes){bytes, sizeof bytes}, stack, err);
}

static lp_status check_size(const lp_stack *stack, lp_status status, lp_error *err) {
    if (stack->width <= LP_LINE_MAX_WIDTH && stack->height <= LP_LINE_MAX_HEIGHT)
        return LP_OK;
    return lp_fail(err, status, "the resolution is %u x %u, and cxdlp holds at most %d x %d",
                   stack->width, stack->height, LP_LINE_MAX_WIDTH, LP_LINE_MAX_HEIGHT);
}

static lp_status read_header(lp_reader *reader, lp_file_cursor *cursor, lp_error *err) {
    cxdlp_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    self->front = cursor->at;
    LP_TRY(read_fields(cursor, size_fields, stack, err));
    LP_TRY(check_size(stack, LP_ERR_CORRUPT, err));
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, stack->layer_count, err));
    for (size_t i = 0; i < LP_COUNT(previews); i++) {
        cursor->at = self->front + previews[i].at;
        LP_TRY(skip_line(cursor, 2 * previews[i].side * previews[i].side, err));
    }
    double numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) {
        self->numbers[i] = cursor->at;
        LP_TRY(read_number(cursor, &numbers[i], err));
    }
    /* Some slicers exchange the panel's sides. */
    bool swap = (numbers[0] - numbers[1]) * ((double)stack->width - stack->height) < 0;
    stack->pixel_mm[0] = numbers[swap] / stack->width;
    stack->pixel_mm[1] = numbers[!swap] / stack->height;
    stack->layer_height_mm = numbers[LAYER_HEIGHT];
    self->settings = cursor->at;
    LP_TRY(read_fields(cursor, setting_fields, stack, err));
    self->areas = cursor->at;
    self->after_areas = self->areas + AREA_BYTES * stack->layer_count;
    LP_TRY(skip_line(cursor, self->after_areas - self->areas, err));
    if (self->version < 3)
        return LP_OK;
    char resin[1];
    LP_TRY(lp_file_cursor_string(cursor, stack->software, sizeof stack->software, err));
    LP_TRY(lp_file_cursor_string(cursor, resin, sizeof resin, err));
    return skip_line(cursor, CORRECTIONS_BYTES, err);
}

static lp_status skip_layer(lp_file_cursor *cursor, lp_error *err) {
    uint8_t head[LAYER_HEAD_BYTES];
    LP_TRY(lp_file_cursor_take(cursor, head, sizeof head, err));
    return skip_line(cursor, LP_LINE_BYTES * lp_load(head + AREA_BYTES, 4, LP_BIG), err);
}

static lp_status find_layers(lp_reader *reader, lp_file_cursor *cursor, lp_error *err) {
    cxdlp_file *self = reader->state;
    self->layers.pool = reader->ctx->pool;
    for (uint32_t i = 0; i < reader->stack.layer_count; i++) {
        LP_TRY(lp_buffer_append(&self->layers, &cursor->at, sizeof cursor->at, err));
        lp_status status = skip_layer(cursor, err);
        if (status != LP_OK) {
            lp_error_place(err, "layer %u", i);
            return status;
        }
    }
    LP_TRY(lp_buffer_append(&self->layers, &cursor->at, sizeof cursor->at, err));
    char tag[sizeof LP_CREALITY_TAG];
    LP_TRY(lp_file_cursor_string(cursor, tag, sizeof tag, err));
    if (!lp_creality_is_tag(tag))
        return lp_fail(err, LP_ERR_CORRUPT, "the closing tag is not where the layers end");
    return lp_file_part_check(cursor->file, (lp_file_part){cursor->at, LP_CREALITY_CHECKSUM_BYTES},
                              err);
}

static lp_status open_file(lp_reader *reader, lp_error *err) {
    cxdlp_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    lp_file_cursor cursor;
    LP_TRY(lp_creality_read_opening(reader, &cursor, &self->version, err));
    LP_TRY(read_header(reader, &cursor, err));
    LP_TRY(find_layers(reader, &cursor, err));
    stack->mirror[0] = stack->mirror[1] = LP_NO; /* for every printer that reads it */
    stack->bottom.of[LP_WAIT_BEFORE_CURE] = stack->normal.of[LP_WAIT_BEFORE_CURE];
    stack->bottom.of[LP_RETRACT_SPEED] = stack->normal.of[LP_RETRACT_SPEED];
    lp_stack_fill_layers(stack);
    reader->check_file_sum = lp_creality_check_sum;
    return LP_OK;
}

static lp_status load_layer(const lp_reader *reader, uint32_t index, lp_buffer *out,
                            lp_error *err) {
    uint64_t at = layer_at(reader, index);
    return lp_file_load(&reader->file, at, layer_at(reader, index + 1) - at, out, err);
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    LP_TRY(load_layer(reader, index, scratch, err));
    lp_bytes lines = {scratch->data + LAYER_HEAD_BYTES,
                      scratch->size - LAYER_HEAD_BYTES - LINE_END_BYTES};
    return reader->ctx->simd->codecs->columns_decode(lines, reader->stack.width,
                                                     reader->stack.height, scratch + 1, layer, err);
}

static lp_status read_preview(const lp_reader *reader, lp_preview *largest, lp_error *err) {
    const cxdlp_file *self = reader->state;
    return lp_preview_read565(&reader->file, self->front + previews[1].at, previews[1].side,
                              previews[1].side, LP_BIG, largest, err);
}

static void close_file(void *state) {
    lp_buffer_release(&((cxdlp_file *)state)->layers);
}

/* ---- Writing ---- */

typedef struct {
    uint32_t version;
    uint64_t front_at, areas_at;
    lp_buffer areas, bytes;
} cxdlp_writer;

/* Appends the base's bytes from `at` up to `stop`. */
static lp_status carry(const lp_writer *writer, uint64_t at, uint64_t stop, lp_buffer *out,
                       lp_error *err) {
    return lp_file_load(&writer->base->file, at, stop - at, out, err);
}

static lp_status add_zeros(lp_buffer *out, size_t size, lp_error *err) {
    LP_TRY(lp_buffer_resize(out, out->size + size, err));
    memset(out->data + out->size - size, 0, size);
    return LP_OK;
}

static lp_status add_front(const lp_writer *writer, const cxdlp_file *base, lp_buffer *out,
                           lp_error *err) {
    LP_TRY(base ? carry(writer, 0, base->numbers[0], out, err) : add_zeros(out, FRONT_BYTES, err));
    uint8_t *front = out->data + out->size - FRONT_BYTES;
    return lp_fields_write(size_fields, LP_BIG, front, FRONT_BYTES, &writer->stack, NULL, err);
}

static lp_status add_number(double value, int decimals, lp_buffer *out, lp_error *err) {
    char text[32];
    uint8_t string[4 + 2 * sizeof text] = {0};
    lp_text_print(text, sizeof text, "%.*f", decimals, fmin(value, 1e9));
    size_t length = strlen(text);
    while (text[length - 1] == '0' && text[length - 2] != '.')
        length--;
    lp_store(string, 4, LP_BIG, 2 * length);
    for (size_t i = 0; i < length; i++)
        string[4 + 2 * i + 1] = (uint8_t)text[i];
    return lp_buffer_append(out, string, 4 + 2 * length, err);
}

static lp_status add_numbers(const lp_writer *writer, const cxdlp_file *base, lp_buffer *out,
                             lp_error *err) {
    const lp_stack *now = &writer->stack, *was = base ? &writer->base->stack : NULL;
    if (was && now->width == was->width && now->height == was->height &&
        now->pixel_mm[0] == was->pixel_mm[0] && now->pixel_mm[1] == was->pixel_mm[1]) {
        LP_TRY(carry(writer, base->numbers[PANEL_WIDTH], base->numbers[LAYER_HEIGHT], out, err));
    } else {
        LP_TRY(add_number(now->pixel_mm[0] * now->width, 4, out, err));
        LP_TRY(add_number(now->pixel_mm[1] * now->height, 4, out, err));
    }
    if (was && now->layer_height_mm == was->layer_height_mm)
        return carry(writer, base->numbers[LAYER_HEIGHT], base->settings, out, err);
    return add_number(now->layer_height_mm, 6, out, err);
}

/* A wait, lift or speed of 0 stops the print, so each is at least one of its unit. */
static void round_settings(lp_settings *settings, bool is_bottom) {
    const float slack = 0.01F;
    float *of = settings->of, per_second = is_bottom ? 1 : 10;
    of[LP_EXPOSURE] = fmaxf(roundf(of[LP_EXPOSURE] * per_second), 1) / per_second;
    of[LP_WAIT_BEFORE_CURE] = fmaxf(ceilf(of[LP_WAIT_BEFORE_CURE] - slack), 1);
    of[LP_LIFT] = fmaxf(ceilf(of[LP_LIFT] - slack), 1);
    of[LP_LIFT_SPEED] = 60 * fmaxf(floorf(of[LP_LIFT_SPEED] / 60 + slack), 1);
    of[LP_RETRACT_SPEED] = 60 * fmaxf(floorf(of[LP_RETRACT_SPEED] / 60 + slack), 1);
}

static lp_capacity capacity(const lp_writer *writer) {
    (void)writer;
    return (lp_capacity){lp_fields_settings(setting_fields, offsetof(lp_stack, normal)),
                         lp_fields_settings(setting_fields, offsetof(lp_stack, bottom)),
                         .round = round_settings};
}

static lp_status add_settings(const lp_writer *writer, const cxdlp_file *base, lp_buffer *out,
                              lp_error *err) {
    const lp_stack *own = lp_writer_patches(writer) ? &writer->base->stack : NULL;
    LP_TRY(base ? carry(writer, base->settings, base->areas, out, err)
                : add_zeros(out, SETTINGS_BYTES, err));
    return lp_fields_write(setting_fields, LP_BIG, out->data + out->size - SETTINGS_BYTES,
                           SETTINGS_BYTES, &writer->stack, own, err);
}

/* What follows the areas in a new file: the slicer, no resin's name, and no corrections. */
static lp_status add_version3(lp_buffer *out, lp_error *err) {
    static const uint8_t rest[4 + CORRECTIONS_BYTES + LINE_END_BYTES] = {
        [21] = 255, 0, 2, '\r', '\n'};
    LP_TRY(lp_buffer_append(out, "\r\n", LINE_END_BYTES, err));
    LP_TRY(lp_creality_put_string(out, "layerpipe", err));
    return lp_buffer_append(out, rest, sizeof rest, err);
}

static lp_status flush_bytes(lp_writer *writer, lp_error *err) {
    lp_buffer *bytes = &((cxdlp_writer *)writer->state)->bytes;
    lp_status status = lp_output_append(&writer->output, bytes->data, bytes->size, err);
    lp_buffer_release(bytes);
    return status;
}

static lp_status begin(lp_writer *writer, lp_error *err) {
    cxdlp_writer *self = writer->state;
    const cxdlp_file *base = writer->base ? writer->base->state : NULL;
    lp_buffer *out = &self->bytes;
    self->areas.pool = out->pool = writer->ctx->pool;
    self->version = base ? base->version : 3;
    LP_TRY(check_size(&writer->stack, LP_ERR_LIMIT, err));
    LP_TRY(lp_creality_check_height(writer, err));
    if (!base)
        LP_TRY(lp_creality_write_opening(writer, self->version, err));
    LP_TRY(add_front(writer, base, out, err));
    self->front_at = writer->output.size + out->size - FRONT_BYTES;
    LP_TRY(add_numbers(writer, base, out, err));
    LP_TRY(add_settings(writer, base, out, err));
    self->areas_at = writer->output.size + out->size;
    LP_TRY(add_zeros(out, AREA_BYTES * writer->stack.layer_count, err));
    LP_TRY(base ? carry(writer, base->after_areas, layer_at(writer->base, 0), out, err)
                : add_version3(out, err));
    return flush_bytes(writer, err);
}

/* An encoded layer is its entry in the table of areas, then the layer as the file holds it. */
static lp_status encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)index;
    enum { HEAD = AREA_BYTES + LAYER_HEAD_BYTES };
    uint32_t area;
    LP_TRY(lp_creality_area(writer, layer, scratch, &area, err));
    LP_TRY(lp_buffer_resize(out, HEAD, err));
    LP_TRY(writer->ctx->simd->codecs->columns_encode(layer, scratch, out, err));
    lp_store(out->data, AREA_BYTES, LP_BIG, area);
    lp_store(out->data + AREA_BYTES, AREA_BYTES, LP_BIG, area);
    lp_store(out->data + 2 * AREA_BYTES, 4, LP_BIG, (out->size - HEAD) / LP_LINE_BYTES);
    return lp_buffer_append(out, "\r\n", LINE_END_BYTES, err);
}

static lp_status copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    (void)writer, (void)index, (void)layer, (void)scratch;
    const cxdlp_file *file = from.reader->state;
    LP_TRY(lp_file_load(&from.reader->file, file->areas + (uint64_t)AREA_BYTES * from.layer,
                        AREA_BYTES, out, err));
    return load_layer(from.reader, from.layer, out, err);
}

static lp_status append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err) {
    (void)index;
    cxdlp_writer *self = writer->state;
    LP_TRY(lp_buffer_append(&self->areas, encoded.data, AREA_BYTES, err));
    return lp_output_append(&writer->output, (const uint8_t *)encoded.data + AREA_BYTES,
                            encoded.size - AREA_BYTES, err);
}

static lp_status patch_previews(lp_writer *writer, lp_error *err) {
    cxdlp_writer *self = writer->state;
    lp_buffer *words = &self->bytes;
    for (size_t i = 0; i < LP_COUNT(previews); i++) {
        uint32_t side = previews[i].side;
        LP_TRY(lp_buffer_resize(words, 2 * side * side, err));
        LP_TRY(lp_preview_write565(&writer->preview, side, side, LP_BIG, words->data, err));
        LP_TRY(lp_buffer_append(words, "\r\n", LINE_END_BYTES, err));
        LP_TRY(lp_output_patch(&writer->output, self->front_at + previews[i].at, words->data,
                               words->size, err));
    }
    return LP_OK;
}

static lp_status finish(lp_writer *writer, lp_error *err) {
    cxdlp_writer *self = writer->state;
    const lp_reader *base = writer->base;
    if (base) {
        LP_TRY(carry(writer, layer_at(base, base->stack.layer_count), base->file.size, &self->bytes,
                     err));
    } else {
        LP_TRY(lp_creality_put_string(&self->bytes, LP_CREALITY_TAG, err));
        LP_TRY(add_zeros(&self->bytes, LP_CREALITY_CHECKSUM_BYTES, err));
    }
    LP_TRY(flush_bytes(writer, err));
    LP_TRY(
        lp_output_patch(&writer->output, self->areas_at, self->areas.data, self->areas.size, err));
    if (!writer->keeps_previews)
        LP_TRY(patch_previews(writer, err));
    return lp_creality_seal(writer, self->version, err);
}

static void discard(void *state) {
    cxdlp_writer *self = state;
    lp_buffer_release(&self->areas);
    lp_buffer_release(&self->bytes);
}

const lp_codec lp_codec_cxdlp = {
    .name = "cxdlp",
    .extensions = (const char *const[]){"cxdlp", NULL},
    .sniff = sniff,
    .reader_size = sizeof(cxdlp_file),
    .open = open_file,
    .decode = decode,
    .preview = read_preview,
    .close = close_file,
    .writer_size = sizeof(cxdlp_writer),
    .capacity = capacity,
    .begin = begin,
    .encode = encode,
    .copy = copy,
    .append = append,
    .finish = finish,
    .discard = discard,
};
