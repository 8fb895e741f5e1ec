/* The recipes that a server offers: those that `layerpipe edit` knows by name there. A task carries
 * its recipe along, with the files beside it that it names, so a worker needs no copy. */
#pragma once

#include "cli/service/common/message.h"

/* An object of each recipe's absolute path, by name. Call it before the working directory changes.
 */
json_t *recipes_find(void);

/* An array of each one's `name`, `summary`, and the `params` that a client may set. */
json_t *recipes_describe(json_t *offered);

/* Checks a job's `recipe` and its variables. One that can name a file is refused. */
bool recipe_validate(const json_t *offered, json_t *settings, problem *why);

/* If the task is a repair with a recipe, makes the files its body, one after another, and lists
 * their sizes by name in `recipe_files`. The recipe itself is the first. */
bool recipe_pack(const json_t *offered, message *task, problem *why);

/* In an engine: writes those files into `folder`, and adds the recipe to `job` as a step. */
lp_status recipe_unpack(const message *task, json_t *settings, const char *folder, lp_job *job,
                        lp_error *err);
