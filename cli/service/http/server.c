#include "cli/service/http/server.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/http/viewer.h"

enum {
    MOST_CONNECTIONS = 1000,
    IDLE_SECONDS = 120,
    CONNECTION_BYTES = 256 << 10, /* half of it is how much of an upload is read at a time */
    MOST_DISCARDED = 1 << 30,
    LINGER_SECONDS = 30,
};

const char *argument(const request *r, const char *name) {
    return MHD_lookup_connection_value(r->connection, MHD_GET_ARGUMENT_KIND, name);
}

response *text_response(request *r, const char *type, char *text) {
    return response_of_text(type, text, &r->why);
}

response *json_response(request *r, json_t *value) {
    return response_of_json(value, &r->why);
}

response *file_response(int fd) {
    off_t size = fd >= 0 ? lseek(fd, 0, SEEK_END) : -1;
    response *made = size >= 0 ? MHD_create_response_from_fd64((uint64_t)size, fd) : NULL;
    if (!made && fd >= 0) /* otherwise it is the response's */
        close(fd);
    return with_header(made, "Content-Type", "application/octet-stream");
}

static bool matches(const char *pattern, const char *path, char *id) {
    const char *hole = strstr(pattern, "{id}");
    if (!hole)
        return strcmp(pattern, path) == 0;
    size_t before = (size_t)(hole - pattern);
    if (strncmp(pattern, path, before) != 0 ||
        strspn(path + before, "0123456789abcdef") != ID_DIGITS ||
        strcmp(hole + strlen("{id}"), path + before + ID_DIGITS) != 0)
        return false;
    memcpy(id, path + before, ID_DIGITS);
    return true;
}

typedef struct {
    char text[64];
} method_list;

/* Sets the route if there is one. Returns the methods that the path has. */
static method_list find_route(request *r, const char *method, const char *path) {
    method_list all = {""};
    for (const route *row = strstr(path, "/view/") ? view_routes : api_routes; row->path; row++) {
        if (!matches(row->path, path, r->id))
            continue;
        if (strcmp(row->method, strcmp(method, "HEAD") == 0 ? "GET" : method) == 0)
            r->route = row;
        size_t used = strlen(all.text);
        snprintf(all.text + used, sizeof all.text - used, "%s%s", used ? ", " : "", row->method);
    }
    return all;
}

static response *refusal(request *r, const char *method, const char *path) {
    problem_kind kind = r->why.kind;
    r->status = problem_status(kind);
    r->server->store.counted.refused[kind]++;
    if (kind == PROBLEM_INTERNAL)
        log_line("%s %s: %s", method, path, r->why.message);
    response *made = response_of_problem(&r->why);
    if (kind == PROBLEM_TOKEN)
        return with_header(made, "WWW-Authenticate", "Basic realm=\"layerpipe\"");
    if (kind == PROBLEM_METHOD)
        return with_header(made, "Allow", find_route(r, method, path).text);
    if (kind == PROBLEM_QUEUE_FULL || kind == PROBLEM_NO_SPACE)
        return with_header(made, "Retry-After", "5");
    return made;
}

static enum MHD_Result answer(request *r, const char *method, const char *path) {
    response *made = r->refused ? NULL : r->route->answer(r);
    upload_end(&r->upload);
    made = made ? made : refusal(r, method, path);
    return response_send(r->connection, r->status, made);
}

/* An argument that was ignored would let a client believe that its setting or filter was used. */
static enum MHD_Result check_argument(void *user, enum MHD_ValueKind kind, const char *key,
                                      size_t key_size, const char *value, size_t value_size) {
    (void)kind;
    request *r = user;
    const char *known = r->route->arguments;
    if (strlen(key) != key_size || (value && strlen(value) != value_size))
        r->refused = !fail(&r->why, PROBLEM_INVALID, "an argument holds %%00");
    else if (*key && known && !is_listed(key, known))
        r->refused = !fail(&r->why, PROBLEM_INVALID,
                           "this path takes no argument '%s', only: %s. A job's settings go with "
                           "its upload",
                           key, known);
    return r->refused ? MHD_NO : MHD_YES;
}

static bool admit(request *r, const char *method, const char *path) {
    const access_rules *rules = &r->server->access;
    method_list methods = find_route(r, method, path);
    if (!access_check_site(rules, r->connection, method, &r->why) ||
        (!(r->route && r->route->is_public) && !access_check_token(rules, r->connection, &r->why)))
        return false;
    if (!r->route && *methods.text)
        return fail(&r->why, PROBLEM_METHOD, "this path takes %s", methods.text);
    if (!r->route)
        return fail(&r->why, PROBLEM_NOT_FOUND, "there is no such job or path");
    MHD_get_connection_values_n(r->connection, MHD_GET_ARGUMENT_KIND, check_argument, r);
    return !r->refused && (!r->route->begin_upload || r->route->begin_upload(r));
}

static bool keep_body(request *r, const char *data, size_t size) {
    if (size > VIEWER_MOST_REQUEST_BYTES - r->body_size)
        return fail(&r->why, PROBLEM_TOO_LARGE, "a request of the viewer is limited to 1 MiB");
    char *longer = realloc(r->body, r->body_size + size);
    if (!longer)
        return fail_memory(&r->why);
    r->body = longer;
    memcpy(longer + r->body_size, data, size);
    r->body_size += size;
    return true;
}

/* libmicrohttpd takes no answer in the middle of a body, so the rest of a refused one is read. */
static enum MHD_Result take_body(request *r, const char *data, size_t size) {
    if (!r->refused && r->route->begin_upload && !upload_append(&r->upload, data, size, &r->why)) {
        r->refused = true;
        upload_end(&r->upload);
    }
    if (!r->refused && r->route->keeps_body)
        r->refused = !keep_body(r, data, size);
    r->discarded += r->refused || !r->route->begin_upload ? size : 0;
    return r->discarded <= MOST_DISCARDED ? MHD_YES : MHD_NO;
}

/* Called once with the headers, then with each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *data,
                                  size_t *size, void **state) {
    (void)version;
    request *r = *state;
    if (!r) {
        if (!(*state = r = malloc(sizeof *r)))
            return MHD_NO;
        *r = (request){.server = user, .connection = connection, .status = MHD_HTTP_OK};
        fail_memory(&r->why); /* the reason, if a step gives none */
        r->refused = !admit(r, method, path);
        r->unread = r->refused && (*header_of(connection, "Content-Length") ||
                                   *header_of(connection, "Transfer-Encoding"));
        return r->unread ? answer(r, method, path) : MHD_YES;
    }
    size_t taken = *size;
    *size = 0;
    return taken ? take_body(r, data, taken) : answer(r, method, path);
}

/* Closing on a client that is still sending resets the connection, and most clients then report
 * that in place of the refusal that they were sent. */
static void linger(struct MHD_Connection *connection) {
    const union MHD_ConnectionInfo *info =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    if (!info)
        return;
    struct pollfd client = {.fd = info->connect_fd, .events = POLLIN};
    shutdown(client.fd, SHUT_WR);
    char bytes[1 << 16];
    for (double until = steady_seconds() + LINGER_SECONDS; steady_seconds() < until;)
        if (poll(&client, 1, 2000) <= 0 || recv(client.fd, bytes, sizeof bytes, MSG_DONTWAIT) <= 0)
            break;
}

static void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode how) {
    (void)user;
    request *r = *state;
    if (!r)
        return;
    upload_end(&r->upload);
    if (r->unread && how == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        linger(connection);
    json_decref(r->settings);
    free(r->body);
    free(r);
    *state = NULL;
}

/* A connection has a socket and may have a file. Some descriptors stay for everything else. */
static unsigned connection_limit(void) {
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_max / 3 < MOST_CONNECTIONS ? (unsigned)(files.rlim_max / 3)
                                                 : MOST_CONNECTIONS;
}

bool http_start(server *s, int socket, problem *why) {
    /* poll(), because select() cannot watch descriptors from 1024 up. */
    s->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, s, MHD_OPTION_LISTEN_SOCKET, socket, MHD_OPTION_NOTIFY_COMPLETED,
        on_request_end, NULL, MHD_OPTION_CONNECTION_LIMIT, connection_limit(),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
        (size_t)CONNECTION_BYTES, MHD_OPTION_END);
    return s->daemon || fail_system(why, "cannot start the HTTP server");
}

void http_stop(server *s) {
    if (s->daemon)
        MHD_stop_daemon(s->daemon); /* waits for every handler */
}
