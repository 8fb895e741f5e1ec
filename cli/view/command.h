/* `layerpipe view`. Both programs have the command (command.c): in layerpipe it starts
 * layerpipe-view (launch.c), and there it does the work (server.c). */
#pragma once

#include "cli/cli.h"

extern const cli_command cli_view_command;

int run_view(const cli_call *call);
