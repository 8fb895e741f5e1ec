#include "cli/service/store/watch.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { COPY_BYTES = 1 << 20, REMEMBER_SECONDS = 7 * 86400 };

/* What tells one content of a file from another, and is kept across restarts. */
static short_path stamp_of(const struct stat *about) {
    return path_of("%lld %lld.%09ld", (long long)about->st_size, (long long)about->st_mtim.tv_sec,
                   about->st_mtim.tv_nsec);
}

/* On a network share a lease needs the file server's consent, and is refused without it whether or
 * not anybody writes. */
static bool is_local(int fd) {
    enum { ZFS = 0x2FC12FC1, EXFAT = 0x2011BAB0, NTFS3 = 0x7366746E };
    static const uint32_t local[] = {EXT4_SUPER_MAGIC,
                                     XFS_SUPER_MAGIC,
                                     BTRFS_SUPER_MAGIC,
                                     F2FS_SUPER_MAGIC,
                                     TMPFS_MAGIC,
                                     OVERLAYFS_SUPER_MAGIC,
                                     MSDOS_SUPER_MAGIC,
                                     ZFS,
                                     EXFAT,
                                     NTFS3};
    struct statfs about = {0};
    fstatfs(fd, &about);
    for (size_t i = 0; i < COUNT(local); i++)
        if ((uint32_t)about.f_type == local[i])
            return true;
    return false;
}

/* A copy that has stalled still has its file open. The system says so by refusing a read lease,
 * where it can: for a local file that is ours. */
static bool is_being_written(int fd) {
    if (!is_local(fd))
        return false;
    if (fcntl(fd, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return false;
}

static bool copy_in(upload *in, int fd, uint64_t size, problem *why) {
    char *bytes = malloc(COPY_BYTES);
    bool ok = bytes || fail_memory(why);
    while (ok && in->size < size && !stopping()) {
        size_t piece = size - in->size < COPY_BYTES ? (size_t)(size - in->size) : COPY_BYTES;
        ok = read_at(fd, bytes, piece, in->size) ? upload_append(in, bytes, piece, why)
                                                 : fail_system(why, "cannot read it");
    }
    free(bytes);
    return ok;
}

typedef enum { TAKEN, NOT_YET, FAILED } outcome;

static outcome take_open(const watch *w, int fd, const job_origin *origin, uint64_t size,
                         problem *why) {
    if (is_being_written(fd)) {
        fail(why, PROBLEM_STATE, "a program still has it open for writing");
        return FAILED;
    }
    upload in;
    struct stat after;
    outcome result = FAILED;
    if (upload_begin(&in, w->store, origin->watched_name, size, why) &&
        copy_in(&in, fd, size, why)) {
        if (in.size < size || fstat(fd, &after) != 0 ||
            strcmp(stamp_of(&after).text, origin->stamp) != 0)
            result = NOT_YET;
        else if (upload_commit(&in, origin, why))
            result = TAKEN;
    } else if (why->kind == PROBLEM_TOO_LARGE) {
        problem reason = *why;
        result = upload_record_refusal(w->store, origin, size, &reason, why) ? TAKEN : FAILED;
    }
    upload_end(&in);
    return result;
}

static outcome take(const watch *w, int folder, const char *name, const struct stat *about,
                    problem *why) {
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        fail_system(why, "cannot read it");
        return FAILED;
    }
    short_path stamp = stamp_of(about);
    outcome result = take_open(w, fd, &(job_origin){w->settings, name, stamp.text, w->delivered},
                               (uint64_t)about->st_size, why);
    close(fd);
    return result;
}

/* `file` is what is known of it: its `stamp`, `since` when, whether it was `taken`, when it was
 * last `seen`, when its inode had last `changed` then, and whether it has been `absent` since. */
static void consider(const watch *w, int folder, const char *name, const struct stat *about,
                     json_t *file) {
    double since = json_number_value(json_object_get(file, "since"));
    if (cli_number(file, "taken") || about->st_size == 0 || steady_seconds() < since + w->settle)
        return;
    problem why;
    outcome result = take(w, folder, name, about, &why);
    json_object_set_new(file, "taken", json_integer(result == TAKEN));
    if (result != FAILED || why.kind == PROBLEM_QUEUE_FULL || cli_number(file, "complained"))
        return;
    log_line("%s/%s: %s; it will be tried again", w->path, name, why.message);
    json_object_set_new(file, "complained", json_integer(1));
}

/* A file that comes back with the same stamp was either dropped in again, which changes its inode,
 * or never left: its folder or share was away. */
static bool is_same(const json_t *file, const struct stat *about, const char *changed) {
    return text_is(file, "stamp", stamp_of(about).text) &&
           (!cli_number(file, "absent") || text_is(file, "changed", "") ||
            text_is(file, "changed", changed));
}

/* Brings `known` up to date with the files that are there. A link is not followed: whoever may
 * write to the folder could name any file of this machine with it. */
static bool scan(const watch *w, DIR *folder, json_t *known, double now) {
    for (const struct dirent *entry; (errno = 0, entry = readdir(folder));) {
        struct stat about;
        if (!lp_is_slice_name(entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &about, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(about.st_mode))
            continue;
        short_path changed =
            path_of("%lld.%09ld", (long long)about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
        json_t *file = json_object_get(known, entry->d_name);
        if (!is_same(file, &about, changed.text)) {
            file = json_pack("{ss sf}", "stamp", stamp_of(&about).text, "since", steady_seconds());
            if (json_object_set_new_nocheck(known, entry->d_name, file) != 0)
                continue;
        }
        json_object_update_new(
            file, json_pack("{sf ss si}", "seen", now, "changed", changed.text, "absent", 0));
        if (!stopping())
            consider(w, dirfd(folder), entry->d_name, &about, file);
    }
    return errno == 0;
}

/* Marks the files that the scan at `now` did not see, and forgets those that are long gone. */
static void note_absent(const watch *w, json_t *known, double now) {
    const char *name;
    json_t *file;
    void *next;
    json_object_foreach_safe(known, next, name, file) {
        double away = now - cli_real(file, "seen");
        problem why;
        if (away > 0)
            json_object_set_new(file, "absent", json_integer(1));
        if (away > REMEMBER_SECONDS &&
            db_write(w->store->db, false, &why, "DELETE FROM watched WHERE name = ?1", "[o]",
                     json_string_nocheck(name)))
            json_object_del(known, name);
    }
}

static json_t *recall(const watch *w, problem *why) {
    json_t *rows =
        db_read(w->store->db, why, "SELECT name, stamp, 1 AS taken, ?1 AS seen FROM watched", "[f]",
                steady_seconds());
    json_t *known = rows ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set_nocheck(known, cli_text(json_array_get(rows, i), "name"),
                                json_array_get(rows, i));
    json_decref(rows);
    return known;
}

void *watch_folder(void *user) {
    const watch *w = user;
    signal(SIGIO, SIG_IGN); /* it comes if a writer opens a file during its short lease */
    json_t *known = NULL;
    problem why = {0}, last = {0};
    do {
        known = known ? known : recall(w, &why);
        DIR *folder = known ? opendir(w->path) : NULL;
        double now = steady_seconds();
        bool scanned = folder && scan(w, folder, known, now);
        if (known && !scanned)
            fail_system(&why, "cannot read %s", w->path);
        if (folder)
            closedir(folder);
        if (scanned) {
            note_absent(w, known, now);
            *last.message = '\0';
        } else {
            log_once(&last, &why);
        }
    } while (sleep_unless_stopped(fmin(1, w->settle / 2)));
    json_decref(known);
    return NULL;
}
