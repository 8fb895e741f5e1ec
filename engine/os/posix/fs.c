#include "engine/os/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#include <sys/random.h>
#define st_mtim st_mtimespec
#define secure_getenv(name) (issetugid() ? NULL : getenv(name))
#endif

static lp_fs_info info_of(int failed, const struct stat *about) {
    if (failed)
        return (lp_fs_info){0};
    return (lp_fs_info){S_ISREG(about->st_mode)   ? LP_FS_FILE
                        : S_ISDIR(about->st_mode) ? LP_FS_FOLDER
                                                  : LP_FS_SPECIAL,
                        about->st_dev, about->st_ino, (uint64_t)about->st_size,
                        (uint64_t)about->st_mtim.tv_sec * 1000000000 + about->st_mtim.tv_nsec};
}

lp_fs_info lp_fs_stat(const char *path) {
    struct stat about;
    return info_of(stat(path, &about), &about);
}

lp_fs_info lp_fs_fstat(int fd) {
    struct stat about;
    return info_of(fstat(fd, &about), &about);
}

static bool fits(int length, size_t room) {
    errno = ENAMETOOLONG;
    return (size_t)length < room;
}

/* realpath() gives up at the first name that is missing. This moves one name at a time from `rest`
 * to `resolved`, and puts a link's target back in front of `rest`. */
bool lp_fs_resolve(const char *path, char resolved[LP_PATH_BYTES]) {
    enum { MOST_LINKS = 40 };
    char rest[LP_PATH_BYTES], target[LP_PATH_BYTES] = "";
    if ((*path != '/' && !getcwd(target, sizeof target)) ||
        !fits(snprintf(rest, sizeof rest, "%s/%s", target, path), sizeof rest))
        return false;
    *resolved = '\0';
    int links = 0;
    for (char *next = rest, *name; (name = strsep(&next, "/"));) {
        char *end = strchr(resolved, '\0');
        size_t room = (size_t)(resolved + LP_PATH_BYTES - end);
        if (strcmp(name, "..") == 0 && *resolved)
            *strrchr(resolved, '/') = '\0';
        if (!*name || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        if (!fits(snprintf(end, room, "/%s", name), room))
            return false;
        ssize_t length = readlink(resolved, target, sizeof target - 1);
        if (length <= 0 || links++ >= MOST_LINKS)
            continue;
        room = sizeof target - (size_t)length;
        if (!fits(snprintf(target + length, room, "/%s", next ? next : ""), room))
            return false;
        *(*target == '/' ? resolved : end) = '\0';
        next = memcpy(rest, target, sizeof rest);
    }
    if (!*resolved)
        memcpy(resolved, "/", 2);
    return true;
}

bool lp_fs_list(const char *folder, bool (*visit)(void *user, const char *name, lp_fs_info info),
                void *user) {
    DIR *names = opendir(folder);
    if (!names)
        return false;
    struct stat about;
    for (const struct dirent *item; (item = readdir(names));)
        if (strcmp(item->d_name, ".") != 0 && strcmp(item->d_name, "..") != 0 &&
            !visit(user, item->d_name,
                   info_of(fstatat(dirfd(names), item->d_name, &about, 0), &about)))
            break;
    closedir(names);
    return true;
}

static int stops_listing(const char *folder, int cause) {
    (void)folder;
    return cause == ENOMEM;
}

bool lp_fs_glob(const char *pattern, void (*visit)(void *user, const char *path), void *user) {
    glob_t found = {0};
    int outcome = glob(pattern, 0, stops_listing, &found);
    for (size_t i = 0; outcome == 0 && i < found.gl_pathc; i++)
        visit(user, found.gl_pathv[i]);
    globfree(&found);
    return outcome == 0 || outcome == GLOB_NOMATCH;
}

int lp_fs_open(const char *path) {
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a pipe would wait for a writer */
}

int lp_fs_create(const char *path) {
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

void lp_fs_temporary_folder(char folder[LP_PATH_BYTES]) {
    const char *chosen = secure_getenv("TMPDIR");
    snprintf(folder, LP_PATH_BYTES, "%s", chosen && *chosen ? chosen : P_tmpdir);
}

/* Not tmpfile(), which ignores TMPDIR and leaves the file to the host's child processes. */
int lp_fs_create_scratch(const char *folder) {
    char path[LP_PATH_BYTES];
    snprintf(path, sizeof path, "%s/layerpipe-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool lp_fs_close(int fd) {
    return close(fd) == 0;
}

/* Linux shortens a larger transfer, but macOS refuses it. */
static size_t at_once(size_t size) {
    return size < 1 << 30 ? size : 1 << 30;
}

int64_t lp_fs_read(int fd, uint64_t offset, void *data, size_t size) {
    ssize_t done;
    do
        done = pread(fd, data, at_once(size), (off_t)offset);
    while (done < 0 && errno == EINTR);
    return done;
}

int64_t lp_fs_write(int fd, uint64_t offset, const void *data, size_t size) {
    ssize_t done;
    do
        done = pwrite(fd, data, at_once(size), (off_t)offset);
    while (done < 0 && errno == EINTR);
    return done;
}

bool lp_fs_sync(int fd) {
#ifdef F_FULLFSYNC /* on macOS, fsync() leaves the bytes in the drive's cache */
    if (fcntl(fd, F_FULLFSYNC) == 0)
        return true;
#endif
    return fsync(fd) == 0 || errno == EINVAL;
}

bool lp_fs_make_folder(const char *path) {
    return mkdir(path, 0777) == 0;
}

bool lp_fs_rename(const char *from, const char *to) {
    return rename(from, to) == 0;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    return remove(path);
}

void lp_fs_remove(const char *path) {
    if (remove(path) != 0 && errno != ENOENT)
        nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void lp_fs_copy_mode(const char *from, int to) {
    struct stat about;
    if (stat(from, &about) == 0)
        fchmod(to, about.st_mode & 0777);
}

bool lp_fs_unique(uint64_t *bits) {
    return getentropy(bits, sizeof *bits) == 0;
}
