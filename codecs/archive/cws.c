/* CWS, for Nova3D's printers and for Creation Workshop hosts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codecs/archive/programs.h"
#include "engine/context.h"

enum { PROGRAM, CONF, MANIFEST };

static const lp_key keys[] = {
    {CONF, "xres", LP_PIXELS, 0},
    {CONF, "yres", LP_PIXELS + 1, 0},
    {CONF, "xppm", LP_PIXELS_PER_MM, 0},
    {CONF, "yppm", LP_PIXELS_PER_MM + 1, 0},
    {CONF, "thickness", LP_LAYER_HEIGHT, 0},
    {CONF, "layers_num", LP_LAYERS, 0},
    {CONF, "head_layers_num", LP_BOTTOM_LAYERS, 0},
    {CONF, "layers_expo_ms", LP_NORMAL + LP_EXPOSURE, 1000},
    {CONF, "head_layers_expo_ms", LP_BOTTOM + LP_EXPOSURE, 1000},
    {CONF, "wait_before_expo_ms", LP_NORMAL + LP_WAIT_BEFORE_CURE, 1000},
    {CONF, "lift_distance", LP_NORMAL + LP_LIFT, 0},
    {CONF, "lift_up_speed", LP_NORMAL + LP_LIFT_SPEED, 0},
    {PROGRAM, "X Resolution", LP_PIXELS, 0},
    {PROGRAM, "Y Resolution", LP_PIXELS + 1, 0},
    {PROGRAM, "Pix per mm X", LP_PIXELS_PER_MM, 0},
    {PROGRAM, "Pix per mm Y", LP_PIXELS_PER_MM + 1, 0},
    {PROGRAM, "Platform X Size", LP_PANEL_MM, 0},
    {PROGRAM, "Platform Y Size", LP_PANEL_MM + 1, 0},
    {PROGRAM, "Platform Z Size", LP_MACHINE_Z, 0},
    {PROGRAM, "Layer Thickness", LP_LAYER_HEIGHT, 0},
    {PROGRAM, "Number of Slices", LP_LAYERS, 0},
    {PROGRAM, "Number of Bottom Layers", LP_BOTTOM_LAYERS, 0},
    {PROGRAM, "Layer Time", LP_NORMAL + LP_EXPOSURE, 1000},
    {PROGRAM, "Bottom Layers Time", LP_BOTTOM + LP_EXPOSURE, 1000},
    {PROGRAM, "Lift Distance", LP_NORMAL + LP_LIFT, 0},
    {PROGRAM, "Z Lift Feed Rate", LP_NORMAL + LP_LIFT_SPEED, 0},
    {PROGRAM, "Z Bottom Lift Feed Rate", LP_BOTTOM + LP_LIFT_SPEED, 0},
    {PROGRAM, "Z Lift Retract Rate", LP_NORMAL + LP_RETRACT_SPEED, 0},
    {CONF, "lift_down_speed", LP_NORMAL + LP_RETRACT_SPEED, 0},
    {0},
};

/* Its one block is the pattern for every layer. The rates are in mm/min, whatever hosts label. */
static const char blank_program[] =
    "; layerpipe\n;(Pix per mm X = 0 )\n;(Pix per mm Y = 0 )\n;(X Resolution = 0 )\n"
    ";(Y Resolution = 0 )\n;(Layer Thickness = 0 mm )\n;(Layer Time = 0 ms )\n"
    ";(Bottom Layers Time = 0 ms )\n;(Number of Bottom Layers = 0 )\n;(Lift Distance = 0 mm )\n"
    ";(Z Lift Feed Rate = 0 mm/s )\n;(Z Bottom Lift Feed Rate = 0 mm/s )\n"
    ";(Z Lift Retract Rate = 0 mm/s )\n;Number of Slices = 0\n;(Platform X Size = 0mm )\n"
    ";(Platform Y Size = 0mm )\n;(Platform Z Size = 0mm )\n\n"
    "G28\nG21\nG91\nM17\n;<Slice> Blank\nM106 S0\n\n"
    ";<Slice> 0\nM106 S255\n;<Delay> 0\nM106 S0\n;<Slice> Blank\n"
    "M18\nM106 S0\nG1 Z10 F60\n;<Completed>\n";

static const char blank_conf[] =
    "# layerpipe\n# conf version 1.0\n\nxppm = 0\nyppm = 0\nxres = 0\nyres = 0\nthickness = 0\n"
    "layers_num = 0\nhead_layers_num = 0\nlayers_expo_ms = 0\nhead_layers_expo_ms = 0\n"
    "wait_before_expo_ms = 0\nlift_distance = 0\nlift_up_speed = 0\nlift_down_speed = 0\n"
    "lift_when_finished = 10\n";

static const char blank_manifest[] =
    "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<manifest FileVersion=\"1\">\n  <Slices>\n"
    "  </Slices>\n  <GCode>\n    <name>layer.gcode</name>\n  </GCode>\n</manifest>\n";

static bool recognise(lp_entries *entries) {
    return lp_entries_root_at(entries, "slice.conf") || lp_entries_root_at(entries, "manifest.xml");
}

/* The program shows images by their place among the numbered ones. */
static lp_status follow_program(lp_archive *archive, const lp_buffer *numbered, lp_error *err) {
    const lp_program *program = &archive->program;
    const lp_entry *const *images = (const lp_entry *const *)numbered->data;
    size_t count = numbered->size / sizeof(lp_entry *);
    if (!program->shows_images)
        return lp_fail(err, LP_ERR_CORRUPT, "its program shows no image");
    for (uint32_t i = 0; i < program->block_count; i++) {
        double place = program->lines[program->blocks[i].image].value;
        if (isnan(place))
            return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its image is named, not numbered", i);
        if (place < 0 || place >= (double)count)
            return lp_fail(err, LP_ERR_CORRUPT, "layer %u: its image, number %.0f, is missing", i,
                           place);
        LP_TRY(lp_buffer_append(&archive->images, &images[(size_t)place], sizeof(lp_entry *), err));
    }
    return LP_OK;
}

static lp_status find_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    const char *stem = archive->document_entries[PROGRAM]->name + archive->entries.root_length;
    snprintf(archive->series.prefix, sizeof archive->series.prefix, "%.*s",
             (int)(strlen(stem) - strlen(".gcode")), stem);
    archive->stated.of[LP_LAYERS] = NAN; /* the program says which images there must be */
    LP_TRY(lp_archive_find_series(reader, archive, err));
    LP_TRY(lp_archive_parse_program(&archive->program, archive->documents, err));
    lp_buffer numbered = archive->images;
    archive->images = (lp_buffer){0};
    lp_status status = follow_program(archive, &numbered, err);
    lp_buffer_release(&numbered);
    return status;
}

/* The sum of the differences between neighbouring columns of the middle layer. */
static lp_status roughness(lp_reader *reader, uint64_t *sum, lp_error *err) {
    lp_buffer buffers[LP_SCRATCH_COUNT + 1];
    lp_buffers_start(buffers, LP_COUNT(buffers), reader->ctx->pool);
    lp_status status =
        lp_archive_decode(reader, reader->stack.layer_count / 2, &buffers[1], &buffers[0], err);
    const lp_layer *layer = lp_layer_in(&buffers[0]);
    for (uint32_t y = 0; status == LP_OK && y < layer->height; y++)
        for (const lp_run *run = lp_layer_row(layer, y) + 1; run < lp_layer_row(layer, y + 1);
             run++)
            *sum += (uint64_t)abs((int)lp_run_grey(run[0]) - (int)lp_run_grey(run[-1]));
    lp_buffers_release(buffers, LP_COUNT(buffers));
    return status == LP_ERR_MEMORY ? status : LP_OK; /* damage is reported when its turn comes */
}

/* Most writers put the left column in blue, but some in red. The wrong order combs two upright
 * edges in three, so that on a real layer it is about twice as rough. */
static lp_status choose_packing(lp_reader *reader, lp_archive *archive, lp_error *err) {
    enum { ENOUGH_EDGES = 200 };
    uint64_t blue_first = 0, red_first = 0;
    LP_TRY(roughness(reader, &blue_first, err));
    archive->layout.packing = LP_PNG_PACKED_RGB;
    LP_TRY(roughness(reader, &red_first, err));
    if (red_first < 255 * ENOUGH_EDGES || 3 * red_first > 2 * blue_first)
        archive->layout.packing = LP_PNG_PACKED_BGR;
    return LP_OK;
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    lp_stack *stack = &reader->stack;
    lp_program_read_layers(&archive->program, stack);
    if (archive->documents[MANIFEST].present)
        snprintf(stack->format, sizeof stack->format, "cws-xml%s",
                 archive->layout.packing ? "-packed" : "");
    return archive->layout.packing ? choose_packing(reader, archive, err) : LP_OK;
}

static lp_status begin(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    if (out->base)
        return LP_OK;
    if (lp_archive_asks_for(writer, "packed", ".rgb.cws"))
        out->layout = (lp_png_layout){.channels = 3, .packing = LP_PNG_PACKED_BGR};
    if (!lp_archive_asks_for(writer, "xml", ".xml.cws"))
        return LP_OK;
    out->layout.channels = 4; /* these hosts print a grey image four times, side by side */
    out->documents[CONF].present = false;
    return lp_document_start(&out->documents[MANIFEST], blank_manifest, err);
}

static lp_status put_slice(lp_buffer *list, const char *name, lp_error *err) {
    LP_TRY(lp_append_text(list, err, "\n    <Slice>\n      <name>"));
    for (; *name; name++)
        LP_TRY(strchr("<>&", *name) ? lp_append_text(list, err, "&#%d;", *name)
                                    : lp_buffer_append(list, name, 1, err));
    return lp_append_text(list, err, "</name>\n    </Slice>");
}

static lp_status list_slices(lp_archive_writer *out, uint32_t count, lp_error *err) {
    lp_document *manifest = &out->documents[MANIFEST];
    const char *start = strstr((const char *)manifest->text.data, "<Slices>");
    const char *end = start ? strstr(start += strlen("<Slices>"), "</Slices>") : NULL;
    if (!end)
        return LP_OK;
    lp_buffer list = {0};
    lp_status status = LP_OK;
    for (uint32_t i = 0; status == LP_OK && i < count; i++) {
        char name[LP_NAME_BYTES];
        lp_series_name(&out->series, i, name);
        status = put_slice(&list, name, err);
    }
    if (status == LP_OK)
        status = lp_buffer_append(&list, "\n  ", sizeof "\n  ", err);
    if (status == LP_OK)
        status = lp_document_replace(manifest, (lp_bytes){start, (size_t)(end - start)},
                                     (const char *)list.data, err);
    lp_buffer_release(&list);
    return status;
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    if (!out->documents[MANIFEST].present)
        return lp_program_update(writer, values, LP_DIALECT_NOVA, err);
    LP_TRY(lp_program_update(writer, values, LP_DIALECT_WORKSHOP, err));
    if (!out->same_layers)
        return list_slices(out, writer->stack.layer_count, err);
    return out->documents[PROGRAM].changed && !out->same_pixels
               ? list_slices(out, out->next_place, err)
               : LP_OK;
}

const lp_codec lp_codec_cws = {
    .name = "cws",
    .extensions = (const char *const[]){"cws", NULL},
    .takes_any_screen = true,
    .capacity = lp_program_capacity,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_cws = {
    .codec = &lp_codec_cws,
    .recognise = recognise,
    .parts = {[PROGRAM] = {"*.gcode", LP_COMMENTS, true, blank_program},
              [CONF] = {"slice.conf", LP_INI, false, blank_conf},
              [MANIFEST] = {"manifest.xml", LP_INI, false, NULL}},
    .keys = {keys, lp_chitubox_keys},
    .previews = {{"preview.png", 0, 0}, {"preview_cropping.png", 0, 0}},
    .series = {.prefix = "layer", .suffix = ".png", .digits = 4},
    .packing = LP_PNG_PACKED_BGR,
    .find_layers = find_layers,
    .read_layers = read_layers,
    .begin = begin,
    .finish = finish,
};
