#include "cli/service/store/staging.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

/* Without an extension, so that a program that searches subfolders for slice files passes over
 * them.
 */
#define FILE_ENTRY "file"
#define REPORT_ENTRY "report"
#define UNFINISHED_ENTRY "part"

enum { MOST_STEM_BYTES = 200, COPY_BYTES = 16 << 20 };

static bool exists(int folder, const char *name) {
    return fstatat(folder, name, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Some network file systems cannot flush a folder, and make each change at once. */
static bool flush_folders(const staging *st) {
    return (fsync(st->destination) == 0 || errno == EINVAL) &&
           (fsync(st->folder) == 0 || errno == EINVAL);
}

static bool fail_writing(const staging *st, problem *why) {
    return fail_system(why, "cannot write in %s", st->path);
}

void staging_remove(const char *path, const char *name) {
    char whole[PATH_MAX];
    if (snprintf(whole, sizeof whole, "%s/%s", path, name) < (int)sizeof whole)
        remove_tree(whole);
}

bool staging_open(staging *st, const char *path, short_path name, bool anew, problem *why) {
    *st = (staging){path, name, open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1};
    if (st->destination < 0)
        return fail_writing(st, why);
    if (anew)
        staging_remove(path, name.text);
    if (anew && mkdirat(st->destination, name.text, 0777) != 0)
        return fail_writing(st, why);
    st->folder =
        openat(st->destination, name.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return st->folder >= 0 || (!anew && errno == ENOENT) || fail_writing(st, why);
}

void staging_close(staging *st) {
    if (st->folder >= 0)
        close(st->folder);
    if (st->destination >= 0)
        close(st->destination);
}

static int begin_entry(const staging *st) {
    unlinkat(st->folder, UNFINISHED_ENTRY, 0);
    return openat(st->folder, UNFINISHED_ENTRY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

/* Closes `fd`. On a share, that is where a full disk may first show. */
static bool end_entry(const staging *st, int fd, bool written, const char *entry, problem *why) {
    bool ok = (written && fsync(fd) == 0) || fail_writing(st, why);
    if (fd >= 0 && close(fd) != 0 && ok)
        return fail_writing(st, why);
    return ok &&
           ((renameat(st->folder, UNFINISHED_ENTRY, st->folder, entry) == 0 && flush_folders(st)) ||
            fail_writing(st, why));
}

/* Room is taken first, so that each try on a full disk does not fill it to the last byte. */
static bool copy_file(int source, int fd) {
    off_t size = lseek(source, 0, SEEK_END);
    if (size < 0 || (fallocate(fd, 0, 0, size) != 0 && (errno == ENOSPC || errno == EDQUOT)))
        return false;
    for (off_t at = 0; at < size;) {
        errno = ECANCELED;
        if (stopping() || (sendfile(fd, source, &at, COPY_BYTES) <= 0 && errno != EINTR))
            return false;
    }
    return true;
}

bool staging_put_file(const staging *st, int source, problem *why) {
    int fd = begin_entry(st);
    return end_entry(st, fd, fd >= 0 && copy_file(source, fd), FILE_ENTRY, why);
}

bool staging_put_report(const staging *st, const char *report, problem *why) {
    int fd = begin_entry(st);
    return end_entry(st, fd, fd >= 0 && write_at(fd, report, strlen(report), 0), REPORT_ENTRY, why);
}

/* An entry that cannot be looked at counts as staged: the rename then says what is wrong. */
bool staging_has_file(const staging *st) {
    return exists(st->folder, FILE_ENTRY) || errno != ENOENT;
}

bool staging_has_report(const staging *st) {
    return exists(st->folder, REPORT_ENTRY) || errno != ENOENT;
}

bool staging_finds(const staging *st, const char *name) {
    return exists(st->destination, name);
}

static file_name report_name(const char *name) {
    file_name report;
    snprintf(report.text, sizeof report.text, "%.240s.json", name);
    return report;
}

file_name staging_free_name(const staging *st, const char *wanted) {
    const char *extension = plain_extension(wanted);
    size_t stem = strlen(wanted) - strlen(extension);
    for (stem = stem < MOST_STEM_BYTES ? stem : MOST_STEM_BYTES; (wanted[stem] & 0xC0) == 0x80;)
        stem--; /* to the start of a UTF-8 character */
    for (unsigned copy = 1;; copy++) {
        file_name name;
        snprintf(name.text, sizeof name.text, "%.*s%.16s%.16s", (int)stem, wanted,
                 copy > 1 ? path_of("-%u", copy).text : "", extension);
        for (char *at = name.text; *at; at++)
            if ((unsigned char)*at < ' ' || strchr("/\\:*?\"<>|", *at))
                *at = '_';
        if (!staging_finds(st, name.text) && !staging_finds(st, report_name(name.text).text))
            return name;
    }
}

/* NFS has no RENAME_NOREPLACE. A link would not do in its place, since it leaves the staged entry
 * behind, so there the name is looked at just before a plain rename. */
static bool publish_entry(const staging *st, const char *entry, const char *name, problem *why) {
    int failed = renameat2(st->folder, entry, st->destination, name, RENAME_NOREPLACE);
    bool has_no_flag = failed && errno == EINVAL;
    if (has_no_flag && staging_finds(st, name))
        errno = EEXIST;
    else if (has_no_flag)
        failed = renameat(st->folder, entry, st->destination, name);
    if (failed && errno == EEXIST)
        return fail(why, PROBLEM_STATE, "%s/%s exists", st->path, name);
    if (failed && errno == ENOENT)
        return fail(why, PROBLEM_GONE, "another program has removed files from %s/%s", st->path,
                    st->name.text);
    return (!failed && flush_folders(st)) || fail_writing(st, why);
}

bool staging_publish(const staging *st, const char *name, bool with_file, problem *why) {
    if (with_file && staging_finds(st, name))
        return fail(why, PROBLEM_STATE, "%s/%s exists", st->path, name);
    return (!staging_has_report(st) ||
            publish_entry(st, REPORT_ENTRY, report_name(name).text, why)) &&
           (!with_file || publish_entry(st, FILE_ENTRY, name, why));
}

void staging_take_report_back(const staging *st, const char *name, const char *job) {
    file_name report = report_name(name);
    char start[64] = ""; /* a report begins with its job's id */
    int fd = openat(st->destination, report.text, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    if (read_at(fd, start, sizeof start - 1, 0) && strstr(start, job))
        renameat(st->destination, report.text, st->folder, REPORT_ENTRY);
    close(fd);
}
