/* The layouts of the tables, and moving a pw_header from and to them. */
#include "codecs/anycubic/tables.h"

#include <string.h>

#define FIELD(at, form, path) LP_FIELD(#path, at, form, pw_header, path)
#define WORD(at, path) FIELD(at, LP_U32, path)
#define REAL(at, path) FIELD(at, LP_F32, path)
#define ROW(at, form, path) LP_FIELD(#path, at, form, pw_row, path)
#define PER_SECOND .scale = 60
#define MICRONS .scale = 0.001

const pw_part_kind lp_pw_parts[PW_PART_COUNT] = {
    [PW_DIRECTORY] = {"ANYCUBIC", 1},  [PW_HEADER] = {"HEADER", 1},
    [PW_PREVIEW] = {"PREVIEW", 1},     [PW_GREYS] = {NULL, 515},
    [PW_LAYERS] = {"LAYERDEF", 1},     [PW_EXTRA] = {"EXTRA", 516},
    [PW_MACHINE] = {"MACHINE", 516},   [PW_SOFTWARE] = {NULL, 517},
    [PW_MODEL] = {"MODEL", 517},       [PW_SUBIMAGES] = {"SUBIMGS", 518},
    [PW_PREVIEW2] = {"PREVIEW2", 518}, [PW_IMAGES] = {NULL, 1},
};

static const lp_field layer_row[] = {
    {ROW(0, LP_U32, address)},     {ROW(4, LP_U32, size)},
    {ROW(8, LP_F32, lift)},        {ROW(12, LP_F32, lift_speed), PER_SECOND},
    {ROW(16, LP_F32, exposure)},   {ROW(20, LP_F32, thickness)},
    {ROW(24, LP_U32, lit_pixels)}, {0},
};

static const lp_field subimage_row[] = {
    {ROW(0, LP_U32, address)},
    {ROW(4, LP_U32, size)},
    {ROW(8, LP_U32, lit_pixels)},
    {0},
};

const pw_list lp_pw_lists[PW_LISTS] = {{PW_LAYERS, 20, 32, layer_row},
                                       {PW_SUBIMAGES, 24, 44, subimage_row}};

/* ---- The directory ---- */

static const lp_field directory[] = {
    {WORD(12, version)},        {WORD(16, table_count)},   {WORD(20, at[PW_HEADER])},
    {WORD(28, at[PW_PREVIEW])}, {WORD(36, at[PW_LAYERS])}, {0},
};

static const lp_field directory_to515[] = {{WORD(40, strays[0])}, {WORD(44, at[PW_IMAGES])}, {0}};
static const lp_field directory_to516[] = {{WORD(24, strays[1])}, {0}};
static const lp_field directory515[] = {{WORD(32, at[PW_GREYS])}, {0}};

static const lp_field directory516[] = {
    {WORD(40, at[PW_EXTRA])}, {WORD(44, at[PW_MACHINE])}, {WORD(48, at[PW_IMAGES])}, {0}};

static const lp_field directory517[] = {{WORD(24, at[PW_SOFTWARE])}, {WORD(52, at[PW_MODEL])}, {0}};

static const lp_field directory518[] = {
    {WORD(56, at[PW_SUBIMAGES])}, {WORD(60, at[PW_PREVIEW2])}, {0}};

/* ---- The tables. Offsets count from the name. ---- */

static const lp_field header_table[] = {
    {WORD(12, length[PW_HEADER])},
    {REAL(16, pitch_mm), MICRONS},
    {REAL(20, stack.layer_height_mm)},
    {REAL(24, stack.normal.of[LP_EXPOSURE])},
    {REAL(28, stack.normal.of[LP_WAIT_BEFORE_CURE])},
    {REAL(32, stack.bottom.of[LP_EXPOSURE])},
    {REAL(36, stack.bottom_layers)},
    {REAL(40, lift)},
    {REAL(44, stack.normal.of[LP_LIFT_SPEED]), PER_SECOND},
    {REAL(48, stack.normal.of[LP_RETRACT_SPEED]), PER_SECOND},
    {REAL(52, totals.volume_ml)},
    {WORD(56, anti_alias)},
    {WORD(60, stack.width)},
    {WORD(64, stack.height)},
    {REAL(68, totals.weight_g)},
    {REAL(72, totals.cost)},
    {WORD(80, stack.per_layer_flag), .is_flag = true},
    {WORD(84, totals.seconds)},
    {WORD(88, stack.transition_layers)},
    {0},
};

static const lp_field header516[] = {{WORD(96, two_stage)}, {0}};
static const lp_field header518[] = {{WORD(108, automatic_exposure)}, {0}};

static const lp_field preview[] = {
    {WORD(16, preview_size[0][0])}, {WORD(24, preview_size[0][1])}, {0}};

static const lp_field preview2[] = {
    {WORD(16, preview_size[1][0])}, {WORD(24, preview_size[1][1])}, {0}};

static const lp_field layers[] = {
    {WORD(12, length[PW_LAYERS])}, {WORD(16, stack.layer_count)}, {0}};

static const lp_field subimages[] = {
    {WORD(12, length[PW_SUBIMAGES])}, {WORD(16, subimage_count)}, {0}};

static const lp_field extra[] = {
    {WORD(16, bottom.stages)},
    {REAL(20, bottom.distance[0])},
    {REAL(24, bottom.up_speed[0]), PER_SECOND},
    {REAL(28, bottom.down_speed[0]), PER_SECOND},
    {REAL(32, bottom.distance[1])},
    {REAL(36, bottom.up_speed[1]), PER_SECOND},
    {REAL(40, bottom.down_speed[1]), PER_SECOND},
    {WORD(44, normal.stages)},
    {REAL(48, normal.distance[0])},
    {REAL(52, normal.up_speed[0]), PER_SECOND},
    {REAL(56, normal.down_speed[0]), PER_SECOND},
    {REAL(60, normal.distance[1])},
    {REAL(64, normal.up_speed[1]), PER_SECOND},
    {REAL(68, normal.down_speed[1]), PER_SECOND},
    {0},
};

static const lp_field machine[] = {
    {WORD(12, length[PW_MACHINE])},  {FIELD(16, LP_TEXT(96), stack.machine)},
    {REAL(136, panel_mm[0])},        {REAL(140, panel_mm[1])},
    {REAL(144, stack.machine_z_mm)}, {0},
};

static const lp_field machine_pitches[] = {
    {REAL(156, pitches_mm[0]), MICRONS}, {REAL(160, pitches_mm[1]), MICRONS}, {0}};

static const lp_field software[] = {{FIELD(0, LP_TEXT(32), stack.software)}, {0}};

static const lp_field model[] = {
    {REAL(16, low[0])},
    {REAL(20, low[1])},
    {REAL(24, low[2])},
    {REAL(28, high[0])},
    {REAL(32, high[1])},
    {REAL(36, high[2])},
    {0},
};

typedef struct {
    const lp_field *fields;
    pw_part part;
    uint32_t since, until; /* versions; 0: any */
    uint32_t least_length; /* tables grow, and their length word tells how far */
} section;

static const section sections[] = {
    {directory, .part = PW_DIRECTORY},
    {directory_to515, PW_DIRECTORY, .until = 515},
    {directory_to516, PW_DIRECTORY, .until = 516},
    {directory515, PW_DIRECTORY, .since = 515},
    {directory516, PW_DIRECTORY, .since = 516},
    {directory517, PW_DIRECTORY, .since = 517},
    {directory518, PW_DIRECTORY, .since = 518},
    {header_table, .part = PW_HEADER},
    {header516, PW_HEADER, .since = 516, .least_length = 84},
    {header518, PW_HEADER, .since = 518, .least_length = 96},
    {preview, .part = PW_PREVIEW},
    {preview2, .part = PW_PREVIEW2},
    {layers, .part = PW_LAYERS},
    {subimages, .part = PW_SUBIMAGES},
    {extra, .part = PW_EXTRA},
    {machine, .part = PW_MACHINE},
    {machine_pitches, PW_MACHINE, .least_length = 164},
    {software, .part = PW_SOFTWARE},
    {model, .part = PW_MODEL},
};

static bool is_present(const section *table, const pw_header *header) {
    return header->version >= table->since && (!table->until || header->version <= table->until) &&
           (table->part == PW_DIRECTORY || header->at[table->part]) &&
           header->length[table->part] >= table->least_length;
}

static bool is_needed(pw_part part) {
    return part == PW_HEADER || part == PW_LAYERS || part == PW_MACHINE;
}

static lp_status check_directory(const pw_header *header, lp_error *err) {
    if (header->version != 1 && (header->version < 515 || header->version > 518))
        return lp_fail(err, LP_ERR_FORMAT,
                       "Anycubic version %u is not supported; 1 and 515 to 518 are",
                       header->version);
    if (!header->at[PW_HEADER] || !header->at[PW_LAYERS])
        return lp_fail(err, LP_ERR_CORRUPT, "the directory lacks the HEADER or LAYERDEF table");
    return LP_OK;
}

lp_status lp_pw_read_header(const lp_file *file, pw_header *header, lp_error *err) {
    for (const section *table = sections; table < sections + LP_COUNT(sections); table++) {
        if (!is_present(table, header))
            continue;
        char bytes[PW_LARGEST_TABLE];
        size_t size = lp_fields_size(table->fields);
        const char *name = lp_pw_parts[table->part].name;
        LP_TRY(lp_file_read(file, header->at[table->part], bytes, size, err));
        if (name && strncmp(bytes, name, strlen(name)) != 0) {
            if (is_needed(table->part))
                return lp_fail(err, LP_ERR_CORRUPT, "there is no %s table at offset %u", name,
                               header->at[table->part]);
            header->at[table->part] = 0; /* some slicers leave junk in slots that they do not use */
            continue;
        }
        LP_TRY(lp_fields_read(table->fields, LP_LITTLE, (lp_bytes){bytes, size}, header, err));
        if (table == sections)
            LP_TRY(check_directory(header, err));
    }
    return LP_OK;
}

lp_status lp_pw_claim_tables(lp_splice *splice, const pw_header *header, lp_error *err) {
    uint64_t sizes[PW_PART_COUNT] = {0};
    for (const section *table = sections; table < sections + LP_COUNT(sections); table++)
        if (is_present(table, header))
            sizes[table->part] = LP_MAX(sizes[table->part], lp_fields_size(table->fields));
    for (int part = 0; part < PW_PART_COUNT; part++)
        LP_TRY(lp_splice_claim(splice, (lp_file_part){header->at[part], sizes[part]}, LP_USE_KEPT,
                               err));
    return LP_OK;
}

lp_status lp_pw_write_header(lp_splice *splice, const pw_header *old, const pw_header *now,
                             const pw_header *was, lp_error *err) {
    for (const section *table = sections; table < sections + LP_COUNT(sections); table++) {
        if (!is_present(table, old))
            continue;
        uint8_t bytes[PW_LARGEST_TABLE];
        lp_file_part part = {old->at[table->part], lp_fields_size(table->fields)};
        LP_TRY(lp_splice_get(splice, part, bytes, err));
        LP_TRY(lp_fields_write(table->fields, LP_LITTLE, bytes, part.size, now, was, err));
        LP_TRY(lp_splice_put(splice, part, bytes, err));
    }
    return LP_OK;
}
