/* Some codecs decode a check's layers straight into masks. The findings must be those of a file
 * whose greys are all kept. */
#include <stdlib.h>

#include "tests/support/support.h"

/* Over random layers lie a black one, a faint one, and one with a single solid pixel. */
static test_stack stack_with_faint_layers(test_dice *dice) {
    const test_stack stack = test_stack_random(dice, 64, 40, 6);
    const size_t area = (size_t)stack.width * stack.height;
    memset(test_pixel(&stack, 0, 0, 3), 0, 3 * area);
    *test_pixel(&stack, test_roll(dice, 0, 63), test_roll(dice, 0, 39), 4) = 70;
    *test_pixel(&stack, 9, 9, 5) = 255;
    return stack;
}

static json_t *findings_of(lp_context *ctx, const char *job, const char *path) {
    json_t *report = test_run(ctx, job, path), *findings;
    cr_assert_eq(json_unpack(report, "{s{s{sO}}}", "nodes", "c", "findings", &findings), 0);
    json_decref(report);
    return findings;
}

static void compare_formats(lp_backend backend) {
    static const char *const names[] = {"in.goo", "in.ctb", "in.cbddlp", "in.sl1"};
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = backend});
    for (uint32_t seed = 0; seed < test_seeds(12); seed++) {
        test_dice dice = {seed};
        const char *job =
            test_format("node.c = {op = 'check', from = 'input', solid = %d, notes = 9999, "
                        "only = 'island,trap,cup,empty'}",
                        test_roll(&dice, 100, 255));
        const test_stack stack = stack_with_faint_layers(&dice);
        const char *path = test_stack_save(&stack, names[seed % LP_COUNT(names)], NULL);
        const test_stack stored = test_stack_load(path);
        json_t *got = findings_of(ctx, job, path);
        json_t *wanted = findings_of(ctx, job, test_stack_save(&stored, "all.lpz", NULL));
        cr_assert_eq(json_array_size(got), json_array_size(wanted), "seed %u", seed);
        uint32_t empties = 0;
        for (size_t i = 0; i < json_array_size(got); i++) {
            const json_t *own = json_array_get(got, i), *other = json_array_get(wanted, i);
            for (const char *const *key =
                     (const char *[]){"kind", "first_layer", "last_layer", "box", "voxels", NULL};
                 *key; key++)
                cr_assert(json_equal(json_object_get(own, *key), json_object_get(other, *key)),
                          "seed %u: %s", seed, *key);
            const bool is_empty = !strcmp(json_string_value(json_object_get(own, "kind")), "empty");
            empties += is_empty && json_integer_value(json_object_get(own, "last_layer")) == 3;
        }
        cr_assert_eq(empties, 1, "seed %u", seed);
        json_decref(got);
        json_decref(wanted);
        free(stored.pixels);
        free(stack.pixels);
    }
    lp_context_destroy(ctx);
}

Test(check_greys, a_faint_layer_is_not_empty_in_any_format) {
    compare_formats(LP_BACKEND_CPU);
}

Test(gpu_check_greys, a_mask_that_was_decoded_as_such_goes_to_the_gpu) {
    compare_formats(LP_BACKEND_CUDA);
}
