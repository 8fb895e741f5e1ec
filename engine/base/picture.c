#include "engine/base/picture.h"

#include <errno.h>
#include <png.h>
#include <stdlib.h>

lp_status lp_png_encode(const uint8_t *rgb, uint32_t width, uint32_t height, void **png,
                        size_t *size, lp_error *err) {
    *png = NULL;
    *size = 0;
    if (!width || !height || width > LP_MAX_SIDE || height > LP_MAX_SIDE)
        return lp_fail(err, LP_ERR_USAGE, "a picture cannot be %u x %u pixels", width, height);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width,
                       .height = height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    png_alloc_size_t room = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *data = malloc(room);
    if (!data)
        return lp_fail_memory(err);
    if (!png_image_write_to_memory(&image, data, &room, 0, rgb, 0, NULL)) {
        free(data);
        return lp_fail(err, LP_ERR_MEMORY, "cannot encode a picture: %s", image.message);
    }
    *png = data;
    *size = room;
    return LP_OK;
}

static lp_status read_pixels(png_image *image, lp_bytes png, lp_png_reading reading,
                             lp_buffer *pixels, lp_error *err) {
    errno = 0;
    if (!png_image_begin_read_from_memory(image, png.data, png.size))
        return lp_fail_corrupt(err, "it is damaged, or no PNG: %s", image->message);
    if (image->width > reading.most_side || image->height > reading.most_side)
        return lp_fail(err, LP_ERR_CORRUPT, "the picture is %u x %u, and may be at most %u a side",
                       image->width, image->height, reading.most_side);
    image->format = reading.channels == 1 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    image->flags |= PNG_IMAGE_FLAG_16BIT_sRGB;
    LP_TRY(
        lp_buffer_resize(pixels, (uint64_t)reading.channels * image->width * image->height, err));
    png_color behind = {reading.background, reading.background, reading.background};
    if (!png_image_finish_read(image, &behind, pixels->data, 0, NULL))
        return lp_fail_corrupt(err, "the picture is damaged: %s", image->message);
    return LP_OK;
}

lp_status lp_png_decode(lp_bytes png, lp_png_reading reading, uint32_t *width, uint32_t *height,
                        lp_buffer *pixels, lp_error *err) {
    png_image image = {.version = PNG_IMAGE_VERSION};
    lp_status status = read_pixels(&image, png, reading, pixels, err);
    *width = status == LP_OK ? image.width : 0;
    *height = status == LP_OK ? image.height : 0;
    png_image_free(&image);
    return status;
}
