/* Loading the service's libraries would slow every other command, so it is a program of its own,
 * which lies beside this one. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli/service/commands.h"

static int launch(const cli_call *call) {
    char folder[PATH_MAX], path[PATH_MAX + 32];
    const char *slash = cli_program_folder(folder, sizeof folder) ? "/" : "";
    snprintf(path, sizeof path, "%s%slayerpipe-service", folder, slash);
    execvp(path, call->argv);
    lp_error err = {.status = LP_ERR_IO};
    snprintf(err.message, sizeof err.message, "cannot start %.800s: %s%s", path, strerror(errno),
             errno == ENOENT ? "; it is built when libmicrohttpd, SQLite and libnats are found"
                             : "");
    return cli_error(&err);
}

int run_serve(const cli_call *call) {
    return launch(call);
}

int run_worker(const cli_call *call) {
    return launch(call);
}
