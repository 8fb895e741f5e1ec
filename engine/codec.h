/* Codecs turn a file's bytes into runs and back, and know nothing of operations or devices.
 * They state only the cause of an error: callers add the file and the layer. */
#pragma once

#include "engine/base/file.h"
#include "engine/kernel.h"

typedef struct lp_codec lp_codec;
typedef struct lp_file_sum lp_file_sum;

struct lp_reader {
    lp_context *ctx;
    lp_reader_params params;
    lp_file file;
    const lp_codec *codec;
    void *state; /* the codec's `reader_size` bytes, zeroed before `open` */
    lp_stack stack;
    uint32_t warned;     /* the lp_flaw bits that have been warned of */
    bool *warned_layers; /* with `ignore_checksums`, for each layer: of its checksum (atomic) */

    /* `open` sets this if a checksum covers the whole file. It may run beside a job, so it takes no
     * memory from the pool, and it may give up once the reader `is_closing` (atomic). */
    lp_status (*check_file_sum)(const lp_reader *reader, const lp_file *file, bool *agrees,
                                lp_error *err);
    lp_file_sum *file_sum; /* if it runs in the background */
    bool is_closing;
};

/* Opens a file that a writer has just finished. Its whole-file checksum was summed from these very
 * bytes, and is not summed again. */
lp_status lp_reader_open_written(lp_context *ctx, const char *path, const lp_reader_params *params,
                                 lp_reader **out, lp_error *err);

/* Any thread. Waits for a deferred checksum, and gives the status of the `work` that was done
 * meanwhile unless the file is damaged. A run does this for all its files (run.c), so only a call
 * that gives results without one need. `reader` may be NULL. Adds the file's name. */
lp_status lp_reader_confirm(const lp_reader *reader, lp_status work, lp_error *err);

/* Flaws that may recur in every layer, and are warned of once for each file. */
typedef enum { LP_FLAW_SHORT = 1, LP_FLAW_OTHER = 2 } lp_flaw;

/* Any thread. Adds the file's name. */
void lp_reader_warn_once(const lp_reader *reader, lp_flaw flaw, const char *format, ...)
    LP_PRINTF(3, 4);

/* For a checksum that does not match: an error, or a warning if the user asked to read on.
 * `index` is the layer's, or LP_WHOLE_FILE. */
enum { LP_WHOLE_FILE = LP_MAX_LAYERS };
lp_status lp_reader_bad_checksum(const lp_reader *reader, uint32_t index, lp_error *err);

/* A preview: 8-bit red, green and blue, row by row. */
typedef struct lp_preview {
    uint32_t width, height; /* 0: there is none */
    lp_buffer rgb;
} lp_preview;

typedef struct {
    lp_context *ctx;
    const lp_codec *codec;
    void *state;            /* the codec's `writer_size` bytes, zeroed before `begin` */
    const char *extension;  /* of the target, in lower case, without the dot */
    const char *variant;    /* of a new container: the named printer's version, or "" */
    const char *model_code; /* the named printer's code, where its format has one, or "" */
    lp_output output;
    /* What to write. Unless `base` is the input or the codec `keeps_unknowns`, no setting is NAN
     * and the pixel size and layer height are known. */
    lp_stack stack;

    const lp_reader *input; /* where the layers come from; of any format, and may be NULL */
    /* For each layer to write, its number in `input`, or LP_NO_ORIGIN if it is new. The numbers
     * rise, so a layer that is repeated is new the second time. Never NULL. */
    const uint32_t *origin;
    /* A file of this codec whose container is kept, and patched only where `stack` differs from
     * its own: the input itself, or a file to imitate. NULL: make a new container. */
    const lp_reader *base;
    /* `keeps_part`: it is patched, and its figures for the resin and the part's box still hold.
     * Unless that is sure from the start, it `measures` them, and knows only in `finish`. */
    bool keeps_part, measures;
    double mm3;            /* of resin, in `finish`, if it `measures` */
    const lp_reader *like; /* the file to imitate, or NULL; the run confirms its checksum */
    bool keeps_previews;   /* those of `base` stay as they are, and `preview` is not used */
    bool sets_preview; /* the job gave one or asked for a new one, and the file has room for it */
    lp_preview preview;
    bool draws_preview; /* `preview` is drawn from the layers, and is there only in `finish` */

    uint32_t redrawn; /* atomic: how many layers have not had the pixels of their origin */

    /* What each grey reads back as. A codec that keeps fewer than 256 changes it in `begin`. */
    uint8_t stored_grey[256];
} lp_writer;

/* Whether the container is the input's own. */
static inline bool lp_writer_patches(const lp_writer *writer) {
    return writer->base && writer->base == writer->input;
}

/* The layer of `base` whose record a layer inherits. LP_NO_ORIGIN: it is new, or the container is
 * another print's. */
static inline uint32_t lp_writer_origin(const lp_writer *writer, uint32_t index) {
    return lp_writer_patches(writer) ? writer->origin[index] : LP_NO_ORIGIN;
}

/* The layer of `base` whose record to start from: its own, or else the first. */
static inline uint32_t lp_writer_pattern(const lp_writer *writer, uint32_t index) {
    uint32_t origin = lp_writer_origin(writer, index);
    return origin == LP_NO_ORIGIN ? 0 : origin;
}

/* What that layer's own record said; NULL if it has none. */
static inline const lp_settings *lp_writer_old_settings(const lp_writer *writer, uint32_t index) {
    uint32_t origin = lp_writer_origin(writer, index);
    return origin == LP_NO_ORIGIN ? NULL : &writer->base->stack.layers[origin];
}

/* One layer of a reader; or with no reader, none. */
typedef struct {
    const lp_reader *reader;
    uint32_t layer;
} lp_origin;

/* Whether `from` is the layer of `base` whose record layer `index` inherits. */
static inline bool lp_writer_is_own(const lp_writer *writer, uint32_t index, lp_origin from) {
    return from.reader == writer->base && from.layer == lp_writer_origin(writer, index);
}

struct lp_codec {
    const char *name;
    const char *const *extensions; /* lower case, without the dot; "" is a folder; ends with NULL */
    bool takes_any_screen;         /* printers of all kinds read it, so it implies none */
    bool keeps_records;  /* it stores all that an input states, even what a printer would ignore */
    bool keeps_unknowns; /* no printer reads it, so no default stands in for a setting */

    /* Reading. `sniff` sees the first 4096 bytes, and may read more. It is NULL for a codec
     * that a relative finds: that one's `open` then sets the reader's `codec`. */
    bool (*sniff)(const lp_file *file, lp_bytes head);
    size_t reader_size;
    lp_status (*open)(lp_reader *reader, lp_error *err);
    /* Any thread. `scratch` is LP_SCRATCH_COUNT empty buffers. */
    lp_status (*decode)(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err);
    /* Optional. As `decode`, but it gives `alike[grey]` for each grey. That can turn a dithered
     * layer of millions of runs into a small one before it is ever stored. The table suits
     * lp_join_layer(), and keeps black. */
    lp_status (*decode_merging)(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                lp_buffer *scratch, lp_buffer *layer, lp_error *err);
    lp_status (*preview)(const lp_reader *reader, lp_preview *largest, lp_error *err);
    void (*interrupt)(void *state); /* if `decode` can wait: makes it fail instead, from now on */
    void (*close)(void *state);     /* even if `open` failed */

    /* Writing: `begin`; for each layer `encode` or `copy` on any thread, then `append` in order
     * with the bytes that they gave; `finish`. */
    size_t writer_size;
    /* Whether this file can be the `base` of one with another of the codec's extensions. NULL: it
     * always can. */
    bool (*serves)(const lp_reader *reader, const char *extension);
    /* Of the `base`, or of the new container. Needed unless the codec `keeps_unknowns`. */
    lp_capacity (*capacity)(const lp_writer *writer);
    lp_status (*begin)(lp_writer *writer, lp_error *err);
    lp_status (*encode)(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                        lp_buffer *scratch, lp_buffer *out, lp_error *err);
    /* Whether `copy` can take a layer of this codec's that is not lp_writer_is_own(), such as one
     * of a second file. NULL: it always can. */
    bool (*can_copy)(const lp_writer *writer, lp_origin from);
    /* Optional. In place of `encode` when `base` is the input and `from` holds these pixels. */
    lp_status (*copy)(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                      lp_origin from, lp_buffer *scratch, lp_buffer *out, lp_error *err);
    lp_status (*append)(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
    lp_status (*finish)(lp_writer *writer, lp_error *err);
    void (*discard)(void *state); /* whatever happened */
};

/* The registry, ending with NULL. */
extern const lp_codec *const lp_codecs[];

/* Any thread. Empties `scratch` first, and adds the file and the layer to errors. */
lp_status lp_reader_decode(const lp_reader *reader, uint32_t index, lp_buffer *scratch,
                           lp_buffer *layer, lp_error *err);
/* Likewise, by the codec's `decode_merging` if it has one and `alike` is not NULL. */
lp_status lp_reader_decode_merging(const lp_reader *reader, uint32_t index, const uint8_t *alike,
                                   lp_buffer *scratch, lp_buffer *layer, lp_error *err);

/* What to write, and where. */
typedef struct {
    const char *path;
    const lp_reader *input;
    /* The input's plan, with the job's edits and without dropped layers. It is translated for the
     * printer and the container, and validated. If it is NULL, `stack` is written as it stands. */
    const struct lp_print_plan *plan;
    const lp_stack *stack;
    const uint32_t *origin; /* alive as long as the writer */
    const char *like;       /* a file that gives container and printer data, or NULL */
    const char *printer;    /* a name in the printer table, or NULL */
    const char *mirror;     /* how to flip the image: "none", "x", "y" or "xy"; NULL: as needed */
    bool resample;          /* allow another resolution or pixel size */
    bool same_pixels;       /* no layer can differ from its origin, so none need be measured */
    bool keep_format;       /* write the input's format if `path` has no format's extension */
} lp_target;

/* Fails, touching nothing, if no codec writes files of this name. */
lp_status lp_writer_knows(const char *path, lp_error *err);

/* Whether a printer could print the file. Only `path`, `input` and `keep_format` are read. */
bool lp_target_is_print(const lp_target *target);

/* The engine's side of writing; these add the target's name to errors. `same` is a layer
 * with these very pixels, if one is known. lp_writer_finish() leaves a whole, flushed file at
 * `output.temporary`, for lp_output_commit(); lp_writer_close() removes it if that was not called.
 */
lp_status lp_writer_open(lp_context *ctx, const lp_target *target, lp_writer **out, lp_error *err);
lp_status lp_writer_encode(const lp_writer *writer, uint32_t index, const lp_layer *layer,
                           lp_origin same, lp_buffer *scratch, lp_buffer *out, lp_error *err);
lp_status lp_writer_append(lp_writer *writer, uint32_t index, lp_bytes encoded, lp_error *err);
lp_status lp_writer_finish(lp_writer *writer, lp_error *err);
void lp_writer_close(lp_writer *writer);
