#include "ops/repair/supports/space.h"

#include "engine/base/maths.h"
#include "engine/context.h"
#include "ops/repair/level.h"

/* A place is in a cavity if no more than so many of its level rays lead outside, and no more than
 * so many of its rays in all directions. Level rays pass between other supports, which hide much.
 */
enum { LEVEL_RAYS = 48, LEVEL_ESCAPES = 1, ALL_RAYS = 200, ALL_ESCAPES = 8 };

/* A raft carries at least so many pillars, of these areas in mm², and nothing else. */
enum { RAFT_PILLARS = 5 };
static const double raft_mean_area = 3, raft_most_area = 15;

uint32_t lp_space_level(const lp_space *space, int32_t z) {
    return lp_levels_at(&space->draft->levels, (z + 0.49) * LP_CELL_MM);
}

lp_xyz lp_space_middle(const lp_space *space, lp_cell cell) {
    const double *pitch = space->draft->stack->pixel_mm;
    return (lp_xyz){(floor((cell.x + 0.5) * LP_CELL_MM / pitch[0]) + 0.5) * pitch[0],
                    (floor((cell.y + 0.5) * LP_CELL_MM / pitch[1]) + 0.5) * pitch[1],
                    lp_levels_middle_mm(&space->draft->levels, lp_space_level(space, cell.z))};
}

uint32_t lp_space_node(const lp_space *space, lp_xyz point) {
    const lp_draft *draft = space->draft;
    const double *pitch = draft->stack->pixel_mm;
    return lp_region_node_at(draft->graph, lp_levels_at(&draft->levels, point.z),
                             (uint32_t)(point.x / pitch[0]), (uint32_t)(point.y / pitch[1]));
}

/* ---- Reading the draft ---- */

/* The bits of word `index` that stand for the cells from `first` to `last` of a row. */
static uint64_t bits_of(int32_t index, int32_t first, int32_t last) {
    return UINT64_MAX << LP_MAX(first - 64 * index, 0) &
           UINT64_MAX >> LP_MAX(64 * index + 63 - last, 0);
}

static void set_cells(const lp_space *space, uint64_t *row, int32_t first, int32_t last) {
    first = LP_MAX(first, space->first.x) - space->first.x;
    last = LP_MIN(last, space->end.x - 1) - space->first.x;
    for (int32_t word = first / 64; first <= last && word <= last / 64; word++)
        row[word] |= bits_of(word, first, last);
}

/* The first cell whose middle lies at or beyond the start of a pixel. */
static int32_t first_core(uint32_t pixel, double pitch) {
    int32_t cell = (int32_t)(pixel * pitch / LP_CELL_MM) - 1;
    while (floor((cell + 0.5) * LP_CELL_MM / pitch) < pixel)
        cell++;
    return cell;
}

/* The first column of a row's run i. */
static uint32_t start_of(const lp_run *runs, uint32_t i) {
    return i ? lp_run_end(runs[i - 1]) : 0;
}

static void add_any(const lp_space *space, const lp_layer *mask, int32_t z) {
    const double *pitch = space->draft->stack->pixel_mm;
    const double across = pitch[0] / LP_CELL_MM, down = pitch[1] / LP_CELL_MM;
    for (uint32_t y = 0; y < mask->height; y++) {
        const lp_run *runs = lp_layer_row(mask, y);
        const int32_t last = LP_MIN((int32_t)((y + 0.999) * down), space->end.y - 1);
        for (int32_t row = LP_MAX((int32_t)((y + 0.001) * down), space->first.y); row <= last;
             row++) {
            uint64_t *cells = space->any.items + lp_space_row(space, row, z);
            for (uint32_t i = !lp_run_grey(*runs); i < lp_layer_row_runs(mask, y); i += 2)
                set_cells(space, cells, (int32_t)((start_of(runs, i) + 0.001) * across),
                          (int32_t)((lp_run_end(runs[i]) - 0.001) * across));
        }
    }
}

static void add_cores(const lp_space *space, const lp_layer *mask, int32_t z) {
    const double *pitch = space->draft->stack->pixel_mm;
    for (int32_t row = space->first.y; row < space->end.y; row++) {
        const uint32_t y = (uint32_t)((row + 0.5) * LP_CELL_MM / pitch[1]);
        if (y >= mask->height)
            break;
        const lp_run *runs = lp_layer_row(mask, y);
        uint64_t *cells = space->core.items + lp_space_row(space, row, z);
        for (uint32_t i = !lp_run_grey(*runs); i < lp_layer_row_runs(mask, y); i += 2)
            set_cells(space, cells, first_core(start_of(runs, i), pitch[0]),
                      first_core(lp_run_end(runs[i]), pitch[0]) - 1);
    }
}

/* A slab's levels are much alike, so uniting them takes far less time than adding each. `united`
 * is two buffers, which hold the union by turns. */
static lp_status add_levels(const lp_space *space, int32_t z, lp_section *section,
                            lp_buffer *united) {
    const lp_levels *levels = &space->draft->levels;
    const uint32_t last = lp_levels_at(levels, (z + 0.999) * LP_CELL_MM);
    const lp_mask_work how = {255, section->work->ctx->simd, section->scratch, section->err};
    const lp_layer *all = NULL;
    for (uint32_t level = lp_levels_at(levels, (z + 0.001) * LP_CELL_MM); level <= last; level++) {
        LP_TRY(lp_section_solid(section, level));
        const lp_layer *mask = lp_layer_in(&section->mask);
        if (level == lp_space_level(space, z))
            add_cores(space, mask, z);
        LP_TRY(how.simd->mask_unite(all ? all : mask, mask, how, &united[level % 2]));
        all = lp_layer_in(&united[level % 2]);
    }
    if (all)
        add_any(space, all, z);
    return LP_OK;
}

static lp_status read_slab(void *user, size_t index, const lp_work *work) {
    const lp_space *space = user;
    const int32_t z = (int32_t)index;
    const size_t first = lp_space_row(space, space->first.y, z);
    const size_t bytes = sizeof(uint64_t) * lp_space_row(space, space->first.y, 1);
    memset(space->any.items + first, 0, bytes);
    memset(space->core.items + first, 0, bytes);
    lp_section section;
    lp_section_init(&section, space->draft, work->out, work);
    lp_buffer united[2] = {lp_buffer_like(work->out), lp_buffer_like(work->out)};
    lp_status status = add_levels(space, z, &section, united);
    lp_buffers_release(united, LP_COUNT(united));
    lp_section_release(&section);
    return status;
}

static void find_extent(lp_space *space) {
    const lp_draft *draft = space->draft;
    const double *pitch = draft->stack->pixel_mm;
    lp_region_node all = {.left = UINT16_MAX, .top = UINT16_MAX};
    for (size_t i = 0; i < LP_ARRAY_COUNT(&draft->graph->nodes); i++) {
        const lp_region_node *node = &draft->graph->nodes.items[i];
        if (node->pixels)
            all = (lp_region_node){LP_MIN(all.left, node->left), LP_MIN(all.top, node->top),
                                   LP_MAX(all.right, node->right), LP_MAX(all.bottom, node->bottom),
                                   .level = node->level};
    }
    if (!all.right)
        return;
    double top = (double)draft->levels.levels[all.level].top * draft->levels.tick_mm;
    space->first = lp_cell_at((lp_xyz){all.left * pitch[0], all.top * pitch[1], 0});
    space->end = lp_cell_at((lp_xyz){all.right * pitch[0] + LP_CELL_MM,
                                     all.bottom * pitch[1] + LP_CELL_MM, top + 0.99 * LP_CELL_MM});
    space->row_words = (uint32_t)(space->end.x - space->first.x + 63) / 64;
}

static bool is_raft(const lp_draft *draft, const lp_node_set *above, uint32_t level) {
    const double pixel_mm2 = draft->stack->pixel_mm[0] * draft->stack->pixel_mm[1];
    double count = 0, sum = 0, most = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&above->nodes); i++) {
        const lp_region_node *node = &draft->graph->nodes.items[above->nodes.items[i]];
        if (node->level != level)
            continue;
        count++;
        sum += node->pixels * pixel_mm2;
        most = fmax(most, node->pixels * pixel_mm2);
    }
    return count >= RAFT_PILLARS && sum <= raft_mean_area * count && most <= raft_most_area;
}

static lp_status find_rafts(lp_space *space, lp_node_set *above, lp_error *err) {
    const lp_region_graph *graph = space->draft->graph;
    const uint32_t level = lp_levels_at(&space->draft->levels, LP_RAFT_MM);
    for (uint32_t node = 0; node < graph->starts.items[1]; node++) {
        LP_TRY(lp_node_set_clear(above, graph, err));
        LP_TRY(lp_node_set_add(above, node, err));
        LP_TRY(lp_node_set_follow(above, graph, LP_UPWARD, level, err));
        if (is_raft(space->draft, above, level))
            LP_TRY(LP_ARRAY_PUSH(&space->rafts, &graph->nodes.items[node], err));
    }
    return LP_OK;
}

lp_status lp_space_read(lp_space *space, const lp_proposal *proposal) {
    const lp_work *work = proposal->work;
    const lp_buffer empty = {.pool = work->ctx->pool};
    space->draft = proposal->draft;
    space->struts = LP_ARRAY_COUNT(&proposal->draft->struts);
    space->any.buffer = space->core.buffer = space->rafts.buffer = empty;
    find_extent(space);
    uint64_t words = lp_space_row(space, space->first.y, space->end.z);
    LP_TRY(LP_ARRAY_RESIZE(&space->any, words, work->err));
    LP_TRY(LP_ARRAY_RESIZE(&space->core, words, work->err));
    LP_TRY(lp_spread_run(work, &space->draft->layers.reader,
                         (lp_spread){read_slab, space, .count = (size_t)space->end.z}));
    lp_node_set above = {{empty}, {empty}};
    lp_status status = find_rafts(space, &above, work->err);
    lp_node_set_release(&above);
    return status;
}

void lp_space_release(lp_space *space) {
    lp_buffer_release(&space->any.buffer);
    lp_buffer_release(&space->core.buffer);
    lp_buffer_release(&space->rafts.buffer);
}

/* ---- Clearance ---- */

static bool disc_is_clear(const lp_space *space, lp_xyz centre, double radius, int32_t z) {
    const lp_stack *stack = space->draft->stack;
    if (centre.x < radius || centre.x + radius > stack->width * stack->pixel_mm[0] ||
        centre.y < radius || centre.y + radius > stack->height * stack->pixel_mm[1])
        return false;
    const double x = centre.x / LP_CELL_MM, y = centre.y / LP_CELL_MM, reach = radius / LP_CELL_MM;
    const int32_t last_row = z < space->end.z ? LP_MIN((int32_t)(y + reach), space->end.y - 1) : -1;
    for (int32_t row = LP_MAX((int32_t)(y - reach), space->first.y); row <= last_row; row++) {
        double off = y - LP_CLAMP(y, row, row + 1);
        double half = sqrt(LP_MAX(reach * reach - off * off, 0));
        int32_t first = LP_MAX((int32_t)(x - half), space->first.x) - space->first.x;
        int32_t last = LP_MIN((int32_t)(x + half), space->end.x - 1) - space->first.x;
        const uint64_t *words = space->any.items + lp_space_row(space, row, z);
        for (int32_t word = first / 64; first <= last && word <= last / 64; word++)
            if (words[word] & bits_of(word, first, last))
                return false;
    }
    return true;
}

bool lp_space_clears(const lp_space *space, const lp_strut *shape) {
    const int32_t lowest = LP_MAX(lp_cell_at(shape->bottom).z, 0);
    for (int32_t slab = lp_cell_at(shape->top).z; slab >= lowest; slab--) {
        double z = LP_CLAMP((slab + 0.5) * LP_CELL_MM, shape->bottom.z, shape->top.z);
        if (!disc_is_clear(space, lp_xyz_at(shape->bottom, shape->top, z),
                           lp_strut_radius(shape, z), slab))
            return false;
    }
    return true;
}

lp_xyz lp_space_normal(const lp_space *space, lp_xyz point) {
    enum { REACH = 3 };
    const lp_cell at = lp_cell_at(point);
    lp_xyz sum = {0};
    for (int32_t z = -REACH; z <= REACH; z++)
        for (int32_t y = -REACH; y <= REACH; y++)
            for (int32_t x = -REACH; x <= REACH; x++)
                if (x * x + y * y + z * z <= REACH * (REACH + 1) &&
                    lp_space_any(space, (lp_cell){at.x + x, at.y + y, at.z + z}))
                    sum = (lp_xyz){sum.x - x, sum.y - y, sum.z - z};
    return sum;
}

/* ---- Cavities and rafts ---- */

/* `rise` is the sine of its angle to the plate. */
static bool ray_escapes(const lp_space *space, lp_xyz at, double turn, double rise) {
    const double step = 0.7 * LP_CELL_MM, level = sqrt(1 - rise * rise) * step;
    const lp_xyz way = {level * lp_cos(turn), level * lp_sin(turn), rise * step};
    for (lp_cell cell; lp_space_holds(space, cell = lp_cell_at(at));
         at = (lp_xyz){at.x + way.x, at.y + way.y, at.z + way.z})
        if (lp_space_any(space, cell))
            return false;
    return true;
}

/* Steps of the golden angle spread any number of rays evenly. */
bool lp_space_is_cavity(const lp_space *space, lp_xyz point) {
    const double golden = M_PI * (3 - sqrt(5));
    for (int i = 0, escapes = 0; i < LEVEL_RAYS; i++)
        if (ray_escapes(space, point, i * golden, 0) && ++escapes > LEVEL_ESCAPES)
            return false;
    for (int i = 0, escapes = 0; i < ALL_RAYS; i++)
        if (ray_escapes(space, point, i * golden, (2.0 * i + 1) / ALL_RAYS - 1) &&
            ++escapes > ALL_ESCAPES)
            return false;
    return true;
}

double lp_space_raft(const lp_space *space, lp_xyz point) {
    const double *pitch = space->draft->stack->pixel_mm;
    const double x = point.x / pitch[0], y = point.y / pitch[1];
    bool is_over = false;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&space->rafts); i++) {
        const lp_region_node *raft = &space->rafts.items[i];
        is_over |= x >= raft->left && x < raft->right && y >= raft->top && y < raft->bottom;
    }
    lp_cell cell = lp_cell_at((lp_xyz){point.x, point.y, 0});
    while (is_over && lp_space_core(space, cell))
        cell.z++;
    return cell.z * LP_CELL_MM <= LP_RAFT_MM ? cell.z * LP_CELL_MM : 0;
}
