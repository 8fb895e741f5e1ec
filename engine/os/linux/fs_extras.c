/* The calls of engine/os/fs.h that POSIX lacks. */
#include "engine/os/fs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#ifndef RENAME_EXCHANGE /* musl has no renameat2() */
#include <sys/syscall.h>
#define RENAME_EXCHANGE 2
#define renameat2(...) syscall(SYS_renameat2, __VA_ARGS__)
#endif

bool lp_fs_sync_contents(int fd) {
    return syncfs(fd) == 0 || errno == EINVAL;
}

typedef struct {
    char text[32];
} descriptor_path;

static descriptor_path path_of(int fd) {
    descriptor_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Memory sticks and network shares have no such files, and without /proc none could be named. */
int lp_fs_create_nameless(const char *folder) {
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    if (fd < 0 || access(path_of(fd).text, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

bool lp_fs_link(int fd, const char *path) {
    return linkat(AT_FDCWD, path_of(fd).text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool lp_fs_exchange(const char *a, const char *b) {
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
}

void lp_fs_write_back(int fd, uint64_t offset, uint64_t size) {
    sync_file_range(fd, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}
