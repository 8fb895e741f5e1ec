/* Runs within runs. */
#include <unistd.h>

#include "engine/nested.h"
#include "engine/run/run.h"
#include "tests/support/support.h"

enum { LAYERS = 6, NAP_MICROSECONDS = 2000 };

/* Each level nests the next, and the innermost spreads some naps. */
typedef struct {
    const lp_reader *input;
    int levels_left;
    _Atomic int naps;
    lp_usage outermost;
    uint64_t done;
} nesting;

static lp_status nap(void *user, size_t index, const lp_work *work) {
    (void)index, (void)work;
    usleep(NAP_MICROSECONDS);
    ((nesting *)user)->naps++;
    return LP_OK;
}

static lp_status build_level(const lp_build *build, void *user);

static lp_status finish_level(const lp_work *work) {
    nesting *self = *(nesting *const *)work->args;
    if (self->levels_left-- == 0)
        return lp_spread_run(work, self->input, (lp_spread){nap, self, .count = LAYERS});
    lp_nested *run;
    lp_status status = lp_nested_run(work, self->input, build_level, self, &run);
    lp_nested_release(run);
    self->outermost = work->run->usage;
    return status;
}

static lp_status see_layer(const lp_work *work) {
    (void)work;
    return LP_OK;
}

static lp_status build_level(const lp_build *build, void *user) {
    static const lp_kernel kernel = {
        .name = "level", .ordered = true, .cpu = see_layer, .finish = finish_level};
    lp_task_def def = {&kernel, LP_NOTHING, {&user, sizeof user}, build->from, .input_count = 1};
    lp_ref level;
    LP_TRY(lp_build_task(build, &def, &level));
    return lp_build_report(build, level);
}

static bool never_goes_back(void *user, uint64_t done, uint64_t total) {
    nesting *self = user;
    cr_assert(done >= self->done && done <= total);
    self->done = done;
    return true;
}

static const char *random_file(void) {
    test_stack stack = test_stack_random(&(test_dice){1}, 300, 200, LAYERS);
    const char *path = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    return path;
}

Test(nested, runs_nest_to_any_depth_and_their_time_reaches_the_outermost) {
    lp_context *ctx = test_context(NULL);
    lp_reader *input;
    ASSERT_OK(lp_reader_open(ctx, random_file(), NULL, &input, &err));
    nesting self = {.input = input, .levels_left = 3};
    lp_run_params params = {LP_INIT(lp_run_params), .on_progress = never_goes_back, .user = &self};
    ASSERT_OK(lp_run_tasks(ctx, input, &params, build_level, &self, NULL, &err));
    cr_assert_eq(self.naps, LAYERS);
    cr_assert_geq(self.outermost.compute, 1e-6 * LAYERS * NAP_MICROSECONDS);
    cr_assert_eq(self.outermost.read, 0, "the outermost run times the reading of its own input");
    lp_reader_close(input);
    lp_context_destroy(ctx);
}

/* A repair that writes nothing has no pass of its own. */
Test(nested, a_repairs_report_has_the_timings_of_its_rounds) {
    lp_context *ctx = test_context(NULL);
    json_t *report = test_run(ctx, "node.mend = {op = 'repair', from = 'input'}", random_file());
    double compute = 0;
    cr_assert_eq(json_unpack(report, "{s{sF}}", "timings", "compute", &compute), 0);
    cr_assert_gt(compute, 0);
    json_decref(report);
    lp_context_destroy(ctx);
}
