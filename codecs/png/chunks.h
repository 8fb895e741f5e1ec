/* The layout of a PNG file, for both directions. */
#pragma once

#include <string.h>

#include "codecs/common/fields.h"
#include "codecs/png/png.h"

#define LP_PNG_SIGNATURE "\x89PNG\r\n\x1A\n"

/* Offsets in the file, within its first chunk. */
enum {
    LP_PNG_FIRST_CHUNK = 8,
    LP_PNG_WIDTH = 16,
    LP_PNG_HEIGHT = 20,
    LP_PNG_DEPTH = 24,
    LP_PNG_COLOUR = 25,
};

/* A chunk is its length, its type, its data and a CRC of the last two. */
enum { LP_CHUNK_TYPE = 4, LP_CHUNK_DATA = 8, LP_CHUNK_FRAME = 12 };

/* Bits of the colour type. */
enum { LP_PNG_RGB = 2, LP_PNG_ALPHA = 4 };

typedef enum {
    LP_FILTER_NONE,
    LP_FILTER_SUB,
    LP_FILTER_UP,
    LP_FILTER_AVERAGE,
    LP_FILTER_PAETH
} lp_png_filter;

static inline uint32_t lp_png_load(const uint8_t *at) {
    return (uint32_t)lp_load(at, 4, LP_BIG);
}

static inline void lp_png_store(uint8_t *at, uint32_t value) {
    lp_store(at, 4, LP_BIG, value);
}

/* The image's width for a layer of `columns`. */
static inline uint32_t lp_png_stored_width(uint32_t columns, lp_png_packing packing) {
    return packing ? (columns + 2) / 3 : columns;
}
