/* No command, job or batch replaces a file that it needs, or one that it was not meant to. */
#include <stdlib.h>

#include "tests/faults/support/plate.h"

static test_result in_folder(const char *command) {
    return test_shell("cd '%s' && %s", test_path("d"), command);
}

static void set_up(void) {
    test_stack plate = faults_plate(4);
    test_stack_save(&plate, "d/a.goo", NULL);
    test_stack_save(&plate, "d/b.goo", NULL);
    test_stack_save(&plate, "d/pngs", NULL);
    test_write_text("d/flip.toml", "node.flip = {op = 'invert', from = 'input'}\n");
    test_write_text("d/csv.toml", "node.m = {op = 'measure', from = 'input', csv = 'm.csv'}\n");
    test_write_text("d/stack.toml", "node.s = {op = 'stack', path = 'b.goo'}\n");
    test_write_text("d/image.toml", "node.s = {op = 'image', path = 'pngs/00001.png'}\n");
    test_write_text("d/lut.toml", "node.s = {op = 'lut', from = 'input', path = 't.txt'}\n");
    cr_assert_eq(in_folder("seq 0 255 >t.txt && mkdir sub && cp a.goo sub && ln -s a.goo soft.goo "
                           "&& ln b.goo hard.goo && ln -s . here && ln -s new later && "
                           "cp b.goo b.bak && ls pngs/00001.png")
                     .status,
                 0);
}

TestSuite(paths, .init = set_up);

static const char *state(void) {
    return in_folder("find . | sort; find . -type f | sort | xargs cksum").out;
}

static void assert_all_refused(const char *const (*rows)[2], size_t count) {
    const char *before = state();
    for (size_t i = 0; i < count; i++) {
        test_result result = in_folder(test_format("layerpipe %s", rows[i][0]));
        cr_assert_eq(result.status, 2, "%s: status %d: %s", rows[i][0], result.status, result.err);
        cr_assert(strstr(result.err, rows[i][1]), "%s: %s", rows[i][0], result.err);
        cr_assert_str_eq(state(), before, "%s", rows[i][0]);
    }
}

Test(paths, the_input_is_known_by_any_path) {
    static const char *const rows[][2] = {
        {"run flip.toml a.goo -o new/../a.goo", "--in-place"},
        {"run flip.toml a.goo -o new/er/../../here/./a.goo", "--in-place"},
        {"run flip.toml a.goo -o new/../later/../a.goo", "--in-place"},
        {"run flip.toml a.goo -o new/../soft.goo", "--in-place"},
        {"run flip.toml soft.goo -o \"$PWD\"//sub/../a.goo", "--in-place"},
        {"run flip.toml b.goo -o hard.goo", "--in-place"},
        {"run flip.toml pngs -o new/../pngs/", "--in-place"},
        {"convert a.goo new/../a.goo", "--in-place"},
        {"repair a.goo -o new/../", "--in-place"},
        {"convert pngs/00001.png pngs", "the folder that holds"}};
    assert_all_refused(rows, LP_COUNT(rows));
}

Test(paths, all_that_a_job_reads_is_kept) {
    static const char *const rows[][2] = {
        {"convert a.goo b.goo --like b.goo", "read for this run"},
        {"convert a.goo new/../hard.goo --like b.goo --in-place", "read for this run"},
        {"run stack.toml a.goo -o b.goo", "read for this run"},
        {"run image.toml a.goo -o pngs", "the folder that holds"},
        {"run lut.toml a.goo -o c.goo --report t.txt", "read for this run"},
        {"run flip.toml a.goo -o c.goo --report new/../flip.toml", "read for this run"},
        {"edit a.goo -o c.goo --report csv.toml ./csv.toml invert", "read for this run"},
        {"edit a.goo -o c.goo ./csv.toml invert measure csv=csv.toml", "read for this run"},
        {"run csv.toml a.goo --set node.m.csv=csv.toml", "read for this run"},
        {"run flip.toml a.goo -o flip.toml --set output.keep_format=true", "read for this run"},
        {"run flip.toml pngs -o c.goo --report pngs/layerpipe.json", "would replace a slice"}};
    assert_all_refused(rows, LP_COUNT(rows));
}

Test(paths, text_never_replaces_a_slice_file) {
    static const char *const rows[][2] = {
        {"run flip.toml -o 'out/{name}.goo' --report a.goo b.goo", "would replace a slice"},
        {"run flip.toml -o c.goo --report b.bak a.goo", "would replace a slice"},
        {"run flip.toml -o c.goo --report new/../b.bak a.goo", "would replace a slice"},
        {"run flip.toml -o c.goo --report new.CTB a.goo", "pass for one"},
        {"run csv.toml a.goo --set node.m.csv=b.goo", "would replace a slice"},
        {"run csv.toml a.goo --set node.m.csv=a.goo --in-place", "is the input"},
        {"check --html a.goo b.goo", "would replace a slice"},
        {"check --html b.bak a.goo", "would replace a slice"},
        {"check --html pngs/00001.png pngs", "would replace a slice"},
        {"repair a.goo -o c.goo --html b.bak", "would replace a slice"},
        {"repair a.goo --dry-run --html new/../b.goo", "would replace a slice"},
        {"repair a.goo -o c --html new/../c", "would replace the output"}};
    assert_all_refused(rows, LP_COUNT(rows));
}

Test(paths, a_slice_file_of_any_format_is_known_without_its_extension) {
    test_stack plate = faults_plate(2);
    for (const lp_codec *const *codec = lp_codecs; *codec; codec++) {
        if (!(*codec)->begin || !*(*codec)->extensions[0])
            continue;
        char *path = test_stack_save(&plate, test_format("x.%s", (*codec)->extensions[0]), NULL);
        cr_assert_eq(rename(path, test_path("x")), 0);
        lp_path_guard *guard;
        ASSERT_OK(lp_path_guard_create(true, &guard, &err));
        cr_assert_eq(lp_path_guard_add(guard, LP_USE_REPORT, test_path("x"), NULL), LP_ERR_USAGE);
        lp_path_guard_destroy(guard);
    }
}

Test(paths, one_file_of_a_batch_spoils_nothing_of_another) {
    static const char *const rows[][2] = {
        {"run flip.toml a.goo a.goo -o {name}.goo --in-place", "more than once"},
        {"run flip.toml a.goo soft.goo -o {name}.goo --in-place", "more than once"},
        {"run flip.toml sub sub/a.goo -o sub/{name}.goo --in-place", "more than once"},
        {"run stack.toml b.goo a.goo -o {name}.goo --in-place", "more than once"},
        {"run flip.toml a.goo sub/a.goo -o out/{name}.goo", "put {name}"},
        {"run flip.toml a.goo b.goo -o {name}/../one.goo", "put {name}"},
        {"run flip.toml a.goo b.goo -o out/{name}.goo --report {name}/../r.json", "put {name}"},
        {"run flip.toml sub/a.goo a.goo -o {name}.goo --in-place", "put {name}"},
        {"check a.goo sub/a.goo --html {name}.html", "put {name}"},
        {"check a.goo b.goo --html {name}/../one.html", "put {name}"}};
    assert_all_refused(rows, LP_COUNT(rows));
}

Test(paths, what_loses_nothing_is_allowed) {
    static const char *const commands[] = {
        "run flip.toml a.goo a.goo -o out/{name}.goo --report r.json",
        "run flip.toml a.goo b.goo -o out/{name}.goo --report r.json",
        "run flip.toml a.goo -o out/pngs --report out/pngs/r.json",
        "run flip.toml pngs -o c.goo --report pngs/r.json",
        "run flip.toml pngs -o c.goo --report pngs/r.json",
        "check a.goo a.goo --html p.html --fail-on never",
        "run stack.toml b.goo -o b.goo --in-place",
        "convert a.goo new/../a.goo --like a.goo --in-place"};
    for (size_t i = 0; i < LP_COUNT(commands); i++) {
        test_result result = in_folder(test_format("layerpipe %s", commands[i]));
        cr_assert_eq(result.status, 0, "%s: %s", commands[i], result.err);
    }
}

Test(paths, the_library_guards_a_run_by_itself) {
    static const char *const jobs[] = {
        "output = {from = 'input', path = '@/new/../a.goo'}",
        "output = {from = 'input', path = '@/b.goo', like = '@/hard.goo'}",
        "node.s = {op = 'stack', path = '@/b.goo'}\noutput.path = '@/b.goo'",
        "node.m = {op = 'measure', from = 'input', csv = '@/b.bak'}",
        "node.m = {op = 'measure', from = 'input', csv = '@/m.csv'}\n"
        "node.n = {op = 'measure', from = 'input', csv = '@/here/m.csv', at = 9}",
        "output = [{from = 'input', path = '@/out'}, {from = 'input', path = '@/out/c.goo'}]",
        "output = [{from = 'input', path = '@/new/c.goo'}, {from = 'input', path = "
        "'@/later/c.goo'}]"};
    lp_context *ctx = test_context(NULL);
    const char *before = state();
    for (size_t i = 0; i < LP_COUNT(jobs); i++) {
        char *toml = test_format("%s", jobs[i]);
        for (char *mark; (mark = strchr(toml, '@'));)
            toml = test_format("%.*s%s%s", (int)(mark - toml), toml, test_path("d"), mark + 1);
        lp_error why = test_run_fails(ctx, toml, test_path("d/a.goo"));
        cr_assert_eq(why.status, LP_ERR_USAGE, "%s: %s", toml, why.message);
        cr_assert_str_eq(state(), before, "%s", toml);
    }
    lp_context_destroy(ctx);
}
