#include "engine/layer/geometry.h"

#include <inttypes.h>
#include <math.h>

static const int64_t whole_pixel = (int64_t)1 << 32;

lp_extent lp_layer_extent(const lp_layer *layer) {
    lp_extent lit = {.first = {UINT32_MAX, UINT32_MAX}};
    for (uint32_t y = 0; y < layer->height; y++) {
        uint32_t left, right;
        if (!lp_layer_row_extent(layer, y, &left, &right))
            continue;
        lit = (lp_extent){{LP_MIN(lit.first[0], left), LP_MIN(lit.first[1], y)},
                          {LP_MAX(lit.end[0], right), y + 1}};
    }
    return lit.end[1] ? lit : (lp_extent){0};
}

/* Runs a row function outside any job. */
LP_INLINE lp_status make_rows(lp_row_function *function, const void *args, const lp_layer *layer,
                              uint32_t width, uint32_t height, lp_buffer *out, lp_error *err) {
    lp_stack screen = {.width = width, .height = height};
    lp_bytes in = {layer, lp_layer_bytes(layer)};
    lp_buffer scratch[LP_SCRATCH_COUNT] = {0};
    lp_work work = {.stack = &screen,
                    .args = args,
                    .err = err,
                    .in = &in,
                    .in_count = 1,
                    .out = out,
                    .scratch = scratch};
    lp_status status = lp_rows_cpu(&work, function, (lp_rows_options){0});
    lp_buffer_release(&scratch[LP_SCRATCH_COUNT - 1]);
    return status;
}

lp_status lp_layer_flip(const lp_layer *layer, lp_mirror mirror, lp_buffer *out, lp_error *err) {
    return make_rows(lp_flip_row, &mirror, layer, layer->width, layer->height, out, err);
}

lp_placement lp_placement_moved(int32_t x, int32_t y) {
    return (lp_placement){{x * whole_pixel, y * whole_pixel}, {whole_pixel, whole_pixel}};
}

lp_placement lp_placement_scaled(const uint32_t from[2], const uint32_t to[2],
                                 const double scale[2]) {
    lp_placement placement;
    for (int axis = 0; axis < 2; axis++) {
        placement.scale[axis] = llround(scale[axis] * (double)whole_pixel);
        placement.origin[axis] = (to[axis] * whole_pixel - from[axis] * placement.scale[axis]) / 2;
    }
    return placement;
}

lp_status lp_placement_check(const lp_placement *placement, const lp_extent *lit, uint32_t width,
                             uint32_t height, lp_error *err) {
    /* Rounding may leave a sliver over the edge that is worth less than half a grey. */
    enum { SLIVER = LP_PLACE_ONE / 512 };
    static const char *const sides[2][2] = {{"left", "right"}, {"top", "bottom"}};
    for (int axis = 0; axis < 2 && lit->end[axis]; axis++) {
        int64_t screen = (int64_t)(axis ? height : width) * LP_PLACE_ONE;
        int64_t over[2] = {-lp_place_edge(placement, axis, lit->first[axis]),
                           lp_place_edge(placement, axis, lit->end[axis]) - screen};
        for (int side = 0; side < 2; side++)
            if (over[side] > SLIVER)
                return lp_fail(err, LP_ERR_REFUSED,
                               "the part would be pushed %" PRId64 " px off the %s of the screen",
                               (over[side] + LP_PLACE_ONE - 1) / LP_PLACE_ONE, sides[axis][side]);
    }
    return LP_OK;
}

lp_status lp_layer_place(const lp_layer *layer, const lp_placement *placement, uint32_t width,
                         uint32_t height, lp_buffer *out, lp_error *err) {
    return make_rows(lp_place_row, placement, layer, width, height, out, err);
}

lp_status lp_layer_resample(const lp_layer *layer, uint32_t width, uint32_t height,
                            const double scale[2], lp_buffer *out, lp_error *err) {
    for (int axis = 0; axis < 2; axis++)
        if (!(scale[axis] * LP_MOST_SHRINK >= 1 && scale[axis] <= LP_MAX_SIDE))
            return lp_fail(err, LP_ERR_LIMIT, "the scale must be from 1/%d to %d", LP_MOST_SHRINK,
                           LP_MAX_SIDE);
    lp_placement placement = lp_placement_scaled((uint32_t[]){layer->width, layer->height},
                                                 (uint32_t[]){width, height}, scale);
    lp_extent lit = lp_layer_extent(layer);
    LP_TRY(lp_placement_check(&placement, &lit, width, height, err));
    return lp_layer_place(layer, &placement, width, height, out, err);
}
