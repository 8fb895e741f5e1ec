/* Walking a mask on the GPU. Each block takes a piece: a fixed number of consecutive runs,
 * whichever rows they lie in, so that a busy row is shared out. Neighbouring threads take
 * neighbouring runs, which memory serves at once. A piece meets few regions, so its block can add
 * up what it sees. */
#pragma once

#include "engine/cuda/work.cuh"
#include "engine/layer/regions.h"

enum { LP_RUNS_PER_THREAD = 8, LP_PIECE_RUNS = LP_RUNS_PER_THREAD * LP_BLOCK };

/* One of the calling thread's runs. */
struct lp_piece {
    const lp_layer *mask;
    uint32_t index, stop; /* among the layer's runs */
    uint32_t end, solid;
    uint32_t y, start, located; /* of the run `located` */
};

/* To launch for a mask. */
static inline size_t lp_piece_threads(size_t runs) {
    return (runs + LP_RUNS_PER_THREAD - 1) / LP_RUNS_PER_THREAD;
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

/* Before the calling thread's first run. */
static inline __device__ lp_piece lp_piece_start(const lp_layer *mask) {
    uint32_t first = blockIdx.x * LP_PIECE_RUNS;
    uint32_t stop = LP_MIN(first + LP_PIECE_RUNS, lp_layer_runs(mask));
    return {mask, first + threadIdx.x - LP_BLOCK, stop, 0, 0, 0, 0, 0};
}

static inline __device__ bool lp_piece_next(lp_piece *piece) {
    piece->index += LP_BLOCK;
    if (piece->index >= piece->stop)
        return false;
    lp_run run = lp_mask_runs(piece->mask)[piece->index];
    piece->end = lp_run_end(run);
    piece->solid = run & 1;
    return true;
}

/* Finds the run's `y` and `start`. Every row has a run, which bounds the search. */
static inline __device__ void lp_piece_locate(lp_piece *piece) {
    const lp_layer *mask = piece->mask;
    uint32_t word = mask->height + 1 + piece->index, y = piece->y;
    for (uint32_t count = LP_MIN(piece->index - piece->located + 1, mask->height - y); count > 1;
         count -= count / 2)
        y += mask->words[y + count / 2] <= word ? count / 2 : 0;
    piece->y = y;
    piece->start = mask->words[y] == word ? 0 : lp_run_end(mask->words[word - 1]);
    piece->located = piece->index;
}

/* A block's sums in shared memory have a slot for each thread, which hands it in at the end. A slot
 * belongs to the first key that asks for it, and other keys must hand in their terms at once.
 * A free slot's key is all ones. */
template <typename Key> static inline __device__ bool lp_claim_slot(Key *slot, Key key) {
    Key owner = *(volatile Key *)slot;
    if (owner == (Key)-1)
        owner = atomicCAS(slot, owner, key);
    return owner == (Key)-1 || owner == key;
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

/* An input of the calling block's layer. */
static inline __device__ const lp_labels *lp_view_labels(const lp_device_view &view,
                                                         uint32_t input) {
    return (const lp_labels *)lp_view_input(view, blockIdx.y, input);
}
