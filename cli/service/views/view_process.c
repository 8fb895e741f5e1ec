/* A view's process. Only its server can reach it, which has checked who asks, and sends each
 * request whole, with its length. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/http/viewer.h"
#include "cli/service/exec/process.h"
#include "cli/service/exec/repair_task.h"
#include "cli/service/views/open_views.h"

enum { LISTENER = 3 };

typedef struct {
    viewer *viewer;
    problem why; /* if there is none */
    job_settings settings;
    target target;
    const char **recipes;
} view_process;

typedef struct {
    size_t size, received;
    char bytes[];
} request_body;

static bool read_settings(view_process *self, json_t *subject) {
    json_t *given = json_object_get(subject, "settings");
    const char *printer = cli_text(given, "target");
    if (!settings_read(given, false, &self->settings, &self->why))
        return false;
    if (!json_is_true(json_object_get(subject, "repaired")) || !settings_convert(given))
        return true;
    if (*printer && !target_find(printer, &self->target, &self->why))
        return false;
    judge_as_converted(&self->settings, &self->target);
    return true;
}

/* The file is opened through a link that has the extension of its name, which tells some formats
 * apart, and that keeps the data folder's names out of messages. */
static void open_subject(view_process *self, json_t *subject, const lp_context_params *setup) {
    json_t *recipes = json_object_get(subject, "recipes"), *path;
    short_path link = path_of("print%s", plain_extension(cli_text(subject, "name")));
    if (!read_settings(self, subject))
        return;
    lp_context *ctx;
    lp_error err;
    self->recipes = (const char **)calloc(json_object_size(recipes) + 1, sizeof *self->recipes);
    if (!self->recipes || chdir(cli_text(subject, "folder")) != 0 ||
        symlink(path_of("../../%s", cli_text(subject, "file")).text, link.text) != 0) {
        fail_system(&self->why, "cannot open a view");
        return;
    }
    lp_view_params params = {LP_INIT(lp_view_params),
                             .settings = self->settings.pairs,
                             .setting_count = self->settings.check.setting_count,
                             .folder = ".",
                             .recipes = self->recipes,
                             .name = cli_text(subject, "name")};
    const char *name;
    json_object_foreach(recipes, name, path) {
        self->recipes[params.recipe_count++] = json_string_value(path);
    }
    if (lp_context_create(setup, &ctx, &err) != LP_OK)
        fail(&self->why, PROBLEM_INTERNAL, "%s", err.message);
    else
        self->viewer = viewer_open(ctx, link.text, &self->settings.reader, &params, &self->why);
}

static enum MHD_Result answer(const view_process *self, struct MHD_Connection *connection,
                              const char *path, const request_body *body) {
    problem why = self->why;
    unsigned status = MHD_HTTP_OK;
    viewer *open = self->viewer;
    response *made = !open                            ? NULL
                     : strcmp(path, "/progress") == 0 ? viewer_progress(open, connection, &why)
                     : strcmp(path, "/cancel") == 0
                         ? viewer_cancel(open, connection, &why)
                         : viewer_ask(open, connection, body->bytes, body->received, &status, &why);
    return made ? response_send(connection, status, made)
                : response_send(connection, problem_status(why.kind), response_of_problem(&why));
}

static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state) {
    (void)method, (void)version;
    request_body *body = *state;
    if (!body) {
        size_t length = strtoul(header_of(connection, "Content-Length"), NULL, 10);
        *state = body =
            length <= VIEWER_MOST_REQUEST_BYTES ? calloc(1, sizeof *body + length + 1) : NULL;
        if (body)
            body->size = length;
        return body ? MHD_YES : MHD_NO;
    }
    if (!*size)
        return answer(user, connection, path, body);
    if (*size > body->size - body->received)
        return MHD_NO;
    memcpy(body->bytes + body->received, data, *size);
    body->received += *size;
    *size = 0;
    return MHD_YES;
}

static void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode how) {
    (void)user, (void)connection, (void)how;
    free(*state);
}

/* The server kills a view to close it. This is for when the server has died: a signal on the
 * parent's death would not do, since it comes when the connection's thread that started us ends. */
static void *end_with_server(void *unused) {
    (void)unused;
    message_receive(STDIN_FILENO, &(message){0}, NULL);
    _exit(EXIT_DONE);
}

int view_main(void) {
    process_settle("layerpipe-view");
    lp_context_params setup;
    view_process self = {0};
    pthread_t guard;
    json_t *subject = process_read_setup(&setup);
    if (!subject || !start_thread(&guard, end_with_server, NULL, &self.why))
        _exit(EXIT_FAILED);
    fail_memory(&self.why); /* the reason, if a step gives none */
    open_subject(&self, subject, &setup);
    if (MHD_start_daemon(MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL,
                         NULL, on_request, &self, MHD_OPTION_LISTEN_SOCKET, LISTENER,
                         MHD_OPTION_NOTIFY_COMPLETED, on_request_end, NULL, MHD_OPTION_END))
        pthread_join(guard, NULL);
    _exit(EXIT_FAILED);
}
