/* Chitu's containers, and Creality's cxdlpv4, which is built the same way: blocks that point to
 * each other, a table with a row for each layer, and often a record in front of each layer's runs.
 * One reader and one writer serve them all, steered by a chitu_variant. */
#pragma once

#include "codecs/chitu/cipher.h"
#include "codecs/common/fields.h"
#include "codecs/common/planes.h"
#include "codecs/common/splice.h"
#include "codecs/common/totals.h"

/* ---- What a file says ---- */

/* All that a header can point to. */
typedef enum {
    CHITU_HEAD,
    CHITU_SETTINGS, /* AES-encrypted */
    CHITU_LARGE_PREVIEW,
    CHITU_LARGE_PIXELS,
    CHITU_SMALL_PREVIEW,
    CHITU_SMALL_PIXELS,
    CHITU_MOTION,
    CHITU_SLICER,
    CHITU_MACHINE,
    CHITU_NOTICE,
    CHITU_V4,
    CHITU_RESIN,
    CHITU_RESIN_TYPE,
    CHITU_RESIN_NAME,
    CHITU_RESIN_PROFILE,
    CHITU_TABLE,
    CHITU_SIGNATURE,
    CHITU_PART_COUNT
} chitu_part;

enum { CHITU_PREVIEWS = 2 };

static inline chitu_part chitu_pixels(int preview) {
    return preview ? CHITU_SMALL_PIXELS : CHITU_LARGE_PIXELS;
}

/* The fields of all blocks. Here, and in a chitu_entry, LP_LIFT is both stages together. */
typedef struct {
    uint32_t magic, version;
    uint32_t at[CHITU_PART_COUNT], size[CHITU_PART_COUNT]; /* at 0: absent */
    uint32_t signature_page;
    uint32_t preview_size[CHITU_PREVIEWS][2];
    lp_stack stack;
    double display_mm[2];
    lp_totals totals;
    uint32_t planes, seed, per_layer_flag;
    float cure_seconds; /* exposures, delays and waits, summed */
    uint32_t largest_layer, last_bottom_layer, last_layer;
    /* Written to new files only. */
    uint32_t mode, anti_alias, release, pair_of_ones, forty_two;
    float four;
} chitu_header;

/* The fields of a layer's row and record. */
typedef struct {
    lp_settings settings;
    uint32_t offset, page, size;
    uint32_t record_offset, record_page, record_size, total_size;
    uint32_t aes_at, aes_size;
    uint32_t data_type, area;
} chitu_entry;

/* Rows for tables of a chitu_header's fields. */
#define CHITU_FIELD(at, form, path) LP_FIELD(#path, at, form, chitu_header, path)
#define CHITU_WORD(at, path) CHITU_FIELD(at, LP_U32, path)
#define CHITU_REAL(at, path) CHITU_FIELD(at, LP_F32, path)
#define CHITU_BOTTOM(at, setting) CHITU_REAL(at, stack.bottom.of[setting])
#define CHITU_NORMAL(at, setting) CHITU_REAL(at, stack.normal.of[setting])

/* And of a chitu_entry's. */
#define CHITU_ENTRY(at, path) LP_FIELD(#path, at, LP_U32, chitu_entry, path)
#define CHITU_LAYER(at, setting) LP_FIELD(#setting, at, LP_F32, chitu_entry, settings.of[setting])

/* ---- How a variant lays it out ---- */

/* A table of fields, `offset` bytes into a part. Lists of them end with an empty one. */
typedef struct {
    const lp_field *fields;
    chitu_part part;
    uint32_t offset;
    uint32_t since;  /* the first version that has them */
    bool write_only; /* copies of other fields, and constants */
} chitu_section;

typedef enum {
    CHITU_ROW_TO_DATA,   /* the record lies before the data, and repeats the row */
    CHITU_ROW_TO_RECORD, /* the record points to the data */
    CHITU_ROW_TO_BOTH,   /* the row's offset and size take in the record */
} chitu_addressing;

typedef struct {
    chitu_addressing addressing;
    uint32_t row_size, record_size, record_since;
    const lp_field *row;
    const chitu_section *record;
} chitu_layers;

/* A part of a new file. Lists of them end with CHITU_TABLE. */
typedef struct {
    chitu_part part;
    uint32_t size; /* 0: as its content needs */
    uint32_t since;
} chitu_slot;

typedef enum { CHITU_SEVEN_BIT, CHITU_PLANES, CHITU_REPEATS } chitu_coding;

typedef struct {
    const char *family;
    uint32_t magic, oldest, newest;
    chitu_coding coding;
    lp_cipher cipher;
    const chitu_section *sections;
    const chitu_layers *layers;
    /* For new files. */
    const chitu_slot *slots;
    uint32_t preview_size[CHITU_PREVIEWS][2];
    uint32_t mode, seed;
} chitu_variant;

enum { CHITU_LARGEST_RECORD = 88, CHITU_AREA_BYTES = 8 };

/* ---- variants.c ---- */

const chitu_variant *lp_chitu_variant(uint32_t magic); /* NULL: none */

enum {
    CHITU_CBDDLP = 0x12FD0019,
    CHITU_CTB = 0x12FD0086,
    CHITU_CTB4 = 0x12FD0106,
    CHITU_WRAPPED = 0x12FD0107,
};
#define CHITU_GKTWO 0xFF220810U
#define CHITU_PHZ 0x9FDA83AEU
#define CHITU_FDG 0xBD3C7AC8U

/* Tables that cxdlpv4 shares. */
extern const lp_field lp_chitu_large_preview[], lp_chitu_small_preview[];
extern const lp_field lp_chitu_motion[], lp_chitu_resin_used[], lp_chitu_second_stages[];

/* ---- records.c ---- */

extern const chitu_layers lp_chitu_plain_layers, lp_chitu_wrapped_layers;
extern const lp_field lp_chitu_layer_motion[], lp_chitu_layer_motion4[];

/* ---- header.c ---- */

lp_status lp_chitu_read_header(const lp_file *file, const chitu_variant *variant,
                               chitu_header *header, lp_error *err);

lp_status lp_chitu_claim_blocks(lp_splice *splice, const chitu_variant *variant,
                                const chitu_header *header, lp_error *err);

/* Patches the blocks in the output, which lay where `old` says. All fields if `was` is NULL. */
lp_status lp_chitu_write_header(lp_splice *splice, const chitu_variant *variant,
                                const chitu_header *old, const chitu_header *now,
                                const chitu_header *was, lp_error *err);

/* That of the writer's base, or else of a new file of this variant and version. */
lp_capacity lp_chitu_capacity(const lp_writer *writer, const chitu_variant *variant,
                              uint32_t version);

lp_file_part lp_chitu_signature(const lp_file *file, const chitu_header *header);

/* Between a stack's lifts and the file's. */
lp_settings lp_chitu_join_lifts(lp_settings settings);
void lp_chitu_split_lifts(lp_settings *settings);

/* ---- reader.c ---- */

/* Where a row's bytes lie. */
typedef struct {
    lp_file_part record, data; /* a record of size 0 is absent */
    uint32_t aes_at, aes_size, area;
} chitu_place;

static inline bool chitu_lies_apart(const chitu_place *place) {
    return place->record.size && place->record.at + place->record.size != place->data.at;
}

typedef struct {
    const chitu_variant *variant;
    chitu_header header;
    uint32_t row_size;
    lp_plane_set planes;
    LP_ARRAY(chitu_place) places; /* for each row */
    bool has_junk_pages;  /* below 4 GiB the page words mean nothing, and may hold anything */
    bool has_areas;       /* each layer's data is followed by its lit area */
    bool has_closing_crc; /* of a wrapped file */
} chitu_file;

/* Plane p of layer i is row p x layer count + i. */
static inline const chitu_place *chitu_place_of(const lp_reader *reader, uint32_t layer,
                                                uint32_t plane) {
    const chitu_file *file = reader->state;
    return file->places.items + plane * reader->stack.layer_count + layer;
}

/* Opening takes two steps, between which `row_size` may be changed. The first needs `variant`, and
 * `header.version` and `header.at[CHITU_HEAD]`. */
lp_status lp_chitu_open_header(lp_reader *reader, lp_error *err);
lp_status lp_chitu_open_layers(lp_reader *reader, lp_error *err);

lp_plane_set lp_chitu_planes(uint32_t count);

/* Appends a row's runs, deciphered. */
lp_status lp_chitu_load_runs(const lp_reader *reader, uint32_t layer, uint32_t plane,
                             lp_buffer *out, lp_error *err);
lp_status lp_chitu_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                  lp_buffer *scratch, lp_buffer *layer, lp_error *err);
lp_status lp_chitu_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                          lp_buffer *layer, lp_error *err);
void lp_chitu_close(void *state);

/* ---- preview.c ---- */

lp_status lp_chitu_read_preview(const lp_reader *reader, lp_preview *largest, lp_error *err);
/* One that is yet to be drawn gets a word for every pixel, so that its size is known beforehand. */
lp_status lp_chitu_encode_preview(const lp_writer *writer, const uint32_t size[2], lp_buffer *out,
                                  lp_error *err);

/* ---- container.c: the output, apart from its layers ---- */

typedef struct {
    const chitu_variant *variant;
    chitu_header header; /* the base's, or a new file's with nothing of the stack in it yet */
    lp_plane_set planes;
    bool has_areas;
    lp_splice splice;
    lp_buffer rows, previews[CHITU_PREVIEWS];
    uint32_t largest_layer;
} chitu_writer;

/* Writes all that lies before the first layer, with room for what is known only later. The caller
 * will write the file's last `checksum_bytes` anew. */
lp_status lp_chitu_begin_from_base(lp_writer *writer, uint32_t checksum_bytes, lp_error *err);

/* Likewise with no base. The header goes behind whatever the output already holds. */
lp_status lp_chitu_begin_new(lp_writer *writer, const chitu_variant *variant, uint32_t version,
                             lp_bytes notice, lp_error *err);

/* Completes all but a closing checksum. */
lp_status lp_chitu_finish(lp_writer *writer, lp_error *err);
void lp_chitu_discard(void *state);

/* ---- writer.c: the layers ---- */

/* How each encoded layer begins. The data of its planes follows. */
typedef struct {
    uint32_t area;
    bool same_bytes;
    uint32_t sizes[LP_MAX_PLANES];
} chitu_note;

lp_status lp_chitu_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                          lp_buffer *scratch, lp_buffer *out, lp_error *err);
bool lp_chitu_can_copy(const lp_writer *writer, lp_origin from);
lp_status lp_chitu_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err);
lp_status lp_chitu_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
