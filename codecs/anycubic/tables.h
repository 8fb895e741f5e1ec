/* Anycubic's Photon Workshop container: a directory of named tables, then the images. */
#pragma once

#include "codecs/common/fields.h"
#include "codecs/common/planes.h"
#include "codecs/common/splice.h"
#include "codecs/common/totals.h"

/* In the order in which a new file has them. */
typedef enum {
    PW_DIRECTORY,
    PW_HEADER,
    PW_PREVIEW,
    PW_GREYS,
    PW_LAYERS,
    PW_EXTRA,
    PW_MACHINE,
    PW_SOFTWARE,
    PW_MODEL,
    PW_SUBIMAGES,
    PW_PREVIEW2,
    PW_IMAGES,
    PW_PART_COUNT
} pw_part;

enum { PW_NAME_BYTES = 12, PW_PREVIEW_HEAD = 28, PW_LARGEST_TABLE = 256, PW_MOST_LEVELS = 16 };

/* Each part's name, or NULL, and the first version that has it. */
typedef struct {
    const char *name;
    uint32_t since;
} pw_part_kind;

extern const pw_part_kind lp_pw_parts[PW_PART_COUNT];

/* Both lists of layers begin their rows with a pw_row's address and size. */
typedef struct {
    pw_part part;
    uint32_t head_bytes, row_bytes;
    const lp_field *row;
} pw_list;

enum { PW_LISTS = 2 };
extern const pw_list lp_pw_lists[PW_LISTS];

typedef struct {
    uint32_t address, size, lit_pixels;
    float lift, lift_speed, exposure, thickness;
} pw_row;

/* The stretch next to the vat, then the one above it. */
typedef struct {
    uint32_t stages;
    float distance[2], up_speed[2], down_speed[2];
} pw_motion;

/* The fields of all tables. Speeds are in mm/min, as everywhere outside the file. */
typedef struct {
    uint32_t version, table_count;
    uint32_t at[PW_PART_COUNT], length[PW_PART_COUNT];
    uint32_t strays[2]; /* slots of the directory that early versions do not use */
    uint32_t preview_size[2][2], subimage_count;
    lp_stack stack;
    lp_totals totals;
    float lift;
    uint32_t anti_alias, two_stage, automatic_exposure;
    pw_motion bottom, normal;
    double pitch_mm, pitches_mm[2], panel_mm[2];
    float low[3], high[3]; /* the model's corners */
} pw_header;

/* ---- tables.c ---- */

lp_status lp_pw_read_header(const lp_file *file, pw_header *header, lp_error *err);

lp_status lp_pw_claim_tables(lp_splice *splice, const pw_header *header, lp_error *err);

/* Patches the tables in the output, which lay where `old` says. All fields if `was` is NULL. */
lp_status lp_pw_write_header(lp_splice *splice, const pw_header *old, const pw_header *now,
                             const pw_header *was, lp_error *err);

/* ---- reader.c ---- */

typedef struct {
    pw_header header;
    LP_ARRAY(pw_row) rows; /* for each layer */
    lp_plane_set planes;   /* none: the coding is pw0Img */
    bool has_checksums;
    bool has_thicknesses;     /* the earliest files leave them all 0 */
    bool states_first_stages; /* a lift is the first stage alone, not the sum of both */
} pw_file;

static inline const pw_row *pw_row_of(const lp_reader *reader, uint32_t index) {
    return ((const pw_file *)reader->state)->rows.items + index;
}

lp_plane_set lp_pw_planes(uint32_t count);
lp_file_part lp_pw_preview_pixels(const pw_header *header, int preview);
lp_status lp_pw_open(lp_reader *reader, lp_error *err);
lp_status lp_pw_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                       lp_buffer *layer, lp_error *err);
lp_status lp_pw_read_preview(const lp_reader *reader, lp_preview *largest, lp_error *err);
void lp_pw_close(void *state);

/* ---- create.c ---- */

/* Writes the tables of a new file, empty but for their constants, and says where they lie. */
lp_status lp_pw_create(lp_writer *writer, uint32_t version, bool has_planes, pw_header *header,
                       lp_error *err);

/* Fills the previews in the output with the writer's. */
lp_status lp_pw_write_previews(const lp_writer *writer, lp_splice *splice, const pw_header *header,
                               lp_error *err);

/* Claims the previews' pixels and the grey table, which the two functions beside this patch. */
lp_status lp_pw_claim_pictures(lp_splice *splice, const pw_header *header, lp_error *err);

/* Declares all 16 levels in the grey table. */
lp_status lp_pw_write_grey_ramp(lp_splice *splice, const pw_header *header, lp_error *err);

/* ---- writer.c ---- */

/* Pixel columns and rows; empty while `right` is 0. */
typedef struct {
    uint32_t left, top, right, bottom;
} pw_box;

typedef struct {
    pw_file file; /* the base's, or a new one's; `rows` are those to be written */
    lp_splice splice;
    lp_buffer lists[PW_LISTS]; /* the rows as bytes */
    uint64_t old_first_image, first_image;
    pw_box box;
    bool has_greys;
} pw_writer;

/* `version` and `has_planes` count only where there is no base. */
lp_status lp_pw_begin(lp_writer *writer, uint32_t version, bool has_planes, lp_error *err);
lp_status lp_pw_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                       lp_buffer *scratch, lp_buffer *out, lp_error *err);
bool lp_pw_can_copy(const lp_writer *writer, lp_origin from);
lp_status lp_pw_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer, lp_origin from,
                     lp_buffer *scratch, lp_buffer *out, lp_error *err);
lp_status lp_pw_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
void lp_pw_discard(void *state);

/* ---- settings.c ---- */

/* With stages, the last stage of the retract is always as long as the first of the lift. */
lp_capacity lp_pw_capacity(bool has_stages);

/* Fills the stack from the header and the rows. */
void lp_pw_read_settings(pw_file *file, lp_stack *stack);

/* The speed in force for a layer whose row states `stated`. Some slicers put the normal one in the
 * bottom layers' rows too, but with the per-layer flag clear the printer takes EXTRA's. */
float lp_pw_lift_speed(const pw_file *file, const lp_stack *stack, uint32_t index, float stated);

/* A layer's row, without its image or thickness. */
pw_row lp_pw_row(const pw_file *file, const lp_settings *settings);

/* Sets each row's thickness. */
lp_status lp_pw_stack_rows(const lp_writer *writer, pw_row *rows, lp_error *err);

lp_status lp_pw_finish(lp_writer *writer, lp_error *err);
