#include "cli/service/remote/http_fetch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A wait ends after WAIT_MS, so that the worker can send heartbeats. */
enum { WAIT_MS = 500, MOST_SILENT_WAITS = 20, PIECE_BYTES = 256 << 10, MOST_HEAD_BYTES = 2048 };

static int connect_to(const address *server, problem *why) {
    const char *cause;
    struct addrinfo *found = address_resolve(server, &cause);
    if (!found) {
        fail(why, PROBLEM_INTERNAL, "%s", cause);
        return -1;
    }
    const struct timeval wait = {.tv_usec = 1000L * WAIT_MS};
    int fd = -1;
    for (const struct addrinfo *place = found; place && fd < 0; place = place->ai_next) {
        fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) == 0 &&
            setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &wait, sizeof wait) == 0 &&
            connect(fd, place->ai_addr, place->ai_addrlen) == 0)
            break;
        errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
        fail_system(why, "cannot connect");
        if (fd >= 0)
            close(fd);
        fd = -1;
    }
    freeaddrinfo(found);
    return fd;
}

/* Returns how many bytes came, or 0 on failure. */
static size_t receive(int link, char *bytes, size_t most, const wait_check *wanted, problem *why) {
    for (int waits = 0; waits < MOST_SILENT_WAITS; waits++) {
        if (stopping() || !wanted->should_wait(wanted->user))
            return fail(why, PROBLEM_STATE, "the task was interrupted");
        ssize_t got = recv(link, bytes, most, MSG_WAITALL);
        if (got > 0)
            return (size_t)got;
        if (got == 0)
            return fail(why, PROBLEM_INTERNAL, "it closed the connection");
        if (errno != EAGAIN && errno != EINTR)
            return fail_system(why, "cannot receive");
    }
    return fail(why, PROBLEM_INTERNAL, "it is silent");
}

/* Every server answers to "localhost", whatever name the worker knows it by. */
static bool send_request(int link, const json_t *task, problem *why) {
    return dprintf(link,
                   "GET /v1/jobs/%s/file HTTP/1.0\r\nHost: localhost\r\n"
                   "Authorization: Bearer %s\r\n\r\n",
                   cli_text(task, "job"), cli_text(task, "key")) > 0 ||
           fail_system(why, "cannot send");
}

/* The length is checked too, since a wrong address may lead to some other web server. */
static bool receive_head(int link, const json_t *task, const wait_check *wanted, problem *why) {
    char head[MOST_HEAD_BYTES + 1] = "";
    for (size_t size = 0; size < MOST_HEAD_BYTES && !strstr(head, "\r\n\r\n"); size++)
        if (!receive(link, head + size, 1, wanted, why))
            return false;
    short_path length = path_of("\r\nContent-Length: %lld\r\n", cli_number(task, "size"));
    return (strncmp(head + strcspn(head, " "), " 200 ", 5) == 0 && strcasestr(head, length.text)) ||
           fail(why, PROBLEM_INTERNAL, "it answered '%.*s', and not with the file",
                (int)strcspn(head, "\r\n"), head);
}

static bool receive_body(int link, uint64_t size, int fd, uint64_t *got, const wait_check *wanted,
                         problem *why) {
    char *bytes = malloc(PIECE_BYTES);
    bool ok = bytes || fail_memory(why);
    while (ok && *got < size) {
        size_t most = size - *got < PIECE_BYTES ? (size_t)(size - *got) : PIECE_BYTES;
        size_t piece = receive(link, bytes, most, wanted, why);
        ok = piece && (write_at(fd, bytes, piece, *got) || fail_system(why, "cannot store it"));
        *got += ok ? piece : 0;
    }
    free(bytes);
    return ok;
}

bool http_fetch(const address *server, const json_t *task, int fd, uint64_t *got,
                const wait_check *wanted, problem *why) {
    *got = 0;
    int link = connect_to(server, why);
    if (link < 0)
        return false;
    bool ok = send_request(link, task, why) && receive_head(link, task, wanted, why) &&
              receive_body(link, (uint64_t)cli_number(task, "size"), fd, got, wanted, why);
    close(link);
    return ok;
}
