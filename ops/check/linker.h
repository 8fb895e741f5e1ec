/* Links the regions of each level to those below, from the plate up, into clusters: what is
 * connected among the levels seen so far. linker.c explains how. */
#pragma once

#include "engine/layer/regions.h"
#include "ops/check/membership.h"

/* Cluster numbers with a meaning of their own. Loose clusters count from 1. */
#define LP_ANCHORED 0U
#define LP_NO_CLUSTER UINT32_MAX

typedef enum { LP_ROLE_LOOSE, LP_ROLE_ANCHOR, LP_ROLE_IGNORED } lp_role;

typedef struct {
    uint64_t voxels, volume; /* `volume` is in pixels times ticks */
    uint32_t first_level, last_level;
    uint32_t area, peak_area, peak_level; /* `area` is that in the last level */
    uint16_t point[2], peak_point[2]; /* the middle of its largest region in each of those levels */
    uint32_t point_area;              /* of the region that holds `point` */
    uint16_t left, top, right, bottom;
    uint32_t group;    /* in the linker's `membership` */
    uint32_t deferred; /* see lp_linker_defer() */
    bool solid;
    bool carries; /* lp_linker_meet() found it to lie under something not itself anchored */

    /* The caller sets these. Where clusters merge, flags are joined, the greater `sealed_levels` is
     * kept, and `outer` is that of either. */
    bool has_black, is_walled;
    uint32_t sealed_levels; /* wide void: up to which level the plain void around it was loose */
    uint32_t outer;         /* wide void: the plain cluster around it in the last level */
} lp_cluster;

/* A level's regions, each with its lp_region_middle_x(). */
typedef struct {
    const lp_regions *regions;
    const uint16_t *middles;
} lp_level_regions;

/* For gathering regions into a cluster without a linker, from the plate up. */
lp_cluster lp_cluster_start(uint32_t level);
void lp_cluster_add(lp_cluster *cluster, lp_level_regions from, uint32_t index, uint32_t level,
                    uint32_t thickness);

typedef struct {
    uint32_t grow[2];          /* measure each region as if dilated by a box of these radii */
    lp_membership *membership; /* or NULL */

    lp_cluster *clusters; /* with an unused record for LP_ANCHORED */
    uint32_t count;
    uint32_t *cluster_of; /* for each region of the latest level */

    bool has_met; /* between the two steps */
    const uint32_t *leaders;
    uint32_t level_count, free_slot, new_count;
    lp_buffer cluster_store, cluster_of_store[2], fates, deferred;
    LP_ARRAY(uint32_t) parents;
} lp_linker;

void lp_linker_init(lp_linker *linker, lp_membership *membership, lp_pool *pool);
void lp_linker_release(lp_linker *linker);

/* A level is added in two steps, between which `clusters` are still those of the level below, and
 * lp_linker_fate() tells what becomes of each. `roles` holds an lp_role for each region.
 * `leaders` may be NULL; otherwise it names, for each loose region, the first of the regions that
 * count as one with it. It must last until lp_linker_advance() returns. */
lp_status lp_linker_meet(lp_linker *linker, const lp_regions *regions, const uint8_t *roles,
                         const uint32_t *leaders, lp_error *err);
lp_status lp_linker_advance(lp_linker *linker, lp_level_regions level, uint32_t thickness,
                            lp_error *err);

typedef enum { LP_CLUSTER_CLOSES, LP_CLUSTER_ANCHORS, LP_CLUSTER_GOES_ON } lp_fate;

static inline lp_fate lp_linker_fate(const lp_linker *linker, uint32_t cluster) {
    return (lp_fate)linker->fates.data[cluster];
}

/* Keeps a copy of a cluster with another, to be judged when that one ends. Where clusters merge,
 * the copies of the one that began lower come first. lp_linker_take_deferred() takes the first. */
lp_status lp_linker_defer(lp_linker *linker, lp_cluster *cluster, const lp_cluster *copy,
                          lp_error *err);
bool lp_linker_take_deferred(lp_linker *linker, lp_cluster *cluster, lp_cluster *copy);
