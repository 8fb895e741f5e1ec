/* Small stacks with known answers. Each is 96 x 96 pixels of 0.05 mm, with a pillar in a corner. */
#include <stdlib.h>

#include "tests/check/support/shapes.h"

typedef struct {
    const char *name;
    uint32_t layers;
    shape_box boxes[10];
    const char *findings;
} known_case;

#define TIP(x, y)                                                                                  \
    { x, y, 3, 3, 0, 4, 255 }

static const known_case cases[] = {
    {"slab-on-tips",
     8,
     {TIP(30, 30),
      TIP(55, 30),
      TIP(80, 30),
      TIP(30, 55),
      TIP(55, 55),
      TIP(80, 55),
      TIP(30, 80),
      TIP(55, 80),
      TIP(80, 80),
      {26, 26, 62, 62, 5, 7, 255}},
     "warning weak 5-5 3844"},
    {"flared-tip", 8, {TIP(50, 50), {46, 46, 11, 11, 5, 7, 255}}, ""},
    {"floating-cone",
     10,
     {{50, 50, 1, 1, 5, 5, 255}, {49, 49, 3, 3, 6, 6, 255}, {47, 47, 7, 7, 7, 7, 255}},
     "warning island 5-7 59"},
    {"floating-column", 16, {{50, 50, 2, 2, 3, 12, 255}}, "warning island 3-12 40"},
    {"hanging-tip",
     14,
     {{30, 40, 10, 10, 0, 13, 255}, {62, 43, 4, 4, 4, 9, 255}, {30, 40, 40, 10, 10, 13, 255}},
     "warning island 4-9 96"},
    {"grey-neck",
     16,
     {{50, 50, 2, 2, 0, 11, 255}, {50, 50, 2, 2, 4, 4, 140}, {49, 49, 4, 4, 12, 15, 255}},
     ""},
    {"missing-layer",
     10,
     {{50, 50, 6, 6, 0, 4, 255}, {50, 50, 6, 6, 6, 9, 255}},
     "warning island 6-9 144"},
    {"speck-by-gap",
     8,
     {{40, 40, 10, 10, 0, 7, 255}, {52, 40, 10, 10, 0, 7, 255}, {70, 70, 1, 1, 3, 3, 255}},
     "note island 3-3 1"},
    {"open-basin",
     30,
     {{30, 30, 40, 40, 0, 19, 255}, {40, 40, 20, 20, 5, 19, 0}},
     "note cup 5-19 6000"},
    {"sealed-box",
     24,
     {{30, 30, 40, 40, 0, 19, 255}, {40, 40, 20, 20, 5, 14, 0}},
     "note trap 5-14 4000; note cup 5-14 4000"},
    {"pinhole-box",
     34,
     {{24, 24, 60, 60, 0, 29, 255}, {34, 34, 40, 40, 5, 24, 0}, {24, 50, 10, 1, 5, 5, 0}},
     "warning choked 5-24 32000"},
    {"dome-on-plate",
     24,
     {{30, 30, 40, 40, 0, 19, 255}, {40, 40, 20, 20, 0, 14, 0}},
     "note cup 0-14 6000"},
    {"merging-chambers",
     18,
     {{20, 30, 60, 40, 0, 15, 255},
      {54, 40, 20, 20, 5, 14, 0},
      {26, 40, 20, 20, 5, 14, 0},
      {20, 42, 6, 16, 5, 6, 0},
      {26, 40, 48, 20, 10, 14, 0}},
     "note cup 5-9 2000"},
    {"cup-with-boss",
     20,
     {{24, 24, 60, 60, 0, 19, 255}, {28, 28, 52, 52, 4, 19, 0}, {44, 44, 20, 20, 4, 19, 255}},
     "note cup 4-19 36864"},
};

static test_stack draw(const known_case *known) {
    test_stack stack = test_stack_new(96, 96, known->layers);
    shape_draw(&stack, (shape_box){8, 8, 6, 6, 0, (int)known->layers, 255});
    for (size_t i = 0; i < LP_COUNT(known->boxes); i++)
        shape_draw(&stack, known->boxes[i]);
    return stack;
}

static void assert_findings(const char *path, const known_case *known) {
    json_t *report = shape_check(path, "");
    cr_assert_str_eq(shape_summary(report), known->findings, "%s: %s", known->name,
                     shape_summary(report));
    cr_assert(json_is_true(json_object_get(report, "complete")));
    json_decref(report);
}

Test(detect_cases, give_their_findings) {
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        test_stack stack = draw(&cases[i]);
        assert_findings(test_stack_save(&stack, "case.goo", NULL), &cases[i]);
        free(stack.pixels);
    }
}

static bool has_all_of(const json_t *finding, json_t *wanted) {
    const char *key;
    json_t *value;
    json_object_foreach(wanted, key, value) {
        if (!json_equal(value, json_object_get(finding, key)))
            return false;
    }
    return true;
}

Test(detect_cases, outside_files_give_the_expected_findings) {
    json_t *expected = json_load_file(test_shared("cases/expected.json"), 0, NULL);
    cr_assert_eq(json_object_size(expected), LP_COUNT(cases));
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *path = test_shared(test_format("cases/%s.goo", cases[i].name));
        assert_findings(path, &cases[i]);
        json_t *report = shape_check(path, "only=island,trap,cup");
        const json_t *got = json_object_get(report, "findings");
        const json_t *wanted = json_object_get(expected, strrchr(path, '/') + 1);
        size_t matches = 0;
        for (size_t a = 0; a < json_array_size(got); a++)
            for (size_t b = 0; b < json_array_size(wanted); b++)
                matches += has_all_of(json_array_get(got, a), json_array_get(wanted, b));
        cr_assert(matches == json_array_size(wanted) && matches == json_array_size(got), "%s",
                  path);
        json_decref(report);
    }
    json_decref(expected);
}

/* Sound parts from real slicers must not flood the report. The answers are model-labelled. */
Test(detect_cases, real_files_give_short_lists) {
    static const struct {
        const char *name;
        int errors, warnings;
        const char *worst;
    } files[] = {
        {"chitubox-ctb3-mars-pyramid.ctb", 0, 0, ""},
        {"chitubox-ctbaes4-jupiter-example.ctb", 0, 1, "warning overload 99-151"},
        {"chitubox194-cxdlp3-halotoneplus-teeth.cxdlp", 0, 1, "warning overload 99-151"},
        {"handmade-zip-shuffle-exposure.zip", 0, 1, "warning settings"},
        {"chitubox-ctb4-saturn-example.ctb", 0, 2, "warning island 219-221"},
        {"chitubox-goo30-jupiterse-chain.goo", 0, 3, "warning island 26-26"},
        {"unknown-ctbaes4-mars3-bolts.ctb", 0, 4, "warning cup 0-109"},
    };
    for (size_t i = 0; i < LP_COUNT(files); i++) {
        json_t *report = shape_check(test_shared(test_format("real/%s", files[i].name)), "notes=0");
        int errors, warnings;
        cr_assert_eq(
            json_unpack(report, "{s{si si}}", "counts", "error", &errors, "warning", &warnings), 0);
        cr_assert(errors == files[i].errors && warnings == files[i].warnings, "%s: %s",
                  files[i].name, shape_summary(report));
        cr_assert_eq(strncmp(shape_summary(report), files[i].worst, strlen(files[i].worst)), 0);
        json_decref(report);
    }
}
