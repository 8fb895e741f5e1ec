#include "cli/launch.h"
#include "cli/service/commands.h"

int run_serve(const cli_call *call) {
    return cli_launch(call, "layerpipe-service", "libmicrohttpd, SQLite and libnats");
}

int run_worker(const cli_call *call) {
    return run_serve(call);
}
