/* Grades that sliced models decided, and the words of a clean verdict. The answers for the sliced
 * models are model-labelled. */
#include <stdlib.h>

#include "tests/check/support/shapes.h"

/* Draws the boxes, up to one of no width, on 256 x 256 pixels and 48 layers, and checks them. */
static const char *findings_of(const shape_box *boxes, const char *settings) {
    test_stack stack = test_stack_new(256, 256, 48);
    for (; boxes->width; boxes++)
        shape_draw(&stack, *boxes);
    json_t *report = shape_check(test_stack_save(&stack, "in.lpz", NULL), settings);
    const char *summary = shape_summary(report);
    json_decref(report);
    free(stack.pixels);
    return summary;
}

Test(grades, a_small_lip_is_no_error) {
    const struct {
        int width, last, joins;
        const char *finding;
    } cases[] = {{5, 10, true, "warning island 10-10 1000"},
                 {4, 13, true, "warning island 10-13 3200"},
                 {3, 14, true, "error island 10-14 3000"},
                 {20, 10, true, "error island 10-10 4000"},
                 {5, 10, false, "error island 10-10 1000"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        int last = cases[i].last;
        const shape_box boxes[] = {{10, 10, 10, 200, 0, 47, 255},
                                   {22, 10, cases[i].width, 200, 10, last, 255},
                                   {10, 10, cases[i].joins ? 20 : 0, 200, last + 1, 47, 255},
                                   {0}};
        cr_assert_str_eq(findings_of(boxes, "only=island"), cases[i].finding);
    }
}

Test(grades, an_underside_is_one_overhang_however_supports_cut_it) {
    const shape_box slab_on_walls[] = {{10, 10, 236, 40, 10, 19, 255},
                                       {80, 10, 4, 40, 0, 9, 255},
                                       {170, 10, 4, 40, 0, 9, 255},
                                       {0}};
    cr_assert_str_eq(findings_of(slab_on_walls, "only=overhang"), "warning overhang 10-14 21600");
    shape_box two_slabs[] = {
        slab_on_walls[0], slab_on_walls[1], slab_on_walls[2], {114, 10, 26, 40, 0, 47, 0}, {0}};
    cr_assert_str_eq(findings_of(two_slabs, "only=overhang"),
                     "warning overhang 10-14 8400; warning overhang 10-14 8000");
    const shape_box shelf[] = {{10, 10, 10, 40, 0, 9, 255}, {10, 10, 46, 40, 10, 19, 255}, {0}};
    cr_assert_str_eq(findings_of(shelf, "only=overhang"), "note overhang 10-14 1200");
}

Test(grades, a_wide_vent_finds_a_small_cavity_but_no_gap_between_bars) {
    shape_box boxes[] = {{50, 50, 60, 60, 0, 47, 255},
                         {60, 60, 40, 40, 4, 43, 0},
                         {50, 70, 10, 20, 4, 8, 0},
                         {0},
                         {0}};
    ASSERT_CONTAINS(findings_of(boxes, "only=choked vent=2mm"), "warning choked 4-43");
    boxes[2] = (shape_box){50, 70, 60, 20, 4, 43, 0};
    boxes[3] = (shape_box){70, 50, 20, 60, 4, 43, 0};
    cr_assert_str_eq(findings_of(boxes, "only=choked vent=2mm"), "");
    ASSERT_CONTAINS(findings_of(boxes, "only=choked vent=2mm lattice_gap=0"), "choked 4-43");
}

Test(grades, sliced_models_get_short_lists) {
    static const struct {
        const char *name, *settings;
        int errors, warnings;
    } prints[] = {{"benchy-flat", "only=island", 0, 4},
                  {"knight-unsupported", "only=island", 3, 2},
                  {"slab-flat-sup", "only=overhang", 0, 1},
                  {"slab-flat-sup", "only=choked vent=2mm", 0, 0},
                  {"horse-sup-padwall", "only=choked vent=2mm", 0, 0},
                  {"beast-sup", "only=weak", 0, 0}};
    for (size_t i = 0; i < LP_COUNT(prints); i++) {
        const char *packed = test_shared(test_format("prints/%s.goo.xz", prints[i].name));
        cr_assert_eq(test_shell("xz -dc '%s' > '%s'", packed, test_path("in.goo")).status, 0);
        json_t *report = shape_check(test_path("in.goo"), prints[i].settings);
        int errors, warnings;
        cr_assert_eq(
            json_unpack(report, "{s{si si}}", "counts", "error", &errors, "warning", &warnings), 0);
        cr_assert(errors == prints[i].errors && warnings == prints[i].warnings, "%s: %s",
                  prints[i].name, shape_summary(report));
        json_decref(report);
    }
}

Test(grades, a_clean_verdict_says_what_was_judged_and_counts_tiny_notes) {
    const shape_box specks[] = {
        {10, 10, 20, 20, 0, 47, 255}, {50, 50, 2, 5, 3, 3, 255}, {60, 50, 1, 11, 3, 3, 255}, {0}};
    cr_assert_str_eq(findings_of(specks, ""), "note island 3-3 11; note island 3-3 10");
    const char *out = test_shell("layerpipe check %s | tr -s '\\n ' ' '", test_path("in.lpz")).out;
    ASSERT_CONTAINS(out, "CLEAN (2 notes)");
    ASSERT_CONTAINS(out, "2 islands; 1 of a few voxels.");
    ASSERT_CONTAINS(out, "Looked for: island, trap, cup,");
    ASSERT_CONTAINS(out,
                    "Not judged: height; whether the file suits your printer (give --printer);");
}

/* The service keeps the reports of earlier versions, and makes their pages when asked. */
Test(grades, a_report_without_a_headline_gets_one_on_its_page) {
    findings_of((shape_box[]){{10, 10, 20, 20, 0, 47, 255}, {0}}, "");
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    char *page;
    ASSERT_OK(lp_reader_open(ctx, test_path("in.lpz"), NULL, &reader, &err));
    ASSERT_OK(
        lp_report_html(ctx, reader, "{\"verdict\": \"warning\", \"findings\": []}", &page, &err));
    ASSERT_CONTAINS(page, "\"headline\":\"Worth a look\"");
    lp_free(page);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
}
