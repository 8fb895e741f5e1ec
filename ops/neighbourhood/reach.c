/* Which pixels of a mask a cover does not reach, row by row. That finds overhangs, and with a mask
 * as its own cover it erodes or dilates. In what follows, solid is the cover's grey that spreads.
 *
 * The problem. To know that a pixel is out of reach, a sweep (sweep.h) searches every row of the
 * element's window for the solid nearest to it. The pixel below then needs the same rows but one,
 * and mostly finds the same runs.
 *
 * The idea. The screen is cut into vertical strips. For each row of the window, a strip remembers
 * the solid run that was last found there, and where the one before it ended. A vector of rows is
 * judged at a time, and only those are searched again whose runs are not the nearest to the pixel.
 *
 * Invariant: what a strip remembers is true of the cover, whichever column it was found for. So any
 * remembered run may show that a pixel is reached. */
#include "ops/neighbourhood/reach.h"

#include "engine/layer/vector.h"
#include "ops/simd.h"

/* FAR is a column well beyond any screen. NEVER is the half width of the rows that fill up the
 * window's last vector, and with it no run reaches the screen. */
enum { FAR = 1 << 20, NEVER = -4 * FAR };

/* For each row of a window. Between `before` and `start` lies void, and from there to `end` solid.
 * The runs are the nearest to any column from `before` up to `end`. */
typedef struct {
    int32_t *before, *start, *end;
} nearest_runs;

static lp_status start_reach(lp_reach *reach, lp_buffer *scratch, lp_error *err) {
    const lp_layer *cover = reach->cover;
    const lp_sweep *element = reach->element;
    const uint32_t half = element->half_height;
    const uint32_t window = (2 * half / LP_WORD_LANES + 1) * LP_WORD_LANES;
    /* Strips just wider than the element's longer radius are quickest, and need little memory. */
    uint32_t shift = 5;
    while (1U << shift <= LP_MAX(half, element->half_widths[0]))
        shift++;
    const uint32_t strips = (cover->width >> shift) + 1, room = 2 * window;
    int32_t *words;
    scratch->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(scratch, window + (1 + 3 * (uint64_t)room) * strips, &words, err));
    *reach = (lp_reach){.cover = cover,
                        .element = element,
                        .half_widths = words,
                        .first_y = (uint32_t *)words + window,
                        .runs = words + window + strips,
                        .window = window,
                        .room = room,
                        .strip_shift = shift};
    for (uint32_t i = 0; i < window; i++)
        words[i] = i <= 2 * half ? element->half_widths[i < half ? half - i : i - half] : NEVER;
    for (uint32_t i = 0; i < strips; i++)
        reach->first_y[i] = FAR;
    return LP_OK;
}

/* When the window of row y would leave a strip's arrays, it is moved to their start. */
static nearest_runs window_at(lp_reach *reach, uint32_t x, uint32_t y) {
    const size_t strip = x >> reach->strip_shift, room = reach->room;
    int32_t *before = reach->runs + 3 * room * strip, *start = before + room, *end = start + room;
    const uint32_t moved = y - reach->first_y[strip];
    if (moved > room - reach->window) {
        const size_t kept = room - LP_MIN(moved, room);
        reach->first_y[strip] = y;
        for (size_t i = 0; i < kept; i++)
            before[i] = before[moved + i], start[i] = start[moved + i], end[i] = end[moved + i];
        for (size_t i = kept; i < room; i++)
            before[i] = end[i] = -FAR, start[i] = FAR;
    }
    const size_t first = y - reach->first_y[strip];
    return (nearest_runs){before + first, start + first, end + first};
}

LP_INLINE bool is_void(const lp_reach *reach, lp_run of_cover) {
    return lp_run_grey(of_cover) != reach->element->flip_in;
}

/* Makes item i the runs that are nearest to column x of row y, which may be off the screen. */
LP_INLINE void search_row(const lp_reach *reach, uint32_t x, uint32_t y, nearest_runs to,
                          size_t i) {
    const lp_layer *cover = reach->cover;
    int32_t before = -FAR, start = FAR, end = FAR;
    if (y < cover->height) {
        const lp_run *first = lp_layer_row(cover, y), *solid = lp_layer_find(cover, x, y);
        solid += is_void(reach, *solid);
        if (solid - first >= 2)
            before = (int32_t)lp_run_end(solid[-2]);
        if (solid < lp_layer_row(cover, y + 1)) {
            start = solid > first ? (int32_t)lp_run_end(solid[-1]) : 0;
            end = (int32_t)lp_run_end(*solid);
        }
    }
    to.before[i] = before;
    to.start[i] = start;
    to.end[i] = end;
}

/* Searches the rows whose runs are not the nearest to column x, in these `lanes` of each vector.
 * Returns whether there were any. */
LP_INLINE bool search_rows(const lp_reach *reach, nearest_runs runs, uint32_t x, uint32_t y,
                           uint32_t lanes) {
    const lp_words column = (lp_words){0} + (int32_t)x;
    bool any = false;
    for (size_t first = 0; first < reach->window; first += LP_WORD_LANES) {
        uint32_t stale = lp_words_above(*(const lp_words *)(runs.before + first), column) |
                         ~lp_words_above(*(const lp_words *)(runs.end + first), column);
        for (stale &= lanes & lp_first_lanes(LP_WORD_LANES); stale; stale &= stale - 1) {
            const size_t i = first + (size_t)__builtin_ctz(stale);
            search_row(reach, x, y + (uint32_t)i - reach->element->half_height, runs, i);
            any = true;
        }
    }
    return any;
}

/* A column up to which these runs reach all from x on. It is x or less if they miss x. */
LP_INLINE int32_t reached_until(const lp_reach *reach, nearest_runs runs, int32_t x) {
    int32_t until = 0;
    for (size_t i = 0; i < reach->window; i++) {
        const int32_t half = reach->half_widths[i], before = runs.before[i], end = runs.end[i];
        const int32_t passed = before <= x ? before : -FAR;
        until = LP_MAX(until, (runs.start[i] - half <= x ? end : passed) + half);
    }
    return until;
}

/* The next column that is reached. The runs must be the nearest to a column that they miss. */
LP_INLINE int32_t missed_until(const lp_reach *reach, nearest_runs runs) {
    int32_t until = FAR;
    for (size_t i = 0; i < reach->window; i++)
        until = LP_MIN(until, runs.start[i] - reach->half_widths[i]);
    return until;
}

/* A row is out of reach up to column `missed`, and from there up to `reached` it is within it. */
typedef struct {
    int32_t missed, reached;
} stretches;

/* A pixel that is reached at all is mostly reached from many rows. So the first attempt searches
 * no row, and the second only a few. */
static stretches stretches_from(lp_reach *reach, uint32_t x, uint32_t y) {
    enum { EVERY_EIGHTH = 0x0101 };
    const int32_t column = (int32_t)x;
    const nearest_runs runs = window_at(reach, x, y);
    for (int attempt = 0; attempt < 3; attempt++) {
        if (attempt && !search_rows(reach, runs, x, y, attempt == 1 ? EVERY_EIGHTH : UINT32_MAX))
            continue;
        const int32_t until = reached_until(reach, runs, column);
        if (until > column)
            return (stretches){column, until};
    }
    const int32_t missed = missed_until(reach, runs);
    return (stretches){missed, reached_until(reach, runs, missed)};
}

/* Extends the row to column `end`, unless it is there already. */
LP_INLINE void fill_row(lp_row *row, uint32_t end, uint32_t grey) {
    if (end > (row->count ? lp_run_end(row->runs[row->count - 1]) : 0))
        lp_row_put(row, end, grey);
}

/* Likewise, with the runs from `run` on. */
LP_INLINE void copy_runs(lp_row *row, const lp_run *run, uint32_t end) {
    for (; lp_run_end(*run) < end; run++)
        lp_row_put(row, lp_run_end(*run), lp_run_grey(*run));
    lp_row_put(row, end, lp_run_grey(*run));
}

/* Much of a mask is reached from the cover's own row, which needs no strip. */
static uint32_t unreached_row(lp_reach *reach, const lp_layer *mask, uint32_t y, lp_run *runs) {
    const lp_run *own = lp_layer_row(mask, y), *near = lp_layer_row(reach->cover, y);
    const uint32_t near_count = lp_layer_row_runs(reach->cover, y), width = mask->width;
    const uint32_t half = reach->element->half_widths[0], reached = reach->element->flip_out;
    lp_row row = lp_row_start(runs);
    for (uint32_t x = 0, solid = is_void(reach, *near); x < width;) {
        while (lp_run_end(*own) <= x)
            own++;
        if (lp_run_grey(*own) == reached)
            x = lp_run_end(*own++);
        while (solid < near_count && lp_run_end(near[solid]) + half <= x)
            solid += 2;
        if (solid < near_count && (!solid || lp_run_end(near[solid - 1]) <= x + half)) {
            x = lp_run_end(near[solid]) + half;
        } else if (x < width) {
            const stretches next = stretches_from(reach, x, y);
            if ((uint32_t)next.missed > x) {
                fill_row(&row, x, reached);
                copy_runs(&row, own, LP_MIN((uint32_t)next.missed, width));
            }
            x = (uint32_t)next.reached;
        }
    }
    fill_row(&row, width, reached);
    return row.count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->start_reach = start_reach;
    simd->ops->unreached_row = unreached_row;
}
