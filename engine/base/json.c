#include "engine/base/json.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/byte_order.h"
#include "engine/base/maths.h"

json_t *lp_json_text(const char *text) {
    static const char replacement[] = "\xEF\xBF\xBD";
    errno = 0;
    json_t *string = json_string(text);
    if (string || errno == ENOMEM)
        return string;
    char *clean = malloc(3 * strlen(text) + 1), *end = clean;
    if (!clean)
        return NULL;
    for (; *text; text++)
        if (*text & 0x80)
            end = stpcpy(end, replacement);
        else
            *end++ = *text;
    string = json_stringn(clean, (size_t)(end - clean));
    free(clean);
    return string;
}

char *lp_quote_json(const char *text) {
    char *quoted;
    lp_json_give(lp_json_text(text), &quoted, NULL);
    return quoted;
}

json_t *lp_json_number(double value, int decimals) {
    double scale = lp_power_of_ten(decimals), rounded = round(value * scale) / scale + 0.0;
    return isfinite(rounded) ? json_real(rounded) : json_null();
}

lp_status lp_json_set(json_t *object, const char *key, json_t *value, lp_error *err) {
    return json_object_set_new(object, key, value) == 0 ? LP_OK : lp_fail_memory(err);
}

lp_status lp_json_append(json_t *array, json_t *value, lp_error *err) {
    return json_array_append_new(array, value) == 0 ? LP_OK : lp_fail_memory(err);
}

typedef struct {
    lp_buffer *text;
    lp_status status;
} printing;

/* Jansson 2.14 goes on after it fails to write a key, so the failure is remembered here. */
static int append_piece(const char *piece, size_t size, void *user) {
    printing *job = user;
    if (job->status == LP_OK)
        job->status = lp_buffer_append(job->text, piece, size, NULL);
    return job->status == LP_OK ? 0 : -1;
}

lp_status lp_json_print(const json_t *value, size_t flags, lp_buffer *text, lp_error *err) {
    printing job = {text, LP_OK};
    if (json_dump_callback(value, append_piece, &job, flags) != 0 || append_piece("", 1, &job) != 0)
        return lp_fail_memory(err);
    text->size--;
    return LP_OK;
}

lp_status lp_json_take_and_print(json_t *value, lp_buffer *text, lp_error *err) {
    lp_status status = lp_json_print(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15), text, err);
    json_decref(value);
    return status;
}

lp_status lp_json_give(json_t *value, char **out, lp_error *err) {
    lp_buffer text = {0};
    lp_status status = lp_json_take_and_print(value, &text, err);
    if (status != LP_OK)
        lp_buffer_release(&text);
    *out = (char *)text.data;
    return status;
}

/* No other string of ours holds a NUL, since all are made of C strings. */
json_t *lp_json_gap(void) {
    return json_stringn("", 1);
}

lp_status lp_json_copy_to_gap(const char **rest, lp_buffer *text, lp_error *err) {
    static const char printed[] = "\"\\u0000\"";
    const char *gap = strstr(*rest, printed);
    size_t length = gap ? (size_t)(gap - *rest) : strlen(*rest);
    LP_TRY(lp_buffer_append(text, *rest, length + 1, err));
    text->data[--text->size] = '\0';
    *rest += length + (gap ? strlen(printed) : 0);
    return LP_OK;
}

/* The eight digits of a value below 10^8, as numbers, with the first in the lowest byte. It halves
 * the digits three times, in all lanes at once: a loop over them would mispredict. */
static uint64_t eight_digits(uint32_t value) {
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & UINT64_C(0x0000007F0000007F);
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = twos * 103 >> 10 & UINT64_C(0x000F000F000F000F);
    return tens | (twos - 10 * tens) << 8;
}

static char *put_digits(char *to, uint64_t digits, int count) {
    uint64_t letters = lp_little_64(digits + UINT64_C(0x3030303030303030));
    memcpy(to, &letters, sizeof letters);
    return to + count;
}

static char *put_short(char *to, uint32_t value) {
    uint64_t digits = eight_digits(value);
    int leading_zeros = __builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    return put_digits(to, digits >> 8 * leading_zeros, 8 - leading_zeros);
}

char *lp_json_put_whole(char *to, uint32_t value) {
    enum { NINE_DIGITS = 100000000 };
    if (value < NINE_DIGITS)
        return put_short(to, value);
    return put_digits(put_short(to, value / NINE_DIGITS), eight_digits(value % NINE_DIGITS), 8);
}

char *lp_json_put_decimal(char *to, double value) {
    uint32_t scaled = (uint32_t)llround(value * 10000);
    uint64_t places = eight_digits(scaled % 10000) >> 32;
    to = put_short(to, scaled / 10000);
    *to++ = '.';
    return put_digits(to, places, 8 - __builtin_clzll(places | 1) / 8);
}

static size_t longest_string(const char *text) {
    size_t longest = 0;
    for (const char *start; (start = strchr(text, '"')); text += *text != '\0') {
        for (text = start + 1; *text && *text != '"'; text++)
            text += *text == '\\' && text[1];
        longest = LP_MAX(longest, (size_t)(text - start));
    }
    return longest;
}

/* If Jansson 2.14 cannot double its buffer for a token, it drops letters, and at the token's end
 * it aborts or overruns. So a string of blanks comes first, which grows the buffer once and for
 * all, and which ends well after the last doubling. */
lp_status lp_json_parse(const char *text, json_t **out, lp_error *err) {
    *out = NULL;
    size_t blanks = 64;
    for (size_t longest = longest_string(text); blanks < longest;)
        blanks *= 2;
    char *padded;
    if (asprintf(&padded, "[\"%*s\",%s]", (int)blanks + 8, "", text) < 0)
        return lp_fail_memory(err);
    json_error_t error;
    errno = 0;
    json_t *pair = json_loads(padded, 0, &error);
    free(padded);
    if (json_array_size(pair) == 2)
        *out = json_incref(json_array_get(pair, 1));
    json_decref(pair);
    if (!*out)
        return lp_fail_corrupt(err, "line %d is not valid JSON: %s", LP_MAX(error.line, 1),
                               pair ? "it holds several values" : error.text);
    return LP_OK;
}
