/* NanoDLP's exported plates. */
#include <math.h>
#include <string.h>

#include "codecs/archive/archive.h"

/* NanoDLP calls the panel's entry options.json, and other programs slicer.json. */
enum { META, PLATE, OPTIONS, SLICER, OVERRIDE, PROFILE, INFO };

/* clang-format off */
#define PANEL_KEYS(panel)                          \
    {panel, "PWidth", LP_PIXELS, 0},               \
    {panel, "PHeight", LP_PIXELS + 1, 0},          \
    {panel, "XOffset", LP_HALF_PIXELS, 0},         \
    {panel, "YOffset", LP_HALF_PIXELS + 1, 0},     \
    {panel, "XPixelSize", LP_PIXEL_MM, 0},         \
    {panel, "YPixelSize", LP_PIXEL_MM + 1, 0},     \
    {panel, "XRes", LP_PIXEL_MM, 1000},            \
    {panel, "YRes", LP_PIXEL_MM + 1, 1000},        \
    {panel, "Thickness", LP_LAYER_HEIGHT, 1000},   \
    {panel, "ImageMirror", LP_MIRROR_IMAGE, 0},    \
    {panel, "LayerCount", LP_LAYERS, 0},           \
    {panel, "Boundary.XMin", LP_LOW_MM, 0},        \
    {panel, "Boundary.YMin", LP_LOW_MM + 1, 0},    \
    {panel, "Boundary.XMax", LP_HIGH_MM, 0},       \
    {panel, "Boundary.YMax", LP_HIGH_MM + 1, 0},   \
    {panel, "Boundary.ZMax", LP_TOP_Z, 0}

/* "Support" means the bottom layers. */
#define SUPPORT_KEYS(document)                     \
    {document, "SupportLayerNumber", LP_BOTTOM_LAYERS, 0}, \
    {document, "SupportDepth", LP_LAYER_HEIGHT, 1000}

#define SETTING_KEYS(profile, key, setting)        \
    {profile, key, LP_NORMAL + (setting), 0},      \
    {profile, "Support" key, LP_BOTTOM + (setting), 0}

#define PROFILE_KEYS(profile)                                      \
    {profile, "Depth", LP_LAYER_HEIGHT, 1000},                     \
    {profile, "TransitionalLayer", LP_TRANSITION_LAYERS, 0},       \
    SETTING_KEYS(profile, "CureTime", LP_EXPOSURE),                \
    SETTING_KEYS(profile, "WaitHeight", LP_LIFT),                  \
    SETTING_KEYS(profile, "WaitBeforePrint", LP_WAIT_BEFORE_CURE), \
    SETTING_KEYS(profile, "WaitAfterPrint", LP_WAIT_AFTER_CURE),   \
    SETTING_KEYS(profile, "TopWait", LP_WAIT_AFTER_LIFT)
/* clang-format on */

static const lp_key keys[] = {
    {PLATE, "LayersCount", LP_LAYERS, 0},
    {PLATE, "TotalSolidArea", LP_VOLUME_ML, 0},
    {PLATE, "PrintEst", LP_PRINT_TIME, 0},
    {PLATE, "XMin", LP_LOW_MM, 0},
    {PLATE, "YMin", LP_LOW_MM + 1, 0},
    {PLATE, "XMax", LP_HIGH_MM, 0},
    {PLATE, "YMax", LP_HIGH_MM + 1, 0},
    {PLATE, "ZMax", LP_TOP_Z, 0},
    PANEL_KEYS(OPTIONS),
    PANEL_KEYS(SLICER),
    PROFILE_KEYS(OVERRIDE),
    PROFILE_KEYS(PROFILE),
    SUPPORT_KEYS(OVERRIDE),
    SUPPORT_KEYS(PROFILE),
    SUPPORT_KEYS(OPTIONS),
    SUPPORT_KEYS(SLICER),
    {0},
};

static const char blank_meta[] =
    "{'FormatVersion': 2, 'Distro': 'generic', 'Program': 'layerpipe',"
    "'Version': '" LP_VERSION "', 'OS': '', 'Arch': '', 'Profile': false}";

static const char blank_plate[] =
    "{'LayersCount': 0, 'TotalSolidArea': 0, 'PrintEst': 0, 'Processed': true, 'XMin': 0,"
    "'XMax': 0, 'YMin': 0, 'YMax': 0, 'ZMin': 0, 'ZMax': 0}";

static const char blank_panel[] =
    "{'PWidth': 0, 'PHeight': 0, 'XOffset': 0, 'YOffset': 0, 'XPixelSize': 0, 'YPixelSize': 0,"
    "'XRes': 0, 'YRes': 0, 'Thickness': 0, 'SupportDepth': 0, 'SupportLayerNumber': 0,"
    "'LayerCount': 0, 'ImageMirror': 0, 'DisplayController': 1, 'FillColor': '#ffffff',"
    "'BlankColor': '#000000'}";

static const char blank_profile[] =
    "{'Title': 'layerpipe', 'Depth': 0, 'SupportDepth': 0, 'SupportLayerNumber': 0,"
    "'TransitionalLayer': 0, 'CureTime': 0, 'SupportCureTime': 0, 'WaitHeight': 0,"
    "'SupportWaitHeight': 0, 'WaitBeforePrint': 0, 'SupportWaitBeforePrint': 0,"
    "'WaitAfterPrint': 0, 'SupportWaitAfterPrint': 0, 'TopWait': 0, 'SupportTopWait': 0}";

static bool recognise(lp_entries *entries) {
    return lp_entries_root_at(entries, "plate.json") || lp_entries_root_at(entries, "meta.json");
}

/* For some panels, one sample stands for two columns. */
static uint32_t columns_per_sample(const lp_archive *archive) {
    return archive && 2.0 * archive->layout.width == archive->stated.of[LP_PIXELS] ? 2 : 1;
}

static lp_status read_layers(lp_reader *reader, lp_archive *archive, lp_error *err) {
    (void)err;
    reader->stack.pixel_mm[0] *= columns_per_sample(archive);
    return LP_OK;
}

static lp_capacity capacity(const lp_writer *writer) {
    (void)writer;
    return lp_keys_capacity(keys);
}

static lp_status begin(lp_writer *writer, lp_archive_writer *out, lp_error *err) {
    (void)err;
    if (!out->base && lp_archive_asks_for(writer, "packed", ".rgb.nanodlp"))
        out->layout = (lp_png_layout){.channels = 3, .packing = LP_PNG_PACKED_RGB};
    return LP_OK;
}

/* The host's formulas for lifts and waits use these areas. */
static lp_status write_record(const lp_writer *writer, uint32_t index, json_t *record,
                              const void *context, lp_error *err) {
    const lp_archive_writer *out = context;
    if (out->layers[index].is_copy && json_object_size(record))
        return LP_OK;
    const lp_footprint *extent = &out->layers[index].extent;
    double pixel_mm2 = writer->stack.pixel_mm[0] * writer->stack.pixel_mm[1];
    uint32_t columns = columns_per_sample(out->base);
    const struct {
        const char *key;
        double value;
    } fields[] = {
        {"TotalSolidArea", extent->pixels * pixel_mm2},
        {"LargestArea", extent->largest * pixel_mm2},
        {"SmallestArea", extent->smallest * pixel_mm2},
        {"MinX", extent->left * columns},
        {"MinY", extent->top},
        {"MaxX", extent->right * columns},
        {"MaxY", extent->bottom},
        {"AreaCount", extent->regions},
    };
    for (size_t i = 0; i < LP_COUNT(fields); i++)
        LP_TRY(
            lp_json_put_number(record, fields[i].key, lp_decimal_of((float)fields[i].value), err));
    return LP_OK;
}

static lp_status finish(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err) {
    (void)values;
    if (out->same_pixels)
        return LP_OK;
    return lp_archive_write_records(writer, &out->documents[INFO], NULL, write_record, out, err);
}

const lp_codec lp_codec_nanodlp = {
    .name = "nanodlp",
    .extensions = (const char *const[]){"nanodlp", NULL},
    .takes_any_screen = true,
    .capacity = capacity,
    LP_PNG_ARCHIVE_ENTRIES,
};

const lp_format lp_format_nanodlp = {
    .codec = &lp_codec_nanodlp,
    .recognise = recognise,
    .parts = {[META] = {"meta.json", LP_JSON, false, blank_meta},
              [PLATE] = {"plate.json", LP_JSON, false, blank_plate},
              [OPTIONS] = {"options.json", LP_JSON, false, blank_panel},
              [SLICER] = {"slicer.json", LP_JSON, false, blank_panel},
              [OVERRIDE] = {"override.json", LP_JSON, false, NULL},
              [PROFILE] = {"profile.json", LP_JSON, false, blank_profile},
              [INFO] = {"info.json", LP_JSON, false, NULL}},
    .keys = {keys},
    .software = {META, "Program"},
    .previews = {{"3d.png", 600, 480}},
    .model_entries = {"plate.stl", "3d.png.meta"},
    .series = {.suffix = ".png", .first = 1, .digits = 1},
    .packing = LP_PNG_PACKED_RGB,
    .measures = true,
    .find_layers = lp_archive_find_series,
    .read_layers = read_layers,
    .begin = begin,
    .finish = finish,
};
