/* Links the regions of each level to those below, from the plate up, into parts: what is connected
 * among the levels seen so far. Only parts that reach the latest level are kept.
 *
 * All that is anchored (solid to the plate, void to the outside) stays so, and is of no further
 * interest. It is therefore one part without a record, and most regions cost next to nothing. */
#pragma once

#include "engine/layer/regions.h"
#include "ops/check/trail.h"

/* Part numbers with a meaning of their own. Loose parts count from 1. */
#define LP_ANCHORED 0U
#define LP_NO_PART UINT32_MAX

typedef enum { LP_ROLE_LOOSE, LP_ROLE_ANCHOR, LP_ROLE_IGNORED } lp_role;

typedef struct {
    uint64_t voxels, volume; /* `volume` is in pixels times ticks */
    uint32_t first_level, last_level;
    uint32_t area, peak_area, peak_level; /* `area` is that in the last level */
    uint16_t point[2], peak_point[2]; /* the middle of its largest region in each of those levels */
    uint32_t point_area;              /* of the region that holds `point` */
    uint16_t left, top, right, bottom;
    uint32_t token;  /* on the trail */
    uint32_t riders; /* see lp_linker_attach() */
    bool solid;
    bool carries; /* lp_linker_meet() found it to lie under something not itself anchored */

    /* The linker only keeps these through merges. */
    bool has_black, is_walled;
    uint32_t sealed_levels; /* the greatest stands */
    uint32_t host;          /* either stands */
} lp_part;

/* A level's regions, each with its lp_region_middle_x(). */
typedef struct {
    const lp_regions *regions;
    const uint16_t *middles;
} lp_level_regions;

/* For gathering regions into a part without a linker, from the plate up. */
lp_part lp_part_start(uint32_t level);
void lp_part_add(lp_part *part, lp_level_regions from, uint32_t index, uint32_t level,
                 uint32_t thickness);

typedef struct {
    uint32_t grow[2]; /* measure each region as if dilated by a box of these radii */
    lp_trail *trail;  /* or NULL */

    lp_part *parts; /* with an unused record for LP_ANCHORED */
    uint32_t count;
    uint32_t *part_of; /* for each region of the latest level */

    const uint32_t *leaders;
    uint32_t steps, free_rider, newborn;
    lp_buffer part_store, part_of_store[2], fates, riders;
    LP_ARRAY(uint32_t) parents;
} lp_linker;

void lp_linker_init(lp_linker *linker, lp_trail *trail, lp_pool *pool);
void lp_linker_release(lp_linker *linker);

/* A level is added in two steps, between which `parts` still stand as in the level below, and
 * lp_linker_fate() tells what becomes of each. `roles` holds an lp_role for each region.
 * `leaders` may be NULL; otherwise it names, for each loose region, the first of the regions that
 * count as one with it. It must last until lp_linker_advance() returns. */
lp_status lp_linker_meet(lp_linker *linker, const lp_regions *regions, const uint8_t *roles,
                         const uint32_t *leaders, lp_error *err);
lp_status lp_linker_advance(lp_linker *linker, lp_level_regions level, uint32_t thickness,
                            lp_error *err);

typedef enum { LP_PART_CLOSES, LP_PART_ANCHORS, LP_PART_GOES_ON } lp_fate;

static inline lp_fate lp_linker_fate(const lp_linker *linker, uint32_t part) {
    return (lp_fate)linker->fates.data[part];
}

/* A part carries riders: copies of parts, whose judgement waits for its own. Where parts merge, the
 * riders of the one that began lower come first. lp_linker_detach() takes off the first. */
lp_status lp_linker_attach(lp_linker *linker, lp_part *part, const lp_part *rider, lp_error *err);
bool lp_linker_detach(lp_linker *linker, lp_part *part, lp_part *rider);
