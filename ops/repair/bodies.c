#include "ops/repair/bodies.h"

#include "engine/context.h"

/* In place of a body's number: a region with nothing of its kind below; void over void. */
#define UNLINKED UINT32_MAX
#define OVER_VOID (UINT32_MAX - 1)

static lp_status start(const lp_work *work) {
    lp_bodies *bodies = work->state;
    bodies->roots.buffer = bodies->volumes.buffer = bodies->floors.buffer =
        bodies->body_of[0].buffer = bodies->body_of[1].buffer =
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

static lp_status add_body(lp_bodies *bodies, uint32_t *body, lp_error *err) {
    *body = LP_ARRAY_COUNT(&bodies->roots);
    LP_TRY(LP_ARRAY_PUSH(&bodies->roots, body, err));
    return LP_ARRAY_PUSH(&bodies->volumes, &(uint64_t){0}, err);
}

static lp_status link_level(const lp_work *work) {
    lp_bodies *bodies = work->state;
    const lp_levels *levels = *(const lp_levels *const *)work->args;
    uint32_t level = levels->of_layer[work->layer];
    if (work->layer != levels->levels[level].first)
        return LP_OK;
    const lp_regions *regions = work->in[0].data;
    const uint32_t *lies_on = work->in[1].data;
    LP_TRY(LP_ARRAY_RESIZE(&bodies->body_of[level % 2], regions->count, work->err));
    uint32_t *body_of = bodies->body_of[level % 2].items,
             *below = bodies->body_of[1 - level % 2].items;
    memset(body_of, 0xFF, sizeof *body_of * regions->count); /* UNLINKED */
    if (level)
        join_bodies(regions, below, body_of, bodies->roots.items);
    for (uint32_t i = 0; i < regions->count; i++) {
        if (regions->regions[i].solid) {
            if (body_of[i] == UNLINKED)
                LP_TRY(add_body(bodies, &body_of[i], work->err));
            bodies->volumes.items[body_of[i]] +=
                (uint64_t)regions->regions[i].pixels * levels->levels[level].thickness;
        } else if (level && body_of[i] == UNLINKED) {
            lp_void_floor floor = {level, regions->count, i, below[lies_on[i]]};
            LP_TRY(LP_ARRAY_PUSH(&bodies->floors, &floor, work->err));
        }
    }
    return LP_OK;
}

static lp_status sum_bodies(const lp_work *work) {
    const lp_bodies *bodies = work->state;
    for (uint32_t body = 0; body < LP_ARRAY_COUNT(&bodies->roots); body++) {
        uint32_t root = bodies->roots.items[body] = lp_root_of(bodies->roots.items, body);
        bodies->volumes.items[root] += root == body ? 0 : bodies->volumes.items[body];
    }
    return LP_OK;
}

static void destroy(void *state) {
    lp_bodies *bodies = state;
    lp_buffer_release(&bodies->roots.buffer);
    lp_buffer_release(&bodies->volumes.buffer);
    lp_buffer_release(&bodies->floors.buffer);
    lp_buffer_release(&bodies->body_of[0].buffer);
    lp_buffer_release(&bodies->body_of[1].buffer);
}

static const lp_kernel bodies_kernel = {.name = "link-bodies",
                                        .cpu = link_level,
                                        .ordered = true,
                                        .state_size = sizeof(lp_bodies),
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
