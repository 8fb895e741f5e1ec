#include "ops/repair/struts.h"

#include <stdlib.h>

#include "engine/base/sort.h"

typedef struct {
    lp_xyz centre;
    double radius;
    uint32_t change;
} disc;

typedef LP_ARRAY(disc) discs;

static int leftmost_first(const void *one, const void *other) {
    const disc *a = one, *b = other;
    return a->centre.x != b->centre.x ? (a->centre.x > b->centre.x) - (a->centre.x < b->centre.x)
                                      : (a->change > b->change) - (a->change < b->change);
}

/* From left to right, so that the strokes of each row come nearly in order. */
static lp_status cut_struts(const lp_struts *struts, double z, discs *out, lp_error *err) {
    out->buffer.size = 0;
    for (const lp_strut *strut = struts->items; strut < struts->items + LP_ARRAY_COUNT(struts);
         strut++)
        if (z >= strut->bottom.z && z <= strut->top.z) {
            disc cut = {lp_xyz_at(strut->bottom, strut->top, z), lp_strut_radius(strut, z),
                        strut->change};
            LP_TRY(LP_ARRAY_PUSH(out, &cut, err));
        }
    if (out->buffer.size)
        lp_sort(out->items, LP_ARRAY_COUNT(out), sizeof(disc), leftmost_first);
    return LP_OK;
}

/* Appends a stroke for each row in which the disc holds the middle of some pixel. */
static lp_status stroke_disc(const disc *cut, const lp_stack *stack, lp_strokes *strokes,
                             lp_error *err) {
    const lp_xyz centre = cut->centre;
    const double radius = cut->radius, *pitch = stack->pixel_mm;
    const double column = centre.x / pitch[0] + 0.5, per_mm = 1 / pitch[0];
    uint32_t y = (uint32_t)LP_CLAMP((centre.y - radius) / pitch[1] + 0.5, 0, stack->height);
    uint32_t end = (uint32_t)LP_CLAMP((centre.y + radius) / pitch[1] + 0.5, 0, stack->height);
    LP_TRY(lp_buffer_reserve(&strokes->buffer, sizeof(lp_stroke) * (end - y), err));
    lp_stroke *out = strokes->items + LP_ARRAY_COUNT(strokes);
    for (; y < end; y++) {
        double off = (y + 0.5) * pitch[1] - centre.y;
        double half = sqrt(LP_MAX(radius * radius - off * off, 0)) * per_mm;
        *out = (lp_stroke){y, (uint32_t)LP_CLAMP(column - half, 0, stack->width),
                           (uint32_t)LP_CLAMP(column + half, 0, stack->width), cut->change, 255};
        out += out->start < out->end;
    }
    strokes->buffer.size = (size_t)(out - strokes->items) * sizeof *out;
    return LP_OK;
}

/* Sorts by row, by counting, and within each row by insertion. */
static lp_status sort_strokes(const lp_strokes *loose, uint32_t height, lp_buffer *scratch,
                              lp_strokes *sorted, lp_error *err) {
    const size_t count = LP_ARRAY_COUNT(loose);
    uint32_t *starts;
    LP_TRY(LP_ARRAY_IN(scratch, 2 * ((size_t)height + 1), &starts, err));
    LP_TRY(LP_ARRAY_RESIZE(sorted, count, err));
    memset(starts, 0, scratch->size);
    uint32_t *filled = starts + height + 1;
    for (size_t i = 0; i < count; i++)
        starts[loose->items[i].y + 1]++;
    for (uint32_t y = 0; y < height; y++)
        starts[y + 1] += starts[y];
    for (const lp_stroke *stroke = loose->items; stroke < loose->items + count; stroke++) {
        lp_stroke *row = sorted->items + starts[stroke->y], *at = row + filled[stroke->y]++;
        for (; at > row && at[-1].start > stroke->start; at--)
            *at = at[-1];
        *at = *stroke;
    }
    return LP_OK;
}

/* A pixel goes to the stroke that starts first. */
static void trim_overlaps(lp_strokes *strokes) {
    lp_stroke *all = strokes->items;
    size_t kept = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(strokes); i++) {
        lp_stroke stroke = all[i];
        if (kept && all[kept - 1].y == stroke.y)
            stroke.start = LP_MAX(stroke.start, all[kept - 1].end);
        if (stroke.start < stroke.end)
            all[kept++] = stroke;
    }
    strokes->buffer.size = kept * sizeof *all;
}

lp_status lp_struts_stroke(const lp_struts *struts, const lp_stack *stack, double z,
                           lp_buffer *scratch, lp_strokes *strokes, lp_error *err) {
    lp_strokes loose = {scratch[0]};
    discs cuts = {scratch[1]};
    loose.buffer.size = strokes->buffer.size = 0;
    lp_status status = cut_struts(struts, z, &cuts, err);
    for (size_t i = 0; status == LP_OK && i < LP_ARRAY_COUNT(&cuts); i++)
        status = stroke_disc(&cuts.items[i], stack, &loose, err);
    scratch[1] = cuts.buffer;
    scratch[0] = loose.buffer;
    if (status != LP_OK || !loose.buffer.size)
        return status;
    LP_TRY(sort_strokes(&loose, stack->height, &scratch[1], strokes, err));
    trim_overlaps(strokes);
    return LP_OK;
}
