/* Overlaps on the CPU.
 *
 * The problem. Merging each row's runs with those below costs a tally and a hard branch for every
 * run, though nearly every run just lies on its partner: the run with the same place in the row.
 *
 * The idea. A band is consecutive rows that all have one number of runs in both masks, as the
 * indexes show. Its runs form a matrix. What partners share is summed down the columns, a vector of
 * them at a time, and tallied only when a label changes or the band ends. Other rows are merged.
 *
 * Invariant: a run can overlap any but its partner only in a row where some pair of partners
 * differ in grey or lie apart. Such a row of a band is merged too, without its partners. */
#include <string.h>

#include "engine/layer/patterns.h"
#include "engine/layer/tallies.h"

LP_INLINE lp_labelled_row row_of(lp_labelled layer, uint32_t y) {
    return (lp_labelled_row){lp_layer_row(layer.mask, y),
                             lp_labels_row(layer.labels, layer.mask, y),
                             lp_layer_row_runs(layer.mask, y)};
}

/* Steps through the pairs of runs that have one grey and meet. Mostly both runs give way to their
 * next. If those lie apart, one of them lies wholly within the other row's run, and is passed. */
LP_INLINE lp_overlap *merge_runs(lp_tally *tallies, lp_overlap *next, lp_labelled_row a,
                                 lp_labelled_row b, bool with_partners) {
    const uint32_t width = lp_run_end(a.runs[a.count - 1]);
    size_t i = 0, j = 0;
    uint32_t start = 0;
    if ((*a.runs ^ *b.runs) & 1) {
        start = lp_run_end(LP_MIN(*a.runs, *b.runs));
        i = *a.runs < *b.runs, j = !i;
    }
    while (start < width) {
        const bool is_wanted = with_partners || i != j;
        uint32_t ours = lp_run_end(a.runs[i]), theirs = lp_run_end(b.runs[j]);
        for (uint32_t end = LP_MIN(ours, theirs);; i++, j++) {
            if (end > start && is_wanted)
                next = lp_tally_add(tallies, next, a.labels[i], b.labels[j], end - start);
            start = ours + theirs - end;
            if (start == width)
                break;
            const uint32_t our_next = lp_run_end(a.runs[i + 1]);
            const uint32_t their_next = lp_run_end(b.runs[j + 1]);
            end = LP_MIN(our_next, their_next);
            if (end < start)
                break;
            ours = our_next, theirs = their_next;
        }
        if (ours == theirs)
            break;
        start = lp_run_end(ours < theirs ? a.runs[i + 1] : b.runs[j + 1]);
        i += ours < theirs ? 2 : 0;
        j += ours < theirs ? 0 : 2;
    }
    return next;
}

/* `both` are the upper mask and the lower. This is kept apart so that its loops have registers. */
__attribute__((noinline)) static lp_overlap *merge_row(lp_tally *tallies, lp_overlap *next,
                                                       const lp_labelled both[2], uint32_t y,
                                                       bool with_partners) {
    if (with_partners)
        return merge_runs(tallies, next, row_of(both[0], y), row_of(both[1], y), true);
    return merge_runs(tallies, next, row_of(both[0], y), row_of(both[1], y), false);
}

/* Tallies the partners in a vector of a band's columns, from column `first` on. `a` and `b` are its
 * first rows. Sets a bit of `unlike` for each row that has to be merged as well. */
LP_INLINE lp_overlap *tally_columns(lp_tally *tallies, lp_overlap *next, lp_labelled_row a,
                                    lp_labelled_row b, size_t first, uint32_t rows,
                                    uint64_t *unlike) {
    const lp_words has_start = -(LP_LANE_NUMBERS + (int32_t)first) >> 31;
    const size_t lanes = LP_MIN(a.count - first, LP_WORD_LANES);
    for (size_t at = first, stop = first + (size_t)rows * a.count; at < stop;) {
        if ((a.runs[at] ^ b.runs[at]) & 1) {
            *unlike |= UINT64_C(1) << at / a.count;
            at += a.count;
            continue;
        }
        const uint32_t *upper = a.labels + at, *lower = b.labels + at;
        const lp_words uppers = LP_VECTOR_AT(upper, 0), lowers = LP_VECTOR_AT(lower, 0);
        lp_words sums = {0};
        for (; at < stop; at += a.count) {
            lp_words start =
                lp_greater_words(LP_VECTOR_AT(a.runs + at, -1), LP_VECTOR_AT(b.runs + at, -1));
            lp_words end = lp_lesser_words(LP_VECTOR_AT(a.runs, at), LP_VECTOR_AT(b.runs, at));
            lp_words pixels = (end >> 8) - (start >> 8 & has_start);
            lp_words relabelled =
                (LP_VECTOR_AT(a.labels, at) ^ uppers) | (LP_VECTOR_AT(b.labels, at) ^ lowers);
            relabelled |= -relabelled;
            lp_words either = relabelled | pixels;
            if (__builtin_expect(lp_words_before_negative(either) < lanes, 0)) {
                if (lp_words_before_negative(relabelled) < lanes)
                    break;
                *unlike |= UINT64_C(1) << at / a.count;
                pixels &= ~(pixels >> 31);
            }
            sums += pixels;
        }
        for (size_t lane = 0; lane < lanes; lane++)
            next = lp_tally_add(tallies, next, upper[lane], lower[lane], (uint32_t)sums[lane]);
    }
    return next;
}

__attribute__((noinline)) static lp_overlap *tally_band(lp_tally *tallies, lp_overlap *next,
                                                        const lp_labelled both[2], uint32_t y,
                                                        uint32_t rows) {
    const lp_labelled_row a = row_of(both[0], y), b = row_of(both[1], y);
    uint64_t unlike = 0;
    for (size_t first = 0; first < a.count; first += LP_WORD_LANES)
        next = tally_columns(tallies, next, a, b, first, rows, &unlike);
    for (; unlike; unlike &= unlike - 1)
        next = merge_row(tallies, next, both, y + (uint32_t)__builtin_ctzll(unlike), false);
    return next;
}

/* How many items of both lists, up to `most`, are each `step` more than the one before. It may read
 * a vector more. */
LP_INLINE uint32_t even_steps(const uint32_t *a, const uint32_t *b, uint32_t step, uint32_t most) {
    for (uint32_t i = 0; i < most; i += LP_WORD_LANES) {
        lp_words uneven = (LP_VECTOR_AT(a + i, 1) - LP_VECTOR_AT(a, i) - (int32_t)step) |
                          (LP_VECTOR_AT(b + i, 1) - LP_VECTOR_AT(b, i) - (int32_t)step);
        uneven |= -uneven;
        uint32_t lanes = lp_words_before_negative(uneven);
        if (lanes < LP_WORD_LANES)
            return LP_MIN(i + lanes, most);
    }
    return most;
}

/* How many rows are followed by enough runs for a vector to be read from any of theirs. */
static uint32_t rows_with_slack(const lp_layer *mask) {
    uint32_t rows = mask->height;
    while (rows && !lp_runs_with_slack(mask, lp_layer_row(mask, rows) - 1))
        rows--;
    return rows;
}

/* tally_band() has a bit for each row. There must be room for each run to close two tallies, so a
 * wide band has fewer rows. */
static uint32_t most_band_rows(uint32_t count) {
    enum { MOST_ROWS = 64, MOST_RUNS = 8192 };
    return count * MOST_ROWS <= MOST_RUNS ? MOST_ROWS : 1 + MOST_RUNS / count;
}

/* Leaves in the scratch buffers what lp_tallies_list() takes, with `listed` closed tallies. */
static lp_status gather_rows(const lp_labelled both[2], lp_buffer scratch[3], size_t *listed,
                             lp_error *err) {
    const lp_layer *upper = both[0].mask, *lower = both[1].mask;
    const uint32_t roomy = LP_MIN(rows_with_slack(upper), rows_with_slack(lower));
    lp_tally *tallies;
    lp_overlap *list;
    LP_TRY(lp_tallies_start(both[0].labels, scratch, &tallies, err));

    size_t used = 0, room = 1;
    LP_TRY(LP_ARRAY_IN(&scratch[0], room, &list, err));
    for (uint32_t y = 0, rows; y < upper->height; y += rows) {
        const lp_labelled_row a = row_of(both[0], y), b = row_of(both[1], y);
        const bool is_band = a.count == b.count && !((*a.runs ^ *b.runs) & 1) && y < roomy;
        rows = 1;
        if (is_band && a.count > 1)
            rows = even_steps(upper->words + y, lower->words + y, a.count,
                              LP_MIN(roomy - y, most_band_rows(a.count)));
        size_t most = used + (size_t)rows * (a.count + b.count);
        if (most > room)
            LP_TRY(LP_ARRAY_IN(&scratch[0], room = most, &list, err));
        lp_overlap *next = list + used;
        if (!is_band) {
            next = merge_row(tallies, next, both, y, true);
        } else if (a.count > 1) {
            next = tally_band(tallies, next, both, y, rows);
        } else { /* Rows of one run: as many as repeat it. */
            rows += even_steps(a.runs, b.runs, 0, roomy - y - 1);
            next = lp_tally_add(tallies, next, *a.labels, *b.labels, rows * upper->width);
        }
        used = (size_t)(next - list);
    }
    *listed = used;
    return LP_OK;
}

static lp_status overlap(lp_labelled upper, lp_labelled lower, lp_buffer *out, lp_buffer scratch[3],
                         lp_error *err) {
    if (!upper.labels->region_count || !lower.labels->region_count)
        return lp_regions_list(upper.labels, out, err);
    size_t count;
    LP_TRY(gather_rows((lp_labelled[]){upper, lower}, scratch, &count, err));
    return lp_tallies_list(upper.labels, lower.labels, scratch, count, out, err);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->overlap = overlap;
}
