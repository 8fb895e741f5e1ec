/* The CPU's short cut for z-blend, on a layer whose steps are thin.
 *
 * THE PROBLEM. Tiles (filter_blend.h) take in a halo as wide as the widest ramp around every edge.
 * But most walls are steep: a 12K layer has about 25,000 pixels on steps, and nearly all of them
 * lie within three pixels of both edges.
 *
 * THE METHOD. The steps are found on runs, as the neighbours' mask less the layer's own, and only
 * their pixels are visited. Each needs its distance to two kinds of target: the layer's solid, and
 * the neighbours' void.
 *
 * 1. The rows around the pixel's own are kept as bits. In a window of 9 x 7 only 20 distances
 *    occur. Nine bits of a row index a table that ranks the nearest target among them, and the two
 *    least ranks index a table of greys, so a pixel takes no root, quotient or branch.
 * 2. If a pixel beyond the window could be nearer than that, the mask's runs are searched, a row at
 *    a time outward.
 * 3. The pixels of a row are then spliced into the row's runs.
 *
 * The search is slow, so a sample of the pixels says beforehand whether tiles would be quicker.
 * Both ways give the same bytes. */
#include "engine/layer/vector.h"
#include "ops/neighbourhood/band.h"
#include "ops/neighbourhood/filter_blend.h"
#include "ops/simd.h"

/* The window is wider than tall, since columns cost no loads and many pixels are narrow. */
enum { REACH_X = 4, REACH_Y = 3, COLUMNS = 2 * REACH_X + 1, ROWS = 2 * REACH_Y + 1, RING = 8 };
enum { RANKS = (REACH_X + 1) * (REACH_Y + 1), UNCERTAIN = -1 }; /* rank RANKS: no target */
enum { OWN, NEIGHBOURS, SIDES };

/* The grey that each side measures to. */
static const uint32_t target_of[SIDES] = {[OWN] = 255, [NEIGHBOURS] = 0};

typedef uint64_t words __attribute__((vector_size(32), aligned(8), may_alias));
enum { WORDS = sizeof(words) / sizeof(uint64_t) };

typedef struct {
    const lp_metric *metric;
    const lp_layer *layer, *masks[SIDES], *steps;

    /* By the rows from the pixel, and the bits of the targets in the window's row there. */
    uint8_t ranks[REACH_Y + 1][1 << COLUMNS];
    uint32_t distances[RANKS + 1];       /* by rank */
    int16_t ramps[RANKS + 1][RANKS + 1]; /* by the rank on each side: a grey, or UNCERTAIN */
    uint32_t certain;                    /* no pixel beyond the window is nearer than this */

    /* Both masks' row y is at y % RING. Column x is bit x + REACH_X, so its window starts at x. */
    uint64_t *ring;
    size_t row_words;
    uint32_t next_row; /* the first that is not drawn yet */
    uint32_t *pixels;  /* for each of a row's pixels on steps: its column, and then its ramp */
} blender;

/* ---- The masks ---- */

/* Leaves them in the first three scratch buffers. The others are then free. */
static lp_status find_steps(const lp_work *work, blender *self) {
    const lp_simd *simd = work->ctx->simd;
    uint8_t table[LP_JOIN_TABLE_BYTES] = {0};
    memset(table + self->metric->solid_from, 255, 256 - self->metric->solid_from);
    lp_buffer *neighbours = work->scratch, *own = neighbours + 1, *spare = own + 1;
    lp_mask_work how = {255, simd, work->scratch + 3, work->err};
    LP_TRY(lp_join_layer(simd, lp_work_layer(work, 1), table, neighbours, work->err));
    for (uint32_t input = 2; input < work->in_count; input++) {
        LP_TRY(lp_join_layer(simd, lp_work_layer(work, input), table, own, work->err));
        LP_TRY(simd->mask_unite(lp_layer_in(neighbours), lp_layer_in(own), how, spare));
        lp_buffer united = *spare;
        *spare = *neighbours;
        *neighbours = united;
    }
    LP_TRY(lp_join_layer(simd, self->layer, table, own, work->err));
    self->masks[OWN] = lp_layer_in(own);
    self->masks[NEIGHBOURS] = lp_layer_in(neighbours);
    LP_TRY(simd->mask_subtract(self->masks[NEIGHBOURS], self->masks[OWN], how, spare));
    self->steps = lp_layer_in(spare);
    return LP_OK;
}

/* ---- Distances from runs ---- */

/* Rounded down, and at most the range. */
static uint32_t distance_of(const lp_metric *metric, int64_t squared) {
    uint32_t root = lp_floor_sqrt(squared);
    return LP_MIN(root, metric->range);
}

/* The columns from x to the nearest target in row y, or UINT32_MAX. */
static inline uint32_t nearest_in_row(const lp_layer *mask, uint32_t target, uint32_t x,
                                      uint32_t y) {
    const lp_run *run = lp_layer_find(mask, x, y);
    uint32_t left = run > lp_layer_row(mask, y) ? x + 1 - lp_run_end(run[-1]) : UINT32_MAX;
    uint32_t right = lp_run_end(*run) < mask->width ? lp_run_end(*run) - x : UINT32_MAX;
    return lp_run_grey(*run) == target ? 0 : LP_MIN(left, right);
}

/* The distance to the side's nearest target, or `limit` if that is less. */
static uint32_t search(const blender *self, int side, uint32_t x, uint32_t y, uint32_t limit) {
    const lp_metric *metric = self->metric;
    const lp_layer *mask = self->masks[side];
    int64_t least = (int64_t)limit * limit;
    for (uint32_t dy = 0; dy <= y || y + dy < mask->height; dy++) {
        int64_t along = lp_squared(dy, metric->pitch[1], limit);
        if (along >= least)
            break;
        uint32_t above = nearest_in_row(mask, target_of[side], x, y - LP_MIN(dy, y));
        uint32_t below = nearest_in_row(mask, target_of[side], x, LP_MIN(y + dy, mask->height - 1));
        least = LP_MIN(least, along + lp_squared(LP_MIN(above, below), metric->pitch[0], limit));
    }
    return distance_of(metric, least);
}

/* Costs are counted in rows that are searched. A pixel's window costs about as much as one. */
static uint64_t cost_of_pixel(const blender *self, uint32_t x, uint32_t y) {
    uint32_t gone = search(self, OWN, x, y, self->metric->range);
    uint32_t left = search(self, NEIGHBOURS, x, y, self->metric->range - gone);
    if (LP_MAX(gone, left) <= self->certain)
        return 1;
    return 2 * (uint64_t)LP_MIN((gone + left) / self->metric->pitch[1] + 2, self->layer->height);
}

/* About how many columns tiles would take in. Edges that lie close together share theirs. */
static uint64_t columns_in_tiles(const lp_layer *mask, uint32_t columns_per_edge) {
    const lp_run *runs = lp_layer_row(mask, 0);
    uint64_t columns = columns_per_edge;
    /* At a row's first run the difference wraps, so that it counts in full. */
    for (size_t i = 1, count = lp_layer_runs(mask); i < count; i++)
        columns +=
            LP_MIN(lp_run_end(runs[i]) - lp_run_end(runs[i - 1]) - 1, columns_per_edge - 1) + 1;
    return columns;
}

static bool steps_are_thin(const blender *self, const lp_stencil *stencil) {
    enum { SPACING = 251 };        /* of the pixels in the sample */
    enum { COLUMNS_PER_COST = 4 }; /* measured: tiles take these in the time of one searched row */
    uint64_t tiles = 0, cost = 0;
    for (size_t side = 0; side < SIDES; side++)
        tiles += columns_in_tiles(self->masks[side], stencil->halo[0] + LP_CELL) / COLUMNS_PER_COST;
    const lp_layer *steps = self->steps;
    const lp_run *run = lp_layer_row(steps, 0);
    for (uint32_t y = 0, start = 0, skipped = SPACING / 2; y < steps->height; run++) {
        uint32_t end = lp_run_end(*run), lit = (end - start) * (*run & 1);
        for (; skipped < lit; skipped += SPACING)
            if ((cost += SPACING * cost_of_pixel(self, start + skipped, y)) > tiles)
                return false;
        skipped -= lit;
        y += end == steps->width;
        start = end * (end != steps->width);
    }
    return true;
}

/* ---- Distances from bits ---- */

static void fill_tables(blender *self) {
    const lp_metric *metric = self->metric;
    uint32_t by_offset[RANKS], *by_rank = self->distances;
    for (uint32_t i = 0; i < RANKS; i++)
        by_offset[i] =
            distance_of(metric, lp_squared(i / (REACH_X + 1), metric->pitch[1], metric->range) +
                                    lp_squared(i % (REACH_X + 1), metric->pitch[0], metric->range));
    by_rank[RANKS] = metric->range;
    memset(self->ranks, RANKS, sizeof self->ranks);
    for (uint32_t i = 0; i < RANKS; i++) {
        uint8_t rank = 0, *ranks = self->ranks[i / (REACH_X + 1)];
        for (uint32_t other = 0; other < RANKS; other++)
            rank += by_offset[other] < by_offset[i] + (other < i);
        by_rank[rank] = by_offset[i];
        uint32_t dx = i % (REACH_X + 1), columns = 1U << (REACH_X - dx) | 1U << (REACH_X + dx);
        for (uint16_t bits = 0; bits < (uint16_t)(1 << COLUMNS); bits++)
            ranks[bits] = lp_least(ranks[bits], bits & (uint16_t)columns ? rank : RANKS);
    }
    for (size_t own = 1; own <= RANKS; own++) /* rank 0 is the pixel itself */
        for (size_t other = 1; other <= RANKS; other++) {
            uint32_t gone = by_rank[own], left = LP_MIN(by_rank[other], metric->range - gone);
            self->ramps[own][other] =
                (int16_t)(LP_MAX(gone, left) > self->certain ? UNCERTAIN
                                                             : lp_ramp_grey(gone, left));
        }
}

static inline uint64_t *bits_of(const blender *self, uint32_t y) {
    return self->ring + y % RING * SIDES * self->row_words;
}

/* Sets the bits of the solid. Each span spills whole words to its right, and then clears them. */
static inline void draw_row(const lp_layer *mask, uint32_t y, uint64_t *bits) {
    const lp_run *first = lp_layer_row(mask, y);
    size_t count = lp_layer_row_runs(mask, y);
    for (size_t i = !lp_run_grey(*first); i < count; i += 2) {
        size_t start = (i ? lp_run_end(first[i - 1]) : 0) + REACH_X;
        size_t end = lp_run_end(first[i]) + REACH_X, word = start / 64;
        bits[word] ^= UINT64_MAX << start % 64;
        do {
            *(words *)(bits + word + 1) = ~(words){0};
            __asm__(""); /* keeps the loop from becoming a call of memset() */
        } while ((word += WORDS) < end / 64);
        bits[end / 64] ^= UINT64_MAX << end % 64;
        *(words *)(bits + end / 64 + 1) = (words){0};
    }
}

/* Gives the rows of the windows around row y. Beyond the screen, its first or last row repeats. */
static inline void draw_window(blender *self, uint32_t y, const uint8_t *rows[ROWS]) {
    uint32_t last = self->layer->height - 1;
    self->next_row = LP_MAX(self->next_row, y - LP_MIN(y, REACH_Y));
    for (; self->next_row <= LP_MIN(y + REACH_Y, last); self->next_row++) {
        uint64_t *bits = bits_of(self, self->next_row);
        memset(bits, 0, sizeof *bits * SIDES * self->row_words);
        for (size_t side = 0; side < SIDES; side++)
            draw_row(self->masks[side], self->next_row, bits + side * self->row_words);
    }
    for (uint32_t i = 0; i < ROWS; i++)
        rows[i] = (const uint8_t *)bits_of(self, LP_MIN(LP_MAX(y + i, REACH_Y) - REACH_Y, last));
}

LP_INLINE size_t rank_in_window(const blender *self, const uint8_t *const rows[ROWS], int side,
                                uint32_t x) {
    size_t at = (size_t)side * sizeof *self->ring * self->row_words + x / 8, least = RANKS;
#pragma GCC unroll 4
    for (size_t dy = 0; dy <= REACH_Y; dy++) {
        uint32_t above, below;
        memcpy(&above, rows[REACH_Y - dy] + at, sizeof above);
        memcpy(&below, rows[REACH_Y + dy] + at, sizeof below);
        uint32_t targets = target_of[side] ? above | below : ~(above & below);
        least = LP_MIN(least, (size_t)self->ranks[dy][(targets >> x % 8) % (1 << COLUMNS)]);
    }
    return least;
}

/* Searches on each side whose window leaves a doubt. A window that reaches over the screen's edge
 * takes what is beyond for void, so its distance to the neighbours' void is not used. */
static uint32_t search_ramp(const blender *self, uint32_t x, uint32_t y, size_t own, size_t other,
                            bool at_edge) {
    uint32_t gone = self->distances[own];
    if (gone > self->certain)
        gone = search(self, OWN, x, y, gone);
    uint32_t left = LP_MIN(self->distances[at_edge ? RANKS : other], self->metric->range - gone);
    if (left > self->certain || at_edge)
        left = search(self, NEIGHBOURS, x, y, left);
    return lp_ramp_grey(gone, left);
}

LP_INLINE uint32_t ramp_at(const blender *self, const uint8_t *const rows[ROWS], uint32_t x,
                           uint32_t y) {
    size_t own = rank_in_window(self, rows, OWN, x);
    size_t other = rank_in_window(self, rows, NEIGHBOURS, x);
    bool at_edge = x < REACH_X || x + REACH_X >= self->layer->width;
    if (__builtin_expect(self->ramps[own][other] == UNCERTAIN || at_edge, 0))
        return search_ramp(self, x, y, own, other, at_edge);
    return (uint32_t)self->ramps[own][other];
}

/* ---- Rows ---- */

/* Gives how many pixels it has listed, and may write a vector more. */
static inline uint32_t list_columns(const lp_layer *steps, uint32_t y, uint32_t *columns) {
    const lp_run *runs = lp_layer_row(steps, y);
    uint32_t listed = 0;
    for (size_t i = !lp_run_grey(*runs), count = lp_layer_row_runs(steps, y); i < count; i += 2) {
        uint32_t start = i ? lp_run_end(runs[i - 1]) : 0, length = lp_run_end(runs[i]) - start;
        for (uint32_t at = 0; at < length; at += LP_RUN_LANES)
            LP_LANES_AT(columns, listed + at) =
                (lp_run_lanes){0, 1, 2, 3, 4, 5, 6, 7} + (int32_t)(start + at);
        listed += length;
    }
    return listed;
}

/* It has a loop of its own, so that no pixel's loads wait for the last one's splicing. */
static void list_ramps(blender *self, uint32_t y) {
    uint32_t *pixels = self->pixels, count = list_columns(self->steps, y, pixels);
    if (!count)
        return;
    const uint8_t *rows[ROWS];
    draw_window(self, y, rows);
    for (uint32_t i = 0; i < count; i++)
        pixels[i] = ramp_at(self, rows, pixels[i], y);
}

/* Copies the runs before the one that holds column x, and gives their count. */
LP_INLINE size_t copy_up_to(const lp_run *runs, const lp_run *layer_end, uint32_t x, lp_run *to) {
    size_t count = 0;
    while (layer_end - (runs + count) >= LP_RUN_LANES) {
        lp_run_lanes own = LP_LANES_AT(runs, count), room = (int32_t)lp_run_make(x, 255) - own;
        LP_LANES_AT(to, count) = own;
        uint32_t passed = lp_lanes_before_negative(&room);
        if (passed < LP_RUN_LANES)
            return count + passed;
        count += LP_RUN_LANES;
    }
    for (; lp_run_end(runs[count]) <= x; count++)
        to[count] = runs[count];
    return count;
}

/* Between steps the runs are copied. The last run of a step is dropped if the next goes on in its
 * grey. */
static uint32_t splice_row(const blender *self, uint32_t y, lp_run *first) {
    const lp_layer *layer = self->layer;
    const lp_run *run = lp_layer_row(layer, y), *stop = lp_layer_row(layer, y + 1);
    const lp_run *layer_end = lp_layer_row(layer, layer->height);
    const lp_run *steps = lp_layer_row(self->steps, y);
    const uint32_t *ramp = self->pixels;
    lp_run *next = first;
    for (size_t i = !lp_run_grey(*steps), count = lp_layer_row_runs(self->steps, y); i < count;
         i += 2) {
        uint32_t x = i ? lp_run_end(steps[i - 1]) : 0, end = lp_run_end(steps[i]), last = 256;
        if (x > 0) {
            size_t copied = copy_up_to(run, layer_end, x - 1, next);
            run += copied, next += copied;
            last = lp_run_grey(*run);
            *next++ = lp_run_make(x, last);
            run += *run < lp_run_make(x + 1, 0);
        }
        do {
            lp_run own = *run;
            uint32_t grey = LP_MAX(*ramp, lp_run_grey(own));
            x++, ramp++;
            next += grey != last;
            next[-1] = lp_run_make(x, last = grey);
            run += own < lp_run_make(x + 1, 0);
        } while (x < end);
        if (run < stop)
            next -= lp_run_grey(*run) == last;
    }
    memcpy(next, run, sizeof *run * (size_t)(stop - run));
    return (uint32_t)(next - first + (stop - run));
}

static lp_status blend_thin_steps(const lp_work *work, bool *done) {
    const lp_stencil *stencil = work->args;
    const lp_layer *layer = lp_work_layer(work, 0);
    const uint32_t *pitch = stencil->metric.pitch;
    blender self = {.metric = &stencil->metric,
                    .layer = layer,
                    .certain = LP_MIN((REACH_X + 1) * pitch[0], (REACH_Y + 1) * pitch[1]),
                    .row_words = lp_round_up((layer->width + REACH_X) / 64 + 1 + WORDS, WORDS)};
    LP_TRY(find_steps(work, &self));
    *done = steps_are_thin(&self, stencil);
    if (!*done)
        return LP_OK;
    fill_tables(&self);
    LP_TRY(LP_ARRAY_IN(&work->scratch[4], self.row_words * RING * SIDES, &self.ring, work->err));
    LP_TRY(LP_ARRAY_IN(&work->scratch[5], layer->width + LP_RUN_LANES, &self.pixels, work->err));
    size_t runs = (size_t)lp_layer_runs(layer) + lp_layer_runs(self.steps);
    LP_TRY(lp_layer_start(work->out, layer->width, layer->height, runs, work->err));
    for (uint32_t y = 0; y < layer->height; y++) {
        if (y % 256 == 0)
            LP_TRY(lp_work_go_on(work));
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        list_ramps(&self, y);
        row.count = splice_row(&self, y, row.runs);
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->blend_thin_steps = blend_thin_steps;
}
