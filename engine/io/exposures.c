#include "engine/io/exposures.h"

#include <string.h>

/* Returns the first column that both rows light, or `width`. No branch depends on the runs. */
static uint32_t put_brightest(const lp_run *a, const lp_run *b, uint32_t width, lp_row *out) {
    lp_run *runs = out->runs;
    uint32_t count = 0, grey = 256, first_both = width;
    for (uint32_t end = 0; end < width;) {
        lp_run one = *a, other = *b;
        uint32_t brighter = LP_MAX(lp_run_grey(one), lp_run_grey(other));
        uint32_t is_single = lp_run_grey(one) * lp_run_grey(other) == 0;
        first_both = LP_MIN(first_both, end | -is_single);
        end = lp_run_end(LP_MIN(one, other));
        count += brighter != grey;
        grey = brighter;
        runs[count - 1] = lp_run_make(end, grey);
        a += one <= (other | 255);
        b += other <= (one | 255);
    }
    out->count = count;
    return first_both;
}

lp_status lp_layer_brightest(const lp_layer *one, const lp_layer *other, lp_buffer *out,
                             lp_both_lit *both, lp_error *err) {
    uint32_t width = one->width;
    const lp_run black = lp_run_make(width, 0);
    *both = (lp_both_lit){0};
    LP_TRY(lp_layer_start(out, width, one->height, lp_layer_runs(one) + lp_layer_runs(other), err));
    for (uint32_t y = 0; y < one->height; y++) {
        const lp_run *a = lp_layer_row(one, y), *b = lp_layer_row(other, y);
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        if (*a == black || *b == black) {
            row.count = lp_layer_row_runs(*a == black ? other : one, y);
            memcpy(row.runs, *a == black ? b : a, row.count * sizeof *a);
        } else {
            uint32_t x = put_brightest(a, b, width, &row);
            if (x < width && !both->is_found)
                *both = (lp_both_lit){true, x, y};
        }
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

lp_status lp_level_decode(const lp_reader *reader, const lp_level *level, lp_buffer *scratch,
                          lp_buffer *out, lp_error *err) {
    lp_buffer exposure = lp_buffer_like(out), so_far = exposure;
    lp_status status = lp_reader_decode(reader, level->first, scratch, out, err);
    for (uint32_t layer = level->first + 1; status == LP_OK && layer <= level->last; layer++) {
        lp_buffer_release(&so_far);
        so_far = *out;
        *out = lp_buffer_like(out);
        status = lp_reader_decode(reader, layer, scratch, &exposure, err);
        if (status == LP_OK)
            status = lp_layer_brightest(lp_layer_in(&so_far), lp_layer_in(&exposure), out,
                                        &(lp_both_lit){0}, err);
    }
    lp_buffer_release(&exposure);
    lp_buffer_release(&so_far);
    return status;
}
