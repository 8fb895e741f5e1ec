/* The per-pixel operations, on bitmaps. */
#include <math.h>

#include "tests/graph/support/graph.h"

static void fold(graph_node *node, int (*rule)(int, int)) {
    size_t area = (size_t)node->width * node->height;
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        uint8_t *out = graph_out(node, layer);
        memcpy(out, graph_layer(node, 0, (int32_t)layer), area);
        for (uint32_t input = 1; input < node->from_count; input++) {
            const uint8_t *in = graph_layer(node, input, (int32_t)layer);
            for (size_t i = 0; i < area; i++) {
                int grey = rule(out[i], in[i]);
                out[i] = (uint8_t)LP_CLAMP(grey, 0, 255);
            }
        }
    }
}

static void map_layer(graph_node *node, uint32_t layer, const uint8_t table[256]) {
    const uint8_t *in = graph_layer(node, 0, (int32_t)layer);
    uint8_t *out = graph_out(node, layer);
    for (size_t i = 0; i < (size_t)node->width * node->height; i++)
        out[i] = table[in[i]];
}

static void make_threshold(graph_node *node) {
    graph_ints at = graph_ramped_int(node, "at", 0, 255);
    for (uint32_t layer = 0; layer < node->layers; layer++) {
        uint8_t table[256];
        for (int grey = 0; grey < 256; grey++)
            table[grey] = grey >= at.on[layer] ? 255 : 0;
        map_layer(node, layer, table);
    }
}

static void make_invert(graph_node *node) {
    uint8_t table[256];
    for (int grey = 0; grey < 256; grey++)
        table[grey] = (uint8_t)(255 - grey);
    for (uint32_t layer = 0; layer < node->layers; layer++)
        map_layer(node, layer, table);
}

static void roll_points(graph_node *node, uint8_t table[256]) {
    int32_t x = test_roll(node->dice, 0, 100), y = test_roll(node->dice, 0, 255);
    memset(table, y, 256);
    graph_print(&node->toml, "points = [[%d, %d]", x, y);
    while (x < 255 && test_roll(node->dice, 0, 3)) {
        int32_t run = test_roll(node->dice, 1, 255 - x), next = test_roll(node->dice, 0, 255);
        memset(table + x, next, 256 - x);
        for (int32_t i = 0; i < run; i++)
            table[x + i] = (uint8_t)((2 * (y * (run - i) + next * i) + run) / (2 * run));
        x += run, y = next;
        graph_print(&node->toml, ", [%d, %d]", x, y);
    }
    graph_say(node, "]");
}

static void roll_table_file(graph_node *node, uint8_t table[256]) {
    static const char *const styles[][3] = {
        {"[", ", ", "]"}, {"", "\n", "\n"}, {"\xEF\xBB\xBF", "\r\n", ""}, {"", ";", ""}};
    const char *const *style = styles[test_roll(node->dice, 0, LP_COUNT(styles) - 1)];
    graph_text text = {0};
    for (int grey = 0; grey < 256; grey++) {
        table[grey] = (uint8_t)test_roll(node->dice, 0, 255);
        graph_print(&text, "%s%d", style[grey > 0], table[grey]);
    }
    graph_print(&text, "%s", style[2]);
    graph_say(node, "path = '%s'", test_write_text(test_format("%s.txt", node->name), text.text));
    free(text.text);
}

static void make_levels(graph_node *node) {
    graph_numbers gamma = graph_number(node, "gamma", 0.3, 3, true);
    graph_ints in_low = graph_ramped_int(node, "in_low", 0, 100);
    graph_ints in_high = graph_ramped_int(node, "in_high", 101, 255);
    graph_ints out_low = graph_ramped_int(node, "out_low", 0, 255);
    graph_ints out_high = graph_ramped_int(node, "out_high", 0, 255);
    for (uint32_t z = 0; z < node->layers; z++) {
        uint8_t table[256] = {0};
        for (int grey = in_low.on[z] + 1; grey < 256; grey++) {
            double part = (grey - in_low.on[z]) / (double)(in_high.on[z] - in_low.on[z]);
            double bent = part >= 1 ? 1 : exp(log(part) / gamma.on[z]);
            table[grey] = (uint8_t)lround(out_low.on[z] * (1 - bent) + out_high.on[z] * bent);
        }
        map_layer(node, z, table);
    }
}

static void make_lut(graph_node *node) {
    uint8_t table[256];
    if (test_roll(node->dice, 0, 2) == 0) {
        make_levels(node);
        return;
    }
    (test_roll(node->dice, 0, 1) ? roll_points : roll_table_file)(node, table);
    for (uint32_t layer = 0; layer < node->layers; layer++)
        map_layer(node, layer, table);
}

static void make_select(graph_node *node) {
    for (int32_t layer = 0; layer < (int32_t)node->layers; layer++) {
        const uint8_t *mask = graph_layer(node, 0, layer), *inside = graph_layer(node, 1, layer),
                      *outside = graph_layer(node, 2, layer);
        uint8_t *out = graph_out(node, layer);
        for (size_t i = 0; i < (size_t)node->width * node->height; i++)
            out[i] = mask[i] ? inside[i] : outside[i];
    }
}

static int sum(int a, int b) {
    return a + b;
}

static void make_add(graph_node *node) {
    fold(node, sum);
}

static int difference(int a, int b) {
    return a - b;
}

static void make_subtract(graph_node *node) {
    fold(node, difference);
}

static int product(int a, int b) {
    return (int)lround(a * b / 255.0);
}

static void make_multiply(graph_node *node) {
    fold(node, product);
}

static int lower(int a, int b) {
    return a < b ? a : b;
}

static void make_min(graph_node *node) {
    fold(node, lower);
}

static int higher(int a, int b) {
    return a > b ? a : b;
}

static void make_max(graph_node *node) {
    fold(node, higher);
}

static int gap(int a, int b) {
    return abs(a - b);
}

static void make_absdiff(graph_node *node) {
    fold(node, gap);
}

static int both(int a, int b) {
    return a & b;
}

static void make_and(graph_node *node) {
    fold(node, both);
}

static int either(int a, int b) {
    return a | b;
}

static void make_or(graph_node *node) {
    fold(node, either);
}

static int just_one(int a, int b) {
    return a ^ b;
}

static void make_xor(graph_node *node) {
    fold(node, just_one);
}

static void make_dither(graph_node *node) {
    static const uint8_t bayer[8][8] = {
        {0, 32, 8, 40, 2, 34, 10, 42},  {48, 16, 56, 24, 50, 18, 58, 26},
        {12, 44, 4, 36, 14, 46, 6, 38}, {60, 28, 52, 20, 62, 30, 54, 22},
        {3, 35, 11, 43, 1, 33, 9, 41},  {51, 19, 59, 27, 49, 17, 57, 25},
        {15, 47, 7, 39, 13, 45, 5, 37}, {63, 31, 55, 23, 61, 29, 53, 21}};
    int32_t steps = graph_int(node, "levels", 2, test_roll(node->dice, 0, 1) ? 3 : 64) - 1;
    for (uint32_t z = 0; z < node->layers; z++)
        for (size_t i = 0; i < (size_t)node->width * node->height; i++) {
            int32_t grey = graph_layer(node, 0, (int32_t)z)[i], step = grey * steps / 255;
            double between = grey * steps / 255.0 - step;
            step += grey == 255 * (step + 1) / steps ||
                    bayer[i / node->width % 8][i % node->width % 8] < lround(64 * between);
            graph_out(node, z)[i] = (uint8_t)(255 * step / steps);
        }
}

const graph_op graph_pixel_ops[] = {
    {.name = "threshold", .min_from = 1, .max_from = 1, .make = make_threshold},
    {.name = "invert", .min_from = 1, .max_from = 1, .make = make_invert},
    {.name = "lut", .min_from = 1, .max_from = 1, .make = make_lut},
    {.name = "select", .min_from = 3, .max_from = 3, .make = make_select},
    {.name = "add", .min_from = 2, .max_from = 3, .make = make_add},
    {.name = "subtract", .min_from = 2, .max_from = 3, .make = make_subtract},
    {.name = "multiply", .min_from = 2, .max_from = 3, .make = make_multiply},
    {.name = "min", .min_from = 2, .max_from = 6, .make = make_min},
    {.name = "max", .min_from = 2, .max_from = 6, .make = make_max},
    {.name = "absdiff", .min_from = 2, .max_from = 2, .make = make_absdiff},
    {.name = "and", .min_from = 2, .max_from = 2, .make = make_and},
    {.name = "or", .min_from = 2, .max_from = 2, .make = make_or},
    {.name = "xor", .min_from = 2, .max_from = 6, .make = make_xor},
    {.name = "dither", .min_from = 1, .max_from = 1, .make = make_dither},
    {0},
};
