/* Making a new list of layers out of a source's. The settings belong to places in the print, and
 * the pixels to the part: whichever layer ends up lowest gets the bottom settings, the next ones
 * the transition, and a layer that stays a normal one keeps what it had. A dummy layer stays first.
 */
#pragma once

#include "ops/layers/heights.h"

typedef struct {
    lp_virtual layers;
    lp_heights from;
    double *tops;      /* for each layer so far, in mm above the part's underside */
    const void *extra; /* for the `decode` */
} lp_listing;

/* Starts a list for up to `count` layers of the part, which lasts as long as the plan. */
lp_status lp_listing_open(const lp_build *build, const lp_heights *from, uint64_t count,
                          lp_virtual_decode *decode, lp_listing **out);

/* Adds a layer with the settings that are due at its place. `origin` may be of any reader. */
void lp_listing_add(lp_listing *self, lp_origin origin, double top);

/* Adds a layer with these settings, apart from Z. */
void lp_listing_add_as(lp_listing *self, lp_origin origin, lp_settings settings, double top);

/* The settings of a source's layer, for use anywhere in the list. */
lp_settings lp_listing_own_settings(const lp_listing *self, uint32_t layer);

/* Adds all of the part's layers, `by` millimetres higher. */
void lp_listing_add_all(lp_listing *self, double by);

/* The same part in even layers of `layer_mm`. Each is the mean of what it covers, or if `nearest`
 * the layer at its middle. */
lp_status lp_listing_reslice(const lp_build *build, const lp_heights *from, double layer_mm,
                             bool nearest, lp_listing **out);

/* Says that the input's previews and its resin no longer apply. */
void lp_list_holds_other_part(lp_layer_list *list);
