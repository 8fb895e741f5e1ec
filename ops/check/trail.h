/* What a first pass remembers for a second: which regions of each level belong to which finding.
 *
 * A region is noted under a token before anyone knows what it will become. Tokens are joined as
 * parts merge, and marked when a finding is final. Regions that are bonded to the plate or open to
 * the outside are never noted, so an ordinary stack leaves a few bytes a layer. */
#pragma once

#include "engine/base/buffer.h"

typedef struct {
    uint32_t region, token;
} lp_trail_entry;

typedef struct {
    LP_ARRAY(uint32_t) tokens;
    LP_ARRAY(lp_trail_entry) notes;
    LP_ARRAY(size_t) level_ends;
} lp_trail;

void lp_trail_init(lp_trail *trail, lp_pool *pool);
void lp_trail_release(lp_trail *trail);

lp_status lp_trail_token(lp_trail *trail, uint32_t *token, lp_error *err);
uint32_t lp_trail_join(lp_trail *trail, uint32_t a, uint32_t b);    /* returns their common token */
void lp_trail_mark(lp_trail *trail, uint32_t token, uint32_t mark); /* the first mark stands */

/* Notes belong to the level after the last that was closed. */
lp_status lp_trail_note(lp_trail *trail, uint32_t region, uint32_t token, lp_error *err);
lp_status lp_trail_close_level(lp_trail *trail, lp_error *err);

/* After the last level. The trail may then be read, by any number of threads. */
void lp_trail_settle(lp_trail *trail);

/* Gives each of a level's `count` regions its mark, or 0. Returns whether any has one. */
bool lp_trail_read(const lp_trail *trail, uint32_t level, uint32_t *marks, uint32_t count);
