/* What an edit changed, for a person to read. */
#pragma once

#include "cli.h"

/* One of the `edits` of a run's report; nothing for NULL. */
void cli_print_edits(const json_t *edits);

/* Such as "2 h 05 min". */
void cli_print_duration(double seconds);

/* Each print setting's key in JSON, and its label. It ends with an empty row. */
extern const char *const cli_setting_labels[][2];
