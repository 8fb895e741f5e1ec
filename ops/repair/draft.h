/* A draft is the stack as it would be with some changes, behind the face of a reader, so that it
 * can be checked like any file. Spans and changes count the source's layers, even where the draft
 * has dropped some. */
#pragma once

#include "engine/codec.h"
#include "engine/layer/levels.h"
#include "ops/repair/patch.h"

typedef struct {
    lp_reader reader;
    const lp_reader *source;
    lp_levels levels; /* its own */
    lp_buffer spans;  /* the patch; its owner fills it */
    uint32_t *origin; /* for each of its layers, the source's */
} lp_draft;

/* `dropped` has an entry for each of the source's layers, or is NULL. Messages call the draft
 * `name`, which is borrowed. Close it even if this fails. */
lp_status lp_draft_open(const lp_reader *source, const char *name, const bool *dropped,
                        lp_draft **out, lp_error *err);
void lp_draft_close(lp_draft *draft);

/* Changes the settings of the layers that are not `dropped`, as if the others had never been
 * there. They keep their places in `stack`. */
lp_status lp_close_gaps(lp_stack *stack, const bool *dropped, lp_error *err);
