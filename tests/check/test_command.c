/* `layerpipe check`, and lp_check() as a host program calls it. */
#include <stdlib.h>

#include "tests/check/support/shapes.h"

/* A pillar, beside a floating square of `side` pixels on one layer. */
static char *save(const char *name, int side) {
    test_stack stack = test_stack_new(64, 64, 4);
    shape_draw(&stack, (shape_box){6, 6, 2, 2, 0, 3, 255});
    shape_draw(&stack, (shape_box){20, 20, side, side, 2, 2, 255});
    char *path = test_stack_save(&stack, name, NULL);
    free(stack.pixels);
    return path;
}

Test(check_command, exits_by_the_worst_finding) {
    const char *files[] = {save("note.goo", 1), save("warning.goo", 5), save("error.goo", 30)};
    const char *options[] = {"--fail-on note", "--fail-on warning", "", "--fail-on never"};
    for (int level = 0; level < 4; level++)
        for (int worst = 0; worst < 3; worst++)
            cr_assert_eq(test_shell("layerpipe check %s %s", options[level], files[worst]).status,
                         worst >= level, "%s %s", options[level], files[worst]);
    cr_assert_eq(test_shell("layerpipe check --only trap,cup %s", files[2]).status, 0);
    cr_assert_eq(test_shell("layerpipe check --set island_error=5 %s", files[2]).status, 0);
}

Test(check_command, says_what_where_and_what_to_do) {
    const char *out = test_shell("layerpipe check %s", save("a.goo", 30)).out;
    ASSERT_CONTAINS(out, "a.goo: FIX BEFORE PRINTING (1 error)\n");
    ASSERT_CONTAINS(out, "error    island    2          0.12, -0.12, 0.12");
    ASSERT_CONTAINS(out, "0.11 mm³ floats and never joins");
    ASSERT_CONTAINS(out, "What to do");
    ASSERT_CONTAINS(out, "  layerpipe repair FILE -o OUT --support\n");
    cr_assert_null(strchr(out, '\033'));
    const char *speck = save("b.goo", 1);
    ASSERT_CONTAINS(test_shell("layerpipe check %s", speck).out, ": 1 island; 1 of a few voxels.");
    ASSERT_CONTAINS(test_shell("layerpipe check --all %s", speck).out, "note     island");
}

Test(check_command, the_commands_that_it_names_mend_cups_and_traps) {
    const char *input = "samples/toy.goo", *out = test_path("out.goo");
    json_t *report =
        json_loads(test_shell("layerpipe check --json --only cup,trap %s", input).out, 0, NULL);
    const json_t *findings = json_object_get(report, "findings");
    for (size_t i = 0; i < 2; i++) {
        const char *command, *kind;
        cr_assert_eq(
            json_unpack(json_array_get(findings, i), "{ss ss}", "command", &command, "kind", &kind),
            0);
        cr_assert_eq(test_shell("layerpipe repair %s -o %s --fail-on never %s", input, out,
                                strstr(command, "OUT") + 3)
                         .status,
                     0);
        cr_assert_eq(test_shell("layerpipe check --fail-on warning --only %s %s", kind, out).status,
                     0, "%s", command);
    }
    json_decref(report);
}

Test(check_command, refuses_wrong_options_before_reading) {
    const char *wrong[][2] = {{"--only iland", "island"},
                              {"--set vnet=1", "did you mean 'vent'"},
                              {"--set from=x", "no setting 'from'"},
                              {"--set vent", "NAME=VALUE"},
                              {"--only ''", "one or more"},
                              {"--set vent=3px", "'vent' is in mm"},
                              {"--set solid=0", "1 to 255"},
                              {"--set notes=many", "'notes'"},
                              {"--only island --only trap", "--only island,trap"},
                              {"-xy", "'-x' is no option"},
                              {"--fail-on often", "never"}};
    for (size_t i = 0; i < LP_COUNT(wrong); i++) {
        test_result result = test_shell("layerpipe check %s missing.goo", wrong[i][0]);
        cr_assert_eq(result.status, 2, "%s", wrong[i][0]);
        ASSERT_CONTAINS(result.err, wrong[i][1]);
    }
}

Test(check_command, takes_units_as_it_prints_them) {
    const char *out = test_shell("layerpipe check --json --set vent=300µm --set trap_error=7mm³ "
                                 "--set 'weak_area=2 mm²' %s",
                                 save("a.goo", 1))
                          .out;
    ASSERT_CONTAINS(out, "\"vent\": 0.3,");
    ASSERT_CONTAINS(out, "\"trap_error\": 7.0,");
    ASSERT_CONTAINS(out, "\"weak_area\": 2.0,");
}

Test(check_command, an_option_is_not_taken_for_the_path_of_the_page) {
    test_result result = test_shell("cd '%s' && layerpipe check --html --all %s; echo $?; ls",
                                    test_path(""), save("a.goo", 1));
    cr_assert_str_eq(result.out, "2\na.goo\n");
}

Test(check_command, a_folder_gives_one_line_a_file_and_the_highest_status) {
    save("plates/c é.GOO", 30);
    save("plates/a.lpz", 0);
    const char *folder = test_path("plates");
    test_write_text("plates/b.goo", "half a download");
    test_write_text("plates/._a.goo", "what macOS leaves on a USB stick");
    test_write_text("plates/notes.txt", "no slice file");
    test_result result = test_shell("layerpipe check %s", folder);
    cr_assert_eq(result.status, 3);
    cr_assert_str_eq(result.out, test_format("%s/a.lpz: CLEAN\n%s/b.goo: COULD NOT BE CHECKED\n"
                                             "%s/c é.GOO: FIX BEFORE PRINTING (1 error)\n",
                                             folder, folder, folder));
    ASSERT_CONTAINS(result.err, "b.goo");
    ASSERT_CONTAINS(test_shell("layerpipe check --details %s", folder).out, "What to do");
    const char *keys[] = {"verdict", "error", "verdict"};
    const char *lines = test_shell("layerpipe check --json %s/", folder).out;
    for (size_t i = 0; i < LP_COUNT(keys); i++, lines = strchr(lines, '\n') + 1) {
        json_t *line = json_loadb(lines, strcspn(lines, "\n"), 0, NULL);
        cr_assert(json_is_string(json_object_get(line, keys[i])), "%s", lines);
        json_decref(line);
    }
    cr_assert_str_empty(lines);
}

static void count_finding(void *user, const lp_finding *finding) {
    *(uint64_t *)user += finding->voxels;
}

static bool refuse(void *user, uint64_t done, uint64_t total) {
    (void)user, (void)done, (void)total;
    return false;
}

Test(check_command, the_library_gives_the_same_line_and_calls_back) {
    const char *path = save("a.goo", 30);
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    char *line;
    uint64_t voxels = 0;
    lp_check_params params = {LP_INIT(lp_check_params), .on_finding = count_finding,
                              .user = &voxels};
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    ASSERT_OK(lp_check(ctx, reader, &params, &line, &err));
    cr_assert_eq(voxels, 900);
    cr_assert_str_eq(test_shell("layerpipe check --json --threads 3 %s", path).out,
                     test_format("%s\n", line));
    lp_free(line);
    ASSERT_OK(lp_check(ctx, reader, NULL, NULL, &err));
    params.on_progress = refuse;
    cr_assert_eq(lp_check(ctx, reader, &params, &line, NULL), LP_ERR_CANCELLED);
    cr_assert_null(line);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}

static bool count_down(void *calls_left, uint64_t done, uint64_t total) {
    (void)done, (void)total;
    return --*(int *)calls_left != 0;
}

Test(check_command, the_page_is_that_of_the_json_and_can_be_cancelled) {
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    char *line, *page, *page_of_line;
    int calls_left, finished_checks = 0;
    lp_check_totals totals;
    lp_check_params params = {LP_INIT(lp_check_params), .on_progress = count_down,
                              .user = &calls_left, .totals = &totals, .html = &page};
    ASSERT_OK(lp_reader_open(ctx, save("a.goo", 30), NULL, &reader, &err));
    for (int calls = 1;; calls++) {
        calls_left = calls;
        totals.complete = false;
        lp_status status = lp_check(ctx, reader, &params, &line, NULL);
        if (status == LP_OK)
            break;
        cr_assert(status == LP_ERR_CANCELLED && !line && !page);
        finished_checks += totals.complete;
    }
    cr_assert_gt(finished_checks, 0);
    ASSERT_OK(lp_report_html(ctx, reader, line, &page_of_line, &err));
    cr_assert_str_eq(page, page_of_line);
    lp_free(line);
    lp_free(page);
    lp_free(page_of_line);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}
