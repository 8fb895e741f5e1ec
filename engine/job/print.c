/* A job as the text of a job file. JSON's strings, numbers and lists are TOML's too. */
#include <errno.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/job/job.h"

static lp_status put(lp_buffer *text, const char *words, lp_error *err) {
    return lp_buffer_append(text, words, strlen(words), err);
}

static lp_status put_json(lp_buffer *text, const json_t *value, lp_error *err) {
    errno = 0;
    lp_status status = lp_json_print(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15), text, err);
    if (status != LP_OK && errno != ENOMEM && json_is_string(value))
        return lp_fail(err, LP_ERR_USAGE, "'%s' is not UTF-8, as a job file must be",
                       json_string_value(value));
    return status;
}

static lp_status put_key(lp_buffer *text, const char *key, lp_error *err) {
    static const char bare[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    if (*key && !key[strspn(key, bare)])
        return put(text, key, err);
    json_t *quoted = json_string_nocheck(key);
    lp_status status = quoted ? put_json(text, quoted, err) : lp_fail_memory(err);
    json_decref(quoted);
    return status;
}

static bool is_list_of_tables(const json_t *value) {
    return json_is_object(json_array_get(value, 0));
}

/* `header` is the table's dotted name, with no NUL. A table of tables alone needs no line for it.
 */
static lp_status put_table(lp_buffer *text, lp_buffer *header, json_t *table, bool is_in_list,
                           lp_error *err) {
    const char *key;
    json_t *value;
    bool is_headed = !header->size;
    json_object_foreach(table, key, value) {
        if (json_is_object(value) || is_list_of_tables(value))
            continue;
        if (!is_headed) {
            LP_TRY(put(text, is_in_list ? "\n[[" : "\n[", err));
            LP_TRY(lp_buffer_append(text, header->data, header->size, err));
            LP_TRY(put(text, is_in_list ? "]]\n" : "]\n", err));
            is_headed = true;
        }
        LP_TRY(put_key(text, key, err));
        LP_TRY(put(text, " = ", err));
        LP_TRY(put_json(text, value, err));
        LP_TRY(put(text, "\n", err));
    }
    size_t own = header->size;
    json_object_foreach(table, key, value) {
        header->size = own;
        LP_TRY(put(header, own ? "." : "", err));
        LP_TRY(put_key(header, key, err));
        if (json_is_object(value))
            LP_TRY(put_table(text, header, value, false, err));
        for (size_t i = 0; is_list_of_tables(value) && i < json_array_size(value); i++)
            LP_TRY(put_table(text, header, json_array_get(value, i), true, err));
    }
    header->size = own;
    return LP_OK;
}

lp_status lp_job_print(const lp_job *job, char **toml, lp_error *err) {
    lp_buffer text = {0}, header = {0};
    lp_status status = put_table(&text, &header, job->tree, false, err);
    if (status == LP_OK)
        status = lp_buffer_append(&text, "", 1, err);
    lp_buffer_release(&header);
    if (status != LP_OK)
        lp_buffer_release(&text);
    *toml = (char *)text.data;
    return status;
}
