/* Dense layers and long lists of findings, in little memory and with the same results. */
#include <stdlib.h>

#include "tests/support/support.h"

TestSuite(memory, .timeout = 300);

enum { SIDE = 1536 }; /* a checkerboard of this size takes a block of 12 MiB */

/* A block whose every other pixel is dimmed. Some pixels have any grey at all, and in the top layer
 * all are faint. */
static test_stack dimmed_stack(uint32_t layers) {
    test_stack stack = test_stack_new(SIDE, SIDE, layers);
    test_dice dice = {1};
    for (uint32_t layer = 0; layer < layers; layer++) {
        for (uint32_t y = 8; y < SIDE - 8; y++)
            for (uint32_t x = 8; x < SIDE - 8; x++)
                *test_pixel(&stack, x, y, layer) =
                    ((x + y) % 2 ? 255 : 161) >> (layer + 1 == layers ? 5 : 0);
        for (int i = 0; i < 300 && layer + 1 < layers; i++) {
            uint32_t x = test_roll(&dice, 0, SIDE - 1), y = test_roll(&dice, 0, SIDE - 1);
            *test_pixel(&stack, x, y, layer) = (uint8_t)(test_roll(&dice, 1, 127) * 2 + 1);
        }
    }
    return stack;
}

static json_t *nodes_within(uint64_t mebibytes, const char *toml, const char *path) {
    lp_context *ctx =
        test_context(&(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU,
                                          .threads = 1, .memory = mebibytes << 20});
    json_t *report = test_run(ctx, toml, path);
    json_t *nodes = json_incref(json_object_get(report, "nodes"));
    json_decref(report);
    lp_context_destroy(ctx);
    return nodes;
}

Test(memory, a_check_never_stores_a_dimmed_layer) {
    const char *job = "node.c = {op = 'check', from = 'input', only = 'island,trap,choked,empty'}\n"
                      "node.dim = {op = 'threshold', from = 'input', at = 40}\n"
                      "node.parts = {op = 'components', from = 'dim'}";
    test_stack stack = dimmed_stack(4);
    json_t *wanted = nodes_within(1024, job, test_stack_save(&stack, "in.lpz", NULL));
    cr_assert_gt(json_array_size(json_object_get(json_object_get(wanted, "c"), "findings")), 100);
    for (const char *const *name = (const char *[]){"in.goo", "in.ctb", NULL}; *name; name++) {
        json_t *got = nodes_within(11, job, test_stack_save(&stack, *name, NULL));
        cr_assert(json_equal(json_object_get(got, "parts"), json_object_get(wanted, "parts")) &&
                      json_equal(json_object_get(json_object_get(got, "c"), "findings"),
                                 json_object_get(json_object_get(wanted, "c"), "findings")),
                  "%s", *name);
        json_decref(got);
    }
    json_decref(wanted);
    free(stack.pixels);
}

Test(memory, a_filter_holds_one_dimmed_layer_and_little_else) {
    const char *job = "node.thin = {op = 'erode', from = 'input', radius = '1px'}\n"
                      "node.solid = {op = 'threshold', from = 'input', at = 100}\n"
                      "node.greys = {op = 'checksum', from = 'thin'}\n"
                      "node.area = {op = 'checksum', from = 'solid'}\n"
                      "node.sums = {op = 'checksum', from = 'input'}";
    test_stack stack = dimmed_stack(3);
    json_t *wanted = nodes_within(1024, job, test_stack_save(&stack, "in.lpz", NULL));
    json_t *got = nodes_within(21, job, test_stack_save(&stack, "in.goo", NULL));
    cr_assert(json_equal(got, wanted));
    json_decref(got);
    json_decref(wanted);
    free(stack.pixels);
}

Test(memory, a_layer_is_not_held_for_a_late_check_of_its_greys) {
    const char *job = "node.c = {op = 'check', from = 'input', only = 'choked,empty'}";
    test_stack stack = dimmed_stack(6);
    json_t *got = nodes_within(40, job, test_stack_save(&stack, "in.lpz", NULL));
    cr_assert_str_eq(json_string_value(json_object_get(json_object_get(got, "c"), "verdict")),
                     "clean");
    json_decref(got);
    free(stack.pixels);
}

/* In the first rows each run is a region, and in the others none is new. */
Test(memory, regions_fit_where_the_first_rows_promise_far_more) {
    enum { WIDTH = 1024, HEIGHT = 2048, CHECKERED = 300 };
    test_stack stack = test_stack_new(WIDTH, HEIGHT, 1);
    for (uint32_t y = 0; y < HEIGHT; y++)
        for (uint32_t x = 0; x < WIDTH; x++)
            *test_pixel(&stack, x, y, 0) = (x + LP_MIN(y, CHECKERED - 1U)) % 2 ? 255 : 0;
    lp_pool *pool = lp_pool_create(42 << 20);
    lp_buffer mask = {0}, labels = {.pool = pool}, scratch = {.pool = pool};
    ASSERT_OK(test_layer_from_pixels(&mask, stack.pixels, WIDTH, HEIGHT, WIDTH, &err));
    ASSERT_OK(test_best_simd()->label(lp_layer_in(&mask), (lp_label_rule){.voids = true}, &labels,
                                      &scratch, &err));
    cr_assert_eq(((const lp_labels *)labels.data)->region_count, WIDTH * CHECKERED);
    lp_buffer_release(&mask);
    lp_buffer_release(&labels);
    lp_buffer_release(&scratch);
    lp_pool_destroy(pool);
    free(stack.pixels);
}

/* Blocks share huge pages. One that takes all the rest of the limit, and is never touched, makes
 * the pool drop its spares, whose pages go back from between those of the live ones. */
Test(memory, blocks_keep_their_bytes_while_their_neighbours_are_dropped) {
    enum { BLOCKS = 96, SIZE = 96 << 10, REST = 3 << 29 };
    lp_pool *pool = lp_pool_create(REST + BLOCKS / 2 * SIZE);
    lp_buffer blocks[BLOCKS], rest = {.pool = pool};
    lp_buffers_start(blocks, BLOCKS, pool);
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < BLOCKS; i++)
            if (!blocks[i].size) {
                ASSERT_OK(lp_buffer_resize(&blocks[i], SIZE, &err));
                memset(blocks[i].data, i + 1, SIZE);
            }
        for (int i = round % 2; i < BLOCKS; i += 2)
            lp_buffer_release(&blocks[i]);
        ASSERT_OK(lp_buffer_reserve(&rest, REST, &err));
        lp_buffer_release(&rest);
        for (int i = 1 - round % 2; i < BLOCKS; i += 2)
            cr_assert(*blocks[i].data == i + 1 &&
                          !memcmp(blocks[i].data, blocks[i].data + 1, SIZE - 1),
                      "block %d in round %d", i, round);
    }
    lp_buffers_release(blocks, BLOCKS);
    cr_assert_eq(lp_pool_used(pool), 0);
    lp_pool_destroy(pool);
}

/* Noise has codes of several sizes, so the pieces in which goo is read end within some. */
Test(memory, goo_is_read_and_summed_in_pieces) {
    test_stack stack = test_stack_new(2048, 1024, 1);
    test_dice dice = {2};
    for (size_t i = 0; i < (size_t)stack.width * stack.height; i++)
        stack.pixels[i] =
            (uint8_t)(i && test_roll(&dice, 0, 5) ? stack.pixels[i - 1] + test_roll(&dice, -9, 9)
                                                  : 255 * test_roll(&dice, 0, 1));
    const char *path = test_stack_save(&stack, "noise.goo", NULL);
    test_stack back = test_stack_load(path);
    test_assert_same(&back, &stack, path);
    free(back.pixels);
    lp_bytes file = test_read(path);
    ((uint8_t *)file.data)[file.size / 4] ^= 0x30;
    test_result result =
        test_shell("layerpipe check %s", test_write("bad.goo", file.data, file.size));
    ASSERT_CONTAINS(result.err, "layer 0: the checksum is wrong");
    free(stack.pixels);
}

Test(memory, a_limit_is_named_with_its_fraction) {
    test_stack stack = dimmed_stack(1);
    const char *path = test_stack_save(&stack, "in.lpz", NULL);
    ASSERT_CONTAINS(test_shell("layerpipe check %s --memory 1500K", path).err,
                    "the memory limit of 1.46 MiB");
    ASSERT_CONTAINS(test_shell("layerpipe check %s --memory 2M", path).err,
                    "the memory limit of 2 MiB");
    free(stack.pixels);
}

enum { PERIODS = 6000 };

/* A block with a trap of some size in every other layer. The smallest take another command. */
static char *save_traps(void) {
    test_stack stack = test_stack_new(128, 8, 2 * PERIODS + 1);
    test_dice dice = {3};
    memset(stack.pixels, 255, (size_t)stack.width * stack.height * stack.layers);
    for (uint32_t layer = 1; layer < stack.layers; layer += 2)
        memset(test_pixel(&stack, 1, 4, layer), 0, (size_t)test_roll(&dice, 1, 120));
    char *path = test_stack_save(&stack, "traps.lpz", NULL);
    free(stack.pixels);
    return path;
}

Test(memory, the_terminal_keeps_only_the_findings_that_it_shows) {
    const char *check = test_format("layerpipe check %s --backend cpu --threads 1 --only trap "
                                    "--pixel-size 0.5mm --set trap_error=0.01mm3",
                                    save_traps());
    test_result brief = test_shell("%s --memory 1M", check);
    cr_assert_eq(brief.status, 1, "%s", brief.err);
    ASSERT_CONTAINS(brief.out, test_format("(%d errors)", PERIODS));
    ASSERT_CONTAINS(brief.out, "--drain\n");
    ASSERT_CONTAINS(brief.out, "-o OUT\n");
    /* A page needs them all. */
    cr_assert_str_eq(brief.out, test_shell("%s --html %s", check, test_path("a.html")).out);
    json_t *all = json_loads(test_shell("%s --json", check).out, 0, NULL);
    cr_assert_eq(json_array_size(json_object_get(all, "findings")), PERIODS);
    json_decref(all);
}

Test(memory, a_repair_shows_the_same_from_a_shortlist) {
    const char *repair = test_format("layerpipe repair %s --dry-run --only trap --fill 0 "
                                     "--pixel-size 0.5mm --set trap_error=0.01mm3",
                                     save_traps());
    test_result brief = test_shell("%s", repair);
    ASSERT_CONTAINS(brief.out, test_format("and %d smaller", PERIODS - 5));
    ASSERT_CONTAINS(brief.out, "-o OUT\n");
    const char *whole = test_shell("%s --html %s", repair, test_path("a.html")).out;
    cr_assert_str_eq(brief.out, whole);
}

/* In a shortlist, the notes begin at a place that the errors would still have filled. */
Test(memory, a_shortlist_brings_no_advice_about_notes) {
    test_stack stack = test_stack_new(32, 8, 21);
    for (uint32_t layer = 0; layer < stack.layers; layer++) {
        for (uint32_t y = 0; y < stack.height; y++)
            memset(test_pixel(&stack, 0, y, layer), 255, 16);
        memset(test_pixel(&stack, 2, 4, layer), layer % 2 ? 0 : 255, 10);
    }
    *test_pixel(&stack, 28, 4, 10) = 255;
    const char *path = test_stack_save(&stack, "in.lpz", NULL);
    const char *toml = "node.c = {op = 'check', from = 'input', only = 'trap,island', "
                       "trap_error = '0.005mm3'}";
    const char *commands[] = {
        test_format("run %s", test_write("job.toml", toml, strlen(toml))),
        "repair --dry-run --only trap,island --fill 0 --delete 0 --set trap_error=0.005mm3"};
    for (size_t i = 0; i < LP_COUNT(commands); i++) {
        const char *out = test_shell("layerpipe %s %s --pixel-size 0.15mm", commands[i], path).out;
        ASSERT_CONTAINS(out, "(10 errors, 1 note)");
        ASSERT_CONTAINS(out, ": 1 island");
        const char *advice = strstr(out, "What to do");
        cr_assert(advice && strstr(advice, "  trap ") && !strstr(advice, "  island "), "%s", out);
    }
    free(stack.pixels);
}

Test(memory, a_summary_is_shortened_and_its_report_is_not) {
    const char *toml = "node.c = {op = 'check', from = 'input', only = 'trap', trap_error = 0}";
    lp_context *ctx = test_context(NULL);
    lp_job *job;
    lp_reader *reader;
    char *texts[2];
    lp_run_params params = {LP_INIT(lp_run_params), .summary = &texts[1], .most_listed = 3};
    ASSERT_OK(lp_job_parse(toml, strlen(toml), &job, &err));
    ASSERT_OK(lp_reader_open(ctx, save_traps(), NULL, &reader, &err));
    ASSERT_OK(lp_run_job(ctx, job, reader, &params, &texts[0], &err));
    json_t *reports[2], *lists[2];
    for (int i = 0; i < 2; i++) {
        reports[i] = json_loads(texts[i], 0, NULL);
        cr_assert_eq(json_unpack(reports[i], "{s{s{so}}}", "nodes", "c", "findings", &lists[i]), 0);
        lp_free(texts[i]);
    }
    cr_assert(json_array_size(lists[0]) == PERIODS && json_array_size(lists[1]) == 3);
    for (size_t i = 0; i < 3; i++)
        cr_assert(json_equal(json_array_get(lists[0], i), json_array_get(lists[1], i)));
    json_decref(reports[0]);
    json_decref(reports[1]);
    lp_reader_close(reader);
    lp_job_destroy(job);
    lp_context_destroy(ctx);
}
