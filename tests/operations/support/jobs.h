/* Small jobs on a stack in a file, for the tests of single operations. */
#pragma once

#include "tests/support/support.h"

/* The job of `nodes`, writing the node named `last` to test_path(output). */
char *job_writing(const char *nodes, const char *output);

/* Runs job_writing(nodes, "out.lpz") on `input`, and gives the layers. */
test_stack job_layers(const char *nodes, const char *input);

/* Asserts that it fails with `status` and a message that holds `part`, and writes nothing. */
void job_assert_fails(const char *nodes, const char *input, lp_status status, const char *part);

/* What the file says of itself, until the test ends. */
lp_stack job_settings_of(const char *path);

/* Sets the pixels from (x, y) on, on layers `first` to `last`. */
void job_fill(const test_stack *stack, uint32_t x, uint32_t y, uint32_t width, uint32_t height,
              uint32_t first, uint32_t last, uint8_t grey);

/* The sum of a layer's greys, in white pixels. */
double job_light(const test_stack *stack, uint32_t layer);

/* The first `peak_force_n` in the JSON text of a job's report or a check's. */
double job_peak_force(const char *report);
