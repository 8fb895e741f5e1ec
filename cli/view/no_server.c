#include "cli/view/command.h"

int run_view(const cli_call *call) {
    (void)call;
    return cli_usage_error("this build has no viewer, which needs libmicrohttpd");
}
