/* All reading through libpng. */
#include "codecs/png/unusual.h"

#include <png.h>

#include "engine/base/picture.h"

static void on_error(png_structp png, png_const_charp message) {
    lp_error_set(png_get_error_ptr(png), LP_ERR_CORRUPT, "the PNG is damaged: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void on_read(png_structp png, png_bytep to, size_t size) {
    lp_bytes *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it is cut short");
    memcpy(to, rest->data, size);
    *rest = (lp_bytes){(const uint8_t *)rest->data + size, rest->size - size};
}

/* Only an interlaced image is held whole. */
static lp_status read_rows(png_structp png, png_infop info, lp_unfilter *rows, lp_buffer *pixels,
                           lp_error *err) {
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE); /* lp_png_sums_agree() did */
    png_read_info(png, info);
    png_set_expand(png);
    png_set_strip_16(png);
    if (rows->layout.channels % 2)
        png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t size = png_get_rowbytes(png, info), stride = passes > 1 ? size : 0;
    if (size != (size_t)rows->stored_width * rows->layout.channels)
        png_error(png, "its rows have an unexpected length");
    LP_TRY(lp_buffer_resize(pixels, (uint64_t)stride * rows->layout.height + size + LP_CUT_PADDING,
                            err));
    for (int pass = 1; pass <= passes; pass++)
        for (uint32_t y = 0; y < rows->layout.height; y++) {
            png_read_row(png, pixels->data + y * stride, NULL);
            if (pass == passes)
                LP_TRY(lp_unfilter_row(rows, LP_FILTER_NONE, pixels->data + y * stride, err));
        }
    return LP_OK;
}

static lp_status read_guarded(png_structp png, png_infop info, lp_unfilter *rows, lp_buffer *pixels,
                              lp_error *err) {
    if (setjmp(png_jmpbuf(png)))
        return errno == ENOMEM ? lp_fail_memory(err) : LP_ERR_CORRUPT;
    errno = 0;
    return read_rows(png, info, rows, pixels, err);
}

lp_status lp_png_read_unusual(lp_bytes file, lp_unfilter *rows, lp_buffer *scratch, lp_error *err) {
    enum { MOST_PIXELS_IN_A_BYTE = 8 * 1032 }; /* of one bit each, at deflate's best ratio */
    if ((size_t)rows->stored_width * rows->layout.height / MOST_PIXELS_IN_A_BYTE > file.size)
        return lp_fail(err, LP_ERR_CORRUPT, "the PNG is too short for its size");
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, on_read);
    lp_status status = info ? read_guarded(png, info, rows, scratch, err) : lp_fail_memory(err);
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}

lp_status lp_png_read_preview(lp_bytes file, lp_preview *preview, lp_error *err) {
    return lp_png_decode(file, LP_PNG_AS_PREVIEW, &preview->width, &preview->height, &preview->rgb,
                         err);
}
