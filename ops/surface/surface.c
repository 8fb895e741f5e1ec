/* Runs the stages in turn, each spread over the threads, and starts again with other cells if the
 * guess at their size was far out. */
#include "ops/surface/surface.h"

#include <math.h>

#include "engine/context.h"
#include "engine/nested.h"
#include "ops/surface/slab.h"

enum { USUAL_TRIANGLES = 400000, LEAST_TRIANGLES = 2000, MOST_TRIANGLES = 6000000 };

/* A try is given up once it has this many times the vertices that are wanted. */
enum { HOPELESS = 8 };

typedef struct {
    lp_context *ctx;
    lp_run_params run;
    lp_error *err;
    uint32_t triangles;
    lp_surface_window window;
    lp_levels levels_before;
    lp_surface_source source, before; /* `before.reader` may be NULL */
    lp_surface_probe probes[LP_SURFACE_PROBES];
    lp_surface_grid grid;
    LP_ARRAY(lp_surface_slab) slabs;
    uint64_t vertices;   /* atomic: of this try, so far */
    lp_buffer in_cavity; /* see lp_surface_find_cavities() */
    double done, share;  /* of all the work: before the current stage, and in it */
} builder;

/* ---- The stages ---- */

static lp_status probe(void *user, size_t index, const lp_work *work) {
    builder *b = user;
    return lp_surface_take_probe(&b->window, index, work, &b->probes[index]);
}

static lp_status cover(void *user, size_t z, const lp_work *work) {
    builder *b = user;
    lp_surface_slab *slab = &b->slabs.items[z];
    if (b->before.reader)
        LP_TRY(lp_surface_cover(&b->grid, &b->before, (uint32_t)z, work, &slab->coverage_before));
    return lp_surface_cover(&b->grid, &b->source, (uint32_t)z, work, &slab->coverage);
}

static lp_status thicken(void *user, size_t z, const lp_work *work) {
    builder *b = user;
    LP_TRY(lp_surface_thicken(&b->grid, b->slabs.items, (uint32_t)z, work));
    return lp_surface_label(&b->slabs.items[z], work);
}

/* A closed surface has two triangles for each vertex. */
static double excess(const builder *b) {
    return 2 * (double)__atomic_load_n(&b->vertices, __ATOMIC_RELAXED) / b->triangles;
}

static lp_status find_cubes(void *user, size_t z, const lp_work *work) {
    builder *b = user;
    if (excess(b) >= HOPELESS)
        return LP_OK;
    LP_TRY(lp_surface_overlap(b->slabs.items, (uint32_t)z, work));
    if (z + 1 < b->grid.size[2])
        LP_TRY(lp_surface_find_cubes(b->slabs.items, (uint32_t)z, work));
    __atomic_fetch_add(&b->vertices, LP_ARRAY_COUNT(&b->slabs.items[z].cubes), __ATOMIC_RELAXED);
    return LP_OK;
}

static bool tell_progress(void *user, uint64_t done, uint64_t total) {
    enum { STEPS = 1000 };
    const builder *b = user;
    double share = b->done + (total ? b->share * (double)done / (double)total : 0);
    return !b->run.on_progress || b->run.on_progress(b->run.user, (uint64_t)(STEPS * share), STEPS);
}

/* The stage counts as `share` of the work that is left, so that progress never goes back. */
static lp_status run_stage(builder *b, lp_status (*each)(void *, size_t, const lp_work *),
                           size_t count, double share) {
    lp_spread spread = {each, b, .count = count};
    lp_run_params run = {LP_INIT(lp_run_params), .on_progress = tell_progress, .user = b};
    b->done += b->share;
    b->share = share * (1 - b->done);
    return lp_run_tasks(b->ctx, b->window.input, &run, lp_build_spread, &spread, NULL, b->err);
}

/* ---- One size of cell ---- */

/* Starts or releases each of a slab's buffers. */
static void reset_slab(lp_surface_slab *slab, lp_pool *pool) {
    lp_buffer *buffers[] = {&slab->coverage,    &slab->coverage_before, &slab->thickened,
                            &slab->mask,        &slab->labels,          &slab->regions,
                            &slab->cubes.buffer};
    for (size_t i = 0; i < LP_COUNT(buffers); i++) {
        lp_buffer_release(buffers[i]);
        buffers[i]->pool = pool;
    }
}

static void release_slabs(builder *b) {
    for (size_t z = 0; z < LP_ARRAY_COUNT(&b->slabs); z++)
        reset_slab(&b->slabs.items[z], NULL);
    lp_buffer_release(&b->slabs.buffer);
}

static lp_status try_cells(builder *b, double cell_mm) {
    release_slabs(b);
    b->vertices = 0;
    LP_TRY(lp_surface_grid_set(&b->grid, &b->window, cell_mm, b->err));
    uint32_t count = b->grid.size[2];
    LP_TRY(LP_ARRAY_RESIZE(&b->slabs, count, b->err));
    memset(b->slabs.items, 0, b->slabs.buffer.size);
    for (uint32_t z = 0; z < count; z++)
        reset_slab(&b->slabs.items[z], b->ctx->pool);
    LP_TRY(run_stage(b, cover, count, 0.7));
    LP_TRY(run_stage(b, thicken, count, 0.3));
    return run_stage(b, find_cubes, count, 0.5);
}

/* Cells are made finer once at most, and coarser until the surface fits. */
static lp_status find_cells(builder *b) {
    LP_TRY(run_stage(b, probe, LP_SURFACE_PROBES, 0.05));
    double pixel_mm = fmin(fabs(b->window.step_mm[0]), fabs(b->window.step_mm[1]));
    double cell_mm = fmax(lp_surface_guess_cell(&b->window, b->probes, b->triangles), pixel_mm / 2);
    for (bool is_first = true;; is_first = false) {
        LP_TRY(try_cells(b, cell_mm));
        /* How far a hopeless try got depends on the threads, so that must not count. */
        double times = fmin(excess(b), HOPELESS);
        if (times <= 2 && (times >= 0.25 || b->grid.is_finest || !is_first))
            return LP_OK;
        cell_mm *= sqrt(fmax(times, 0.01));
    }
}

static lp_status build(builder *b, const lp_reader *input, const lp_surface_params *params,
                       lp_buffer *out) {
    const lp_surface_window *window = &b->window;
    LP_TRY(lp_surface_window_init(&b->window, input, params->box_mm, b->err));
    b->source = (lp_surface_source){input, &window->levels, 0};
    const lp_reader *before = params->before;
    if (before && before->stack.width == input->stack.width &&
        before->stack.height == input->stack.height) {
        LP_TRY(lp_surface_levels(&b->levels_before, before, b->err));
        b->before = (lp_surface_source){before, &b->levels_before, params->raised_mm};
    }
    b->grid.window = window;
    if (window->first[0] < window->end[0] && window->first[1] < window->end[1] &&
        window->first[2] < window->end[2]) {
        LP_TRY(find_cells(b));
        LP_TRY(lp_surface_find_cavities(&b->grid, b->slabs.items, &b->in_cavity, b->err));
    }
    return lp_surface_write(&b->grid, b->slabs.items, (const bool *)b->in_cavity.data, out, b->err);
}

lp_status lp_surface_build(lp_context *ctx, const lp_reader *input, const lp_surface_params *params,
                           const lp_run_params *run, lp_buffer *out, lp_error *err) {
    params = params ? params : &(lp_surface_params){0};
    builder b = {.ctx = ctx,
                 .err = err,
                 .triangles = LP_CLAMP(params->triangles ? params->triangles : USUAL_TRIANGLES,
                                       LEAST_TRIANGLES, MOST_TRIANGLES),
                 .grid.first_levels.buffer.pool = ctx->pool,
                 .slabs.buffer.pool = ctx->pool,
                 .in_cavity.pool = ctx->pool};
    lp_params_copy(&b.run, sizeof b.run, run);
    lp_status status = build(&b, input, params, out);
    release_slabs(&b);
    lp_buffer_release(&b.in_cavity);
    lp_buffer_release(&b.grid.first_levels.buffer);
    lp_levels_release(&b.levels_before);
    lp_levels_release(&b.window.levels);
    return status;
}
