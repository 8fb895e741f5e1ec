#include "cli/service/common/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHECK_EVERY_MS = 100, MOST_BYTES = 900 << 20 /* SQLite takes no more than 10^9 */ };

/* Sends (POLLOUT) or receives (POLLIN) exactly `size` bytes. */
static bool move(int socket, short way, void *data, size_t size, const wait_check *waiting) {
    for (size_t done = 0; done < size;) {
        char *at = (char *)data + done;
        ssize_t moved = way == POLLIN ? recv(socket, at, size - done, MSG_DONTWAIT)
                                      : send(socket, at, size - done, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved > 0) {
            done += (size_t)moved;
            continue;
        }
        if (moved == 0 || (errno != EAGAIN && errno != EINTR))
            return false;
        struct pollfd watched = {.fd = socket, .events = way};
        if (poll(&watched, 1, waiting ? CHECK_EVERY_MS : -1) <= 0 && waiting &&
            !waiting->should_wait(waiting->user))
            return false;
    }
    return true;
}

bool socket_send(int socket, const void *data, size_t size, const wait_check *waiting) {
    return move(socket, POLLOUT, (void *)data, size, waiting);
}

bool socket_receive(int socket, void *data, size_t size, const wait_check *waiting) {
    return move(socket, POLLIN, data, size, waiting);
}

bool message_send(int socket, const message *sent, const wait_check *waiting) {
    char *head = sent->head ? json_dumps(sent->head, JSON_COMPACT) : strdup("{}");
    if (!head)
        return false;
    size_t sizes[2] = {strlen(head), sent->size};
    bool ok = move(socket, POLLOUT, sizes, sizeof sizes, waiting) &&
              move(socket, POLLOUT, head, sizes[0], waiting) &&
              move(socket, POLLOUT, sent->body, sent->size, waiting);
    free(head);
    return ok;
}

static char *receive_text(int socket, size_t size, const wait_check *waiting) {
    char *text = size <= MOST_BYTES ? malloc(size + 1) : NULL;
    if (!text || !move(socket, POLLIN, text, size, waiting)) {
        free(text);
        return NULL;
    }
    text[size] = '\0';
    return text;
}

bool message_receive(int socket, message *received, const wait_check *waiting) {
    *received = (message){0};
    size_t sizes[2] = {0};
    if (!move(socket, POLLIN, sizes, sizeof sizes, waiting))
        return false;
    char *head = receive_text(socket, sizes[0], waiting);
    received->head = head ? json_loads(head, 0, NULL) : NULL;
    free(head);
    received->body = received->head ? receive_text(socket, sizes[1], waiting) : NULL;
    received->size = sizes[1];
    if (!received->body)
        message_clear(received);
    return received->body != NULL;
}

bool message_append_file(message *m, const char *path, const char *what, problem *why) {
    struct stat about;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return fail_system(why, "cannot read %s", what);
    size_t size = fstat(fd, &about) == 0 ? (size_t)about.st_size : MOST_ATTACHED_BYTES;
    char *body = size < MOST_ATTACHED_BYTES - m->size ? realloc(m->body, m->size + size + 1) : NULL;
    bool ok = body
                  ? read_at(fd, body + m->size, size, 0) || fail_system(why, "cannot read %s", what)
                  : fail(why, PROBLEM_INVALID, "%s is too large: a repair's files may take %d MiB",
                         what, MOST_ATTACHED_BYTES >> 20);
    close(fd);
    if (body) {
        m->body = body;
        m->size += size;
        body[m->size] = '\0';
    }
    return ok;
}

void message_clear(message *m) {
    json_decref(m->head);
    free(m->body);
    *m = (message){0};
}

message failed_result(const char *cause, const char *format, ...) {
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return (message){.head = json_pack("{ss so}", "cause", cause, "error", cli_json_text(text))};
}

bool result_failed(const message *result) {
    return !result->head || json_object_get(result->head, "cause");
}
