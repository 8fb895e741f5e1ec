#include "codecs/archive/document.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "engine/base/maths.h"
#include "engine/base/text.h"

/* A program's header ends well before this. */
enum { HEADER_BYTES = 16 << 10 };

/* ---- JSON ---- */

static json_t *json_within(const json_t *json, const char *path, const char *end) {
    while (json && path < end) {
        size_t length = strcspn(path, ".");
        char key[256]; /* json_object_getn() would need Jansson 2.14 */
        lp_text_print(key, sizeof key, "%.*s", (int)length, path);
        json = json_is_array(json) ? json_array_get(json, strtoul(key, NULL, 10))
                                   : json_object_get(json, key);
        path += length + (path[length] == '.');
    }
    return (json_t *)json;
}

json_t *lp_json_at(const json_t *json, const char *path) {
    return json_within(json, path, path + strlen(path));
}

double lp_json_number_at(const json_t *json, const char *path) {
    const json_t *found = lp_json_at(json, path);
    double value = json_is_number(found) ? json_number_value(found) : NAN;
    if (json_is_string(found))
        lp_read_decimal(json_string_value(found), &value);
    return value;
}

static json_t *parent_of(json_t *json, const char *path, const char **leaf) {
    const char *dot = strrchr(path, '.');
    *leaf = dot ? dot + 1 : path;
    return json_within(json, path, dot ? dot : path);
}

static lp_status put_json(json_t *json, const char *path, json_t *value, lp_error *err) {
    const char *leaf;
    json_t *parent = parent_of(json, path, &leaf);
    if (json_is_object(parent))
        return lp_json_set(parent, leaf, value, err);
    json_decref(value);
    return lp_fail(err, LP_ERR_CORRUPT, "the settings have no place for %s", path);
}

lp_status lp_json_put_number(json_t *json, const char *path, double value, lp_error *err) {
    value = lp_significant(value, 10);
    bool whole = value == round(value) && fabs(value) < 1e15;
    return put_json(json, path,
                    isnan(value) ? json_null()
                    : whole && !json_is_real(lp_json_at(json, path))
                        ? json_integer((json_int_t)value)
                        : json_real(value),
                    err);
}

/* Jansson prints every real to one precision. The shorter one is used if it alters none. */
static bool fits_digits(json_t *json, int digits) {
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!fits_digits(json_array_get(json, i), digits))
            return false;
    for (void *at = json_object_iter(json); at; at = json_object_iter_next(json, at))
        if (!fits_digits(json_object_iter_value(at), digits))
            return false;
    double real = json_real_value(json); /* 0 if it is none */
    return fabs(real) < lp_power_of_ten(digits) && lp_significant(real, digits) == real;
}

lp_status lp_document_print(lp_document *document, lp_error *err) {
    if (document->syntax != LP_JSON)
        return LP_OK;
    document->text.size = 0;
    size_t flags = JSON_INDENT(document->indent) |
                   JSON_REAL_PRECISION(fits_digits(document->json, 15) ? 15 : 17);
    return lp_json_print(document->json, flags, &document->text, err);
}

/* ---- Either kind ---- */

static const char *text_start(const lp_document *document) {
    return lp_text_after_mark((const char *)document->text.data);
}

static lp_status terminate(lp_buffer *text, lp_error *err) {
    LP_TRY(lp_buffer_reserve(text, 1, err));
    text->data[text->size] = '\0';
    return LP_OK;
}

lp_status lp_document_parse(lp_document *document, lp_error *err) {
    LP_TRY(terminate(&document->text, err));
    document->present = true;
    const char *text = text_start(document);
    if (memchr(document->text.data, 0, LP_MIN(document->text.size, 8)))
        return lp_fail(err, LP_ERR_FORMAT, "it is UTF-16 or not text at all; save it as UTF-8");
    /* Zeros may pad it, but whatever follows one would go unread. */
    for (size_t at = strlen((const char *)document->text.data); at < document->text.size; at++)
        if (document->text.data[at])
            return lp_fail(err, LP_ERR_CORRUPT, "it is damaged: its text has a zero byte in it");
    if (document->syntax != LP_JSON)
        return LP_OK;
    const char *second_line = strchr(text, '\n');
    document->indent = second_line ? (uint32_t)strspn(second_line + 1, " \t") : 2;
    lp_status status = lp_json_parse(text, &document->json, err);
    lp_buffer_release(&document->text);
    return status;
}

lp_status lp_document_start(lp_document *document, const char *blank, lp_error *err) {
    LP_TRY(lp_buffer_append(&document->text, blank, strlen(blank), err));
    for (size_t i = 0; i < document->text.size; i++)
        if (document->text.data[i] == '\'')
            document->text.data[i] = '"';
    return lp_document_parse(document, err);
}

lp_status lp_document_copy(lp_document *to, const lp_document *from, lp_error *err) {
    to->present = from->present;
    to->indent = from->indent;
    if (from->json) {
        to->json = json_deep_copy(from->json);
        return to->json ? LP_OK : lp_fail_memory(err);
    }
    if (from->text.size)
        LP_TRY(lp_buffer_append(&to->text, from->text.data, from->text.size, err));
    return terminate(&to->text, err);
}

void lp_document_release(lp_document *document) {
    lp_buffer_release(&document->text);
    json_decref(document->json);
}

/* No-break spaces too, which come with text that is pasted from a web page. */
static const char *skip_blanks(const char *text) {
    for (text += strspn(text, " \t"); strncmp(text, "\xC2\xA0", 2) == 0;)
        text += 2 + strspn(text + 2, " \t");
    return text;
}

/* Where the value starts, if this line sets `key`. */
static const char *value_in(const char *line, lp_syntax syntax, const char *key) {
    line = skip_blanks(line);
    if (syntax == LP_COMMENTS) {
        if (*line != ';')
            return NULL;
        line = skip_blanks(line + 1 + (line[1] == '('));
    }
    if (strncasecmp(line, key, strlen(key)) != 0)
        return NULL;
    line = skip_blanks(line + strlen(key));
    return *line == '=' || *line == ':' ? skip_blanks(line + 1) : NULL;
}

lp_bytes lp_document_text(const lp_document *document, const char *key) {
    if (document->syntax == LP_JSON || !document->present) {
        const json_t *found = lp_json_at(document->json, key);
        return (lp_bytes){json_string_value(found), json_string_length(found)};
    }
    const char *start = text_start(document), *last = NULL;
    for (const char *line = start; *line; line += strspn(line, "\r\n")) {
        const char *value = value_in(line, document->syntax, key);
        last = value ? value : last;
        line += strcspn(line, "\r\n");
        if (document->syntax == LP_COMMENTS && line - start > HEADER_BYTES)
            break;
    }
    size_t size = last ? strcspn(last, "\r\n") : 0;
    while (size && strchr(" \t", last[size - 1]))
        size--;
    bool quoted = size >= 2 && last[0] == '"' && last[size - 1] == '"';
    return quoted ? (lp_bytes){last + 1, size - 2} : (lp_bytes){last, size};
}

bool lp_document_says(const lp_document *document, const char *key, const char *word) {
    lp_bytes text = lp_document_text(document, key);
    return text.data && text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

double lp_document_number(const lp_document *document, const char *key) {
    double value = lp_json_number_at(document->json, key);
    const char *text = lp_document_text(document, key).data;
    if (text)
        lp_read_decimal(text, &value);
    return value;
}

lp_status lp_document_replace(lp_document *document, lp_bytes old, const char *value,
                              lp_error *err) {
    lp_buffer *text = &document->text;
    size_t at = (size_t)((const uint8_t *)old.data - text->data), size = strlen(value);
    LP_TRY(lp_buffer_reserve(text, size + 1, err));
    memmove(text->data + at + size, text->data + at + old.size, text->size - at - old.size);
    memcpy(text->data + at, value, size);
    text->size += size - old.size;
    document->changed = true;
    return terminate(text, err);
}

lp_status lp_document_set_number(lp_document *document, const char *key, double value,
                                 lp_error *err) {
    lp_bytes old = lp_document_text(document, key);
    double was = lp_document_number(document, key);
    if ((!old.data && !lp_json_at(document->json, key)) || was == lp_significant(value, 10))
        return LP_OK;
    (document->owner ? document->owner : document)->changed = true;
    if (document->syntax == LP_JSON || !old.data)
        return lp_json_put_number(document->json, key, value, err);
    size_t length = lp_read_decimal(old.data, &was);
    char text[32];
    lp_text_print(text, sizeof text, "%.10g", value);
    return lp_document_replace(document, (lp_bytes){old.data, length ? length : old.size}, text,
                               err);
}

lp_status lp_document_set_text(lp_document *document, const char *key, const char *value,
                               lp_error *err) {
    lp_bytes old = lp_document_text(document, key);
    if (!old.data || lp_document_says(document, key, value))
        return LP_OK;
    (document->owner ? document->owner : document)->changed = true;
    if (document->syntax == LP_JSON)
        return put_json(document->json, key, lp_json_text(value), err);
    char line[128]; /* a line break would let the value become a setting or a command */
    snprintf(line, sizeof line, "%.*s", (int)strcspn(value, "\r\n"), value);
    return lp_document_replace(document, old, line, err);
}

lp_status lp_document_remove(lp_document *document, const char *key, lp_error *err) {
    if (lp_json_at(document->json, key)) {
        const char *leaf;
        json_t *parent = parent_of(document->json, key, &leaf);
        json_object_del(parent, leaf);
    }
    const char *line = lp_document_text(document, key).data;
    if (!line)
        return LP_OK;
    while (line > text_start(document) && line[-1] != '\n')
        line--;
    size_t size = strcspn(line, "\n");
    return lp_document_replace(document, (lp_bytes){line, size + (line[size] != '\0')}, "", err);
}
