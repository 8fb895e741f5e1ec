/* The plane is cut into upright strips at every vertex, every crossing of two edges or of an edge
 * and a row's border, and every column's border. Within a strip nothing crosses, so the solid's
 * height in each pixel is linear in X, and its value in the middle gives the area. */
#include "tests/raster/support/exact.h"

#include <math.h>
#include <stdlib.h>

typedef long double real;

typedef struct {
    real x, y, run, rise;
} edge;

typedef struct {
    real at; /* first, so that these sort as numbers do */
    int winding;
} meeting;

static int compare_reals(const void *a, const void *b) {
    return (*(const real *)a > *(const real *)b) - (*(const real *)a < *(const real *)b);
}

static size_t list_edges(const lp_outlines *outlines, edge *edges) {
    size_t count = 0;
    const lp_vertex *vertices = outlines->vertices;
    for (size_t i = 0; i < outlines->count; vertices += outlines->sizes[i++])
        for (uint32_t j = 0; j < outlines->sizes[i]; j++) {
            lp_vertex a = vertices[j], b = vertices[(j + 1) % outlines->sizes[i]];
            edges[count++] = (edge){a.x, a.y, (real)b.x - a.x, (real)b.y - a.y};
        }
    return count;
}

static size_t list_cuts(const edge *edges, size_t count, uint32_t width, uint32_t height,
                        real *cuts) {
    size_t total = 0;
    for (uint32_t x = 0; x <= width; x++)
        cuts[total++] = x;
    for (const edge *a = edges; a < edges + count; a++) {
        cuts[total++] = a->x;
        for (uint32_t y = 0; y <= height; y++)
            if ((a->y < y) != (a->y + a->rise < y))
                cuts[total++] = a->x + (y - a->y) / a->rise * a->run;
        for (const edge *b = edges; b < a; b++) {
            real turn = a->run * b->rise - a->rise * b->run;
            real share = turn != 0 ? ((b->x - a->x) * b->rise - (b->y - a->y) * b->run) / turn : 0;
            if (share > 0 && share < 1)
                cuts[total++] = a->x + share * a->run;
        }
    }
    qsort(cuts, total, sizeof *cuts, compare_reals);
    return total;
}

static size_t list_meetings(const edge *edges, size_t count, real x, meeting *meetings) {
    size_t total = 0;
    for (const edge *a = edges; a < edges + count; a++)
        if ((a->x < x) != (a->x + a->run < x))
            meetings[total++] =
                (meeting){a->y + (x - a->x) / a->run * a->rise, a->run > 0 ? 1 : -1};
    qsort(meetings, total, sizeof *meetings, compare_reals);
    return total;
}

bool exact_coverage(const lp_outlines *outlines, uint32_t width, uint32_t height, double *covered) {
    size_t count = 0;
    for (size_t i = 0; i < outlines->count; i++)
        count += outlines->sizes[i];
    edge *edges = calloc(count + 1, sizeof *edges);
    meeting *meetings = calloc(count + 1, sizeof *meetings);
    real *cuts = calloc(width + 1 + count * (count + height + 2), sizeof *cuts);
    const bool has_memory = edges && meetings && cuts;
    size_t cut_count =
        has_memory ? list_cuts(edges, list_edges(outlines, edges), width, height, cuts) : 0;
    memset(covered, 0, sizeof *covered * width * height);
    for (size_t cut = 1; cut < cut_count; cut++) {
        real left = cuts[cut - 1], right = cuts[cut];
        if (left == right || left < 0 || right > width)
            continue;
        size_t met = list_meetings(edges, count, (left + right) / 2, meetings);
        int winding = 0;
        for (size_t i = 0; i + 1 < met; i++) {
            winding += meetings[i].winding;
            real top = LP_CLAMP(meetings[i].at, 0, height);
            real bottom = LP_CLAMP(meetings[i + 1].at, 0, height);
            for (uint32_t y = (uint32_t)top; winding && y < bottom; y++)
                covered[y * width + (uint32_t)left] +=
                    (double)((LP_MIN(bottom, y + 1) - LP_MAX(top, y)) * (right - left));
        }
    }
    free(edges), free(meetings), free(cuts);
    return has_memory;
}

bool exact_allows(double covered, bool greys, uint32_t grey, double slack) {
    if (greys)
        return fabs(covered * 255 - grey) <= 0.5 + slack * 255;
    return grey == 255 ? covered >= 0.5 - slack : grey == 0 && covered < 0.5 + slack;
}
