#include "ops/surface/grid.h"

#include <math.h>

#include "engine/io/exposures.h"
#include "engine/print/places.h"
#include "ops/surface/slab.h"
#include "ops/surface/surface.h"

/* A flat print has at least this many slabs, so that its relief shows. */
enum { LEAST_SLABS = 16 };

lp_status lp_surface_levels(lp_levels *levels, const lp_reader *input, lp_error *err) {
    LP_TRY(lp_levels_init(levels, &input->stack, err));
    if (isnan(levels->tick_mm))
        levels->tick_mm = LP_SURFACE_ASSUMED_MM;
    return LP_OK;
}

/* The height of the underside of a level, which may be the one after the last. */
static double bottom_mm(const lp_levels *levels, uint32_t level) {
    return level ? (double)levels->levels[level - 1].top * levels->tick_mm : 0;
}

static double height_mm(const lp_surface_window *window) {
    return bottom_mm(&window->levels, window->end[2]) -
           bottom_mm(&window->levels, window->first[2]);
}

static void narrow_to(lp_surface_window *window, const double box_mm[6]) {
    for (int axis = 0; axis < 2; axis++) {
        double size = window->end[axis], one = box_mm[axis] / window->step_mm[axis] + size / 2;
        double other = box_mm[3 + axis] / window->step_mm[axis] + size / 2;
        window->first[axis] = (uint32_t)LP_CLAMP(floor(fmin(one, other)), 0, size);
        window->end[axis] = (uint32_t)LP_CLAMP(ceil(fmax(one, other)), 0, size);
    }
    const lp_levels *levels = &window->levels;
    while (window->first[2] < window->end[2] &&
           bottom_mm(levels, window->first[2] + 1) <= box_mm[2])
        window->first[2]++;
    while (window->end[2] > window->first[2] && bottom_mm(levels, window->end[2] - 1) >= box_mm[5])
        window->end[2]--;
}

lp_status lp_surface_window_init(lp_surface_window *window, const lp_reader *input,
                                 const double *box_mm, lp_error *err) {
    lp_stack stack = input->stack;
    *window = (lp_surface_window){.input = input, .end = {stack.width, stack.height}};
    LP_TRY(lp_surface_levels(&window->levels, input, err));
    window->end[2] = window->levels.count;
    lp_model_frame frame = lp_model_frame_of(&stack, NULL);
    if (!(stack.pixel_mm[0] > 0 && stack.pixel_mm[1] > 0))
        stack.pixel_mm[0] = stack.pixel_mm[1] = LP_SURFACE_ASSUMED_MM;
    for (int axis = 0; axis < 2; axis++)
        window->step_mm[axis] = lp_model_step_mm(&frame, axis);
    for (int axis = 0; box_mm && axis < 3; axis++)
        if (!(box_mm[axis] <= box_mm[3 + axis]))
            return lp_fail(err, LP_ERR_USAGE, "`box_mm` must give its low corner first");
    if (box_mm)
        narrow_to(window, box_mm);
    return LP_OK;
}

/* ---- The size of a cell ---- */

static void measure(const lp_surface_window *window, const lp_layer *layer,
                    lp_surface_probe *probe) {
    uint64_t pixels = 0, starts = 0;
    for (uint32_t y = window->first[1]; y < window->end[1]; y++) {
        const lp_run *run = lp_layer_find(layer, window->first[0], y);
        bool was_solid = false;
        for (uint32_t x = window->first[0]; x < window->end[0]; x = lp_run_end(*run++)) {
            bool is_solid = lp_run_grey(*run) >= LP_SURFACE_SOLID;
            pixels += is_solid ? LP_MIN(lp_run_end(*run), window->end[0]) - x : 0;
            starts += is_solid && !was_solid;
            was_solid = is_solid;
        }
    }
    probe->area_mm2 = (double)pixels * fabs(window->step_mm[0] * window->step_mm[1]);
    probe->sides_mm = 2 * (double)starts * fabs(window->step_mm[1]);
}

lp_status lp_surface_take_probe(const lp_surface_window *window, size_t index, const lp_work *work,
                                lp_surface_probe *probe) {
    size_t count = window->end[2] - window->first[2];
    const lp_level *level =
        &window->levels.levels[window->first[2] + index * count / LP_SURFACE_PROBES];
    lp_buffer layer = lp_buffer_like(work->out);
    lp_status status = lp_level_decode(window->input, level, work->scratch, &layer, work->err);
    if (status == LP_OK)
        measure(window, lp_layer_in(&layer), probe);
    lp_buffer_release(&layer);
    return status;
}

/* Each cell's face that lies between solid and air gives two triangles. Those faces add up to the
 * surface's projections along the three axes, of which the probes measure that along X. That along
 * Y is taken to be the same. */
double lp_surface_guess_cell(const lp_surface_window *window, const lp_surface_probe *probes,
                             uint32_t triangles) {
    double along_x = 0, widest = 0, height = height_mm(window);
    for (int i = 0; i < LP_SURFACE_PROBES; i++) {
        along_x += probes[i].sides_mm * height / LP_SURFACE_PROBES;
        widest = fmax(widest, probes[i].area_mm2);
    }
    return sqrt(2 * (2 * along_x + fmax(along_x / 2, 2 * widest)) / triangles);
}

/* ---- The grid ---- */

static lp_status divide_levels(lp_surface_grid *grid, double cell_mm, lp_error *err) {
    const lp_surface_window *window = grid->window;
    const lp_levels *levels = &window->levels;
    uint32_t level = window->first[2], end = window->end[2];
    grid->first_levels.buffer.size = 0;
    LP_TRY(LP_ARRAY_PUSH(&grid->first_levels, &level, err));
    while (level < end) {
        LP_TRY(LP_ARRAY_PUSH(&grid->first_levels, &level, err));
        double top = bottom_mm(levels, level++) + cell_mm;
        while (level < end && lp_levels_middle_mm(levels, level) < top)
            level++;
    }
    LP_TRY(LP_ARRAY_PUSH(&grid->first_levels, &end, err));
    grid->size[2] = (uint32_t)LP_ARRAY_COUNT(&grid->first_levels);
    return LP_ARRAY_PUSH(&grid->first_levels, &end, err);
}

lp_status lp_surface_grid_set(lp_surface_grid *grid, const lp_surface_window *window,
                              double cell_mm, lp_error *err) {
    grid->window = window;
    for (int axis = 0; axis < 2; axis++) {
        uint32_t pixels = window->end[axis] - window->first[axis];
        double pitch = fabs(window->step_mm[axis]);
        grid->step[axis] = (uint32_t)LP_CLAMP(round(cell_mm / pitch), 1, pixels);
        grid->size[axis] = (pixels + grid->step[axis] - 1) / grid->step[axis] + 2;
        grid->cell_mm[axis] = grid->step[axis] * pitch;
    }
    LP_TRY(divide_levels(grid, fmin(cell_mm, height_mm(window) / LEAST_SLABS), err));
    uint32_t slabs = grid->size[2] - 2;
    grid->cell_mm[2] = height_mm(window) / slabs;
    grid->is_finest =
        grid->step[0] == 1 && grid->step[1] == 1 && slabs == window->end[2] - window->first[2];
    return LP_OK;
}

void lp_surface_place(const lp_surface_grid *grid, const float cells[3], float mm[3]) {
    const lp_surface_window *window = grid->window;
    const uint32_t screen[] = {window->input->stack.width, window->input->stack.height};
    for (int axis = 0; axis < 2; axis++) {
        double pixel = window->first[axis] + (cells[axis] - 1.0) * grid->step[axis];
        mm[axis] = (float)((pixel - screen[axis] / 2.0) * window->step_mm[axis]);
    }
    uint32_t slab = (uint32_t)cells[2];
    double bottom = bottom_mm(&window->levels, grid->first_levels.items[slab]);
    double top = bottom_mm(&window->levels, grid->first_levels.items[slab + 1]);
    mm[2] = (float)(bottom + (top - bottom) * (cells[2] - (double)slab));
}
