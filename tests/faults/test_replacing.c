/* The moment when results take their names: on shares, on failing disks, and beside other programs.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/faults/support/plate.h"
#include "tests/faults/support/share.h"

static lp_context *ctx;
static test_stack plate;
static char *input;

static void set_up(void) {
    ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 2});
    plate = faults_plate(4);
    input = test_stack_save(&plate, "d/a.goo", NULL);
}

static void tear_down(void) {
    share_follow(NULL);
    lp_context_destroy(ctx);
}

TestSuite(replacing, .init = set_up, .fini = tear_down);

static lp_reader *open_reader(const char *path) {
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    return reader;
}

/* `meanwhile` is a command to run in the folder d, just before the outputs take their names. */
static lp_status interfere(void *meanwhile, const char *path, lp_error *err) {
    (void)path, (void)err;
    cr_assert_eq(test_shell("cd '%s' && %s", test_path("d"), (char *)meanwhile).status, 0);
    return LP_OK;
}

/* Runs a job in place, whose node `flip` inverts the input. */
static lp_error run(lp_reader *reader, const char *keys, share_rules *rules, char *meanwhile) {
    char *file = test_write_text(
        "job.toml", test_format("node.flip = {op = 'invert', from = 'input'}\n%s", keys));
    lp_job *job;
    ASSERT_OK(lp_job_load(file, &job, &err));
    lp_run_params params = {LP_INIT(lp_run_params), .in_place = true,
                            .verify = meanwhile ? interfere : NULL, .user = meanwhile};
    lp_error outcome = {0};
    share_follow(rules);
    outcome.status = lp_run_job(ctx, job, reader, &params, NULL, &outcome);
    share_follow(NULL);
    lp_job_destroy(job);
    return outcome;
}

static uint8_t corner_of(const lp_reader *reader) {
    uint8_t grey;
    ASSERT_OK(lp_reader_pixels(reader, 0, (uint32_t[]){0, 0, 1, 1}, &grey, 1, &err));
    return grey;
}

static bool is_inverted(const char *path) {
    lp_reader *reader = open_reader(path);
    uint8_t grey = corner_of(reader);
    lp_reader_close(reader);
    return grey == 255;
}

Test(replacing, in_place_works_on_smb_however_many_readers_have_the_file_open) {
    static const char *const names[] = {"a.goo", "a.ctb", "a.sl1", "a.lpz", "a"};
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        char *name = test_format("%zu/%s", i, names[i]);
        char *path = test_stack_save(&plate, name, NULL);
        lp_reader *reader = open_reader(path), *viewer = open_reader(path);
        lp_error outcome =
            run(reader,
                test_format("node.again = {op = 'stack', path = '%s'}\n"
                            "node.parts = {op = 'components', from = 'again'}\n"
                            "output = {from = 'flip', path = '%s', like = '%s', mirror = 'none'}",
                            name, name, name),
                &(share_rules){.is_smb = true}, NULL);
        cr_assert_eq(outcome.status, LP_OK, "%s", outcome.message);
        cr_assert(is_inverted(path), "%s", name);
        cr_assert_str_eq(faults_listing(test_path(test_format("%zu", i))),
                         test_format("%s ", names[i]));
        lp_reader_close(reader);
        lp_reader_close(viewer);
    }
}

Test(replacing, a_repair_in_place_works_on_smb_and_ends_the_reader) {
    lp_reader *reader = open_reader(input);
    share_follow(&(share_rules){.is_smb = true});
    ASSERT_OK(lp_repair(ctx, reader, input,
                        &(lp_repair_params){LP_INIT(lp_repair_params), .in_place = true}, NULL,
                        &err));
    share_follow(NULL);
    test_stack mended = test_stack_load(input);
    cr_assert_eq(*test_pixel(&mended, 30, 12, 1), 0);
    lp_error why;
    cr_assert_eq(lp_reader_pixels(reader, 0, NULL, mended.pixels, mended.width, &why), LP_ERR_IO);
    ASSERT_CONTAINS(why.message, "open it again");
    free(mended.pixels);
    lp_reader_close(reader);
}

Test(replacing, a_reader_keeps_the_earlier_content_and_cannot_replace_the_result) {
#ifdef LP_PLAIN_POSIX
    cr_skip_test("the plain POSIX variant cannot swap two names, so a reader loses its file");
#endif
    lp_reader *reader = open_reader(input);
    const char *keys = "output = {from = 'flip', path = 'd/a.goo'}";
    cr_assert_eq(run(reader, keys, NULL, NULL).status, LP_OK);
    cr_assert_eq(corner_of(reader), 0);
    ASSERT_CONTAINS(run(reader, keys, NULL, NULL).message, "replaced after it was opened");
    cr_assert(is_inverted(input));
    cr_assert_str_eq(faults_listing(test_path("d")), "a.goo ");
    lp_reader_close(reader);
}

Test(replacing, a_result_whose_target_has_gone_is_kept_and_named) {
    lp_reader *reader = open_reader(input);
    int other_program = open(input, O_RDONLY);
    lp_error outcome = run(reader, "output = {from = 'flip', path = 'd/a.goo'}",
                           &(share_rules){.is_smb = true}, NULL);
    close(other_program);
    lp_reader_close(reader);
    cr_assert_eq(outcome.status, LP_ERR_IO);
    ASSERT_CONTAINS(outcome.message, " is kept as ");
    cr_assert(is_inverted(strstr(outcome.message, " is kept as ") + strlen(" is kept as ")));
}

static const char several[] =
    "node.sums = {op = 'measure', from = 'input', csv = 'd/a.csv'}\n"
    "output = [{from = 'flip', path = 'd/a.goo'},"
    " {from = 'flip', path = 'd/new.lpz'}, {from = 'flip', path = 'd/pngs'},"
    " {from = 'flip', path = 'd/old.lpz'}]";

static const char *digest(void) {
    return test_shell("cd '%s' && find . -type f | sort | xargs cksum", test_path("d")).out;
}

static void lay_out_earlier_files(void) {
    test_shell("rm -r '%s'", test_path("d"));
    test_stack_save(&plate, "d/a.goo", NULL);
    test_stack_save(&plate, "d/pngs", NULL);
    test_write_text("d/a.csv", "earlier");
    test_write_text("d/old.lpz", "earlier");
}

Test(replacing, several_outputs_take_their_names_together_or_not_at_all) {
    for (int is_smb = 0; is_smb < 2; is_smb++) {
        int failed = 0;
        for (int first = 0, renames = 1; first <= renames; first++) {
            lay_out_earlier_files();
            const char *before = digest();
            lp_reader *reader = open_reader(input);
            share_rules rules = {.is_smb = is_smb, .first_failure = first, .failures = 1};
            lp_error outcome = run(reader, several, &rules, NULL);
            renames = rules.renames;
            cr_assert_eq(corner_of(reader), 0);
            lp_reader_close(reader);
            if (outcome.status != LP_OK) {
                failed++;
                ASSERT_CONTAINS(outcome.message, "cannot give the result its name");
                cr_assert_str_eq(digest(), before, "rename %d", first);
                continue;
            }
            cr_assert_str_eq(faults_listing(test_path("d")), "a.csv a.goo new.lpz old.lpz pngs ");
            cr_assert(is_inverted(input) && is_inverted(test_path("d/pngs")) &&
                      is_inverted(test_path("d/old.lpz")));
            ASSERT_CONTAINS((const char *)test_read(test_path("d/a.csv")).data, "layer,");
        }
        cr_assert_geq(failed, is_smb ? 8 : 2);
    }
}

Test(replacing, when_renames_fail_for_good_no_earlier_file_is_deleted) {
    for (int first = 0; first < 8; first++) {
        lay_out_earlier_files();
        const char *sums = "cd '%s' && find . -type f -exec md5sum {} + | cut -c-32 | sort >../%s";
        test_shell(sums, test_path("d"), "before");
        lp_reader *reader = open_reader(input);
        lp_error outcome = run(reader, several,
                               &(share_rules){true, .first_failure = first, .failures = 99}, NULL);
        lp_reader_close(reader);
        cr_assert_eq(outcome.status, LP_ERR_IO);
        if (first)
            ASSERT_CONTAINS(outcome.message, "is kept as");
        test_shell(sums, test_path("d"), "after");
        cr_assert_str_empty(test_shell("cd '%s' && comm -23 before after", test_path("")).out);
    }
}

Test(replacing, a_target_that_turns_into_a_folder_stops_every_output) {
    lay_out_earlier_files();
    lp_reader *reader = open_reader(input);
    lp_error outcome = run(reader, several, NULL, "mkdir -p new.lpz/mine");
    lp_reader_close(reader);
    ASSERT_CONTAINS(outcome.message, "new.lpz: it exists, and is not a plain file");
    cr_assert_not(is_inverted(input));
    cr_assert_str_eq(test_read(test_path("d/a.csv")).data, "earlier");
    cr_assert_str_eq(faults_listing(test_path("d/new.lpz")), "mine ");
}

Test(replacing, in_place_leaves_an_input_that_changed_during_the_run) {
    static char *const rows[][3] = {
        {"d/a.goo", "d/a.goo", "cp -p a.goo b && mv b a.goo"},
        {"d/a.goo", "d/a.goo", "touch -d tomorrow a.goo"},
        {"d/a.goo", "d/a.goo", "cp -p a.goo ../b && echo >>a.goo && touch -r ../b a.goo"},
        {"d/pngs", "d/pngs", "touch -d tomorrow pngs/*1.png"}};
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        lay_out_earlier_files();
        lp_reader *reader = open_reader(test_path(rows[i][0]));
        lp_error outcome =
            run(reader, test_format("output = {from = 'flip', path = '%s'}", rows[i][1]), NULL,
                rows[i][2]);
        lp_reader_close(reader);
        cr_assert_eq(outcome.status, LP_ERR_IO, "%s", rows[i][2]);
        ASSERT_CONTAINS(outcome.message, "after it was opened");
        cr_assert_not(is_inverted(test_path(rows[i][1])));
    }
}

Test(replacing, an_input_that_was_moved_to_the_outputs_name_stays) {
    lp_reader *reader = open_reader(input);
    cr_assert_eq(rename(input, test_path("d/b.goo")), 0);
    lp_error why;
    cr_assert_eq(lp_convert(ctx, reader, test_path("d/b.goo"), NULL, NULL, &why), LP_ERR_IO);
    ASSERT_CONTAINS(why.message, "moved");
    lp_reader_close(reader);
}

Test(replacing, an_input_that_was_deleted_during_the_run_gets_its_result) {
    lp_reader *reader = open_reader(input);
    cr_assert_eq(run(reader, "output = {from = 'flip', path = 'd/a.goo'}", NULL, "rm a.goo").status,
                 LP_OK);
    lp_reader_close(reader);
    cr_assert(is_inverted(input));
}

/* As when they differ only in case, on a file system that ignores it. */
Test(replacing, two_new_outputs_that_prove_to_be_one_are_both_taken_back) {
    lp_output outputs[2];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(lp_output_stage(&outputs[i], test_path("d/b.goo"), (lp_bytes){"b", 1}, &err));
    outputs[0].next = &outputs[1];
    lp_error why;
    cr_assert_eq(lp_outputs_commit(outputs, NULL, &why), LP_ERR_IO);
    ASSERT_CONTAINS(why.message, "File exists");
    for (int i = 0; i < 2; i++)
        lp_output_close(&outputs[i]);
    cr_assert_str_eq(faults_listing(test_path("d")), "a.goo ");
}

Test(replacing, a_batch_may_write_names_that_differ_in_case_only_where_they_are_two_files) {
    static const char *const rows[][2] = {{"d/Part.ctb", "d/part.CTB"},
                                          {"d/Über.ctb", "d/über.ctb"},
                                          {"d/New/er/b.ctb", "d/new/ER/b.ctb"},
                                          {"d/Layers", "d/layers/b.ctb"}};
    const char *inputs[] = {input, test_stack_save(&plate, "e/a.goo", NULL)};
    for (size_t i = 0; i < 2 * LP_COUNT(rows); i++) {
        share_rules rules = {.ignores_case = i % 2};
        lp_path_guard *guard;
        ASSERT_OK(lp_path_guard_create(false, &guard, &err));
        share_follow(&rules);
        lp_status status = LP_OK;
        for (int k = 0; k < 2 && status == LP_OK; k++) {
            ASSERT_OK(lp_path_guard_add(guard, LP_USE_INPUT, inputs[k], &err));
            status = lp_path_guard_add(guard, LP_USE_OUTPUT, test_path(rows[i / 2][k]), NULL);
        }
        share_follow(NULL);
        lp_path_guard_destroy(guard);
        cr_assert_eq(status, rules.ignores_case ? LP_ERR_USAGE : LP_OK, "%s", rows[i / 2][0]);
        cr_assert_str_eq(faults_listing(test_path("d")), "a.goo ");
    }
}

Test(replacing, new_folders_and_the_new_name_are_synced) {
    share_rules rules = {0};
    share_follow(&rules);
    ASSERT_OK(lp_write_file(test_path("d/new/r.json"), "{}", 2, &err));
    share_follow(NULL);
    cr_assert_str_eq(rules.events, "ddfrfd");
}
