/* Running the steps' job. Its output is a real file in the input's format, so the page shows what
 * the printer would get, and what the format cannot hold is refused at once.
 *
 * To look at a result, the job may begin with an earlier one, where that gives the same layers. A
 * file that is saved always comes from the whole job, as it does from the job file. */
#include <inttypes.h>
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "engine/context.h"
#include "engine/run/run.h"
#include "ops/view/view.h"

/* ---- The output ---- */

static bool is_writable(const char *extension) {
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++)
        for (const char *const *known = (*codec)->extensions; (*codec)->begin && *known; known++)
            if (*extension && strcmp(*known, extension) == 0)
                return true;
    return false;
}

static const char *extension_of(const lp_asking *asking) {
    const char *asked = json_string_value(json_object_get(asking->request, "extension"));
    return asked ? asked : asking->view->extension.text;
}

static bool keeps_extension(const lp_asking *asking) {
    return strcmp(extension_of(asking), asking->view->extension.text) == 0;
}

/* It is never the input's own name, so a download does not replace that. */
lp_file_name lp_view_saved_name(const lp_asking *asking, bool is_job) {
    const char *suffix = json_array_size(asking->steps) ? "-mended"
                         : keeps_extension(asking)      ? "-copy"
                                                        : "-converted";
    return lp_view_file_name(asking->view, suffix, is_job ? "toml" : extension_of(asking));
}

/* NULL if the request leaves it out, or gives null or false. */
static const json_t *option_of(const lp_asking *asking, const char *name) {
    const json_t *value = json_object_get(asking->request, name);
    return json_is_null(value) || json_is_false(value) ? NULL : value;
}

static lp_status set_option(const lp_asking *asking, lp_job *job, const char *name, lp_error *err) {
    const json_t *value = option_of(asking, name);
    if (!value)
        return LP_OK;
    if (!json_is_string(value) && !json_is_true(value))
        return lp_fail(err, LP_ERR_USAGE, "'%s' must be text, true or false", name);
    return lp_job_set_literal(job, lp_job_key_in(&(lp_job_key){"output"}, name).path,
                              json_is_true(value) ? "true" : json_string_value(value), err);
}

static const char *const options[] = {"printer", "mirror", "resample"};

/* Destroy `*job` even if this fails. */
static lp_status make_job(const lp_asking *asking, size_t first, lp_job **job, lp_error *err) {
    LP_TRY(lp_view_job(asking->view, asking->steps, first, job, err));
    const json_t *extension = json_object_get(asking->request, "extension");
    if (extension && !(json_is_string(extension) && is_writable(json_string_value(extension))))
        return lp_fail(err, LP_ERR_USAGE, "'extension' must be that of a format, such as \"ctb\"");
    if (keeps_extension(asking) && !option_of(asking, "printer"))
        LP_TRY(lp_job_set(*job, "output.keep_format", "true", err));
    for (size_t i = 0; i < LP_COUNT(options); i++)
        LP_TRY(set_option(asking, *job, options[i], err));
    return LP_OK;
}

/* ---- Running ---- */

typedef struct {
    const lp_view *view;
    const char *folder;
    json_t *warnings;
    bool lost_warning;
} listener;

static void keep_warning(void *user, const char *message) {
    listener *self = user;
    lp_error text;
    lp_error_set(&text, LP_OK, "%s", message);
    lp_view_hide_paths(self->view, self->folder, &text);
    self->lost_warning |= json_array_append_new(self->warnings, lp_json_text(text.message)) != 0;
}

/* Some formats store their file's name, so each job gets a folder, and the name of the download. */
static lp_status make_folder(const lp_view *view, lp_result *result, lp_error *err) {
    uint64_t unique;
    char path[LP_PATH_BYTES];
    if (!lp_fs_unique(&unique))
        return lp_fail_system(err, "cannot name a temporary folder");
    lp_text_print(path, sizeof path, "%s/layerpipe-%016" PRIx64, view->folder, unique);
    if (!lp_fs_make_folder(path))
        return lp_fail_system(err, "cannot make a temporary folder");
    if ((result->folder = strdup(path)))
        return LP_OK;
    lp_fs_remove(path);
    return lp_fail_memory(err);
}

/* The job has a context of its own, to tell its warnings from those of other requests. */
static lp_status run_to_file(const lp_asking *asking, lp_job *job, lp_reader *input,
                             const char *path, const lp_run_params *run, lp_result *result,
                             json_t *report, lp_error *err) {
    listener heard = {asking->view, result->folder, json_object_get(report, "warnings"), false};
    lp_context ctx = lp_context_quiet(asking->view->ctx);
    ctx.params.backend = LP_BACKEND_CPU;
    ctx.params.on_warning = keep_warning;
    ctx.params.user = &heard;
    json_t *results;
    LP_TRY(lp_job_set_literal(job, "output.path", path, err));
    LP_TRY(lp_run_job_json(&ctx, job, input, run, &results, err));
    LP_TRY(lp_json_set(report, "run", results, err));
    if (json_array_size(json_object_get(results, "withheld")))
        return lp_fail(err, LP_ERR_REFUSED, "the result fails the recipe's own check");
    if (heard.lost_warning)
        return lp_fail_memory(err);
    if (json_array_size(heard.warnings))
        LP_TRY(lp_json_print(heard.warnings, 0, &result->warnings, err));
    return lp_file_open(&result->file, path, err);
}

/* Makes the result's bytes the answer to `try`. */
static lp_status sum_up(const lp_job *job, const json_t *report, lp_result *result, lp_error *err) {
    json_t *nodes = json_object_get(json_object_get(report, "run"), "nodes"), *node;
    const char *name;
    json_object_foreach(nodes, name, node) {
        result->raised_mm += json_number_value(json_object_get(node, "raised_mm"));
    }
    name = json_string_value(json_object_get(json_object_get(job->tree, "output"), "from"));
    node = json_object_get(nodes, name);
    json_object_del(node, "findings");
    node = json_object_get(node, "changes") ? json_incref(node) : json_object();
    return lp_result_take_json(
        result,
        json_pack("{so sO}", "report", node, "warnings", json_object_get(report, "warnings")), err);
}

/* Runs the steps from `first` on. The output loses its name at once, so that nothing is left behind
 * if the program is killed. */
static lp_status run_steps(const lp_asking *asking, size_t first, lp_reader *input,
                           const lp_run_params *run, lp_result *result, lp_error *err) {
    lp_job *job = NULL;
    json_t *report = json_pack("{s[]}", "warnings");
    lp_status status = report ? make_job(asking, first, &job, err) : lp_fail_memory(err);
    if (status == LP_OK)
        status = make_folder(asking->view, result, err);
    if (status == LP_OK) {
        char path[LP_PATH_BYTES];
        lp_text_print(path, sizeof path, "%s/%s", result->folder,
                      lp_view_saved_name(asking, false).text);
        status = run_to_file(asking, job, input, path, run, result, report, err);
        status = lp_view_confirm_input(asking->view, status, err);
        lp_fs_remove(path); /* an empty folder can be removed even when memory has run out */
        lp_fs_remove(result->folder);
    }
    if (status == LP_OK)
        status = sum_up(job, report, result, err);
    else
        lp_view_hide_paths(asking->view, result->folder, err);
    result->is_whole = !first;
    /* Whatever a format rounds or leaves out, it warns of. */
    result->is_base = status == LP_OK && !result->warnings.size;
    lp_job_destroy(job);
    json_decref(report);
    return status;
}

/* ---- Results to look at ---- */

static lp_status key_of(const json_t *steps, size_t count, lp_buffer *key, lp_error *err) {
    key->size = 0;
    for (size_t i = 0; i < count; i++) { /* with a comma, it is no request's key */
        LP_TRY(lp_buffer_append(key, ",", 1, err));
        LP_TRY(lp_json_print(json_array_get(steps, i), JSON_SORT_KEYS | JSON_ENCODE_ANY, key, err));
    }
    return LP_OK;
}

/* The result of the first `count` steps, if it is at hand. */
static lp_result *find_result(const lp_asking *asking, size_t count) {
    lp_buffer key = {0};
    lp_result *found = count && key_of(asking->steps, count, &key, NULL) == LP_OK
                           ? lp_results_find(&asking->view->cache, (const char *)key.data)
                           : NULL;
    lp_buffer_release(&key);
    return found;
}

static lp_status read_result(void *file, uint64_t offset, void *data, size_t size, lp_error *err) {
    return lp_file_read(file, offset, data, size, err);
}

static lp_status open_result(const lp_view *view, lp_result *result, lp_error *err) {
    const lp_reader *input = view->input;
    bool keeps_format = input->codec->begin && !input->file.is_folder;
    lp_reader_params params = input->params;
    params.layer_height_mm = keeps_format ? params.layer_height_mm : 0;
    params.defer_checksum = true;
    lp_file_name name = lp_view_file_name(view, "", view->extension.text);
    return lp_reader_open_callback(view->ctx, name.text, result->file.size, read_result,
                                   &result->file, &params, &result->reader, err);
}

static lp_status make_edited(const void *user, const lp_run_params *run, lp_result *result,
                             lp_error *err) {
    const lp_asking *asking = user;
    lp_view *view = asking->view;
    size_t first = json_array_size(asking->steps) - 1;
    lp_result *base;
    for (; first && !((base = find_result(asking, first)) && base->is_base); first--)
        lp_results_release(&view->cache, base);
    base = first ? base : NULL;
    result->raised_mm = base ? base->raised_mm : 0;
    lp_status status =
        run_steps(asking, first, base ? base->reader : view->input, run, result, err);
    lp_results_release(&view->cache, base);
    return status == LP_OK ? open_result(view, result, err) : status;
}

lp_status lp_view_edit(lp_asking *asking, const lp_run_params *run, lp_error *err) {
    asking->stack = asking->view->input;
    if (!json_array_size(asking->steps))
        return LP_OK;
    lp_buffer key = {0};
    lp_status status = key_of(asking->steps, json_array_size(asking->steps), &key, err);
    if (status == LP_OK)
        status = lp_results_get(&asking->view->cache, (const char *)key.data, make_edited, asking,
                                run, &asking->edited, err);
    lp_buffer_release(&key);
    asking->stack = status == LP_OK ? asking->edited->reader : NULL;
    return status;
}

lp_status lp_view_try(const void *user, const lp_run_params *run, lp_result *result,
                      lp_error *err) {
    (void)run;
    const lp_result *edited = ((const lp_asking *)user)->edited;
    if (!edited)
        return lp_result_take_json(result, json_pack("{s{} s[]}", "report", "warnings"), err);
    return lp_buffer_append(&result->bytes, edited->bytes.data, edited->bytes.size, err);
}

/* ---- Saving ---- */

lp_result *lp_view_find_saved(const lp_asking *asking) {
    const json_t *extension = json_object_get(asking->request, "extension");
    bool is_as_shown = keeps_extension(asking) && (!extension || json_is_string(extension));
    for (size_t i = 0; i < LP_COUNT(options); i++)
        is_as_shown &= !option_of(asking, options[i]);
    lp_result *found = is_as_shown ? find_result(asking, json_array_size(asking->steps)) : NULL;
    if (found && found->is_whole)
        return found;
    lp_results_release(&asking->view->cache, found);
    return NULL;
}

lp_status lp_view_save(const void *user, const lp_run_params *run, lp_result *result,
                       lp_error *err) {
    const lp_asking *asking = user;
    return run_steps(asking, 0, asking->view->input, run, result, err);
}

/* A job file cannot say how its input is to be read. */
static lp_status put_advice(const lp_reader_params *params, lp_buffer *text, lp_error *err) {
    char pixels[96] = "", height[64] = "", advice[320];
    if (params->pixel_mm[0] > 0)
        lp_text_print(pixels, sizeof pixels, "# It needs `pixel-size` %.15gx%.15gmm.\n",
                      params->pixel_mm[0], params->pixel_mm[1]);
    if (params->layer_height_mm > 0)
        lp_text_print(height, sizeof height, "# It needs `layer-height` %.15gmm.\n",
                      params->layer_height_mm);
    lp_text_print(advice, sizeof advice,
                  "# To repeat these edits, put this file beside its input, and give it to "
                  "`layerpipe run`.\n%s%s%s\n",
                  pixels, height,
                  params->ignore_checksums ? "# It needs `ignore-checksums`.\n" : "");
    return lp_buffer_append(text, advice, strlen(advice), err);
}

static lp_status print_job(const lp_asking *asking, lp_job *job, lp_buffer *text, lp_error *err) {
    char *toml;
    LP_TRY(lp_job_set_literal(job, "input", asking->view->name, err));
    LP_TRY(lp_job_set_literal(job, "output.path", lp_view_saved_name(asking, false).text, err));
    LP_TRY(lp_job_validate(job, err));
    LP_TRY(put_advice(&asking->view->input->params, text, err));
    LP_TRY(lp_job_print(job, &toml, err));
    lp_status status = lp_buffer_append(text, toml, strlen(toml), err);
    lp_free(toml);
    return status;
}

lp_status lp_view_job_file(const void *user, const lp_run_params *run, lp_result *result,
                           lp_error *err) {
    (void)run;
    lp_job *job;
    lp_status status = make_job(user, 0, &job, err);
    if (status == LP_OK)
        status = print_job(user, job, &result->bytes, err);
    lp_job_destroy(job);
    return status;
}
