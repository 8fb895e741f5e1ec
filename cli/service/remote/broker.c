#include "cli/service/remote/broker.h"

#include <ctype.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum {
    RECONNECT_MS = 250,
    PING_MS = 10000,
    WRITE_DEADLINE_MS = 20000,
    HEAD_ROOM = 16 << 10,
    MOST_QUEUE_NAME = 32
};

bool fail_nats(problem *why, natsStatus status, const char *what) {
    natsStatus last = NATS_OK;
    const char *detail = nats_GetLastError(&last);
    return fail(why, PROBLEM_INTERNAL, "%s: %s", what,
                detail && last == status ? detail : natsStatus_GetText(status));
}

static void on_connected(natsConnection *connection, void *user) {
    (void)connection, (void)user;
    log_line("connected to the broker");
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *user) {
    (void)connection, (void)subscription, (void)user;
    log_line("the broker: %s", natsStatus_GetText(status));
}

/* libnats gives up for good on some errors, such as a password that is refused twice. */
static void on_closed(natsConnection *connection, void *user) {
    if (stopping())
        return;
    const char *reason = NULL;
    natsConnection_GetLastError(connection, &reason);
    log_line("the broker closed the connection: %s", reason ? reason : "");
    *(atomic_bool *)user = true;
    request_stop();
}

static natsStatus set_behaviour(broker *b, natsOptions *options) {
    natsStatus s = natsOptions_SetName(options, "layerpipe");
    s = s ? s : natsOptions_SetMaxReconnect(options, -1); /* for ever */
    s = s ? s : natsOptions_SetReconnectWait(options, RECONNECT_MS);
    s = s ? s : natsOptions_SetPingInterval(options, PING_MS);
    s = s ? s : natsOptions_SetWriteDeadline(options, WRITE_DEADLINE_MS);
    s = s ? s : natsOptions_SetSendAsap(options, true);
    s = s ? s : natsOptions_SetFailRequestsOnDisconnect(options, true);
    s = s ? s : natsOptions_SetReconnectedCB(options, on_connected, NULL);
    s = s ? s : natsOptions_SetClosedCB(options, on_closed, &b->closed_for_good);
    return s ? s : natsOptions_SetErrorHandler(options, on_error, NULL);
}

/* TLS is not offered: libnats 3.4 reads and writes one OpenSSL connection from two threads. */
static natsStatus set_address(natsOptions *options, const cli_call *call) {
    const char *token = getenv("LAYERPIPE_NATS_TOKEN");
    natsStatus s = natsOptions_SetURL(options, cli_value(call, "nats"));
    return s || !token || !*token ? s : natsOptions_SetToken(options, token);
}

/* The first try is made alone, so that a wrong address or password is reported and not retried. */
static natsStatus connect_now_or_later(broker *b, natsOptions *options) {
    natsStatus s = natsConnection_Connect(&b->connection, options);
    if (s != NATS_NO_SERVER && s != NATS_TIMEOUT && s != NATS_SYS_ERROR && s != NATS_IO_ERROR &&
        s != NATS_CONNECTION_CLOSED)
        return s;
    log_line("the broker does not answer; waiting for it");
    s = natsOptions_SetRetryOnFailedConnect(options, true, on_connected, NULL);
    s = s ? s : natsConnection_Connect(&b->connection, options);
    return s == NATS_NOT_YET_CONNECTED ? NATS_OK : s;
}

static bool is_plain_name(const char *name) {
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '-' || name[length] == '_')
        length++;
    return length > 0 && length <= MOST_QUEUE_NAME && !name[length];
}

bool broker_open(broker *b, const cli_call *call, problem *why) {
    const char *queue = cli_value(call, "queue");
    *b = (broker){.queue = queue ? queue : "layerpipe"};
    if (!is_plain_name(b->queue))
        return fail(why, PROBLEM_INVALID, "--queue takes up to %d letters, digits, - and _",
                    MOST_QUEUE_NAME);
    /* Each piece of a file passes through several fresh buffers, ours and libnats's. If malloc gave
     * them back to the system every time, their page faults would be most of the work. */
    mallopt(M_MMAP_THRESHOLD, 4 * MOST_PIECE_BYTES);
    mallopt(M_TRIM_THRESHOLD, 16 * MOST_PIECE_BYTES);
    natsOptions *options = NULL;
    jsOptions stream_options;
    jsOptions_Init(&stream_options);
    stream_options.Wait = BROKER_WAIT_MS;
    natsStatus s = natsOptions_Create(&options);
    s = s ? s : set_behaviour(b, options);
    s = s ? s : set_address(options, call);
    s = s ? s : connect_now_or_later(b, options);
    s = s ? s : natsConnection_JetStream(&b->jetstream, b->connection, &stream_options);
    bool ok = s == NATS_OK || fail_nats(why, s, "cannot connect to the broker");
    natsOptions_Destroy(options);
    return ok;
}

void broker_close(broker *b) {
    if (!b->queue)
        return;
    jsCtx_Destroy(b->jetstream);
    natsConnection_Destroy(b->connection);
    nats_CloseAndWait(5 * BROKER_WAIT_MS); /* until no callback is running */
}

bool broker_connected(const broker *b) {
    return natsConnection_Status(b->connection) == NATS_CONN_STATUS_CONNECTED;
}

size_t broker_piece(const broker *b) {
    int64_t room = natsConnection_GetMaxPayload(b->connection) - HEAD_ROOM;
    return room < HEAD_ROOM ? HEAD_ROOM : room > MOST_PIECE_BYTES ? MOST_PIECE_BYTES : (size_t)room;
}

char *broker_pack(const message *m, int *size) {
    size_t head = json_dumpb(m->head, NULL, 0, JSON_COMPACT);
    char *bytes = head ? malloc(head + 1 + m->size) : NULL;
    if (!bytes)
        return NULL;
    json_dumpb(m->head, bytes, head, JSON_COMPACT);
    bytes[head] = '\n';
    if (m->size)
        memcpy(bytes + head + 1, m->body, m->size);
    *size = (int)(head + 1 + m->size);
    return bytes;
}

message broker_unpack(const natsMsg *received) {
    const char *bytes = natsMsg_GetData(received);
    size_t size = (size_t)natsMsg_GetDataLength(received);
    char *end = size ? memchr(bytes, '\n', size) : NULL;
    if (!end)
        return (message){0};
    size_t head = (size_t)(end - bytes);
    return (message){json_loadb(bytes, head, 0, NULL), end + 1, size - head - 1};
}
