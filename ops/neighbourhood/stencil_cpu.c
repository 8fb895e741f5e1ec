/* The stencil driver of the CPU. It is compiled once for each instruction set, filters included. */

/* GCC would interleave the passes of a filter's outer loop, and then not use SIMD for the inner. */
#ifndef __clang__
#pragma GCC optimize("no-loop-unroll-and-jam")
#endif

#include "ops/neighbourhood/band.h"
#include "ops/neighbourhood/blur_edges.h"
#include "ops/neighbourhood/filters.h"
#include "ops/simd.h"

enum { CACHED_BYTES = 768 << 10 };

/* Odd multiples of a cache line, so that a column's pixels do not evict each other. */
static const uint32_t tile_strides[] = {31 * 64, 15 * 64, 9 * 64};

typedef struct {
    const lp_work *work;
    const struct lp_op_simd *simd;
    const lp_stencil *stencil;
    uint32_t width, height, tile_width;
    uint8_t *tile;

    /* The band under way. */
    uint32_t top, rows, segment_count, packed;
    uint8_t *marks;
    lp_segment *segments;
    int32_t *shifts; /* for each cell: how far left its columns move when packed */
    lp_run *ends;    /* for each packed column: a black run that ends with it */
    uint8_t *result;
    size_t result_stride;
} driver;

static lp_status start(const lp_work *work, driver *self) {
    const lp_layer *layer = lp_work_layer(work, 0);
    const lp_stencil *stencil = work->args;
    uint32_t width = layer->width, rows = lp_band_height(stencil, layer->height);
    uint32_t tile_width = lp_filter_width(stencil, work->in_count, width, rows, tile_strides,
                                          LP_COUNT(tile_strides), CACHED_BYTES);
    size_t padded = lp_round_up(width, LP_LANES) + 2 * (size_t)LP_LANES;
    size_t cells = lp_band_marks(width);
    size_t tile_bytes = lp_filter_bytes(stencil, work->in_count, tile_width, rows) + LP_LANES;
    *self = (driver){work,  work->ctx->simd->ops, stencil,
                     width, layer->height,        .tile_width = tile_width};
    LP_TRY(LP_ARRAY_IN(&work->scratch[0], tile_bytes, &self->tile, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[1], cells, &self->marks, work->err));
    LP_TRY(
        LP_ARRAY_IN(&work->scratch[2], lp_band_most_segments(width), &self->segments, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[3], cells, &self->shifts, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[4], padded, &self->ends, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[5], rows * padded, &self->result, work->err));
    size_t runs = lp_layer_runs(layer);
    return lp_layer_start(work->out, width, layer->height, LP_MIN(runs + runs / 2, LP_MODEST_RUNS),
                          work->err);
}

LP_TEAM void mark_changes(const driver *self) {
    uint8_t *marks = self->marks;
    uint32_t width = self->width;
    memset(marks, 0, lp_band_marks(width));
    for (uint32_t input = 0; input < self->work->in_count; input++) {
        const lp_run *run, *stop;
        lp_band_runs(self->stencil, lp_work_layer(self->work, input), self->top, &run, &stop);
        for (; run < stop; run++)
            marks[lp_band_cell(*run, width)] = 1;
    }
}

/* Tables are filled in whole groups, left to right, so that each segment mends the last's excess.
 */
LP_TEAM void pack_band(driver *self) {
    enum { GROUP = 16 };
    mark_changes(self);
    uint32_t width = self->width;
    self->segment_count =
        lp_band_segments(self->marks, width, self->stencil->halo[0], self->segments);
    self->packed = self->segments[self->segment_count].packed;
    self->result_stride = lp_round_up(self->packed, LP_LANES) + LP_LANES;
    for (const lp_segment *segment = self->segments; segment < self->segments + self->segment_count;
         segment++) {
        uint32_t x = segment->x, packed = segment->packed, length = segment[1].packed - packed;
        for (uint32_t at = 0; at < length; at += GROUP) {
            lp_run *ends = self->ends + packed + at;
            for (uint32_t i = 0; i < GROUP; i++)
                ends[i] = lp_run_make(x + at + i + 1, 0);
        }
        uint32_t last = lp_band_cell(lp_run_make(x + length, 0), width);
        for (uint32_t cell = lp_band_cell(lp_run_make(x + 1, 0), width); cell <= last;
             cell += GROUP) {
            int32_t *shifts = self->shifts + cell;
            for (uint32_t i = 0; i < GROUP; i++)
                shifts[i] = (int32_t)(x - packed);
        }
    }
    /* A row's last run goes on to the end of any tile. */
    self->shifts[lp_band_cells(width)] = -4 * LP_MAX_SIDE;
}

/* Notes how the grey changes at each of `count` pixels from packed column `first`, which is in
 * `run`. Filling run by run would mispredict at every long one. */
LP_TEAM void note_changes(const driver *self, const lp_run *run, int32_t first, int32_t count,
                          uint8_t *changes) {
    const int32_t *shifts = self->shifts;
    uint32_t width = self->width;
    changes[0] = (uint8_t)(*run ^ self->stencil->flip);
    for (lp_run own = *run, next;; own = next) {
        int32_t end = (int32_t)lp_run_end(own) - shifts[lp_band_cell(own, width)] - first;
        if (end >= count)
            break;
        next = *++run;
        changes[end] = (uint8_t)(own ^ next);
    }
}

/* Expansion repeats the edge, which also serves for a mirror unless a segment touches the side. */
static void mirror_sides(const driver *self, const lp_tile *tile, int32_t first, uint8_t *pixels) {
    const lp_segment *last = self->segments + self->segment_count - 1;
    int32_t stop = first + (int32_t)(tile->width + 2 * self->stencil->halo[0]);
    if (self->segments[0].x == 0)
        for (int32_t x = first; x < 0; x++)
            pixels[x - first] =
                pixels[(int32_t)lp_band_border(self->stencil, x, self->packed) - first];
    if (last->x + self->packed - last->packed == self->width)
        for (int32_t x = (int32_t)self->packed; x < stop; x++)
            pixels[x - first] =
                pixels[(int32_t)lp_band_border(self->stencil, x, self->packed) - first];
}

LP_TEAM void expand_tile(const driver *self, const lp_tile *tile, uint32_t left) {
    const lp_stencil *stencil = self->stencil;
    int32_t first = (int32_t)left - (int32_t)stencil->halo[0];
    int32_t top = (int32_t)self->top - (int32_t)stencil->halo[1];
    uint32_t x =
        first > 0 ? lp_band_column(self->segments, self->segment_count, (uint32_t)first) : 0;
    size_t rows = self->rows + 2 * stencil->halo[1], stride = tile->stride;
    for (uint32_t input = 0; input < tile->inputs; input++) {
        const lp_layer *layer = lp_work_layer(self->work, input);
        uint8_t *pixels = tile->in + input * tile->plane;
        memset(pixels, 0, rows * stride);
        for (size_t row = 0; row < rows; row++) {
            uint32_t y = lp_band_border(stencil, top + (int32_t)row, self->height);
            const lp_run *run = x ? lp_layer_find(layer, x, y) : lp_layer_row(layer, y);
            note_changes(self, run, first, (int32_t)stride, pixels + row * stride);
        }
        self->simd->fill_rows(pixels, stride, rows);
        for (size_t row = 0; stencil->mirror && self->packed > 1 && row < rows; row++)
            mirror_sides(self, tile, first, pixels + row * stride);
    }
}

LP_TEAM void filter_band(const driver *self) {
    uint8_t flip = (uint8_t)self->stencil->flip;
    for (uint32_t left = 0; left < self->packed; left += self->tile_width) {
        lp_tile tile =
            lp_tile_at(self->stencil, self->work->in_count,
                       LP_MIN(self->tile_width, self->packed - left), self->rows, self->tile);
        expand_tile(self, &tile, left);
        const uint8_t *filtered = lp_blur_edges(self->stencil, &tile)
                                      ? tile.scratch
                                      : lp_filter_tile(self->stencil, &tile);
        for (size_t y = 0; y < tile.height; y++) {
            const uint8_t *from = filtered + y * tile.stride;
            uint8_t *to = self->result + y * self->result_stride + left;
            for (size_t x = 0; x < tile.width; x += LP_LANES) {
                uint8_t group[LP_LANES];
                for (size_t lane = 0; lane < LP_LANES; lane++)
                    group[lane] = from[x + lane] ^ flip;
                memcpy(to + x, group, sizeof group);
            }
        }
    }
}

static lp_status drive(const lp_work *work) {
    driver self;
    LP_TRY(start(work, &self));
    for (; self.top < self.height; self.top += self.rows) {
        self.rows = LP_MIN(lp_band_height(self.stencil, self.height), self.height - self.top);
        if (self.packed != 1) /* asking may read the clock, which outlasts a band of one grey */
            LP_TRY(lp_work_go_on(work));
        pack_band(&self);
        filter_band(&self);
        for (uint32_t y = 0; y < self.rows; y++) {
            const uint8_t *pixels = self.result + y * self.result_stride;
            if (self.packed > 1)
                LP_TRY(lp_layer_keep_pace(work->out, lp_work_layer(work, 0), self.top + y,
                                          2 * (size_t)self.width, work->err));
            lp_row row;
            LP_TRY(lp_layer_open_row(work->out, &row, work->err));
            if (self.packed > 1) /* most bands are of one grey, and are spared the call */
                row.count = self.simd->compact_row(pixels, self.packed - 1, self.ends, row.runs);
            row.runs[row.count++] = lp_run_make(self.width, pixels[self.packed - 1]);
            lp_layer_close_row(work->out, self.top + y, &row);
        }
    }
    return LP_OK;
}

static void fill_rows(uint8_t *pixels, size_t count, size_t rows) {
    for (; rows > 0; rows--, pixels += count) {
        uint64_t before = 0;
        for (size_t at = 0; at < count; at += sizeof before) {
            uint64_t eight;
            memcpy(&eight, pixels + at, sizeof eight);
            for (int shift = 8; shift < 64; shift *= 2)
                eight ^= eight << shift;
            uint64_t greys = eight ^ before;
            memcpy(pixels + at, &greys, sizeof greys);
            before ^= (eight >> 56) * UINT64_C(0x0101010101010101);
        }
    }
}

static uint32_t compact_row(const uint8_t *pixels, uint32_t count, const lp_run *ends,
                            lp_run *runs) {
    uint32_t written = 0;
    for (uint32_t at = 0; at < count; at += 64) {
        for (uint64_t bits =
                 lp_differences(pixels + at, pixels + at + 1) & lp_first_bits(count - at);
             bits; bits &= bits - 1) {
            uint32_t i = at + (uint32_t)__builtin_ctzll(bits);
            runs[written++] = ends[i] | pixels[i];
        }
    }
    return written;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->stencil = drive;
    simd->ops->fill_rows = fill_rows;
    simd->ops->compact_row = compact_row;
}
