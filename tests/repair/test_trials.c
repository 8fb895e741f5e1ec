/* How the errors of a trial are matched with those that were there before. */
#include "ops/repair/finding_tree.h"
#include "ops/repair/verify.h"
#include "tests/repair/support/mend.h"

static lp_bounds random_bounds(test_dice *dice) {
    const uint32_t first = test_roll(dice, 0, 30), most = test_roll(dice, 0, 9) ? 4 : 40;
    const uint32_t left = test_roll(dice, 0, 60), top = test_roll(dice, 0, 60);
    return (lp_bounds){first, first + test_roll(dice, 0, most), left,
                       top,   left + test_roll(dice, 1, most),  top + test_roll(dice, 1, most)};
}

static bool find_plainly(lp_draft_finding *all, size_t count, lp_finding_query query) {
    while (count--)
        if (all[count].kind != LP_NO_KIND && query.kinds >> all[count].kind & 1 &&
            lp_bounds_touch(query.bounds, all[count].bounds, query.pixels, query.layers)) {
            if (query.removes >> all[count].kind & 1)
                all[count].kind = LP_NO_KIND;
            return true;
        }
    return false;
}

Test(repair_trials, a_tree_finds_what_a_plain_search_finds) {
    enum { MOST = 300 };
    for (uint32_t seed = 1; seed <= test_seeds(40); seed++) {
        test_dice dice = {seed};
        const size_t count = seed < 4 ? seed - 1 : (size_t)test_roll(&dice, 3, MOST);
        lp_draft_finding plain[MOST];
        lp_draft_findings findings = {0};
        for (size_t i = 0; i < count; i++) {
            plain[i] = (lp_draft_finding){.kind = (lp_kind)test_roll(&dice, 0, 2)};
            plain[i].bounds = random_bounds(&dice);
            ASSERT_OK(LP_ARRAY_PUSH(&findings, &plain[i], &err));
        }
        lp_finding_tree tree;
        ASSERT_OK(lp_finding_tree_init(&tree, &findings, &err));
        int wrong = 0;
        for (int i = 0; i < 2 * MOST; i++) {
            lp_finding_query query = {.bounds = random_bounds(&dice)};
            query.kinds = test_roll(&dice, 0, 7);
            query.pixels = test_roll(&dice, 0, 1);
            query.layers = test_roll(&dice, 0, 2);
            query.removes = test_roll(&dice, 0, 7);
            wrong += lp_finding_tree_find(&tree, query) != find_plainly(plain, count, query);
        }
        for (size_t i = 0; i < count; i++)
            wrong += findings.items[i].kind != plain[i].kind;
        cr_assert_eq(wrong, 0, "seed %u", seed);
        lp_finding_tree_release(&tree);
        lp_buffer_release(&findings.buffer);
    }
}

/* Errors in one row of one layer, from `left` up to `right`. A list ends with one of no width. */
typedef struct {
    lp_kind kind;
    uint16_t left, right;
    uint64_t voxels;
} stretch;

#define ERRORS(...) ((const stretch[]){__VA_ARGS__, {0}})

static void add_errors(lp_draft *draft, const stretch *at) {
    for (; at->right; at++) {
        lp_draft_finding error = {at->kind, {0, 0, at->left, 0, at->right, 1}, at->voxels, 0};
        ASSERT_OK(LP_ARRAY_PUSH(&draft->errors, &error, &err));
    }
}

/* There are three changes, at 0, 20 and 40. Gives a bit for each that is taken back. */
static uint32_t taken_back(const stretch *before, const stretch *after, uint32_t splits) {
    static const lp_action action = {.name = "change"};
    lp_level level = {0};
    lp_draft draft = {.levels = {1, &level}}, trial = {0};
    add_errors(&draft, before);
    add_errors(&trial, after);
    lp_error error;
    lp_proposal proposal = {&(lp_work){.err = &error}, .draft = &draft};
    for (uint16_t x = 0; x <= 40; x += 20) {
        lp_change change = {.action = &action, .bounds = {0, 0, x, 0, x + 2, 1}};
        ASSERT_OK(LP_ARRAY_PUSH(&proposal.changes, &change, &err));
    }
    bool harmed = false;
    cr_assert_eq(lp_verify_trial(&proposal, &trial, splits, &harmed), LP_OK);
    uint32_t bits = 0;
    for (uint32_t i = 0; i < 3; i++)
        bits |= (uint32_t)!lp_change_is_active(&proposal.changes.items[i]) << i;
    cr_assert_eq(harmed, bits != 0);
    lp_buffer_release(&proposal.changes.buffer);
    lp_buffer_release(&draft.errors.buffer);
    lp_buffer_release(&trial.errors.buffer);
    return bits;
}

Test(repair_trials, an_old_error_accounts_for_one_of_its_kind_in_its_place) {
    const lp_kind trap = LP_KIND_TRAP, cup = LP_KIND_CUP;
    const stretch *one = ERRORS({trap, 20, 26, 6});
    const stretch *halves = ERRORS({trap, 20, 22, 2}, {trap, 24, 26, 2});
    cr_assert_eq(taken_back(one, one, 0), 0);
    cr_assert_eq(taken_back(one, ERRORS({cup, 21, 25, 4}), 0), 0);
    cr_assert_eq(taken_back(ERRORS({cup, 21, 25, 4}), one, 0), 2);
    cr_assert_eq(taken_back(one, halves, 0), 2);
    cr_assert_eq(taken_back(one, halves, 1U << trap), 0);
    cr_assert_eq(taken_back(one, ERRORS({trap, 20, 26, 6}, {trap, 20, 26, 6}), 0), 2);
    cr_assert_eq(taken_back(one, ERRORS({trap, 20, 26, 6}, {trap, 22, 23, 1}), 1U << trap), 2);
    cr_assert_eq(taken_back(one, ERRORS({trap, 42, 43, 1}), 0), 4);
    cr_assert_eq(taken_back(one, ERRORS({trap, 60, 61, 1}), 0), 7);
}

/* Each touches its neighbours too. If one took a neighbour's match, the last would seem new. */
Test(repair_trials, a_chain_of_changed_errors_is_not_new) {
    const lp_kind trap = LP_KIND_TRAP;
    const stretch *before =
        ERRORS({trap, 70, 71, 1}, {trap, 0, 12, 9}, {trap, 10, 22, 9}, {trap, 20, 32, 9});
    const stretch *after =
        ERRORS({trap, 0, 12, 8}, {trap, 10, 22, 8}, {trap, 20, 32, 8}, {trap, 70, 71, 1});
    cr_assert_eq(taken_back(before, after, 0), 0);
}
