/* What all suites share. Helpers assert that they succeed. Tests run from the project's root. */
#pragma once

#include <criterion/criterion.h>
#include <stdarg.h>
#include <string.h>

#include "engine/codec.h"
#include "tests/support/simd.h"

/* Asserts that `call`, which is handed `&err`, succeeds. */
#define ASSERT_OK(call)                                                                            \
    do {                                                                                           \
        lp_error err = {0};                                                                        \
        lp_status ok_status = (call);                                                              \
        cr_assert_eq(ok_status, LP_OK, "%s: %s", #call, err.message);                              \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    cr_assert_not_null(strstr(text, part), "\"%s\" is not in \"%s\"", part, text)

/* Memory that lasts until the test ends, zeroed. */
void *test_alloc(size_t size);
char *test_format(const char *format, ...) LP_PRINTF(1, 2);
char *test_format_list(const char *format, va_list args);

/* ---- Seeded dice ---- */

typedef struct {
    uint64_t state;
} test_dice;

/* From `low` to `high`, inclusive. */
int32_t test_roll(test_dice *dice, int32_t low, int32_t high);

/* How many seeds a property test tries: `usual`, times LP_TEST_EFFORT percent if that is set. */
uint32_t test_seeds(uint32_t usual);

/* ---- Files ---- */

/* A path in a folder of this test's own, which is removed when it ends. */
char *test_path(const char *name);
char *test_write(const char *name, const void *data, size_t size); /* returns its path */
char *test_write_text(const char *name, const char *text);
lp_bytes test_read(const char *path); /* followed by a NUL */

/* A path in the outside material: $LP_SHARED, or ../shared. Skips the test if that is not there. */
char *test_shared(const char *name);

/* ---- Dense stacks ---- */

typedef struct {
    uint32_t width, height, layers;
    uint8_t *pixels; /* layer, row, column; release with free() */
} test_stack;

test_stack test_stack_new(uint32_t width, uint32_t height, uint32_t layers); /* black */
uint8_t *test_pixel(const test_stack *stack, uint32_t x, uint32_t y, uint32_t layer);

/* Each layer is empty, full, dithered, noisy or has soft-edged blobs, often like the one below. */
test_stack test_stack_random(test_dice *dice, uint32_t width, uint32_t height, uint32_t layers);

/* Writes it in the format of `name`'s extension, and returns the path. Layers are 0.05 mm high,
 * and so are pixels, unless `about` is given. */
char *test_stack_save(const test_stack *stack, const char *name, const lp_stack *about);
test_stack test_stack_load(const char *path);
void test_assert_same(const test_stack *got, const test_stack *wanted, const char *what);

/* ---- Running ---- */

/* Skips the test, or fails it if LP_TEST_NEED_GPU is set. */
void test_without_gpu(const char *why);

/* Calls that if `params` asks for CUDA and there is no GPU. Destroy it when done. */
lp_context *test_context(const lp_context_params *params);

/* Runs a job on a file and returns the report, to be released with json_decref(). */
json_t *test_run(lp_context *ctx, const char *toml, const char *input);

/* Likewise, for a job that must fail. */
lp_error test_run_fails(lp_context *ctx, const char *toml, const char *input);

typedef struct {
    int status; /* 128 + the signal, if one ended it */
    const char *out, *err;
} test_result;

/* Runs a shell command, with the built `layerpipe` on its PATH. */
test_result test_shell(const char *format, ...) LP_PRINTF(1, 2);

/* LP_TEST_PROGRAM may give another command to stand for `layerpipe`, such as "wine /layerpipe.exe".
 */
bool test_program_is_for_windows(void);
