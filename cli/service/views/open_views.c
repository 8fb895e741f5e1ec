#include "cli/service/views/open_views.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "cli/service/exec/process.h"

#define IDLE_SECONDS 300.0
#define PLACE_WAIT_SECONDS 10.0

enum { MOST_USERS = 32 }; /* requests under way in one view */

bool views_init(open_views *views, const cli_call *call, uint32_t most, json_t *recipes,
                problem *why) {
    *views = (open_views){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .setup = call->context_params,
                          .recipes = recipes,
                          .places = calloc(most, sizeof *views->places)};
    event_init(&views->released);
    views->most = views->places ? most : 0;
    views->setup.memory = lp_context_memory(call->ctx) / 2 / most + 1;
    views->setup.backend = LP_BACKEND_CPU; /* a process that has used the GPU keeps memory there */
    return views->places || fail_memory(why);
}

static short_path folder_of(const open_views *views, const open_view *view) {
    return path_of("work/view-%d", (int)(view - views->places));
}

static struct sockaddr_un address_of(const open_views *views, const open_view *view) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%.64s/socket",
             folder_of(views, view).text);
    return address;
}

static void close_view(const open_views *views, open_view *view) {
    if (!view->process)
        return;
    process_end(view->process, view->control);
    view->process = 0;
    remove_tree(folder_of(views, view).text);
}

void views_destroy(open_views *views) {
    for (uint32_t i = 0; i < views->most; i++)
        close_view(views, &views->places[i]);
    free(views->places);
}

static bool has_current_file(const open_view *view) {
    struct stat now;
    return stat(view->file.text, &now) == 0 && now.st_ino == view->opened.st_ino &&
           now.st_mtim.tv_sec == view->opened.st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == view->opened.st_mtim.tv_nsec;
}

static void send_subject(open_views *views, const open_view *view, const view_subject *subject) {
    json_t *head = json_pack("{ss ss ss sb so so}", "folder", folder_of(views, view).text, "file",
                             subject->file.text, "name", subject->name, "repaired",
                             subject->repaired, "settings", json_deep_copy(subject->settings),
                             "recipes", json_deep_copy(views->recipes));
    /* If this fails, so does the first request. */
    message_send(view->control, &(message){head, (char *)&views->setup, sizeof views->setup}, NULL);
    json_decref(head);
}

/* The socket listens before the process starts, so nobody has to wait for that here. */
static bool start_view(open_views *views, open_view *view, const view_subject *subject,
                       problem *why) {
    struct sockaddr_un address = address_of(views, view);
    *view = (open_view){.file = subject->file};
    if (stat(subject->file.text, &view->opened) != 0)
        return fail_gone(why);
    remove_tree(folder_of(views, view).text);
    int door = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (door >= 0 && make_folder(folder_of(views, view).text) &&
               bind(door, (struct sockaddr *)&address, sizeof address) == 0 &&
               listen(door, 2 * MOST_USERS) == 0 &&
               process_start("view", door, &view->process, &view->control)) ||
              fail_system(why, "cannot open a view");
    if (door >= 0)
        close(door);
    if (ok)
        send_subject(views, view, subject);
    return ok;
}

static int connect_to(const open_views *views, const open_view *view) {
    struct sockaddr_un address = address_of(views, view);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static open_view *find_open(open_views *views, const view_subject *subject) {
    for (open_view *view = views->places; view < views->places + views->most; view++) {
        if (!view->process || strcmp(view->file.text, subject->file.text) != 0)
            continue;
        if (has_current_file(view))
            return view;
        close_view(views, view);
    }
    return NULL;
}

/* A free place, or else the one that has been idle longest. */
static open_view *find_place(open_views *views) {
    open_view *best = NULL;
    for (open_view *view = views->places; view < views->places + views->most; view++) {
        if (!view->users && !view->process)
            return view;
        if (!view->users && (!best || view->last_used < best->last_used))
            best = view;
    }
    return best;
}

/* It needs the lock. */
static bool try_connect(open_views *views, const view_subject *subject, bool may_open,
                        open_view **view, int *fd, problem *why) {
    if ((*view = find_open(views, subject))) {
        if ((*view)->users >= MOST_USERS)
            return fail(why, PROBLEM_QUEUE_FULL, "this file's view is busy; try again later");
        if ((*fd = connect_to(views, *view)) >= 0)
            return true;
        close_view(views, *view); /* its process died while it was idle */
    }
    if (!may_open)
        return fail(why, PROBLEM_NOT_FOUND, "the view is not open");
    if (!(*view = find_place(views)))
        return fail(why, PROBLEM_QUEUE_FULL,
                    "the server is busy with other views (--views); try again later");
    close_view(views, *view);
    return start_view(views, *view, subject, why) &&
           ((*fd = connect_to(views, *view)) >= 0 || fail_system(why, "cannot open a view"));
}

int views_connect(open_views *views, const view_subject *subject, bool may_open, open_view **view,
                  problem *why) {
    for (double deadline = steady_seconds() + PLACE_WAIT_SECONDS;;) {
        uint64_t seen = event_count(&views->released);
        pthread_mutex_lock(&views->lock);
        int fd = -1;
        if (try_connect(views, subject, may_open, view, &fd, why))
            (*view)->users++;
        pthread_mutex_unlock(&views->lock);
        double left = deadline - steady_seconds();
        if (fd >= 0 || why->kind != PROBLEM_QUEUE_FULL || left <= 0 || stopping())
            return fd;
        event_wait(&views->released, seen, left);
    }
}

void views_release(open_views *views, open_view *view, bool broken) {
    pthread_mutex_lock(&views->lock);
    if (broken)
        close_view(views, view);
    view->users--;
    view->last_used = steady_seconds();
    pthread_mutex_unlock(&views->lock);
    event_signal(&views->released);
}

void views_tidy(open_views *views) {
    pthread_mutex_lock(&views->lock);
    for (open_view *view = views->places; view < views->places + views->most; view++)
        if (view->process && (!has_current_file(view) ||
                              (!view->users && steady_seconds() > view->last_used + IDLE_SECONDS)))
            close_view(views, view);
    pthread_mutex_unlock(&views->lock);
}
