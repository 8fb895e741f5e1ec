#include "engine/base/slab.h"

#include <stdlib.h>

#include "engine/base/pool.h"
#include "engine/os/memory.h"

/* Lets AddressSanitizer see a block's ends. */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(data, size)
#define ASAN_UNPOISON_MEMORY_REGION(data, size)
#endif

/* However little the room, it takes several slabs for some to drain while others fill. */
enum { SLAB_BYTES = 16 << 20, FEWEST_SLABS = 8 };

/* Memory is pinned by the page, so a slab shares none. */
void lp_slabs_start(lp_slabs *slabs, size_t room) {
    size_t pages = LP_MAX(LP_MIN(room / FEWEST_SLABS, SLAB_BYTES) / lp_page_size(), 1);
    *slabs = (lp_slabs){.room = room, .usual_size = pages * lp_page_size()};
}

static lp_slab *make_slab(lp_slabs *slabs, size_t least) {
    size_t size = (least + slabs->usual_size - 1) / slabs->usual_size * slabs->usual_size;
    lp_slab *slab = size <= slabs->room ? malloc(sizeof *slab) : NULL;
    uint8_t *data = slab ? lp_aligned_alloc(size, lp_page_size()) : NULL;
    if (!data) {
        free(slab);
        return NULL;
    }
    ASAN_POISON_MEMORY_REGION(data, size);
    slabs->room -= size;
    *slab = (lp_slab){.data = data, .size = size};
    return slab;
}

bool lp_slabs_cut(lp_slabs *slabs, lp_buffer *fresh) {
    size_t size = (fresh->capacity / LP_POOL_ALIGNMENT + 1) * LP_POOL_ALIGNMENT;
    lp_mutex_lock(&slabs->lock);
    lp_slab **link = &slabs->first;
    while (*link && size > (*link)->size - (*link)->used)
        link = &(*link)->next;
    if (!*link)
        *link = make_slab(slabs, size);
    lp_slab *slab = fresh->slab = *link;
    if (slab) {
        fresh->data = slab->data + slab->used;
        slab->used += size;
        slab->blocks++;
        ASAN_UNPOISON_MEMORY_REGION(fresh->data, fresh->capacity);
    }
    lp_mutex_unlock(&slabs->lock);
    return slab;
}

void lp_slabs_take_back(lp_slabs *slabs, const lp_buffer *buffer) {
    ASAN_POISON_MEMORY_REGION(buffer->data, buffer->capacity);
    lp_mutex_lock(&slabs->lock);
    if (--buffer->slab->blocks == 0)
        buffer->slab->used = 0;
    lp_mutex_unlock(&slabs->lock);
}

void lp_slabs_release(lp_slabs *slabs) {
    for (lp_slab *slab; (slab = slabs->first); free(slab)) {
        slabs->first = slab->next;
        lp_aligned_free(slab->data);
    }
}
