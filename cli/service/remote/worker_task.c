#include "cli/service/remote/worker_task.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/service/remote/http_fetch.h"

#define HEARTBEAT_SECONDS 0.5
#define GIVE_UP_SECONDS 30 /* of the server's silence */
#define HAND_BACK_MS 1000  /* before a queue entry that went wrong is delivered again */
#define QUICK_SECONDS 0.05 /* for a piece; on a slower link, more of them would only pile up */
#define PIECES_AHEAD 4

typedef struct {
    worker *worker;
    const broker *broker;
    natsMsg *entry;
    json_t *task; /* as far as it is known: first the entry's head, then the claim's answer */
    double last_heartbeat;
    bool gone; /* the task has ended, here or elsewhere, so the entry is spent */
} worker_task;

/* Keeps the entry from being delivered to another worker. Returns whether it was time to. */
static bool heartbeat(worker_task *t) {
    if (steady_seconds() < t->last_heartbeat + HEARTBEAT_SECONDS)
        return false;
    t->last_heartbeat = steady_seconds();
    if (broker_connected(t->broker))
        natsMsg_InProgress(t->entry, NULL);
    return true;
}

/* Takes the head of `request`, and adds what names the task. As broker_pack() otherwise. */
static char *pack(const worker_task *t, message request, int *size) {
    json_t *head = json_pack("{si sI ss sI}", "protocol", BROKER_PROTOCOL, "number",
                             cli_number(t->task, "number"), "job", cli_text(t->task, "job"),
                             "attempt", cli_number(t->task, "attempt"));
    char *bytes = NULL;
    if (json_object_update_new(head, request.head) == 0)
        bytes = broker_pack(&(message){head, request.body, request.size}, size);
    json_decref(head);
    return bytes;
}

static short_path subject_of(const worker_task *t, bool is_read) {
    return path_of("%s.%s", t->broker->queue, is_read ? "read" : "call");
}

static message read_request(json_int_t offset) {
    return (message){.head = json_pack("{ss sI}", "call", "read", "offset", offset)};
}

/* Takes the head of `request`. Returns the answer, or NULL if none came within `seconds`. */
static natsMsg *ask(worker_task *t, message request, double seconds) {
    short_path subject = subject_of(t, text_is(request.head, "call", "read"));
    int size = 0;
    char *bytes = pack(t, request, &size);
    natsMsg *answer = NULL;
    int64_t wait_ms = seconds > 0 ? BROKER_WAIT_MS : (int64_t)(1000 * HEARTBEAT_SECONDS);
    for (double deadline = steady_seconds() + seconds; bytes && !stopping();
         sleep_unless_stopped(0.1)) {
        heartbeat(t);
        natsStatus s = broker_connected(t->broker)
                           ? natsConnection_Request(&answer, t->broker->connection, subject.text,
                                                    bytes, size, wait_ms)
                           : NATS_CONNECTION_DISCONNECTED;
        if (s == NATS_OK || steady_seconds() >= deadline)
            break;
        if (s == NATS_TIMEOUT) /* the link may be merely slow */
            wait_ms += BROKER_WAIT_MS;
    }
    free(bytes);
    return answer;
}

typedef struct {
    natsMsg *received;
    message content; /* its body lies in `received` */
} reply;

static void reply_clear(reply *r) {
    json_decref(r->content.head);
    natsMsg_Destroy(r->received);
}

/* Takes the head of `request`. If `kept` is given, clear it whatever this returns. */
static bool call(worker_task *t, message request, double seconds, reply *kept, problem *why) {
    reply r = {.received = ask(t, request, seconds)};
    if (r.received)
        r.content = broker_unpack(r.received);
    const json_t *head = r.content.head;
    bool ok = head && !json_object_get(head, "error");
    if (!ok)
        fail(why, PROBLEM_INTERNAL, "%s", head ? cli_text(head, "error") : "the server is silent");
    t->gone |= json_is_true(json_object_get(head, "gone"));
    if (kept)
        *kept = r;
    else
        reply_clear(&r);
    return ok;
}

/* While the server is away the work goes on: it will want the result when it is back. */
static bool still_wanted(void *user) {
    worker_task *t = user;
    problem why;
    if (heartbeat(t))
        call(t, (message){.head = json_pack("{ss}", "call", "alive")}, 0, NULL, &why);
    return !t->gone;
}

/* The server's paths mean nothing here, so the task gets its own, in `folder`. */
static bool claim(worker_task *t, const char *folder, problem *why) {
    reply r;
    json_t *head = json_pack("{ss so}", "call", "claim", "worker", cli_json_text(t->worker->name));
    bool ok = call(t, (message){.head = head}, GIVE_UP_SECONDS, &r, why);
    const char *file = cli_text(r.content.head, "file");
    if (ok && strchr(file, '/'))
        ok = fail(why, PROBLEM_INVALID, "the server named a path");
    if (ok && (json_object_update(t->task, r.content.head) != 0 ||
               json_object_update_new(
                   t->task, json_pack("{ss ss}", "input", path_of("%s/%s", folder, file).text,
                                      "output", path_of("%s/0-%s", folder, file).text)) != 0))
        ok = fail_memory(why);
    reply_clear(&r);
    return ok;
}

/* Returns how much of the file came from --server. The broker brings the rest. */
static json_int_t download_by_http(worker_task *t, int fd) {
    worker *w = t->worker;
    uint64_t got = 0;
    problem why;
    if (!*w->server.name ||
        http_fetch(&w->server, t->task, fd, &got, &(wait_check){still_wanted, t}, &why))
        w->server_failed = false;
    else if (why.kind != PROBLEM_STATE && !atomic_exchange(&w->server_failed, true))
        log_line("--server: %s; files come through the broker meanwhile", why.message);
    return (json_int_t)got;
}

static bool send_read(const worker_task *t, json_int_t offset, const char *inbox) {
    int size = 0;
    char *bytes = pack(t, read_request(offset), &size);
    bool sent =
        bytes && natsConnection_PublishRequest(t->broker->connection, subject_of(t, true).text,
                                               inbox, bytes, size) == NATS_OK;
    free(bytes);
    return sent;
}

/* Returns its size, or 0 unless the next answer is the piece at `offset`. */
static json_int_t store_piece(natsSubscription *answers, int fd, json_int_t offset) {
    reply r = {0};
    if (natsSubscription_NextMsg(&r.received, answers, (int64_t)(1000 * HEARTBEAT_SECONDS)) ==
        NATS_OK)
        r.content = broker_unpack(r.received);
    bool ok = cli_number(r.content.head, "offset") == offset &&
              write_at(fd, r.content.body, r.content.size, (uint64_t)offset);
    reply_clear(&r);
    return ok ? (json_int_t)r.content.size : 0;
}

/* Keeps several pieces on their way, so that server, broker and worker are busy at once. At any
 * hitch it returns how far it has got, and the caller goes on with a request that is repeated. */
static json_int_t read_ahead(worker_task *t, int fd, json_int_t offset, json_int_t piece) {
    natsInbox *inbox = NULL;
    natsSubscription *answers = NULL;
    bool ok = natsInbox_Create(&inbox) == NATS_OK &&
              natsConnection_SubscribeSync(&answers, t->broker->connection, inbox) == NATS_OK;
    for (json_int_t asked = offset, size = cli_number(t->task, "size"); ok && offset < size;) {
        for (; ok && asked < size && asked < offset + PIECES_AHEAD * piece; asked += piece)
            ok = send_read(t, asked, inbox);
        json_int_t got = ok ? store_piece(answers, fd, offset) : 0;
        offset += got;
        heartbeat(t);
        ok = got == piece && !stopping();
    }
    natsSubscription_Destroy(answers);
    natsInbox_Destroy(inbox);
    return offset;
}

/* Room is taken before anything is fetched. A worker that has none is idle, so it gets entry after
 * entry, and must not use up the attempts of tasks that another worker can do. */
static int make_input(worker_task *t, problem *why) {
    int fd = open(cli_text(t->task, "input"), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    off_t size = cli_number(t->task, "size");
    if (fd >= 0 && (size == 0 || fallocate(fd, 0, 0, size) == 0 || errno == EOPNOTSUPP))
        return fd;
    fail_system(why, "cannot write in the scratch folder");
    if (fd >= 0)
        close(fd);
    call(t, (message){.head = json_pack("{ss}", "call", "unclaim")}, 0, NULL, &(problem){0});
    return -1;
}

static bool download(worker_task *t, problem *why) {
    int fd = make_input(t, why);
    if (fd < 0)
        return false;
    bool ok = true;
    for (json_int_t offset = download_by_http(t, fd); ok && offset < cli_number(t->task, "size");) {
        reply r;
        double asked = steady_seconds();
        ok = call(t, read_request(offset), GIVE_UP_SECONDS, &r, why) &&
             (r.content.size > 0 || fail(why, PROBLEM_INTERNAL, "the server sent nothing")) &&
             (write_at(fd, r.content.body, r.content.size, (uint64_t)offset) ||
              fail_system(why, "cannot write in the scratch folder"));
        offset += (json_int_t)r.content.size;
        if (ok && offset < cli_number(t->task, "size") && steady_seconds() < asked + QUICK_SECONDS)
            offset = read_ahead(t, fd, offset, (json_int_t)r.content.size);
        reply_clear(&r);
    }
    close(fd);
    return ok;
}

/* Makes the task's attachments, if it has any, the body of `sent`. */
static bool download_attachments(worker_task *t, message *sent, problem *why) {
    json_int_t size = cli_number(t->task, "attached_size");
    bool ok = size <= 0 || (sent->body = malloc((size_t)size)) || fail_memory(why);
    while (ok && (json_int_t)sent->size < size) {
        reply r;
        message request = read_request((json_int_t)sent->size);
        json_object_set_new(request.head, "attached_size", json_integer(size));
        ok = call(t, request, GIVE_UP_SECONDS, &r, why);
        if (ok && (!r.content.size || r.content.size > (size_t)size - sent->size))
            ok = fail(why, PROBLEM_INTERNAL, "the server sent a wrong piece of an attachment");
        if (ok && sent->body) {
            memcpy(sent->body + sent->size, r.content.body, r.content.size);
            sent->size += r.content.size;
        }
        reply_clear(&r);
    }
    return ok;
}

static bool upload(worker_task *t, const char *part, FILE *source, problem *why) {
    if (!source)
        return fail_system(why, "cannot read the result");
    size_t piece = broker_piece(t->broker);
    char *bytes = malloc(piece);
    bool ok = bytes || fail_memory(why);
    for (size_t offset = 0, size; ok && (size = fread(bytes, 1, piece, source)); offset += size) {
        json_t *head =
            json_pack("{ss ss sI}", "call", "write", "part", part, "offset", (json_int_t)offset);
        ok = call(t, (message){head, bytes, size}, GIVE_UP_SECONDS, NULL, why);
    }
    if (ok && ferror(source))
        ok = fail_system(why, "cannot read the result");
    free(bytes);
    fclose(source);
    return ok;
}

static bool deliver(worker_task *t, const message *result, problem *why) {
    if (!result_failed(result)) {
        if (!upload(t, "report", fmemopen(result->body, result->size, "r"), why))
            return false;
        if (text_is(t->task, "kind", "repair") &&
            !upload(t, "file", fopen(cli_text(t->task, "output"), "re"), why))
            return false;
    }
    json_t *head = json_pack("{ss sO sI}", "call", "finish", "result", result->head, "report_size",
                             (json_int_t)result->size);
    return call(t, (message){.head = head}, GIVE_UP_SECONDS, NULL, why);
}

static bool run_in_scratch(worker_task *t, runner *r, problem *why) {
    char folder[] = "task-XXXXXX";
    if (!mkdtemp(folder))
        return fail_system(why, "cannot write in the scratch folder");
    message sent = {.head = t->task}, result = {0};
    bool ok = claim(t, folder, why) && download(t, why) && download_attachments(t, &sent, why) &&
              (runner_run(r, &sent, &(wait_check){still_wanted, t}, &result) ||
               fail(why, PROBLEM_STATE, "the task was interrupted")) &&
              deliver(t, &result, why);
    free(sent.body);
    message_clear(&result);
    remove_tree(folder);
    return ok;
}

bool worker_task_run(worker *w, runner *r, natsMsg *entry, problem *why) {
    worker_task t = {w, &w->broker, entry, broker_unpack(entry).head,
                     .last_heartbeat = steady_seconds()};
    bool spent = run_in_scratch(&t, r, why) || t.gone;
    json_decref(t.task);
    /* If either is lost, the entry comes again, which does no harm. A worker that is stopping needs
     * the delay too: without it, the entry may go to another of its threads just as that leaves. */
    if (spent)
        natsMsg_Ack(entry, NULL);
    else
        natsMsg_NakWithDelay(entry, HAND_BACK_MS, NULL);
    return spent;
}
