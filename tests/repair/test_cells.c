/* Designed closed cells stay, and stray bubbles are filled. */
#include <stdlib.h>

#include "tests/repair/support/mend.h"

/* A block with `count` cells along each axis, whose corner is at `x`, 12, `z`. */
typedef struct {
    int x, z, count[3], cell, wall;
} lattice;

static void draw_lattice(const test_stack *stack, lattice at) {
    int pitch = at.cell + at.wall;
    shape_draw(stack,
               (shape_box){at.x, 12, at.count[0] * pitch + at.wall, at.count[1] * pitch + at.wall,
                           at.z, at.z + at.count[2] * pitch + at.wall - 1, 255});
    for (int i = 0; i < at.count[0] * at.count[1] * at.count[2]; i++) {
        int z = at.z + at.wall + i / at.count[0] / at.count[1] * pitch;
        shape_draw(stack, (shape_box){at.x + at.wall + i % at.count[0] * pitch,
                                      12 + at.wall + i / at.count[0] % at.count[1] * pitch, at.cell,
                                      at.cell, z, z + at.cell - 1, 0});
    }
}

static void assert_fills(mend_result got, int filled, int kept) {
    int counts[2] = {0};
    for (const char *at = got.changes; (at = strstr(at, "fill")); at++)
        counts[0]++;
    for (const char *at = got.left; (at = strstr(at, "cells")); at++)
        counts[1]++;
    cr_assert(counts[0] == filled && counts[1] == kept, "%d filled, %d kept", counts[0], counts[1]);
}

static mend_result mend_lattices(uint32_t layers, lattice one, lattice other, int raft,
                                 const char *settings) {
    test_stack stack = MEND_DRAW(layers, {12, 12, 78, 78, 0, raft - 1, 255});
    draw_lattice(&stack, one);
    draw_lattice(&stack, other);
    return mend_stack(stack, NULL, settings);
}

Test(repair_cells, cells_of_any_size_stay) {
    static const lattice cases[] = {{12, 0, {3, 3, 3}, 18, 2}, {12, 0, {2, 2, 2}, 19, 4},
                                    {12, 0, {5, 5, 5}, 6, 6},  {12, 0, {6, 6, 6}, 1, 1},
                                    {12, 0, {1, 1, 9}, 4, 2},  {12, 0, {7, 7, 1}, 8, 2}};
    for (size_t i = 0; i < LP_COUNT(cases); i++) {
        mend_result got = mend_lattices(68, cases[i], (lattice){0}, 0, "");
        assert_fills(got, 0, cases[i].count[0] * cases[i].count[1] * cases[i].count[2]);
        cr_assert(mend_same_bytes(got.input, got.output));
    }
    assert_fills(mend_lattices(68, cases[0], (lattice){0}, 0, "cell_share=100"), 27, 0);
}

Test(repair_cells, a_few_voids_or_a_small_share_are_bubbles) {
    assert_fills(mend_lattices(30, (lattice){12, 0, {3, 2, 1}, 18, 2}, (lattice){0}, 0, ""), 6, 0);
    assert_fills(mend_lattices(60, (lattice){12, 0, {4, 4, 4}, 2, 10}, (lattice){0}, 0, ""), 64, 0);
}

Test(repair_cells, each_part_is_judged_by_itself) {
    const lattice cells = {12, 0, {3, 3, 3}, 3, 2}, bubbles = {40, 0, {2, 3, 3}, 3, 14};
    assert_fills(mend_lattices(66, cells, bubbles, 0, ""), 18, 27);
}

Test(repair_cells, a_small_lattice_stays_on_a_raft_with_a_bubbled_part) {
    const lattice cells = {12, 8, {3, 3, 3}, 5, 1}, bubbles = {40, 8, {2, 3, 3}, 2, 14};
    assert_fills(mend_lattices(72, cells, bubbles, 8, ""), 18, 27);
}

Test(repair_cells, small_cells_stay_among_those_too_large_to_fill) {
    const lattice large = {12, 0, {2, 2, 2}, 22, 2}, small = {60, 0, {1, 2, 2}, 16, 2};
    assert_fills(mend_lattices(50, large, small, 0, ""), 0, 4);
}

Test(repair_cells, the_bubbles_in_a_hollow_model_are_filled) {
    test_stack stack = MEND_DRAW(44, {12, 12, 78, 78, 0, 43, 255});
    draw_lattice(&stack, (lattice){12, 0, {5, 1, 2}, 2, 10});
    shape_draw(&stack, (shape_box){15, 36, 70, 50, 3, 40, 0});
    assert_fills(mend_stack(stack, NULL, ""), 10, 0);
}

/* A checkerboard that alternates from layer to layer. Nearly each black pixel is a trap. */
static const char *save_checkerboard(uint32_t side, uint32_t layers) {
    test_stack stack = test_stack_new(side, side, layers);
    for (uint32_t i = 0; i < side * side * layers; i++)
        stack.pixels[i] = (i % side + i / side % side + i / side / side) % 2 ? 255 : 0;
    const char *path = shape_save(&stack, "board.lpz", 0.05, 0.05, NULL);
    free(stack.pixels);
    return path;
}

/* To keep all its 150,000 traps would take twice the memory that is allowed. */
Test(repair_cells, too_many_findings_are_refused_before_they_fill_the_memory) {
    const char *input = save_checkerboard(64, 80), *output = test_write("out.lpz", "old", 3);
    const char *repair = test_format(
        "layerpipe repair '%s' -o '%s' --memory 32M --set max_findings=10000", input, output);
    test_result run = test_shell("%s", repair);
    cr_assert(run.status == 3 && test_read(output).size == 3, "%s", run.err);
    ASSERT_CONTAINS(run.err, "more than 10000 findings");
    ASSERT_CONTAINS(run.err, "--fill 0");
    run = test_shell("%s --fill 0 --delete 0 --vent 1 --support", repair);
    ASSERT_CONTAINS(run.err, "--fill 0 and ask for no holes");
    ASSERT_CONTAINS(run.err, "--delete 0 and ask for no bridges or supports");
    run = test_shell("%s --fill 0 --delete 0 --fail-on never", repair);
    cr_assert(run.status == 0 && mend_same_bytes(input, output), "%s", run.err);
}

Test(repair_cells, the_limit_on_findings_is_exact) {
    test_stack stack = MEND_DRAW(20, {12, 12, 1, 1, 0, 0, 255});
    draw_lattice(&stack, (lattice){12, 0, {3, 3, 3}, 3, 2});
    mend_result got = mend_stack(stack, NULL, "max_findings=27");
    assert_fills(got, 0, 27);
    cr_assert_eq(
        test_shell("layerpipe repair '%s' --dry-run --set max_findings=26", got.input).status, 3);
}
