/* Contexts side by side, and cancellation at random moments. ThreadSanitizer runs these too. */
#include "tests/library/support/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/os/names.h"

TestSuite(threads, .timeout = 300);
TestSuite(gpu_threads, .timeout = 600);

static const char toml[] = "node.z = {op = 'subtract', from = ['input', 'input[-1]']}\n"
                           "node.parts = {op = 'components', from = 'z'}\n"
                           "node.back = {op = 'receive', from = 'z'}\n"
                           "node.problems = {op = 'check', from = 'input', only = 'island,trap'}\n";

typedef struct {
    lp_context *ctx;
    const test_stack *stack;
    host_record record;
    lp_error err;
} host;

static void *run_host(void *argument) {
    host *self = argument;
    lp_run_params run = host_run_params(&self->record);
    host_stream(self->ctx, toml, self->stack, &run, NULL, &self->err);
    return NULL;
}

/* Four jobs at once, two to a context, against one on its own. */
static void run_side_by_side(lp_backend backend) {
    enum { HOSTS = 5 };
    test_dice dice = {7};
    test_stack stack = test_stack_random(&dice, 33, 17, 40);
    lp_context_params params = {LP_INIT(lp_context_params), .backend = backend, .threads = 3};
    lp_context *contexts[] = {test_context(&params), test_context(&params)};
    host hosts[HOSTS];
    pthread_t threads[HOSTS];
    for (int i = 0; i < HOSTS; i++)
        hosts[i] = (host){contexts[i % 2], &stack, .record.received = test_stack_new(33, 17, 40)};
    run_host(&hosts[0]);
    for (int i = 1; i < HOSTS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, run_host, &hosts[i]), 0);
    for (int i = 1; i < HOSTS; i++) {
        pthread_join(threads[i], NULL);
        cr_assert_eq(hosts[i].err.status, LP_OK, "%s", hosts[i].err.message);
        test_assert_same(&hosts[i].record.received, &hosts[0].record.received, "side by side");
        cr_assert(hosts[i].record.findings == hosts[0].record.findings && hosts[0].record.findings);
    }
    for (int i = 0; i < HOSTS; i++)
        free(hosts[i].record.received.pixels);
    lp_context_destroy(contexts[0]);
    lp_context_destroy(contexts[1]);
    free(stack.pixels);
}

Test(threads, contexts_and_jobs_side_by_side) {
    run_side_by_side(LP_BACKEND_CPU);
}

Test(gpu_threads, contexts_and_jobs_side_by_side) {
    run_side_by_side(LP_BACKEND_CUDA);
}

typedef struct {
    lp_stream *stream;
    useconds_t delay;
} canceller;

static void *cancel_later(void *argument) {
    const canceller *self = argument;
    usleep(self->delay);
    lp_stream_cancel(self->stream);
    return NULL;
}

/* Either the job finishes and its output is there, or it is cancelled and nothing is. */
static void cancel_at_random(lp_backend backend, uint32_t seeds) {
    test_dice dice = {11};
    test_stack stack = test_stack_random(&dice, 33, 17, 40);
    lp_context *ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = backend, .threads = 3});
    const char *text =
        test_format("%soutput = {from = 'z', path = '%s'}", toml, test_path("out/a.lpz"));
    lp_job *job;
    ASSERT_OK(lp_job_parse(text, strlen(text), &job, &err));
    lp_stream_params about = host_stream_params(&stack);
    for (uint32_t seed = 0; seed < seeds; seed++) {
        canceller other = {.delay = (useconds_t)test_roll(&dice, 0, 1 << test_roll(&dice, 6, 14))};
        pthread_t thread;
        ASSERT_OK(lp_stream_open(ctx, job, &about, NULL, &other.stream, &err));
        cr_assert_eq(pthread_create(&thread, NULL, cancel_later, &other), 0);
        lp_status status = LP_OK;
        for (uint32_t layer = 0; status == LP_OK && layer < stack.layers; layer++)
            status = host_push(other.stream, &stack, layer, NULL);
        if (status == LP_OK)
            status = lp_stream_finish(other.stream, NULL, NULL);
        pthread_join(thread, NULL);
        lp_stream_close(other.stream);
        cr_assert(status == LP_OK || status == LP_ERR_CANCELLED, "round %u: status %d", seed,
                  status);
        cr_assert_eq(unlink(test_path("out/a.lpz")) == 0, status == LP_OK, "round %u", seed);
        cr_assert(access(test_path("out"), F_OK) != 0 || rmdir(test_path("out")) == 0, "round %u",
                  seed);
    }
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    free(stack.pixels);
}

Test(threads, cancellation_at_random_moments) {
    cancel_at_random(LP_BACKEND_CPU, test_seeds(60));
}

Test(gpu_threads, cancellation_at_random_moments) {
    cancel_at_random(LP_BACKEND_CUDA, test_seeds(15));
}

/* Each job folds the names of its outputs, through a locale that all threads share. */
static void *fold_names(void *is_right) {
    char folded[64];
    for (int i = 0; i < 2000; i++)
        *(bool *)is_right &=
            lp_name_fold("\u00C4rm.CTB", folded, sizeof folded) && !strcmp(folded, "\u00E4rm.ctb");
    return NULL;
}

Test(threads, names_are_folded_on_several_at_once) {
    pthread_t threads[4];
    bool is_right[] = {true, true, true, true};
    for (size_t i = 0; i < LP_COUNT(threads); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, fold_names, &is_right[i]), 0);
    for (size_t i = 0; i < LP_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        cr_assert(is_right[i]);
    }
}
