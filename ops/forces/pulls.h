/* The force with which the film pulls on each solid region of a level, from the plate up. */
#pragma once

#include "ops/forces/model.h"

/* In N, and the place in mm where it acts. */
typedef struct {
    float force, x, y;
    uint32_t region;
} lp_pull;

/* The holes of one solid region. Their boxes' half perimeters stand for their outlines. */
typedef struct {
    double sealed_pixels, x, y; /* the last two are sums over those pixels */
    double sealed_rim, rim;
} lp_holes;

typedef struct {
    const lp_load_model *model;
    LP_ARRAY(double) forces;    /* on the plate, for each level so far */
    LP_ARRAY(lp_pull) pulls[2]; /* by the parity of the level */
    LP_ARRAY(uint32_t) cups[2]; /* likewise, each void region's cup; 0 if it is vented */
    LP_ARRAY(uint32_t) parents; /* of the cups, as a level joins them */
    LP_ARRAY(uint32_t) numbers; /* of the cups that go on */
    LP_ARRAY(lp_holes) holes;
    uint32_t cup_count;
} lp_pulls;

/* One level's regions, with what has been worked out about the solid ones. */
typedef struct {
    uint32_t level;
    const lp_regions *regions;
    const lp_sections *sections;
    const lp_pull *pulls; /* in the order of the sections */
    double speed_factor;
} lp_slice;

void lp_pulls_init(lp_pulls *pulls, const lp_load_model *model, lp_pool *pool);
void lp_pulls_release(lp_pulls *pulls);

/* Fills in the last two members of the next level's slice. Its pulls last for one more call. */
lp_status lp_pulls_advance(lp_pulls *pulls, lp_slice *slice, lp_error *err);

/* After the last level: adds `force_n` to `object`, a list with the force of each layer. */
lp_status lp_pulls_report(const lp_pulls *pulls, json_t *object, lp_error *err);
