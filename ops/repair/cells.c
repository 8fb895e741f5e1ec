/* A lattice or a foam is made of small traps, and filling them would multiply its weight.
 *
 * The traps of one body of solid are sorted by size, and split into groups wherever one is far
 * larger than the one before. That keeps a slicer's bubbles apart from the cells, and from the one
 * large void of a hollowed model. A group of many traps is design if it is a real share of its
 * body. It also is if it fills much of its own box, since a raft can make one body of a small
 * lattice and a whole plate of solid parts.
 *
 * The survey treats all that is bonded to the plate as one, so the bodies are linked here. */
#include "ops/repair/cells.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/context.h"

enum {
    FEWEST_CELLS = 8,
    SIZE_GAP = 8 /* between groups, by volume: twice the width */
};
static const double least_share_of_box = 1.0 / 3;

/* ---- Bodies ---- */

/* In place of a body's number: a region with nothing of its kind below; void over void. */
#define UNLINKED UINT32_MAX
#define OVER_VOID (UINT32_MAX - 1)

/* A void region that lies wholly on solid, and the body that its first pixel lies on. */
typedef struct {
    uint32_t level, region_count, region, body;
} void_floor;

typedef struct {
    lp_buffer parents;    /* uint32_t: a forest of bodies; after the pass, each one's root */
    lp_buffer volumes;    /* uint64_t for each body, in pixels times ticks */
    lp_buffer floors;     /* void_floor, from the plate up */
    lp_buffer body_of[2]; /* uint32_t for each region of the last two levels */
} body_links;

static lp_status start(const lp_work *work) {
    body_links *links = work->state;
    links->parents = links->volumes = links->floors = links->body_of[0] = links->body_of[1] =
        (lp_buffer){.pool = work->ctx->pool};
    return LP_OK;
}

static void join_bodies(const lp_regions *regions, const uint32_t *below, uint32_t *body_of,
                        uint32_t *parents) {
    for (uint32_t i = 0; i < regions->overlap_count; i++) {
        const lp_overlap *overlap = &lp_regions_overlaps(regions)[i];
        uint32_t *own = &body_of[overlap->upper];
        if (!regions->regions[overlap->upper].solid)
            *own = OVER_VOID;
        else if (*own == UNLINKED)
            *own = lp_root_of(parents, below[overlap->lower]);
        else
            parents[lp_root_of(parents, below[overlap->lower])] = lp_root_of(parents, *own);
    }
}

static lp_status add_body(body_links *links, uint32_t *body, lp_error *err) {
    *body = links->parents.size / sizeof *body;
    LP_TRY(lp_buffer_append(&links->parents, body, sizeof *body, err));
    return lp_buffer_append(&links->volumes, &(uint64_t){0}, sizeof(uint64_t), err);
}

static lp_status link_level(const lp_work *work) {
    body_links *links = work->state;
    const lp_levels *levels = *(const lp_levels *const *)work->args;
    uint32_t level = levels->of_layer[work->layer];
    if (work->layer != levels->levels[level].first)
        return LP_OK;
    const lp_regions *regions = work->in[0].data;
    const uint32_t *lies_on = work->in[1].data;
    lp_buffer *own = &links->body_of[level % 2];
    LP_TRY(lp_buffer_resize(own, sizeof(uint32_t) * regions->count, work->err));
    uint32_t *body_of = memset(own->data, 0xFF, own->size); /* UNLINKED */
    const uint32_t *below = (const uint32_t *)links->body_of[1 - level % 2].data;
    if (level)
        join_bodies(regions, below, body_of, (uint32_t *)links->parents.data);
    for (uint32_t i = 0; i < regions->count; i++) {
        if (regions->regions[i].solid) {
            if (body_of[i] == UNLINKED)
                LP_TRY(add_body(links, &body_of[i], work->err));
            ((uint64_t *)links->volumes.data)[body_of[i]] +=
                (uint64_t)regions->regions[i].pixels * levels->levels[level].thickness;
        } else if (level && body_of[i] == UNLINKED) {
            void_floor floor = {level, regions->count, i, below[lies_on[i]]};
            LP_TRY(lp_buffer_append(&links->floors, &floor, sizeof floor, work->err));
        }
    }
    return LP_OK;
}

static lp_status sum_bodies(const lp_work *work) {
    const body_links *links = work->state;
    uint32_t *parents = (uint32_t *)links->parents.data;
    uint64_t *volumes = (uint64_t *)links->volumes.data;
    for (uint32_t body = 0; body < links->parents.size / sizeof *parents; body++) {
        parents[body] = lp_root_of(parents, body);
        if (parents[body] != body)
            volumes[parents[body]] += volumes[body];
    }
    return LP_OK;
}

static void destroy(void *state) {
    body_links *links = state;
    lp_buffer_release(&links->parents);
    lp_buffer_release(&links->volumes);
    lp_buffer_release(&links->floors);
    lp_buffers_release(links->body_of, LP_COUNT(links->body_of));
}

static const lp_kernel bodies_kernel = {.name = "link-bodies",
                                        .cpu = link_level,
                                        .ordered = true,
                                        .state_size = sizeof(body_links),
                                        .start = start,
                                        .finish = sum_bodies,
                                        .destroy = destroy};

lp_status lp_build_bodies(const lp_build *build, lp_labelled_ref solid, const lp_levels *levels,
                          lp_ref *out) {
    lp_labelled_ref below = solid;
    below.mask.offset--;
    below.labels.offset--;
    lp_ref inputs[2];
    LP_TRY(lp_build_overlaps(build, solid, &inputs[0]));
    LP_TRY(lp_build_locate(build, solid, below, &inputs[1]));
    lp_task_def def = {&bodies_kernel,
                       LP_NOTHING,
                       {&levels, sizeof(const lp_levels *)},
                       inputs,
                       .input_count = LP_COUNT(inputs)};
    LP_TRY(lp_build_task(build, &def, out));
    return lp_build_report(build, *out);
}

/* ---- Groups of traps ---- */

typedef struct {
    const lp_finding *finding; /* NULL: this chosen finding is no trap */
    lp_change *change;
    uint32_t body;
} trap;

/* Gives each trap the body under its lowest floor. */
static lp_status find_bodies(const lp_proposal *proposal, trap *traps, lp_buffer *marks) {
    const lp_look *look = &proposal->mender->now;
    const body_links *links = look->bodies;
    const void_floor *floors = (const void_floor *)links->floors.data;
    for (size_t i = 0; i < links->floors.size / sizeof *floors; i++) {
        const void_floor *floor = &floors[i];
        if (!i || floor->level != floor[-1].level) {
            LP_TRY(lp_buffer_resize(marks, sizeof(uint32_t) * floor->region_count,
                                    proposal->mender->work->err));
            lp_survey_marks(look->survey, LP_SET_PARTS,
                            look->draft->levels.levels[floor->level].first, (uint32_t *)marks->data,
                            floor->region_count);
        }
        uint32_t mark = ((const uint32_t *)marks->data)[floor->region];
        lp_change *change = lp_change_of(proposal, mark);
        if (change && change->kind == LP_KIND_TRAP && !traps[mark - 1].finding)
            traps[mark - 1] = (trap){&look->chosen[mark - 1].finding, change,
                                     ((const uint32_t *)links->parents.data)[floor->body]};
    }
    return LP_OK;
}

static int by_body_and_size(const void *one, const void *other) {
    const trap *a = one, *b = other;
    if (a->body != b->body)
        return a->body < b->body ? -1 : 1;
    return (a->change->size > b->change->size) - (a->change->size < b->change->size);
}

static bool is_design(const lp_mender *mender, const trap *group, size_t count) {
    const lp_levels *levels = &mender->now.draft->levels;
    const double *pitch = mender->now.draft->reader.stack.pixel_mm;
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
    const body_links *links = mender->now.bodies;
    double solid = (double)((const uint64_t *)links->volumes.data)[group->body] * pitch[0] *
                   pitch[1] * levels->tick_mm;
    double box = (high[0] - low[0]) * (high[1] - low[1]) * (high[2] - low[2]);
    double share = mender->settings->cell_share / 100;
    return voids >= share * (voids + solid) || voids >= fmax(share, least_share_of_box) * box;
}

static void keep_designed_groups(const lp_mender *mender, trap *traps, size_t chosen) {
    size_t count = 0;
    for (size_t i = 0; i < chosen; i++)
        if (traps[i].finding)
            traps[count++] = traps[i];
    qsort(traps, count, sizeof *traps, by_body_and_size);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && traps[end].body == traps[first].body &&
               traps[end].change->size <= SIZE_GAP * traps[end - 1].change->size)
            end++;
        if (end - first < FEWEST_CELLS || !is_design(mender, &traps[first], end - first))
            continue;
        for (size_t i = first; i < end; i++)
            if (traps[i].change->action == LP_FILL)
                traps[i].change->obstacle = LP_CELLS;
    }
}

lp_status lp_keep_cells(const lp_proposal *proposal) {
    const lp_mender *mender = proposal->mender;
    if (!mender->now.bodies || mender->now.chosen_count < FEWEST_CELLS)
        return LP_OK;
    lp_buffer traps = lp_buffer_like(&proposal->changes), marks = traps;
    lp_status status =
        lp_buffer_resize(&traps, sizeof(trap) * mender->now.chosen_count, mender->work->err);
    if (status == LP_OK)
        status = find_bodies(proposal, memset(traps.data, 0, traps.size), &marks);
    if (status == LP_OK)
        keep_designed_groups(mender, (trap *)traps.data, mender->now.chosen_count);
    lp_buffer_release(&traps);
    lp_buffer_release(&marks);
    return status;
}
