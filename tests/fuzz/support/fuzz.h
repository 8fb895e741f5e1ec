/* Fuzz targets. libFuzzer drives them through main.c and Criterion replays their inputs, so they
 * use neither: a broken promise prints its cause and aborts. */
#pragma once

#include "engine/codec.h"
#include "tests/support/simd.h"

typedef struct {
    lp_context *ctx;
    const char *folder; /* emptied after each input */
    uint8_t choice;     /* the input's first byte, which picks among the target's modes */
    lp_bytes input;     /* the rest */
} fuzz_case;

typedef struct {
    const char *name;
    void (*run)(const fuzz_case *test);
} fuzz_target;

/* Ends with an empty row. */
extern const fuzz_target fuzz_targets[];

void fuzz_run(const fuzz_target *target, const char *folder, lp_bytes input);

#define FUZZ_REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(__VA_ARGS__))
_Noreturn void fuzz_fail(const char *format, ...) LP_PRINTF(1, 2);

typedef struct {
    char text[512];
} fuzz_path;

fuzz_path fuzz_path_of(const fuzz_case *test, const char *name);
fuzz_path fuzz_write(const fuzz_case *test, const char *name, lp_bytes data);
void fuzz_append(lp_buffer *buffer, const void *data, size_t size);
void fuzz_release(lp_buffer *buffers, size_t count);

/* An input of several parts has this between them. */
#define FUZZ_CUT "\n--8<--\n"

/* Takes what comes before the next `mark`, or all that is left. */
lp_bytes fuzz_take(lp_bytes *rest, const char *mark);

/* Rows cover the width exactly, no run is empty, and neighbours differ. */
void fuzz_require_sound(const lp_layer *layer, uint32_t width, uint32_t height);

/* ---- Containers ---- */

/* Previews make files far larger than a fuzzer can work with. So in an input this mark, and the
 * three bytes of a count, stand for that many zeros. */
#define FUZZ_ZEROS "\xF5ZERO"

/* What is done with a file after its layers are read. */
enum { FUZZ_READ, FUZZ_COPY, FUZZ_EDIT, FUZZ_CONVERT, FUZZ_CHECK, FUZZ_USES };

/* How an archive's input is framed. All but the first are entries, each a name, a line feed and
 * its content, between FUZZ_CUTs. */
enum { FUZZ_RAW_ZIP, FUZZ_STORED_ZIP, FUZZ_FOLDER, FUZZ_FRAMINGS };

/* An input holds the settings of an AES-wrapped ctb in the clear. This converts either way. */
void fuzz_cipher_settings(lp_buffer *file, bool encrypt);

void fuzz_use_file(const fuzz_case *test, const char *path, unsigned use);
void fuzz_binary(const fuzz_case *test);
void fuzz_archive(const fuzz_case *test);

/* ---- Run codings: a width and a height of two bytes each, then the codes ---- */

typedef enum {
    FUZZ_GOO3,
    FUZZ_GOO5,
    FUZZ_SEVEN_BIT,
    FUZZ_REPEATS,
    FUZZ_PW0,
    FUZZ_PLANE,
    FUZZ_COLUMNS,
    FUZZ_LPZ, /* its groups, which are put in an LZ4 frame */
    FUZZ_ROW_RUNS,
    FUZZ_PIXEL_PAIRS,
    FUZZ_OUTLINE,
    FUZZ_CODINGS
} fuzz_coding;

/* False if the coding is read-only. */
bool fuzz_encode(fuzz_coding coding, const lp_layer *layer, lp_buffer *out);
void fuzz_runs(const fuzz_case *test);

/* ---- PNG ---- */

/* A whole file; a deflate stream; or the 13 bytes of a header, and then filtered rows. */
enum { FUZZ_PNG_FILE, FUZZ_DEFLATE, FUZZ_PNG_ROWS, FUZZ_PNG_MODES };

void fuzz_png(const fuzz_case *test);

/* ---- Pushed outlines, between FUZZ_CUTs: X and Y by turns, each a byte or a double ---- */

enum { FUZZ_SHARP = 1, FUZZ_DOUBLES = 2 };

void fuzz_outlines(const fuzz_case *test);

/* ---- Jobs: the text, and after a FUZZ_CUT the content of a file named "side" ---- */

void fuzz_job(const fuzz_case *test);

/* A tiny stack for them to work on. */
fuzz_path fuzz_write_stack(const fuzz_case *test);

/* Cancels at a `deadline` of lp_now(). A sound job may be long: a thousand copies of a thousand. */
lp_progress_callback fuzz_is_in_time;

/* ---- A view's requests, between FUZZ_CUTs ---- */

void fuzz_requests(const fuzz_case *test);
