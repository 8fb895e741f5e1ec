/* On the CPU, each run adds its step of grey to a row of sums, and marks the column. That costs
 * the same for each run however many layers there are, which walking them side by side does not. */
#include "ops/window/mean.h"

typedef struct {
    int32_t *steps;   /* for each column: how the sum changes there */
    uint64_t *marks;  /* a bit for each column with a step */
    uint64_t *groups; /* a bit for each word of marks */
} step_row;

static uint32_t add_steps(const step_row *row, const lp_layer *layer, uint32_t y, uint32_t weight) {
    const lp_run *first = lp_layer_row(layer, y), *last = lp_layer_row(layer, y + 1) - 1;
    for (const lp_run *run = first; run < last; run++) {
        uint32_t x = lp_run_end(*run);
        row->steps[x] += (int32_t)((lp_run_grey(run[1]) - lp_run_grey(*run)) * weight);
        row->marks[x / 64] |= UINT64_C(1) << x % 64;
        row->groups[x / 4096] |= UINT64_C(1) << x / 64 % 64;
    }
    return lp_run_grey(*first) * weight;
}

/* Leaves the row of sums clear again. */
static void put_means(const step_row *row, uint32_t sum, uint32_t count, uint32_t width,
                      lp_row *out) {
    uint64_t factor = lp_mean_factor(count);
    lp_row result = *out;
    for (uint32_t group = 0; group <= width / 4096; group++) {
        for (uint64_t words = row->groups[group]; words; words &= words - 1) {
            uint32_t word = 64 * group + (uint32_t)__builtin_ctzll(words);
            for (uint64_t bits = row->marks[word]; bits; bits &= bits - 1) {
                uint32_t x = 64 * word + (uint32_t)__builtin_ctzll(bits);
                lp_row_put(&result, x, lp_mean_grey(sum, count, factor));
                sum += (uint32_t)row->steps[x];
                row->steps[x] = 0;
            }
            row->marks[word] = 0;
        }
        row->groups[group] = 0;
    }
    lp_row_put(&result, width, lp_mean_grey(sum, count, factor));
    *out = result;
}

lp_status lp_mean_weighted(const lp_work *work, const uint32_t *weights, uint32_t total) {
    uint32_t width = work->stack->width, height = work->stack->height;
    size_t groups = width / 4096 + 1, words = width / 64 + 1;
    uint64_t *bits;
    LP_TRY(LP_ARRAY_IN(work->scratch, groups + words + (width + 1) / 2, &bits, work->err));
    memset(bits, 0, work->scratch->size);
    step_row row = {
        .groups = bits, .marks = bits + groups, .steps = (int32_t *)(bits + groups + words)};
    LP_TRY(lp_layer_start(work->out, width, height,
                          2 * (size_t)lp_layer_runs(lp_work_layer(work, 0)), work->err));
    for (uint32_t y = 0; y < height; y++) {
        if (y % 64 == 0)
            LP_TRY(lp_work_go_on(work));
        lp_row out;
        LP_TRY(lp_layer_open_row(work->out, &out, work->err));
        uint32_t sum = 0;
        for (uint32_t i = 0; i < work->in_count; i++)
            sum += add_steps(&row, lp_work_layer(work, i), y, weights ? weights[i] : 1);
        put_means(&row, sum, total, width, &out);
        lp_layer_close_row(work->out, y, &out);
    }
    return LP_OK;
}

lp_status lp_mean_cpu(const lp_work *work) {
    return lp_mean_weighted(work, NULL, work->in_count);
}
