/* The recipes that can be named as steps: job files in a few folders. */
#pragma once

#include "cli.h"

/* An object of each recipe's path, by name. The folders are $LAYERPIPE_RECIPES, the user's own, and
 * the installation's; the first that has a name gives it. NULL: out of memory. */
json_t *cli_recipe_paths(void);

/* An array of what lp_recipe_describe() says of each. One that cannot be read is warned of. */
json_t *cli_describe_recipes(void);
