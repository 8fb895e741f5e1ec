/* Faults of the GPU, and bounds on its memory. Only the emulation can stage or observe these. */
#include "tests/gpu/support/plate.h"
#include "tests/support/wrapped.h"

#ifndef LP_CUDA_EMULATED

Test(emulated_gpu, faults) {
    cr_skip_test("faults are staged on the emulated GPU: build with -DLP_CUDA_EMULATED=ON");
}

#else

#include "tests/emulated_gpu/probe.h"

static void keep_warning(void *user, const char *message) {
    snprintf(user, sizeof(lp_error), "%s", message);
}

/* `warning` has the size of an lp_error. */
static lp_context *context_with(const char *fault, lp_backend backend, char *warning) {
    setenv("LP_EMULATED_GPU", fault, 1);
    lp_context_params params = {LP_INIT(lp_context_params), .backend = backend, .threads = 2,
                                .on_warning = warning ? keep_warning : NULL, .user = warning};
    lp_context *ctx;
    ASSERT_OK(lp_context_create(&params, &ctx, &err));
    test_auto_starts_gpu = true;
    return ctx;
}

static void destroy(lp_context *ctx) {
    lp_context_destroy(ctx);
    cr_assert_eq(emulated_gpu_probe().held, 0, "the GPU's memory, streams or events leaked");
    cr_assert(!emulated_gpu_probe().touched, "CUDA was called on the host program's thread");
}

static void assert_cuda_fails(const gpu_plate *plate, const char *fault, const char *cause) {
    lp_context *ctx = context_with(fault, LP_BACKEND_CUDA, NULL);
    test_write_text("old.lpz", "earlier");
    lp_error err = test_run_fails(ctx, gpu_plate_job("old.lpz"), plate->input);
    ASSERT_CONTAINS(err.message, cause);
    cr_assert(err.status == LP_ERR_DEVICE || err.status == LP_ERR_MEMORY, "%s", fault);
    cr_assert_str_eq(test_read(test_path("old.lpz")).data, "earlier");
    destroy(ctx);
}

/* The CPU may finish before the GPU gets as far as its fault, so this can take several runs. */
static const char *assert_auto_finishes(const gpu_plate *plate, const char *fault,
                                        const char *cause) {
    char *warning = test_alloc(sizeof(lp_error));
    lp_context *ctx = context_with(fault, LP_BACKEND_AUTO, warning);
    const char *failure = "";
    for (int tries = 0; !*failure && tries < 50; tries++)
        failure = gpu_plate_run(plate, ctx, "out.lpz").gpu_failure;
    ASSERT_CONTAINS(failure, cause);
    gpu_plate_run(plate, ctx, "out.lpz"); /* the context is still good */
    destroy(ctx);
    return warning;
}

Test(emulated_gpu, a_card_that_cannot_be_used) {
    static const char *const faults[][2] = {
        {"no-driver", "no NVIDIA driver is installed"},
        {"old-driver", "driver is too old: it runs CUDA 11.4, and this build needs 13.0"},
        {"no-module", "the NVIDIA driver does not start"},
        {"no-card", "finds no GPU"},
        {"old-card", "(Emulated GPU, compute capability 6.1) is not supported: 7.5 or later"},
        {"no-image", "this build has no code for it"},
        {"memory=2000000", "only 1 MB of memory free"},
    };
    gpu_plate plate = gpu_plate_make(60, 40, 150);
    for (size_t i = 0; i < LP_COUNT(faults); i++) {
        assert_cuda_fails(&plate, faults[i][0], faults[i][1]);
        assert_auto_finishes(&plate, faults[i][0], faults[i][1]);
    }
}

/* The driver's module may be loaded only after a service has started. */
Test(emulated_gpu, a_card_that_appears_later_is_used) {
    gpu_plate plate = gpu_plate_make(60, 40, 150);
    lp_context *ctx = context_with("no-card", LP_BACKEND_CUDA, NULL);
    ASSERT_CONTAINS(test_run_fails(ctx, gpu_plate_job("out.lpz"), plate.input).message, "no GPU");
    setenv("LP_EMULATED_GPU", "", 1);
    cr_assert_str_eq(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cuda");
    destroy(ctx);

    ctx = context_with("no-card", LP_BACKEND_AUTO, NULL);
    for (int tries = 0; !*gpu_plate_run(&plate, ctx, "out.lpz").gpu_failure;)
        cr_assert_lt(++tries, 50, "the GPU was never tried");
    setenv("LP_EMULATED_GPU", "", 1);
    for (int tries = 0; !strstr(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cuda");)
        cr_assert_lt(++tries, 50, "the GPU was never used");
    destroy(ctx);
}

Test(emulated_gpu, threads_sleep_while_they_wait) {
    gpu_plate plate = gpu_plate_make(60, 40, 50);
    lp_context *ctx = context_with("", LP_BACKEND_CUDA, NULL);
    gpu_plate_run(&plate, ctx, "out.lpz");
    destroy(ctx);
    cr_assert_eq(emulated_gpu_probe().spins, 0);
}

/* Returns how many launches the node took. Its result must be the CPU's. */
static size_t count_launches(const char *fault, const char *node, const char *input) {
    size_t before = emulated_gpu_probe().launches;
    test_stack results[2];
    for (int gpu = 0; gpu < 2; gpu++) {
        lp_context *ctx = context_with(fault, gpu ? LP_BACKEND_CUDA : LP_BACKEND_CPU, NULL);
        const char *job = test_format("node.a = {from = 'input', %s}\n"
                                      "output = {from = 'a', path = '%s'}",
                                      node, test_path("out.lpz"));
        json_decref(test_run(ctx, job, input));
        results[gpu] = test_stack_load(test_path("out.lpz"));
        destroy(ctx);
    }
    test_assert_same(&results[1], &results[0], node);
    free(results[0].pixels);
    free(results[1].pixels);
    return emulated_gpu_probe().launches - before;
}

Test(emulated_gpu, launches_are_short_under_a_watchdog) {
    test_stack stack = test_stack_random(&(test_dice){1}, 40, 2200, 3);
    const char *input = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    count_launches("watchdog", "op = 'invert'", input);
    cr_assert_leq(emulated_gpu_probe().widest_launch, 4096);
    static const char *const tiled[] = {"op = 'blur', radius = '2px'",
                                        "op = 'blur', radius = '32px'"};
    for (size_t i = 0; i < LP_COUNT(tiled); i++)
        cr_assert_gt(count_launches("watchdog", tiled[i], input),
                     count_launches("", tiled[i], input), "%s", tiled[i]);
}

Test(emulated_gpu, a_switch_turns_skips_into_failures) {
    const char *run = "env -u BXFI_MAP LP_EMULATED_GPU=no-card LP_TEST_NEED_GPU=%s layerpipe-tests "
                      "--filter 'gpu_live/on_the_gpu_alone'";
    cr_assert_eq(test_shell(run, "").status, 0);
    test_result result = test_shell(run, "1");
    cr_assert_eq(result.status, 1);
    ASSERT_CONTAINS(result.err, "finds no GPU");
}

/* A repair that writes nothing has no pass of its own: all its work is in nested runs. */
Test(emulated_gpu, a_fault_in_a_nested_run_is_reported) {
    gpu_plate plate = gpu_plate_make(60, 40, 30);
    lp_context *ctx = context_with("no-card", LP_BACKEND_AUTO, NULL);
    json_t *report = test_run(ctx, "node.mend = {op = 'repair', from = 'input'}", plate.input);
    const char *failure = "";
    cr_assert_eq(json_unpack(report, "{ss}", "gpu_failure", &failure), 0);
    ASSERT_CONTAINS(failure, "finds no GPU");
    json_decref(report);
    destroy(ctx);
}

Test(emulated_gpu, an_error_in_mid_run) {
    gpu_plate plate = gpu_plate_make(60, 40, 150);
    for (uint32_t seed = 1; seed <= test_seeds(12); seed++) {
        test_dice dice = {seed};
        char *fault = test_format("fail-after=%d", seed == 1 ? 1 : test_roll(&dice, 2, 400));
        assert_cuda_fails(&plate, fault, "illegal memory access");
        const char *warning = assert_auto_finishes(&plate, fault, "illegal memory access");
        ASSERT_CONTAINS(warning, "the CPU takes over from the GPU");
    }
}

/* Every layer is a checkerboard, the worst case for runs, and differs from those around it. */
static gpu_plate dithered_plate(uint32_t side, uint32_t layers) {
    test_stack stack = test_stack_new(side, side, layers);
    for (uint32_t layer = 0; layer < layers; layer++)
        for (uint32_t y = 0; y < side; y++)
            for (uint32_t x = y % 2; x < side; x += 2)
                *test_pixel(&stack, x, y, layer) = (uint8_t)(255 - layer);
    return gpu_plate_of(stack);
}

Test(emulated_gpu, batches_shrink_to_fit_a_small_card) {
    gpu_plate plate = dithered_plate(200, 24);
    lp_context *ctx = context_with("memory=6000000", LP_BACKEND_CUDA, NULL);
    cr_assert_str_eq(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cuda");
    cr_assert_leq(emulated_gpu_probe().device_peak, 6000000 / 8 * 7);
    destroy(ctx);
}

Test(emulated_gpu, a_layer_too_large_for_the_card) {
    gpu_plate plate = dithered_plate(500, 24);
    assert_cuda_fails(&plate, "memory=5000000", "that the GPU has free for it");
    assert_auto_finishes(&plate, "memory=5000000", "that the GPU has free for it");
}

/* A lane may yet meet a larger batch than any so far, but nothing is allocated for each layer. */
Test(emulated_gpu, memory_is_kept_from_batch_to_batch) {
#ifdef LP_EXACT_BUFFERS
    cr_skip_test("under AddressSanitizer every array is an allocation of its own");
#endif
    gpu_plate plate = gpu_plate_make(30, 30, 1000);
    lp_context *ctx = context_with("", LP_BACKEND_CUDA, NULL);
    gpu_plate_run(&plate, ctx, "out.lpz");
    cr_assert_leq(emulated_gpu_probe().allocations, 3 * 2 * ctx->params.streams);
    cr_assert_leq(emulated_gpu_probe().pinned_peak, 34 << 20);
    destroy(ctx);
}

Test(emulated_gpu, layers_cross_the_bus_from_pinned_memory_if_any_can_be_had) {
    gpu_plate plate = gpu_plate_make(60, 40, 50);
    static const char *const faults[] = {"", "pinned=8000000", "pinned=300000", "pinned=0"};
    for (size_t i = 0; i < LP_COUNT(faults); i++) {
        lp_context *ctx = context_with(faults[i], LP_BACKEND_CUDA, NULL);
        cr_assert_str_eq(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cuda");
        cr_assert_eq(emulated_gpu_probe().unpinned_bytes > 0, *faults[i] != '\0');
        destroy(ctx);
    }
}

/* Dithering makes a hundred times as many runs of a flat grey. */
Test(emulated_gpu, batches_stay_small_until_their_results_are_known) {
    enum { WIDTH = 640, HEIGHT = 128, LAYERS = 200, FIRST_BATCH = 16 };
    test_stack stack = test_stack_new(WIDTH, HEIGHT, LAYERS);
    memset(stack.pixels, 128, (size_t)WIDTH * HEIGHT * LAYERS);
    const char *input = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA, .threads = 4, .memory = 256 << 20});
    const char *job = test_format("node.a = {op = 'dither', from = 'input'}\n"
                                  "output = {from = 'a', path = '%s'}",
                                  test_path("out.lpz"));
    json_decref(test_run(ctx, job, input));
    cr_assert_leq(emulated_gpu_probe().widest_launch, FIRST_BATCH * HEIGHT);
    lp_context_destroy(ctx);
}

/* Several times as much crosses the bus as the slabs can hold. */
Test(emulated_gpu, slabs_take_turns_under_a_tight_limit) {
    enum { LIMIT = 8 << 20 };
    gpu_plate plate = dithered_plate(40, 250);
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA,
                                          .threads = 2, .streams = 1, .batch = 4, .memory = LIMIT});
    gpu_plate_run(&plate, ctx, "out.lpz");
    cr_assert_eq(emulated_gpu_probe().unpinned_bytes, 0);
    lp_context_destroy(ctx);
}

/* A lane that is refused memory gives back what it does not use, and asks again. CUB would report
 * the refusal as its own failure. */
Test(emulated_gpu, a_refused_allocation_is_forgotten) {
    test_stack stack = test_stack_new(8, 8, 1);
    const char *input = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    lp_context *ctx = context_with("refuse=2", LP_BACKEND_CUDA, NULL);
    for (int lane = 0; lane < 2; lane++)
        json_decref(test_run(ctx, "node.parts = {op = 'components', from = 'input'}", input));
    destroy(ctx);
}

#endif
