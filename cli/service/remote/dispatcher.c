#include "cli/service/remote/dispatcher.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Where a worker's "report" or "file" gathers. */
static short_path part_path(const json_t *task, const char *part) {
    return path_of("%s%s", cli_text(task, "output"), strcmp(part, "file") == 0 ? "" : ".report");
}

/* Where the attachments lie as they were packed for this attempt. */
static short_path attachments_path(const json_t *task) {
    return path_of("%s.attached", cli_text(task, "output"));
}

static bool read_piece(const char *path, uint64_t offset, size_t size, message *into,
                       problem *why) {
    into->body = malloc(size + 1);
    if (!into->body)
        return fail_memory(why);
    into->body[size] = '\0';
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (fd >= 0 && read_at(fd, into->body, size, offset)) ||
              fail_system(why, "the server cannot read its copy");
    if (fd >= 0)
        close(fd);
    into->size = ok ? size : 0;
    return ok;
}

static bool on_read(dispatcher *d, const json_t *task, const message *request, message *answer,
                    problem *why) {
    bool is_attached = json_object_get(request->head, "attached_size");
    int64_t offset = cli_number(request->head, "offset");
    int64_t size =
        is_attached ? cli_number(request->head, "attached_size") : cli_number(task, "size");
    if (offset < 0 || offset > size)
        return fail(why, PROBLEM_INVALID, "the offset is outside the file");
    json_object_set_new(answer->head, "offset", json_integer(offset));
    size_t left = (size_t)(size - offset), piece = broker_piece(&d->broker);
    return read_piece(is_attached ? attachments_path(task).text : cli_text(task, "input"),
                      (uint64_t)offset, left < piece ? left : piece, answer, why);
}

/* Working the task again would end the same way. The worker is told that it is over. */
static bool give_up(dispatcher *d, const json_t *task, problem *why) {
    problem reason = *why;
    if (reason.kind != PROBLEM_NOT_FOUND && task_fail_unstored(d->store, task, &reason, why))
        fail(why, PROBLEM_NOT_FOUND, "the server cannot store the result");
    return false;
}

static bool on_write(dispatcher *d, const json_t *task, const message *request, problem *why) {
    int64_t offset = cli_number(request->head, "offset");
    int fd = -1;
    if (make_folder(task_folder(task).text))
        fd = open(part_path(task, cli_text(request->head, "part")).text,
                  O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return fail_system(why, "cannot make a file") || give_up(d, task, why);
    bool ok = offset >= 0 && offset <= lseek(fd, 0, SEEK_END);
    if (!ok)
        fail(why, PROBLEM_INVALID, "the start of the result is missing");
    else if (!write_at(fd, request->body, request->size, (uint64_t)offset))
        ok = fail_system(why, "cannot write") || give_up(d, task, why);
    close(fd);
    return ok;
}

static bool on_finish(dispatcher *d, const json_t *task, const message *request, problem *why) {
    message result = {.head = json_incref(json_object_get(request->head, "result"))};
    int64_t size = cli_number(request->head, "report_size");
    bool ok = true;
    if (!json_is_object(result.head) || size < 0)
        ok = fail(why, PROBLEM_INVALID, "the result is missing");
    else if (!result_failed(&result))
        ok = read_piece(part_path(task, "report").text, 0, (size_t)size, &result, why) &&
             (!text_is(task, "kind", "repair") || flush_path(cli_text(task, "output")) ||
              fail_system(why, "the server cannot store the result"));
    ok = ok && (task_finish(d->store, task, &result, why) || give_up(d, task, why));
    message_clear(&result);
    return ok;
}

static bool on_call(dispatcher *d, const json_t *task, const message *request, message *answer,
                    problem *why) {
    if (text_is(request->head, "call", "read"))
        return on_read(d, task, request, answer, why);
    if (text_is(request->head, "call", "write"))
        return on_write(d, task, request, why);
    if (text_is(request->head, "call", "finish"))
        return on_finish(d, task, request, why);
    if (text_is(request->head, "call", "unclaim"))
        return task_unclaim(d->store, task, why);
    return text_is(request->head, "call", "alive") || fail(why, PROBLEM_INVALID, "no such call");
}

/* An attachment that cannot be had fails its task, and the worker is told that it is over. */
static bool lay_out_attachments(dispatcher *d, json_t *task, problem *why) {
    message packed = {.head = task};
    lp_error err;
    bool ok =
        attachments_pack(d->offered, &packed, why) &&
        (!packed.body ||
         lp_write_file(attachments_path(task).text, packed.body, packed.size, &err) == LP_OK ||
         fail(why, PROBLEM_INTERNAL, "%s", err.message));
    json_object_set_new(task, "attached_size", json_integer((json_int_t)packed.size));
    free(packed.body);
    if (ok)
        return true;
    message result = failed_result(problem_cause(why->kind), "%s", why->message);
    if (task_finish(d->store, task, &result, why))
        fail(why, PROBLEM_NOT_FOUND, "the task has failed");
    message_clear(&result);
    return false;
}

static bool serve(dispatcher *d, const message *request, message *answer, problem *why) {
    const json_t *head = request->head;
    if (cli_number(head, "protocol") != BROKER_PROTOCOL)
        return fail(why, PROBLEM_INVALID,
                    "the server is layerpipe %s, which this worker does not fit", lp_version());
    if (text_is(head, "call", "claim")) {
        answer->head = task_claim(d->store, head, cli_text(head, "worker"), why);
        json_object_set_new(answer->head, "key", json_string(d->key));
        return answer->head && lay_out_attachments(d, answer->head, why);
    }
    json_t *task = task_find(d->store, head, why);
    if (!task)
        return false;
    answer->head = json_object();
    bool ok = on_call(d, task, request, answer, why);
    json_decref(task);
    return ok;
}

/* libnats calls this on one thread for each subscription, and the message is ours to destroy. */
static void on_request(natsConnection *connection, natsSubscription *subscription,
                       natsMsg *received, void *user) {
    (void)subscription;
    message request = broker_unpack(received), answer = {0};
    problem why;
    if (!serve(user, &request, &answer, &why)) {
        message_clear(&answer);
        answer.head = json_pack("{so sb}", "error", cli_json_text(why.message), "gone",
                                why.kind == PROBLEM_NOT_FOUND);
    }
    int size;
    char *bytes = broker_pack(&answer, &size);
    if (bytes && natsMsg_GetReply(received)) /* if it is lost, the worker asks again */
        natsConnection_Publish(connection, natsMsg_GetReply(received), bytes, size);
    free(bytes);
    message_clear(&answer);
    json_decref(request.head);
    natsMsg_Destroy(received);
}

bool dispatcher_start(dispatcher *d, problem *why) {
    const broker *b = &d->broker;
    if (!new_id(d->key, why))
        return false;
    /* Reads have a thread of their own, so that they never wait for a commit. */
    natsStatus s = natsConnection_Subscribe(&d->reads, b->connection,
                                            path_of("%s.read", b->queue).text, on_request, d);
    s = s ? s
          : natsConnection_Subscribe(&d->calls, b->connection, path_of("%s.call", b->queue).text,
                                     on_request, d);
    if (s != NATS_OK)
        return fail_nats(why, s, "cannot listen for workers");
    d->publishing = start_thread(&d->publisher, publish_tasks, d, why);
    return d->publishing;
}

void dispatcher_stop(dispatcher *d) {
    if (d->publishing)
        pthread_join(d->publisher, NULL);
    natsSubscription_Destroy(d->reads);
    natsSubscription_Destroy(d->calls);
    broker_close(&d->broker);
}
