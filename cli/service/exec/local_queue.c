#include "cli/service/exec/local_queue.h"

#include <stdlib.h>

typedef struct {
    store *store;
    const json_t *task;
} local_task;

/* False once the job is cancelled or deleted. */
static bool still_wanted(void *user) {
    const local_task *t = user;
    problem why;
    return db_succeeded(task_find(t->store, t->task, &why)) || why.kind != PROBLEM_NOT_FOUND;
}

/* Gives `sent` its body, and a repair its folder. */
static bool prepare(const local_queue *q, message *sent, problem *why) {
    if (text_is(sent->head, "kind", "repair"))
        return (make_folder(task_folder(sent->head).text) ||
                fail_system(why, "cannot make a folder for the repair")) &&
               attachments_pack(q->offered, sent, why);
    if (!text_is(sent->head, "kind", "page"))
        return true;
    json_t *report = lookup_report(q->store, cli_text(sent->head, "job"), "check", why);
    if (!report)
        return false;
    sent->body = strdup(json_string_value(report));
    sent->size = json_string_length(report);
    json_decref(report);
    return sent->body || fail_memory(why);
}

static bool run(runner *r, const local_queue *q, json_t *task, message *result) {
    problem why;
    message sent = {.head = task};
    bool ran = true;
    if (prepare(q, &sent, &why))
        ran = runner_run(r, &sent, &(wait_check){still_wanted, &(local_task){q->store, task}},
                         result);
    else
        *result = failed_result(problem_cause(why.kind), "%s", why.message);
    free(sent.body);
    return ran;
}

static void store_result(store *s, const json_t *task, const message *result) {
    problem reason, why;
    if (task_finish(s, task, result, &reason) || reason.kind == PROBLEM_NOT_FOUND)
        return;
    while (!task_fail_unstored(s, task, &reason, &why) && why.kind != PROBLEM_NOT_FOUND &&
           sleep_unless_stopped(1))
        continue;
}

void local_work(runner *r, void *queue) {
    const local_queue *q = queue;
    while (!stopping()) {
        problem why;
        uint64_t seen = event_count(&q->store->queued);
        json_t *task = task_claim_next(q->store, q->pages_only, &why);
        message result = {0};
        if (task && run(r, q, task, &result))
            store_result(q->store, task, &result);
        if (!task && why.kind != PROBLEM_NOT_FOUND)
            log_line("cannot take a task: %s", why.message);
        if (!task)
            event_wait(&q->store->queued, seen, 2);
        message_clear(&result);
        json_decref(task);
    }
}
