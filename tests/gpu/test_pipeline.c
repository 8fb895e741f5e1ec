/* Whole jobs on the GPU, with many streams, contexts and layers. */
#include <dlfcn.h>
#include <pthread.h>

#include "tests/gpu/support/plate.h"
#include "tests/support/wrapped.h"

Test(gpu_pipeline, any_streams_and_batches_give_the_same_results) {
    gpu_plate plate = gpu_plate_make(150, 90, 70);
    static const uint32_t settings[][2] = {{1, 1}, {1, 256}, {2, 3}, {3, 16}, {16, 2}};
    for (size_t i = 0; i < LP_COUNT(settings); i++) {
        lp_context *ctx = test_context(
            &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA,
                                 .threads = 3, .streams = settings[i][0], .batch = settings[i][1]});
        for (int again = 0; again < 2; again++)
            cr_assert_str_eq(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cuda");
        lp_context_destroy(ctx);
    }
}

/* Which steps the GPU gets depends on timing, so there may be none in one run. */
Test(gpu_pipeline, auto_hands_a_job_over_to_the_gpu) {
    gpu_plate plate = gpu_plate_make(150, 90, 400);
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA, .threads = 2, .batch = 4});
    ctx->params.backend = LP_BACKEND_AUTO;
    test_auto_starts_gpu = true;
    for (int tries = 0; strcmp(gpu_plate_run(&plate, ctx, "out.lpz").backend, "cpu+cuda") != 0;)
        cr_assert_lt(++tries, 20, "the GPU never had a share");
    lp_context_destroy(ctx);
}

typedef struct {
    lp_context *ctx;
    lp_job *job;
    const char *input;
    lp_error err;
    pthread_t thread;
} runner;

static void *run_thrice(void *argument) {
    runner *self = argument;
    lp_reader *reader;
    lp_status status = lp_reader_open(self->ctx, self->input, NULL, &reader, &self->err);
    for (int i = 0; i < 3 && status == LP_OK; i++)
        status = lp_run_job(self->ctx, self->job, reader, NULL, NULL, &self->err);
    lp_reader_close(reader);
    return NULL;
}

/* Two threads share a context, and a third has its own. */
Test(gpu_pipeline, contexts_and_runs_work_side_by_side) {
    gpu_plate plate = gpu_plate_make(150, 90, 40);
    lp_context_params params = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA,
                                .threads = 2};
    lp_context *contexts[] = {test_context(&params), test_context(&params)};
    runner runners[3];
    for (int i = 0; i < 3; i++) {
        const char *toml = gpu_plate_job(test_format("%d.lpz", i));
        runners[i] = (runner){contexts[i % 2], .input = plate.input};
        ASSERT_OK(lp_job_parse(toml, strlen(toml), &runners[i].job, &err));
        cr_assert_eq(pthread_create(&runners[i].thread, NULL, run_thrice, &runners[i]), 0);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(runners[i].thread, NULL);
        cr_assert_eq(runners[i].err.status, LP_OK, "%s", runners[i].err.message);
        gpu_plate_assert_output(&plate, test_format("%d.lpz", i));
        lp_job_destroy(runners[i].job);
    }
    lp_context_destroy(contexts[0]);
    gpu_plate_run(&plate, contexts[1], "after.lpz");
    lp_context_destroy(contexts[1]);
}

/* The host program here uses the driver directly, with a context and memory of its own. */
Test(gpu_pipeline, a_host_programs_cuda_context_stays_current) {
#ifdef LP_CUDA_EMULATED
    cr_skip_test("the emulation has no driver for a host program to use");
#endif
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *own = NULL, *current = NULL;
    if (!driver)
        test_without_gpu("no NVIDIA driver is installed");
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
    int (*get_current)(void **) = dlsym(driver, "cuCtxGetCurrent");
    int (*allocate)(uint64_t *, size_t) = dlsym(driver, "cuMemAlloc_v2");
    int (*release)(uint64_t) = dlsym(driver, "cuMemFree_v2");
    if (start(0) != 0)
        test_without_gpu("the NVIDIA driver does not start");
    uint64_t memory;
    cr_assert_eq(create(&own, 0, 0), 0);
    cr_assert_eq(allocate(&memory, 1024), 0);

    gpu_plate plate = gpu_plate_make(40, 30, 20);
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA});
    gpu_plate_run(&plate, ctx, "out.lpz");
    lp_context_destroy(ctx);
    cr_assert_eq(get_current(&current), 0);
    cr_assert_eq(current, own);
    cr_assert_eq(release(memory), 0);
}

Test(gpu_pipeline, starts_with_no_card_to_be_seen) {
    gpu_plate plate = gpu_plate_make(20, 20, 3);
    const char *run =
        test_format("CUDA_VISIBLE_DEVICES=-1 LP_EMULATED_GPU=no-card layerpipe run '%s' '%s'",
                    test_write_text("job.toml", gpu_plate_job("out.lpz")), plate.input);
    test_result result = test_shell("%s --backend cuda", run);
    cr_assert_eq(result.status, 3);
    cr_assert(strstr(result.err, "NVIDIA driver") || strstr(result.err, "no CUDA back end"), "%s",
              result.err);
    cr_assert_eq(test_shell("%s", run).status, 0);
    gpu_plate_assert_output(&plate, "out.lpz");
}
