/* The rasteriser against an exact reference, on outlines that overlap, cross and coincide. */
#include <math.h>
#include <stdlib.h>

#include "engine/layer/image.h"
#include "engine/raster/bands.h"
#include "tests/raster/support/exact.h"
#include "tests/support/support.h"

TestSuite(raster, .timeout = 240);

enum { MOST_OUTLINES = 6, MOST_VERTICES = 12, LONGEST_SIDE = 24, MOST_ROWS = 3 * LP_BAND_ROWS };
enum { ANYWHERE, ON_PIXELS, ON_QUARTERS, ON_A_TURNED_GRID, FAR_OFF, IN_ONE_ROW, TINY, STYLES };

static double between(test_dice *dice, double low, double high) {
    return low + (high - low) * test_roll(dice, 0, 1 << 30) / (1 << 30);
}

/* The grids make shared vertices and edges that lie along each other: on the turned one, only to
 * within rounding. */
static lp_vertex roll_vertex(test_dice *dice, int style, int32_t width, int32_t height) {
    lp_vertex vertex = {between(dice, -3, width + 3), between(dice, -3, height + 3)};
    const double u = test_roll(dice, 0, 3), v = test_roll(dice, 0, 2);
    switch (style) {
    case ON_PIXELS:
        return (lp_vertex){round(vertex.x), round(vertex.y)};
    case ON_QUARTERS:
        return (lp_vertex){test_roll(dice, -2, 14) / 4.0, test_roll(dice, -2, 14) / 4.0};
    case ON_A_TURNED_GRID:
        return (lp_vertex){3.1 + u * 3.7 - v * 1.9, 0.3 + u * 1.9 + v * 3.7};
    case FAR_OFF:
        return (lp_vertex){u ? vertex.x : between(dice, -1e8, 1e8),
                           v ? vertex.y : between(dice, -1e8, 1e8)};
    case IN_ONE_ROW:
        return (lp_vertex){vertex.x, u ? between(dice, 0, 1) : 0.4};
    case TINY:
        return (lp_vertex){between(dice, 0.2, 1.4), between(dice, 0.7, 1.2)};
    default:
        return vertex;
    }
}

static void assert_exact(const lp_outlines *outlines, bool greys, uint32_t width, uint32_t height,
                         const char *what) {
    lp_buffer layer = {0};
    double covered[LONGEST_SIDE * MOST_ROWS];
    uint8_t pixels[LONGEST_SIDE * MOST_ROWS];
    ASSERT_OK(lp_raster_outlines(test_best_simd(), outlines, greys, width, height, &layer, &err));
    cr_assert(lp_layer_is_valid(lp_layer_in(&layer)), "%s", what);
    cr_assert(exact_coverage(outlines, width, height, covered));
    lp_image image = lp_layer_image(lp_layer_in(&layer));
    lp_image_pixels(&image, pixels, width);
    for (uint32_t i = 0; i < width * height; i++)
        if (!exact_allows(covered[i], greys, pixels[i], 1e-5))
            cr_assert_fail("%s: pixel (%u, %u) is %u, and %f of it is covered", what, i % width,
                           i / width, pixels[i], covered[i]);
    lp_buffer other = {0};
    for (lp_simd_level level = LP_PLAIN; level < lp_simd_best(); level++) {
        ASSERT_OK(
            lp_raster_outlines(test_simd(level), outlines, greys, width, height, &other, &err));
        cr_assert(lp_layer_equal(lp_layer_in(&other), lp_layer_in(&layer)), "%s, level %d", what,
                  level);
    }
    lp_buffer_release(&other);
    lp_buffer_release(&layer);
}

Test(raster, random_outlines_get_their_exact_areas) {
    for (uint32_t seed = 0; seed < test_seeds(4200); seed++) {
        test_dice dice = {seed};
        int32_t width = test_roll(&dice, 1, LONGEST_SIDE),
                height = test_roll(&dice, 1, seed % 3 ? LONGEST_SIDE : MOST_ROWS);
        lp_vertex vertices[MOST_OUTLINES * MOST_VERTICES], *vertex = vertices;
        uint32_t sizes[MOST_OUTLINES];
        lp_outlines outlines = {vertices, sizes, (size_t)test_roll(&dice, 0, MOST_OUTLINES)};
        for (size_t i = 0; i < outlines.count; i++) {
            sizes[i] = (uint32_t)test_roll(&dice, 0, MOST_VERTICES);
            for (uint32_t j = 0; j < sizes[i]; j++)
                *vertex++ = roll_vertex(&dice, (int)(seed % STYLES), width, height);
        }
        assert_exact(&outlines, seed % 4, (uint32_t)width, (uint32_t)height,
                     test_format("seed %u", seed));
    }
}

/* Unlike random vertices, these make long chains that are mostly alone in their rows. */
Test(raster, round_outlines_with_holes_get_their_exact_areas) {
    enum { COUNT = 4, SIDES = 25 };
    for (uint32_t seed = 0; seed < test_seeds(200); seed++) {
        test_dice dice = {seed};
        lp_vertex vertices[COUNT * SIDES], centre = {0};
        for (int i = 0; i < COUNT; i++) {
            if (i % 2 == 0)
                centre = roll_vertex(&dice, ANYWHERE, LONGEST_SIDE, LONGEST_SIDE);
            double radius = between(&dice, 0.3, 11), turn = (i % 2 ? -2 : 2) * M_PI / SIDES;
            for (int j = 0; j < SIDES; j++)
                vertices[i * SIDES + j] = (lp_vertex){centre.x + radius * cos(j * turn + i),
                                                      centre.y + radius * sin(j * turn + i)};
        }
        assert_exact(&(lp_outlines){vertices, (uint32_t[]){SIDES, SIDES, SIDES, SIDES}, COUNT},
                     true, LONGEST_SIDE, LONGEST_SIDE, test_format("seed %u", seed));
    }
}

/* Each side is alone in its rows. Steps of quarters put bends and level edges on the borders of
 * rows and of bands, several in a row, and far apart. */
Test(raster, winding_sides_get_their_exact_areas_across_bands) {
    enum { STEPS = 30 };
    for (uint32_t seed = 0; seed < test_seeds(600); seed++) {
        test_dice dice = {seed};
        lp_vertex vertices[STEPS + 2];
        double y = test_roll(&dice, 0, 160) / 4.0;
        vertices[0] = (lp_vertex){0.5, y};
        for (int i = 1; i <= STEPS; i++) {
            vertices[i] = (lp_vertex){between(&dice, 2, seed % 2 ? 9 : LONGEST_SIDE), y};
            y += i < STEPS ? test_roll(&dice, 0, test_roll(&dice, 0, 9) ? 6 : 160) / 4.0 : 0;
        }
        vertices[STEPS + 1] = (lp_vertex){0.5, y};
        assert_exact(&(lp_outlines){vertices, (uint32_t[]){STEPS + 2}, 1}, seed % 3, LONGEST_SIDE,
                     MOST_ROWS, test_format("seed %u", seed));
    }
}

Test(raster, a_pixel_is_not_counted_twice_and_opposite_windings_do_not_cancel) {
    const struct {
        lp_vertex vertices[8];
        uint32_t sizes[2], grey;
    } cases[] = {
        {{{0, 0}, {0.4, 0}, {0.4, 1}, {0, 1}, {0, 0}, {0.4, 0}, {0.4, 1}, {0, 1}}, {4, 4}, 102},
        {{{0, 0}, {0.5, 0}, {0.5, 1}, {0, 1}, {0, 0}, {1, 0}, {1, 0.5}, {0, 0.5}}, {4, 4}, 191},
        {{{0, 0}, {0.8, 1}, {0.8, 0}, {0, 1}}, {4, 0}, 102},
        {{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}, {0, 1}, {0.2, 1}, {0.2, 0}}, {4, 4}, 204}};
    lp_buffer layer = {0};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        lp_outlines outlines = {cases[i].vertices, cases[i].sizes, 2};
        ASSERT_OK(lp_raster_outlines(test_best_simd(), &outlines, true, 1, 1, &layer, &err));
        cr_assert_eq(lp_run_grey(*lp_layer_row(lp_layer_in(&layer), 0)), cases[i].grey, "case %zu",
                     i);
    }
    lp_buffer_release(&layer);
}

/* So many chains start in each row, and in such disorder, that the sorts by insertion give way. */
Test(raster, many_copies_in_any_order_are_one_copy) {
    enum { COLUMNS = 50, COPIES = 40, COUNT = COLUMNS * COPIES, WIDTH = LP_MAX_SIDE };
    lp_vertex *vertices = test_alloc(sizeof *vertices * 3 * COUNT);
    uint32_t *sizes = test_alloc(sizeof *sizes * COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        double x = WIDTH - 9.3 * (double)(i * 7 % COLUMNS);
        memcpy(vertices + 3 * i, (lp_vertex[]){{x, 0.2}, {x - 7.7, 2.5}, {x - 2.1, 5.9}},
               3 * sizeof *vertices);
        sizes[i] = 3;
    }
    lp_buffer one = {0}, many = {0};
    ASSERT_OK(lp_raster_outlines(test_best_simd(), &(lp_outlines){vertices, sizes, COLUMNS}, true,
                                 WIDTH, 6, &one, &err));
    ASSERT_OK(lp_raster_outlines(test_best_simd(), &(lp_outlines){vertices, sizes, COUNT}, true,
                                 WIDTH, 6, &many, &err));
    cr_assert_gt(lp_layer_lit_pixels(lp_layer_in(&one)), 19 * COLUMNS);
    cr_assert(lp_layer_equal(lp_layer_in(&one), lp_layer_in(&many)));
    lp_buffer_release(&one);
    lp_buffer_release(&many);
}

Test(raster, outlines_that_would_take_minutes_are_refused) {
    enum { COUNT = 40000 };
    lp_vertex *vertices = test_alloc(sizeof *vertices * COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        vertices[i] = (lp_vertex){i % 2 ? LP_MAX_SIDE : 0, i / 2.0};
    lp_buffer layer = {0};
    lp_error err;
    cr_assert_eq(lp_raster_outlines(test_best_simd(),
                                    &(lp_outlines){vertices, (uint32_t[]){COUNT}, 1}, true,
                                    LP_MAX_SIDE, LP_MAX_SIDE, &layer, &err),
                 LP_ERR_LIMIT);
    ASSERT_CONTAINS(err.message, "pixels long on the screen");
    lp_buffer_release(&layer);
}
