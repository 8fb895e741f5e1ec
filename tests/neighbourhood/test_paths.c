/* A job takes one path only, so here the paths that must agree are held against each other. */
#include "engine/context.h"
#include "ops/neighbourhood/blur_edges.h"
#include "ops/neighbourhood/filters.h"
#include "ops/neighbourhood/round.h"
#include "ops/neighbourhood/sweep.h"
#include "ops/simd.h"
#include "tests/neighbourhood/support/near.h"

enum { INPUTS = 3 };

/* A box kernel in the form that `method` takes; the 16-bit one needs a total that divides 256. */
static void roll_blur(test_dice *dice, lp_stencil *stencil) {
    lp_blur *blur = &stencil->blur;
    *blur = (lp_blur){.total = 1, .method = test_roll(dice, 0, LP_BLUR_STEPPED), .scale = 1};
    stencil->mirror = true;
    for (int axis = 0; axis < 2; axis++) {
        uint32_t halo = stencil->halo[axis];
        lp_taps *taps = &blur->taps[axis];
        if (blur->method == LP_BLUR_16_BIT) {
            stencil->halo[axis] = 2;
            *taps = (lp_taps){.count = 3, .weights = {6, 4, 1}};
            continue;
        }
        blur->total *= 2 * halo + 1;
        if (blur->method == LP_BLUR_STEPPED)
            *taps = (lp_taps){1, {1}, {0}, {2 * halo + 1}};
        while (blur->method == LP_BLUR_32_BIT && taps->count <= halo)
            taps->weights[taps->count++] = 1;
    }
}

static lp_stencil disc_stencil(uint64_t rx, uint64_t ry, uint16_t *half_widths) {
    for (uint64_t dy = 0, dx = rx; dy <= ry; half_widths[dy++] = dx)
        while (dx * dx * ry * ry > rx * rx * (ry * ry - dy * dy))
            dx--;
    lp_stencil stencil = {.halo = {rx, ry}};
    lp_stencil_make_round(&stencil, half_widths);
    return stencil;
}

static lp_stencil roll_stencil(test_dice *dice, lp_stencil_kind kind) {
    lp_stencil stencil = {.kind = kind, .halo = {test_roll(dice, 0, 9), test_roll(dice, 0, 9)}};
    const uint32_t *halo = stencil.halo;
    if (kind == LP_STENCIL_BLUR) {
        roll_blur(dice, &stencil);
    } else if (kind == LP_STENCIL_MEDIAN) {
        memcpy(stencil.median_radius, halo, sizeof stencil.halo);
    } else if (kind == LP_STENCIL_BOX_MINIMUM) {
        stencil.box = (lp_box_reach){{halo[0], halo[1] / 2}, {halo[0] / 2, halo[1]}};
        stencil.flip = 255;
    } else if (kind == LP_STENCIL_ROUND_MINIMUM) {
        for (uint32_t dy = 0; dy <= halo[1]; dy++)
            stencil.half_widths[dy] = (uint16_t)(halo[0] - halo[0] * dy / (halo[1] + 1));
    } else if (kind == LP_STENCIL_DISC_MINIMUM) {
        stencil = disc_stencil(20 + halo[0], 20 + halo[1], (uint16_t[30]){0});
    } else {
        stencil.metric = (lp_metric){{19, 24}, 20 * halo[0] + 1, 128, halo[1] % 2, {0}};
        stencil.halo[0] = stencil.metric.range / 19;
        stencil.halo[1] = stencil.metric.range / 24;
        for (int64_t grey = 0, range = stencil.metric.range; grey < 255; grey++)
            stencil.metric.grey_ends[grey] =
                (2 * grey + 1) * (2 * grey + 1) * range * range / 510 / 510 + 1;
        stencil.metric.grey_ends[255] = INT64_MAX;
    }
    return stencil;
}

static lp_buffer filter(const lp_stencil *stencil, const lp_bytes *in, lp_simd_level simd) {
    lp_buffer out = {0}, scratch[LP_SCRATCH_COUNT] = {0};
    lp_context ctx = {.simd = (lp_simd *)test_simd(simd)};
    lp_work work = {.ctx = &ctx,
                    .args = stencil,
                    .in = in,
                    .in_count = stencil->kind == LP_STENCIL_BLEND ? INPUTS : 1,
                    .out = &out,
                    .scratch = scratch};
    cr_assert_eq(ctx.simd->ops->stencil(&work), LP_OK);
    for (size_t i = 0; i < LP_COUNT(scratch); i++)
        lp_buffer_release(&scratch[i]);
    return out;
}

static void compare_levels(uint32_t seed) {
    test_dice dice = {seed};
    test_stack plate = near_plate(&dice, INPUTS);
    lp_buffer layers[INPUTS] = {0};
    lp_bytes in[INPUTS];
    for (uint32_t i = 0; i < INPUTS; i++) {
        ASSERT_OK(test_layer_from_pixels(&layers[i], test_pixel(&plate, 0, 0, i), plate.width,
                                         plate.height, plate.width, &err));
        in[i] = lp_buffer_bytes(&layers[i]);
    }
    for (lp_stencil_kind kind = 0; kind <= LP_STENCIL_BLEND; kind++) {
        lp_stencil stencil = roll_stencil(&dice, kind);
        lp_buffer plain = filter(&stencil, in, LP_PLAIN);
        for (lp_simd_level simd = LP_V128; simd <= lp_simd_best(); simd++) {
            lp_buffer wide = filter(&stencil, in, simd);
            cr_assert(lp_layer_equal(lp_layer_in(&wide), lp_layer_in(&plain)),
                      "seed %u, stencil %d, level %d", seed, kind, simd);
            lp_buffer_release(&wide);
        }
        lp_buffer_release(&plain);
    }
    for (uint32_t i = 0; i < INPUTS; i++)
        lp_buffer_release(&layers[i]);
    free(plate.pixels);
}

Test(neighbourhood, a_cancelled_run_stops_within_a_layer) {
    lp_buffer layer = {0}, out = {0}, scratch[LP_SCRATCH_COUNT] = {0};
    ASSERT_OK(lp_layer_flat(&layer, 64, 64, 255, &err));
    lp_bytes in = lp_buffer_bytes(&layer);
    lp_stencil stencil = {.kind = LP_STENCIL_BOX_MINIMUM};
    const bool cancelled = true;
    lp_context ctx = {.simd = (lp_simd *)test_best_simd()};
    lp_work work = {.ctx = &ctx,
                    .cancelled = &cancelled,
                    .args = &stencil,
                    .in = &in,
                    .in_count = 1,
                    .out = &out,
                    .scratch = scratch};
    cr_assert_eq(ctx.simd->ops->stencil(&work), LP_ERR_CANCELLED);
    for (size_t i = 0; i < LP_COUNT(scratch); i++)
        lp_buffer_release(&scratch[i]);
    lp_buffer_release(&out);
    lp_buffer_release(&layer);
}

Test(neighbourhood, every_instruction_set_gives_the_same_runs) {
    if (lp_simd_best() == LP_PLAIN)
        cr_skip_test("this processor has no wider instructions to compare");
    for (uint32_t seed = 0; seed < test_seeds(100); seed++)
        compare_levels(seed);
}

/* Each layer is the last one moved a little, with a few boxes on it. Some boxes are wide steps. */
static void draw_slopes(test_dice *dice, uint32_t count, lp_buffer *layers) {
    int32_t width = test_roll(dice, 1, test_roll(dice, 0, 3) ? 90 : 900);
    int32_t height = test_roll(dice, 1, 60), boxes = test_roll(dice, 0, 60);
    test_stack plate = test_stack_new(width, height, count);
    for (uint32_t z = 0; z < count; z++, boxes = test_roll(dice, 0, 2)) {
        int32_t dx = test_roll(dice, -5, 5), dy = test_roll(dice, -4, 4);
        for (int32_t y = 0; z && y < height; y++)
            for (int32_t x = 0; x < width; x++)
                *test_pixel(&plate, x, y, z) = *test_pixel(&plate, LP_CLAMP(x + dx, 0, width - 1),
                                                           LP_CLAMP(y + dy, 0, height - 1), z - 1);
        for (int32_t box = 0; box < boxes; box++) {
            int32_t x = test_roll(dice, 0, width - 1), y = test_roll(dice, 0, height - 1);
            int32_t columns = test_roll(dice, 1, width - x), rows = test_roll(dice, 1, 12);
            int32_t grey = test_roll(dice, -100, 400);
            for (; rows-- && y < height; y++)
                memset(test_pixel(&plate, x, y, z), LP_CLAMP(grey, 0, 255), columns);
        }
        ASSERT_OK(test_layer_from_pixels(&layers[z], test_pixel(&plate, 0, 0, z), width, height,
                                         width, &err));
    }
    free(plate.pixels);
}

/* Gives whether the steps were thin enough for the short cut, and it changed the layer. */
static bool compare_blends(uint32_t seed) {
    test_dice dice = {seed};
    lp_buffer layers[INPUTS] = {0}, scratch[LP_SCRATCH_COUNT] = {0}, out = {0};
    draw_slopes(&dice, INPUTS, layers);
    lp_bytes in[INPUTS];
    for (uint32_t i = 0; i < INPUTS; i++)
        in[i] = lp_buffer_bytes(&layers[i]);
    lp_stencil stencil = {.kind = LP_STENCIL_BLEND};
    lp_metric *metric = &stencil.metric;
    uint32_t unit = seed % 2 ? 1 : 3000;
    metric->range = test_roll(&dice, 1, (int32_t)unit * (seed % 3 ? 1500 : 100));
    metric->solid_from = test_roll(&dice, 1, 255);
    for (int axis = 0; axis < 2; axis++) {
        metric->pitch[axis] = test_roll(&dice, 10 * (int32_t)unit, 40 * (int32_t)unit);
        stencil.halo[axis] = metric->range / metric->pitch[axis];
    }
    lp_buffer tiled = filter(&stencil, in, lp_simd_best());
    bool done = false;
    for (lp_simd_level simd = LP_PLAIN; simd <= lp_simd_best(); simd++) {
        lp_context ctx = {.simd = (lp_simd *)test_simd(simd)};
        lp_work work = {.ctx = &ctx,
                        .args = &stencil,
                        .in = in,
                        .in_count = INPUTS,
                        .out = &out,
                        .scratch = scratch};
        cr_assert_eq(ctx.simd->ops->blend_thin_steps(&work, &done), LP_OK);
        cr_assert(!done || lp_layer_equal(lp_layer_in(&out), lp_layer_in(&tiled)),
                  "seed %u, level %d", seed, simd);
        lp_buffers_release(scratch, LP_COUNT(scratch));
        lp_buffer_release(&out);
    }
    bool changed = !lp_layer_equal(lp_layer_in(&tiled), lp_layer_in(&layers[0]));
    lp_buffers_release(layers, INPUTS);
    lp_buffer_release(&tiled);
    return done && changed;
}

Test(neighbourhood, thin_steps_blend_as_in_tiles) {
    uint32_t seeds = 100 + test_seeds(400), compared = 0;
    for (uint32_t seed = 0; seed < seeds; seed++)
        compared += compare_blends(seed);
    cr_assert_gt(compared, seeds / 3);
}

/* A checkerboard has many edges, but they lie so close together that tiles take them in quickly. */
Test(neighbourhood, a_wide_step_goes_to_tiles_beside_a_checkerboard_too) {
    enum { SIDE = 400, BOARD_ROWS = 200, STEP = 120 };
    test_stack plate = test_stack_new(SIDE, SIDE, 2);
    lp_buffer layers[2] = {0}, scratch[LP_SCRATCH_COUNT] = {0}, out = {0};
    lp_bytes in[2];
    for (uint32_t z = 0; z < 2; z++) {
        for (int32_t y = 0; y < BOARD_ROWS; y++)
            for (int32_t x = y % 2; x < SIDE; x += 2)
                *test_pixel(&plate, x, y, z) = 255;
        for (int32_t y = SIDE - STEP; z == 1 && y < SIDE; y++)
            memset(test_pixel(&plate, 0, y, z), 255, STEP);
        ASSERT_OK(test_layer_from_pixels(&layers[z], test_pixel(&plate, 0, 0, z), SIDE, SIDE, SIDE,
                                         &err));
        in[z] = lp_buffer_bytes(&layers[z]);
    }
    lp_stencil stencil = {.kind = LP_STENCIL_BLEND,
                          .halo = {100, 100},
                          .metric = {.pitch = {1, 1}, .range = 100, .solid_from = 128}};
    lp_context ctx = {.simd = (lp_simd *)test_best_simd()};
    lp_work work = {
        .ctx = &ctx, .args = &stencil, .in = in, .in_count = 2, .out = &out, .scratch = scratch};
    bool done;
    cr_assert_eq(ctx.simd->ops->blend_thin_steps(&work, &done), LP_OK);
    cr_assert_not(done);
    lp_buffers_release(scratch, LP_COUNT(scratch));
    lp_buffers_release(layers, LP_COUNT(layers));
    free(plate.pixels);
}

/* Blurs of a few boxes, some so heavy that the CPU may not take its short cut. */
static void compare_long_blurs(uint32_t seed) {
    test_dice dice = {seed};
    lp_stencil stencil = {.kind = LP_STENCIL_BLUR, .blur = {.total = 1, .method = LP_BLUR_STEPPED}};
    for (int axis = 0; axis < 2; axis++) {
        uint32_t halo = stencil.halo[axis] = test_roll(&dice, 0, 5) ? test_roll(&dice, 1, 120) : 0;
        lp_taps *taps = &stencil.blur.taps[axis];
        for (taps->count = 0; taps->count < 3; taps->count++) {
            uint32_t half = test_roll(&dice, 0, (int32_t)halo);
            taps->weights[taps->count] = test_roll(&dice, 1, seed % 2 ? 9 : 300);
            taps->from[taps->count] = halo - half;
            taps->to[taps->count] = halo + half + 1;
        }
        stencil.blur.total *= lp_weight_before(taps, 2 * halo + 1);
    }
    uint32_t width = test_roll(&dice, 1, 130), height = test_roll(&dice, 1, 40);
    size_t bytes = lp_filter_bytes(&stencil, 1, width, height);
    lp_tile tile = lp_tile_at(&stencil, 1, width, height, calloc(2, bytes));
    for (size_t at = 0, length; at < tile.plane; at += length) {
        length = test_roll(&dice, 1, 4000);
        int grey = test_roll(&dice, -200, 455);
        memset(tile.in + at, LP_CLAMP(grey, 0, 255), LP_MIN(length, tile.plane - at));
    }
    uint8_t *wanted = memcpy(tile.in + bytes, lp_filter_blur(&stencil, &tile), tile.area);
    bool taken = lp_blur_edges(&stencil, &tile);
    cr_assert(taken || seed % 2 == 0 || height < 10, "seed %u: no short cut", seed);
    for (size_t at = 0; at < height * tile.stride; at += tile.stride)
        cr_assert(memcmp(tile.scratch + at, wanted + at, width) == 0, "seed %u", seed);
    free(tile.in);
}

Test(neighbourhood, a_long_blur_from_edges_equals_one_from_pixels) {
    for (uint32_t seed = 0; seed < test_seeds(200); seed++)
        compare_long_blurs(seed);
}

/* A lone pixel dilates to the element itself. Gives whether the disc was made of moves. */
static bool draws_its_disc(uint32_t rx, uint32_t ry) {
    uint16_t half_widths[LP_TILED_RADIUS + 1];
    lp_stencil stencil = disc_stencil(rx, ry, half_widths);
    stencil.flip = 255;
    test_stack dot = test_stack_new(2 * rx + 3, 2 * ry + 3, 1);
    *test_pixel(&dot, rx + 1, ry + 1, 0) = 7;
    lp_buffer layer = {0};
    ASSERT_OK(test_layer_from_pixels(&layer, dot.pixels, dot.width, dot.height, dot.width, &err));
    lp_bytes in = lp_buffer_bytes(&layer);
    lp_buffer drawn = filter(&stencil, &in, lp_simd_best());
    for (int32_t y = 0; y <= 2 * (int32_t)ry; y++) {
        uint32_t half = half_widths[abs(y - (int32_t)ry)];
        memset(test_pixel(&dot, rx + 1 - half, y + 1, 0), 7, 2 * half + 1);
    }
    ASSERT_OK(test_layer_from_pixels(&layer, dot.pixels, dot.width, dot.height, dot.width, &err));
    cr_assert(lp_layer_equal(lp_layer_in(&drawn), lp_layer_in(&layer)), "%u x %u", rx, ry);
    lp_buffer_release(&drawn);
    lp_buffer_release(&layer);
    free(dot.pixels);
    return stencil.kind == LP_STENCIL_DISC_MINIMUM;
}

Test(neighbourhood, a_disc_of_moves_has_exactly_its_pixels) {
    for (uint32_t radius = 16; radius <= 130; radius++)
        cr_assert(draws_its_disc(radius, radius) && draws_its_disc(radius * 24 / 19, radius));
    cr_assert(draws_its_disc(LP_TILED_RADIUS, LP_TILED_RADIUS));
    test_dice dice = {1};
    for (uint32_t i = 0; i < test_seeds(300); i++) {
        uint32_t rx = test_roll(&dice, 0, i % 2 ? 20 : 200);
        draws_its_disc(rx, test_roll(&dice, 0, 120));
    }
}

/* A disc large enough to be swept, on layers that the planner might send either way. */
static void compare_sweeps(uint32_t seed) {
    test_dice dice = {seed};
    test_stack plate = near_plate(&dice, 1);
    lp_buffer layer = {0};
    ASSERT_OK(
        test_layer_from_pixels(&layer, plate.pixels, plate.width, plate.height, plate.width, &err));
    lp_bytes in = lp_buffer_bytes(&layer);
    uint16_t rx = test_roll(&dice, 0, 90), ry = test_roll(&dice, 0, 90), flip = seed % 2 * 255;
    lp_stencil stencil = {.kind = LP_STENCIL_ROUND_MINIMUM, .halo = {rx, ry}, .flip = flip};
    lp_sweep *sweep = test_alloc(sizeof *sweep + sizeof stencil.half_widths);
    *sweep = (lp_sweep){.half_height = ry, .flip_in = flip, .flip_out = flip};
    for (uint32_t dy = 0; dy <= ry; dy++)
        sweep->half_widths[dy] = stencil.half_widths[dy] = rx - rx * dy * dy / (ry * ry + 1);

    if (seed % 4 < 2)
        lp_stencil_make_round(&stencil, sweep->half_widths);
    lp_buffer tiled = filter(&stencil, &in, lp_simd_best());
    lp_rows rows = {
        sweep, &in, 1, 0, plate.width, plate.height, test_alloc(lp_sweep_scratch(sweep))};
    lp_run *runs = test_alloc(sizeof *runs * plate.width);
    lp_row_function *const sweeps[] = {lp_sweep_result_row, lp_sweep_tall_row};
    bool same = true;
    for (uint32_t i = 0; i < 2 * plate.height; i++) {
        lp_row row = lp_row_start(runs);
        sweeps[i % 2](&rows, i / 2, &row);
        same &=
            row.count == lp_layer_row_runs(lp_layer_in(&tiled), i / 2) &&
            memcmp(runs, lp_layer_row(lp_layer_in(&tiled), i / 2), sizeof *runs * row.count) == 0;
    }
    cr_assert(same, "seed %u", seed);
    lp_buffer_release(&tiled);
    lp_buffer_release(&layer);
    free(plate.pixels);
}

Test(neighbourhood, sweeps_and_tiles_give_the_same_runs) {
    for (uint32_t seed = 0; seed < test_seeds(100); seed++)
        compare_sweeps(seed);
}
