/* The calibration prints. docs/calibrate.md shows each, and says how to read it. */
#pragma once

#include "ops/calibrate/scene.h"

enum { LP_MOST_COUPONS = 24 };

typedef struct {
    double from, to, step;
} lp_coupon_series;

typedef struct {
    const char *name;
    const char *unit;        /* of its coupons' values; NULL if it has no series of them */
    lp_coupon_series series; /* unless the user gives another */
    double least, most;      /* that a value can be */
    bool varies_exposure;
    double cell_mm[2]; /* the room that a coupon takes */
    /* Adds a coupon at the scene's origin. Nothing that is read lies below `base`, which is above
     * the layers with a long exposure. */
    void (*add_coupon)(lp_scene *scene, double value, const char *label, double base);
    void (*add_gauge)(lp_scene *scene, double base); /* one more piece, if any */
} lp_design;

/* Ends with an empty row. */
extern const lp_design lp_designs[];
