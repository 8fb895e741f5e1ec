/* Anycubic's zip container: the Photon Mono M7 and its relatives. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codecs/anycubic/pw0.h"
#include "codecs/archive/anycubic_profile.h"
#include "codecs/archive/outline.h"
#include "codecs/archive/scene.h"
#include "codecs/common/totals.h"
#include "engine/context.h"

/* RESIN is no entry: it is the active resin within MACHINE. */
enum { MACHINE, LAYERS, PRINT_INFO, SOFTWARE, RESIN };

/* The two stages of a move, each a height, an up speed and a down speed. Stage 0 is at the vat. */
enum { TWO_STAGES = LP_OWN, BOTTOM_STAGES, NORMAL_STAGES = BOTTOM_STAGES + 6 };
enum { HEIGHT, UP, DOWN, UPPER };

#define PER_SECOND (1.0 / 60)
#define STAGE_KEYS(name, first)                                                                    \
    {RESIN, "slice_extpara.multi_state_paras." name ".height", (first) + HEIGHT, 0},               \
        {RESIN, "slice_extpara.multi_state_paras." name ".up_speed", (first) + UP, PER_SECOND}, {  \
        RESIN, "slice_extpara.multi_state_paras." name ".down_speed", (first) + DOWN, PER_SECOND   \
    }

static const lp_key keys[] = {
    {MACHINE, "machine_type.res_x", LP_PIXELS, 0},
    {MACHINE, "machine_type.res_y", LP_PIXELS + 1, 0},
    {MACHINE, "machine_type.xy_pixel", LP_PIXEL_MM, 1000},
    {MACHINE, "machine_type.xy_pixel_y", LP_PIXEL_MM + 1, 1000},
    {MACHINE, "machine_type.print_xsize", LP_PANEL_MM, 0},
    {MACHINE, "machine_type.print_ysize", LP_PANEL_MM + 1, 0},
    {MACHINE, "machine_type.print_zsize", LP_MACHINE_Z, 0},
    {MACHINE, "machine_type.child_screen.0.width", LP_PIXELS, 0},
    {MACHINE, "machine_type.child_screen.0.height", LP_PIXELS + 1, 0},
    {LAYERS, "count", LP_LAYERS, 0},
    {RESIN, "slicepara.zthick", LP_LAYER_HEIGHT, 0},
    {RESIN, "slicepara.bott_layers", LP_BOTTOM_LAYERS, 0},
    {RESIN, "slicepara.use_indivi_layerpara", LP_OBEYS_LAYERS, 0},
    {RESIN, "slicepara.exposure_time", LP_NORMAL + LP_EXPOSURE, 0},
    {RESIN, "slicepara.bott_time", LP_BOTTOM + LP_EXPOSURE, 0},
    {RESIN, "slicepara.bott_time_dual", LP_BOTTOM + LP_EXPOSURE, 0},
    {RESIN, "slicepara.off_time", LP_NORMAL + LP_WAIT_BEFORE_CURE, 0},
    {RESIN, "slicepara.bott_off_time", LP_BOTTOM + LP_WAIT_BEFORE_CURE, 0},
    {RESIN, "slicepara.wait_before_lift", LP_NORMAL + LP_WAIT_AFTER_CURE, 0},
    {RESIN, "slicepara.bott_wait_before_lift", LP_BOTTOM + LP_WAIT_AFTER_CURE, 0},
    {RESIN, "slicepara.wait_after_lift", LP_NORMAL + LP_WAIT_AFTER_LIFT, 0},
    {RESIN, "slicepara.bott_wait_after_lift", LP_BOTTOM + LP_WAIT_AFTER_LIFT, 0},
    {RESIN, "slicepara.zup_height", LP_NORMAL + LP_LIFT, 0},
    {RESIN, "slicepara.zup_speed", LP_NORMAL + LP_LIFT_SPEED, PER_SECOND},
    {RESIN, "slicepara.zdown_speed", LP_NORMAL + LP_RETRACT_SPEED, PER_SECOND},
    {RESIN, "slice_extpara.transition_layercount", LP_TRANSITION_LAYERS, 0},
    {RESIN, "slice_extpara.multi_state_used", TWO_STAGES, 0},
    STAGE_KEYS("bott_0", BOTTOM_STAGES),
    STAGE_KEYS("bott_1", BOTTOM_STAGES + UPPER),
    STAGE_KEYS("normal_0", NORMAL_STAGES),
    STAGE_KEYS("normal_1", NORMAL_STAGES + UPPER),
    {PRINT_INFO, "model_layers_count", LP_LAYERS, 0},
    {PRINT_INFO, "print_time", LP_PRINT_TIME, 0},
    {PRINT_INFO, "volume", LP_VOLUME_ML, 0},
    {PRINT_INFO, "weight", LP_WEIGHT, 0},
    {PRINT_INFO, "cost", LP_PRICE, 0},
    {PRINT_INFO, "sub_estimated_infos.0.model_layers_count", LP_LAYERS, 0},
    {PRINT_INFO, "sub_estimated_infos.0.estimated_time", LP_PRINT_TIME, 0},
    {PRINT_INFO, "sub_estimated_infos.0.estimated_volume", LP_VOLUME_ML, 0},
    {PRINT_INFO, "sub_estimated_infos.0.estimated_weight", LP_WEIGHT, 0},
    {PRINT_INFO, "sub_estimated_infos.0.estimated_cost", LP_PRICE, 0},
    {0},
};

static const lp_setting_key record_keys[] = {
    {"exposure_time", LP_EXPOSURE, 0},
    {"zup_height", LP_LIFT, 0},
    {"zup_speed", LP_LIFT_SPEED, PER_SECOND},
    {0},
};

static const char blank_layers[] =
    "{'count': 0, 'paras': [{'exposure_time': 0.0, 'layer_index': 0, 'layer_minheight': 0.0,"
    "'layer_thickness': 0.0, 'zup_height': 0.0, 'zup_speed': 0.0}]}";

static const char blank_print_info[] =
    "{'cost': 0.0, 'currency': '$', 'print_time': 0, 'volume': 0.0, 'weight': 0.0}";

static const char blank_software[] =
    "{'mark': 'layerpipe', 'opengl': '', 'os': '', 'version': '" LP_VERSION "'}";

static bool recognise(lp_entries *entries) {
    return lp_entries_root_at(entries, "anycubic_photon_resins.pwsp");
}

static void link_resin(lp_document *documents) {
    static const char *const shelves[] = {"user_resins", "factory_resins"};
    const json_t *library = lp_json_at(documents[MACHINE].json, "machine_extern");
    const json_t *active = lp_json_at(library, "active_resins.0");
    for (size_t i = 0; i < LP_COUNT(shelves); i++) {
        const json_t *resins = json_object_get(library, shelves[i]);
        for (size_t j = 0; j < json_array_size(resins) && !documents[RESIN].json; j++)
            if (json_equal(lp_json_at(json_array_get(resins, j), "property.name"), active))
                documents[RESIN] = (lp_document){.syntax = LP_JSON,
                                                 .json = json_incref(json_array_get(resins, j)),
                                                 .owner = &documents[MACHINE]};
    }
}

/* ---- Reading ---- */

static void read_stages(const double *stages, double *settings) {
    bool has_upper = stages[UPPER + HEIGHT] > 0;
    settings[LP_LIFT] = stages[HEIGHT];
    settings[LP_LIFT_SPEED] = stages[UP];
    settings[LP_LIFT2] = stages[UPPER + HEIGHT];
    settings[LP_LIFT2_SPEED] = stages[UPPER + UP];
    settings[LP_RETRACT_SPEED] = stages[has_upper ? UPPER + DOWN : DOWN];
    settings[LP_RETRACT2] = has_upper ? stages[HEIGHT] : 0;
    settings[LP_RETRACT2_SPEED] = has_upper ? stages[DOWN] : 0;
}

static lp_status find_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    (void)reader;
    const json_t *records = lp_json_at(archive->documents[LAYERS].json, "paras");
    double *of = archive->stated.of;
    if (!(of[LP_PIXEL_MM + 1] > 0))
        of[LP_PIXEL_MM + 1] = of[LP_PIXEL_MM];
    if (!(of[LP_LAYER_HEIGHT] > 0))
        of[LP_LAYER_HEIGHT] = lp_json_number_at(records, "0.layer_thickness");
    if (of[TWO_STAGES] > 0) {
        read_stages(&of[BOTTOM_STAGES], &of[LP_BOTTOM]);
        read_stages(&of[NORMAL_STAGES], &of[LP_NORMAL]);
    }
    lp_series vectors = archive->series;
    strcpy(vectors.suffix, ".pwszImg");
    for (uint32_t i = 0; i < json_array_size(records); i++) {
        char name[LP_NAME_BYTES];
        lp_series_name(&vectors, i, name);
        if (!lp_entries_find(&archive->entries, name))
            lp_series_name(&archive->series, i, name);
        LP_TRY(lp_archive_add_image(archive, name, err));
    }
    return LP_OK;
}

/* A record's lift is that of both stages, unless it only repeats the first. */
static void read_record(const json_t *record, lp_settings header, lp_settings *settings) {
    lp_settings_read(record_keys, record, settings);
    float *lift = &settings->of[LP_LIFT], upper = header.of[LP_LIFT2];
    if (upper > 0 && *lift != header.of[LP_LIFT] && *lift >= upper)
        *lift = (float)(lp_decimal_of(*lift) - lp_decimal_of(upper));
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    (void)err;
    lp_stack *stack = &reader->stack;
    const json_t *records = lp_json_at(archive->documents[LAYERS].json, "paras");
    double z = 0;
    for (uint32_t i = 0; i < stack->layer_count; i++) {
        const json_t *record = json_array_get(records, i);
        read_record(record, lp_stack_header_settings(stack, i), &stack->layers[i]);
        z += lp_json_number_at(record, "layer_thickness");
        stack->layers[i].of[LP_Z] = z > 0 ? (float)(round(z * 1e4) / 1e4) : NAN;
    }
    return LP_OK;
}

static bool is_vector(const lp_entry *image) {
    return strstr(image->key, ".pwszimg") != NULL;
}

static lp_status decode(const lp_reader *reader, uint32_t index, lp_bytes image, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    const lp_archive *archive = reader->state;
    if (!lp_outline_sniff(image) || !is_vector(lp_archive_image(archive, index)))
        return lp_pw0_decode(reader, index, image, layer, err);
    return lp_outline_fill(image, reader->stack.width, reader->stack.height,
                           &archive->stated.of[LP_PIXEL_MM], scratch, layer, err);
}

/* ---- Writing ---- */

static lp_status encode(const lp_simd *simd, const lp_layer *layer, lp_buffer *image,
                        lp_error *err) {
    uint32_t lit;
    return lp_pw0_encode(simd, layer, false, image, &lit, err);
}

static bool serves(const lp_reader *reader, const char *extension) {
    const lp_archive *archive = reader->state;
    return lp_document_says(&archive->documents[MACHINE], "machine_type.key_suffix", extension);
}

static lp_status put_lcd_function(lp_writer *writer, lp_error *err) {
    lp_document document = {.syntax = LP_JSON};
    lp_status status = lp_document_start(&document, lp_anycubic_lcd_function, err);
    if (status == LP_OK)
        status = lp_document_print(&document, err);
    if (status == LP_OK)
        status = lp_archive_put(writer, "lcd_function.json", lp_buffer_bytes(&document.text), err);
    lp_document_release(&document);
    return status;
}

static lp_status start_profile(lp_writer *writer, lp_document *profile, lp_error *err) {
    if (strncmp(writer->extension, "pp1", 3) == 0) /* it is reported to list two panels */
        return lp_fail(err, LP_ERR_USAGE,
                       "the Photon P1 and P1 Max need their own machine profile, which is not "
                       "published; give `like` a .%s file from your slicer",
                       writer->extension);
    lp_warn(writer->ctx,
            "%s: these printers are strict about their machine profile; `like` takes "
            "it from a file of your own slicer, which is safer",
            writer->output.path);
    char picture[sizeof writer->stack.machine + sizeof ".png"];
    snprintf(picture, sizeof picture, "%s.png", writer->stack.machine);
    LP_TRY(lp_document_set_text(profile, "machine_extern.picture", picture, err));
    LP_TRY(lp_document_set_text(profile, "machine_extern.alias", writer->stack.machine, err));
    LP_TRY(lp_document_set_text(profile, "machine_type.key_suffix", writer->extension, err));
    return put_lcd_function(writer, err);
}

/* As in the binary files, the last stage of the retract is as long as the first of the lift. */
static lp_capacity capacity(const lp_writer *writer) {
    (void)writer;
    uint32_t held = LP_SETTING(LP_EXPOSURE) | LP_ALL_WAITS | (LP_MOTION & ~LP_SETTING(LP_RETRACT2));
    return (lp_capacity){held, held,
                         LP_SETTING(LP_EXPOSURE) | LP_SETTING(LP_LIFT) | LP_SETTING(LP_LIFT_SPEED),
                         .ramp = LP_RAMP_COUNTED};
}

static lp_status begin(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    lp_pw0_stored_greys(writer->stored_grey);
    const lp_stack *stack = &writer->stack;
    for (uint32_t i = 1; !out->same_layers && i < stack->layer_count; i++)
        if (stack->layers[i].of[LP_Z] <= stack->layers[i - 1].of[LP_Z])
            return lp_fail(err, LP_ERR_REFUSED,
                           "layer %u is no higher than the one before it, which Anycubic's "
                           "printers cannot print",
                           i);
    return out->base ? LP_OK : start_profile(writer, &out->documents[MACHINE], err);
}

static void describe_stages(const double *settings, double *stages) {
    bool has_upper = settings[LP_LIFT2] > 0, ends_slowly = settings[LP_RETRACT2] > 0;
    stages[HEIGHT] = settings[LP_LIFT];
    stages[UP] = settings[LP_LIFT_SPEED];
    stages[DOWN] = settings[ends_slowly ? LP_RETRACT2_SPEED : LP_RETRACT_SPEED];
    stages[UPPER + HEIGHT] = settings[LP_LIFT2];
    stages[UPPER + UP] = settings[has_upper ? LP_LIFT2_SPEED : LP_LIFT_SPEED];
    stages[UPPER + DOWN] = settings[LP_RETRACT_SPEED];
}

/* Only the stages have room for a second lift, or for the bottom layers' own. */
static void describe(const lp_writer *writer, const lp_stack *stack, lp_values *values) {
    (void)writer, (void)stack;
    double *of = values->of;
    describe_stages(&of[LP_BOTTOM], &of[BOTTOM_STAGES]);
    describe_stages(&of[LP_NORMAL], &of[NORMAL_STAGES]);
    bool needs_stages = of[NORMAL_STAGES + UPPER + HEIGHT] > 0;
    for (int i = 0; i < UPPER + 1; i++)
        needs_stages |= fabs(of[BOTTOM_STAGES + i] - of[NORMAL_STAGES + i]) > 0;
    of[TWO_STAGES] = needs_stages;
}

static bool needs_stages_of(const lp_stack *stack) {
    lp_values values = lp_values_of_stack(stack);
    describe(NULL, stack, &values);
    return values.of[TWO_STAGES] > 0;
}

static lp_status write_record(const lp_writer *writer, uint32_t index, json_t *record,
                              const void *context, lp_error *err) {
    (void)context;
    const lp_stack *stack = &writer->stack;
    const lp_settings *old = lp_writer_old_settings(writer, index);
    lp_settings settings = stack->layers[index];
    settings.of[LP_LIFT] += fmaxf(settings.of[LP_LIFT2], 0);
    if (old && lp_setting_same(old->of[LP_LIFT], stack->layers[index].of[LP_LIFT]) &&
        lp_setting_same(old->of[LP_LIFT2], settings.of[LP_LIFT2]))
        settings.of[LP_LIFT] = NAN;
    LP_TRY(lp_settings_write(record_keys, record, &settings, lp_settings_unknown(), err));
    LP_TRY(lp_json_put_number(record, "layer_index", index, err));
    double below = index ? lp_decimal_of(stack->layers[index - 1].of[LP_Z]) : 0;
    double thickness = round((lp_decimal_of(settings.of[LP_Z]) - below) * 1e6) / 1e6;
    if (old && old->of[LP_Z] == settings.of[LP_Z] && writer->origin[index] == index &&
        (!index || old[-1].of[LP_Z] == stack->layers[index - 1].of[LP_Z]))
        return LP_OK;
    LP_TRY(lp_json_put_number(record, "layer_minheight", below, err));
    return lp_json_put_number(record, "layer_thickness", thickness, err);
}

/* Stages that were not in use may hold anything, so all are set, and not only those that differ. */
static lp_status start_stages(lp_archive_writer *out, const lp_values *values, lp_error *err) {
    lp_values was = *values;
    for (int i = BOTTOM_STAGES; i < NORMAL_STAGES + 2 * UPPER; i++)
        was.of[i] = NAN;
    return lp_values_write(keys, out->documents, values, &was, err);
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    if (!lp_writer_patches(writer))
        values->of[LP_OBEYS_LAYERS] = writer->stack.per_layer_flag == LP_YES;
    else if (out->base->stated.of[TWO_STAGES] > 0)
        values->of[TWO_STAGES] = NAN; /* they stay in use */
    else if (values->of[TWO_STAGES] > 0 && !needs_stages_of(&writer->base->stack))
        LP_TRY(start_stages(out, values, err));
    if (lp_writer_changes_exposure(writer)) /* or the printer would choose its own */
        LP_TRY(
            lp_document_set_number(&out->documents[RESIN], "slice_extpara.intelli_mode", 0, err));
    if (!out->same_settings)
        LP_TRY(lp_archive_write_records(writer, &out->documents[LAYERS], "paras", write_record,
                                        NULL, err));
    return out->same_pixels ? LP_OK : lp_scene_write(writer, err);
}

const lp_codec lp_codec_anycubic_zip = {
    .name = "pwzip",
    .extensions = (const char *const[]){"pwsz", "pm7", "pm7m", "pm4u", "pp1", "pp1m", NULL},
    .serves = serves,
    .capacity = capacity,
    LP_ARCHIVE_ENTRIES,
};

const lp_format lp_format_anycubic_zip = {
    .codec = &lp_codec_anycubic_zip,
    .recognise = recognise,
    .parts = {[MACHINE] = {"anycubic_photon_resins.pwsp", LP_JSON, true, lp_anycubic_blank_machine},
              [LAYERS] = {"layers_controller.conf", LP_JSON, true, blank_layers},
              [PRINT_INFO] = {"print_info.json", LP_JSON, false, blank_print_info},
              [SOFTWARE] = {"software_info.conf", LP_JSON, false, blank_software}},
    .keys = {keys},
    .machine = {MACHINE, "machine_type.name"},
    .software = {SOFTWARE, "mark"},
    .previews = {{"preview_images/preview_2.png", 800, 600},
                 {"preview_images/preview_1.png", 336, 252},
                 {"preview_images/preview_0.png", 224, 168}},
    .series = {.prefix = "layer_images/layer_", .suffix = ".pw0Img", .digits = 1},
    .measures = true,
    .link = link_resin,
    .find_layers = find_layers,
    .read_layers = read_layers,
    .decode = decode,
    .encode = encode,
    .is_vector = is_vector,
    .begin = begin,
    .describe = describe,
    .finish = finish,
};
