/* Limits and small macros, in the subset common to C17 and CUDA C++. */
#pragma once

#include "layerpipe.h"

#ifdef __CUDACC__
#define LP_HOST_DEVICE __host__ __device__
#else
#define LP_HOST_DEVICE
#endif

/* Logic that both back ends run. */
#define LP_SHARED static inline LP_HOST_DEVICE

/* For code that is only fast once it is part of its caller's loop, or knows an argument's value. */
#define LP_INLINE static inline __attribute__((always_inline))

#ifdef __cplusplus
#define LP_BEGIN_C extern "C" {
#define LP_END_C }
#else
#define LP_BEGIN_C
#define LP_END_C
#endif

#define LP_PRINTF(text, first) __attribute__((format(printf, text, first)))
#define LP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LP_CLAMP(value, low, high) LP_MIN(LP_MAX(value, low), high)

enum {
    LP_MAX_SIDE = 32768,
    LP_MAX_LAYERS = 200000,
    LP_MAX_NODES = 1024,
    LP_MAX_OFFSET = 256,
    LP_MAX_JOB_BYTES = 1 << 20,
};
