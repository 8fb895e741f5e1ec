/* Keeping the layers that a job has made, so that they can be read again in any order. Those that
 * it has changed wait in a temporary file, as LZ4. */
#pragma once

#include "engine/op.h"

/* `reader` lasts as long as the plan, and may be read once `done` has finished. */
typedef struct {
    const lp_reader *reader;
    lp_ref done; /* an ordered task, or task 0 if `reader` is just the input */
} lp_kept;

/* Adds the tasks that keep `from`, unless the input serves. */
lp_status lp_build_keep(const lp_build *build, lp_ref from, lp_kept *out);

/* The layers of `from` for a later pass, which then need not make them again. */
lp_status lp_build_read_kept(const lp_build *build, lp_ref from, lp_kept kept, lp_ref *out);
