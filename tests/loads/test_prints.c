/* Sliced models, other programs' files, and tiles whose fate on a printer is known. */
#include <math.h>

#include "tests/loads/support/solids.h"

static json_t *expectations(const char *folder) {
    json_t **kept = test_alloc(sizeof(json_t *));
    *kept = json_load_file(test_shared(test_format("%s/expected.json", folder)), 0, NULL);
    cr_assert_gt(json_object_size(*kept), 10);
    return *kept;
}

Test(loads_prints, are_judged_as_labelled) {
    const char *name, *path = test_path("print.goo");
    json_t *wanted, *all = expectations("prints");
    json_object_foreach(all, name, wanted) {
        cr_assert_eq(
            test_shell("xz -dc '%s' > %s", test_shared(test_format("prints/%s.goo.xz", name)), path)
                .status,
            0);
        const json_t *report = loads_check(path, "");
        const char *expect = loads_text(wanted, "expect");
        size_t overloads = loads_serious(report, "overload"), sways = loads_serious(report, "sway");
        cr_expect(strcmp(expect, "none") != 0 || overloads + sways == 0, "%s: %s", name,
                  shape_summary(report));
        cr_expect(!strstr(expect, "overload") || overloads, "%s has no overload", name);
        cr_expect(!strstr(expect, "sway") || sways, "%s has no sway", name);
        cr_expect(!strstr(expect, "error") || strcmp(loads_text(report, "verdict"), "error") == 0,
                  "%s has no error", name);
        report = loads_check(path, "only=overload load_terms=area overload_note=0.003");
        double ratio = loads_highest(report, "ratio"), cut = loads_number(wanted, "cut_ratio");
        /* The reference has four decimals. */
        cr_expect(fabs(ratio - cut) <= 0.002 * cut + 0.00005, "%s: %g, and not %g", name, ratio,
                  cut);
    }
}

Test(loads_prints, real_files_have_no_error) {
    const char *name;
    json_t *wanted, *all = expectations("real");
    json_object_foreach(all, name, wanted) {
        const json_t *report = loads_check(test_shared(test_format("real/%s", name)), "");
        cr_expect_str_neq(loads_text(report, "verdict"), "error", "%s: %s", name,
                          shape_summary(report));
    }
}

/* The 15 mm tiles of karasu's support tests: docs/loads.md has the source. */
Test(loads_prints, tiles_that_fell_rank_above_those_that_held) {
    const struct {
        double tip, inset;
        int tips;
        bool fell;
    } tiles[] = {{0.33, 1.25, 6, true},  {0.38, 1.25, 6, true}, {0.42, 1.25, 6, true},
                 {0.45, 1.25, 6, true},  {0.45, 2.25, 4, true}, {0.47, 1.25, 6, false},
                 {0.52, 1.25, 6, false}, {0.45, 0.4, 6, false}, {0.52, 0.4, 6, false},
                 {0.62, 0.4, 4, false}};
    for (size_t i = 0; i < LP_COUNT(tiles); i++) {
        solid_scene scene = solid_scene_new(16, 16, 0.4, 0.01, 0.01);
        double gap = (15 - 2 * tiles[i].inset) / (tiles[i].tips - 1), first = 0.5 + tiles[i].inset;
        for (int row = 0; row < tiles[i].tips; row++)
            for (int column = 0; column < tiles[i].tips; column++)
                solid_rod(&scene, first + column * gap, first + row * gap, 0, 0.2, tiles[i].tip, 0,
                          0);
        solid_block(&scene, 8, 8, 0.2, 0.4, 15, 15, 255);
        const json_t *report = loads_check(solid_save(&scene), ""),
                     *worst = loads_worst(report, "overload");
        double ratio = loads_number(worst, "ratio");
        cr_expect_eq(ratio >= 1, tiles[i].fell, "tile %zu has a ratio of %g", i, ratio);
        cr_expect(json_is_true(json_object_get(worst, "underside")) &&
                  loads_serious(report, "overload") == 1);
    }
}
