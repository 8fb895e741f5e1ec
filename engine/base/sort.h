/* Sorting with the same result on every system. */
#pragma once

#include <stddef.h>

typedef int lp_comparison(const void *a, const void *b);

/* As qsort(), but equal items keep their order, which C leaves to each system. `items` may be NULL
 * if there are none. */
void lp_sort(void *items, size_t count, size_t size, lp_comparison *compare);

/* The same, with no memory but `spare`. It is slower if that holds less than half of the items. */
void lp_sort_within(void *items, size_t count, size_t size, lp_comparison *compare, void *spare,
                    size_t spare_bytes);
