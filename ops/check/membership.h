/* What a first pass remembers for a second: which regions of each level belong to which finding.
 *
 * A region is added to a group before anyone knows what it will become. Groups are joined as
 * clusters merge, and marked when a finding is final. Regions that are bonded to the plate or open
 * to the outside are never added, so an ordinary stack leaves a few bytes a layer. */
#pragma once

#include "engine/base/buffer.h"

typedef struct {
    uint32_t region, group;
} lp_membership_entry;

typedef struct {
    LP_ARRAY(uint32_t) groups;
    LP_ARRAY(lp_membership_entry) members;
    LP_ARRAY(size_t) level_ends;
} lp_membership;

void lp_membership_init(lp_membership *membership, lp_pool *pool);
void lp_membership_release(lp_membership *membership);

lp_status lp_membership_add_group(lp_membership *membership, uint32_t *group, lp_error *err);
uint32_t lp_membership_join(lp_membership *membership, uint32_t a,
                            uint32_t b); /* returns their common group */
void lp_membership_mark(lp_membership *membership, uint32_t group,
                        uint32_t mark); /* the first mark stands */

/* Regions belong to the level after the last that was closed. */
lp_status lp_membership_add(lp_membership *membership, uint32_t region, uint32_t group,
                            lp_error *err);
lp_status lp_membership_close_level(lp_membership *membership, lp_error *err);

/* After the last level. The membership may then be read, by any number of threads. */
void lp_membership_settle(lp_membership *membership);

/* Gives each of a level's `count` regions its mark, or 0. Returns whether any has one. */
bool lp_membership_read(const lp_membership *membership, uint32_t level, uint32_t *marks,
                        uint32_t count);
