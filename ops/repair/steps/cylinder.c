#include "ops/repair/steps/cylinder.h"

#include <math.h>

#include "engine/base/maths.h"

double lp_hole_length(const lp_hole *hole) {
    const float *from = hole->from, *to = hole->to;
    return (float)lp_hypot((float)lp_hypot(to[0] - from[0], to[1] - from[1]), to[2] - from[2]);
}

lp_bounds lp_hole_bounds(const lp_draft *draft, const lp_hole *hole, double around) {
    double low[3], high[3], length = lp_hole_length(hole);
    for (int axis = 0; axis < 3; axis++) {
        double way = (hole->to[axis] - hole->from[axis]) / length;
        double out = sqrt(fmax(1 - way * way, 0)) * hole->diameter / 2 + (axis < 2 ? around : 0);
        low[axis] = fminf(hole->from[axis], hole->to[axis]) - out;
        high[axis] = fmaxf(hole->from[axis], hole->to[axis]) + out;
    }
    return lp_bounds_between(draft, low, high);
}

/* 0 if a point lies within the radius of the hole's axis, and between its ends. Otherwise, how many
 * pixels of its row, from it on in either direction, surely do not. The slack allows for a `length`
 * that was rounded to a float. */
static uint32_t pixels_outside(const lp_hole *hole, double length, const double point[3],
                               double pitch) {
    double along = 0, square = 0, radius = hole->diameter / 2.0;
    for (int axis = 0; axis < 3; axis++) {
        double offset = point[axis] - hole->from[axis];
        along += offset * (hole->to[axis] - hole->from[axis]);
        square += offset * offset;
    }
    along /= length;
    const double aside = square - along * along;
    if (along >= 0 && along <= length && aside <= radius * radius)
        return 0;
    const double beside = sqrt(LP_MAX(aside - 1e-6 * square, 0)) - radius - 1e-3 * length;
    const double pixels = 0.999 * LP_MAX(beside, LP_MAX(-along, along - length)) / pitch;
    return pixels > 1 ? (uint32_t)LP_MIN(pixels, LP_MAX_SIDE) : 1;
}

/* A cylinder is convex, so each row has one stroke, whose ends are sought from both sides. */
lp_status lp_hole_stroke(const lp_draft *draft, const lp_hole *hole, uint32_t level,
                         uint32_t change, lp_strokes *strokes, lp_error *err) {
    lp_bounds box = lp_hole_bounds(draft, hole, 0);
    double length = lp_hole_length(hole), pitch = draft->stack->pixel_mm[0], point[3];
    for (uint32_t y = box.top; y < box.bottom; y++) {
        lp_stroke stroke = {y, box.left, box.right, .change = change};
        lp_voxel_middle(draft, 0, y, level, point);
        for (uint32_t skip = 1; skip && stroke.start < stroke.end; stroke.start += skip) {
            point[0] = (stroke.start + 0.5) * pitch;
            skip = pixels_outside(hole, length, point, pitch);
            skip = LP_MIN(skip, stroke.end - stroke.start);
        }
        for (uint32_t skip = 1; skip && stroke.start < stroke.end; stroke.end -= skip) {
            point[0] = (stroke.end - 0.5) * pitch;
            skip = pixels_outside(hole, length, point, pitch);
            skip = LP_MIN(skip, stroke.end - stroke.start);
        }
        if (stroke.start < stroke.end)
            LP_TRY(LP_ARRAY_PUSH(strokes, &stroke, err));
    }
    return LP_OK;
}

static lp_status paint_level(const lp_proposal *proposal, lp_section *section, uint32_t level,
                             lp_buffer *spans) {
    lp_strokes strokes = {lp_buffer_like(spans)};
    lp_status status = LP_OK;
    for (uint32_t i = 0; status == LP_OK && i < LP_ARRAY_COUNT(&proposal->changes); i++) {
        const lp_change *change = &proposal->changes.items[i];
        if (lp_change_is_active(change) && level >= change->hole.first &&
            level <= change->hole.last)
            status =
                lp_hole_stroke(section->draft, &change->hole, level, i, &strokes, section->err);
    }
    if (status == LP_OK && strokes.buffer.size)
        status = lp_section_read(section, level);
    if (status == LP_OK && strokes.buffer.size)
        status = lp_section_paint(section, &strokes, true, spans);
    lp_buffer_release(&strokes.buffer);
    lp_patch_sort(spans);
    return status;
}

static bool levels_of_hole(const lp_proposal *proposal, size_t change, uint32_t range[2]) {
    range[0] = proposal->changes.items[change].hole.first;
    range[1] = proposal->changes.items[change].hole.last;
    return true;
}

lp_status lp_holes_paint(lp_proposal *proposal) {
    return lp_visit_levels(proposal, paint_level, levels_of_hole, &proposal->spans);
}
