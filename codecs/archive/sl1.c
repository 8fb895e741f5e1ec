/* Prusa's SL1, SL1S and M1. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "codecs/archive/archive.h"
#include "engine/base/text.h"
#include "engine/context.h"

/* Firmware prefers config.json to config.ini, and ignores the slicer's profile. */
enum { JSON, CONFIG, PROFILE };
enum { FADE = LP_OWN, FAST, SLOW };
enum { LONGEST_FADE = 200 };
#define TRANSITION_NOTE "TransitionLayerCount"

#define JOB_KEYS(document)                                                                         \
    {document, "layerHeight", LP_LAYER_HEIGHT, 0}, {document, "numFade", FADE, 0},                 \
        {document, "expTime", LP_NORMAL + LP_EXPOSURE, 0},                                         \
        {document, "expTimeFirst", LP_BOTTOM + LP_EXPOSURE, 0}, {document, "numFast", FAST, 0},    \
        {document, "numSlow", SLOW, 0}, {document, "usedMaterial", LP_VOLUME_ML, 0}, {             \
        document, "printTime", LP_PRINT_TIME, 0                                                    \
    }

static const lp_key keys[] = {
    JOB_KEYS(JSON),
    JOB_KEYS(CONFIG),
    {PROFILE, "display_pixels_x", LP_PIXELS, 0},
    {PROFILE, "display_pixels_y", LP_PIXELS + 1, 0},
    {PROFILE, "display_width", LP_PANEL_MM, 0},
    {PROFILE, "display_height", LP_PANEL_MM + 1, 0},
    {PROFILE, "display_mirror_x", LP_MIRRORED, 0},
    {PROFILE, "display_mirror_y", LP_MIRRORED + 1, 0},
    {PROFILE, "max_print_height", LP_MACHINE_Z, 0},
    {PROFILE, "layer_height", LP_LAYER_HEIGHT, 0},
    {PROFILE, "initial_layer_height", LP_FIRST_HEIGHT, 0},
    {PROFILE, "exposure_time", LP_NORMAL + LP_EXPOSURE, 0},
    {PROFILE, "initial_exposure_time", LP_BOTTOM + LP_EXPOSURE, 0},
    {PROFILE, "faded_layers", FADE, 0},
    {0},
};

static const char blank_config[] =
    "action = print\nexpTime = 0\nexpTimeFirst = 0\nexpUserProfile = 0\nhollow = 0\njobDir = job\n"
    "layerHeight = 0\nmaterialName = unknown\nnumFade = 2\nnumFast = 0\nnumSlow = 0\n"
    "printProfile = unknown\nprintTime = 0\nprinterModel = SL1\nprinterProfile = unknown\n"
    "printerVariant = default\nprusaSlicerVersion = layerpipe\nusedMaterial = 0\n";

static const char blank_profile[] =
    "display_height = 0\ndisplay_mirror_x = 0\ndisplay_mirror_y = 0\n"
    "display_orientation = landscape\ndisplay_pixels_x = 0\ndisplay_pixels_y = 0\n"
    "display_width = 0\nexposure_time = 0\nfaded_layers = 2\ngamma_correction = 1\n"
    "initial_exposure_time = 0\ninitial_layer_height = 0\nlayer_height = 0\nmaterial_notes = \n"
    "max_print_height = 0\nprinter_model = SL1\nprinter_notes = \nprinter_technology = SLA\n";

static bool recognise(lp_entries *entries) {
    return lp_entries_root_at(entries, "config.ini");
}

static lp_bytes job_text(const lp_archive *archive, const char *key) {
    lp_bytes text = lp_document_text(&archive->documents[JSON], key);
    return text.data ? text : lp_document_text(&archive->documents[CONFIG], key);
}

/* Profiles for other makers' printers give their settings in the notes, as LiftHeight_6. Returns
 * what follows the underscore, or NULL. */
static const char *find_note(const lp_document *profile, const char *stage, const char *name) {
    static const char *const places[] = {"material_notes", "printer_notes"};
    char word[48];
    size_t length = (size_t)snprintf(word, sizeof word, "\\n%s%s_", stage, name);
    for (size_t i = 0; i < LP_COUNT(places); i++) {
        lp_bytes notes = lp_document_text(profile, places[i]);
        if (notes.size >= length - 2 && memcmp(notes.data, word + 2, length - 2) == 0)
            return (const char *)notes.data + length - 2;
        const char *found = notes.data ? memmem(notes.data, notes.size, word, length) : NULL;
        if (found)
            return found + length;
    }
    return NULL;
}

static double noted(const lp_document *profile, const char *stage, const char *name) {
    const char *text = find_note(profile, stage, name);
    double value = NAN;
    if (text)
        lp_read_decimal(text, &value);
    return value;
}

static const lp_setting_key notes[] = {
    {"LightOffDelay", LP_LIGHT_OFF, 0},
    {"WaitTimeBeforeCure", LP_WAIT_BEFORE_CURE, 0},
    {"WaitTimeAfterCure", LP_WAIT_AFTER_CURE, 0},
    {"WaitTimeAfterLift", LP_WAIT_AFTER_LIFT, 0},
    {"LiftHeight", LP_LIFT, 0},
    {"LiftSpeed", LP_LIFT_SPEED, 0},
    {"LiftHeight2", LP_LIFT2, 0},
    {"LiftSpeed2", LP_LIFT2_SPEED, 0},
    {"RetractSpeed", LP_RETRACT_SPEED, 0},
    {"RetractHeight2", LP_RETRACT2, 0},
    {"RetractSpeed2", LP_RETRACT2_SPEED, 0},
    {"LightPWM", LP_PWM, 0},
};

static void read_notes(const lp_document *profile, double *of) {
    for (size_t i = 0; i < LP_COUNT(notes); i++) {
        of[LP_NORMAL + notes[i].setting] = noted(profile, "", notes[i].key);
        of[LP_BOTTOM + notes[i].setting] = noted(profile, "Bottom", notes[i].key);
    }
}

static void warn_of_no_height(const lp_reader *reader, const lp_archive *archive) {
    for (const lp_key *key = keys; key->key; key++)
        if (key->quantity == LP_LAYER_HEIGHT &&
            lp_document_number(&archive->documents[key->document], key->key) == 0)
            lp_warn(reader->ctx, "%s: %s gives a layer height of 0; %g mm is used",
                    reader->file.path, archive->document_entries[key->document]->name,
                    archive->stated.of[LP_LAYER_HEIGHT]);
}

/* Such a profile names the format to convert to, or gives the lift that a Prusa does not have. */
static bool is_for_another_printer(const lp_document *profile) {
    const char *format = find_note(profile, "", "FILEFORMAT");
    return format ? strncmp(format, "SL1", 3) != 0 : find_note(profile, "", "LiftHeight") != NULL;
}

/* On a Prusa, exposure falls in a line from layer 0 to the last of the fade: one bottom layer, and
 * a ramp. In a profile for another printer, the fade counts the bottom layers. */
static lp_status find_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    double *of = archive->stated.of;
    const lp_document *profile = &archive->documents[PROFILE];
    bool is_foreign = reader->stack.names_stand_in = is_for_another_printer(profile);
    of[LP_BOTTOM_LAYERS] = is_foreign ? of[FADE] : 1;
    of[LP_TRANSITION_LAYERS] = is_foreign ? noted(profile, "", TRANSITION_NOTE) : of[FADE] - 2;
    of[LP_LAYERS] = of[FAST] + of[SLOW];
    read_notes(profile, of);
    warn_of_no_height(reader, archive);
    archive->transposed = lp_document_says(profile, "display_orientation", "portrait");
    if (archive->transposed)
        lp_values_transpose(&archive->stated);
    lp_bytes prefix = job_text(archive, "jobDir");
    if (prefix.data)
        snprintf(archive->series.prefix, sizeof archive->series.prefix, "%.*s",
                 (int)LP_MIN(prefix.size, LP_NAME_BYTES), (const char *)prefix.data);
    return lp_archive_find_series(reader, archive, err);
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    (void)err;
    lp_stack *stack = &reader->stack;
    /* A file must name some model, and a slicer that is set up for any other screen says SL1. */
    stack->names_stand_in |=
        strcmp(stack->machine, "SL1") == 0 && (LP_MIN(stack->width, stack->height) != 1440 ||
                                               LP_MAX(stack->width, stack->height) != 2560);
    double first = archive->stated.of[LP_FIRST_HEIGHT];
    for (uint32_t i = 0; first > 0 && i < stack->layer_count; i++)
        stack->layers[i].of[LP_Z] = (float)(first + i * stack->layer_height_mm);
    return LP_OK;
}

static const char *model_of(const char *extension) {
    return strcmp(extension, "sl1s") == 0 ? "SL1S" : strcmp(extension, "m1") == 0 ? "M1" : "SL1";
}

/* Firmware refuses a job for another model. */
static bool serves(const lp_reader *reader, const char *extension) {
    const char *model = *reader->stack.machine ? reader->stack.machine : "SL1";
    return strcmp(model, model_of(extension)) == 0;
}

static lp_status begin(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    if (out->base)
        return LP_OK;
    snprintf(writer->stack.machine, sizeof writer->stack.machine, "%s",
             model_of(writer->extension));
    return lp_document_set_text(&out->documents[PROFILE], "printer_model", writer->stack.machine,
                                err);
}

static const lp_document *foreign_profile(const lp_writer *writer) {
    const lp_archive *base = writer->base ? writer->base->state : NULL;
    return base && is_for_another_printer(&base->documents[PROFILE]) ? &base->documents[PROFILE]
                                                                     : NULL;
}

static lp_capacity capacity(const lp_writer *writer) {
    const lp_document *profile = foreign_profile(writer);
    lp_capacity can = {LP_SETTING(LP_EXPOSURE), LP_SETTING(LP_EXPOSURE), .ramp = LP_RAMP_FADE};
    if (!profile)
        return can;
    can.ramp = find_note(profile, "", TRANSITION_NOTE) ? LP_RAMP_COUNTED : LP_RAMP_NONE;
    for (size_t i = 0; i < LP_COUNT(notes); i++) {
        can.header |= find_note(profile, "", notes[i].key) ? LP_SETTING(notes[i].setting) : 0;
        can.bottom |= find_note(profile, "Bottom", notes[i].key) ? LP_SETTING(notes[i].setting) : 0;
    }
    return can;
}

static lp_status write_note(lp_document *profile, const char *stage, const char *name, double value,
                            lp_error *err) {
    const char *text = find_note(profile, stage, name);
    double old;
    size_t length = text ? lp_read_decimal(text, &old) : 0;
    if (!length || isnan(value) || (float)old == (float)value)
        return LP_OK;
    char number[32];
    lp_text_print(number, sizeof number, "%.10g", value);
    return lp_document_replace(profile, (lp_bytes){text, length}, number, err);
}

static lp_status write_notes(lp_document *profile, const double *of, lp_error *err) {
    for (size_t i = 0; i < LP_COUNT(notes); i++) {
        LP_TRY(write_note(profile, "", notes[i].key, of[LP_NORMAL + notes[i].setting], err));
        LP_TRY(write_note(profile, "Bottom", notes[i].key, of[LP_BOTTOM + notes[i].setting], err));
    }
    return write_note(profile, "", TRANSITION_NOTE, of[LP_TRANSITION_LAYERS], err);
}

static void describe(const lp_writer *writer, const lp_stack *stack, lp_values *values) {
    uint32_t fade = stack->bottom_layers + stack->transition_layers + 1;
    values->of[FADE] =
        foreign_profile(writer) ? stack->bottom_layers : LP_CLAMP(fade, 2, LONGEST_FADE);
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    if (foreign_profile(writer))
        LP_TRY(write_notes(&out->documents[PROFILE], values->of, err));
    if (out->same_layers)
        return LP_OK;
    double slow = lp_writer_patches(writer) ? fmax(out->base->stated.of[SLOW], 0) : 0;
    values->of[SLOW] = fmin(slow, writer->stack.layer_count);
    values->of[FAST] = writer->stack.layer_count - values->of[SLOW];
    return LP_OK;
}

const lp_codec lp_codec_sl1 = {
    .name = "sl1",
    .extensions = (const char *const[]){"sl1", "sl1s", "m1", NULL},
    .sniff = lp_archive_sniff,
    .serves = serves,
    .takes_any_screen = true,
    .capacity = capacity,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_sl1 = {
    .codec = &lp_codec_sl1,
    .recognise = recognise,
    .parts = {[JSON] = {"config.json", LP_JSON, false, NULL},
              [CONFIG] = {"config.ini", LP_INI, true, blank_config},
              [PROFILE] = {"prusaslicer.ini", LP_INI, false, blank_profile}},
    .keys = {keys},
    .machine = {CONFIG, "printerModel"},
    .software = {CONFIG, "prusaSlicerVersion"},
    .previews = {{"thumbnail/thumbnail800x480.png", 800, 480},
                 {"thumbnail/thumbnail400x400.png", 400, 400}},
    .series = {.prefix = "job", .suffix = ".png", .digits = 5},
    .find_layers = find_layers,
    .read_layers = read_layers,
    .begin = begin,
    .describe = describe,
    .finish = finish,
};
