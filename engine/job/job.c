#include "engine/job/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/file.h"
#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/job/own_ops.h"
#include "engine/job/toml.h"

lp_job_key lp_job_key_in(const lp_job_key *parent, const char *child) {
    lp_job_key key;
    lp_text_print(key.path, sizeof key.path, "%s%s%s", parent ? parent->path : "",
                  parent ? "." : "", child);
    return key;
}

lp_job_key lp_job_key_at(const lp_job_key *parent, size_t index) {
    char child[24];
    snprintf(child, sizeof child, "%zu", index);
    return lp_job_key_in(parent, child);
}

uint32_t lp_job_line(const lp_job *job, const lp_job_key *key) {
    return (uint32_t)json_integer_value(json_object_get(job->lines, key->path));
}

static void place_line(const lp_job *job, uint32_t line, lp_error *err) {
    if (job->file)
        lp_error_place(err, "%s:%u", job->file, line);
    else
        lp_error_place(err, "line %u", line);
}

void lp_job_place(const lp_job *job, const lp_job_key *key, lp_error *err) {
    uint32_t line = lp_job_line(job, key);
    if (line)
        place_line(job, line, err);
    else if (job->file)
        lp_error_place(err, "%s", job->file);
}

void lp_job_release(lp_job *job) {
    json_decref(job->tree);
    json_decref(job->lines);
    json_decref(job->recipes);
    free(job->file);
    lp_own_ops_release(job->ops);
}

void lp_job_destroy(lp_job *job) {
    if (job)
        lp_job_release(job);
    free(job);
}

lp_status lp_job_create(lp_job **out, lp_error *err) {
    lp_job *job = malloc(sizeof *job);
    if (job)
        *job = (lp_job){.tree = json_object(), .lines = json_object()};
    if (job && (!job->tree || !job->lines)) {
        lp_job_destroy(job);
        job = NULL;
    }
    *out = job;
    return job ? LP_OK : lp_fail_memory(err);
}

/* The TOML parser recurses once for each part of a dotted key, with no limit of its own. */
enum { MOST_DOTS_IN_A_LINE = 2000 };

static lp_status check_text(lp_bytes text, uint32_t *line, lp_error *err) {
    const char *letters = text.data;
    uint32_t dots = 0;
    *line = 1;
    if (text.size && memchr(letters, 0, text.size))
        return lp_fail(err, LP_ERR_USAGE,
                       "this is not UTF-8 text: it is UTF-16, or no job file. Save it as UTF-8");
    for (size_t i = 0; i < text.size; i++) {
        *line += letters[i] == '\n';
        dots = letters[i] == '\n' ? 0 : dots + (letters[i] == '.');
        if (dots > MOST_DOTS_IN_A_LINE)
            return lp_fail(err, LP_ERR_USAGE, "this line is too long");
    }
    return LP_OK;
}

/* What people who do not know TOML most often mean by a line that it refuses. */
static void add_hint(lp_bytes text, uint32_t line, lp_error *err) {
    const char *start = text.data, *end = start + text.size;
    for (const char *newline; line > 1 && (newline = memchr(start, '\n', end - start)); line--)
        start = newline + 1;
    char words[256];
    snprintf(words, sizeof words, "%.*s", (int)(end - start), start);
    words[strcspn(words, "\n#")] = '\0';
    const char *hint = NULL;
    if (strstr(err->message, "utf-8"))
        hint = "Save the file as UTF-8";
    else if (strstr(words, "\xE2\x80\x9C") || strstr(words, "\xE2\x80\x98"))
        hint = "Use straight quotes (\"), not curly ones";
    else if (strchr(words, '\\'))
        hint = "Write a path with / or in single quotes";
    else if (strchr(words, '=') && !strpbrk(words, "\"'[{") && !strstr(err->message, "redefine"))
        hint = "Text and lengths go in quotes, as in \"0.1mm\", and decimals take a point";
    lp_error cause = *err;
    if (hint)
        lp_error_set(err, cause.status, "%s. %s", cause.message, hint);
}

static lp_status parse(lp_job *job, lp_bytes text, lp_error *err) {
    uint32_t line;
    lp_status status = check_text(text, &line, err);
    if (status == LP_OK) {
        status = lp_toml_parse(text, job->tree, job->lines, &line, err);
        if (status == LP_ERR_USAGE && err)
            add_hint(text, line, err);
    }
    if (status == LP_ERR_USAGE)
        place_line(job, line, err);
    return status;
}

static lp_status check_size(uint64_t size, lp_error *err) {
    if (size > LP_MAX_JOB_BYTES)
        return lp_fail(err, LP_ERR_USAGE, "this is no job file, or one beyond the limit of 1 MiB");
    return LP_OK;
}

static lp_status keep_if_whole(lp_status status, lp_job **job) {
    if (status != LP_OK) {
        lp_job_destroy(*job);
        *job = NULL;
    }
    return status;
}

lp_status lp_job_parse(const char *toml, size_t size, lp_job **out, lp_error *err) {
    LP_TRY(lp_job_create(out, err));
    lp_status status = check_size(size, err);
    if (status == LP_OK)
        status = parse(*out, (lp_bytes){toml, size}, err);
    return keep_if_whole(status, out);
}

lp_status lp_job_read_text(const char *path, lp_buffer *text, lp_error *err) {
    lp_file file;
    lp_status status = lp_file_open(&file, path, err);
    if (status == LP_OK && file.is_folder)
        status = lp_fail(err, LP_ERR_USAGE, "it is a folder, not a job file");
    if (status == LP_OK)
        status = check_size(file.size, err);
    if (status == LP_OK)
        status = lp_file_load(&file, 0, file.size, text, err);
    lp_file_close(&file);
    if (status != LP_OK)
        lp_error_place(err, "%s", path);
    return status;
}

lp_status lp_job_load(const char *path, lp_job **out, lp_error *err) {
    LP_TRY(lp_job_create(out, err));
    lp_buffer text = {0};
    (*out)->file = strdup(path);
    lp_status status = (*out)->file ? lp_job_read_text(path, &text, err) : lp_fail_memory(err);
    if (status == LP_OK)
        status = parse(*out, lp_buffer_bytes(&text), err);
    lp_buffer_release(&text);
    return keep_if_whole(status, out);
}

/* Steps from `*table` into its member `name`, making it if need be. A list of tables is entered
 * by number, or without one if it holds a single table. */
static lp_status descend(json_t **table, const char *name, lp_job_key *key, char **rest,
                         lp_error *err) {
    if (!json_object_get(*table, name))
        LP_TRY(lp_json_set(*table, name, json_object(), err));
    *table = json_object_get(*table, name);
    if (json_is_array(*table)) {
        char *after;
        size_t index = strtoul(*rest, &after, 10), count = json_array_size(*table);
        if (after != *rest && *after == '.')
            *rest = after + 1;
        else if (count > 1)
            return lp_fail(err, LP_ERR_USAGE, "the job has %zu of [[%s]]: name one, as in %s.0.%s",
                           count, name, name, *rest);
        *table = json_array_get(*table, index);
        *key = lp_job_key_at(key, index);
    }
    if (!json_is_object(*table))
        return lp_fail(err, LP_ERR_USAGE, "'%s' is not a table of the job", key->path);
    return LP_OK;
}

static lp_status change(lp_job *job, const char *path, const char *value, bool append,
                        lp_error *err) {
    lp_job_key parts = lp_job_key_in(NULL, path), key;
    json_t *table = job->tree;
    char *rest = parts.path, *name;
    for (bool top = true;; top = false) {
        name = strsep(&rest, ".");
        key = lp_job_key_in(top ? NULL : &key, name);
        if (!rest)
            break;
        LP_TRY(descend(&table, name, &key, &rest, err));
    }
    json_t *old = json_object_get(table, name);
    if (!append) {
        json_object_del(job->lines, key.path);
        return lp_json_set(table, name, json_string_nocheck(value), err);
    }
    if (!json_is_array(old))
        LP_TRY(lp_json_set(table, name, old ? json_pack("[O]", old) : json_array(), err));
    return lp_json_append(json_object_get(table, name), json_string_nocheck(value), err);
}

lp_status lp_job_set(lp_job *job, const char *key, const char *value, lp_error *err) {
    return change(job, key, value, false, err);
}

lp_status lp_job_append(lp_job *job, const char *key, const char *value, lp_error *err) {
    return change(job, key, value, true, err);
}
