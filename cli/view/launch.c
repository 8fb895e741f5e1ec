#include "cli/launch.h"
#include "cli/view/command.h"

int run_view(const cli_call *call) {
    return cli_launch(call, "layerpipe-view", "libmicrohttpd");
}
