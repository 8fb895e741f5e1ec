/* The dilation or erosion of a mask by a box. In what follows, solid is the grey that spreads.
 *
 * A row is taken as its gaps (gaps.h). The box's width shortens each gap at both ends, and its
 * height leaves only what is void in so many rows one below another. So the gaps of each row are
 * intersected with those of the next, the result with itself two rows farther down, and so on,
 * twice as far each time. gap_bands.h does that for many rows at once. */
#include <assert.h>

#include "engine/layer/gap_bands.h"

enum { LANES = LP_WORD_LANES, BANDS = LP_GAP_BANDS };

typedef struct {
    const lp_layer *mask;
    uint32_t up, down;    /* how many rows above and below its own a row of the result depends on */
    uint32_t left, right; /* how far solid spreads each way */
    lp_mask_work work;
} box_rule;

/* The bands that are worked on together. Band i gives rows `starts[i]` up to `starts[i + 1]` of the
 * result. Its list begins with all the rows that those depend on, and each intersection uses some
 * of them up. */
typedef struct {
    size_t count;
    uint32_t starts[BANDS + 1];
    lp_gap_list lists[BANDS];
} band_set;

LP_INLINE lp_words in_all_lanes(uint32_t word) {
    return (lp_words){0} + (int32_t)word;
}

LP_INLINE lp_words at_most(lp_words words, uint32_t most) {
    return lp_choose_above(words, in_all_lanes(most), in_all_lanes(most), words);
}

/* ---- From runs to gaps ---- */

/* Adds the shortened gaps of the first `count` runs of a vector. It reads the run before them too.
 * A solid run is taken as a gap that starts at the layer's width, so only a row's last is kept. */
LP_INLINE lp_gap *add_gaps(const box_rule *box, uint32_t width, const lp_run *runs, size_t count,
                           lp_gap *to) {
    const lp_words before = *(const lp_words *)(runs - 1), run = *(const lp_words *)runs;
    const lp_words none = {0}, within_row = in_all_lanes(lp_run_make(width, 0) - 1);
    const lp_words is_void = (run ^ (int32_t)box->work.spreads) & 1;
    lp_words start = lp_choose_above(before, within_row, none, (before >> 8) + (int32_t)box->right);
    start = lp_choose_above(is_void, none, at_most(start, width), in_all_lanes(width));
    const lp_words end = lp_choose_above(run, within_row, in_all_lanes(LP_PAST_ROW),
                                         (run >> 8) - (int32_t)box->left);
    const uint32_t kept = lp_words_above(end, start);
    const lp_words gaps = (lp_words)((lp_unsigned_words)end << 16) | start;
    lp_store_lanes(to, gaps ^ in_all_lanes(lp_gap_make(0, 0)), kept);
    return to + lp_count_lanes(kept & lp_first_lanes(count));
}

/* Adds the gaps of rows `first` up to `end`. The first and last runs are read from a copy, since
 * the layer may have nothing beside them. */
static lp_gap *add_rows(box_rule box, uint32_t first, uint32_t end, lp_gap *to) {
    const uint32_t width = box.mask->width;
    const lp_run *run = lp_layer_row(box.mask, first), *stop = lp_layer_row(box.mask, end);
    for (lp_run before = lp_run_make(width, 0); run < stop; before = run[-1]) {
        lp_run copy[1 + LANES] = {before};
        const size_t count = LP_MIN((size_t)(stop - run), (size_t)LANES);
        memcpy(copy + 1, run, sizeof *run * count);
        to = add_gaps(&box, width, copy + 1, count, to);
        for (run += count; stop - run >= LANES; run += LANES)
            to = add_gaps(&box, width, run, LANES, to);
    }
    return to;
}

static lp_gap *add_void_rows(uint32_t count, lp_gap *to) {
    while (count--)
        *to++ = lp_gap_make(0, LP_PAST_ROW);
    return to;
}

/* Rows that are off the screen are void. */
static lp_status list_gaps(const box_rule *box, band_set *bands, lp_buffer *buffer) {
    const lp_layer *mask = box->mask;
    const uint32_t *starts = bands->starts;
    uint32_t tops[BANDS], bottoms[BANDS];
    uint64_t most = 0;
    for (size_t i = 0; i < bands->count; i++) {
        tops[i] = starts[i] - LP_MIN(starts[i], box->up);
        bottoms[i] = LP_MIN(starts[i + 1] + box->down, mask->height);
        const uint32_t rows = starts[i + 1] - starts[i] + box->up + box->down;
        most += (mask->words[bottoms[i]] - mask->words[tops[i]]) / 2 + rows + LP_STEP_SLACK;
    }
    lp_gap *to;
    buffer->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(buffer, most, &to, box->work.err));
    for (size_t i = 0; i < bands->count; i++, to += LP_STEP_SLACK) {
        bands->lists[i].gaps = to;
        to = add_void_rows(tops[i] + box->up - starts[i], to);
        to = add_rows(*box, tops[i], bottoms[i], to);
        bands->lists[i].stop = to = add_void_rows(starts[i + 1] + box->down - bottoms[i], to);
    }
    return LP_OK;
}

/* ---- Intersecting a list with itself, some rows farther down ---- */

static const lp_gap *skip_rows(const lp_gap *from, uint32_t count) {
    while (count)
        count -= *from++ >> 16 == (LP_PAST_ROW ^ LP_GAP_BIAS);
    return from;
}

/* Moves the bands' lists to `buffer`, with `shift` rows fewer. */
static lp_status intersect(band_set *bands, uint32_t shift, lp_buffer *buffer, lp_error *err) {
    lp_gap_pair pairs[BANDS];
    for (size_t i = 0; i < bands->count; i++) {
        const lp_gap_list own = bands->lists[i];
        assert(own.gaps && own.gaps < own.stop); /* every row has a gap */
        pairs[i] = (lp_gap_pair){own.gaps, own.stop, skip_rows(own.gaps, shift), own.stop};
    }
    return lp_intersect_bands(pairs, bands->count, buffer, bands->lists, err);
}

/* ---- From the lists to the result ---- */

/* A solid run ends where each gap starts, and a void one where it ends. Those that would be empty
 * are at the ends of rows, and are left out. */
static lp_run *add_runs(const lp_gap_list *from, uint32_t width, uint32_t spreads, lp_run *to) {
    typedef uint64_t word_pairs __attribute__((vector_size(LP_VECTOR_BYTES)));
    const lp_words greys = (lp_words)((word_pairs){0} + (UINT64_C(255) << 32)) ^ (int32_t)spreads;
    for (const lp_gap *at = from->gaps, *stop = from->stop; at < stop; at += LANES / 2) {
        const lp_words ends = at_most(lp_widen_halves(at) + LP_GAP_BIAS, width);
        uint32_t kept = lp_words_above(ends, (lp_words)((word_pairs)ends << 32));
        lp_prefetch_output(to);
        lp_store_lanes(to, ends << 8 | greys, kept);
        if (__builtin_expect(stop - at < LANES / 2, 0))
            kept &= lp_first_lanes(2 * (size_t)(stop - at));
        to += lp_count_lanes(kept);
    }
    return to;
}

/* Adds the bands' rows to the layer that is being built in `out`. */
typedef lp_status band_writer(const box_rule *box, const band_set *bands, lp_buffer *out);

static lp_status write_runs(const box_rule *box, const band_set *bands, lp_buffer *out) {
    const lp_mask_work work = box->work;
    const uint32_t y = bands->starts[0];
    LP_TRY(lp_layer_keep_pace(out, box->mask, y,
                              2 * lp_count_gaps(bands->lists, bands->count) + LANES, work.err));
    lp_layer *layer = (lp_layer *)out->data;
    lp_run *to = layer->words + layer->words[y];
    for (size_t i = 0; i < bands->count; i++)
        to = add_runs(&bands->lists[i], layer->width, work.spreads, to);
    work.simd->index_rows(layer, y, (uint32_t)(to - layer->words), lp_run_make(layer->width, 0));
    out->size = (size_t)((uint8_t *)to - out->data);
    return LP_OK;
}

static lp_status write_gaps(const box_rule *box, const band_set *bands, lp_buffer *out) {
    return lp_append_gaps(bands->lists, bands->count, box->mask, bands->starts[0], box->work, out);
}

/* ---- The whole mask ---- */

/* A band is at least twice as tall as the box, since the rows beside it are worked on twice. */
static lp_status apply_box(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                           lp_mask_work work, band_writer *write, lp_buffer *out) {
    const uint32_t width = mask->width, height = mask->height;
    const box_rule box = {.mask = mask,
                          .up = LP_MIN(before[1], height - 1),
                          .down = LP_MIN(after[1], height - 1),
                          .left = LP_MIN(after[0], width),
                          .right = LP_MIN(before[0], width),
                          .work = work};
    const uint32_t rows = box.up + 1 + box.down;
    const uint32_t words =
        write == write_gaps ? (lp_layer_runs(mask) + height) / 2 : lp_layer_runs(mask);
    LP_TRY(lp_layer_start(out, width, height, LP_MIN(words, LP_MODEST_RUNS), work.err));
    for (uint32_t y = 0; y < height;) {
        band_set bands = {.starts = {y}};
        while (bands.count < BANDS && y < height)
            y = bands.starts[++bands.count] = lp_gap_band_end(mask, mask, y, 2 * rows - 1);
        LP_TRY(list_gaps(&box, &bands, &work.scratch[0]));
        for (uint32_t taken = 1, side = 1; taken < rows; taken *= 2, side ^= 1)
            LP_TRY(intersect(&bands, LP_MIN(taken, rows - taken), &work.scratch[side], work.err));
        LP_TRY(write(&box, &bands, out));
    }
    return LP_OK;
}

static lp_status mask_box(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                          lp_mask_work work, lp_buffer *out) {
    return apply_box(mask, before, after, work, write_runs, out);
}

static lp_status box_gaps(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                          lp_mask_work work, lp_buffer *out) {
    return apply_box(mask, before, after, work, write_gaps, out);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->mask_box = mask_box;
    simd->box_gaps = box_gaps;
}
