/* A host that pushes a few layers and waits for their results gets them, as it does from the CPU.
 */
#include <unistd.h>

#include "engine/context.h"
#include "tests/library/support/host.h"
#include "tests/support/wrapped.h"

TestSuite(gpu_live, .timeout = 300);

static void await_layers(const host_record *record, uint32_t count, const char *what) {
    for (double start = lp_now(); record->layers < count; usleep(1000))
        cr_assert_lt(lp_now() - start, 20, "%s: layer %u never came back", what, record->layers);
}

static void push_and_wait(lp_backend backend, uint32_t threads) {
    static const char toml[] = "node.z = {op = 'invert', from = 'input'}\n"
                               "node.back = {op = 'receive', from = 'z'}";
    const char *what = test_format("%u threads", threads);
    test_dice dice = {threads};
    test_stack stack = test_stack_random(&dice, 20, 10, 40);
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA, .threads = threads});
    ctx->params.backend = backend;
    test_auto_starts_gpu = true;
    host_record record = {.received = test_stack_new(20, 10, stack.layers)};
    lp_stream_params about = host_stream_params(&stack);
    lp_run_params run = host_run_params(&record);
    lp_job *job;
    lp_stream *stream;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_stream_open(ctx, job, &about, &run, &stream, &err));
    for (uint32_t layer = 0; layer < stack.layers; layer++) {
        ASSERT_OK(host_push(stream, &stack, layer, &err));
        if (layer % 9 == 0)
            await_layers(&record, layer + 1, what);
    }
    ASSERT_OK(lp_stream_finish(stream, NULL, &err));
    for (uint32_t i = 0; i < 20 * 10 * stack.layers; i++)
        stack.pixels[i] = (uint8_t)~stack.pixels[i];
    test_assert_same(&record.received, &stack, what);
    lp_stream_close(stream);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    free(record.received.pixels);
    free(stack.pixels);
}

Test(gpu_live, on_the_gpu_alone) {
    push_and_wait(LP_BACKEND_CUDA, 1);
    push_and_wait(LP_BACKEND_CUDA, 4);
    push_and_wait(LP_BACKEND_CUDA, 12); /* so many that workers rest for the streams */
}

Test(gpu_live, shared_with_the_cpu) {
    push_and_wait(LP_BACKEND_AUTO, 1);
    push_and_wait(LP_BACKEND_AUTO, 4);
    push_and_wait(LP_BACKEND_AUTO, 12);
}
