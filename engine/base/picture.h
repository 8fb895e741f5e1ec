/* Colour pictures, for previews and reports. */
#pragma once

#include "engine/base/buffer.h"

/* Encodes rows of 8-bit red, green and blue as a PNG. Release `*png` with free(). */
lp_status lp_png_encode(const uint8_t *rgb, uint32_t width, uint32_t height, void **png,
                        size_t *size, lp_error *err);

typedef struct {
    uint32_t channels;  /* 1: grey; 3: red, green and blue */
    uint8_t background; /* the grey behind what is transparent */
    uint32_t most_side; /* a larger picture is refused */
} lp_png_reading;

enum { LP_LARGEST_PREVIEW_SIDE = 4096 };
#define LP_PNG_AS_PREVIEW ((lp_png_reading){.channels = 3, .most_side = LP_LARGEST_PREVIEW_SIDE})

/* Decodes any PNG, as a viewer would show it, into rows of 8-bit channels. */
lp_status lp_png_decode(lp_bytes png, lp_png_reading reading, uint32_t *width, uint32_t *height,
                        lp_buffer *pixels, lp_error *err);
