/* The runs of a context share its GPU stream by stream. A run claims a stream for as long as it has
 * a batch there, and claims are granted in the order in which they were made. */
#pragma once

#include "engine/context.h"
#include "engine/device.h"

/* What one pass holds. Set the first two members. Any of the pass's threads may use it. */
typedef struct {
    lp_context *ctx;
    lp_device_times *times; /* the device's times for the pass's batches are added here */
    uint32_t stream_count;
    uint32_t timeline; /* its own, while it holds a stream */
} lp_claims;

/* Waits for a free stream, and gives its index. */
uint32_t lp_claim_stream(lp_claims *self);

/* No batch is under way on it. */
void lp_release_stream(lp_claims *self, uint32_t stream);

/* Whether a claim is waiting. A stream's holder must then release it before it submits more. */
bool lp_stream_is_awaited(const lp_claims *self);
