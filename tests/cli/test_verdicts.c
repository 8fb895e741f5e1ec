/* Jobs that judge their files, and outputs that depend on the verdict. */
#include <stdlib.h>

#include "tests/support/support.h"

/* A block on the plate. bad.goo has a second one in mid-air, and speck.goo a lone pixel. */
static void set_up(void) {
    test_stack stack = test_stack_new(128, 64, 30);
    for (uint32_t i = 0; i < 30 * 40; i++)
        memset(test_pixel(&stack, 12, 12 + i % 40, i / 40), 255, 40);
    test_stack_save(&stack, "good.goo", NULL);
    *test_pixel(&stack, 80, 30, 12) = 255;
    test_stack_save(&stack, "speck.goo", NULL);
    for (uint32_t i = 0; i < 20 * 40; i++)
        memset(test_pixel(&stack, 70, 12 + i % 40, 10 + i / 40), 255, 40);
    test_stack_save(&stack, "bad.goo", NULL);
    free(stack.pixels);
    test_write_text("farm.toml", test_read("samples/check-then-repair.toml").data);
}

TestSuite(verdicts, .init = set_up);

/* Gives the exit status, then the files in the folder `out`. */
static const char *outcome(const char *arguments) {
    return test_shell(
               "cd '%s'; rm -rf out; mkdir out; layerpipe run %s >log 2>&1; echo $? $(ls -A out)",
               test_path(""), arguments)
        .out;
}

static const char *said(void) {
    return test_read(test_path("log")).data;
}

Test(verdicts, the_farm_recipe_writes_only_what_passes) {
    cr_assert_str_eq(outcome("farm.toml good.goo bad.goo speck.goo -o out/{name}.goo"),
                     "1 good.goo speck.goo\n");
    ASSERT_CONTAINS(said(), "  FAILED\n  did not write out/bad.goo\n");
    cr_assert_str_eq(outcome("farm.toml bad.goo -o out/b.goo --report -"), "1\n");
    ASSERT_CONTAINS(said(), "\"outputs\": [],");
    ASSERT_CONTAINS(said(), "\"passed\": false, \"withheld\": [\"out/b.goo\"]");
    cr_assert_str_eq(outcome("farm.toml bad.goo -o out/b.goo --fail-on never"), "0 b.goo\n");
    cr_assert_str_eq(outcome("farm.toml bad.goo -o out/b.goo --set output.when=always"),
                     "1 b.goo\n");
}

Test(verdicts, what_was_mended_counts_only_if_its_node_is_named) {
    const char *strict = "farm.toml speck.goo -o out/s.goo --fail-on note";
    cr_assert_str_eq(outcome(strict), "0 s.goo\n", "%s", said());
    test_shell("sed -i /^verdict_from/d '%s'", test_path("farm.toml"));
    cr_assert_str_eq(outcome(strict), "1\n");
}

Test(verdicts, a_job_sorts_its_files) {
    test_write_text("job.toml",
                    "node.c = {op = 'check', from = 'input'}\n"
                    "output = [{from = 'input', path = 'out/ok-{name}.goo', when = 'passed'},"
                    " {from = 'input', path = 'out/no-{name}.goo', when = 'failed'}]");
    cr_assert_str_eq(outcome("job.toml good.goo bad.goo"), "1 no-bad.goo ok-good.goo\n");
    cr_assert_str_eq(outcome("job.toml good.goo"), "0 ok-good.goo\n");
}

Test(verdicts, a_job_sets_its_own_level) {
    test_write_text("job.toml", "fail_on = 'note'\nnode.c = {op = 'check', from = 'input'}");
    cr_assert_str_eq(outcome("job.toml good.goo"), "0\n");
    cr_assert_str_eq(outcome("job.toml speck.goo"), "1\n");
    cr_assert_str_eq(outcome("job.toml speck.goo --fail-on error"), "0\n");
}

Test(verdicts, a_check_that_is_not_complete_does_not_pass) {
    test_shell("cd '%s' && layerpipe convert good.goo pngs && rm pngs/*.json", test_path(""));
    test_write_text("job.toml", "node.c = {op = 'check', from = 'input'}\n"
                                "output = {from = 'input', path = 'out/a.lpz', when = 'passed'}");
    cr_assert_str_eq(outcome("job.toml pngs"), "1\n", "%s", said());
}

Test(verdicts, keys_that_cannot_work_are_refused_with_their_line) {
    static const char *const rows[][2] = {
        {"fail_on = 'eror'", "job.toml:1: 'fail_on'"},
        {"fail_on = 'error'", "job.toml:1: 'fail_on' needs a verdict"},
        {"verdict_from = 'm'", "job.toml:1: 'm' gives no verdict"},
        {"verdict_from = 'gone'", "job.toml:1: there is no node"},
        {"output = {from = 'input', path = 'out/a.goo', when = 'passed'}", "needs a verdict"}};
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        test_write_text("job.toml",
                        test_format("%s\nnode.m = {op = 'measure', from = 'input'}", rows[i][0]));
        cr_assert_str_eq(outcome("job.toml good.goo"), "2\n");
        ASSERT_CONTAINS(said(), rows[i][1]);
    }
}
