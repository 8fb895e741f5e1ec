/* One reader and one writer serve every format that is a set of layer images with a few entries of
 * settings. A format is a descriptor: its names, its keys, and hooks for what tables cannot say. */
#pragma once

#include "codecs/archive/series.h"
#include "codecs/archive/values.h"
#include "codecs/common/footprint.h"
#include "codecs/gcode/program.h"
#include "codecs/png/png.h"
#include "codecs/zip/zip.h"

enum { LP_MOST_DOCUMENTS = 8 };

typedef struct lp_format lp_format;

/* A reader's state. */
typedef struct {
    const lp_format *format;
    lp_entries entries;
    lp_document documents[LP_MOST_DOCUMENTS];
    const lp_entry *document_entries[LP_MOST_DOCUMENTS];
    lp_values stated; /* by the documents, with X along the stored rows */
    bool transposed;  /* the documents have X and Y the other way round */
    lp_series series;
    lp_buffer images; /* a `const lp_entry *` for each layer */
    lp_png_layout layout;
    lp_program program; /* if it has one; its lines last only while it is being opened */
} lp_archive;

static inline uint32_t lp_archive_count(const lp_archive *archive) {
    return (uint32_t)(archive->images.size / sizeof(lp_entry *));
}

static inline const lp_entry *lp_archive_image(const lp_archive *archive, uint32_t index) {
    return ((const lp_entry *const *)archive->images.data)[index];
}

/* What the writer knows of a layer once it is written. */
typedef struct {
    lp_packing packing;
    double mm3;
    lp_footprint extent;   /* if the format `measures` */
    bool is_copy, renamed; /* renamed: its image is now number `place` of the series */
    bool was_vector;       /* a copy of a vector image, which has been encoded as a bitmap */
    uint32_t place;
} lp_written;

/* A writer's state. */
typedef struct {
    const lp_format *format;
    const lp_archive *base; /* NULL for a new container */
    bool same_layers;       /* the container is the input's, and no layer is dropped or moved */
    bool same_pixels, same_settings; /* and these are the input's too; known at the end */
    lp_document documents[LP_MOST_DOCUMENTS];
    lp_series series;
    lp_png_layout layout;
    lp_written *layers;
    uint32_t next_place;
    bool is_edited;     /* a layer that is no copy has been appended */
    uint32_t *replaced; /* for each of the base's entries: not 0 if it is not to be carried over */
    lp_zip zip;
} lp_archive_writer;

/* An entry of settings. A leading * in its name stands for the images' prefix. */
typedef struct {
    const char *name;
    lp_syntax syntax;
    bool required;
    const char *blank; /* what a new container starts from; NULL: it has none */
} lp_document_spec;

typedef struct {
    const char *name;
    uint32_t width, height; /* 0: a new container has none */
} lp_preview_slot;

typedef struct {
    uint32_t document;
    const char *key;
} lp_text_key;

/* Every hook but `recognise` and `find_layers` may be NULL. */
struct lp_format {
    const lp_codec *codec;
    bool (*recognise)(lp_entries *entries); /* also sets their root */
    lp_document_spec parts[LP_MOST_DOCUMENTS];
    const lp_key *keys[2];
    lp_text_key machine, software;
    lp_preview_slot previews[3];  /* the best first */
    const char *model_entries[2]; /* of one print, and so not taken from a file that is imitated */
    lp_series series;
    lp_png_packing packing; /* of RGB images a third as wide as the panel */
    bool measures;          /* it lists each layer's extent */

    /* Once the documents are there, in either direction. */
    void (*link)(lp_document *documents);

    /* Fills `images`, and may correct what is `stated`. */
    lp_status (*find_layers)(lp_reader *reader, lp_archive *archive, lp_error *err);
    /* Adds to a stack that has its size and its header. */
    lp_status (*read_layers)(lp_reader *reader, lp_archive *archive, lp_error *err);

    /* For images that are not PNGs. */
    lp_status (*decode)(const lp_reader *reader, uint32_t index, lp_bytes image, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err);
    lp_status (*encode)(const lp_simd *simd, const lp_layer *layer, lp_buffer *image,
                        lp_error *err);
    /* Whether it is an outline, which `decode` reads and `encode` cannot write. */
    bool (*is_vector)(const lp_entry *image);

    lp_status (*begin)(lp_writer *writer, lp_archive_writer *out, lp_error *err);
    /* Adds the format's own values. */
    void (*describe)(const lp_writer *writer, const lp_stack *stack, lp_values *values);
    /* Writes what it holds for each layer. The keys are set to `values` afterwards. */
    lp_status (*finish)(lp_writer *writer, lp_archive_writer *out, lp_values *values,
                        lp_error *err);
};

extern const lp_format lp_format_anycubic_zip, lp_format_uvj, lp_format_sl1, lp_format_nanodlp,
    lp_format_cws, lp_format_chitubox_zip, lp_format_png_folder;

/* ---- For the hooks ---- */

/* A `find_layers` that takes `series`, or failing that, whichever numbered images there are. */
lp_status lp_archive_find_series(lp_reader *reader, lp_archive *archive, lp_error *err);

/* Adds the image of the next layer, by its name below the root. */
lp_status lp_archive_add_image(lp_archive *archive, const char *path, lp_error *err);

/* Loads an entry that is no layer. */
lp_status lp_archive_load(const lp_archive *archive, const lp_entry *entry, lp_buffer *out,
                          lp_error *err);

/* Writes an entry, in place of the base's of that name. */
lp_status lp_archive_put(lp_writer *writer, const char *path, lp_bytes data, lp_error *err);

/* Likewise, for one that is packed. */
lp_status lp_archive_add(lp_writer *writer, const char *path, lp_packing packing, lp_bytes packed,
                         lp_error *err);

/* Whether a new container is to be of this variant: by the printer, or by how its name ends. */
bool lp_archive_asks_for(const lp_writer *writer, const char *variant, const char *ending);

/* Makes the JSON array at `key`, or the whole document, hold a record for each layer. `write`
 * patches a copy of the layer's own record, or in another print's container, of the first. */
typedef lp_status (*lp_record_writer)(const lp_writer *writer, uint32_t index, json_t *record,
                                      const void *context, lp_error *err);
lp_status lp_archive_write_records(const lp_writer *writer, lp_document *document, const char *key,
                                   lp_record_writer write, const void *context, lp_error *err);

/* Gives left, top, right and bottom in millimetres from the panel's centre. */
void lp_footprint_bounds(const lp_footprint *extent, const lp_stack *stack, double bounds[4]);

/* The extent of all layers together; only its sides are set. */
lp_footprint lp_footprint_of_all(const lp_written *layers, uint32_t count);

/* ---- The entries of every format's codec ---- */

/* A zip's directory is read only once: one codec sniffs them all, and opening finds the format
 * and makes that format's codec the reader's. */
bool lp_archive_sniff(const lp_file *file, lp_bytes head);
lp_status lp_archive_open(lp_reader *reader, lp_error *err);
lp_status lp_archive_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                            lp_buffer *layer, lp_error *err);
lp_status lp_archive_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                    lp_buffer *scratch, lp_buffer *layer, lp_error *err);
lp_status lp_archive_preview(const lp_reader *reader, lp_preview *largest, lp_error *err);
void lp_archive_close(void *state);

lp_status lp_archive_begin(lp_writer *writer, lp_error *err);
lp_status lp_archive_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                            lp_buffer *scratch, lp_buffer *out, lp_error *err);
bool lp_archive_can_copy(const lp_writer *writer, lp_origin from);
lp_status lp_archive_copy(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                          lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err);
lp_status lp_archive_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
lp_status lp_archive_finish(lp_writer *writer, lp_error *err);
void lp_archive_discard(void *state);

/* Writes the vector layers below `end`, which lp_archive_append() has held back. */
lp_status lp_archive_put_vectors(lp_writer *writer, uint32_t end, lp_error *err);

/* Every format, in the order in which they are recognised, ending with NULL. */
extern const lp_format *const lp_formats[];

#define LP_ARCHIVE_ENTRIES                                                                         \
    .reader_size = sizeof(lp_archive), .open = lp_archive_open, .decode = lp_archive_decode,       \
    .preview = lp_archive_preview, .close = lp_archive_close,                                      \
    .writer_size = sizeof(lp_archive_writer), .begin = lp_archive_begin,                           \
    .encode = lp_archive_encode, .can_copy = lp_archive_can_copy, .copy = lp_archive_copy,         \
    .append = lp_archive_append, .finish = lp_archive_finish, .discard = lp_archive_discard

/* Only PNG layers are merged while they are read. */
#define LP_PNG_ARCHIVE_ENTRIES LP_ARCHIVE_ENTRIES, .decode_merging = lp_archive_decode_merging
