/* Aligned memory. Windows cannot give it to free(), so it has a call of its own for that. */
#pragma once

#include <stddef.h>

/* `alignment` is a power of two, from 16. NULL: out of memory. */
void *lp_aligned_alloc(size_t size, size_t alignment);
void lp_aligned_free(void *block);

size_t lp_page_size(void);
