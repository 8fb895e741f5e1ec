/* A task or its result on the way between processes: a little JSON, and a body of any size.
 *
 * A task's head has `kind` ("check", "repair" or "page"), `name`, `settings`, `timeout`, `threads`,
 * and the paths `input` and `output`; a page's body is the check's report, and a repair's holds its
 * attachments (attachments.h). `delivered` is 1 if the result goes to a folder. A result's body is
 * the report or the page; its head may have `notices`, and that of a failed one has `cause` and
 * `error`. */
#pragma once

#include "cli/service/common/common.h"

enum { MOST_ATTACHED_BYTES = 256 << 20 };

typedef struct {
    json_t *head;
    char *body; /* followed by a NUL; may be NULL if `size` is 0 */
    size_t size;
} message;

/* Asked about ten times a second while a socket is waited on; false gives up. */
typedef struct {
    bool (*should_wait)(void *user);
    void *user;
} wait_check;

/* Each returns false if the other side has gone or `waiting`, which may be NULL, runs out. */
bool message_send(int socket, const message *sent, const wait_check *waiting);
bool message_receive(int socket, message *received, const wait_check *waiting);

/* Likewise for exactly `size` bytes. */
bool socket_send(int socket, const void *data, size_t size, const wait_check *waiting);
bool socket_receive(int socket, void *data, size_t size, const wait_check *waiting);

/* Appends a regular file to the body, up to MOST_ATTACHED_BYTES in all. Messages call it `what`. */
bool message_append_file(message *m, const char *path, const char *what, problem *why);

void message_clear(message *m);

message failed_result(const char *cause, const char *format, ...) PRINTF(2, 3);
bool result_failed(const message *result);
