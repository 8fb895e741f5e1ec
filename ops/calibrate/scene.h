/* A calibration print's shapes, in the model's millimetres (engine/print/places.h), and the layers
 * that they give. A pixel is lit if its middle is inside, so there are no greys to blur a result.
 */
#pragma once

#include "engine/layer.h"
#include "engine/print/places.h"

/* An upright box, or a cylinder or cone. */
typedef struct {
    double x, y;          /* its middle */
    double width, depth;  /* of a box */
    double diameter, top; /* of a round shape; `top` is a cone's upper diameter, or 0 */
    double z[2];
    bool cuts;       /* it takes away from all the others */
    uint32_t coupon; /* set by lp_scene_add() */
} lp_scene_shape;

typedef struct {
    const lp_stack *stack; /* for the screen, its mirroring and the layer height */
    LP_ARRAY(lp_scene_shape) shapes;
    double origin[2]; /* of the shapes that are added next, */
    uint32_t coupon;  /* and their coupon */
    lp_status status; /* the first failure to add one */
    lp_error *err;
} lp_scene;

/* Makes the middle of the pixel nearest to (x, y) the origin. */
void lp_scene_move_to(lp_scene *scene, double x, double y);

/* The nearest length of whole pixels along an axis, and at least one. */
double lp_scene_whole(const lp_scene *scene, int axis, double mm);

/* Moves the shape by under a pixel, so that equal shapes get equal pixels wherever they are, and a
 * box of whole pixels gets just those. */
void lp_scene_add(lp_scene *scene, lp_scene_shape shape);

/* Raised digits, points, X and Y, 4.3 mm high and centred on (x, y). */
void lp_scene_add_text(lp_scene *scene, const char *text, double x, double y, double z);

/* What the pixels of a round shape really cover. */
double lp_scene_disc_mm2(const lp_scene *scene, double diameter);

/* How many layer heights the shapes reach up. */
uint32_t lp_scene_levels(const lp_scene *scene);

enum { LP_ALL_COUPONS = -1 };

/* Any thread. */
lp_status lp_scene_draw(const lp_scene *scene, uint32_t level, int32_t coupon, lp_buffer *out,
                        lp_error *err);
