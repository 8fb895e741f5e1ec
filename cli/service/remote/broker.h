/* How a server and its workers talk through NATS. With Q for the queue's name:
 *
 *   Q.ticket.JOB-TASK   a JetStream work queue. An entry only names a task. A worker acknowledges
 *                       it once the server has the result; otherwise it is delivered again.
 *   Q.read              requests from a worker, for a piece of the task's file or attachments,
 *   Q.call              and for all else: "claim", "unclaim", "alive", "write" and "finish".
 *
 * Files pass through the broker, unless the worker fetches them itself (http_fetch.h), but are
 * never stored there. A request or an answer is a message's head, a newline, and its body. An
 * answer's head has `error` if the request failed, and `gone` too if the task has ended. Every
 * request may be repeated. */
#pragma once

#include <nats/nats.h>
#include <stdatomic.h>

#include "cli/service/common/message.h"

#define BROKER_CONSUMER "workers"
#define BROKER_ENTRIES ".ticket." /* in the subject of each queue entry */

enum { BROKER_PROTOCOL = 2, BROKER_WAIT_MS = 2000, MOST_PIECE_BYTES = 512 << 10 };

typedef struct {
    natsConnection *connection;
    jsCtx *jetstream;
    const char *queue;
    atomic_bool closed_for_good; /* libnats has given up, and a stop was asked for */
} broker;

/* Connects as --nats and --queue say. A broker that is not there yet is waited for in the
 * background. Call broker_close() whatever this returns. */
bool broker_open(broker *b, const cli_call *call, problem *why);
void broker_close(broker *b);

bool broker_connected(const broker *b);

/* The most bytes of body that one message should carry. */
size_t broker_piece(const broker *b);

/* Says what libnats knows of this thread's last failure, and returns false. */
bool fail_nats(problem *why, natsStatus status, const char *what);

/* Returns the bytes to send, to be released with free(), or NULL. */
char *broker_pack(const message *m, int *size);

/* The body is borrowed from `received`, with no NUL after it. The head is NULL if there is none. */
message broker_unpack(const natsMsg *received);
