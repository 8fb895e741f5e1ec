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
 * nothing in nearly every layer. So the core is never built: lp_core_next() works out one span of
 * it from the rows around. A piece as tall as the box crosses every row whose number is a multiple
 * of that height, so only those rows are scanned for core over void. A flood starts from each such
 * span, and stops as soon as it finds solid below, usually within a few rows.
 *
 * Floods do not suit a GPU. So a first task only walks straight up and down from each such span,
 * which settles nearly all of them, and passes on to the CPU just the layers in which one is left.
 *
 * Invariant: no span is visited twice. A flood that was not stopped has visited its whole piece, so
 * a flood that meets a span of an earlier one has met a piece that rests on solid. */
#include "ops/check/hairs.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/sort.h"
#include "ops/check/cores.h"

typedef lp_core_span span;

typedef struct {
    span at;
    uint32_t next; /* in its bucket: an index plus 1, or 0 */
    bool is_firm;  /* of a region: it rests on enough not to be a finding as a whole */
} visit;

typedef struct {
    lp_core of;
    uint32_t corners;            /* 1 if spans that meet at a corner are connected, else 0 */
    lp_buffer *visits, *buckets; /* a hash table, whose visits stay in the order of their making */
    lp_error *err;
} flooding;

/* ---- Flooding ---- */

static visit *visits_of(const flooding *self) {
    return (visit *)self->visits->data;
}

static uint32_t visit_count(const flooding *self) {
    return self->visits->size / sizeof(visit);
}

/* Gives the index of a span's visit, which is made if it is the first. */
static lp_status visit_span(flooding *self, span at, uint32_t *index) {
    size_t bucket_count = lp_layer_runs(self->of.layer) / 16 + 1;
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
        while (lp_core_next(&self->of, from.y + step, near.end, from.end + self->corners, &near)) {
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
        if (lp_core_pixels_on_solid(&core->of, at))
            return LP_OK;
        left = LP_MIN(left, at.start);
        right = LP_MAX(right, at.end);
        top = LP_MIN(top, at.y);
        bottom = LP_MAX(bottom, at.y);
        LP_TRY(visit_neighbours(core, at, &earliest));
    }
    *is_block = earliest == *first && right - left > 2 * core->of.half_box[0] &&
                bottom - top >= 2 * core->of.half_box[1];
    return LP_OK;
}

/* Floods the region that holds `inner`, unless that has been done. */
static lp_status flood_region(flooding *regions, span inner, double least_share, bool *is_firm) {
    uint32_t first = visit_count(regions), seed, pixels = 0, contact = 0, unused = 0;
    lp_core_next(&regions->of, inner.y, inner.start, inner.end, &inner);
    LP_TRY(visit_span(regions, inner, &seed));
    for (uint32_t i = first; i < visit_count(regions); i++) {
        span at = visits_of(regions)[i].at;
        pixels += at.end - at.start;
        contact += lp_core_pixels_on_solid(&regions->of, at);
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
    const uint32_t *half = self->core.of.half_box;
    for (uint32_t y = core.y - half[1]; y <= core.y + half[1]; y++)
        LP_TRY(lp_buffer_append(self->blocks, &(span){y, core.start - half[0], core.end + half[0]},
                                sizeof(span), self->core.err));
    return LP_OK;
}

static lp_status try_seeds(search *self, uint32_t y) {
    flooding *core = &self->core;
    for (lp_seed_scan scan = lp_seed_scan_start(&core->of, y, 0, 1);
         lp_next_seed(&core->of, &scan);) {
        uint32_t first;
        bool is_block, is_firm = false;
        LP_TRY(flood_core(core, scan.seed, &first, &is_block));
        if (is_block)
            LP_TRY(flood_region(&self->regions, scan.seed, self->least_share, &is_firm));
        for (uint32_t i = first; is_firm && i < visit_count(core); i++)
            LP_TRY(add_grown(self, visits_of(core)[i].at));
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
        return lp_work_give_black(work);
    size_t count = blocks->size / sizeof(span);
    lp_sort(blocks->data, count, sizeof(span), in_raster_order);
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

/* Unless a mask is sparse, its scanned rows lie too far apart for the processor to fetch them ahead
 * by itself. */
LP_INLINE void prefetch_row(const lp_layer *mask, uint32_t y) {
    if (lp_layer_runs(mask) > 2 * mask->height && y < mask->height) {
        __builtin_prefetch(lp_layer_row(mask, y));
        __builtin_prefetch(lp_layer_row(mask, y + 1) - 1);
    }
}

static lp_status may_hang_cpu(const lp_work *work) {
    const uint32_t *half = work->args;
    const lp_core core = {lp_work_layer(work, 0), lp_work_layer(work, 1), {half[0], half[1]}};
    bool may_hang = false;
    for (uint32_t y = 0, scanned = 0; y < core.layer->height && !may_hang;
         y += lp_seed_spacing(half)) {
        prefetch_row(core.layer, y + 8 * lp_seed_spacing(half));
        prefetch_row(core.lower, y + 8 * lp_seed_spacing(half));
        if (++scanned % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        may_hang = lp_scan_may_hang(&core, lp_seed_scan_start(&core, y, 0, 1));
    }
    for (int input = 0; input < 2 && may_hang; input++)
        LP_TRY(lp_buffer_append(work->out, work->in[input].data, work->in[input].size, work->err));
    return LP_OK;
}

static lp_status find_blocks(const lp_work *work) {
    const lp_hair_rule *rule = work->args;
    const uint32_t *half = rule->half_box;
    lp_buffer *scratch = work->scratch;
    if (!work->in[0].size)
        return paint(work, scratch);
    const lp_layer *layer = lp_work_layer(work, 0);
    const lp_layer *lower = (const lp_layer *)lp_layer_row(layer, layer->height);
    search self = {.core = {{layer, lower, {half[0], half[1]}}, 0, scratch, scratch + 1, work->err},
                   .regions = {{layer, lower, {0, 0}}, 1, scratch + 2, scratch + 3, work->err},
                   .least_share = rule->least_share,
                   .blocks = scratch + 4};
    for (uint32_t y = 0, scanned = 0; y < layer->height; y += lp_seed_spacing(half)) {
        if (++scanned % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        LP_TRY(try_seeds(&self, y));
    }
    return paint(work, self.blocks);
}

static const lp_kernel may_hang_kernel = {
    .name = "may-hang", .cpu = may_hang_cpu, .cuda = LP_IF_CUDA(lp_may_hang_cuda)};
static const lp_kernel blocks_kernel = {.name = "hanging-blocks", .cpu = find_blocks};

lp_status lp_build_hanging_blocks(const lp_build *build, lp_ref layer, lp_ref lower,
                                  lp_hair_rule rule, lp_ref *out) {
    lp_ref masks[] = {layer, lower}, doubtful;
    lp_task_def gate = {
        &may_hang_kernel, LP_DATA, {rule.half_box, sizeof rule.half_box}, masks, .input_count = 2};
    LP_TRY(lp_build_task(build, &gate, &doubtful));
    lp_task_def def = {&blocks_kernel, LP_MASK, {&rule, sizeof rule}, &doubtful, .input_count = 1};
    return lp_build_task(build, &def, out);
}
