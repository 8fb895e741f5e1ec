/* The GPU's labels and lists against the CPU's, byte for byte, straight through the device. */
#include "engine/context.h"
#include "engine/device.h"
#include "ops/neighbourhood/gaps.h"
#include "ops/regions/enclosed.h"
#include "tests/support/support.h"

enum { MOST_LAYERS = 6 };
enum { MASK, LABELS, LIST, OVERLAP, LOCATE, GAPS, COMMON, ENCLOSED, MEETS, MIDDLES, STAGE_COUNT };

static const lp_kernel kernels[STAGE_COUNT] = {
    [LABELS] = {"label", .cuda = LP_IF_CUDA(lp_label_cuda)},
    [LIST] = {"list", .cuda = LP_IF_CUDA(lp_list_cuda)},
    [OVERLAP] = {"overlap", .cuda = LP_IF_CUDA(lp_overlap_cuda)},
    [LOCATE] = {"locate", .cuda = LP_IF_CUDA(lp_locate_cuda)},
    [GAPS] = {"gaps", .cuda = LP_IF_CUDA(lp_box_gaps_cuda)},
    [COMMON] = {"common", .cuda = LP_IF_CUDA(lp_common_gaps_cuda)},
    [ENCLOSED] = {"enclosed", .cuda = LP_IF_CUDA(lp_enclosed_cuda)},
    [MEETS] = {"meets", .cuda = LP_IF_CUDA(lp_enclosed_overlap_cuda)},
    [MIDDLES] = {"middles", .cuda = LP_IF_CUDA(lp_enclosed_middles_cuda)},
};

typedef struct {
    lp_buffer of[STAGE_COUNT][MOST_LAYERS];
} values;

static void on_the_cpu(values *v, uint32_t layers, lp_label_rule rule) {
    lp_buffer scratch[3] = {0};
    for (uint32_t i = 0; i < layers; i++) {
        uint32_t below = i ? i - 1 : 0;
        ASSERT_OK(test_best_simd()->label(lp_layer_in(&v->of[MASK][i]), rule, &v->of[LABELS][i],
                                          scratch, &err));
        lp_labelled upper = {lp_layer_in(&v->of[MASK][i]), (lp_labels *)v->of[LABELS][i].data};
        lp_labelled lower = {lp_layer_in(&v->of[MASK][below]),
                             (lp_labels *)v->of[LABELS][below].data};
        ASSERT_OK(lp_regions_list(upper.labels, &v->of[LIST][i], &err));
        ASSERT_OK(test_best_simd()->overlap(upper, lower, &v->of[OVERLAP][i], scratch, &err));
        ASSERT_OK(lp_buffer_resize(&v->of[LOCATE][i], sizeof(uint32_t) * upper.labels->region_count,
                                   &err));
        for (uint32_t k = 0; k < upper.labels->region_count; k++) {
            const lp_region *region = &lp_labels_regions(upper.labels)[k];
            ((uint32_t *)v->of[LOCATE][i].data)[k] =
                lp_labels_at(lower.labels, lower.mask, region->first_x, region->top);
        }
    }
    for (size_t i = 0; i < LP_COUNT(scratch); i++)
        lp_buffer_release(&scratch[i]);
}

static void enclose_on_the_cpu(values *v, uint32_t layers, const uint32_t radius[2]) {
    const lp_simd *simd = test_best_simd();
    lp_buffer scratch[3] = {0};
    const lp_mask_work work = {255, simd, scratch, NULL};
    for (uint32_t i = 0; i < layers; i++)
        cr_assert_eq(
            simd->box_gaps(lp_layer_in(&v->of[MASK][i]), radius, radius, work, &v->of[GAPS][i]),
            LP_OK);
    lp_enclosed lower;
    for (uint32_t i = 0; i < layers; i++) {
        const lp_gaps *above = lp_layer_in(&v->of[GAPS][LP_MIN(i + 1, layers - 1)]);
        cr_assert_eq(
            simd->gaps_intersect(lp_layer_in(&v->of[GAPS][i]), above, work, &v->of[COMMON][i]),
            LP_OK);
        const lp_gaps *gaps = lp_layer_in(&v->of[COMMON][i]);
        ASSERT_OK(simd->find_enclosed(gaps, &v->of[ENCLOSED][i], scratch, &err));
        const lp_enclosed upper = {gaps, (const lp_labels *)v->of[ENCLOSED][i].data};
        ASSERT_OK(lp_enclosed_overlap(upper, i ? lower : upper, 2 * radius[0] + 1, &v->of[MEETS][i],
                                      scratch, &err));
        for (uint32_t k = 0; k < upper.labels->region_count; k++)
            ASSERT_OK(lp_buffer_append(&v->of[MIDDLES][i],
                                       &(uint16_t){lp_enclosed_middle_x(upper.labels, k)},
                                       sizeof(uint16_t), &err));
        lower = upper;
    }
    lp_buffers_release(scratch, LP_COUNT(scratch));
}

static void on_the_gpu(lp_device *device, const lp_stack *stack, const lp_buffer *masks,
                       lp_label_rule rule, const uint32_t radius[2], values *v) {
    lp_range all = {0, (int32_t)stack->layer_count};
    const lp_edge edges[] = {{MASK, 0, false, all},
                             {LABELS, 0, false, all},
                             {MASK, -1, false, all},
                             {LABELS, -1, false, all}};
    const lp_edge gaps[] = {{GAPS, 0, false, all}, {GAPS, 1, false, all}};
    const lp_edge enclosed[] = {{COMMON, 0, false, all},
                                {ENCLOSED, 0, false, all},
                                {COMMON, -1, false, all},
                                {ENCLOSED, -1, false, all}};
    lp_batch_stage stages[STAGE_COUNT] = {
        [MASK] = {.type = LP_MASK, .given = masks},
        [LABELS] = {.args = {&rule, sizeof rule}, .inputs = edges, .input_count = 1},
        [LIST] = {.inputs = edges + 1, .input_count = 1},
        [OVERLAP] = {.inputs = edges, .input_count = 4},
        [LOCATE] = {.inputs = edges + 1, .input_count = 3},
        [GAPS] = {.args = {radius, 2 * sizeof *radius}, .inputs = edges, .input_count = 1},
        [COMMON] = {.inputs = gaps, .input_count = 2},
        [ENCLOSED] = {.inputs = enclosed, .input_count = 1},
        [MEETS] = {.inputs = enclosed, .input_count = 4},
        [MIDDLES] = {.inputs = enclosed + 1, .input_count = 1},
    };
    for (int i = 0; i < STAGE_COUNT; i++) {
        stages[i].kernel = i == MASK ? NULL : &kernels[i];
        stages[i].type = i == MASK ? LP_MASK : LP_DATA;
        stages[i].layers = stages[i].wanted = all;
        stages[i].results = v->of[i];
    }
    lp_batch batch = {.stack = stack, .stages = stages, .stage_count = STAGE_COUNT};
    ASSERT_OK(lp_device_submit(device, 0, &batch, &err));
    ASSERT_OK(lp_device_collect(device, 0, &err));
}

/* Releases the pixels. Void is labelled from gaps too, after a box that the seed chooses. */
static void compare(lp_device *device, test_stack dense, lp_label_rule rule, uint32_t seed) {
    values wanted = {0}, got = {0};
    for (uint32_t i = 0; i < dense.layers; i++)
        ASSERT_OK(test_layer_from_pixels(&wanted.of[MASK][i], test_pixel(&dense, 0, 0, i),
                                         dense.width, dense.height, dense.width, &err));
    lp_stack stack = {.width = dense.width, .height = dense.height, .layer_count = dense.layers};
    on_the_cpu(&wanted, dense.layers, rule);
    const uint32_t radius[2] = {seed / 4 % 3 / 2, seed % 16 == 15 ? 40 : seed / 12 % 3 / 2};
    enclose_on_the_cpu(&wanted, dense.layers, radius);
    on_the_gpu(device, &stack, wanted.of[MASK], rule, radius, &got);
    for (int stage = 0; stage < STAGE_COUNT; stage++)
        for (uint32_t i = 0; i < dense.layers; i++) {
            lp_buffer *a = &got.of[stage][i], *b = &wanted.of[stage][i];
            cr_assert(a->size == b->size && (!a->size || memcmp(a->data, b->data, a->size) == 0),
                      "seed %u: stage %d differs on layer %u", seed, stage, i);
            lp_buffer_release(a);
            lp_buffer_release(b);
        }
    free(dense.pixels);
}

static lp_context *open_gpu(void) {
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA});
    if (!ctx->device)
        ASSERT_OK(lp_device_open(&ctx->params, &ctx->device, &err));
    return ctx;
}

Test(gpu_labels, random_masks) {
    lp_context *ctx = open_gpu();
    for (uint32_t seed = 1; seed <= test_seeds(200); seed++) {
        test_dice dice = {seed};
        uint32_t width = test_roll(&dice, 1, seed % 4 ? 70 : 3);
        uint32_t height = test_roll(&dice, 1, seed % 5 ? 70 : 3);
        test_stack dense =
            test_stack_random(&dice, width, height, test_roll(&dice, 1, MOST_LAYERS));
        for (size_t i = 0; i < (size_t)width * height * dense.layers; i++)
            dense.pixels[i] = dense.pixels[i] >= 128 ? 255 : 0;
        compare(ctx->device, dense, (lp_label_rule){seed & 1, seed >> 1 & 1}, seed);
    }
    lp_context_destroy(ctx);
}

/* Noise near the density at which regions first span the screen gives the longest chains of joins.
 */
Test(gpu_labels, large_tangles) {
    lp_context *ctx = open_gpu();
    for (uint32_t seed = 1; seed <= test_seeds(2); seed++) {
        test_dice dice = {seed};
        bool diagonal = seed % 2;
        test_stack dense = test_stack_new(seed % 2 ? 1500 : LP_MAX_SIDE, seed % 2 ? 800 : 37, 2);
        for (size_t i = 0; i < (size_t)dense.width * dense.height * dense.layers; i++)
            dense.pixels[i] = test_roll(&dice, 0, 99) < (diagonal ? 41 : 59) ? 255 : 0;
        compare(ctx->device, dense, (lp_label_rule){diagonal, true}, seed);
    }
    lp_context_destroy(ctx);
}
