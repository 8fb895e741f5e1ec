/* The stencil driver of the GPU: a block packs each band, a block filters each tile, and a warp
 * turns each filtered row back into runs. */
#include "engine/cuda/rows.cuh"
#include "ops/neighbourhood/band.h"
#include "ops/neighbourhood/filters.h"

enum {
    TILE_THREADS = 256,
    SHARED_BYTES = 44 << 10, /* a tile that needs more works in device memory */
    MOST_TILE_BLOCKS = 1024, /* of those, at once */
};

/* The arrays have an entry for each band of each layer of the batch. */
struct packed_bands {
    lp_device_view view;
    uint32_t band_height, per_layer, most_segments, tile_width;
    lp_segment *segments; /* `most_segments` each */
    uint32_t *segment_counts;
    uint32_t *columns, *tiles; /* counts, and after their scans, starts */
    uint8_t *filtered;         /* each band's packed rows */
};

static __global__ void pack_bands(packed_bands bands) {
    __shared__ uint32_t words[LP_MAX_CELLS / 4];
    uint8_t *marks = (uint8_t *)words;
    const lp_stencil *stencil = (const lp_stencil *)bands.view.args;
    uint32_t width = bands.view.width;
    for (uint32_t cell = threadIdx.x; cell < lp_band_marks(width); cell += blockDim.x)
        marks[cell] = 0;
    __syncthreads();
    for (uint32_t input = 0; input < bands.view.in_count; input++) {
        const lp_run *first, *stop;
        lp_band_runs(stencil, lp_view_layer(bands.view, blockIdx.y, input),
                     blockIdx.x * bands.band_height, &first, &stop);
        for (ptrdiff_t i = threadIdx.x; i < stop - first; i += blockDim.x) {
            uint32_t cell = lp_band_cell(first[i], width);
            atomicOr(words + cell / 4, 1U << 8 * (cell % 4));
        }
    }
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    size_t band = (size_t)blockIdx.y * bands.per_layer + blockIdx.x;
    lp_segment *segments = bands.segments + band * bands.most_segments;
    uint32_t count = lp_band_segments(marks, width, stencil->halo[0], segments);
    bands.segment_counts[band] = count;
    bands.columns[band] = segments[count].packed;
    bands.tiles[band] = (segments[count].packed + bands.tile_width - 1) / bands.tile_width;
}

static __device__ uint32_t band_of_tile(const packed_bands &bands, uint32_t tile) {
    uint32_t band = 0;
    for (uint32_t count = bands.per_layer * bands.view.count; count > 1; count -= count / 2)
        band += bands.tiles[band + count / 2] <= tile ? count / 2 : 0;
    return band;
}

/* Expands `count` pixels of a row, four at a time. `columns` holds the screen's column for each. */
static __device__ void expand_row(const lp_layer *layer, uint32_t y, const uint16_t *columns,
                                  uint32_t count, uint32_t flip, uint32_t *words) {
    const lp_run *run = lp_layer_find(layer, columns[0], y), *first = lp_layer_row(layer, y);
    uint32_t start = columns[0], own = *run;
    for (uint32_t at = 0; at < count; at += 4) {
        uint32_t word = 0;
        LP_UNROLL
        for (uint32_t i = 0; i < 4; i++) {
            uint32_t x = columns[at + i];
            if (x < start) { /* a mirror runs backward */
                while (run > first && lp_run_end(run[-1]) > x)
                    own = *--run;
            }
            while (lp_run_end(own) <= x)
                own = *++run;
            start = x;
            word |= lp_run_grey(own) << 8 * i;
        }
        words[at / 4] = word ^ flip * 0x01010101;
    }
}

/* Each thread takes one long piece of a row, since finding where it starts is the dear part. */
static __device__ void expand_tile(const lp_device_view &view, uint32_t index, const lp_tile &tile,
                                   uint32_t top, const uint16_t *columns) {
    const lp_stencil *stencil = (const lp_stencil *)view.args;
    uint32_t stride = (uint32_t)tile.stride, each = tile.height + 2 * stencil->halo[1];
    uint32_t rows = each * tile.inputs, pieces = LP_MAX(TILE_THREADS / rows, 1U);
    uint32_t length = (stride / 4 + pieces - 1) / pieces * 4;
    for (uint32_t i = threadIdx.x; i < rows * pieces; i += TILE_THREADS) {
        uint32_t first = i / rows * length, input = i % rows / each, row = i % each;
        uint32_t y = lp_band_border(stencil, (int32_t)(top + row - stencil->halo[1]), view.height);
        if (first < stride)
            expand_row(lp_view_layer(view, index, input), y, columns + first,
                       LP_MIN(length, stride - first), stencil->flip,
                       (uint32_t *)(tile.in + input * tile.plane + row * tile.stride + first));
    }
}

static __device__ __forceinline__ void filter_tile(const packed_bands &bands, uint32_t index,
                                                   uint8_t *memory) {
    const lp_stencil *stencil = (const lp_stencil *)bands.view.args;
    uint32_t band = band_of_tile(bands, index), segment_count = bands.segment_counts[band];
    const lp_segment *segments = bands.segments + (size_t)band * bands.most_segments;
    uint32_t packed = segments[segment_count].packed,
             top = band % bands.per_layer * bands.band_height;
    uint32_t left = (index - bands.tiles[band]) * bands.tile_width;
    lp_tile tile = lp_tile_at(stencil, bands.view.in_count, LP_MIN(bands.tile_width, packed - left),
                              LP_MIN(bands.band_height, bands.view.height - top), memory);

    uint16_t *columns = (uint16_t *)tile.scratch;
    for (uint32_t at = threadIdx.x; at < tile.stride; at += blockDim.x) {
        uint32_t column = lp_band_border(stencil, (int32_t)(left + at - stencil->halo[0]), packed);
        columns[at] = (uint16_t)lp_band_column(segments, segment_count, column);
    }
    __syncthreads();
    expand_tile(bands.view, band / bands.per_layer, tile, top, columns);
    __syncthreads();

    const uint8_t *filtered = lp_filter_tile(stencil, &tile);
    uint8_t *to = bands.filtered + (size_t)bands.columns[band] * bands.band_height + left;
    uint32_t flip = stencil->flip;
    for (uint32_t y = threadIdx.x / LP_WARP; y < tile.height; y += TILE_THREADS / LP_WARP)
        for (uint32_t x = threadIdx.x % LP_WARP; x < tile.width; x += LP_WARP)
            to[(size_t)y * packed + x] = (uint8_t)(filtered[y * tile.stride + x] ^ flip);
}

static __global__ void __launch_bounds__(TILE_THREADS)
    filter_small_tiles(packed_bands bands, uint32_t first) {
    __shared__ uint4 memory[SHARED_BYTES / sizeof(uint4)];
    filter_tile(bands, first + blockIdx.x, (uint8_t *)memory);
}

static __global__ void __launch_bounds__(TILE_THREADS)
    filter_large_tiles(packed_bands bands, uint32_t first, uint32_t end, uint8_t *memory,
                       size_t each) {
    for (uint32_t index = first + blockIdx.x; index < end; index += gridDim.x) {
        filter_tile(bands, index, memory + blockIdx.x * each);
        __syncthreads();
    }
}

/* Counts or writes runs, as the row driver does. A row has many of them, so a warp shares it. */
static __global__ void find_runs(packed_bands bands, lp_rows_layout layout) {
    uint32_t y = (uint32_t)(lp_thread_index() / LP_WARP), lane = threadIdx.x % LP_WARP, count = 0;
    if (y >= bands.view.height)
        return;
    size_t band = (size_t)blockIdx.y * bands.per_layer + y / bands.band_height;
    const lp_segment *segment = bands.segments + band * bands.most_segments;
    uint32_t packed = segment[bands.segment_counts[band]].packed;
    const uint8_t *pixels = bands.filtered + (size_t)bands.columns[band] * bands.band_height +
                            (size_t)(y % bands.band_height) * packed;
    lp_run *runs = layout.layers ? lp_rows_runs(layout, blockIdx.y, y) : NULL;
    for (uint32_t first = 1; first < packed; first += LP_WARP) {
        uint32_t at = first + lane;
        bool changes = at < packed && pixels[at] != pixels[at - 1];
        uint32_t all = __ballot_sync(~0U, changes);
        if (runs && changes) {
            while (segment[1].packed <= at)
                segment++;
            runs[count + __popc(all & ((1U << lane) - 1))] =
                lp_run_make(segment->x + at - segment->packed, pixels[at - 1]);
        }
        count += __popc(all);
    }
    if (lane == 0 && runs)
        lp_rows_open(layout, blockIdx.y, y)[count] =
            lp_run_make(bands.view.width, pixels[packed - 1]);
    else if (lane == 0)
        layout.starts[(size_t)blockIdx.y * bands.view.height + y] = count + 1;
}

static lp_status pack(lp_device_work *work, packed_bands *bands, uint32_t *tiles) {
    size_t count = (size_t)bands->per_layer * work->view.count;
    LP_TRY(lp_device_array(work, count * bands->most_segments, &bands->segments));
    LP_TRY(lp_device_array(work, count, &bands->segment_counts));
    LP_TRY(lp_device_array(work, 2 * (count + 1), &bands->columns));
    bands->tiles = bands->columns + count + 1;
    LP_LAUNCH_GRID(work, pack_bands, dim3(bands->per_layer, work->view.count), LP_BLOCK, *bands);
    LP_TRY(lp_device_scan(work, bands->columns, count));
    LP_TRY(lp_device_scan(work, bands->tiles, count));
    const uint32_t *totals;
    LP_TRY(lp_device_read(work, bands->columns + count, 2, count + 1, &totals));
    *tiles = totals[1];
    if ((uint64_t)*tiles * bands->tile_width > UINT32_MAX) /* the columns' sum may have wrapped */
        return lp_fail(work->err, LP_ERR_MEMORY, "the layers have too many edges for the GPU");
    return lp_device_array(work, (size_t)totals[0] * bands->band_height, &bands->filtered);
}

static lp_status filter_tiles(lp_device_work *work, const packed_bands &bands, uint32_t tiles) {
    size_t each = lp_filter_bytes((const lp_stencil *)work->args, work->view.in_count,
                                  bands.tile_width, bands.band_height);
    size_t at_once = tiles;
    uint8_t *memory = NULL;
    if (each > SHARED_BYTES) {
        at_once =
            LP_CLAMP(lp_device_budget(work) / each, 1, LP_MIN(tiles, (uint32_t)MOST_TILE_BLOCKS));
        LP_TRY(lp_device_array(work, at_once * each, &memory));
    }
    size_t most = lp_device_items_per_launch(work, at_once, TILE_THREADS);
    for (size_t first = 0; first < tiles; first += most) {
        uint32_t count = (uint32_t)LP_MIN(most, tiles - first);
        if (memory)
            LP_LAUNCH_GRID(work, filter_large_tiles, (uint32_t)LP_MIN(count, at_once), TILE_THREADS,
                           bands, first, first + count, memory, each);
        else
            LP_LAUNCH_GRID(work, filter_small_tiles, count, TILE_THREADS, bands, first);
    }
    return LP_OK;
}

extern "C" lp_status lp_stencil_cuda(lp_device_work *work) {
    const lp_stencil *stencil = (const lp_stencil *)work->args;
    packed_bands bands = {};
    bands.view = work->view;
    bands.band_height = lp_band_height(stencil, work->view.height);
    bands.per_layer = (work->view.height + bands.band_height - 1) / bands.band_height;
    bands.most_segments = lp_band_most_segments(work->view.width);
    /* These spread a column over the banks of shared memory. The last is for device memory. */
    const uint32_t strides[] = {508, 380, 252, 188, 124, 508};
    bands.tile_width = lp_filter_width(stencil, work->view.in_count, work->view.width,
                                       bands.band_height, strides, LP_COUNT(strides), SHARED_BYTES);
    uint32_t tiles;
    LP_TRY(pack(work, &bands, &tiles));
    LP_TRY(filter_tiles(work, bands, tiles));

    lp_rows_layout layout;
    LP_TRY(lp_rows_prepare(work, 0, &layout));
    LP_LAUNCH_LAYERS(work, find_runs, (size_t)work->view.height * LP_WARP, bands, layout);
    LP_TRY(lp_rows_place(work, &layout));
    LP_LAUNCH_LAYERS(work, find_runs, (size_t)work->view.height * LP_WARP, bands, layout);
    return LP_OK;
}
