/* An emulation, on the CPU, of the part of the CUDA runtime that layerpipe uses. It lets tests run
 * kernels under the sanitizers, and inject faults. It says nothing about speed or about races.
 *
 * As on a GPU, queued work is not done until it is waited for, and fresh memory is not zero.
 * LP_EMULATED_GPU, read when the driver is loaded, names a fault:
 *   no-driver, no-module, old-driver, no-card, old-card, no-image
 *   watchdog        the card, which has one multiprocessor, drives a display
 *   memory=BYTES    the card's memory
 *   pinned=BYTES    how much host memory can be pinned
 *   refuse=N        the Nth allocation on the card is refused
 *   fail-after=N    the Nth launch or copy faults, and every later call fails */
#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>

#include "kernel_language.h"

#define CUDART_VERSION 13000

/* The driver is emulated too. */
#define lp_library_function emulated_library_function

enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorMemoryAllocation = 2,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorInsufficientDriver = 35,
    cudaErrorNoDevice = 100,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorUnsupportedPtxVersion = 222,
    cudaErrorNotReady = 600,
    cudaErrorIllegalAddress = 700,
    cudaErrorUnknown = 999,
};

enum cudaMemcpyKind { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
enum cudaDeviceAttr {
    cudaDevAttrComputeCapabilityMajor,
    cudaDevAttrComputeCapabilityMinor,
    cudaDevAttrKernelExecTimeout,
    cudaDevAttrMultiProcessorCount
};
enum { cudaEventDefault = 0, cudaEventBlockingSync = 1 };
enum { cudaStreamNonBlocking = 1, cudaHostAllocMapped = 2, cudaHostRegisterDefault = 0 };

struct cudaDeviceProp {
    char name[256];
};

struct cudaFuncAttributes {};

using cudaStream_t = struct emulated_stream *;
using cudaEvent_t = struct emulated_event *;

const char *cudaGetErrorString(cudaError_t error);
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
cudaError_t cudaDriverGetVersion(int *version);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int device);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int device);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *kernel);

cudaError_t cudaMemGetInfo(size_t *free, size_t *total);
cudaError_t cudaMalloc(void **memory, size_t size);
cudaError_t cudaFree(void *memory);
cudaError_t cudaHostAlloc(void **memory, size_t size, unsigned flags);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaHostRegister(void *memory, size_t size, unsigned flags);
cudaError_t cudaHostUnregister(void *memory);
cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind kind,
                            cudaStream_t stream);
cudaError_t cudaMemsetAsync(void *to, int byte, size_t size, cudaStream_t stream);

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream);
cudaError_t cudaEventQuery(cudaEvent_t event);
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t begin, cudaEvent_t end);
cudaError_t cudaEventDestroy(cudaEvent_t event);

cudaError_t emulated_queue(cudaStream_t stream, std::function<void()> step);
cudaError_t emulated_launch(cudaStream_t stream, dim3 grid, dim3 block,
                            const std::function<void()> &thread);

template <typename... Params, size_t... index>
std::function<void()> emulated_call(void (*kernel)(Params...), void **arguments,
                                    std::index_sequence<index...>) {
    std::tuple<Params...> copies(*static_cast<Params *>(arguments[index])...);
    return [kernel, copies] { std::apply(kernel, copies); };
}

template <typename... Params>
std::function<void()> emulated_call(void (*kernel)(Params...), void **arguments) {
    return emulated_call(kernel, arguments, std::index_sequence_for<Params...>());
}

template <typename Kernel>
cudaError_t cudaLaunchKernel(const Kernel *kernel, dim3 grid, dim3 block, void **arguments, size_t,
                             cudaStream_t stream) {
    return emulated_launch(stream, grid, block, emulated_call(kernel, arguments));
}
