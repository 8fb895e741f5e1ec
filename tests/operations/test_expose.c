/* A PNG as a print of one layer. */
#include <png.h>

#include "tests/operations/support/jobs.h"

enum { WIDTH = 200, HEIGHT = 100 };

/* 20 x 10 mm at 254 dpi, with a mark of 4 x 2 mm in its top left corner. Each shade is a grey and
 * its opacity. */
static char *artwork(const uint8_t mark[2], const uint8_t paper[2]) {
    uint8_t *pixels = test_alloc(2 * WIDTH * HEIGHT);
    for (size_t i = 0; i < WIDTH * HEIGHT; i++)
        memcpy(pixels + 2 * i, i % WIDTH < 40 && i / WIDTH < 20 ? mark : paper, 2);
    png_image image = {
        .version = PNG_IMAGE_VERSION, .width = WIDTH, .height = HEIGHT, .format = PNG_FORMAT_GA};
    cr_assert(png_image_write_to_file(&image, test_path("art.png"), 0, pixels, 0, NULL));
    return test_path("art.png");
}

static char *white_mark(void) {
    return artwork((uint8_t[]){255, 255}, (uint8_t[]){0, 255});
}

static test_result expose(const char *input, const char *output, const char *words) {
    return test_shell("layerpipe edit '%s' -o '%s' expose exposure_s=90 %s", input,
                      test_path(output), words);
}

/* A printer's file of 600 x 400 pixels, each 0.05 x 0.1 mm. */
static char *like(lp_known mirror_x) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.layer_height_mm = 0.05, about.pixel_mm[1] = 0.1;
    about.mirror[0] = mirror_x, about.mirror[1] = mirror_x == LP_YES ? LP_NO : LP_YES;
    test_stack blank = test_stack_new(600, 400, 1);
    char *path = test_stack_save(&blank, "like.goo", &about);
    free(blank.pixels);
    return test_format("--like '%s'", path);
}

/* Asserts that only the mark, whose corner is then at (x, y), or only the paper is lit. */
static void assert_lit(const char *input, const char *words, uint32_t x, uint32_t y, bool is_mark) {
    test_result run = expose(input, "out.goo", words);
    cr_assert_eq(run.status, 0, "%s", run.err);
    test_stack got = test_stack_load(test_path("out.goo")), wanted = test_stack_new(600, 400, 1);
    job_fill(&wanted, 100, 150, 400, 100, 0, 0, is_mark ? 0 : 255);
    job_fill(&wanted, x, y, 80, 20, 0, 0, is_mark ? 255 : 0);
    cr_assert_eq(got.layers, 1);
    cr_assert(memcmp(got.pixels, wanted.pixels, 600 * 400) == 0, "%s", words);
    free(got.pixels), free(wanted.pixels);
}

Test(expose, the_picture_has_its_size_and_the_printers_mirroring) {
    assert_lit(white_mark(), test_format("dpi=254 %s", like(LP_YES)), 420, 150, true);
    assert_lit(white_mark(), test_format("width=20mm %s", like(LP_NO)), 100, 230, true);
    assert_lit(white_mark(), test_format("width=20 lit=black %s", like(LP_YES)), 420, 150, false);
}

Test(expose, transparent_paper_contrasts_with_what_is_drawn_on_it) {
    const char *words = test_format("dpi=254 %s", like(LP_YES));
    assert_lit(artwork((uint8_t[]){0, 255}, (uint8_t[]){0, 0}), words, 420, 150, false);
    assert_lit(artwork((uint8_t[]){255, 255}, (uint8_t[]){255, 0}), words, 420, 150, true);
}

Test(expose, each_family_gets_one_exposure_that_checks_clean) {
    static const char *const targets[][2] = {{"a.ctb", "Mars 3"},      {"a.goo", "Saturn 4 Ultra"},
                                             {"a.pw0", "Photon Zero"}, {"a.cxdlp", "HALOT-ONE"},
                                             {"a.sl1s", "SL1S"},       {"a.pm7m", "M7 Max"}};
    for (size_t i = 0; i < LP_COUNT(targets); i++) {
        const char *name = targets[i][0];
        test_result run =
            expose(white_mark(), name, test_format("dpi=254 --printer '%s'", targets[i][1]));
        cr_assert_eq(run.status, 0, "%s", run.err);
        lp_stack got = job_settings_of(test_path(name));
        cr_expect(got.layer_count == 1 && got.layers[0].of[LP_EXPOSURE] == 90, "%s", name);
        run = test_shell("layerpipe check '%s' --fail-on note --printer '%s'", test_path(name),
                         targets[i][1]);
        cr_expect_eq(run.status, 0, "%s", run.out);
    }
}

Test(expose, what_cannot_be_exposed_truly_is_refused) {
    const char *printer = like(LP_YES), *png = white_mark();
    ASSERT_CONTAINS(expose(png, "out.goo", printer).err, "either 'dpi' or 'width'");
    ASSERT_CONTAINS(expose(png, "out.goo", test_format("dpi=254 width=20 %s", printer)).err,
                    "either 'dpi' or 'width'");
    ASSERT_CONTAINS(expose(png, "out.goo", "dpi=254").err, "needs a screen");
    ASSERT_CONTAINS(expose(png, "out.goo", test_format("width=90 %s", printer)).err,
                    "of the screen");
    ASSERT_CONTAINS(expose(test_path("like.goo"), "out.goo", "dpi=254").err, "one PNG");
    cr_assert_null(fopen(test_path("out.goo"), "rb"));
}
