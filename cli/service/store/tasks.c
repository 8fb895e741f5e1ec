#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/service/store/store.h"

/* A task is run again when its server or worker dies. One that keeps doing that to them fails. */
enum { MOST_ATTEMPTS = 25 };

#define TASK_SELECT                                                                                \
    "SELECT t.number, j.id AS job, kind, attempts AS attempt, started, name, file, size,"          \
    " coalesce(t.settings, j.settings) AS settings,"                                               \
    " EXISTS (SELECT 1 FROM deliveries WHERE job = j.number AND state <> 'done') AS delivered"     \
    " FROM tasks t JOIN jobs j ON j.number = t.job "
#define BY_ENTRY "WHERE t.number = ?1 AND j.id = ?2 AND finished IS NULL"

short_path task_folder(const json_t *task) {
    return path_of("work/task-%lld", cli_number(task, "number"));
}

/* Takes `task`, and adds what an engine needs. */
static json_t *complete(store *s, json_t *task, int64_t attempt, problem *why) {
    if (!task)
        return NULL;
    const char *file = cli_text(task, "file");
    json_t *more =
        json_pack("{sI sf ss ss}", "attempt", (json_int_t)attempt, "timeout", s->limits.job_timeout,
                  "input", path_of("files/%s", file).text, "output",
                  path_of("%s/%" PRId64 "-%s", task_folder(task).text, attempt, file).text);
    if (json_object_update_new(task, more) == 0)
        return task;
    json_decref(task);
    fail_memory(why);
    return NULL;
}

/* Ends the transaction in which `task` was found, or was not. */
static json_t *claim(store *s, json_t *task, const char *worker, problem *why) {
    double now = clock_seconds();
    int64_t attempt = cli_number(task, "attempt") + 1;
    bool ok =
        task && db_do(s->db, why,
                      "UPDATE tasks SET state = 'running', attempts = ?2, worker = ?3,"
                      " started = ?4 WHERE number = ?1",
                      "[IIs?f]", cli_number(task, "number"), (json_int_t)attempt, worker, now);
    ok = db_end(s->db, ok, why);
    if (ok && attempt <= MOST_ATTEMPTS) {
        json_object_set_new(task, "started", json_real(now));
        if (text_is(task, "kind", "repair"))
            space_make(s, (uint64_t)cli_number(task, "size"), false, &(problem){0});
        return complete(s, task, attempt, why);
    }
    if (ok) {
        message result = failed_result("abandoned", "%s: interrupted %d times, and given up",
                                       cli_text(task, "name"), MOST_ATTEMPTS);
        if (task_finish(s, task, &result, why))
            fail(why, PROBLEM_NOT_FOUND, "the task was given up");
        message_clear(&result);
        event_signal(&s->queued); /* others may be waiting behind it */
    }
    json_decref(task);
    return NULL;
}

json_t *task_claim_next(store *s, bool pages_only, problem *why) {
    const char *sql =
        pages_only ? TASK_SELECT "WHERE state = 'queued' AND (kind <> 'page') = 0 LIMIT 1"
                   : TASK_SELECT "WHERE state = 'queued' ORDER BY kind <> 'page', t.job LIMIT 1";
    json_t *rows = db_begin(s->db, false, why) ? db_rows(s->db, why, sql, "[]") : NULL;
    return claim(s, db_first(rows, why), NULL, why);
}

json_t *task_claim(store *s, const json_t *entry, const char *worker, problem *why) {
    json_t *rows = db_begin(s->db, false, why)
                       ? db_rows(s->db, why, TASK_SELECT BY_ENTRY, "[Is]",
                                 cli_number(entry, "number"), cli_text(entry, "job"))
                       : NULL;
    return claim(s, db_first(rows, why), worker, why);
}

json_t *task_find(store *s, const json_t *entry, problem *why) {
    json_t *rows = db_read(s->db, why, TASK_SELECT BY_ENTRY, "[Is]", cli_number(entry, "number"),
                           cli_text(entry, "job"));
    return complete(s, db_first(rows, why), cli_number(entry, "attempt"), why);
}

json_t *task_list_unfinished(store *s, int64_t after, problem *why) {
    return db_read(s->db, why,
                   "SELECT t.number, j.id AS job FROM tasks t JOIN jobs j ON j.number = t.job"
                   " WHERE state IN ('queued', 'running') AND (kind <> 'page') = 1"
                   " AND t.number > ?1 ORDER BY t.number LIMIT 256",
                   "[I]", (json_int_t)after);
}

static bool has_other_settings(const json_t *job, const json_t *settings) {
    json_t *before = settings ? json_loads(cli_text(job, "settings"), 0, NULL) : NULL;
    bool other = settings && !json_equal(before, settings);
    json_decref(before);
    return other;
}

/* Within a transaction. */
static bool replace_task(store *s, const json_t *job, const char *kind, const json_t *settings,
                         problem *why) {
    json_int_t number = cli_number(job, "number");
    char *given = settings ? json_dumps(settings, JSON_COMPACT) : strdup(cli_text(job, "settings"));
    bool ok =
        (given || fail_memory(why)) &&
        db_do(s->db, why, "DELETE FROM tasks WHERE job = ?1 AND kind = ?2", "[Is]", number, kind) &&
        db_do(s->db, why,
              "INSERT INTO tasks (job, kind, created, settings) VALUES (?1, ?2, ?3, ?4)", "[Isfs]",
              number, kind, clock_seconds(), given);
    free(given);
    return ok;
}

/* Within a transaction. */
static bool queue_again(store *s, const json_t *job, const char *kind, const json_t *settings,
                        problem *why) {
    if (!text_is(job, "checked", "done"))
        return fail(why, PROBLEM_STATE, "the job's check is %s, not done",
                    cli_text(job, "checked"));
    bool is_page = strcmp(kind, "page") == 0;
    if (*cli_text(job, "state") && !text_is(job, "state", "failed") &&
        !has_other_settings(job, settings))
        return true;
    if (text_is(job, "state", "queued") || text_is(job, "state", "running"))
        return fail(why, PROBLEM_STATE, "a repair with other settings is %s; wait, or cancel it",
                    cli_text(job, "state"));
    /* The file that goes out must be the one that was judged. */
    if (!is_page && cli_number(job, "undelivered"))
        return fail(why, PROBLEM_STATE,
                    "the job's result is on its way to a folder; ask again later");
    if (!*cli_text(job, "file"))
        return fail_gone(why);
    /* A full queue must not keep people from reading reports. */
    return (is_page || store_has_place(s, why)) && replace_task(s, job, kind, settings, why);
}

bool task_request(store *s, const char *id, const char *kind, const json_t *settings,
                  problem *why) {
    json_t *job = NULL;
    if (db_begin(s->db, true, why))
        job =
            db_row(s->db, why,
                   "SELECT j.number, file, c.state AS checked, t.state,"
                   " coalesce(t.settings, j.settings) AS settings, EXISTS (SELECT 1 FROM deliveries"
                   " WHERE job = j.number AND state <> 'done') AS undelivered FROM jobs j"
                   " JOIN tasks c ON c.job = j.number AND c.kind = 'check'"
                   " LEFT JOIN tasks t ON t.job = j.number AND t.kind = ?2"
                   " WHERE id = ?1",
                   "[ss]", id, kind);
    bool ok = db_end(s->db, job && queue_again(s, job, kind, settings, why), why);
    json_decref(job);
    event_signal(&s->queued);
    return ok;
}

/* Within a transaction. */
static bool keep_repaired(store *s, const json_t *task, problem *why) {
    short_path kept = path_of("%s" REPAIRED_SUFFIX, cli_text(task, "input"));
    struct stat about;
    if (stat(cli_text(task, "output"), &about) != 0 ||
        rename(cli_text(task, "output"), kept.text) != 0 || !flush_path("files"))
        return fail_system(why, "the repaired file");
    return db_do(s->db, why, "UPDATE jobs SET file_bytes = size + ?2 WHERE id = ?1", "[sI]",
                 cli_text(task, "job"), (json_int_t)about.st_size);
}

/* Within the transaction that ends a check, so that no crash comes between the two. */
static bool queue_repair(store *s, const json_t *task, problem *why) {
    return db_do(s->db, why,
                 "INSERT INTO tasks (job, kind, created) SELECT number, 'repair', ?2 FROM jobs"
                 " WHERE id = ?1 AND json_extract(settings, '$.repair') = 'true'",
                 "[sf]", cli_text(task, "job"), clock_seconds());
}

/* Within a transaction. */
static bool record(store *s, const json_t *task, const message *result, problem *why) {
    json_int_t number = cli_number(task, "number");
    bool failed = result_failed(result);
    char *notices = json_dumps(json_object_get(result->head, "notices"), JSON_COMPACT);
    json_t *ended = db_row(
        s->db, why,
        "UPDATE tasks SET state = iif(?2 IS NULL, 'done', 'failed'), cause = ?2, error = ?3,"
        " finished = ?4, notices = ?5 WHERE number = ?1 AND finished IS NULL RETURNING number",
        "[Is?s?fs?]", number, failed ? cli_text(result->head, "cause") : NULL,
        failed ? cli_text(result->head, "error") : NULL, clock_seconds(), notices);
    free(notices);
    if (!db_succeeded(ended))
        return false;
    if (failed)
        return true;
    if (!db_do(s->db, why, "INSERT INTO reports VALUES (?1, ?2)", "[Is%]", number, result->body,
               result->size))
        return false;
    if (text_is(task, "kind", "page"))
        return true;
    return db_do(s->db, why,
                 "UPDATE tasks SET (verdict, errors, warnings, output, changed, headline) = (SELECT"
                 " json_extract(body, '$.verdict'), json_extract(body, '$.counts.error'),"
                 " json_extract(body, '$.counts.warning'), json_extract(body, '$.output'),"
                 " json_extract(body, '$.changed'), json_extract(body, '$.headline')"
                 " FROM reports WHERE task = ?1)"
                 " WHERE number = ?1",
                 "[I]", number) &&
           (text_is(task, "kind", "repair") ? keep_repaired(s, task, why)
                                            : queue_repair(s, task, why));
}

bool task_finish(store *s, const json_t *task, const message *result, problem *why) {
    /* A report that a power cut takes back is simply made again, and is the same. */
    bool durable = text_is(task, "kind", "repair");
    if (!db_end(s->db, db_begin(s->db, durable, why) && record(s, task, result, why), why))
        return false;
    count_task(&s->counted, result_failed(result),
               clock_seconds() - json_number_value(json_object_get(task, "started")));
    store_note_end(s, cli_text(task, "job"));
    if (text_is(task, "kind", "check"))
        event_signal(&s->queued); /* its repair, perhaps */
    remove_tree(task_folder(task).text);
    return true;
}

bool task_fail_unstored(store *s, const json_t *task, const problem *reason, problem *why) {
    message failure = failed_result(problem_cause(reason->kind), "%s: cannot store the result: %s",
                                    cli_text(task, "name"), reason->message);
    log_line("%s", cli_text(failure.head, "error"));
    bool ok = task_finish(s, task, &failure, why);
    message_clear(&failure);
    return ok;
}

bool task_unclaim(store *s, const json_t *task, problem *why) {
    return db_write(s->db, false, why,
                    "UPDATE tasks SET state = 'queued', attempts = ?2 - 1, worker = NULL,"
                    " started = NULL WHERE number = ?1 AND attempts = ?2 AND finished IS NULL",
                    "[II]", cli_number(task, "number"), cli_number(task, "attempt"));
}

bool task_cancel(store *s, const char *id, problem *why) {
    bool ok =
        db_write(s->db, true, why,
                 "UPDATE tasks SET state = 'failed', cause = 'cancelled', error = 'cancelled',"
                 " finished = ?2"
                 " WHERE job = (SELECT number FROM jobs WHERE id = ?1) AND finished IS NULL",
                 "[sf]", id, clock_seconds());
    store_note_end(s, id);
    return ok;
}
