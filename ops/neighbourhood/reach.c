/* Which pixels of a mask a cover does not reach, row by row.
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
 * remembered run may show that a pixel is reached, and distant strips may share their arrays. */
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

static lp_status start_reach(lp_reach *reach, const lp_layer *cover, const lp_sweep *element,
                             lp_buffer *scratch, lp_error *err) {
    const uint32_t half = element->half_height;
    const uint32_t window = (2 * half / LP_WORD_LANES + 1) * LP_WORD_LANES;
    /* Strips as wide as the element's longer radius are quickest, and keep the arrays small. */
    uint32_t shift = 4, strips = 1;
    while (1U << shift <= LP_MAX(half, element->half_widths[0]))
        shift++;
    while (strips < LP_MOST_STRIPS && strips << shift < cover->width)
        strips *= 2;
    int32_t *words;
    scratch->size = 0; /* so that growing copies nothing */
    LP_TRY(LP_ARRAY_IN(scratch, window + 3 * 2 * (uint64_t)window * strips, &words, err));
    for (uint32_t i = 0; i < window; i++)
        words[i] = i <= 2 * half ? element->half_widths[i < half ? half - i : i - half] : NEVER;
    *reach = (lp_reach){.cover = cover,
                        .element = element,
                        .half_widths = words,
                        .runs = words + window,
                        .window = window,
                        .room = 2 * window,
                        .strip_shift = shift,
                        .strip_mask = strips - 1};
    for (uint32_t i = 0; i < strips; i++)
        reach->first_y[i] = FAR;
    return LP_OK;
}

/* A strip forgets everything when the window of row y leaves its arrays. */
static nearest_runs window_at(lp_reach *reach, uint32_t x, uint32_t y) {
    const size_t strip = x >> reach->strip_shift & reach->strip_mask, room = reach->room;
    int32_t *before = reach->runs + 3 * room * strip, *start = before + room, *end = start + room;
    if (y - reach->first_y[strip] > room - reach->window) {
        reach->first_y[strip] = y;
        for (size_t i = 0; i < room; i++)
            before[i] = end[i] = -FAR, start[i] = FAR;
    }
    const size_t first = y - reach->first_y[strip];
    return (nearest_runs){before + first, start + first, end + first};
}

/* Makes item i the runs that are nearest to column x of row y, which may be off the screen. */
LP_INLINE void search_row(const lp_layer *cover, uint32_t x, uint32_t y, nearest_runs to,
                          size_t i) {
    int32_t before = -FAR, start = FAR, end = FAR;
    if (y < cover->height) {
        const lp_run *first = lp_layer_row(cover, y), *solid = lp_layer_find(cover, x, y);
        solid += !lp_run_grey(*solid);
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
            search_row(reach->cover, x, y + (uint32_t)i - reach->element->half_height, runs, i);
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

/* The stretch of row y that begins at x, as a run that is white if it is out of reach. A pixel that
 * is reached at all is mostly reached from many rows. So the first round searches no row, and the
 * second only a few. */
static lp_run stretch_from(lp_reach *reach, uint32_t x, uint32_t y) {
    enum { EVERY_EIGHTH = 0x0101 };
    const int32_t width = (int32_t)reach->cover->width, column = (int32_t)x;
    const nearest_runs runs = window_at(reach, x, y);
    for (int round = 0; round < 3; round++) {
        if (round && !search_rows(reach, runs, x, y, round == 1 ? EVERY_EIGHTH : UINT32_MAX))
            continue;
        const int32_t until = reached_until(reach, runs, column);
        if (until > column)
            return lp_run_make((uint32_t)LP_MIN(until, width), 0);
    }
    return lp_run_make((uint32_t)LP_MIN(missed_until(reach, runs), width), 255);
}

/* Copies columns `start` up to `end` of a row, from the run that holds `start`, after black. */
LP_INLINE void put_columns(lp_row *row, const lp_run *run, uint32_t start, uint32_t end) {
    if (start > (row->count ? lp_run_end(row->runs[row->count - 1]) : 0))
        lp_row_put(row, start, 0);
    for (; lp_run_end(*run) < end; run++)
        lp_row_put(row, lp_run_end(*run), lp_run_grey(*run));
    lp_row_put(row, end, lp_run_grey(*run));
}

/* Most of a mask is reached from the cover's own row, which needs no strip. */
static uint32_t unreached_row(lp_reach *reach, const lp_layer *mask, uint32_t y, lp_run *runs) {
    const lp_run *own = lp_layer_row(mask, y), *near = lp_layer_row(reach->cover, y);
    const uint32_t near_count = lp_layer_row_runs(reach->cover, y), width = mask->width;
    const uint32_t half = reach->element->half_widths[0];
    lp_row row = lp_row_start(runs);
    for (uint32_t x = 0, solid = !lp_run_grey(*near); x < width;) {
        while (lp_run_end(*own) <= x)
            own++;
        if (!lp_run_grey(*own))
            x = lp_run_end(*own++);
        while (solid < near_count && lp_run_end(near[solid]) + half <= x)
            solid += 2;
        if (solid < near_count && (!solid || lp_run_end(near[solid - 1]) <= x + half)) {
            x = lp_run_end(near[solid]) + half;
        } else if (x < width) {
            const lp_run stretch = stretch_from(reach, x, y);
            if (lp_run_grey(stretch))
                put_columns(&row, own, x, lp_run_end(stretch));
            x = lp_run_end(stretch);
        }
    }
    if (row.count && lp_run_end(runs[row.count - 1]) < width)
        lp_row_put(&row, width, 0);
    return row.count;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->start_reach = start_reach;
    simd->ops->unreached_row = unreached_row;
}
