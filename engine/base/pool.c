#include "engine/base/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/base/slab.h"
#include "engine/base/text.h"
#include "engine/os/host.h"
#include "engine/os/memory.h"

enum {
    SMALLEST_POOLED = 4096,
    SMALLEST_LARGE = 16 << 20,
    CLASS_COUNT = 2 * 8 * sizeof(size_t), /* two to each power of two */
    CLASS_REACH = 3, /* a request may take a spare block from this many classes */
    SHELF_COUNT = 32,
    SPARE_ALLOWANCE = 48 << 20,
    MOST_SLAB_BYTES = 1 << 30,
    ARENA_BYTES = LP_SMALLEST_HUGE,
    LARGEST_IN_ARENA = ARENA_BYTES / 4,
    BYTES_BEFORE_ARENAS = 4 << 20, /* a job that needs less would only wait for huge pages */
};

/* A reused or rounded-up block would hide overruns from AddressSanitizer. */
#ifdef LP_EXACT_BUFFERS
static const bool pooling = false;
#else
static const bool pooling = true;
#endif

/* Written over the start of a block while it is spare. */
typedef struct spare {
    struct spare *next;
} spare;

/* The blocks that one core gave back. They are likely still in its cache, and it seldom has to
 * wait for another core to reach them.
 *
 * The core's first new blocks are cut from its arena, one after another, so that they share huge
 * pages. No part of an arena is cut twice: a block that is dropped gives its pages back. */
typedef struct {
    lp_mutex lock;
    spare *_Atomic spares[CLASS_COUNT];
    uint8_t *_Atomic arena;
    size_t arena_used;
} shelf;

struct lp_pool {
    size_t limit;
    atomic_size_t used, spare_bytes;
    shelf shelves[SHELF_COUNT];
    lp_slabs slabs;
};

static size_t class_capacity(unsigned size_class) {
    return (size_t)(2 + size_class % 2) << (size_class / 2 - 1);
}

static unsigned class_of(size_t capacity) {
    unsigned size_class = 2 * (63 - (unsigned)__builtin_clzll(capacity));
    while (class_capacity(size_class) < capacity)
        size_class++;
    return size_class;
}

lp_pool *lp_pool_create(size_t limit) {
    lp_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->limit = limit;
    lp_slabs_start(&pool->slabs, LP_MIN(limit / 8, MOST_SLAB_BYTES));
    return pool;
}

static spare *take(lp_pool *pool, unsigned place, unsigned size_class) {
    shelf *from = &pool->shelves[place % SHELF_COUNT];
    if (!from->spares[size_class])
        return NULL;
    lp_mutex_lock(&from->lock);
    spare *block = from->spares[size_class];
    if (block) {
        from->spares[size_class] = block->next;
        pool->spare_bytes -= class_capacity(size_class);
    }
    lp_mutex_unlock(&from->lock);
    return block;
}

static bool is_in_arena(const lp_pool *pool, const spare *block) {
    for (const shelf *each = pool->shelves; each < pool->shelves + SHELF_COUNT; each++) {
        const uint8_t *arena = each->arena;
        if (arena && (uintptr_t)block - (uintptr_t)arena < ARENA_BYTES)
            return true;
    }
    return false;
}

static void drop(const lp_pool *pool, spare *block, unsigned size_class) {
    if (is_in_arena(pool, block))
        lp_discard_pages(block, class_capacity(size_class));
    else
        lp_aligned_free(block);
}

static void drop_spares(lp_pool *pool, size_t keep) {
    for (unsigned size_class = CLASS_COUNT; size_class-- > 0 && pool->spare_bytes > keep;)
        for (unsigned place = 0; place < SHELF_COUNT; place++)
            for (spare *block; pool->spare_bytes > keep && (block = take(pool, place, size_class));)
                drop(pool, block, size_class);
}

void lp_pool_destroy(lp_pool *pool) {
    if (!pool)
        return;
    /* Arenas go whole, since discarding their blocks would split the huge pages. */
    for (unsigned place = 0; place < SHELF_COUNT; place++)
        for (unsigned size_class = class_of(SMALLEST_POOLED); size_class < CLASS_COUNT;
             size_class++)
            for (spare *block; (block = take(pool, place, size_class));)
                if (!is_in_arena(pool, block))
                    lp_aligned_free(block);
    for (unsigned place = 0; place < SHELF_COUNT; place++)
        lp_aligned_free(pool->shelves[place].arena);
    lp_slabs_release(&pool->slabs);
    free(pool);
}

size_t lp_pool_limit(const lp_pool *pool) {
    return pool->limit;
}

size_t lp_pool_used(lp_pool *pool) {
    return pool->used;
}

bool lp_pool_has_plenty(lp_pool *pool, uint64_t bytes) {
    return !pool || pool->used + bytes < pool->limit / 4;
}

static bool count_as_used(const lp_buffer *buffer, size_t bytes) {
    lp_pool *pool = buffer->pool;
    size_t ceiling = pool->limit - pool->limit / 4 * buffer->headroom, used = pool->used;
    while (used <= ceiling && bytes <= ceiling - used)
        if (atomic_compare_exchange_weak(&pool->used, &used, used + bytes))
            return true;
    return false;
}

/* Looks on this core's shelf first. A larger block serves only while memory is plentiful. */
static bool reuse(lp_buffer *fresh) {
    lp_pool *pool = fresh->pool;
    unsigned own = lp_host_core(), least = class_of(fresh->capacity);
    bool plenty = lp_pool_has_plenty(pool, 2 * (uint64_t)fresh->capacity);
    for (unsigned place = own; place != own + SHELF_COUNT; place++)
        for (unsigned i = least; i < least + (plenty ? CLASS_REACH : 1); i++)
            if ((fresh->data = (uint8_t *)take(pool, place, i))) {
                pool->used += class_capacity(i) - fresh->capacity;
                fresh->capacity = class_capacity(i);
                return true;
            }
    return false;
}

/* When layers grow past a class, its blocks would lie idle beside those of the next. So a new large
 * block takes the place of a spare that it can also stand in for. An array that keeps growing has
 * left its spare twice as far behind. */
static void drop_outgrown(const lp_buffer *fresh) {
    lp_pool *pool = fresh->pool;
    unsigned own = class_of(fresh->capacity);
    unsigned reach = fresh->size >= SMALLEST_LARGE ? 2 * CLASS_REACH : CLASS_REACH;
    for (unsigned i = own - 1; fresh->capacity >= SMALLEST_LARGE && i > own - reach; i--)
        for (unsigned place = 0; place < SHELF_COUNT; place++) {
            spare *block = take(pool, place, i);
            if (block) {
                drop(pool, block, i);
                return;
            }
        }
}

/* A huge page is resident as a whole, used or not, so arenas need a limit far above their size. */
static bool cut_from_arena(lp_buffer *fresh) {
    lp_pool *pool = fresh->pool;
    if (!lp_has_huge_pages() || fresh->capacity > LARGEST_IN_ARENA ||
        fresh->capacity % lp_page_size() || pool->used + pool->spare_bytes < BYTES_BEFORE_ARENAS ||
        !lp_pool_has_plenty(pool, (uint64_t)SHELF_COUNT * ARENA_BYTES))
        return false;
    shelf *own = &pool->shelves[lp_host_core() % SHELF_COUNT];
    lp_mutex_lock(&own->lock);
    if (!own->arena)
        own->arena = lp_aligned_alloc(ARENA_BYTES, lp_page_size());
    if (own->arena && fresh->capacity <= ARENA_BYTES - own->arena_used) {
        fresh->data = own->arena + own->arena_used;
        own->arena_used += fresh->capacity;
    }
    lp_mutex_unlock(&own->lock);
    return fresh->data;
}

static bool is_pooled(const lp_buffer *buffer) {
    return pooling && buffer->pool && buffer->capacity >= SMALLEST_POOLED;
}

static bool cut_from_slab(lp_buffer *fresh) {
    if (!fresh->crosses_bus || !count_as_used(fresh, fresh->capacity))
        return false;
    if (!lp_slabs_cut(&fresh->pool->slabs, fresh))
        fresh->pool->used -= fresh->capacity;
    return fresh->slab;
}

lp_status lp_pool_draw(lp_buffer *fresh, lp_error *err) {
    lp_pool *pool = fresh->pool;
    fresh->capacity = LP_MAX(fresh->capacity, sizeof(spare));
    if (pool && cut_from_slab(fresh))
        return LP_OK;
    if (pooling)
        fresh->capacity = class_capacity(class_of(fresh->capacity));
    if (pool && !count_as_used(fresh, fresh->capacity))
        return lp_fail(err, LP_ERR_MEMORY, "this needs more than the memory limit of %s",
                       lp_mebibytes(pool->limit).text);
    if (is_pooled(fresh)) {
        if (reuse(fresh))
            return LP_OK;
        drop_outgrown(fresh);
        size_t used = pool->used;
        drop_spares(pool, LP_MIN(pool->limit - LP_MIN(used, pool->limit), SPARE_ALLOWANCE + used));
        if (cut_from_arena(fresh))
            return LP_OK;
    }
    fresh->data = lp_aligned_alloc(fresh->capacity, LP_POOL_ALIGNMENT);
    if (!fresh->data && pool)
        pool->used -= fresh->capacity;
    return fresh->data ? LP_OK : lp_fail_memory(err);
}

void lp_pool_return(const lp_buffer *buffer) {
    lp_pool *pool = buffer->pool;
    if (buffer->slab) {
        lp_slabs_take_back(&pool->slabs, buffer);
    } else if (is_pooled(buffer)) {
        shelf *own = &pool->shelves[lp_host_core() % SHELF_COUNT];
        unsigned size_class = class_of(buffer->capacity);
        spare *block = (spare *)buffer->data;
        lp_mutex_lock(&own->lock);
        block->next = own->spares[size_class];
        own->spares[size_class] = block;
        pool->spare_bytes += buffer->capacity;
        lp_mutex_unlock(&own->lock);
    } else {
        lp_aligned_free(buffer->data);
    }
    if (pool)
        pool->used -= buffer->capacity;
}
