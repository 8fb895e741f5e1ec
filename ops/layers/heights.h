/* Where a stack's layers lie in the part, and what the part looks like between any two heights. */
#pragma once

#include "engine/io/virtual.h"
#include "engine/op.h"

typedef struct {
    const lp_reader *reader;
    uint32_t first, end; /* the part's layers, which are all but a dummy layer */
    double *tops;        /* for each layer, in mm above the part's underside */
    double underside_z;  /* not 0 where Z counts from 0, or a dummy layer has its own height */
    double layer_mm;     /* 0 if the file gives no heights, and then so are the tops */
    bool has_repeats;    /* some height is exposed more than once */
} lp_heights;

/* The `tops` last as long as the plan. */
lp_status lp_heights_read(const lp_build *build, const lp_reader *reader, lp_heights *heights);

/* Each refuses a stack without that property. */
lp_status lp_heights_require_known(const lp_heights *heights, lp_error *err);
lp_status lp_heights_require_single(const lp_heights *heights, lp_error *err);

/* Whether each layer is `layer_mm` above the one before. */
bool lp_heights_are_even(const lp_heights *heights, double layer_mm);

static inline double lp_heights_total(const lp_heights *heights) {
    return heights->tops[heights->end - 1];
}

static inline double lp_heights_under(const lp_heights *heights, uint32_t layer) {
    return layer ? heights->tops[layer - 1] : 0;
}

/* The layer that holds this height, or the lower one if two meet there; `end` above the part. */
uint32_t lp_heights_find(const lp_heights *heights, double mm);

/* For the `decode` of `self`: each pixel's mean grey from the height `low` to `high`, rounded half
 * up. Above the part it is black. */
lp_status lp_heights_decode(const lp_heights *heights, const lp_virtual *self, double low,
                            double high, lp_buffer *scratch, lp_buffer *out, lp_error *err);

/* How many layers come nearest to this height; a half counts as one. */
uint64_t lp_whole_layers(double mm, double layer_mm);

/* A length that must be in millimetres. `param` names it in messages. */
lp_status lp_height_param(const lp_build *build, const char *param, lp_length length, double *mm);
