/* layerpipe: a streaming engine for the layer stacks of resin printers.
 *
 * Every program starts with a context. Then:
 * - to look into, check, repair or convert a file, open a reader on it;
 * - to edit it, run a job on that reader;
 * - to check or write layers as they are sliced, push them into a stream.
 *
 * Rules for every call, unless its own comment says otherwise:
 * - Pointer arguments are borrowed for the call only. Text is UTF-8. A path may be any bytes,
 *   except on Windows, where it is UTF-8 too.
 * - Text that is returned is the caller's, to be released with lp_free().
 * - Every call that releases something allows NULL.
 * - On failure, out-parameters are NULL and `err` (which may be NULL) names file, place and cause.
 * - Any thread may make the call, beside any other but one that releases an object that it uses.
 * - Structs that begin with `size` can grow. Start them with LP_INIT: members beyond `size` are
 *   not read. A zero member, or a NULL struct, means the default.
 * - The library never prints, exits or keeps global state. */
#ifndef LAYERPIPE_H
#define LAYERPIPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef _WIN32
#define LP_API /* the DLL lists its calls, and any compiler may read this header */
#else
#define LP_API __attribute__((visibility("default")))
#endif
#define LP_INIT(type) .size = sizeof(type)

/* The version of the library in use, as MAJOR.MINOR.PATCH. The string is static. */
LP_API const char *lp_version(void);

LP_API void lp_free(void *text);

/* ---- Errors and progress ---- */

typedef enum {
    LP_OK,
    LP_ERR_USAGE,   /* a wrong job, setting or argument */
    LP_ERR_IO,      /* a file could not be read or written */
    LP_ERR_FORMAT,  /* a format or version that is not supported */
    LP_ERR_CORRUPT, /* a damaged file */
    LP_ERR_LIMIT,   /* an input beyond the documented limits */
    LP_ERR_MEMORY,  /* out of memory, or over the context's limit */
    LP_ERR_DEVICE,  /* the GPU is missing or failed */
    LP_ERR_REFUSED, /* the result would harm the print, so nothing was written */
    LP_ERR_CANCELLED,
} lp_status;

typedef struct {
    lp_status status;
    char message[1024];
} lp_error;

/* Its name in JSON, such as "usage" or "cancelled". The string is static. */
LP_API const char *lp_status_name(lp_status status);

/* Called about 50 times a second, on the thread that made the call; returning false cancels it.
 * `total` counts each layer once for each pass. It changes if a job finds that it needs more or
 * fewer passes, but within one job the share that is done never falls. */
typedef bool lp_progress_callback(void *user, uint64_t done, uint64_t total);

/* ---- Contexts: threads, memory and the GPU, reused across jobs ---- */

typedef struct lp_context lp_context;

typedef enum { LP_BACKEND_AUTO, LP_BACKEND_CPU, LP_BACKEND_CUDA } lp_backend;

typedef struct {
    size_t size;
    lp_backend backend;
    uint32_t threads; /* default: the cores that this process may use */
    uint64_t memory;  /* bytes of host memory for layers; default: half of what is allowed */
    uint32_t streams; /* CUDA streams */
    uint32_t batch;   /* layers that go to the GPU together */
    /* Receives each warning, from any thread, one call at a time. */
    void (*on_warning)(void *user, const char *message);
    void *user;
} lp_context_params;

/* Release `*out` with lp_context_destroy(), after its readers and streams. `user` is borrowed until
 * then.
 * Threads: calls may share a context, with its memory and GPU. A process may hold several. */
LP_API lp_status lp_context_create(const lp_context_params *params, lp_context **out,
                                   lp_error *err);
LP_API void lp_context_destroy(lp_context *ctx);

/* The context's `threads` and `memory`, with the defaults filled in. */
LP_API uint32_t lp_context_threads(const lp_context *ctx);
LP_API uint64_t lp_context_memory(const lp_context *ctx);

/* Gives later jobs this many threads, brought within 1 to 1024. The context stays warm.
 * Threads: no other call may be using the context, and no stream may be open on it. */
LP_API void lp_context_set_threads(lp_context *ctx, uint32_t threads);

/* ---- Readers: a slice file, opened ---- */

typedef struct lp_reader lp_reader;

typedef struct {
    size_t size;
    double pixel_mm[2];     /* replaces the file's pixel size */
    bool ignore_checksums;  /* warn once of each wrong layer checksum, and read on */
    double layer_height_mm; /* for a file that gives no heights, such as a folder of PNGs */
    /* A checksum over the whole file, as in goo V5, is summed beside the first call that uses the
     * reader. If it is wrong, every such call fails, instead of lp_reader_open(). */
    bool defer_checksum;
} lp_reader_params;

/* Sets a member from what a person typed: ("pixel-size", "19x24um"), ("layer-height", "0.05mm") or
 * ("ignore-checksums", "true"). A wrong name or value gives LP_ERR_USAGE, and changes nothing. */
LP_API lp_status lp_reader_params_set(lp_reader_params *params, const char *name, const char *value,
                                      lp_error *err);

/* Opens the slice file or folder of PNGs at `path`, recognised by content. Layers are decoded
 * later, on demand. Release `*out` with lp_reader_close(), before destroying `ctx`.
 * Threads: calls may share a reader. */
LP_API lp_status lp_reader_open(lp_context *ctx, const char *path, const lp_reader_params *params,
                                lp_reader **out, lp_error *err);
LP_API void lp_reader_close(lp_reader *reader);

/* Fills `data` with all `size` bytes from `offset` on, which lie within the file. On failure, it
 * puts the cause in `err->message`.
 * Threads: any of the library's, several at once. */
typedef lp_status lp_read_callback(void *user, uint64_t offset, void *data, size_t size,
                                   lp_error *err);

/* As lp_reader_open(), for a file of `size` bytes that lies in memory, or that `read` gives piece
 * by piece. `name` stands for its path in messages, reports and {name}. `data` or `user` is
 * borrowed until lp_reader_close(), and the bytes must not change. */
LP_API lp_status lp_reader_open_memory(lp_context *ctx, const char *name, const void *data,
                                       size_t size, const lp_reader_params *params, lp_reader **out,
                                       lp_error *err);
LP_API lp_status lp_reader_open_callback(lp_context *ctx, const char *name, uint64_t size,
                                         lp_read_callback *read, void *user,
                                         const lp_reader_params *params, lp_reader **out,
                                         lp_error *err);

typedef struct {
    size_t size;
    const char *format; /* family and version, such as "goo30"; it lasts as long as the reader */
    uint32_t width, height, layer_count;
    double pixel_mm[2], layer_height_mm; /* 0 where the file does not say */
} lp_stack_shape;

/* Fills `*shape`, which starts as {LP_INIT(lp_stack_shape)}. */
LP_API void lp_reader_shape(const lp_reader *reader, lp_stack_shape *shape);

/* A layer's height above the plate in mm; NAN if there is no such layer. */
LP_API double lp_reader_z(const lp_reader *reader, uint32_t layer);

/* Decodes a layer into 8-bit pixels, with `stride` bytes from row to row. `box` is the x, y, width
 * and height of a window within the screen, or NULL for all of it. */
LP_API lp_status lp_reader_pixels(const lp_reader *reader, uint32_t layer, const uint32_t *box,
                                  uint8_t *pixels, size_t stride, lp_error *err);

/* ---- Describing, comparing and converting files ---- */

typedef struct {
    size_t size;
    bool layers; /* decode every layer, and add a row for each */
    lp_progress_callback *on_progress;
    void *user;
    bool resin;   /* measure the resin, in place of the figure that the file states */
    double price; /* of a litre of resin; it measures too, and adds the cost */
} lp_info_params;

/* The file's format, size and print settings as one line of JSON. Progress starts again for
 * `layers` if the resin is measured too. */
LP_API lp_status lp_reader_info(lp_context *ctx, lp_reader *reader, const lp_info_params *params,
                                char **json, lp_error *err);

typedef struct {
    size_t size;
    lp_progress_callback *on_progress;
    void *user;
} lp_diff_params;

/* Compares `input` with the file at `path`, which is opened with the same reader parameters.
 * Differences are no failure: `same` in `*json` is then false. */
LP_API lp_status lp_diff(lp_context *ctx, lp_reader *input, const char *path,
                         const lp_diff_params *params, char **json, lp_error *err);

typedef struct {
    size_t size;
    const char *like;    /* a file that gives the container and the printer's data */
    const char *printer; /* a name from lp_printers_describe() */
    const char *mirror;  /* how to flip the image: "none", "x", "y", "xy"; default: as needed */
    bool resample;       /* allow a printer of another resolution or pixel size */
    bool in_place;       /* `path` may be the input */
    lp_progress_callback *on_progress;
    void *user;
} lp_convert_params;

/* Writes `input` to `path`, in the format of its extension; with none, as a folder of PNGs. Flips,
 * lost greys and lost settings go to the context's `on_warning`. `report` is as in lp_run_job(). */
LP_API lp_status lp_convert(lp_context *ctx, lp_reader *input, const char *path,
                            const lp_convert_params *params, char **report, lp_error *err);

/* A figure that is 0 comes from the `like` file, or is the usual one. */
typedef struct {
    size_t size;
    const char *like, *printer, *mirror; /* as for lp_convert(); one of the first two is needed */
    double exposure_s, bottom_exposure_s, layer_height_mm;
    double from, to, step; /* the coupons' values: seconds, MPa or mm */
    bool separate;         /* give each exposure a file of its own, even if they could share one */
    bool per_layer_flag;   /* the printer takes a goo file that has this flag set */
} lp_calibrate_params;

/* Writes the calibration `print` "exposure", "tips", "size" or "tolerance" to `path`. Where a
 * printer needs a file for each exposure, test.goo stands for test-2.0s.goo and so on. `*json`
 * lists the `files`; `json` may be NULL. */
LP_API lp_status lp_calibrate(lp_context *ctx, const char *print, const char *path,
                              const lp_calibrate_params *params, char **json, lp_error *err);

/* The built-in printers, as a JSON array. */
LP_API lp_status lp_printers_describe(char **json, lp_error *err);

/* The entry of that array which a `printer` of this name means. */
LP_API lp_status lp_printer_describe(const char *name, char **json, lp_error *err);

/* ---- Checking: what will spoil the print ---- */

typedef enum {
    LP_KIND_ISLAND,
    LP_KIND_TRAP,
    LP_KIND_CUP,
    LP_KIND_CHOKED,
    LP_KIND_OVERHANG,
    LP_KIND_WEAK,
    LP_KIND_EDGE,
    LP_KIND_EMPTY,
    LP_KIND_HEIGHT,
    LP_KIND_SETTINGS,
    LP_KIND_OVERLOAD,
    LP_KIND_SWAY,
} lp_kind;

typedef enum { LP_SEVERITY_NOTE, LP_SEVERITY_WARNING, LP_SEVERITY_ERROR } lp_severity;

/* Their names in JSON, such as "island" and "error". The strings are static. */
LP_API const char *lp_kind_name(lp_kind kind);
LP_API const char *lp_severity_name(lp_severity severity);

/* One of the contacts that an overload is made of: a support's tip, a neck, or a foot on the plate.
 * It will not grow. */
typedef struct {
    uint32_t layer, point[2]; /* a pixel of it */
    double model_mm[3], area_mm2;
} lp_contact;

/* docs/findings.md defines each member. Millimetres are NAN when the file gives no scale. The
 * library owns the struct, which may grow at its end. */
typedef struct lp_finding {
    uint64_t id; /* from 1, in the order in which findings become final */
    lp_kind kind;
    lp_severity severity;
    uint32_t first_layer, last_layer;
    uint64_t voxels;
    uint32_t box[4];     /* x, y, width, height; of an island, its own region's */
    uint32_t show_layer; /* the layer that shows it best */
    uint32_t exposures;  /* how many layers from there share its Z: show their maximum */
    uint32_t point[2];   /* a pixel of it in that layer */
    uint32_t pixels;     /* its area in that layer: an island's own, a cavity's at its widest */
    double volume_mm3, area_mm2, depth_mm;

    uint64_t body;           /* island: the id of the island for which its body is graded */
    uint32_t body_box[4];    /* island */
    uint32_t joins_layer;    /* island: where its body meets the rest; 0 if it never does */
    uint64_t trap;           /* cup: the id of the trap that it becomes, or 0 */
    uint32_t contact_pixels; /* weak: how many rest on solid */
    bool is_neck;            /* weak: found as a neck, not by its share */
    bool is_closed;          /* cup or choked: it ends under a lid, and is not just vented */
    bool is_hair;            /* weak: it hangs on a corner or a hair within its layer */
    const char *rule;        /* settings: the name of the rule that is broken */
    const char *fault;       /* settings: how, in a sentence */
    /* The place of `point`, as a slicer shows it: from the plate's centre, with X to the right, Y
     * away from the user, and the file's mirroring undone. */
    double model_mm[3];

    /* Overload and sway. These are estimates: docs/loads.md defines each. */
    uint32_t load_layer; /* whose pull is the worst */
    double force_n;
    double sway_mm;                 /* sway */
    double ratio, straight_ratio;   /* overload: of stress to strength, with bending and without */
    double graded_ratio;            /* overload: between those two; it decides the severity */
    double contact_mm2, needed_mm2; /* overload: what carries `force_n`, and what should */
    bool is_underside;              /* overload: these figures are of the worst tip under one */
    uint32_t contact_count;
    const lp_contact *contacts; /* overload: lowest first. They last as long as the finding does */
} lp_finding;

/* Receives each finding as soon as it is final, notes too. `finding` lasts for the call only.
 * Threads: any. A check makes one call at a time, and is held up while it lasts. */
typedef void lp_finding_callback(void *user, const lp_finding *finding);

/* A parameter of the `check` operation, as a job would write it: {"only", "island,trap"},
 * {"vent", "0.8mm"}, or {"areas", "true"} for the area of each layer. */
typedef struct {
    const char *name, *value;
} lp_check_setting;

/* It will not grow. */
typedef struct {
    uint64_t counts[3]; /* by lp_severity */
    bool complete;      /* all that was asked for could be judged */
} lp_check_totals;

typedef struct {
    size_t size;
    const lp_check_setting *settings;
    size_t setting_count;
    lp_progress_callback *on_progress;
    lp_finding_callback *on_finding;
    void *user;
    lp_check_totals *totals; /* if given, it is filled in, for a caller that parses no JSON */
    char **html;             /* if given, it gets a web page of the findings, in further jobs */
    /* If not 0, and without `html`: only so many findings of each kind and severity are kept and
     * listed, and beyond those the worst with each further `command`. All are still counted. */
    uint32_t most_listed;
} lp_check_params;

/* Checks `input`. Findings are no failure: they are in `*json`, one line that follows
 * docs/schema/check.json, whose `verdict` is "clean", "incomplete", "warning" or "error". `json`
 * may be NULL. */
LP_API lp_status lp_check(lp_context *ctx, lp_reader *input, const lp_check_params *params,
                          char **json, lp_error *err);

/* Refuses wrong settings with LP_ERR_USAGE, as lp_check() would, without needing an input. */
LP_API lp_status lp_check_validate(const lp_check_params *params, lp_error *err);

/* Makes one self-contained web page of `json`, which lp_check() gave for `input`. It reads the
 * input again, for the pictures. To be able to cancel that, ask lp_check() for the `html`. */
LP_API lp_status lp_report_html(lp_context *ctx, lp_reader *input, const char *json, char **html,
                                lp_error *err);

/* ---- Repairing: mending what is safe to mend ---- */

typedef struct {
    size_t size;
    /* Those of a check, and those that the `repair` operation adds, such as {"fill", "5mm3"}. */
    const lp_check_setting *settings;
    size_t setting_count;
    bool in_place; /* `path` may be the input */
    bool dry_run;  /* work out and check the changes, but write nothing; `path` may be NULL */
    lp_progress_callback *on_progress;
    void *user;
    lp_check_totals *totals; /* if given, it gets those of the findings that remain */
    char **html;             /* if given, it gets a web page of the changes */
    uint32_t most_listed;    /* for the findings that remain: see lp_check_params */
} lp_repair_params;

/* Writes `input`, repaired, to `path`: in the format of its extension, or in the input's if that
 * names none. The file is read back and checked before it takes its name; a new error makes this
 * fail with LP_ERR_REFUSED. `*json` is one line that follows docs/schema/repair.json, with the
 * `changes` and the `findings` that remain. `json` may be NULL. */
LP_API lp_status lp_repair(lp_context *ctx, lp_reader *input, const char *path,
                           const lp_repair_params *params, char **json, lp_error *err);

/* Refuses wrong settings with LP_ERR_USAGE, as lp_repair() would, without needing an input. */
LP_API lp_status lp_repair_validate(const lp_repair_params *params, lp_error *err);

/* ---- Layers as runs ---- */

/* A run of equal grey: the column after its last pixel, times 256, plus the grey. */
typedef uint32_t lp_run;
#define LP_RUN(end, grey) ((lp_run)(end) << 8 | (lp_run)(grey))
#define LP_RUN_END(run) ((run) >> 8)
#define LP_RUN_GREY(run) ((run)&255)

/* A layer as runs, row by row from the top. Each row's runs cover it, so its last ends at `width`.
 * The library's own have no empty run, and no neighbours of equal grey. */
typedef struct {
    uint32_t width, height;
    const lp_run *runs;
    size_t run_count;
} lp_image;

/* Paints an image that the library gave into rows of 8-bit pixels, `stride` bytes apart. */
LP_API void lp_image_pixels(const lp_image *image, uint8_t *pixels, size_t stride);

/* Decodes a layer into `*image`. Its `runs` are the caller's, to be released with lp_free(). */
LP_API lp_status lp_reader_runs(const lp_reader *reader, uint32_t layer, lp_image *image,
                                lp_error *err);

/* ---- Jobs: a graph of operations, with its inputs and outputs ---- */

typedef struct lp_job lp_job;

/* Each makes a job, to be released with lp_job_destroy(): an empty one, one from TOML text, or
 * one from a file, whose paths are then relative to that file.
 * Threads: one thread may change a job; any number may run it while it does not change. */
LP_API lp_status lp_job_create(lp_job **out, lp_error *err);
LP_API lp_status lp_job_parse(const char *toml, size_t size, lp_job **out, lp_error *err);
LP_API lp_status lp_job_load(const char *path, lp_job **out, lp_error *err);
LP_API void lp_job_destroy(lp_job *job);

/* Sets a key as a job file would: ("node.core.radius", "3px"), ("vars.gap", "0.1mm"). Numbers
 * and booleans are given as text. lp_job_append() adds to a list, such as "node.fresh.from".
 * Paths set here are relative to the working directory. "${" starts a variable. */
LP_API lp_status lp_job_set(lp_job *job, const char *key, const char *value, lp_error *err);
LP_API lp_status lp_job_append(lp_job *job, const char *key, const char *value, lp_error *err);

/* As lp_job_set(), but "${" starts no variable: use it for a file's name. NULL sets nothing. */
LP_API lp_status lp_job_set_literal(lp_job *job, const char *key, const char *text, lp_error *err);

/* Adds a step that reads the one before, or the input, and makes it what the output writes. `name`
 * is an operation, or the path of a recipe: a job file, ending in .toml, with at most one output.
 * Each of `settings` is KEY=VALUE, for a parameter or a recipe's variable, as `layerpipe edit`
 * takes them. After a failure, the job is only fit to be destroyed. */
LP_API lp_status lp_job_add_step(lp_job *job, const char *name, const char *const *settings,
                                 size_t count, lp_error *err);

/* The job as the text of a job file. Its paths stand as they were given. */
LP_API lp_status lp_job_print(const lp_job *job, char **toml, lp_error *err);

/* Checks all that does not depend on an input. Running a job checks it too. */
LP_API lp_status lp_job_validate(const lp_job *job, lp_error *err);

typedef enum { LP_PATH_INPUT, LP_PATH_OUTPUT, LP_PATH_REPORT } lp_path_role;

/* Validates the job, then calls `on_path` on this thread for each path that it names, as seen from
 * the working directory. Globs are expanded; {name} is left for lp_path_for(). `path` lasts for
 * the call only. Running a job uses neither its inputs nor its report: those are the caller's. */
LP_API lp_status lp_job_paths(const lp_job *job,
                              void (*on_path)(void *user, lp_path_role role, const char *path),
                              void *user, lp_error *err);

/* Every operation with its parameters, as a JSON array. */
LP_API lp_status lp_ops_describe(char **json, lp_error *err);

/* A recipe's `name`, `path`, `summary` and `params`, as a JSON object. */
LP_API lp_status lp_recipe_describe(const char *path, char **json, lp_error *err);

/* ---- Running a job on a file ---- */

typedef struct {
    size_t size;
    bool in_place; /* an output may replace the input */
    bool dry_run;  /* plan only: the report holds `plan`, and no layer is read */
    lp_progress_callback *on_progress;
    /* Sees each finished output under its temporary name, on the thread of `on_progress`. An error
     * keeps every output from its real name. */
    lp_status (*verify)(void *user, const char *path, lp_error *err);
    void *user; /* for all five callbacks */
    lp_finding_callback *on_finding;
    /* From the plate up: each layer of a `receive` node, and a statistics node's row of JSON for
     * each layer. The arguments last for the call only.
     * Threads: any. A node makes one call at a time, but nodes run side by side. */
    void (*on_layer)(void *user, const char *node, uint32_t layer, const lp_image *image);
    void (*on_statistics)(void *user, const char *node, uint32_t layer, const char *json);
    /* If given, it gets the report with null for the `layers` of `components` nodes, which may be
     * many megabytes. A stream sets it when it finishes. */
    char **summary;
    uint32_t most_listed; /* for the `findings` of checks in `summary`: see lp_check_params */
} lp_run_params;

/* Runs `job` on `input` and returns when it is done. A failed run leaves no output, and replaces
 * none. `*report` is one line of JSON; `report` may be NULL. */
LP_API lp_status lp_run_job(lp_context *ctx, const lp_job *job, lp_reader *input,
                            const lp_run_params *params, char **report, lp_error *err);

/* ---- Streams: a job on layers that the caller pushes ---- */

typedef struct lp_stream lp_stream;

typedef struct {
    size_t size;
    const char *name; /* stands for a file's name in messages, reports and {name} */
    uint32_t width, height, layer_count; /* required, but `printer` gives the first two */
    uint32_t bottom_layers;
    double pixel_mm[2], layer_height_mm, machine_z_mm;
    const double *z_mm; /* each layer's top, if they are not all `layer_height_mm` apart */
    double exposure_s, bottom_exposure_s; /* for outputs */
    /* A name from lp_printers_describe(). It gives the screen, `machine_z_mm` and `mirror`, where
     * those are left out. */
    const char *printer;
    /* How the layers' images are mirrored: "none", "x", "y" or "xy"; default: it is not known. */
    const char *mirror;
} lp_stream_params;

/* Plans `job`, which may then be destroyed, and starts it. The callbacks of `run`, `on_progress`
 * too, come from the library's threads, and may call only lp_stream_cancel() on the stream.
 * Release `*out` with lp_stream_close(), before destroying `ctx`. The `user` of `run` is borrowed
 * until then. */
LP_API lp_status lp_stream_open(lp_context *ctx, const lp_job *job, const lp_stream_params *stack,
                                const lp_run_params *run, lp_stream **out, lp_error *err);

/* As lp_reader_shape(), for the layers that the stream takes. */
LP_API void lp_stream_shape(const lp_stream *stream, lp_stack_shape *shape);

/* Each copies one layer: 8-bit rows that are `stride` bytes apart, or runs as in lp_image. A call
 * waits while the engine has enough lower layers to do. Any failure ends the stream, and may be
 * about an earlier layer.
 * Threads: several may push at once, each in rising order. Every layer is pushed once. */
LP_API lp_status lp_stream_push_pixels(lp_stream *stream, uint32_t layer, const uint8_t *pixels,
                                       size_t stride, lp_error *err);
LP_API lp_status lp_stream_push_runs(lp_stream *stream, uint32_t layer, const lp_run *runs,
                                     size_t count, lp_error *err);

/* As lp_stream_push_runs(), but it neither copies nor waits: `runs` is borrowed, and must not
 * change, until lp_stream_finish() or lp_stream_close() has returned. */
LP_API lp_status lp_stream_lend_runs(lp_stream *stream, uint32_t layer, const lp_run *runs,
                                     size_t count, lp_error *err);

/* A closed outline, whose last point is joined to its first. It will not grow. */
typedef struct {
    const double *xy_mm; /* X and Y of each point, by turns */
    size_t point_count;
} lp_polygon;

typedef enum {
    LP_EDGES_GREY,  /* a pixel's grey is the exact share of its area that is solid */
    LP_EDGES_SHARP, /* a pixel is white if at least half of it is solid, and otherwise black */
} lp_edge_mode;

/* As lp_stream_push_pixels(), for a layer of `count` outlines, which the library's threads
 * rasterise. Points are as a slicer shows them from above, like `model_mm`: from the plate's
 * centre, with X to the right and Y away from the user. The library mirrors them as the stream's
 * `mirror` says. Solid is where the winding number is not zero, so outlines may overlap and cross,
 * and a hole runs against the outline around it. What lies off the screen is cut off. */
LP_API lp_status lp_stream_push_outlines(lp_stream *stream, uint32_t layer,
                                         const lp_polygon *outlines, size_t count,
                                         lp_edge_mode edges, lp_error *err);

/* Call it once, after the last push has returned. Waits for the job, and gives what lp_run_job()
 * would. Outputs take their names only now. */
LP_API lp_status lp_stream_finish(lp_stream *stream, char **report, lp_error *err);

/* Any thread. Pushes and lp_stream_finish(), waiting or later, give LP_ERR_CANCELLED. */
LP_API void lp_stream_cancel(lp_stream *stream);

/* Cancels the job unless it has finished. No other call on the stream may be under way. */
LP_API void lp_stream_close(lp_stream *stream);

/* ---- Operations of your own ---- */

/* Where such an operation puts a layer, in the stack's size: as runs, as in lp_image, or as 8-bit
 * rows that are `stride` bytes apart. Both calls copy it. Return their failure from `run`.
 * Threads: a canvas belongs to the call of `run` that got it. */
typedef struct lp_canvas lp_canvas;
LP_API lp_status lp_canvas_runs(lp_canvas *canvas, const lp_run *runs, size_t count, lp_error *err);
LP_API lp_status lp_canvas_pixels(lp_canvas *canvas, const uint8_t *pixels, size_t stride,
                                  lp_error *err);

typedef struct {
    size_t size;
    const char *name;          /* what a node's `op` calls it */
    uint32_t source_count;     /* in its `from` */
    const char *const *params; /* the names of up to 16 numbers, ending with NULL */
    /* Makes one layer, on the CPU; if it leaves `out` alone, that is the first source. It is called
     * on many threads at once, perhaps twice for a layer, and must then give the same result.
     * `values` are the node's `params`, NAN where left out. On failure, fill `err`. */
    lp_status (*run)(void *user, uint32_t layer, const lp_image *sources, const double *values,
                     lp_canvas *out, lp_error *err);
    void *user;
} lp_custom_op;

/* Lets this job's nodes use an operation of the caller's. Its text and `user` are borrowed for as
 * long as the job, or a stream opened on it, lives. This changes the job. */
LP_API lp_status lp_job_add_op(lp_job *job, const lp_custom_op *op, lp_error *err);

/* ---- Views: what the viewer's page asks about a file ---- */

typedef struct lp_view lp_view;

typedef struct {
    size_t size;
    const lp_check_setting *settings; /* for every check and repair */
    size_t setting_count;
    const char *folder;         /* for edited files; default: the system's temporary folder */
    const char *const *recipes; /* paths of recipes to offer, before the built-in ones */
    size_t recipe_count;
    const char *name; /* what answers call the file; default: the last part of the reader's path */
} lp_view_params;

/* `input` is borrowed, and never changed. Release `*out` with lp_view_close(), after its answers
 * and before `input`.
 * Threads: calls may share a view. */
LP_API lp_status lp_view_open(lp_context *ctx, lp_reader *input, const lp_view_params *params,
                              lp_view **out, lp_error *err);
LP_API void lp_view_close(lp_view *view);

/* The library owns the struct, which may grow at its end. */
typedef struct {
    const char *type;      /* its media type, such as "application/json" */
    const char *file_name; /* if it is to be saved: a name that is safe on every system; or NULL */
    const char *warnings;  /* a JSON array of sentences */
    uint64_t size;
    /* Of the nameless file that holds its bytes, or -1. For a host that gave the library its file
     * system, as a page does, and can pass a file on without copying it. */
    int descriptor;
} lp_answer;

/* Answers `size` bytes of JSON, which docs/api.md defines. They need not be trusted: no request can
 * name a file. `on_progress` may be NULL, and its figures start again for each job that the request
 * needs. Release `*out` with lp_answer_free(). */
LP_API lp_status lp_view_ask(lp_view *view, const char *request, size_t size,
                             lp_progress_callback *on_progress, void *user, lp_answer **out,
                             lp_error *err);

/* Copies `size` of its bytes from `offset` on, so that a large file need not be in memory. */
LP_API lp_status lp_answer_read(const lp_answer *answer, uint64_t offset, void *data, size_t size,
                                lp_error *err);
LP_API void lp_answer_free(lp_answer *answer);

/* ---- For a program that treats files as `layerpipe` does ---- */

/* `pattern` with the stem of `input` for {name}, its extension for .{ext}, and all of it for
 * {input}. NULL: out of memory. */
LP_API char *lp_path_for(const char *pattern, const char *input);

/* The last name in `path`, as this system spells paths. It points into `path`, and is empty if that
 * ends in a separator or is only a drive. */
LP_API const char *lp_path_name(const char *path);

LP_API bool lp_is_folder(const char *path);

/* Each calls back on this thread, in the order of the bytes: with the name of each entry of a
 * folder that is no folder itself, or with each path that matches a pattern of *, ? and [...]. */
typedef void lp_path_callback(void *user, const char *path);
LP_API lp_status lp_list_folder(const char *path, lp_path_callback *on_name, void *user,
                                lp_error *err);
LP_API lp_status lp_glob(const char *pattern, lp_path_callback *on_path, void *user, lp_error *err);

/* The one of `count` words that `typed` is most likely a misspelling of; NULL if none is near. */
LP_API const char *lp_nearest_word(const char *typed, const char *const *words, size_t count);

/* `text`, which need not be UTF-8, as a quoted JSON string. NULL: out of memory. */
LP_API char *lp_quote_json(const char *text);

/* Writes `size` bytes to `path` as outputs are written: whole, or not at all. */
LP_API lp_status lp_write_file(const char *path, const void *data, size_t size, lp_error *err);

/* Refuses work that would lose a file, before any of it is done. Each run guards its own paths; a
 * guard of your own also covers a whole batch, and the reports that you write. */
typedef struct lp_path_guard lp_path_guard;

typedef enum {
    LP_USE_INPUT,  /* a file to work on; the paths that follow are used for it */
    LP_USE_READ,   /* any other file that is read, which nothing may replace */
    LP_USE_OUTPUT, /* a slice file or folder that is written; `in_place`, it may be its input */
    LP_USE_REPORT, /* text that is written, which may neither replace a slice file nor pass for one
                    */
} lp_path_use;

/* Release `*out` with lp_path_guard_destroy(). Threads: one at a time may use a guard. */
LP_API lp_status lp_path_guard_create(bool in_place, lp_path_guard **out, lp_error *err);
LP_API void lp_path_guard_destroy(lp_path_guard *guard);

/* Adds one path, or `input` and all that a run of `job` reads and writes for it. Paths are compared
 * by the file that they lead to, once missing folders are made. A clash is LP_ERR_USAGE, after
 * which the guard can only be destroyed. */
LP_API lp_status lp_path_guard_add(lp_path_guard *guard, lp_path_use use, const char *path,
                                   lp_error *err);
LP_API lp_status lp_path_guard_add_job(lp_path_guard *guard, const lp_job *job, const char *input,
                                       lp_error *err);

/* Whether a file in a folder is one to check: it has a slice format's extension, in any case, and
 * is neither hidden nor a lone PNG. The file is not touched. */
LP_API bool lp_is_slice_name(const char *path);

#ifdef __cplusplus
}
#endif
#endif
