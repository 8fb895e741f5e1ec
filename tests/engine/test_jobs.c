/* Job files: what is refused, with which words, and what is accepted as people type it. */
#include "tests/support/support.h"

#include <stdlib.h>

#define OUT "[output]\nfrom = \"a\"\n"
#define ERODE "[node.a]\nop = \"erode\"\nfrom = \"input\"\n"

static lp_error refusal(const char *toml, size_t size) {
    lp_job *job;
    lp_error err = {0};
    if (lp_job_load(test_write("job.toml", toml, size), &job, &err) == LP_OK)
        lp_job_validate(job, &err);
    lp_job_destroy(job);
    cr_assert_eq(err.status, LP_ERR_USAGE, "not refused:\n%s", toml);
    return err;
}

Test(jobs, mistakes_name_their_line_and_cause) {
    static const struct {
        const char *toml, *place, *cause;
    } rows[] = {
        {"[node.a]\nop = \"erdoe\"\n" OUT, ":2:", "did you mean 'erode'?"},
        {"[node.a]\nfrom = \"input\"\n" OUT, ":1:", "needs an operation"},
        {ERODE "raduis = \"1px\"\n" OUT, ":4:", "did you mean 'radius'?"},
        {ERODE "radius = \"1in\"\n" OUT, ":4:", "use mm, um or px"},
        {ERODE "radius = 3\n" OUT, ":4:", "write \"3px\" or \"3mm\""},
        {ERODE "radius = true\n" OUT, ":4:", "must be a number"},
        {ERODE "radius = \"-1px\"\n" OUT, ":4:", "it may be 0 to"},
        {ERODE "radius = \"1,000um\"\n" OUT, ":4:", "decimals or thousands"},
        {ERODE "radius = 0.1mm\n" OUT, ":4:", "go in quotes"},
        {ERODE "radius = \xE2\x80\x9C"
               "1px\xE2\x80\x9D\n" OUT,
         ":4:", "straight quotes"},
        {ERODE "radius = [\"1px\", \"1mm\"]\n" OUT, ":4:", "same unit"},
        {ERODE "radius = \"${gap}\"\n" OUT, ":4:", "no variable 'gap'"},
        {ERODE "radius = \"1px\"\nshape = \"disk\"\n" OUT, ":5:", "did you mean 'disc'?"},
        {ERODE "radius = \"1px\"\nlayers = \"5..2\"\n" OUT, ":5:", "rising range"},
        {"[node.a]\nop = \"invert\"\nfrom = \"imput\"\n" OUT, ":3:", "did you mean 'input'?"},
        {"[node.a]\nop = \"invert\"\nfrom = \"input[-257]\"\n" OUT, ":3:", "limit of 256"},
        {"[node.a]\nop = \"invert\"\nfrom = \"input[x]\"\n" OUT, ":3:", "not a layer offset"},
        {"[node.a]\nop = \"invert\"\nfrom = 256\n" OUT, ":3:", "0 to 255"},
        {"[node.a]\nop = \"subtract\"\nfrom = \"input\"\n" OUT, ":3:", "gives 1"},
        {"[node.a]\nop = \"invert\"\nfrom = \"b\"\n[node.b]\nop = \"invert\"\nfrom = \"a[-1]\"\n",
         ":3:", "cycle: a -> b -> a"},
        {"[node.a]\nop = \"components\"\nfrom = \"input\"\n" OUT, ":5:", "gives statistics"},
        {"[node.input]\nop = \"invert\"\n", ":1:", "cannot name a node"},
        {"[nodes.a]\nop = \"invert\"\n", ":1:", "did you mean 'node'?"},
        {"[node]\nop = \"invert\"\n", ":2:", "[node.NAME]"},
        {"[node.a]\nop = \"invert\"\nfrom = \"input\"\n", "job.toml:", "would do nothing"},
        {"[output]\nfrom = \"input\"\npaht = \"x.goo\"\n", ":3:", "did you mean 'path'?"},
        {"[output]\nfrom = \"input\"\npath = \"out\\new.goo\"\n", ":3:", "single quotes"},
        {"[output]\nfrom = \"input\"\npath = \"out\\plate.goo\"\n", ":3:", "single quotes"},
        {"[output]\nfrom = \"input\"\npath = 'C:\\a.goo'\n", ":3:", "Windows drive"},
        {"# caf\xE9 au lait\n[output]\nfrom = \"input\"\n", ":1:", "as UTF-8"},
        {"input = 3\n[output]\nfrom = \"input\"\n", ":1:", "must be a path"},
    };
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        lp_error err = refusal(rows[i].toml, strlen(rows[i].toml));
        ASSERT_CONTAINS(err.message, "job.toml");
        ASSERT_CONTAINS(err.message, rows[i].place);
        ASSERT_CONTAINS(err.message, rows[i].cause);
    }
    ASSERT_CONTAINS(refusal("\xFF\xFE[\0n\0", 6).message, "UTF-16");
}

Test(jobs, limits_are_named) {
    char *text = test_alloc(LP_MAX_JOB_BYTES + 2), *end = text;
    for (int i = 0; i <= LP_MAX_NODES; i++)
        end += sprintf(end, "[node.n%d]\nop = \"invert\"\nfrom = \"input\"\n", i);
    ASSERT_CONTAINS(refusal(text, strlen(text)).message, "the limit is 1024");
    memset(text, ' ', LP_MAX_JOB_BYTES + 1);
    ASSERT_CONTAINS(refusal(text, LP_MAX_JOB_BYTES + 1).message, "1 MiB");
    for (int i = 0; i < 400000; i++)
        text[i] = "a."[i % 2];
    ASSERT_CONTAINS(refusal(text, 400000).message, "too long");
}

static test_stack result_of(const char *toml, const char *input) {
    lp_context *ctx = test_context(NULL);
    char *output = test_path("out.lpz");
    json_decref(test_run(ctx, test_format("%s" OUT "path = '%s'\n", toml, output), input));
    lp_context_destroy(ctx);
    return test_stack_load(output);
}

Test(jobs, every_spelling_gives_the_clean_result) {
    static const char *const spellings[] = {
        ERODE "radius = \"0.1mm\"\n",
        ERODE "radius = \"0.1 mm\"\n",
        ERODE "radius = \" 0,1 MM \"\n",
        ERODE "radius = \"100um\"\n",
        ERODE "radius = \"100\xC2\xA0\xC2\xB5m\"\n",
        ERODE "radius = \"2px\"\nshape = \"Disc\"\nlayers = \"0 .. 9\"\n",
        "\xEF\xBB\xBF[node.a]\r\nop = \"erode\"\r\nfrom = \"input\"\r\nradius = \"2px\"\r\n",
        "vars = {r = 2, way = \"erode\"}\nnode.a = {op = \"${way}\", from = [\"input[+0]\"], "
        "radius = \"${r}px\"}\n",
    };
    test_dice dice = {5};
    test_stack stack = test_stack_random(&dice, 40, 30, 6);
    char *input = test_stack_save(&stack, "in.lpz", NULL);
    test_stack clean = result_of(ERODE "radius = \"2px\"\n", input);
    cr_assert_arr_neq(clean.pixels, stack.pixels, 40 * 30 * 6);
    for (size_t i = 0; i < LP_COUNT(spellings); i++) {
        test_stack got = result_of(spellings[i], input);
        test_assert_same(&got, &clean, spellings[i]);
        free(got.pixels);
    }
    free(clean.pixels);
    free(stack.pixels);
}

/* `user` is a text for each role. */
static void list_path(void *user, lp_path_role role, const char *path) {
    const char **list = (const char **)user + role;
    *list = test_format("%s%s;", *list, path);
}

Test(jobs, paths_are_relative_to_the_job_and_globs_expand) {
    test_write_text("my [jobs]/parts/b.goo", "");
    test_write_text("my [jobs]/parts/a.goo", "");
    test_write_text("my [jobs]/odd [1].goo", "");
    char *path = test_write_text("my [jobs]/job.toml",
                                 "input = ['parts\\*.goo', 'odd [1].goo']\n"
                                 "output = {from = 'input', path = 'out/{name}-2.lpz'}\n");
    lp_job *job;
    const char *paths[] = {"", "", ""};
    ASSERT_OK(lp_job_load(path, &job, &err));
    ASSERT_OK(lp_job_paths(job, list_path, (void *)paths, &err));
    cr_assert_str_eq(
        paths[LP_PATH_INPUT],
        test_format("%1$s/parts/a.goo;%1$s/parts/b.goo;%1$s/odd [1].goo;", test_path("my [jobs]")));
    char *output = lp_path_for(paths[LP_PATH_OUTPUT], "x/v1.2.goo");
    cr_assert_str_eq(output, test_path("my [jobs]/out/v1.2-2.lpz;"));
    lp_free(output);
    paths[LP_PATH_OUTPUT] = "";
    ASSERT_OK(lp_job_set(job, "output.path", "here.lpz", &err));
    ASSERT_OK(lp_job_paths(job, list_path, (void *)paths, &err));
    cr_assert_str_eq(paths[LP_PATH_OUTPUT], "here.lpz;");
    lp_job_destroy(job);
}

/* A host keeps one job, and gives it each file's name in turn. */
Test(jobs, a_literal_is_taken_as_it_is_however_often_its_key_is_set) {
    static const char toml[] = "vars.file = 'a.lpz'\n"
                               "input = '${file}'\n"
                               "output.from = 'input'\n";
    static const char *const names[] = {"a${x}.lpz", "b${.lpz", "plain.lpz", "${file}"};
    lp_job *job;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        const char *paths[] = {"", "", ""};
        ASSERT_OK(lp_job_set_literal(job, "output.path", names[i], &err));
        ASSERT_OK(lp_job_set_literal(job, "vars.file", names[i], &err));
        ASSERT_OK(lp_job_paths(job, list_path, (void *)paths, &err));
        cr_assert_str_eq(paths[LP_PATH_OUTPUT], test_format("%s;", names[i]));
        cr_assert_str_eq(paths[LP_PATH_INPUT], test_format("%s;", names[i]));
    }
    lp_job_destroy(job);
}
