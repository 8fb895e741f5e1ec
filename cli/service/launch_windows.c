/* What takes the place of launch.c on Windows, which has no service. */
#include "cli/service/commands.h"

int run_serve(const cli_call *call) {
    return cli_usage_error("`%s` is for Linux; on Windows, run the Linux build under WSL2",
                           call->argv[1]);
}

int run_worker(const cli_call *call) {
    return run_serve(call);
}
