/* `cavity`: what hollowing may take out of a part.
 *
 * A plain shell does not print. Under each dip in the part's top, the cavity's roof has a lowest
 * point, which would start in mid-air. Here the roof is made of discs whose radius is the wall, and
 * the pillars stand so close that every such disc covers one. So each piece of roof starts on a
 * pillar, wherever the dips are. */
#include "ops/neighbourhood/cavity.h"

#include <math.h>

#include "ops/geometry/steps.h"
#include "ops/neighbourhood/build.h"
#include "ops/pixel/pixel.h"
#include "ops/window/window.h"

typedef struct {
    double wall, narrowest, strut, gap, bars;
} cavity_params;

static const lp_param cavity_table[] = {
    {LP_PARAM("wall", NUMBER, cavity_params, wall), .initial = "2", .unit = "mm", .min = 0.1,
     .max = 20, .help = "The least thickness of walls, floors and roofs."},
    {LP_PARAM("narrowest", NUMBER, cavity_params, narrowest), .initial = "2", .unit = "mm",
     .max = 20, .help = "Crevices narrower than this stay solid, since they would not drain."},
    {LP_PARAM("strut", NUMBER, cavity_params, strut), .initial = "0.6", .unit = "mm", .min = 0.05,
     .max = 20, .help = "The thickness of the pillars and bars."},
    {LP_PARAM("gap", NUMBER, cavity_params, gap), .initial = "2", .unit = "mm", .min = 0.05,
     .max = 20, .help = "The space between two pillars. If `wall` is less, that is taken."},
    {LP_PARAM("bars", NUMBER, cavity_params, bars), .initial = "6", .unit = "mm", .min = 0.05,
     .max = 1000, .help = "The height between two grids of bars."},
};

static lp_status lattice_cpu(const lp_work *work) {
    return lp_rows_cpu(work, lp_lattice_row, (lp_rows_options){0});
}

static const lp_kernel lattice_kernel = {
    .name = "lattice", .cpu = lattice_cpu, .cuda = LP_IF_CUDA(lp_lattice_cuda)};

/* The fewest layers that rise by `mm` wherever they start. In a stack lower than that, all. */
static uint32_t layers_for(const lp_stack *stack, double mm) {
    const lp_settings *layers = stack->layers;
    uint32_t count = 1;
    for (uint32_t first = 0; first + count <= stack->layer_count; first++) {
        double base = first ? layers[first - 1].of[LP_Z] : 0;
        while (first + count <= stack->layer_count &&
               layers[first + count - 1].of[LP_Z] - base < mm - 0.001)
            count++;
    }
    return count;
}

static lp_status plan_lattice(const lp_build *build, lp_lattice *lattice) {
    const cavity_params *params = build->params;
    int32_t strut[2], gap[2];
    LP_TRY(lp_build_pixels(build, "strut", (lp_length){params->strut, true}, strut));
    LP_TRY(lp_build_pixels(build, "gap", (lp_length){fmin(params->gap, params->wall), true}, gap));
    *lattice = (lp_lattice){.bar_layers = layers_for(build->stack, params->strut),
                            .floor_layers = layers_for(build->stack, params->wall)};
    lattice->bar_period = lattice->bar_layers + layers_for(build->stack, params->bars);
    for (int axis = 0; axis < 2; axis++) {
        lattice->strut[axis] = (uint32_t)LP_CLAMP(strut[axis], 1, LP_MAX_SIDE);
        lattice->pitch[axis] = lattice->strut[axis] + (uint32_t)LP_CLAMP(gap[axis], 1, LP_MAX_SIDE);
    }
    return LP_OK;
}

/* Erosion ignores what lies off the screen, but a part that touches the edge needs a wall there. */
static lp_status without_border(const lp_build *build, lp_ref *mask) {
    lp_ref white, inner;
    LP_TRY(lp_build_flat(build, 255, &white));
    for (int32_t by = -1; by <= 1; by += 2) {
        inner = white;
        LP_TRY(lp_build_place(build, lp_placement_moved(by, by), &inner));
        LP_TRY(lp_pixel_pair(build, LP_PIXEL_MIN, *mask, inner, mask));
    }
    return LP_OK;
}

/* What is solid for `reach` pixels around, and `layers` above and below. */
static lp_status build_core(const lp_build *build, const uint32_t reach[2], int32_t layers,
                            lp_ref *core) {
    /* The offset goes to the window, which knows what lies beyond the ends of the stack. */
    lp_ref source = build->from[0];
    source.offset = 0;
    LP_TRY(lp_pixel_threshold(build, source, 128, core));
    core->offset = core->fixed ? 0 : build->from[0].offset;
    LP_TRY(lp_build_window(build, LP_PIXEL_MIN, *core, layers, layers, core));
    LP_TRY(without_border(build, core));
    return lp_build_erode(build, *core, lp_element_round(LP_SHAPE_DISC, reach[0], reach[1]), core);
}

static lp_status build_cavity(const lp_build *build, lp_ref *result) {
    const cavity_params *params = build->params;
    const lp_stack *stack = build->stack;
    if (!(stack->layers[stack->layer_count - 1].of[LP_Z] > 0))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "walls need the layer height, which the file does not give; give "
                       "`layer-height`");
    uint32_t radius[2], round[2];
    lp_lattice lattice;
    LP_TRY(lp_build_radius(build, "wall", (lp_length){params->wall, true}, radius));
    LP_TRY(lp_build_radius(build, "narrowest", (lp_length){params->narrowest / 2, true}, round));
    LP_TRY(plan_lattice(build, &lattice));
    if (lattice.floor_layers > LP_MOST_WINDOW_REACH)
        return lp_fail(build->err, LP_ERR_LIMIT, "a 'wall' of %g mm is %u layers; the limit is %d",
                       params->wall, lattice.floor_layers, LP_MOST_WINDOW_REACH);
    lp_ref core;
    lp_element probe = lp_element_round(LP_SHAPE_DISC, round[0], round[1]);
    LP_TRY(build_core(build, radius, (int32_t)lattice.floor_layers, &core));
    LP_TRY(lp_build_erode(build, core, probe, &core));
    LP_TRY(lp_build_dilate(build, core, probe, &core));
    lp_task_def task = {
        &lattice_kernel, LP_MASK, {&lattice, sizeof lattice}, &core, .input_count = 1};
    return lp_build_task(build, &task, result);
}

const lp_op lp_op_cavity = {
    .name = "cavity",
    .summary = "Give a mask of what the recipes `hollow` and `infill` may take out.",
    .details =
        "A pixel becomes 255 if a disc of radius `wall` around it is solid on every layer within "
        "`wall` above and below. Solid means a grey of 128 or more. The plate counts as void, and "
        "so do the outermost pixels of the screen. Each layer is then opened, as by `open`, with a "
        "disc as wide as `narrowest`. A lattice is left out of the mask: square pillars, which "
        "start at the top left of the screen, and level grids of bars that join them. The pillars "
        "are never farther apart than `wall`, so every piece of the roof starts on one. Heights "
        "are rounded up to whole layers, counted where the layers are thinnest.\n\n"
        "The cavity is sealed. The recipes take it out of the part and then drill it.",
    LP_PARAMS(cavity_table, cavity_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_cavity,
};
