/* What makes the search for holes quick must not change what it finds. */
#include <math.h>
#include <stdlib.h>

#include "engine/base/maths.h"
#include "engine/layer/simd.h"
#include "ops/repair/steps/cylinder.h"
#include "ops/repair/steps/drill.h"
#include "ops/simd.h"
#include "tests/repair/support/mend.h"
#include "tests/support/simd.h"

enum { WIDTH = 150, HEIGHT = 20, LAYERS = 12 };

static uint32_t plain_grey(const test_stack *stack, const lp_probe *probe, const double point[3]) {
    const lp_levels *levels = probe->band->levels;
    const lp_bounds box = probe->window;
    double x = point[0] / probe->band->pixel_mm[0], y = point[1] / probe->band->pixel_mm[1];
    if (x < box.left || x >= box.right || y < box.top || y >= box.bottom || point[2] < 0 ||
        point[2] >= (double)levels->levels[box.last].top * levels->tick_mm)
        return LP_BAND_OPEN;
    uint32_t level = lp_levels_at(levels, point[2]);
    return *test_pixel(stack, (uint32_t)x, (uint32_t)y, LP_CLAMP(level, box.first, box.last));
}

/* Many lines keep to an axis or a level, and many of their points lie on a voxel's face. */
static void try_line(test_dice *dice, const test_stack *stack, const lp_probe *probe,
                     uint32_t seed) {
    static const double steps[] = {0.019, -0.019, 0.012, 0.01, -0.04, 0.0037, 7};
    static const double ways[] = {0, 0, 1, -1, 0.5, -0.5, M_SQRT1_2, -0.2588, 6e-17};
    const double start[] = {test_roll(dice, -2, 2 * WIDTH + 2) * probe->pixel_mm[0] / 2,
                            test_roll(dice, -2, 2 * HEIGHT + 2) * probe->pixel_mm[1] / 2,
                            test_roll(dice, -2, 20 * LAYERS) * 0.005};
    double way[3];
    for (int axis = 0; axis < 3; axis++)
        way[axis] = ways[test_roll(dice, 0, LP_COUNT(ways) - 1)];
    const double step = steps[test_roll(dice, 0, LP_COUNT(steps) - 1)];
    const int first = test_roll(dice, 0, 100), count = test_roll(dice, 1, LP_LINE_POINTS);
    const lp_sampled_line line = {start, way, -(first + test_roll(dice, 0, count)) * step, step};
    uint64_t plain = 0;
    for (int i = 0; i < count; i++) {
        double point[3];
        lp_line_point(&line, first + i, point);
        plain |= (uint64_t)(plain_grey(stack, probe, point) == LP_BAND_SOLID) << i;
    }
    for (lp_simd_level level = LP_PLAIN; level <= lp_simd_best(); level++)
        cr_assert_eq(test_simd(level)->ops->probe_line(probe, &line, first, count), plain,
                     "seed %u, level %d", seed, level);
}

/* Many of the points lie on the border between two pixels or levels. */
static void try_points(test_dice *dice, const test_stack *stack, const lp_band *band,
                       uint32_t seed) {
    lp_bounds window = {test_roll(dice, 0, 4),      test_roll(dice, 4, LAYERS - 1),
                        test_roll(dice, 0, 70),     test_roll(dice, 0, 5),
                        test_roll(dice, 71, WIDTH), test_roll(dice, 6, HEIGHT)};
    lp_pool *pool = lp_pool_create((size_t)1 << test_roll(dice, 16, 24));
    lp_probe probe;
    ASSERT_OK(lp_probe_init(&probe, band, window, &(lp_buffer){.pool = pool}, &err));
    for (int i = 0; i < 2000; i++)
        try_line(dice, stack, &probe, seed);
    int wrong = 0;
    for (int i = 0; i < 20000; i++) {
        const double point[] = {test_roll(dice, -2, 2 * WIDTH + 2) * band->pixel_mm[0] / 2,
                                test_roll(dice, -2, 2 * HEIGHT + 2) * band->pixel_mm[1] / 2,
                                test_roll(dice, -2, 20 * LAYERS) * 0.005};
        uint32_t grey = plain_grey(stack, &probe, point);
        wrong += lp_probe_grey(&probe, point) != grey ||
                 lp_probe_is_solid(&probe, point) != (grey == LP_BAND_SOLID);
    }
    cr_assert_eq(wrong, 0, "seed %u: %d points", seed, wrong);
    lp_probe_release(&probe);
    lp_pool_destroy(pool);
}

Test(repair_probe, it_gives_the_voxel_at_each_point_of_even_and_uneven_layers) {
    lp_simd *simd = lp_simd_create(LP_PLAIN);
    for (uint32_t seed = 1; seed <= test_seeds(20); seed++) {
        test_dice dice = {seed};
        test_stack stack = test_stack_random(&dice, WIDTH, HEIGHT, LAYERS);
        lp_level list[LAYERS];
        lp_buffer layers[LAYERS] = {0};
        for (uint32_t i = 0, top = 0; i < LAYERS; i++) {
            uint32_t thickness = seed % 2 && i ? 500 : 100 * test_roll(&dice, 1, 15);
            top += thickness;
            list[i] = (lp_level){i, i, thickness, top};
            ASSERT_OK(simd->layer_from_pixels(&layers[i], test_pixel(&stack, 0, 0, i), WIDTH,
                                              HEIGHT, WIDTH, &err));
        }
        const lp_levels levels = {LAYERS, list, .tick_mm = 1e-4};
        const lp_band band = {&levels, (const double[]){0.019, 0.024}, 0, LAYERS, layers};
        try_points(&dice, &stack, &band, seed);
        lp_buffers_release(layers, LAYERS);
        free(stack.pixels);
    }
    free(simd);
}

static bool plain_holds(const lp_hole *hole, const double point[3]) {
    double along = 0, square = 0, radius = hole->diameter / 2.0, length = lp_hole_length(hole);
    for (int axis = 0; axis < 3; axis++) {
        double offset = point[axis] - hole->from[axis];
        along += offset * (hole->to[axis] - hole->from[axis]);
        square += offset * offset;
    }
    along /= length;
    return along >= 0 && along <= length && square - along * along <= radius * radius;
}

/* How many pixels of a level are in the hole. Its strokes must hold just those. */
static uint32_t try_cylinder(const lp_draft *draft, const lp_hole *hole, uint32_t level,
                             uint32_t seed) {
    lp_strokes strokes = {0};
    ASSERT_OK(lp_hole_stroke(draft, hole, level, 0, &strokes, &err));
    const lp_bounds box = lp_hole_bounds(draft, hole, 0);
    uint32_t held = 0, stroked = 0, wrong = 0;
    double point[3];
    for (uint32_t y = box.top; y < box.bottom; y++)
        for (uint32_t x = box.left; x < box.right; x++) {
            lp_voxel_middle(draft, x, y, level, point);
            held += plain_holds(hole, point);
        }
    for (size_t i = 0; i < LP_ARRAY_COUNT(&strokes); i++)
        for (uint32_t x = strokes.items[i].start; x < strokes.items[i].end; x++, stroked++) {
            lp_voxel_middle(draft, x, strokes.items[i].y, level, point);
            wrong += !plain_holds(hole, point);
        }
    cr_assert(stroked == held && !wrong, "seed %u: %u of %u pixels", seed, stroked, held);
    lp_buffer_release(&strokes.buffer);
    return held;
}

Test(repair_probe, strokes_hold_each_pixel_of_a_cylinder) {
    const lp_draft draft = {
        .stack = &(lp_stack){.width = 400, .height = 400, .pixel_mm = {0.019, 0.024}},
        .levels = {1, &(lp_level){0, 0, 60000, 60000}, .tick_mm = 1e-4}};
    uint32_t held = 0;
    for (uint32_t seed = 1; seed <= test_seeds(300); seed++) {
        test_dice dice = {seed};
        lp_hole hole = {.diameter = 0.1F * (float)test_roll(&dice, 1, 30)};
        for (int axis = 0; axis < 3; axis++) {
            hole.from[axis] = 0.01F * (float)test_roll(&dice, 200, 400);
            bool runs_along = axis == (int)(seed % 3) || test_roll(&dice, 0, 1);
            hole.to[axis] =
                hole.from[axis] + (runs_along ? test_roll(&dice, -9, 9) * 0.3F + 0.1F : 0);
        }
        held += try_cylinder(&draft, &hole, 0, seed);
    }
    cr_assert_gt(held, 0);
}

/* As lp_drill_next() on `count` paths whose borings are known, by looking at each in turn. */
static bool plain_next(lp_hole_path *all, size_t *count, const lp_boring *borings,
                       lp_hole_path *path) {
    while (*count) {
        lp_hole_path *best = all;
        for (lp_hole_path *other = all; other < all + *count; other++)
            if (other->cost + 0.1 * fabs(other->way[2]) < best->cost + 0.1 * fabs(best->way[2]))
                best = other;
        *path = *best;
        best->cost = borings[best->number].cost;
        best->bored = true;
        if (path->bored || !borings[best->number].fits)
            *best = all[--*count];
        if (path->bored)
            return true;
    }
    return false;
}

static void plain_avoid(lp_hole_path *all, size_t *count, const double exit[3], double radius) {
    for (size_t i = *count; i-- > 0;)
        if (lp_hypot(lp_hypot(all[i].exit[0] - exit[0], all[i].exit[1] - exit[1]),
                     all[i].exit[2] - exit[2]) < radius)
            all[i] = all[--*count];
}

/* The borings are made up, with few different costs, so that many paths tie. */
static void try_order(test_dice *dice, lp_drill *drill, uint32_t seed) {
    enum { STARTS = 8, LINES = STARTS * LP_DRILL_WAYS };
    lp_boring borings[LINES];
    lp_hole_path plain[LINES], got, wanted;
    for (int i = 0; i < LINES; i++)
        borings[i] = (lp_boring){true, test_roll(dice, 0, 2), .cost = 0.1 * test_roll(dice, 1, 5)};
    drill->borings = borings;
    for (int i = 0; i < STARTS; i++)
        cr_assert_eq(lp_drill_from(drill, (double[]){0.02 * test_roll(dice, 60, 90), 0.2, 0.5}),
                     LP_OK);
    size_t count = LP_ARRAY_COUNT(&drill->paths);
    cr_assert_gt(count, 50);
    memcpy(plain, drill->paths.items, drill->paths.buffer.size);
    while (plain_next(plain, &count, borings, &wanted)) {
        cr_assert(lp_drill_next(drill, &got) && got.number == wanted.number, "seed %u", seed);
        if (test_roll(dice, 0, 3))
            continue;
        lp_drill_avoid(drill, &got);
        plain_avoid(plain, &count, got.exit, drill->settings->vent_diameter / 2);
    }
    cr_assert_not(lp_drill_next(drill, &got));
    drill->borings = NULL;
}

Test(repair_probe, paths_come_best_first_and_the_earlier_of_two_that_tie) {
    lp_simd *simd = lp_simd_create(LP_PLAIN);
    lp_pool *pool = lp_pool_create(1 << 24);
    test_stack stack = test_stack_new(WIDTH, HEIGHT, 1);
    shape_draw(&stack, (shape_box){50, 2, 50, 16, 0, 0, 255});
    shape_draw(&stack, (shape_box){55, 5, 40, 10, 0, 0, 0});
    lp_buffer layer = {0};
    ASSERT_OK(simd->layer_from_pixels(&layer, stack.pixels, WIDTH, HEIGHT, WIDTH, &err));
    const lp_levels levels = {1, &(lp_level){0, 0, 10000, 10000}, .tick_mm = 1e-4};
    const lp_band band = {&levels, (const double[]){0.02, 0.02}, 0, 1, &layer};
    const lp_repair_settings settings = {.vent_diameter = 0.1, .vent_length = 5};
    for (uint32_t seed = 1; seed <= test_seeds(20); seed++) {
        lp_error why;
        lp_drill drill = {&(lp_work){.err = &why}, &settings, .start = LP_FROM_FLOOR,
                          .share_count = 1};
        ASSERT_OK(lp_probe_init(&drill.probe, &band, (lp_bounds){0, 0, 0, 0, WIDTH, HEIGHT},
                                &(lp_buffer){.pool = pool}, &err));
        try_order(&(test_dice){seed}, &drill, seed);
        lp_probe_release(&drill.probe);
        lp_buffer_release(&drill.paths.buffer);
    }
    lp_buffer_release(&layer);
    free(stack.pixels);
    lp_pool_destroy(pool);
    free(simd);
}

static test_result vent_within(const char *input, int kib, int threads) {
    return test_shell("layerpipe repair '%s' --dry-run --vent 1 --backend cpu --memory %dK "
                      "--threads %d",
                      input, kib, threads);
}

/* Boring on several threads takes over 200 KiB more, and must not be what makes a repair fail. */
Test(repair_probe, a_limit_that_is_enough_for_one_thread_is_enough_for_many) {
    enum { STEP = 64 /* KiB */, LEAST = 1024, MOST = 8192 };
    test_stack stack = test_stack_new(300, 400, 120);
    shape_draw(&stack, (shape_box){100, 100, 80, 80, 0, 119, 255});
    shape_draw(&stack, (shape_box){110, 110, 60, 60, 60, 109, 0});
    const char *input = shape_save(&stack, "in.lpz", 0.05, 0.05, NULL);
    free(stack.pixels);
    int too_little = LEAST, enough = MOST;
    while (enough - too_little > STEP) {
        int middle = (too_little + enough) / 2;
        *(vent_within(input, middle, 1).status ? &too_little : &enough) = middle;
    }
    cr_assert_lt(enough, MOST);
    test_result run = vent_within(input, enough + STEP, 16);
    cr_assert_eq(run.status, 0, "%d KiB: %s", enough + STEP, run.err);
    ASSERT_CONTAINS(run.out, ": 1 change");
}

/* Pillars beside the box turn some paths down. */
Test(repair_probe, holes_are_the_same_however_many_threads_bore_them) {
    for (uint32_t seed = 1; seed <= test_seeds(4); seed++) {
        test_dice dice = {seed};
        test_stack stack = MEND_DRAW(50, {24, 24, 48, 48, 0, 49, 255},
                                     {test_roll(&dice, 28, 36), test_roll(&dice, 28, 36), 30, 30,
                                      test_roll(&dice, 4, 12), 44, 0});
        for (int i = 0; i < 8; i++)
            shape_draw(&stack, (shape_box){test_roll(&dice, 12, 80), test_roll(&dice, 12, 80), 3, 3,
                                           0, 49, 255});
        const char *input = shape_save(&stack, "in.lpz", 0.05, 0.05, NULL), *outputs[2];
        for (int i = 0; i < 2; i++) {
            lp_context *ctx = test_context(&(lp_context_params){
                LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = i ? 7 : 1});
            outputs[i] = test_path(test_format("out%d.lpz", i));
            json_t *report = mend_in(ctx, input, outputs[i], "vent_diameter=0.5 drain=true");
            ASSERT_CONTAINS(mend_summary(report, "changes"), "vent");
            json_decref(report);
            lp_context_destroy(ctx);
        }
        cr_assert(mend_same_bytes(outputs[0], outputs[1]), "seed %u", seed);
        free(stack.pixels);
    }
}
