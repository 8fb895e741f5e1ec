#include "cli/service/store/delivery.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/findings.h"
#include "cli/service/store/staging.h"

#define RETRY_SECONDS 2.0
#define SWEEP_SECONDS 60.0

/* A delivery, here, is a row of this: with the `kind` of the task whose result goes out. */
#define DUE_DELIVERIES                                                                             \
    "SELECT j.number, j.id, d.state, d.folder, d.path, d.name, d.reason, d.error,"                 \
    " (SELECT id FROM identity) AS server,"                                                        \
    " coalesce((SELECT kind FROM tasks WHERE job = j.number AND kind = 'repair'), 'check') AS "    \
    "kind"                                                                                         \
    " FROM deliveries d JOIN jobs j ON j.number = d.job WHERE d.state <> 'done' AND d.job > ?1"    \
    " AND NOT EXISTS (SELECT 1 FROM tasks WHERE job = d.job AND kind <> 'page'"                    \
    " AND finished IS NULL) ORDER BY d.job LIMIT 1"

static short_path staging_name(const json_t *delivery) {
    return path_of(STAGING_PREFIX "%s-%s", cli_text(delivery, "server"), cli_text(delivery, "id"));
}

/* Why the file of a finished `job` is held, or NULL if it is ready. A report that cannot be read
 * counts as incomplete. */
static json_t *reason_to_hold(const json_t *job, const json_t *report, int fail_on) {
    if (!text_is(job, "state", "done"))
        return json_sprintf("%s", cli_text(job, "error"));
    for (int severity = LP_SEVERITY_ERROR; severity >= fail_on; severity--) {
        const char *word = lp_severity_name((lp_severity)severity);
        long long count = cli_number(json_object_get(report, "counts"), word);
        if (count)
            return json_sprintf("it has %lld %s%s", count, word, cli_plural(count));
    }
    return json_is_true(json_object_get(report, "complete"))
               ? NULL
               : json_string("it could not be fully checked");
}

/* The job with its report, as the API gives it. */
static json_t *result_of(store *s, const json_t *delivery, problem *why) {
    const char *id = cli_text(delivery, "id"), *kind = cli_text(delivery, "kind");
    json_t *job = lookup_job(s, id, kind, 0, why);
    if (!text_is(job, "state", "done"))
        return job;
    json_t *text = lookup_report(s, id, kind, why);
    json_t *report = text ? json_loads(json_string_value(text), 0, NULL) : NULL;
    json_decref(text);
    if (json_object_set_new(job, "report", report) == 0)
        return job;
    if (text)
        fail(why, PROBLEM_INTERNAL, "cannot read its report");
    json_decref(job);
    return NULL;
}

static bool stage_report(const staging *st, const json_t *delivery, json_t *job, problem *why) {
    json_object_set_new(job, "delivery",
                        json_pack("{ss sO*}", "state", cli_text(delivery, "folder"), "reason",
                                  json_object_get(delivery, "reason")));
    char *text = json_dumps(job, JSON_REAL_PRECISION(15));
    bool ok = text ? staging_put_report(st, text, why) : fail_memory(why);
    free(text);
    return ok;
}

static bool is_repaired(const json_t *delivery, const json_t *job) {
    return text_is(delivery, "kind", "repair") && text_is(job, "state", "done");
}

/* A file that was refused as too large was never copied, so only its report goes out. */
static bool is_kept(const json_t *job) {
    return json_is_true(json_object_get(job, "kept"));
}

static bool stage_file(store *s, const staging *st, const json_t *delivery, const json_t *job,
                       problem *why) {
    if (!is_kept(job))
        return true;
    int fd = lookup_file(s, cli_text(delivery, "id"), is_repaired(delivery, job), why);
    bool ok = fd >= 0 && staging_put_file(st, fd, why);
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Picks a free name, and notes the delivery as staged under it. The file keeps the name that it was
 * exported with, and takes the extension of what it has become. */
static bool note_staged(store *s, const staging *st, json_t *delivery, const json_t *job,
                        problem *why) {
    const char *made = is_repaired(delivery, job)
                           ? cli_text(json_object_get(job, "repair_result"), "name")
                           : cli_text(job, "name");
    char *wanted = name_with(cli_text(job, "name"), "", plain_extension(made));
    if (!wanted)
        return fail_memory(why);
    json_t *name = json_string(staging_free_name(st, wanted).text);
    free(wanted);
    if (json_object_set_new(delivery, "name", name) != 0)
        return fail_memory(why);
    return db_end(
        s->db,
        db_begin(s->db, true, why) &&
            db_succeeded(db_row(s->db, why,
                                "UPDATE deliveries SET state = 'staged', folder = ?2,"
                                " path = ?3, name = ?4, reason = ?5 WHERE job = ?1"
                                " RETURNING job",
                                "[IsoOO?]", cli_number(delivery, "number"),
                                cli_text(delivery, "folder"), json_string_nocheck(st->path), name,
                                json_object_get(delivery, "reason"))),
        why);
}

/* Steps 1 and 2 of delivery.h. */
static bool stage(const delivery_folders *d, staging *st, json_t *delivery, json_t *job,
                  problem *why) {
    json_t *reason = reason_to_hold(job, json_object_get(job, "report"), d->fail_on);
    const char *path = reason ? d->held : d->ready;
    json_object_set_new(delivery, "folder", json_string(reason ? "held" : "ready"));
    json_object_set_new(delivery, "reason", reason);
    if (staging_open(st, path, staging_name(delivery), true, why) &&
        stage_file(d->store, st, delivery, job, why) && stage_report(st, delivery, job, why))
        return note_staged(d->store, st, delivery, job, why);
    staging_remove(path, st->name.text);
    return false;
}

/* Step 3. Another program may take the name at any moment, even between the two renames. */
static bool publish(store *s, const staging *st, json_t *delivery, json_t *job, bool with_file,
                    problem *why) {
    while (!staging_publish(st, cli_text(delivery, "name"), with_file, why)) {
        if (why->kind == PROBLEM_GONE) /* we know that it did not go out, so it starts again */
            db_write(s->db, true, &(problem){0},
                     "UPDATE deliveries SET state = 'waiting' WHERE job = ?1", "[I]",
                     cli_number(delivery, "number"));
        if (why->kind != PROBLEM_STATE || stopping())
            return false;
        if (!staging_has_report(st))
            staging_take_report_back(st, cli_text(delivery, "name"), cli_text(delivery, "id"));
        if (!(staging_has_report(st) || stage_report(st, delivery, job, why)) ||
            !note_staged(s, st, delivery, job, why))
            return false;
    }
    return true;
}

/* A staging folder outlives the record of a staged delivery. If it is missing, its share is not
 * mounted or it was deleted, and whether the file went out cannot be told. */
static bool resume(store *s, staging *st, json_t *delivery, json_t *job, problem *why) {
    if (!staging_open(st, cli_text(delivery, "path"), staging_name(delivery), false, why))
        return false;
    if (st->folder >= 0)
        return publish(s, st, delivery, job, staging_has_file(st), why);
    return fail(why, PROBLEM_STATE,
                "%s/%s is missing. If the folder is on a share, mount it; if it was emptied, "
                "delete this job and export the file again",
                st->path, st->name.text);
}

static bool deliver_one(const delivery_folders *d, json_t *delivery, problem *why) {
    store *s = d->store;
    staging st = {.destination = -1, .folder = -1};
    json_t *job = result_of(s, delivery, why);
    bool ok = job && (text_is(delivery, "state", "staged")
                          ? resume(s, &st, delivery, job, why)
                          : stage(d, &st, delivery, job, why) &&
                                publish(s, &st, delivery, job, is_kept(job), why));
    json_decref(job);
    staging_close(&st);
    while (ok && !db_write(s->db, true, why,
                           "UPDATE deliveries SET state = 'done', error = NULL WHERE job = ?1",
                           "[I]", cli_number(delivery, "number")))
        ok = space_use_reserve(why);
    if (ok)
        staging_remove(st.path, st.name.text);
    return ok;
}

/* A lasting fault takes one line of the log for each job. */
static void note_failure(store *s, const json_t *delivery, const problem *why) {
    if (why->kind == PROBLEM_NOT_FOUND || stopping() || text_is(delivery, "error", why->message))
        return;
    log_line("job %s: %s; it will be tried again", cli_text(delivery, "id"), why->message);
    db_write(s->db, false, &(problem){0}, "UPDATE deliveries SET error = ?2 WHERE job = ?1", "[Io]",
             cli_number(delivery, "number"), json_string_nocheck(why->message));
}

/* One that fails holds up no other. */
static void deliver_due(const delivery_folders *d) {
    json_int_t last = 0;
    problem why;
    for (json_t *delivery;
         !stopping() && (delivery = db_read_row(d->store->db, &why, DUE_DELIVERIES, "[I]", last));
         json_decref(delivery)) {
        last = cli_number(delivery, "number");
        if (!deliver_one(d, delivery, &why))
            note_failure(d->store, delivery, &why);
    }
}

/* Removes this server's staging folders that no staged delivery needs: those that a crash has left,
 * and those of deleted jobs. */
static void sweep(store *s, const char *path) {
    DIR *entries = opendir(path);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strncmp(entry->d_name, STAGING_PREFIX, strlen(STAGING_PREFIX)) == 0 &&
            db_succeeded(db_read_row(
                s->db, &(problem){0},
                "SELECT 1 FROM identity WHERE substr(?1, 1, 9) = identity.id || '-' AND NOT EXISTS"
                " (SELECT 1 FROM deliveries JOIN jobs ON job = number"
                " WHERE jobs.id = substr(?1, 10) AND state = 'staged')",
                "[s]", entry->d_name + strlen(STAGING_PREFIX))))
            staging_remove(path, entry->d_name);
    if (entries)
        closedir(entries);
}

void *deliver_results(void *folders) {
    const delivery_folders *d = folders;
    for (double next_sweep = 0; !stopping();) {
        uint64_t seen = event_count(&d->store->ended);
        if (steady_seconds() >= next_sweep) {
            sweep(d->store, d->ready);
            sweep(d->store, d->held);
            next_sweep = steady_seconds() + SWEEP_SECONDS;
        }
        deliver_due(d);
        event_wait(&d->store->ended, seen, RETRY_SECONDS);
    }
    return NULL;
}
