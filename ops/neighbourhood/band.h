/* Which columns of a band a stencil must compute, and where they lie once packed.
 *
 * Every segment reaches a halo beyond the changes of grey that it holds. Two segments therefore
 * meet in pixels that are equal along each row, and a filter cannot tell that columns were left
 * out. */
#pragma once

#include <string.h>

#include "ops/neighbourhood/stencil.h"

enum {
    LP_CELL = 8, /* changes of grey are noted to this many columns */
    LP_MAX_CELLS = LP_MAX_SIDE / LP_CELL + 16,
};

/* It ends where the next begins; one more entry after the last gives the packed width. */
typedef struct {
    uint16_t x, packed;
} lp_segment;

/* Tall enough that the halo at most triples the rows to expand. */
LP_SHARED uint32_t lp_band_height(const lp_stencil *stencil, uint32_t height) {
    return LP_MIN(LP_MAX(16U, stencil->halo[1] + stencil->halo[1] / 2), height);
}

LP_SHARED uint32_t lp_band_cells(uint32_t width) {
    return (width + LP_CELL - 1) / LP_CELL;
}

/* The size of a table of cells, with room to read or write a group past its end. */
LP_SHARED uint32_t lp_band_marks(uint32_t width) {
    return lp_band_cells(width) + 16;
}

LP_SHARED uint32_t lp_band_most_segments(uint32_t width) {
    return lp_band_cells(width) / 2 + 2;
}

/* The cell in which a run ends. Cells are counted back from the right side of the screen, so that
 * the ends of rows, which are no changes, have cell lp_band_cells() to themselves. */
LP_SHARED uint32_t lp_band_cell(lp_run run, uint32_t width) {
    return (lp_run_end(run) + (0 - width) % LP_CELL) / LP_CELL;
}

/* The runs of the band that starts at row `top`, with its halo, are from `*first` up to `*stop`. */
LP_SHARED void lp_band_runs(const lp_stencil *stencil, const lp_layer *layer, uint32_t top,
                            const lp_run **first, const lp_run **stop) {
    uint32_t bottom = top + lp_band_height(stencil, layer->height) + stencil->halo[1];
    *first = lp_layer_row(layer, top - LP_MIN(top, stencil->halo[1]));
    *stop = lp_layer_row(layer, LP_MIN(bottom, layer->height));
}

/* The first cell from `cell` on whose mark is not `mark`, or one at or beyond `cells`. */
LP_SHARED uint32_t lp_band_skip(const uint8_t *marks, uint32_t cell, uint32_t cells, uint8_t mark) {
    for (uint64_t eight = 0; cell < cells; cell += sizeof eight) {
        memcpy(&eight, marks + cell, sizeof eight);
        if (eight != mark * UINT64_C(0x0101010101010101))
            break;
    }
    while (cell < cells && marks[cell] == mark)
        cell++;
    return cell;
}

/* Turns marks (1 for each cell with a change) into segments, and gives their count. */
LP_SHARED uint32_t lp_band_segments(const uint8_t *marks, uint32_t width, uint32_t halo,
                                    lp_segment *segments) {
    uint32_t cells = lp_band_cells(width), count = 0, packed = 0;
    int32_t lead = (int32_t)(cells * LP_CELL - width), reached = -1;
    for (uint32_t cell = lp_band_skip(marks, 0, cells, 0); cell < cells;) {
        int32_t start = LP_MAX((int32_t)(cell * LP_CELL) - lead - (int32_t)halo - 1, 0);
        if (start > reached) {
            segments[count].x = (uint16_t)start;
            segments[count++].packed = (uint16_t)packed;
            reached = start;
        }
        cell = lp_band_skip(marks, cell, cells, 1);
        int32_t end = LP_MIN((int32_t)(cell * LP_CELL + halo) - lead, (int32_t)width);
        packed += (uint32_t)(end - reached);
        reached = end;
        cell = lp_band_skip(marks, cell, cells, 0);
    }
    if (count == 0) { /* one column stands for them all */
        segments[0].x = segments[0].packed = 0;
        count = packed = 1;
    }
    segments[count].x = (uint16_t)width;
    segments[count].packed = (uint16_t)packed;
    return count;
}

/* The screen's column for a packed one. */
LP_SHARED uint32_t lp_band_column(const lp_segment *segments, uint32_t count, uint32_t packed) {
    for (; count > 1; count -= count / 2)
        segments += segments[count / 2].packed <= packed ? count / 2 : 0;
    return segments->x + packed - segments->packed;
}

/* Which of `size` rows or columns stands at `at`, which may lie beyond them. */
LP_SHARED uint32_t lp_band_border(const lp_stencil *stencil, int32_t at, uint32_t size) {
    int32_t last = (int32_t)size - 1;
    if (at >= 0 && at <= last)
        return (uint32_t)at;
    if (!stencil->mirror || last == 0)
        return at < 0 ? 0 : (uint32_t)last;
    while (at < 0 || at > last)
        at = at < 0 ? -at : 2 * last - at;
    return (uint32_t)at;
}
