#include "engine/io/outlines.h"

#include <math.h>

#include "engine/print/places.h"
#include "engine/raster/raster.h"

/* With these, a point's place in pixels is still right to a hundred-thousandth of one. */
#define FURTHEST_MM 1e6
#define SMALLEST_PIXEL_MM 1e-4
enum { MOST_POINTS = 10000000 };

/* After the vertices come the sizes of the outlines. */
typedef struct {
    uint32_t count, vertex_count;
    lp_edge_mode edges;
    lp_vertex vertices[];
} block;

static lp_status count_points(const lp_polygon *outlines, size_t count, size_t *total,
                              lp_error *err) {
    *total = 0;
    if (count > MOST_POINTS)
        return lp_fail(err, LP_ERR_LIMIT, "it has %zu outlines, and the limit is %d", count,
                       MOST_POINTS);
    for (size_t i = 0; i < count; i++) {
        if (outlines[i].point_count > MOST_POINTS - *total)
            return lp_fail(err, LP_ERR_LIMIT,
                           "outline %zu: its %zu points take the layer beyond the limit of %d", i,
                           outlines[i].point_count, MOST_POINTS);
        if (outlines[i].point_count && !outlines[i].xy_mm)
            return lp_fail(err, LP_ERR_USAGE, "outline %zu: its points are NULL", i);
        *total += outlines[i].point_count;
    }
    return LP_OK;
}

static lp_status refuse_point(size_t outline, size_t point, const double mm[2], lp_error *err) {
    const int axis = fabs(mm[0]) <= FURTHEST_MM;
    if (!isfinite(mm[axis]))
        return lp_fail(err, LP_ERR_USAGE, "outline %zu, point %zu: its %c is %s", outline, point,
                       "XY"[axis], isnan(mm[axis]) ? "not a number" : "infinite");
    return lp_fail(err, LP_ERR_LIMIT,
                   "outline %zu, point %zu: its %c is %g mm, which is over a kilometre from the "
                   "centre of the plate",
                   outline, point, "XY"[axis], mm[axis]);
}

lp_status lp_outlines_pack(const lp_stack *stack, const lp_polygon *outlines, size_t count,
                           lp_edge_mode edges, lp_buffer *out, lp_error *err) {
    if (!(stack->pixel_mm[0] >= SMALLEST_PIXEL_MM && stack->pixel_mm[1] >= SMALLEST_PIXEL_MM))
        return lp_fail(err, LP_ERR_USAGE,
                       "outlines need the stream's `printer`, or a `pixel_mm` of at least %g",
                       SMALLEST_PIXEL_MM);
    const lp_model_frame frame = lp_model_frame_of(stack, NULL);
    if (!frame.mirroring_known) /* a guess could print the part's mirror image */
        return lp_fail(err, LP_ERR_USAGE,
                       "outlines need the stream's `printer`, or its `mirror`: none, x, y or xy");
    if (edges != LP_EDGES_GREY && edges != LP_EDGES_SHARP)
        return lp_fail(err, LP_ERR_USAGE, "%d is no lp_edge_mode", (int)edges);
    if (count && !outlines)
        return lp_fail(err, LP_ERR_USAGE, "its outlines are NULL");
    size_t total;
    LP_TRY(count_points(outlines, count, &total, err));
    LP_TRY(lp_buffer_resize(
        out, sizeof(block) + total * sizeof(lp_vertex) + count * sizeof(uint32_t), err));
    block *packed = memset(out->data, 0, sizeof(block));
    packed->count = (uint32_t)count, packed->vertex_count = (uint32_t)total, packed->edges = edges;
    lp_vertex *vertex = packed->vertices;
    uint32_t *sizes = (uint32_t *)(vertex + total);

    const lp_vertex centre = {lp_model_pixel(&frame, 0, 0), lp_model_pixel(&frame, 1, 0)};
    const lp_vertex per_mm = {1 / lp_model_step_mm(&frame, 0), 1 / lp_model_step_mm(&frame, 1)};
    for (size_t i = 0; i < count; i++) {
        const double *mm = outlines[i].xy_mm;
        sizes[i] = (uint32_t)outlines[i].point_count;
        for (size_t point = 0; point < sizes[i]; point++, mm += 2) {
            if (!(fabs(mm[0]) <= FURTHEST_MM && fabs(mm[1]) <= FURTHEST_MM))
                return refuse_point(i, point, mm, err);
            *vertex++ = (lp_vertex){centre.x + mm[0] * per_mm.x, centre.y + mm[1] * per_mm.y};
        }
    }
    return LP_OK;
}

lp_status lp_outlines_draw(const lp_simd *simd, const lp_stack *stack, lp_bytes packed,
                           lp_buffer *out, lp_error *err) {
    const block *given = packed.data;
    lp_outlines outlines = {
        given->vertices, (const uint32_t *)(given->vertices + given->vertex_count), given->count};
    return lp_raster_outlines(simd, &outlines, given->edges == LP_EDGES_GREY, stack->width,
                              stack->height, out, err);
}
