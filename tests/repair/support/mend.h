/* Repairing files, and reading the results. */
#pragma once

#include "tests/check/support/shapes.h"

#define ASSERT_TEXT(got, wanted) cr_assert_str_eq(got, wanted, "\"%s\", not \"%s\"", got, wanted)

/* lp_repair(), with `settings` as "name=value ...". A NULL `output` makes it a dry run. The report
 * is to be released with json_decref(). */
json_t *mend_in(lp_context *ctx, const char *input, const char *output, const char *settings);
json_t *mend(const char *input, const char *output, const char *settings); /* on the CPU */

/* A list in short: "delete 3-12 40; fill 5-14 4000" for "changes", and
 * "delete 4-9 carries" for "left". */
const char *mend_summary(const json_t *report, const char *list);

long long mend_number(const json_t *object, const char *key);
bool mend_same_bytes(const char *one, const char *other);

/* 96 pixels a side, with a pillar in one corner so that no layer is empty, and these boxes. */
test_stack mend_draw(uint32_t layers, const shape_box *boxes, size_t count);
#define MEND_DRAW(layers, ...)                                                                     \
    mend_draw(layers, (shape_box[]){__VA_ARGS__},                                                  \
              sizeof((shape_box[]){__VA_ARGS__}) / sizeof(shape_box))

/* A stack before and after its repair, with pixels and layers of 0.05 mm. It lasts until the test
 * ends. */
typedef struct {
    test_stack before, after;
    const char *changes, *left, *remains; /* summaries */
    const char *input, *output;
} mend_result;

/* Takes `stack`. It also asserts that the count of pixels is right, and that a second repair
 * changes nothing. */
mend_result mend_stack(test_stack stack, const double *z_mm, const char *settings);
