/* The recipes that a server offers: those that `layerpipe edit` knows by name there. */
#pragma once

#include "cli/service/common/message.h"

/* An object of each recipe's absolute path, by name. Call it before the working directory changes.
 */
json_t *recipes_find(void);

/* An array of each one's `name`, `summary`, and the `params` that a client may set. */
json_t *recipes_describe(json_t *offered);

/* Checks a job's `recipe` and its variables. One that can name a file is refused. */
bool recipe_validate(const json_t *offered, json_t *settings, problem *why);

/* Says that the server does not offer it, and returns false. */
bool fail_unknown_recipe(const char *name, problem *why);

/* Adds the recipe at `path` to `job`, with the variables in `settings`. */
lp_status recipe_add_step(lp_job *job, const char *path, json_t *settings, lp_error *err);
