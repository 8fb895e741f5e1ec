/* A run of the result ends wherever a pixel differs from the one below it, so comparing each row
 * with the next finds them all, without visiting the pixels that agree. That is done twice: to
 * count each row's runs, and then to put them in place. */
#include "engine/layer/geometry.h"

typedef struct {
    const lp_layer *from;
    uint32_t left, top, width, height; /* the window, in the source */
    uint32_t to_left, to_width;        /* where it starts in the result's rows, and their length */
    lp_run black;
    uint32_t *next;  /* for each column: its count of runs, or where its next one goes */
    uint32_t *words; /* NULL while counting */
} transposition;

/* The source row that becomes column x of the result. */
static const lp_run *row_for(const transposition *state, uint32_t x) {
    uint32_t row = x - state->to_left;
    return row < state->height ? lp_layer_row(state->from, state->top + row) : &state->black;
}

/* Ends, at column x of the result, every run that changes there; at the last column, all. */
static void end_runs(const transposition *state, uint32_t x) {
    const lp_run *before = row_for(state, x - 1), *after = row_for(state, x);
    uint32_t left = state->left, right = left + state->width;
    bool all = x == state->to_width;
    for (uint32_t at = 0; at < right;) {
        lp_run a = *before, b = *after;
        uint32_t end = lp_run_end(LP_MIN(a, b));
        uint32_t stop = all || lp_run_grey(a ^ b) ? LP_MIN(end, right) : 0;
        for (uint32_t column = LP_MAX(at, left); column < stop; column++) {
            uint32_t place = state->next[column - left]++;
            if (state->words)
                state->words[place] = lp_run_make(x, lp_run_grey(a));
        }
        before += lp_run_end(a) == end;
        after += lp_run_end(b) == end;
        at = end;
    }
}

static void compare_rows(const transposition *state) {
    uint32_t left = state->to_left;
    for (uint32_t x = LP_MAX(left, 1); x <= left + state->height && x < state->to_width; x++)
        end_runs(state, x);
    end_runs(state, state->to_width);
}

static lp_status fill(transposition *state, uint32_t height, lp_buffer *out, lp_error *err) {
    compare_rows(state);
    size_t runs = height - state->width;
    for (uint32_t i = 0; i < state->width; i++)
        runs += state->next[i];
    LP_TRY(lp_layer_start(out, state->to_width, height, runs, err));
    out->size += sizeof(lp_run) * runs;
    uint32_t *words = state->words = ((lp_layer *)out->data)->words;
    for (uint32_t y = 0; y < height; y++) {
        uint32_t column = y - (height - state->width) / 2;
        words[y + 1] = words[y] + (column < state->width ? state->next[column] : 1);
        if (column < state->width)
            state->next[column] = words[y];
        else
            words[words[y]] = lp_run_make(state->to_width, 0);
    }
    compare_rows(state);
    return LP_OK;
}

lp_status lp_layer_transpose(const lp_layer *layer, const uint32_t window[2],
                             const uint32_t size[2], lp_buffer *out, lp_error *err) {
    lp_buffer counts = lp_buffer_like(out);
    LP_TRY(lp_buffer_resize(&counts, sizeof(uint32_t) * window[0], err));
    transposition state = {layer,
                           (layer->width - window[0]) / 2,
                           (layer->height - window[1]) / 2,
                           window[0],
                           window[1],
                           (size[0] - window[1]) / 2,
                           size[0],
                           lp_run_make(layer->width, 0),
                           .next = memset(counts.data, 0, counts.size)};
    lp_status status = fill(&state, size[1], out, err);
    lp_buffer_release(&counts);
    return status;
}
