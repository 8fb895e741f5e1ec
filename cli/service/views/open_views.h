/* The files that are open in the viewer. Each has a process of its own, so that a file that crashes
 * the library harms no job, and so that closing a view gives back all its memory. That process
 * serves the viewer's requests (cli/http/viewer.h) on a socket in work/view-N/.
 *
 * The viewer's requests carry all their state. So when there is no place for another view, the one
 * that has been idle longest is closed, and its page notices only that the next answer is slower.
 * Any thread may call. */
#pragma once

#include <sys/stat.h>

#include "cli/service/store/store.h"

typedef struct {
    pid_t process;   /* 0 if the place is free, once it has no `users` */
    int control;     /* the process ends when this is closed */
    short_path file; /* in files/ */
    struct stat opened;
    unsigned users;
    double last_used;
} open_view;

typedef struct {
    pthread_mutex_t lock;
    event released;
    lp_context_params setup;
    json_t *recipes; /* offered_recipes.h */
    uint32_t most;
    open_view *places;
} open_views;

/* `most` views share half as much memory as the engines have. Call views_destroy() whatever this
 * returns. */
bool views_init(open_views *views, const cli_call *call, uint32_t most, json_t *recipes,
                problem *why);
void views_destroy(open_views *views);

typedef struct {
    short_path file;  /* in files/ */
    const char *name; /* what the page calls it */
    json_t *settings; /* of its job, or of its repair */
    bool repaired;
} view_subject;

/* Returns a connection to the subject's view, which stays open until views_release(), or -1. Unless
 * `may_open`, a view that is not open is PROBLEM_NOT_FOUND. */
int views_connect(open_views *views, const view_subject *subject, bool may_open, open_view **view,
                  problem *why);

/* `broken`: its process has died or hangs. */
void views_release(open_views *views, open_view *view, bool broken);

/* Closes the views whose file has been removed or replaced, and those that have long been idle. */
void views_tidy(open_views *views);

/* The process's side (view_process.c): reads its subject from standard input, and serves the
 * listening socket that is its descriptor 3. */
int view_main(void);
