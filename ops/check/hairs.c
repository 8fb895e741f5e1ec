/* Finds the blocks that hang on a hair within their layer.
 *
 * The problem. A block that meets a pillar only at a pixel's corner, or through a thin line, is one
 * region with that pillar. It is no island, and the region as a whole rests on plenty.
 *
 * The rule. The core of a layer is its erosion by a box that is wider than a hair, so hairs and
 * corners part it. A block is a 4-connected piece of the core that has no solid straight below it
 * and is at least as long and wide as the box, grown again by the box. Blocks are left out if their
 * whole region is an island or rests on too small a share, since those are findings already.
 *
 * The method. Eroding and labelling every layer once more would add half to a check, to find
 * nothing in nearly every layer. So the core is never built: next_span() works out one span of it
 * from the rows around. A piece as tall as the box crosses every row whose number is a multiple of
 * that height, so only those rows are scanned for core over void. A flood starts from each such
 * span, and stops as soon as it finds solid below, usually within a few rows. Floods do not
 * suit a GPU, so this runs on the CPU for every back end.
 *
 * Invariant: no span is visited twice. A flood that was not stopped has visited its whole piece, so
 * a flood that meets a span of an earlier one has met a piece that rests on solid. */
#include "ops/check/hairs.h"

#include <stdlib.h>
#include <string.h>

/* Columns `start` up to `end` of row `y`. */
typedef struct {
    uint32_t y, start, end;
} span;

typedef struct {
    span at;
    uint32_t next; /* in its bucket: an index plus 1, or 0 */
    bool is_firm;  /* of a region: it rests on enough not to be a finding as a whole */
} visit;

/* The floods over a layer's erosion by a box; with radii of 0, over the layer itself. */
typedef struct {
    const lp_layer *layer, *lower;
    uint32_t half_box[2];
    uint32_t corners;            /* 1 if spans that meet at a corner are connected, else 0 */
    lp_buffer *visits, *buckets; /* a hash table, whose visits stay in the order of their making */
    lp_error *err;
} flooding;

/* The first span of solid in row `y` that has a pixel from `x` up to `limit`. */
static bool next_solid(const lp_layer *mask, uint32_t y, uint32_t x, uint32_t limit, span *found) {
    limit = LP_MIN(limit, mask->width);
    if (x >= limit)
        return false;
    const lp_run *run = lp_layer_find(mask, x, y);
    if (!lp_run_grey(*run) && lp_run_end(*run++) >= limit)
        return false;
    *found = (span){y, run > lp_layer_row(mask, y) ? lp_run_end(run[-1]) : 0, lp_run_end(*run)};
    return true;
}

/* Likewise, of the erosion. */
static bool next_span(const flooding *self, uint32_t y, uint32_t x, uint32_t limit, span *found) {
    const uint32_t across = self->half_box[0], down = self->half_box[1];
    if (y >= self->layer->height || y < down || y + down >= self->layer->height)
        return false;
    *found = (span){y, 0, self->layer->width};
    for (uint32_t row = y - down; row <= y + down;) {
        span solid;
        if (!next_solid(self->layer, row, x + across, limit + across, &solid))
            return false;
        if (solid.start + across > x) { /* the box does not fit at x: try again farther on */
            x = solid.start + across;
            *found = (span){y, 0, self->layer->width};
            row = y - down;
            continue;
        }
        *found = (span){y, LP_MAX(found->start, solid.start + across),
                        LP_MIN(found->end, solid.end - across)};
        row++;
    }
    return true;
}

static uint32_t pixels_on_solid(const flooding *self, span at) {
    uint32_t pixels = 0;
    const lp_run *run = lp_layer_find(self->lower, at.start, at.y);
    for (uint32_t x = at.start; x < at.end; x = lp_run_end(*run++))
        if (lp_run_grey(*run))
            pixels += LP_MIN(lp_run_end(*run), at.end) - x;
    return pixels;
}

/* ---- Flooding ---- */

static visit *visits_of(const flooding *self) {
    return (visit *)self->visits->data;
}

static uint32_t visit_count(const flooding *self) {
    return self->visits->size / sizeof(visit);
}

/* Gives the index of a span's visit, which is made if it is the first. */
static lp_status visit_span(flooding *self, span at, uint32_t *index) {
    size_t bucket_count = lp_layer_runs(self->layer) / 16 + 1;
    if (!self->buckets->size) {
        LP_TRY(lp_buffer_resize(self->buckets, sizeof(uint32_t) * bucket_count, self->err));
        memset(self->buckets->data, 0, self->buckets->size);
    }
    uint32_t *bucket = (uint32_t *)self->buckets->data + (at.y * 40503U + at.start) % bucket_count;
    for (uint32_t link = *bucket; link; link = visits_of(self)[*index].next) {
        *index = link - 1;
        if (visits_of(self)[*index].at.y == at.y && visits_of(self)[*index].at.start == at.start)
            return LP_OK;
    }
    *index = visit_count(self);
    LP_TRY(lp_buffer_append(self->visits, &(visit){.at = at, .next = *bucket}, sizeof(visit),
                            self->err));
    *bucket = *index + 1;
    return LP_OK;
}

/* Visits the spans that touch `from`. `*earliest` becomes the lowest index among them. */
static lp_status visit_neighbours(flooding *self, span from, uint32_t *earliest) {
    for (int step = -1; step <= 1; step += 2) {
        span near = {.end = from.start - LP_MIN(from.start, self->corners)};
        while (next_span(self, from.y + step, near.end, from.end + self->corners, &near)) {
            uint32_t index;
            LP_TRY(visit_span(self, near, &index));
            *earliest = LP_MIN(*earliest, index);
        }
    }
    return LP_OK;
}

/* Floods the piece of core that holds `seed`. If it is a block, it is the visits from `*first` on.
 */
static lp_status flood_core(flooding *core, span seed, uint32_t *first, bool *is_block) {
    uint32_t earliest, left = seed.start, right = seed.end, top = seed.y, bottom = seed.y;
    *is_block = false;
    *first = visit_count(core);
    LP_TRY(visit_span(core, seed, &earliest));
    for (uint32_t i = *first; i < visit_count(core) && earliest == *first; i++) {
        span at = visits_of(core)[i].at;
        if (pixels_on_solid(core, at))
            return LP_OK;
        left = LP_MIN(left, at.start);
        right = LP_MAX(right, at.end);
        top = LP_MIN(top, at.y);
        bottom = LP_MAX(bottom, at.y);
        LP_TRY(visit_neighbours(core, at, &earliest));
    }
    *is_block = earliest == *first && right - left > 2 * core->half_box[0] &&
                bottom - top >= 2 * core->half_box[1];
    return LP_OK;
}

/* Floods the region that holds `inner`, unless that has been done. */
static lp_status flood_region(flooding *regions, span inner, double least_share, bool *is_firm) {
    uint32_t first = visit_count(regions), seed, pixels = 0, contact = 0, unused = 0;
    next_span(regions, inner.y, inner.start, inner.end, &inner);
    LP_TRY(visit_span(regions, inner, &seed));
    for (uint32_t i = first; i < visit_count(regions); i++) {
        span at = visits_of(regions)[i].at;
        pixels += at.end - at.start;
        contact += pixels_on_solid(regions, at);
        LP_TRY(visit_neighbours(regions, at, &unused));
    }
    for (uint32_t i = first; i < visit_count(regions); i++)
        visits_of(regions)[i].is_firm = contact && !lp_is_under_share(contact, pixels, least_share);
    *is_firm = visits_of(regions)[seed].is_firm;
    return LP_OK;
}

/* ---- The kernel ---- */

typedef struct {
    flooding core, regions;
    double least_share;
    lp_buffer *blocks; /* their spans, which may overlap */
} search;

static lp_status add_grown(search *self, span core) {
    const uint32_t *half = self->core.half_box;
    for (uint32_t y = core.y - half[1]; y <= core.y + half[1]; y++)
        LP_TRY(lp_buffer_append(self->blocks, &(span){y, core.start - half[0], core.end + half[0]},
                                sizeof(span), self->core.err));
    return LP_OK;
}

/* Tries each span of core that meets `over_void`. */
static lp_status try_seeds(search *self, span over_void) {
    flooding *core = &self->core;
    for (span seed = {.end = over_void.start};
         next_span(core, over_void.y, seed.end, over_void.end, &seed);) {
        uint32_t first;
        bool is_block, is_firm = false;
        if (pixels_on_solid(core, seed))
            continue;
        LP_TRY(flood_core(core, seed, &first, &is_block));
        if (is_block)
            LP_TRY(flood_region(&self->regions, seed, self->least_share, &is_firm));
        for (uint32_t i = first; is_firm && i < visit_count(core); i++)
            LP_TRY(add_grown(self, visits_of(core)[i].at));
    }
    return LP_OK;
}

/* Looks for void under the row's solid, away from its ends. */
static lp_status scan_row(search *self, uint32_t y) {
    const lp_layer *layer = self->core.layer;
    const lp_run *runs = lp_layer_row(layer, y), *below = lp_layer_row(self->core.lower, y);
    const uint32_t count = lp_layer_row_runs(layer, y), across = self->core.half_box[0];
    for (uint32_t i = !lp_run_grey(*runs); i < count; i += 2) {
        uint32_t x = (i ? lp_run_end(runs[i - 1]) : 0) + across;
        uint32_t end = lp_run_end(runs[i]) - LP_MIN(lp_run_end(runs[i]), across);
        for (; x < end; x = lp_run_end(*below)) {
            while (lp_run_end(*below) <= x)
                below++;
            if (!lp_run_grey(*below))
                LP_TRY(try_seeds(self, (span){y, x, LP_MIN(lp_run_end(*below), end)}));
        }
    }
    return LP_OK;
}

static int in_raster_order(const void *one, const void *other) {
    const span *a = one, *b = other;
    return a->y != b->y ? (int)a->y - (int)b->y : (int)a->start - (int)b->start;
}

static lp_status paint(const lp_work *work, lp_buffer *blocks) {
    const uint32_t width = work->stack->width, height = work->stack->height;
    if (!blocks->size)
        return lp_layer_flat(work->out, width, height, 0, work->err);
    size_t count = blocks->size / sizeof(span);
    qsort(blocks->data, count, sizeof(span), in_raster_order);
    const span *next = (const span *)blocks->data, *stop = next + count;
    LP_TRY(lp_layer_start(work->out, width, height, height, work->err));
    for (uint32_t y = 0, x = 0; y < height; y++, x = 0) {
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        for (; next < stop && next->y == y; next++) {
            if (next->start > x)
                lp_row_put(&row, next->start, 0);
            x = LP_MAX(x, next->end);
            lp_row_put(&row, x, 255);
        }
        if (x < width)
            lp_row_put(&row, width, 0);
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

static lp_status find_blocks(const lp_work *work) {
    const lp_hair_rule *rule = work->args;
    const uint32_t *half = rule->half_box;
    const lp_layer *layer = lp_work_layer(work, 0), *lower = lp_work_layer(work, 1);
    lp_buffer *scratch = work->scratch;
    search self = {.core = {layer, lower, {half[0], half[1]}, 0, scratch, scratch + 1, work->err},
                   .regions = {layer, lower, {0, 0}, 1, scratch + 2, scratch + 3, work->err},
                   .least_share = rule->least_share,
                   .blocks = scratch + 4};
    for (uint32_t y = 0, scanned = 0; y < layer->height; y += 2 * half[1] + 1) {
        if (++scanned % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        LP_TRY(scan_row(&self, y));
    }
    return paint(work, self.blocks);
}

static const lp_kernel blocks_kernel = {.name = "hanging-blocks", .cpu = find_blocks};

lp_status lp_build_hanging_blocks(const lp_build *build, lp_ref layer, lp_ref lower,
                                  lp_hair_rule rule, lp_ref *out) {
    lp_task_def def = {
        &blocks_kernel, LP_MASK, {&rule, sizeof rule}, (lp_ref[]){layer, lower}, .input_count = 2};
    return lp_build_task(build, &def, out);
}
