/* The header and the layer record, in both directions. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codecs/common/preview.h"
#include "codecs/common/totals.h"
#include "codecs/goo/goo.h"

enum {
    NUMBERS_AT = 195308, /* all that is read lies before the previews or from here on */
    MACHINE_TYPE_AT = 124,
    DELAY_MODE_AT = 195340,
    FIRST_LAYER_AT = 195470,
    BOTTOM_RETRACT_AT = 195393,
    RETRACT_AT = 195401,
    RECORD_PAUSE_Z_AT = 2,
    RECORD_RETRACT_AT = 46,
};

static const lp_field stack_fields[] = {
    {LP_STACK_FIELD(92, LP_TEXT(32), machine)},
    {LP_STACK_FIELD(195310, LP_U32, layer_count)},
    {LP_STACK_FIELD(195314, LP_U16, width)},
    {LP_STACK_FIELD(195316, LP_U16, height)},
    {LP_STACK_FIELD(195318, LP_U8, mirror[0]), .is_flag = true},
    {LP_STACK_FIELD(195319, LP_U8, mirror[1]), .is_flag = true},
    {LP_STACK_FIELD(195328, LP_F32, machine_z_mm)},
    {LP_STACK_FIELD(195332, LP_F32, layer_height_mm)},
    {LP_NORMAL_FIELD(195336, LP_F32, LP_EXPOSURE)},
    {LP_NORMAL_FIELD(195341, LP_F32, LP_LIGHT_OFF)},
    {LP_BOTTOM_FIELD(195345, LP_F32, LP_WAIT_AFTER_CURE)},
    {LP_BOTTOM_FIELD(195349, LP_F32, LP_WAIT_AFTER_LIFT)},
    {LP_BOTTOM_FIELD(195353, LP_F32, LP_WAIT_BEFORE_CURE)},
    {LP_NORMAL_FIELD(195357, LP_F32, LP_WAIT_AFTER_CURE)},
    {LP_NORMAL_FIELD(195361, LP_F32, LP_WAIT_AFTER_LIFT)},
    {LP_NORMAL_FIELD(195365, LP_F32, LP_WAIT_BEFORE_CURE)},
    {LP_BOTTOM_FIELD(195369, LP_F32, LP_EXPOSURE)},
    {LP_STACK_FIELD(195373, LP_U32, bottom_layers)},
    {LP_BOTTOM_FIELD(195377, LP_F32, LP_LIFT)},
    {LP_BOTTOM_FIELD(195381, LP_F32, LP_LIFT_SPEED)},
    {LP_NORMAL_FIELD(195385, LP_F32, LP_LIFT)},
    {LP_NORMAL_FIELD(195389, LP_F32, LP_LIFT_SPEED)},
    {LP_BOTTOM_FIELD(195397, LP_F32, LP_RETRACT_SPEED)},
    {LP_NORMAL_FIELD(195405, LP_F32, LP_RETRACT_SPEED)},
    {LP_BOTTOM_FIELD(195409, LP_F32, LP_LIFT2)},
    {LP_BOTTOM_FIELD(195413, LP_F32, LP_LIFT2_SPEED)},
    {LP_NORMAL_FIELD(195417, LP_F32, LP_LIFT2)},
    {LP_NORMAL_FIELD(195421, LP_F32, LP_LIFT2_SPEED)},
    {LP_BOTTOM_FIELD(195425, LP_F32, LP_RETRACT2)},
    {LP_BOTTOM_FIELD(195429, LP_F32, LP_RETRACT2_SPEED)},
    {LP_NORMAL_FIELD(195433, LP_F32, LP_RETRACT2)},
    {LP_NORMAL_FIELD(195437, LP_F32, LP_RETRACT2_SPEED)},
    {LP_BOTTOM_FIELD(195441, LP_U16, LP_PWM)},
    {LP_NORMAL_FIELD(195443, LP_U16, LP_PWM)},
    {LP_STACK_FIELD(195445, LP_U8, per_layer_flag), .is_flag = true},
    {LP_STACK_FIELD(195475, LP_U16, transition_layers)},
    {0},
};

static const lp_field totals_fields[] = {
    {LP_FIELD("print time", 195446, LP_U32, lp_totals, seconds)},
    {LP_FIELD("volume", 195450, LP_F32, lp_totals, volume_ml), .scale = 0.001},
    {LP_FIELD("weight", 195454, LP_F32, lp_totals, weight_g)},
    {LP_FIELD("cost", 195458, LP_F32, lp_totals, cost)},
    {0},
};

typedef struct {
    double mm[2];
} display;

static const lp_field display_fields[] = {
    {LP_FIELD("display width", 195320, LP_F32, display, mm[0])},
    {LP_FIELD("display height", 195324, LP_F32, display, mm[1])},
    {0},
};

/* What a new file sets once, and a rewritten one keeps. */
typedef struct {
    char version[5], slicer[33], release[25], time[25], profile[33], currency[9];
    uint32_t antialias, grey_level, first_layer, full_greys;
} identity;

static const lp_field identity_fields[] = {
    {LP_FIELD("version", 0, LP_TEXT(4), identity, version)},
    {LP_FIELD("slicer", 12, LP_TEXT(32), identity, slicer)},
    {LP_FIELD("release", 44, LP_TEXT(24), identity, release)},
    {LP_FIELD("time", 68, LP_TEXT(24), identity, time)},
    {LP_FIELD("profile", GOO_PROFILE_AT, LP_TEXT(32), identity, profile)},
    {LP_FIELD("anti-aliasing", 188, LP_U16, identity, antialias)},
    {LP_FIELD("grey level", 190, LP_U16, identity, grey_level)},
    {LP_FIELD("currency", 195462, LP_TEXT(8), identity, currency)},
    {LP_FIELD("first layer", FIRST_LAYER_AT, LP_U32, identity, first_layer)},
    {LP_FIELD("grey range", 195474, LP_U8, identity, full_greys)},
    {0},
};

static const lp_field record_fields[] = {
    {LP_LAYER_FIELD(6, LP_F32, LP_Z)},
    {LP_LAYER_FIELD(10, LP_F32, LP_EXPOSURE)},
    {LP_LAYER_FIELD(14, LP_F32, LP_LIGHT_OFF)},
    {LP_LAYER_FIELD(18, LP_F32, LP_WAIT_AFTER_CURE)},
    {LP_LAYER_FIELD(22, LP_F32, LP_WAIT_AFTER_LIFT)},
    {LP_LAYER_FIELD(26, LP_F32, LP_WAIT_BEFORE_CURE)},
    {LP_LAYER_FIELD(30, LP_F32, LP_LIFT)},
    {LP_LAYER_FIELD(34, LP_F32, LP_LIFT_SPEED)},
    {LP_LAYER_FIELD(38, LP_F32, LP_LIFT2)},
    {LP_LAYER_FIELD(42, LP_F32, LP_LIFT2_SPEED)},
    {LP_LAYER_FIELD(50, LP_F32, LP_RETRACT_SPEED)},
    {LP_LAYER_FIELD(54, LP_F32, LP_RETRACT2)},
    {LP_LAYER_FIELD(58, LP_F32, LP_RETRACT2_SPEED)},
    {LP_LAYER_FIELD(62, LP_U16, LP_PWM)},
    {0},
};

static bool ends_line(const uint8_t *end) {
    return end[-2] == '\r' && end[-1] == '\n';
}

static void end_line(uint8_t *end) {
    end[-2] = '\r';
    end[-1] = '\n';
}

static float first_retract(const lp_settings *settings) {
    return settings->of[LP_LIFT] + settings->of[LP_LIFT2] - settings->of[LP_RETRACT2];
}

/* ---- Reading ---- */

/* V5 files retract one layer height less than they lift, which is no fault. */
static void read_retract(const uint8_t *retract, lp_order order, double layer_height,
                         lp_settings *settings) {
    const float rounding = 0.011F;
    float stated = lp_load_f32(retract, order);
    float excess = isnan(stated) ? INFINITY : stated - first_retract(settings);
    settings->retract_excess = excess > rounding || excess < -layer_height - rounding ? excess : 0;
}

static lp_status read_version(const uint8_t *head, goo_file *goo, lp_stack *stack, lp_error *err) {
    goo->is_v5 = memcmp(head, "V5.", 3) == 0 && head[3] >= '0' && head[3] <= '2';
    if (!goo->is_v5 && memcmp(head, "V3.0", 4) != 0)
        return lp_fail(err, LP_ERR_FORMAT,
                       "goo version %.4s is not supported; V3.0 and V5.0 to V5.2 are",
                       (const char *)head);
    goo->order = goo->is_v5 ? LP_LITTLE : LP_BIG;
    snprintf(stack->format, sizeof stack->format, "goo%c%c", head[1], head[3]);
    return LP_OK;
}

static lp_status parse_header(const lp_file *file, uint8_t *bytes, goo_file *goo, lp_stack *stack,
                              lp_error *err) {
    LP_TRY(lp_file_read(file, 0, bytes, GOO_SMALL_PREVIEW_AT, err));
    LP_TRY(read_version(bytes, goo, stack, err));
    LP_TRY(lp_file_read(file, NUMBERS_AT, bytes + NUMBERS_AT, GOO_HEADER_BYTES - NUMBERS_AT, err));
    if (!ends_line(bytes + NUMBERS_AT + 2))
        return lp_fail(err, LP_ERR_CORRUPT, "the header is damaged: its previews do not end");
    lp_bytes header = {bytes, GOO_HEADER_BYTES};
    display screen;
    identity about;
    LP_TRY(lp_fields_read(stack_fields, goo->order, header, stack, err));
    LP_TRY(lp_fields_read(display_fields, goo->order, header, &screen, err));
    LP_TRY(lp_fields_read(identity_fields, goo->order, header, &about, err));
    if (stack->layer_count <= LP_MAX_LAYERS &&
        stack->layer_count > (file->size - GOO_HEADER_BYTES) / GOO_RECORD_BYTES)
        return lp_fail(err, LP_ERR_CORRUPT,
                       "the file is cut short or damaged: it is too small for its %u layers",
                       stack->layer_count);
    LP_TRY(lp_stack_size(stack, stack->width, stack->height, stack->layer_count, err));
    stack->pixel_mm[0] = screen.mm[0] / stack->width;
    stack->pixel_mm[1] = screen.mm[1] / stack->height;
    stack->ignored = bytes[DELAY_MODE_AT] ? LP_SETTING(LP_LIGHT_OFF) : LP_ALL_WAITS;
    lp_totals totals;
    LP_TRY(lp_fields_read(totals_fields, goo->order, header, &totals, err));
    stack->resin_ml = totals.volume_ml;
    stack->may_omit_mirror = true;
    read_retract(bytes + BOTTOM_RETRACT_AT, goo->order, stack->layer_height_mm, &stack->bottom);
    read_retract(bytes + RETRACT_AT, goo->order, stack->layer_height_mm, &stack->normal);
    if (strstr(about.slicer, about.release))
        *about.release = '\0';
    snprintf(stack->software, sizeof stack->software, "%s%s%s", about.slicer,
             *about.release ? " " : "", about.release);
    goo->front_bytes = about.first_layer;
    if (!goo->is_v5 && goo->front_bytes < GOO_HEADER_BYTES)
        return lp_fail(err, LP_ERR_CORRUPT, "the first layer is said to lie inside the header");
    return LP_OK;
}

lp_status lp_goo_read_header(const lp_file *file, goo_file *goo, lp_stack *stack, lp_error *err) {
    lp_buffer bytes = {.pool = goo->records.pool};
    LP_TRY(lp_buffer_resize(&bytes, GOO_HEADER_BYTES, err));
    lp_status status = parse_header(file, bytes.data, goo, stack, err);
    lp_buffer_release(&bytes);
    return status;
}

lp_status lp_goo_read_record(const uint8_t *record, lp_order order, lp_stack *stack, uint32_t index,
                             lp_error *err) {
    lp_settings *settings = &stack->layers[index];
    if (!ends_line(record + GOO_RECORD_BYTES))
        return lp_fail(err, LP_ERR_CORRUPT, "its record is damaged");
    LP_TRY(
        lp_fields_read(record_fields, order, (lp_bytes){record, GOO_RECORD_BYTES}, settings, err));
    read_retract(record + RECORD_RETRACT_AT, order, stack->layer_height_mm, settings);
    return LP_OK;
}

/* ---- Writing ---- */

/* The retracts undo the lifts. A sound one keeps its slicer's shortfall of a layer height. */
static void follow_lifts(uint8_t *retract, lp_order order, const lp_settings *now,
                         const lp_settings *was) {
    float shortfall = was->retract_excess ? 0 : first_retract(was) - lp_load_f32(retract, order);
    float wanted = first_retract(now) + now->retract_excess;
    if (isfinite(wanted) && wanted != first_retract(was) + was->retract_excess)
        lp_store_f32(retract, order, fmaxf(wanted - shortfall, 0));
}

/* The printer obeys either the light-off delay (mode 0) or the waits (mode 1). */
static void follow_delays(uint8_t *header, const lp_stack *stack) {
    uint32_t used = lp_stack_used_settings(stack) & LP_DELAYS;
    if (used && !stack->ignored)
        header[DELAY_MODE_AT] = (used & LP_ALL_WAITS) != 0;
}

static lp_status blank_header(bool is_v5, lp_order order, lp_buffer *header, lp_error *err) {
    identity about = {"V3.0", "layerpipe", "", "0", "Resin", "$", 8, 1, GOO_HEADER_BYTES, 1};
    snprintf(about.release, sizeof about.release, "%s", lp_version());
    if (is_v5) { /* its printer is reported to refuse files from any other slicer */
        snprintf(about.version, sizeof about.version, "V5.1");
        snprintf(about.slicer, sizeof about.slicer, "ELEGOO SatelLite");
    }
    LP_TRY(lp_buffer_resize(header, GOO_HEADER_BYTES, err));
    memset(header->data, 0, header->size);
    memcpy(header->data + 4, GOO_TAG, GOO_TAG_BYTES);
    end_line(header->data + GOO_LARGE_PREVIEW_AT);
    end_line(header->data + NUMBERS_AT + 2);
    header->data[DELAY_MODE_AT] = 1;
    return lp_fields_write(identity_fields, order, header->data, header->size, &about, NULL, err);
}

static display display_of(const lp_stack *stack) {
    return (display){{stack->pixel_mm[0] * stack->width, stack->pixel_mm[1] * stack->height}};
}

lp_status lp_goo_make_header(const lp_writer *writer, bool is_v5, lp_buffer *header,
                             lp_error *err) {
    static const lp_stack blank;
    const lp_reader *base = writer->base;
    const lp_stack *now = &writer->stack, *was = base ? &base->stack : &blank;
    lp_order order = is_v5 ? LP_LITTLE : LP_BIG;
    if (base)
        LP_TRY(lp_file_load(&base->file, 0, ((const goo_file *)base->state)->front_bytes, header,
                            err));
    else
        LP_TRY(blank_header(is_v5, order, header, err));
    uint8_t *bytes = header->data;
    display screen = display_of(now), old_screen = display_of(was);
    LP_TRY(lp_fields_write(stack_fields, order, bytes, header->size, now, was, err));
    LP_TRY(lp_fields_write(display_fields, order, bytes, header->size, &screen, &old_screen, err));
    if (strcmp(now->machine, was->machine) != 0)
        memcpy(bytes + MACHINE_TYPE_AT, bytes + MACHINE_TYPE_AT - 32, 32);
    follow_lifts(bytes + BOTTOM_RETRACT_AT, order, &now->bottom, &was->bottom);
    follow_lifts(bytes + RETRACT_AT, order, &now->normal, &was->normal);
    follow_delays(bytes, now);
    return LP_OK;
}

lp_status lp_goo_set_previews(const lp_writer *writer, lp_order order, uint8_t *bytes,
                              lp_error *err) {
    LP_TRY(lp_preview_write565(&writer->preview, GOO_SMALL_PREVIEW_SIDE, GOO_SMALL_PREVIEW_SIDE,
                               order, bytes + GOO_SMALL_PREVIEW_AT, err));
    return lp_preview_write565(&writer->preview, GOO_LARGE_PREVIEW_SIDE, GOO_LARGE_PREVIEW_SIDE,
                               order, bytes + GOO_LARGE_PREVIEW_AT, err);
}

lp_status lp_goo_set_totals(const lp_writer *writer, lp_order order, lp_buffer *header,
                            lp_error *err) {
    lp_totals was = {0};
    LP_TRY(lp_fields_read(totals_fields, order, lp_buffer_bytes(header), &was, err));
    lp_totals now = was;
    lp_totals_follow(&now, writer);
    return lp_fields_write(totals_fields, order, header->data, header->size, &now, &was, err);
}

lp_status lp_goo_make_record(const lp_writer *writer, lp_order order, uint32_t index,
                             uint8_t *record, lp_error *err) {
    const lp_settings *now = &writer->stack.layers[index];
    lp_settings was = {0};
    memset(record, 0, GOO_RECORD_BYTES);
    end_line(record + GOO_RECORD_BYTES);
    if (writer->base) {
        size_t model = lp_writer_pattern(writer, index);
        const goo_file *goo = writer->base->state;
        memcpy(record, goo->records.data + model * GOO_RECORD_BYTES, GOO_RECORD_BYTES);
        was = writer->base->stack.layers[model];
    }
    if (lp_writer_origin(writer, index) == LP_NO_ORIGIN)
        lp_store(record, 2, order, 0); /* another layer's pause */
    if (lp_load_f32(record + RECORD_PAUSE_Z_AT, order) == was.of[LP_Z])
        lp_store_f32(record + RECORD_PAUSE_Z_AT, order, now->of[LP_Z]);
    follow_lifts(record + RECORD_RETRACT_AT, order, now, &was);
    return lp_fields_write(record_fields, order, record, GOO_RECORD_BYTES, now, &was, err);
}
