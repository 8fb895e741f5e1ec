#include "engine/raster/chains.h"

#include <math.h>

typedef struct {
    const lp_vertex *vertices;
    size_t count;
} polygon;

/* One side of the screen. What is kept has `sign` times its X, or its Y, at least at `limit`. */
typedef struct {
    bool is_y;
    double sign, limit;
} side;

static double depth(side border, lp_vertex vertex) {
    return border.sign * ((border.is_y ? vertex.y : vertex.x) - border.limit);
}

/* It is worked out from the end that is kept, so that an edge that two outlines share is cut at one
 * place. Rounding may not take it beyond the edge's ends, which earlier sides have settled. */
static lp_vertex cut_edge(side border, lp_vertex kept, lp_vertex lost) {
    double share = depth(border, kept) / (depth(border, kept) - depth(border, lost));
    double from = border.is_y ? kept.x : kept.y, to = border.is_y ? lost.x : lost.y;
    double along = LP_CLAMP(from + share * (to - from), LP_MIN(from, to), LP_MAX(from, to));
    return border.is_y ? (lp_vertex){along, border.limit} : (lp_vertex){border.limit, along};
}

/* Sutherland and Hodgman's step: each stretch beyond the side becomes one edge along it. */
static lp_status cut_polygon(side border, polygon *shape, lp_buffer *room, lp_error *err) {
    lp_vertex *start;
    LP_TRY(LP_ARRAY_IN(room, shape->count + shape->count / 2, &start, err));
    lp_vertex *out = start, before = shape->vertices[shape->count - 1];
    for (size_t i = 0; i < shape->count; before = shape->vertices[i++]) {
        lp_vertex vertex = shape->vertices[i];
        bool is_kept = depth(border, vertex) >= 0;
        if (is_kept != (depth(border, before) >= 0))
            *out++ = is_kept ? cut_edge(border, vertex, before) : cut_edge(border, before, vertex);
        if (is_kept)
            *out++ = vertex;
    }
    *shape = (polygon){start, (size_t)(out - start)};
    return LP_OK;
}

static lp_status cut_to_screen(polygon *shape, double width, double height, lp_buffer *scratch,
                               lp_error *err) {
    const lp_vertex *at = shape->vertices, *end = at + shape->count;
    while (at < end && at->x >= 0 && at->x <= width && at->y >= 0 && at->y <= height)
        at++;
    const bool is_within = at == end;
    const side sides[] = {{true, 1, 0}, {true, -1, height}, {false, 1, 0}, {false, -1, width}};
    for (size_t i = 0; !is_within && shape->count && i < LP_COUNT(sides); i++)
        LP_TRY(cut_polygon(sides[i], shape, &scratch[i % 2], err));
    return LP_OK;
}

/* Takes the vertices from `first` to the end of the array. */
static lp_status end_chain(lp_chains *out, size_t first, int32_t winding, lp_error *err) {
    const size_t last = LP_ARRAY_COUNT(&out->vertices) - 1;
    lp_vertex *all = out->vertices.items;
    for (size_t a = first, b = last; winding < 0 && a < b; a++, b--) {
        lp_vertex other = all[a];
        all[a] = all[b];
        all[b] = other;
    }
    lp_chain chain = {(uint32_t)first, (uint32_t)last, winding};
    return LP_ARRAY_PUSH(&out->chains, &chain, err);
}

/* It starts at a top vertex, so that the first chain goes down and none is split in two. */
static lp_status split_polygon(polygon shape, lp_chains *out, lp_error *err) {
    size_t top = 0;
    double top_y = shape.vertices[0].y;
    for (size_t i = 1; i < shape.count; i++) {
        top = shape.vertices[i].y < top_y ? i : top;
        top_y = LP_MIN(shape.vertices[i].y, top_y);
    }
    LP_TRY(lp_buffer_reserve(&out->vertices.buffer, sizeof(lp_vertex) * 2 * shape.count, err));
    lp_vertex *all = out->vertices.items, before = shape.vertices[top];
    size_t first = LP_ARRAY_COUNT(&out->vertices), end = first;
    int32_t winding = 1;
    double length = 0;
    all[end++] = before;
    for (size_t i = top, left = shape.count; left; left--) {
        i = i + 1 < shape.count ? i + 1 : 0;
        lp_vertex vertex = shape.vertices[i];
        if ((vertex.y - before.y) * winding < 0) {
            out->vertices.buffer.size = end * sizeof *all;
            LP_TRY(end_chain(out, first, winding, err));
            winding = -winding;
            all[first = end++] = before;
        }
        length += fabs(vertex.x - before.x) + fabs(vertex.y - before.y);
        all[end++] = before = vertex;
    }
    if (winding > 0) /* it never turned, so it is level and has no area */
        return LP_OK;
    out->length += length;
    out->vertices.buffer.size = end * sizeof *all;
    return end_chain(out, first, winding, err);
}

lp_status lp_chains_from(const lp_outlines *outlines, uint32_t width, uint32_t height,
                         lp_buffer *scratch, lp_chains *out, lp_error *err) {
    const lp_vertex *vertices = outlines->vertices;
    for (size_t i = 0; i < outlines->count; vertices += outlines->sizes[i++]) {
        polygon shape = {vertices, outlines->sizes[i]};
        LP_TRY(cut_to_screen(&shape, width, height, scratch, err));
        if (shape.count >= 3)
            LP_TRY(split_polygon(shape, out, err));
    }
    return LP_OK;
}
