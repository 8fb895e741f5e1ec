/* Putting text and measurements into JSON. */
#pragma once

#include <jansson.h>

#include "engine/base/buffer.h"

/* A JSON string of any bytes. If they are not UTF-8, all but ASCII become U+FFFD. */
json_t *lp_json_text(const char *text);

/* A JSON number rounded to `decimals` places; null if it is not finite. */
json_t *lp_json_number(double value, int decimals);

/* Sets `key` and takes `value`, which may be the NULL of a failed constructor. */
lp_status lp_json_set(json_t *object, const char *key, json_t *value, lp_error *err);
lp_status lp_json_append(json_t *array, json_t *value, lp_error *err);

/* Takes `value`, likewise, and gives it as one line for the caller of the library. */
lp_status lp_json_give(json_t *value, char **out, lp_error *err);
/* The same, but appended to `text`. */
lp_status lp_json_take_and_print(json_t *value, lp_buffer *text, lp_error *err);

/* A list that is too long to be built as values can be printed straight into the text. Until then
 * a gap stands for it. lp_json_copy_to_gap() appends `*rest`, which is printed JSON, to `text` up
 * to its next gap or its end, and moves it on past that gap. It leaves a NUL after `text`. */
json_t *lp_json_gap(void);
lp_status lp_json_copy_to_gap(const char **rest, lp_buffer *text, lp_error *err);

/* Each writes a number as Jansson would, and gives its end. It may spoil the 8 bytes after that.
 * The second is for lp_json_number(value, 4), of a value from 0 to 400,000. */
char *lp_json_put_whole(char *to, uint32_t value);
char *lp_json_put_decimal(char *to, double value);

/* Use these in place of Jansson's own, which can give wrong text or values when memory is short.
 * The first appends to `text`, and leaves a NUL after it. */
lp_status lp_json_print(const json_t *value, size_t flags, lp_buffer *text, lp_error *err);
lp_status lp_json_parse(const char *text, json_t **out, lp_error *err);
