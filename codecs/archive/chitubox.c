/* Chitubox's zip: a G-code program and its images. A zip of numbered PNGs alone is read as one
 * with no program. */
#include <math.h>
#include <stdio.h>

#include "codecs/archive/programs.h"
#include "engine/context.h"
#include "engine/io/unsupported.h"

enum { PROGRAM };

const lp_key lp_chitubox_keys[] = {
    {PROGRAM, "resolutionX", LP_PIXELS, 0},
    {PROGRAM, "resolutionY", LP_PIXELS + 1, 0},
    {PROGRAM, "machineX", LP_PANEL_MM, 0},
    {PROGRAM, "machineY", LP_PANEL_MM + 1, 0},
    {PROGRAM, "machineZ", LP_MACHINE_Z, 0},
    {PROGRAM, "mirror", LP_MIRROR_IMAGE, 0},
    {PROGRAM, "layerHeight", LP_LAYER_HEIGHT, 0},
    {PROGRAM, "totalLayer", LP_LAYERS, 0},
    {PROGRAM, "bottomLayerCount", LP_BOTTOM_LAYERS, 0},
    {PROGRAM, "bottomLayCount", LP_BOTTOM_LAYERS, 0},
    {PROGRAM, "normalExposureTime", LP_NORMAL + LP_EXPOSURE, 0},
    {PROGRAM, "bottomLayerExposureTime", LP_BOTTOM + LP_EXPOSURE, 0},
    {PROGRAM, "bottomLayExposureTime", LP_BOTTOM + LP_EXPOSURE, 0},
    {PROGRAM, "normalLayerLiftHeight", LP_NORMAL + LP_LIFT, 0},
    {PROGRAM, "bottomLayerLiftHeight", LP_BOTTOM + LP_LIFT, 0},
    {PROGRAM, "normalLayerLiftSpeed", LP_NORMAL + LP_LIFT_SPEED, 0},
    {PROGRAM, "bottomLayerLiftSpeed", LP_BOTTOM + LP_LIFT_SPEED, 0},
    {PROGRAM, "normalDropSpeed", LP_NORMAL + LP_RETRACT_SPEED, 0},
    /* Programs spend this time at rest, just before the exposure. */
    {PROGRAM, "lightOffTime", LP_NORMAL + LP_WAIT_BEFORE_CURE, 0},
    {PROGRAM, "bottomLightOffTime", LP_BOTTOM + LP_WAIT_BEFORE_CURE, 0},
    {PROGRAM, "estimatedPrintTime", LP_PRINT_TIME, 0},
    {PROGRAM, "volume", LP_VOLUME_ML, 0},
    {PROGRAM, "weight", LP_WEIGHT, 0},
    {PROGRAM, "price", LP_PRICE, 0},
    {0},
};

/* Its one block is the pattern for every layer. */
static const char blank_program[] =
    ";fileName:job\n;machineType:default\n;estimatedPrintTime:0\n;volume:0\n;resin:normal\n"
    ";weight:0\n;price:0\n;layerHeight:0\n;resolutionX:0\n;resolutionY:0\n;machineX:0\n"
    ";machineY:0\n;machineZ:0\n;projectType:Normal\n;normalExposureTime:0\n"
    ";bottomLayExposureTime:0\n;bottomLayerExposureTime:0\n;normalDropSpeed:0\n"
    ";normalLayerLiftHeight:0\n;zSlowUpDistance:0\n;normalLayerLiftSpeed:0\n;bottomLayCount:0\n"
    ";bottomLayerCount:0\n;mirror:0\n;totalLayer:0\n;bottomLayerLiftHeight:0\n"
    ";bottomLayerLiftSpeed:0\n;bottomLightOffTime:0\n;lightOffTime:0\n\n"
    ";START_GCODE_BEGIN\nG21\nG90\nM106 S0\nG28 Z0\n;START_GCODE_END\n\n"
    ";LAYER_START:0\n;currPos:0\nM6054 \"1.png\"\nG0 Z0\nM106 S255\nG4 P0\nM106 S0\n;LAYER_END\n\n"
    ";END_GCODE_BEGIN\nM106 S0\nG91\nG1 Z10 F60\nG90\nM18\n;END_GCODE_END\n";

/* Other formats are zips with PNGs in them too, and must not pass for bare layers. */
static bool recognise(lp_entries *entries) {
    return lp_entries_root_at(entries, "run.gcode") ||
           (!lp_is_unsupported(entries->file->path) && lp_entries_root_at(entries, "*.png"));
}

static lp_status find_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    LP_TRY(lp_archive_parse_program(&archive->program, archive->documents, err));
    const lp_program *program = &archive->program;
    if (!program->shows_images)
        return lp_archive_find_series(reader, archive, err);
    for (uint32_t i = 0; i < program->block_count; i++) {
        const lp_line *line = &program->lines[program->blocks[i].image];
        if (!isnan(line->value))
            return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its image is numbered, not named", i);
        char name[LP_NAME_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)(line->value_end - line->value_start),
                 program->text + line->value_start);
        LP_TRY(lp_archive_add_image(archive, name, err));
    }
    return LP_OK;
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    (void)err;
    if (archive->program.shows_images)
        lp_program_read_layers(&archive->program, &reader->stack);
    if (!archive->documents[PROGRAM].present)
        lp_warn(reader->ctx, "%s: the zip holds images but no print settings", reader->file.path);
    return LP_OK;
}

static lp_status begin(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    const lp_known *mirror = writer->stack.mirror;
    if (out->base || !mirror[0] || !mirror[1] || mirror[0] == mirror[1])
        return LP_OK;
    return lp_document_set_text(&out->documents[PROGRAM], "projectType", "LCD_mirror", err);
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    (void)out;
    return lp_program_update(writer, values, LP_DIALECT_CHITUBOX, err);
}

const lp_codec lp_codec_chitubox_zip = {
    .name = "chitubox-zip",
    .extensions = (const char *const[]){"zip", NULL},
    .takes_any_screen = true,
    .capacity = lp_program_capacity,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_chitubox_zip = {
    .codec = &lp_codec_chitubox_zip,
    .recognise = recognise,
    .parts = {[PROGRAM] = {"run.gcode", LP_COMMENTS, false, blank_program}},
    .keys = {lp_chitubox_keys},
    .machine = {PROGRAM, "machineType"},
    .previews = {{"preview.png", 400, 300}, {"preview_cropping.png", 200, 150}},
    .series = {.suffix = ".png", .first = 1, .digits = 1},
    .find_layers = find_layers,
    .read_layers = read_layers,
    .begin = begin,
    .finish = finish,
};
