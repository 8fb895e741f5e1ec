/* Stencils: filters in which a pixel depends on the pixels within a halo around it.
 *
 * A layer is cut into bands of rows. Wherever no row of a band or of its halo changes grey, no row
 * of the result does either, so those columns are left out and the rest are packed side by side
 * (band.h). The packed band is expanded, one tile at a time, and filtered as a plain bitmap by
 * code that both back ends share (tile.h). The work thus follows the edges, not the area. */
#pragma once

#include "engine/kernel.h"

LP_BEGIN_C

enum {
    LP_MAX_RADIUS = 32767, /* keeps a window's pixel count within 32 bits */
    LP_BLUR_STEPS = 16,    /* how many weights a kernel has on each side of its centre */
    LP_MOST_TAPS = LP_BLUR_STEPS + 2,
    LP_TILED_RADIUS = 1023, /* the largest disc that can erode in tiles */
    LP_MOST_OFFSETS = 508,
};

typedef enum {
    LP_STENCIL_BOX_MINIMUM,
    LP_STENCIL_ROUND_MINIMUM,
    LP_STENCIL_DISC_MINIMUM,
    LP_STENCIL_BLUR,
    LP_STENCIL_MEDIAN,
    LP_STENCIL_DISTANCE,
    LP_STENCIL_BLEND,
} lp_stencil_kind;

/* In the structs below, index 0 is the X axis and 1 is Y. */
typedef struct {
    uint32_t before[2], after[2];
} lp_box_reach;

typedef struct {
    int16_t x, y;
} lp_offset;

/* A disc as all that lies any choice of moves away from the first pixel of its second row, which is
 * in column `indent` of the disc's box; and as some single pixels of that box. */
typedef struct {
    uint32_t indent, moves, count;
    lp_offset offsets[LP_MOST_OFFSETS]; /* the moves, in twos and never up; the pixels, in fours */
} lp_disc;

/* One axis of a blur. A short kernel is its weights from the centre outward. A long one is a stack
 * of boxes, each from pixel `from` up to `to`, counted from the start of the halo. */
typedef struct {
    uint32_t count;
    uint32_t weights[LP_MOST_TAPS], from[LP_MOST_TAPS], to[LP_MOST_TAPS];
} lp_taps;

typedef enum { LP_BLUR_16_BIT, LP_BLUR_32_BIT, LP_BLUR_STEPPED } lp_blur_method;

typedef struct {
    uint64_t total;         /* of the weights on both axes */
    uint32_t method, scale; /* 256 / total, for LP_BLUR_16_BIT */
    lp_taps taps[2];
} lp_blur;

/* Lengths are whole multiples of a small unit, so that squared distances are exact. */
typedef struct {
    uint32_t pitch[2], range;
    uint32_t solid_from;
    uint32_t to_solid;      /* measure to the nearest solid pixel, not the nearest void one */
    int64_t grey_ends[256]; /* for each grey, the least squared distance that gives the next */
} lp_metric;

/* A task's arguments. */
typedef struct {
    uint32_t kind;
    uint32_t halo[2];
    uint16_t mirror; /* beyond the screen, reflect without repeating the edge; else repeat it */
    uint16_t flip;   /* 255 inverts the input and the result, which makes a minimum a maximum */
    union {
        lp_box_reach box;
        uint16_t half_widths[LP_TILED_RADIUS + 1]; /* of a round element's rows, from the centre */
        lp_disc disc;
        lp_blur blur;
        uint32_t median_radius[2];
        lp_metric metric;
    };
} lp_stencil;

lp_status lp_stencil_cuda(lp_device_work *work);
lp_status lp_mask_box_cuda(lp_device_work *work); /* LP_STENCIL_BOX_MINIMUM of a mask */

LP_END_C
