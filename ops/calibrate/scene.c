#include "ops/calibrate/scene.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/base/sort.h"

/* ---- Adding shapes ---- */

static uint32_t pixels_along(const lp_stack *stack, int axis) {
    return axis ? stack->height : stack->width;
}

/* The nearest place at which `size` pixels lie on the grid. */
static double on_grid(const lp_stack *stack, int axis, double mm, double size) {
    double pitch = stack->pixel_mm[axis], shift = (pixels_along(stack, axis) - size) / 2;
    return (round(mm / pitch + shift) - shift) * pitch;
}

void lp_scene_move_to(lp_scene *scene, double x, double y) {
    scene->origin[0] = on_grid(scene->stack, 0, x, 1);
    scene->origin[1] = on_grid(scene->stack, 1, y, 1);
}

double lp_scene_whole(const lp_scene *scene, int axis, double mm) {
    double pitch = scene->stack->pixel_mm[axis];
    return fmax(round(mm / pitch), 1) * pitch;
}

void lp_scene_add(lp_scene *scene, lp_scene_shape shape) {
    const lp_stack *stack = scene->stack;
    if (shape.diameter == 0) {
        shape.width = lp_scene_whole(scene, 0, shape.width);
        shape.depth = lp_scene_whole(scene, 1, shape.depth);
    }
    shape.x =
        on_grid(stack, 0, shape.x + scene->origin[0], fmax(shape.width / stack->pixel_mm[0], 1));
    shape.y =
        on_grid(stack, 1, shape.y + scene->origin[1], fmax(shape.depth / stack->pixel_mm[1], 1));
    shape.coupon = scene->coupon;
    if (scene->status == LP_OK)
        scene->status = LP_ARRAY_PUSH(&scene->shapes, &shape, scene->err);
}

/* Seven rows from the top, of five cells each. */
static const char glyph_names[] = "0123456789XY.";
static const uint8_t glyphs[][7] = {
    {14, 17, 17, 17, 17, 17, 14}, {4, 12, 4, 4, 4, 4, 14},     {14, 17, 1, 2, 4, 8, 31},
    {30, 1, 1, 14, 1, 1, 30},     {17, 17, 17, 31, 1, 1, 1},   {31, 16, 30, 1, 1, 17, 14},
    {14, 16, 16, 30, 17, 17, 14}, {31, 1, 2, 4, 8, 8, 8},      {14, 17, 17, 14, 17, 17, 14},
    {14, 17, 17, 15, 1, 1, 14},   {17, 17, 10, 4, 10, 17, 17}, {17, 17, 10, 4, 4, 4, 4},
    {0, 0, 0, 0, 0, 16, 16}};

static int cells_of(char letter) {
    return letter == '.' || letter == ' ' ? 3 : 7;
}

/* The cells overlap, so that a slanted stroke is one piece. */
void lp_scene_add_text(lp_scene *scene, const char *text, double x, double y, double z) {
    const double cell[] = {0.5, 0.6}, stroke = 0.75, relief = 0.6;
    int column = 0, cells = -2;
    for (const char *letter = text; *letter; letter++)
        cells += cells_of(*letter);
    for (; *text; column += cells_of(*text++)) {
        const char *name = strchr(glyph_names, *text);
        for (int i = 0; name && i < 35; i++) {
            int row = i / 5, own = i % 5;
            if (glyphs[name - glyph_names][row] << own & 16)
                lp_scene_add(scene,
                             (lp_scene_shape){x + (column + own - (cells - 1) / 2.0) * cell[0],
                                              y + (3 - row) * cell[1], stroke, stroke,
                                              .z = {z, z + relief}});
        }
    }
}

/* ---- Drawing ---- */

double lp_scene_disc_mm2(const lp_scene *scene, double diameter) {
    const double *pitch = scene->stack->pixel_mm;
    double radius = diameter / 2, count = 0;
    for (int rows = (int)(radius / pitch[1]), row = -rows; row <= rows; row++)
        count += 2 * floor(sqrt(fmax(radius * radius - (row * pitch[1]) * (row * pitch[1]), 0)) /
                           pitch[0]) +
                 1;
    return count * pitch[0] * pitch[1];
}

/* A level shows the shapes at its middle. */
uint32_t lp_scene_levels(const lp_scene *scene) {
    double top = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&scene->shapes); i++)
        top = fmax(top, scene->shapes.items[i].cuts ? 0 : scene->shapes.items[i].z[1]);
    return (uint32_t)ceil(top / scene->stack->layer_height_mm - 0.5 - 1e-6);
}

/* Where a shape's piece of a row starts or ends. */
typedef struct {
    uint32_t y, x;
    int32_t adds, cuts;
} edge;

typedef LP_ARRAY(edge) edge_list;

static int in_raster_order(const void *one, const void *other) {
    const edge *a = one, *b = other;
    return a->y != b->y ? (a->y > b->y) - (a->y < b->y) : (a->x > b->x) - (a->x < b->x);
}

/* The first pixel whose middle is not before `place`. */
static uint32_t pixel_from(double place, uint32_t size) {
    return (uint32_t)LP_CLAMP(ceil(place - 0.5), 0, size);
}

static lp_status add_edges(const lp_stack *stack, const lp_scene_shape *shape, double z,
                           edge_list *edges, lp_error *err) {
    lp_model_frame frame = lp_model_frame_of(stack, NULL);
    double x = lp_model_pixel(&frame, 0, shape->x), y = lp_model_pixel(&frame, 1, shape->y);
    double share = shape->top > 0 ? (z - shape->z[0]) / (shape->z[1] - shape->z[0]) : 0;
    double radius = (shape->diameter + share * (shape->top - shape->diameter)) / 2;
    double rows = (radius + shape->depth / 2) / stack->pixel_mm[1];
    for (uint32_t row = pixel_from(y - rows, stack->height);
         row < pixel_from(y + rows + 1e-6, stack->height); row++) {
        double off = (row + 0.5 - y) * stack->pixel_mm[1];
        double half =
            (sqrt(fmax(radius * radius - off * off, 0)) + shape->width / 2) / stack->pixel_mm[0];
        for (int side = -1; side <= 1; side += 2) {
            edge one = {row, pixel_from(x + side * (half + 1e-6), stack->width),
                        shape->cuts ? 0 : -side, shape->cuts ? -side : 0};
            LP_TRY(LP_ARRAY_PUSH(edges, &one, err));
        }
    }
    return LP_OK;
}

static lp_status fill(const lp_stack *stack, edge_list *edges, lp_buffer *out, lp_error *err) {
    size_t count = LP_ARRAY_COUNT(edges), next = 0;
    lp_sort(edges->items, count, sizeof(edge), in_raster_order);
    LP_TRY(lp_layer_start(out, stack->width, stack->height, stack->height + count, err));
    for (uint32_t y = 0; y < stack->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        edge at = {0};
        for (; next < count && edges->items[next].y == y; next++) {
            const edge *one = &edges->items[next];
            if (one->x > at.x)
                lp_row_put(&row, one->x, at.adds > 0 && at.cuts == 0 ? 255 : 0);
            at = (edge){y, one->x, at.adds + one->adds, at.cuts + one->cuts};
        }
        if (at.x < stack->width)
            lp_row_put(&row, stack->width, 0);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

lp_status lp_scene_draw(const lp_scene *scene, uint32_t level, int32_t coupon, lp_buffer *out,
                        lp_error *err) {
    double z = (level + 0.5) * scene->stack->layer_height_mm + 1e-6;
    edge_list edges = {.buffer = lp_buffer_like(out)};
    lp_status status = LP_OK;
    for (size_t i = 0; status == LP_OK && i < LP_ARRAY_COUNT(&scene->shapes); i++) {
        const lp_scene_shape *shape = &scene->shapes.items[i];
        if (z >= shape->z[0] && z < shape->z[1] &&
            (coupon == LP_ALL_COUPONS || (uint32_t)coupon == shape->coupon))
            status = add_edges(scene->stack, shape, z, &edges, err);
    }
    if (status == LP_OK)
        status = fill(scene->stack, &edges, out, err);
    lp_buffer_release(&edges.buffer);
    return status;
}
