/* A box over a mask, on the GPU. Solid is the grey that spreads.
 *
 * A row of the result is the union of the rows under the box, each with its solid made wider. One
 * thread could merge them all, but every row would then be read as often as the box is tall. So it
 * takes passes: the first unites a few neighbouring rows, the next a few of those unions, which lie
 * as far apart as each is tall, and so on. A box of up to 64 rows takes two. */
#include "engine/cuda/rows.cuh"
#include "ops/neighbourhood/gaps.h"
#include "ops/neighbourhood/tile.h"

enum { MOST_WAYS = 8, NO_SOLID = 2 * LP_MAX_SIDE };

struct box_pass {
    uint32_t spreads, left, right; /* the grey, and how far it spreads */
    uint32_t ways;
    int32_t rows[MOST_WAYS]; /* that are united, counted from the result's */
};

/* The next solid run of one of the rows. */
struct solid_cursor {
    uint32_t word, start;
};

/* `word` is a run's place in the mask, and `start` its first column. */
static __device__ solid_cursor find_solid(const lp_layer *mask, uint32_t width, uint32_t spreads,
                                          uint32_t word, uint32_t start) {
    if (start < width && lp_run_grey(mask->words[word]) != spreads)
        start = lp_run_end(mask->words[word++]);
    return {word, start < width ? start : (uint32_t)NO_SOLID};
}

/* Beyond the screen its outer rows stand in, which the box holds anyway. */
template <bool as_gaps>
static __device__ void unite_rows(const lp_rows *rows, uint32_t y, lp_row *out) {
    const box_pass pass = *(const box_pass *)rows->args;
    const lp_layer *mask = lp_rows_layer(rows, 0);
    const uint32_t width = rows->width;
    solid_cursor next[MOST_WAYS];
    LP_UNROLL
    for (uint32_t i = 0; i < MOST_WAYS; i++) {
        int32_t row = LP_CLAMP((int32_t)y + pass.rows[i], 0, (int32_t)rows->height - 1);
        next[i] =
            find_solid(mask, width, pass.spreads, mask->words[row], i < pass.ways ? 0 : width);
    }
    for (uint32_t x = 0; x < width;) {
        uint32_t start = NO_SOLID;
        LP_UNROLL
        for (uint32_t i = 0; i < MOST_WAYS; i++)
            start = LP_MIN(start, next[i].start);
        uint32_t end = LP_MIN(start - LP_MIN(start, pass.left), width);
        if (end > x && as_gaps)
            lp_row_put_gap(out, x, end < width ? end : (uint32_t)LP_PAST_ROW);
        else if (end > x)
            lp_row_put(out, end, 255 - pass.spreads);
        if (end == width)
            return;
        for (bool may_grow = true; may_grow && end < width;) {
            const uint32_t reached = end;
            may_grow = false;
            LP_UNROLL
            for (uint32_t i = 0; i < MOST_WAYS; i++)
                if (next[i].start <= end + pass.left) {
                    uint32_t own_end = lp_run_end(mask->words[next[i].word]);
                    end = LP_CLAMP(own_end + pass.right, end, width);
                    next[i] = find_solid(mask, width, pass.spreads, next[i].word + 1, own_end);
                    may_grow |= next[i].start <= end + pass.left;
                }
            may_grow |= end != reached;
        }
        x = end;
        if (!as_gaps)
            lp_row_put(out, end, pass.spreads);
    }
    if (as_gaps)
        lp_row_put_gap(out, width, LP_PAST_ROW);
}

/* The fewest rows to unite in each pass that still give the fewest passes. */
static uint32_t ways_for(uint32_t rows) {
    uint32_t passes = 1;
    for (uint64_t reached = MOST_WAYS; reached < rows; reached *= MOST_WAYS)
        passes++;
    for (uint32_t ways = 1;; ways++) {
        uint64_t reached = 1;
        for (uint32_t i = 0; i < passes; i++)
            reached *= ways;
        if (reached >= rows)
            return ways;
    }
}

static lp_status apply_box(lp_device_work *work, lp_box_reach box, uint32_t spreads, bool as_gaps) {
    uint32_t above = box.before[1], below = box.after[1];
    const uint32_t ways = ways_for(above + 1 + below);
    box_pass pass = {spreads, box.after[0], box.before[0], 0, {}};
    const lp_bytes *masks = work->in;
    for (uint32_t taken = 1;; masks = work->out, pass.left = pass.right = 0) {
        uint32_t more = LP_MIN(above + below, taken * (ways - 1)), up = LP_MIN(above, more);
        pass.ways = 1 + (more + taken - 1) / taken;
        for (uint32_t i = 0; i < MOST_WAYS; i++)
            pass.rows[i] = (int32_t)LP_MIN(i * taken, more) - (int32_t)up;
        LP_TRY(lp_device_set_inputs(work, {&pass, sizeof pass}, masks, 1));
        above -= up;
        below -= more - up;
        taken += more;
        const bool is_last = !above && !below;
        LP_TRY(is_last && as_gaps ? lp_rows_cuda<unite_rows<true>>(work)
                                  : lp_rows_cuda<unite_rows<false>>(work));
        if (is_last)
            return LP_OK;
    }
}

extern "C" lp_status lp_mask_box_cuda(lp_device_work *work) {
    const lp_stencil *stencil = (const lp_stencil *)work->args;
    return apply_box(work, stencil->box, stencil->flip, false);
}

extern "C" lp_status lp_box_gaps_cuda(lp_device_work *work) {
    const uint32_t *radius = (const uint32_t *)work->args;
    const uint32_t across = LP_MIN(radius[0], work->view.width - 1);
    const uint32_t down = LP_MIN(radius[1], work->view.height - 1);
    return apply_box(work, {{across, down}, {across, down}}, 255, true);
}
