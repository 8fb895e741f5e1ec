/* The weakest cut at every level, without a maximum flow at every level.
 *
 * A cut is a set of links that parts some pulled nodes from the plate. Its ratio is their pull over
 * its area. No cut has a ratio above r exactly if the plate can supply every node's pull through
 * links that each carry at most r times their area. So one such flow, for r the least ratio that is
 * worth a finding, proves that a level is sound, and it is kept from level to level:
 *
 * - A new link takes all the supply that it can carry from the node below, wanted or not, and gives
 *   back what no longer fits when it narrows. A part on its tips so holds all that they can carry,
 *   and a level whose pulls stay within that costs one comparison for each region.
 * - A node that lacks supply searches outward, breadth first, for the nearest that is spare.
 * - If there is none to be reached, the links around the nodes that were reached are full, and
 *   form a cut that is too weak. Those links alone are allowed that cut's ratio from then on, so
 *   the flow is valid again, and other weak places are still found.
 *
 * In the end every cut carries at most the highest ratio that any link is allowed, and that ratio
 * belongs to a real cut. The worst that is found is therefore the worst there is.
 *
 * A weak spot whose load grows needs a search at every level, over all that hangs from it. Once
 * searches have outgrown their budget, which grows with the regions, a cut is allowed a quarter
 * more than it carries. That keeps the time linear, and may understate its ratio by a fifth.
 *
 * Thousands of pins on one raft defeat such searches. A slab on them needs one for each pin, since
 * a search reaches each node through one link; and each free pin's search goes through all the
 * raft's links to fetch one pin's worth. So when the budget is spent, and one level has gone
 * through the links hundreds of times, its searches become *wide*. They draw through every link
 * that leads one step nearer, and take all that it can carry, so that the raft is stocked for the
 * next pin.
 *
 * Invariants: |flow| <= allowed x pixels on every link; supply >= 0 on every node but the plate,
 * which has no end of it; a node's mark is LP_NONE between searches. */
#include "ops/loads/network.h"

#include <assert.h>

enum {
    NARROW_STEPS_PER_LINK = 256,  /* in one level */
    STEPS_BETWEEN_POLLS = 1 << 16 /* which ask whether the run is cancelled */
};

void lp_network_init(lp_network *network, lp_pool *pool) {
    *network = (lp_network){.nodes.buffer.pool = pool,
                            .links.buffer.pool = pool,
                            .springs.buffer.pool = pool,
                            .visits.buffer.pool = pool,
                            .cut.buffer.pool = pool};
}

void lp_network_release(lp_network *network) {
    lp_buffer_release(&network->nodes.buffer);
    lp_buffer_release(&network->links.buffer);
    lp_buffer_release(&network->springs.buffer);
    lp_buffer_release(&network->visits.buffer);
    lp_buffer_release(&network->cut.buffer);
}

lp_status lp_network_add_node(lp_network *network, uint32_t *node, lp_error *err) {
    *node = (uint32_t)LP_ARRAY_COUNT(&network->nodes);
    bool is_plate = *node == LP_PLATE;
    lp_network_node fresh = {.supply = is_plate ? INFINITY : 0,
                             .links = LP_NONE,
                             .mark = LP_NONE,
                             .section = LP_NONE,
                             .shift = is_plate ? 0 : INFINITY};
    return LP_ARRAY_PUSH(&network->nodes, &fresh, err);
}

void lp_network_begin_level(lp_network *network) {
    const int64_t steps = NARROW_STEPS_PER_LINK * (int64_t)LP_ARRAY_COUNT(&network->links);
    network->wide_below = LP_MIN(network->budget - steps, 0);
}

static double capacity(const lp_link *link) {
    return link->allowed * link->joint.pixels;
}

/* Moves supply through a link, towards its end `side`. */
static void move(lp_network *network, lp_link *link, int side, double amount) {
    link->flow += side ? amount : -amount;
    network->nodes.items[link->ends[side]].supply += amount;
    network->nodes.items[link->ends[!side]].supply -= amount;
    assert(fabs(link->flow) <= capacity(link) * (1 + 1e-6));
}

static void attach(lp_network *network, uint32_t index, int side, uint32_t node) {
    lp_link *link = &network->links.items[index];
    link->ends[side] = node;
    link->next[side] = network->nodes.items[node].links;
    network->nodes.items[node].links = index;
}

lp_status lp_network_add_link(lp_network *network, uint32_t lower, const lp_link *contact,
                              double share, uint32_t *link, lp_error *err) {
    uint32_t upper;
    *link = (uint32_t)LP_ARRAY_COUNT(&network->links);
    LP_TRY(lp_network_add_node(network, &upper, err));
    LP_TRY(LP_ARRAY_PUSH(&network->links, contact, err));
    lp_link *added = &network->links.items[*link];
    added->joint.link = *link;
    added->spot = LP_NONE;
    attach(network, *link, 0, lower);
    attach(network, *link, 1, upper);
    move(network, added, 1,
         LP_CLAMP(network->nodes.items[lower].supply * share, 0, capacity(added)));
    return LP_OK;
}

void lp_network_narrowed(lp_network *network, uint32_t index) {
    lp_link *link = &network->links.items[index];
    assert(network->nodes.items[link->ends[1]].links == index && link->next[1] == LP_NONE);
    if (link->flow > capacity(link))
        move(network, link, 0, link->flow - capacity(link));
}

void lp_network_end_link(lp_network *network, uint32_t index, uint32_t node) {
    lp_link *link = &network->links.items[index];
    assert(network->nodes.items[link->ends[1]].links == index && link->next[1] == LP_NONE);
    network->nodes.items[node].supply += network->nodes.items[link->ends[1]].supply;
    attach(network, index, 1, node);
}

/* How much more can flow towards the end `side`. What rounding leaves over is nothing. */
static double room_towards(const lp_link *link, int side) {
    double room = capacity(link) - (side ? link->flow : -link->flow);
    return room > 1e-11 * capacity(link) ? room : 0;
}

static double spare_of(const lp_network_node *node) {
    double spare = node->supply - node->demand;
    return spare > 1e-11 * (node->demand + 1) ? spare : 0;
}

/* The first visit to the node of visit `i`, which holds the node's own `room` and `drawn`. Each
 * visit to the plate stands alone. */
static uint32_t first_visit(const lp_network *network, uint32_t i) {
    const uint32_t node = network->visits.items[i].node;
    return node == LP_PLATE ? i : network->nodes.items[node].mark;
}

/* Visits the nodes from which flow can reach the first, until they have `wanted` to spare and
 * `least` of them are visited. The plate is visited once for each of its links. In a wide search,
 * so is every node, for each link to a node that is one step nearer. */
static lp_status search(lp_network *network, double wanted, uint32_t least, bool is_wide,
                        double *found, lp_error *err) {
    *found = 0;
    uint32_t farther = 0; /* the first visit that is one step farther than visit i */
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&network->visits) && (*found < wanted || i < least);
         i++) {
        if (i == farther)
            farther = (uint32_t)LP_ARRAY_COUNT(&network->visits);
        lp_search_step here = network->visits.items[i];
        if (here.node == LP_PLATE || first_visit(network, i) != i ||
            (is_wide && here.drawn >= here.room))
            continue;
        for (uint32_t index = network->nodes.items[here.node].links; index != LP_NONE;
             network->budget--) {
            const lp_link *link = &network->links.items[index];
            int side = lp_link_side(link, here.node);
            lp_search_step next = {link->ends[!side], i, index, room_towards(link, side), 0};
            lp_network_node *node = &network->nodes.items[next.node];
            index = link->next[side];
            if (next.room == 0 || (node->mark != LP_NONE && !(is_wide && node->mark >= farther)))
                continue;
            next.room = is_wide ? next.room : LP_MIN(next.room, here.room);
            lp_search_step *first = &next;
            if (node->mark != LP_NONE) {
                first = &network->visits.items[node->mark];
                first->room += next.room;
            } else if (next.node != LP_PLATE) {
                node->mark = (uint32_t)LP_ARRAY_COUNT(&network->visits);
            }
            const double drawn = LP_MIN(spare_of(node), first->room);
            *found += drawn - first->drawn;
            first->drawn = drawn;
            LP_TRY(LP_ARRAY_PUSH(&network->visits, &next, err));
        }
    }
    return LP_OK;
}

/* Passes what was found back along the visits. What does not fit stays where it has got to, which
 * is nearer than before, so repeated searches come to an end. */
static void draw(lp_network *network) {
    for (uint32_t i = (uint32_t)LP_ARRAY_COUNT(&network->visits) - 1; i > 0; i--) {
        const lp_search_step *visit = &network->visits.items[i];
        lp_search_step *first = &network->visits.items[first_visit(network, i)];
        lp_link *link = &network->links.items[visit->link];
        int side = !lp_link_side(link, visit->node);
        double amount =
            LP_MIN(first->drawn, first == visit ? room_towards(link, side) : visit->room);
        move(network, link, side, amount);
        first->drawn -= amount;
        network->visits.items[visit->from].drawn += amount;
    }
}

static lp_status gather_cut(lp_network *network, lp_cut_load *load, lp_error *err) {
    network->cut.buffer.size = 0;
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&network->visits); i++) {
        if (first_visit(network, i) != i)
            continue;
        uint32_t inside = network->visits.items[i].node;
        const lp_network_node *node = &network->nodes.items[inside];
        load->demand += node->demand;
        load->x += node->demand * node->x;
        load->y += node->demand * node->y;
        for (uint32_t index = node->links; index != LP_NONE;) {
            const lp_link *link = &network->links.items[index];
            int side = lp_link_side(link, inside);
            if (network->nodes.items[link->ends[!side]].mark == LP_NONE) {
                load->pixels += link->joint.pixels;
                LP_TRY(LP_ARRAY_PUSH(&network->cut, &index, err));
            }
            index = link->next[side];
        }
    }
    assert(load->pixels > 0); /* only a node that is bonded to the plate has a demand */
    load->x /= load->demand;
    load->y /= load->demand;
    double allowed = load->demand / load->pixels * (network->budget > 0 ? 1.001 : 1.25);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&network->cut); i++) {
        lp_link *link = &network->links.items[network->cut.items[i]];
        link->allowed = LP_MAX(link->allowed, allowed);
    }
    return LP_OK;
}

lp_status lp_network_supply(lp_network *network, uint32_t index, lp_cut_load *load,
                            const lp_work *work) {
    lp_error *err = work->err;
    lp_network_node *node = &network->nodes.items[index];
    *load = (lp_cut_load){0};
    for (uint32_t least = 1; lp_node_lacks(node) && load->pixels == 0;) {
        const int64_t budget = network->budget;
        const bool is_wide = budget < network->wide_below;
        network->visits.buffer.size = 0;
        LP_TRY(LP_ARRAY_PUSH(&network->visits, (&(lp_search_step){.node = index, .room = INFINITY}),
                             err));
        node->mark = 0;
        double found;
        LP_TRY(search(network, node->demand - node->supply, least, is_wide, &found, err));
        if (found > 0)
            draw(network);
        else
            LP_TRY(gather_cut(network, load, err));
        for (size_t i = 0; i < LP_ARRAY_COUNT(&network->visits); i++)
            network->nodes.items[network->visits.items[i].node].mark = LP_NONE;
        least = LP_MIN(least + least / 2 + 1, UINT32_MAX / 2);
        if (budget / STEPS_BETWEEN_POLLS != network->budget / STEPS_BETWEEN_POLLS)
            LP_TRY(lp_work_go_on(work));
    }
    return LP_OK;
}
