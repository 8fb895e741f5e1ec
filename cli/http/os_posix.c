#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "cli/http/os.h"

extern char **environ; // NOLINT(readability-redundant-declaration): not every system declares it

bool net_start(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_IGN); /* nobody waits for the browser */
    return true;
}

bool net_listen(const struct addrinfo *place, MHD_socket *opened, struct sockaddr_storage *bound,
                socklen_t *size) {
    int fd = *opened = socket(place->ai_family, SOCK_STREAM, 0);
    if (fd >= 0 && fcntl(fd, F_SETFD, FD_CLOEXEC) == 0 && fcntl(fd, F_SETFL, O_NONBLOCK) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0 &&
        getsockname(fd, (struct sockaddr *)bound, size) == 0)
        return true;
    int cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return false;
}

bool net_is_closed(MHD_socket connection) {
    char byte;
    ssize_t got = recv(connection, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    return got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR);
}

const char *net_error_text(int code, char *room, size_t size) {
#ifdef __GLIBC__
    return strerror_r(code, room, size);
#else
    return strerror_r(code, room, size) == 0 ? room : "unknown error";
#endif
}

bool net_random(void *bytes, size_t size) {
    return getentropy(bytes, size) == 0;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void net_lock(void) {
    pthread_mutex_lock(&lock);
}

void net_unlock(void) {
    pthread_mutex_unlock(&lock);
}

void net_sleep(unsigned milliseconds) {
    poll(NULL, 0, (int)milliseconds);
}

/* In a group of its own, the browser outlives Ctrl-C. Nor may it take the terminal or a pipe. */
bool net_open_browser(const char *url) {
#ifdef __APPLE__
    char *const words[] = {"open", (char *)url, NULL};
#else
    char *const words[] = {"xdg-open", (char *)url, NULL};
#endif
    posix_spawn_file_actions_t files;
    posix_spawnattr_t rules;
    sigset_t ignored;
    pid_t child;
    posix_spawn_file_actions_init(&files);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0);
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGCHLD);
    posix_spawnattr_init(&rules);
    posix_spawnattr_setsigdefault(&rules, &ignored);
    posix_spawnattr_setflags(&rules, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    int cause = posix_spawnp(&child, words[0], &files, &rules, words, environ);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&rules);
    errno = cause;
    return cause == 0;
}
