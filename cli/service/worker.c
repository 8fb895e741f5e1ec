/* layerpipe worker */
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/service/commands.h"
#include "cli/service/remote/worker_task.h"

enum { MOST_WORKERS_A_MACHINE = 256, FETCH_MS = 500 };

/* Binds to the server's consumer, and never makes one: libnats would delete it on leaving. */
static natsSubscription *subscribe(const broker *b, problem *why) {
    jsSubOptions options;
    jsSubOptions_Init(&options);
    options.Stream = b->queue;
    options.Consumer = BROKER_CONSUMER;
    natsSubscription *entries = NULL;
    natsStatus s =
        js_PullSubscribe(&entries, b->jetstream, path_of("%s" BROKER_ENTRIES "*", b->queue).text,
                         BROKER_CONSUMER, NULL, &options, NULL);
    if (s != NATS_OK)
        fail_nats(why, s, "waiting for a server to set up the work queue");
    return entries;
}

/* One entry at a time, so that none waits here while another worker is idle. */
static bool fetch_and_run(worker *w, runner *r, natsSubscription *entries, problem *why) {
    natsMsgList list = {0};
    natsStatus s = natsSubscription_Fetch(&list, entries, 1, FETCH_MS, NULL);
    bool ok = s == NATS_OK || s == NATS_TIMEOUT || fail_nats(why, s, "cannot fetch work");
    if (list.Count > 0)
        ok = worker_task_run(w, r, list.Msgs[0], why);
    natsMsgList_Destroy(&list);
    return ok;
}

static void work(runner *r, void *user) {
    worker *w = user;
    natsSubscription *entries = NULL;
    problem why, last = {0};
    while (!stopping()) {
        if (!broker_connected(&w->broker)) {
            sleep_unless_stopped(0.1);
        } else if ((entries || (entries = subscribe(&w->broker, &why))) &&
                   fetch_and_run(w, r, entries, &why)) {
            *last.message = '\0';
        } else {
            log_once(&last, &why);
            sleep_unless_stopped(0.5);
        }
    }
    natsSubscription_Destroy(entries);
}

static void remove_old_tasks(void) {
    DIR *entries = opendir(".");
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        if (strncmp(entry->d_name, "task-", strlen("task-")) == 0)
            remove_tree(entry->d_name);
    if (entries)
        closedir(entries);
}

/* Moves into the first numbered folder that is ours and that no living worker has locked, so what
 * a killed worker leaves is cleared by the next. Returns the lock, or -1. */
static int enter_scratch(const char *parent, problem *why) {
    if (chdir(parent) != 0) {
        fail_system(why, "cannot work in %s", parent);
        return -1;
    }
    for (int number = 0; number < MOST_WORKERS_A_MACHINE; number++) {
        short_path name = path_of("layerpipe-worker-%d", number);
        if (!make_folder(name.text))
            break;
        struct stat about;
        int fd = open(name.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (fstat(fd, &about) == 0 && about.st_uid == geteuid() && !(about.st_mode & 077) &&
            flock(fd, LOCK_EX | LOCK_NB) == 0 && fchdir(fd) == 0) {
            remove_old_tasks();
            return fd;
        }
        close(fd);
    }
    fail_system(why, "cannot make a folder in %s", parent);
    return -1;
}

static const char *scratch_of(const cli_call *call) {
    const char *path = cli_value(call, "scratch") ? cli_value(call, "scratch") : getenv("TMPDIR");
    return path && *path ? path : "/var/tmp";
}

int run_worker(const cli_call *call) {
    uint32_t engines;
    if (!cli_parse_count(call, "engines", &engines))
        return EXIT_USAGE;
    if (!cli_value(call, "nats"))
        return cli_usage_error("a worker needs --nats URL");
    for (int i = 0; i < call->setting_count; i++)
        if (cli_is_reader_option(call->settings[i].name))
            return cli_usage_error("a worker takes its settings from the server; give them there");
    worker w = {0};
    const char *url = cli_value(call, "server");
    if (url && !address_of_url(url, &w.server))
        return cli_usage_error("--server takes a URL such as http://front:8080, not '%s'", url);
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, sizeof machine - 1);
    snprintf(w.name, sizeof w.name, "%s:%d", machine, (int)getpid());

    problem why;
    runner_pool *pool = NULL;
    int scratch = -1;
    bool started = catch_stop_signals(&why) && (pool = runner_pool_create(call, engines, &why)) &&
                   broker_open(&w.broker, call, &why) &&
                   (scratch = enter_scratch(scratch_of(call), &why)) >= 0 &&
                   runner_pool_start(pool, work, &w, &why);
    if (started) {
        printf("Working as %s, with %u engines\n", w.name, runner_pool_size(pool));
        fflush(stdout);
    }
    while (started && sleep_unless_stopped(60))
        continue;
    request_stop();
    runner_pool_destroy(pool);
    broker_close(&w.broker);
    if (scratch >= 0)
        close(scratch);
    return !started ? exit_status(&why) : w.broker.closed_for_good ? EXIT_FAILED : EXIT_DONE;
}
