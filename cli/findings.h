/* A check's results, for a person and as an exit status. `results` is a report of lp_check(), or a
 * detection node's results. */
#pragma once

#include "cli.h"

/* Unless all are asked for, so many findings of one kind and severity are shown, so that no kind
 * crowds out another. If there are more, a line that counts the rest takes the place of the last.
 */
enum { CLI_MOST_LISTED = 6 };

/* The ending of a noun for so many. */
const char *cli_plural(long long count);

/* Two columns: the layers of a finding or a change, and its position if it `has_point`. Returns
 * their width. */
int cli_print_place(const json_t *finding, bool has_point);

/* The line over those columns. It says whether the mirroring is known. */
void cli_print_place_heading(const json_t *results);

/* Ends the line that names the file: ": FIX BEFORE PRINTING (2 errors, 1 warning)". */
void cli_print_verdict(const json_t *results);

/* The worst findings, or `all` that are listed; a sum of the rest; what to do. */
void cli_print_findings(const json_t *results, const char *indent, bool all);

/* Reads --fail-on as the mildest severity that fails, or a greater number for "never". Returns an
 * exit status. */
int cli_parse_fail_on(const cli_call *call, int *severity);

/* EXIT_FINDINGS if there are findings of that severity or worse, or the check was not complete. */
int cli_totals_status(const lp_check_totals *totals, int fail_on);
