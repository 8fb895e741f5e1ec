#include "codecs/common/preview.h"

#include <inttypes.h>
#include <string.h>

#include "engine/base/picture.h"

lp_status lp_preview_size(lp_preview *preview, uint64_t width, uint64_t height, lp_error *err) {
    if (width > LP_LARGEST_PREVIEW_SIDE || height > LP_LARGEST_PREVIEW_SIDE)
        return lp_fail(err, LP_ERR_CORRUPT, "a preview claims to be %" PRIu64 " x %" PRIu64, width,
                       height);
    LP_TRY(lp_buffer_resize(&preview->rgb, 3 * width * height, err));
    preview->width = height ? (uint32_t)width : 0;
    preview->height = width ? (uint32_t)height : 0;
    return LP_OK;
}

/* The mean of the pixels that fall on (x, y) when `from` is scaled to `width` x `height`. */
static void sample(const lp_preview *from, uint32_t x, uint32_t y, uint32_t width, uint32_t height,
                   uint8_t *rgb) {
    uint32_t left = x * from->width / width, top = y * from->height / height;
    uint32_t right = LP_MAX((x + 1) * from->width / width, left + 1);
    uint32_t bottom = LP_MAX((y + 1) * from->height / height, top + 1);
    uint64_t sums[3] = {0}, count = (uint64_t)(right - left) * (bottom - top);
    if (count == 1) {
        memcpy(rgb, from->rgb.data + 3 * (top * from->width + left), 3);
        return;
    }
    for (uint32_t row = top; row < bottom; row++)
        for (uint32_t column = left; column < right; column++)
            for (int channel = 0; channel < 3; channel++)
                sums[channel] += from->rgb.data[3 * (row * from->width + column) + channel];
    for (int channel = 0; channel < 3; channel++)
        rgb[channel] = (uint8_t)((sums[channel] + count / 2) / count);
}

lp_status lp_preview_scale(const lp_preview *from, uint32_t width, uint32_t height, lp_preview *to,
                           lp_error *err) {
    LP_TRY(lp_preview_size(to, width, height, err));
    memset(to->rgb.data, 0, to->rgb.size);
    if (!from->width || !to->width)
        return LP_OK;
    for (size_t at = 0; at < to->rgb.size; at += 3)
        memcpy(to->rgb.data + at, from->rgb.data, 3);
    uint32_t used_width = LP_CLAMP(height * from->width / from->height, 1, width);
    uint32_t used_height = LP_CLAMP(width * from->height / from->width, 1, height);
    uint32_t left = (width - used_width) / 2, top = (height - used_height) / 2;
    for (uint32_t y = 0; y < used_height; y++)
        for (uint32_t x = 0; x < used_width; x++)
            sample(from, x, y, used_width, used_height,
                   to->rgb.data + 3 * ((top + y) * width + left + x));
    return LP_OK;
}

lp_status lp_preview_read565(const lp_file *file, uint64_t offset, uint32_t width, uint32_t height,
                             lp_order order, lp_preview *out, lp_error *err) {
    lp_buffer words = {.pool = out->rgb.pool};
    lp_status status = lp_file_load(file, offset, 2 * (uint64_t)width * height, &words, err);
    if (status == LP_OK)
        status = lp_preview_size(out, width, height, err);
    for (size_t i = 0; status == LP_OK && i < (size_t)width * height; i++)
        lp_rgb565_unpack((uint32_t)lp_load(words.data + 2 * i, 2, order), out->rgb.data + 3 * i);
    lp_buffer_release(&words);
    return status;
}

lp_status lp_preview_write565(const lp_preview *from, uint32_t width, uint32_t height,
                              lp_order order, uint8_t *words, lp_error *err) {
    lp_preview scaled = {.rgb.pool = from->rgb.pool};
    lp_status status = lp_preview_scale(from, width, height, &scaled, err);
    for (size_t i = 0; status == LP_OK && i < (size_t)width * height; i++)
        lp_store(words + 2 * i, 2, order, lp_rgb565_pack(scaled.rgb.data + 3 * i));
    lp_buffer_release(&scaled.rgb);
    return status;
}
