/* The CPU's side of a turn. Blending all 59 million pixels of a 12K layer would take half a second,
 * yet only those near an edge can differ from their neighbours.
 *
 * Call the square between four source pixels' centres a cell. A cell whose corners have one grey is
 * flat, and so is every point in it. So the other cells, which the runs give directly, are carried
 * forward and marked in a bitmap of the result, each with enough margin that any step from one flat
 * grey to another lands on a mark. Marked pixels are blended; each stretch between them is one
 * grey, and is blended once. */
#include "ops/geometry/turn.h"

#include <math.h>

#include "engine/base/maths.h"
#include "ops/geometry/steps.h"

/* Beyond this, neighbouring pixels of the result could step over a thin wall of the source. */
enum { MOST_OBLONG = 2 };

typedef struct {
    const lp_pixel_map *forth;
    int64_t reach[2]; /* of a mark from its cell's centre, times 2^32 */
    int32_t size[2];
    size_t stride; /* words in a row */
    uint64_t *bits;
    uint64_t *used; /* for each row, a bit for each group of 8 words that has a mark */
} marks;

enum { GROUP_WORDS = 8, GROUP_PIXELS = 64 * GROUP_WORDS };
_Static_assert(LP_MAX_SIDE <= 64 * GROUP_PIXELS, "a row's groups fit in a word");

/* The cell whose top left corner is pixel (x, y). */
static inline void mark_cell(const marks *self, int32_t x, int32_t y) {
    int32_t first[2], last[2];
    for (int axis = 0; axis < 2; axis++) {
        int64_t centre = lp_pixel_map_at(self->forth, axis, x, y) +
                         (self->forth->step[0][axis] + self->forth->step[1][axis]) / 2;
        first[axis] = LP_MAX((int32_t)((centre - self->reach[axis]) >> 32) + 1, 0);
        last[axis] = (int32_t)((centre + self->reach[axis]) >> 32);
        /* A row may cross the corner of a cell between two pixels, so the later one is marked. */
        last[axis] = LP_MIN(last[axis] + (axis == 0), self->size[axis] - 1);
    }
    if (first[0] > last[0])
        return;
    uint64_t span = (UINT64_C(2) << (last[0] - first[0])) - 1;
    uint64_t low = span << first[0] % 64, high = span >> 1 >> (63 - first[0] % 64);
    uint64_t groups = UINT64_C(1) << first[0] / GROUP_PIXELS | UINT64_C(1)
                                                                   << last[0] / GROUP_PIXELS;
    for (int32_t row = first[1]; row <= last[1]; row++) {
        uint64_t *words = self->bits + (size_t)row * self->stride + first[0] / 64;
        words[0] |= low;
        words[1] |= high;
        self->used[row] |= groups;
    }
}

/* Marks the cells between rows y and y + 1, either of which may be the black beyond the screen. */
static void mark_between(const marks *self, const lp_layer *layer, int32_t y) {
    const lp_run black = lp_run_make(layer->width, 0);
    const lp_run *upper = y >= 0 ? lp_layer_row(layer, (uint32_t)y) : &black;
    const lp_run *lower = y + 1 < self->size[1] ? lp_layer_row(layer, (uint32_t)y + 1) : &black;
    if (lp_run_grey(*upper | *lower))
        mark_cell(self, -1, y);
    for (int32_t x = 0; x < self->size[0];) {
        lp_run a = *upper, b = *lower;
        int32_t end = (int32_t)lp_run_end(LP_MIN(a, b));
        for (; lp_run_grey(a ^ b) && x < end - 1; x++)
            mark_cell(self, x, y);
        if (end < self->size[0] || lp_run_grey(a | b))
            mark_cell(self, end - 1, y);
        upper += (int32_t)lp_run_end(a) == end;
        lower += (int32_t)lp_run_end(b) == end;
        x = end;
    }
}

static void blend_row(const marks *self, const lp_pixel_map *back, const lp_layer *layer,
                      const lp_run **hints, uint32_t y, lp_row *out) {
    const uint64_t *words = self->bits + y * self->stride;
    uint32_t done = 0;
    for (uint64_t groups = self->used[y]; groups; groups &= groups - 1) {
        uint32_t first = GROUP_WORDS * (uint32_t)__builtin_ctzll(groups);
        for (uint32_t word = first; word < first + GROUP_WORDS; word++)
            for (uint64_t bits = words[word]; bits; bits &= bits - 1) {
                uint32_t x = 64 * word + (uint32_t)__builtin_ctzll(bits);
                if (x > done)
                    lp_row_put(out, x, lp_turn_grey(back, layer, hints, x - 1, y));
                done = x + 1;
                lp_row_put(out, done, lp_turn_grey(back, layer, hints, x, y));
            }
    }
    if (done < layer->width)
        lp_row_put(out, layer->width, lp_turn_grey(back, layer, hints, done, y));
}

static lp_status start_marks(const lp_work *work, marks *self) {
    const lp_turn *turn = work->args;
    uint32_t width = work->stack->width, height = work->stack->height;
    *self = (marks){.forth = &turn->forth,
                    .size = {(int32_t)width, (int32_t)height},
                    .stride = (width / GROUP_PIXELS + 1) * GROUP_WORDS + 1};
    const int64_t rounding = INT64_C(1) << 27; /* ample for that of the points to 256ths */
    for (int axis = 0; axis < 2; axis++)
        self->reach[axis] =
            (llabs(turn->forth.step[0][axis]) + llabs(turn->forth.step[1][axis])) / 2 + rounding;
    LP_TRY(LP_ARRAY_IN(&work->scratch[0], (self->stride + 1) * height, &self->used, work->err));
    memset(self->used, 0, work->scratch[0].size);
    self->bits = self->used + height;
    return LP_OK;
}

static lp_status turn_cpu(const lp_work *work) {
    const lp_turn *turn = work->args;
    const lp_layer *layer = lp_work_layer(work, 0);
    marks edges;
    const lp_run **hints;
    LP_TRY(start_marks(work, &edges));
    LP_TRY(LP_ARRAY_IN(&work->scratch[1], layer->height, &hints, work->err));
    mark_between(&edges, layer, -1);
    for (uint32_t y = 0; y < layer->height; y++) {
        if (y % 64 == 63)
            LP_TRY(lp_work_go_on(work));
        hints[y] = lp_layer_row(layer, y);
        mark_between(&edges, layer, (int32_t)y);
    }
    LP_TRY(lp_layer_start(work->out, layer->width, layer->height, 2 * (size_t)lp_layer_runs(layer),
                          work->err));
    for (uint32_t y = 0; y < layer->height; y++) {
        if (y % 64 == 63)
            LP_TRY(lp_work_go_on(work));
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        blend_row(&edges, &turn->back, layer, hints, y, &row);
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

/* ---- Staying on the screen ---- */

/* An lp_extent cannot be negative, so the turned one is given this far to the right and down. */
enum { EXTENT_SHIFT = 4 * LP_MAX_SIDE };

/* The extreme points of a turned picture lie at the ends of its rows. */
static lp_status turned_extent_cpu(const lp_work *work) {
    const lp_pixel_map *forth = work->args;
    const lp_layer *layer = lp_work_layer(work, 0);
    int64_t low[2] = {INT64_MAX, INT64_MAX}, high[2] = {INT64_MIN, INT64_MIN};
    for (uint32_t y = 0; y < layer->height; y++) {
        uint32_t left, right;
        for (int axis = 0; axis < 2 && lp_layer_row_extent(layer, y, &left, &right); axis++) {
            int64_t a = lp_pixel_map_at(forth, axis, left, y);
            int64_t b = lp_pixel_map_at(forth, axis, right - 1, y);
            low[axis] = LP_MIN(low[axis], LP_MIN(a, b));
            high[axis] = LP_MAX(high[axis], LP_MAX(a, b));
        }
    }
    lp_extent lit = {0};
    for (int axis = 0; axis < 2 && low[axis] <= high[axis]; axis++) {
        const int64_t half = INT64_C(1) << 31;
        int64_t corner = (llabs(forth->step[0][axis]) + llabs(forth->step[1][axis])) / 2;
        lit.first[axis] = (uint32_t)(EXTENT_SHIFT + ((low[axis] + half - corner) >> 32));
        lit.end[axis] = (uint32_t)(EXTENT_SHIFT + ((high[axis] + half + corner) >> 32) + 1);
    }
    return lp_buffer_append(work->out, &lit, sizeof lit, work->err);
}

/* ---- Planning ---- */

static const lp_kernel turn_kernel = {
    .name = "turn", .cpu = turn_cpu, .cuda = LP_IF_CUDA(lp_turn_cuda)};
static const lp_kernel turned_extent_kernel = {.name = "turned-extent", .cpu = turned_extent_cpu};

/* `oblong` is a pixel's depth over its width. The screen's centre stays where it is. */
static lp_pixel_map turning_map(const lp_stack *stack, double radians, double oblong) {
    const double one = 4294967296.0;
    int64_t along = llround(lp_cos(radians) * one);
    lp_pixel_map map = {.step = {{along, llround(lp_sin(radians) / oblong * one)},
                                 {llround(-lp_sin(radians) * oblong * one), along}}};
    const int64_t last[2] = {stack->width - 1, stack->height - 1};
    for (int axis = 0; axis < 2; axis++)
        map.origin[axis] = ((last[axis] << 32) - lp_pixel_map_at(&map, axis, last[0], last[1])) / 2;
    return map;
}

lp_status lp_build_turn(const lp_build *build, double degrees, bool crop, lp_ref *layers) {
    const double *pitch = build->stack->pixel_mm, radians = degrees * M_PI / 180;
    double oblong = pitch[0] > 0 && pitch[1] > 0 ? pitch[1] / pitch[0] : 1;
    if (oblong > MOST_OBLONG || oblong * MOST_OBLONG < 1)
        return lp_fail(build->err, LP_ERR_LIMIT,
                       "pixels over %d times as long as they are wide allow only quarter turns",
                       MOST_OBLONG);
    lp_turn turn = {turning_map(build->stack, -radians, oblong),
                    turning_map(build->stack, radians, oblong)};
    if (!crop) {
        lp_task_def task = {&turned_extent_kernel,
                            LP_DATA,
                            {&turn.forth, sizeof turn.forth},
                            layers,
                            .input_count = 1};
        lp_ref extent;
        LP_TRY(lp_build_task(build, &task, &extent));
        LP_TRY(
            lp_build_extent_check(build, extent, lp_placement_moved(-EXTENT_SHIFT, -EXTENT_SHIFT)));
    }
    return lp_build_step(build, &turn_kernel, (lp_bytes){&turn, sizeof turn}, false, layers);
}
