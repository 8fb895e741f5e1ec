/* Slabs: the pool's memory for layers that cross the bus. The GPU pins a slab when it first meets
 * it, and then copies straight from and to the buffers in it.
 *
 * Blocks are cut from a slab one after another, and it starts afresh once all are back. Layers
 * come and go in order, so the slabs take turns as a ring, and pinning, which is slow, soon ends.
 */
#pragma once

#include "engine/base/buffer.h"
#include "engine/os/thread.h"

LP_BEGIN_C

struct lp_slab {
    lp_slab *next;
    uint8_t *data;
    size_t size, used;
    uint32_t blocks;

    /* The GPU's own. */
    bool pinning_tried;
    lp_slab *next_pinned;
};

/* Slabs last until lp_slabs_release(), and are at most `room` bytes more. */
typedef struct {
    lp_mutex lock;
    lp_slab *first;
    size_t room, usual_size;
} lp_slabs;

void lp_slabs_start(lp_slabs *slabs, size_t room);

/* Gives `fresh` a block of its `capacity`. False if there is no room. */
bool lp_slabs_cut(lp_slabs *slabs, lp_buffer *fresh);
void lp_slabs_take_back(lp_slabs *slabs, const lp_buffer *buffer);
void lp_slabs_release(lp_slabs *slabs);

LP_END_C
