/* Exact Euclidean distances. The nearest target is found in each column, and then among the
 * columns. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/neighbourhood/tile.h"

enum { LP_NO_TARGET = LP_MAX_RADIUS + 1 };

/* A column whose target is the nearest for the pixels from `start` to the next site's. */
typedef struct {
    int32_t column, start;
} lp_distance_site;

/* The result comes first, then the rows to each column's nearest target, then a row of sites for
 * each member of the team that gets a row. */
LP_SHARED size_t lp_distance_scratch(const lp_tile *tile) {
    return 3 * tile->area + sizeof(lp_distance_site) * (LP_LANES > 1 ? tile->stride : tile->area);
}

/* The greys that are measured to. */
typedef struct {
    uint8_t darkest, more;
} lp_targets;

LP_TEAM bool lp_is_target(uint8_t grey, lp_targets targets) {
    return (uint8_t)(grey - targets.darkest) <= targets.more;
}

/* For each column, how many rows lie between the tile's result and the nearest target in the halo,
 * which starts at its outermost row `in` and goes inward in steps of `step`. */
LP_TEAM void lp_nearest_in_halo(const uint8_t *in, ptrdiff_t step, uint32_t halo,
                                lp_targets targets, uint16_t *rows) {
    for (size_t lane = 0; lane < LP_LANES; lane++)
        rows[lane] = LP_NO_TARGET - 1;
    for (uint16_t between = (uint16_t)halo; between-- > 0; in += step)
        for (size_t lane = 0; lane < LP_LANES; lane++)
            rows[lane] = lp_is_target(in[lane], targets) ? between : rows[lane];
}

LP_TEAM uint16_t lp_fewer(uint16_t a, uint16_t b) {
    return a < b ? a : b;
}

/* How many rows away each pixel's nearest target in its column is, up to LP_NO_TARGET. No count
 * overflows, since a tile's result has at most LP_MAX_SIDE rows. */
LP_TEAM void lp_nearest_in_columns(const lp_stencil *stencil, const lp_tile *tile,
                                   const uint8_t *__restrict in, bool to_solid,
                                   uint16_t *__restrict nearest) {
    size_t stride = tile->stride, halo = stencil->halo[1], height = tile->height;
    uint32_t solid_from = stencil->metric.solid_from;
    lp_targets targets = {(uint8_t)(to_solid ? solid_from : 0),
                          (uint8_t)(to_solid ? 255 - solid_from : solid_from - 1)};
    for (size_t x = lp_team_first(); x < stride; x += lp_team_step()) {
        uint16_t above[LP_LANES], below[LP_LANES];
        lp_nearest_in_halo(in + x, (ptrdiff_t)stride, halo, targets, above);
        lp_nearest_in_halo(in + (height + 2 * halo - 1) * stride + x, -(ptrdiff_t)stride, halo,
                           targets, below);
        for (size_t at = x; at < height * stride; at += stride)
            for (size_t lane = 0; lane < LP_LANES; lane++) {
                uint16_t further = (uint16_t)(above[lane] + 1);
                above[lane] = lp_is_target(in[halo * stride + at + lane], targets) ? 0 : further;
                nearest[at + lane] = above[lane];
            }
        for (size_t y = height; y-- > 0;) {
            uint16_t *out = nearest + y * stride + x;
            for (size_t lane = 0; lane < LP_LANES; lane++)
                out[lane] = below[lane] =
                    lp_fewer(lp_fewer(out[lane], LP_NO_TARGET), (uint16_t)(below[lane] + 1));
        }
    }
    lp_team_wait();
}

/* The square of `pixels` times `pitch`, or of `range` if that is less. */
LP_TEAM int64_t lp_squared(uint32_t pixels, uint32_t pitch, uint32_t range) {
    int64_t length = LP_MIN((int64_t)pixels * pitch, (int64_t)range);
    return length * length;
}

/* The first pixel that is nearer to the target of column `right` than to that of `left`. */
LP_TEAM int64_t lp_overtakes(const lp_metric *metric, const uint16_t *nearest, int32_t left,
                             int32_t right) {
    int64_t pitch = metric->pitch[0], apart = (right - left) * pitch;
    if (apart >= 2 * (int64_t)metric->range) /* no pixel has both in range */
        return (left + right + 1) / 2;
    int64_t lead = apart * apart + lp_squared(nearest[right], metric->pitch[1], metric->range) -
                   lp_squared(nearest[left], metric->pitch[1], metric->range);
    int64_t loss = 2 * pitch * apart; /* of that lead, with each pixel */
    return left + lead / loss + (lead % loss > 0);
}

/* Lists which of the columns `first` to `last` are nearest to some pixel among them: the lower
 * envelope of their parabolas. Gives the count. */
LP_TEAM int32_t lp_list_sites(const lp_stencil *stencil, const uint16_t *nearest, int32_t first,
                              int32_t last, lp_distance_site *sites) {
    int32_t count = 0;
    for (int32_t column = first; column <= last; column++) {
        if (nearest[column] > stencil->halo[1])
            continue;
        int64_t start = first;
        for (; count > 0; count--) {
            start = lp_overtakes(&stencil->metric, nearest, sites[count - 1].column, column);
            if (start > sites[count - 1].start)
                break;
        }
        if (start <= last) {
            sites[count].column = column;
            sites[count].start = count ? (int32_t)start : first;
            count++;
        }
    }
    return count;
}

LP_TEAM uint8_t lp_distance_grey(const lp_metric *metric, float scale, int64_t squared) {
    if (squared >= metric->grey_ends[254])
        return 255;
    /* The guess is the grey or one less, however the floats round. */
    int32_t guess = (int32_t)(sqrtf((float)squared) * scale);
    return (uint8_t)(guess + (squared >= metric->grey_ends[guess]));
}

/* The first column from `x` on, and before `end`, that is not a target itself. */
LP_TEAM int32_t lp_skip_targets(const uint16_t *nearest, int32_t x, int32_t end) {
    for (uint64_t four = 0; x + 4 <= end; x += 4) {
        memcpy(&four, nearest + x, sizeof four);
        if (four)
            break;
    }
    while (x < end && nearest[x] == 0)
        x++;
    return x;
}

/* Nothing beyond a target in the row can be nearer than it, so each stretch between two is worked
 * out by itself. Column `halo` of `nearest` is the first of `greys`. */
LP_TEAM void lp_distance_row(const lp_stencil *stencil, const uint16_t *nearest, int32_t width,
                             lp_distance_site *sites, uint8_t *greys) {
    const lp_metric *metric = &stencil->metric;
    int32_t halo = (int32_t)stencil->halo[0], end = halo + width;
    float scale = 255.0F / (float)metric->range;
    memset(greys, 0, (size_t)width);
    for (int32_t x = halo; (x = lp_skip_targets(nearest, x, end)) < end;) {
        int32_t first = x, last = x;
        while (first > 0 && nearest[first])
            first--;
        while (last < end + halo - 1 && nearest[last])
            last++;
        int32_t count = lp_list_sites(stencil, nearest, first, last, sites), site = 0;
        for (; x < end && nearest[x]; x++) {
            while (site + 1 < count && sites[site + 1].start <= x)
                site++;
            int64_t squared = INT64_MAX;
            if (count) {
                int32_t column = sites[site].column;
                squared = lp_squared((uint32_t)abs(x - column), metric->pitch[0], metric->range) +
                          lp_squared(nearest[column], metric->pitch[1], metric->range);
            }
            greys[x - halo] = lp_distance_grey(metric, scale, squared);
        }
    }
}

LP_TEAM const uint8_t *lp_filter_distance(const lp_stencil *stencil, const lp_tile *tile) {
    uint16_t *nearest = (uint16_t *)(tile->scratch + tile->area);
    lp_distance_site *sites = (lp_distance_site *)(nearest + tile->area);
    lp_nearest_in_columns(stencil, tile, tile->in, stencil->metric.to_solid, nearest);
    for (size_t y = lp_team_rank(); y < tile->height; y += lp_team_size())
        lp_distance_row(stencil, nearest + y * tile->stride, (int32_t)tile->width,
                        sites + lp_team_rank() * tile->stride, tile->scratch + y * tile->stride);
    lp_team_wait();
    return tile->scratch;
}
