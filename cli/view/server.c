/* The server of `layerpipe view`. It answers only on loopback, and only under a path that is a
 * secret, since other users of this machine can reach loopback too. Each connection has a thread,
 * so layers are answered while a check or a job runs. */
#include <stdlib.h>
#include <string.h>

#include "cli/check_options.h"
#include "cli/http/access.h"
#include "cli/http/viewer.h"
#include "cli/recipes.h"
#include "cli/view/command.h"

enum { MOST_CONNECTIONS = 64, IDLE_SECONDS = 120, CONNECTION_BYTES = 256 << 10 };

typedef struct {
    const cli_call *call;
    access_rules access;
    char secret[VIEWER_SECRET_DIGITS + 1];
    lp_reader_params reader_params;
    lp_view_params params;
    viewer *viewer; /* needs net_lock(); NULL until the page has sent a file */
} view_server;

typedef struct view_route view_route;

typedef struct {
    view_server *server;
    struct MHD_Connection *connection;
    const view_route *route;
    viewer *viewer; /* the server's, when the request came */
    char *body;
    size_t size, received;
    unsigned status;
    bool is_refused;
    problem why;
} view_request;

struct view_route {
    const char *method, *path;
    response *(*answer)(view_request *r); /* NULL: see `why` */
    enum { ANY_TIME, NEEDS_FILE, BRINGS_FILE } kind;
};

/* ---- Routes ---- */

static bool can_open(const view_server *server) {
    return !server->call->operand_count;
}

static response *get_page(view_request *r) {
    return viewer_page(&r->why);
}

static response *get_state(view_request *r) {
    return viewer_state(r->viewer, can_open(r->server), &r->why);
}

static response *post_ask(view_request *r) {
    return viewer_ask(r->viewer, r->connection, r->body, r->received, &r->status, &r->why);
}

static response *get_progress(view_request *r) {
    return viewer_progress(r->viewer, r->connection, &r->why);
}

static response *post_cancel(view_request *r) {
    return viewer_cancel(r->viewer, r->connection, &r->why);
}

static void replace_viewer(view_server *server, viewer *next) {
    net_lock();
    viewer *old = server->viewer;
    server->viewer = next;
    net_unlock();
    viewer_cancel_all(old);
    viewer_close(old);
}

/* The name is only ever shown, and loses its folders so that it cannot pass for a path. */
static response *put_file(view_request *r) {
    view_server *server = r->server;
    const char *name = MHD_lookup_connection_value(r->connection, MHD_GET_ARGUMENT_KIND, "name");
    for (const char *slash; name && (slash = strpbrk(name, "/\\:"));)
        name = slash + 1;
    viewer *opened =
        viewer_open_memory(server->call->ctx, name && *name ? name : "print", r->body, r->received,
                           &server->reader_params, &server->params, &r->why);
    r->body = NULL;
    if (!opened)
        return NULL;
    response *made = viewer_state(opened, true, &r->why);
    replace_viewer(server, opened);
    return made;
}

static const view_route routes[] = {{"GET", "", get_page, ANY_TIME},
                                    {"GET", "state", get_state, ANY_TIME},
                                    {"POST", "ask", post_ask, NEEDS_FILE},
                                    {"GET", "progress", get_progress, NEEDS_FILE},
                                    {"POST", "cancel", post_cancel, NEEDS_FILE},
                                    {"PUT", "file", put_file, BRINGS_FILE}};

/* ---- Requests ---- */

/* What follows "/SECRET/"; NULL if the path does not begin so. */
static const char *after_secret(const view_server *server, const char *path) {
    char given[sizeof server->secret];
    snprintf(given, sizeof given, "%s", path + (*path == '/'));
    if (*path != '/' || !access_is_secret(server->secret, given) || path[sizeof given] != '/')
        return NULL;
    return path + sizeof given + 1;
}

static bool find_route(view_request *r, const char *method, const char *path) {
    if (!access_check_site(&r->server->access, r->connection, method, &r->why))
        return false;
    const char *rest = after_secret(r->server, path);
    for (const view_route *row = routes; rest && row < routes + COUNT(routes); row++) {
        if (strcmp(row->path, rest) != 0)
            continue;
        r->route = row;
        return strcmp(row->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0 ||
               fail(&r->why, PROBLEM_METHOD, "this path takes %s", row->method);
    }
    return fail(&r->why, PROBLEM_NOT_FOUND,
                "there is no such page; open the whole address that `layerpipe view` printed");
}

static bool make_room(view_request *r) {
    bool is_file = r->route->kind == BRINGS_FILE;
    if (is_file && !can_open(r->server))
        return fail(&r->why, PROBLEM_STATE, "this viewer shows only the file that it was given");
    if (r->route->kind == NEEDS_FILE && !r->viewer)
        return fail(&r->why, PROBLEM_STATE, "no file is open");
    uint64_t size = strtoull(header_of(r->connection, "Content-Length"), NULL, 10);
    if (size > (is_file ? lp_context_memory(r->server->call->ctx) : VIEWER_MOST_REQUEST_BYTES))
        return fail(&r->why, PROBLEM_TOO_LARGE, "%s",
                    is_file ? "this file is too large to hold in memory; name it on the command "
                              "line, as in `layerpipe view FILE`"
                            : "a request is limited to 1 MiB");
    r->size = (size_t)size;
    r->body = size < SIZE_MAX ? malloc(r->size + 1) : NULL;
    return r->body || fail_memory(&r->why);
}

static void take_body(view_request *r, const char *data, size_t size) {
    if (!r->is_refused && size > r->size - r->received)
        r->is_refused = !fail(&r->why, PROBLEM_INVALID, "a body needs a Content-Length");
    if (r->is_refused)
        return;
    memcpy(r->body + r->received, data, size);
    r->received += size;
}

static enum MHD_Result answer(view_request *r) {
    response *made = r->is_refused || !r->route ? NULL : r->route->answer(r);
    if (made)
        return response_send(r->connection, r->status, made);
    made = response_of_problem(&r->why);
    if (r->route && r->why.kind == PROBLEM_METHOD)
        made = with_header(made, "Allow", r->route->method);
    return response_send(r->connection, problem_status(r->why.kind), made);
}

/* Called once with the headers, then with each piece of the body, and once more at its end. A
 * stranger is refused at once. The page's own body is read first, since a browser that is still
 * sending reports a broken connection in place of the refusal. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state) {
    (void)version;
    view_request *r = *state;
    if (r && !*size)
        return answer(r);
    if (r) {
        take_body(r, data, *size);
        *size = 0;
        return MHD_YES;
    }
    if (!(*state = r = malloc(sizeof *r)))
        return MHD_NO;
    *r = (view_request){.server = user, .connection = connection, .status = MHD_HTTP_OK};
    fail_memory(&r->why); /* the reason, if a step gives none */
    net_lock();
    r->viewer = viewer_keep(r->server->viewer);
    net_unlock();
    r->is_refused = !find_route(r, method, path) || !make_room(r);
    return r->route ? MHD_YES : answer(r);
}

static void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode how) {
    (void)user, (void)connection, (void)how;
    view_request *r = *state;
    if (r) {
        viewer_close(r->viewer);
        free(r->body);
    }
    free(r);
    *state = NULL;
}

/* ---- The command ---- */

static int report_problem(const problem *why) {
    cli_say("", why->message);
    return why->kind == PROBLEM_INVALID ? EXIT_USAGE : EXIT_FAILED;
}

static void announce(const view_server *server, const listener *door) {
    char url[sizeof door->url + sizeof server->secret + 1];
    snprintf(url, sizeof url, "%s%s/", door->url, server->secret);
    printf("%s\n", url);
    fflush(stdout);
    bool is_opened = !cli_value(server->call, "no-browser") && net_open_browser(url);
    cli_say("", is_opened ? "if no browser opens, go to that address. Ctrl-C ends the viewer"
                          : "open that address in a browser. Ctrl-C ends the viewer");
}

static int serve(view_server *server) {
    const char *where = cli_value(server->call, "listen");
    listener door;
    problem why;
    if (!(net_start() || fail_system(&why, "cannot use the network")) ||
        !viewer_make_secret(server->secret, &why) ||
        !access_listen(&server->access, where ? where : "127.0.0.1:0", &door, &why))
        return report_problem(&why);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, server, MHD_OPTION_LISTEN_SOCKET, door.socket, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, NULL, MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_END);
    if (!daemon) {
        fail_system(&why, "cannot start the HTTP server");
        return report_problem(&why);
    }
    announce(server, &door);
    while (!cli_interrupted())
        net_sleep(100);
    replace_viewer(server, NULL);
    MHD_stop_daemon(daemon); /* waits for every handler */
    return EXIT_DONE;
}

static int open_and_serve(view_server *server) {
    const cli_call *call = server->call;
    lp_check_params check = {LP_INIT(lp_check_params), server->params.settings,
                             server->params.setting_count};
    lp_error err;
    problem why;
    if (lp_check_validate(&check, &err) != LP_OK)
        return cli_error(&err);
    if (call->operand_count &&
        !(server->viewer = viewer_open(call->ctx, call->operands[0], &server->reader_params,
                                       &server->params, &why))) {
        cli_say("", why.message);
        return EXIT_FAILED;
    }
    int status = serve(server);
    replace_viewer(server, NULL);
    return status;
}

int run_view(const cli_call *call) {
    static const cli_setting named[] = {{"only", "only"}, {"printer", "printer"}, {0}};
    view_server server = {.call = call,
                          .access = {.call = call, .is_local = true},
                          .reader_params = call->reader_params};
    server.reader_params.defer_checksum = true;
    json_t *paths = cli_recipe_paths(), *path;
    const char **recipes = (const char **)calloc(json_object_size(paths) + 1, sizeof *recipes);
    cli_settings settings;
    int status = cli_gather_settings(call, named, &settings);
    server.params = (lp_view_params){LP_INIT(lp_view_params), settings.list, settings.count,
                                     .recipes = recipes};
    const char *name;
    json_object_foreach(recipes ? paths : NULL, name, path) {
        recipes[server.params.recipe_count++] = json_string_value(path);
    }
    if (status == EXIT_DONE)
        status = recipes ? open_and_serve(&server) : cli_out_of_memory();
    cli_release_settings(&settings);
    free((void *)recipes);
    json_decref(paths);
    return status;
}
