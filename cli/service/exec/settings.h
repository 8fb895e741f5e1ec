/* A job's settings: a JSON object of texts.
 *
 * - `pixel-size`, `layer-height` and `ignore-checksums` are for the reader.
 * - `recipe`, its variables as `recipe.NAME`, and `target` or `like` with `mirror` and
 *   `resample`, are the steps that come before a repair.
 * - `repair` says whether a repair follows the check unasked.
 * - All others are parameters of the `check` operation, or those that the `repair` operation adds.
 *   Which is which comes from the operations' own descriptions. */
#pragma once

#include "cli/service/common/common.h"

#define RECIPE_VARIABLE "recipe."

enum { MOST_SETTINGS = 128, MOST_SETTING_BYTES = 128, MOST_PLACES_BYTES = 16 << 10 };

/* `check` points into `pairs`, and those into the JSON that was read. */
typedef struct {
    lp_reader_params reader;
    lp_check_params check;
    lp_check_setting pairs[MOST_SETTINGS + 1]; /* one more, for the target as the printer */
} job_settings;

/* A list of places that is given again grows, as on the command line. */
bool settings_add(json_t *settings, const char *name, const char *value, problem *why);

/* Adds the `defaults` that `settings` leave open. One that only a repair takes is removed by giving
 * it empty. */
bool settings_inherit(json_t *settings, json_t *defaults, problem *why);

/* Sets `repair` to "true" if it is not given and some setting is of use only to a repair. */
bool settings_imply_repair(json_t *settings, problem *why);

/* Takes what the reader and the check use, and `for_repair` also what the repair operation adds. */
bool settings_read(json_t *settings, bool for_repair, job_settings *read, problem *why);

/* All but those that choose the server's files, which are for attachments_validate(). */
bool settings_validate(json_t *settings, problem *why);

/* Adds those of the command line, but for --like, which is a path there. */
bool settings_of_call(json_t *settings, const cli_call *call, problem *why);

/* The descriptions of the repair operation's parameters; those of a check too have `check` true. */
json_t *settings_describe(void);

/* Whether the repaired file is for another printer: there is a `target` or a `like`. */
bool settings_convert(const json_t *settings);

bool is_recipe_variable(const char *name);
