/* A job's settings: a JSON object of texts. `pixel-size`, `layer-height` and `ignore-checksums` are
 * for the reader, and all others are parameters of the `check` operation. */
#pragma once

#include "cli/service/common/common.h"

enum { MOST_SETTINGS = 64, MOST_SETTING_BYTES = 128 };

/* `check` points into `pairs`, and those into the JSON that was read. */
typedef struct {
    lp_reader_params reader;
    lp_check_params check;
    lp_check_setting pairs[MOST_SETTINGS];
} job_settings;

bool settings_add(json_t *settings, const char *name, const char *value, problem *why);
bool settings_read(json_t *settings, job_settings *read, problem *why);
bool settings_validate(json_t *settings, problem *why);

/* Adds those of the command line. */
bool settings_of_call(json_t *settings, const cli_call *call, problem *why);
