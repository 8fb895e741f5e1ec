/* Runs that compute only what depends on the layers that have changed. */
#include <libdeflate.h>

#include "engine/io/virtual.h"
#include "engine/nested.h"
#include "tests/support/support.h"

enum { LAYERS = 40, ROUNDS = 5, BELOW = 2, ABOVE = 2 };

/* What one run was given, and what it cost. */
typedef struct {
    size_t value_bytes;
    uint32_t seen[LAYERS];
    _Atomic uint32_t computed;
    uint32_t seen_count;
} tally;

static uint32_t crc_of_inputs(const lp_work *work) {
    uint32_t crc = 0;
    for (uint32_t i = 0; i < work->in_count; i++)
        crc = work->in[i].size ? libdeflate_crc32(crc, work->in[i].data, work->in[i].size) : ~crc;
    return crc;
}

static lp_status pass_on(const lp_work *work) {
    *work->forward = 0;
    return LP_OK;
}

static lp_status digest(const lp_work *work) {
    tally *run = *(tally *const *)work->args;
    uint32_t crc = crc_of_inputs(work) + work->layer;
    run->computed++;
    while (work->out->size < run->value_bytes + crc % 9)
        LP_TRY(lp_buffer_append(work->out, &crc, 3, work->err));
    return LP_OK;
}

static lp_status see(const lp_work *work) {
    tally *run = *(tally *const *)work->args;
    cr_assert_eq(work->layer, run->seen_count++);
    run->seen[work->layer] = crc_of_inputs(work);
    return LP_OK;
}

static lp_status sum_inputs(const lp_work *work) {
    const uint32_t crc = crc_of_inputs(work);
    return lp_buffer_append(work->out, &crc, sizeof crc, work->err);
}

/* A result that serves all layers. The empty one of a layer that is not wanted must not. */
static lp_status build_constant(const lp_build *build, lp_ref *out) {
    static const lp_kernel blank = {.name = "blank", .cpu = lp_work_give_black};
    static const lp_kernel sum = {.name = "sum", .cpu = sum_inputs, .ignores_layer = true};
    lp_ref black;
    LP_TRY(lp_build_task(
        build, &(lp_task_def){&blank, LP_MASK, .inputs = build->from, .input_count = 1}, &black));
    return lp_build_task(build, &(lp_task_def){&sum, LP_DATA, .inputs = &black, .input_count = 1},
                         out);
}

static lp_status build_tasks(const lp_build *build, void *run) {
    static const lp_kernel pass_kernel = {.name = "pass", .cpu = pass_on};
    static const lp_kernel digest_kernel = {.name = "digest", .cpu = digest},
                           see_kernel = {.name = "see", .cpu = see, .ordered = true};
    const uint32_t input = build->from[0].task;
    lp_ref next = {input, .offset = 1}, above, value, last;
    LP_TRY(lp_build_task(
        build, &(lp_task_def){&pass_kernel, LP_GREY, .inputs = &next, .input_count = 1}, &above));
    lp_ref window[] = {
        {input, .offset = -BELOW}, {.task = input}, {above.task, .offset = ABOVE - 1}};
    LP_TRY(lp_build_task(
        build,
        &(lp_task_def){&digest_kernel, LP_DATA, {&run, sizeof run}, window, .input_count = 3},
        &value));
    lp_ref values[] = {{value.task, .offset = -1}, value, {value.task, .offset = 1}, {0}};
    LP_TRY(build_constant(build, &values[3]));
    LP_TRY(lp_build_task(
        build,
        &(lp_task_def){&see_kernel, LP_NOTHING, {&run, sizeof run}, values, .input_count = 4},
        &last));
    return lp_build_report(build, last);
}

/* A stack in which each layer is either its source's or black. */
typedef struct {
    lp_virtual layers;
    bool is_black[LAYERS];
    test_dice dice;
    size_t value_bytes;
    bool has_room; /* for a record of every layer */
} series;

static lp_status decode(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                        lp_buffer *layer, lp_error *err) {
    bool is_black = ((const series *)layers)->is_black[index];
    return lp_virtual_read(layers, is_black ? (lp_origin){0} : layers->origins[index], scratch,
                           layer, err);
}

static uint32_t count_reached(const bool *changed) {
    uint32_t count = 0;
    for (int i = 0; i < LAYERS; i++)
        count += changed[LP_MAX(i - BELOW, 0)] || changed[i] ||
                 (i + ABOVE < LAYERS && changed[i + ABOVE]);
    return count;
}

static lp_status run_series(const lp_work *work) {
    series *self = *(series *const *)work->args;
    lp_nested *earlier = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        bool changed[LAYERS] = {0};
        for (uint32_t left = test_roll(&self->dice, 0, 3); left--;)
            changed[test_roll(&self->dice, 0, LAYERS - 1)] = true;
        for (int i = 0; i < LAYERS; i++)
            self->is_black[i] ^= changed[i];
        tally whole = {.value_bytes = self->value_bytes},
              partial = {.value_bytes = self->value_bytes};
        lp_nested *plain, *again;
        LP_TRY(lp_nested_run(work, &self->layers.reader, build_tasks, &whole, &plain));
        lp_nested_release(plain);
        LP_TRY(lp_nested_rerun(work, &self->layers.reader, build_tasks, &partial,
                               &(lp_rerun){earlier, changed}, &again));
        cr_assert_arr_eq(partial.seen, whole.seen, sizeof whole.seen, "values of %zu bytes",
                         self->value_bytes);
        if (earlier && self->has_room)
            cr_assert_eq(partial.computed, count_reached(changed));
        else
            cr_assert_gt(partial.computed, LAYERS / 2);
        lp_nested_release(earlier);
        earlier = again;
    }
    lp_nested_release(earlier);
    return LP_OK;
}

static lp_status build_series(const lp_build *build, void *self) {
    static const lp_kernel kernel = {.name = "series", .ordered = true, .finish = run_series};
    lp_ref task;
    LP_TRY(lp_build_task(build, &(lp_task_def){&kernel, .args = {&self, sizeof self}}, &task));
    return lp_build_report(build, task);
}

static void try_series(uint64_t seed, size_t value_bytes, bool has_room) {
    test_stack stack = test_stack_random(&(test_dice){seed}, 60, 40, LAYERS);
    const char *path = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .threads = 1 + seed % 3, .memory = 16 << 20});
    lp_reader *input;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &input, &err));
    series self = {.dice = {seed}, .value_bytes = value_bytes, .has_room = has_room};
    ASSERT_OK(lp_virtual_open(&self.layers, input, LAYERS, decode, &err));
    for (uint32_t i = 0; i < LAYERS; i++)
        lp_virtual_add(&self.layers, (lp_origin){input, i}, input->stack.layers[i]);
    ASSERT_OK(lp_run_tasks(ctx, input, NULL, build_series, &self, NULL, &err));
    lp_virtual_close(&self.layers);
    lp_reader_close(input);
    lp_context_destroy(ctx);
}

Test(replay_random, a_rerun_sees_the_same_and_computes_only_what_the_changes_reach) {
    for (uint64_t seed = 1; seed <= test_seeds(40); seed++)
        try_series(seed, seed % 20, true);
}

Test(replay_random, a_record_that_outgrows_its_memory_ends_early_and_changes_nothing) {
    for (uint64_t seed = 1; seed <= test_seeds(3); seed++)
        try_series(seed, 100000, false);
}
