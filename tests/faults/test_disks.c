/* Trouble with files while a run is under way. An earlier output is always left as it was. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/context.h"
#include "engine/print/printers.h"
#include "tests/faults/support/plate.h"

static const char *const families[] = {"goo",     "lpz", "ctb", "pm5s", "cxdlp",
                                       "cxdlpv4", "sl1", "cws", "pwsz"};
static lp_context *ctx;

static void set_up(void) {
    ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 1});
    test_dice dice = {1};
    test_stack stack = test_stack_random(&dice, 200, 100, 60);
    test_stack_save(&stack, "input.goo", NULL);
    free(stack.pixels);
}

static void tear_down(void) {
    lp_context_destroy(ctx);
}

TestSuite(disks, .init = set_up, .fini = tear_down);

static lp_reader *open_input(const char *path) {
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    return reader;
}

/* An extension that belongs to one printer takes only that printer's screen. */
static bool needs_resampling(size_t family) {
    return family < LP_COUNT(families) && lp_printer_of_extension(families[family]);
}

static void assert_only_the_earlier(const char *name) {
    cr_assert_str_eq(faults_listing(test_path("out")), test_format("%s ", name));
    cr_assert_str_eq(test_read(test_path(test_format("out/%s", name))).data, "earlier");
}

/* The disk is a small file system in memory, which only this test's shell can see. */
Test(disks, a_full_disk) {
    mkdir(test_path("out"), 0777);
    const char *on_small_disk = test_format(
        "cd '%s' && unshare -Urm sh -c 'mount -t tmpfs -o size=24k none out && eval \"$0\"'",
        test_path(""));
    if (test_shell("%s true", on_small_disk).status != 0)
        cr_skip_test("this system gives no user a mount namespace");
    for (size_t i = 0; i <= LP_COUNT(families); i++) {
        const char *name = i < LP_COUNT(families) ? test_format("a.%s", families[i]) : "folder";
        test_result result =
            test_shell("%s 'printf earlier >out/a.%s; layerpipe convert --backend cpu input.goo "
                       "out/%s %s; echo $?; ls -A out | wc -l; cat out/*'",
                       on_small_disk, families[i % LP_COUNT(families)], name,
                       needs_resampling(i) ? "--resample --mirror none" : "");
        cr_assert_str_eq(result.out, "3\n1\nearlier", "%s: %s%s", name, result.out, result.err);
        ASSERT_CONTAINS(result.err, test_format("out/%s: ", name));
        ASSERT_CONTAINS(result.err, "No space left");
    }
}

Test(disks, a_folder_that_cannot_be_written) {
    enum { NOBODY = 65534 };
    lp_reader *input = open_input(test_path("input.goo"));
    const char *paths[] = {test_write_text("out/a.goo", "earlier"), test_path("out/new/a.goo"),
                           test_path("out/folder")};
    lp_error errors[LP_COUNT(paths)] = {0};
    uid_t user = geteuid();
    chmod(test_path(""), 0755);
    chmod(test_path("out"), 0555);
    bool is_held_to_modes = user != 0 || seteuid(NOBODY) == 0;
    for (size_t i = 0; i < LP_COUNT(paths); i++)
        lp_convert(ctx, input, paths[i], NULL, NULL, &errors[i]);
    cr_assert_eq(seteuid(user), 0);
    chmod(test_path("out"), 0755);
    lp_reader_close(input);
    if (!is_held_to_modes)
        cr_skip_test("root cannot become another user here");
    for (size_t i = 0; i < LP_COUNT(paths); i++) {
        cr_assert_eq(errors[i].status, LP_ERR_IO);
        ASSERT_CONTAINS(errors[i].message, paths[i]);
        ASSERT_CONTAINS(errors[i].message, "Permission denied");
    }
    assert_only_the_earlier("a.goo");
}

static void shrink(void *path, const char *node, uint32_t layer, const lp_image *image) {
    (void)node, (void)image;
    if (layer == 5 && truncate(path, 100) != 0)
        abort();
}

Test(disks, an_input_that_shrinks_in_mid_run) {
    lp_reader *source = open_input(test_path("input.goo"));
    for (size_t i = 0; i < LP_COUNT(families); i++) {
        char *path = test_path(test_format("copy.%s", families[i]));
        char *name = test_format("a.%s", families[i]);
        char *output = test_write_text(test_format("out/%s", name), "earlier");
        lp_convert_params fit = {LP_INIT(lp_convert_params), .mirror = "none",
                                 .resample = needs_resampling(i)};
        ASSERT_OK(lp_convert(ctx, source, path, &fit, NULL, &err));
        const char *toml = test_format(
            "node.back = {op = 'receive', from = 'input'}\noutput = {from = 'input', path = '%s'}",
            output);
        lp_job *job;
        ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
        lp_reader *input = open_input(path);
        lp_run_params params = {LP_INIT(lp_run_params), .on_layer = shrink, .user = path};
        lp_error err;
        cr_assert_neq(lp_run_job(ctx, job, input, &params, NULL, &err), LP_OK, "%s", path);
        cr_assert(strstr(err.message, "shrank") || strstr(err.message, "cut short"), "%s",
                  err.message);
        assert_only_the_earlier(name);
        unlink(output);
        lp_reader_close(input);
        lp_job_destroy(job);
    }
    lp_reader_close(source);
}

/* Runs the job, sends `number` after `delay` seconds, and returns how the program ended. */
static int run_until_signal(const char *program, int number, double delay) {
    const char *job = test_path("job.toml");
    pid_t child = fork();
    if (child == 0) {
        signal(SIGINT, SIG_DFL); /* a shell ignores it for what runs in the background */
        if (freopen("/dev/null", "w", stdout) && freopen("/dev/null", "w", stderr))
            execl(program, program, "run", job, "--backend", "cpu", "--in-place", (char *)NULL);
        _exit(127);
    }
    usleep((useconds_t)(1e6 * delay));
    kill(child, number);
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    return status;
}

static bool holds(const char *path, lp_bytes wanted) {
    lp_bytes got = test_read(path);
    return got.size == wanted.size && memcmp(got.data, wanted.data, got.size) == 0;
}

/* One output replaces the input, and the other an earlier file. */
static void stop_at_random_moments(int number) {
    char *program = (char *)test_shell("command -v layerpipe").out;
    program[strcspn(program, "\n")] = '\0';
    lp_bytes input = test_read(test_path("input.goo")), earlier = {"earlier", 7};
    test_write_text("job.toml", "input = 'out/in.goo'\n"
                                "node.soft = {op = 'blur', from = 'input', radius = '3px'}\n"
                                "output = [{from = 'soft', path = 'out/in.goo'},"
                                " {from = 'soft', path = 'out/a.lpz'}]\n");
    const char *in = test_write("out/in.goo", input.data, input.size),
               *out = test_path("out/a.lpz");
    double started = lp_now();
    cr_assert_eq(run_until_signal(program, 0, 0), 0);
    double duration = lp_now() - started;
    lp_bytes new_in = test_read(in), new_out = test_read(out);
    uint32_t stopped = 0;
    for (uint32_t seed = 0; seed < test_seeds(30) || (!stopped && seed < 1000); seed++) {
        test_write("out/in.goo", input.data, input.size);
        test_write("out/a.lpz", earlier.data, earlier.size);
        double delay = duration * test_roll(&(test_dice){seed}, 0, 110) / 100;
        int status = run_until_signal(program, number, delay);
        cr_assert(status == 0 || WTERMSIG(status) == number, "seed %u: status %x", seed, status);
        bool in_is_new = holds(in, new_in), out_is_new = holds(out, new_out);
        cr_assert(in_is_new || holds(in, input), "seed %u: the input is broken", seed);
        cr_assert(out_is_new || holds(out, earlier), "seed %u: the output is broken", seed);
        cr_assert(status || (in_is_new && out_is_new), "seed %u", seed);
        stopped += !in_is_new;
        if (number != SIGKILL) {
            cr_assert_eq(in_is_new, out_is_new, "seed %u", seed);
            cr_assert_str_eq(faults_listing(test_path("out")), "a.lpz in.goo ", "seed %u", seed);
        }
    }
    cr_assert_gt(stopped, 0);
}

Test(disks, ctrl_c_at_random_moments) {
    stop_at_random_moments(SIGINT);
}

Test(disks, kill_at_random_moments) {
    stop_at_random_moments(SIGKILL);
}

Test(disks, an_unfinished_file_has_no_name_for_a_kill_to_leave_behind) {
#ifdef LP_PLAIN_POSIX
    cr_skip_test("the plain POSIX variant makes no nameless files");
#endif
    int probe = open(test_path(""), O_TMPFILE | O_RDWR, 0600);
    if (probe < 0)
        cr_skip_test("this file system has no nameless files");
    close(probe);
    lp_output output;
    ASSERT_OK(lp_output_open(&output, test_write_text("out/a.goo", "earlier"), false, &err));
    ASSERT_OK(lp_output_append(&output, "part", 4, &err));
    assert_only_the_earlier("a.goo");
    lp_output_close(&output);
}
