/* Row by row, a chain would cost a mispredicted branch at each vertex. Here its edges only write
 * where they leave each row. Every row then counts as two straight parts, above and below a bend,
 * so that the compiler can work out the greys of many rows at once. */
#include "engine/raster/bands.h"

#include <math.h>
#include <string.h>

#include "engine/layer/simd.h"

/* Loops over LANES rows are kept from being unrolled, which would hide them from the vectoriser. */
enum { ROWS = LP_BAND_ROWS, LANES = 16 };

/* The vertices in each row: their least and greatest X, and how far down the row the last is. */
typedef struct {
    double least[ROWS], most[ROWS];
    float depth[ROWS];
} bends;

/* The two parts of the chain in each row, from the left side of its first column. */
typedef struct {
    float top_x[LANES], bend_x[LANES], bottom_x[LANES];
    float area[LANES]; /* to its right, in greys, within the columns that are done */
} parts;

/* Returns the last row that the chain meets. */
LP_INLINE int32_t follow_edges(lp_chain_rest *chain, int32_t top, int32_t row, lp_chain_band *out,
                               bends *found) {
    for (int i = 0; i < ROWS; i++) {
        found->least[i] = LP_MAX_SIDE, found->most[i] = -1, found->depth[i] = 1;
        out->bends[i] = 0, out->x[i] = chain->x;
    }
    for (const lp_vertex *next = chain->next;; next++) {
        const lp_vertex from = next[-1]; /* after the last, it goes straight down */
        const lp_vertex to = next > chain->last ? (lp_vertex){from.x, 2 * LP_MAX_SIDE} : *next;
        const int32_t whole = (int32_t)to.y;
        const int32_t reached = LP_CLAMP(whole - (whole == to.y) - top, row, ROWS);
        /* What is written beyond the edge's end is written again by a later edge. */
        for (int32_t at = row + 1; at <= reached; at += LANES) {
            const double slope = (to.x - from.x) / (to.y - from.y), below = top + at - from.y;
            double *x = out->x + at;
#pragma GCC unroll 1
            for (int i = 0; i < LANES; i++)
                x[i] = from.x + (below + i) * slope;
        }
        if (reached == ROWS) {
            chain->next = next, chain->x = out->x[ROWS];
            return next > chain->last ? row : ROWS - 1;
        }
        row = reached;
        found->least[row] = LP_MIN(found->least[row], to.x);
        found->most[row] = LP_MAX(found->most[row], to.x);
        found->depth[row] = (float)(to.y - (top + row));
        out->bends[row]++;
    }
}

/* Returns the most columns that the chain meets in one of the rows. */
LP_INLINE int32_t find_columns(const bends *found, int32_t row, int32_t width, lp_chain_band *out,
                               parts *made) {
    int32_t widest = 0;
#pragma GCC unroll 1
    for (ptrdiff_t i = 0; i < LANES; i++) {
        const double top_x = out->x[row + i], bottom_x = out->x[row + i + 1];
        const double least = found->least[row + i], most = found->most[row + i];
        const int32_t first = lp_column_of(LP_MIN(LP_MIN(top_x, bottom_x), least), width);
        const int32_t end = lp_column_of(LP_MAX(LP_MAX(top_x, bottom_x), most), width) + 1;
        out->first[row + i] = first, out->end[row + i] = end;
        made->top_x[i] = (float)(top_x - first), made->bottom_x[i] = (float)(bottom_x - first);
        made->bend_x[i] = (float)((most < 0 ? bottom_x : most) - first);
        made->area[i] = 0;
        widest = LP_MAX(widest, end - first);
    }
    return widest;
}

/* The area between a straight part and an upright line to its right. */
LP_INLINE float area_up_to(float line, float top_x, float bottom_x, float height) {
    const float span = fabsf(top_x - bottom_x), half_steepness = 0.5F * height / (span + 1e-20F);
    const float reach = LP_MAX(line - LP_MIN(top_x, bottom_x), 0.F), beside = LP_MIN(reach, span);
    return beside * beside * half_steepness + (reach - beside) * height;
}

/* Works out the four columns from `column` on. */
LP_INLINE void find_greys(parts *rows, const float *depths, int column, uint32_t *greys) {
#pragma GCC unroll 1
    for (int i = 0; i < LANES; i++) {
        const float upper = 255 * depths[i], lower = 255 - upper;
        float before = rows->area[i];
        uint32_t bytes = 0;
#pragma GCC unroll 4
        for (int j = 0; j < 4; j++) {
            const float line = (float)(column + j + 1);
            const float area = area_up_to(line, rows->top_x[i], rows->bend_x[i], upper) +
                               area_up_to(line, rows->bend_x[i], rows->bottom_x[i], lower);
            bytes |= (uint32_t)(int32_t)(area - before + 0.5F) << 8 * j;
            before = area;
        }
        rows->area[i] = before;
        greys[i] = bytes;
    }
}

static void trace_band(lp_chain_rest *chain, uint32_t y, uint32_t width,
                       lp_chain_band *restrict out) {
    const int32_t first = y % ROWS;
    bends found;
    const int32_t last = follow_edges(chain, (int32_t)y - first, first, out, &found);
    for (int32_t row = first / LANES * LANES; row <= last; row += LANES) {
        parts rows;
        const int32_t widest = find_columns(&found, row, (int32_t)width, out, &rows);
        find_greys(&rows, found.depth + row, 0, out->greys[0] + row);
        if (widest > 4)
            find_greys(&rows, found.depth + row, 4, out->greys[1] + row);
        else
            memset(out->greys[1] + row, 0, LANES * sizeof(uint32_t));
    }
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->trace_band = trace_band;
}
