#include "tests/faults/support/share.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static share_rules *rules;

void share_follow(share_rules *new_rules) {
    rules = new_rules;
}

static void note(char event) {
    size_t count = rules ? strlen(rules->events) : 0;
    if (rules && count + 1 < sizeof rules->events)
        rules->events[count] = event;
}

static bool is_open(const char *path) {
    struct stat file, held;
    for (int fd = 0; fd < 1024 && stat(path, &file) == 0; fd++)
        if (fstat(fd, &held) == 0 && held.st_dev == file.st_dev && held.st_ino == file.st_ino)
            return true;
    return false;
}

static int fail_with(int cause) {
    errno = cause;
    return -1;
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    if (rules && rules->is_smb && flags)
        return fail_with(EINVAL);
    if (rules && rules->renames++ >= rules->first_failure &&
        rules->renames <= rules->first_failure + rules->failures)
        return fail_with(EIO);
    if (rules && rules->is_smb && (is_open(from) || is_open(to))) {
        if (is_open(to))
            unlink(to);
        return fail_with(EACCES);
    }
    note('r');
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, flags);
}

int rename(const char *from, const char *to) {
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}

static bool differ_only_in_case(const char *a, const char *b) {
    for (; *a && *b && (*a | 0x20) == (*b | 0x20); a++)
        b++;
    return !*a && !*b;
}

int stat(const char *path, struct stat *about) {
    int failed = fstatat(AT_FDCWD, path, about, 0);
    const char *slash = strrchr(path, '/');
    if (!failed || !slash || !rules || !rules->ignores_case)
        return failed;
    char folder[4096];
    snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
    DIR *names = opendir(folder);
    for (const struct dirent *item; failed && names && (item = readdir(names));)
        if (differ_only_in_case(item->d_name, slash + 1))
            failed = fstatat(dirfd(names), item->d_name, about, 0);
    if (names)
        closedir(names);
    return failed ? fail_with(ENOENT) : 0;
}

int fsync(int fd) {
    struct stat about;
    note(fstat(fd, &about) == 0 && S_ISDIR(about.st_mode) ? 'd' : 'f');
    return (int)syscall(SYS_fsync, fd);
}
