/* The scheduler under pressure: layers that are large against the memory limit, and whose size
 * jumps, so that batches and the window keep shrinking and growing. */
#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

#include "engine/context.h"
#include "tests/library/support/host.h"
#include "tests/support/wrapped.h"

TestSuite(gpu_pressure, .timeout = 600);

enum { WIDTH = 48, HEIGHT = 24, PLENTY = 64 << 20 };

static const char *const graphs[] = {
    "node.z = {op = 'absdiff', from = ['input[-1]', 'input[+2]']}\n",
    /* The results outweigh the sources. */
    "node.a = {op = 'tile'}\n"
    "node.z = {op = 'max', from = ['input', 'a'], layers = '10..70'}\n",
    /* Batches recompute what lies below them. */
    "node.a = {op = 'flip', from = 'input', axis = 'x'}\n"
    "node.z = {op = 'z-mean', from = 'a', below = 5, above = 1}\n",
    "node.z = {op = 'keep-regions', from = 'input', min_pixels = 3}\n"
    "node.sums = {op = 'measure', from = 'z'}\n",
};

/* The CPU keeps forty small results for this, and the GPU forty large sources as well. */
static const char deep_graph[] = "node.a = {op = 'threshold', from = 'input', at = 255}\n"
                                 "node.b = {op = 'flip', from = 'a'}\n"
                                 "node.z = {op = 'absdiff', from = ['b', 'b[-40]']}\n";

/* Stretches of black, of a few lines and of noise: each about five times as large as the last. */
static test_stack uneven_stack(test_dice *dice) {
    test_stack stack = test_stack_new(WIDTH, HEIGHT, test_roll(dice, 80, 160));
    static const uint32_t busy_rows[] = {0, HEIGHT / 6, HEIGHT};
    for (uint32_t layer = 0, rows = 0; layer < stack.layers; layer++) {
        rows = test_roll(dice, 0, 7) ? rows : busy_rows[test_roll(dice, 0, 2)];
        for (uint32_t i = 0; i < rows * WIDTH; i++)
            test_pixel(&stack, 0, 0, layer)[i] = (uint8_t)test_roll(dice, 0, 255);
    }
    return stack;
}

/* One run of a job. It asserts nothing, so that any thread may make it. */
typedef struct {
    lp_context *ctx;
    const char *toml, *input; /* with no input, the stack is pushed */
    const test_stack *stack;
    uint32_t cancel_at; /* a layer; 0: never */
    host_record record;
    lp_status status;
    lp_error err;
    bool used_gpu;
} trial;

static bool goes_on(void *user, uint64_t done, uint64_t total) {
    (void)total;
    const trial *self = (const trial *)((char *)user - offsetof(trial, record));
    return !self->cancel_at || done < self->cancel_at;
}

/* The CPU would otherwise finish before the GPU had joined. */
static void receive_slowly(void *user, const char *node, uint32_t layer, const lp_image *image) {
    if (layer < 3)
        usleep(1000);
    host_run_params(user).on_layer(user, node, layer, image);
}

static lp_status run_on_file(trial *self, const lp_run_params *run, char **report) {
    lp_job *job;
    lp_reader *reader = NULL;
    lp_status status = lp_job_parse(self->toml, strlen(self->toml), &job, &self->err);
    if (status == LP_OK)
        status = lp_reader_open(self->ctx, self->input, NULL, &reader, &self->err);
    if (status == LP_OK)
        status = lp_run_job(self->ctx, job, reader, run, report, &self->err);
    lp_reader_close(reader);
    lp_job_destroy(job);
    return status;
}

static void *run_trial(void *argument) {
    trial *self = argument;
    self->record = (host_record){.received = self->record.received};
    lp_run_params run = host_run_params(&self->record);
    run.on_progress = goes_on;
    if (self->ctx->params.backend == LP_BACKEND_AUTO)
        run.on_layer = receive_slowly;
    char *report = NULL;
    self->status = self->input
                       ? run_on_file(self, &run, &report)
                       : host_stream(self->ctx, self->toml, self->stack, &run, &report, &self->err);
    self->used_gpu = report && strstr(report, "cuda\"");
    lp_free(report);
    return NULL;
}

/* The least memory in which one thread of the CPU does the job. Leaves the result in the record. */
static uint64_t least_memory(trial *self) {
    for (uint64_t memory = 8 << 10;; memory += memory / 4) {
        self->ctx = test_context(&(lp_context_params){
            LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 1, .memory = memory});
        run_trial(self);
        lp_context_destroy(self->ctx);
        if (self->status == LP_OK)
            return memory;
        cr_assert_lt(memory, PLENTY, "%s", self->err.message);
    }
}

static trial trial_like(const trial *model, lp_context *ctx) {
    trial fresh = {.ctx = ctx, .toml = model->toml, .input = model->input, .stack = model->stack};
    fresh.record.received = test_stack_new(WIDTH, HEIGHT, model->stack->layers);
    return fresh;
}

static void judge(trial *self, const trial *model, const char *what) {
    cr_assert_eq(self->status, self->cancel_at ? LP_ERR_CANCELLED : LP_OK, "%s\n%s",
                 self->err.message, what);
    cr_assert(!self->record.out_of_order, "%s", what);
    if (!self->cancel_at)
        test_assert_same(&self->record.received, &model->record.received, what);
    free(self->record.received.pixels);
}

/* A real GPU takes no notice. */
static void stage_fault(test_dice *dice) {
    const char *faults[] = {"", "", "", "no-card",
                            test_format("fail-after=%d", test_roll(dice, 1, 300))};
    setenv("LP_EMULATED_GPU", faults[test_roll(dice, 0, LP_COUNT(faults) - 1)], 1);
}

/* Two runs in turn or side by side, of which the first may be cancelled and the second pushed.
 * Returns whether the GPU had a share in either. */
static bool press(uint32_t seed, lp_backend backend, const char *graph) {
    test_dice dice = {seed};
    test_stack stack = uneven_stack(&dice);
    trial model = {.toml = test_format("%snode.back = {op = 'receive', from = 'z'}", graph),
                   .input = test_stack_save(&stack, "in.lpz", NULL),
                   .stack = &stack,
                   .record.received = test_stack_new(WIDTH, HEIGHT, stack.layers)};
    bool together = !test_roll(&dice, 0, 2), pushed = !test_roll(&dice, 0, 2);
    /* The oldest step is left half of the memory, or a quarter, and may have to share that. */
    uint64_t enough = least_memory(&model) * (backend == LP_BACKEND_CUDA ? 4 : 2);
    enough *= together || pushed ? 2 : 1;
    lp_context_params params = {LP_INIT(lp_context_params), .backend = backend};
    params.memory = enough << (test_roll(&dice, 0, 1) ? 0 : test_roll(&dice, 1, 6));
    params.threads = test_roll(&dice, 1, 5);
    params.streams = test_roll(&dice, 1, 3);
    params.batch = test_roll(&dice, 1, 16);
    const char *what = test_format("seed %u: %u threads, %" PRIu64 " bytes%s%s\n%s", seed,
                                   params.threads, params.memory, together ? ", together" : "",
                                   pushed ? ", pushed" : "", model.toml);

    if (backend == LP_BACKEND_AUTO)
        stage_fault(&dice);
    lp_context *ctx = test_context(&params);
    test_auto_starts_gpu = true;
    trial first = trial_like(&model, ctx), second = trial_like(&model, ctx);
    first.cancel_at = test_roll(&dice, 0, 3) ? 0 : test_roll(&dice, 1, 40);
    second.input = pushed ? NULL : second.input;
    pthread_t thread;
    cr_assert_eq(pthread_create(&thread, NULL, run_trial, &first), 0);
    if (together)
        run_trial(&second);
    pthread_join(thread, NULL);
    if (!together)
        run_trial(&second);
    judge(&first, &model, what);
    judge(&second, &model, what);
    cr_assert_eq(lp_pool_used(ctx->pool), 0, "%s", what);
    lp_context_destroy(ctx);
    free(model.record.received.pixels);
    free(stack.pixels);
    return first.used_gpu || second.used_gpu;
}

/* CUDA takes a while to start for each context, unless another holds it open. */
static void press_often(lp_backend backend, uint32_t seeds, const char *only) {
    lp_context *warm =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA});
    bool used_gpu = false;
    for (uint32_t seed = 1; seed <= seeds || !used_gpu; seed++) {
        cr_assert_lt(seed, seeds + 200, "the GPU never had a share");
        used_gpu |= press(seed, backend, only ? only : graphs[seed % LP_COUNT(graphs)]);
    }
    lp_context_destroy(warm);
}

Test(gpu_pressure, on_the_gpu_alone) {
    press_often(LP_BACKEND_CUDA, test_seeds(40), NULL);
}

Test(gpu_pressure, shared_with_the_cpu) {
    press_often(LP_BACKEND_AUTO, test_seeds(40), NULL);
}

Test(gpu_pressure, auto_fits_wherever_the_cpu_does) {
    press_often(LP_BACKEND_AUTO, test_seeds(25), deep_graph);
}
