#include "tests/regions/support/flood.h"

#include <stdlib.h>

#include "engine/base/sort.h"

void draw_stripes(test_dice *dice, const test_stack *stack, uint32_t layer, int32_t period) {
    const int32_t width = (int32_t)stack->width, height = (int32_t)stack->height;
    const int32_t drift = test_roll(dice, -4, 4) / 2, shift = test_roll(dice, 0, 2);
    const int32_t first = test_roll(dice, -9, 5), end = height - test_roll(dice, -12, 12);
    const int32_t rarity = 1 << test_roll(dice, 0, 16), slope = 1 + test_roll(dice, 0, 1) * 30;
    for (int32_t y = 0; y < height; y++)
        for (int32_t x = 0; x < width; x++) {
            bool lit = y >= first && y < end && (1000 + x + shift + drift * y / slope) / period % 2;
            *test_pixel(stack, x, y, layer) = lit != !test_roll(dice, 0, rarity) ? 255 : 0;
        }
    for (int32_t blobs = test_roll(dice, -2, 8); blobs > 0; blobs--) {
        const int32_t u = test_roll(dice, 0, width), v = test_roll(dice, 0, height);
        const int32_t radius = test_roll(dice, 1, 30), grey = 255 * test_roll(dice, 0, 1);
        for (int32_t y = 0; y < height; y++)
            for (int32_t x = 0; x < width; x++)
                if ((x - u) * (x - u) + (y - v) * (y - v) < radius * radius)
                    *test_pixel(stack, x, y, layer) = (uint8_t)grey;
    }
}

static void flood(const test_stack *stack, const uint8_t *pixels, uint32_t seed, bool diagonal,
                  flooded *all, uint32_t *queue) {
    const uint32_t width = LP_MAX(stack->width, 1);
    lp_region region = {.left = seed % width, .top = seed / width, .first_x = seed % width};
    region.solid = pixels[seed] != 0;
    queue[0] = seed;
    all->of_pixel[seed] = all->count;
    for (uint32_t queued = 1; region.pixels < queued; region.pixels++) {
        const uint32_t x = queue[region.pixels] % width, y = queue[region.pixels] / width;
        region.left = LP_MIN(region.left, x);
        region.right = LP_MAX(region.right, x + 1);
        region.bottom = LP_MAX(region.bottom, y + 1);
        for (uint32_t v = y - (y > 0); v <= y + 1 && v < stack->height; v++)
            for (uint32_t u = x - (x > 0); u <= x + 1 && u < width; u++)
                if ((diagonal || u == x || v == y) && pixels[v * width + u] == pixels[seed] &&
                    all->of_pixel[v * width + u] == LP_NO_REGION) {
                    all->of_pixel[v * width + u] = all->count;
                    queue[queued++] = v * width + u;
                }
    }
    all->regions[all->count++] = region;
}

flooded flood_layer(const test_stack *stack, uint32_t layer, lp_label_rule rule) {
    const uint32_t area = stack->width * stack->height;
    cr_assert_gt(area, 0);
    const uint8_t *pixels = test_pixel(stack, 0, 0, layer);
    flooded all = {malloc(sizeof(uint32_t) * area), 0, malloc(sizeof(lp_region) * area)};
    uint32_t *queue = malloc(sizeof *queue * area);
    memset(all.of_pixel, 255, sizeof(uint32_t) * area);
    for (uint32_t i = 0; i < area; i++)
        if (all.of_pixel[i] == LP_NO_REGION && (pixels[i] || rule.voids))
            flood(stack, pixels, i, pixels[i] && rule.diagonal, &all, queue);
    free(queue);
    return all;
}

static int by_regions(const void *one, const void *other) {
    const lp_overlap *a = one, *b = other;
    return a->upper != b->upper ? (int)a->upper - (int)b->upper : (int)a->lower - (int)b->lower;
}

size_t count_overlaps(const test_stack *stack, const flooded both[2], lp_overlap *list) {
    const size_t area = (size_t)stack->width * stack->height;
    size_t pixels = 0, count = 0;
    for (size_t i = 0; i < area; i++)
        if (stack->pixels[i] == stack->pixels[area + i] && both[0].of_pixel[i] != LP_NO_REGION)
            list[pixels++] = (lp_overlap){both[0].of_pixel[i], both[1].of_pixel[i], 1};
    lp_sort(list, pixels, sizeof *list, by_regions);
    for (size_t i = 0; i < pixels; i++)
        if (count && !by_regions(&list[count - 1], &list[i]))
            list[count - 1].pixels++;
        else
            list[count++] = list[i];
    return count;
}

void *take_exactly(lp_buffer *buffer) {
    void *copy = memcpy(malloc(buffer->size), buffer->data, buffer->size);
    lp_buffer_release(buffer);
    return copy;
}
