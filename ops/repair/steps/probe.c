#include "ops/repair/steps/probe.h"

#include <math.h>

/* The cache has at most this many entries, and takes at most this fraction of the memory limit. */
enum { MOST_ENTRIES = 1 << 17, MEMORY_SHARES = 256 };

/* Where all levels are equally thick, each slice is a level. */
static lp_status slice_levels(lp_probe *probe, lp_error *err) {
    const lp_level *levels = &probe->band->levels->levels[probe->window.first];
    const uint32_t count = probe->window.last - probe->window.first + 1;
    LP_TRY(LP_ARRAY_RESIZE(&probe->floors, count + 1, err));
    /* Rounding may take a point at the very top to one slice more. */
    LP_TRY(LP_ARRAY_RESIZE(&probe->slices, count + 1, err));
    double *floors = probe->floors.items;
    for (uint32_t i = 1; i < count; i++)
        floors[i] = (double)levels[i - 1].top;
    floors[0] = -INFINITY;
    floors[count] = INFINITY;
    probe->top_mm = (double)levels[count - 1].top * probe->tick_mm;
    probe->floor_ticks = (double)(levels->top - levels->thickness);
    probe->slices_per_tick =
        count / fmax((double)levels[count - 1].top - probe->floor_ticks, count);
    for (uint32_t slice = 0, level = 0; slice <= count; slice++) {
        while (floors[level + 1] <= probe->floor_ticks + (slice + 0.5) / probe->slices_per_tick)
            level++;
        probe->slices.items[slice] = level;
    }
    return LP_OK;
}

static lp_status clear_entries(lp_probe *probe, lp_error *err) {
    const lp_bounds *box = &probe->window;
    uint64_t all = (uint64_t)((box->right - box->left) / 64 + 1) * (box->bottom - box->top) *
                   (box->last - box->first + 1);
    uint64_t room =
        lp_pool_limit(probe->entries.buffer.pool) / MEMORY_SHARES / sizeof(lp_probe_entry);
    uint32_t count = MOST_ENTRIES;
    while (count > 1 && count > LP_MIN(all, room))
        count /= 2;
    probe->entry_mask = count - 1;
    LP_TRY(LP_ARRAY_RESIZE(&probe->entries, count, err));
    memset(probe->entries.items, 0, probe->entries.buffer.size);
    return LP_OK;
}

lp_status lp_probe_init(lp_probe *probe, const lp_band *band, lp_bounds window,
                        const lp_buffer *like, lp_error *err) {
    *probe = (lp_probe){.band = band,
                        .window = window,
                        .low = {window.left, window.top},
                        .high = {window.right, window.bottom},
                        .pixel_mm = {band->pixel_mm[0], band->pixel_mm[1]},
                        .tick_mm = band->levels->tick_mm};
    probe->slices.buffer = probe->floors.buffer = probe->entries.buffer = lp_buffer_like(like);
    LP_TRY(slice_levels(probe, err));
    return clear_entries(probe, err);
}

void lp_probe_release(lp_probe *probe) {
    lp_buffer_release(&probe->slices.buffer);
    lp_buffer_release(&probe->floors.buffer);
    lp_buffer_release(&probe->entries.buffer);
}

uint32_t lp_probe_grey(const lp_probe *probe, const double point[3]) {
    uint32_t at[2], level = lp_probe_level(probe, point[2]);
    if (level == LP_PROBE_BEYOND || !lp_probe_locate(probe, point, at))
        return LP_BAND_OPEN;
    return lp_run_grey(*lp_layer_find(lp_band_layer(probe->band, level), at[0], at[1]));
}

uint64_t lp_probe_read(const lp_probe *probe, uint32_t x, uint32_t y, uint32_t level) {
    const lp_layer *layer = lp_band_layer(probe->band, level);
    const uint32_t left = x - x % 64, right = LP_MIN(left + 64, layer->width);
    const lp_run *run = lp_layer_find(layer, left, y);
    uint64_t solid = 0;
    /* Each run sets or clears all the bits from its start on. */
    for (uint32_t start = left; start < right; start = lp_run_end(*run++)) {
        uint64_t rest = UINT64_MAX << (start - left);
        solid = lp_run_grey(*run) == LP_BAND_SOLID ? solid | rest : solid & ~rest;
    }
    return solid;
}
