/* Beams, inverses and frames at every SIMD level. test_beams.c compares them with theory. */
#include "ops/loads/frame.h"
#include "ops/simd.h"
#include "tests/support/support.h"

static lp_point random_point(test_dice *dice) {
    const double x = test_roll(dice, -99, 99) * 0.1, y = test_roll(dice, -99, 99) * 0.1;
    return (lp_point){x, y, test_roll(dice, 0, 99) * 0.1};
}

static lp_matrix random_compliance(test_dice *dice, const struct lp_op_simd *simd, lp_point about) {
    lp_beam beam = {.face = {.area = 1, .xx = 0.1F, .xy = 0.01F, .yy = 0.2F}, .modulus = 1000};
    beam.middle = random_point(dice);
    beam.height = test_roll(dice, 1, 20) * 0.1;
    beam.dx = test_roll(dice, -9, 9) * 0.1;
    beam.dy = test_roll(dice, -9, 9) * 0.1;
    lp_matrix compliance = {0};
    simd->add_beam(&compliance, &beam, &about);
    return compliance;
}

/* Each node stands on a few earlier ones, so eliminating it joins them. Returns the last. */
static uint32_t add_random_links(test_dice *dice, const struct lp_op_simd *simd,
                                 lp_network *network) {
    uint32_t top;
    ASSERT_OK(lp_network_add_node(network, &top, &err));
    uint32_t nodes[30] = {top};
    for (int32_t i = 1; i < (int32_t)LP_COUNT(nodes); i++)
        for (int32_t k = 0, links = test_roll(dice, 1, 3); k < links; k++) {
            uint32_t link;
            const uint32_t lower = nodes[test_roll(dice, i > 1, i - 1)];
            ASSERT_OK(
                lp_network_add_link(network, lower, &(lp_link){.allowed = 1}, 1, &link, &err));
            if (k)
                lp_network_end_link(network, link, top);
            else
                top = nodes[i] = network->links.items[link].ends[1];
            const lp_point origin = random_point(dice);
            const lp_matrix compliance = random_compliance(dice, simd, origin);
            lp_packed_spring packed;
            lp_spring_pack(origin, &compliance, &packed);
            ASSERT_OK(LP_ARRAY_PUSH(&network->springs, &packed, &err));
        }
    return top;
}

typedef struct {
    lp_matrix inverse;
    double shift[2][3];
} results;

static results work_out(test_dice dice, const struct lp_op_simd *simd) {
    results got = {0};
    const lp_point from = random_point(&dice), to = random_point(&dice);
    const lp_matrix compliance = random_compliance(&dice, simd, from);
    simd->add_stiffness(&got.inverse, &compliance, &from, &to);
    simd->invert(&got.inverse);

    lp_network network;
    lp_frame frame;
    bool solved;
    lp_network_init(&network, NULL);
    lp_frame_init(&frame, NULL);
    frame.about = to;
    frame.budget = 1 << 20;
    ASSERT_OK(
        simd->build_frame(&frame, &network, add_random_links(&dice, simd, &network), 1, 0, &err));
    lp_frame_load(&frame, 0, from, 1);
    ASSERT_OK(simd->solve_frame(&frame, &solved, &err));
    lp_frame_shift(&frame, 0, from, got.shift);
    cr_assert(solved && got.shift[0][0] > 0 && got.inverse.at[5][5] > 0);
    lp_frame_release(&frame);
    lp_network_release(&network);
    return got;
}

Test(elasticity, is_the_same_at_every_level) {
    for (uint32_t seed = 0; seed < test_seeds(50); seed++) {
        const results plain = work_out((test_dice){seed}, test_simd(LP_PLAIN)->ops);
        for (lp_simd_level level = LP_V128; level <= lp_simd_best(); level++) {
            const results got = work_out((test_dice){seed}, test_simd(level)->ops);
            cr_assert_arr_eq((const char *)&got, (const char *)&plain, sizeof got,
                             "seed %u, level %d", seed, level);
        }
    }
}
