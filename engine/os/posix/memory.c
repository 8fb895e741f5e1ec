#include "engine/os/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

/* With AddressSanitizer a block starts within its allocation, whose address is kept just before
 * it. So the tests catch a block that is given to the wrong one of free() and lp_aligned_free(). */
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

void *lp_aligned_alloc(size_t size, size_t alignment) {
    void *start;
    if (posix_memalign(&start, alignment, alignment + size) != 0)
        return NULL;
    void **block = (void **)((char *)start + alignment);
    block[-1] = start;
    ASAN_POISON_MEMORY_REGION(start, alignment);
    return block;
}

__attribute__((no_sanitize_address)) void lp_aligned_free(void *block) {
    free(block ? ((void **)block)[-1] : NULL);
}
#else
void *lp_aligned_alloc(size_t size, size_t alignment) {
    void *block;
    if (posix_memalign(&block, size >= LP_SMALLEST_HUGE ? HUGE_PAGE : alignment, size) != 0)
        return NULL;
#ifdef MADV_HUGEPAGE
    if (size >= LP_SMALLEST_HUGE)
        madvise(block, size, MADV_HUGEPAGE); /* a hint */
#endif
    return block;
}

void lp_aligned_free(void *block) {
    free(block);
}
#endif

#if defined MADV_HUGEPAGE && defined __linux__
bool lp_has_huge_pages(void) {
    return true;
}

void lp_discard_pages(void *first, size_t size) {
    madvise(first, size, MADV_DONTNEED);
}
#else
bool lp_has_huge_pages(void) {
    return false;
}

void lp_discard_pages(void *first, size_t size) {
    (void)first, (void)size;
}
#endif

size_t lp_page_size(void) {
    return (size_t)sysconf(_SC_PAGESIZE);
}
