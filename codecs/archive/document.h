/* The entries that hold settings. Values are changed in place, so that all else is kept. */
#pragma once

#include "codecs/common/decimals.h"
#include "engine/base/json.h"

typedef enum {
    LP_INI,      /* key = value */
    LP_COMMENTS, /* ;key:value or ;(key = value unit), at the head of a G-code program */
    LP_JSON,     /* keys are paths, such as Size.X or screens.0.width */
} lp_syntax;

typedef struct lp_document {
    lp_syntax syntax;
    lp_buffer text; /* followed by a NUL; for JSON, only until it is parsed */
    json_t *json;
    uint32_t indent; /* as the JSON was laid out */
    bool present, changed;
    struct lp_document *owner; /* if `json` is a branch of another document */
} lp_document;

/* Takes what is in `text`. */
lp_status lp_document_parse(lp_document *document, lp_error *err);
/* From text of our own, in which JSON is written with single quotes. */
lp_status lp_document_start(lp_document *document, const char *blank, lp_error *err);
lp_status lp_document_copy(lp_document *to, const lp_document *from, lp_error *err);
/* Brings `text` up to date. */
lp_status lp_document_print(lp_document *document, lp_error *err);
void lp_document_release(lp_document *document);

/* The value as text, which does not end with a NUL. No data if the key or the document is absent,
 * or if it is JSON and not a string. */
lp_bytes lp_document_text(const lp_document *document, const char *key);
bool lp_document_says(const lp_document *document, const char *key, const char *word);

/* NAN if there is none. */
double lp_document_number(const lp_document *document, const char *key);

/* These change only keys that are there. A number keeps the unit behind it. */
lp_status lp_document_set_number(lp_document *document, const char *key, double value,
                                 lp_error *err);
lp_status lp_document_set_text(lp_document *document, const char *key, const char *value,
                               lp_error *err);
lp_status lp_document_remove(lp_document *document, const char *key, lp_error *err);

/* Puts `value` in place of a part of `text`. */
lp_status lp_document_replace(lp_document *document, lp_bytes old, const char *value,
                              lp_error *err);

/* Within any JSON value; `json` may be NULL. */
json_t *lp_json_at(const json_t *json, const char *path);
double lp_json_number_at(const json_t *json, const char *path);

/* Adds the last key of the path if need be. Firmware minds the type of a number, so an integer
 * stays one if it can, and a real stays real. */
lp_status lp_json_put_number(json_t *json, const char *path, double value, lp_error *err);
