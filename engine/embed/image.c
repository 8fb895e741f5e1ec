#include "engine/embed/image.h"

#include <string.h>

#include "engine/layer/join.h"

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

/* Whether the runs make the image's rows exactly, and none is empty. */
LP_VECTOR_BODY bool is_clean(const lp_image *image) {
    const lp_run *runs = image->runs;
    size_t count = image->run_count;
    int32_t width = (int32_t)image->width, signs = 0;
    if (!count || count > (size_t)image->width * image->height ||
        lp_run_end(runs[0]) - 1 >= image->width || lp_run_end(runs[count - 1]) != image->width)
        return false;
    uint32_t rows = 1;
    for (size_t i = 1; i < count; i++) {
        int32_t before = (int32_t)lp_run_end(runs[i - 1]), end = (int32_t)lp_run_end(runs[i]);
        int32_t start = before == width ? 0 : before;
        signs |= (end - start - 1) | (width - end);
        rows += before == width;
    }
    return signs >= 0 && rows == image->height;
}

#ifdef LP_X86
LP_TARGET_AVX2 static bool is_clean_avx2(const lp_image *image) {
    return is_clean(image);
}

LP_TARGET_AVX512 static bool is_clean_avx512(const lp_image *image) {
    return is_clean(image);
}
#endif

lp_status lp_layer_from_image(lp_buffer *out, const lp_image *image, lp_error *err) {
    const lp_run *run = image->runs, *stop = run + image->run_count;
    size_t most = LP_MIN(image->run_count, (size_t)image->width * image->height);
    LP_TRY(lp_layer_start(out, image->width, image->height, most, err));
    lp_simd simd = lp_simd_best();
    if (LP_SIMD_PICK(simd, is_clean(image), is_clean_avx2(image), is_clean_avx512(image)))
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
