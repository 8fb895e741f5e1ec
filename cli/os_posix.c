#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#ifdef __APPLE__
#include <limits.h>
#include <mach-o/dyld.h>
#endif

#include "os.h"

static atomic_int caught_signal;

bool cli_start(int *argc, char ***argv) {
    (void)argc, (void)argv;
    /* CUDA starts and stops sooner with a hardware queue for each stream than with its eight. */
    return setenv("CUDA_DEVICE_MAX_CONNECTIONS", "3", 0) == 0;
}

bool cli_expand_wildcards(char ***operands, int *count) {
    (void)operands, (void)count;
    return true;
}

static void on_signal(int number) {
    caught_signal = number;
}

void cli_catch_signals(void) {
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction catch = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, old;
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++)
        if (sigaction(stops[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN) /* as under nohup */
            sigaction(stops[i], &catch, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then an error like a full disk */
}

bool cli_interrupted(void) {
    return caught_signal != 0;
}

int cli_finish(int status) {
    if (caught_signal) {
        signal(caught_signal, SIG_DFL);
        raise(caught_signal);
    }
    return status;
}

bool cli_reader_has_gone(void) {
    return errno == EPIPE;
}

double cli_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

_Static_assert(sizeof(pthread_t) == sizeof(void *), "cli_thread's handle must hold a pthread_t");

static void *run_thread(void *given) {
    const cli_thread *thread = given;
    thread->body(thread->argument);
    return NULL;
}

bool cli_thread_start(cli_thread *thread) {
    pthread_attr_t kind;
    pthread_t id;
    pthread_attr_init(&kind);
    pthread_attr_setstacksize(&kind, CLI_STACK_BYTES);
    bool started = pthread_create(&id, &kind, run_thread, thread) == 0;
    pthread_attr_destroy(&kind);
    if (started)
        memcpy((void *)&thread->handle, (void *)&id, sizeof thread->handle);
    return started;
}

void cli_thread_join(cli_thread *thread) {
    pthread_t id;
    memcpy((void *)&id, (void *)&thread->handle, sizeof thread->handle);
    pthread_join(id, NULL);
}

int cli_terminal_columns(FILE *stream) {
    struct winsize screen;
    if (ioctl(fileno(stream), TIOCGWINSZ, &screen) != 0)
        return 0;
    return screen.ws_col ? screen.ws_col : 80;
}

void cli_lock_stderr(void) {
    flockfile(stderr);
}

void cli_unlock_stderr(void) {
    funlockfile(stderr);
}

/* Like readlink(), it gives the length, and need not end the text. */
static ssize_t program_path(char *path, size_t size) {
#ifdef __APPLE__
    char given[PATH_MAX], real[PATH_MAX];
    if (_NSGetExecutablePath(given, &(uint32_t){sizeof given}) != 0 || !realpath(given, real))
        return -1;
    return strlcpy(path, real, size) < size ? (ssize_t)strlen(path) : -1;
#else
    return readlink("/proc/self/exe", path, size);
#endif
}

bool cli_program_folder(char *folder, size_t size) {
    ssize_t length = program_path(folder, size);
    while (length > 0 && folder[--length] != '/')
        continue;
    folder[length > 0 ? length : 0] = '\0';
    return length > 0;
}

bool cli_settings_folder(char *folder, size_t size) {
    const char *home = getenv("HOME");
    return cli_environment("XDG_CONFIG_HOME", folder, size) ||
           (home && (size_t)snprintf(folder, size, "%s/.config", home) < size);
}

bool cli_environment(const char *name, char *value, size_t size) {
    const char *found = getenv(name);
    return found && *found && (size_t)snprintf(value, size, "%s", found) < size;
}
