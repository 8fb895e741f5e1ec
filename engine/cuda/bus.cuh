/* Copies between the device and the host's buffers, with no copy on the host. */
#pragma once

#include "engine/base/slab.h"
#include "engine/cuda/timeline.cuh"

/* The slabs that have been pinned. */
struct lp_bus {
    lp_mutex lock;
    lp_slab *pinned;
};

/* Queues a copy of each of `count` values (host table, device data) from or to its buffer, which
 * has its size. The direction is LP_UPLOADING or LP_DOWNLOADING. */
lp_status lp_bus_copy(lp_lane *lane, lp_activity direction, const lp_buffer *buffers,
                      const lp_bytes *values, size_t count, lp_error *err);

void lp_bus_unpin(lp_bus *bus);
