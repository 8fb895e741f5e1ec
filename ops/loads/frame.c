/* Sparse Gaussian elimination in blocks of six. All the motions and loads are stated about
 * one point, so a link of stiffness K simply adds K to both its ends and -K between them.
 *
 * Eliminating an unknown joins all its neighbours to each other, so those with the fewest go first.
 * Supports are nearly trees, and a few hundred nodes take a few thousand products. A lattice takes
 * far more than it has nodes, which the budget cuts short. */
#include "ops/loads/frame.h"

#include <assert.h>

void lp_frame_init(lp_frame *frame, lp_pool *pool) {
    *frame = (lp_frame){.unknowns.buffer.pool = pool,
                        .edges.buffer.pool = pool,
                        .order.buffer.pool = pool,
                        .star.buffer.pool = pool};
}

void lp_frame_release(lp_frame *frame) {
    lp_buffer_release(&frame->unknowns.buffer);
    lp_buffer_release(&frame->edges.buffer);
    lp_buffer_release(&frame->order.buffer);
    lp_buffer_release(&frame->star.buffer);
}

void lp_frame_clear(lp_frame *frame, lp_network *network) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(&frame->unknowns); i++)
        network->nodes.items[frame->unknowns.items[i].node].mark = LP_NONE;
    frame->unknowns.buffer.size = frame->edges.buffer.size = frame->order.buffer.size = 0;
}

/* ---- Assembly ---- */

LP_INLINE void prefetch_link(const lp_network *network, uint32_t link) {
    __builtin_prefetch(&network->links.items[link]);
    lp_prefetch_bytes(&network->springs.items[link], sizeof(lp_packed_spring));
}

static lp_status add_unknown(lp_frame *frame, lp_network *network, uint32_t node, lp_error *err) {
    lp_unknown fresh = {.node = node, .edges = LP_NONE, .mark = LP_NONE};
    LP_TRY(LP_ARRAY_PUSH(&frame->unknowns, &fresh, err));
    network->nodes.items[node].mark = (uint32_t)LP_ARRAY_COUNT(&frame->unknowns) - 1;
    const uint32_t first = network->nodes.items[node].links;
    if (first != LP_NONE)
        prefetch_link(network, first);
    return LP_OK;
}

/* Sets the mark of each neighbour of an unknown to their edge. Other marks are stale. */
static void mark_neighbours(lp_frame *frame, uint32_t unknown) {
    for (uint32_t *index = &frame->unknowns.items[unknown].edges; *index != LP_NONE;) {
        lp_frame_edge *edge = &frame->edges.items[*index];
        int side = edge->ends[1] == unknown;
        lp_unknown *other = &frame->unknowns.items[edge->ends[!side]];
        other->mark = *index;
        if (other->is_eliminated)
            *index = edge->next[side];
        else
            index = &edge->next[side];
    }
}

/* Finds or adds the edge from the unknown `a`, whose neighbours are marked, to `b`. */
static lp_status edge_between(lp_frame *frame, uint32_t a, uint32_t b, lp_frame_edge **edge,
                              lp_error *err) {
    lp_unknown *one = &frame->unknowns.items[a], *other = &frame->unknowns.items[b];
    *edge = other->mark == LP_NONE ? NULL : &frame->edges.items[other->mark];
    if (*edge && ((*edge)->ends[0] == a || (*edge)->ends[1] == a))
        return LP_OK;
    lp_frame_edge fresh = {.ends = {a, b}, .next = {one->edges, other->edges}};
    one->edges = other->edges = other->mark = (uint32_t)LP_ARRAY_COUNT(&frame->edges);
    one->degree++;
    other->degree++;
    LP_TRY(LP_ARRAY_PUSH(&frame->edges, &fresh, err));
    *edge = &frame->edges.items[other->mark];
    return LP_OK;
}

static bool is_firm(const lp_network_node *node, lp_point from, double negligible) {
    double dx = node->at[0] - from.x, dy = node->at[1] - from.y, dz = node->at[2] - from.z;
    return node->shift + node->turn * (dx * dx + dy * dy + dz * dz) <= negligible;
}

/* A link between two unknowns is added by the earlier of them. */
static lp_status add_links(lp_frame *frame, lp_network *network, uint32_t unknown, uint32_t nearest,
                           double negligible, lp_error *err) {
    uint32_t node = frame->unknowns.items[unknown].node;
    for (uint32_t next = network->nodes.items[node].links; next != LP_NONE;) {
        const lp_link *link = &network->links.items[next];
        const lp_packed_spring *packed = &network->springs.items[next];
        int side = lp_link_side(link, node);
        const lp_network_node *other = &network->nodes.items[link->ends[!side]];
        next = link->next[side];
        if (next != LP_NONE)
            prefetch_link(network, next);
        bool is_near = LP_ARRAY_COUNT(&frame->unknowns) < nearest && link->ends[!side] != LP_PLATE;
        if (other->mark == LP_NONE && (is_near || !is_firm(other, frame->about, negligible)))
            LP_TRY(add_unknown(frame, network, link->ends[!side], err));
        if (other->mark < unknown)
            continue;
        lp_spring spring = lp_spring_unpack(packed);
        lp_matrix stiffness = lp_stiffness_about(&spring.compliance, spring.origin, frame->about);
        lp_matrix_add(&frame->unknowns.items[unknown].stiffness, &stiffness, 1);
        frame->budget -= 2;
        if (other->mark == LP_NONE)
            continue;
        lp_frame_edge *edge;
        LP_TRY(edge_between(frame, unknown, other->mark, &edge, err));
        lp_matrix_add(&edge->block, &stiffness, -1);
        lp_matrix_add(&frame->unknowns.items[other->mark].stiffness, &stiffness, 1);
    }
    return LP_OK;
}

lp_status lp_frame_build(lp_frame *frame, lp_network *network, uint32_t node, lp_point about,
                         uint32_t nearest, double negligible, lp_error *err) {
    frame->about = about;
    LP_TRY(add_unknown(frame, network, node, err));
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&frame->unknowns) && frame->budget > 0; i++)
        LP_TRY(add_links(frame, network, i, nearest, negligible, err));
    return LP_OK;
}

static lp_point arm_to(const lp_frame *frame, lp_point at) {
    return (lp_point){at.x - frame->about.x, at.y - frame->about.y, at.z - frame->about.z};
}

void lp_frame_load(lp_frame *frame, uint32_t unknown, lp_point at, double force) {
    lp_point d = arm_to(frame, at);
    const double unit[6][3] = {{1, 0, 0},      {0, 1, 0},      {0, 0, 1},
                               {0, -d.z, d.y}, {d.z, 0, -d.x}, {-d.y, d.x, 0}};
    for (int i = 0; i < 6; i++)
        for (int j = 0; j < 3; j++)
            frame->unknowns.items[unknown].cases.at[i][j] += force * unit[i][j];
}

void lp_frame_shift(const lp_frame *frame, uint32_t unknown, lp_point at, double shift[2][3]) {
    lp_point d = arm_to(frame, at);
    const lp_cases *motion = &frame->unknowns.items[unknown].cases;
    for (int j = 0; j < 3; j++) {
        shift[0][j] = motion->at[0][j] + motion->at[4][j] * d.z - motion->at[5][j] * d.y;
        shift[1][j] = motion->at[1][j] + motion->at[5][j] * d.x - motion->at[3][j] * d.z;
    }
}

/* ---- Elimination ---- */

LP_INLINE lp_matrix transposed(const lp_matrix *matrix) {
    lp_matrix result;
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            result.pairs[i][j] = (lp_double2){matrix->at[2 * j][i], matrix->at[2 * j + 1][i]};
    return result;
}

/* Adds to `sum`, or takes from it, the product of `left` and `right`, whose rows have `pairs`. */
LP_INLINE void add_product(lp_double2 *restrict sum, bool subtracts, const lp_matrix *restrict left,
                           const lp_double2 *restrict right, int pairs) {
    for (int i = 0; i < 6; i++, sum += pairs) {
        LP_UNROLLED_FOR (int j = 0; j < pairs; j++) {
            lp_double2 total = sum[j];
            LP_UNROLLED_FOR (int k = 0; k < 6; k++) {
                lp_double2 term = left->at[i][k] * right[k * pairs + j];
                total = subtracts ? total - term : total + term;
            }
            sum[j] = total;
        }
    }
}

static lp_matrix product(const lp_matrix *left, const lp_matrix *right) {
    lp_matrix result = {0};
    add_product((lp_double2 *)&result, false, left, (const lp_double2 *)right, 3);
    return result;
}

static void subtract_cases(lp_cases *sum, const lp_matrix *left, const lp_cases *right) {
    add_product((lp_double2 *)sum, true, left, (const lp_double2 *)right, 2);
}

/* Lists in `star` the edges to the neighbours that are left, each turned to start at the unknown.
 */
static lp_status list_star(lp_frame *frame, uint32_t unknown, lp_error *err) {
    mark_neighbours(frame, unknown);
    frame->star.buffer.size = 0;
    for (uint32_t index = frame->unknowns.items[unknown].edges; index != LP_NONE;) {
        lp_frame_edge *edge = &frame->edges.items[index];
        if (edge->ends[0] != unknown)
            *edge = (lp_frame_edge){
                {unknown, edge->ends[0]}, {edge->next[1], edge->next[0]}, transposed(&edge->block)};
        LP_TRY(LP_ARRAY_PUSH(&frame->star, &index, err));
        index = edge->next[0];
    }
    assert(LP_ARRAY_COUNT(&frame->star) == frame->unknowns.items[unknown].degree);
    return LP_OK;
}

/* Passes the stiffness and loads of `gone`, which are inverted and solved, to one of its
 * neighbours, and joins that to those before it in the star. */
static lp_status pass_on(lp_frame *frame, const lp_unknown *gone, size_t spoke, lp_error *err) {
    lp_frame_edge *own = &frame->edges.items[frame->star.items[spoke]];
    uint32_t index = own->ends[1];
    lp_unknown *neighbour = &frame->unknowns.items[index];
    lp_matrix back = transposed(&own->block);
    own->block = product(&gone->stiffness, &own->block);
    add_product((lp_double2 *)&neighbour->stiffness, true, &back, (const lp_double2 *)&own->block,
                3);
    subtract_cases(&neighbour->cases, &back, &gone->cases);
    neighbour->degree--;
    if (spoke) {
        mark_neighbours(frame, index);
        frame->budget -= neighbour->degree / 16;
    }
    for (size_t i = 0; i < spoke; i++) {
        lp_frame_edge *edge;
        LP_TRY(edge_between(frame, index, frame->edges.items[frame->star.items[i]].ends[1], &edge,
                            err));
        lp_matrix change = product(&back, &frame->edges.items[frame->star.items[i]].block);
        if (edge->ends[0] != index)
            change = transposed(&change);
        lp_matrix_add(&edge->block, &change, -1);
    }
    frame->budget -= (int64_t)spoke + 3;
    return LP_OK;
}

static lp_status eliminate(lp_frame *frame, uint32_t index, lp_error *err) {
    LP_TRY(list_star(frame, index, err));
    LP_TRY(LP_ARRAY_PUSH(&frame->order, &index, err));
    lp_unknown *gone = &frame->unknowns.items[index];
    lp_cases loads = gone->cases;
    gone->is_eliminated = true;
    gone->cases = (lp_cases){0};
    lp_matrix_invert(&gone->stiffness);
    add_product((lp_double2 *)&gone->cases, false, &gone->stiffness, (const lp_double2 *)&loads, 2);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&frame->star); i++)
        LP_TRY(pass_on(frame, gone, i, err));
    return LP_OK;
}

lp_status lp_frame_solve(lp_frame *frame, bool *solved, lp_error *err) {
    uint32_t count = (uint32_t)LP_ARRAY_COUNT(&frame->unknowns);
    *solved = false;
    for (uint32_t most = 1; LP_ARRAY_COUNT(&frame->order) < count; most += most / 8 + 1)
        for (uint32_t i = count; i-- > 0;) {
            if (frame->budget <= 0)
                return LP_OK;
            if (!frame->unknowns.items[i].is_eliminated && frame->unknowns.items[i].degree <= most)
                LP_TRY(eliminate(frame, i, err));
        }
    for (uint32_t i = count; i-- > 0;) {
        lp_unknown *unknown = &frame->unknowns.items[frame->order.items[i]];
        for (uint32_t index = unknown->edges; index != LP_NONE;) {
            const lp_frame_edge *edge = &frame->edges.items[index];
            subtract_cases(&unknown->cases, &edge->block,
                           &frame->unknowns.items[edge->ends[1]].cases);
            index = edge->next[0];
        }
    }
    *solved = true;
    return LP_OK;
}
