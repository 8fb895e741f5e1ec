/* Elements so tall that the GPU takes several passes over a mask, or several turns of a warp. The
 * CPU, which the dense references check, gives the right result. */
#include "tests/neighbourhood/support/near.h"

static const double pixel_mm[2] = {0.02, 0.02};

/* Scattered boxes on black, or holes in white. Each layer has its own. */
static test_stack scatter(test_dice *dice, uint32_t layers) {
    int32_t width = test_roll(dice, 1, 300), height = test_roll(dice, 1, 900);
    test_stack stack = test_stack_new(width, height, layers);
    for (uint32_t z = 0; z < layers; z++) {
        uint8_t grey = test_roll(dice, 0, 3) ? 255 : 0;
        memset(test_pixel(&stack, 0, 0, z), 255 - grey, (size_t)width * height);
        for (int32_t boxes = test_roll(dice, 0, test_roll(dice, 1, 40)); boxes > 0; boxes--) {
            int32_t left = test_roll(dice, 0, width - 1), top = test_roll(dice, 0, height - 1);
            int32_t wide = test_roll(dice, 1, 30), tall = test_roll(dice, 1, 30);
            for (int32_t y = top; y < LP_MIN(top + tall, height); y++)
                memset(test_pixel(&stack, left, y, z), grey, LP_MIN(wide, width - left));
        }
    }
    return stack;
}

/* Returns in how many trials the result had both black and white. */
static uint32_t compare(uint32_t trials, const char *(*make_job)(test_dice *dice)) {
    lp_context *gpu =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA});
    lp_context *cpu =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU});
    uint32_t mixed = 0;
    for (uint32_t seed = 1; seed <= trials; seed++) {
        test_dice dice = {seed};
        test_stack stack = scatter(&dice, 2);
        const char *job = make_job(&dice);
        test_stack got = near_run(gpu, &stack, pixel_mm, job);
        test_stack wanted = near_run(cpu, &stack, pixel_mm, job);
        test_assert_same(&got, &wanted, test_format("seed %u\n%s", seed, job));
        size_t size = (size_t)got.width * got.height;
        const uint8_t *top = test_pixel(&got, 0, 0, 1);
        mixed += memchr(top, 0, size) && memchr(top, 255, size);
        free(stack.pixels);
        free(got.pixels);
        free(wanted.pixels);
    }
    lp_context_destroy(gpu);
    lp_context_destroy(cpu);
    return mixed;
}

static const char *box_job(test_dice *dice) {
    const char *op = test_roll(dice, 0, 1) ? "erode" : "dilate";
    int32_t radius = test_roll(dice, 1, test_roll(dice, 0, 3) ? 40 : 300);
    return test_format(
        "node.solid = {op = 'threshold', from = 'input'}\n"
        "node.result = {op = '%s', from = 'solid', shape = 'box', radius = '%dpx'}\n",
        op, radius);
}

Test(gpu_reach, boxes_over_masks) {
    uint32_t trials = test_seeds(60);
    cr_assert_geq(compare(trials, box_job), trials / 5);
}

static const char *overhang_job(test_dice *dice) {
    return test_format("node.result = {op = 'finding-mask', from = 'input', only = 'overhang', "
                       "overhang_area = 0, reach = '%dpx'}\n",
                       test_roll(dice, 1, 70));
}

Test(gpu_reach, what_a_disc_leaves_uncovered) {
    uint32_t trials = test_seeds(40);
    cr_assert_geq(compare(trials, overhang_job), trials / 5);
}
