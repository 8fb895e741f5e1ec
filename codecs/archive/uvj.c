/* uv3dp's UVJ, and a folder of PNGs, which keeps its settings in the same form. */
#include <math.h>
#include <string.h>

#include "codecs/archive/archive.h"

enum { CONFIG };

static const lp_key keys[] = {
    {CONFIG, "Properties.Size.X", LP_PIXELS, 0},
    {CONFIG, "Properties.Size.Y", LP_PIXELS + 1, 0},
    {CONFIG, "Properties.Size.Millimeter.X", LP_PANEL_MM, 0},
    {CONFIG, "Properties.Size.Millimeter.Y", LP_PANEL_MM + 1, 0},
    {CONFIG, "Properties.Size.Layers", LP_LAYERS, 0},
    {CONFIG, "Properties.Size.LayerHeight", LP_LAYER_HEIGHT, 0},
    {CONFIG, "Properties.Bottom.Count", LP_BOTTOM_LAYERS, 0},
    {0},
};

static const lp_key folder_keys[] = {
    {CONFIG, "Printer.MirrorX", LP_MIRRORED, 0},
    {CONFIG, "Printer.MirrorY", LP_MIRRORED + 1, 0},
    {CONFIG, "Printer.Height", LP_MACHINE_Z, 0},
    {CONFIG, "Printer.TransitionLayers", LP_TRANSITION_LAYERS, 0},
    {0},
};

static const lp_setting_key exposure_keys[] = {
    {"LightOnTime", LP_EXPOSURE, 0},
    {"LightOffTime", LP_LIGHT_OFF, 0},
    {"LightPWM", LP_PWM, 0},
    {"LiftHeight", LP_LIFT, 0},
    {"LiftSpeed", LP_LIFT_SPEED, 0},
    {"RetractSpeed", LP_RETRACT_SPEED, 0},
    {"WaitTimeBeforeCure", LP_WAIT_BEFORE_CURE, 0},
    {"WaitTimeAfterCure", LP_WAIT_AFTER_CURE, 0},
    {"WaitTimeAfterLift", LP_WAIT_AFTER_LIFT, 0},
    {"LiftHeight2", LP_LIFT2, 0},
    {"LiftSpeed2", LP_LIFT2_SPEED, 0},
    {"RetractHeight2", LP_RETRACT2, 0},
    {"RetractSpeed2", LP_RETRACT2_SPEED, 0},
    {0},
};

#define BLANK_PROPERTIES                                                                           \
    "'Properties': {'Size': {'X': 0, 'Y': 0, 'Millimeter': {'X': 0.0, 'Y': 0.0}, 'Layers': 0,"     \
    "'LayerHeight': 0.0}, 'Exposure': {}, 'Bottom': {'Count': 0}}"

static const char blank_uvj[] = "{" BLANK_PROPERTIES "}";
static const char blank_folder[] =
    "{'Printer': {'Name': '', 'MirrorX': 0, 'MirrorY': 0, 'Height': 0.0, "
    "'TransitionLayers': 0}," BLANK_PROPERTIES "}";

/* Some writers give each layer's underside, and so begin at 0. */
static double z_offset(const json_t *records, double layer_height) {
    return lp_json_number_at(records, "0.Z") == 0 ? layer_height : 0;
}

static void read_header(const json_t *config, lp_stack *stack) {
    lp_settings_read(exposure_keys, lp_json_at(config, "Properties.Exposure"), &stack->normal);
    lp_settings_read(exposure_keys, lp_json_at(config, "Properties.Bottom"), &stack->bottom);
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    lp_stack *stack = &reader->stack;
    const json_t *config = archive->documents[CONFIG].json, *records = lp_json_at(config, "Layers");
    read_header(config, stack);
    size_t count = json_array_size(records);
    if (count && count != stack->layer_count)
        return lp_fail(err, LP_ERR_CORRUPT, "%s lists %zu layers, but there are %u images",
                       archive->document_entries[CONFIG]->name, count, stack->layer_count);
    double offset = z_offset(records, stack->layer_height_mm);
    for (size_t i = 0; i < count; i++) {
        const json_t *record = json_array_get(records, i);
        stack->layers[i].of[LP_Z] = (float)(lp_json_number_at(record, "Z") + offset);
        lp_settings_read(exposure_keys, json_object_get(record, "Exposure"), &stack->layers[i]);
    }
    return LP_OK;
}

typedef struct {
    lp_stack stack; /* without layers */
    double z_offset;
    bool states_all; /* other readers of UVJ take a missing key for 0, not for the header's value */
} header;

static lp_status write_record(const lp_writer *writer, uint32_t index, json_t *record,
                              const void *context, lp_error *err) {
    const header *head = context;
    const lp_settings *settings = &writer->stack.layers[index];
    if ((float)(lp_json_number_at(record, "Z") + head->z_offset) != settings->of[LP_Z])
        LP_TRY(lp_json_put_number(record, "Z", lp_decimal_of(settings->of[LP_Z]) - head->z_offset,
                                  err));
    if (!json_is_object(json_object_get(record, "Exposure")))
        LP_TRY(lp_json_set(record, "Exposure", json_object(), err));
    return lp_settings_write(exposure_keys, json_object_get(record, "Exposure"), settings,
                             head->states_all ? lp_settings_unknown()
                                              : lp_stack_header_settings(&head->stack, index),
                             err);
}

static lp_status write_header(json_t *config, const lp_stack *stack, lp_error *err) {
    LP_TRY(lp_settings_write(exposure_keys, lp_json_at(config, "Properties.Exposure"),
                             &stack->normal, lp_settings_unknown(), err));
    return lp_settings_write(exposure_keys, lp_json_at(config, "Properties.Bottom"), &stack->bottom,
                             lp_settings_unknown(), err);
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    lp_document *config = &out->documents[CONFIG];
    if (out->same_settings)
        return LP_OK;
    header head = {.states_all = out->format == &lp_format_uvj};
    lp_values_to_stack(values, &head.stack);
    if (values->of[LP_FIRST_HEIGHT] == values->of[LP_LAYER_HEIGHT])
        head.z_offset = z_offset(lp_json_at(config->json, "Layers"), values->of[LP_LAYER_HEIGHT]);
    LP_TRY(write_header(config->json, &head.stack, err));
    return lp_archive_write_records(writer, config, "Layers", write_record, &head, err);
}

static bool recognise_uvj(lp_entries *entries) {
    if (!lp_entries_root_at(entries, "config.json"))
        return false;
    for (uint32_t i = 0; i < entries->sorted_count; i++) {
        const char *path = lp_entry_path(entries, entries->sorted[i]);
        if (path && strncmp(path, "slice/", 6) == 0)
            return true;
    }
    return false;
}

static lp_capacity capacity(const lp_writer *writer) {
    (void)writer;
    return (lp_capacity){LP_ALL_BUT_Z, LP_ALL_BUT_Z, LP_ALL_BUT_Z, .ramp = LP_RAMP_NONE};
}

const lp_codec lp_codec_uvj = {
    .name = "uvj",
    .extensions = (const char *const[]){"uvj", NULL},
    .takes_any_screen = true,
    .capacity = capacity,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_uvj = {
    .codec = &lp_codec_uvj,
    .recognise = recognise_uvj,
    .parts = {[CONFIG] = {"config.json", LP_JSON, true, blank_uvj}},
    .keys = {keys},
    .previews = {{"preview/huge.png", 400, 300}, {"preview/tiny.png", 200, 125}},
    .series = {.prefix = "slice/", .suffix = ".png", .digits = 8},
    .find_layers = lp_archive_find_series,
    .read_layers = read_layers,
    .finish = finish,
};

static bool recognise_folder(lp_entries *entries) {
    return !entries->file->is_folder || lp_entries_root_at(entries, "*.png");
}

static lp_status find_in_folder(lp_reader *reader, lp_archive *archive, lp_error *err) {
    const lp_entry *lone = archive->entries.list;
    if (!reader->file.is_folder)
        return lp_buffer_append(&archive->images, &lone, sizeof(lp_entry *), err);
    strcpy(archive->series.prefix, "/"); /* which no file has: the commonest prefix is taken */
    return lp_archive_find_series(reader, archive, err);
}

/* Bare images have no container to keep. */
static bool has_settings(const lp_reader *reader, const char *extension) {
    (void)extension;
    return ((const lp_archive *)reader->state)->documents[CONFIG].present;
}

const lp_codec lp_codec_png_folder = {
    .name = "png",
    .extensions = (const char *const[]){"", NULL},
    .takes_any_screen = true,
    .keeps_unknowns = true,
    .serves = has_settings,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_png_folder = {
    .codec = &lp_codec_png_folder,
    .recognise = recognise_folder,
    .parts = {[CONFIG] = {"layerpipe.json", LP_JSON, false, blank_folder}},
    .keys = {keys, folder_keys},
    .machine = {CONFIG, "Printer.Name"},
    .series = {.suffix = ".png", .digits = 5},
    .find_layers = find_in_folder,
    .read_layers = read_layers,
    .finish = finish,
};
