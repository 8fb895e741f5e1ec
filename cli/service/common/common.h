/* What every part of the service uses. */
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "cli/http/problem.h"

static inline bool text_is(const json_t *object, const char *key, const char *text) {
    return strcmp(cli_text(object, key), text) == 0;
}

/* Whether `word` is in a list such as "queued, running". */
static inline bool is_listed(const char *word, const char *list) {
    for (const char *at = list; *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(word) && strncmp(at, word, length) == 0)
            return true;
        at += length;
    }
    return false;
}

/* ---- log.c ---- */

/* One line on standard error. */
void log_line(const char *format, ...) PRINTF(1, 2);

/* Logs `why` unless it was the last, so that a lasting fault takes one line of the log. */
void log_once(problem *last, const problem *why);

/* Logs `why`, and returns the exit status that goes with it. */
int exit_status(const problem *why);

/* ---- threads.c ---- */

double steady_seconds(void);
double clock_seconds(void); /* since 1970 */

/* From here on, SIGTERM, SIGINT and SIGHUP ask for a stop. */
bool catch_stop_signals(problem *why);
void request_stop(void);
bool stopping(void);

/* Sleeps. Returns false, at once, when a stop is asked for. */
bool sleep_unless_stopped(double seconds);

/* Tells waiting threads that something has changed. A waiter reads the count, looks at what it
 * waits for, and then waits for another count, so that it misses no signal. */
typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t signalled;
    uint64_t count;
} event;

void event_init(event *e);
void event_signal(event *e);
uint64_t event_count(event *e);
void event_wait(event *e, uint64_t seen, double seconds);

bool start_thread(pthread_t *thread, void *(*body)(void *), void *user, problem *why);

/* ---- files.c ---- */

/* The service works in its own folder, so its paths are short, and hold nothing of a client's. */
typedef struct {
    char text[128];
} short_path;

short_path path_of(const char *format, ...) PRINTF(1, 2);

/* The extension tells apart formats that share a layout. It is all of a client's name that reaches
 * the data folder, and only if it is plain letters and digits. With its dot, or "". */
const char *plain_extension(const char *name);

/* `name` with `suffix` after its stem, and with `extension` unless that is "". Release it with
 * free(). */
char *name_with(const char *name, const char *suffix, const char *extension);

/* Each returns false and leaves errno set on failure. */
bool write_at(int fd, const void *data, size_t size, uint64_t offset);
bool read_at(int fd, void *data, size_t size, uint64_t offset);
bool flush_path(const char *path);
bool make_folder(const char *path); /* which may exist */

void remove_tree(const char *path);
