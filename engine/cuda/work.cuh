/* What a kernel's `cuda` entry works with. It is called on the host, once for a batch of
 * consecutive layers, and queues launches that fill a result for each:
 *
 *     extern "C" lp_status lp_example_cuda(lp_device_work *work)
 *
 * Memory from these calls needs no release. Pointers lead to the device unless they say "host". */
#pragma once

#include <cuda_runtime.h>

#include "engine/kernel.h"

/* The batch as the device sees it. Pass it to kernels by value. */
struct lp_device_view {
    const void *args;
    const lp_bytes *in; /* in_count for each layer of the batch */
    uint32_t in_count;
    uint32_t first_layer, count;
    uint32_t width, height;
};

struct lp_lane;

struct lp_device_work {
    lp_device_view view;
    const lp_stack *stack; /* host */
    const void *args;      /* host */
    const lp_bytes *in; /* host copy of view.in: it gives the sizes, but `data` is the device's */
    lp_bytes *out;      /* host: lp_device_results() fills it, or copy inputs to forward them */
    lp_error *err;
    lp_lane *lane;
};

/* An input of the batch's layer `index`, which is the stack's layer first_layer + index. */
static inline __device__ const void *lp_view_input(const lp_device_view &view, uint32_t index,
                                                   uint32_t input) {
    return view.in[(size_t)index * view.in_count + input].data;
}

static inline __device__ const lp_layer *lp_view_layer(const lp_device_view &view, uint32_t index,
                                                       uint32_t input) {
    return (const lp_layer *)lp_view_input(view, index, input);
}

/* ---- Memory. It is aligned to 16 bytes or more, and not cleared. ---- */

lp_status lp_device_bytes(lp_device_work *work, size_t size, void **out);
lp_status lp_device_host_bytes(lp_device_work *work, size_t size, void **out);

/* An array that lasts until the entry's launches have run. */
template <typename T> lp_status lp_device_array(lp_device_work *work, size_t count, T **out) {
    return lp_device_bytes(work, sizeof(T) * count, (void **)out);
}

/* Likewise on the host, for small tables. */
template <typename T> lp_status lp_device_host_array(lp_device_work *work, size_t count, T **out) {
    return lp_device_host_bytes(work, sizeof(T) * count, (void **)out);
}

/* How many bytes of temporaries an entry should keep within, if it can choose. */
size_t lp_device_budget(const lp_device_work *work);

/* Allocates one block for `count` values (host) whose sizes are set, and sets their `data`. */
lp_status lp_device_place(lp_device_work *work, lp_bytes *values, size_t count);

/* Allocates the results, given the exact bytes of each layer's (host), and gives a table of them.
 * Kernels must write every byte, padding included. */
lp_status lp_device_results(lp_device_work *work, const size_t *sizes, void *const **table);

/* Zeroes the results, for kernels that add to them. */
lp_status lp_device_clear_results(lp_device_work *work);

lp_status lp_device_fill(lp_device_work *work, void *to, uint8_t byte, size_t size);

/* Copies a small table from the host, which may change it as soon as this returns. */
lp_status lp_device_send(lp_device_work *work, const void *host, size_t size, const void **out);

/* Sets the arguments and the `each` inputs of every layer, on the host and in the view. It copies
 * both, so an entry that takes several passes may give its own results. */
lp_status lp_device_set_inputs(lp_device_work *work, lp_bytes args, const lp_bytes *in,
                               uint32_t each);

/* Waits for the launches so far, and gives `count` words (host), `stride` words apart at `from`. */
lp_status lp_device_read(lp_device_work *work, const uint32_t *from, size_t count, size_t stride,
                         const uint32_t **host);

/* ---- Scans and sorts ---- */

/* Replaces each of `count` values by the sum of those before it, modulo 2^32, and puts the sum of
 * all in values[count]. */
lp_status lp_device_scan(lp_device_work *work, uint32_t *values, size_t count);

/* Scans `each` values for every layer of the batch as one array, and waits. Layer i's sum is
 * (*starts)[i + 1] - (*starts)[i], on the host. */
lp_status lp_device_scan_layers(lp_device_work *work, uint32_t *values, size_t each,
                                const uint32_t **starts);

/* Sorts `count` pairs by the low `key_bits` of their keys. The arrays may move; `*values` has room
 * for one more, before and after. */
lp_status lp_device_sort(lp_device_work *work, uint64_t **keys, uint32_t **values, size_t count,
                         int key_bits);

/* ---- Launches ---- */

enum { LP_WARP = 32, LP_BLOCK = 128 };

static inline __device__ size_t lp_thread_index(void) {
    return (size_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static inline __device__ size_t lp_thread_count(void) {
    return (size_t)gridDim.x * blockDim.x;
}

static inline uint32_t lp_block_count(size_t threads) {
    return (uint32_t)((threads + LP_BLOCK - 1) / LP_BLOCK);
}

/* On a card that drives a display, a watchdog ends any launch that lasts a few seconds. So a kernel
 * whose items, such as rows or tiles, cost more with a parameter is launched for this many at a
 * time, and lasts about as long as its slowest. Memory allows `at_once` to be under way. */
size_t lp_device_items_per_launch(const lp_device_work *work, size_t at_once, size_t threads_each);

cudaStream_t lp_device_stream(const lp_device_work *work);

/* Turns a CUDA result into a status. `doing` completes "the GPU failed while ...". */
lp_status lp_cuda_check(cudaError_t result, const char *doing, lp_error *err);

/* Keeps a launch's arguments out of type deduction, so that they convert as in a plain call. */
template <typename T> struct lp_argument { typedef T type; };

template <typename... Params>
lp_status lp_launch(lp_device_work *work, const char *doing, void (*kernel)(Params...), dim3 grid,
                    dim3 block, typename lp_argument<Params>::type... params) {
    if (!grid.x || !grid.y || !grid.z)
        return LP_OK;
    void *list[] = {&params...};
    /* CUDA 12.0 declares `const T *`, from which a function's type cannot be deduced. */
    return lp_cuda_check(
        cudaLaunchKernel<void(Params...)>(kernel, grid, block, list, 0, lp_device_stream(work)),
        doing, work->err);
}

/* Launches a grid, or returns from the calling function. An empty grid is allowed. */
#define LP_LAUNCH_GRID(work, kernel, grid, block, ...)                                             \
    LP_TRY(lp_launch(work, "starting " #kernel, kernel, grid, block, __VA_ARGS__))

/* A grid of LP_BLOCK-sized blocks with at least `threads` threads for each layer of the batch.
 * blockIdx.y is the layer's index, and lp_thread_index() counts within the layer. */
#define LP_LAUNCH_LAYERS(work, kernel, threads, ...)                                               \
    LP_LAUNCH_GRID(work, kernel, dim3(lp_block_count(threads), (work)->view.count), LP_BLOCK,      \
                   __VA_ARGS__)

/* At least `threads` threads in all: the kernel checks lp_thread_index() itself. */
#define LP_LAUNCH(work, kernel, threads, ...)                                                      \
    LP_LAUNCH_GRID(work, kernel, lp_block_count(threads), LP_BLOCK, __VA_ARGS__)
