/* What tests can learn from the emulated GPU. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    size_t held; /* bytes, streams and events that have not been given back */
    size_t device_peak, pinned_peak, allocations;
    size_t unpinned_bytes;          /* copied from or to host memory that was not pinned */
    size_t spins;                   /* waits in which CUDA would have kept a core busy */
    size_t launches, widest_launch; /* the latter in threads */
    bool touched;                   /* the calling thread has made CUDA calls */
} emulated_gpu_facts;

#ifdef __cplusplus
extern "C" {
#endif

emulated_gpu_facts emulated_gpu_probe(void);

#ifdef __cplusplus
}
#endif
