/* cxdlpv4: Creality's opening and checksum around a container of Chitu's kind. */
#include <string.h>

#include "codecs/chitu/chitu.h"
#include "codecs/creality/creality.h"
#include "codecs/creality/row_runs.h"
#include "engine/context.h"

enum { VERSION = 4, X1_ROW_BYTES = 120, ROW_ADDRESS_AT = 12 };

static const lp_field head[] = {
    {CHITU_FIELD(0, LP_U16, stack.width)},
    {CHITU_FIELD(2, LP_U16, stack.height)},
    {CHITU_REAL(4, display_mm[0])},
    {CHITU_REAL(8, display_mm[1])},
    {CHITU_REAL(12, stack.machine_z_mm)},
    {CHITU_REAL(16, totals.height_mm)},
    {CHITU_REAL(20, stack.layer_height_mm)},
    {CHITU_WORD(24, stack.bottom_layers)},
    {CHITU_WORD(28, at[CHITU_SMALL_PREVIEW])},
    {CHITU_WORD(32, at[CHITU_TABLE])},
    {CHITU_WORD(36, stack.layer_count)},
    {CHITU_WORD(40, at[CHITU_LARGE_PREVIEW])},
    {CHITU_WORD(44, totals.seconds)},
    {CHITU_WORD(48, stack.mirror[0]), .is_flag = true},
    {CHITU_WORD(52, at[CHITU_MOTION])},
    {CHITU_WORD(56, size[CHITU_MOTION])},
    {CHITU_WORD(60, anti_alias)},
    {CHITU_FIELD(64, LP_U16, stack.normal.of[LP_PWM])},
    {CHITU_FIELD(66, LP_U16, stack.bottom.of[LP_PWM])},
    {CHITU_WORD(68, seed)},
    {CHITU_WORD(72, at[CHITU_SLICER])},
    {CHITU_WORD(76, size[CHITU_SLICER])},
    {0},
};

static const lp_field parameters[] = {
    {CHITU_BOTTOM(32, LP_LIGHT_OFF)},
    {CHITU_NORMAL(36, LP_LIGHT_OFF)},
    {CHITU_NORMAL(44, LP_EXPOSURE)},
    {CHITU_BOTTOM(48, LP_EXPOSURE)},
    {0},
};

static const lp_field parameter_copies[] = {
    {CHITU_WORD(40, stack.bottom_layers)},
    {0},
};

static const lp_field slicer[] = {
    {CHITU_WORD(28, per_layer_flag)},          {CHITU_NORMAL(44, LP_WAIT_BEFORE_CURE)},
    {CHITU_NORMAL(48, LP_WAIT_AFTER_CURE)},    {CHITU_NORMAL(60, LP_WAIT_AFTER_LIFT)},
    {CHITU_WORD(64, stack.transition_layers)}, {0},
};

static const lp_field slicer_copies[] = {
    {CHITU_NORMAL(24, LP_WAIT_AFTER_LIFT)},
    {CHITU_WORD(36, anti_alias)},
    {CHITU_WORD(40, release)},
    {CHITU_NORMAL(52, LP_EXPOSURE)},
    {CHITU_BOTTOM(56, LP_EXPOSURE)},
    {0},
};

static const chitu_section sections[] = {
    {head, .part = CHITU_HEAD},
    {lp_chitu_large_preview, .part = CHITU_LARGE_PREVIEW},
    {lp_chitu_small_preview, .part = CHITU_SMALL_PREVIEW},
    {lp_chitu_motion, .part = CHITU_MOTION},
    {lp_chitu_resin_used, CHITU_MOTION, .offset = 20},
    {parameters, .part = CHITU_MOTION},
    {parameter_copies, CHITU_MOTION, .write_only = true},
    {lp_chitu_second_stages, .part = CHITU_SLICER},
    {slicer, .part = CHITU_SLICER},
    {slicer_copies, CHITU_SLICER, .write_only = true},
    {0},
};

static const chitu_slot slots[] = {
    {CHITU_HEAD, .size = 80},     {CHITU_SMALL_PREVIEW, .size = 32},
    {.part = CHITU_SMALL_PIXELS}, {CHITU_LARGE_PREVIEW, .size = 32},
    {.part = CHITU_LARGE_PIXELS}, {CHITU_MOTION, .size = 68},
    {CHITU_SLICER, .size = 76},   {.part = CHITU_TABLE},
};

static const lp_field row[] = {
    {CHITU_LAYER(0, LP_Z)},         {CHITU_LAYER(4, LP_EXPOSURE)},
    {CHITU_LAYER(8, LP_LIGHT_OFF)}, {CHITU_ENTRY(ROW_ADDRESS_AT, record_offset)},
    {CHITU_ENTRY(16, total_size)},  {CHITU_ENTRY(20, data_type)},
    {CHITU_ENTRY(28, area)},        {0},
};

static const chitu_section record[] = {
    {.fields = lp_chitu_layer_motion},
    {.fields = lp_chitu_layer_motion4},
    {0},
};

static const chitu_layers layers = {CHITU_ROW_TO_BOTH, .row_size = 40, .record_size = 44,
                                    .row = row, .record = record};

static const chitu_variant variant = {.family = "cxdlp",
                                      .oldest = VERSION,
                                      .newest = VERSION,
                                      .coding = CHITU_SEVEN_BIT,
                                      .cipher = LP_CIPHER_CTB,
                                      .sections = sections,
                                      .layers = &layers,
                                      .slots = slots,
                                      .preview_size = {{300, 300}, {120, 120}}};

/* Nothing but the model code tells which run coding a file has. */
static bool is_mage(const char *model) {
    return strcmp(model, "CL-103") == 0 || strcmp(model, "CL-103L") == 0;
}

static bool has_pixel_pairs(const char *model) {
    return strcmp(model, "R009") == 0;
}

static bool is_x1(const char *model) {
    return has_pixel_pairs(model) || strcmp(model, "R012") == 0;
}

static bool sniff(const lp_file *file, lp_bytes start) {
    (void)file;
    uint32_t version;
    return lp_creality_sniff(start, &version) && version == VERSION;
}

/* The HALOT-X1's longer rows show in the gap between the table and the first layer. */
static lp_status find_row_size(lp_reader *reader, lp_error *err) {
    chitu_file *self = reader->state;
    uint64_t table = self->header.at[CHITU_TABLE];
    uint8_t first[4];
    LP_TRY(lp_file_read(&reader->file, table + ROW_ADDRESS_AT, first, sizeof first, err));
    if (lp_load(first, 4, LP_LITTLE) == table + (uint64_t)X1_ROW_BYTES * reader->stack.layer_count)
        self->row_size = X1_ROW_BYTES;
    return LP_OK;
}

/* The checksum is rewritten, so no layer may reach into it. */
static lp_status check_room_for_checksum(const lp_reader *reader, lp_error *err) {
    for (uint32_t i = 0; i < reader->stack.layer_count; i++) {
        lp_file_part data = chitu_place_of(reader, i, 0)->data;
        if (data.at + data.size + LP_CREALITY_CHECKSUM_BYTES > reader->file.size)
            return lp_fail(err, LP_ERR_CORRUPT, "the file is cut short: its checksum is missing");
    }
    return LP_OK;
}

static lp_status open_file(lp_reader *reader, lp_error *err) {
    chitu_file *self = reader->state;
    lp_stack *stack = &reader->stack;
    lp_file_cursor cursor;
    LP_TRY(lp_creality_read_opening(reader, &cursor, &self->header.version, err));
    self->variant = &variant;
    LP_TRY(lp_pointer32(cursor.at, &self->header.at[CHITU_HEAD], err));
    LP_TRY(lp_chitu_open_header(reader, err));
    LP_TRY(find_row_size(reader, err));
    LP_TRY(lp_chitu_open_layers(reader, err));
    LP_TRY(check_room_for_checksum(reader, err));
    if (stack->mirror[0] == LP_NO) /* the vendor leaves the word 0 even in mirrored files */
        stack->mirror[0] = is_mage(stack->machine) ? LP_YES : LP_UNKNOWN;
    reader->check_file_sum = lp_creality_check_sum;
    return LP_OK;
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    const lp_stack *stack = &reader->stack;
    if (!is_x1(stack->machine))
        return lp_chitu_decode(reader, index, scratch, layer, err);
    LP_TRY(lp_chitu_load_runs(reader, index, 0, scratch, err));
    return lp_row_runs_decode(lp_buffer_bytes(scratch), has_pixel_pairs(stack->machine),
                              stack->width, stack->height, layer, err);
}

/* A printer that is given another's coding may light its whole screen. An unlisted model is
 * trusted only if seven-bit runs account for every pixel of its file. */
static lp_status check_coding(const lp_reader *base, lp_error *err) {
    lp_buffer buffers[LP_SCRATCH_COUNT + 1];
    lp_buffers_start(buffers, LP_COUNT(buffers), base->ctx->pool);
    lp_status status = lp_reader_decode(base, 0, buffers, &buffers[LP_SCRATCH_COUNT], err);
    lp_buffers_release(buffers, LP_COUNT(buffers));
    if (status == LP_OK && __atomic_load_n(&base->warned, __ATOMIC_RELAXED) & LP_FLAW_SHORT)
        return lp_fail(err, LP_ERR_FORMAT, "the run coding of model '%s' is not known",
                       base->stack.machine);
    return status;
}

static lp_capacity capacity(const lp_writer *writer) {
    return lp_chitu_capacity(writer, &variant, VERSION);
}

static lp_status begin(lp_writer *writer, lp_error *err) {
    const lp_reader *base = writer->base;
    const char *model = base ? base->stack.machine : writer->model_code;
    if (is_x1(model) || (base && ((const chitu_file *)base->state)->row_size == X1_ROW_BYTES))
        return lp_fail(err, LP_ERR_FORMAT,
                       "files for the HALOT-X1 family are read-only: their map of backlight zones "
                       "is not published");
    LP_TRY(lp_creality_check_height(writer, err));
    if (!base) {
        LP_TRY(lp_creality_write_opening(writer, VERSION, err));
        return lp_chitu_begin_new(writer, &variant, VERSION, (lp_bytes){0}, err);
    }
    if (!is_mage(model))
        LP_TRY(check_coding(base, err));
    return lp_chitu_begin_from_base(writer, LP_CREALITY_CHECKSUM_BYTES, err);
}

static lp_status encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_chitu_encode(writer, index, layer, scratch, out, err));
    return lp_creality_area(writer, layer, scratch, &((chitu_note *)out->data)->area, err);
}

static lp_status finish(lp_writer *writer, lp_error *err) {
    static const uint8_t room[LP_CREALITY_CHECKSUM_BYTES];
    LP_TRY(lp_chitu_finish(writer, err));
    if (!writer->base)
        LP_TRY(lp_output_append(&writer->output, room, sizeof room, err));
    return lp_creality_seal(writer, VERSION, err);
}

const lp_codec lp_codec_cxdlpv4 = {
    .name = "cxdlpv4",
    .extensions = (const char *const[]){"cxdlpv4", NULL},
    .sniff = sniff,
    .reader_size = sizeof(chitu_file),
    .open = open_file,
    .decode = decode,
    .preview = lp_chitu_read_preview,
    .close = lp_chitu_close,
    .writer_size = sizeof(chitu_writer),
    .capacity = capacity,
    .begin = begin,
    .encode = encode,
    .can_copy = lp_chitu_can_copy,
    .copy = lp_chitu_copy,
    .append = lp_chitu_append,
    .finish = finish,
    .discard = lp_chitu_discard,
};
