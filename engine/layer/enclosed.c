/* Finding the enclosed voids on the CPU: two-pass labelling, on bands of gaps.
 *
 * A band is consecutive rows in which gap i of each touches just gap i of the next. One pass over
 * all the gaps, a vector at a time, finds the bands, and gives each column of a band a provisional
 * label from the band above. Labels that meet are joined in a union-find, under the earliest. The
 * second pass then walks down only those columns that have not joined the outside.
 *
 * Invariant: new labels are made in raster order, so a region's root is that of its first pixel. */
#include "engine/layer/enclosed.h"
#include "engine/layer/pairing.h"
#include "engine/layer/patterns.h"

#define NO_LABEL UINT32_MAX

typedef struct {
    const lp_gaps *gaps;
    uint32_t *band_ends; /* the row after each band */
    uint32_t *labels;    /* of each band's columns, one band after another */
    uint32_t *parents, label_count;
} labeller;

/* The row after the band that starts with row y. */
LP_INLINE uint32_t band_end(const lp_gaps *gaps, uint32_t y) {
    const lp_gap *above = lp_layer_row(gaps, y), *below = lp_layer_row(gaps, y + 1);
    const size_t most = lp_runs_with_slack(gaps, below);
    size_t kept = 0;
    for (; kept < most; kept += LP_WORD_LANES) {
        const uint32_t lanes = lp_count_partners(above + kept, below + kept, &(lp_words){0});
        if (lanes < LP_WORD_LANES) {
            kept += lanes;
            break;
        }
    }
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): every row has a gap */
    return y + 1 + (uint32_t)LP_MIN(kept, most) / lp_layer_row_runs(gaps, y);
}

LP_INLINE bool meets_next(lp_gap gap, const lp_gap *partner) {
    return lp_gap_end(*partner) < lp_gap_end(gap) && lp_gap_start(partner[1]) < lp_gap_end(gap);
}

/* Labels row y from the row above, whose `labels` are followed by room for its own. Returns how
 * many labels there then are. */
LP_INLINE uint32_t connect_row(labeller at, uint32_t y, uint32_t *labels) {
    const lp_gap *above = lp_layer_row(at.gaps, y - 1), *row = lp_layer_row(at.gaps, y);
    const size_t count = lp_layer_row_runs(at.gaps, y);
    const bool has_slack = lp_runs_with_slack(at.gaps, row) >= count;
    uint32_t *own = labels + (row - above), label = NO_LABEL;
    for (size_t i = 0, j = 0; j < count;) {
        if (has_slack && label == NO_LABEL) {
            const size_t partners = lp_count_partners(above + i, row + j, &(lp_words){0});
            *(lp_words *)(own + j) = *(const lp_words *)(labels + i);
            if (partners >= count - j)
                break;
            i += partners, j += partners;
            if (partners == LP_WORD_LANES)
                continue;
        }
        if (LP_MAX(lp_gap_start(above[i]), lp_gap_start(row[j])) <
            LP_MIN(lp_gap_end(above[i]), lp_gap_end(row[j])))
            label = label == NO_LABEL ? labels[i] : lp_join_roots(at.parents, label, labels[i]);
        const bool stays = meets_next(row[j], above + i);
        i += !meets_next(above[i], row + j);
        if (stays)
            continue;
        if (label == NO_LABEL) {
            label = at.label_count++;
            at.parents[label] = label;
        }
        own[j++] = label;
        label = NO_LABEL;
    }
    return at.label_count;
}

/* A row's last gap is joined to the outside through those above it. */
static void label_bands(labeller *at) {
    const lp_gaps *gaps = at->gaps;
    uint32_t *labels = at->labels, *end = at->band_ends;
    at->parents[LP_OUTER_VOID] = LP_OUTER_VOID;
    at->label_count = 1;
    for (uint32_t i = 0; i < lp_layer_row_runs(gaps, 0); i++)
        labels[i] = LP_OUTER_VOID;
    for (uint32_t y = 0;; y = *end++) {
        *end = band_end(gaps, y);
        for (uint32_t row = y; *labels != LP_OUTER_VOID && row < *end; row++)
            if (lp_gap_start(*lp_layer_row(gaps, row)) == 0)
                *labels = lp_join_roots(at->parents, LP_OUTER_VOID, *labels);
        if (*end == gaps->height)
            break;
        at->label_count = connect_row(*at, *end, labels);
        labels += lp_layer_row_runs(gaps, y);
    }
    for (uint32_t i = 0; i < lp_layer_row_runs(gaps, gaps->height - 1); i++)
        lp_join_roots(at->parents, LP_OUTER_VOID, labels[i]);
}

/* Turns `parents`, and then the bands' labels, into regions. Counts those and the enclosed gaps. */
static void number_regions(const labeller *at, lp_labels *counts) {
    uint32_t regions = 0, gaps = 0;
    uint32_t *parents = at->parents, *label = at->labels;
    for (uint32_t i = 0; i < at->label_count; i++)
        parents[i] = parents[i] == i ? regions++ : parents[parents[i]];
    const uint32_t *end = at->band_ends;
    for (uint32_t y = 0; y < at->gaps->height; y = *end++) {
        uint32_t enclosed = 0;
        for (const uint32_t *stop = label + lp_layer_row_runs(at->gaps, y); label < stop; label++)
            enclosed += (*label = parents[*label]) != LP_OUTER_VOID;
        gaps += enclosed * (*end - y);
    }
    *counts = (lp_labels){gaps, regions};
}

/* Lists the gaps of a band's column, which are `stride` apart in the list, from `place` on. */
LP_INLINE void list_column(const lp_gaps *gaps, uint32_t first, uint32_t end, uint32_t column,
                           uint32_t label, size_t place, size_t stride, lp_labels *out) {
    lp_enclosed_gap *list = (lp_enclosed_gap *)lp_enclosed_gaps(out);
    lp_region *region = (lp_region *)lp_labels_regions(out) + label, sums = *region;
    const lp_gap *gap = lp_layer_row(gaps, first) + column;
    const size_t count = lp_layer_row_runs(gaps, first);
    if (!sums.pixels)
        sums = (lp_region){.left = LP_MAX_SIDE, .top = first, .first_x = lp_gap_start(*gap)};
    for (uint32_t y = first; y < end; y++, gap += count, place += stride) {
        const lp_enclosed_gap own = list[place] =
            (lp_enclosed_gap){y, lp_gap_start(*gap), lp_gap_end(*gap)};
        out->of_run[place] = label;
        sums.pixels += own.end - own.start;
        sums.left = LP_MIN(sums.left, own.start);
        sums.right = LP_MAX(sums.right, own.end);
    }
    sums.bottom = end;
    *region = sums;
}

static void list_gaps(const labeller *at, lp_labels *out) {
    const uint32_t *labels = at->labels, *end = at->band_ends;
    lp_region *regions = (lp_region *)lp_labels_regions(out);
    memset(regions, 0, sizeof *regions * out->region_count);
    regions[LP_OUTER_VOID] = lp_outside_region(at->gaps);
    for (uint32_t y = 0, place = 0; place < out->run_count; y = *end++) {
        const uint32_t count = lp_layer_row_runs(at->gaps, y);
        uint32_t *columns = at->parents, enclosed = 0; /* the parents are no longer needed */
        for (uint32_t i = 0; i < count; i++) {
            columns[enclosed] = i;
            enclosed += labels[i] != LP_OUTER_VOID;
        }
        for (uint32_t i = 0; i < enclosed; i++)
            list_column(at->gaps, y, *end, columns[i], labels[columns[i]], place + i, enclosed,
                        out);
        place += enclosed * (*end - y);
        labels += count;
    }
}

static lp_status find_enclosed(const lp_gaps *gaps, lp_buffer *out, lp_buffer *scratch,
                               lp_error *err) {
    const uint64_t count = lp_layer_runs(gaps);
    labeller at = {.gaps = gaps};
    scratch->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(scratch, gaps->height + 2 * count + LP_WORD_LANES, &at.band_ends, err));
    at.parents = at.band_ends + gaps->height;
    at.labels = at.parents + count;
    label_bands(&at);
    lp_labels counts;
    number_regions(&at, &counts);
    out->size = 0;
    LP_TRY(lp_buffer_resize(out,
                            lp_enclosed_bytes(counts.run_count, 0) +
                                sizeof(lp_region) * (uint64_t)counts.region_count,
                            err));
    *(lp_labels *)out->data = counts;
    list_gaps(&at, (lp_labels *)out->data);
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->find_enclosed = find_enclosed;
}
