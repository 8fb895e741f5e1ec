#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/json.h"
#include "engine/base/picture.h"
#include "engine/print/places.h"
#include "ops/report/page.h"

const uint8_t lp_picture_background[3] = {18, 22, 30};

lp_status lp_picture_set(json_t *object, const char *key, const uint8_t *rgb, uint32_t width,
                         uint32_t height, lp_error *err) {
    static const char scheme[] = "data:image/png;base64,";
    void *png;
    size_t size;
    LP_TRY(lp_png_encode(rgb, width, height, &png, &size, err));
    char *url = malloc(sizeof scheme + 4 * (size / 3 + 1));
    if (url)
        EVP_EncodeBlock((unsigned char *)stpcpy(url, scheme), png, (int)size);
    lp_status status = lp_json_set(object, key, url ? json_string_nocheck(url) : NULL, err);
    free(url);
    free(png);
    return status;
}

enum { LEAST_SIDE = 72, MOST_SAMPLES = 400 };

/* The stretch of an axis around `size` pixels from `first`, at least `least` long. */
static void surround(uint32_t first, uint32_t size, double least, uint32_t limit, uint32_t *start,
                     uint32_t *length) {
    *length = (uint32_t)LP_MIN(least, limit);
    int64_t centred = (int64_t)first + size / 2 - *length / 2;
    *start = (uint32_t)LP_CLAMP(centred, 0, (int64_t)(limit - *length));
}

/* The brightest of the pixels that a sample stands for, so that a thin wall does not vanish. */
static void sample_row(const lp_layer *layer, const uint32_t window[4], uint32_t step, uint32_t y,
                       uint8_t *samples) {
    memset(samples, 0, MOST_SAMPLES);
    uint32_t right = window[0] + window[2], bottom = LP_MIN(y + step, window[1] + window[3]);
    for (; y < bottom; y++) {
        const lp_run *run = lp_layer_find(layer, window[0], y);
        for (uint32_t x = window[0]; x < right; x = lp_run_end(*run++)) {
            uint8_t grey = (uint8_t)lp_run_grey(*run);
            uint32_t last = (LP_MIN(lp_run_end(*run), right) - 1 - window[0]) / step;
            for (uint32_t i = (x - window[0]) / step; grey && i <= last; i++)
                samples[i] = LP_MAX(samples[i], grey);
        }
    }
}

static void colour(uint8_t upper, uint8_t lower, uint8_t *rgb) {
    static const uint8_t both[] = {196, 202, 212};
    static const uint8_t upper_only[] = {255, 140, 40}, lower_only[] = {58, 110, 190};
    int shared = LP_MIN(upper, lower);
    for (int i = 0; i < 3; i++)
        rgb[i] =
            (uint8_t)((lp_picture_background[i] * (255 - LP_MAX(upper, lower)) + both[i] * shared +
                       upper_only[i] * (upper - shared) + lower_only[i] * (lower - shared)) /
                      255);
}

lp_status lp_picture_zoom(const lp_stack *stack, const lp_layer *layer, const lp_layer *under,
                          const uint32_t box[4], json_t *into, lp_error *err) {
    const double *pitch = stack->pixel_mm;
    double aspect = pitch[0] > 0 && pitch[1] > 0 ? LP_CLAMP(pitch[1] / pitch[0], 0.25, 4) : 1;
    double side = LP_MAX(1.5 * LP_MAX(box[2], box[3] * aspect), LEAST_SIDE);
    uint32_t window[4];
    surround(box[0], box[2], side, layer->width, &window[0], &window[2]);
    surround(box[1], box[3], side / aspect, layer->height, &window[1], &window[3]);
    uint32_t step = (LP_MAX(window[2], window[3]) + MOST_SAMPLES - 1) / MOST_SAMPLES;
    uint32_t width = (window[2] + step - 1) / step, height = (window[3] + step - 1) / step;
    uint8_t *rgb = malloc(3 * (size_t)width * height), upper[MOST_SAMPLES], lower[MOST_SAMPLES];
    if (!rgb)
        return lp_fail_memory(err);
    lp_model_frame frame = lp_model_frame_of(stack, NULL);
    for (uint32_t y = 0; y < height; y++) {
        uint8_t *row = rgb + 3 * (size_t)width * (frame.mirrored[1] ? height - 1 - y : y);
        sample_row(layer, window, step, window[1] + y * step, upper);
        sample_row(under, window, step, window[1] + y * step, lower);
        for (uint32_t x = 0; x < width; x++)
            colour(upper[x], lower[x], row + 3 * (size_t)(frame.mirrored[0] ? width - 1 - x : x));
    }
    lp_status status = lp_picture_set(into, "picture", rgb, width, height, err);
    free(rgb);
    LP_TRY(status);
    LP_TRY(lp_json_set(into, "mirror", json_pack("s?", lp_model_mirror_name(&frame)), err));
    return lp_json_set(into, "window",
                       json_pack("[iiii]", window[0], window[1], window[2], window[3]), err);
}
