/* Sources and the brush, on bitmaps; and print settings, which must leave pixels alone. */
#include "tests/graph/support/graph.h"
#include "tests/graph/support/scale.h"

static void repeat_first_layer(graph_node *node) {
    for (uint32_t layer = 1; layer < node->layers; layer++)
        memcpy(graph_out(node, layer), graph_out(node, 0), (size_t)node->width * node->height);
}

static test_stack roll_picture(graph_node *node, uint32_t width, uint32_t height) {
    test_stack picture = test_stack_random(node->dice, width, height, 1);
    const char *path = test_stack_save(&picture, test_format("%s.lpz", node->name), NULL);
    graph_say(node, "path = '%s'", path);
    return picture;
}

static void make_image(graph_node *node) {
    uint32_t to[2] = {node->width, node->height}, from[2] = {node->width, node->height};
    if (graph_bool(node, "stretch"))
        for (int axis = 0; axis < 2; axis++)
            from[axis] = test_roll(node->dice, 1, 2 * (int32_t)to[axis]);
    test_stack picture = roll_picture(node, from[0], from[1]);
    graph_scale(picture.pixels, from, graph_out(node, 0), to,
                (double[]){(double)to[0] / from[0], (double)to[1] / from[1]});
    repeat_first_layer(node);
    free(picture.pixels);
}

static void make_stack(graph_node *node) {
    test_stack other = test_stack_random(node->dice, node->width, node->height,
                                         test_roll(node->dice, 1, GRAPH_MOST_LAYERS));
    lp_stack about;
    lp_stack_init(&about);
    memcpy(about.pixel_mm, node->pixel_mm, sizeof about.pixel_mm);
    about.layer_height_mm = 0.05;
    graph_say(node, "path = '%s'",
              test_stack_save(&other, test_format("%s.lpz", node->name), &about));
    memcpy(node->out.pixels, other.pixels,
           (size_t)node->width * node->height * LP_MIN(node->layers, other.layers));
    free(other.pixels);
}

static void make_rectangle(graph_node *node) {
    graph_lengths left = graph_length(node, "x", -5, 30, true);
    graph_lengths top = graph_length(node, "y", -5, 15, true);
    graph_lengths width = graph_length(node, "width", 0, 40, true), height = {0};
    bool has_height = test_roll(node->dice, 0, 3);
    if (has_height)
        height = graph_length(node, "height", 0, 20, true);
    graph_ints grey = graph_ramped_int(node, "grey", 255 * test_roll(node->dice, 0, 1), 255);
    for (uint32_t z = 0; z < node->layers; z++)
        for (uint32_t i = 0; i < node->width * node->height; i++) {
            int32_t x = (int32_t)(i % node->width) - left.pixels[z][0];
            int32_t y = (int32_t)(i / node->width) - top.pixels[z][1];
            if (x >= 0 && x < width.pixels[z][0] && y >= 0 &&
                (!has_height || y < height.pixels[z][1]))
                graph_out(node, z)[i] = (uint8_t)grey.on[z];
        }
}

/* Whether the ellipse of this `width` and height, anywhere on the line, holds the pixel. */
static bool is_brushed(const int64_t from[2], const int64_t to[2], const int64_t width[2],
                       const int64_t pixel[2]) {
    int64_t start = 0, ahead = 0, length = 0;
    for (int axis = 0; axis < 2; axis++) {
        int64_t off = 2 * (pixel[axis] - from[axis]) * width[!axis];
        int64_t along = 2 * (to[axis] - from[axis]) * width[!axis];
        start += off * off;
        ahead += off * along;
        length += along * along;
    }
    int64_t spare = width[0] * width[1] * width[0] * width[1] - start;
    return spare >= 0 || spare + 2 * ahead - length >= 0 ||
           (ahead > 0 && ahead < length && spare * length + ahead * ahead >= 0);
}

static void make_brush(graph_node *node) {
    graph_lengths diameter = graph_length(node, "diameter", 0, 9, false);
    const int64_t width[] = {LP_MAX(diameter.pixels[0][0], 1), LP_MAX(diameter.pixels[0][1], 1)};
    int32_t grey = graph_int(node, "grey", 255 * test_roll(node->dice, 0, 1), 255);
    const size_t size = (size_t)node->width * node->height;
    const char *stroke = "";
    int64_t from[2], to[2] = {0};
    for (uint32_t z = 0; z < node->layers; z++)
        memcpy(graph_out(node, z), graph_layer(node, 0, (int32_t)z), size);
    for (int32_t left = test_roll(node->dice, 1, 5); left; left--) {
        bool lifts = !*stroke || !test_roll(node->dice, 0, 3);
        for (int axis = 0; axis < 2; axis++) {
            int32_t next =
                test_roll(node->dice, -5, (int32_t)(axis ? node->height : node->width) + 5);
            from[axis] = lifts ? next : to[axis];
            to[axis] = next;
        }
        stroke = test_format("%s%s%d,%d", stroke,
                             !*stroke ? ""
                             : lifts  ? "|"
                                      : "; ",
                             (int)to[0], (int)to[1]);
        for (uint32_t i = 0; i < size; i++)
            if (is_brushed(from, to, width, (int64_t[]){i % node->width, i / node->width}))
                for (uint32_t z = 0; z < node->layers; z++)
                    graph_out(node, z)[i] = (uint8_t)grey;
    }
    graph_say(node, "stroke = '%s'", stroke);
}

static test_stack roll_shape(graph_node *node) {
    int32_t shape = graph_choice(
        node, "shape", (const char *const[]){"checker", "columns", "rows", "grid", "dots", NULL});
    graph_lengths size = graph_length(node, "size", 1, 4, false);
    graph_lengths gap = test_roll(node->dice, 0, 1) ? graph_length(node, "gap", 0, 5, false) : size;
    uint32_t white[2], period[2];
    for (int axis = 0; axis < 2; axis++) {
        white[axis] = LP_MAX(size.pixels[0][axis], 1);
        period[axis] = white[axis] + LP_MAX(gap.pixels[0][axis], 1);
    }
    /* For each shape: the top left, top right, bottom left and bottom right of one period. */
    static const char *const quarters[] = {"#..#", "#.#.", "##..", "###.", "#..."};
    test_stack tile = test_stack_new(period[0], period[1], 1);
    for (uint32_t y = 0; y < period[1]; y++)
        for (uint32_t x = 0; x < period[0]; x++)
            *test_pixel(&tile, x, y, 0) =
                quarters[shape][2 * (y >= white[1]) + (x >= white[0])] == '#' ? 255 : 0;
    return tile;
}

static void make_tile(graph_node *node) {
    uint32_t width = test_roll(node->dice, 1, 9), height = test_roll(node->dice, 1, 9);
    test_stack tile =
        test_roll(node->dice, 0, 2) ? roll_shape(node) : roll_picture(node, width, height);
    for (uint32_t y = 0; y < node->height; y++)
        for (uint32_t x = 0; x < node->width; x++)
            graph_out(node, 0)[y * node->width + x] =
                *test_pixel(&tile, x % tile.width, y % tile.height, 0);
    repeat_first_layer(node);
    free(tile.pixels);
}

static void pass_through(graph_node *node) {
    graph_say(node, "per_layer_flag = true");
    for (uint32_t z = 0; z < node->layers; z++)
        memcpy(graph_out(node, z), graph_layer(node, 0, (int32_t)z),
               (size_t)node->width * node->height);
}

static void make_settings(graph_node *node) {
    graph_number(node, "exposure_s", 1, 30, true);
    pass_through(node);
}

static void make_settings_by_area(graph_node *node) {
    graph_say(node, "setting = \"lift_mm\"\npoints = [[0, 3], [1, 8]]");
    pass_through(node);
}

const graph_op graph_source_ops[] = {
    {.name = "image", .make = make_image},
    {.name = "stack", .make = make_stack},
    {.name = "rectangle", .make = make_rectangle},
    {.name = "brush", .min_from = 1, .max_from = 1, .make = make_brush},
    {.name = "tile", .make = make_tile},
    {.name = "settings", .min_from = 1, .max_from = 1, .make = make_settings},
    {.name = "settings-by-area", .min_from = 1, .max_from = 1, .make = make_settings_by_area},
    {0},
};
