/* Keeping the layers that a job has made, so that they can be read again in any order. Those that
 * the input cannot give again wait in a temporary file, as LZ4. "The input" is that of the phase.
 */
#pragma once

#include "engine/op.h"

/* `reader` lasts as long as the plan, and may be read once `done` has finished. */
typedef struct {
    const lp_reader *reader;
    lp_ref done; /* an ordered task, or task 0 if `reader` is just the input */
} lp_kept;

/* For a later phase. A layer that equals the input's has its origin there, so a writer copies it.
 */
lp_status lp_build_keep(const lp_build *build, lp_ref from, lp_kept *out);

/* For a later pass, which takes the layers from `again` and so need not make them anew. If `from`
 * descends through first inputs from an earlier call's `again`, only what differs from that is
 * kept. */
lp_status lp_build_keep_for_pass(const lp_build *build, lp_ref from, lp_kept *out, lp_ref *again);
