#include "cli/service/exec/local_queue.h"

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

static bool run(runner *r, store *s, json_t *task, message *result) {
    problem why;
    json_t *report = NULL;
    bool ready = true;
    if (text_is(task, "kind", "page"))
        ready = (report = lookup_report(s, cli_text(task, "job"), "check", &why)) != NULL;
    else if (text_is(task, "kind", "repair") && !make_folder(task_folder(task).text))
        ready = fail_system(&why, "cannot make a folder for the repair");
    if (!ready) {
        *result = failed_result(problem_cause(why.kind), "%s", why.message);
        return true;
    }
    message sent = {task, (char *)json_string_value(report), json_string_length(report)};
    bool ran = runner_run(r, &sent, &(wait_check){still_wanted, &(local_task){s, task}}, result);
    json_decref(report);
    return ran;
}

static void deliver(store *s, const json_t *task, const message *result) {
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
        if (task && run(r, q->store, task, &result))
            deliver(q->store, task, &result);
        if (!task && why.kind != PROBLEM_NOT_FOUND)
            log_line("cannot take a task: %s", why.message);
        if (!task)
            event_wait(&q->store->queued, seen, 2);
        message_clear(&result);
        json_decref(task);
    }
}
