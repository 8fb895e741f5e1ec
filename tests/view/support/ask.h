/* Opening views, and asking them. */
#pragma once

#include "tests/repair/support/mend.h"

typedef struct {
    lp_context *ctx;
    lp_reader *reader;
    lp_view *view;
    const char *path, *folder; /* the input, and where edited files go */
} viewed;

/* `params` may be NULL; its folder is replaced. */
viewed viewed_open(const char *path, uint32_t threads, const lp_view_params *params);

/* It also asserts that the view has left no file behind. */
void viewed_close(viewed *self);

/* All of it lasts until the test ends. */
typedef struct {
    lp_error err;   /* its status is LP_OK unless the request failed */
    lp_bytes bytes; /* followed by a NUL */
    const char *file_name, *warnings;
} viewed_answer;

/* A request is written with ' for ". */
viewed_answer viewed_try(const viewed *self, const char *format, ...) LP_PRINTF(2, 3);

/* Likewise, for a request that must succeed. Release JSON with json_decref(). */
viewed_answer viewed_ask(const viewed *self, const char *format, ...) LP_PRINTF(2, 3);
json_t *viewed_json(const viewed *self, const char *format, ...) LP_PRINTF(2, 3);

/* A print of 10 mm a side in this format, with a speck, a floating block, a bubble, a trap, a cup
 * and two empty layers at the top. */
char *viewed_sample(const char *name);
