/* The part's extent is known only after its last layer, and a stream's layers cannot be read twice.
 * So each sampled layer is kept as a small bitmap of its own bounding box, which is at least as
 * fine as the voxels will be. At the end these bitmaps are stretched into one grid. Each has its
 * own slot, so threads need no lock, and their order cannot change the result. */
#include "engine/io/voxels.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = LP_VOXEL_SIDE, SOLID_GREY = 128, LEAST_HEIGHT = 6 };

typedef struct {
    uint32_t low[2], end[2]; /* the box of the lit pixels; all 0 if there are none */
    uint32_t step[2];        /* pixels to a bit, on each axis */
    lp_voxel_row rows[SIDE];
} sample;

struct lp_layer_samples {
    const lp_stack *stack;
    uint32_t stride, count; /* the middle layer of each `stride` layers stands for them all */
    sample of[];
};

static uint32_t divide_up(uint32_t a, uint32_t b) {
    return (a + b - 1) / b;
}

static void set_bits(lp_voxel_row *row, uint32_t first, uint32_t last) {
    for (uint32_t word = first / 64; word <= last / 64; word++)
        row->words[word] |= (word == first / 64 ? UINT64_MAX << first % 64 : UINT64_MAX) &
                            (word == last / 64 ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX);
}

/* The first bit from `x` on that has this value, or SIDE. */
static uint32_t next_bit(const lp_voxel_row *row, uint32_t x, bool value) {
    for (; x < SIDE; x = (x | 63) + 1) {
        uint64_t rest = (value ? row->words[x / 64] : ~row->words[x / 64]) >> x % 64;
        if (rest)
            return x + (uint32_t)__builtin_ctzll(rest);
    }
    return SIDE;
}

/* ---- Sampling ---- */

lp_layer_samples *lp_layer_samples_new(const lp_stack *stack) {
    uint32_t stride = divide_up(stack->layer_count, SIDE);
    uint32_t count = divide_up(stack->layer_count, stride);
    lp_layer_samples *samples = calloc(1, sizeof *samples + count * sizeof(sample));
    if (samples)
        *samples = (lp_layer_samples){stack, stride, count};
    return samples;
}

static uint32_t last_layer_of(const lp_layer_samples *samples, uint32_t slot) {
    return LP_MIN((slot + 1) * samples->stride, samples->stack->layer_count) - 1;
}

static void find_box(const lp_layer *layer, sample *to) {
    uint32_t low[2] = {UINT32_MAX, UINT32_MAX}, end[2] = {0, 0};
    for (uint32_t y = 0; y < layer->height; y++) {
        const lp_run *first = lp_layer_row(layer, y), *last = lp_layer_row(layer, y + 1) - 1;
        if (first == last && !lp_run_grey(*first))
            continue;
        low[0] = LP_MIN(low[0], lp_run_grey(*first) ? 0 : lp_run_end(*first));
        end[0] = LP_MAX(end[0], lp_run_grey(*last) ? layer->width : lp_run_end(last[-1]));
        low[1] = LP_MIN(low[1], y);
        end[1] = y + 1;
    }
    for (int axis = 0; end[1] && axis < 2; axis++) {
        to->low[axis] = low[axis];
        to->end[axis] = end[axis];
        to->step[axis] = divide_up(end[axis] - low[axis], SIDE);
    }
}

static void sample_row(const lp_layer *layer, uint32_t y, sample *to) {
    lp_voxel_row *row = &to->rows[(y - to->low[1]) / to->step[1]];
    uint32_t start = 0;
    for (const lp_run *run = lp_layer_row(layer, y); run < lp_layer_row(layer, y + 1); run++) {
        uint32_t end = lp_run_end(*run);
        if (lp_run_grey(*run) >= SOLID_GREY)
            set_bits(row, (start - to->low[0]) / to->step[0], (end - 1 - to->low[0]) / to->step[0]);
        start = end;
    }
}

void lp_layer_samples_add(lp_layer_samples *samples, uint32_t index, const lp_layer *layer) {
    uint32_t slot = index / samples->stride;
    if (index != (slot * samples->stride + last_layer_of(samples, slot)) / 2)
        return;
    sample *to = &samples->of[slot];
    find_box(layer, to);
    /* Two rows of pixels to a row of bits, so that thin supports are seldom missed. */
    for (uint32_t y = to->low[1]; y < to->end[1]; y += divide_up(to->step[1], 2))
        sample_row(layer, y, to);
}

/* ---- The common grid ---- */

typedef struct {
    uint32_t low[2], end[2]; /* the box of all samples, in pixels */
    double scale[3];         /* voxels to a pixel in X and Y, and to a millimetre in Z */
    bool flips[2];
    lp_voxels *voxels;
} placing;

typedef struct {
    uint32_t first, last;
} voxel_range;

/* The voxels whose centres lie from `low` to `high`, or else the one that holds that stretch. */
static voxel_range voxels_between(const placing *place, int axis, double low, double high) {
    double most = place->voxels->size[axis] - 1, scale = place->scale[axis];
    double first = round(low * scale), last = round(high * scale) - 1;
    if (last < first)
        first = last = floor((low + high) / 2 * scale);
    return (voxel_range){(uint32_t)LP_CLAMP(first, 0, most), (uint32_t)LP_CLAMP(last, 0, most)};
}

static voxel_range voxels_of_bits(const placing *place, const sample *from, int axis,
                                  uint32_t first, uint32_t end) {
    uint32_t low = from->low[axis] + first * from->step[axis];
    uint32_t high = LP_MIN(from->low[axis] + end * from->step[axis], from->end[axis]);
    if (place->flips[axis])
        return voxels_between(place, axis, place->end[axis] - high, place->end[axis] - low);
    return voxels_between(place, axis, low - place->low[axis], high - place->low[axis]);
}

static void place_sample(const placing *place, const sample *from, voxel_range heights) {
    for (uint32_t y = 0; y * from->step[1] < from->end[1] - from->low[1]; y++) {
        const lp_voxel_row *bits = &from->rows[y];
        lp_voxel_row row = {0};
        for (uint32_t x = next_bit(bits, 0, true); x < SIDE;) {
            uint32_t end = next_bit(bits, x, false);
            voxel_range columns = voxels_of_bits(place, from, 0, x, end);
            set_bits(&row, columns.first, columns.last);
            x = next_bit(bits, end, true);
        }
        voxel_range rows = voxels_of_bits(place, from, 1, y, y + 1);
        for (uint32_t z = heights.first; z <= heights.last; z++)
            for (uint32_t to = rows.first; to <= rows.last; to++)
                for (int word = 0; word < LP_VOXEL_WORDS; word++)
                    lp_voxel_row_at(place->voxels, (int32_t)to, (int32_t)z)->words[word] |=
                        row.words[word];
    }
}

static double top_mm(const lp_layer_samples *samples, uint32_t slot) {
    return samples->stack->layers[last_layer_of(samples, slot)].of[LP_Z];
}

lp_status lp_voxels_build(const lp_layer_samples *samples, lp_voxels *voxels, lp_error *err) {
    const lp_stack *stack = samples->stack;
    *voxels = (lp_voxels){0};
    /* Nearly every printer wants X mirrored, so that is assumed of a file that does not say. The
     * image's rows run towards the user, so Y is flipped unless the slicer has flipped it. */
    placing place = {.low = {UINT32_MAX, UINT32_MAX},
                     .flips = {stack->mirror[0] != LP_NO, stack->mirror[1] != LP_YES},
                     .voxels = voxels};
    double mm[3] = {0};
    for (uint32_t slot = 0; slot < samples->count; slot++)
        for (int axis = 0; samples->of[slot].end[1] && axis < 2; axis++) {
            place.low[axis] = LP_MIN(place.low[axis], samples->of[slot].low[axis]);
            place.end[axis] = LP_MAX(place.end[axis], samples->of[slot].end[axis]);
            mm[axis] = (place.end[axis] - place.low[axis]) * stack->pixel_mm[axis];
            mm[2] = fmax(mm[2], top_mm(samples, slot));
        }
    if (!(mm[0] > 0 && mm[1] > 0))
        return LP_OK;
    double per_mm = SIDE / fmax(fmax(mm[0], mm[1]), mm[2]);
    for (int axis = 0; axis < 3; axis++) {
        place.scale[axis] = axis < 2 ? per_mm * stack->pixel_mm[axis] : per_mm;
        voxels->size[axis] = (int32_t)fmax(round(mm[axis] * per_mm), 1);
    }
    /* A thin plate is drawn thicker than it is, so that its relief shows. */
    int32_t least = (int32_t)LP_MIN(samples->count, LEAST_HEIGHT);
    if (voxels->size[2] < least && mm[2] > 0) {
        voxels->size[2] = least;
        place.scale[2] = least / mm[2];
    }
    voxels->rows = calloc((size_t)voxels->size[1] * voxels->size[2], sizeof *voxels->rows);
    if (!voxels->rows)
        return lp_fail_memory(err);
    for (uint32_t slot = 0; slot < samples->count; slot++)
        place_sample(
            &place, &samples->of[slot],
            voxels_between(&place, 2, slot ? top_mm(samples, slot - 1) : 0, top_mm(samples, slot)));
    return LP_OK;
}
