/* The jobs, in the working directory:
 *
 *   jobs.sqlite              the one record of what was accepted and what came of it (schema*.sql)
 *   jobs.reserve             space that is kept for deleting jobs on a full disk (space.c)
 *   files/ID.EXT             an upload, on disk before its row is
 *   files/ID.EXT.repaired    its repaired file
 *   work/TASK/               what a running task has written so far
 *   work/view-N/             what an open view has written
 *
 * A file that no row names is a leftover. Any thread may call. JSON that is returned is the
 * caller's to release, and is NULL on failure. */
#pragma once

#include <stdatomic.h>

#include "cli/service/common/message.h"
#include "cli/service/store/database.h"
#include "cli/service/store/metrics.h"

#define REPAIRED_SUFFIX ".repaired"

enum { ID_DIGITS = 32, JOB_EVENTS = 256, MOST_NAME_BYTES = 1024 };

typedef struct {
    uint64_t max_upload, quota;
    uint32_t max_queue;
    double keep, job_timeout; /* seconds */
} store_limits;

typedef struct {
    store_limits limits;
    database *db;
    int folder;                 /* locked, so that no second server uses it */
    event queued;               /* a task was added */
    event ended;                /* a task ended, of any job */
    event finished[JOB_EVENTS]; /* a task ended, of one of the jobs that share this event */
    pthread_mutex_t evicting;   /* held until evicted files have left the disk */
    atomic_uint_fast64_t arriving, arriving_bytes; /* uploads under way, and what they have sent */
    atomic_uint_fast64_t received_bytes;           /* by all uploads so far */
    counters counted;
} store;

/* ---- store.c: opening, and deleting jobs ---- */

/* Queues again what was running, and removes leftovers. Call store_close() whatever it returns. */
bool store_open(store *s, const store_limits *limits, problem *why);
void store_close(store *s);

event *store_job_event(store *s, const char *id);
void store_note_end(store *s, const char *id); /* of a task of that job */
void store_wake_all(store *s);

/* Within a transaction: whether the queue takes one more task. */
bool store_has_place(store *s, problem *why);

bool store_delete(store *s, const char *id, problem *why);

/* Deletes the jobs that are past their time, and what abandoned tasks have left. */
void store_tidy(store *s);

/* ---- space.c: the quota and the disk ---- */

/* Counts an upload as `arriving`, if the queue has a place and room could be made for `bytes`. */
bool space_admit(store *s, uint64_t bytes, problem *why);

/* Adds to `arriving_bytes`, whatever it returns, and now and then makes room for them. */
bool space_count(store *s, size_t bytes, problem *why);

/* Evicts files until `bytes` more fit on the disk, and if `in_quota` within the quota too. Evicts
 * none if that cannot be reached. */
bool space_make(store *s, uint64_t bytes, bool in_quota, problem *why);

/* Whether the disk has run out, or no upload would be admitted for want of room; `why` says which.
 */
bool space_is_full(store *s, problem *why);

/* If `why` is a lack of space, frees a part of the reserve. Returns whether to try again. */
bool space_use_reserve(const problem *why);
void space_fill_reserve(store *s);

/* Says that a job's file was evicted, and returns false. */
bool fail_gone(problem *why);

/* Removes each job's `file`. Call it after the commit: a crash in between then leaves a file too
 * many, not one too few. */
void space_remove_files(const json_t *jobs);

/* ---- upload.c: a file on its way in ---- */

typedef struct {
    store *store; /* NULL unless it counts as arriving */
    char id[ID_DIGITS + 1];
    short_path file; /* its name in files/; empty unless there is one to clean up */
    json_t *name;
    int fd;
    uint64_t size, flushing;
} upload;

/* Writes ID_DIGITS random digits that nobody can guess, and a NUL. */
bool new_id(char *id, problem *why);

/* How a job came to be. `stamp` is given for a file of the watched folder, which is recorded as
 * taken in the same commit. */
typedef struct {
    const json_t *settings;
    const char *watched_name, *stamp;
    bool delivered; /* its result goes to a folder (delivery.h) */
} job_origin;

/* `expected` is 0 if the size is not known. Call upload_end() whatever these return. Once
 * upload_commit() has succeeded, the job survives a power cut. */
bool upload_begin(upload *in, store *s, const char *name, uint64_t expected, problem *why);
bool upload_append(upload *in, const void *data, size_t size, problem *why);
bool upload_commit(upload *in, const job_origin *origin, problem *why);
void upload_end(upload *in);

/* Records a watched file that cannot be taken as a failed job, since nobody hears a refusal. */
bool upload_record_refusal(store *s, const job_origin *origin, uint64_t size, const problem *reason,
                           problem *why);

/* ---- tasks.c: the queue ----
 * A task is a head as in message.h, with `number`, `job`, `attempt`, `file` and `size` too. When
 * there is no task to give or to change, the problem is PROBLEM_NOT_FOUND. */

/* Queues the "repair" or "page" of a checked job, unless that is under way or done. A repair with
 * other `settings` takes the place of a finished one; NULL means those of the last, or the job's.
 */
bool task_request(store *s, const char *id, const char *kind, const json_t *settings, problem *why);

/* Each marks a task as running: the next in turn, or the one that a worker was handed. Pages go
 * first, and then the tasks of the oldest job. */
json_t *task_claim_next(store *s, bool pages_only, problem *why);
json_t *task_claim(store *s, const json_t *entry, const char *worker, problem *why);

/* The unfinished task that a queue entry names with `number`, `job` and `attempt`. */
json_t *task_find(store *s, const json_t *entry, problem *why);

/* Queue entries for the first unfinished checks and repairs after the task numbered `after`. */
json_t *task_list_unfinished(store *s, int64_t after, problem *why);

short_path task_folder(const json_t *task);

/* Stores the result, and queues the repair of a job whose settings ask for one. Only the first
 * result of a task counts, however often it ran. */
bool task_finish(store *s, const json_t *task, const message *result, problem *why);

/* Ends the task as a failure, which takes next to no room, since its result could not be stored. */
bool task_fail_unstored(store *s, const json_t *task, const problem *reason, problem *why);

/* Takes back a claim whose worker could not begin, so that it counts as no attempt. */
bool task_unclaim(store *s, const json_t *task, problem *why);

/* Fails every unfinished task of a job. */
bool task_cancel(store *s, const char *id, problem *why);

/* ---- lookup.c: what clients see ---- */

/* A job as its task of `kind` stands, once that has ended or `wait` seconds have passed. */
json_t *lookup_job(store *s, const char *id, const char *kind, double wait, problem *why);

/* What a finished task made, as a JSON string. */
json_t *lookup_report(store *s, const char *id, const char *kind, problem *why);

/* Each opens a file, or returns -1: that of a job that is running, and that of any job, as it came
 * or `repaired`. */
int lookup_input(store *s, const char *id, problem *why);
int lookup_file(store *s, const char *id, bool repaired, problem *why);

/* Where the file of a job lies, as it came or `repaired`. */
bool lookup_path(store *s, const char *id, bool repaired, short_path *path, problem *why);

/* What the repaired file of `job` is called. Release it with free(). */
char *lookup_repaired_name(const json_t *job);

typedef struct {
    const char *state, *verdict, *delivery, *name, *sort; /* each may be NULL */
    int64_t limit, offset;
} list_query;

json_t *lookup_list(store *s, const list_query *query, problem *why);

/* `queued`, `running`, `undelivered` and `stored_bytes`. */
json_t *lookup_load(store *s, problem *why);
