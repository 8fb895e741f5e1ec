#include "engine/io/exposures.h"

#include <string.h>

lp_status lp_layer_brightest(const lp_layer *one, const lp_layer *other, lp_buffer *out,
                             lp_both_lit *both, lp_error *err) {
    const lp_run black = lp_run_make(one->width, 0);
    *both = (lp_both_lit){0};
    LP_TRY(lp_layer_start(out, one->width, one->height, lp_layer_runs(one) + lp_layer_runs(other),
                          err));
    for (uint32_t y = 0; y < one->height; y++) {
        const lp_run *a = lp_layer_row(one, y), *b = lp_layer_row(other, y);
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        if (*a == black || *b == black) { /* as most rows of parts that stand side by side are */
            row.count = lp_layer_row_runs(*a == black ? other : one, y);
            memcpy(row.runs, *a == black ? b : a, row.count * sizeof *a);
        }
        for (uint32_t end = row.count ? one->width : 0; end < one->width;
             a += lp_run_end(*a) == end, b += lp_run_end(*b) == end) {
            if (LP_MIN(lp_run_grey(*a), lp_run_grey(*b)) && !both->is_found)
                *both = (lp_both_lit){true, end, y};
            end = lp_run_end(LP_MIN(*a, *b));
            lp_row_put(&row, end, LP_MAX(lp_run_grey(*a), lp_run_grey(*b)));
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
