/* Growable byte buffers, drawn from a pool that counts them against the memory limit and keeps
 * freed blocks warm. All memory that grows with a layer's content belongs in one. */
#pragma once

#include <string.h>

#include "engine/base/error.h"

LP_BEGIN_C

typedef struct lp_pool lp_pool;
typedef struct lp_slab lp_slab;

/* Bytes that someone else owns. */
typedef struct {
    const void *data;
    size_t size;
} lp_bytes;

/* How much of the limit a buffer leaves to more pressing work, in quarters. Work that leaves any
 * must be able to wait and be tried again. */
typedef enum { LP_HEADROOM_NONE, LP_HEADROOM_QUARTER, LP_HEADROOM_HALF } lp_headroom;

/* Start as {.pool = pool}; with no pool, the memory is uncounted, and `data` may be handed to a
 * caller of the library, for lp_free(). All text that is returned must come from a buffer. */
typedef struct {
    uint8_t *data; /* aligned to 64 bytes, and not cleared */
    size_t size, capacity;
    lp_pool *pool;
    lp_headroom headroom;
    bool crosses_bus; /* to or from the GPU, so it is cut from a slab if one has room */
    lp_slab *slab;
} lp_buffer;

lp_pool *lp_pool_create(size_t limit); /* NULL: out of memory */
void lp_pool_destroy(lp_pool *pool);
size_t lp_pool_limit(const lp_pool *pool);
size_t lp_pool_used(lp_pool *pool);
/* Whether taking so many bytes more would leave three quarters of the limit free, so that they can
 * be spent merely to save time. Always true without a pool. */
bool lp_pool_has_plenty(lp_pool *pool, uint64_t bytes);

/* Sizes are asked for in 64 bits, since they may come from a file, and size_t may have only 32. No
 * buffer is larger than this, which leaves room for the pool's own sums. */
#define LP_LARGEST_BUFFER ((uint64_t)SIZE_MAX / 4 + 1)

lp_status lp_buffer_grow(lp_buffer *buffer, uint64_t capacity, lp_error *err);

/* Makes room for `more` bytes after the first `size`, which are kept. `data` may move. */
static inline lp_status lp_buffer_reserve(lp_buffer *buffer, uint64_t more, lp_error *err) {
    if (buffer->data && more <= buffer->capacity - buffer->size)
        return LP_OK;
    return lp_buffer_grow(buffer, more > LP_LARGEST_BUFFER ? more : buffer->size + more, err);
}

/* Sets the size. Bytes up to the old size are kept; new ones are not cleared. */
lp_status lp_buffer_resize(lp_buffer *buffer, uint64_t size, lp_error *err);
lp_status lp_buffer_append(lp_buffer *buffer, const void *data, size_t size, lp_error *err);

/* Gives the memory back, and leaves the buffer empty and usable. */
void lp_buffer_release(lp_buffer *buffer);

/* An empty buffer that is drawn as `other` is. */
static inline lp_buffer lp_buffer_like(const lp_buffer *other) {
    lp_buffer empty = {NULL, 0, 0, other->pool, other->headroom, false, NULL};
    return empty;
}

/* For each of an array of them: start it empty, or release it. */
void lp_buffers_start(lp_buffer *buffers, size_t count, lp_pool *pool);
void lp_buffers_release(lp_buffer *buffers, size_t count);

static inline lp_bytes lp_buffer_bytes(const lp_buffer *buffer) {
    lp_bytes bytes = {buffer->data, buffer->size};
    return bytes;
}

/* A buffer that holds items of one type. `items` is `buffer.data` under that type, and so moves
 * when the array grows. It is started and released through `buffer`:
 *
 *     LP_ARRAY(lp_region) regions = {.buffer.pool = pool};
 *     LP_TRY(LP_ARRAY_PUSH(&regions, &region, err));
 *     for (size_t i = 0; i < LP_ARRAY_COUNT(&regions); i++)
 *         pixels += regions.items[i].pixels;
 */
#define LP_ARRAY(type)                                                                             \
    union {                                                                                        \
        lp_buffer buffer;                                                                          \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
    }

#define LP_ARRAY_COUNT(array) ((array)->buffer.size / sizeof *(array)->items)
#define LP_ARRAY_RESIZE(array, count, err)                                                         \
    lp_buffer_resize(&(array)->buffer, sizeof *(array)->items *(uint64_t)(count), err)
/* The choice makes the compiler compare the two pointers' types. */
#define LP_ARRAY_PUSH(array, item, err)                                                            \
    lp_buffer_append(&(array)->buffer, true ? (item) : (array)->items, sizeof *(array)->items, err)

/* For a buffer that serves many types in turn, as scratch does: resizes it to `count` items, and
 * sets the typed pointer whose address is `items`. It evaluates `buffer` twice. */
#define LP_ARRAY_IN(buffer, count, items, err)                                                     \
    (lp_buffer_resize(buffer, sizeof **(items) * (uint64_t)(count), err)                           \
         ?: (*(items) = (void *)(buffer)->data, LP_OK))

LP_END_C
