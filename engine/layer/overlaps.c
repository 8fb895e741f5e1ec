/* Overlaps on the CPU. A band is consecutive rows that have one pattern in both masks, and keep
 * their labels: its overlaps are summed a vector of runs at a time. Other rows are merged. */
#include <string.h>

#include "engine/layer/patterns.h"

static lp_labelled_row row_of(lp_labelled layer, uint32_t y) {
    return (lp_labelled_row){lp_layer_row(layer.mask, y),
                             lp_labels_row(layer.labels, layer.mask, y),
                             lp_layer_row_runs(layer.mask, y)};
}

/* Each upper region keeps a running tally for the lower one that it met last. */
typedef struct {
    uint32_t lower, pixels;
} tally;

/* `tallies[-1]` exists, and swallows the runs that have no region. */
static inline lp_overlap *add_overlap(tally *tallies, lp_overlap *next, uint32_t upper,
                                      uint32_t lower, uint32_t pixels) {
    tally *open = &tallies[(int32_t)upper];
    if (__builtin_expect(open->lower != lower, 0)) {
        *next = (lp_overlap){upper, open->lower, open->pixels};
        next += open->pixels != 0;
        *open = (tally){lower, 0};
    }
    open->pixels += pixels;
    return next;
}

static lp_overlap *merge_rows(tally *tallies, lp_overlap *next, lp_labelled_row upper,
                              lp_labelled_row lower) {
    for (uint32_t i = 0, j = 0, start = 0; i < upper.count;) {
        uint32_t upper_end = lp_run_end(upper.runs[i]), lower_end = lp_run_end(lower.runs[j]);
        uint32_t end = LP_MIN(upper_end, lower_end), farther = LP_MAX(upper_end, lower_end);
        if (!lp_run_grey(upper.runs[i] ^ lower.runs[j])) {
            next = add_overlap(tallies, next, upper.labels[i], lower.labels[j], end - start);
            /* Even in rows that differ, most runs keep one pattern, and both can be left. */
            if (i + 1 < upper.count && j + 1 < lower.count &&
                farther < lp_run_end(LP_MIN(upper.runs[i + 1], lower.runs[j + 1]))) {
                start = farther;
                i++, j++;
                continue;
            }
        }
        start = end;
        i += upper_end == end;
        j += lower_end == end;
    }
    return next;
}

/* How many rows, from `a` and `b` on, have one pattern in both masks and the labels of the first.
 * It passes over their runs as one list. */
LP_INLINE uint32_t band_rows(const lp_layer *upper, const lp_layer *lower, lp_labelled_row a,
                             lp_labelled_row b) {
    const size_t count = a.count;
    if (b.count != count || a.runs - count < lp_layer_row(upper, 0) ||
        b.runs - count < lp_layer_row(lower, 0))
        return 0;
    const int32_t row_end = (int32_t)lp_run_make(upper->width, 0);
    size_t most = LP_MIN(lp_runs_with_slack(upper, a.runs), lp_runs_with_slack(lower, b.runs));
    size_t kept = 0;
    lp_run_lanes in_later_row = (int32_t)count - 1 - LP_LANE_NUMBERS; /* if negative */
    for (; kept < most; kept += LP_RUN_LANES, in_later_row -= LP_RUN_LANES) {
        lp_run_lanes relabelled =
            (LP_LANES_AT(a.labels, kept) ^ LP_LANES_AT(a.labels - count, kept)) |
            (LP_LANES_AT(b.labels, kept) ^ LP_LANES_AT(b.labels - count, kept));
        lp_run_lanes resized =
            (LP_LANES_AT(a.runs, kept) - row_end) ^ (LP_LANES_AT(a.runs - count, kept) - row_end);
        lp_run_lanes broken = in_later_row & (relabelled | -relabelled | resized);
        lp_compare_patterns(a.runs + kept, b.runs + kept, upper->width, &broken);
        uint32_t lanes = lp_lanes_before_negative(&broken);
        if (lanes < LP_RUN_LANES) {
            kept += lanes;
            break;
        }
    }
    return (uint32_t)LP_MIN(kept, most) / a.count;
}

/* Sums a vector of a band's columns, down its rows, which are `count` runs apart. */
LP_INLINE void sum_lanes(const lp_run *a, const lp_run *b, size_t count, uint32_t rows,
                         uint32_t *nearer, uint32_t *farther) {
    lp_run_lanes greater = {0}, lesser = {0};
    for (; rows > 0; rows--, a += count, b += count) {
        lp_run_lanes ours = LP_LANES_AT(a, 0) >> 8, theirs = LP_LANES_AT(b, 0) >> 8;
        lp_run_lanes least = ours;
        lp_keep_least(&least, &theirs);
        lesser += least;
        greater += ours + theirs - least;
    }
    LP_LANES_AT(nearer, 0) = lesser;
    LP_LANES_AT(farther, 0) = greater;
}

/* Tallies row `*y`, with as many after it as make a band, and moves `*y` past them. In a band, two
 * runs overlap from the farther of the ends before them to the nearer of their own. */
LP_INLINE lp_overlap *tally_band(lp_labelled upper, lp_labelled lower, uint32_t *y, tally *tallies,
                                 lp_overlap *next, uint32_t *sums) {
    const lp_labelled_row a = row_of(upper, *y), b = row_of(lower, *y);
    const uint32_t rows = band_rows(upper.mask, lower.mask, a, b);
    *y += LP_MAX(rows, 1U);
    if (!rows)
        return merge_rows(tallies, next, a, b);
    if (a.count == 1)
        return add_overlap(tallies, next, *a.labels, *b.labels, rows * upper.mask->width);
    uint32_t *nearer = sums, *farther = sums + a.count + LP_RUN_LANES;
    for (size_t i = 0; i < a.count; i += LP_RUN_LANES)
        sum_lanes(a.runs + i, b.runs + i, a.count, rows, nearer + i, farther + i);
    for (size_t i = 0; i < a.count; i++)
        next = add_overlap(tallies, next, a.labels[i], b.labels[i],
                           nearer[i] - (i ? farther[i - 1] : 0));
    return next;
}

/* Leaves the open tallies in the second scratch buffer. The first gets the `listed` overlaps that
 * were closed before, in no order, and some pairs more than once. */
static lp_status gather_rows(lp_labelled upper, lp_labelled lower, lp_buffer scratch[3],
                             size_t *listed, lp_error *err) {
    uint32_t count = upper.labels->region_count, *sums;
    tally *tallies;
    lp_overlap *list;
    LP_TRY(LP_ARRAY_IN(&scratch[1], (size_t)count + 1, &tallies, err));
    LP_TRY(LP_ARRAY_IN(&scratch[2], 2 * (upper.mask->width + LP_RUN_LANES), &sums, err));
    for (size_t i = 0; i <= count; i++)
        tallies[i] = (tally){LP_NO_REGION, 0};
    tallies++;

    size_t used = 0, room = 1;
    LP_TRY(LP_ARRAY_IN(&scratch[0], room, &list, err));
    for (uint32_t y = 0; y < upper.mask->height;) {
        size_t most = used + lp_layer_row_runs(upper.mask, y) + lp_layer_row_runs(lower.mask, y);
        if (most > room)
            LP_TRY(LP_ARRAY_IN(&scratch[0], room = most, &list, err));
        used = (size_t)(tally_band(upper, lower, &y, tallies, list + used, sums) - list);
    }
    *listed = used;
    return LP_OK;
}

/* A stable counting sort. `starts` has room for one more than `key_count`. */
static void sort_overlaps(const lp_overlap *from, lp_overlap *to, size_t count, bool by_upper,
                          uint32_t *starts, uint32_t key_count) {
    memset(starts, 0, sizeof *starts * ((size_t)key_count + 1));
    for (size_t i = 0; i < count; i++)
        starts[(by_upper ? from[i].upper : from[i].lower) + 1]++;
    for (uint32_t key = 0; key < key_count; key++)
        starts[key + 1] += starts[key];
    for (size_t i = 0; i < count; i++)
        to[starts[by_upper ? from[i].upper : from[i].lower]++] = from[i];
}

/* Sorts the `count` overlaps in the first scratch buffer. The third is used up. */
static lp_status sort_closed(lp_buffer scratch[3], size_t count, uint32_t upper_count,
                             uint32_t lower_count, lp_error *err) {
    lp_overlap *list = (lp_overlap *)scratch[0].data;
    scratch[2].size = 0;
    LP_TRY(lp_buffer_resize(&scratch[2],
                            sizeof *list * (uint64_t)count +
                                sizeof(uint32_t) * ((uint64_t)LP_MAX(upper_count, lower_count) + 1),
                            err));
    lp_overlap *spare = (lp_overlap *)scratch[2].data;
    sort_overlaps(list, spare, count, false, (uint32_t *)(spare + count), lower_count);
    sort_overlaps(spare, list, count, true, (uint32_t *)(spare + count), upper_count);
    return LP_OK;
}

/* Merges each region's open tally with its sorted, closed ones. Most regions have none of those. */
static lp_overlap *list_overlaps(const tally *tallies, uint32_t count, const lp_overlap *closed,
                                 const lp_overlap *end, lp_overlap *to) {
    for (uint32_t i = 0; i < count; i++) {
        lp_overlap open = {i, tallies[i].lower, tallies[i].pixels};
        while (closed < end && closed->upper == i) {
            if (open.pixels && open.lower < closed->lower) {
                *to++ = open;
                open.pixels = 0;
            }
            lp_overlap sum = {i, closed->lower, 0};
            for (; closed < end && closed->upper == i && closed->lower == sum.lower; closed++)
                sum.pixels += closed->pixels;
            if (open.lower == sum.lower) {
                sum.pixels += open.pixels;
                open.pixels = 0;
            }
            *to++ = sum;
        }
        if (open.pixels)
            *to++ = open;
    }
    return to;
}

static lp_status overlap(lp_labelled upper, lp_labelled lower, lp_buffer *out, lp_buffer scratch[3],
                         lp_error *err) {
    uint32_t upper_count = upper.labels->region_count, lower_count = lower.labels->region_count;
    if (!upper_count || !lower_count)
        return lp_regions_list(upper.labels, out, err);
    scratch[0].size = scratch[1].size = scratch[2].size = 0;
    size_t count;
    LP_TRY(gather_rows(upper, lower, scratch, &count, err));
    if (count)
        LP_TRY(sort_closed(scratch, count, upper_count, lower_count, err));
    const lp_overlap *closed = (const lp_overlap *)scratch[0].data;
    const tally *tallies = (const tally *)scratch[1].data + 1;
    uint64_t most = upper_count;
    for (size_t i = 0; i < count; i++)
        most +=
            !i || closed[i].upper != closed[i - 1].upper || closed[i].lower != closed[i - 1].lower;

    LP_TRY(lp_buffer_reserve(out, lp_regions_bytes(upper_count, 0) + sizeof *closed * most, err));
    LP_TRY(lp_regions_list(upper.labels, out, err));
    lp_overlap *first = (lp_overlap *)(out->data + out->size);
    size_t kept =
        (size_t)(list_overlaps(tallies, upper_count, closed, closed + count, first) - first);
    ((lp_regions *)out->data)->overlap_count = (uint32_t)kept;
    out->size += sizeof *first * kept;
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->overlap = overlap;
}
