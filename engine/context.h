#pragma once

#include "engine/base/file.h"

LP_BEGIN_C

typedef struct lp_device lp_device;

/* What the runs of a context share of its GPU. See engine/run/claims.h and forecast.h. */
typedef struct {
    lp_mutex lock; /* guards the rest */
    lp_cond released;
    uint64_t claims, releases;               /* of streams, so far */
    uint32_t taken_streams, taken_timelines; /* a bit for each */
    double missed;                           /* seconds that an open GPU would have spared */
} lp_device_sharing;

struct lp_context {
    lp_context_params params; /* with the defaults filled in */
    lp_pool *pool;
    struct lp_simd *simd; /* engine/layer/simd.h */
    lp_mutex warning_lock;
    lp_open_files open_files;
    lp_mutex opening_lock;
    lp_device *device; /* the GPU: opened on first need, then kept warm */
    lp_device_sharing sharing;
};

/* One that shares the memory and tables of `ctx`, has no GPU, and drops its warnings. */
lp_context lp_context_quiet(const lp_context *ctx);

/* Any thread. Sets `device`, unless it is set. A failure is not remembered, since the driver may be
 * loaded later. */
lp_status lp_context_open_device(lp_context *ctx, lp_error *err);

/* Whether a heavy pass is likely to run on the GPU. */
static inline bool lp_context_expects_device(const lp_context *ctx) {
    return ctx->params.backend == LP_BACKEND_CUDA ||
           __atomic_load_n(&ctx->device, __ATOMIC_RELAXED);
}

void lp_warn(lp_context *ctx, const char *format, ...) LP_PRINTF(2, 3);

/* Copies a caller's parameter struct, which may be NULL, older or newer, into ours. */
void lp_params_copy(void *ours, size_t our_size, const void *theirs);

LP_END_C
