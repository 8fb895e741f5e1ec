/* The vertices of a surface net (Gibson, 1998). The centres of eight neighbouring cells are the
 * corners of a cube. If some are solid and some are not, the surface crosses the edges between
 * them, and the cube gets one vertex at the mean of those crossings. */
#include "ops/surface/slab.h"

/* A row of cubes lies between four rows of cells. Row i is at y + i % 2, z + i / 2. */
enum { ROWS = 4, CORNERS = 8 };

/* A solid cell and an empty one together hold a depth of solid, which is measured from the solid
 * cell's far side. That is exact for a face that lies across the edge. */
static float crossing(int from, int to) {
    float depth = (float)(from + to) / 255 - 0.5F;
    return from >= LP_SURFACE_SOLID ? depth : 1 - depth;
}

static void place_vertex(uint8_t *const rows[ROWS], const uint32_t cell[3], lp_surface_cube *cube) {
    int values[CORNERS];
    for (int corner = 0; corner < CORNERS; corner++) {
        values[corner] = rows[corner / 2][cell[0] + corner % 2];
        cube->corners |= (uint8_t)((values[corner] >= LP_SURFACE_SOLID) << corner);
    }
    float sums[3] = {0}, count = 0;
    for (int axis = 0; axis < 3; axis++)
        for (int from = 0; from < CORNERS; from++) {
            int to = from | 1 << axis;
            if (!((cube->corners >> from ^ cube->corners >> to) & 1))
                continue;
            for (int i = 0; i < 3; i++)
                sums[i] += (float)(from >> i & 1);
            sums[axis] += crossing(values[from], values[to]);
            count++;
        }
    for (int axis = 0; axis < 3; axis++)
        cube->place[axis] = (float)cell[axis] + 0.5F + sums[axis] / count;
}

static int cube_sum(const lp_buffer *lower, const lp_buffer *upper, const uint32_t cell[3]) {
    int sum = 0;
    for (uint32_t row = 0; row < ROWS; row++) {
        const lp_layer *layer = lp_layer_in(row / 2 ? upper : lower);
        const lp_run *run = lp_layer_find(layer, cell[0], cell[1] + row % 2);
        sum += (int)(lp_run_grey(*run) + lp_run_grey(run[lp_run_end(*run) == cell[0] + 1]));
    }
    return sum;
}

/* The share of the cube's solid that is new, or less the share of its air that is. */
static int16_t change_at(const lp_surface_slab *slab, const uint32_t cell[3]) {
    int after = cube_sum(&slab->coverage, &slab[1].coverage, cell);
    int gain = after - cube_sum(&slab->coverage_before, &slab[1].coverage_before, cell);
    if (!gain)
        return 0;
    return (int16_t)(INT16_MAX * gain / (gain > 0 ? after : CORNERS * 255 - after));
}

/* The first cube from `x` on, and before `end`, whose corners are not all alike; or else `end`.
 * It reads up to eight cells beyond `end`. */
static uint32_t next_cube(uint8_t *const rows[ROWS], uint32_t x, uint32_t end) {
    for (; x < end; x += 8) {
        uint64_t any = 0, all = UINT64_MAX;
        for (int corner = 0; corner < CORNERS; corner++) {
            uint64_t cells;
            memcpy(&cells, rows[corner / 2] + x + corner % 2, sizeof cells);
            any |= cells;
            all &= cells;
        }
        uint64_t mixed = (any ^ all) & 0x0101010101010101U * LP_SURFACE_SOLID;
        if (mixed)
            return LP_MIN(x + (uint32_t)__builtin_ctzll(mixed) / 8, end);
    }
    return end;
}

static lp_status add_row(lp_surface_slab *slab, uint8_t *const rows[ROWS], uint32_t y, uint32_t z,
                         lp_error *err) {
    uint32_t span[] = {UINT32_MAX, 0};
    for (uint32_t i = 0; i < ROWS; i++)
        lp_surface_widen(lp_layer_in(&slab[i / 2].mask), y + i % 2, span);
    if (!span[1])
        return LP_OK;
    for (uint32_t i = 0; i < ROWS; i++)
        lp_surface_unpack(lp_layer_in(&slab[i / 2].thickened), y + i % 2, span[0] - 1, span[1] + 1,
                          rows[i]);
    for (uint32_t x = span[0] - 1; (x = next_cube(rows, x, span[1])) < span[1]; x++) {
        const uint32_t cell[] = {x, y, z};
        lp_surface_cube cube = {.key = y << 16 | x};
        place_vertex(rows, cell, &cube);
        if (slab->coverage_before.size)
            cube.change = change_at(slab, cell);
        LP_TRY(LP_ARRAY_PUSH(&slab->cubes, &cube, err));
    }
    return LP_OK;
}

lp_status lp_surface_find_cubes(lp_surface_slab *slabs, uint32_t z, const lp_work *work) {
    const lp_layer *mask = lp_layer_in(&slabs[z].mask);
    size_t stride = mask->width + sizeof(uint64_t);
    LP_TRY(lp_buffer_resize(work->scratch, ROWS * stride, work->err));
    memset(work->scratch->data, 0, work->scratch->size);
    uint8_t *rows[ROWS];
    for (size_t i = 0; i < ROWS; i++)
        rows[i] = work->scratch->data + i * stride;
    slabs[z].cubes.buffer.size = 0;
    for (uint32_t y = 0; y + 1 < mask->height; y++)
        LP_TRY(add_row(&slabs[z], rows, y, z, work->err));
    return LP_OK;
}
