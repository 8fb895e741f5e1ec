/* What the planner drops, shares, fuses and holds, as --dry-run shows it. */
#include "tests/support/support.h"

#include <stdlib.h>

#include "engine/run/run.h"

static char *black_stack(uint32_t side, uint32_t layers) {
    test_stack stack = test_stack_new(side, side, layers);
    char *path = test_stack_save(&stack, "in.lpz", NULL);
    free(stack.pixels);
    return path;
}

/* A pass's tasks as "node:first..last/window", leaving out the job's own reading and writing. */
static const char *pass_of(const char *nodes, size_t pass) {
    const char *toml =
        test_format("%s\noutput = {from = 'z', path = '%s'}", nodes, test_path("o.lpz"));
    lp_context *ctx = test_context(NULL);
    lp_job *job;
    lp_reader *reader;
    json_t *report, *task;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_reader_open(ctx, black_stack(8, 20), NULL, &reader, &err));
    lp_run_params params = {LP_INIT(lp_run_params), .dry_run = true};
    ASSERT_OK(lp_run_job_json(ctx, job, reader, &params, &report, &err));
    const char *text = "", *node;
    int first, last, window;
    size_t index;
    json_t *passes = json_object_get(json_object_get(report, "plan"), "passes");
    json_array_foreach(json_array_get(passes, pass), index, task) {
        if (json_unpack(task, "{ss s[ii] si}", "node", &node, "layers", &first, &last, "window",
                        &window) == 0)
            text =
                test_format("%s%s%s:%d..%d/%d", text, *text ? " " : "", node, first, last, window);
    }
    json_decref(report);
    lp_reader_close(reader);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    return text;
}

static const char *plan_of(const char *nodes) {
    return pass_of(nodes, 0);
}

Test(plans, dead_nodes_are_dropped) {
    cr_assert_str_eq(plan_of("node.dead = {op = 'threshold', from = 'input', at = 9}\n"
                             "node.z = {op = 'invert', from = 'input'}"),
                     "z:0..19/1");
}

Test(plans, equal_nodes_are_shared_and_windows_follow_offsets) {
    cr_assert_str_eq(plan_of("node.a = {op = 'threshold', from = 'input', at = 9}\n"
                             "node.b = {op = 'threshold', from = 'input', at = 9}\n"
                             "node.z = {op = 'max', from = ['a[-1]', 'b[+2]']}"),
                     "a:0..19/4 z:0..19/1");
}

Test(plans, a_chain_of_pixel_nodes_is_one_task) {
    cr_assert_str_eq(plan_of("node.a = {op = 'add', from = ['input', 3]}\n"
                             "node.b = {op = 'invert', from = 'a'}\n"
                             "node.z = {op = 'subtract', from = ['b', 'input']}"),
                     "z:0..19/1");
}

Test(plans, a_node_runs_only_on_its_layers) {
    cr_assert_str_eq(plan_of("node.z = {op = 'invert', from = 'input', layers = '3..5'}"),
                     "z:3..5/1 z:0..19/1");
}

/* A repair keeps its source, and then reads and paints that. */
Test(plans, what_a_repair_reads_is_made_only_once) {
    const char *nodes = "node.a = {op = 'invert', from = 'input'}\n"
                        "node.b = {op = 'repair', from = 'a'}\n"
                        "node.z = {op = 'repair', from = 'b'}";
    cr_assert_str_eq(pass_of(nodes, 0), "a:0..19/1 b:0..19/1 b:0..19/1");
    cr_assert_str_eq(pass_of(nodes, 1), "b:0..19/1 b:0..19/1 z:0..19/1 z:0..19/1");
    cr_assert_str_eq(pass_of(nodes, 2), "z:0..19/1 z:0..19/1");
    cr_assert_str_eq(pass_of(nodes, 3), "");
}

Test(plans, a_window_that_cannot_fit_is_refused) {
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .memory = 1 << 20});
    lp_error err = test_run_fails(ctx,
                                  "node.a = {op = 'max', from = ['input[-256]', 'input']}\n"
                                  "node.b = {op = 'components', from = 'a'}",
                                  black_stack(400, 300));
    cr_assert_eq(err.status, LP_ERR_USAGE);
    ASSERT_CONTAINS(err.message, "the plan holds");
    ASSERT_CONTAINS(err.message, "needs at least 1.17 MiB; the memory limit is 1 MiB");
    lp_context_destroy(ctx);
}

Test(plans, the_longest_chain_runs) {
    char *toml = test_alloc(LP_MAX_JOB_BYTES), *end = toml;
    end += sprintf(end, "node.n0 = {op = 'invert', from = 'input'}\n");
    for (int i = 1; i < LP_MAX_NODES; i++)
        end += sprintf(end, "node.n%d = {op = 'invert', from = 'n%d[-1]'}\n", i, i - 1);
    sprintf(end, "output = {from = 'n%d', path = '%s'}", LP_MAX_NODES - 2, test_path("out.lpz"));
    lp_context *ctx = test_context(NULL);
    json_decref(test_run(ctx, toml, black_stack(4, 5)));
    test_stack got = test_stack_load(test_path("out.lpz"));
    cr_assert_eq(*test_pixel(&got, 3, 3, 4), 255);
    free(got.pixels);
    lp_context_destroy(ctx);
}
