/* Sparse Gaussian elimination in blocks of six. All the motions and loads are stated about
 * one point, so a link of stiffness K simply adds K to both its ends and -K between them.
 *
 * Eliminating an unknown joins all its neighbours to each other, so those with the fewest go first.
 * Supports are nearly trees, and a few hundred nodes take a few thousand products. A lattice takes
 * far more than it has nodes, which the budget cuts short. */
#include <assert.h>

#include "ops/loads/frame.h"
#include "ops/loads/wide_matrix.h"
#include "ops/simd.h"

/* The vectors of a row of lp_cases. */
enum { CASE_LANES = LP_DOUBLE_LANES < 4 ? LP_DOUBLE_LANES : 4, CASE_VECTORS = 4 / CASE_LANES };
typedef double case_vector __attribute__((vector_size(sizeof(double) * CASE_LANES), may_alias));

#define CASES_OF(cases, i) ((case_vector *)(cases)->at[i])

LP_INLINE void clear_cases(lp_cases *cases) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < CASE_VECTORS; j++)
            CASES_OF(cases, i)[j] = (case_vector){0};
}

/* ---- Assembly ---- */

LP_INLINE void prefetch_link(const lp_network *network, uint32_t link) {
    __builtin_prefetch(&network->links.items[link]);
    lp_prefetch_bytes(&network->springs.items[link], sizeof(lp_packed_spring));
}

static lp_status add_unknown(lp_frame *frame, lp_network *network, uint32_t node, lp_error *err) {
    const uint32_t index = (uint32_t)LP_ARRAY_COUNT(&frame->unknowns);
    LP_TRY(LP_ARRAY_RESIZE(&frame->unknowns, index + (size_t)1, err));
    lp_unknown *fresh = &frame->unknowns.items[index];
    fresh->node = node;
    fresh->edges = fresh->mark = LP_NONE;
    fresh->degree = 0;
    fresh->is_eliminated = false;
    lp_wide_clear(&fresh->stiffness);
    clear_cases(&fresh->cases);
    network->nodes.items[node].mark = index;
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
    const uint32_t index = (uint32_t)LP_ARRAY_COUNT(&frame->edges);
    LP_TRY(LP_ARRAY_RESIZE(&frame->edges, index + (size_t)1, err));
    lp_frame_edge *fresh = *edge = &frame->edges.items[index];
    fresh->ends[0] = a;
    fresh->ends[1] = b;
    fresh->next[0] = one->edges;
    fresh->next[1] = other->edges;
    lp_wide_clear(&fresh->block);
    one->edges = other->edges = other->mark = index;
    one->degree++;
    other->degree++;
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
        const lp_wide_matrix stiffness =
            lp_stiffness_about(&spring.compliance, spring.origin, frame->about);
        lp_wide_add(&frame->unknowns.items[unknown].stiffness, false, &stiffness);
        frame->budget -= 2;
        if (other->mark == LP_NONE)
            continue;
        lp_frame_edge *edge;
        LP_TRY(edge_between(frame, unknown, other->mark, &edge, err));
        lp_wide_add(&edge->block, true, &stiffness);
        lp_wide_add(&frame->unknowns.items[other->mark].stiffness, false, &stiffness);
    }
    return LP_OK;
}

static lp_status build_frame(lp_frame *frame, lp_network *network, uint32_t node, uint32_t nearest,
                             double negligible, lp_error *err) {
    LP_TRY(add_unknown(frame, network, node, err));
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&frame->unknowns) && frame->budget > 0; i++)
        LP_TRY(add_links(frame, network, i, nearest, negligible, err));
    return LP_OK;
}

/* ---- Elimination ---- */

/* How a product is used. Its left factor is read an entry at a time, so transposing it is free. */
enum { ADDED = 0, SUBTRACTED = 1, OF_TRANSPOSE = 2 };

LP_INLINE double entry_of(const lp_wide_matrix *left, int use, int i, int k) {
    return use & OF_TRANSPOSE ? left->at[k][i] : left->at[i][k];
}

LP_INLINE void add_product(lp_wide_matrix *restrict sum, int use,
                           const lp_wide_matrix *restrict left,
                           const lp_wide_matrix *restrict right) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < LP_ROW_VECTORS; j++) {
            lp_doubles total = LP_ROW_OF(sum, i)[j];
            LP_UNROLLED_FOR (int k = 0; k < 6; k++) {
                const lp_doubles term = entry_of(left, use, i, k) * LP_ROW_OF(right, k)[j];
                total = use & SUBTRACTED ? total - term : total + term;
            }
            LP_ROW_OF(sum, i)[j] = total;
        }
}

LP_INLINE void add_cases(lp_cases *restrict sum, int use, const lp_wide_matrix *restrict left,
                         const lp_cases *restrict right) {
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < CASE_VECTORS; j++) {
            case_vector total = CASES_OF(sum, i)[j];
            LP_UNROLLED_FOR (int k = 0; k < 6; k++) {
                const case_vector term = entry_of(left, use, i, k) * CASES_OF(right, k)[j];
                total = use & SUBTRACTED ? total - term : total + term;
            }
            CASES_OF(sum, i)[j] = total;
        }
}

static void turn_round(lp_frame_edge *edge) {
    memcpy(edge->ends, (uint32_t[]){edge->ends[1], edge->ends[0]}, sizeof edge->ends);
    memcpy(edge->next, (uint32_t[]){edge->next[1], edge->next[0]}, sizeof edge->next);
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 6; j++)
            if (j < i) {
                const double other = edge->block.at[j][i];
                edge->block.at[j][i] = edge->block.at[i][j];
                edge->block.at[i][j] = other;
            }
}

/* Lists in `star` the edges to the neighbours that are left, each turned to start at the unknown.
 */
static lp_status list_star(lp_frame *frame, uint32_t unknown, lp_error *err) {
    mark_neighbours(frame, unknown);
    frame->star.buffer.size = 0;
    for (uint32_t index = frame->unknowns.items[unknown].edges; index != LP_NONE;) {
        lp_frame_edge *edge = &frame->edges.items[index];
        if (edge->ends[0] != unknown)
            turn_round(edge);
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
    lp_wide_matrix load;
    lp_wide_copy(&load, &own->block);
    lp_wide_clear(&own->block);
    add_product(&own->block, ADDED, &gone->stiffness, &load);
    add_product(&neighbour->stiffness, SUBTRACTED | OF_TRANSPOSE, &load, &own->block);
    add_cases(&neighbour->cases, SUBTRACTED | OF_TRANSPOSE, &load, &gone->cases);
    neighbour->degree--;
    if (spoke) {
        mark_neighbours(frame, index);
        frame->budget -= neighbour->degree / 16;
    }
    for (size_t i = 0; i < spoke; i++) {
        lp_frame_edge *edge;
        LP_TRY(edge_between(frame, index, frame->edges.items[frame->star.items[i]].ends[1], &edge,
                            err));
        const lp_wide_matrix *motion = &frame->edges.items[frame->star.items[i]].block;
        /* An edge that runs the other way takes the product's transpose. */
        const bool is_outward = edge->ends[0] == index;
        lp_wide_matrix change;
        lp_wide_clear(&change);
        add_product(&change, OF_TRANSPOSE, is_outward ? &load : motion,
                    is_outward ? motion : &load);
        lp_wide_add(&edge->block, true, &change);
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
    clear_cases(&gone->cases);
    lp_wide_invert(&gone->stiffness);
    add_cases(&gone->cases, ADDED, &gone->stiffness, &loads);
    for (size_t i = 0; i < LP_ARRAY_COUNT(&frame->star); i++)
        LP_TRY(pass_on(frame, gone, i, err));
    return LP_OK;
}

static lp_status solve_frame(lp_frame *frame, bool *solved, lp_error *err) {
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
            add_cases(&unknown->cases, SUBTRACTED, &edge->block,
                      &frame->unknowns.items[edge->ends[1]].cases);
            index = edge->next[0];
        }
    }
    *solved = true;
    return LP_OK;
}

void LP_SIMD_FILL(lp_simd *simd) {
    simd->ops->build_frame = build_frame;
    simd->ops->solve_frame = solve_frame;
}
