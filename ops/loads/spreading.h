/* Picks out the few layers in which a region spreads far beyond what it rests on, so that only
 * their runs have to come back from the GPU for undersides.c. */
#pragma once

#include "ops/forces/sections.h"

LP_BEGIN_C

/* Whether a region of 2 mm² or more rests on something, but with under a third of its area. Its
 * overlaps are `*first` up to `*end`. */
LP_SHARED bool lp_region_spreads(const lp_regions *regions, uint32_t index, lp_pitch pitch,
                                 uint32_t *first, uint32_t *end) {
    const lp_region *region = &regions->regions[index];
    if (!region->solid || region->pixels * pitch.x * pitch.y < 2)
        return false;
    const lp_overlap *overlaps = lp_regions_overlaps(regions);
    uint32_t low = 0, high = regions->overlap_count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (overlaps[middle].upper < index)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t contact = 0;
    for (; high < regions->overlap_count && overlaps[high].upper == index; high++)
        contact += overlaps[high].pixels;
    *first = low;
    *end = high;
    return contact && 3 * contact < region->pixels;
}

/* The GPU's entry: mask, labels, overlaps; an lp_pitch -> the mask and then the labels, or nothing
 * if no region spreads. */
lp_status lp_spreading_cuda(lp_device_work *work);

LP_END_C
