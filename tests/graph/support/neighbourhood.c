/* The neighbourhood operations, by looking at every pixel of every window. */
#include <math.h>

#include "tests/graph/support/graph.h"

enum { DISC, BOX, CROSS };
static const char *const shapes[] = {"disc", "box", "cross", NULL};

/* Mostly small, and at times beyond the screen, as far as a search of every window can afford. */
static int32_t roll_limit(const graph_node *node) {
    static const int32_t limits[] = {2, 2, 4, 7, 12, 20, 40, 130, 600};
    int32_t limit = limits[test_roll(node->dice, 0, LP_COUNT(limits) - 1)];
    double pixels = (double)node->width * node->height * node->layers;
    while (pixels * fmin(2 * limit + 1, node->width) * fmin(2 * limit + 1, node->height) > 2e7)
        limit = limit * 3 / 4;
    return limit;
}

/* The part of the screen within `radius` of a pixel. */
typedef struct {
    int32_t left, right, top, bottom;
} window;

static window window_at(const graph_node *node, size_t pixel, const int32_t radius[2]) {
    int32_t x = (int32_t)(pixel % node->width), y = (int32_t)(pixel / node->width);
    return (window){-LP_MIN(radius[0], x), LP_MIN(radius[0], (int32_t)node->width - 1 - x),
                    -LP_MIN(radius[1], y), LP_MIN(radius[1], (int32_t)node->height - 1 - y)};
}

static size_t area_of(const graph_node *node) {
    return (size_t)node->width * node->height;
}

/* ---- Erosion and its relatives ---- */

static bool in_shape(int32_t shape, const int32_t radius[2], int64_t dx, int64_t dy) {
    int64_t rx = radius[0], ry = radius[1];
    if (shape == DISC)
        return dx * dx * ry * ry + dy * dy * rx * rx <= rx * rx * ry * ry;
    return shape == BOX || dx == 0 || dy == 0;
}

static void morph(const graph_node *node, uint8_t *pixels, int32_t shape, const int32_t radius[2],
                  bool brightest) {
    uint8_t *before = test_stack_new(node->width, node->height, 1).pixels;
    memcpy(before, pixels, area_of(node));
    for (size_t i = 0; i < area_of(node); i++) {
        window near = window_at(node, i, radius);
        for (int64_t dy = near.top; dy <= near.bottom; dy++)
            for (int64_t dx = near.left; dx <= near.right; dx++) {
                uint8_t grey = before[i + dy * node->width + dx];
                if ((brightest ? grey > pixels[i] : grey < pixels[i]) &&
                    in_shape(shape, radius, dx, dy))
                    pixels[i] = grey;
            }
    }
    free(before);
}

/* `steps` has an 'e' for each erosion and a 'd' for each dilation. */
static void make_steps(graph_node *node, const char *steps) {
    graph_lengths radius = graph_length(node, "radius", 0, roll_limit(node), true);
    int32_t shape = graph_choice(node, "shape", shapes);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        memcpy(graph_out(node, layer), graph_layer(node, 0, (int32_t)layer), area_of(node));
        for (const char *step = steps; *step; step++)
            morph(node, graph_out(node, layer), shape, radius.pixels[layer], *step == 'd');
    }
}

static void make_erode(graph_node *node) {
    make_steps(node, "e");
}

static void make_dilate(graph_node *node) {
    make_steps(node, "d");
}

static void make_open(graph_node *node) {
    make_steps(node, "ed");
}

static void make_close(graph_node *node) {
    make_steps(node, "de");
}

/* ---- Offsets ---- */

/* 255 for the void pixels that cannot reach a side through their four neighbours. */
static uint8_t *find_holes(const graph_node *node, const uint8_t *in, int32_t solid_from) {
    size_t width = LP_MAX(node->width, 1), area = area_of(node);
    uint8_t *holes = test_stack_new(node->width, node->height, 1).pixels;
    for (size_t i = 0; i < area; i++)
        holes[i] = in[i] < solid_from ? 255 : 0;
    for (bool changed = true, backward = false; changed; backward = !backward) {
        changed = false;
        for (size_t step = 0; step < area; step++) {
            size_t i = backward ? area - 1 - step : step;
            bool open = i < width || i >= area - width || i % width == 0 || i % width == width - 1;
            const size_t sides[] = {i - 1, i + 1, i - width, i + width};
            for (size_t side = 0; side < LP_COUNT(sides) && !open; side++)
                open = in[sides[side]] < solid_from && !holes[sides[side]];
            changed |= open && holes[i];
            holes[i] = open ? 0 : holes[i];
        }
    }
    return holes;
}

static void move_walls(const graph_node *node, uint8_t *pixels, int32_t shape, const int32_t by[2],
                       int32_t sign) {
    const int32_t radius[2] = {abs(by[0]), abs(by[1])};
    morph(node, pixels, shape, radius, (by[0] + by[1]) * sign > 0);
}

static void make_offset(graph_node *node) {
    int32_t limit = LP_MIN(roll_limit(node), 12);
    graph_lengths outer = graph_length(node, "outer", -limit, limit, true);
    graph_lengths wider = graph_length(node, "holes", -limit, limit, true);
    int32_t shape = graph_choice(node, "shape", shapes), at = graph_int(node, "at", 1, 255);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
        uint8_t *holes = find_holes(node, in, at), *out = graph_out(node, layer);
        memcpy(out, holes, area_of(node));
        morph(node, out, BOX, (const int32_t[2]){1, 1}, true);
        for (size_t i = 0; i < area_of(node); i++) {
            bool of_hole = holes[i] || (out[i] && in[i] >= at);
            out[i] = of_hole ? 255 : in[i];
            holes[i] = of_hole ? in[i] : 255;
        }
        move_walls(node, out, shape, outer.pixels[layer], 1);
        move_walls(node, holes, shape, wider.pixels[layer], -1);
        for (size_t i = 0; i < area_of(node); i++)
            out[i] = LP_MIN(out[i], holes[i]);
        free(holes);
    }
}

/* ---- Blur ---- */

static int64_t gaussian_weight(int32_t radius, int32_t offset) {
    static const int64_t binomial[5][5] = {
        {1}, {2, 1}, {6, 4, 1}, {20, 15, 6, 1}, {70, 56, 28, 8, 1}};
    if (radius <= 4)
        return binomial[radius][offset];
    double group = ceil(radius / 16.0), sigma = 0.3 * radius + 0.5;
    double middle = offset ? floor((offset - 1) / group) * group + (group + 1) / 2 : 0;
    return lround(255 * exp(-pow(middle / sigma, 2) / 2));
}

static int32_t mirrored(int32_t at, int32_t size) {
    int32_t folded = size > 1 ? abs(at) % (2 * size - 2) : 0;
    return folded < size ? folded : 2 * size - 2 - folded;
}

/* Adds the weighted neighbours along one axis to `out`, and gives the sum of the weights. */
static int64_t blur_axis(const graph_node *node, const int64_t *in, int64_t *out, int axis,
                         int32_t radius, bool box) {
    int32_t size = (int32_t)(axis ? node->height : node->width);
    int32_t lines = (int32_t)(axis ? node->width : node->height);
    size_t step = axis ? node->width : 1, next_line = axis ? 1 : node->width;
    int64_t total = 0;
    for (int32_t offset = -radius; offset <= radius; offset++) {
        int64_t weight = box ? 1 : gaussian_weight(radius, abs(offset));
        total += weight;
        for (int32_t at = 0; at < size; at++) {
            size_t from = mirrored(at + offset, size) * step;
            for (int32_t line = 0; line < lines; line++)
                out[line * next_line + at * step] += weight * in[line * next_line + from];
        }
    }
    return total;
}

static void make_blur(graph_node *node) {
    static const char *const kernels[] = {"gaussian", "box", NULL};
    graph_lengths radius = graph_length(node, "radius", 0, roll_limit(node), true);
    bool box = graph_choice(node, "kernel", kernels);
    size_t area = area_of(node);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        int64_t *greys = (int64_t *)test_stack_new(node->width, node->height, 3 * 8).pixels;
        int64_t *across = greys + area, *sums = across + area;
        const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
        for (size_t i = 0; i < area; i++)
            greys[i] = in[i];
        int64_t total = blur_axis(node, greys, across, 0, radius.pixels[layer][0], box);
        total *= blur_axis(node, across, sums, 1, radius.pixels[layer][1], box);
        for (size_t i = 0; total && i < area; i++)
            graph_out(node, layer)[i] = (uint8_t)((2 * sums[i] + total) / (2 * total));
        free(greys);
    }
}

/* ---- Median ---- */

/* How many offsets up to `radius` land on the one at `offset`, once held to `low`..`high`. */
static int64_t landings(int32_t offset, int32_t low, int32_t high, int32_t radius) {
    return 1 + (offset == low ? radius + low : 0) + (offset == high ? radius - high : 0);
}

static uint8_t median_at(const graph_node *node, const uint8_t *in, size_t pixel,
                         const int32_t radius[2]) {
    int64_t counts[256] = {0}, left = (int64_t)(2 * radius[0] + 1) * (2 * radius[1] + 1) / 2;
    window near = window_at(node, pixel, radius);
    for (int32_t dy = near.top; dy <= near.bottom; dy++)
        for (int32_t dx = near.left; dx <= near.right; dx++)
            counts[in[pixel + (int64_t)dy * node->width + dx]] +=
                landings(dx, near.left, near.right, radius[0]) *
                landings(dy, near.top, near.bottom, radius[1]);
    uint8_t grey = 0;
    while ((left -= counts[grey]) >= 0)
        grey++;
    return grey;
}

static void make_median(graph_node *node) {
    graph_lengths radius = graph_length(node, "radius", 0, roll_limit(node), true);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
        for (size_t i = 0; i < area_of(node); i++)
            graph_out(node, layer)[i] = median_at(node, in, i, radius.pixels[layer]);
    }
}

/* ---- Distances, in nanometres or in thousandths of a pixel ---- */

typedef struct {
    int64_t pitch[2], range;
    int32_t solid_from;
} ruler;

static ruler ruler_for(const graph_node *node, const graph_lengths *range, uint32_t layer,
                       int32_t solid_from) {
    if (!range->in_mm)
        return (ruler){{1000, 1000}, llround(range->on[layer] * 1000), solid_from};
    return (ruler){{llround(node->pixel_mm[0] * 1e6), llround(node->pixel_mm[1] * 1e6)},
                   llround(range->on[layer] * 1e6 + 1e-4),
                   solid_from};
}

/* To the nearest solid or void pixel, and at most the range. */
static int64_t squared_distance(const graph_node *node, const ruler *rule, const uint8_t *in,
                                size_t pixel, bool to_solid) {
    const int32_t radius[2] = {(int32_t)(rule->range / rule->pitch[0]) + 1,
                               (int32_t)(rule->range / rule->pitch[1]) + 1};
    window near = window_at(node, pixel, radius);
    int64_t least = (in[pixel] >= rule->solid_from) == to_solid ? 0 : rule->range * rule->range;
    for (int64_t dy = near.top; least && dy <= near.bottom; dy++)
        for (int64_t dx = near.left; dx <= near.right; dx++) {
            int64_t across = dx * rule->pitch[0], down = dy * rule->pitch[1];
            if ((in[pixel + dy * node->width + dx] >= rule->solid_from) == to_solid)
                least = LP_MIN(least, across * across + down * down);
        }
    return least;
}

static int64_t whole_root(__int128 squared) {
    __int128 root = (int64_t)sqrt((double)squared) + 2;
    while (root * root > squared)
        root--;
    return (int64_t)root;
}

static void make_distance(graph_node *node) {
    static const char *const sides[] = {"inside", "outside", NULL};
    graph_lengths range = graph_length(node, "range", 1, roll_limit(node), true);
    bool outside = graph_choice(node, "side", sides);
    graph_ints at = graph_ramped_int(node, "at", 1, 255);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        ruler rule = ruler_for(node, &range, layer, at.on[layer]);
        const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
        for (size_t i = 0; i < area_of(node); i++) {
            int64_t squared = squared_distance(node, &rule, in, i, outside);
            graph_out(node, layer)[i] =
                (uint8_t)((whole_root((__int128)squared * 510 * 510) / rule.range + 1) / 2);
        }
    }
}

static void blend_layer(const graph_node *node, const ruler *rule, const uint8_t *neighbours,
                        uint32_t layer) {
    const uint8_t *own = graph_layer(node, 0, (int32_t)layer);
    uint8_t *out = graph_out(node, layer);
    for (size_t i = 0; i < area_of(node); i++) {
        out[i] = own[i];
        if (own[i] >= rule->solid_from || neighbours[i] < rule->solid_from)
            continue;
        int64_t a = whole_root(squared_distance(node, rule, own, i, true));
        int64_t b = whole_root(squared_distance(node, rule, neighbours, i, false));
        int64_t width = LP_MIN(a + b, rule->range);
        out[i] = (uint8_t)LP_MAX(255 * (width - a) / width, own[i]);
    }
}

static void make_blend(graph_node *node) {
    graph_lengths fade = graph_length(node, "fade", 1, roll_limit(node), true);
    graph_ints below = graph_ramped_int(node, "below", 0, 3);
    graph_ints above = graph_ramped_int(node, "above", 0, 2);
    graph_ints at = graph_ramped_int(node, "at", 1, 255);
    for (int32_t layer = 0; layer < (int32_t)node->layers; layer++) {
        uint8_t *neighbours = test_stack_new(node->width, node->height, 1).pixels;
        for (int32_t offset = -below.on[layer]; offset <= above.on[layer]; offset++) {
            const uint8_t *in = graph_layer(node, 0, layer + offset);
            for (size_t i = 0; offset && i < area_of(node); i++)
                neighbours[i] = LP_MAX(neighbours[i], in[i]);
        }
        ruler rule = ruler_for(node, &fade, (uint32_t)layer, at.on[layer]);
        blend_layer(node, &rule, neighbours, (uint32_t)layer);
        free(neighbours);
    }
}

/* ---- Cavities ---- */

/* Says a length that is never halfway between two numbers of pixels, and gives it in those and,
 * last, in layers. */
static void roll_size(graph_node *node, const char *key, int32_t most, int32_t size[3]) {
    double mm = 0.05 * test_roll(node->dice, strcmp(key, "wall") ? 1 : 2, most) + 0.0007;
    graph_say(node, "%s = %.4f", key, mm);
    for (int axis = 0; axis < 2; axis++)
        size[axis] = (int32_t)lround(mm / node->pixel_mm[axis]);
    size[2] = LP_MIN((int32_t)lround(mm / 0.05), (int32_t)node->layers + 1);
}

static void make_cavity(graph_node *node) {
    int32_t wall[3], strut[3], gap[3], bars[3];
    roll_size(node, "wall", 3, wall);
    double narrowest = 0.07 * test_roll(node->dice, 0, 3);
    graph_say(node, "narrowest = %.2f", narrowest);
    int32_t probe[2] = {(int32_t)lround(narrowest / 2 / node->pixel_mm[0]),
                        (int32_t)lround(narrowest / 2 / node->pixel_mm[1])};
    roll_size(node, "strut", 2, strut);
    roll_size(node, "gap", 4, gap);
    roll_size(node, "bars", 4, bars);
    for (int32_t z = wall[2]; z < (int32_t)node->layers; z++) {
        uint8_t *out = graph_out(node, z);
        for (size_t i = 0; i < area_of(node); i++) {
            uint32_t x = i % node->width, y = i / node->width;
            bool solid = x && y && x + 1 < node->width && y + 1 < node->height;
            for (int32_t layer = z - wall[2]; layer <= z + wall[2]; layer++)
                solid &= graph_layer(node, 0, layer)[i] >= 128;
            out[i] = solid ? 255 : 0;
        }
        morph(node, out, DISC, wall, false);
        morph(node, out, DISC, probe, false);
        morph(node, out, DISC, probe, true);
        for (size_t i = 0; i < area_of(node); i++) {
            int32_t x = (int32_t)(i % node->width), y = (int32_t)(i / node->width);
            int planes = (x % (strut[0] + LP_MIN(gap[0], wall[0])) < strut[0]) +
                         (y % (strut[1] + LP_MIN(gap[1], wall[1])) < strut[1]) +
                         ((z - wall[2]) % (strut[2] + bars[2]) >= bars[2]);
            out[i] = planes >= 2 ? 0 : out[i];
        }
    }
}

const graph_op graph_neighbourhood_ops[] = {
    {.name = "erode", .min_from = 1, .max_from = 1, .make = make_erode},
    {.name = "dilate", .min_from = 1, .max_from = 1, .make = make_dilate},
    {.name = "open", .min_from = 1, .max_from = 1, .make = make_open},
    {.name = "close", .min_from = 1, .max_from = 1, .make = make_close},
    {.name = "offset", .min_from = 1, .max_from = 1, .make = make_offset},
    {.name = "blur", .min_from = 1, .max_from = 1, .make = make_blur},
    {.name = "median", .min_from = 1, .max_from = 1, .make = make_median},
    {.name = "distance", .min_from = 1, .max_from = 1, .make = make_distance},
    {.name = "z-blend", .min_from = 1, .max_from = 1, .make = make_blend},
    {.name = "cavity", .min_from = 1, .max_from = 1, .make = make_cavity},
    {0},
};
