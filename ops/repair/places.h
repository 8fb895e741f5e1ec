/* Settings that list places on the model, in `model_mm`: "1.5,-2,10; 4,0,3". */
#pragma once

#include "engine/base/error.h"

/* Reads the next place, and moves `*rest` past it. False at the end, or at a fault. */
bool lp_next_place(const char **rest, double mm[3]);

/* Fails unless all of `text` is places. The message names `setting`. */
lp_status lp_places_validate(const char *setting, const char *text, lp_error *err);
