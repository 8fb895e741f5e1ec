/* The steps that would mend one finding, and leave the others as they are. */
#pragma once

#include <jansson.h>

#include "engine/base/error.h"

/* Gives each of a report's `findings` that can be mended its `fixes`, the best first. `settings`
 * are those that its check had beyond the view's, or NULL. */
lp_status lp_add_fixes(const json_t *findings, json_t *settings, lp_error *err);
