/* Binary files put together byte by byte, without the codecs' tables or run coders. Every byte that
 * a builder does not set is junk. So if an edited file equals the file built from the edited print,
 * the edit is right and nothing else was touched. */
#pragma once

#include "codecs/common/fields.h"
#include "tests/codecs/support/every_format.h"

typedef struct {
    float z, thickness, exposure, lift;
    uint32_t area; /* Creality's */
    uint32_t tag;  /* picks the junk, which must travel with the layer */
    bool is_edited;
} handmade_layer;

/* Pixels are 0.05 mm, and there are two bottom layers. */
typedef struct {
    test_stack pixels;
    handmade_layer *layers;
    float exposure;
    bool per_layer_flag;
} handmade_print;

typedef struct handmade_kind handmade_kind;

struct handmade_kind {
    const char *format, *extension;
    lp_buffer (*build)(const handmade_kind *kind, const handmade_print *print);
    uint8_t (*stored_grey)(uint8_t grey, uint32_t planes);
    uint32_t magic, version, planes;
    uint32_t quirks; /* the builder's own */
    bool has_exposures, has_lifts, has_flag;
    /* If its files have a checksum: a copy with another word at `at`, and the right sum. */
    char *(*with_word)(const char *path, size_t at, uint32_t word);
};

handmade_print handmade_random(const handmade_kind *kind, uint32_t layers);
char *handmade_save(const handmade_kind *kind, const handmade_print *print, const char *stem);

/* The file reads as the print, and is rewritten byte for byte. */
void handmade_check_reading(const handmade_kind *kind);

/* Edits pixels and settings, and drops layers. Unless `exactly`, only the result's content counts.
 */
void handmade_check_edits(const handmade_kind *kind, bool exactly);

/* Another print goes into its container, which keeps what lies between its parts. */
void handmade_check_lending(const handmade_kind *kind);

/* A pixel edit of 2000 layers whose Z was summed in floats changes no setting. */
void handmade_check_summed_heights(const handmade_kind *kind);

/* With any one byte changed, a file that still reads is either refused as a base, or is copied
 * exactly and edited correctly. */
void handmade_check_damaged_bases(const handmade_kind *kind);

/* Likewise with the pointer at `at` leading to other places in the file, of which some must be
 * refused as overlaps. */
void handmade_check_stray_pointer(const handmade_kind *kind, const char *path, size_t at);

/* Converts with these options, and returns the error, or else the warnings as its message. */
lp_error handmade_convert(const char *input, const char *output, const char *options);

/* The little-endian word at `at` of a file. */
size_t handmade_word_at(const char *path, size_t at);

/* A copy of a file, with one number changed. */
char *handmade_patched(const char *path, size_t at, unsigned bytes, lp_order order, uint64_t value);

/* Reading all of it fails, with this in the message. */
void handmade_assert_refused(const char *path, lp_status status, const char *text);

/* Writes the print anew with 4 GiB of sparse padding before its last layer, and reads it back. */
lp_error handmade_write_huge(const handmade_print *print, const char *path, const char *like);

/* ---- For builders ---- */

#define HANDMADE_GAP "<unknown bytes>"

size_t handmade_junk(lp_buffer *file, size_t size, uint32_t tag); /* returns where it begins */
size_t handmade_bytes(lp_buffer *file, const void *data, size_t size);
size_t handmade_gap(lp_buffer *file);
void handmade_number(lp_buffer *file, unsigned bytes, uint64_t value); /* appends it, big-endian */
void handmade_word(lp_buffer *file, size_t at, uint64_t value);
void handmade_real(lp_buffer *file, size_t at, float value);

/* How many pixels from `at` on, and before `stop`, lie in the same class as that one. */
uint32_t handmade_run(const uint8_t *pixels, size_t at, size_t stop, int shift, int threshold);

uint32_t handmade_lit(const handmade_print *print, uint32_t layer);
void handmade_seven_bit(lp_buffer *file, const handmade_print *print, uint32_t layer);
void handmade_plane(lp_buffer *file, const handmade_print *print, uint32_t layer, int threshold);
uint8_t handmade_seven_bit_grey(uint8_t grey, uint32_t planes);
uint8_t handmade_plane_grey(uint8_t grey, uint32_t planes);

/* The eleven floats of a Chitu layer. */
void handmade_layer_motion(lp_buffer *file, size_t at, const handmade_layer *layer, bool is_v4);
