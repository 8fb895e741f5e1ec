/* Keeps the store within its quota and its disk, by evicting the files of the longest idle jobs.
 *
 * Only bytes that have arrived count, so an upload that declares much and sends little evicts
 * nothing. Room is made after the fact, every few megabytes and before a job is accepted; the
 * disk's margin takes what arrives in between.
 *
 * Deleting a job takes a write to the database, which a full disk would refuse. So a reserve file
 * holds some space, and is shortened for such writes alone. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "cli/service/store/store.h"

#define RESERVE_FILE "jobs.reserve"

enum {
    RESERVE_BYTES = 2 << 20,
    RESERVE_STEP = 128 << 10,
    DISK_MARGIN = (32 << 20) - RESERVE_BYTES, /* uploads leave it free, for results */
    CHECK_EVERY_BYTES = 4 << 20,
};

/* As good as endless if the file system does not say. */
static int64_t free_on_disk(const store *s) {
    struct statvfs disk;
    bool known = fstatvfs(s->folder, &disk) == 0 && disk.f_blocks > 0;
    return known ? (int64_t)(disk.f_bavail * disk.f_frsize) : INT64_MAX / 2;
}

void space_fill_reserve(store *s) {
    int fd = free_on_disk(s) > 2 * (int64_t)RESERVE_BYTES
                 ? open(RESERVE_FILE, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    if (fd < 0)
        return;
    if (lseek(fd, 0, SEEK_END) < RESERVE_BYTES)
        posix_fallocate(fd, 0, RESERVE_BYTES);
    close(fd);
}

bool space_use_reserve(const problem *why) {
    struct stat about;
    return why->kind == PROBLEM_NO_SPACE && stat(RESERVE_FILE, &about) == 0 && about.st_size > 0 &&
           truncate(RESERVE_FILE, (about.st_size - 1) / RESERVE_STEP * RESERVE_STEP) == 0;
}

bool fail_gone(problem *why) {
    return fail(
        why, PROBLEM_GONE,
        "the server no longer keeps this file, which was removed to make room; submit it again");
}

void space_remove_files(const json_t *jobs) {
    for (size_t i = 0; i < json_array_size(jobs); i++) {
        const char *file = cli_text(json_array_get(jobs, i), "file");
        if (*file) {
            unlink(path_of("files/%s", file).text);
            unlink(path_of("files/%s" REPAIRED_SUFFIX, file).text);
        }
    }
}

#define IDLE_FILES " FROM jobs WHERE file NOT NULL AND idle_since NOT NULL"

/* Sets how many bytes must be evicted before `bytes` more fit, on the disk and if `in_quota` within
 * the quota too. Fails if the idle jobs do not have that many. */
static bool find_missing(store *s, uint64_t bytes, bool in_quota, int64_t *missing, problem *why) {
    json_t *usage = db_read_row(s->db, why, "SELECT bytes FROM usage", "[]");
    if (!usage)
        return false;
    int64_t over_quota = cli_number(usage, "bytes") + (int64_t)(s->arriving_bytes + bytes) -
                         (int64_t)s->limits.quota;
    int64_t over_disk = (int64_t)bytes + DISK_MARGIN - free_on_disk(s);
    json_decref(usage);
    bool by_quota = in_quota && over_quota > over_disk;
    *missing = by_quota ? over_quota : over_disk;
    if (*missing <= 0)
        return true;
    json_t *enough =
        db_read_row(s->db, why,
                    "SELECT 1 FROM (SELECT sum(file_bytes) OVER"
                    " (ORDER BY idle_since) AS freed" IDLE_FILES ") WHERE freed >= ?1 LIMIT 1",
                    "[I]", (json_int_t)*missing);
    bool found = db_succeeded(enough);
    if (!found && why->kind == PROBLEM_NOT_FOUND)
        fail(why, PROBLEM_NO_SPACE,
             "%s is full, and removing finished jobs' files would not make room; try again later, "
             "or delete jobs",
             by_quota ? "the store (--quota)" : "the disk");
    return found;
}

/* Within a transaction. Adds the jobs to `evicted`. Their reports stay. */
static bool evict(store *s, int64_t missing, json_t *evicted, problem *why) {
    while (missing > 0) {
        json_t *job = db_row(
            s->db, why, "SELECT number, file, file_bytes" IDLE_FILES " ORDER BY idle_since LIMIT 1",
            "[]");
        if (!job)
            return false;
        json_int_t number = cli_number(job, "number");
        missing -= cli_number(job, "file_bytes");
        if (json_array_append_new(evicted, job) != 0)
            return fail_memory(why);
        if (!db_do(s->db, why, "UPDATE jobs SET file = NULL, file_bytes = 0 WHERE number = ?1",
                   "[I]", number))
            return false;
    }
    return true;
}

bool space_make(store *s, uint64_t bytes, bool in_quota, problem *why) {
    bool ok, possible;
    pthread_mutex_lock(&s->evicting);
    do {
        int64_t missing = 0;
        json_t *evicted = json_array();
        possible = db_begin(s->db, true, why) && find_missing(s, bytes, in_quota, &missing, why);
        ok = db_end(s->db, possible && evict(s, missing, evicted, why), why);
        if (ok)
            space_remove_files(evicted);
        json_decref(evicted);
    } while (!ok && possible && space_use_reserve(why));
    pthread_mutex_unlock(&s->evicting);
    return ok;
}

bool space_admit(store *s, uint64_t bytes, problem *why) {
    int64_t missing;
    pthread_mutex_lock(&s->evicting);
    bool ok = db_begin(s->db, false, why) && store_has_place(s, why) &&
              find_missing(s, bytes, true, &missing, why);
    s->arriving += ok; /* before the transaction ends, so that the next one sees it */
    db_end(s->db, false, why);
    pthread_mutex_unlock(&s->evicting);
    return ok;
}

bool space_count(store *s, size_t bytes, problem *why) {
    s->arriving_bytes += bytes;
    uint64_t before = atomic_fetch_add(&s->received_bytes, bytes);
    int64_t missing;
    /* The first look takes no lock, so that an upload seldom waits for another's commit. */
    return (before + bytes) / CHECK_EVERY_BYTES == before / CHECK_EVERY_BYTES ||
           (find_missing(s, 0, true, &missing, why) && missing <= 0) || space_make(s, 0, true, why);
}

bool space_is_full(store *s, problem *why) {
    int64_t missing;
    if (free_on_disk(s) < RESERVE_BYTES)
        return !fail(why, PROBLEM_NO_SPACE, "the disk is full");
    return !find_missing(s, 1, true, &missing, why) && why->kind == PROBLEM_NO_SPACE;
}
