#include "engine/os/memory.h"

#include <malloc.h>
#include <windows.h>

void *lp_aligned_alloc(size_t size, size_t alignment) {
    return _aligned_malloc(size, alignment);
}

void lp_aligned_free(void *block) {
    _aligned_free(block);
}

bool lp_has_huge_pages(void) {
    return false;
}

void lp_discard_pages(void *first, size_t size) {
    (void)first, (void)size;
}

size_t lp_page_size(void) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return system.dwPageSize;
}
