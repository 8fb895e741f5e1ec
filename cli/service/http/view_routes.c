/* The viewer's page for a job's file, as it came and as it was repaired. */
#include <stdlib.h>

#include "cli/http/viewer.h"
#include "cli/service/http/relay.h"

static bool is_of_repair(const request *r) {
    return strstr(r->route->path, "/repaired/") != NULL;
}

typedef struct {
    json_t *job;
    char *name;
    view_subject subject;
} viewed_job;

static void viewed_clear(viewed_job *v) {
    json_decref(v->job);
    free(v->name);
}

/* Clear `v` whatever this returns. */
static bool find_viewed(request *r, viewed_job *v) {
    bool repaired = is_of_repair(r);
    store *s = &r->server->store;
    *v = (viewed_job){.job = lookup_job(s, r->id, repaired ? "repair" : "check", 0, &r->why)};
    if (!v->job)
        return false;
    if (repaired && !text_is(v->job, "state", "done"))
        return fail(&r->why, PROBLEM_STATE, "there is no repaired file: the repair %s",
                    text_is(v->job, "state", "failed") ? "has failed" : "has not ended yet");
    v->name = repaired ? lookup_repaired_name(v->job) : strdup(cli_text(v->job, "name"));
    v->subject = (view_subject){
        .name = v->name, .settings = json_object_get(v->job, "settings"), .repaired = repaired};
    return (v->name || fail_memory(&r->why)) &&
           lookup_path(s, r->id, repaired, &v->subject.file, &r->why);
}

/* Where there is no file to show, the page is still the answer: its first request fails in the same
 * way, and it shows the reason to a person. */
static response *get_page(request *r) {
    viewed_job v;
    if (!find_viewed(r, &v))
        r->status = problem_status(r->why.kind);
    viewed_clear(&v);
    return viewer_page(&r->why);
}

static json_t *link_to(const char *label, const char *up, const char *path, bool current) {
    return json_pack("{ss ss+ sb}", "label", label, "href", up, path, "current", current);
}

/* The links are relative, so that a proxy may put the service under a path. */
static response *get_state(request *r) {
    viewed_job v;
    bool after = is_of_repair(r), found = find_viewed(r, &v);
    const char *up = after ? "../../" : "../";
    json_t *links = json_pack("[o]", link_to("All jobs", up, "../../../", false));
    if (found && text_is(v.job, "repair", "done")) {
        json_array_append_new(links, link_to("As it came", up, "view/", !after));
        json_array_append_new(links, link_to("Repaired", up, "repaired/view/", after));
    }
    json_t *state =
        json_pack("{ss sb so}", "name", v.name ? v.name : "", "can_open", false, "links", links);
    viewed_clear(&v);
    return json_response(r, state);
}

static response *relay_call(request *r) {
    const char *call = strrchr(r->route->path, '/') + 1;
    viewed_job v;
    bool found = find_viewed(r, &v);
    response *made = found ? relay_to_view(r, &v.subject, call) : NULL;
    viewed_clear(&v);
    if (made || !found || r->why.kind != PROBLEM_NOT_FOUND)
        return made;
    /* No request is running in a view that is not open. */
    return json_response(r, strcmp(call, "cancel") == 0
                                ? json_pack("{sb}", "cancelled", false)
                                : json_pack("{si si}", "done", 0, "total", 0));
}

const route view_routes[] = {
    {"GET", "/v1/jobs/{id}/view/", .answer = get_page},
    {"GET", "/v1/jobs/{id}/view/state", .answer = get_state},
    {"POST", "/v1/jobs/{id}/view/ask", .answer = relay_call, .keeps_body = true},
    {"GET", "/v1/jobs/{id}/view/progress", .answer = relay_call},
    {"POST", "/v1/jobs/{id}/view/cancel", .answer = relay_call},
    {"GET", "/v1/jobs/{id}/repaired/view/", .answer = get_page},
    {"GET", "/v1/jobs/{id}/repaired/view/state", .answer = get_state},
    {"POST", "/v1/jobs/{id}/repaired/view/ask", .answer = relay_call, .keeps_body = true},
    {"GET", "/v1/jobs/{id}/repaired/view/progress", .answer = relay_call},
    {"POST", "/v1/jobs/{id}/repaired/view/cancel", .answer = relay_call},
    {0},
};
