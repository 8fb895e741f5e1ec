#include "ops/repair/steps/probe.h"

#include <assert.h>
#include <math.h>

/* The cache has at most this many blocks, and takes at most this fraction of the memory limit. */
enum { MOST_BLOCKS = 1 << 15, MEMORY_SHARES = 256 };

static_assert(LP_MAX_SIDE <= 1024 * 64 && LP_MAX_LAYERS <= 1 << 19, "tags and words fit 31 bits");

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

static void measure_voxels(lp_probe *probe) {
    const lp_level *levels = probe->band->levels->levels;
    const uint32_t thickness = levels[probe->window.first].thickness;
    probe->is_even = thickness > 0;
    for (uint32_t level = probe->window.first; level <= probe->window.last; level++)
        probe->is_even &= levels[level].thickness == thickness;
    probe->per_mm[0] = 1 / probe->pixel_mm[0];
    probe->per_mm[1] = 1 / probe->pixel_mm[1];
    probe->per_mm[2] = probe->is_even ? 1 / (thickness * probe->tick_mm) : 0;
    probe->floor_levels = probe->is_even ? probe->floor_ticks / thickness : 0;
}

/* The words of a block count only once it has a tag. */
static lp_status clear_blocks(lp_probe *probe, lp_error *err) {
    const lp_bounds *box = &probe->window;
    const uint32_t down =
        (box->bottom - 1U) / LP_PROBE_BLOCK_ROWS - box->top / LP_PROBE_BLOCK_ROWS + 1;
    uint64_t all =
        (uint64_t)((box->right - box->left) / 64 + 1) * down * (box->last - box->first + 1);
    uint64_t room = lp_pool_limit(probe->words.buffer.pool) / MEMORY_SHARES /
                    (sizeof(uint32_t) * LP_PROBE_BLOCK_WORDS);
    uint32_t count = MOST_BLOCKS;
    while (count / 2 >= down && count > LP_MIN(all, room))
        count /= 2;
    probe->word_mask = count * LP_PROBE_BLOCK_WORDS - 1;
    LP_TRY(LP_ARRAY_RESIZE(&probe->words, probe->word_mask + 1, err));
    LP_TRY(LP_ARRAY_RESIZE(&probe->tags, count, err));
    memset(probe->tags.items, 0, probe->tags.buffer.size);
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
    probe->slices.buffer = probe->floors.buffer = probe->tags.buffer = probe->words.buffer =
        lp_buffer_like(like);
    LP_TRY(slice_levels(probe, err));
    measure_voxels(probe);
    return clear_blocks(probe, err);
}

void lp_probe_release(lp_probe *probe) {
    lp_buffer_release(&probe->slices.buffer);
    lp_buffer_release(&probe->floors.buffer);
    lp_buffer_release(&probe->tags.buffer);
    lp_buffer_release(&probe->words.buffer);
}

uint32_t lp_probe_grey(const lp_probe *probe, const double point[3]) {
    uint32_t at[2], level = lp_probe_level(probe, point[2]);
    if (level == LP_PROBE_BEYOND || !lp_probe_locate(probe, point, at))
        return LP_BAND_OPEN;
    return lp_run_grey(*lp_layer_find(lp_band_layer(probe->band, level), at[0], at[1]));
}

/* Rows are much alike, so each search begins as far into its row as the last one ended. */
void lp_probe_read(const lp_probe *probe, uint32_t x, uint32_t y, uint32_t level, uint32_t block) {
    const lp_layer *layer = lp_band_layer(probe->band, level);
    const uint32_t left = x - x % 64, right = LP_MIN(left + 64, layer->width);
    const uint32_t top = y - y % LP_PROBE_BLOCK_ROWS,
                   bottom = LP_MIN(top + LP_PROBE_BLOCK_ROWS, layer->height);
    uint32_t *words = &probe->words.items[(size_t)block * LP_PROBE_BLOCK_WORDS], guess = 0;
    for (y = top; y < bottom; y++) {
        const lp_run *row = lp_layer_row(layer, y);
        const lp_run *run = row + LP_MIN(guess, lp_layer_row_runs(layer, y) - 1);
        if (lp_run_end(*run) <= left || (run > row && lp_run_end(run[-1]) > left))
            run = lp_layer_find(layer, left, y);
        guess = (uint32_t)(run - row);
        uint64_t solid = 0;
        /* Each run sets or clears all the bits from its start on. */
        for (uint32_t start = left; start < right; start = lp_run_end(*run++)) {
            uint64_t rest = UINT64_MAX << (start - left);
            solid = lp_run_grey(*run) == LP_BAND_SOLID ? solid | rest : solid & ~rest;
        }
        *words++ = (uint32_t)solid;
        *words++ = (uint32_t)(solid >> 32);
    }
}
