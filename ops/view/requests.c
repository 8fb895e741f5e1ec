/* Reading a request, and handing over its answer. */
#include <stdlib.h>

#include "engine/base/json.h"
#include "engine/base/text.h"
#include "ops/view/view.h"

typedef struct {
    const char *name, *members, *type;
    lp_result_maker *make;
    enum {
        ABOUT_STACK, /* the steps are run first */
        ABOUT_VIEW,
        SAVES_FILE,
        SAVES_JOB
    } kind;
    bool is_kept; /* it is slow, and likely to be asked again */
} request_def;

static const char as_json[] = "application/json", as_bytes[] = "application/octet-stream";
static const char saving[] = "ask steps extension printer mirror resample";

static const request_def requests[] = {
    {"facts", "ask steps", as_json, lp_view_facts, ABOUT_STACK, false},
    {"check", "ask steps settings", as_json, lp_view_check, ABOUT_STACK, true},
    {"loads", "ask steps settings", as_json, lp_view_loads, ABOUT_STACK, true},
    {"layer", "ask steps layer", as_bytes, lp_view_layer, ABOUT_STACK, false},
    {"surface", "ask steps triangles box_mm compare", as_bytes, lp_view_surface, ABOUT_STACK, true},
    {"choices", "ask steps", as_json, lp_view_choices, ABOUT_VIEW, true},
    {"try", "ask steps", as_json, lp_view_try, ABOUT_STACK, false},
    {"save", saving, as_bytes, lp_view_save, SAVES_FILE, false},
    {"job", saving, "application/toml", lp_view_job_file, SAVES_JOB, false},
};

typedef struct {
    lp_answer answer; /* first, so that each leads to the other */
    lp_view *view;
    lp_result *result;
    bool is_file;
    lp_file_name name;
} reply;

/* ---- Requests ---- */

static lp_status parse(const char *text, size_t size, json_t **request, lp_error *err) {
    if (size > LP_MAX_JOB_BYTES)
        return lp_fail(err, LP_ERR_LIMIT, "a request is limited to 1 MiB");
    lp_buffer copy = {0};
    lp_status status = lp_buffer_append(&copy, size ? text : "", size, err);
    if (status == LP_OK)
        status = lp_buffer_append(&copy, "", 1, err);
    if (status == LP_OK && strlen((const char *)copy.data) == size)
        status = lp_json_parse((const char *)copy.data, request, err);
    lp_buffer_release(&copy);
    if (status == LP_ERR_MEMORY || json_is_object(*request))
        return status;
    return lp_fail(err, LP_ERR_USAGE, "a request is a JSON object, such as {\"ask\": \"facts\"}");
}

static lp_status find_def(const json_t *request, const request_def **def, lp_error *err) {
    const char *name = json_string_value(json_object_get(request, "ask"));
    if (!name)
        return lp_fail(err, LP_ERR_USAGE, "a request needs an 'ask', such as \"facts\"");
    lp_guess guess = {.typed = name};
    for (*def = requests; *def < requests + LP_COUNT(requests); ++*def) {
        if (strcmp((*def)->name, name) == 0)
            return LP_OK;
        lp_guess_offer(&guess, (*def)->name);
    }
    return lp_fail(err, LP_ERR_USAGE, "there is no request '%s'%s", name,
                   lp_suggest(guess.best).text);
}

/* Leaves the request in one form for all the ways to write it, so that it can be a key. */
static lp_status take_steps(lp_asking *asking, lp_error *err) {
    if (!json_object_get(asking->request, "steps"))
        LP_TRY(lp_json_set(asking->request, "steps", json_array(), err));
    asking->steps = json_object_get(asking->request, "steps");
    if (!json_is_array(asking->steps))
        return lp_fail(err, LP_ERR_USAGE, "'steps' must be a list");
    if (json_array_size(asking->steps) > LP_MOST_STEPS)
        return lp_fail(err, LP_ERR_LIMIT,
                       "a file can take %d edits at once; save it, and open the result",
                       LP_MOST_STEPS);
    for (size_t i = 0; i < json_array_size(asking->steps); i++)
        json_object_del(json_array_get(asking->steps, i), "label");
    return LP_OK;
}

/* ---- Answers ---- */

typedef struct {
    const request_def *def;
    lp_asking asking;
} task;

/* The steps are run only now, so that an answer that is kept outlasts its file. */
static lp_status make_answer(const void *user, const lp_run_params *run, lp_result *result,
                             lp_error *err) {
    const task *self = user;
    lp_asking asking = self->asking;
    if (self->def->kind == ABOUT_STACK)
        LP_TRY(lp_view_edit(&asking, run, err));
    lp_status status = self->def->make(&asking, run, result, err);
    if (asking.stack == asking.view->input)
        status = lp_view_confirm_input(asking.view, status, err);
    lp_results_release(&asking.view->cache, asking.edited);
    return status;
}

static lp_status get_result(const task *self, const lp_run_params *run, lp_result **result,
                            lp_error *err) {
    if (self->def->kind == SAVES_FILE && (*result = lp_view_find_saved(&self->asking)))
        return LP_OK;
    lp_buffer key = {0};
    lp_status status =
        self->def->is_kept ? lp_json_print(self->asking.request, JSON_SORT_KEYS, &key, err) : LP_OK;
    if (status == LP_OK)
        status = lp_results_get(&self->asking.view->cache, (const char *)key.data, make_answer,
                                self, run, result, err);
    lp_buffer_release(&key);
    return status;
}

static lp_status fill_answer(reply *self, json_t *request, const lp_run_params *run,
                             lp_error *err) {
    task work = {.asking = {self->view, request}};
    LP_TRY(find_def(request, &work.def, err));
    LP_TRY(lp_view_only_members(request, work.def->members, "this request", err));
    LP_TRY(take_steps(&work.asking, err));
    LP_TRY(get_result(&work, run, &self->result, err));
    const lp_result *result = self->result;
    self->is_file = work.def->kind == SAVES_FILE;
    self->answer =
        (lp_answer){.type = work.def->type,
                    .warnings = result->warnings.size ? (const char *)result->warnings.data : "[]",
                    .size = self->is_file ? result->file.size : result->bytes.size,
                    .descriptor = self->is_file ? result->file.fd : -1};
    if (self->is_file || work.def->kind == SAVES_JOB) {
        self->name = lp_view_saved_name(&work.asking, !self->is_file);
        self->answer.file_name = self->name.text;
    }
    return LP_OK;
}

lp_status lp_view_ask(lp_view *view, const char *request, size_t size,
                      lp_progress_callback *on_progress, void *user, lp_answer **out,
                      lp_error *err) {
    *out = NULL;
    reply *self = calloc(1, sizeof *self);
    if (!self)
        return lp_fail_memory(err);
    self->view = view;
    lp_run_params run = {LP_INIT(lp_run_params), .on_progress = on_progress, .user = user};
    json_t *parsed = NULL;
    lp_error unread;
    err = err ? err : &unread;
    lp_status status = parse(request, size, &parsed, err);
    if (status == LP_OK)
        status = fill_answer(self, parsed, &run, err);
    json_decref(parsed);
    if (status == LP_OK) {
        *out = &self->answer;
        return LP_OK;
    }
    lp_view_hide_paths(view, NULL, err);
    lp_answer_free(&self->answer);
    return status;
}

lp_status lp_answer_read(const lp_answer *answer, uint64_t offset, void *data, size_t size,
                         lp_error *err) {
    const reply *self = (const reply *)answer;
    if (offset > answer->size || size > answer->size - offset)
        return lp_fail(err, LP_ERR_USAGE, "these bytes lie beyond the answer's end");
    if (self->is_file)
        return lp_file_read(&self->result->file, offset, data, size, err);
    if (size)
        memcpy(data, self->result->bytes.data + offset, size);
    return LP_OK;
}

void lp_answer_free(lp_answer *answer) {
    reply *self = (reply *)answer;
    if (self)
        lp_results_release(&self->view->cache, self->result);
    free(self);
}
