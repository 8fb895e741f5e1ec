/* Elegoo goo and Phrozen prz. All versions share the header and the layer record. V3.0 is
 * big-endian and chains its layers; V5 is little-endian, indexed, and cuts layers into strips. */
#pragma once

#include "codecs/common/fields.h"
#include "codecs/common/splice.h"
#include "engine/codec.h"

enum {
    GOO_HEADER_BYTES = 195477,
    GOO_RECORD_BYTES = 66,
    GOO_SMALL_PREVIEW_AT = 194,
    GOO_SMALL_PREVIEW_SIDE = 116,
    GOO_LARGE_PREVIEW_AT = 27108,
    GOO_LARGE_PREVIEW_SIDE = 290,
    GOO_PROFILE_AT = 156,
    GOO_IMAGE_MARK = 0x55,
    GOO_FRAME_BYTES = 4, /* an image is the mark, the codes, a checksum, CR and LF */
    GOO_TAG_BYTES = 8,
    GOO_MD5_BYTES = 32,
};

#define GOO_TAG "\x07\0\0\0DLP"

/* What V5 adds to the header. */
typedef struct {
    uint32_t strips, bits;
    uint32_t records_at, images_at;
    uint32_t blocks_at[2]; /* the tables of resin blocks and of extension blocks; 0: none */
} goo_extension;

typedef struct {
    bool is_v5;
    lp_order order;
    goo_extension extension;       /* V3.0 is one strip of 8 bits */
    uint64_t front_bytes;          /* before the first record or, in V5, the first table */
    uint64_t tail_at;              /* after the last image */
    lp_buffer records;             /* GOO_RECORD_BYTES for each layer */
    LP_ARRAY(lp_file_part) images; /* for each layer and strip, frame included */
} goo_file;

static inline lp_file_part goo_image(const goo_file *goo, uint32_t layer, uint32_t strip) {
    return goo->images.items[(size_t)layer * goo->extension.strips + strip];
}

/* ---- header.c ---- */

lp_status lp_goo_read_header(const lp_file *file, goo_file *goo, lp_stack *stack, lp_error *err);
lp_status lp_goo_read_record(const uint8_t *record, lp_order order, lp_stack *stack, uint32_t index,
                             lp_error *err);

/* Gives the base's front or a new one, patched to describe the writer's stack. */
lp_status lp_goo_make_header(const lp_writer *writer, bool is_v5, lp_buffer *header, lp_error *err);
lp_status lp_goo_set_previews(const lp_writer *writer, lp_order order, uint8_t *bytes,
                              lp_error *err);
lp_status lp_goo_set_totals(const lp_writer *writer, lp_order order, lp_buffer *header,
                            lp_error *err);
lp_status lp_goo_make_record(const lp_writer *writer, lp_order order, uint32_t index,
                             uint8_t *record, lp_error *err);

/* ---- v5.c ---- */

/* The part of a V5 file that is known only when all its images are written. */
typedef struct {
    goo_extension extension;
    lp_buffer front; /* header, tables and records */
} goo_front;

lp_status lp_goo5_read_index(lp_reader *reader, goo_file *goo, lp_error *err);

/* `front->front` holds the header on entry. */
lp_status lp_goo5_begin(lp_writer *writer, goo_front *front, lp_error *err);
lp_status lp_goo5_place_image(goo_front *front, size_t number, lp_file_part image, lp_error *err);
lp_status lp_goo5_finish(lp_writer *writer, goo_front *front, lp_error *err);

/* ---- writer.c ---- */

typedef struct {
    bool is_v5;
    lp_order order;
    goo_front front;
    uint8_t levels[256];
} goo_writer;

lp_capacity lp_goo_capacity(const lp_writer *writer);
lp_status lp_goo_begin(lp_writer *writer, lp_error *err);
lp_status lp_goo_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err);
bool lp_goo_can_copy(const lp_writer *writer, lp_origin from);
lp_status lp_goo_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err);
lp_status lp_goo_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
lp_status lp_goo_finish(lp_writer *writer, lp_error *err);
void lp_goo_discard(void *state);

/* Appends bytes `from` up to `to` of the base file to the output. */
lp_status lp_goo_carry(lp_writer *writer, uint64_t from, uint64_t to, lp_error *err);
