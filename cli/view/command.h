/* `layerpipe view`. server.c runs it, or no_server.c in a build without libmicrohttpd. */
#pragma once

#include "cli/cli.h"

int run_view(const cli_call *call);
