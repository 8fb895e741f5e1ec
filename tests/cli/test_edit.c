/* `layerpipe edit` as a user meets it. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/codecs/support/every_format.h"
#include "tests/operations/support/jobs.h"

enum { WIDTH = 200, HEIGHT = 160, LAYERS = 48 };

static char root[4096];

/* A block with a pocket, wide enough to survive any recipe. */
static void set_up(void) {
    test_stack part = test_stack_new(WIDTH, HEIGHT, LAYERS);
    for (uint32_t layer = 0; layer < LAYERS; layer++)
        for (uint32_t y = 60; y < 100; y++)
            memset(test_pixel(&part, 80, y, layer), 255, y < 80 ? 40 - layer / 2 : 20);
    lp_stack about = every_setting(WIDTH, HEIGHT, LAYERS);
    about.per_layer_flag = LP_NO;
    test_stack_save(&part, "part.ctb", &about);
    test_stack_save(&part, "other.goo", &about);
    lp_stack_release(&about);
    free(part.pixels);
    cr_assert_not_null(getcwd(root, sizeof root));
}

TestSuite(edit, .init = set_up);

static test_result run(int status, const char *command) {
    test_result result = test_shell("cd '%s' && %s", test_path(""), command);
    cr_assert_eq(result.status, status, "%s: status %d: %s", command, result.status, result.err);
    return result;
}

static test_result edit(int status, const char *words) {
    return run(status, test_format("layerpipe edit part.ctb -o out.ctb %s", words));
}

Test(edit, it_says_what_changed) {
    const char *said =
        edit(0, "settings layers=normal exposure_s=2,3 erode radius=1px layers=1..3").out;
    ASSERT_CONTAINS(said, "Pixels                            changed in 3 of 48 layers");
    ASSERT_CONTAINS(said, "Settings                          changed in 46 of 48 layers");
    ASSERT_CONTAINS(said, "Exposure, s (normal)              3 -> 2.3");
    ASSERT_CONTAINS(edit(0, "threshold").out, "No pixel or setting changed");
    ASSERT_CONTAINS(edit(0, "settings bottom_layers=4 --report -").out,
                    "{\"name\": \"bottom_layers\", \"was\": 2.0, \"now\": 4.0}");
}

Test(edit, steps_give_what_their_jobs_give_one_after_another) {
    edit(0, "elephant-foot inset=0.1mm tolerance outer=-0.1mm elephant-foot");
    run(0, test_format(
               "s='%s/samples'; layerpipe run $s/elephant-foot.toml part.ctb -o 1.ctb --set "
               "inset=0.1mm &&"
               "layerpipe run $s/tolerance.toml 1.ctb -o 2.ctb --set outer=-0.1mm &&"
               "layerpipe run $s/elephant-foot.toml 2.ctb -o 3.ctb && layerpipe diff 3.ctb out.ctb",
               root));
    run(1, "layerpipe diff part.ctb out.ctb");
}

Test(edit, the_printed_job_writes_the_same_bytes) {
    const char *steps =
        "led-uniformity erode radius=2px..0px layers=0..9 max with=other.goo subtract 'with=[-3]' "
        "layers=20.. settings-by-area setting=lift_mm 'points=[[0, 5], [2,\"7\"]]' "
        "per_layer_flag=true";
    edit(0, steps);
    run(0, "mv out.ctb first.ctb");
    test_write_text("job.toml", edit(0, test_format("%s --print-job", steps)).out);
    cr_assert_neq(access(test_path("out.ctb"), F_OK), 0);
    run(0, "layerpipe run job.toml");
    every_byte_same(test_path("first.ctb"), test_path("out.ctb"));
}

Test(edit, a_path_among_the_options_holds_no_variable) {
    run(0, "cp part.ctb 'like${x}.ctb' && layerpipe edit other.goo -o 'a${x}.ctb' --like "
           "'like${x}.ctb' --report 'a${x}.json' threshold && ls 'a${x}.ctb' 'a${x}.json'");
    run(0, "layerpipe edit 'a${x}.ctb' -o 'b${x}.ctb' threshold --print-job > job.toml && "
           "layerpipe run job.toml && ls 'b${x}.ctb'");
    run(0, "mkdir jobs && layerpipe edit part.ctb threshold --print-job > jobs/job.toml && "
           "layerpipe run jobs/job.toml part.ctb -o 'c${x}.ctb' && ls 'c${x}.ctb'");
    run(0, "layerpipe edit 'a${x}.ctb' 'b${x}.ctb' -o both threshold --print-job > job.toml && "
           "layerpipe run job.toml && ls 'both/a${x}.ctb' 'both/b${x}.ctb'");
}

Test(edit, a_batch_keeps_its_names_and_formats) {
    run(0, "mkdir in && cp part.ctb other.goo in && layerpipe edit in -o out erode radius=1px");
    run(0, "layerpipe edit in/*.* --in-place erode radius=1px && diff -r in out");
    run(1, "layerpipe diff part.ctb in/part.ctb");
    ASSERT_CONTAINS(run(2, "layerpipe edit in -o one.ctb invert").err, "{name}");
}

Test(edit, mistakes_are_named_and_nothing_is_written) {
    const char *mistakes[][2] = {{"elefant-foot", "did you mean 'elephant-foot'"},
                                 {"erod radius=1px", "did you mean 'erode'"},
                                 {"erode radius 1px", "KEY=VALUE"},
                                 {"exposure_s=2", "`settings exposure_s=2`"},
                                 {"elephant-foot insett=1mm", "did you mean 'inset'"},
                                 {"erode radius=1px radius=2px", "already"},
                                 {"multiply", "with=200"},
                                 {"tile size=2px", "cannot be a step"},
                                 {"erode 'radius=[1px,'", "is not a list"},
                                 {"", "name an edit"}};
    for (size_t i = 0; i < LP_COUNT(mistakes); i++)
        ASSERT_CONTAINS(edit(2, mistakes[i][0]).err, mistakes[i][1]);
    ASSERT_CONTAINS(run(2, "layerpipe edit part.ctb invert").err, "--in-place");
    cr_assert_neq(access(test_path("out.ctb"), F_OK), 0);
}

Test(edit, a_recipe_of_the_users_is_found_and_described) {
    test_write_text(
        "slim.toml",
        "\xEF\xBB\xBF# Slim it.\r\n[vars]\r\nby = '1px' # each # side\r\n"
        "[node.a]\r\nop = 'erode'\r\nfrom = 'input'\r\nradius = '${by}'\r\n[output]\r\n");
    ASSERT_CONTAINS(run(0, "LAYERPIPE_RECIPES=. layerpipe ops").out,
                    "slim               Slim it.\n");
    ASSERT_CONTAINS(run(0, "LAYERPIPE_RECIPES=. layerpipe ops slim").out,
                    "by (default: 1px)\n      each # side\n");
    run(0, "LAYERPIPE_RECIPES=. layerpipe edit part.ctb -o a.ctb slim by=2px");
    run(0, "layerpipe edit part.ctb -o b.ctb slim.toml slim.toml by=0px erode radius=0px");
    edit(0, "erode radius=2px && layerpipe diff a.ctb out.ctb");
    edit(0, "erode radius=1px && layerpipe diff b.ctb out.ctb");
}

Test(edit, every_edit_in_the_manuals_table_runs) {
    const char *at = strstr(test_read("docs/edit.md").data, "| Task |");
    run(0, test_format("cp '%s/samples/led-mask.png' mask.png && cp part.ctb other.ctb", root));
    size_t count = 0;
    for (; (at = strstr(at, "`edit ")); count++) {
        at += strlen("`edit ");
        edit(0, test_format("%.*s", (int)strcspn(at, "`"), at));
    }
    cr_assert_geq(count, 20);
}

Test(edit, the_shell_completes_steps_and_their_keys) {
    const char *ask =
        "bash -c '. \"%s/packaging/completion.bash\"; COMP_WORDS=(layerpipe edit part.ctb %s);"
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _layerpipe; echo ${COMPREPLY[*]}'";
    cr_assert_str_eq(run(0, test_format(ask, root, "eleph")).out, "elephant-foot\n");
    cr_assert_str_eq(run(0, test_format(ask, root, "elephant-foot ins")).out, "inset=\n");
    cr_assert_str_eq(run(0, test_format(ask, root, "erode radius = 1px lay")).out, "layers=\n");
}

Test(edit, info_gives_the_resin_and_its_cost) {
    /* 48 layers of 400 pixels, and 20 rows that shrink from 40 pixels to 17. */
    const char *measured = run(0, "layerpipe info part.ctb --json --price 1000,00").out;
    ASSERT_CONTAINS(measured, "\"resin_ml\": 0.0058, \"resin_measured\": true, \"cost\": 0.0058");
    ASSERT_CONTAINS(run(0, "layerpipe info other.goo --json").out,
                    "\"resin_ml\": 0.0058, \"resin_measured\": false");
    ASSERT_CONTAINS(run(2, "layerpipe info part.ctb --price cheap").err, "--price takes a number");
}

static double reported_peak_force(void) {
    return job_peak_force(test_read(test_path("report.json")).data);
}

static double peak_force(const char *words) {
    edit(0, test_format("--report report.json --fail-on never %s", words));
    return reported_peak_force();
}

Test(edit, loads_go_by_the_lifts_that_an_earlier_step_has_set) {
    double before = peak_force("check"), within = peak_force("settings lift_mm_min=600 check");
    run(0, "cp out.ctb part.ctb");
    cr_assert_gt(within, before);
    cr_assert_eq(within, peak_force("check"));
    edit(0, "--fail-on never settings lift_mm_min=300 repair support=true");

    test_write_text("job.toml", "node.fast = {op = 'settings', from = 'input', lift_mm_min = 300}\n"
                                "node.mend = {op = 'repair', from = 'fast', support = true}\n"
                                "output.from = 'mend'\n");
    ASSERT_CONTAINS(run(2, "layerpipe run job.toml part.ctb -o out.ctb").err, "between the two");
}

Test(edit, a_check_in_a_job_file_goes_by_the_lifts_that_are_written) {
    const char *edits[] = {
        "op = 'settings', lift_mm_min = 600", "op = 'settings', bottom_layers = 30",
        "op = 'settings-by-area', setting = 'lift_mm_min', points = [[0, 500], [9, 400]], "
        "per_layer_flag = true"};
    edit(0, "settings layers=bottom lift_mm_min=200");
    run(0, "cp out.ctb part.ctb");
    double before = peak_force("check");
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++) {
        test_write_text("job.toml",
                        test_format("fail_on = 'never'\nreport.path = 'report.json'\n"
                                    "node.fast = {from = 'input', %s}\n"
                                    "node.same = {op = 'max', from = ['fast', 'input']}\n"
                                    "node.look = {op = 'check', from = 'same'}\n"
                                    "node.last = {op = 'min', from = ['same', 'input']}\n"
                                    "output.when = 'passed'\n",
                                    edits[i]));
        run(0, "layerpipe run job.toml part.ctb -o out.ctb");
        double within = reported_peak_force();
        cr_assert_gt(within, before, "%s", edits[i]);
        run(0, "layerpipe check out.ctb --fail-on never --json > report.json");
        cr_assert_eq(within, reported_peak_force(), "%s", edits[i]);
    }
}

Test(edit, a_check_changes_nothing_that_is_written) {
    const char *first = "settings bottom_layers=10 lift_mm_min=600";
    const char *last = "erode radius=2px layers=bottom";
    edit(0, test_format("%s %s", first, last));
    run(0, "mv out.ctb unchecked.ctb");
    edit(0, test_format("--fail-on never %s check %s", first, last));
    every_byte_same(test_path("unchecked.ctb"), test_path("out.ctb"));
}
