/* Turning a layer by any angle. Each pixel of the result is traced back to a point of the source,
 * and is the bilinear blend of the four pixels around that point. All of it is in integers, so that
 * both back ends agree. */
#pragma once

#include "engine/layer/geometry.h"

LP_BEGIN_C

/* A linear map between the pixels' centres of two pictures, times 2^32: on each axis, pixel (x, y)
 * goes to origin + x * step[0] + y * step[1]. */
typedef struct {
    int64_t origin[2], step[2][2];
} lp_pixel_map;

typedef struct {
    lp_pixel_map back, forth; /* from the result to the source, and the reverse */
} lp_turn;

LP_SHARED int64_t lp_pixel_map_at(const lp_pixel_map *map, int axis, int64_t x, int64_t y) {
    return map->origin[axis] + x * map->step[0][axis] + y * map->step[1][axis];
}

/* The greys of columns x and x + 1 of row y, blended by `right` 256ths of the second. Off the
 * screen it is black. `hints`, if given, holds for each row the run at which to start looking. */
LP_SHARED uint32_t lp_turn_blend_row(const lp_layer *layer, const lp_run **hints, int32_t x,
                                     int32_t y, uint32_t right) {
    if ((uint32_t)y >= layer->height || (uint32_t)(x + 1) > layer->width)
        return 0;
    if (x < 0)
        return right * lp_run_grey(*lp_layer_row(layer, (uint32_t)y));
    const lp_run *run = hints ? hints[y] : lp_layer_find(layer, (uint32_t)x, (uint32_t)y);
    if (hints) {
        while (lp_run_end(*run) <= (uint32_t)x)
            run++;
        while (run > lp_layer_row(layer, (uint32_t)y) && lp_run_end(run[-1]) > (uint32_t)x)
            run--;
        hints[y] = run;
    }
    uint32_t next = (uint32_t)x + 1;
    uint32_t second = next == layer->width ? 0 : lp_run_grey(run[lp_run_end(*run) == next]);
    return (256 - right) * lp_run_grey(*run) + right * second;
}

LP_SHARED uint32_t lp_turn_grey(const lp_pixel_map *back, const lp_layer *layer,
                                const lp_run **hints, uint32_t x, uint32_t y) {
    const int64_t half = 1 << 23; /* of a 256th */
    int32_t u = (int32_t)((lp_pixel_map_at(back, 0, x, y) + half) >> 24);
    int32_t v = (int32_t)((lp_pixel_map_at(back, 1, x, y) + half) >> 24);
    uint32_t right = (uint32_t)u & 255, down = (uint32_t)v & 255;
    uint32_t upper = lp_turn_blend_row(layer, hints, u >> 8, v >> 8, right);
    uint32_t lower = lp_turn_blend_row(layer, hints, u >> 8, (v >> 8) + 1, right);
    return ((256 - down) * upper + down * lower + 32768) >> 16;
}

lp_status lp_turn_cuda(lp_device_work *work);

LP_END_C

#ifndef __cplusplus
#include "engine/op.h"

/* Replaces `*layers` by the result of a clockwise turn about the centre of the screen. Unless
 * `crop`, the run fails at the first layer on which a lit pixel would leave the screen. */
lp_status lp_build_turn(const lp_build *build, double degrees, bool crop, lp_ref *layers);
#endif
