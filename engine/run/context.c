#include "engine/context.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine/device.h"
#include "engine/layer/simd.h"
#include "engine/os/host.h"
#include "engine/os/memory.h"

enum { MAX_THREADS = 1024, MAX_BATCH = 256 };
enum { DEFAULT_STREAMS = 3, DEFAULT_BATCH = 64 };

const char *lp_version(void) {
    return LP_VERSION;
}

void lp_free(void *text) {
    lp_aligned_free(text);
}

void lp_params_copy(void *ours, size_t our_size, const void *theirs) {
    memset(ours, 0, our_size);
    if (theirs)
        memcpy(ours, theirs, LP_MIN(our_size, *(const size_t *)theirs));
    *(size_t *)ours = our_size;
}

static lp_status settle(const char *name, uint32_t *value, uint32_t initial, uint32_t most,
                        lp_error *err) {
    if (*value > most)
        return lp_fail(err, LP_ERR_USAGE, "%s is %u; the limit is %u", name, *value, most);
    *value = *value ? *value : LP_MIN(initial, most);
    return LP_OK;
}

lp_status lp_context_create(const lp_context_params *params, lp_context **out, lp_error *err) {
    *out = NULL;
    lp_context_params own;
    lp_params_copy(&own, sizeof own, params);
    if ((unsigned)own.backend > LP_BACKEND_CUDA)
        return lp_fail(err, LP_ERR_USAGE, "there is no back end %d", own.backend);
    lp_host host = own.threads && own.memory ? (lp_host){0} : lp_host_allowance();
    LP_TRY(settle("the thread count", &own.threads, (uint32_t)ceil(host.cores), MAX_THREADS, err));
    LP_TRY(settle("the stream count", &own.streams, DEFAULT_STREAMS, LP_MAX_STREAMS, err));
    /* Small batches keep the results flowing, and large ones spare the host some launches. */
    uint32_t batch = lp_streams_get_cores(&own) ? DEFAULT_BATCH : 2 * DEFAULT_BATCH;
    LP_TRY(settle("the batch size", &own.batch, batch, MAX_BATCH, err));
    own.memory = own.memory ? own.memory : (uint64_t)host.memory / 2;

    lp_context *ctx = malloc(sizeof *ctx);
    lp_pool *pool = lp_pool_create((size_t)LP_MIN(own.memory, SIZE_MAX));
    lp_simd *simd = lp_simd_create(lp_simd_best());
    if (!ctx || !pool || !simd) {
        free(ctx);
        free(simd);
        lp_pool_destroy(pool);
        return lp_fail_memory(err);
    }
    *ctx = (lp_context){.params = own, .pool = pool, .simd = simd};
    *out = ctx;
    return LP_OK;
}

void lp_context_destroy(lp_context *ctx) {
    if (!ctx)
        return;
    if (ctx->device)
        lp_device_close(ctx->device);
    lp_pool_destroy(ctx->pool);
    free(ctx->simd);
    free(ctx);
}

lp_status lp_context_open_device(lp_context *ctx, lp_error *err) {
    lp_mutex_lock(&ctx->opening_lock);
    lp_device *device = ctx->device;
    lp_status status = device ? LP_OK : lp_device_open(&ctx->params, &device, err);
    if (status == LP_OK && !ctx->device)
        __atomic_store_n(&ctx->device, device, __ATOMIC_RELAXED);
    lp_mutex_unlock(&ctx->opening_lock);
    return status;
}

uint32_t lp_context_threads(const lp_context *ctx) {
    return ctx->params.threads;
}

void lp_context_set_threads(lp_context *ctx, uint32_t threads) {
    ctx->params.threads = LP_CLAMP(threads, 1, MAX_THREADS);
}

uint64_t lp_context_memory(const lp_context *ctx) {
    return ctx->params.memory;
}

lp_context lp_context_quiet(const lp_context *ctx) {
    lp_context quiet = {.params = ctx->params, .pool = ctx->pool, .simd = ctx->simd};
    quiet.params.on_warning = NULL;
    return quiet;
}

void lp_warn(lp_context *ctx, const char *format, ...) {
    if (!ctx->params.on_warning)
        return;
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    lp_mutex_lock(&ctx->warning_lock);
    ctx->params.on_warning(ctx->params.user, message);
    lp_mutex_unlock(&ctx->warning_lock);
}
