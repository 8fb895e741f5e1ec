/* Pushed layers give what a file gives, and wrong pushes say why. */
#include "tests/library/support/host.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

TestSuite(streams, .timeout = 120);
TestSuite(gpu_streams, .timeout = 300);

static const char *const graphs[] = {
    "node.z = {op = 'subtract', from = ['input[+2]', 'input[-1]']}\n",
    "node.z = {op = 'erode', from = 'input', radius = '1px', layers = '2..4'}\n"
    "node.parts = {op = 'components', from = 'z'}\n",
    "node.z = {op = 'finding-mask', from = 'input', only = 'trap,island'}\n" /* two passes */
    "node.problems = {op = 'check', from = 'input'}\n"};

static void compare_with_file(lp_backend backend, uint32_t seed) {
    test_dice dice = {seed};
    test_stack stack = test_stack_random(&dice, test_roll(&dice, 1, 70), test_roll(&dice, 1, 30),
                                         test_roll(&dice, 1, 40));
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .backend = backend, .threads = test_roll(&dice, 1, 4)});
    const char *what = test_format("seed %u", seed), *output = test_path("out.lpz");
    const char *toml = test_format("%snode.back = {op = 'receive', from = 'z'}\n"
                                   "output = {from = 'z', path = '%s'}",
                                   graphs[seed % LP_COUNT(graphs)], output);
    json_t *from_file = test_run(ctx, toml, test_stack_save(&stack, "in.lpz", NULL));
    test_stack wanted = test_stack_load(output);
    unlink(output);

    host_record record = {.received = test_stack_new(stack.width, stack.height, stack.layers)};
    lp_run_params run = host_run_params(&record);
    char *text;
    ASSERT_OK(host_stream(ctx, toml, &stack, &run, &text, &err));
    json_t *pushed = json_loads(text, 0, NULL);
    test_stack written = test_stack_load(output);
    test_assert_same(&record.received, &wanted, what);
    test_assert_same(&written, &wanted, what);
    cr_assert(!record.out_of_order, "%s", what);
    cr_assert_eq(record.rows, strstr(toml, "components") ? stack.layers : 0, "%s", what);
    cr_assert(json_equal(json_object_get(pushed, "nodes"), json_object_get(from_file, "nodes")),
              "%s", what);

    json_decref(pushed);
    json_decref(from_file);
    lp_free(text);
    lp_context_destroy(ctx);
    free(record.received.pixels), free(written.pixels), free(wanted.pixels), free(stack.pixels);
}

Test(streams, give_what_a_file_gives) {
    for (uint32_t seed = 0; seed < test_seeds(45); seed++)
        compare_with_file(LP_BACKEND_CPU, seed);
}

Test(gpu_streams, give_what_a_file_gives) {
    for (uint32_t seed = 0; seed < test_seeds(6); seed++)
        compare_with_file(LP_BACKEND_CUDA, seed);
}

typedef struct {
    lp_context *ctx;
    lp_stream *stream;
    test_stack stack;
    host_record record;
} fixture;

static void set_up(fixture *all, const char *toml, uint32_t layers) {
    test_dice dice = {1};
    all->ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 2});
    all->stack = test_stack_random(&dice, 20, 10, layers);
    all->record = (host_record){.received = test_stack_new(20, 10, layers)};
    lp_job *job;
    lp_stream_params about = host_stream_params(&all->stack);
    lp_run_params run = host_run_params(&all->record);
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_stream_open(all->ctx, job, &about, &run, &all->stream, &err));
    lp_job_destroy(job);
}

static void tear_down(fixture *all) {
    lp_stream_close(all->stream);
    lp_context_destroy(all->ctx);
    free(all->stack.pixels);
    free(all->record.received.pixels);
}

static const char echo[] = "node.back = {op = 'receive', from = 'input'}";

Test(streams, findings_come_before_the_last_layer) {
    fixture all;
    set_up(&all, "node.c = {op = 'check', from = 'input', only = 'island'}", 9);
    memset(all.stack.pixels, 0, 20 * 10 * 9);
    *test_pixel(&all.stack, 5, 5, 1) = 255;
    for (uint32_t layer = 0; layer < 5; layer++)
        ASSERT_OK(host_push(all.stream, &all.stack, layer, &err));
    while (!all.record.findings)
        usleep(1000);
    cr_assert_eq(all.record.findings, 1);
    tear_down(&all);
}

Test(streams, a_pusher_is_held_back) {
    fixture all;
    set_up(&all, echo, 300);
    for (uint32_t layer = 0; layer < 300; layer++) {
        ASSERT_OK(host_push(all.stream, &all.stack, layer, &err));
        cr_assert_leq(layer, all.record.layers + 16);
    }
    tear_down(&all);
}

typedef struct {
    fixture *all;
    uint32_t first;
} pusher;

static void *push_every_third(void *argument) {
    const pusher *self = argument;
    for (uint32_t layer = self->first; layer < self->all->stack.layers; layer += 3)
        host_push(self->all->stream, &self->all->stack, layer, NULL);
    return NULL;
}

Test(streams, several_threads_may_push) {
    fixture all;
    set_up(&all, echo, 200);
    pthread_t threads[3];
    pusher pushers[] = {{&all, 0}, {&all, 1}, {&all, 2}};
    for (int i = 0; i < 3; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, push_every_third, &pushers[i]), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    ASSERT_OK(lp_stream_finish(all.stream, NULL, &err));
    test_assert_same(&all.record.received, &all.stack, "three pushers");
    tear_down(&all);
}

Test(streams, layers_that_nothing_reads_do_not_block) {
    fixture all;
    set_up(&all, "node.parts = {op = 'components', from = 'input', layers = '40..41'}", 100);
    for (uint32_t layer = 0; layer < 100; layer++)
        ASSERT_OK(host_push(all.stream, &all.stack, layer, &err));
    ASSERT_OK(lp_stream_finish(all.stream, NULL, &err));
    cr_assert_eq(all.record.rows, 2);
    tear_down(&all);
}

typedef struct {
    lp_stream *stream;
    char message[200];
} listener;

static void hear_and_cancel(void *user, const char *message) {
    listener *self = user;
    snprintf(self->message, sizeof self->message, "%s", message);
    lp_stream_cancel(self->stream);
}

Test(streams, a_skipped_layer_is_named_while_the_pusher_waits) {
    listener heard = {0};
    lp_context *ctx = test_context(&(lp_context_params){
        LP_INIT(lp_context_params), .threads = 1, .on_warning = hear_and_cancel, .user = &heard});
    lp_job *job;
    lp_stream_params about = {LP_INIT(lp_stream_params), .width = 1, .height = 1,
                              .layer_count = 99};
    ASSERT_OK(lp_job_parse(echo, strlen(echo), &job, &err));
    ASSERT_OK(lp_stream_open(ctx, job, &about, NULL, &heard.stream, &err));
    lp_status status = LP_OK;
    for (uint32_t layer = 1; status == LP_OK; layer++)
        status = lp_stream_push_pixels(heard.stream, layer, &(uint8_t){0}, 1, NULL);
    cr_assert_eq(status, LP_ERR_CANCELLED);
    ASSERT_CONTAINS(heard.message, "waiting for layer 0, which has not been pushed");
    lp_stream_close(heard.stream);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
}

static const char two_passes[] = "node.z = {op = 'finding-mask', from = 'input', only = 'island'}\n"
                                 "node.both = {op = 'max', from = ['z', 'input']}\n"
                                 "node.back = {op = 'receive', from = 'both'}";

Test(streams, lent_runs_never_wait_and_mix_with_copies) {
    const char *const jobs[] = {echo, two_passes};
    for (size_t i = 0; i < LP_COUNT(jobs); i++) {
        fixture all;
        set_up(&all, jobs[i], 60);
        static lp_run runs[60][20 * 10];
        for (uint32_t layer = 0; layer < 60; layer++)
            for (uint32_t at = 0; at < 20 * 10; at++) {
                uint8_t *pixel = test_pixel(&all.stack, at % 20, at / 20, layer);
                *pixel = (at + layer) % 7 ? 255 : 200; /* solid, so that nothing is found */
                runs[layer][at] = LP_RUN(at % 20 + 1, *pixel);
            }
        for (uint32_t layer = 59; layer >= 3; layer--)
            ASSERT_OK(lp_stream_lend_runs(all.stream, layer, runs[layer], LP_COUNT(*runs), &err));
        for (uint32_t layer = 0; layer < 3; layer++)
            ASSERT_OK(host_push(all.stream, &all.stack, layer, &err));
        ASSERT_OK(lp_stream_finish(all.stream, NULL, &err));
        test_assert_same(&all.record.received, &all.stack, jobs[i]);
        tear_down(&all);
    }
}

Test(streams, the_temporary_file_is_in_tmpdir_nameless_and_not_inherited) {
    const char *folder = test_path("spill");
    test_shell("mkdir '%s'", folder);
    setenv("TMPDIR", folder, true);
    fixture all;
    set_up(&all, two_passes, 3);
    ASSERT_CONTAINS(test_shell("ls -l /proc/%d/fd", (int)getpid()).out, folder);
    cr_assert_null(strstr(test_shell("ls -l /proc/self/fd").out, folder));
    cr_assert_str_empty(test_shell("ls -A '%s'", folder).out);
    tear_down(&all);
}

Test(streams, wrong_pushes_say_why_and_leave_no_output) {
    static const lp_run stops[] = {LP_RUN(20, 0)}, falls[] = {LP_RUN(9, 0), LP_RUN(3, 1)};
    static const char *const causes[] = {
        "layer 1: it was pushed twice", "the last layer is 2",        "less than the width",
        "stop at column 0 of row 1",    "run 1, in row 0, ends at 3", "layer 2 was never pushed",
        "layer 2: its pixels are NULL", "stop at column 0 of row 0"};
    for (size_t way = 0; way < LP_COUNT(causes); way++) {
        fixture all;
        set_up(&all, test_format("output = {from = 'input', path = '%s'}", test_path("out/a.lpz")),
               3);
        for (uint32_t layer = 0; layer < 2; layer++)
            ASSERT_OK(host_push(all.stream, &all.stack, layer, &err));
        if (way < 3)
            lp_stream_push_pixels(all.stream, (uint32_t[]){1, 3, 2}[way], all.stack.pixels,
                                  way == 2 ? 19 : 20, NULL);
        else if (way < 5)
            lp_stream_push_runs(all.stream, 2, way == 3 ? stops : falls, way - 2, NULL);
        else if (way == 6)
            lp_stream_push_pixels(all.stream, 2, NULL, 20, NULL);
        else if (way == 7)
            lp_stream_push_runs(all.stream, 2, stops, 0, NULL);
        lp_error err;
        cr_assert_eq(lp_stream_finish(all.stream, NULL, &err), LP_ERR_USAGE);
        ASSERT_CONTAINS(err.message, causes[way]);
        tear_down(&all);
        cr_assert_str_empty(test_shell("ls -A '%s'", test_path("out")).out);
    }
}

static void count_bottom_warnings(void *count, const char *text) {
    *(int *)count += strstr(text, "for the bottom layers") != NULL;
}

Test(streams, a_printers_file_gets_bottom_layers_whichever_exposures_are_given) {
    static const struct {
        float normal, bottom;
        uint32_t count;
        float right_bottom;
        uint32_t right_count;
    } rows[] = {{2, 0, 0, 30, 5},  {2, 0, 3, 30, 3},  {2, 20, 0, 20, 5},
                {2, 20, 3, 20, 3}, {40, 0, 0, 40, 5}, {2, 2, 0, 2, 0}};
    int warnings;
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                          .on_warning = count_bottom_warnings, .user = &warnings});
    test_stack stack = test_stack_new(20, 20, 8);
    memset(stack.pixels, 255, (size_t)20 * 20 * 8);
    char *path = test_path("a.goo");
    char *toml = test_format("output = {from = 'input', path = '%s'}", path);
    lp_job *job;
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    for (size_t i = 0; i < LP_COUNT(rows); i++) {
        lp_stream_params about = host_stream_params(&stack);
        about.exposure_s = rows[i].normal;
        about.bottom_exposure_s = rows[i].bottom;
        about.bottom_layers = rows[i].count;
        warnings = 0;
        lp_stream *stream;
        ASSERT_OK(lp_stream_open(ctx, job, &about, NULL, &stream, &err));
        for (uint32_t layer = 0; layer < stack.layers; layer++)
            ASSERT_OK(host_push(stream, &stack, layer, &err));
        ASSERT_OK(lp_stream_finish(stream, NULL, &err));
        lp_stream_close(stream);
        cr_assert_eq(warnings, rows[i].right_bottom == 30, "row %zu", i);
        lp_reader *reader;
        ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
        for (uint32_t layer = 0; layer < stack.layers; layer++)
            cr_assert_eq(reader->stack.layers[layer].of[LP_EXPOSURE],
                         layer < rows[i].right_count ? rows[i].right_bottom : rows[i].normal,
                         "row %zu, layer %u", i, layer);
        lp_reader_close(reader);
    }
    lp_job_destroy(job);
    lp_context_destroy(ctx);
    free(stack.pixels);
}
