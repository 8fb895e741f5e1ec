/* Walking a mask on the GPU. Each thread takes a piece: a few consecutive runs, whichever rows
 * they lie in, so that a busy row is shared out and a thread can add up what it sees. */
#pragma once

#include "engine/cuda/work.cuh"
#include "engine/layer/regions.h"

enum { LP_PIECE_RUNS = 8 };

/* One run of a piece. */
struct lp_piece {
    const lp_layer *mask;
    uint32_t index, stop; /* among the layer's runs */
    uint32_t y, start, end;
    uint32_t solid;
};

static inline size_t lp_piece_count(size_t runs) {
    return (runs + LP_PIECE_RUNS - 1) / LP_PIECE_RUNS;
}

/* On the host, from a layer's size alone. */
static inline size_t lp_device_runs(const lp_device_work *work, uint32_t index, uint32_t input) {
    size_t bytes = work->in[(size_t)index * work->view.in_count + input].size;
    return (bytes - sizeof(lp_layer)) / sizeof(uint32_t) - work->view.height - 1;
}

/* Likewise, of a mask that is followed among the inputs by its labels. */
static inline size_t lp_device_regions(const lp_device_work *work, uint32_t index, uint32_t input) {
    size_t bytes = work->in[(size_t)index * work->view.in_count + input + 1].size;
    return (bytes - lp_labels_bytes(lp_device_runs(work, index, input), 0)) / sizeof(lp_region);
}

static inline size_t lp_device_most_runs(const lp_device_work *work, uint32_t input) {
    size_t most = 0;
    for (uint32_t i = 0; i < work->view.count; i++)
        most = LP_MAX(most, lp_device_runs(work, i, input));
    return most;
}

static inline __device__ const lp_run *lp_mask_runs(const lp_layer *mask) {
    return mask->words + mask->height + 1;
}

/* The calling thread's piece, before its first run. */
static inline __device__ lp_piece lp_piece_start(const lp_layer *mask) {
    uint32_t first = (uint32_t)lp_thread_index() * LP_PIECE_RUNS, runs = lp_layer_runs(mask);
    lp_piece piece = {mask, first - 1, LP_MIN(first + LP_PIECE_RUNS, runs), 0, 0, 0, 0};
    if (first >= runs)
        return piece;
    uint32_t word = mask->height + 1 + first;
    for (uint32_t count = mask->height; count > 1; count -= count / 2)
        piece.y += mask->words[piece.y + count / 2] <= word ? count / 2 : 0;
    piece.end = mask->words[piece.y] == word ? 0 : lp_run_end(mask->words[word - 1]);
    return piece;
}

static inline __device__ bool lp_piece_next(lp_piece *piece) {
    if (++piece->index >= piece->stop)
        return false;
    bool wraps = piece->end == piece->mask->width;
    lp_run run = lp_mask_runs(piece->mask)[piece->index];
    piece->y += wraps;
    piece->start = wraps ? 0 : piece->end;
    piece->end = lp_run_end(run);
    piece->solid = run & 1;
    return true;
}

/* Calls `visit(index, start, end)` for each run of row y that has a pixel in columns `from` up to
 * `to`, and is of the kind `solid`. */
template <typename Visit>
static inline __device__ void lp_visit_runs(const lp_layer *mask, uint32_t y, uint32_t from,
                                            uint32_t to, uint32_t solid, Visit visit) {
    const lp_run *run = lp_layer_find(mask, from, y);
    for (uint32_t start = from; start < to; start = lp_run_end(*run++))
        if ((*run & 1) == solid)
            visit((uint32_t)(run - lp_mask_runs(mask)), start, LP_MIN(lp_run_end(*run), to));
}
