/* A probe tells what a band has at single points, within one site's window.
 *
 * The search for one hole asks about millions of points, which all lie within a few millimetres. A
 * search through the runs of a row for each would be most of its time. So the probe keeps the solid
 * that it has looked at as bits, 64 pixels of a row to an entry, in a direct-mapped cache. The size
 * of that cache changes only the time. */
#pragma once

#include "ops/repair/steps/band.h"

typedef struct {
    uint64_t key;   /* the lp_voxel_key() of its last pixel; 0 if it is unused */
    uint64_t solid; /* the lowest bit is the leftmost pixel */
} lp_probe_entry;

typedef struct {
    const lp_band *band;
    lp_bounds window;            /* `first` and `last` are levels */
    double low[2], high[2];      /* its box, in pixels */
    double pixel_mm[2], tick_mm; /* the band's */
    double top_mm;               /* of the window */
    /* The window's height is cut into as many equal slices as it has levels. Each slice has the
     * level at its middle, counted from the window's first. */
    double floor_ticks, slices_per_tick;
    LP_ARRAY(uint32_t) slices;
    LP_ARRAY(double) floors; /* of each level in ticks, and one more; both ends are infinite */
    LP_ARRAY(lp_probe_entry) entries;
    uint32_t entry_mask;
} lp_probe;

/* Its buffers are drawn as `like` is. Release it even if this fails. */
lp_status lp_probe_init(lp_probe *probe, const lp_band *band, lp_bounds window,
                        const lp_buffer *like, lp_error *err);
void lp_probe_release(lp_probe *probe);

enum { LP_PROBE_BEYOND = INT32_MAX };

/* The level at a height, or LP_PROBE_BEYOND. A height between the plate and the window is in the
 * window's first level. */
static inline uint32_t lp_probe_level(const lp_probe *probe, double z) {
    if (z < 0 || z >= probe->top_mm)
        return LP_PROBE_BEYOND;
    double ticks = z / probe->tick_mm;
    int32_t slice = (int32_t)((ticks - probe->floor_ticks) * probe->slices_per_tick);
    uint32_t level = probe->slices.items[LP_MAX(slice, 0)];
    while (probe->floors.items[level + 1] <= ticks)
        level++;
    while (probe->floors.items[level] > ticks)
        level--;
    return probe->window.first + level;
}

/* Gives the x and y of a point's pixel, or returns false if it is beyond the window. */
static inline bool lp_probe_locate(const lp_probe *probe, const double point[2],
                                   uint32_t pixel[2]) {
    double x = point[0] / probe->pixel_mm[0], y = point[1] / probe->pixel_mm[1];
    if (x < probe->low[0] || x >= probe->high[0] || y < probe->low[1] || y >= probe->high[1])
        return false;
    pixel[0] = (uint32_t)x;
    pixel[1] = (uint32_t)y;
    return true;
}

/* The band's grey there. All beyond the window is open. */
uint32_t lp_probe_grey(const lp_probe *probe, const double point[3]);

/* For lp_probe_is_solid_in(): the bits of the entry that holds a voxel. */
uint64_t lp_probe_read(const lp_probe *probe, uint32_t x, uint32_t y, uint32_t level);

/* `level` is the lp_probe_level() of the point. */
static inline bool lp_probe_is_solid_in(const lp_probe *probe, uint32_t level,
                                        const double point[2]) {
    /* Neighbouring rows share a cache line, and a block of about 5 mm a side has few clashes. */
    enum { ENTRY_STRIDE = 283, LEVEL_STRIDE = 5 * ENTRY_STRIDE };
    uint32_t at[2];
    if (level == LP_PROBE_BEYOND || !lp_probe_locate(probe, point, at))
        return false;
    uint32_t place = at[1] + at[0] / 64 * ENTRY_STRIDE + level * LEVEL_STRIDE;
    lp_probe_entry *entry = &probe->entries.items[place & probe->entry_mask];
    uint64_t key = lp_voxel_key(level, at[1], at[0] | 63);
    if (entry->key != key)
        *entry = (lp_probe_entry){key, lp_probe_read(probe, at[0], at[1], level)};
    return entry->solid >> at[0] % 64 & 1;
}

static inline bool lp_probe_is_solid(const lp_probe *probe, const double point[3]) {
    return lp_probe_is_solid_in(probe, lp_probe_level(probe, point[2]), point);
}
