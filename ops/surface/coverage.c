/* How much of each cell is solid. Along X that is exact, since it comes from the runs' ends. In Y
 * and Z it is sampled, so that most layers of a tall print are never decoded. Each sampled layer
 * takes other rows than the one before, so a cell is met at up to 16 places across its depth. */
#include "engine/io/exposures.h"
#include "ops/surface/slab.h"

enum { MOST_LAYERS = 4, MOST_ROWS = 4 };

typedef struct {
    const lp_surface_grid *grid;
    lp_buffer layers[MOST_LAYERS]; /* empty where the source has no level */
    uint32_t layer_count, row_count;
    /* How much more solid each cell of the row has than the one before it. */
    int32_t *rises;
    uint32_t span[2]; /* the cells whose rises are not 0 */
} sampler;

static lp_status decode_layers(sampler *samples, const lp_surface_source *source, uint32_t z,
                               const lp_work *work) {
    const lp_surface_grid *grid = samples->grid;
    const lp_levels *levels = source->levels;
    uint32_t first = grid->first_levels.items[z], count = grid->first_levels.items[z + 1] - first;
    double top_mm = (double)levels->levels[levels->count - 1].top * levels->tick_mm;
    samples->layer_count = LP_MIN(count, MOST_LAYERS);
    for (uint32_t i = 0; i < samples->layer_count; i++) {
        uint32_t level = first + (2 * i + 1) * count / (2 * samples->layer_count);
        double mm = lp_levels_middle_mm(&grid->window->levels, level) - source->raised_mm;
        if (mm < 0 || mm > top_mm)
            continue;
        if (levels != &grid->window->levels)
            level = lp_levels_at(levels, mm);
        LP_TRY(lp_level_decode(source->reader, &levels->levels[level], work->scratch,
                               &samples->layers[i], work->err));
    }
    return LP_OK;
}

/* Solid begins (`sign` is 1) or ends (-1) at this many pixels from the window's side. */
static void add_edge(sampler *samples, uint32_t x, int32_t sign) {
    uint32_t step = samples->grid->step[0], cell = 1 + x / step, into = x % step;
    samples->rises[cell] += sign * (int32_t)(step - into);
    samples->rises[cell + 1] += sign * (int32_t)into;
    samples->span[0] = LP_MIN(samples->span[0], cell);
    samples->span[1] = LP_MAX(samples->span[1], cell + 2);
}

static void add_row(sampler *samples, const lp_layer *layer, uint32_t y) {
    uint32_t left = samples->grid->window->first[0], right = samples->grid->window->end[0];
    const lp_run *run = lp_layer_find(layer, left, y);
    bool is_solid = false;
    for (uint32_t x = left; x < right; x = lp_run_end(*run++))
        if ((lp_run_grey(*run) >= LP_SURFACE_SOLID) != is_solid) {
            is_solid = !is_solid;
            add_edge(samples, x - left, is_solid ? 1 : -1);
        }
    if (is_solid)
        add_edge(samples, right - left, -1);
}

static void add_cell_row(sampler *samples, uint32_t cell_y) {
    const lp_surface_grid *grid = samples->grid;
    uint32_t top = grid->window->first[1] + (cell_y - 1) * grid->step[1];
    uint32_t places = samples->layer_count * samples->row_count;
    for (uint32_t place = 0; place < places; place++) {
        const lp_buffer *layer = &samples->layers[place % samples->layer_count];
        uint32_t y = top + (2 * place + 1) * grid->step[1] / (2 * places);
        if (layer->size && y < grid->window->end[1])
            add_row(samples, lp_layer_in(layer), y);
    }
}

/* Rounds up, so that a cell with any solid in it is not 0. It leaves the rises at 0. */
static void put_cell_row(sampler *samples, lp_row *row) {
    uint32_t width = samples->grid->size[0];
    uint32_t full = samples->layer_count * samples->row_count * samples->grid->step[0];
    uint32_t solid = 0, grey = 0;
    for (uint32_t x = samples->span[0]; x < samples->span[1]; x++) {
        if (!samples->rises[x])
            continue;
        lp_row_put(row, x, grey);
        solid += (uint32_t)samples->rises[x];
        samples->rises[x] = 0;
        grey = (255 * solid + full - 1) / full;
    }
    lp_row_put(row, width, 0);
}

static lp_status put_cells(sampler *samples, const lp_work *work, lp_buffer *out) {
    const uint32_t *size = samples->grid->size;
    LP_TRY(LP_ARRAY_IN(work->scratch, size[0] + 1, &samples->rises, work->err));
    memset(samples->rises, 0, work->scratch->size);
    LP_TRY(lp_layer_start(out, size[0], size[1], size[1], work->err));
    for (uint32_t y = 0; y < size[1]; y++) {
        samples->span[0] = size[0];
        samples->span[1] = 0;
        if (y > 0 && y + 1 < size[1])
            add_cell_row(samples, y);
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, work->err));
        put_cell_row(samples, &row);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

lp_status lp_surface_cover(const lp_surface_grid *grid, const lp_surface_source *source, uint32_t z,
                           const lp_work *work, lp_buffer *coverage) {
    sampler samples = {.grid = grid, .row_count = LP_MIN(grid->step[1], MOST_ROWS)};
    for (int i = 0; i < MOST_LAYERS; i++)
        samples.layers[i] = lp_buffer_like(work->out);
    lp_status status = decode_layers(&samples, source, z, work);
    if (status == LP_OK)
        status = put_cells(&samples, work, coverage);
    lp_buffers_release(samples.layers, MOST_LAYERS);
    return status;
}
