/* `layerpipe run` as a user meets it: results, messages, exit statuses, and what is left behind. */
#include "tests/support/support.h"

#include <stdlib.h>

static const char job[] = "input = 'a.goo'\n"
                          "vars.r = '1px'\n"
                          "node.thin = {op = 'erode', from = 'input', radius = '${r}'}\n"
                          "node.parts = {op = 'components', from = 'thin'}\n"
                          "output = {from = 'thin', path = 'out/{name}.goo'}\n";

/* Two inputs, each with two squares on each of three layers, and the job. */
static void set_up(void) {
    test_stack stack = test_stack_new(32, 16, 3);
    for (uint32_t i = 0; i < 3 * 5; i++) {
        memset(test_pixel(&stack, 2, 4 + i % 5, i / 5), 255, 5);
        memset(test_pixel(&stack, 20, 4 + i % 5, i / 5), 255, 3);
    }
    test_stack_save(&stack, "a.goo", NULL);
    test_stack_save(&stack, "b.goo", NULL);
    free(stack.pixels);
    test_write_text("job.toml", job);
}

TestSuite(run, .init = set_up);

static void skip_on_windows(const char *why) {
    if (test_program_is_for_windows())
        cr_skip_test("on Windows, %s", why);
}

static test_result in_folder(const char *command) {
    return test_shell("cd '%s' && %s", test_path(""), command);
}

static void assert_one_message(test_result result, int status, const char *words) {
    cr_assert_eq(result.status, status, "status %d: %s", result.status, result.err);
    ASSERT_CONTAINS(result.err, words);
    cr_assert_eq(strchr(result.err, '\n')[1], '\0', "more than one line: %s", result.err);
}

/* The command fails, and the earlier output is all that its folder holds afterwards. */
static void assert_fails_harmlessly(const char *command, int status, const char *words) {
    test_write_text("out/a.goo", "earlier");
    assert_one_message(in_folder(command), status, words);
    cr_assert_str_eq(in_folder("ls -A out; cat out/a.goo").out, "a.goo\nearlier");
}

Test(run, sums_up_without_a_report) {
    test_result result = in_folder("layerpipe run job.toml");
    cr_assert_eq(result.status, 0, "%s", result.err);
    ASSERT_CONTAINS(result.out, "a.goo: 3 layers");
    ASSERT_CONTAINS(result.out, "parts (components): total 6");
    ASSERT_CONTAINS(result.out, "wrote out/a.goo");
    cr_assert_str_empty(result.err);
}

Test(run, set_overrides_a_variable_and_refuses_an_unknown_one) {
    ASSERT_CONTAINS(in_folder("layerpipe run job.toml --set r=2px").out, "total 3");
    assert_one_message(in_folder("layerpipe run job.toml --set rr=2px"), 2, "no variable 'rr'");
}

Test(run, a_batch_tries_every_input_and_reports_each_on_a_line) {
    test_result result = in_folder("layerpipe run job.toml a.goo gone.goo b.goo --report all.json");
    assert_one_message(result, 3, "gone.goo: cannot open it");
    const char *lines = test_read(test_path("all.json")).data;
    for (int i = 0; i < 3; i++, lines = strchr(lines, '\n') + 1) {
        json_t *line = json_loads(lines, JSON_DISABLE_EOF_CHECK, NULL);
        cr_assert_eq(json_integer_value(json_object_get(line, "schema")), 1);
        cr_assert_eq(json_object_get(line, "error") != NULL, i == 1);
        cr_assert_eq(json_object_get(line, "nodes") != NULL, i != 1);
        json_decref(line);
    }
    cr_assert_str_eq(in_folder("ls out").out, "a.goo\nb.goo\n");
}

Test(run, inputs_that_share_a_report_need_not_be_neighbours) {
    test_write_text("count.toml", "node.parts = {op = 'components', from = 'input'}");
    test_result result = in_folder("layerpipe run count.toml gone/a.goo b.goo a.goo "
                                   "--report {name}.json >log; cut -d, -f2 a.json b.json");
    cr_assert_str_eq(result.out,
                     " \"input\": \"gone/a.goo\"\n \"input\": \"a.goo\"\n \"input\": \"b.goo\"\n");
}

Test(run, a_nodes_own_file_is_not_shared_by_two_inputs) {
    test_write_text("areas.toml", "node.sums = {op = 'measure', from = 'input', csv = 'a.csv'}");
    assert_one_message(in_folder("layerpipe run areas.toml a.goo b.goo"), 2, "put {name} in");
    assert_one_message(in_folder("layerpipe run areas.toml a.goo --report a.csv"), 2,
                       "would replace");
    cr_assert_str_eq(in_folder("layerpipe run areas.toml a.goo b.goo --set "
                               "'node.sums.csv={name}.csv' >log && ls *.csv")
                         .out,
                     "a.csv\nb.csv\n");
}

Test(run, a_second_stack_is_read_as_the_input_is) {
    test_write_text("other.toml", "node.b = {op = 'stack', path = 'b.goo'}\n"
                                  "node.parts = {op = 'components', from = 'b'}");
    test_result result = in_folder("layerpipe run other.toml a.goo --pixel-size 0.02");
    cr_assert_eq(result.status, 0, "%s", result.err);
    ASSERT_CONTAINS(result.out, "total 6");
}

Test(run, results_never_replace_inputs_or_each_other_unasked) {
    static const char *const rows[][2] = {{"-o ./a.goo", "--in-place"},
                                          {"a.goo b.goo -o one.goo", "{name}"},
                                          {"a.goo b.goo -o b.goo --in-place", "{name}"},
                                          {"--report a.goo", "would replace"},
                                          {"--report job.toml", "would replace"}};
    for (size_t i = 0; i < LP_COUNT(rows); i++)
        assert_one_message(in_folder(test_format("layerpipe run job.toml %s", rows[i][0])), 2,
                           rows[i][1]);
    cr_assert_eq(in_folder("cmp a.goo b.goo").status, 0);
    cr_assert_eq(
        in_folder("layerpipe run job.toml -o a.goo --in-place && ! cmp a.goo b.goo").status, 0);
}

Test(run, a_jobs_folder_need_not_be_utf8) {
    skip_on_windows("every name is Unicode");
    test_result result =
        in_folder("mkdir caf\xE9 && mv job.toml caf\xE9 && mv b.goo caf\xE9/\xFF.goo &&"
                  "layerpipe run caf\xE9/job.toml caf\xE9/\xFF.goo --report {name}.json &&"
                  "mv a.goo caf\xE9 && layerpipe run caf\xE9/job.toml && ls \xFF.json "
                  "caf\xE9/out/a.goo caf\xE9/out/\xFF.goo");
    cr_assert_eq(result.status, 0, "%s", result.err);
}

Test(run, two_spellings_of_one_new_output_are_refused) {
    test_write_text("job.toml", "[[output]]\nfrom = 'input'\npath = 'new/c.goo'\n"
                                "[[output]]\nfrom = 'input[-1]'\npath = './new//c.goo'\n");
    assert_one_message(in_folder("layerpipe run job.toml a.goo"), 2, "two outputs are both");
}

Test(run, dry_run_writes_nothing) {
    test_result result = in_folder("layerpipe run job.toml --dry-run --report r.json && ls");
    ASSERT_CONTAINS(result.out, "would write out/a.goo\na.goo\nb.goo\njob.toml\n");
}

Test(run, a_cut_file) {
    assert_fails_harmlessly("truncate -s -40 a.goo; layerpipe run job.toml", 3, "cut short");
}

Test(run, a_bad_checksum) {
    lp_bytes file = test_read(test_path("a.goo"));
    ((uint8_t *)file.data)[file.size - 14] ^= 1;
    test_write("a.goo", file.data, file.size);
    assert_fails_harmlessly("layerpipe run job.toml", 3, "a.goo: layer 2: ");
}

/* A limit on file size stands in for a full disk: either makes a write fail part-way. */
Test(run, no_room_to_write) {
    /* A program for Windows knows nothing of the signal that comes with the limit. */
    const char *ignore = test_program_is_for_windows() ? "trap '' XFSZ;" : "";
    assert_fails_harmlessly(test_format("%s ulimit -f 100; layerpipe run job.toml", ignore), 3,
                            "out/a.goo: cannot write");
    assert_one_message(in_folder("layerpipe run job.toml >/dev/full"), 3, "No space left");
}

Test(run, a_wrong_job) {
    assert_fails_harmlessly("sed -i s/radius/radios/ job.toml; layerpipe run job.toml", 2,
                            "job.toml:3: unknown key 'radios'; did you mean 'radius'?");
}

Test(run, a_wrong_command_line) {
    static const char *const rows[][2] = {{"rnu", "no command"},
                                          {"run", "usage"},
                                          {"run gone.toml", "cannot open"},
                                          {"run job.toml --wat", "no option"},
                                          {"run job.toml --threads 0", "--threads"},
                                          {"run job.toml --memory lots", "--memory"},
                                          {"run job.toml --backend metal", "--backend"},
                                          {"run job.toml --pixel-size 50", "--pixel-size"},
                                          {"run job.toml -o x.docx", "docx"}};
    for (size_t i = 0; i < LP_COUNT(rows); i++)
        assert_fails_harmlessly(test_format("layerpipe %s", rows[i][0]), 2, rows[i][1]);
}

Test(run, cuda_without_a_gpu_is_an_error) {
    assert_fails_harmlessly(
        "CUDA_VISIBLE_DEVICES= LP_EMULATED_GPU=no-driver layerpipe run job.toml "
        "--backend cuda",
        3, "");
    static const char *const idle[] = {"info a.goo", "run job.toml --dry-run"};
    for (size_t i = 0; i < LP_COUNT(idle); i++)
        assert_fails_harmlessly(test_format("CUDA_VISIBLE_DEVICES= LP_EMULATED_GPU=no-driver "
                                            "layerpipe %s --backend cuda",
                                            idle[i]),
                                3, "CUDA");
}

Test(run, a_folder_means_the_slice_files_in_it) {
    test_result result = in_folder("mkdir in && mv a.goo in/A.GOO && mv b.goo in && touch in/c.txt "
                                   "&& layerpipe run job.toml in >log && ls out");
    cr_assert_str_eq(result.out, "A.goo\nb.goo\n", "%s", result.err);
    cr_assert_str_eq(in_folder("layerpipe info --json in | grep -c goo30").out, "2\n");
}

Test(run, names_that_are_not_utf8_stay_as_they_are) {
    skip_on_windows("every name is Unicode");
    test_result result =
        in_folder("mv a.goo \xE9.goo && mv b.goo \xE8.goo && sed -i s/a.goo/*.goo/ job.toml && "
                  "layerpipe run job.toml --report out/{name}.json >log && LC_ALL=C ls out");
    cr_assert_str_eq(result.out, "\xE8.goo\n\xE8.json\n\xE9.goo\n\xE9.json\n", "%s", result.err);
    assert_one_message(in_folder("layerpipe run job.toml \xE9.goo \xE8.goo --report \xE8.goo"), 2,
                       "would replace");
}

Test(run, findings_fail_a_job_only_on_request) {
    test_write_text("job.toml", "node.c = {op = 'check', from = 'input'}");
    static const struct {
        const char *options;
        int status;
    } rows[] = {{"", 0}, {"--fail-on error", 0}, {"--fail-on warning", 1}, {"--fail-on x", 2}};
    for (size_t i = 0; i < LP_COUNT(rows); i++)
        cr_assert_eq(
            in_folder(test_format("layerpipe run job.toml a.goo %s", rows[i].options)).status,
            rows[i].status, "%s", rows[i].options);
}

Test(run, an_output_takes_the_last_node_if_there_is_just_one) {
    test_result result = in_folder("layerpipe run job.toml && sed -i /^output/d job.toml && "
                                   "layerpipe run job.toml -o c.goo && cmp c.goo out/a.goo");
    cr_assert_eq(result.status, 0, "%s", result.err);
    assert_one_message(in_folder("echo 'node.other = {op = \"invert\", from = \"input\"}' "
                                 ">>job.toml; layerpipe run job.toml -o c.goo"),
                       2, "'from' names what to write");
}

Test(run, the_summary_leaves_out_nodes_without_results) {
    test_write_text("job.toml", "node.moved = {op = 'move', from = 'input', x = '1px'}");
    test_result result = in_folder("layerpipe run job.toml a.goo -o c.goo");
    ASSERT_CONTAINS(result.out, "on cpu\n  wrote c.goo\n");
}
