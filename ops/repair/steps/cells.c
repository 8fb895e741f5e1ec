/* A lattice or a foam is made of small traps, and filling them would multiply its weight.
 *
 * The traps of one body of solid are sorted by size, and split into groups wherever one is far
 * larger than the one before. That keeps a slicer's bubbles apart from the cells, and from the one
 * large void of a hollowed model. A group of many traps is design if it is a real share of its
 * body. It also is if it fills much of its own box, since a raft can make one body of a small
 * lattice and a whole plate of solid parts. */
#include "ops/repair/steps/cells.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/sort.h"

enum {
    FEWEST_CELLS = 8,
    SIZE_GAP = 8 /* between groups, by volume: twice the width */
};
static const double least_share_of_box = 1.0 / 3;

typedef struct {
    const lp_finding *finding; /* NULL: this chosen finding is no trap */
    lp_change *change;
    uint32_t body;
} trap;

/* Gives each trap the body under its lowest floor. */
static lp_status find_bodies(const lp_proposal *proposal, trap *traps, lp_buffer *room) {
    const lp_draft *draft = proposal->draft;
    uint32_t *marks = NULL;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&draft->bodies->floors); i++) {
        const lp_void_floor *floor = &draft->bodies->floors.items[i];
        if (!i || floor->level != floor[-1].level) {
            LP_TRY(LP_ARRAY_IN(room, floor->region_count, &marks, proposal->work->err));
            lp_check_marks(draft->check, LP_SET_PLAIN, draft->levels.levels[floor->level].first,
                           marks, floor->region_count);
        }
        uint32_t mark = marks[floor->region];
        lp_change *change = lp_change_of(proposal, mark);
        if (change && change->kind == LP_KIND_TRAP && !traps[mark - 1].finding)
            traps[mark - 1] = (trap){&draft->chosen[mark - 1].finding, change,
                                     draft->bodies->roots.items[floor->body]};
    }
    return LP_OK;
}

static int by_body_and_size(const void *one, const void *other) {
    const trap *a = one, *b = other;
    if (a->body != b->body)
        return a->body < b->body ? -1 : 1;
    return (a->change->size > b->change->size) - (a->change->size < b->change->size);
}

static bool is_design(const lp_draft *draft, const trap *group, size_t count) {
    const lp_levels *levels = &draft->levels;
    const double *pitch = draft->stack->pixel_mm;
    double voids = 0, low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {0};
    for (size_t i = 0; i < count; i++) {
        const lp_finding *cell = group[i].finding;
        double top =
            (double)levels->levels[levels->of_layer[cell->last_layer]].top * levels->tick_mm;
        const double from[] = {cell->box[0] * pitch[0], cell->box[1] * pitch[1],
                               top - cell->depth_mm};
        const double size[] = {cell->box[2] * pitch[0], cell->box[3] * pitch[1], cell->depth_mm};
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = fmin(low[axis], from[axis]);
            high[axis] = fmax(high[axis], from[axis] + size[axis]);
        }
        voids += cell->volume_mm3;
    }
    double solid =
        (double)draft->bodies->volumes.items[group->body] * pitch[0] * pitch[1] * levels->tick_mm;
    double box = (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2]);
    double share = draft->settings->cell_share / 100;
    return voids >= share * (voids + solid) || voids >= fmax(share, least_share_of_box) * box;
}

static void keep_designed_groups(const lp_draft *draft, trap *traps, size_t chosen) {
    size_t count = 0;
    for (size_t i = 0; i < chosen; i++)
        if (traps[i].finding)
            traps[count++] = traps[i];
    lp_sort(traps, count, sizeof *traps, by_body_and_size);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && traps[end].body == traps[first].body &&
               traps[end].change->size <= SIZE_GAP * traps[end - 1].change->size)
            end++;
        if (end - first < FEWEST_CELLS || !is_design(draft, &traps[first], end - first))
            continue;
        for (size_t i = first; i < end; i++)
            if (traps[i].change->action)
                traps[i].change->obstacle = LP_CELLS;
    }
}

lp_status lp_keep_cells(const lp_proposal *proposal) {
    size_t count = LP_ARRAY_COUNT(&proposal->changes);
    if (!proposal->draft->bodies || count < FEWEST_CELLS)
        return LP_OK;
    LP_ARRAY(trap) traps = {lp_buffer_like(&proposal->spans)};
    lp_buffer marks = traps.buffer;
    lp_status status = LP_ARRAY_RESIZE(&traps, count, proposal->work->err);
    if (status == LP_OK)
        status = find_bodies(proposal, memset(traps.items, 0, traps.buffer.size), &marks);
    if (status == LP_OK)
        keep_designed_groups(proposal->draft, traps.items, count);
    lp_buffer_release(&traps.buffer);
    lp_buffer_release(&marks);
    return status;
}
