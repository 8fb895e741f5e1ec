/* A view's edits give what the command line gives. */
#include <stdlib.h>

#include "tests/view/support/ask.h"

static void assert_is_file(lp_bytes got, const char *path, const char *what) {
    lp_bytes wanted = test_read(path);
    cr_assert(got.size == wanted.size && memcmp(got.data, wanted.data, got.size) == 0,
              "%s differs from %s", what, path);
}

static void run_command(const char *words) {
    test_result got = test_shell("cd '%s' && layerpipe %s --backend cpu", test_path(""), words);
    cr_assert_leq(got.status, 1, "%s: %s", words, got.err);
}

Test(view_edits, one_step_saves_what_its_command_writes) {
    static const char *const cases[][2] = {
        {"'steps': [{'op': 'repair'}]", "repair part.ctb -o"},
        {"'steps': [{'op': 'repair', 'set': {'support': true, 'vent_diameter': '1mm'}}]",
         "repair part.ctb --support --vent 1mm -o"},
        {"'steps': [{'op': 'settings', 'set': {'layers': 'normal', 'exposure_s': 2.2}}]",
         "edit part.ctb settings layers=normal exposure_s=2.2 -o"},
        {"'steps': [{'recipe': 'elephant-foot', 'set': {'inset': '0.1mm'}, 'label': 'Trim'}]",
         "edit part.ctb elephant-foot inset=0.1mm -o"},
        {"'extension': 'sl1'", "convert part.ctb"},
        {"'extension': 'goo', 'mirror': 'x'", "convert part.ctb --mirror x"}};
    viewed seen = viewed_open(viewed_sample("part.ctb"), 2, NULL);
    lp_bytes before = test_read(seen.path);
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        viewed_answer saved = viewed_ask(&seen, "{'ask': 'save', %s}", cases[i][0]);
        run_command(test_format("%s %s", cases[i][1], saved.file_name));
        assert_is_file(saved.bytes, test_path(saved.file_name), cases[i][0]);
    }
    assert_is_file(before, seen.path, "the input");
    viewed_close(&seen);
}

Test(view_edits, saving_tells_what_a_format_loses) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    ASSERT_CONTAINS(viewed_ask(&seen, "{'ask': 'save', 'extension': 'ctb'}").warnings,
                    "\"part-converted.ctb: this format keeps 128 levels of grey");
    ASSERT_TEXT(viewed_ask(&seen, "{'ask': 'save'}").warnings, "[]");
    viewed_close(&seen);
}

Test(view_edits, a_folder_of_pictures_is_edited_as_lpz) {
    viewed seen = viewed_open(viewed_sample("pictures"), 1, NULL);
    const char *steps = "'steps': [{'op': 'repair'}]";
    json_decref(viewed_json(&seen, "{'ask': 'check', %s}", steps));
    ASSERT_TEXT(viewed_ask(&seen, "{'ask': 'save', %s}", steps).file_name, "pictures-mended.lpz");
    viewed_close(&seen);
}

Test(view_edits, steps_count_the_layers_that_are_left) {
    test_stack stack = MEND_DRAW(12, {0, 0, 96, 96, 4, 6, 0});
    viewed seen = viewed_open(test_stack_save(&stack, "gap.lpz", NULL), 1, NULL);
    lp_bytes saved =
        viewed_ask(&seen, "{'ask': 'save', 'steps': [{'op': 'repair', 'set': {'drop_empty': true}},"
                          "{'op': 'brush', 'set': {'stroke': '50,50', 'layers': 5}}]}")
            .bytes;
    test_stack after = test_stack_load(test_write("saved.lpz", saved.data, saved.size));
    cr_assert_eq(after.layers, 9);
    cr_assert_eq(*test_pixel(&after, 50, 50, 5), 255);
    free(stack.pixels);
    free(after.pixels);
    viewed_close(&seen);
}

/* Saves what the steps give, and asserts that it has the layers that they give one file at a time.
 */
static void assert_steps_see_each_other(const char *path, const char *one, const char *other) {
    viewed seen = viewed_open(path, 1, NULL);
    lp_bytes both = viewed_ask(&seen, "{'ask': 'save', 'steps': [%s, %s]}", one, other).bytes;
    lp_bytes half = viewed_ask(&seen, "{'ask': 'save', 'steps': [%s]}", one).bytes;
    viewed_close(&seen);
    seen = viewed_open(test_write("half.goo", half.data, half.size), 1, NULL);
    lp_bytes rest = viewed_ask(&seen, "{'ask': 'save', 'steps': [%s]}", other).bytes;
    viewed_close(&seen);
    test_write("both.goo", both.data, both.size);
    test_write("rest.goo", rest.data, rest.size);
    test_result got = test_shell("cd '%s' && layerpipe diff both.goo rest.goo", test_path(""));
    cr_assert_eq(got.status, 0, "%s, then %s: %s%s", one, other, got.out, got.err);
}

Test(view_edits, a_step_goes_by_the_settings_of_those_before_it) {
    assert_steps_see_each_other(viewed_sample("part.goo"),
                                "{'op': 'settings', 'set': {'bottom_layers': 17}}",
                                "{'op': 'erode', 'set': {'radius': '1px', 'layers': 'bottom'}}");
}

Test(view_edits, a_range_of_all_layers_takes_any_heights) {
    test_stack stack = MEND_DRAW(4, {0, 0, 9, 9, 0, 3, 255});
    shape_save(&stack, "falls.lpz", 0.05, 0.05, (double[]){0.05, 0.1, 5, 0.15});
    run_command("edit falls.lpz range -o same.lpz");
    test_result got = test_shell("cd '%s' && layerpipe diff falls.lpz same.lpz", test_path(""));
    cr_assert_eq(got.status, 0, "%s%s", got.out, got.err);
    free(stack.pixels);
}

Test(view_edits, an_input_that_is_written_over_is_not_mixed_with_its_successor) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    test_result made =
        test_shell("cd '%s' && layerpipe edit part.goo flip axis=x -o flipped.goo --backend cpu && "
                   "cat flipped.goo flipped.goo > part.goo",
                   test_path(""));
    cr_assert_eq(made.status, 0, "%s", made.err);
    static const char *const asks[] = {"'check'", "'layer', 'layer': 3", "'surface'", "'save'",
                                       "'try', 'steps': [{'op': 'repair'}]"};
    for (size_t i = 0; i < LP_COUNT(asks); i++)
        ASSERT_TEXT(viewed_try(&seen, "{'ask': %s}", asks[i]).err.message,
                    "part.goo has changed since it was opened; open it again");
    viewed_ask(&seen, "{'ask': 'job', 'steps': [{'op': 'repair'}]}");
    viewed_close(&seen);
}

Test(view_edits, an_input_whose_name_is_taken_stays_as_it_was) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 1, NULL);
    lp_bytes before = viewed_ask(&seen, "{'ask': 'save'}").bytes;
    run_command("edit part.goo invert -o other.goo");
    cr_assert_eq(rename(test_path("other.goo"), seen.path), 0);
    assert_is_file(viewed_ask(&seen, "{'ask': 'save'}").bytes,
                   test_write("before.goo", before.data, before.size), "the copy");
    viewed_close(&seen);
}

Test(view_edits, a_recipe_that_fails_its_own_check_is_refused) {
    const char *recipe = test_write_text(
        "strict.toml", "fail_on = 'error'\n[node.a]\nop = 'repair'\nfrom = 'input'\n[output]\n"
                       "from = 'a'\nwhen = 'passed'\n");
    viewed seen = viewed_open(
        viewed_sample("part.goo"), 1,
        &(lp_view_params){LP_INIT(lp_view_params), .recipes = &recipe, .recipe_count = 1});
    cr_assert_eq(viewed_try(&seen, "{'ask': 'save', 'steps': [{'recipe': 'strict'}]}").err.status,
                 LP_ERR_REFUSED);
    viewed_close(&seen);
}

Test(view_edits, a_recipe_that_raises_does_so_once) {
    const char *recipe = test_write_text(
        "up.toml",
        "[node.a]\nop = 'repair'\nfrom = 'input'\nraise = '3mm'\n[output]\nfrom = 'a'\n");
    viewed seen = viewed_open(
        viewed_sample("part.goo"), 1,
        &(lp_view_params){LP_INIT(lp_view_params), .recipes = &recipe, .recipe_count = 1});
    const char *job =
        viewed_ask(&seen, "{'ask': 'job', 'steps': [{'op': 'invert'}, {'recipe': 'up'}]}")
            .bytes.data;
    ASSERT_CONTAINS(job, "op = \"repair\"\nfrom = \"invert\"\nraise");
    cr_assert_null(strstr(strstr(job, "raise") + 1, "raise"), "%s", job);
    viewed_close(&seen);
}

/* ---- Fixes ---- */

static char *text_of(const json_t *value) {
    char *text = json_dumps(value, 0), *copy = test_format("%s", text);
    free(text);
    return copy;
}

static const char cavities_and_islands[] = "'settings': {'only': 'island,trap,cup,empty'}";

/* A finding in short, as it stays while others are mended. */
static char *brief(const json_t *finding) {
    return test_format("%s %lld-%lld", json_string_value(json_object_get(finding, "kind")),
                       mend_number(finding, "first_layer"), mend_number(finding, "last_layer"));
}

static bool is_listed(const json_t *report, const json_t *finding) {
    return strstr(shape_summary(report), test_format(" %s ", brief(finding)));
}

/* A trap is a cup until it closes, and the two are mended together. */
static bool are_one_cavity(const json_t *a, const json_t *b) {
    return a == b || mend_number(a, "trap") == mend_number(b, "id") ||
           mend_number(b, "trap") == mend_number(a, "id");
}

Test(view_edits, each_fix_mends_its_finding_and_no_other) {
    viewed seen = viewed_open(viewed_sample("part.goo"), 2, NULL);
    json_t *before = viewed_json(&seen, "{'ask': 'check', %s}", cavities_and_islands);
    json_t *findings = json_object_get(before, "findings"), *finding, *fix, *other;
    size_t i, j, k, tried = 0;
    json_array_foreach(findings, i, finding) {
        json_array_foreach(json_object_get(finding, "fixes"), j, fix) {
            json_t *after =
                viewed_json(&seen, "{'ask': 'check', %s, 'steps': [%s]}", cavities_and_islands,
                            text_of(json_object_get(fix, "step")));
            json_array_foreach(findings, k, other) {
                cr_expect_eq(is_listed(after, other), !are_one_cavity(finding, other),
                             "%s, after %s of %s: %s", brief(other), text_of(fix), brief(finding),
                             shape_summary(after));
            }
            json_decref(after);
            tried++;
        }
    }
    cr_assert_geq(tried, 9, "%s", shape_summary(before));
    json_decref(before);
    viewed_close(&seen);
}

/* ---- Random lists of steps ---- */

static const char *roll_fix(test_dice *dice, const json_t *report) {
    const json_t *findings = json_object_get(report, "findings");
    const json_t *fixes = json_object_get(
        json_array_get(findings, test_roll(dice, 0, (int32_t)json_array_size(findings))), "fixes");
    return fixes ? text_of(json_object_get(json_array_get(fixes, 0), "step")) : "{'op': 'repair'}";
}

static const char *roll_step(test_dice *dice, const json_t *report) {
    int32_t at[4], layer = test_roll(dice, 0, 70), grey = test_roll(dice, -255, 510);
    for (size_t i = 0; i < LP_COUNT(at); i++)
        at[i] = test_roll(dice, -5, 205);
    const char *steps[] = {
        roll_fix(dice, report),
        roll_fix(dice, report),
        "{'op': 'repair', 'set': {'drop_empty': true}}",
        "{'op': 'repair', 'set': {'delete_at': '2.5,3,3.3', 'delete': 0, 'fill': 0}}",
        "{'op': 'repair', 'set': {'support_at': '2.5,3,3', 'delete': 0, 'fill': 0}}",
        "{'op': 'repair', 'set': {'vent_at': '-4,-1.7,2', 'vent_at_diameter': '1mm'}}",
        test_format("{'op': 'brush', 'set': {'stroke': '%d,%d; %d,%d', 'diameter': '9px', 'grey': "
                    "%d, 'layers': '%d..%d'}}",
                    at[0], at[1], at[2], at[3], LP_CLAMP(grey, 0, 255), layer, layer + 2),
        test_format("{'op': 'settings', 'set': {'layers': 'normal', 'exposure_s': %d}}",
                    1 + layer % 5),
        test_format("{'op': 'settings', 'set': {'bottom_layers': %d}}", 1 + layer % 9),
        test_format("{'op': 'settings', 'set': {'layers': 'normal', 'lift_mm_min': %d}}",
                    60 + 30 * layer),
        "{'op': 'repair', 'set': {'raise': '2mm'}}",
        "{'op': 'reheight', 'set': {'to': '0.048mm', 'method': 'nearest'}}",
        "{'op': 'blur', 'set': {'radius': '1px'}}",
        "{'op': 'range', 'set': {'last': 74}}",
        "{'recipe': 'elephant-foot', 'set': {'inset': '0.1mm'}}"};
    return steps[test_roll(dice, 0, LP_COUNT(steps) - 1)];
}

static void assert_same_findings(json_t *shown, const char *path, const char *steps) {
    json_t *wanted = shape_check(path, "areas=true"), *finding;
    size_t i;
    json_array_foreach(json_object_get(shown, "findings"), i, finding) {
        json_object_del(finding, "fixes");
    }
    json_object_set(wanted, "input", json_object_get(shown, "input"));
    cr_assert(json_equal(shown, wanted), "after %s, the page has %s, and the saved file %s", steps,
              shape_summary(shown), shape_summary(wanted));
    json_decref(wanted);
}

/* The steps come one by one, as from a page, so most results are made from the one before. */
static void try_random_steps(test_dice *dice, const char *path) {
    viewed seen = viewed_open(path, (uint32_t)test_roll(dice, 1, 2), NULL);
    json_t *shown = viewed_json(&seen, "{'ask': 'check'}");
    const char *steps = "";
    for (int32_t count = test_roll(dice, 2, 5); count; count--) {
        const char *more = test_format("%s%s%s", steps, *steps ? ", " : "", roll_step(dice, shown));
        if (viewed_try(&seen, "{'ask': 'try', 'steps': [%s]}", more).err.status != LP_OK)
            continue;
        steps = more;
        json_decref(shown);
        shown = viewed_json(&seen, "{'ask': 'check', 'steps': [%s]}", steps);
    }
    viewed_answer saved = viewed_ask(&seen, "{'ask': 'save', 'steps': [%s]}", steps);
    viewed_answer job = viewed_ask(&seen, "{'ask': 'job', 'steps': [%s]}", steps);
    test_write(job.file_name, job.bytes.data, job.bytes.size);
    run_command(test_format("run %s", job.file_name));
    assert_is_file(saved.bytes, test_path(saved.file_name), steps);
    assert_same_findings(shown, test_path(saved.file_name), steps);
    json_decref(shown);
    viewed_close(&seen);
}

Test(view_edits, what_is_shown_is_what_is_saved_and_what_the_job_file_writes) {
    const char *paths[] = {viewed_sample("a.goo"), viewed_sample("b.ctb"), viewed_sample("c.pwc"),
                           viewed_sample("d.sl1")};
    for (uint32_t seed = 0; seed < test_seeds(12); seed++)
        try_random_steps(&(test_dice){seed}, paths[seed % LP_COUNT(paths)]);
}
