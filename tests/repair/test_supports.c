/* Supports: their shape, where they go, and where none may. */
#include <math.h>
#include <unistd.h>

#include "tests/loads/support/solids.h"
#include "tests/repair/support/mend.h"

/* A scene before and after its repair. */
typedef struct {
    json_t *report;
    test_stack before, after;
    double pitch[2];
    uint32_t raised; /* layers */
    const char *input, *output;
} supported;

static test_stack keep_stack(test_stack stack) {
    size_t size = (size_t)stack.width * stack.height * stack.layers;
    uint8_t *kept = memcpy(test_alloc(size), stack.pixels, size);
    free(stack.pixels);
    stack.pixels = kept;
    return stack;
}

static test_stack load(const char *path) {
    return keep_stack(test_stack_load(path));
}

static json_t *keep(json_t *report) {
    return *(json_t **)test_alloc(sizeof(json_t *)) = report;
}

static uint8_t was(const supported *got, uint32_t x, uint32_t y, uint32_t layer) {
    return layer < got->raised ? 0 : *test_pixel(&got->before, x, y, layer - got->raised);
}

static double axis_of(const json_t *point, size_t axis) {
    return json_number_value(json_array_get(point, axis));
}

static const json_t *support_of(const json_t *report, size_t index) {
    return json_object_get(json_array_get(json_object_get(report, "changes"), index), "support");
}

static size_t count_supports(const json_t *report, const char *lands_on) {
    size_t count = 0;
    for (size_t i = 0; support_of(report, i); i++)
        count += !lands_on || strcmp(loads_text(support_of(report, i), "lands_on"), lands_on) == 0;
    return count;
}

static void assert_lean(const json_t *top, const json_t *bottom) {
    double aside =
        hypot(axis_of(top, 0) - axis_of(bottom, 0), axis_of(top, 1) - axis_of(bottom, 1));
    cr_assert_leq(aside, axis_of(top, 2) - axis_of(bottom, 2) + 0.001, "it leans over 45°");
}

static void assert_all_leans(const json_t *report) {
    for (size_t i = 0; support_of(report, i); i++) {
        const json_t *path = json_object_get(support_of(report, i), "path_mm");
        const json_t *braces = json_object_get(support_of(report, i), "braces_mm");
        for (size_t j = 1; j < json_array_size(path); j++)
            assert_lean(json_array_get(path, j - 1), json_array_get(path, j));
        for (size_t j = 0; j < json_array_size(braces); j++)
            assert_lean(json_array_get(json_array_get(braces, j), 0),
                        json_array_get(json_array_get(braces, j), 1));
    }
}

/* Whether a place is within a cone's length of an end that touches the part. */
static bool is_in_a_cone(const json_t *report, double x, double y, double z) {
    for (size_t i = 0; support_of(report, i); i++) {
        const json_t *path = json_object_get(support_of(report, i), "path_mm");
        bool on_part = strcmp(loads_text(support_of(report, i), "lands_on"), "part") == 0;
        for (int end = 0; end <= on_part; end++) {
            const json_t *tip = json_array_get(path, end ? json_array_size(path) - 1 : 0);
            double rise = fabs(z - axis_of(tip, 2));
            if (rise <= 2.1 && hypot(x - axis_of(tip, 0), y - axis_of(tip, 1)) <= rise + 0.6)
                return true;
        }
    }
    return false;
}

static void assert_clearance(const supported *got, uint32_t x, uint32_t y, uint32_t layer) {
    for (int turn = 0; turn < 8; turn++) {
        double column = x + 0.35 * cos(turn * M_PI / 4) / got->pitch[0] + 0.5;
        double row = y + 0.35 * sin(turn * M_PI / 4) / got->pitch[1] + 0.5;
        if ((column < 0 || row < 0 || column >= got->after.width || row >= got->after.height ||
             was(got, (uint32_t)column, (uint32_t)row, layer)) &&
            !is_in_a_cone(got->report, (x + 0.5) * got->pitch[0], (y + 0.5) * got->pitch[1],
                          (layer + 0.5) * 0.05))
            cr_assert_fail("%u, %u of layer %u is too near the part or the edge", x, y, layer);
    }
}

/* Repairs the scene with neither deleting nor filling, and asserts all that supports promise.
 * Free the pixels of both stacks. */
static supported try_scene(solid_scene scene, const char *settings) {
    supported got = {.pitch = {scene.pitch[0], scene.pitch[1]}, .output = test_path("out.goo")};
    settings = test_format("delete=0 fill=0 %s", settings);
    got.input = solid_save(&scene);
    got.report = keep(mend(got.input, got.output, settings));
    got.before = test_stack_load(got.input);
    got.after = test_stack_load(got.output);
    got.raised = got.after.layers - got.before.layers;
    cr_assert_float_eq(loads_number(got.report, "raised_mm"), got.raised * 0.05, 1e-3);
    long long added = 0;
    for (uint32_t layer = 0; layer < got.after.layers; layer++)
        for (uint32_t y = 0; y < got.after.height; y++) {
            const uint8_t *row = test_pixel(&got.after, 0, y, layer);
            if (layer >= got.raised &&
                memcmp(row, test_pixel(&got.before, 0, y, layer - got.raised), got.after.width) ==
                    0)
                continue;
            for (uint32_t x = 0; x < got.after.width; x++) {
                if (row[x] == was(&got, x, y, layer))
                    continue;
                if (row[x] != 255)
                    cr_assert_fail("a pixel has become %d", row[x]);
                assert_clearance(&got, x, y, layer);
                added++;
            }
        }
    const json_t *changed = json_object_get(got.report, "changed");
    cr_assert_eq(added, mend_number(changed, "pixels"));
    cr_assert_float_eq(loads_number(changed, "added_ml"),
                       (double)added * got.pitch[0] * got.pitch[1] * 0.05 / 1000, 2e-6);
    assert_all_leans(got.report);
    json_t *again = keep(mend(got.output, test_path("again.goo"), settings));
    cr_assert_str_empty(mend_summary(again, "changes"));
    cr_assert(mend_same_bytes(got.output, test_path("again.goo")));
    return got;
}

static supported support(solid_scene scene, const char *settings) {
    supported got = try_scene(scene, settings);
    got.before = keep_stack(got.before);
    got.after = keep_stack(got.after);
    return got;
}

static size_t count_unsound(const json_t *report) {
    return loads_serious(report, "island") + loads_serious(report, "overload") +
           loads_serious(report, "sway");
}

#define ASSERT_SOUND(report)                                                                       \
    cr_assert_eq(count_unsound(report) + loads_serious(report, "overhang"), 0, "%s; left: %s",     \
                 shape_summary(report), mend_summary(report, "left"))

/* A post in one corner, so that no layer is empty. */
static solid_scene scene_of(double side, double height, double pitch_x, double pitch_y) {
    solid_scene scene = solid_scene_new(side, side, height, pitch_x, pitch_y);
    solid_block(&scene, 1.6, 1.6, 0, height, 2, 2, 255);
    return scene;
}

/* The width and depth in mm, and the area, of what was added to a layer. */
static void measure_added(const supported *got, uint32_t layer, double size[3]) {
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0, pixels = 0;
    for (uint32_t y = 0; y < got->after.height; y++)
        for (uint32_t x = 0; x < got->after.width; x++)
            if (*test_pixel(&got->after, x, y, layer) != was(got, x, y, layer)) {
                left = LP_MIN(left, x), right = LP_MAX(right, x + 1);
                top = LP_MIN(top, y), bottom = LP_MAX(bottom, y + 1);
                pixels++;
            }
    size[0] = (right - left) * got->pitch[0];
    size[1] = (bottom - top) * got->pitch[1];
    size[2] = pixels * got->pitch[0] * got->pitch[1];
}

Test(repair_supports, an_island_gets_a_cone_a_pillar_and_a_foot_that_are_round_in_millimetres) {
    solid_scene scene = scene_of(12, 8, 0.025, 0.06);
    solid_block(&scene, 7, 7, 6, 7, 1, 1, 255);
    supported got = support(scene, "support=true");
    ASSERT_SOUND(got.report);
    cr_assert_eq(count_supports(got.report, NULL), 1);
    cr_assert_eq(count_supports(got.report, "plate"), 1);
    static const struct {
        uint32_t layer;
        double width;
    } sections[] = {{0, 3}, {50, 1}, {100, 0.7}, {119, 0.4}};
    for (size_t i = 0; i < LP_COUNT(sections); i++) {
        double size[3], width = sections[i].width;
        measure_added(&got, sections[i].layer, size);
        cr_assert(fabs(size[0] - width) <= 0.06 && fabs(size[1] - width) <= 0.08, "%g x %g",
                  size[0], size[1]);
        ASSERT_NEAR(size[2], M_PI * width * width / 4, 0.15);
    }
}

Test(repair_supports, a_support_leans_past_the_part_and_lands_on_it_only_as_a_last_resort) {
    for (int wide = 0; wide < 2; wide++) {
        solid_scene scene = scene_of(20, 10, 0.1, 0.1);
        solid_block(&scene, 10, 10, 0, 3, wide ? 17 : 4, wide ? 17 : 4, 255);
        solid_block(&scene, 10, 10, 9, 10, 1, 1, 255);
        supported got = support(scene, "support=true");
        ASSERT_SOUND(got.report);
        cr_assert_eq(count_supports(got.report, NULL), 1);
        cr_assert_eq(count_supports(got.report, wide ? "part" : "plate"), 1);
        double size[3];
        measure_added(&got, 60, size);
        cr_assert(!wide || size[0] <= 0.55, "the lower tip is %g mm wide", size[0]);
    }
}

Test(repair_supports, a_support_lands_on_a_raft_with_its_whole_width) {
    solid_scene scene = solid_scene_new(20, 20, 9, 0.1, 0.1);
    solid_block(&scene, 10, 10, 0, 1, 18, 18, 255);
    for (int i = 0; i < 6; i++)
        solid_rod(&scene, 2.5 + 3 * i, 3, 1, 9, 1, 0, 0);
    solid_block(&scene, 10, 12, 7, 8, 1, 1, 255);
    const char *output = test_path("out.goo");
    json_t *report = keep(mend(solid_save(&scene), output, "support=true"));
    ASSERT_SOUND(report);
    cr_assert_eq(count_supports(report, "raft"), 1);
    test_stack after = load(output);
    cr_assert(*test_pixel(&after, 95, 119, 20) && *test_pixel(&after, 104, 119, 20));
}

Test(repair_supports, none_stands_in_a_cavity_even_through_its_drain_hole) {
    for (int has_hole = 0; has_hole < 2; has_hole++) {
        solid_scene scene = solid_scene_new(18, 18, 12, 0.1, 0.1);
        solid_block(&scene, 9, 9, 0, 12, 14, 14, 255);
        solid_block(&scene, 9, 9, 2, 11, 11, 11, 0);
        solid_block(&scene, 9, 9, 0, 2, 3 * has_hole, 3, 0);
        solid_block(&scene, 9, 9, 8, 9, 1, 1, 255);
        supported got = support(scene, "support=true");
        cr_assert_str_empty(mend_summary(got.report, "changes"));
        ASSERT_CONTAINS(mend_summary(got.report, "left"), "support 160-179 cavity");
    }
}

Test(repair_supports, a_tall_one_is_braced_and_one_at_the_edge_leans_inward) {
    solid_scene scene = solid_scene_new(14, 14, 41, 0.1, 0.1);
    solid_block(&scene, 13, 7, 40, 41, 1, 1, 255);
    supported got = support(scene, "support=true");
    ASSERT_SOUND(got.report);
    cr_assert_gt(json_array_size(json_object_get(support_of(got.report, 0), "braces_mm")), 16);
    cr_assert_null(strstr(shape_summary(got.report), "edge"));
}

Test(repair_supports, overload_sway_and_overhang_each_ask_for_them) {
    static const char *const kinds[] = {"overload", "sway", "overhang"};
    for (size_t i = 0; i < LP_COUNT(kinds); i++) {
        solid_scene scene = solid_scene_new(20, 20, i == 1 ? 30 : 12, 0.1, 0.1);
        for (int step = 0; i == 0 && step < 120; step++)
            solid_rod(&scene, 10, 10, step * 0.1, step * 0.1 + 0.1, 0.5 + 0.12 * step, 0, 0);
        if (i == 1)
            solid_rod(&scene, 3, 10, 0, 30, 0.5, 0.45, 0);
        if (i == 2) {
            solid_block(&scene, 5, 10, 0, 12, 5, 8, 255);
            solid_block(&scene, 10, 10, 8, 12, 10, 8, 255);
        }
        supported got = support(scene, test_format("support=true only=%s", kinds[i]));
        cr_assert_gt(loads_serious(keep(shape_check(got.input, "")), kinds[i]), 0, "%s", kinds[i]);
        cr_assert_eq(loads_serious(got.report, kinds[i]), 0, "%s", shape_summary(got.report));
        const json_t *first = json_array_get(json_object_get(got.report, "changes"), 0);
        ASSERT_TEXT(loads_text(first, "kind"), kinds[i]);
    }
}

Test(repair_supports, a_place_gets_one_where_the_input_has_it) {
    for (int raise = 0; raise <= 3; raise += 3) {
        solid_scene scene = solid_scene_new(16, 16, 9, 0.1, 0.1);
        solid_block(&scene, 8, 8, 0, 9, 3, 3, 255);
        solid_rod(&scene, 8, 8, 4, 9, 1.5, 0.9, 0);
        const char *input = solid_save(&scene), *output = test_path("out.goo");
        json_t *check = keep(shape_check(input, ""));
        double x = strchr(json_string_value(json_object_get(check, "mirror")) ?: "", 'x') ? -4 : 4;
        const char *settings = test_format("raise=%d support_at=%g,0,7.3;0,6,4;90,0,1", raise, x);
        json_t *report = keep(mend(input, output, settings)), *change;
        size_t index, asked = 0;
        json_array_foreach(json_object_get(report, "changes"), index, change) {
            const json_t *at = json_object_get(change, "model_mm");
            if (json_is_null(json_object_get(change, "kind")) && ++asked)
                cr_assert_lt(hypot(axis_of(at, 0) - x, axis_of(at, 2) - 7.3 - raise), 0.5);
        }
        cr_assert(asked == 1 && (raise || count_supports(report, NULL) == 1));
        ASSERT_CONTAINS(mend_summary(report, "left"), "no_surface");
        ASSERT_CONTAINS(mend_summary(report, "left"), "outside");
        report = keep(mend(output, NULL, settings));
        cr_assert_str_empty(mend_summary(report, "changes"));
        ASSERT_CONTAINS(mend_summary(report, "left"), raise ? "not_raised" : "has_tip");
    }
}

static solid_scene flat_block(void) {
    solid_scene scene = solid_scene_new(14, 14, 2, 0.1, 0.1);
    solid_block(&scene, 7, 7, 0, 2, 9, 7, 255);
    return scene;
}

Test(repair_supports, raising_is_the_same_in_a_job_and_on_any_threads_and_survives_dropping) {
    supported got = support(flat_block(), "raise=4mm drop_empty=true");
    ASSERT_SOUND(got.report);
    cr_assert_eq(got.raised, 80);
    for (uint32_t threads = 1; threads <= 5; threads += 4) {
        lp_context *ctx = test_context(&(lp_context_params){
            LP_INIT(lp_context_params), .backend = LP_BACKEND_CPU, .threads = threads});
        json_decref(test_run(ctx,
                             test_format("node.up = {op = 'repair', from = 'input', raise = '4mm', "
                                         "fill = 0}\noutput = {path = '%s'}",
                                         test_path("job.goo")),
                             got.input));
        lp_context_destroy(ctx);
        cr_assert(mend_same_bytes(got.output, test_path("job.goo")));
    }
}

Test(repair_supports, a_pin_on_a_base_is_not_taken_for_a_support) {
    solid_scene scene = solid_scene_new(14, 14, 8, 0.1, 0.1);
    solid_block(&scene, 7, 7, 0, 1, 6, 6, 255);
    solid_rod(&scene, 7, 7, 1, 8, 0.6, 0, 0);
    cr_assert_eq(support(scene, "raise=5mm").raised, 100);
}

Test(repair_supports, a_strip_that_is_narrower_than_a_tip_is_held_all_along) {
    solid_scene scene = solid_scene_new(30, 8, 1, 0.05, 0.05);
    solid_block(&scene, 15, 4, 0, 1, 24, 0.4, 255);
    supported got = support(scene, "raise=3mm");
    ASSERT_SOUND(got.report);
    cr_assert_geq(count_supports(got.report, NULL), 12);
}

Test(repair_supports, a_face_that_cannot_be_reached_is_listed_and_not_ringed_with_tips) {
    solid_scene scene = solid_scene_new(32, 32, 4, 0.1, 0.1);
    solid_block(&scene, 16, 16, 0, 3, 22, 22, 255);
    solid_block(&scene, 16, 16, 3, 3.2, 2, 2, 255);
    solid_block(&scene, 16, 16, 3.2, 4, 22, 22, 255);
    supported got = support(scene, "support=true");
    cr_assert_str_not_empty(mend_summary(got.report, "left"));
    cr_assert_eq(count_supports(got.report, "part"), 0);
    cr_assert_leq(count_supports(got.report, NULL), 4 * 22 / 1.4 * 2);
}

Test(repair_supports, a_raise_that_would_harm_is_refused) {
    solid_scene scene = flat_block();
    const char *input = solid_save(&scene), *output = test_path("out.goo");
    static const char *const cases[][2] = {{"--set machine_height=6", "too tall"},
                                           {"--only trap", "floating"},
                                           {"--set clearance=5 --set pillar=5", "floating"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        test_result run =
            test_shell("layerpipe repair %s -o %s --raise 5 %s", input, output, cases[i][0]);
        cr_assert_eq(run.status, 3, "%s%s", run.out, run.err);
        ASSERT_CONTAINS(run.err, cases[i][1]);
        cr_assert_neq(access(output, F_OK), 0);
    }
}

Test(repair_supports, a_folder_is_repaired_file_by_file) {
    solid_scene scene = flat_block();
    const char *input = solid_save(&scene), *folder = test_path("");
    const char *start = test_format("cd %s && layerpipe repair in --raise 3", folder);
    cr_assert_eq(test_shell("cd %s && mkdir in out && cp %s in/a.goo && cp %s in/c.goo && "
                            "echo broken > in/b.goo",
                            folder, input, input)
                     .status,
                 0);
    cr_assert_eq(test_shell("%s -o one.goo", start).status, 2);
    cr_assert_neq(access(test_path("one.goo"), F_OK), 0);
    test_result run = test_shell("%s -o out --json", start);
    cr_assert_eq(run.status, 3);
    ASSERT_CONTAINS(run.out, "out/c.goo");
    cr_assert_eq(load(test_path("out/a.goo")).layers, 100);
    cr_assert(mend_same_bytes(test_path("out/a.goo"), test_path("out/c.goo")));
}

static double roll(test_dice *dice, double low, double high) {
    return low + (high - low) * test_roll(dice, 0, 1000) / 1000;
}

/* Balls, blocks and leaning rods, of which some touch and some float. */
static solid_scene random_scene(test_dice *dice) {
    solid_scene scene = solid_scene_new(30, 30, 16, 0.1, test_roll(dice, 0, 1) ? 0.1 : 0.08);
    for (int i = 0, count = test_roll(dice, 1, 5); i < count; i++) {
        double x = roll(dice, 10, 20), y = roll(dice, 10, 20), z = i ? roll(dice, 0, 8) : 0;
        double size = roll(dice, 2, 8), other = roll(dice, 1, 8), height = roll(dice, 1, 8);
        double dx = roll(dice, -0.7, 0.7), dy = roll(dice, -0.7, 0.7);
        int kind = test_roll(dice, 0, 2);
        for (int layer = 0; kind == 0 && layer * 0.05 < size - 0.05; layer++) {
            double up = layer * 0.05 + 0.025;
            solid_rod(&scene, x, y, z + up - 0.025, z + up + 0.025, 2 * sqrt(up * (size - up)), 0,
                      0);
        }
        if (kind == 1)
            solid_block(&scene, x, y, z, z + height, size, other, 255);
        if (kind == 2)
            solid_rod(&scene, x, y, z, z + 8, size / 3, dx, dy);
    }
    return scene;
}

Test(supports_random, raised_shapes_end_sound) {
    for (uint32_t seed = 1; seed <= test_seeds(8); seed++) {
        supported got = try_scene(random_scene(&(test_dice){seed}), "raise=5mm");
        free(got.before.pixels);
        free(got.after.pixels);
        cr_expect_eq(got.raised, 100, "seed %u", seed);
        cr_expect_eq(count_unsound(got.report), 0, "seed %u: %s; left: %s", seed,
                     shape_summary(got.report), mend_summary(got.report, "left"));
    }
}

static const char *unpack(const char *name) {
    const char *path = test_path("print.goo");
    const char *packed = test_shared(test_format("prints/%s.goo.xz", name));
    cr_assert_eq(test_shell("xz -dc '%s' > %s", packed, path).status, 0);
    return path;
}

Test(supports_prints, unsound_prints_end_sound_on_less_resin_than_a_slicer_takes) {
    static const struct {
        const char *name, *settings, *sliced;
    } prints[] = {{"knight-unsupported", "support=true", NULL},
                  {"beast-unsupported", "support=true", NULL},
                  {"beast-sparse", "support=true", NULL},
                  {"bust-solid-sparse", "support=true", NULL},
                  {"spear-leaning", "support=true", NULL},
                  {"cone-on-tip", "raise=5mm", NULL},
                  {"knight-unsupported", "raise=5mm", "knight-sup"},
                  {"beast-unsupported", "raise=5mm", "beast-sup"}};
    for (size_t i = 0; i < LP_COUNT(prints); i++) {
        json_t *report = keep(mend(unpack(prints[i].name), NULL, prints[i].settings));
        ASSERT_SOUND(report);
        if (prints[i].sliced)
            cr_assert_lt(loads_number(report, "resin_ml"),
                         loads_number(keep(shape_check(unpack(prints[i].sliced), "only=empty")),
                                      "resin_ml"));
    }
}

Test(supports_prints, sound_prints_get_none) {
    static const char *const names[] = {"armadillo-sup",     "beast-sup",  "benchy-tilt-sup",
                                        "horse-sup-padwall", "knight-sup", "spot-hollow-sup"};
    for (size_t i = 0; i < LP_COUNT(names); i++)
        cr_expect_eq(count_supports(keep(mend(unpack(names[i]), NULL, "support=true")), NULL), 0,
                     "%s", names[i]);
}
