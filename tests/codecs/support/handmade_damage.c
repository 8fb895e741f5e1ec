#include <stdlib.h>

#include "tests/codecs/support/handmade.h"

static const char job[] = "[node.a]\nop = 'invert'\nfrom = 'input'\nlayers = '1..1'\n"
                          "[output]\nfrom = '%s'\npath = '%s'\n";

static lp_error run(lp_context *ctx, const char *input, const char *source, const char *output) {
    const char *text = test_format(job, source, output);
    lp_reader *reader;
    lp_job *plan;
    ASSERT_OK(lp_reader_open(ctx, input, NULL, &reader, &err));
    ASSERT_OK(lp_job_parse(text, strlen(text), &plan, &err));
    lp_error err = {0};
    lp_status status = lp_run_job(ctx, plan, reader, NULL, NULL, &err);
    cr_assert(status != LP_ERR_MEMORY && status != LP_ERR_IO, "%s", err.message);
    lp_job_destroy(plan);
    lp_reader_close(reader);
    return status == LP_OK ? (lp_error){0} : err;
}

static void assert_inverted(const handmade_kind *kind, const char *input, const char *output,
                            const char *what) {
    test_stack wanted = test_stack_load(input), got = test_stack_load(output);
    size_t size = (size_t)wanted.width * wanted.height;
    for (size_t i = size; i < 2 * size && wanted.layers > 1; i++)
        wanted.pixels[i] = kind->stored_grey(255 - wanted.pixels[i], kind->planes);
    test_assert_same(&got, &wanted, what);
    free(wanted.pixels);
    free(got.pixels);
}

/* A file that does not read counts as refused. Returns how the edit went. */
static lp_error copy_and_edit(lp_context *ctx, const handmade_kind *kind, const char *input,
                              const char *what) {
    const char *output = test_path(test_format("out.%s", kind->extension));
    lp_error err = every_layer_reads(ctx, input);
    if (err.status != LP_OK)
        return err;
    if (run(ctx, input, "input", output).status == LP_OK) {
        lp_bytes a = test_read(input), b = test_read(output);
        cr_assert(a.size == b.size && memcmp(a.data, b.data, a.size) == 0, "%s", what);
    }
    err = run(ctx, input, "a", output);
    if (err.status == LP_OK)
        assert_inverted(kind, input, output, what);
    return err;
}

static lp_context *one_thread(void) {
    return test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 1});
}

void handmade_check_damaged_bases(const handmade_kind *kind) {
    lp_context *ctx = one_thread();
    handmade_print print = handmade_random(kind, 3);
    const char *sound = handmade_save(kind, &print, "sound");
    int32_t last = (int32_t)test_read(sound).size - 1;
    uint32_t edited = 0;
    for (uint32_t seed = 0; seed < test_seeds(40); seed++) {
        test_dice dice = {seed};
        int32_t at = test_roll(&dice, 0, seed % 2 ? 200 : last),
                value = test_roll(&dice, 0, seed % 3 ? 255 : 3);
        const char *input = handmade_patched(sound, (size_t)at, 1, LP_LITTLE, (uint64_t)value);
        const char *what = test_format("%s with %d at %d", kind->format, value, at);
        edited += copy_and_edit(ctx, kind, input, what).status == LP_OK;
    }
    cr_assert_gt(edited, 0);
    lp_context_destroy(ctx);
}

void handmade_check_stray_pointer(const handmade_kind *kind, const char *path, size_t at) {
    lp_context *ctx = one_thread();
    size_t size = test_read(path).size, overlaps = 0;
    for (size_t to = 4; to < size; to += 4 + to / 32 * 4) {
        const char *input = kind->with_word ? kind->with_word(path, at, (uint32_t)to)
                                            : handmade_patched(path, at, 4, LP_LITTLE, to);
        lp_error err =
            copy_and_edit(ctx, kind, input, test_format("%s with %zu at %zu", path, to, at));
        overlaps += err.status == LP_ERR_CORRUPT && strstr(err.message, "overlap at offset");
    }
    cr_assert_gt(overlaps, 0);
    lp_context_destroy(ctx);
}
