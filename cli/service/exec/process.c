#include "cli/service/exec/process.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXTRA_DESCRIPTOR = 3, NICER_BY = 5 };

/* Through /proc/self/exe a child is this very program, even after an upgrade has replaced it. */
static int spawn(const char *role, int control, int extra, pid_t *process) {
    char *arguments[] = {"layerpipe-service", (char *)role, NULL};
    posix_spawn_file_actions_t actions;
    int code = posix_spawn_file_actions_init(&actions);
    if (code != 0)
        return code;
    code = posix_spawn_file_actions_adddup2(&actions, control, STDIN_FILENO);
    if (code == 0 && extra >= 0)
        code = posix_spawn_file_actions_adddup2(&actions, extra, EXTRA_DESCRIPTOR);
    if (code == 0) /* libnats does not mark its socket close-on-exec */
        code = posix_spawn_file_actions_addclosefrom_np(&actions, EXTRA_DESCRIPTOR + (extra >= 0));
    if (code == 0)
        code = posix_spawn(process, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

bool process_start(const char *role, int extra, pid_t *process, int *control) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    int code = spawn(role, ends[1], extra, process);
    close(ends[1]);
    *control = ends[0];
    if (code == 0)
        return true;
    close(ends[0]);
    *process = 0;
    errno = code;
    return false;
}

int process_end(pid_t process, int control) {
    int status = 0;
    kill(process, SIGKILL);
    while (waitpid(process, &status, 0) < 0 && errno == EINTR)
        continue;
    close(control);
    return status;
}

void process_settle(const char *title) {
    /* A stop that is sent to the whole process group is the parent's to carry out. */
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    prctl(PR_SET_NAME, title);
    /* Busy engines have several threads for every core. An upload has one, and must not wait behind
     * them all, or the next files would still be on their way when these are done. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICER_BY);
}

json_t *process_read_setup(lp_context_params *params) {
    message setup;
    bool ok = message_receive(STDIN_FILENO, &setup, NULL) && setup.size == sizeof *params;
    json_t *head = ok ? json_incref(setup.head) : NULL;
    if (ok)
        memcpy(params, setup.body, sizeof *params);
    else
        log_line("this process is started by `layerpipe serve` or `layerpipe worker`");
    message_clear(&setup);
    params->on_warning = NULL; /* the parent's */
    params->user = NULL;
    return head;
}
