#include "engine/cuda/arena.cuh"

#include <stdlib.h>

enum { ALIGNMENT = 256, HOST_CHUNK = 256 << 10, DEVICE_CHUNK = 32 << 20 };

/* Memory checkers see an overrun only if each allocation is a chunk of its own. */
#ifdef LP_EXACT_BUFFERS
static const bool exact = true;
#else
static const bool exact = false;
#endif

static size_t padded(size_t size) {
    return exact ? LP_MAX(size, 1) : (LP_MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

void *lp_arena_cut(lp_arena *arena, size_t size) {
    size = padded(size);
    lp_chunk *best = NULL;
    for (lp_chunk *chunk = arena->chunks; chunk; chunk = chunk->next) {
        size_t room = chunk->size - chunk->used;
        if ((exact ? size == room : size <= room) && (!best || room < best->size - best->used))
            best = chunk;
    }
    if (!best)
        return NULL;
    best->last_stage = best->used ? LP_MAX(best->last_stage, arena->stage) : arena->stage;
    best->used += size;
    return best->data + best->used - size;
}

/* Some systems, such as WSL2, pin little memory, and the layers' slabs may have taken it all. */
static lp_status allocate(lp_arena *arena, size_t size, void **data, lp_error *err) {
    if (arena->memory == LP_DEVICE_MEMORY)
        return lp_cuda_check(cudaMalloc(data, size), "allocating memory", err);
    if (arena->memory == LP_PINNED_MEMORY &&
        cudaHostAlloc(data, size, cudaHostAllocMapped) == cudaSuccess)
        return LP_OK;
    arena->memory = LP_PAGEABLE_MEMORY;
    *data = malloc(size);
    return *data ? LP_OK : lp_fail_memory(err);
}

lp_status lp_arena_grow(lp_arena *arena, size_t size, size_t limit, lp_error *err) {
    size_t least = padded(size), room = limit - LP_MIN(limit, arena->size);
    if (least > room)
        return lp_fail(err, LP_ERR_MEMORY,
                       "the work needs more than the %zu MB that the GPU has free for it",
                       limit >> 20);
    /* Room to spare, since the next batch is often a little larger. */
    size_t usual = arena->memory == LP_DEVICE_MEMORY ? DEVICE_CHUNK : HOST_CHUNK;
    size_t roomy = LP_MAX(padded(least + least / 4), usual);
    size = roomy > room / 2 || exact ? least : roomy;

    lp_chunk *chunk = (lp_chunk *)malloc(sizeof *chunk);
    if (!chunk)
        return lp_fail_memory(err);
    void *data = NULL;
    lp_status status = allocate(arena, size, &data, err);
    cudaGetLastError(); /* the batch may go on, and CUB would take a refusal for its own failure */
    if (status != LP_OK) {
        free(chunk);
        return status;
    }
    *chunk = {arena->chunks, (uint8_t *)data, size, 0, 0, arena->memory};
    arena->chunks = chunk;
    arena->size += size;
    return LP_OK;
}

void lp_arena_keep(lp_arena *arena, const void *data, uint32_t stage) {
    for (lp_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        if ((uintptr_t)data - (uintptr_t)chunk->data < chunk->size)
            chunk->last_stage = LP_MAX(chunk->last_stage, stage);
}

void lp_arena_next_stage(lp_arena *arena) {
    arena->stage++;
    for (lp_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        if (chunk->last_stage < arena->stage)
            chunk->used = 0;
}

void lp_arena_drop_unused(lp_arena *arena) {
    for (lp_chunk **link = &arena->chunks; *link;) {
        lp_chunk *chunk = *link;
        if (chunk->used) {
            link = &chunk->next;
            continue;
        }
        *link = chunk->next;
        arena->size -= chunk->size;
        if (chunk->memory == LP_PAGEABLE_MEMORY)
            free(chunk->data);
        else
            (void)(chunk->memory == LP_PINNED_MEMORY ? cudaFreeHost : cudaFree)(chunk->data);
        free(chunk);
    }
}

static void empty(lp_arena *arena) {
    arena->stage = 0;
    for (lp_chunk *chunk = arena->chunks; chunk; chunk = chunk->next)
        chunk->used = 0;
}

void lp_arena_reset(lp_arena *arena) {
    empty(arena);
    if (exact)
        lp_arena_drop_unused(arena);
}

void lp_arena_release(lp_arena *arena) {
    empty(arena);
    lp_arena_drop_unused(arena);
}
