/* A probe tells what a band has at single points, within one site's window.
 *
 * The search for one hole asks about millions of points, which all lie within a few millimetres. A
 * search through the runs of a row for each would be most of its time. So the probe keeps the solid
 * that it has looked at as bits, in a direct-mapped cache of blocks. The size of that cache
 * changes only the time. probe_line.c asks about many points at once. */
#pragma once

#include "ops/repair/steps/band.h"

/* A block is 64 pixels of 8 rows of one level, and fills a cache line. Each row is two words, whose
 * lowest bits are their leftmost pixels. */
enum { LP_PROBE_BLOCK_ROWS = 8, LP_PROBE_BLOCK_WORDS = 2 * LP_PROBE_BLOCK_ROWS };

/* The word of the cache for a voxel, before `word_mask` is applied, and the tag of its block. They
 * take numbers or vectors, and levels count from the window's first. About 5 mm each way have few
 * clashes. The cache is at least as tall as the window, so a tag need not tell rows apart. */
#define LP_PROBE_WORD(x, y, level)                                                                 \
    (2 * (y) + ((x) >> 5 & 1) + (((x) >> 6) + 5 * (level)) * (37 * LP_PROBE_BLOCK_WORDS))
#define LP_PROBE_TAG(x, level) (1 + ((x) >> 6) + (level)*1024)

typedef struct lp_probe {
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
    /* The voxels in a millimetre, and the levels below the window. For Z these hold only if the
     * window's levels are all equally thick. */
    bool is_even;
    double per_mm[3], floor_levels;
    LP_ARRAY(uint32_t) tags, words; /* the tag of an unused block is 0 */
    uint32_t word_mask;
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

/* For lp_probe_is_solid(): puts the block that holds a voxel in the cache, at this index. */
void lp_probe_read(const lp_probe *probe, uint32_t x, uint32_t y, uint32_t level, uint32_t block);

static inline bool lp_probe_is_solid(const lp_probe *probe, const double point[3]) {
    uint32_t at[2], level = lp_probe_level(probe, point[2]);
    if (level == LP_PROBE_BEYOND || !lp_probe_locate(probe, point, at))
        return false;
    const uint32_t above = level - probe->window.first, tag = LP_PROBE_TAG(at[0], above);
    const uint32_t word = LP_PROBE_WORD(at[0], at[1], above) & probe->word_mask;
    if (probe->tags.items[word / LP_PROBE_BLOCK_WORDS] != tag) {
        probe->tags.items[word / LP_PROBE_BLOCK_WORDS] = tag;
        lp_probe_read(probe, at[0], at[1], level, word / LP_PROBE_BLOCK_WORDS);
    }
    return probe->words.items[word] >> at[0] % 32 & 1;
}

/* Evenly spaced points. Point i lies `from + i * step` along the `way` from the `start`. */
typedef struct lp_sampled_line {
    const double *start, *way;
    double from, step;
} lp_sampled_line;

/* The most that are asked about at once. */
enum { LP_LINE_POINTS = 64 };

static inline void lp_line_point(const lp_sampled_line *line, int i, double point[3]) {
    const double along = line->from + i * line->step;
    for (int axis = 0; axis < 3; axis++)
        point[axis] = line->start[axis] + along * line->way[axis];
}
