#include "engine/raster/scan.h"

#include "engine/base/sort.h"

#define NONE UINT32_MAX

lp_status lp_scan_start(lp_scan *scan, size_t count, uint32_t height, lp_buffer *memory,
                        lp_error *err) {
    const size_t each = sizeof(lp_scan_entry) + sizeof(lp_scan_link);
    if (count > INT32_MAX / each)
        return lp_fail(err, LP_ERR_LIMIT, "%zu shapes are too many for one layer", count);
    LP_TRY(lp_buffer_resize(memory, count * each + height * sizeof(uint32_t), err));
    /* The first step takes `y` round to row 0. */
    *scan = (lp_scan){.y = UINT32_MAX, .height = height, .soonest_end = NONE};
    scan->active = (lp_scan_entry *)memory->data;
    scan->links = (lp_scan_link *)(scan->active + count);
    scan->starting = (uint32_t *)(scan->links + count);
    memset(scan->starting, 0xFF, height * sizeof(uint32_t));
    return LP_OK;
}

void lp_scan_add(lp_scan *scan, uint32_t shape, uint32_t first, uint32_t end) {
    if (first >= end)
        return;
    scan->links[shape] = (lp_scan_link){scan->starting[first], end};
    scan->starting[first] = shape;
}

static void drop_ended(lp_scan *scan) {
    uint32_t kept = 0, soonest = NONE;
    for (uint32_t i = 0; i < scan->count; i++) {
        lp_scan_entry entry = scan->active[kept] = scan->active[i];
        kept += entry.end > scan->y;
        soonest = LP_MIN(soonest, entry.end > scan->y ? entry.end : NONE);
    }
    scan->count = kept;
    scan->soonest_end = soonest;
}

bool lp_scan_next(lp_scan *scan) {
    if (++scan->y >= scan->soonest_end)
        drop_ended(scan);
    while (!scan->count && scan->y < scan->height && scan->starting[scan->y] == NONE)
        scan->y++;
    if (scan->y >= scan->height)
        return false;
    for (uint32_t shape = scan->starting[scan->y]; shape != NONE; shape = scan->links[shape].next) {
        scan->active[scan->count++] = (lp_scan_entry){0, shape, scan->links[shape].end, 0};
        scan->soonest_end = LP_MIN(scan->soonest_end, scan->links[shape].end);
    }
    return true;
}

static bool comes_before(const lp_scan_entry *a, const lp_scan_entry *b) {
    return a->left <= b->left && (a->left < b->left || a->shape < b->shape);
}

static int compare_entries(const void *a, const void *b) {
    return comes_before(b, a) - comes_before(a, b);
}

/* By insertion, unless so many shapes have moved that this would take quadratic time. */
void lp_scan_sort(lp_scan *scan) {
    lp_scan_entry *all = scan->active;
    size_t moves_left = 16 * (size_t)scan->count;
    for (uint32_t i = 1; i < scan->count; i++) {
        if (!comes_before(&all[i], &all[i - 1]))
            continue;
        lp_scan_entry entry = all[i];
        uint32_t at = i;
        for (; at > 0 && comes_before(&entry, &all[at - 1]); at--)
            all[at] = all[at - 1];
        all[at] = entry;
        if (i - at > moves_left) {
            lp_sort(all, scan->count, sizeof *all, compare_entries);
            return;
        }
        moves_left -= i - at;
    }
}

lp_status lp_scan_draw(lp_scan *scan, uint32_t width, size_t runs,
                       lp_status (*draw)(void *user, lp_scan *scan, lp_row *row, lp_error *err),
                       void *user, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_layer_start(out, width, scan->height, runs + scan->height, err));
    uint32_t done = 0;
    for (; lp_scan_next(scan); done = scan->y + 1) {
        lp_row row;
        if (done < scan->y)
            LP_TRY(lp_layer_add_flat_rows(out, done, scan->y, 0, err));
        LP_TRY(lp_layer_open_row(out, &row, err));
        LP_TRY(draw(user, scan, &row, err));
        lp_layer_close_row(out, scan->y, &row);
    }
    return lp_layer_add_flat_rows(out, done, scan->height, 0, err);
}
