/* A repair's results for a person. `results` is a report of lp_repair(), or a repair node's. */
#pragma once

#include "cli.h"

/* Ends the line that names the file: ": 3 changes (120 pixels in 14 layers)". */
void cli_print_change_count(const json_t *results);

/* The largest changes, or `all` that are listed, and what was left alone. */
void cli_print_change_lists(const json_t *results, const char *indent, bool all);

/* The same, and then the findings that remain. */
void cli_print_changes(const json_t *results, const char *indent, bool all);
