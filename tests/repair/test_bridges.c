/* Bridges: only what can print, and nothing gets worse. */
#include "tests/repair/support/mend.h"

Test(repair_bridges, a_speck_is_deleted_and_not_set_on_a_hair) {
    mend_result got = mend_stack(
        MEND_DRAW(70, {80, 80, 1, 1, 60, 60, 255}, {40, 40, 6, 6, 1, 2, 255}), NULL, "bridge=5mm");
    ASSERT_TEXT(got.changes, "delete 1-2 72; delete 60-60 1");
    got = mend_stack(MEND_DRAW(70, {80, 80, 1, 1, 60, 60, 255}), NULL, "bridge=5mm delete=0");
    ASSERT_TEXT(got.changes, "");
    ASSERT_TEXT(got.left, "bridge 60-60 thin");
}

Test(repair_bridges, nothing_thin_is_built) {
    static const struct {
        shape_box island;
        const char *changes;
    } cases[] = {
        {{40, 40, 1, 1, 4, 4, 255}, ""},                  /* a tip */
        {{40, 40, 3, 3, 4, 4, 255}, ""},                  /* a neck */
        {{40, 40, 3, 3, 2, 2, 255}, "bridge 0-1 18"},     /* a joint */
        {{30, 40, 30, 1, 20, 20, 255}, ""},               /* a film */
        {{40, 40, 4, 4, 50, 50, 255}, ""},                /* too slender */
        {{40, 40, 6, 6, 50, 50, 255}, "bridge 0-49 1800"} /* a pillar */
    };
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        int above = cases[i].island.last + 1;
        mend_result got = mend_stack(
            MEND_DRAW(60, cases[i].island, {38, 38, 10, 10, above, 59, 255}), NULL, "bridge=5mm");
        ASSERT_TEXT(got.changes, cases[i].changes);
        cr_assert(*got.changes || strstr(got.left, "thin"), "%s", got.left);
    }
}

Test(repair_bridges, no_hair_hangs_from_the_edge_of_a_sound_bridge) {
    mend_result got =
        mend_stack(MEND_DRAW(50, {34, 34, 4, 4, 0, 38, 255}, {30, 30, 12, 12, 39, 39, 255},
                             {41, 41, 1, 1, 39, 39, 0}, {30, 30, 12, 12, 41, 49, 255}),
                   NULL, "bridge=5mm");
    ASSERT_TEXT(got.changes, "bridge 40-40 143");
}

Test(repair_bridges, a_slab_is_not_set_on_one_small_post) {
    mend_result got =
        mend_stack(MEND_DRAW(20, {34, 34, 4, 4, 0, 8, 255}, {20, 20, 50, 50, 10, 19, 255}), NULL,
                   "bridge=0.1mm");
    ASSERT_TEXT(got.left, "bridge 10-19 thin");
}

Test(repair_bridges, floating_bodies_are_not_joined_into_an_error) {
    /* Two warnings, within the box of a ring that is an error. */
    const shape_box boxes[] = {{20, 20, 40, 40, 10, 30, 255},
                               {22, 22, 36, 36, 10, 30, 0},
                               {20, 30, 2, 2, 10, 30, 0},
                               {36, 36, 6, 6, 10, 17, 255},
                               {36, 36, 6, 6, 19, 26, 255}};
    mend_result got = mend_stack(mend_draw(32, boxes, LP_COUNT(boxes)), NULL, "bridge=0.1mm");
    ASSERT_TEXT(got.changes, "");
    ASSERT_TEXT(got.left, "bridge 19-26 waits");
}

Test(repair_bridges, several_missing_layers_are_restored_from_the_plate_up) {
    mend_result got = mend_stack(MEND_DRAW(20, {30, 30, 8, 8, 0, 19, 255}, {30, 30, 8, 8, 5, 5, 0},
                                           {30, 30, 8, 8, 12, 12, 0}),
                                 NULL, "bridge=0.05mm");
    ASSERT_TEXT(got.changes, "bridge 12-12 64; bridge 5-5 64");
    ASSERT_TEXT(got.remains, "");
}

Test(repair_bridges, a_cup_does_not_become_an_error_because_another_is_one) {
    /* Within a sound cup stands a tube with a missing layer. */
    const shape_box boxes[] = {{12, 12, 80, 80, 0, 39, 255},
                               {14, 14, 76, 76, 0, 39, 0},
                               {30, 30, 44, 44, 0, 39, 255},
                               {33, 33, 38, 38, 0, 39, 0},
                               {30, 30, 44, 44, 20, 20, 0}};
    mend_result got = mend_stack(mend_draw(40, boxes, LP_COUNT(boxes)), NULL,
                                 "bridge=0.05mm cup_error_area=2 cup_error_depth=1.5");
    ASSERT_TEXT(got.changes, "");
    ASSERT_TEXT(got.left, "bridge 21-39 harms");
}
