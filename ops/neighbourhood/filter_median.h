/* The median of a box. */
#pragma once

#include <string.h>

#include "ops/neighbourhood/tile.h"

/* Up to this many pixels, counting a whole window is quicker than keeping a histogram. */
enum { LP_MEDIAN_SMALL = 225 };

/* The result comes first, then for each pixel of the input how many more equal ones follow it. */
LP_SHARED size_t lp_median_scratch(const lp_tile *tile) {
    return tile->area + sizeof(uint16_t) * tile->plane;
}

LP_TEAM void lp_put_in_order(uint8_t *low, uint8_t *high) {
    uint8_t a = *low, b = *high;
    *low = lp_least(a, b);
    *high = lp_most(a, b);
}

/* Sorts three or five greys that are `step` apart, without a branch. */
LP_TEAM void lp_sort_few(uint8_t *greys, int count, ptrdiff_t step) {
    uint8_t *a = greys, *b = a + step, *c = b + step;
    lp_put_in_order(a, b);
    if (count == 3) {
        lp_put_in_order(b, c);
        lp_put_in_order(a, b);
        return;
    }
    uint8_t *d = c + step, *e = d + step;
    lp_put_in_order(d, e), lp_put_in_order(c, e), lp_put_in_order(c, d);
    lp_put_in_order(b, e), lp_put_in_order(a, d), lp_put_in_order(a, c);
    lp_put_in_order(b, d), lp_put_in_order(b, c);
}

/* Once the columns and rows of a square with a side of 3 or 5 are sorted, its median is that of
 * the rising diagonal's median, the largest grey before that diagonal and the least after it. */
LP_TEAM uint8_t lp_median_of_square(const uint8_t *in, size_t stride, int side) {
    uint8_t square[25], last_three[3] = {0, 0, 255};
    LP_UNROLL
    for (int i = 0; i < side * side; i++)
        square[i] = in[i / side * stride + i % side];
    LP_UNROLL
    for (int i = 0; i < side; i++)
        lp_sort_few(square + i, side, side);
    LP_UNROLL
    for (int i = 0; i < side * side; i += side)
        lp_sort_few(square + i, side, 1);
    LP_UNROLL
    for (int i = side - 1; i < side * (side - 1); i += side - 1) {
        last_three[0] = lp_most(last_three[0], square[i - 1]);
        last_three[2] = lp_least(last_three[2], square[i + side]);
    }
    lp_sort_few(square + side - 1, side, side - 1);
    last_three[1] = square[side * side / 2];
    lp_sort_few(last_three, 3, 1);
    return last_three[1];
}

LP_TEAM void lp_median_by_sorting(const lp_tile *tile, int side) {
    for (size_t i = lp_team_first(); i < tile->height * tile->stride; i += lp_team_step()) {
        uint8_t median[LP_LANES];
        for (size_t lane = 0; lane < LP_LANES; lane++)
            median[lane] = lp_median_of_square(tile->in + i + lane, tile->stride, side);
        memcpy(tile->scratch + i, median, sizeof median);
    }
}

/* The median is the largest grey that at most half the pixels lie below. Finds it bit by bit. */
LP_TEAM void lp_median_by_bits(const lp_stencil *stencil, const lp_tile *tile, uint32_t pixels) {
    size_t columns = 2 * stencil->halo[0] + 1;
    size_t middle = stencil->halo[1] * tile->stride + stencil->halo[0];
    uint8_t rank = (uint8_t)(pixels / 2);
    for (size_t i = lp_team_first(); i < tile->height * tile->stride; i += lp_team_step()) {
        uint8_t trial[LP_LANES];
        for (size_t lane = 0; lane < LP_LANES; lane++)
            trial[lane] = 128;
        for (uint8_t bit = 128; bit > 0; bit /= 2) {
            uint8_t below[LP_LANES];
            const uint8_t *in = tile->in + i;
            for (size_t lane = 0; lane < LP_LANES; lane++)
                below[lane] = in[middle + lane] < trial[lane];
            /* One loop, from both ends of the window: nested ones keep the compiler from SIMD. */
            const uint8_t *up = in + 2 * middle, *centre = in + middle;
            for (const uint8_t *down = in, *row_end = in + columns - 1; down < centre;) {
                for (size_t lane = 0; lane < LP_LANES; lane++)
                    below[lane] += (uint8_t)((down[lane] < trial[lane]) + (up[lane] < trial[lane]));
                size_t step = down == row_end ? tile->stride + 1 - columns : 1;
                row_end += down == row_end ? tile->stride : 0;
                down += step, up -= step;
            }
            uint8_t next = bit / 2, too_high = next | bit;
            for (size_t lane = 0; lane < LP_LANES; lane++)
                trial[lane] ^= below[lane] <= rank ? next : too_high;
        }
        memcpy(tile->scratch + i, trial, sizeof trial);
    }
}

typedef struct {
    uint32_t counts[256];
    uint32_t median, below; /* a guess, and how many pixels lie below it */
} lp_histogram;

/* `times` wraps around to take pixels out. */
LP_TEAM void lp_histogram_add(lp_histogram *histogram, uint8_t grey, uint32_t times) {
    histogram->counts[grey] += times;
    histogram->below += grey < histogram->median ? times : 0;
}

/* Lets a window's row be counted a run at a time, so that its width costs nothing. */
LP_TEAM void lp_count_repeats(const lp_stencil *stencil, const lp_tile *tile) {
    for (size_t y = lp_team_rank(); y < tile->height + 2 * stencil->halo[1]; y += lp_team_size()) {
        const uint8_t *row = tile->in + y * tile->stride;
        uint16_t *repeats = (uint16_t *)(tile->scratch + tile->area) + y * tile->stride, more = 0;
        for (size_t x = tile->stride - 1; x-- > 0;) /* a count that wraps around is just too low */
            repeats[x] = more = row[x] == row[x + 1] ? (uint16_t)(more + 1) : 0;
    }
    lp_team_wait();
}

/* Adds the window's row that starts at pixel `at` of the tile.
 *
 * A radius beyond the screen has a halo that stops at the screen's size. The window's outermost
 * pixels are then the screen's own, and they count once more for each pixel that is missing. */
LP_TEAM void lp_histogram_add_row(lp_histogram *histogram, const lp_stencil *stencil,
                                  const lp_tile *tile, size_t at, uint32_t times) {
    const uint8_t *row = tile->in + at;
    const uint16_t *repeats = (const uint16_t *)(tile->scratch + tile->area) + at;
    uint32_t columns = 2 * stencil->halo[0] + 1;
    uint32_t missing = stencil->median_radius[0] - stencil->halo[0];
    if (missing) {
        lp_histogram_add(histogram, row[0], times * missing);
        lp_histogram_add(histogram, row[columns - 1], times * missing);
    }
    for (uint32_t x = 0, length = 0; x < columns; x += length) {
        length = LP_MIN(repeats[x] + 1U, columns - x);
        lp_histogram_add(histogram, row[x], times * length);
    }
}

LP_TEAM uint8_t lp_histogram_median(lp_histogram *histogram, uint32_t rank) {
    while (histogram->below > rank)
        histogram->below -= histogram->counts[--histogram->median];
    while (histogram->below + histogram->counts[histogram->median] <= rank)
        histogram->below += histogram->counts[histogram->median++];
    return (uint8_t)histogram->median;
}

/* Slides a histogram down one column. */
LP_TEAM void lp_median_down_column(const lp_stencil *stencil, const lp_tile *tile, size_t x,
                                   uint32_t rank) {
    lp_histogram histogram;
    memset(&histogram, 0, sizeof histogram);
    uint32_t missing = stencil->median_radius[1] - stencil->halo[1];
    size_t depth = 2 * tile->stride * stencil->halo[1];
    for (size_t at = 0; at < depth; at += tile->stride)
        lp_histogram_add_row(&histogram, stencil, tile, x + at, 1);
    if (missing) { /* these two rows are the same for every window of the column */
        lp_histogram_add_row(&histogram, stencil, tile, x, missing);
        lp_histogram_add_row(&histogram, stencil, tile, x + depth, missing);
    }
    for (size_t at = 0; at < tile->height * tile->stride; at += tile->stride) {
        lp_histogram_add_row(&histogram, stencil, tile, x + at + depth, 1);
        tile->scratch[at + x] = lp_histogram_median(&histogram, rank);
        lp_histogram_add_row(&histogram, stencil, tile, x + at, UINT32_MAX);
    }
}

LP_TEAM const uint8_t *lp_filter_median(const lp_stencil *stencil, const lp_tile *tile) {
    const uint32_t *radius = stencil->median_radius;
    uint32_t pixels = (2 * radius[0] + 1) * (2 * radius[1] + 1);
    bool on_screen = radius[0] == stencil->halo[0] && radius[1] == stencil->halo[1];
    if (on_screen && radius[0] == 1 && radius[1] == 1) {
        lp_median_by_sorting(tile, 3);
    } else if (on_screen && radius[0] == 2 && radius[1] == 2) {
        lp_median_by_sorting(tile, 5);
    } else if (on_screen && pixels <= LP_MEDIAN_SMALL) {
        lp_median_by_bits(stencil, tile, pixels);
    } else {
        lp_count_repeats(stencil, tile);
        for (size_t x = lp_team_rank(); x < tile->width; x += lp_team_size())
            lp_median_down_column(stencil, tile, x, pixels / 2);
    }
    lp_team_wait();
    return tile->scratch;
}
