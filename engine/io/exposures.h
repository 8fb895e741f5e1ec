/* A level as it is judged: the maximum of its exposures. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/levels.h"

/* Any thread. `scratch` is as for lp_reader_decode(). */
lp_status lp_level_decode(const lp_reader *reader, const lp_level *level, lp_buffer *scratch,
                          lp_buffer *out, lp_error *err);
