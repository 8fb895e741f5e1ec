/* A support that is thinner than a cell covers less than half of any, and would vanish. So a cell
 * is made solid if its coverage is a narrow peak along some axis. The outermost cells of a curved
 * body are such peaks too. They are told apart by lying between a solid cell and an empty one, and
 * are left as they are, so that bodies stay smooth. */
#include "ops/surface/slab.h"

/* The coverage that a thin thing gets. A lone column of such cells is 0.4 of a cell wide. */
enum { THICKENED = 230 };

/* The rows that hold a cell's neighbours. */
enum { OWN, FRONT, BACK, BELOW, ABOVE, ROWS };

static uint8_t thickened(uint8_t *const rows[ROWS], uint32_t x) {
    int own = rows[OWN][x];
    if (own == 0 || own >= THICKENED)
        return (uint8_t)own;
    const int sides[3][2] = {{rows[OWN][x - 1], rows[OWN][x + 1]},
                             {rows[FRONT][x], rows[BACK][x]},
                             {rows[BELOW][x], rows[ABOVE][x]}};
    bool is_peak = false;
    for (int axis = 0; axis < 3; axis++) {
        int before = sides[axis][0], after = sides[axis][1];
        bool has_empty_side = 4 * LP_MIN(before, after) <= own;
        if (LP_MAX(before, after) < LP_SURFACE_SOLID)
            is_peak |= has_empty_side && own >= before && own > after;
        else if (has_empty_side && own < LP_SURFACE_SOLID)
            return (uint8_t)own;
    }
    return (uint8_t)(is_peak ? THICKENED : own);
}

static lp_status add_row(lp_surface_slab *slab, uint8_t *const rows[ROWS], uint32_t y,
                         lp_error *err) {
    const lp_layer *coverage = lp_layer_in(&slab->coverage);
    uint32_t span[] = {coverage->width, 0};
    lp_surface_widen(coverage, y, span);
    lp_row cells, mask;
    LP_TRY(lp_layer_open_row(&slab->thickened, &cells, err));
    LP_TRY(lp_layer_open_row(&slab->mask, &mask, err));
    if (span[1]) {
        const lp_layer *layers[ROWS] = {coverage, coverage, coverage,
                                        lp_layer_in(&slab[-1].coverage),
                                        lp_layer_in(&slab[1].coverage)};
        for (int i = 0; i < ROWS; i++)
            lp_surface_unpack(layers[i], y - (i == FRONT) + (i == BACK), span[0] - 1, span[1] + 1,
                              rows[i]);
    }
    const lp_run *run = lp_layer_row(coverage, y);
    for (uint32_t x = 0; x < coverage->width;) {
        uint32_t grey = lp_run_grey(*run);
        if (grey == 0 || grey >= THICKENED)
            x = lp_run_end(*run);
        else
            grey = thickened(rows, x++);
        run += x == lp_run_end(*run);
        lp_row_put(&cells, x, grey);
        lp_row_put(&mask, x, grey >= LP_SURFACE_SOLID ? 255 : 0);
    }
    lp_layer_close_row(&slab->thickened, y, &cells);
    lp_layer_close_row(&slab->mask, y, &mask);
    return LP_OK;
}

lp_status lp_surface_thicken(const lp_surface_grid *grid, lp_surface_slab *slabs, uint32_t z,
                             const lp_work *work) {
    lp_surface_slab *slab = &slabs[z];
    uint32_t width = grid->size[0], height = grid->size[1];
    uint32_t runs = lp_layer_runs(lp_layer_in(&slab->coverage));
    LP_TRY(lp_layer_start(&slab->thickened, width, height, runs, work->err));
    LP_TRY(lp_layer_start(&slab->mask, width, height, height, work->err));
    LP_TRY(lp_buffer_resize(work->scratch, (size_t)ROWS * width, work->err));
    uint8_t *rows[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = work->scratch->data + i * width;
    for (uint32_t y = 0; y < height; y++)
        LP_TRY(add_row(slab, rows, y, work->err));
    return LP_OK;
}
