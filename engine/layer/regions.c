/* Labelling on the CPU: the two-pass method, on runs. The first pass gives each run the provisional
 * label of a run that it touches in the row above, or a new one, and joins labels that meet in a
 * union-find. The second numbers the joined sets, and rewrites the labels.
 *
 * Most rows need not be connected at all. A band is consecutive rows of one pattern (patterns.h),
 * so that run i of each touches just run i of the next. Only its first row is connected to the row
 * above. The others are measured, a vector of runs at a time, and take that row's labels. */
#include <string.h>

#include "engine/layer/patterns.h"

/* A fragment is the runs of one provisional label. Fragments that meet are joined under the
 * earliest, which therefore holds the region's first pixel. */
typedef struct {
    lp_region *fragments;
    uint32_t *parents;
    uint32_t count;
} fragment_set;

/* Gives their root. Runs that take it as their label need no joining in the next row. */
static uint32_t join(uint32_t *parents, uint32_t a, uint32_t b) {
    a = lp_root_of(parents, a);
    b = lp_root_of(parents, b);
    return parents[LP_MAX(a, b)] = LP_MIN(a, b);
}

/* Joins the fragments above that touch the columns from `start` to `end`, and gives one, if any.
 * `j` is the first run of the right grey that does not end before them. */
LP_INLINE uint32_t join_above(uint32_t *parents, lp_labelled_row above, uint32_t j, uint32_t start,
                              uint32_t end, uint32_t reach) {
    uint32_t label = LP_NO_REGION;
    for (; j < above.count && (!j || lp_run_end(above.runs[j - 1]) < end + reach); j += 2) {
        if (lp_run_end(above.runs[j]) + reach <= start)
            continue;
        if (label == LP_NO_REGION)
            label = above.labels[j];
        else if (label != above.labels[j])
            label = join(parents, label, above.labels[j]);
    }
    return label;
}

static uint32_t new_fragment(fragment_set *set, uint32_t start, uint32_t y, uint32_t solid) {
    set->parents[set->count] = set->count;
    set->fragments[set->count] =
        (lp_region){.left = start, .top = y, .first_x = start, .solid = solid};
    return set->count++;
}

/* Labels every other run from `i` on, or leaves LP_NO_REGION where it touches none above. */
LP_INLINE void connect_one_grey(uint32_t *parents, lp_labelled_row above, lp_labelled_row row,
                                uint32_t *labels, uint32_t i, uint32_t reach) {
    for (uint32_t j = (above.runs[0] ^ row.runs[i]) & 1; i < row.count; i += 2) {
        uint32_t start = i ? lp_run_end(row.runs[i - 1]) : 0;
        while (j < above.count && lp_run_end(above.runs[j]) + reach <= start)
            j += 2;
        labels[i] = join_above(parents, above, j, start, lp_run_end(row.runs[i]), reach);
    }
}

/* In a dithered row hardly a run touches just the next one above, so it is quicker not to try that,
 * and to take solid and void in turn. Both rows have at least two runs. */
__attribute__((noinline)) static void connect_dithered_row(fragment_set *set, lp_labelled_row above,
                                                           lp_labelled_row row, uint32_t *labels,
                                                           uint32_t y, bool diagonal) {
    uint32_t first_void = row.runs[0] & 1;
    connect_one_grey(set->parents, above, row, labels, first_void, 0);
    connect_one_grey(set->parents, above, row, labels, !first_void, diagonal);
    fragment_set own = *set; /* a copy, which no store to a label can alias */
    for (uint32_t i = 0, start = 0; i < row.count; start = lp_run_end(row.runs[i++]))
        if (labels[i] == LP_NO_REGION)
            labels[i] = new_fragment(&own, start, y, row.runs[i] & 1);
    set->count = own.count;
}

static void connect_row(fragment_set *set, lp_labelled_row above, lp_labelled_row row,
                        uint32_t *labels, uint32_t y, bool diagonal) {
    for (uint32_t i = 0, first = 0, start = 0; i < row.count; start = lp_run_end(row.runs[i++])) {
        while (first < above.count && lp_run_end(above.runs[first]) < start)
            first++;
        uint32_t j = first + (first < above.count && ((above.runs[first] ^ row.runs[i]) & 1));
        /* Even where the pattern changes, most runs touch just the next one above. */
        for (; i + 1 < row.count && j + 1 < above.count; first = j++) {
            uint32_t end = lp_run_end(row.runs[i]);
            if (lp_run_end(above.runs[j]) <= start || lp_run_end(above.runs[j + 1]) <= end ||
                (j && lp_run_end(above.runs[j - 1]) >= end))
                break;
            labels[i++] = above.labels[j];
            start = end;
        }
        uint32_t solid = row.runs[i] & 1;
        uint32_t label =
            join_above(set->parents, above, j, start, lp_run_end(row.runs[i]), solid & diagonal);
        labels[i] = label != LP_NO_REGION ? label : new_fragment(set, start, y, solid);
    }
}

static void absorb(lp_region *region, const lp_region *fragment) {
    region->pixels += fragment->pixels;
    region->left = LP_MIN(region->left, fragment->left);
    region->right = LP_MAX(region->right, fragment->right);
    region->bottom = LP_MAX(region->bottom, fragment->bottom);
}

/* Turns fragments into regions, and `parents` into each fragment's region, both in place. */
static uint32_t number_regions(fragment_set *set, bool voids) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        if (!voids && !set->fragments[i].solid) {
            set->parents[i] = LP_NO_REGION;
        } else if (set->parents[i] == i) {
            set->fragments[count] = set->fragments[i];
            set->parents[i] = count++;
        } else {
            set->parents[i] = set->parents[set->parents[i]];
            absorb(&set->fragments[set->parents[i]], &set->fragments[i]);
        }
    }
    return count;
}

/* For each run of a band's pattern, what its ends come to over the band's rows. */
typedef struct {
    uint32_t *sums, *least, *most;
} columns;

/* How many rows have the pattern of row y, which counts. It passes over their runs as one list. */
LP_INLINE uint32_t band_rows(const lp_layer *mask, uint32_t y) {
    const lp_run *runs = lp_layer_row(mask, y), *below = lp_layer_row(mask, y + 1);
    size_t most = lp_runs_with_slack(mask, below), kept = 0;
    for (; kept < most; kept += LP_RUN_LANES) {
        lp_run_lanes broken = {0};
        lp_compare_patterns(runs + kept, below + kept, mask->width, &broken);
        uint32_t lanes = lp_lanes_before_negative(&broken);
        if (lanes < LP_RUN_LANES) {
            kept += lanes;
            break;
        }
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every row has a run */
    return 1 + (uint32_t)LP_MIN(kept, most) / lp_layer_row_runs(mask, y);
}

/* Measures a vector of a band's columns, down its rows, which are `count` runs apart. */
LP_INLINE void measure_lanes(const lp_run *runs, size_t count, uint32_t rows, columns ends,
                             size_t first) {
    lp_run_lanes sums = {0}, least = sums + INT32_MAX, most = sums;
    for (runs += first; rows > 0; rows--, runs += count) {
        lp_run_lanes end = LP_LANES_AT(runs, 0) >> 8;
        sums += end;
        lp_keep_least(&least, &end);
        lp_keep_most(&most, &end);
    }
    LP_LANES_AT(ends.sums, first) = sums;
    LP_LANES_AT(ends.least, first) = least;
    LP_LANES_AT(ends.most, first) = most;
}

/* Measures the band that starts with row y, and returns the row after it. */
LP_INLINE uint32_t measure_band(const lp_layer *mask, uint32_t y, columns ends) {
    const lp_run *runs = lp_layer_row(mask, y);
    const uint32_t count = lp_layer_row_runs(mask, y), rows = band_rows(mask, y);
    if (count == 1 || lp_runs_with_slack(mask, runs) < count) /* its rows are all the same */
        for (size_t i = 0; i < count; i++) {
            ends.least[i] = ends.most[i] = lp_run_end(runs[i]);
            ends.sums[i] = rows * ends.most[i];
        }
    else
        for (size_t i = 0; i < count; i += LP_RUN_LANES)
            measure_lanes(runs, count, rows, ends, i);
    return y + rows;
}

static void add_band(lp_region *fragments, lp_labelled_row row, columns ends, uint32_t bottom) {
    for (uint32_t i = 0, starts = 0, left = 0; i < row.count; i++) {
        lp_region *fragment = &fragments[row.labels[i]];
        fragment->pixels += ends.sums[i] - starts;
        fragment->left = LP_MIN(fragment->left, left);
        fragment->right = LP_MAX(fragment->right, ends.most[i]);
        fragment->bottom = bottom;
        starts = ends.sums[i];
        left = ends.least[i];
    }
}

typedef struct {
    const lp_layer *mask;
    lp_label_rule rule;
    fragment_set set;
    columns ends;
    uint32_t *band_ends; /* the row after each band */
    lp_buffer *out, *scratch;
    size_t fixed_scratch; /* the bytes of `ends` and `band_ends`, which `parents` follows */
    lp_error *err;
} labeller;

/* Makes room for the fragments of row y. They grow at the end of `out`, where the regions will
 * stand. If that has to grow, it does so once, for all the other rows at the rate so far. That may
 * be many times too much, so where memory is scarce it grows step by step. */
static lp_status make_room(labeller *at, uint32_t y) {
    uint64_t more = lp_layer_row_runs(at->mask, y), done = at->mask->words[y] - at->mask->words[0];
    size_t labels = lp_labels_bytes(lp_layer_runs(at->mask), 0);
    size_t column = at->mask->width + LP_RUN_LANES;
    at->out->size = labels + sizeof(lp_region) * at->set.count;
    at->scratch->size = at->fixed_scratch + sizeof(uint32_t) * at->set.count;
    if (done && sizeof(lp_region) * more > at->out->capacity - at->out->size) {
        uint64_t expected = (lp_layer_runs(at->mask) - done) * at->set.count / done;
        if (lp_pool_has_plenty(at->out->pool, sizeof(lp_region) * expected))
            more += expected;
    }
    LP_TRY(lp_buffer_reserve(at->out, sizeof(lp_region) * more, at->err));
    LP_TRY(lp_buffer_reserve(at->scratch, sizeof(uint32_t) * more, at->err));
    uint32_t *words = (uint32_t *)at->scratch->data;
    at->ends = (columns){words, words + column, words + 2 * column};
    at->band_ends = words + 3 * column;
    at->set.parents = at->band_ends + at->mask->height;
    at->set.fragments = (lp_region *)(at->out->data + labels);
    return LP_OK;
}

static uint32_t *labels_of_row(const labeller *at, uint32_t y) {
    return (uint32_t *)lp_labels_row((const lp_labels *)at->out->data, at->mask, y);
}

/* Leaves a fragment for each run of each band's first row. */
LP_INLINE lp_status find_fragments(labeller *at) {
    const lp_layer *mask = at->mask;
    for (uint32_t y = 0, band = 0, band_above = 0; y < mask->height;) {
        lp_labelled_row row = {lp_layer_row(mask, y), NULL, lp_layer_row_runs(mask, y)};
        LP_TRY(make_room(at, y));
        uint32_t above_count = y ? lp_layer_row_runs(mask, y - 1) : 0;
        lp_labelled_row above = {row.runs - above_count, labels_of_row(at, band_above),
                                 above_count};
        row.labels = labels_of_row(at, y);
        if (LP_MIN(row.count, above.count) > 1 + mask->width / 8)
            connect_dithered_row(&at->set, above, row, labels_of_row(at, y), y, at->rule.diagonal);
        else
            connect_row(&at->set, above, row, labels_of_row(at, y), y, at->rule.diagonal);
        uint32_t end = at->band_ends[band++] = measure_band(mask, y, at->ends);
        add_band(at->set.fragments, row, at->ends, end);
        band_above = y;
        y = end;
    }
    return LP_OK;
}

/* Turns each band's fragments into regions, and copies them to all its rows. */
LP_INLINE void spread_labels(const labeller *at) {
    uint32_t *pattern = at->ends.sums;
    for (uint32_t y = 0, band = 0; y < at->mask->height; y = at->band_ends[band++]) {
        uint32_t *to = labels_of_row(at, y), *end = labels_of_row(at, at->band_ends[band]);
        size_t count = lp_layer_row_runs(at->mask, y);
        for (size_t i = 0; i < count; i++)
            pattern[i] = at->set.parents[to[i]];
        for (; count == 1 && to + LP_RUN_LANES <= end; to += LP_RUN_LANES)
            LP_LANES_AT(to, 0) = (lp_run_lanes){0} + (int32_t)*pattern;
        for (; to + count + LP_RUN_LANES <= end; to += count)
            for (size_t i = 0; i < count; i += LP_RUN_LANES)
                LP_LANES_AT(to, i) = LP_LANES_AT(pattern, i);
        for (; to < end; to += count)
            memcpy(to, pattern, sizeof *to * count);
    }
}

static lp_status label_mask(const lp_layer *mask, lp_label_rule rule, lp_buffer *out,
                            lp_buffer *scratch, lp_error *err) {
    size_t runs = lp_layer_runs(mask), words = 3 * (mask->width + LP_RUN_LANES) + mask->height;
    labeller at = {.mask = mask, .rule = rule, .out = out, .scratch = scratch, .err = err};
    at.fixed_scratch = sizeof(uint32_t) * words;
    out->size = scratch->size = 0;
    LP_TRY(lp_buffer_reserve(out, lp_labels_bytes(runs, runs / 16), err));
    LP_TRY(lp_buffer_reserve(scratch, at.fixed_scratch + runs / 4, err));
    LP_TRY(find_fragments(&at));
    lp_labels *labels = (lp_labels *)out->data;
    *labels = (lp_labels){(uint32_t)runs, number_regions(&at.set, rule.voids)};
    spread_labels(&at);
    out->size = lp_labels_bytes(labels->run_count, labels->region_count);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->label = label_mask;
}
