#include "cli/service/http/relay.h"

#include <poll.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MOST_HEAD_BYTES = 64 << 10, PIECE_BYTES = 256 << 10, MOST_ID_BYTES = 32, SILENT_MS = 60000 };

typedef struct {
    open_views *views;
    open_view *view;
    int socket;
    bool broken;
} relay;

/* Closing the connection cancels what the process is doing for it. */
static void end_relay(void *user) {
    relay *self = user;
    close(self->socket);
    views_release(self->views, self->view, self->broken);
    free(self);
}

typedef struct {
    const request *request;
    double deadline;
    bool left, late;
} answer_wait;

static bool keep_waiting(void *user) {
    answer_wait *state = user;
    const union MHD_ConnectionInfo *client =
        MHD_get_connection_info(state->request->connection, MHD_CONNECTION_INFO_CONNECTION_FD);
    state->left = stopping() || (client && net_is_closed(client->connect_fd));
    state->late = steady_seconds() > state->deadline;
    return !state->left && !state->late;
}

/* Reads up to the empty line, and not a byte of the body: it looks ahead for that line first. */
static bool receive_head(int socket, char *head, const wait_check *waiting) {
    for (size_t size = 0; size < MOST_HEAD_BYTES - 1;) {
        if (!socket_receive(socket, head + size++, 1, waiting))
            return false;
        ssize_t ahead = recv(socket, head + size, MOST_HEAD_BYTES - 1 - size, MSG_PEEK);
        size_t seen = size + (ahead > 0 ? (size_t)ahead : 0);
        const char *end = memmem(head, seen, "\r\n\r\n", 4);
        size_t wanted = end ? (size_t)(end + 4 - head) : seen;
        if (!socket_receive(socket, head + size, wanted - size, waiting))
            return false;
        head[size = wanted] = '\0';
        if (end)
            return true;
    }
    return false;
}

static bool exchange(relay *self, request *r, const char *call, const char *id, char *head) {
    double timeout = r->server->store.limits.job_timeout;
    answer_wait state = {.request = r, .deadline = steady_seconds() + timeout};
    wait_check waiting = {keep_waiting, &state};
    short_path start = path_of("POST /%s%s%s HTTP/1.0\r\nContent-Length: %zu\r\n\r\n", call,
                               *id ? "?id=" : "", id, r->body_size);
    if (socket_send(self->socket, start.text, strlen(start.text), &waiting) &&
        socket_send(self->socket, r->body, r->body_size, &waiting) &&
        receive_head(self->socket, head, &waiting))
        return true;
    self->broken = !state.left;
    if (state.late)
        return fail(&r->why, PROBLEM_STATE, "not finished after %g s (--job-timeout)", timeout);
    return fail(
        &r->why, PROBLEM_STATE,
        "the file's view was closed, or its engine crashed; try again, which opens it anew");
}

static ssize_t read_piece(void *user, uint64_t offset, char *piece, size_t most) {
    (void)offset;
    const relay *self = user;
    ssize_t got = poll(&(struct pollfd){.fd = self->socket, .events = POLLIN}, 1, SILENT_MS) > 0
                      ? recv(self->socket, piece, most, 0)
                      : -1;
    return got > 0 ? got : MHD_CONTENT_READER_END_WITH_ERROR;
}

/* Takes `self`. */
static response *pass_on(relay *self, request *r, char *head) {
    static const char length_header[] = "\r\nContent-Length:";
    const char *length = strcasestr(head, length_header);
    response *made = MHD_create_response_from_callback(
        length ? strtoull(length + strlen(length_header), NULL, 10) : 0, PIECE_BYTES, read_piece,
        self, end_relay);
    if (!made)
        end_relay(self);
    r->status = (unsigned)strtoul(head + strcspn(head, " "), NULL, 10);
    char *place = NULL;
    for (char *line = strtok_r(head, "\r\n", &place); line; line = strtok_r(NULL, "\r\n", &place)) {
        char *colon = strstr(line, ": ");
        if (!colon)
            continue;
        *colon = '\0';
        if (is_listed(line, "Content-Type, Content-Disposition") ||
            strncmp(line, "Layerpipe-", strlen("Layerpipe-")) == 0)
            made = with_header(made, line, colon + 2);
    }
    return made;
}

static bool is_plain_id(const char *id) {
    static const char letters[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return strlen(id) <= MOST_ID_BYTES && !id[strspn(id, letters)];
}

response *relay_to_view(request *r, const view_subject *subject, const char *call) {
    const char *id = argument(r, "id") ? argument(r, "id") : "";
    if (!is_plain_id(id)) {
        fail(&r->why, PROBLEM_INVALID, "id takes up to %d letters and digits", MOST_ID_BYTES);
        return NULL;
    }
    relay *self = calloc(1, sizeof *self);
    char *head = malloc(MOST_HEAD_BYTES);
    response *made = NULL;
    if (self && head) {
        self->views = &r->server->views;
        self->socket =
            views_connect(self->views, subject, strcmp(call, "ask") == 0, &self->view, &r->why);
    }
    if (!self || !head || self->socket < 0)
        free(self);
    else if (exchange(self, r, call, id, head))
        made = pass_on(self, r, head);
    else
        end_relay(self);
    free(head);
    return made;
}
