/* layerpipe serve */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/findings.h"
#include "cli/service/commands.h"
#include "cli/service/exec/local_queue.h"
#include "cli/service/exec/offered_recipes.h"
#include "cli/service/exec/settings.h"
#include "cli/service/http/server.h"
#include "cli/service/store/delivery.h"
#include "cli/service/store/watch.h"

#define TIDY_SECONDS 10
#define USUAL_VIEWS 4

typedef struct {
    server server;
    store_limits limits;
    local_queue queue;
    watch watch;
    delivery_folders folders;
    uint32_t views;
    pthread_t watcher, deliverer;
    bool store_opened, watching, delivering;
} service;

static const char *option(const cli_call *call, const char *name, const char *usual) {
    const char *text = cli_value(call, name);
    return text ? text : usual;
}

static bool size_option(const cli_call *call, const char *name, const char *usual, uint64_t *bytes,
                        problem *why) {
    const char *text = option(call, name, usual);
    return cli_parse_size(text, bytes) ||
           fail(why, PROBLEM_INVALID, "--%s takes a size such as %s, not '%s'", name, usual, text);
}

static bool time_option(const cli_call *call, const char *name, const char *usual, double least,
                        double *seconds, problem *why) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1},    {"m", 60},
                 {"min", 60}, {"h", 3600},  {"d", 86400}};
    const char *text = option(call, name, usual);
    char *unit;
    double amount = strtod(text, &unit);
    for (size_t i = 0; i < COUNT(units); i++) {
        *seconds = amount * units[i].seconds;
        if (strcmp(unit + strspn(unit, " "), units[i].name) == 0 && *seconds >= least &&
            *seconds < 9e9)
            return true;
    }
    return fail(why, PROBLEM_INVALID,
                "--%s takes a time from %gs, such as 30s, 5m, 12h or 7d, not '%s'", name, least,
                text);
}

static bool find_watched(watch *w, const char *path, problem *why) {
    struct stat about;
    w->path = realpath(path, NULL);
    if (!w->path || stat(w->path, &about) != 0)
        return fail_system(why, "cannot watch %s", path);
    return S_ISDIR(about.st_mode) || fail(why, PROBLEM_INVALID, "%s is not a folder", path);
}

/* Like `mkdir -p`. */
static bool make_folders(const char *path, mode_t mode) {
    char *partial = strdup(path);
    for (char *at = partial; at && *at && (at = strchr(at + 1, '/'));) {
        *at = '\0';
        mkdir(partial, 0777);
        *at = '/';
    }
    free(partial);
    return mkdir(path, mode) == 0 || errno == EEXIST;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

static bool find_destination(const char *path, char **found, problem *why) {
    if (!make_folders(path, 0777) || !(*found = realpath(path, NULL)) || access(path, W_OK) != 0)
        return fail_system(why, "cannot put files in %s", path);
    return lp_is_folder(path) || fail(why, PROBLEM_INVALID, "%s is not a folder", path);
}

/* A result in the watched folder would be taken again, for ever. */
static bool find_destinations(service *s, const cli_call *call, problem *why) {
    const char *ready = cli_value(call, "ready"), *held = cli_value(call, "held");
    delivery_folders *d = &s->folders;
    if (!ready && !held && !cli_value(call, "fail-on"))
        return true;
    if (!ready || !held || !s->watch.path)
        return fail(why, PROBLEM_INVALID,
                    "to hand files on, give all of --watch, --ready and --held");
    if (d->fail_on > LP_SEVERITY_ERROR)
        return fail(
            why, PROBLEM_INVALID,
            "a file with an error is always held, so --fail-on takes error, warning or note");
    if (!find_destination(ready, &d->ready, why) || !find_destination(held, &d->held, why))
        return false;
    s->watch.delivered = true;
    return !(is_same_file(ready, held) || is_same_file(ready, s->watch.path) ||
             is_same_file(held, s->watch.path)) ||
           fail(why, PROBLEM_INVALID,
                "--watch, --ready and --held must be three different folders");
}

/* A file that cannot be used would otherwise show only when every job is held. */
static bool offer_like(server *v, const cli_call *call, problem *why) {
    const char *path = cli_value(call, "like");
    if (!path)
        return true;
    v->offered.like_name = lp_path_name(path);
    if (!*plain_extension(v->offered.like_name))
        return fail(why, PROBLEM_INVALID,
                    "--like takes a file with its format's extension, not '%s'", path);
    if (!(v->offered.like = realpath(path, NULL)))
        return fail_system(why, "cannot read %s", path);
    message bytes = {0};
    lp_reader *reader = NULL;
    lp_error err;
    bool ok = message_append_file(&bytes, path, path, why) &&
              (lp_reader_open(call->ctx, path, NULL, &reader, &err) == LP_OK ||
               fail(why, PROBLEM_INVALID, "--like: %s", err.message));
    lp_reader_close(reader);
    message_clear(&bytes);
    return ok && settings_add(v->settings, "like", v->offered.like_name, why);
}

static bool read_settings(server *v, const cli_call *call, problem *why) {
    return (((v->settings = json_object()) && (v->offered.recipes = recipes_find())) ||
            fail_memory(why)) &&
           offer_like(v, call, why) && settings_of_call(v->settings, call, why) &&
           attachments_validate(&v->offered, v->settings, why) &&
           settings_imply_repair(v->settings, why);
}

static bool read_options(service *s, const cli_call *call, problem *why) {
    const char *watched = cli_value(call, "watch");
    store_limits *limits = &s->limits;
    return size_option(call, "quota", "20G", &limits->quota, why) &&
           size_option(call, "max-upload", "4G", &limits->max_upload, why) &&
           time_option(call, "keep", "7d", 0.1, &limits->keep, why) &&
           time_option(call, "job-timeout", "5m", 0.1, &limits->job_timeout, why) &&
           time_option(call, "settle", "5s", 0.1, &s->watch.settle, why) &&
           time_option(call, "redeliver", "10s", 1, &s->server.dispatcher.redeliver_after, why) &&
           read_settings(&s->server, call, why) && access_init(&s->server.access, call, why) &&
           (!watched || find_watched(&s->watch, watched, why)) && find_destinations(s, call, why);
}

static bool open_data(service *s, const char *path, problem *why) {
    problem inner;
    if (!make_folders(path, 0700) || chdir(path) != 0)
        return fail_system(why, "cannot keep data in %s", path);
    s->store_opened = true;
    if (!store_open(&s->server.store, &s->limits, &inner))
        return fail(why, PROBLEM_INTERNAL, "%s: %s", path, inner.message);
    const char *const folders[][2] = {
        {"watch", s->watch.path}, {"ready", s->folders.ready}, {"held", s->folders.held}};
    for (size_t i = 0; i < COUNT(folders); i++)
        if (folders[i][1] && is_same_file(folders[i][1], "files"))
            return fail(why, PROBLEM_INVALID, "--%s names the server's own files", folders[i][0]);
    return true;
}

static bool start_work(service *s, bool remote, problem *why) {
    server *v = &s->server;
    s->queue = (local_queue){&v->store, &v->offered, .pages_only = remote};
    v->dispatcher.store = remote ? &v->store : NULL;
    v->dispatcher.offered = &v->offered;
    s->watch.store = s->folders.store = &v->store;
    s->watch.settings = v->settings;
    return runner_pool_start(v->pool, local_work, &s->queue, why) &&
           (!remote || dispatcher_start(&v->dispatcher, why)) &&
           (!s->folders.ready ||
            (s->delivering = start_thread(&s->deliverer, deliver_results, &s->folders, why))) &&
           (!s->watch.path ||
            (s->watching = start_thread(&s->watcher, watch_folder, &s->watch, why)));
}

/* Paths of the command line are all used before the data folder becomes the working directory. */
static bool start(service *s, const cli_call *call, uint32_t engines, problem *why) {
    server *v = &s->server;
    bool remote = cli_value(call, "nats") != NULL;
    if (!catch_stop_signals(why) || !read_options(s, call, why) ||
        !views_init(&v->views, call, s->views ? s->views : USUAL_VIEWS, v->offered.recipes, why) ||
        !(v->pool = runner_pool_create(call, remote && !engines ? 1 : engines, why)))
        return false;
    listener door;
    if (!access_listen(&v->access, option(call, "listen", "127.0.0.1:8080"), &door, why))
        return false;
    if ((remote && !broker_open(&v->dispatcher.broker, call, why)) ||
        !open_data(s, option(call, "data", "layerpipe-data"), why) || !start_work(s, remote, why)) {
        close(door.socket);
        return false;
    }
    if (!http_start(v, door.socket, why))
        return false;
    printf("Listening on %s\n", door.url);
    fflush(stdout);
    return true;
}

/* Running tasks are not waited for: they are in the store, and run again at the next start. */
static void stop(service *s) {
    server *v = &s->server;
    request_stop();
    if (s->store_opened)
        store_wake_all(&v->store);
    http_stop(v);
    views_destroy(&v->views);
    if (s->watching)
        pthread_join(s->watcher, NULL);
    if (s->delivering)
        pthread_join(s->deliverer, NULL);
    runner_pool_destroy(v->pool);
    dispatcher_stop(&v->dispatcher);
    if (s->store_opened)
        store_close(&v->store);
    json_decref(v->settings);
    json_decref(v->offered.recipes);
    free(v->offered.like);
    free(s->watch.path);
    free(s->folders.ready);
    free(s->folders.held);
}

int run_serve(const cli_call *call) {
    service s = {0};
    uint32_t engines;
    if (!cli_parse_count(call, "engines", &engines) || !cli_parse_count(call, "views", &s.views) ||
        !cli_parse_count(call, "max-queue", &s.limits.max_queue) ||
        cli_parse_fail_on(call, &s.folders.fail_on) != EXIT_DONE)
        return EXIT_USAGE;
    s.limits.max_queue = s.limits.max_queue ? s.limits.max_queue : 10000;
    problem why;
    bool started = start(&s, call, engines, &why);
    for (bool serving = started; serving;
         serving = sleep_unless_stopped(fmin(TIDY_SECONDS, s.limits.keep / 2))) {
        store_tidy(&s.server.store);
        views_tidy(&s.server.views);
    }
    stop(&s);
    return !started                                     ? exit_status(&why)
           : s.server.dispatcher.broker.closed_for_good ? EXIT_FAILED
                                                        : EXIT_DONE;
}
