#include "engine/layer/image.h"

#include <string.h>

#include "engine/layer/simd.h"

void lp_image_pixels(const lp_image *image, uint8_t *pixels, size_t stride) {
    uint32_t x = 0;
    for (const lp_run *run = image->runs; run < image->runs + image->run_count; run++) {
        memset(pixels + x, (int)lp_run_grey(*run), lp_run_end(*run) - x);
        x = lp_run_end(*run) % image->width;
        pixels += x ? 0 : stride;
    }
}

lp_status lp_check_stride(uint32_t width, size_t stride, lp_error *err) {
    if (stride < width)
        return lp_fail(err, LP_ERR_USAGE, "the stride, %zu, is less than the width, %u", stride,
                       width);
    return LP_OK;
}

lp_status lp_layer_from_image(const lp_simd *simd, lp_buffer *out, const lp_image *image,
                              lp_error *err) {
    const lp_run *run = image->runs, *stop = run + image->run_count;
    size_t most = LP_MIN(image->run_count, (size_t)image->width * image->height);
    LP_TRY(lp_layer_start(out, image->width, image->height, most, err));
    if (simd->image_is_clean(image))
        return lp_join(simd, &(lp_join_rows){.runs = run, .count = image->run_count}, out, err);
    for (uint32_t y = 0; y < image->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        for (uint32_t x = 0; x < image->width; x = lp_run_end(*run++)) {
            if (run == stop)
                return lp_fail(err, LP_ERR_USAGE, "the runs stop at column %u of row %u", x, y);
            if (lp_run_end(*run) < x || lp_run_end(*run) > image->width)
                return lp_fail(err, LP_ERR_USAGE,
                               "run %zu, in row %u, ends at %u: not from %u to %u",
                               (size_t)(run - image->runs), y, lp_run_end(*run), x, image->width);
            if (lp_run_end(*run) > x)
                lp_row_put(&row, lp_run_end(*run), lp_run_grey(*run));
        }
        lp_layer_close_row(out, y, &row);
    }
    if (run != stop)
        return lp_fail(err, LP_ERR_USAGE, "%zu runs are left after the last row",
                       (size_t)(stop - run));
    return LP_OK;
}
