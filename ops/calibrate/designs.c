#include "ops/calibrate/designs.h"

#include <math.h>

#include "engine/base/text.h"
#include "ops/forces/model.h"

/* The bottom layers spread by less than this. */
static const double foot_inset = 0.4;

/* A block whose foot is set in, so that a caliper or a scraper meets only its sides. */
static void add_block(lp_scene *scene, lp_scene_shape block, double base) {
    lp_scene_shape foot = block;
    foot.width -= 2 * foot_inset;
    foot.depth -= 2 * foot_inset;
    foot.z[1] = block.z[0] = base;
    lp_scene_add(scene, foot);
    lp_scene_add(scene, block);
}

/* Too much light fattens pins and bars, and closes holes and gaps. Too little does the opposite. */
static void add_exposure(lp_scene *scene, double value, const char *label, double base) {
    (void)value;
    const double diameters[] = {0.2, 0.3, 0.4, 0.6, 0.8}, top = base + 0.6;
    lp_scene_add(scene, (lp_scene_shape){0, 0, 19, 14, .z = {0, base}});
    lp_scene_add_text(scene, label, 0, 3.8, base);
    lp_scene_add(scene, (lp_scene_shape){-4, -4.4, 9, 3, .z = {base, top}});
    for (size_t i = 0; i < LP_COUNT(diameters); i++) {
        lp_scene_shape round = {-7.4 + 1.6 * (double)i, -1, .diameter = diameters[i],
                                .z = {base, top}};
        lp_scene_add(scene, round);
        round.y = -4.4;
        round.cuts = true;
        lp_scene_add(scene, round);
    }
    /* Two combs, of which each one's bars point at the other's gaps. */
    double bar = lp_scene_whole(scene, 0, 0.4), first = lp_scene_whole(scene, 0, 2.2);
    double length = lp_scene_whole(scene, 1, 2.8), middle = -lp_scene_whole(scene, 1, 4.4);
    const double *pitch = scene->stack->pixel_mm;
    for (int i = 0; i < 15; i++)
        lp_scene_add(scene,
                     (lp_scene_shape){first + i * bar + pitch[0] / 4,
                                      middle + (i % 2 ? length + pitch[1] : 0) + pitch[1] / 4, bar,
                                      length, .z = {base, top}});
}

/* A pad on one tip, of such an area that the check's model stresses the tip by `value`. */
static void add_tip(lp_scene *scene, double value, const char *label, double base) {
    const double tip = 0.4, neck = base + 2, cone = neck + 0.5, y = 2.5;
    double pad_mm2 = value * lp_scene_disc_mm2(scene, tip) / lp_usual_pull(&scene->stack->normal);
    double pad = 2 * sqrt(pad_mm2 / M_PI), brim = cone + (pad - tip) / 2;
    lp_scene_add(scene, (lp_scene_shape){0, -2.5, 15, 15, .z = {0, base}});
    lp_scene_add_text(scene, label, 0, -6.8, base);
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = 2.4, .top = tip, .z = {base, neck}});
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = tip, .z = {neck, cone}});
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = tip, .top = pad, .z = {cone, brim}});
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = pad, .z = {brim, brim + 1}});
}

/* A cross, with a long and a short length on each axis: together they part scale from spread. Each
 * is labelled with what its pixels span. */
static void add_size(lp_scene *scene, double value, const char *label, double base) {
    (void)value;
    (void)label;
    double top = base + 3, arm[2], span[2];
    for (int axis = 0; axis < 2; axis++) {
        span[axis] = lp_scene_whole(scene, axis, 50);
        arm[axis] = lp_scene_whole(scene, axis, axis ? 14 : 26);
    }
    add_block(scene, (lp_scene_shape){0, 0, span[0], arm[1], .z = {0, top}}, base);
    add_block(scene, (lp_scene_shape){0, 0, arm[0], span[1], .z = {0, top}}, base);
    const struct {
        char axis;
        double mm, y;
    } marks[] = {
        {'X', span[0], 3.2}, {'Y', arm[1], -3.2}, {'Y', span[1], 20.5}, {'X', arm[0], 14.1}};
    for (size_t i = 0; i < LP_COUNT(marks); i++) {
        char text[32];
        lp_text_print(text, sizeof text, "%c %.2f", marks[i].axis, marks[i].mm);
        lp_scene_add_text(scene, text, i < 2 ? -12 : 0, marks[i].y, top);
    }
}

static const double peg_mm = 5;

/* The hole is wider at the plate, and a channel there keeps it from being a suction cup. */
static void add_hole(lp_scene *scene, double value, const char *label, double base) {
    double top = base + 4, mouth = base + 0.5, y = 3, diameter = peg_mm + value;
    add_block(scene, (lp_scene_shape){0, 0, 15, 16, .z = {0, top}}, base);
    lp_scene_add_text(scene, label, 0, -4.8, top);
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = diameter, .z = {0, top}, .cuts = true});
    lp_scene_add(scene, (lp_scene_shape){0, y, .diameter = diameter + 2 * foot_inset,
                                         .z = {0, mouth}, .cuts = true});
    lp_scene_add(scene, (lp_scene_shape){0, y + 2.5, 1.5, 6, .z = {0, mouth}, .cuts = true});
}

static void add_peg(lp_scene *scene, double base) {
    char label[16];
    lp_text_print(label, sizeof label, "%.2f", peg_mm);
    add_block(scene, (lp_scene_shape){0, 0, 15, 16, .z = {0, base + 1}}, base);
    lp_scene_add_text(scene, label, 0, -4.8, base + 1);
    lp_scene_add(scene, (lp_scene_shape){0, 3, .diameter = peg_mm, .z = {base, base + 6}});
}

const lp_design lp_designs[] = {
    {"exposure", "s", {1.5, 4, 0.5}, 0.2, 60, true, {21, 16}, add_exposure, NULL},
    {"tips", "MPa", {1, 12, 1}, 0.5, 16, false, {17, 22}, add_tip, NULL},
    {"size", NULL, {0, 0, 1}, 0, 0, false, {51, 51}, add_size, NULL},
    {"tolerance", "mm", {0, 0.4, 0.05}, 0, 1, false, {16.5, 17.5}, add_hole, add_peg},
    {0}};
