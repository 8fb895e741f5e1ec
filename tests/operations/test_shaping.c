/* The recipes that take material away, which must leave a print that works. */
/* They run on the CPU, since `auto` would hand a long job to the emulated GPU, which is slow. */
#include <math.h>
#include <unistd.h>

#include "tests/operations/support/jobs.h"

enum { SIDE = 120 };

/* Voxels of 0.2 mm. */
static char *save(test_stack *part) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.2;
    return test_stack_save(part, "in.lpz", &about);
}

static test_stack cook(const char *input, const char *words) {
    test_result run = test_shell("layerpipe edit --backend cpu '%s' -o '%s' %s", input,
                                 test_path("out.lpz"), words);
    cr_assert_eq(run.status, 0, "%s: %s%s", words, run.out, run.err);
    const char *verdict = strstr(run.out, "After the repair");
    cr_assert(!verdict || !strstr(verdict + 1, "After the repair"), "%s", run.out);
    return test_stack_load(test_path("out.lpz"));
}

static void assert_none(const char *kinds, const char *level) {
    test_result run = test_shell("layerpipe check --backend cpu '%s' --only %s --fail-on %s",
                                 test_path("out.lpz"), kinds, level);
    cr_assert_eq(run.status, 0, "%s", run.out);
}

static double volume_of(const test_stack *stack) {
    double sum = 0;
    for (uint32_t layer = 0; layer < stack->layers; layer++)
        sum += job_light(stack, layer);
    return sum;
}

/* A block whose top has hills and dips, under which a plain shell would have islands. One side may
 * touch the screen's edge. */
static test_stack hilly_block(test_dice *dice) {
    test_stack part = test_stack_new(SIDE, SIDE, 80);
    double wave[2] = {test_roll(dice, 4, 12), test_roll(dice, 4, 12)};
    uint32_t left = test_roll(dice, 0, 1) * test_roll(dice, 1, 20);
    for (uint32_t y = 15; y < 105; y++)
        for (uint32_t x = left; x < 105; x++)
            job_fill(&part, x, y, 1, 1, 0,
                     (uint32_t)(66 + 12 * sin(x / wave[0]) * sin(y / wave[1])), 255);
    return part;
}

Test(shaping, a_hollowed_part_has_no_island_and_drains) {
    for (uint32_t seed = 1; seed <= test_seeds(6); seed++) {
        test_dice dice = {seed};
        test_stack part = hilly_block(&dice);
        test_stack got = cook(save(&part), seed % 2 ? "hollow" : "infill wall=1.6mm hole=1.5mm");
        cr_assert_lt(volume_of(&got), 0.8 * volume_of(&part), "seed %u", seed);
        assert_none("island,trap", "note");
        assert_none("choked,overhang", "warning");
        assert_none("cup", "error"); /* the dips in the top are shallow cups */
        cr_assert_eq(job_light(&got, 0), job_light(&part, 0));
        for (size_t i = 0; i < (size_t)SIDE * SIDE * part.layers; i++)
            if (got.pixels[i] > part.pixels[i])
                cr_assert_fail("seed %u: voxel %zu was added", seed, i);
        free(got.pixels), free(part.pixels);
    }
}

Test(shaping, a_cavity_that_cannot_be_drilled_stays_solid) {
    test_stack part = test_stack_new(SIDE + 40, SIDE + 40, 150);
    job_fill(&part, 2, 2, 156, 156, 0, 149, 255);
    test_stack got = cook(save(&part), "hollow wall=11mm smallest=1");
    cr_assert_eq(volume_of(&got), volume_of(&part));
    free(got.pixels), free(part.pixels);
}

Test(shaping, raft_relief_spares_rims_feet_and_floors) {
    test_stack part = test_stack_new(SIDE, SIDE, 20);
    job_fill(&part, 5, 5, 110, 110, 0, 2, 255);
    for (uint32_t layer = 3; layer < 20; layer++) /* a support that leans far over */
        job_fill(&part, 15 + 2 * layer, 16, 4, 4, layer, layer, 255);
    job_fill(&part, 60, 60, 45, 45, 3, 19, 255); /* a box */
    job_fill(&part, 63, 63, 39, 39, 3, 19, 0);
    test_stack got = cook(save(&part), "raft-relief height=10");
    assert_none("island,trap", "note");
    for (uint32_t layer = 0; layer < 3; layer++) {
        cr_assert_eq(*test_pixel(&got, 35, 50, layer), 0);
        static const uint32_t kept[][2] = {{7, 50}, {42, 50}, {22, 18}, {80, 80}};
        for (size_t i = 0; i < LP_COUNT(kept); i++)
            cr_assert_eq(*test_pixel(&got, kept[i][0], kept[i][1], layer), 255, "%zu", i);
    }
    cr_assert_arr_eq(test_pixel(&got, 0, 0, 3), test_pixel(&part, 0, 0, 3), 17 * SIDE * SIDE);
    free(got.pixels), free(part.pixels);
}

Test(shaping, z_compensation_raises_undersides_and_spares_sheets) {
    test_stack part = test_stack_new(SIDE, SIDE, 20);
    job_fill(&part, 50, 50, 20, 20, 0, 19, 255);
    job_fill(&part, 20, 50, 30, 20, 8, 19, 255);  /* a thick shelf */
    job_fill(&part, 70, 50, 30, 20, 12, 13, 255); /* a thin one */
    test_stack got = cook(save(&part), "z-compensation depth=3");
    job_fill(&part, 20, 50, 30, 20, 8, 10, 0);
    cr_assert_arr_eq(got.pixels, part.pixels, 20 * SIDE * SIDE);
    free(got.pixels), free(part.pixels);
}

Test(shaping, sound_prints_stay_sound) {
    static const char *const prints[] = {"armadillo-sup", "horse-sup-padwall", "benchy-flat"};
    static const char *const recipes[] = {"hollow", "raft-relief", "z-compensation"};
    if (access("../shared/prints", R_OK) != 0)
        cr_skip_test("../shared/prints is missing");
    for (size_t i = 0; i < LP_COUNT(prints); i++) {
        test_result run = test_shell("xz -dc ../shared/prints/%s.goo.xz > '%s' && cd '%s' && "
                                     "layerpipe edit --backend cpu in.goo -o out.goo %s && "
                                     "layerpipe check --backend cpu out.goo",
                                     prints[i], test_path("in.goo"), test_path(""), recipes[i]);
        cr_expect_eq(run.status, 0, "%s: %s%s", prints[i], run.out, run.err);
    }
}
