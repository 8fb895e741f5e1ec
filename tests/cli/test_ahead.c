/* Two files of a batch at a time: with work that follows a script, and with real checks. */
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/ahead.h"
#include "tests/support/support.h"

TestSuite(ahead, .timeout = 300);

enum { MOST_FILES = 12 };

/* A file's path is its role and its index, such as "m3". Every file warns once. */
enum {
    GOOD = 'g',
    OUTLASTS_NEXT = 'o',
    DAMAGED = 'd',
    NEEDS_ALL_MEMORY = 'm', /* it fails in company */
    WARNS_OF_COMPANY = 'w', /* in a warning that names no file */
    INTERRUPTS = 'i',       /* once the next is under way */
    ENDLESS = 'e',
};

typedef struct {
    json_t *inputs;
    bool waits_for_company; /* if its role depends on that, and it is tried for the first time */
    unsigned microseconds[MOST_FILES];
    atomic_int calls[MOST_FILES], ends[MOST_FILES], under_way, most_under_way;
} script;

static atomic_int unreleased;

static lp_status play(script *self, const char *path, lp_progress_callback *on_progress,
                      void *user) {
    int index = (int)strtol(path + 1, NULL, 10);
    bool waits = self->calls[index]++ == 0 && self->waits_for_company && strchr("mwi", *path);
    char message[32];
    snprintf(message, sizeof message, "%s: odd", path);
    cli_on_warning(NULL, message);
    do {
        if (*path == INTERRUPTS && self->under_way > 1)
            raise(SIGINT);
        if (!on_progress(user, 1, 2))
            return LP_ERR_CANCELLED;
        usleep(self->microseconds[index]);
    } while (*path == ENDLESS || *path == INTERRUPTS || (waits && !self->calls[index + 1]) ||
             (*path == OUTLASTS_NEXT && !self->ends[index + 1]));
    bool has_company = waits || self->under_way > 1;
    if (*path == WARNS_OF_COMPANY && has_company)
        cli_on_warning(NULL, "it is crowded");
    self->ends[index]++;
    if (*path == NEEDS_ALL_MEMORY && has_company)
        return LP_ERR_MEMORY;
    return *path == DAMAGED ? LP_ERR_CORRUPT : LP_OK;
}

static lp_status work(const void *user, const char *path, lp_progress_callback *on_progress,
                      void *progress_user, void *result) {
    script *self = (script *)user;
    unreleased++;
    int count = ++self->under_way, most = self->most_under_way;
    while (count > most && !atomic_compare_exchange_weak(&self->most_under_way, &most, count))
        continue;
    lp_status status = *(lp_status *)result = play(self, path, on_progress, progress_user);
    self->under_way--;
    return status;
}

static void show(void *user, const char *path, void *result) {
    (void)user;
    fprintf(stderr, "%s is %s\n", path, lp_status_name(*(lp_status *)result));
}

static void release(void *result) {
    (void)result;
    unreleased--;
}

/* Gives all that the batch printed. */
static const char *perform(script *self, const char *roles, bool works_ahead) {
    self->inputs = json_array();
    for (int i = 0; roles[i]; i++)
        json_array_append_new(self->inputs, json_sprintf("%c%d", roles[i], i));
    FILE *log = fopen(test_path("log"), "w");
    int earlier = dup(STDERR_FILENO);
    cr_assert(log && earlier >= 0);
    dup2(fileno(log), STDERR_FILENO);
    lp_status even, odd;
    cli_work_through(self->inputs, &(cli_file_work){work, show, release, self, {&even, &odd}},
                     works_ahead);
    dup2(earlier, STDERR_FILENO);
    close(earlier);
    fclose(log);
    json_decref(self->inputs);
    cr_assert_eq(unreleased, 0, "%s", roles);
    cr_assert_leq(self->most_under_way, works_ahead ? 2 : 1, "%s", roles);
    return test_read(test_path("log")).data;
}

static const char *one_by_one(const char *roles) {
    const char *text = "";
    for (int i = 0; roles[i]; i++)
        text =
            test_format("%slayerpipe: warning: %c%d: odd\n%c%d is %s\n", text, roles[i], i,
                        roles[i], i, lp_status_name(roles[i] == DAMAGED ? LP_ERR_CORRUPT : LP_OK));
    return text;
}

Test(ahead, a_file_that_ends_early_waits_with_its_warnings) {
    script self = {0};
    cr_assert_str_eq(perform(&self, "ogogog", true), one_by_one("ogogog"));
    for (int i = 0; i < 6; i++)
        cr_assert_eq(self.calls[i], 1);
}

Test(ahead, work_goes_ahead_again_after_a_damaged_one) {
    cr_assert_str_eq(perform(&(script){0}, "gdggog", true), one_by_one("gdggog"));
}

Test(ahead, files_that_disturb_each_other_are_done_alone_from_then_on) {
    for (const char *role = "mw"; *role; role++) {
        script self = {.waits_for_company = true};
        const char *roles = test_format("g%cggg", *role);
        cr_assert_str_eq(perform(&self, roles, true), one_by_one(roles));
        cr_assert(self.calls[1] == 2 && self.calls[2] == 2);
        cr_assert(self.calls[3] == 1 && self.calls[4] == 1);
    }
}

Test(ahead, ctrl_c_stops_both_and_only_the_first_says_so) {
    signal(SIGINT, SIG_DFL); /* a shell ignores it for what runs in the background */
    cli_catch_signals();
    script self = {0};
    cr_assert_str_eq(perform(&self, "ieg", true), "layerpipe: warning: i0: odd\ni0 is cancelled\n");
    cr_assert(self.calls[0] == 1 && self.calls[1] == 1 && self.calls[2] == 0);
}

Test(ahead, any_batch_prints_what_one_file_after_another_would) {
    for (uint32_t seed = 0; seed < test_seeds(200); seed++) {
        test_dice dice = {seed};
        script self = {0};
        char roles[MOST_FILES + 1] = "";
        for (int i = test_roll(&dice, 0, MOST_FILES); i-- > 0;) {
            roles[i] = "ggggggddmw"[test_roll(&dice, 0, 9)];
            self.microseconds[i] = (unsigned)test_roll(&dice, 0, 400);
        }
        cr_assert_str_eq(perform(&self, roles, seed % 8), one_by_one(roles), "seed %u", seed);
    }
}

/* ---- Real checks ---- */

/* So many threads make a batch work ahead on any machine that has two cores. */
static void need_working_ahead(void) {
    cli_call call = {.context_params = {LP_INIT(lp_context_params), .backend = LP_BACKEND_CUDA,
                                        .threads = 1024}};
    call.ctx = test_context(&call.context_params);
    lp_context *plain = test_context(&(lp_context_params){LP_INIT(lp_context_params)});
    const bool has_cores = lp_context_threads(plain) > 1, pays = cli_working_ahead_pays(&call);
    lp_context_destroy(plain);
    lp_context_destroy(call.ctx);
    cr_assert_eq(pays, has_cores);
    if (!has_cores)
        cr_skip_test("a batch does not work ahead on one core");
}

/* Both streams and the worst status, of one batch and of a process for each file. */
static void assert_batch_equals_single_checks(const char *options, const char *files) {
    need_working_ahead();
    const char *check = test_format("layerpipe check --backend cuda --threads 1024 %s", options);
    test_result batch =
        test_shell("cd '%s'; %s %s 2>&1; echo $?; cat *.html 2>&- | cksum; rm -f *.html",
                   test_path(""), check, files);
    test_result single = test_shell(
        "cd '%s'; worst=0; for f in %s; do %s $f 2>&1; s=$?; [ $s -gt $worst ] && worst=$s; done; "
        "echo $worst; cat *.html 2>&- | cksum; rm -f *.html",
        test_path(""), files, check);
    cr_assert_str_eq(batch.out, single.out);
    ASSERT_CONTAINS(batch.out, "island");
}

static void save_random(uint32_t seed, uint32_t width, uint32_t height, const char *name) {
    test_stack stack = test_stack_random(&(test_dice){seed}, width, height, 12);
    test_stack_save(&stack, name, NULL);
    free(stack.pixels);
}

Test(ahead, checks_keep_their_warnings_errors_and_pages) {
    save_random(1, 40, 24, "a.goo");
    save_random(2, 24, 16, "b.goo");
    save_random(3, 32, 16, "c.goo");
    lp_bytes whole = test_read(test_path("a.goo"));
    test_write("cut.goo", whole.data, whole.size - 100);
    /* Each file warns that it has heights of its own. */
    assert_batch_equals_single_checks("--details --layer-height 0.1mm --html {name}.html",
                                      "a.goo b.goo cut.goo c.goo gone.goo");
    assert_batch_equals_single_checks("--json --layer-height 0.1mm", "b.goo b.goo c.goo");
}

Test(ahead, checks_share_a_tight_memory_limit) {
    save_random(1, 160, 96, "a.goo");
    assert_batch_equals_single_checks("--json --only island --memory 1M", "a.goo a.goo a.goo");
}
