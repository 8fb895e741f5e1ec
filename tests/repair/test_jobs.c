/* The node in jobs and streams, the guard, and the command. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/library/support/host.h"
#include "tests/repair/support/mend.h"

/* A speck in layer 3, a trap in layers 5 and 6, and a slab on a post one pixel wide. */
static test_stack flawed_stack(void) {
    return MEND_DRAW(12, {70, 70, 1, 1, 3, 3, 255}, {20, 20, 9, 9, 0, 11, 255},
                     {22, 22, 4, 4, 5, 6, 0}, {50, 30, 1, 1, 0, 5, 200},
                     {45, 25, 12, 12, 6, 11, 255});
}

static char *flawed_file(const char *name) {
    test_stack stack = flawed_stack();
    char *path = shape_save(&stack, name, 0.05, 0.05, NULL);
    free(stack.pixels);
    return path;
}

static const char mended[] = "delete 3-3 1; fill 5-6 32";

static const json_t *node_of(const json_t *report, const char *name) {
    return json_object_get(json_object_get(report, "nodes"), name);
}

static const char mirrored_repair[] = "node.turned = {op = 'flip', from = 'input', axis = 'x'}\n"
                                      "node.fixed = {op = 'repair', from = 'turned'}\n"
                                      "node.back = {op = 'flip', from = 'fixed', axis = 'x'}\n";

Test(repair_jobs, a_node_mends_what_other_nodes_give) {
    lp_context *ctx = test_context(NULL);
    json_t *report = test_run(ctx,
                              test_format("%soutput = {from = 'back', path = '%s'}",
                                          mirrored_repair, test_path("job.goo")),
                              flawed_file("in.goo"));
    cr_assert_str_eq(mend_summary(node_of(report, "fixed"), "changes"), mended);
    json_decref(mend(test_path("in.goo"), test_path("direct.goo"), ""));
    cr_assert(mend_same_bytes(test_path("job.goo"), test_path("direct.goo")));
    json_decref(report);
    lp_context_destroy(ctx);
}

static void assert_same_pixels(const char *path, const char *other) {
    test_stack got = test_stack_load(path), wanted = test_stack_load(other);
    test_assert_same(&got, &wanted, path);
    free(got.pixels);
    free(wanted.pixels);
}

/* The speck is in a layer of the input, and the upper half of the trap in one that was changed. */
Test(repair_jobs, a_source_may_change_only_some_layers) {
    lp_context *ctx = test_context(NULL);
    const char *dim = "node.dim = {op = 'min', from = ['input', 230], layers = '6..8'}\n";
    json_t *report = test_run(ctx,
                              test_format("%snode.fixed = {op = 'repair', from = 'dim'}\n"
                                          "output = {from = 'fixed', path = '%s'}",
                                          dim, test_path("job.goo")),
                              flawed_file("in.goo"));
    cr_assert_str_eq(mend_summary(node_of(report, "fixed"), "changes"), mended);
    json_decref(report);
    json_decref(test_run(
        ctx, test_format("%soutput = {from = 'dim', path = '%s'}", dim, test_path("dim.goo")),
        test_path("in.goo")));
    json_decref(mend(test_path("dim.goo"), test_path("direct.goo"), ""));
    assert_same_pixels(test_path("job.goo"), test_path("direct.goo"));
    lp_context_destroy(ctx);
}

/* The second repair finds layers in the input, in what was kept for the first, and in what was kept
 * for itself. */
Test(repair_jobs, repairs_in_a_chain_and_a_range_after_them_see_each_others_layers) {
    lp_context *ctx = test_context(NULL);
    const char *nodes = "node.dim = {op = 'min', from = ['input', 230], layers = '8..9'}\n"
                        "node.last = {op = 'range', from = 'fixed', last = 10}\n";
    json_decref(test_run(ctx,
                         test_format("%snode.filled = {op = 'repair', from = 'dim', delete = 0}\n"
                                     "node.fixed = {op = 'repair', from = 'filled'}\n"
                                     "output = {from = 'last', path = '%s'}",
                                     nodes, test_path("chain.goo")),
                         flawed_file("in.goo")));
    json_decref(mend(test_path("in.goo"), test_path("mended.goo"), ""));
    json_decref(test_run(ctx,
                         test_format("%snode.fixed = {op = 'range', from = 'dim'}\n"
                                     "output = {from = 'last', path = '%s'}",
                                     nodes, test_path("direct.goo")),
                         test_path("mended.goo")));
    assert_same_pixels(test_path("chain.goo"), test_path("direct.goo"));
    lp_context_destroy(ctx);
}

Test(repair_jobs, a_layer_that_is_changed_back_after_a_repair_is_copied) {
    lp_context *ctx = test_context(NULL);
    json_t *report = test_run(ctx,
                              test_format("%snode.all = {op = 'range', from = 'back'}\n"
                                          "output = {from = 'all', path = '%s'}",
                                          mirrored_repair, test_path("job.goo")),
                              flawed_file("in.goo"));
    const json_t *edits = json_array_get(json_object_get(report, "edits"), 0);
    cr_assert_eq(json_integer_value(json_object_get(edits, "new_pixels")), 3); /* layers 3, 5, 6 */
    json_decref(report);
    lp_context_destroy(ctx);
}

Test(repair_jobs, pushed_layers_can_be_repaired) {
    lp_context *ctx = test_context(NULL);
    test_stack stack = flawed_stack();
    char *text;
    ASSERT_OK(host_stream(ctx, "node.fixed = {op = 'repair', from = 'input'}", &stack, NULL, &text,
                          &err));
    json_t *report = json_loads(text, 0, NULL);
    cr_assert_str_eq(mend_summary(node_of(report, "fixed"), "changes"), mended);
    json_decref(report);
    lp_free(text);
    free(stack.pixels);
    lp_context_destroy(ctx);
}

Test(repair_jobs, an_output_with_a_new_error_is_refused) {
    lp_context *ctx = test_context(NULL);
    const char *input = flawed_file("in.goo"), *output = test_write_text("out.goo", "earlier");
    const char *job = test_format("node.cut = {op = 'threshold', from = 'fixed', at = 250}\n"
                                  "output = {from = 'cut', path = '%s'}\n"
                                  "[node.fixed]\nop = 'repair'\nfrom = 'input'\nonly = 'trap'\n",
                                  output);
    lp_error why = test_run_fails(ctx, job, input);
    cr_assert_eq(why.status, LP_ERR_REFUSED);
    ASSERT_CONTAINS(why.message, "new error");
    cr_assert_str_eq(test_read(output).data, "earlier");
    json_decref(test_run(ctx, test_format("%sguard = false", job), input));
    cr_assert_gt(test_read(output).size, 100);
    lp_context_destroy(ctx);
}

Test(repair_jobs, a_format_that_loses_a_grey_neck_is_refused) {
    test_stack stack = MEND_DRAW(12, {50, 30, 1, 1, 0, 5, 100}, {45, 25, 12, 12, 6, 11, 255});
    test_result run =
        test_shell("layerpipe repair '%s' -o '%s' --set solid=100 --set guard=false",
                   shape_save(&stack, "in.goo", 0.05, 0.05, NULL), test_path("o.photon"));
    cr_assert_eq(run.status, 3, "%s%s", run.out, run.err);
    ASSERT_CONTAINS(run.err, "new error");
    cr_assert_neq(access(test_path("o.photon"), F_OK), 0);
    free(stack.pixels);
}

typedef struct {
    uint32_t calls, stop_at;
    uint64_t done;
} watcher;

static bool watch(void *user, uint64_t done, uint64_t total) {
    watcher *seen = user;
    cr_assert(done >= seen->done && done <= total);
    seen->done = done;
    return ++seen->calls < seen->stop_at;
}

Test(repair_jobs, it_can_be_cancelled_at_any_point) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, flawed_file("in.goo"), NULL, &reader, &err));
    const char *output = test_path("out.goo");
    char *page = NULL;
    uint32_t stop_at = 1;
    for (;; stop_at++) {
        watcher seen = {.stop_at = stop_at};
        lp_repair_params params = {LP_INIT(lp_repair_params), .on_progress = watch, .user = &seen,
                                   .html = &page};
        lp_status status = lp_repair(ctx, reader, output, &params, NULL, NULL);
        if (status == LP_OK)
            break;
        cr_assert(status == LP_ERR_CANCELLED && access(output, F_OK) != 0 && !page);
    }
    cr_assert_gt(stop_at, 4);
    lp_free(page);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

static bool note_least_total(void *least, uint64_t done, uint64_t total) {
    (void)done;
    *(uint64_t *)least = LP_MIN(*(uint64_t *)least, total);
    return true;
}

/* Each repair has a pass that keeps its source, and five for its rounds. Were those counted only
 * as they come, the progress would stand still for long. */
Test(repair_jobs, progress_counts_a_phases_repairs_from_its_first_layer) {
    const char *toml = "node.turned = {op = 'flip', from = 'input', axis = 'x'}\n"
                       "node.once = {op = 'repair', from = 'turned'}\n"
                       "node.twice = {op = 'repair', from = 'once'}";
    lp_context *ctx = test_context(&(lp_context_params){LP_INIT(lp_context_params), .threads = 1});
    lp_job *job;
    lp_reader *reader;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_reader_open(ctx, flawed_file("in.goo"), NULL, &reader, &err));
    uint64_t least = UINT64_MAX;
    lp_run_params params = {LP_INIT(lp_run_params), .on_progress = note_least_total,
                            .user = &least};
    ASSERT_OK(lp_run_job(ctx, job, reader, &params, NULL, &err));
    cr_assert_eq(least, 2 * (1 + 5) * UINT64_C(12));
    lp_reader_close(reader);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
}

typedef struct {
    const char *job;
    uint64_t done, total;
    uint32_t calls_at_the_whole;
} progress_bar;

static bool only_advances(void *user, uint64_t done, uint64_t total) {
    progress_bar *bar = user;
    cr_assert(done <= total && done >= bar->done && done * bar->total >= bar->done * total,
              "%d of %d follows %d of %d in\n%s", (int)done, (int)total, (int)bar->done,
              (int)bar->total, bar->job);
    bar->done = done;
    bar->total = total;
    bar->calls_at_the_whole += done == total;
    return true;
}

/* In these jobs, the number of passes is found out only on the way. */
Test(repair_jobs, progress_never_goes_back_and_is_whole_only_at_the_end) {
    const char *nodes[] = {
        "node.last = {op = 'repair', from = 'input'}",
        "node.last = {op = 'repair', from = 'input', raise = 2}",
        "node.once = {op = 'repair', from = 'input'}\n"
        "node.last = {op = 'repair', from = 'once'}",
        "node.turned = {op = 'flip', from = 'input', axis = 'x'}\n"
        "node.part = {op = 'range', from = 'turned', last = 9}\n"
        "node.last = {op = 'repair', from = 'part'}",
        "node.once = {op = 'repair', from = 'input'}\n"
        "node.last = {op = 'range', from = 'once', last = 1}",
    };
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, flawed_file("in.goo"), NULL, &reader, &err));
    const char *endings[] = {
        "", test_format("\noutput = {from = 'last', path = '%s'}", test_path("out.goo"))};
    for (size_t i = 0; i < LP_COUNT(nodes) * LP_COUNT(endings); i++) {
        progress_bar bar = {.job = test_format("%s%s", nodes[i / 2], endings[i % 2])};
        lp_job *job;
        ASSERT_OK(lp_job_parse(bar.job, strlen(bar.job), &job, &err));
        lp_run_params params = {LP_INIT(lp_run_params), .on_progress = only_advances, .user = &bar};
        ASSERT_OK(lp_run_job(ctx, job, reader, &params, NULL, &err));
        cr_assert(bar.done == bar.total && bar.calls_at_the_whole == 1, "%s", bar.job);
        lp_job_destroy(job);
    }
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

Test(repair_command, it_lists_the_changes_and_what_remains) {
    const char *input = flawed_file("in.goo"), *output = test_path("no extension");
    test_result run = test_shell("layerpipe repair '%s' -o '%s'", input, output);
    cr_assert(run.status == 0 && !*run.err, "%s", run.err);
    ASSERT_CONTAINS(run.out, ": 2 changes (33 pixels in 3 layers)");
    ASSERT_CONTAINS(run.out, "filled a sealed pocket of 0.0040 mm³ (32 pixels)");
    ASSERT_CONTAINS(run.out, "After the repair: CLEAN");
    ASSERT_CONTAINS(run.out, "--printer)");
    ASSERT_CONTAINS(test_shell("layerpipe info '%s'", output).out, "goo30");
    run = test_shell("layerpipe repair '%s' -o '%s/' --fill 0 --fail-on note", input,
                     test_path("new"));
    cr_assert(run.status == 1 && access(test_path("new/in.goo"), F_OK) == 0, "%s", run.err);
}

Test(repair_command, a_dry_run_tells_the_same_and_writes_nothing) {
    const char *input = flawed_file("in.goo"), *output = test_path("out.goo");
    json_t *dry = json_loads(
        test_shell("layerpipe repair '%s' -o '%s' --dry-run --json", input, output).out, 0, NULL);
    cr_assert_neq(access(output, F_OK), 0);
    json_t *real = mend(input, output, "");
    cr_assert_str_eq(mend_summary(dry, "changes"), mended);
    json_object_set(dry, "output", json_object_get(real, "output"));
    json_object_set(dry, "dry_run", json_false());
    cr_assert(json_equal(dry, real));
    json_decref(dry);
    json_decref(real);
}

Test(repair_command, the_input_is_replaced_only_on_request) {
    const char *input = flawed_file("in.goo"), *copy = flawed_file("copy.goo");
    static const char *const wrong[] = {"",
                                        "-o in.goo",
                                        "-o out.goo --html in.goo",
                                        "-o out --html out",
                                        "-o out.goo --vent wide",
                                        "-o out.goo --only island --only trap",
                                        "-o out.goo --set fil=2"};
    lp_bytes was = test_read(input);
    for (size_t i = 0; i < LP_COUNT(wrong); i++)
        cr_assert_eq(
            test_shell("cd '%s' && layerpipe repair in.goo %s", test_path(""), wrong[i]).status, 2,
            "%s", wrong[i]);
    cr_assert_arr_eq(test_read(input).data, was.data, was.size);
    cr_assert_eq(test_shell("layerpipe repair '%s' --in-place", copy).status, 0);
    ASSERT_CONTAINS(test_shell("layerpipe repair '%s' --dry-run", copy).out, "no changes");
}

Test(repair_command, without_a_pixel_size_nothing_changes) {
    test_stack stack = flawed_stack();
    const char *input = shape_save(&stack, "in.lpz", 0, 0, NULL), *output = test_path("out.lpz");
    test_result run =
        test_shell("layerpipe repair '%s' -o '%s' --drop-empty --bridge 1", input, output);
    cr_assert(run.status == 1 && mend_same_bytes(input, output));
    ASSERT_CONTAINS(run.out, "--pixel-size");
    run = test_shell("layerpipe repair '%s' -o '%s' --pixel-size 0.05mm", input, output);
    cr_assert_eq(run.status, 0, "%s", run.out);
    ASSERT_CONTAINS(run.out, "2 changes");
    free(stack.pixels);
}

Test(repair_command, a_damaged_layer_is_named_and_nothing_is_written) {
    lp_bytes file = test_read(flawed_file("in.goo"));
    ((uint8_t *)file.data)[file.size - 16] ^= 1;
    const char *input = test_write("bad.goo", file.data, file.size);
    test_result run =
        test_shell("layerpipe repair '%s' -o '%s' --json", input, test_path("out.goo"));
    cr_assert(run.status == 3 && access(test_path("out.goo"), F_OK) != 0);
    ASSERT_CONTAINS(run.out, "bad.goo: node 'repair': layer 11: ");
}

/* Slicers code their layers in their own ways, so coding one again would show. */
Test(repair_command, real_files_that_need_nothing_keep_their_bytes) {
    test_result run = test_shell(
        "for file in '%s'/*.goo '%s'/*.ctb; do layerpipe repair \"$file\" -o '%s' --delete 0 "
        "--fill 0 >/dev/null; cmp \"$file\" '%s' || exit; done",
        test_shared("converted"), test_shared("converted"), test_path("out"), test_path("out"));
    cr_assert_eq(run.status, 0, "%s%s", run.out, run.err);
}

Test(repair_command, the_farm_recipe_sums_up_both_nodes) {
    test_result run = test_shell("layerpipe run samples/check-then-repair.toml '%s' -o '%s'",
                                 flawed_file("in.goo"), test_path("{name}-out.goo"));
    cr_assert_eq(run.status, 0, "%s", run.err);
    ASSERT_CONTAINS(run.out, "as_sent (check): CLEAN (4 notes)");
    ASSERT_CONTAINS(run.out, "mended (repair): 2 changes");
    ASSERT_CONTAINS(test_shell("layerpipe check '%s'", test_path("in-out.goo")).out,
                    "CLEAN (1 note)\n");
}
