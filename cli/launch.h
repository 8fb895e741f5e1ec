/* Loading the servers' libraries would slow every other command, so each server is a program of its
 * own, which lies beside this one. */
#pragma once

#include "cli.h"

/* Becomes `program`, with the same command line. It returns only on failure, with an exit status.
 * `needs` names the libraries without which that program is not built. */
int cli_launch(const cli_call *call, const char *program, const char *needs);
