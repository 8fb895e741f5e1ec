/* Previews that are drawn for prints that have none, or that a job sets. */
#include <stdlib.h>

#include "engine/base/picture.h"
#include "engine/io/draw_preview.h"
#include "tests/codecs/support/every_format.h"
#include "tests/library/support/host.h"

static lp_context *ctx;

static void set_up(void) {
    ctx = test_context(
        &(lp_context_params){LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = 2});
}

static void tear_down(void) {
    lp_context_destroy(ctx);
}

TestSuite(previews, .init = set_up, .fini = tear_down);

/* A slab with a tower in the corner that is the image's top left. */
static char *tower(const char *name, lp_known mirror_x) {
    test_stack pixels = test_stack_new(60, 20, 40);
    memset(pixels.pixels, 255, 60 * 20 * 2);
    for (uint32_t i = 0; i < 40 * 8; i++)
        memset(test_pixel(&pixels, 0, i % 8, i / 8), 255, 8);
    lp_stack about = every_setting(60, 20, 40);
    about.mirror[0] = mirror_x;
    char *path = test_stack_save(&pixels, name, &about);
    lp_stack_release(&about);
    free(pixels.pixels);
    return path;
}

static lp_preview preview_of(const char *path) {
    lp_reader *reader;
    lp_preview preview = {0};
    ASSERT_OK(lp_reader_open(ctx, path, NULL, &reader, &err));
    ASSERT_OK(reader->codec->preview(reader, &preview, &err));
    lp_reader_close(reader);
    return preview;
}

/* Where the highest pixel of the part is, from 0 at the left to 1 at the right. */
static double summit(const char *path) {
    lp_preview preview = preview_of(path);
    cr_assert_not(lp_preview_is_blank(&preview), "%s", path);
    size_t at = 0;
    while (memcmp(preview.rgb.data + 3 * at, preview.rgb.data, 3) == 0)
        at++;
    lp_buffer_release(&preview.rgb);
    return (double)(at % preview.width) / preview.width;
}

static char *convert(const char *input, const char *name, const char *printer) {
    lp_reader *reader;
    lp_convert_params params = {LP_INIT(lp_convert_params), .printer = printer,
                                .resample = printer != NULL};
    ASSERT_OK(lp_reader_open(ctx, input, NULL, &reader, &err));
    ASSERT_OK(lp_convert(ctx, reader, test_path(name), &params, NULL, &err));
    lp_reader_close(reader);
    return test_path(name);
}

/* A name, and the printer that it needs. */
static const char *const targets[][2] = {{"a.goo"},
                                         {"a.ctb"},
                                         {"a.phz"},
                                         {"a.cbddlp"},
                                         {"a.sl1"},
                                         {"a.zip"},
                                         {"a.uvj"},
                                         {"a.nanodlp"},
                                         {"b.goo", "Jupiter 2"},
                                         {"b.ctb", "Mars 3"},
                                         {"a.pw0", "Photon Zero"},
                                         {"a.pm7m", "M7 Max"},
                                         {"a.cxdlp", "HALOT-ONE"},
                                         {"a.cxdlpv4", "HALOT-MAGE"}};

Test(previews, every_family_shows_the_part_as_it_will_be_in_the_hand) {
    const char *mirrored = tower("mirrored.lpz", LP_YES);
    for (size_t i = 0; i < LP_COUNT(targets); i++)
        cr_expect_gt(summit(convert(mirrored, targets[i][0], targets[i][1])), 0.6, "%s",
                     targets[i][0]);
    cr_expect_lt(summit(convert(tower("plain.lpz", LP_NO), "c.goo", NULL)), 0.4);
}

Test(previews, folders_streams_and_imitations_get_one_too) {
    const char *input = tower("mirrored.lpz", LP_YES);
    const char *drawn = convert(convert(input, "folder", NULL), "folder.ctb", NULL);
    cr_expect_gt(summit(drawn), 0.6);

    const char *job = "output = {from = 'input', path = '%s'%s}";
    json_decref(test_run(ctx,
                         test_format(job, test_path("like.ctb"),
                                     test_format(", like = '%s', mirror = 'none'", drawn)),
                         input));
    cr_expect_gt(summit(test_path("like.ctb")), 0.6);

    test_stack pixels = test_stack_load(input);
    char *report;
    ASSERT_OK(host_stream(ctx, test_format(job, test_path("pushed.ctb"), ""), &pixels, NULL,
                          &report, &err));
    lp_free(report);
    free(pixels.pixels);
    cr_expect_gt(summit(test_path("pushed.ctb")), 0);
}

Test(previews, a_blank_one_is_replaced_only_in_a_new_container) {
    const char *blank = tower("blank.goo", LP_YES);
    cr_expect_gt(summit(convert(blank, "drawn.ctb", NULL)), 0.6);
    lp_preview kept = preview_of(convert(blank, "kept.goo", NULL));
    cr_expect(lp_preview_is_blank(&kept));
    lp_buffer_release(&kept.rgb);
}

static char *with_preview(const char *input, const char *name, const char *nodes) {
    json_decref(
        test_run(ctx, test_format("%s\noutput.path = '%s'", nodes, test_path(name)), input));
    return test_path(name);
}

Test(previews, a_job_sets_or_redraws_that_of_a_patched_file) {
    void *png;
    size_t size;
    ASSERT_OK(lp_png_encode((uint8_t[]){0, 0, 255, 255, 0, 0, 0, 0, 255}, 3, 1, &png, &size, &err));
    const char *given = test_format("node.p = {op = 'preview', from = 'input', path = '%s'}",
                                    test_write("red.png", png, size));
    free(png);
    const char *mirrored = tower("mirrored.lpz", LP_YES);
    for (size_t i = 0; i <= LP_COUNT(targets); i++) {
        bool is_print = i < LP_COUNT(targets);
        const char *name = is_print ? targets[i][0] : "a.lpz";
        const char *input = convert(mirrored, name, is_print ? targets[i][1] : NULL);
        const char *set = with_preview(input, test_format("set-%s", name), given);
        lp_preview got = preview_of(set);
        const uint8_t *middle = got.rgb.data + 3 * (got.height / 2 * got.width + got.width / 2);
        cr_expect(middle[0] == 255 && !middle[2] && got.rgb.data[2] == 255, "%s", name);
        lp_buffer_release(&got.rgb);
        test_result diff = test_shell("layerpipe diff '%s' '%s'", input, set);
        cr_expect_eq(diff.status, 0, "%s: %s", name, diff.out);

        const char *drawn = with_preview(set, test_format("drawn-%s", name),
                                         "node.f = {op = 'flip', from = 'input'}\n"
                                         "node.p = {op = 'preview', from = 'f'}");
        cr_expect_lt(summit(is_print ? drawn : convert(drawn, "last.goo", NULL)), 0.4, "%s", name);
    }
}

Test(previews, the_inputs_own_is_carried_over) {
    const char *input = convert(tower("mirrored.lpz", LP_YES), "drawn.goo", NULL);
    json_decref(test_run(ctx,
                         test_format("node.f = {op = 'flip', from = 'input'}\noutput.path = '%s'",
                                     test_path("flipped.ctb")),
                         input));
    cr_expect_gt(summit(test_path("flipped.ctb")), 0.6);
}

Test(previews, any_stack_is_drawn_the_same_in_any_order) {
    for (uint32_t seed = 0; seed < test_seeds(12); seed++) {
        test_dice dice = {seed};
        uint32_t count = (uint32_t)test_roll(&dice, 1, seed % 3 ? 5 : 600);
        test_stack pixels =
            test_stack_random(&dice, (uint32_t)test_roll(&dice, 1, seed % 3 ? 700 : 9),
                              (uint32_t)test_roll(&dice, 1, 40), count);
        lp_reader *reader;
        ASSERT_OK(
            lp_reader_open(ctx, test_stack_save(&pixels, "in.lpz", NULL), NULL, &reader, &err));
        for (uint32_t i = 0; seed % 2 && i < count; i++) /* as in an exposure test */
            reader->stack.layers[i].of[LP_Z] = (float)test_roll(&dice, -1, 3) * 0.05F;
        lp_preview drawn[2] = {0};
        lp_buffer buffers[LP_SCRATCH_COUNT + 1] = {0}, *layer = &buffers[LP_SCRATCH_COUNT];
        for (int backwards = 0; backwards < 2; backwards++) {
            lp_layer_samples *samples = lp_layer_samples_new(&reader->stack);
            for (uint32_t i = 0; i < count; i++) {
                uint32_t index = backwards ? count - 1 - i : i;
                ASSERT_OK(lp_reader_decode(reader, index, buffers, layer, &err));
                lp_layer_samples_add(samples, index, lp_layer_in(layer));
            }
            ASSERT_OK(lp_preview_draw(samples, &drawn[backwards], &err));
            free(samples);
        }
        cr_assert_eq(drawn[0].rgb.size, drawn[1].rgb.size, "seed %u", seed);
        cr_assert_arr_eq(drawn[0].rgb.data, drawn[1].rgb.data, drawn[0].rgb.size, "seed %u", seed);
        lp_buffer_release(&drawn[0].rgb);
        lp_buffer_release(&drawn[1].rgb);
        lp_buffers_release(buffers, LP_COUNT(buffers));
        lp_reader_close(reader);
        free(pixels.pixels);
    }
}
