/* Preloaded into a server, to make things happen at exact moments of a delivery.
 *
 *   KILL_AT=N       SIGKILL at the Nth moment. There is one before and one after each flush and
 * each rename of the thread that delivers, from its first staging folder on. CLASH=NAME another
 * program makes NAME just before a file is first renamed to it STEAL=1         another program
 * removes the first staged file just before it is renamed LIKE_NFS=1      renameat2() knows no
 * flags */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static __thread int delivering, moments, meddled;

static long moment(long result) {
    int saved = errno;
    const char *fatal = getenv("KILL_AT");
    if (delivering && fatal && ++moments == strtol(fatal, NULL, 10))
        kill(getpid(), SIGKILL);
    errno = saved;
    return result;
}

int mkdirat(int folder, const char *name, mode_t mode) {
    delivering = 1;
    return (int)syscall(SYS_mkdirat, folder, name, mode);
}

int fsync(int fd) {
    moment(0);
    return (int)moment(syscall(SYS_fsync, fd));
}

int fdatasync(int fd) {
    moment(0);
    return (int)moment(syscall(SYS_fdatasync, fd));
}

int renameat2(int from, const char *entry, int to, const char *name, unsigned flags) {
    const char *clash = getenv("CLASH");
    if (clash && strcmp(clash, name) == 0 && !meddled++)
        close(openat(to, name, O_WRONLY | O_CREAT, 0666));
    if (getenv("STEAL") && !strstr(name, ".json") && !meddled++)
        unlinkat(from, entry, 0);
    if (getenv("LIKE_NFS") && flags) {
        errno = EINVAL;
        return -1;
    }
    moment(0);
    return (int)moment(syscall(SYS_renameat2, from, entry, to, name, flags));
}
