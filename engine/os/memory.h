/* Aligned memory. Windows cannot give it to free(), so it has a call of its own for that. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `alignment` is a power of two, from 16. NULL: out of memory. */
void *lp_aligned_alloc(size_t size, size_t alignment);
void lp_aligned_free(void *block);

/* From this size on, a block lies on huge pages where the system grants them. Each takes one page
 * fault, and is freed as quickly as a small one. */
enum { LP_SMALLEST_HUGE = 8 << 20 };

/* Whether this build asks for huge pages, and has lp_discard_pages(). */
bool lp_has_huge_pages(void);
/* Gives the system back the memory of whole pages within a block. Their contents are lost. */
void lp_discard_pages(void *first, size_t size);

size_t lp_page_size(void);
