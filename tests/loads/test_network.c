/* The flow through many links side by side. Its work is counted in the steps of the budget. */
#include <math.h>

#include "ops/loads/network.h"
#include "tests/support/support.h"

/* Joins `lower` to `*upper`, or to a new node if that is LP_NONE. Nothing flows yet. */
static void join(lp_network *network, uint32_t lower, uint32_t *upper, uint32_t pixels) {
    const lp_link contact = {.allowed = 1, .joint.pixels = pixels};
    uint32_t link;
    ASSERT_OK(lp_network_add_link(network, lower, &contact, 0, &link, &err));
    if (*upper == LP_NONE)
        *upper = network->links.items[link].ends[1];
    else
        lp_network_end_link(network, link, *upper);
}

/* Returns a raft, which has all that it could need. */
static uint32_t start_with_raft(lp_network *network, int64_t budget) {
    const lp_link contact = {.allowed = 1, .joint.pixels = 1 << 24};
    uint32_t plate, link;
    lp_network_init(network, NULL);
    network->budget = budget;
    ASSERT_OK(lp_network_add_node(network, &plate, &err));
    ASSERT_OK(lp_network_add_link(network, plate, &contact, 1, &link, &err));
    return network->links.items[link].ends[1];
}

/* Returns a slab on pins of one pixel, each of which is so many links tall. */
static uint32_t add_slab_on_pins(lp_network *network, uint32_t raft, uint32_t pins,
                                 uint32_t links) {
    uint32_t slab = LP_NONE;
    for (uint32_t pin = 0; pin < pins; pin++) {
        uint32_t lower = raft;
        for (uint32_t i = 1; i < links; i++) {
            uint32_t upper = LP_NONE;
            join(network, lower, &upper, 1);
            lower = upper;
        }
        join(network, lower, &slab, 1);
    }
    return slab;
}

static lp_status pull(lp_network *network, uint32_t node, double demand, bool cancelled,
                      lp_cut_load *load) {
    lp_error err;
    network->nodes.items[node].demand = demand;
    return lp_network_supply(network, node, load, &(lp_work){.err = &err, .cancelled = &cancelled});
}

Test(network, pins_side_by_side_take_no_search_each) {
    enum { PINS = 5000 };
    for (uint32_t links = 1; links <= 3; links++) {
        lp_network network;
        lp_cut_load load;
        const uint32_t slab = add_slab_on_pins(&network, start_with_raft(&network, 0), PINS, links);
        lp_network_begin_level(&network);
        cr_assert_eq(pull(&network, slab, 2 * PINS, false, &load), LP_OK);
        cr_assert(load.pixels == PINS && load.demand == 2 * PINS);
        cr_assert_lt(-network.budget, 300 * (int64_t)links * PINS);
        lp_network_release(&network);
    }
}

/* The raft's link is too weak for all the pins, and each pin's own is too weak for it. */
Test(network, free_pins_do_not_each_search_their_whole_raft) {
    enum { PINS = 5000 };
    lp_network network;
    uint32_t raft = LP_NONE, pins[PINS], cuts = 0;
    join(&network, start_with_raft(&network, 0), &raft, PINS);
    for (uint32_t i = 0; i < PINS; i++) {
        pins[i] = LP_NONE;
        join(&network, raft, &pins[i], 1);
        network.nodes.items[pins[i]].demand = 2;
    }
    lp_network_begin_level(&network);
    for (uint32_t i = 0; i < PINS; i++)
        while (lp_node_lacks(&network.nodes.items[pins[i]])) {
            lp_cut_load load;
            cr_assert_eq(pull(&network, pins[i], 2, false, &load), LP_OK);
            cuts += load.pixels > 0;
        }
    cr_assert_eq(cuts, PINS + 1);
    cr_assert_lt(-network.budget, 300 * (int64_t)PINS);
    lp_network_release(&network);
}

Test(network, a_long_search_can_be_cancelled) {
    lp_network network;
    lp_cut_load load;
    const uint32_t slab = add_slab_on_pins(&network, start_with_raft(&network, 1 << 30), 5000, 1);
    cr_assert_eq(pull(&network, slab, 10000, true, &load), LP_ERR_CANCELLED);
    cr_assert_gt(network.budget, (1 << 30) - 200000);
    lp_network_release(&network);
}

/* Storeys of nodes with random links between them, under one node, which it returns. */
static uint32_t add_lattice(lp_network *network, uint32_t raft, test_dice dice) {
    enum { MOST = 40 };
    uint32_t lower[MOST] = {raft}, upper[MOST];
    for (int32_t storeys = test_roll(&dice, 2, 5), below = 1; storeys > 0; storeys--) {
        const int32_t count = storeys > 1 ? test_roll(&dice, 1, MOST) : 1;
        memset(upper, 0xFF, sizeof upper);
        for (int32_t i = 0, links = test_roll(&dice, 200, 400); i < links; i++) {
            const uint32_t from = lower[test_roll(&dice, 0, below - 1)];
            join(network, from, &upper[i % count], (uint32_t)test_roll(&dice, 1, 9));
        }
        memcpy(lower, upper, sizeof lower);
        below = count;
    }
    return lower[0];
}

Test(network, wide_searches_find_the_cut_that_narrow_ones_do) {
    int64_t steps[2] = {0};
    for (uint32_t seed = 0; seed < test_seeds(100); seed++) {
        lp_cut_load loads[2];
        for (int is_narrow = 0; is_narrow < 2; is_narrow++) {
            const int64_t budget = (int64_t)is_narrow << 40;
            lp_network network;
            const uint32_t top =
                add_lattice(&network, start_with_raft(&network, budget), (test_dice){seed});
            cr_assert_eq(pull(&network, top, 1e5, false, &loads[is_narrow]), LP_OK);
            cr_assert_eq(network.nodes.items[top].supply, loads[is_narrow].pixels, "seed %u", seed);
            for (size_t i = 0; i < LP_ARRAY_COUNT(&network.nodes); i++)
                cr_assert(network.nodes.items[i].supply >= 0 &&
                          network.nodes.items[i].mark == LP_NONE);
            steps[is_narrow] += budget - network.budget;
            lp_network_release(&network);
        }
        cr_assert(loads[0].pixels == loads[1].pixels && loads[0].demand == 1e5, "seed %u", seed);
    }
    cr_assert_lt(steps[0], steps[1]);
}
