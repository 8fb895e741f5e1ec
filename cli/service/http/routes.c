/* The paths of the service. web/openapi.json describes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/service/common/assets.h"
#include "cli/service/exec/offered_recipes.h"
#include "cli/service/exec/settings.h"
#include "cli/service/exec/targets.h"
#include "cli/service/http/server.h"

enum { MOST_WAIT_SECONDS = 60, USUAL_PAGE = 100, LARGEST_PAGE = 1000 };

static bool number_argument(request *r, const char *name, double least, double most,
                            double *value) {
    const char *text = argument(r, name);
    if (!text)
        return true;
    char *end;
    *value = strtod(text, &end);
    return (*text && !*end && *value >= least && *value <= most) ||
           fail(&r->why, PROBLEM_INVALID, "%s takes a number from %g to %g, not '%s'", name, least,
                most, text);
}

/* A longer wait is cut short, like one that runs out: the client asks again. */
static bool read_wait(request *r) {
    bool ok = number_argument(r, "wait", 0, INFINITY, &r->wait);
    r->wait = fmin(r->wait, MOST_WAIT_SECONDS);
    return ok;
}

static json_t *await(request *r, const char *kind) {
    return read_wait(r) ? lookup_job(&r->server->store, r->id, kind, r->wait, &r->why) : NULL;
}

/* Takes `job`. The report goes in as the engine wrote it, without being parsed. */
static response *job_response(request *r, json_t *job, const char *kind) {
    if (!job || !text_is(job, "state", "done"))
        return job ? json_response(r, job) : NULL;
    json_t *report = lookup_report(&r->server->store, r->id, kind, &r->why);
    char *start = json_dumps(job, JSON_REAL_PRECISION(15)), *text = NULL;
    if (report && start &&
        asprintf(&text, "%.*s, \"report\": %s}", (int)strlen(start) - 1, start,
                 json_string_value(report)) < 0)
        text = NULL;
    response *made = report ? text_response(r, "application/json", text) : NULL;
    free(start);
    json_decref(report);
    json_decref(job);
    return made;
}

/* Takes `job`, and says whether its task is done. */
static bool is_done(request *r, json_t *job, const char *what) {
    bool done = text_is(job, "state", "done");
    if (job && text_is(job, "state", "failed"))
        fail(&r->why, PROBLEM_STATE, "the %s failed: %s", what, cli_text(job, "error"));
    else if (job && !done)
        fail(&r->why, PROBLEM_STATE, "the %s is still %s", what, cli_text(job, "state"));
    json_decref(job);
    return done;
}

static response *report_response(request *r, const char *kind, const char *type) {
    json_t *report = lookup_report(&r->server->store, r->id, kind, &r->why);
    response *made = report ? text_response(r, type, strdup(json_string_value(report))) : NULL;
    json_decref(report);
    return made;
}

/* ---- Jobs ---- */

static enum MHD_Result add_setting(void *user, enum MHD_ValueKind kind, const char *key,
                                   const char *value) {
    (void)kind;
    request *r = user;
    if (*key && !is_listed(key, r->route->begin_upload ? "name, wait" : "wait"))
        r->refused = !settings_add(r->settings, key, value ? value : "", &r->why);
    return r->refused ? MHD_NO : MHD_YES;
}

static bool gather_settings(request *r) {
    r->settings = json_object();
    MHD_get_connection_values(r->connection, MHD_GET_ARGUMENT_KIND, add_setting, r);
    return !r->refused;
}

static bool complete_settings(request *r, json_t *defaults) {
    return settings_inherit(r->settings, defaults, &r->why) &&
           settings_validate(r->settings, &r->why) &&
           attachments_validate(&r->server->offered, r->settings, &r->why);
}

static bool begin_job(request *r) {
    if (strncasecmp(header_of(r->connection, "Content-Type"), "multipart/", 10) == 0)
        return fail(&r->why, PROBLEM_INVALID,
                    "send the file itself as the body, not a form: curl --data-binary @FILE");
    const char *name = argument(r, "name");
    uint64_t expected = strtoull(header_of(r->connection, "Content-Length"), NULL, 10);
    return read_wait(r) && gather_settings(r) && complete_settings(r, r->server->settings) &&
           settings_imply_repair(r->settings, &r->why) &&
           upload_begin(&r->upload, &r->server->store, name && *name ? name : "upload", expected,
                        &r->why);
}

/* An answer that ends a request for work: 202 while there is some left. */
static response *work_response(request *r, const char *kind) {
    json_t *job = await(r, kind);
    r->status = *cli_text(job, "finished") && r->wait > 0 ? MHD_HTTP_OK : MHD_HTTP_ACCEPTED;
    return job_response(r, job, kind);
}

static response *post_job(request *r) {
    if (!upload_commit(&r->upload, &(job_origin){.settings = r->settings}, &r->why))
        return NULL;
    memcpy(r->id, r->upload.id, sizeof r->id);
    return with_header(work_response(r, "check"), "Location", path_of("/v1/jobs/%s", r->id).text);
}

static bool choice_argument(request *r, const char *name, const char *choices, const char **value) {
    *value = argument(r, name);
    return !*value || is_listed(*value, choices) ||
           fail(&r->why, PROBLEM_INVALID, "%s takes one of: %s", name, choices);
}

static response *get_jobs(request *r) {
    list_query query = {.name = argument(r, "name"), .sort = argument(r, "sort")};
    double limit = USUAL_PAGE, offset = 0;
    if (!choice_argument(r, "state", "queued, running, done, failed", &query.state) ||
        !choice_argument(r, "verdict", "clean, incomplete, warning, error", &query.verdict) ||
        !choice_argument(r, "delivery", "waiting, ready, held", &query.delivery) ||
        !number_argument(r, "limit", 1, LARGEST_PAGE, &limit) ||
        !number_argument(r, "offset", 0, 1e15, &offset))
        return NULL;
    query.limit = (int64_t)limit;
    query.offset = (int64_t)offset;
    json_t *list = lookup_list(&r->server->store, &query, &r->why);
    return list ? json_response(r, list) : NULL;
}

static response *get_job(request *r) {
    return job_response(r, await(r, "check"), "check");
}

static response *delete_job(request *r) {
    if (!store_delete(&r->server->store, r->id, &r->why))
        return NULL;
    views_tidy(&r->server->views);
    return json_response(r, json_pack("{ss sb}", "id", r->id, "deleted", true));
}

static response *post_cancel(request *r) {
    return task_cancel(&r->server->store, r->id, &r->why) ? get_job(r) : NULL;
}

static response *get_report(request *r) {
    return is_done(r, await(r, "check"), "check") ? report_response(r, "check", "application/json")
                                                  : NULL;
}

/* The page holds text from a client's file, so it runs with no access to the service. */
static response *get_page(request *r) {
    store *s = &r->server->store;
    if (!is_done(r, await(r, "check"), "check") || !task_request(s, r->id, "page", NULL, &r->why))
        return NULL;
    json_t *job = lookup_job(s, r->id, "page", MOST_WAIT_SECONDS, &r->why);
    if (job && !*cli_text(job, "finished")) {
        r->status = MHD_HTTP_ACCEPTED;
        return with_header(json_response(r, job), "Refresh", "1");
    }
    if (!is_done(r, job, "page"))
        return NULL;
    return with_header(report_response(r, "page", "text/html; charset=utf-8"),
                       "Content-Security-Policy",
                       "sandbox allow-scripts allow-modals; default-src 'none'; img-src data:; "
                       "script-src 'unsafe-inline'; style-src 'unsafe-inline'; "
                       "frame-ancestors 'none'");
}

/* ---- Repairs ---- */

/* Leaves `settings` NULL if the request gives none. */
static bool read_repair_settings(request *r) {
    if (!gather_settings(r))
        return false;
    if (!json_object_size(r->settings)) {
        json_decref(r->settings);
        r->settings = NULL;
        return true;
    }
    if (json_object_get(r->settings, "repair"))
        return fail(&r->why, PROBLEM_INVALID, "`repair` is a setting of a submission");
    json_t *job = lookup_job(&r->server->store, r->id, "check", 0, &r->why);
    bool ok = job && complete_settings(r, json_object_get(job, "settings"));
    json_decref(job);
    return ok;
}

static response *post_repair(request *r) {
    if (r->discarded > strlen("{}")) { /* some clients send an empty object with every POST */
        fail(&r->why, PROBLEM_INVALID, "a repair takes no body: give its settings in the URL");
        return NULL;
    }
    if (!read_wait(r) || !read_repair_settings(r) ||
        !task_request(&r->server->store, r->id, "repair", r->settings, &r->why))
        return NULL;
    return work_response(r, "repair");
}

/* A job that is repaired unasked has no repair until its check has ended, so that is waited for. */
static json_t *await_repair(request *r) {
    double start = steady_seconds();
    json_t *job = await(r, "check");
    if (!job)
        return NULL;
    bool is_due =
        text_is(json_object_get(job, "settings"), "repair", "true") && !*cli_text(job, "repair");
    if (is_due) /* the repair stands as its check does: it waits, or has failed with it */
        return job;
    json_decref(job);
    return lookup_job(&r->server->store, r->id, "repair", r->wait - (steady_seconds() - start),
                      &r->why);
}

static response *get_repair(request *r) {
    return job_response(r, await_repair(r), "repair");
}

static response *get_repaired(request *r) {
    json_t *job = await_repair(r);
    char *name = lookup_repaired_name(job);
    int fd = is_done(r, job, "repair") ? lookup_file(&r->server->store, r->id, true, &r->why) : -1;
    response *made = with_file_name(file_response(fd), name);
    free(name);
    return made;
}

/* ---- The service itself ---- */

/* Workers hold no token. Their key lets them read only what the broker would bring them. */
static response *get_file(request *r) {
    if (access_has_bearer(r->connection, r->server->dispatcher.key))
        return file_response(lookup_input(&r->server->store, r->id, &r->why));
    fail(&r->why, PROBLEM_FOREIGN, "only this server's workers may fetch a job's file");
    return NULL;
}

static json_t *health(request *r) {
    server *s = r->server;
    problem lack;
    bool full = space_is_full(&s->store, &lack);
    json_t *state = json_pack("{ss ss* sb ss sI sI sI sI}", "status", full ? "full" : "ok",
                              "reason", full ? lack.message : NULL, "full", full, "version",
                              lp_version(), "engines", (json_int_t)runner_pool_size(s->pool),
                              "engine_restarts", (json_int_t)runner_pool_restarts(s->pool),
                              "quota_bytes", (json_int_t)s->store.limits.quota, "max_upload_bytes",
                              (json_int_t)s->store.limits.max_upload);
    if (json_object_update_new(state, lookup_load(&s->store, &r->why)) != 0) {
        json_decref(state);
        return NULL;
    }
    if (s->dispatcher.store)
        json_object_set_new(state, "broker", json_boolean(broker_connected(&s->dispatcher.broker)));
    return state;
}

static response *get_health(request *r) {
    json_t *state = health(r);
    return state ? json_response(r, state) : NULL;
}

static response *get_metrics(request *r) {
    json_t *state = health(r);
    if (!state)
        return NULL;
    char *text = metrics_text(&r->server->store.counted, state);
    json_decref(state);
    return text_response(r, "text/plain; version=0.0.4; charset=utf-8", text);
}

static response *get_options(request *r) {
    return json_response(r, json_pack("{so so so so}", "settings", settings_describe(), "recipes",
                                      recipes_describe(r->server->offered.recipes), "targets",
                                      targets_describe(), "defaults",
                                      json_deep_copy(r->server->settings)));
}

static response *get_asset(request *r) {
    return text_response(r, r->route->type, strdup(r->route->asset));
}

const route api_routes[] = {
    {"POST", "/v1/jobs", .answer = post_job, .begin_upload = begin_job},
    {"GET", "/v1/jobs", .answer = get_jobs,
     .arguments = "state, verdict, delivery, name, sort, limit, offset"},
    {"GET", "/v1/jobs/{id}", .answer = get_job, .arguments = "wait"},
    {"DELETE", "/v1/jobs/{id}", .answer = delete_job, .arguments = "wait"},
    {"POST", "/v1/jobs/{id}/cancel", .answer = post_cancel, .arguments = "wait"},
    {"GET", "/v1/jobs/{id}/report.json", .answer = get_report, .arguments = "wait"},
    {"GET", "/v1/jobs/{id}/report.html", .answer = get_page, .arguments = "wait"},
    {"POST", "/v1/jobs/{id}/repair", .answer = post_repair},
    {"GET", "/v1/jobs/{id}/repair", .answer = get_repair, .arguments = "wait"},
    {"GET", "/v1/jobs/{id}/repaired", .answer = get_repaired, .arguments = "wait"},
    {"GET", "/v1/jobs/{id}/file", .answer = get_file, .is_public = true},
    {"GET", "/v1/health", .answer = get_health, .is_public = true},
    {"GET", "/v1/options", .answer = get_options},
    {"GET", "/v1/openapi.json", .answer = get_asset, .asset = asset_openapi_json,
     .type = "application/json"},
    {"GET", "/metrics", .answer = get_metrics},
    {"GET", "/", .answer = get_asset, .asset = asset_index_html,
     .type = "text/html; charset=utf-8"},
    {"GET", "/page.css", .answer = get_asset, .asset = asset_page_css,
     .type = "text/css; charset=utf-8"},
    {"GET", "/page.js", .answer = get_asset, .asset = asset_page_js,
     .type = "text/javascript; charset=utf-8"},
    {0},
};
