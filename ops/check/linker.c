#include "ops/check/linker.h"

/* While linking: a loose region that rests on no part. */
#define NEWBORN (LP_NO_PART - 1)

/* Riders form rings, and a part names the last of its ring. Slot 0 stands for none. */
typedef struct {
    lp_part part;
    uint32_t next;
} rider_slot;

void lp_linker_init(lp_linker *linker, lp_trail *trail, lp_pool *pool) {
    lp_buffer empty = {.pool = pool};
    *linker = (lp_linker){.trail = trail,
                          .count = 1,
                          .part_store = empty,
                          .part_of_store = {empty, empty},
                          .fates = empty,
                          .parents.buffer = empty,
                          .riders = empty};
}

void lp_linker_release(lp_linker *linker) {
    lp_buffer_release(&linker->part_store);
    lp_buffer_release(&linker->part_of_store[0]);
    lp_buffer_release(&linker->part_of_store[1]);
    lp_buffer_release(&linker->fates);
    lp_buffer_release(&linker->parents.buffer);
    lp_buffer_release(&linker->riders);
}

/* ---- Riders ---- */

static rider_slot *slots_of(const lp_linker *linker) {
    return (rider_slot *)linker->riders.data;
}

static uint32_t join_rings(const lp_linker *linker, uint32_t front, uint32_t back) {
    if (!front || !back)
        return front | back;
    rider_slot *slots = slots_of(linker);
    uint32_t first = slots[front].next;
    slots[front].next = slots[back].next;
    slots[back].next = first;
    return back;
}

lp_status lp_linker_attach(lp_linker *linker, lp_part *part, const lp_part *rider, lp_error *err) {
    uint32_t slot = linker->free_rider;
    if (slot) {
        linker->free_rider = slots_of(linker)[slot].next;
    } else {
        slot = LP_MAX(linker->riders.size / sizeof(rider_slot), 1);
        LP_TRY(lp_buffer_resize(&linker->riders, sizeof(rider_slot) * ((size_t)slot + 1), err));
    }
    slots_of(linker)[slot] = (rider_slot){*rider, slot};
    part->riders = join_rings(linker, part->riders, slot);
    return LP_OK;
}

bool lp_linker_detach(lp_linker *linker, lp_part *part, lp_part *rider) {
    if (!part->riders)
        return false;
    rider_slot *slots = slots_of(linker);
    uint32_t first = slots[part->riders].next;
    *rider = slots[first].part;
    slots[part->riders].next = slots[first].next;
    if (first == part->riders)
        part->riders = 0;
    slots[first].next = linker->free_rider;
    linker->free_rider = first;
    return true;
}

/* ---- Joining the old parts through the new regions ---- */

/* Joins the parts under one region to `root`. The lowest number stands, so anchoring spreads. */
static uint32_t join_below(lp_linker *linker, const uint32_t *below, const lp_overlap *first,
                           const lp_overlap *end, uint32_t root) {
    uint32_t *parents = linker->parents.items;
    bool anchored = false, loose = false;
    if (root != NEWBORN)
        root = lp_root_of(parents, root);
    for (const lp_overlap *overlap = first; overlap < end; overlap++) {
        uint32_t part = below[overlap->lower];
        anchored |= part == LP_ANCHORED;
        if (part == LP_NO_PART)
            continue;
        loose |= part != LP_ANCHORED;
        linker->fates.data[part] = LP_PART_GOES_ON;
        part = lp_root_of(parents, part);
        if (root != NEWBORN)
            parents[LP_MAX(root, part)] = LP_MIN(root, part);
        root = LP_MIN(root, part);
    }
    for (const lp_overlap *overlap = first; loose && !anchored && overlap < end; overlap++)
        if (below[overlap->lower] != LP_NO_PART)
            linker->parts[below[overlap->lower]].carries = true;
    return root;
}

static uint32_t leader_of(const lp_linker *linker, uint32_t region) {
    return linker->leaders ? linker->leaders[region] : region;
}

/* Leaves in `part_of`, for each region that is its own leader, an old part or NEWBORN. */
static void join_parts(lp_linker *linker, const uint32_t *below, const lp_regions *regions,
                       const uint8_t *roles) {
    const lp_overlap *next = lp_regions_overlaps(regions);
    const lp_overlap *end = next + (linker->steps ? regions->overlap_count : 0);
    linker->newborn = 0;
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_overlap *first = next;
        while (next < end && next->upper == i)
            next++;
        linker->part_of[i] = roles[i] == LP_ROLE_IGNORED  ? LP_NO_PART
                             : roles[i] == LP_ROLE_ANCHOR ? LP_ANCHORED
                                                          : NEWBORN;
        if (roles[i] == LP_ROLE_IGNORED)
            continue;
        uint32_t leader = leader_of(linker, i), *part = &linker->part_of[leader];
        linker->newborn -= leader != i && *part == NEWBORN;
        *part = join_below(linker, below, first, next, *part);
        linker->newborn += *part == NEWBORN;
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
    linker->leaders = leaders;
    const uint32_t *below = linker->part_of;
    lp_buffer *store = &linker->part_of_store[linker->steps % 2];
    LP_TRY(renew(store, sizeof(uint32_t) * regions->count, err));
    LP_TRY(renew(&linker->parents.buffer, sizeof(uint32_t) * linker->count, err));
    LP_TRY(renew(&linker->fates, linker->count, err));
    linker->part_of = (uint32_t *)store->data;
    uint32_t *parents = linker->parents.items;
    for (uint32_t i = 0; i < linker->count; i++) {
        parents[i] = i;
        linker->fates.data[i] = LP_PART_CLOSES;
    }
    join_parts(linker, below, regions, roles);
    for (uint32_t i = 1; i < linker->count; i++) {
        parents[i] = parents[parents[i]];
        if (parents[i] == LP_ANCHORED)
            linker->fates.data[i] = LP_PART_ANCHORS;
    }
    return LP_OK;
}

/* ---- Making the new parts ---- */

static void widen(lp_part *part, uint16_t left, uint16_t top, uint16_t right, uint16_t bottom) {
    part->left = LP_MIN(part->left, left);
    part->top = LP_MIN(part->top, top);
    part->right = LP_MAX(part->right, right);
    part->bottom = LP_MAX(part->bottom, bottom);
}

static void take_peak(lp_part *part, uint32_t area, uint32_t level, const uint16_t point[2]) {
    if (area <= part->peak_area)
        return;
    part->peak_area = area;
    part->peak_level = level;
    part->peak_point[0] = point[0];
    part->peak_point[1] = point[1];
}

lp_part lp_part_start(uint32_t level) {
    return (lp_part){.first_level = level, .left = UINT16_MAX, .top = UINT16_MAX};
}

static void enter_level(lp_part *part, const lp_region *region, uint32_t level) {
    part->last_level = level;
    part->area = 0;
    part->solid = region->solid;
    part->carries = false;
    part->point_area = 0;
}

static void take_region(lp_part *part, lp_level_regions from, uint32_t index) {
    const lp_region *region = &from.regions->regions[index];
    widen(part, region->left, region->top, region->right, region->bottom);
    if (region->pixels <= part->point_area)
        return;
    part->point_area = region->pixels;
    part->point[0] = from.middles[index];
    part->point[1] = lp_region_middle_y(region);
}

void lp_part_add(lp_part *part, lp_level_regions from, uint32_t index, uint32_t level,
                 uint32_t thickness) {
    const lp_region *region = &from.regions->regions[index];
    if (!part->voxels || part->last_level != level)
        enter_level(part, region, level);
    part->area += region->pixels;
    part->voxels += region->pixels;
    part->volume += (uint64_t)region->pixels * thickness;
    take_region(part, from, index);
    take_peak(part, part->area, level, part->point);
}

/* Exact for a region that every row and column crosses once, and too low for any other. */
static uint32_t grown_area(const lp_region *region, const uint32_t grow[2]) {
    return region->pixels + 2 * grow[0] * (region->bottom - region->top + 2 * grow[1]) +
           2 * grow[1] * (region->right - region->left);
}

static void absorb(const lp_linker *linker, lp_part *part, const lp_part *other) {
    part->riders = other->first_level < part->first_level
                       ? join_rings(linker, other->riders, part->riders)
                       : join_rings(linker, part->riders, other->riders);
    part->first_level = LP_MIN(part->first_level, other->first_level);
    part->voxels += other->voxels;
    part->volume += other->volume;
    part->has_black |= other->has_black;
    part->is_walled |= other->is_walled;
    part->sealed_levels = LP_MAX(part->sealed_levels, other->sealed_levels);
    widen(part, other->left, other->top, other->right, other->bottom);
    take_peak(part, other->peak_area, other->peak_level, other->peak_point);
    if (linker->trail)
        part->token = lp_trail_join(linker->trail, part->token, other->token);
}

/* Drops the parts that have ended and merges those that have met, in place: a root is never later
 * than its parts. `parents` then holds each old part's new number. */
static void merge_parts(lp_linker *linker) {
    uint32_t *parents = linker->parents.items, kept = 1;
    for (uint32_t i = 1; i < linker->count; i++) {
        if (lp_linker_fate(linker, i) != LP_PART_GOES_ON)
            continue;
        if (parents[i] == i) {
            linker->parts[kept] = linker->parts[i];
            parents[i] = kept++;
        } else {
            parents[i] = parents[parents[i]];
            absorb(linker, &linker->parts[parents[i]], &linker->parts[i]);
        }
    }
    linker->count = kept;
}

static lp_status place_region(lp_linker *linker, lp_level_regions level, uint32_t index,
                              lp_error *err) {
    const lp_region *region = &level.regions->regions[index];
    uint32_t *number = &linker->part_of[index];
    uint32_t leader = leader_of(linker, index);
    bool newborn = leader == index && *number == NEWBORN;
    *number = leader != index ? linker->part_of[leader]
              : newborn       ? linker->count++
                              : linker->parents.items[*number];
    if (*number == LP_ANCHORED)
        return LP_OK;
    lp_part *part = &linker->parts[*number];
    if (newborn)
        *part = lp_part_start(linker->steps);
    if (newborn && linker->trail)
        LP_TRY(lp_trail_token(linker->trail, &part->token, err));
    if (newborn || part->last_level != linker->steps)
        enter_level(part, region, linker->steps);
    part->area += grown_area(region, linker->grow);
    take_region(part, level, index);
    return linker->trail ? lp_trail_note(linker->trail, index, part->token, err) : LP_OK;
}

lp_status lp_linker_advance(lp_linker *linker, lp_level_regions level, uint32_t thickness,
                            lp_error *err) {
    merge_parts(linker);
    lp_buffer *store = &linker->part_store;
    size_t size = sizeof(lp_part) * ((size_t)linker->count + linker->newborn);
    store->size = LP_MIN(store->size, sizeof(lp_part) * linker->count);
    LP_TRY(linker->count == 1 ? renew(store, size, err) : lp_buffer_resize(store, size, err));
    linker->parts = (lp_part *)store->data;
    for (uint32_t i = 0; i < level.regions->count; i++)
        if (linker->part_of[i] != LP_NO_PART)
            LP_TRY(place_region(linker, level, i, err));
    for (lp_part *part = linker->parts + 1; part < linker->parts + linker->count; part++) {
        part->voxels += part->area;
        part->volume += (uint64_t)part->area * thickness;
        take_peak(part, part->area, linker->steps, part->point);
    }
    linker->steps++;
    return linker->trail ? lp_trail_close_level(linker->trail, err) : LP_OK;
}
