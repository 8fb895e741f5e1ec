/* A merge sort. It cannot fail: halves for which there is no spare memory are merged in place. */
#include "engine/base/sort.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/common.h"

typedef struct {
    size_t size;
    lp_comparison *compare;
    char *spare;
    size_t spare_bytes;
} sorter;

LP_INLINE void merge_by_size(const sorter *self, char *to, const char *right, const char *end,
                             size_t size) {
    const char *left = memcpy(self->spare, to, (size_t)(right - to)),
               *left_end = left + (right - to);
    for (; left < left_end && right < end; to += size) {
        bool takes_right = self->compare(left, right) > 0;
        memcpy(to, takes_right ? right : left, size);
        right += takes_right ? size : 0;
        left += takes_right ? 0 : size;
    }
    memcpy(to, left, (size_t)(left_end - left));
}

static void reverse_bytes(char *first, char *end) {
    for (; first + 1 < end; first++) {
        char byte = *first;
        *first = *--end;
        *end = byte;
    }
}

static void merge(const sorter *self, char *first, char *middle, char *end) {
    size_t size = self->size;
    if (first == middle || middle == end || self->compare(middle - size, middle) <= 0)
        return;
    if ((size_t)(middle - first) <= self->spare_bytes) {
        /* A copy of a known size needs no call. */
        size == 4    ? merge_by_size(self, first, middle, end, 4)
        : size == 8  ? merge_by_size(self, first, middle, end, 8)
        : size == 12 ? merge_by_size(self, first, middle, end, 12)
        : size == 16 ? merge_by_size(self, first, middle, end, 16)
                     : merge_by_size(self, first, middle, end, size);
        return;
    }
    /* The left half from `pivot` on changes places with the right half's smaller items. That puts
     * the pivot where it belongs, and leaves a shorter merge on each side of it. */
    char *pivot = first + (size_t)(middle - first) / size / 2 * size, *cut = middle;
    while (cut < end && self->compare(pivot, cut) > 0)
        cut += size;
    reverse_bytes(pivot, middle);
    reverse_bytes(middle, cut);
    reverse_bytes(pivot, cut);
    char *placed = pivot + (cut - middle);
    merge(self, first, pivot, placed);
    merge(self, placed + size, cut, end);
}

static void sort(const sorter *self, char *first, size_t count) {
    char *middle = first + count / 2 * self->size;
    if (count > 3)
        sort(self, first, count / 2);
    if (count > 2)
        sort(self, middle, count - count / 2);
    merge(self, first, middle, first + count * self->size);
}

void lp_sort_within(void *items, size_t count, size_t size, lp_comparison *compare, void *spare,
                    size_t spare_bytes) {
    if (count > 1)
        sort(&(sorter){size, compare, spare, spare_bytes}, items, count);
}

void lp_sort(void *items, size_t count, size_t size, lp_comparison *compare) {
    _Alignas(max_align_t) char small[1024];
    size_t needed = count / 2 * size;
    char *large = needed > sizeof small ? malloc(needed) : NULL;
    lp_sort_within(items, count, size, compare, large ? large : small,
                   large ? needed : sizeof small);
    free(large);
}
