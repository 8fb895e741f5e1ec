/* Per-pixel programs of several inputs on the CPU. */
#include "ops/pixel/program.h"
#include "ops/simd.h"

enum {
    BAND_RUNS = 2048, /* input runs to a band: its pieces stay in the cache */
    BANDS = 3,        /* these are cut side by side, to hide the wait for each load */
    BLOCK = 512,      /* pieces that go through the program together */
};

/* Consecutive rows. A piece is the run that each input is in, between two cuts. All inputs end a
 * row at the same cut, so the rows need no loop of their own. */
typedef struct {
    uint32_t first_row;
    size_t runs;
    const lp_run *from[LP_PIXEL_INPUTS], *stop; /* `stop` is the first input's */
    lp_run *pieces, *to;
} band;

/* Takes rows from `*y` on; none once the layer is used up. */
LP_INLINE band next_band(const lp_work *work, uint32_t inputs, uint32_t *y) {
    band rows = {.first_row = *y};
    const lp_layer *first = lp_work_layer(work, 0);
    for (uint32_t i = 0; i < inputs; i++)
        rows.from[i] = lp_layer_row(lp_work_layer(work, i), *y);
    /* Doubling, then halving, finds the last row that fits. One row is taken in any case. */
    for (uint32_t stride = 1, grow = 1; stride && *y < first->height;) {
        uint32_t end = LP_MIN(*y + stride, first->height);
        size_t runs = 0;
        for (uint32_t i = 0; i < inputs; i++)
            runs += (size_t)(lp_layer_row(lp_work_layer(work, i), end) - rows.from[i]);
        if (runs <= BAND_RUNS || !rows.runs) {
            *y = end;
            rows.runs = runs;
        } else {
            grow = 0;
        }
        stride = grow ? 2 * stride : stride / 2;
    }
    rows.stop = lp_layer_row(first, *y);
    return rows;
}

LP_INLINE void cut_piece(band *rows, uint32_t inputs) {
    lp_run runs[LP_PIXEL_INPUTS], nearest = UINT32_MAX;
    for (uint32_t i = 0; i < inputs; i++) {
        runs[i] = *rows->from[i];
        nearest = LP_MIN(nearest, runs[i]);
    }
    for (uint32_t i = 0; i < inputs; i++) {
        *rows->to++ = runs[i];
        rows->from[i] += runs[i] <= ((inputs == 2 ? runs[1 - i] : nearest) | 255);
    }
}

LP_INLINE void cut_bands(band *bands, uint32_t inputs) {
    band a = bands[0], b = bands[1], c = bands[2];
    for (ptrdiff_t safe = inputs == 2; safe;) {
        safe = LP_MIN(a.stop - a.from[0], LP_MIN(b.stop - b.from[0], c.stop - c.from[0]));
        for (ptrdiff_t i = 0; i < safe; i++) {
            cut_piece(&a, inputs);
            cut_piece(&b, inputs);
            cut_piece(&c, inputs);
        }
    }
    bands[0] = a, bands[1] = b, bands[2] = c;
    for (int i = 0; i < BANDS; i++) {
        band rest = bands[i];
        while (rest.from[0] < rest.stop)
            cut_piece(&rest, inputs);
        bands[i].to = rest.to;
    }
}

typedef uint8_t column[BLOCK];

LP_INLINE void apply_rule(uint32_t rule, const lp_pixel_step *step, column *values,
                          uint8_t *restrict out, size_t count) {
    const uint8_t *a = values[step->of[0]], *b = values[step->of[1]], *c = values[step->of[2]];
    for (size_t i = 0; i < count; i++)
        out[i] = lp_pixel_apply(rule, step->table, a[i], b[i], c[i]);
}

LP_INLINE void apply_step(const lp_pixel_step *step, column *values, uint8_t *out, size_t count) {
    /* Unrolled, this gives each rule a vector loop of its own. */
#pragma GCC unroll 16
    for (uint32_t rule = 0; rule <= LP_PIXEL_SELECT; rule++)
        if (rule == step->rule)
            apply_rule(rule, step, values, out, count);
}

LP_INLINE void run_program(const lp_pixel_program *program, uint32_t inputs,
                           const lp_run *restrict pieces, lp_run *restrict runs, size_t count) {
    _Alignas(64) column values[LP_PIXEL_VALUES];
    for (size_t p = 0; p < count; p++) {
        lp_run nearest = UINT32_MAX;
        for (uint32_t i = 0; i < inputs; i++) {
            nearest = LP_MIN(nearest, pieces[p * inputs + i]);
            values[i][p] = (uint8_t)pieces[p * inputs + i];
        }
        runs[p] = nearest & ~255u;
    }
    for (uint32_t s = 0; s < program->step_count; s++)
        apply_step(&program->steps[s], values, values[LP_PIXEL_INPUTS + s], count);
    const uint8_t *result = values[LP_PIXEL_INPUTS + program->step_count - 1];
    for (size_t p = 0; p < count; p++)
        runs[p] |= result[p];
}

LP_INLINE lp_status finish_band(const lp_work *work, uint32_t inputs, const band *rows,
                                lp_run *runs) {
    size_t count = (size_t)(rows->to - rows->pieces) / inputs;
    for (size_t at = 0; at < count; at += BLOCK)
        run_program(work->args, inputs, rows->pieces + at * inputs, runs + at,
                    LP_MIN(count - at, (size_t)BLOCK));
    lp_join_rows joined = {.runs = runs, .count = count, .first_row = rows->first_row};
    return lp_join(work->ctx->simd, &joined, work->out, work->err);
}

LP_INLINE lp_status merge_inputs(const lp_work *work, uint32_t inputs) {
    for (uint32_t y = 0; y < work->stack->height;) {
        band bands[BANDS];
        size_t most = 0;
        for (int i = 0; i < BANDS; i++) {
            bands[i] = next_band(work, inputs, &y);
            most = LP_MAX(most, bands[i].runs);
        }
        lp_run *runs;
        LP_TRY(LP_ARRAY_IN(work->scratch, (uint64_t)most * (1 + BANDS * inputs), &runs, work->err));
        for (size_t i = 0; i < BANDS; i++)
            bands[i].to = bands[i].pieces = runs + most * (1 + i * inputs);
        cut_bands(bands, inputs);
        for (int i = 0; i < BANDS; i++)
            LP_TRY(finish_band(work, inputs, &bands[i], runs));
    }
    return LP_OK;
}

static lp_status merge(const lp_work *work) {
    size_t guess = 0;
    for (uint32_t i = 0; i < work->in_count; i++)
        guess = LP_MAX(guess, lp_layer_runs(lp_work_layer(work, i)));
    LP_TRY(lp_layer_start(work->out, work->stack->width, work->stack->height, guess + guess / 2,
                          work->err));
    if (work->in_count == 2)
        return merge_inputs(work, 2);
    return work->in_count == 3 ? merge_inputs(work, 3) : merge_inputs(work, LP_PIXEL_INPUTS);
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->merge = merge;
}
