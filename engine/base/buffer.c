#include "engine/base/buffer.h"

#include <string.h>

#include "engine/base/pool.h"

lp_status lp_buffer_grow(lp_buffer *buffer, uint64_t capacity, lp_error *err) {
    if (capacity > LP_LARGEST_BUFFER)
        return lp_fail_memory(err);
    lp_buffer fresh = lp_buffer_like(buffer);
    fresh.crosses_bus = buffer->crosses_bus;
    fresh.size = buffer->size;
    fresh.capacity = (size_t)LP_CLAMP(buffer->size + buffer->size / 2, capacity, LP_LARGEST_BUFFER);
    LP_TRY(lp_pool_draw(&fresh, err));
    if (buffer->data)
        memcpy(fresh.data, buffer->data, buffer->size);
    lp_buffer_release(buffer);
    *buffer = fresh;
    return LP_OK;
}

lp_status lp_buffer_resize(lp_buffer *buffer, uint64_t size, lp_error *err) {
    LP_TRY(lp_buffer_reserve(buffer, size - LP_MIN(size, buffer->size), err));
    buffer->size = (size_t)size;
    return LP_OK;
}

lp_status lp_buffer_append(lp_buffer *buffer, const void *data, size_t size, lp_error *err) {
    LP_TRY(lp_buffer_reserve(buffer, size, err));
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return LP_OK;
}

void lp_buffer_release(lp_buffer *buffer) {
    if (buffer->data)
        lp_pool_return(buffer);
    *buffer = lp_buffer_like(buffer);
}

void lp_buffers_start(lp_buffer *buffers, size_t count, lp_pool *pool) {
    for (size_t i = 0; i < count; i++)
        buffers[i] = (lp_buffer){.pool = pool};
}

void lp_buffers_release(lp_buffer *buffers, size_t count) {
    for (size_t i = 0; i < count; i++)
        lp_buffer_release(&buffers[i]);
}
