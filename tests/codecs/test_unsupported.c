/* Files and names of formats that are known, but neither read nor written. */
#include <stdlib.h>

#include "tests/codecs/support/archives.h"

TestSuite(unsupported, .init = archive_set_up, .fini = archive_tear_down);

Test(unsupported, an_input_is_refused_by_the_name_of_its_format) {
    archive_fails(test_write_text("a.PHOTONS", "some bytes of no known format"),
                  "Anycubic's photons format");
    archive_fails(test_write_text("a.lys", "some bytes of no known format"), "a Lychee project");
    archive_fails(test_write_text("renamed.ctb", "solid cube\n facet normal 0 0 1\n"),
                  "an STL model");
    archive_fails(test_write("renamed.cxdlp", "\0\0\0\11CXLINEV2\0\0\1", 15), "cxline");
    archive_fails(test_write_text("broken.jxs", "some bytes of no known format"),
                  "cut short or damaged");
    test_zip zip = {0};
    zip_put_text(&zip, "3D/3dmodel.model", "<model/>");
    test_stack picture = test_stack_new(8, 8, 1);
    zip_put_layers(&zip, &picture, 1, "Metadata/plate_%u.png", 1);
    free(picture.pixels);
    archive_fails(zip_save(&zip, "a.3mf"), "a 3MF model");
    archive_fails(zip_save(&zip, "a.zcodex"), "Zortrax");
    archive_fails(zip_save(&zip, "a.jxs"), "zipped jxs");
}

Test(unsupported, content_outranks_the_name_of_an_input_but_no_output_takes_such_a_name) {
    test_stack pixels = test_stack_new(8, 8, 2);
    lp_bytes goo = test_read(test_stack_save(&pixels, "a.goo", NULL));
    archive_holds(test_write("a.photons", goo.data, goo.size), &pixels);
    free(pixels.pixels);
    test_result result =
        test_shell("layerpipe convert %s %s", test_path("a.goo"), test_path("b.photons"));
    cr_assert_eq(result.status, 2);
    ASSERT_CONTAINS(result.err, "Anycubic's photons format");
    const char *job = test_format("output = {from = 'input', keep_format = true, path = '%s'}",
                                  test_path("b.stl"));
    ASSERT_CONTAINS(test_run_fails(archive_ctx, job, test_path("a.goo")).message, "an STL model");
}
