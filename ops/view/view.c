#include "ops/view/view.h"

#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/path.h"
#include "engine/base/text.h"
#include "engine/context.h"

/* Of the cache: a share of the context's memory, since a browser keeps even its files there. */
enum { MEMORY_SHARE = 4, MOST_CACHED_BYTES = 1 << 30 };

/* Leaves room for a suffix and an extension within any file system's limit. */
enum { LONGEST_STEM = 180 };

/* ---- Names ---- */

/* At most `most` bytes of UTF-8 `text`, and no part of a letter. */
static int whole_letters(const char *text, size_t most) {
    size_t length = LP_MIN(strlen(text), most);
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    return (int)length;
}

static lp_status take_name(lp_view *view, const char *path, lp_error *err) {
    char *last = lp_path_for("{name}.{ext}", path);
    json_t *name = last ? lp_json_text(last) : NULL;
    lp_free(last);
    if (!name)
        return lp_fail_memory(err);
    const char *text = json_string_value(name);
    lp_text_print(view->name, sizeof view->name, "%.*s", whole_letters(text, sizeof view->name - 1),
                  text);
    json_decref(name);
    return LP_OK;
}

lp_file_name lp_view_file_name(const lp_view *view, const char *suffix, const char *extension) {
    const char *stem = view->name + strspn(view->name, ". -"), *dot = strrchr(stem, '.');
    int length = whole_letters(stem, LP_MIN(dot ? (size_t)(dot - stem) : SIZE_MAX, LONGEST_STEM));
    lp_file_name name;
    lp_text_print(name.text, sizeof name.text, "%.*s%s%s.%s", length, stem, length ? "" : "print",
                  suffix, extension);
    for (char *letter = name.text; *letter; letter++)
        if ((unsigned char)*letter < ' ' || strchr("<>:\"/\\|?*${}\x7F", *letter))
            *letter = '_';
    return name;
}

static void replace_all(lp_error *err, const char *old, const char *new) {
    for (const char *at = err->message; (at = strstr(at, old)); at += strlen(new)) {
        lp_error before = *err;
        size_t start = (size_t)(at - err->message);
        if (lp_text_print(err->message + start, sizeof err->message - start, "%s%s", new,
                          before.message + start + strlen(old)) >=
            (int)(sizeof err->message - start))
            break;
    }
}

void lp_view_hide_paths(const lp_view *view, const char *folder, lp_error *err) {
    if (folder) {
        char with_slash[LP_PATH_BYTES];
        lp_text_print(with_slash, sizeof with_slash, "%s/", folder);
        replace_all(err, with_slash, "");
    }
    /* A path with no folder is harmless, and could be any word of the message. */
    const char *path = view->input->file.path;
    if (lp_path_name_start(path, lp_path_trimmed_length(path)))
        replace_all(err, path, view->name);
}

lp_status lp_result_take_json(lp_result *result, json_t *value, lp_error *err) {
    char *text;
    LP_TRY(lp_json_give(value, &text, err));
    lp_status status = lp_buffer_append(&result->bytes, text, strlen(text), err);
    lp_free(text);
    return status;
}

/* ---- The input ---- */

/* A file that was deleted, or whose name another has taken, can still be read as it was. */
static bool is_written_over(lp_file *file) {
    if (file->is_folder)
        return !lp_file_is_unchanged(file, file->path);
    lp_rwlock_lock(&file->fd_lock, false);
    lp_fs_info now = file->fd >= 0 ? lp_fs_fstat(file->fd) : file->opened;
    lp_rwlock_unlock(&file->fd_lock, false);
    return now.size != file->opened.size || now.modified_ns != file->opened.modified_ns;
}

lp_status lp_view_confirm_input(const lp_view *view, lp_status work, lp_error *err) {
    if (work == LP_ERR_CANCELLED || work == LP_ERR_MEMORY || !is_written_over(&view->input->file))
        return work;
    return lp_fail(err, LP_ERR_IO, "%s has changed since it was opened; open it again", view->name);
}

/* ---- Opening ---- */

static lp_status choose_folder(lp_view *view, const char *folder, lp_error *err) {
    char temporary[LP_PATH_BYTES];
    lp_fs_temporary_folder(temporary);
    view->folder = strdup(folder ? folder : temporary);
    return view->folder ? LP_OK : lp_fail_memory(err);
}

static lp_status choose_format(lp_view *view, lp_error *err) {
    const lp_reader *input = view->input;
    bool keeps_format = input->codec->begin && !input->file.is_folder;
    lp_target target = {.path = keeps_format ? "" : ".lpz", .input = input, .keep_format = true};
    lp_destination to;
    LP_TRY(lp_destination_find(view->ctx, &target, &to, err));
    view->extension = to.extension;
    view->capacity = lp_destination_capacity(&to);
    return LP_OK;
}

static lp_status keep_settings(lp_view *view, const lp_view_params *params, lp_error *err) {
    lp_check_params check = {LP_INIT(lp_check_params), params->settings, params->setting_count};
    LP_TRY(lp_check_validate(&check, err));
    if (!(view->settings = json_object()))
        return lp_fail_memory(err);
    for (size_t i = 0; i < params->setting_count; i++)
        LP_TRY(lp_json_set(view->settings, params->settings[i].name,
                           lp_json_text(params->settings[i].value), err));
    return LP_OK;
}

static lp_status fill_view(lp_view *view, const lp_view_params *params, lp_error *err) {
    view->cache.most_bytes = LP_MIN(view->ctx->params.memory / MEMORY_SHARE, MOST_CACHED_BYTES);
    LP_TRY(take_name(view, params->name ? params->name : view->input->file.path, err));
    LP_TRY(choose_folder(view, params->folder, err));
    LP_TRY(choose_format(view, err));
    LP_TRY(keep_settings(view, params, err));
    return lp_view_load_recipes(view, params, err);
}

lp_status lp_view_open(lp_context *ctx, lp_reader *input, const lp_view_params *params,
                       lp_view **out, lp_error *err) {
    lp_view_params own;
    lp_params_copy(&own, sizeof own, params);
    if (!(*out = calloc(1, sizeof **out)))
        return lp_fail_memory(err);
    (*out)->ctx = ctx;
    (*out)->input = input;
    lp_status status = fill_view(*out, &own, err);
    if (status != LP_OK) {
        lp_view_close(*out);
        *out = NULL;
    }
    return status;
}

void lp_view_close(lp_view *view) {
    if (!view)
        return;
    lp_results_clear(&view->cache);
    json_decref(view->settings);
    json_decref(view->recipes);
    free(view->folder);
    free(view);
}
