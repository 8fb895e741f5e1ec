/* Each rule of deleting, filling, bridging and dropping, and how they meet. */
#include <math.h>

#include "tests/repair/support/mend.h"

static int grey_at(mend_result got, uint32_t x, uint32_t y, uint32_t layer) {
    return *test_pixel(&got.after, x, y, layer);
}

Test(repair_rules, the_outside_cases) {
    static const struct {
        const char *name, *settings, *changes, *remains;
    } cases[] = {
        {"floating-column", "", "delete 3-12 40", ""},
        {"floating-cone", "", "delete 5-7 59", ""},
        {"grey-neck", "", "", ""},
        {"missing-layer", "", "", "warning island 6-9 144"},
        {"missing-layer", "bridge=0.05", "bridge 5-5 36", ""},
        {"speck-by-gap", "", "delete 3-3 1", ""},
        {"sealed-box", "", "fill 5-14 4000", ""},
        {"cup-with-boss", "vent_diameter=1 vent_severity=note", "vent 4-19 1064", ""},
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        const char *input = test_shared(test_format("cases/%s.goo", cases[i].name));
        mend_result got = mend_stack(test_stack_load(input), NULL, cases[i].settings);
        ASSERT_TEXT(got.changes, cases[i].changes);
        ASSERT_TEXT(got.remains, cases[i].remains);
    }
}

Test(repair_rules, a_whole_body_goes_and_a_gap_stays_open) {
    mend_result got = mend_stack(MEND_DRAW(16, {50, 50, 2, 2, 3, 12, 255},
                                           {20, 20, 9, 9, 0, 15, 255}, {30, 20, 9, 9, 0, 15, 255}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "delete 3-12 40");
    ASSERT_TEXT(got.remains, "");
}

Test(repair_rules, sizes_are_inclusive_and_can_be_set) {
    const shape_box boxes[] = {{20, 20, 4, 4, 2, 6, 255},
                               {30, 20, 9, 9, 2, 2, 255},
                               {40, 40, 50, 50, 0, 11, 255},
                               {42, 42, 40, 20, 1, 10, 0},
                               {42, 64, 41, 20, 1, 10, 0}};
    static const char *const cases[][2] = {
        {"", "delete 2-6 80; fill 1-10 8000"},
        {"delete=0.02mm3 fill=0", "delete 2-2 81; delete 2-6 80"},
        {"delete=0 fill=1,1", "fill 1-10 8200; fill 1-10 8000"},
        {"only=trap", "fill 1-10 8000"}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        mend_result got = mend_stack(mend_draw(12, boxes, LP_COUNT(boxes)), NULL, cases[i][0]);
        ASSERT_TEXT(got.changes, cases[i][1]);
    }
}

Test(repair_rules, a_body_that_carries_more_is_kept) {
    /* The second tip joins under a layer that also rests on the wall; the first has grown wide. */
    mend_result got = mend_stack(MEND_DRAW(8, {20, 20, 4, 40, 0, 7, 255}, {30, 50, 1, 1, 3, 4, 255},
                                           {20, 50, 20, 2, 5, 5, 255}, {30, 20, 5, 1, 4, 4, 255},
                                           {20, 20, 11, 1, 5, 5, 255}, {33, 20, 2, 1, 5, 7, 255}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "delete 3-4 2");
    ASSERT_TEXT(got.left, "delete 4-4 carries");
}

Test(repair_rules, only_the_fringe_that_is_theirs_alone_goes) {
    mend_result got = mend_stack(
        MEND_DRAW(6, {19, 19, 3, 3, 3, 3, 60}, {20, 20, 1, 1, 3, 3, 255}, /* a halo */
                  {39, 20, 5, 1, 3, 3, 60}, {40, 20, 1, 1, 3, 3, 255},    /* half is shared */
                  {44, 21, 4, 4, 0, 5, 255},                              /* with this */
                  {20, 40, 30, 30, 3, 3, 60}, {30, 50, 1, 1, 3, 3, 255},  /* no fringe */
                  {69, 20, 5, 1, 3, 3, 60}, {70, 20, 1, 1, 3, 3, 200}, {72, 20, 1, 1, 3, 3, 200}),
        NULL, "");
    ASSERT_TEXT(got.changes,
                "delete 3-3 9; delete 3-3 2; delete 3-3 3; delete 3-3 2; delete 3-3 1");
    cr_assert(grey_at(got, 39, 20, 3) == 0 && grey_at(got, 41, 20, 3) == 60);
    cr_assert(grey_at(got, 31, 50, 3) == 60 && grey_at(got, 71, 20, 3) == 0);
}

Test(repair_rules, dimming_stays_with_all_that_is_in_it) {
    mend_result got = mend_stack(MEND_DRAW(10, {20, 20, 40, 20, 0, 9, 255},
                                           {22, 22, 9, 9, 2, 7, 90}, {25, 25, 1, 1, 4, 4, 255},
                                           {40, 22, 3, 3, 2, 3, 90}, {41, 23, 1, 1, 3, 3, 0}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "fill 2-3 18");
    ASSERT_TEXT(got.left, "delete 4-4 dimming");
}

/* The first ring is dimming around a black trap. The second has one black pixel in a corner. */
Test(repair_rules, black_counts_only_for_the_void_that_it_lies_in) {
    const double twice[] = {0.05, 0.05, 0.1, 0.1, 0.15, 0.15}, *heights[] = {NULL, twice};
    for (size_t i = 0; i < LP_COUNT(heights); i++)
        for (int side = 9; side <= 29; side += 20) {
            mend_result got = mend_stack(
                MEND_DRAW(6, {14, 14, 76, 40, 0, 5, 255}, {20, 20, side, side, 2, 3, 90},
                          {22, 22, side - 4, side - 4, 2, 3, 255}, {24, 24, 1, 1, 2, 3, 0},
                          {55, 20, side, side, 2, 3, 90}, {57, 22, side - 4, side - 4, 2, 3, 255},
                          {54 + side, 19 + side, 1, 1, 2, 3, 0}),
                heights[i], "");
            ASSERT_TEXT(got.changes, test_format("fill 2-3 %d; fill 2-3 2", 16 * (side - 2)));
        }
}

Test(repair_rules, a_fill_bonds_a_speck_and_a_hollow_body_goes_whole) {
    mend_result got = mend_stack(MEND_DRAW(10, {20, 20, 9, 9, 0, 9, 255}, {22, 22, 5, 5, 2, 6, 0},
                                           {24, 24, 1, 1, 4, 4, 200}, {50, 50, 4, 4, 3, 7, 255},
                                           {51, 51, 2, 2, 4, 6, 0}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "delete 3-7 68; fill 2-6 124");
    ASSERT_TEXT(got.remains, "");
    cr_assert_eq(grey_at(got, 24, 24, 4), 200);
}

Test(repair_rules, one_change_can_make_another_due) {
    /* A body of 88 voxels is the floor of a trap, and stands in it. The fill bonds all but 25. */
    mend_result got = mend_stack(MEND_DRAW(14, {20, 20, 20, 20, 0, 13, 255},
                                           {24, 24, 30, 9, 3, 4, 0}, {26, 26, 5, 5, 4, 4, 255},
                                           {26, 26, 5, 5, 5, 11, 0}, {27, 27, 3, 3, 5, 11, 255}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "delete 4-4 25; fill 5-11 112");
    ASSERT_TEXT(got.remains, "");
}

Test(repair_rules, a_change_that_would_cause_an_error_is_not_made) {
    /* Filled, the hollow body would weigh enough for an error. */
    mend_result got = mend_stack(MEND_DRAW(12, {20, 20, 8, 8, 2, 9, 255}, {21, 21, 6, 6, 3, 8, 0},
                                           {60, 60, 1, 1, 4, 4, 255}),
                                 NULL, "");
    ASSERT_TEXT(got.changes, "delete 4-4 1");
    ASSERT_TEXT(got.left, "fill 3-8 harms");
    /* The speck is all that is lit in its layer. */
    got = mend_stack(MEND_DRAW(40, {0, 0, 96, 96, 4, 4, 0}, {60, 60, 1, 1, 4, 4, 255}), NULL, "");
    ASSERT_TEXT(got.changes, "");
    ASSERT_TEXT(got.left, "delete 4-4 harms");
}

Test(repair_rules, exposures_of_one_z_are_one_layer) {
    const double z_mm[] = {0.05, 0.05, 0.1, 0.1, 0.15, 0.15, 0.2, 0.2};
    mend_result got = mend_stack(MEND_DRAW(8, {20, 20, 9, 9, 0, 7, 255}, {20, 20, 9, 9, 2, 2, 0},
                                           {23, 23, 2, 2, 3, 3, 0}, {50, 50, 1, 1, 4, 4, 255},
                                           {50, 50, 2, 1, 5, 5, 90}),
                                 z_mm, "");
    ASSERT_TEXT(got.changes, "delete 4-5 3; fill 3-3 4");
}

Test(repair_rules, nothing_changes_where_z_falls_or_never_rises) {
    static const double z_mm[][4] = {{0.05, 4, 0.05, 0.1}, {0.05, 0.05, 0.05, 0.05}};
    for (size_t i = 0; i < LP_COUNT(z_mm); i++) {
        mend_result got =
            mend_stack(MEND_DRAW(4, {0, 0, 96, 96, 1, 1, 0}, {50, 50, 2, 2, 2, 3, 255}), z_mm[i],
                       "only=island delete=1");
        cr_assert(mend_same_bytes(got.input, got.output));
        ASSERT_TEXT(got.left, "delete 2-3 heights; delete 2-3 heights");
    }
}

Test(repair_rules, bridges_span_only_short_gaps) {
    const shape_box boxes[] = {{20, 20, 6, 6, 0, 19, 200},
                               {20, 20, 6, 6, 5, 6, 0},
                               {20, 20, 2, 6, 3, 4, 0},
                               {40, 20, 6, 6, 1, 9, 255},
                               {60, 20, 6, 6, 5, 9, 255}};
    mend_result got = mend_stack(mend_draw(20, boxes, LP_COUNT(boxes)), NULL, "bridge=0.1mm");
    ASSERT_TEXT(got.changes, "bridge 5-6 48; bridge 0-0 36");
    ASSERT_TEXT(got.remains, "warning island 5-9 180");
    cr_assert(grey_at(got, 23, 20, 5) == 200 && grey_at(got, 21, 20, 6) == 0);
    got = mend_stack(mend_draw(20, boxes, LP_COUNT(boxes)), NULL, "bridge=0.25mm");
    ASSERT_TEXT(got.changes, "bridge 3-6 96; bridge 0-0 36; bridge 0-4 180");
    ASSERT_TEXT(got.remains, "");
}

Test(repair_rules, dropping_lowers_the_layers_above) {
    const double z_mm[] = {0.05, 0.1, 0.2, 0.25, 0.25, 0.28, 0.38, 0.43};
    const shape_box boxes[] = {
        {0, 0, 96, 96, 2, 2, 0}, {0, 0, 96, 96, 4, 4, 0}, {0, 0, 96, 96, 7, 7, 0}};
    mend_result got = mend_stack(mend_draw(8, boxes, LP_COUNT(boxes)), z_mm, "drop_empty=true");
    ASSERT_TEXT(got.changes, "drop 2-2 0; drop 7-7 0");
    ASSERT_TEXT(got.remains, "");
    const double wanted[] = {0.05, 0.1, 0.15, 0.15, 0.18, 0.28};
    cr_assert_eq(got.after.layers, LP_COUNT(wanted));
    lp_context *ctx = test_context(NULL);
    lp_reader *reader;
    ASSERT_OK(lp_reader_open(ctx, got.output, NULL, &reader, &err));
    for (uint32_t i = 0; i < LP_COUNT(wanted); i++)
        cr_assert_lt(fabs(lp_reader_z(reader, i) - wanted[i]), 1e-6, "layer %u", i);
    lp_reader_close(reader);
    lp_context_destroy(ctx);
    got = mend_stack(MEND_DRAW(3, {0, 0, 96, 96, 0, 2, 0}), NULL, "drop_empty=true");
    ASSERT_TEXT(got.changes, "");
}

Test(repair_rules, what_comes_to_lie_on_the_plate_gets_the_bottom_exposure) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    about.bottom_layers = 2;
    about.bottom.of[LP_EXPOSURE] = 30;
    about.normal.of[LP_EXPOSURE] = 2;
    about.per_layer_flag = LP_NO;
    test_stack stack = MEND_DRAW(8, {0, 0, 96, 96, 0, 2, 0});
    lp_context *ctx = test_context(NULL);
    static const char *const names[] = {"a.goo", "a.ctb", "a.pwmx", "a.sl1"};
    for (size_t i = 0; i < LP_COUNT(names); i++) {
        const char *output = test_path(test_format("out-%s", names[i]));
        json_decref(mend(test_stack_save(&stack, names[i], &about), output, "drop_empty=true"));
        lp_reader *reader;
        ASSERT_OK(lp_reader_open(ctx, output, NULL, &reader, &err));
        const lp_settings *layers = reader->stack.layers;
        cr_assert_eq(reader->stack.layer_count, 5);
        cr_assert(layers[0].of[LP_EXPOSURE] == 30 && layers[4].of[LP_EXPOSURE] == 2, "%s",
                  names[i]);
        cr_assert_lt(fabs(layers[4].of[LP_Z] - 0.25), 1e-6, "%s", names[i]);
        cr_assert_neq(reader->stack.per_layer_flag, LP_YES, "%s", names[i]);
        lp_reader_close(reader);
    }
    lp_context_destroy(ctx);
    free(stack.pixels);
}

Test(repair_rules, a_change_is_placed_inside_itself_with_the_mirroring_undone) {
    lp_stack about;
    lp_stack_init(&about);
    about.pixel_mm[0] = about.pixel_mm[1] = about.layer_height_mm = 0.05;
    /* A ring of void, whose box has solid in its middle, and a ring that is too thin to bridge. */
    test_stack stack = MEND_DRAW(12, {12, 60, 21, 21, 0, 11, 255}, {14, 62, 17, 17, 4, 6, 0},
                                 {17, 65, 11, 11, 4, 6, 255}, {60, 20, 21, 21, 8, 11, 255},
                                 {61, 21, 19, 19, 8, 11, 0}, {60, 20, 2, 2, 8, 11, 0});
    for (int mirrored = 0; mirrored < 4; mirrored++) {
        for (int axis = 0; axis < 2; axis++)
            about.mirror[axis] = mirrored >> axis & 1 ? LP_YES : LP_NO;
        json_t *report =
            mend(test_stack_save(&stack, "in.goo", &about), NULL, "bridge=1 neck_area=1");
        for (int left = 0; left < 2; left++) {
            double x, y, z;
            json_t *item = json_array_get(json_object_get(report, left ? "left" : "changes"), 0);
            cr_assert_eq(json_unpack(item, "{s[FFF]}", "model_mm", &x, &y, &z), 0);
            x = 48 + (mirrored & 1 ? -x : x) / 0.05;
            y = 48 + (mirrored & 2 ? y : -y) / 0.05;
            cr_assert(left ? x > 60 && y < 41 : x > 14 && x < 31 && y > 62 && y < 79);
            cr_assert_eq(*test_pixel(&stack, x, y, z / 0.05), left ? 255 : 0);
        }
        json_decref(report);
    }
    free(stack.pixels);
}
