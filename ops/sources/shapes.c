/* The sources `rectangle` and `tile`. */
#include <math.h>

#include "engine/rows.h"
#include "ops/pixel/pixel.h"
#include "ops/sources/files.h"

/* ---- rectangle ---- */

typedef struct {
    lp_length corner[2], size[2];
    int32_t grey;
} rectangle_params;

static const lp_param rectangle_table[] = {
    {LP_PARAM("x", LENGTH, rectangle_params, corner[0]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE, .ramps = true,
     .help = "The rectangle's left side, measured from the left of the screen."},
    {LP_PARAM("y", LENGTH, rectangle_params, corner[1]), .initial = "0px", .min = -LP_MAX_SIDE,
     .max = LP_MAX_SIDE, .ramps = true,
     .help = "The rectangle's top side, measured from the top of the screen."},
    {LP_PARAM("width", LENGTH, rectangle_params, size[0]), .initial = "", .max = LP_MAX_SIDE,
     .ramps = true,
     .help = "The rectangle's width. If this is left out, it reaches the right of the screen."},
    {LP_PARAM("height", LENGTH, rectangle_params, size[1]), .initial = "", .max = LP_MAX_SIDE,
     .ramps = true,
     .help = "The rectangle's height. If this is left out, it reaches the bottom of the screen."},
    {LP_PARAM("grey", INT, rectangle_params, grey), .initial = "255", .max = 255, .ramps = true,
     .help = "The rectangle's grey."},
};

typedef struct {
    uint32_t first[2], end[2], grey;
} rectangle_args;

static void rectangle_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const rectangle_args *box = rows->args;
    bool inside = y >= box->first[1] && y < box->end[1] && box->first[0] < box->end[0];
    if (inside && box->first[0] > 0)
        lp_row_put(out, box->first[0], 0);
    if (inside)
        lp_row_put(out, box->end[0], box->grey);
    if (!inside || box->end[0] < rows->width)
        lp_row_put(out, rows->width, 0);
}

static lp_status rectangle_cpu(const lp_work *work) {
    return lp_rows_cpu(work, rectangle_row, (lp_rows_options){0});
}

static const lp_kernel rectangle_kernel = {.name = "rectangle", .cpu = rectangle_cpu};

static lp_status build_rectangle(const lp_build *build, lp_ref *result) {
    const rectangle_params *params = build->params;
    rectangle_args box = {.grey = (uint32_t)params->grey};
    for (int axis = 0; axis < 2; axis++) {
        int32_t screen = (int32_t)(axis ? build->stack->height : build->stack->width);
        int32_t corner[2], size[2] = {INT32_MAX / 2, INT32_MAX / 2};
        LP_TRY(lp_build_pixels(build, axis ? "y" : "x", params->corner[axis], corner));
        if (!isnan(params->size[axis].value))
            LP_TRY(lp_build_pixels(build, axis ? "height" : "width", params->size[axis], size));
        box.first[axis] = (uint32_t)LP_CLAMP(corner[axis], 0, screen);
        box.end[axis] = (uint32_t)LP_CLAMP(corner[axis] + size[axis], 0, screen);
    }
    lp_task_def task = {.kernel = &rectangle_kernel,
                        .type = box.grey == 255 ? LP_MASK : LP_GREY,
                        .args = {&box, sizeof box}};
    LP_TRY(lp_build_task(build, &task, result));
    result->fixed = true;
    return LP_OK;
}

const lp_op lp_op_rectangle = {
    .name = "rectangle",
    .summary = "Draw a rectangle on black, as a source.",
    .details =
        "Its corner and its size are each rounded to whole pixels, and it is cut to the screen.",
    LP_PARAMS(rectangle_table, rectangle_params),
    .build = build_rectangle,
};

/* ---- tile ---- */

enum { CHECKER, COLUMNS, ROWS, GRID, DOTS };

typedef struct {
    int32_t shape;
    lp_length size, gap;
    const char *path;
} tile_params;

static const lp_param tile_table[] = {
    {LP_PARAM("shape", CHOICE, tile_params, shape), .initial = "checker",
     .choices = (const char *const[]){"checker", "columns", "rows", "grid", "dots", NULL},
     .help = "`grid` is columns and rows together; `dots` is the squares where they cross."},
    {LP_PARAM("size", LENGTH, tile_params, size), .initial = "1px", .max = LP_MAX_SIDE,
     .help = "The width of a white square or line, which is at least a pixel."},
    {LP_PARAM("gap", LENGTH, tile_params, gap), .initial = "", .max = LP_MAX_SIDE,
     .help = "The width of the black between two of them, which is at least a pixel. If it is left "
             "out, it equals `size`."},
    {LP_PARAM("path", PATH, tile_params, path), .initial = "",
     .help = "A PNG to repeat, in place of `shape`."},
};

typedef struct {
    int32_t shape, size[2], gap[2];
} tile_args;

static uint32_t tile_grey(int32_t shape, bool in_column, bool in_row) {
    const bool lit[] = {[CHECKER] = in_column == in_row,
                        [COLUMNS] = in_column,
                        [ROWS] = in_row,
                        [GRID] = in_column || in_row,
                        [DOTS] = in_column && in_row};
    return lit[shape] ? 255 : 0;
}

static lp_status tile_cpu(const lp_work *work) {
    const tile_args *tile = work->args;
    uint32_t width = tile->size[0] + tile->gap[0], height = tile->size[1] + tile->gap[1];
    LP_TRY(lp_layer_start(work->out, width, height, 2 * (size_t)height, work->err));
    for (uint32_t y = 0; y < height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(work->out, &row, work->err));
        bool in_row = (int32_t)y < tile->size[1];
        lp_row_put(&row, tile->size[0], tile_grey(tile->shape, true, in_row));
        lp_row_put(&row, width, tile_grey(tile->shape, false, in_row));
        lp_layer_close_row(work->out, y, &row);
    }
    return LP_OK;
}

static const lp_kernel tile_kernel = {.name = "tile", .cpu = tile_cpu};

static lp_status build_shape(const lp_build *build, lp_ref *result) {
    const tile_params *params = build->params;
    tile_args tile = {.shape = params->shape};
    LP_TRY(lp_build_pixels(build, "size", params->size, tile.size));
    LP_TRY(lp_build_pixels(build, "gap", isnan(params->gap.value) ? params->size : params->gap,
                           tile.gap));
    for (int axis = 0; axis < 2; axis++) {
        tile.size[axis] = LP_CLAMP(tile.size[axis], 1, LP_MAX_SIDE);
        tile.gap[axis] = LP_CLAMP(tile.gap[axis], 1, LP_MAX_SIDE);
    }
    lp_task_def task = {.kernel = &tile_kernel, .type = LP_DATA, .args = {&tile, sizeof tile}};
    LP_TRY(lp_build_task(build, &task, result));
    result->fixed = true;
    LP_TRY(lp_pixel_tiled(build, *result, result));
    return lp_pixel_threshold(build, *result, 1, result); /* so that it counts as a mask */
}

static lp_status build_tile(const lp_build *build, lp_ref *result) {
    const tile_params *params = build->params;
    if (!params->path)
        return build_shape(build, result);
    LP_TRY(lp_build_picture(build, params->path, result));
    return lp_pixel_tiled(build, *result, result);
}

const lp_op lp_op_tile = {
    .name = "tile",
    .summary = "Draw a repeating pattern, as a source.",
    .details =
        "The pattern starts with white at the top left of the screen. Per-pixel operations read it "
        "only where it changes their result, so a fine pattern inside a small part is cheap.",
    LP_PARAMS(tile_table, tile_params),
    .build = build_tile,
};
