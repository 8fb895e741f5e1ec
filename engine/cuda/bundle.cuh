/* A batch's small results come down together. Each copy costs some microseconds however small it
 * is, and a check has a dozen short lists for every layer. */
#pragma once

#include "engine/cuda/work.cuh"

/* Up to this size, copying a result once more on the host is the quicker way. */
enum { LP_MOST_BUNDLED_BYTES = 32 << 10 };

struct lp_bundle_item {
    lp_bytes value; /* on the device */
    size_t offset;  /* in the bundle */
    uint8_t *to;    /* on the host */
};

struct lp_bundle {
    lp_bundle_item *items; /* host */
    uint32_t count;
    size_t size;
    uint8_t *on_device, *on_host;
};

/* Makes room for `most` items. */
lp_status lp_bundle_start(lp_device_work *work, size_t most, lp_bundle *bundle);
void lp_bundle_add(lp_bundle *bundle, lp_bytes value, uint8_t *to);

/* Queues the kernel that gathers the items, and then the copy that brings them down. */
lp_status lp_bundle_send(lp_device_work *work, lp_bundle *bundle);

/* Once that copy is over, puts each item in its place. */
void lp_bundle_unpack(const lp_bundle *bundle);
