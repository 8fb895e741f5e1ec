/* Geometry, on bitmaps. A node asks for `crop` when it loses a lit pixel, and sometimes when not.
 */
#include <math.h>

#include "tests/graph/support/graph.h"
#include "tests/graph/support/scale.h"

static void say_crop(graph_node *node, bool lost) {
    if (lost || test_roll(node->dice, 0, 3) == 0)
        graph_say(node, "crop = true");
}

/* Brightens pixel (x, y) to `grey`, and returns whether that light fell off the screen. */
static bool put(const graph_node *node, uint8_t *out, int32_t x, int32_t y, uint8_t grey) {
    if (x < 0 || y < 0 || x >= (int32_t)node->width || y >= (int32_t)node->height)
        return grey != 0;
    out[y * node->width + x] = LP_MAX(out[y * node->width + x], grey);
    return false;
}

static bool add_moved(const graph_node *node, uint32_t layer, int32_t right, int32_t down) {
    const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
    bool lost = false;
    for (int32_t y = 0; y < (int32_t)node->height; y++)
        for (int32_t x = 0; x < (int32_t)node->width; x++)
            lost |= put(node, graph_out(node, layer), x + right, y + down, *in++);
    return lost;
}

static void mirror(graph_node *node, bool in_x, bool in_y) {
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
        for (uint32_t y = 0; y < node->height; y++)
            for (uint32_t x = 0; x < node->width; x++)
                put(node, graph_out(node, layer), in_x ? node->width - 1 - x : x,
                    in_y ? node->height - 1 - y : y, *in++);
    }
}

static void make_flip(graph_node *node) {
    int32_t axis = graph_choice(node, "axis", (const char *const[]){"x", "y", "both", NULL});
    mirror(node, axis != 1, axis != 0);
}

static void make_move(graph_node *node) {
    int32_t reach = test_roll(node->dice, 0, 5) ? 4 : 60;
    graph_lengths x = graph_length(node, "x", -reach, reach, true);
    graph_lengths y = graph_length(node, "y", -reach, reach, true);
    bool lost = false;
    for (uint32_t layer = node->first_layer; layer <= node->last_layer; layer++)
        lost |= add_moved(node, layer, x.pixels[layer][0], y.pixels[layer][1]);
    say_crop(node, lost);
}

static void make_pattern(graph_node *node) {
    int32_t columns = graph_int(node, "columns", 1, 6), rows = graph_int(node, "rows", 1, 3);
    int32_t step_x = graph_length(node, "step_x", -9, 9, false).pixels[0][0];
    int32_t step_y = graph_length(node, "step_y", -9, 9, false).pixels[0][1];
    node->rejected = (columns > 1 && !step_x) || (rows > 1 && !step_y);
    bool lost = false;
    for (uint32_t layer = node->first_layer; layer <= node->last_layer; layer++)
        for (int32_t copy = 0; copy < columns * rows; copy++)
            lost |= add_moved(node, layer, copy % columns * step_x, copy / columns * step_y);
    say_crop(node, lost);
}

static void make_resize(graph_node *node) {
    bool slight = test_roll(node->dice, 0, 1);
    graph_numbers x = graph_number(node, "x", slight ? 95 : 10, slight ? 105 : 250, true);
    graph_numbers y = graph_number(node, "y", slight ? 95 : 10, slight ? 105 : 250, true);
    const uint32_t size[2] = {node->width, node->height};
    bool lost = false;
    for (uint32_t z = node->first_layer; z <= node->last_layer; z++)
        lost |= graph_scale(graph_layer(node, 0, (int32_t)z), size, graph_out(node, z), size,
                            (double[]){x.on[z] / 100, y.on[z] / 100});
    say_crop(node, lost);
}

static bool turn(const graph_node *node, const uint8_t *in, uint8_t *out, bool clockwise) {
    int32_t width = (int32_t)node->width, height = (int32_t)node->height;
    int32_t shift = (width - height) / 2;
    bool lost = false;
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++)
            lost |= put(node, out, (clockwise ? height - 1 - y : y) + shift,
                        (clockwise ? x : width - 1 - x) - shift, *in++);
    return lost;
}

/* Where the point (x, y) goes, in pixels from the screen's centre. Like the engine, it takes the
 * four factors to 32 binary places, and everything after that is exact in a double. */
static void turn_point(const graph_node *node, double degrees, double x, double y, double to[2]) {
    double radians = degrees * M_PI / 180, oblong = node->pixel_mm[1] / node->pixel_mm[0];
    double factors[] = {cos(radians), -sin(radians) * oblong, sin(radians) / oblong};
    for (size_t i = 0; i < LP_COUNT(factors); i++)
        factors[i] = round(factors[i] * 0x1p32) / 0x1p32;
    x -= (node->width - 1) / 2.0, y -= (node->height - 1) / 2.0;
    to[0] = factors[0] * x + factors[1] * y + (node->width - 1) / 2.0;
    to[1] = factors[2] * x + factors[0] * y + (node->height - 1) / 2.0;
}

static uint8_t bilinear(const graph_node *node, const uint8_t *in, const double at[2]) {
    double u = floor(256 * at[0] + 0.5) / 256, v = floor(256 * at[1] + 0.5) / 256, sum = 0;
    for (int32_t y = (int32_t)floor(v); y < v + 1; y++)
        for (int32_t x = (int32_t)floor(u); x < u + 1; x++)
            if (x >= 0 && y >= 0 && x < (int32_t)node->width && y < (int32_t)node->height)
                sum += (1 - fabs(x - u)) * (1 - fabs(y - v)) * in[y * node->width + x];
    return (uint8_t)(sum + 0.5);
}

static void turn_freely(graph_node *node) {
    double degrees = test_roll(node->dice, 0, 2) ? test_roll(node->dice, -1439, 1439) / 4.0
                                                 : 15 * test_roll(node->dice, -5, 5);
    degrees += fmod(degrees, 90) == 0 ? 0.125 : 0;
    graph_say(node, "degrees = %.3f", degrees);
    bool lost = false;
    for (uint32_t z = node->first_layer; z <= node->last_layer; z++) {
        const uint8_t *in = graph_layer(node, 0, (int32_t)z);
        for (uint32_t y = 0; y < node->height; y++)
            for (uint32_t x = 0; x < node->width; x++) {
                double at[2];
                turn_point(node, -degrees, x, y, at);
                graph_out(node, z)[y * node->width + x] = bilinear(node, in, at);
                for (int corner = 0; corner < 4 && in[y * node->width + x]; corner++) {
                    turn_point(node, degrees, x - 0.5 + (corner & 1), y - 0.5 + (corner >> 1), at);
                    lost |= fmin(at[0], at[1]) < -0.499 || at[0] > node->width - 0.501 ||
                            at[1] > node->height - 0.501;
                }
            }
    }
    say_crop(node, lost);
}

static void make_rotate(graph_node *node) {
    if (test_roll(node->dice, 0, 1)) {
        turn_freely(node);
        return;
    }
    int32_t degrees = 90 * test_roll(node->dice, -4, 4), quarters = (degrees + 360) / 90 % 4;
    graph_say(node, "degrees = %d", degrees);
    if (quarters % 2 == 0) {
        mirror(node, quarters == 2, quarters == 2);
        return;
    }
    const uint32_t size[2] = {node->width, node->height};
    double there[2], back[2];
    for (int axis = 0; axis < 2; axis++) {
        double ratio = node->pixel_mm[axis] / node->pixel_mm[1 - axis];
        there[axis] = size[axis] * (1 - ratio) >= 1 ? ratio : 1;
        back[axis] = 1 / there[axis];
    }
    bool lost = false;
    for (uint32_t z = node->first_layer; z <= node->last_layer; z++) {
        test_stack steps = test_stack_new(node->width, node->height, 2);
        uint8_t *square = test_pixel(&steps, 0, 0, 0), *turned = test_pixel(&steps, 0, 0, 1);
        graph_scale(graph_layer(node, 0, (int32_t)z), size, square, size, there);
        lost |= turn(node, square, turned, quarters == 1);
        lost |= graph_scale(turned, size, graph_out(node, z), size, back);
        free(steps.pixels);
    }
    say_crop(node, lost);
}

const graph_op graph_geometry_ops[] = {
    {.name = "flip", .min_from = 1, .max_from = 1, .make = make_flip},
    {.name = "rotate", .min_from = 1, .max_from = 1, .make = make_rotate},
    {.name = "move", .min_from = 1, .max_from = 1, .make = make_move},
    {.name = "resize", .min_from = 1, .max_from = 1, .make = make_resize},
    {.name = "pattern", .min_from = 1, .max_from = 1, .make = make_pattern},
    {0},
};
