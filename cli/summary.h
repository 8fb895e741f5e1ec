/* A run's report, for a person. */
#pragma once

#include "cli.h"

void cli_print_plan(const json_t *report);

/* `with_nodes`: also sum up each node's results, because no report holds them. */
void cli_print_run(const json_t *report, bool with_nodes, bool with_edits);
