/* Connects regions in 3D, one level at a time.
 *
 * The problem. Islands, traps and cups are defined by what is connected among the layers printed so
 * far. Labelling the whole stack for each layer would take time and memory for every voxel.
 *
 * The method is Hoshen and Kopelman's, on regions in place of cells. A cluster that does not reach
 * the latest level can never grow again, so only those that do are kept, each as one record of
 * sums. A level is added in two steps:
 *
 * 1. lp_linker_meet() runs a union-find over the old clusters. A new region unites all that it
 *    overlaps. Each old cluster then has a fate: it closes if no region overlaps it, anchors if it
 *    is united with cluster 0, and otherwise goes on. The caller judges those that end, whose
 *    records are still untouched.
 * 2. lp_linker_advance() drops them, merges the united records in place, starts a cluster for each
 *    region that overlaps none, and adds the level's regions to the sums.
 *
 * All that is anchored (solid to the plate, void to the outside) stays so, and is of no further
 * interest. It is the one cluster 0, which has no record, so most regions cost next to nothing.
 *
 * Invariants, which debug builds assert:
 * - The two steps alternate.
 * - A cluster's parent never has a higher number. So cluster 0 stays a root, one pass upward
 *   flattens the forest, and merging in place overwrites no record that is still to be read.
 * - A region's leader never comes after it.
 * - After step 2, every cluster but 0 has a region in the latest level. */
#include "ops/check/linker.h"

#include <assert.h>

/* While linking: a loose region that rests on no cluster. */
#define NEW_CLUSTER (LP_NO_CLUSTER - 1)

/* The copies deferred to one cluster form a ring, and the cluster names its last. So rings are
 * joined in constant time. Slot 0 means none, and free slots form a list. */
typedef struct {
    lp_cluster cluster;
    uint32_t next;
} deferred_slot;

void lp_linker_init(lp_linker *linker, lp_membership *membership, lp_pool *pool) {
    lp_buffer empty = {.pool = pool};
    *linker = (lp_linker){.membership = membership,
                          .count = 1,
                          .cluster_store = empty,
                          .cluster_of_store = {empty, empty},
                          .fates = empty,
                          .parents.buffer = empty,
                          .deferred = empty};
}

void lp_linker_release(lp_linker *linker) {
    lp_buffer_release(&linker->cluster_store);
    lp_buffer_release(&linker->cluster_of_store[0]);
    lp_buffer_release(&linker->cluster_of_store[1]);
    lp_buffer_release(&linker->fates);
    lp_buffer_release(&linker->parents.buffer);
    lp_buffer_release(&linker->deferred);
}

/* ---- Deferred clusters ---- */

static deferred_slot *slots_of(const lp_linker *linker) {
    return (deferred_slot *)linker->deferred.data;
}

static uint32_t join_rings(const lp_linker *linker, uint32_t front, uint32_t back) {
    if (!front || !back)
        return front | back;
    deferred_slot *slots = slots_of(linker);
    uint32_t first = slots[front].next;
    slots[front].next = slots[back].next;
    slots[back].next = first;
    return back;
}

lp_status lp_linker_defer(lp_linker *linker, lp_cluster *cluster, const lp_cluster *copy,
                          lp_error *err) {
    uint32_t slot = linker->free_slot;
    if (slot) {
        linker->free_slot = slots_of(linker)[slot].next;
    } else {
        slot = LP_MAX(linker->deferred.size / sizeof(deferred_slot), 1);
        LP_TRY(
            lp_buffer_resize(&linker->deferred, sizeof(deferred_slot) * ((size_t)slot + 1), err));
    }
    slots_of(linker)[slot] = (deferred_slot){*copy, slot};
    cluster->deferred = join_rings(linker, cluster->deferred, slot);
    return LP_OK;
}

bool lp_linker_take_deferred(lp_linker *linker, lp_cluster *cluster, lp_cluster *copy) {
    if (!cluster->deferred)
        return false;
    deferred_slot *slots = slots_of(linker);
    uint32_t first = slots[cluster->deferred].next;
    *copy = slots[first].cluster;
    slots[cluster->deferred].next = slots[first].next;
    if (first == cluster->deferred)
        cluster->deferred = 0;
    slots[first].next = linker->free_slot;
    linker->free_slot = first;
    return true;
}

/* ---- Joining the old clusters through the new regions ---- */

/* Joins the clusters under one region to `root`. The lowest number is kept, so anchoring spreads.
 */
static uint32_t join_below(lp_linker *linker, const uint32_t *below, const lp_overlap *first,
                           const lp_overlap *end, uint32_t root) {
    uint32_t *parents = linker->parents.items;
    bool anchored = false, loose = false;
    if (root != NEW_CLUSTER)
        root = lp_root_of(parents, root);
    for (const lp_overlap *overlap = first; overlap < end; overlap++) {
        uint32_t cluster = below[overlap->lower];
        anchored |= cluster == LP_ANCHORED;
        if (cluster == LP_NO_CLUSTER)
            continue;
        loose |= cluster != LP_ANCHORED;
        linker->fates.data[cluster] = LP_CLUSTER_GOES_ON;
        cluster = lp_root_of(parents, cluster);
        if (root != NEW_CLUSTER)
            parents[LP_MAX(root, cluster)] = LP_MIN(root, cluster);
        root = LP_MIN(root, cluster);
    }
    for (const lp_overlap *overlap = first; loose && !anchored && overlap < end; overlap++)
        if (below[overlap->lower] != LP_NO_CLUSTER)
            linker->clusters[below[overlap->lower]].carries = true;
    return root;
}

static uint32_t leader_of(const lp_linker *linker, uint32_t region) {
    assert(!linker->leaders || linker->leaders[region] <= region);
    return linker->leaders ? linker->leaders[region] : region;
}

/* Leaves in `cluster_of`, for each region that is its own leader, an old cluster or NEW_CLUSTER. */
static void join_clusters(lp_linker *linker, const uint32_t *below, const lp_regions *regions,
                          const uint8_t *roles) {
    const lp_overlap *next = lp_regions_overlaps(regions);
    const lp_overlap *end = next + (linker->level_count ? regions->overlap_count : 0);
    linker->new_count = 0;
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_overlap *first = next;
        while (next < end && next->upper == i)
            next++;
        linker->cluster_of[i] = roles[i] == LP_ROLE_IGNORED  ? LP_NO_CLUSTER
                                : roles[i] == LP_ROLE_ANCHOR ? LP_ANCHORED
                                                             : NEW_CLUSTER;
        if (roles[i] == LP_ROLE_IGNORED)
            continue;
        uint32_t leader = leader_of(linker, i), *cluster = &linker->cluster_of[leader];
        linker->new_count -= leader != i && *cluster == NEW_CLUSTER;
        *cluster = join_below(linker, below, first, next, *cluster);
        linker->new_count += *cluster == NEW_CLUSTER;
    }
}

/* Makes room in a buffer whose content is no longer needed. */
static lp_status renew(lp_buffer *buffer, size_t size, lp_error *err) {
    if (size > buffer->capacity)
        lp_buffer_release(buffer);
    return lp_buffer_resize(buffer, size, err);
}

lp_status lp_linker_meet(lp_linker *linker, const lp_regions *regions, const uint8_t *roles,
                         const uint32_t *leaders, lp_error *err) {
    assert(!linker->has_met);
    linker->has_met = true;
    linker->leaders = leaders;
    const uint32_t *below = linker->cluster_of;
    lp_buffer *store = &linker->cluster_of_store[linker->level_count % 2];
    LP_TRY(renew(store, sizeof(uint32_t) * regions->count, err));
    LP_TRY(renew(&linker->parents.buffer, sizeof(uint32_t) * linker->count, err));
    LP_TRY(renew(&linker->fates, linker->count, err));
    linker->cluster_of = (uint32_t *)store->data;
    uint32_t *parents = linker->parents.items;
    for (uint32_t i = 0; i < linker->count; i++) {
        parents[i] = i;
        linker->fates.data[i] = LP_CLUSTER_CLOSES;
    }
    join_clusters(linker, below, regions, roles);
    for (uint32_t i = 1; i < linker->count; i++) {
        assert(parents[i] <= i);
        parents[i] = parents[parents[i]];
        if (parents[i] == LP_ANCHORED)
            linker->fates.data[i] = LP_CLUSTER_ANCHORS;
    }
    return LP_OK;
}

/* ---- Making the new clusters ---- */

static void widen(lp_cluster *cluster, uint16_t left, uint16_t top, uint16_t right,
                  uint16_t bottom) {
    cluster->left = LP_MIN(cluster->left, left);
    cluster->top = LP_MIN(cluster->top, top);
    cluster->right = LP_MAX(cluster->right, right);
    cluster->bottom = LP_MAX(cluster->bottom, bottom);
}

static void take_peak(lp_cluster *cluster, uint32_t area, uint32_t level, const uint16_t point[2]) {
    if (area <= cluster->peak_area)
        return;
    cluster->peak_area = area;
    cluster->peak_level = level;
    cluster->peak_point[0] = point[0];
    cluster->peak_point[1] = point[1];
}

lp_cluster lp_cluster_start(uint32_t level) {
    return (lp_cluster){.first_level = level, .left = UINT16_MAX, .top = UINT16_MAX};
}

static void enter_level(lp_cluster *cluster, const lp_region *region, uint32_t level) {
    cluster->last_level = level;
    cluster->area = 0;
    cluster->solid = region->solid;
    cluster->carries = false;
    cluster->point_area = 0;
}

static void take_region(lp_cluster *cluster, lp_level_regions from, uint32_t index) {
    const lp_region *region = &from.regions->regions[index];
    widen(cluster, region->left, region->top, region->right, region->bottom);
    if (region->pixels <= cluster->point_area)
        return;
    cluster->point_area = region->pixels;
    cluster->point[0] = from.middles[index];
    cluster->point[1] = lp_region_middle_y(region);
}

void lp_cluster_add(lp_cluster *cluster, lp_level_regions from, uint32_t index, uint32_t level,
                    uint32_t thickness) {
    const lp_region *region = &from.regions->regions[index];
    if (!cluster->voxels || cluster->last_level != level)
        enter_level(cluster, region, level);
    cluster->area += region->pixels;
    cluster->voxels += region->pixels;
    cluster->volume += (uint64_t)region->pixels * thickness;
    take_region(cluster, from, index);
    take_peak(cluster, cluster->area, level, cluster->point);
}

/* Exact for a region that every row and column crosses once, and too low for any other. */
static uint32_t grown_area(const lp_region *region, const uint32_t grow[2]) {
    return region->pixels + 2 * grow[0] * (region->bottom - region->top + 2 * grow[1]) +
           2 * grow[1] * (region->right - region->left);
}

static void absorb(const lp_linker *linker, lp_cluster *cluster, const lp_cluster *other) {
    cluster->deferred = other->first_level < cluster->first_level
                            ? join_rings(linker, other->deferred, cluster->deferred)
                            : join_rings(linker, cluster->deferred, other->deferred);
    cluster->first_level = LP_MIN(cluster->first_level, other->first_level);
    cluster->voxels += other->voxels;
    cluster->volume += other->volume;
    cluster->has_black |= other->has_black;
    cluster->is_walled |= other->is_walled;
    cluster->sealed_levels = LP_MAX(cluster->sealed_levels, other->sealed_levels);
    widen(cluster, other->left, other->top, other->right, other->bottom);
    take_peak(cluster, other->peak_area, other->peak_level, other->peak_point);
    if (linker->membership)
        cluster->group = lp_membership_join(linker->membership, cluster->group, other->group);
}

/* Drops the clusters that have ended and merges those that have met, in place: a root is never
 * later than its clusters. `parents` then holds each old cluster's new number. */
static void merge_clusters(lp_linker *linker) {
    uint32_t *parents = linker->parents.items, kept = 1;
    for (uint32_t i = 1; i < linker->count; i++) {
        if (lp_linker_fate(linker, i) != LP_CLUSTER_GOES_ON)
            continue;
        if (parents[i] == i) {
            linker->clusters[kept] = linker->clusters[i];
            parents[i] = kept++;
        } else {
            parents[i] = parents[parents[i]];
            absorb(linker, &linker->clusters[parents[i]], &linker->clusters[i]);
        }
    }
    linker->count = kept;
}

static lp_status place_region(lp_linker *linker, lp_level_regions level, uint32_t index,
                              lp_error *err) {
    const lp_region *region = &level.regions->regions[index];
    uint32_t *number = &linker->cluster_of[index];
    uint32_t leader = leader_of(linker, index);
    bool is_new = leader == index && *number == NEW_CLUSTER;
    *number = leader != index ? linker->cluster_of[leader]
              : is_new        ? linker->count++
                              : linker->parents.items[*number];
    if (*number == LP_ANCHORED)
        return LP_OK;
    lp_cluster *cluster = &linker->clusters[*number];
    if (is_new)
        *cluster = lp_cluster_start(linker->level_count);
    if (is_new && linker->membership)
        LP_TRY(lp_membership_add_group(linker->membership, &cluster->group, err));
    if (is_new || cluster->last_level != linker->level_count)
        enter_level(cluster, region, linker->level_count);
    cluster->area += grown_area(region, linker->grow);
    take_region(cluster, level, index);
    return linker->membership ? lp_membership_add(linker->membership, index, cluster->group, err)
                              : LP_OK;
}

lp_status lp_linker_advance(lp_linker *linker, lp_level_regions level, uint32_t thickness,
                            lp_error *err) {
    assert(linker->has_met);
    linker->has_met = false;
    merge_clusters(linker);
    lp_buffer *store = &linker->cluster_store;
    size_t size = sizeof(lp_cluster) * ((size_t)linker->count + linker->new_count);
    store->size = LP_MIN(store->size, sizeof(lp_cluster) * linker->count);
    LP_TRY(linker->count == 1 ? renew(store, size, err) : lp_buffer_resize(store, size, err));
    linker->clusters = (lp_cluster *)store->data;
    for (uint32_t i = 0; i < level.regions->count; i++)
        if (linker->cluster_of[i] != LP_NO_CLUSTER)
            LP_TRY(place_region(linker, level, i, err));
    for (lp_cluster *cluster = linker->clusters + 1; cluster < linker->clusters + linker->count;
         cluster++) {
        assert(cluster->last_level == linker->level_count && cluster->area);
        cluster->voxels += cluster->area;
        cluster->volume += (uint64_t)cluster->area * thickness;
        take_peak(cluster, cluster->area, linker->level_count, cluster->point);
    }
    linker->level_count++;
    return linker->membership ? lp_membership_close_level(linker->membership, err) : LP_OK;
}
