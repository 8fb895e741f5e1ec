/* A kernel that ignores its layer runs once for all the layers whose inputs are constant. */
#include <stdlib.h>

#include "engine/nested.h"
#include "engine/run/run.h"
#include "tests/support/support.h"

enum { LAYERS = 60, LIT_EVERY = 5 };

typedef struct {
    bool ignores_layer;
    _Atomic int calls[2];
    uint32_t sums[LAYERS];
} chain;

static chain *chain_of(const lp_work *work) {
    return *(chain *const *)work->args;
}

static lp_status blank_most(const lp_work *work) {
    if (work->layer % LIT_EVERY)
        return lp_work_give_black(work);
    *work->forward = 0;
    return LP_OK;
}

static lp_status first_grey(const lp_work *work) {
    chain_of(work)->calls[0]++;
    const uint32_t grey = lp_run_grey(*lp_layer_row(lp_work_layer(work, 0), 0));
    return lp_buffer_append(work->out, &grey, sizeof grey, work->err);
}

/* Above the last layer, the second input is missing. */
static lp_status add_to_next(const lp_work *work) {
    chain_of(work)->calls[1]++;
    const uint32_t *own = work->in[0].data, *next = work->in[1].data;
    const uint32_t sum = *own + (work->in[1].size ? *next : 1000);
    return lp_buffer_append(work->out, &sum, sizeof sum, work->err);
}

static lp_status keep_sum(const lp_work *work) {
    chain_of(work)->sums[work->layer] = *(const uint32_t *)work->in[0].data;
    return LP_OK;
}

static lp_status build_chain(const lp_build *build, void *user) {
    static const lp_kernel blank = {.name = "blank", .cpu = blank_most};
    static const lp_kernel keep = {.name = "keep", .cpu = keep_sum, .ordered = true};
    static const lp_kernel grey = {.name = "grey", .cpu = first_grey, .ignores_layer = true};
    static const lp_kernel adds[] = {{.name = "add", .cpu = add_to_next},
                                     {.name = "add", .cpu = add_to_next, .ignores_layer = true}};
    const lp_bytes args = {&user, sizeof user};
    lp_ref layer, greys, sums, kept;
    LP_TRY(lp_build_task(
        build, &(lp_task_def){&blank, LP_GREY, args, build->from, .input_count = 1}, &layer));
    LP_TRY(lp_build_task(build, &(lp_task_def){&grey, LP_DATA, args, &layer, .input_count = 1},
                         &greys));
    const lp_ref both[] = {greys, {.task = greys.task, .offset = 1}};
    const lp_kernel *add = &adds[((const chain *)user)->ignores_layer];
    LP_TRY(lp_build_task(build, &(lp_task_def){add, LP_DATA, args, both, .input_count = 2}, &sums));
    LP_TRY(lp_build_task(build, &(lp_task_def){&keep, LP_NOTHING, args, &sums, .input_count = 1},
                         &kept));
    return lp_build_report(build, kept);
}

static uint32_t grey_of(uint32_t layer) {
    return layer == LAYERS ? 1000 : layer % LIT_EVERY ? 0 : layer + 1;
}

static void run_chain(chain *self, uint32_t threads) {
    test_stack stack = test_stack_new(8, 8, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        *test_pixel(&stack, 0, 0, layer) = (uint8_t)(layer + 1);
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .threads = threads});
    lp_reader *input;
    ASSERT_OK(lp_reader_open(ctx, test_stack_save(&stack, "in.lpz", NULL), NULL, &input, &err));
    const lp_run_params params = {LP_INIT(lp_run_params)};
    ASSERT_OK(lp_run_tasks(ctx, input, &params, build_chain, self, NULL, &err));
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        cr_assert_eq(self->sums[layer], grey_of(layer) + grey_of(layer + 1), "layer %u", layer);
    lp_reader_close(input);
    cr_assert_eq(lp_pool_used(ctx->pool), 0);
    lp_context_destroy(ctx);
    free(stack.pixels);
}

Test(constants, results_of_black_layers_are_made_once_and_are_constant_too) {
    chain self = {.ignores_layer = true};
    run_chain(&self, 1);
    cr_assert_eq(self.calls[0], LAYERS / LIT_EVERY + 1);
    cr_assert_eq(self.calls[1], 2 * LAYERS / LIT_EVERY + 1);
}

Test(constants, other_kernels_run_on_every_layer) {
    chain self = {0};
    run_chain(&self, 1);
    cr_assert_eq(self.calls[1], LAYERS);
}

Test(constants, each_thread_makes_such_a_result_at_most_once) {
    enum { THREADS = 8 };
    chain self = {.ignores_layer = true};
    run_chain(&self, THREADS);
    cr_assert_leq(self.calls[0], LAYERS / LIT_EVERY + THREADS);
}
