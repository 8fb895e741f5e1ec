/* Memory for a batch, cut from a few large chunks that are kept from one batch to the next.
 *
 * A batch runs one stage after another. A chunk is used again once the last stage that reads
 * anything in it has been queued: a stream runs its work in order, so nothing need be waited for.
 */
#pragma once

#include "engine/cuda/work.cuh"

/* Kernels can reach pinned memory on the host, but not pageable memory. */
enum lp_memory_kind { LP_DEVICE_MEMORY, LP_PINNED_MEMORY, LP_PAGEABLE_MEMORY };

struct lp_chunk {
    lp_chunk *next;
    uint8_t *data;
    size_t size, used;
    uint32_t last_stage;
    lp_memory_kind memory;
};

struct lp_arena {
    lp_memory_kind memory; /* of its next chunk: pageable for good, once pinning is refused */
    lp_chunk *chunks;
    size_t size;
    uint32_t stage;
};

/* Cuts memory that lasts for this stage from the chunks at hand. NULL if none has room. */
void *lp_arena_cut(lp_arena *arena, size_t size);

/* Adds a chunk with room for `size` bytes, keeping the arena within `limit`. */
lp_status lp_arena_grow(lp_arena *arena, size_t size, size_t limit, lp_error *err);

/* Makes the memory at `data` last until `stage`. */
void lp_arena_keep(lp_arena *arena, const void *data, uint32_t stage);

void lp_arena_next_stage(lp_arena *arena);

/* Each of these needs the stream to be idle. */
void lp_arena_reset(lp_arena *arena);
void lp_arena_drop_unused(lp_arena *arena);
void lp_arena_release(lp_arena *arena);
