#include "ops/repair/struts.h"

#include "engine/base/sort.h"

typedef LP_ARRAY(lp_raster_disc) discs;

static int leftmost_first(const void *one, const void *other) {
    const lp_raster_disc *a = one, *b = other;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x)
                        : (a->owner > b->owner) - (a->owner < b->owner);
}

/* From left to right, which settles whose pixels they are where discs start together. */
static lp_status cut_struts(const lp_struts *struts, double z, discs *out, lp_error *err) {
    out->buffer.size = 0;
    for (const lp_strut *strut = struts->items; strut < struts->items + LP_ARRAY_COUNT(struts);
         strut++)
        if (z >= strut->bottom.z && z <= strut->top.z) {
            lp_xyz centre = lp_xyz_at(strut->bottom, strut->top, z);
            lp_raster_disc cut = {centre.x, centre.y, lp_strut_radius(strut, z), strut->change};
            LP_TRY(LP_ARRAY_PUSH(out, &cut, err));
        }
    if (out->buffer.size)
        lp_sort(out->items, LP_ARRAY_COUNT(out), sizeof(lp_raster_disc), leftmost_first);
    return LP_OK;
}

lp_status lp_struts_stroke(const lp_struts *struts, const lp_stack *stack, double z,
                           lp_buffer *scratch, lp_strokes *strokes, lp_error *err) {
    discs cuts = {lp_buffer_like(scratch)};
    strokes->buffer.size = 0;
    lp_status status = cut_struts(struts, z, &cuts, err);
    if (status == LP_OK && cuts.buffer.size)
        status = lp_raster_discs(cuts.items, LP_ARRAY_COUNT(&cuts),
                                 (uint32_t[]){stack->width, stack->height}, stack->pixel_mm,
                                 scratch, strokes, err);
    lp_buffer_release(&cuts.buffer);
    return status;
}
