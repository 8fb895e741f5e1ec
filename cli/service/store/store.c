#include "cli/service/store/store.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

event *store_job_event(store *s, const char *id) {
    size_t hash = 0;
    while (*id)
        hash = hash * 31 + (unsigned char)*id++;
    return &s->finished[hash % JOB_EVENTS];
}

void store_note_end(store *s, const char *id) {
    event_signal(store_job_event(s, id));
    event_signal(&s->ended);
}

void store_wake_all(store *s) {
    event_signal(&s->ended);
    event_signal(&s->queued);
    for (size_t i = 0; i < JOB_EVENTS; i++)
        event_signal(&s->finished[i]);
}

/* Removes the entries of `folder` for which `sql`, given the name, finds a row. */
static void remove_strays(store *s, const char *folder, const char *sql) {
    DIR *entries = opendir(folder);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (db_succeeded(db_read_row(s->db, &(problem){0}, sql, "[s]", entry->d_name)))
            remove_tree(path_of("%s/%s", folder, entry->d_name).text);
    if (entries)
        closedir(entries);
}

/* Only names of our own making are touched, in case the folder was somebody's before. */
static void remove_stray_files(store *s) {
    remove_strays(
        s, "files",
        "SELECT 1 WHERE length(?1) >= 32 AND substr(?1, 1, 32) NOT GLOB '*[^0-9a-f]*'"
        " AND substr(?1, 33, 1) IN ('', '.')"
        " AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = substr(?1, 1, 32) AND file NOT NULL)");
}

static void remove_stray_work(store *s, bool unfinished_too) {
#define TASK_FOLDER "SELECT 1 WHERE ?1 = 'task-' || CAST(substr(?1, 6) AS INTEGER)"
    remove_strays(s, "work",
                  unfinished_too ? TASK_FOLDER
                                 : TASK_FOLDER
                      " AND NOT EXISTS (SELECT 1 FROM tasks WHERE finished IS NULL"
                      " AND number = CAST(substr(?1, 6) AS INTEGER))");
#undef TASK_FOLDER
}

bool store_open(store *s, const store_limits *limits, problem *why) {
    *s = (store){.limits = *limits,
                 .evicting = PTHREAD_MUTEX_INITIALIZER,
                 .folder = open(".", O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    event_init(&s->queued);
    event_init(&s->ended);
    for (size_t i = 0; i < JOB_EVENTS; i++)
        event_init(&s->finished[i]);
    if (s->folder < 0)
        return fail_system(why, "cannot open it");
    if (flock(s->folder, LOCK_EX | LOCK_NB) != 0)
        return fail_system(why, "another server is using it");
    while (!(s->db || (s->db = db_open("jobs.sqlite", why))) ||
           !db_write(s->db, false, why, "UPDATE tasks SET state = 'queued' WHERE state = 'running'",
                     "[]"))
        if (!space_use_reserve(why))
            return false;
    if (!make_folder("files") || !make_folder("work") || fsync(s->folder) != 0)
        return fail_system(why, "cannot write in it");
    remove_stray_files(s);
    remove_stray_work(s, true); /* a power cut may have shortened what a worker has sent so far */
    remove_strays(s, "work", "SELECT 1 WHERE ?1 = 'view-' || CAST(substr(?1, 6) AS INTEGER)");
    space_fill_reserve(s);
    return true;
}

void store_close(store *s) {
    db_close(s->db);
    if (s->folder >= 0)
        close(s->folder);
}

bool store_has_place(store *s, problem *why) {
    json_t *row =
        db_row(s->db, why,
               "SELECT count(*) AS waiting FROM tasks WHERE state IN ('queued', 'running')", "[]");
    if (!row)
        return false;
    uint64_t waiting = (uint64_t)cli_number(row, "waiting") + s->arriving;
    json_decref(row);
    return waiting < s->limits.max_queue ||
           fail(why, PROBLEM_QUEUE_FULL,
                "the queue is full, with %" PRIu64 " jobs (--max-queue); try again later", waiting);
}

/* Takes `key`. Returns the jobs that were deleted. */
static json_t *delete_jobs(store *s, const char *sql, json_t *key, problem *why) {
    json_t *jobs;
    do {
        jobs = db_begin(s->db, true, why) ? db_rows(s->db, why, sql, "[O]", key) : NULL;
        if (!db_end(s->db, jobs != NULL, why)) {
            json_decref(jobs);
            jobs = NULL;
        }
    } while (!jobs && space_use_reserve(why));
    json_decref(key);
    space_remove_files(jobs);
    return jobs;
}

bool store_delete(store *s, const char *id, problem *why) {
    json_t *jobs =
        delete_jobs(s, "DELETE FROM jobs WHERE id = ?1 RETURNING file", json_string(id), why);
    bool deleted = db_succeeded(db_first(jobs, why));
    event_signal(store_job_event(s, id));
    return deleted;
}

void store_tidy(store *s) {
    for (size_t deleted = 1; deleted > 0 && !stopping();) {
        problem why;
        json_t *jobs = delete_jobs(s,
                                   "DELETE FROM jobs WHERE number IN (SELECT number FROM jobs"
                                   " WHERE idle_since < ?1 LIMIT 100) RETURNING file",
                                   json_real(clock_seconds() - s->limits.keep), &why);
        if (!jobs)
            log_line("cannot delete old jobs: %s", why.message);
        deleted = json_array_size(jobs);
        json_decref(jobs);
    }
    remove_stray_work(s, false);
    space_fill_reserve(s);
}
