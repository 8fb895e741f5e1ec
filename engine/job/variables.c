/* Replacing ${name} with the value of `name` in the job's [vars]. */
#include <stdlib.h>
#include <string.h>

#include "engine/base/buffer.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/job/own_ops.h"

typedef struct {
    lp_job *job;
    json_t *vars, *used;
    size_t grown; /* bytes that variables have added */
    lp_error *err;
} expansion;

enum { NAME_BYTES = 128 };

static const lp_job_key vars_key = {"vars"};
static const char literal_prefix[] = "literal/";

static const char *nearest_variable(json_t *vars, const char *name) {
    lp_guess guess = {.typed = name};
    const char *known;
    json_t *value;
    json_object_foreach(vars, known, value) {
        if (strcmp(known, name) != 0)
            lp_guess_offer(&guess, known);
    }
    return guess.best;
}

/* Looks up the variable whose "${" is at `*text`, and moves past its "}". */
static lp_status look_up(expansion *ex, const lp_job_key *key, const char **text, json_t **value,
                         bool *set_in_code) {
    const char *close = strchr(*text, '}');
    if (!close)
        return lp_job_fail(ex->job, key, ex->err, "'${' has no closing '}'");
    char name[NAME_BYTES];
    lp_text_print(name, sizeof name, "%.*s", (int)(close - *text - 2), *text + 2);
    *text = close + 1;
    *value = json_object_get(ex->vars, name);
    if (!*value)
        return lp_job_fail(ex->job, key, ex->err, "there is no variable '%s' in [vars]%s", name,
                           lp_suggest(nearest_variable(ex->vars, name)).text);
    ex->grown += json_string_length(*value) + json_array_size(*value) + json_object_size(*value);
    if (ex->grown > LP_MAX_JOB_BYTES)
        return lp_job_fail(ex->job, key, ex->err, "variables take the job past its 1 MiB limit");
    lp_job_key variable = lp_job_key_in(&vars_key, name);
    *set_in_code = !lp_job_line(ex->job, &variable);
    return lp_json_set(ex->used, name, json_true(), ex->err);
}

static lp_status append_value(expansion *ex, const lp_job_key *key, const json_t *value,
                              lp_buffer *text) {
    char number[32];
    lp_text_print(number, sizeof number, "%.15g", json_number_value(value));
    const char *words = json_is_number(value) ? number : json_string_value(value);
    if (!words)
        return lp_job_fail(ex->job, key, ex->err, "only text and numbers can stand within text");
    return lp_buffer_append(text, words, strlen(words), ex->err);
}

/* Text that is one variable and no more takes the variable's type. */
static lp_status expand_text(expansion *ex, const lp_job_key *key, const char *source,
                             lp_buffer *text, json_t **result) {
    const char *rest = source;
    for (const char *open; (open = strstr(rest, "${"));) {
        LP_TRY(lp_buffer_append(text, rest, (size_t)(open - rest), ex->err));
        json_t *value;
        bool set_in_code;
        rest = open;
        LP_TRY(look_up(ex, key, &rest, &value, &set_in_code));
        if (open == source && set_in_code)
            json_object_del(ex->job->lines, key->path); /* as a path, it is the caller's */
        if (open == source && !*rest) {
            *result = json_copy(value); /* paths are later rewritten in place */
            return *result ? LP_OK : lp_fail_memory(ex->err);
        }
        LP_TRY(append_value(ex, key, value, text));
    }
    LP_TRY(lp_buffer_append(text, rest, strlen(rest) + 1, ex->err));
    *result = json_string_nocheck((const char *)text->data);
    return *result ? LP_OK : lp_fail_memory(ex->err);
}

/* Gives a new reference to the expanded copy of `value`, even on failure. */
static lp_status expand(expansion *ex, const lp_job_key *key, json_t *value, json_t **result) {
    *result = NULL;
    if (json_is_string(value)) {
        lp_buffer text = {0};
        lp_status status = expand_text(ex, key, json_string_value(value), &text, result);
        lp_buffer_release(&text);
        return status;
    }
    *result = json_is_object(value)  ? json_object()
              : json_is_array(value) ? json_array()
                                     : json_incref(value);
    if (!*result)
        return lp_fail_memory(ex->err);
    const char *name;
    size_t index;
    json_t *child, *copy;
    json_object_foreach(value, name, child) {
        if (child == ex->vars)
            continue;
        lp_job_key inner = lp_job_key_in(key, name);
        lp_status status = expand(ex, &inner, child, &copy);
        if (copy)
            LP_TRY(lp_json_set(*result, name, copy, ex->err));
        LP_TRY(status);
    }
    json_array_foreach(value, index, child) {
        lp_job_key inner = lp_job_key_at(key, index);
        lp_status status = expand(ex, &inner, child, &copy);
        if (copy)
            LP_TRY(lp_json_append(*result, copy, ex->err));
        LP_TRY(status);
    }
    return LP_OK;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* A variable's value is never expanded, so text with "${" goes through one that is named after the
 * key. Other text is set as it is, since a printed job reads better without variables. */
lp_status lp_job_set_literal(lp_job *job, const char *key, const char *text, lp_error *err) {
    if (!text)
        return LP_OK;
    if (!strstr(text, "${") || starts_with(key, "vars."))
        return lp_job_set(job, key, text, err);
    char name[NAME_BYTES], reference[sizeof "${}" + NAME_BYTES];
    lp_text_print(name, sizeof name, "%s%s", literal_prefix, key);
    for (char *letter = name; (letter = strpbrk(letter, ".}"));)
        *letter = '/';
    lp_text_print(reference, sizeof reference, "${%s}", name);
    LP_TRY(lp_job_set(job, lp_job_key_in(&vars_key, name).path, text, err));
    return lp_job_set(job, key, reference, err);
}

/* A variable that the caller sets and nothing reads is a typing mistake. That of a literal is no
 * mistake: it is left over when its key is set again. */
static lp_status check_all_used(expansion *ex) {
    const char *name;
    json_t *value;
    json_object_foreach(ex->vars, name, value) {
        lp_job_key key = lp_job_key_in(&vars_key, name);
        if (!lp_job_line(ex->job, &key) && !json_object_get(ex->used, name) &&
            !starts_with(name, literal_prefix))
            return lp_job_fail(ex->job, &key, ex->err, "the job uses no variable '%s'%s", name,
                               lp_suggest(nearest_variable(ex->vars, name)).text);
    }
    return LP_OK;
}

lp_status lp_job_expand(const lp_job *job, lp_job *copy, lp_error *err) {
    *copy = (lp_job){.lines = json_copy(job->lines), .file = job->file ? strdup(job->file) : NULL};
    copy->recipes = json_incref(job->recipes);
    copy->ops = lp_own_ops_share(job->ops);
    if (!copy->lines || (job->file && !copy->file) ||
        json_object_size(copy->lines) != json_object_size(job->lines))
        return lp_fail_memory(err);
    expansion ex = {.job = copy, .vars = json_object_get(job->tree, "vars"), .err = err};
    if (ex.vars && !json_is_object(ex.vars))
        return lp_job_fail(job, &vars_key, err, "'vars' must be a table: write [vars]");
    ex.used = json_object();
    lp_status status = ex.used ? expand(&ex, NULL, job->tree, &copy->tree) : lp_fail_memory(err);
    if (status == LP_OK)
        status = check_all_used(&ex);
    json_decref(ex.used);
    return status;
}
