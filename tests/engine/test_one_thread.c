/* Work on the caller's thread alone. */
#include <pthread.h>

#include "engine/nested.h"
#include "tests/gpu/support/plate.h"
#include "tests/support/wrapped.h"

TestSuite(one_thread, .timeout = 120);

static lp_context *context_of(lp_backend backend, uint32_t threads) {
    return test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = backend, .threads = threads});
}

/* cxdlpv4 has a checksum over the whole file, which would be deferred with more threads. */
Test(one_thread, no_call_starts_a_thread) {
    test_stack stack = test_stack_random(&(test_dice){3}, 48, 32, 12);
    const char *input = test_stack_save(&stack, "in.cxdlpv4", NULL);
    free(stack.pixels);
    lp_context *ctx = context_of(LP_BACKEND_CPU, 1);
    test_threads_asked_for = 0;
    lp_reader *reader;
    lp_reader_params deferring = {LP_INIT(lp_reader_params), .defer_checksum = true};
    ASSERT_OK(lp_reader_open(ctx, input, &deferring, &reader, &err));
    cr_assert_not_null(reader->check_file_sum);
    char *json, *html;
    ASSERT_OK(lp_check(ctx, reader, &(lp_check_params){LP_INIT(lp_check_params), .html = &html},
                       &json, &err));
    lp_free(json);
    lp_free(html);
    ASSERT_OK(lp_repair(ctx, reader, test_path("mended.cxdlpv4"), NULL, NULL, &err));
    json_decref(test_run(ctx, gpu_plate_job("out.lpz"), input));
    json_decref(test_run(ctx,
                         "node.a = {op = 'flip', from = 'input'}\n"
                         "node.b = {op = 'repair', from = 'a', pictures = true}",
                         input));
    cr_assert_eq(test_threads_asked_for, 0);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

Test(one_thread, a_system_without_threads_gives_the_same_results) {
    gpu_plate plate = gpu_plate_make(60, 40, 70);
    test_refuses_threads = test_auto_starts_gpu = true;
    lp_context *ctx = context_of(LP_BACKEND_AUTO, 4);
    gpu_outcome outcome = gpu_plate_run(&plate, ctx, "out.lpz");
    cr_assert_str_eq(outcome.backend, "cpu");
    ASSERT_CONTAINS(outcome.gpu_failure, "cannot start a thread");
    lp_context_destroy(ctx);
}

typedef struct {
    pthread_t caller;
    bool has_begun;
} long_kernel;

static bool cancel_once_begun(void *user, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    const long_kernel *self = user;
    cr_assert(pthread_equal(self->caller, pthread_self()));
    return !self->has_begun;
}

static lp_status work_until_cancelled(void *user, size_t index, const lp_work *work) {
    (void)index;
    long_kernel *self = user;
    cr_assert(pthread_equal(self->caller, pthread_self()));
    for (self->has_begun = true;;)
        LP_TRY(lp_work_go_on(work));
}

Test(one_thread, progress_can_cancel_within_a_kernel) {
    gpu_plate plate = gpu_plate_make(8, 8, 3);
    lp_context *ctx = context_of(LP_BACKEND_CPU, 1);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, plate.input, NULL, &reader, &err));
    long_kernel self = {pthread_self(), false};
    lp_run_params params = {LP_INIT(lp_run_params), .on_progress = cancel_once_begun,
                            .user = &self};
    lp_spread spread = {work_until_cancelled, &self, .count = 1};
    cr_assert_eq(lp_run_tasks(ctx, reader, &params, lp_build_spread, &spread, NULL, NULL),
                 LP_ERR_CANCELLED);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}
