/* Labelling on the CPU: the two-pass method, on runs. The first pass gives each run the provisional
 * label of a run that it touches in the row above, or a new one, and joins labels that meet in a
 * union-find. The second numbers the joined sets, and rewrites the labels.
 *
 * Most rows need not be connected at all. A band is consecutive rows of one pattern (patterns.h),
 * so that run i of each touches just run i of the next. Only its first row is connected to the row
 * above. The others are measured, a vector of runs at a time, and take that row's labels.
 *
 * Most runs of that first row need no work of their own either, since a pattern changes only at the
 * tip of a shape. A strand is a chain of runs, one to a row, that goes on through the bands for as
 * long as it has such a partner. It carries its label and its measures along, a vector of strands
 * at a time, and adds the measures to its label only when it ends.
 *
 * Invariant: each run of a band's first row starts a strand or continues one, and each strand of
 * the row above is continued or ended, once. New labels are made in raster order. */
#include <string.h>

#include "engine/layer/patterns.h"

/* A fragment is the runs of one provisional label. Fragments that meet are joined under the
 * earliest, which therefore holds the region's first pixel. */
typedef struct {
    lp_region *fragments;
    uint32_t *parents;
    uint32_t count;
} fragment_set;

LP_INLINE uint32_t new_fragment(fragment_set *set, uint32_t start, uint32_t y, uint32_t solid) {
    set->parents[set->count] = set->count;
    set->fragments[set->count] =
        (lp_region){.left = start, .top = y, .first_x = start, .solid = solid};
    return set->count++;
}

/* A row, with the label of each run and the measures of its strand. */
typedef struct {
    const lp_run *runs;
    uint32_t *labels, *pixels, *left, *right;
    uint32_t count;
} strand_row;

LP_INLINE void start_strand(strand_row row, size_t i, uint32_t label) {
    row.labels[i] = label;
    row.pixels[i] = row.right[i] = 0;
    row.left[i] = LP_MAX_SIDE;
}

LP_INLINE void end_strand(fragment_set *set, strand_row above, size_t j, uint32_t bottom) {
    lp_region *fragment = &set->fragments[above.labels[j]];
    fragment->pixels += above.pixels[j];
    fragment->left = LP_MIN(fragment->left, above.left[j]);
    fragment->right = LP_MAX(fragment->right, above.right[j]);
    fragment->bottom = bottom;
}

LP_INLINE void continue_strand(strand_row row, size_t i, strand_row above, size_t j) {
    row.labels[i] = above.labels[j];
    row.pixels[i] = above.pixels[j];
    row.left[i] = above.left[j];
    row.right[i] = above.right[j];
}

LP_INLINE void continue_strands(strand_row row, size_t i, strand_row above, size_t j) {
    LP_VECTOR_AT(row.labels, i) = LP_VECTOR_AT(above.labels, j);
    LP_VECTOR_AT(row.pixels, i) = LP_VECTOR_AT(above.pixels, j);
    LP_VECTOR_AT(row.left, i) = LP_VECTOR_AT(above.left, j);
    LP_VECTOR_AT(row.right, i) = LP_VECTOR_AT(above.right, j);
}

/* Connects row `y` to the one above, from left to right. The runs before `i` and `j` are done. The
 * last of those have one grey, meet at least at a corner, and end at `ours` and `theirs`. */
typedef struct {
    strand_row above, row;
    size_t i, j;
    uint32_t ours, theirs, y, width;
    bool diagonal;
} seam;

/* If the rows start with different greys, one of them is taken to start with an empty run. */
LP_INLINE void open_seam(fragment_set *set, seam *at) {
    at->i = at->j = 1;
    at->ours = lp_run_end(*at->row.runs);
    at->theirs = lp_run_end(*at->above.runs);
    if (!((*at->row.runs ^ *at->above.runs) & 1)) {
        continue_strand(at->row, 0, at->above, 0);
    } else if (at->ours <= at->theirs) {
        end_strand(set, at->above, 0, at->y);
        at->i = at->ours = 0;
    } else {
        start_strand(at->row, 0, at->above.labels[1]);
        at->j = at->theirs = 0;
    }
}

/* Run i lies wholly under the last run above, which has the other grey. Starts its strand and that
 * of the run after it. Returns whether there is such a run. */
LP_INLINE bool pass_new_run(fragment_set *set, seam *at) {
    const strand_row above = at->above, row = at->row;
    const size_t i = at->i, j = at->j;
    const uint32_t end = lp_run_end(row.runs[i]), solid = row.runs[i] & 1;
    uint32_t label = LP_NO_REGION;
    if (solid & at->diagonal) {
        if (j > 1 && lp_run_end(above.runs[j - 2]) == at->ours)
            label = above.labels[j - 2];
        if (end == at->theirs && end < at->width)
            label = label == LP_NO_REGION ? above.labels[j]
                                          : lp_join_roots(set->parents, label, above.labels[j]);
    }
    start_strand(row, i, label != LP_NO_REGION ? label : new_fragment(set, at->ours, at->y, solid));
    if (end == at->width)
        return false;
    at->ours = lp_run_end(row.runs[i + 1]);
    if (end < at->theirs || (at->diagonal && !solid))
        label = above.labels[j - 1];
    else if (lp_run_end(above.runs[j]) < at->ours)
        label = above.labels[j + 1];
    else
        label = new_fragment(set, end, at->y, !solid);
    start_strand(row, i + 1, label);
    at->i += 2;
    return true;
}

/* Run j above lies wholly over the row's last run, which has the other grey. Ends its strand and
 * that of the run after it. Returns whether there is such a run. */
LP_INLINE bool pass_old_run(fragment_set *set, seam *at) {
    const strand_row above = at->above, row = at->row;
    const size_t i = at->i, j = at->j;
    const uint32_t end = lp_run_end(above.runs[j]), solid = above.runs[j] & 1;
    end_strand(set, above, j, at->y);
    if (end == at->width)
        return false;
    end_strand(set, above, j + 1, at->y);
    at->theirs = lp_run_end(above.runs[j + 1]);
    if (end < at->ours || (at->diagonal && !solid))
        row.labels[i - 1] = lp_join_roots(set->parents, row.labels[i - 1], above.labels[j + 1]);
    else if (at->diagonal && at->theirs < lp_run_end(row.runs[i])) /* both will touch run i */
        lp_join_roots(set->parents, above.labels[j], above.labels[j + 2]);
    at->j += 2;
    return true;
}

/* Runs i and j are partners. Continues that strand, and with `has_slack` up to a vector of them. */
LP_INLINE void pass_partners(seam *at, bool has_slack) {
    size_t kept = 1;
    if (has_slack) {
        lp_words broken = (int32_t)(at->row.count - 1 - at->i) - LP_LANE_NUMBERS;
        lp_compare_patterns(at->row.runs + at->i - 1, at->above.runs + at->j - 1, at->width,
                            &broken);
        kept = lp_words_before_negative(broken);
        continue_strands(at->row, at->i, at->above, at->j);
    } else {
        continue_strand(at->row, at->i, at->above, at->j);
    }
    at->i += kept;
    at->j += kept;
    at->ours = lp_run_end(at->row.runs[at->i - 1]);
    at->theirs = lp_run_end(at->above.runs[at->j - 1]);
}

LP_INLINE void connect_row(fragment_set *set, seam at, bool has_slack) {
    open_seam(set, &at);
    for (bool goes_on = true; goes_on;) {
        /* Which of the two runs ends first is a toss-up, so the usual case does not ask. */
        const lp_run next = LP_MIN(at.row.runs[at.i - (at.ours == at.width)], at.above.runs[at.j]);
        if (LP_MAX(at.ours, at.theirs) < lp_run_end(next))
            pass_partners(&at, has_slack);
        else if (at.ours == at.theirs)
            goes_on = false;
        else
            goes_on = at.ours < at.theirs ? pass_new_run(set, &at) : pass_old_run(set, &at);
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

/* How many rows have the pattern of row y, which counts. It passes over their runs as one list.
 * `labels` are those of the next row. */
LP_INLINE uint32_t band_rows(const lp_layer *mask, uint32_t y, const uint32_t *labels) {
    const lp_run *runs = lp_layer_row(mask, y), *below = lp_layer_row(mask, y + 1);
    size_t most = lp_runs_with_slack(mask, below), kept = 0;
    for (; kept < most; kept += LP_WORD_LANES) {
        lp_words broken = {0};
        lp_compare_patterns(runs + kept, below + kept, mask->width, &broken);
        __builtin_prefetch(labels + kept, 1); /* for the second pass */
        uint32_t lanes = lp_words_before_negative(broken);
        if (lanes < LP_WORD_LANES) {
            kept += lanes;
            break;
        }
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every row has a run */
    return 1 + (uint32_t)LP_MIN(kept, most) / lp_layer_row_runs(mask, y);
}

/* Adds a band's rows, which are `row.count` runs apart, to a vector of its strands. */
LP_INLINE void measure_lanes(strand_row row, uint32_t rows, size_t first) {
    const lp_words has_start = -(LP_LANE_NUMBERS + (int32_t)first) >> 31;
    /* The lanes beyond the row hold anything, and could overflow. */
    const lp_words in_row = (LP_LANE_NUMBERS - (int32_t)(row.count - first)) >> 31;
    lp_words pixels = LP_VECTOR_AT(row.pixels, first) & in_row;
    lp_words left = LP_VECTOR_AT(row.left, first) & in_row,
             right = LP_VECTOR_AT(row.right, first) & in_row;
    for (const lp_run *runs = row.runs + first; rows > 0; rows--, runs += row.count) {
        lp_words start = LP_VECTOR_AT(runs, -1) >> 8 & has_start, end = LP_VECTOR_AT(runs, 0) >> 8;
        pixels += end - start;
        left = lp_lesser_words(left, start);
        right = lp_greater_words(right, end);
    }
    LP_VECTOR_AT(row.pixels, first) = pixels;
    LP_VECTOR_AT(row.left, first) = left;
    LP_VECTOR_AT(row.right, first) = right;
}

/* Measures the band that starts with row y, and returns the row after it. */
LP_INLINE uint32_t measure_band(const lp_layer *mask, uint32_t y, strand_row row, bool has_slack) {
    const uint32_t rows = band_rows(mask, y, row.labels + row.count);
    if (row.count > 1 && has_slack)
        for (size_t i = 0; i < row.count; i += LP_WORD_LANES)
            measure_lanes(row, rows, i);
    else /* its rows are all the same */
        for (uint32_t i = 0, start = 0; i < row.count; start = lp_run_end(row.runs[i++])) {
            row.pixels[i] += rows * (lp_run_end(row.runs[i]) - start);
            row.left[i] = LP_MIN(row.left[i], start);
            row.right[i] = LP_MAX(row.right[i], lp_run_end(row.runs[i]));
        }
    return y + rows;
}

typedef struct {
    const lp_layer *mask;
    lp_label_rule rule;
    fragment_set set;
    size_t room;         /* for how many fragments */
    uint32_t *measures;  /* three arrays for the strands of each of two rows */
    uint32_t *band_ends; /* the row after each band */
    lp_buffer *out, *scratch;
    size_t fixed_scratch; /* the bytes of `measures` and `band_ends`, which `parents` follows */
    lp_error *err;
} labeller;

/* Makes room for the fragments of row y. They grow at the end of `out`, where the regions will
 * stand. If that has to grow, it does so once, for all the other rows at the rate so far. That may
 * be many times too much, so where memory is scarce it grows step by step. */
static lp_status make_room(labeller *at, uint32_t y) {
    uint64_t more = lp_layer_row_runs(at->mask, y), done = at->mask->words[y] - at->mask->words[0];
    size_t labels = lp_labels_bytes(lp_layer_runs(at->mask), 0);
    at->out->size = labels + sizeof(lp_region) * at->set.count;
    at->scratch->size = at->fixed_scratch + sizeof(uint32_t) * at->set.count;
    if (done && sizeof(lp_region) * more > at->out->capacity - at->out->size) {
        uint64_t expected = (lp_layer_runs(at->mask) - done) * at->set.count / done;
        if (lp_pool_has_plenty(at->out->pool, sizeof(lp_region) * expected))
            more += expected;
    }
    LP_TRY(lp_buffer_reserve(at->out, sizeof(lp_region) * more, at->err));
    LP_TRY(lp_buffer_reserve(at->scratch, sizeof(uint32_t) * more, at->err));
    at->measures = (uint32_t *)at->scratch->data;
    at->set.parents = (uint32_t *)(at->scratch->data + at->fixed_scratch);
    at->band_ends = at->set.parents - at->mask->height;
    at->set.fragments = (lp_region *)(at->out->data + labels);
    at->room = LP_MIN((at->out->capacity - labels) / sizeof(lp_region),
                      (at->scratch->capacity - at->fixed_scratch) / sizeof(uint32_t));
    return LP_OK;
}

static uint32_t *labels_of_row(const labeller *at, uint32_t y) {
    return (uint32_t *)lp_labels_row((const lp_labels *)at->out->data, at->mask, y);
}

/* Row y, of the band that has this number and starts with row `first`. */
LP_INLINE strand_row strands_of(const labeller *at, uint32_t band, uint32_t first, uint32_t y) {
    const size_t length = at->mask->width + LP_WORD_LANES;
    uint32_t *words = at->measures + band % 2 * 3 * length;
    return (strand_row){
        lp_layer_row(at->mask, y), labels_of_row(at, first),      words, words + length,
        words + 2 * length,        lp_layer_row_runs(at->mask, y)};
}

/* Leaves a fragment for each run of each band's first row. */
LP_INLINE lp_status find_fragments(labeller *at) {
    const lp_layer *mask = at->mask;
    uint32_t band = 0, first = 0;
    LP_TRY(make_room(at, 0));
    strand_row row = strands_of(at, 0, 0, 0);
    for (uint32_t i = 0, start = 0; i < row.count; start = lp_run_end(row.runs[i++]))
        start_strand(row, i, new_fragment(&at->set, start, 0, row.runs[i] & 1));
    for (bool has_slack = lp_runs_with_slack(mask, row.runs) >= row.count;;) {
        const uint32_t y = at->band_ends[band] = measure_band(mask, first, row, has_slack);
        if (y == mask->height)
            break;
        if (at->room - at->set.count < lp_layer_row_runs(mask, y))
            LP_TRY(make_room(at, y));
        const strand_row above = strands_of(at, band++, first, y - 1);
        row = strands_of(at, band, y, y);
        first = y;
        has_slack = lp_runs_with_slack(mask, row.runs) >= row.count;
        fragment_set set = at->set; /* a copy, which no store to a label can alias */
        connect_row(&set,
                    (seam){above, row, .y = y, .width = mask->width, .diagonal = at->rule.diagonal},
                    has_slack);
        at->set.count = set.count;
    }
    for (uint32_t i = 0; i < row.count; i++)
        end_strand(&at->set, row, i, mask->height);
    return LP_OK;
}

/* Turns each band's fragments into regions, and copies them to all its rows, a vector of columns at
 * a time. The last vector spoils the start of the next row, so it comes first, and what it spoils
 * of the next band is put back. */
LP_INLINE void spread_labels(const labeller *at) {
    const uint32_t *regions = at->set.parents;
    for (uint32_t y = 0, band = 0; y < at->mask->height; y = at->band_ends[band++]) {
        uint32_t *start = labels_of_row(at, y), *end = labels_of_row(at, at->band_ends[band]);
        const size_t count = lp_layer_row_runs(at->mask, y);
        const size_t stride = count > 1 ? count : LP_WORD_LANES;
        const lp_words after = LP_VECTOR_AT(end, 0);
        for (size_t first = (count + LP_WORD_LANES - 1) / LP_WORD_LANES * LP_WORD_LANES;
             first > 0;) {
            first -= LP_WORD_LANES;
            lp_words labels;
            const size_t last = count - 1;
            for (size_t lane = 0; lane < LP_WORD_LANES; lane++)
                labels[lane] = (int32_t)regions[start[LP_MIN(first + lane, last)]];
            for (uint32_t *to = start + first; to < end; to += stride)
                LP_VECTOR_AT(to, 0) = labels;
        }
        LP_VECTOR_AT(end, 0) = after;
    }
}

static lp_status label_mask(const lp_layer *mask, lp_label_rule rule, lp_buffer *out,
                            lp_buffer *scratch, lp_error *err) {
    size_t runs = lp_layer_runs(mask), words = 6 * (mask->width + LP_WORD_LANES) + mask->height;
    labeller at = {.mask = mask, .rule = rule, .out = out, .scratch = scratch, .err = err};
    at.fixed_scratch = sizeof(uint32_t) * words;
    out->size = scratch->size = 0;
    LP_TRY(lp_buffer_reserve(out, lp_labels_bytes(runs, runs / 16 + LP_WORD_LANES), err));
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
