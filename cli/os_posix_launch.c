#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "launch.h"

int cli_launch(const cli_call *call, const char *program, const char *needs) {
    char folder[PATH_MAX], path[PATH_MAX + 32];
    const char *slash = cli_program_folder(folder, sizeof folder) ? "/" : "";
    snprintf(path, sizeof path, "%s%s%s", folder, slash, program);
    execvp(path, call->argv);
    bool is_missing = errno == ENOENT;
    lp_error err = {.status = LP_ERR_IO};
    snprintf(err.message, sizeof err.message, "cannot start %.800s: %s%s%s", path, strerror(errno),
             is_missing ? "; to be built, it needs " : "", is_missing ? needs : "");
    return cli_error(&err);
}
