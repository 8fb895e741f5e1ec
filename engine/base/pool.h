/* Within buffers: the pool's blocks. */
#pragma once

#include "engine/base/buffer.h"

enum { LP_POOL_ALIGNMENT = 64 };

/* Gives `fresh`, whose `pool` may be NULL, a block of at least its `capacity`. */
lp_status lp_pool_draw(lp_buffer *fresh, lp_error *err);
void lp_pool_return(const lp_buffer *buffer);
