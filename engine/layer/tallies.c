#include "engine/layer/tallies.h"

lp_status lp_tallies_start(const lp_labels *upper, lp_buffer scratch[3], lp_tally **tallies,
                           lp_error *err) {
    scratch[0].size = scratch[1].size = scratch[2].size = 0;
    LP_TRY(LP_ARRAY_IN(&scratch[1], (size_t)upper->region_count + 1, tallies, err));
    for (size_t i = 0; i <= upper->region_count; i++)
        (*tallies)[i] = (lp_tally){LP_NO_REGION, 0};
    ++*tallies;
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
static lp_overlap *list_overlaps(const lp_tally *tallies, uint32_t count, const lp_overlap *closed,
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

lp_status lp_tallies_list(const lp_labels *upper, const lp_labels *lower, lp_buffer scratch[3],
                          size_t count, lp_buffer *out, lp_error *err) {
    const uint32_t upper_count = upper->region_count;
    if (count)
        LP_TRY(sort_closed(scratch, count, upper_count, lower->region_count, err));
    const lp_overlap *closed = (const lp_overlap *)scratch[0].data;
    const lp_tally *tallies = (const lp_tally *)scratch[1].data + 1;
    uint64_t most = upper_count;
    for (size_t i = 0; i < count; i++)
        most +=
            !i || closed[i].upper != closed[i - 1].upper || closed[i].lower != closed[i - 1].lower;

    LP_TRY(lp_buffer_reserve(out, lp_regions_bytes(upper_count, 0) + sizeof *closed * most, err));
    LP_TRY(lp_regions_list(upper, out, err));
    lp_overlap *first = (lp_overlap *)(out->data + out->size);
    size_t kept =
        (size_t)(list_overlaps(tallies, upper_count, closed, closed + count, first) - first);
    ((lp_regions *)out->data)->overlap_count = (uint32_t)kept;
    out->size += sizeof *first * kept;
    return LP_OK;
}
