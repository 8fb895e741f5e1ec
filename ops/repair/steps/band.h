/* A band is some consecutive levels of a draft, held in memory so that the search for many holes
 * decodes and labels each level once. Points are in millimetres: X and Y from the screen's corner,
 * and Z from the plate. */
#pragma once

#include "ops/repair/level.h"

/* The greys of a band's layers. A closed void is one that the draft's check has marked. */
enum { LP_BAND_OPEN = 0, LP_BAND_CLOSED = 1, LP_BAND_SOLID = 255 };

/* Where one hole is sought. */
typedef struct {
    lp_change *change;
    lp_bounds window; /* all that the search may look at; `first` and `last` are levels */
    uint32_t level;   /* that its paths start in */
    lp_strokes runs;  /* of its cavity in that level; none if it was asked for at a place */
} lp_site;

typedef struct {
    const lp_levels *levels;
    const double *pixel_mm;
    uint32_t first, count;
    lp_buffer *layers; /* true only within the sites' windows */
} lp_band;

/* Reads the levels of the sites' windows on all the threads, and fills each site's `runs`. Release
 * the band even if this fails. */
lp_status lp_band_read(lp_band *band, const lp_proposal *proposal, lp_site *sites, size_t count);
void lp_band_release(lp_band *band);

static inline const lp_layer *lp_band_layer(const lp_band *band, uint32_t level) {
    return lp_layer_in(&band->layers[level - band->first]);
}

/* Puts in `out` a mask of the solid in `box`, as large as that box. */
lp_status lp_band_crop(const lp_band *band, uint32_t level, lp_bounds box, lp_buffer *out,
                       lp_error *err);

/* Whether any void in `box` is open. Its `first` and `last` are levels. */
bool lp_band_has_open(const lp_band *band, lp_bounds box);

/* The point in the middle of a pixel of a level. */
void lp_voxel_middle(const lp_draft *draft, uint32_t x, uint32_t y, uint32_t level,
                     double point[3]);

/* The pixels and levels from one corner to the other, as far as the stack goes. */
lp_bounds lp_bounds_between(const lp_draft *draft, const double low[3], const double high[3]);
