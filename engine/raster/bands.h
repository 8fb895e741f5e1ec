/* A chain's way through a band of rows: where it leaves each row, and the greys of its pixels there
 * if no other chain is near. */
#pragma once

#include "engine/raster/raster.h"

/* Within so many columns, a float is right to a millionth of a pixel's area. */
enum { LP_BAND_ROWS = 32, LP_BAND_COLUMNS = 8 };

/* Rows in which the chain is not have values that mean nothing. */
typedef struct lp_chain_band {
    int32_t first[LP_BAND_ROWS], end[LP_BAND_ROWS]; /* the columns that it meets */
    uint32_t bends[LP_BAND_ROWS];                   /* how many of its vertices it reaches */
    /* Four columns to a word, from `first` in the lowest byte up to `end`, with black to the
     * chain's left and white to its right. They hold where it crosses the whole row with one bend
     * at most. */
    uint32_t greys[LP_BAND_COLUMNS / 4][LP_BAND_ROWS];
    double x[2 * LP_BAND_ROWS]; /* at the top of each row and of the next band; the rest is spare */
    int32_t winding;
} lp_chain_band;

/* What is left of a chain: from `x` at the top of a row, through the vertices `next` to `last`. */
typedef struct lp_chain_rest {
    double x;
    const lp_vertex *next, *last;
} lp_chain_rest;

/* An edge on the screen's right side counts as in the last pixel. */
LP_INLINE int32_t lp_column_of(double x, int32_t width) {
    return LP_MIN((int32_t)x, width - 1);
}
