#include "engine/run/claims.h"

#include <assert.h>

static uint32_t take_lowest(uint32_t *taken) {
    uint32_t index = (uint32_t)__builtin_ctz(~*taken);
    *taken |= 1U << index;
    return index;
}

/* A pass has a timeline only while it holds a stream, so there are enough of those too. */
uint32_t lp_claim_stream(lp_claims *self) {
    lp_device_sharing *shared = &self->ctx->sharing;
    lp_mutex_lock(&shared->lock);
    for (uint64_t turn = shared->claims++; turn >= shared->releases + self->ctx->params.streams;)
        lp_cond_wait(&shared->released, &shared->lock);
    uint32_t stream = take_lowest(&shared->taken_streams);
    if (self->stream_count++ == 0)
        self->timeline = take_lowest(&shared->taken_timelines);
    assert(LP_MAX(stream, self->timeline) < self->ctx->params.streams);
    lp_mutex_unlock(&shared->lock);
    return stream;
}

void lp_release_stream(lp_claims *self, uint32_t stream) {
    lp_device_sharing *shared = &self->ctx->sharing;
    lp_mutex_lock(&shared->lock);
    if (--self->stream_count == 0) {
        lp_device_add_times(self->ctx->device, self->timeline, self->times);
        shared->taken_timelines &= ~(1U << self->timeline);
    }
    shared->taken_streams &= ~(1U << stream);
    shared->releases++;
    lp_cond_broadcast(&shared->released);
    lp_mutex_unlock(&shared->lock);
}

bool lp_stream_is_awaited(const lp_claims *self) {
    lp_device_sharing *shared = &self->ctx->sharing;
    lp_mutex_lock(&shared->lock);
    bool is_awaited = shared->claims > shared->releases + self->ctx->params.streams;
    lp_mutex_unlock(&shared->lock);
    return is_awaited;
}
