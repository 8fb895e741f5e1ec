/* Files in the service's own folder. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/service/common/common.h"

short_path path_of(const char *format, ...) {
    short_path path;
    va_list args;
    va_start(args, format);
    vsnprintf(path.text, sizeof path.text, format, args);
    va_end(args);
    return path;
}

const char *plain_extension(const char *name) {
    enum { MOST_LETTERS = 12 };
    const char *dot = strrchr(name, '.');
    size_t length = 0;
    while (dot && isalnum((unsigned char)dot[1 + length]))
        length++;
    return length > 0 && length <= MOST_LETTERS && !dot[1 + length] ? dot : "";
}

char *name_with(const char *name, const char *suffix, const char *extension) {
    const char *dot = strrchr(name, '.');
    int stem = (int)(dot ? (size_t)(dot - name) : strlen(name));
    char *text;
    return asprintf(&text, "%.*s%s%s", stem, name, suffix, *extension ? extension : name + stem) < 0
               ? NULL
               : text;
}

bool write_at(int fd, const void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return false;
        done += put > 0 ? (size_t)put : 0;
    }
    return true;
}

bool read_at(int fd, void *data, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (got == 0)
            errno = ENODATA;
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

bool flush_path(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool flushed = fsync(fd) == 0;
    close(fd);
    return flushed;
}

bool make_folder(const char *path) {
    return mkdir(path, 0700) == 0 || errno == EEXIST;
}

static int remove_one(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path) {
    nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS);
}
