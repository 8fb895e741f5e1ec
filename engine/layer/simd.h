/* The table of functions that have vector forms. Each context has one: plain C fills it, and then
 * each level that the processor has overwrites some entries. Every level gives the same bytes.
 * cmake/Simd.cmake lists the files that fill it. */
#pragma once

#include "engine/context.h"
#include "engine/layer/gaps.h"
#include "engine/layer/join.h"
#include "engine/layer/regions.h"

/* Each level includes those before it. */
typedef enum { LP_PLAIN, LP_V128, LP_AVX2, LP_AVX512 } lp_simd_level;

/* The grey that `spreads` is 255 for a union or a dilation, and 0 for an intersection or an
 * erosion. */
typedef struct {
    uint32_t spreads;
    const lp_simd *simd;
    lp_buffer *scratch; /* two of them */
    lp_error *err;
} lp_mask_work;

struct lp_chain_band;
struct lp_chain_rest;

struct lp_simd {
    lp_status (*layer_from_pixels)(lp_buffer *out, const uint8_t *pixels, uint32_t width,
                                   uint32_t height, size_t stride, lp_error *err);
    /* Whether the runs make the image's rows exactly, and none is empty. */
    bool (*image_is_clean)(const lp_image *image);
    uint64_t (*sum_of_greys)(const lp_layer *layer);

    /* Takes as many of the runs as suits it. Only lp_join() calls it. */
    void (*join)(lp_join_state *join);
    /* Enters in a layer's index the whole rows, from y on, whose runs or gaps stand before word
     * `stop`. `row_end` is the least word that ends a row, if both are taken as signed. */
    void (*index_rows)(lp_layer *layer, uint32_t y, uint32_t stop, uint32_t row_end);

    /* These are quickest where neighbouring rows, or the two masks, are alike. */
    lp_status (*mask_unite)(const lp_layer *a, const lp_layer *b, lp_mask_work work,
                            lp_buffer *out);
    /* What is lit in `a` and not in `b`. */
    lp_status (*mask_subtract)(const lp_layer *a, const lp_layer *b, lp_mask_work work,
                               lp_buffer *out);
    /* Over the offsets from -before to +after on each axis (0 is X). Pixels off the screen are
     * ignored. The time grows with the logarithm of the box's height, and not with its width. */
    lp_status (*mask_box)(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                          lp_mask_work work, lp_buffer *out);
    /* The same, but it gives lp_gaps: those between the pixels of the grey that spreads. */
    lp_status (*box_gaps)(const lp_layer *mask, const uint32_t before[2], const uint32_t after[2],
                          lp_mask_work work, lp_buffer *out);
    lp_status (*gaps_intersect)(const lp_gaps *a, const lp_gaps *b, lp_mask_work work,
                                lp_buffer *out);
    /* Passes over the rows, from y on, in which `b` has the runs of `a` with no end moved by more
     * than `reach`. Returns the next row, which may be such a row too. */
    uint32_t (*mask_skip_near)(const lp_layer *a, const lp_layer *b, uint32_t y, uint32_t reach);

    /* Puts the lp_labels of `mask` in `out`, working in one scratch buffer. */
    lp_status (*label)(const lp_layer *mask, lp_label_rule rule, lp_buffer *out, lp_buffer *scratch,
                       lp_error *err);
    /* Puts the lp_regions of `upper` in `out`, with their overlaps. One rule labelled both. */
    lp_status (*overlap)(lp_labelled upper, lp_labelled lower, lp_buffer *out, lp_buffer scratch[3],
                         lp_error *err);

    /* Puts in `out` what enclosed.h describes, working in one scratch buffer. */
    lp_status (*find_enclosed)(const lp_gaps *gaps, lp_buffer *out, lp_buffer *scratch,
                               lp_error *err);

    /* Follows a chain of an outline from row `y` to the end of that row's band (raster/bands.h). */
    void (*trace_band)(struct lp_chain_rest *chain, uint32_t y, uint32_t width,
                       struct lp_chain_band *out);

    /* The tables of ops/simd.h and codecs/common/simd.h, of which the engine knows only the size.
     */
    struct lp_op_simd *ops;
    struct lp_codec_simd *codecs;
};

extern const size_t lp_op_simd_size, lp_codec_simd_size;

/* The highest level that both this build and this processor have. */
lp_simd_level lp_simd_best(void);

/* One block, for free(). NULL: out of memory. */
lp_simd *lp_simd_create(lp_simd_level level);
