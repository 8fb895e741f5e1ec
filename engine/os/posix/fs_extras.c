/* The calls of engine/os/fs.h that POSIX lacks: most fail, and their callers do without. */
#include "engine/os/fs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool sync_entry(int folder, const char *name) {
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool synced = fd >= 0 && (fsync(fd) == 0 || errno == EINVAL);
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return synced;
}

/* The folder comes last, since lp_fs_sync() also empties the drive's cache where fsync() does not.
 */
bool lp_fs_sync_contents(int fd) {
    int listed = openat(fd, ".", O_RDONLY | O_CLOEXEC);
    if (listed < 0)
        return false;
    DIR *names = fdopendir(listed);
    if (!names) {
        close(listed);
        return false;
    }
    bool synced = true;
    for (const struct dirent *item; synced && (item = readdir(names));)
        synced = strcmp(item->d_name, "..") == 0 || sync_entry(fd, item->d_name);
    int cause = errno;
    closedir(names);
    errno = cause;
    return synced && lp_fs_sync(fd);
}

int lp_fs_create_nameless(const char *folder) {
    (void)folder;
    errno = ENOTSUP;
    return -1;
}

bool lp_fs_link(int fd, const char *path) {
    (void)fd, (void)path;
    errno = ENOTSUP;
    return false;
}

/* Not macOS's renamex_np(): a file system that ignores RENAME_SWAP replaces the second file. */
bool lp_fs_exchange(const char *a, const char *b) {
    (void)a, (void)b;
    errno = ENOTSUP;
    return false;
}

void lp_fs_write_back(int fd, uint64_t offset, uint64_t size) {
    (void)fd, (void)offset, (void)size;
}
