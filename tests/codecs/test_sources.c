/* Files that have no path: those in memory, and those that a callback gives. */
#include <stdlib.h>

#include "tests/codecs/support/every_format.h"

static lp_context *ctx;

static void set_up(void) {
    ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 2});
}

static void tear_down(void) {
    lp_context_destroy(ctx);
}

TestSuite(sources, .init = set_up, .fini = tear_down);

static lp_bytes write_random(const char *path) {
    test_stack pixels = test_stack_random(&(test_dice){7}, 60, 30, 5);
    lp_stack stack = every_setting(60, 30, 5);
    every_write(ctx, &(lp_target){.path = path, .stack = &stack}, &pixels);
    lp_stack_release(&stack);
    free(pixels.pixels);
    return test_read(path);
}

/* Closes the reader. Gives its `info`, with every layer's CRC, and writes a copy of it. */
static char *describe_and_copy(lp_reader *reader, const char *copy) {
    char *json;
    ASSERT_OK(lp_reader_info(
        ctx, reader, &(lp_info_params){LP_INIT(lp_info_params), .layers = true}, &json, &err));
    ASSERT_OK(lp_convert(ctx, reader, copy, NULL, NULL, &err));
    char *kept = test_format("%s", json);
    lp_free(json);
    lp_reader_close(reader);
    return kept;
}

typedef struct {
    lp_bytes file;
    bool is_lost;
} remote;

static lp_status read_remote(void *user, uint64_t offset, void *data, size_t size, lp_error *err) {
    const remote *from = user;
    if (offset > from->file.size || size > from->file.size - offset)
        abort();
    if (from->is_lost)
        return lp_fail(err, LP_ERR_IO, "the line is down");
    memcpy(data, (const char *)from->file.data + offset, size);
    return LP_OK;
}

Test(sources, every_format_reads_and_copies_as_it_does_from_a_path) {
    lp_reader_params params = {LP_INIT(lp_reader_params), .defer_checksum = true};
    for (const char **name = every_name("a"); *name; name++) {
        const char *path = test_path(*name), *extension = strchr(*name, '.');
        if (!extension)
            continue; /* a folder is no run of bytes */
        remote from = {.file = write_random(path)};
        char *wanted = test_path(test_format("wanted%s", extension));
        char *got = test_path(test_format("got%s", extension));
        lp_reader *reader;
        ASSERT_OK(lp_reader_open(ctx, path, &params, &reader, &err));
        char *info = describe_and_copy(reader, wanted);
        cr_assert_eq(remove(path), 0);

        ASSERT_OK(lp_reader_open_memory(ctx, path, from.file.data, from.file.size, &params, &reader,
                                        &err));
        cr_assert_str_eq(describe_and_copy(reader, got), info);
        every_byte_same(got, wanted);
        ASSERT_OK(lp_reader_open_callback(ctx, path, from.file.size, read_remote, &from, &params,
                                          &reader, &err));
        cr_assert_str_eq(describe_and_copy(reader, got), info);
        every_byte_same(got, wanted);
    }
}

Test(sources, a_callbacks_failure_is_the_calls) {
    remote from = {.file = write_random(test_path("a.goo"))};
    lp_reader *reader;
    ASSERT_OK(lp_reader_open_callback(ctx, "far.goo", from.file.size, read_remote, &from, NULL,
                                      &reader, &err));
    from.is_lost = true;
    lp_error why;
    cr_assert_eq(lp_check(ctx, reader, NULL, NULL, &why), LP_ERR_IO);
    cr_assert_str_eq(why.message, "far.goo: layer 0: the line is down");
    lp_reader_close(reader);
    cr_assert_eq(
        lp_reader_open_callback(ctx, "far.goo", 9, read_remote, &from, NULL, &reader, NULL),
        LP_ERR_IO);
    cr_assert_null(reader);
}

Test(sources, bytes_that_are_no_file_are_refused_by_name) {
    lp_bytes file = write_random(test_path("a.goo"));
    lp_reader *reader;
    lp_error why;
    cr_assert_eq(lp_reader_open_memory(ctx, "x", NULL, 0, NULL, &reader, &why), LP_ERR_CORRUPT);
    cr_assert_str_eq(why.message, "x: the file is empty");
    cr_assert_eq(lp_reader_open_memory(ctx, "x", file.data, 900, NULL, &reader, &why),
                 LP_ERR_CORRUPT);
    ASSERT_CONTAINS(why.message, "x: ");
    cr_assert_eq(lp_reader_open_memory(ctx, "x", NULL, 9, NULL, &reader, &why), LP_ERR_USAGE);
    cr_assert_eq(lp_reader_open_memory(ctx, NULL, "goo", 3, NULL, &reader, &why), LP_ERR_USAGE);
}
