/* A calibration print as a reader, from which any format can be written. */
#pragma once

#include "engine/io/virtual.h"
#include "ops/calibrate/designs.h"

typedef struct {
    double value;
    char label[16];
} lp_coupon;

/* It must not move while it is open. */
typedef struct {
    lp_virtual layers;
    lp_reader header; /* of no layers */
    lp_scene scene;
    uint32_t shared_levels; /* above these, each coupon has an exposure of its own at each height */
    uint32_t exposures;     /* how many that makes */
} lp_plate;

/* `header` has the screen and every setting. If the design `varies_exposure`, the coupons' values
 * rise, and the last is the header's normal exposure. Close the plate even if this fails. */
lp_status lp_plate_open(lp_plate *plate, lp_context *ctx, const lp_stack *header,
                        const lp_design *design, const lp_coupon *coupons, uint32_t count,
                        lp_error *err);
void lp_plate_close(lp_plate *plate);
