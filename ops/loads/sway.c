/* How far the newest level can move sideways: by its own pull, where that is off the axis of what
 * holds it, and by a share of that pull from the side, in the worst direction.
 *
 * The true figure takes an elastic frame of the whole body, since ties make pillars far stiffer
 * than their sum. That is too slow for every level, so each strand carries an estimate of its
 * compliance. Along a chain the beams add up, and where chains meet their stiffnesses do. At a fork
 * each new chain gets a share of the stiffness below, in proportion to its contact, as if the
 * structure were split lengthwise. That is exact for a lone chain, and otherwise errs on the soft
 * side, because it forgoes the help that the pieces give each other. A twig on a trunk would get
 * almost no share, so its `relief` credits it with more, though only for its own sway.
 *
 * When an estimate is worth a finding, a frame is solved, and that result is what is reported:
 *   1. none, if nearly all of the estimate comes from the strand's own link, which is exact;
 *   2. that of the nearest nodes, held fixed beyond them. This can only be too stiff, so if it
 *      comes near the estimate, it is right;
 *   3. else that of twice as many, if they add little;
 *   4. else that of all that is not plainly firm.
 * The last two also scale the estimates of the regions in them down, so that those do not ask again
 * at once. A lattice is too large for the fourth. Its strands are marked, and go by the second. */
#include "ops/loads/structure.h"

enum {
    NEAREST_NODES = 48,
    MOST_PRODUCTS = 100000,    /* for one frame */
    RESERVED_PRODUCTS = 100000 /* of the budget, for frames of the nearest nodes */
};

static const double side_share = 0.08;
/* A twig is credited with this share of what the largest chain of its fork gets. */
static const double twig_share = 0.25;
/* A frame of the nearest nodes is believed if it gives this share of the estimate. */
static const double near_enough = 0.8;
static const double heavy_pull = 0.1; /* N */
/* A frame may leave out what adds less than this share of the sway that is expected. */
static const double negligible_share = 0.1;
/* An estimate that a frame has confirmed is believed until it has grown by this much. */
static const double trusted_growth = 1.5;

static lp_point pulled_at(const lp_structure *structure, const lp_slice *slice, uint32_t section) {
    const lp_pull *pull = &slice->pulls[section];
    return (lp_point){pull->x, pull->y, lp_level_top(structure->model, slice->level)};
}

/* ---- Estimates ---- */

/* About the origin of `below`, of which it takes `scale` times. */
LP_INLINE lp_matrix compliance_of(const lp_strand *strand, double scale) {
    lp_matrix sum;
    LP_UNROLLED_FOR (int i = 0; i < 6; i++)
        LP_UNROLLED_FOR (int j = 0; j < 3; j++)
            sum.pairs[i][j] =
                strand->own.pairs[i][j] + scale * strand->below.compliance.pairs[i][j];
    return sum;
}

static double turning(const lp_matrix *compliance) {
    return LP_MAX(compliance->at[3][3], compliance->at[4][4]);
}

/* Tells a strand's node, which is at `at`, how far what holds it gives. */
static void note_firmness(lp_structure *structure, const lp_strand *strand, lp_point at) {
    lp_network_node *node = &structure->network.nodes.items[strand->node];
    lp_matrix whole = compliance_of(strand, 1 / strand->relief);
    lp_matrix compliance = lp_compliance_moved(&whole, strand->below.origin, at);
    memcpy(node->at, (float[]){(float)at.x, (float)at.y, (float)at.z}, sizeof node->at);
    node->shift = (float)LP_MAX(compliance.at[0][0], compliance.at[1][1]);
    node->turn = (float)turning(&compliance);
}

lp_status lp_hold_link(lp_structure *structure, lp_strand *strand, lp_point start) {
    strand->below = (lp_spring){
        start, lp_compliance_moved(&strand->below.compliance, strand->below.origin, start)};
    lp_packed_spring rigid = {.origin = {(float)start.x, (float)start.y, (float)start.z}};
    return LP_ARRAY_PUSH(&structure->network.springs, &rigid, structure->work->err);
}

void lp_hold_fork(lp_structure *structure, uint32_t section, lp_strand *fork, uint32_t pixels) {
    const lp_strand *trunk = lp_strand_of(structure, &structure->lower, section);
    const lp_burden *burden = &structure->burdens.items[section];
    if (!trunk->is_held)
        return;
    if (burden->pixels_left == burden->pixels)
        note_firmness(structure, trunk, pulled_at(structure, &structure->lower, section));
    fork->is_held = true;
    fork->is_intricate = trunk->is_intricate;
    fork->sway_spot = trunk->sway_spot;
    fork->solved_sway = pixels == burden->largest ? trunk->solved_sway : 0;
    fork->below = (lp_spring){trunk->below.origin, compliance_of(trunk, 1)};
    double whole = turning(&fork->below.compliance);
    double likely = whole - turning(&trunk->below.compliance) * (1 - 1 / trunk->relief);
    fork->relief = (float)((likely > 0 ? whole / likely : 1) *
                           LP_MAX(twig_share * burden->largest / pixels, 1));
    lp_matrix_scale(&fork->below.compliance, (double)burden->pixels / pixels);
}

void lp_hold_meeting(lp_structure *structure, lp_meeting *meeting, const lp_strand *arriving) {
    if (!arriving->is_held)
        return;
    lp_matrix whole = compliance_of(arriving, 1);
    double likely =
        turning(&whole) - turning(&arriving->below.compliance) * (1 - 1 / arriving->relief);
    float relief = likely > 0 ? (float)(turning(&whole) / likely) : 1;
    meeting->relief = meeting->relief > 0 ? LP_MIN(meeting->relief, relief) : relief;
    meeting->is_intricate |= arriving->is_intricate;
    meeting->solved_sway = LP_MAX(meeting->solved_sway, arriving->solved_sway);
    meeting->sway_spot = lp_spots_merge(&structure->spots, meeting->sway_spot, arriving->sway_spot);
    const lp_point at = pulled_at(structure, &structure->upper, meeting->section);
    structure->simd->add_stiffness(&meeting->stiffness, &whole, &arriving->below.origin, &at);
}

void lp_end_meeting(lp_structure *structure, const lp_meeting *meeting, lp_strand *joined) {
    joined->is_held = meeting->relief > 0;
    if (!joined->is_held)
        return;
    joined->below =
        (lp_spring){pulled_at(structure, &structure->upper, meeting->section), meeting->stiffness};
    structure->simd->invert(&joined->below.compliance);
    joined->relief = meeting->relief;
    joined->is_intricate = meeting->is_intricate;
    joined->solved_sway = meeting->solved_sway;
    joined->sway_spot = meeting->sway_spot;
    note_firmness(structure, joined, joined->below.origin);
}

/* From the shifts along X and Y under pulls along X, Y and Z. */
static double sway_of(double shift[2][3]) {
    double a = shift[0][0], b = shift[0][1], c = shift[1][0], d = shift[1][1];
    double most_from_side = (sqrt((a + d) * (a + d) + (b - c) * (b - c)) +
                             sqrt((a - d) * (a - d) + (b + c) * (b + c))) /
                            2;
    return sqrt(shift[0][2] * shift[0][2] + shift[1][2] * shift[1][2]) +
           side_share * most_from_side;
}

/* The strongest pull of a segment that has closed stands for all its levels. */
static double force_on(const lp_structure *structure, uint32_t section) {
    const lp_strand *strand = lp_strand_of(structure, &structure->lower, section);
    bool is_closed = strand->link != LP_NONE && !lp_goes_on(structure, section);
    return is_closed ? strand->segment.peak_force : structure->lower.pulls[section].force;
}

/* Of a section of the lower slice; without `with_below`, from its own link alone. */
static double estimate(const lp_structure *structure, uint32_t section, bool with_below) {
    const lp_strand *strand = lp_strand_of(structure, &structure->lower, section);
    lp_matrix whole = compliance_of(strand, with_below ? 1 / strand->relief : 0);
    lp_matrix compliance = lp_compliance_moved(&whole, strand->below.origin,
                                               pulled_at(structure, &structure->lower, section));
    double(*m)[6] = compliance.at;
    return force_on(structure, section) *
           sway_of((double[2][3]){{m[0][0], m[0][1], m[0][2]}, {m[1][0], m[1][1], m[1][2]}});
}

static lp_status note_sway(lp_structure *structure, uint32_t section, double sway) {
    const lp_slice *slice = &structure->lower;
    uint32_t region = slice->pulls[section].region;
    lp_joint joint = lp_joint_at(slice, region, LP_NONE, slice->regions->regions[region].pixels);
    lp_spot_load load = {.kind = LP_KIND_SWAY,
                         .level = slice->level,
                         .severity = sway,
                         .force = force_on(structure, section)};
    return lp_spots_note(&structure->spots, &lp_strand_of(structure, slice, section)->sway_spot,
                         &load, &joint, 1, structure->work->err);
}

lp_status lp_estimate_sway(lp_structure *structure, uint32_t section) {
    const lp_strand *strand = lp_strand_of(structure, &structure->lower, section);
    double sway = strand->is_held ? estimate(structure, section, true) : 0;
    if (sway < structure->model->least_sway)
        return LP_OK;
    uint32_t spot = lp_spots_merge(&structure->spots, strand->sway_spot, LP_NONE);
    if (spot != LP_NONE && sway <= structure->spots.all.items[spot].worst.severity)
        return LP_OK;
    if (fabs(estimate(structure, section, false) - sway) < 0.05 * sway ||
        (spot != LP_NONE && sway <= trusted_growth * strand->solved_sway))
        return note_sway(structure, section, sway);
    return LP_ARRAY_PUSH(&structure->suspects, &section, structure->work->err);
}

/* ---- Frames ---- */

/* Scales what lies below a strand's own link, so that its estimate comes down to `sway`. */
static void correct(const lp_structure *structure, uint32_t section, double sway) {
    lp_strand *strand = lp_strand_of(structure, &structure->lower, section);
    double own = estimate(structure, section, false), whole = estimate(structure, section, true);
    if (whole > sway && whole > own)
        lp_matrix_scale(&strand->below.compliance,
                        LP_MAX((sway - own) / (whole - own), sway / whole / 4));
}

/* The section of the region that an unknown is; LP_NONE if it lies below the newest level. */
static uint32_t section_of(const lp_structure *structure, uint32_t unknown) {
    uint32_t node = structure->frame.unknowns.items[unknown].node;
    uint32_t section = structure->network.nodes.items[node].section;
    bool is_newest = section < structure->lower.sections->count &&
                     lp_strand_of(structure, &structure->lower, section)->node == node;
    return is_newest ? section : LP_NONE;
}

static double solved_sway(const lp_structure *structure, uint32_t unknown) {
    double shift[2][3];
    lp_frame_shift(&structure->frame, unknown,
                   pulled_at(structure, &structure->lower, section_of(structure, unknown)), shift);
    return sway_of(shift);
}

/* The regions of a frame that move much as its worst does are one spot. The suspect is unknown 0,
 * and what was left out as firm for its pull may not be so for a stronger one. */
static lp_status read_frame(lp_structure *structure, bool is_final) {
    const lp_slice *slice = &structure->lower;
    uint32_t count = (uint32_t)LP_ARRAY_COUNT(&structure->frame.unknowns);
    uint32_t worst = section_of(structure, 0);
    double most = 0, force = force_on(structure, worst);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t section = section_of(structure, i);
        if (section == LP_NONE)
            continue;
        double sway = solved_sway(structure, i);
        if (!i || (is_final && force_on(structure, section) <= 2 * force)) {
            lp_strand *strand = lp_strand_of(structure, slice, section);
            strand->solved_sway = (float)sway;
            strand->solved_at = slice->level + 1;
            if (is_final)
                correct(structure, section, sway);
        }
        worst = sway > most ? section : worst;
        most = LP_MAX(most, sway);
    }
    if (most < structure->model->least_sway)
        return LP_OK;
    LP_TRY(note_sway(structure, worst, most));
    uint32_t spot = lp_strand_of(structure, slice, worst)->sway_spot;
    for (uint32_t i = 0; i < count; i++)
        if (section_of(structure, i) != LP_NONE && solved_sway(structure, i) >= most / 2) {
            lp_strand *strand = lp_strand_of(structure, slice, section_of(structure, i));
            strand->sway_spot = lp_spots_merge(&structure->spots, spot, strand->sway_spot);
        }
    return LP_OK;
}

/* Gives the suspect's sway in that frame, or NAN if the budget does not run to it. */
static lp_status solve_around(lp_structure *structure, uint32_t suspect, uint32_t nearest,
                              double negligible, double *sway) {
    lp_frame *frame = &structure->frame;
    const lp_slice *slice = &structure->lower;
    int64_t allowed = structure->frame_budget - (isinf(negligible) ? 0 : RESERVED_PRODUCTS);
    frame->budget = allowed = LP_MIN(allowed, MOST_PRODUCTS);
    lp_frame_clear(frame, &structure->network);
    frame->about = pulled_at(structure, slice, suspect);
    LP_TRY(structure->simd->build_frame(frame, &structure->network,
                                        lp_strand_of(structure, slice, suspect)->node, nearest,
                                        negligible, structure->work->err));
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&frame->unknowns); i++) {
        uint32_t section = section_of(structure, i);
        if (section != LP_NONE)
            lp_frame_load(frame, i, pulled_at(structure, slice, section),
                          force_on(structure, section));
    }
    bool solved;
    LP_TRY(structure->simd->solve_frame(frame, &solved, structure->work->err));
    structure->frame_budget -= allowed - frame->budget;
    *sway = solved ? solved_sway(structure, 0) : NAN;
    return LP_OK;
}

static void mark_intricate(const lp_structure *structure) {
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&structure->frame.unknowns); i++)
        if (section_of(structure, i) != LP_NONE)
            lp_strand_of(structure, &structure->lower, section_of(structure, i))->is_intricate =
                true;
}

/* Steps 3 and 4. `*sway` comes in as that of the nearest nodes. */
static lp_status solve_wider(lp_structure *structure, uint32_t suspect, double estimated,
                             double *sway) {
    double nearest = *sway, force = force_on(structure, suspect);
    LP_TRY(solve_around(structure, suspect, 2 * NEAREST_NODES, INFINITY, sway));
    double expected = LP_MAX(structure->model->least_sway, *sway);
    /* Both frames may lie within one stiff body. Its heavy regions must find out what holds that.
     */
    bool is_inside_body = force >= heavy_pull && *sway < estimated / 10;
    if (*sway - nearest <= negligible_share * expected && !is_inside_body)
        return LP_OK;
    LP_TRY(
        solve_around(structure, suspect, NEAREST_NODES, negligible_share * expected / force, sway));
    if (!isnan(*sway))
        return LP_OK;
    mark_intricate(structure);
    return solve_around(structure, suspect, NEAREST_NODES, INFINITY, sway);
}

static lp_status judge_suspect(lp_structure *structure, uint32_t suspect) {
    const lp_strand *strand = lp_strand_of(structure, &structure->lower, suspect);
    double estimated = estimate(structure, suspect, true), sway;
    LP_TRY(solve_around(structure, suspect, NEAREST_NODES, INFINITY, &sway));
    bool is_final =
        strand->is_intricate || LP_ARRAY_COUNT(&structure->frame.unknowns) < NEAREST_NODES;
    if (!is_final && sway < near_enough * estimated) {
        LP_TRY(solve_wider(structure, suspect, estimated, &sway));
        is_final = true;
    }
    if (!isnan(sway))
        return read_frame(structure, is_final);
    if (strand->sway_spot != LP_NONE)
        return note_sway(structure, suspect, estimated);
    structure->unsolved_at = LP_MIN(structure->unsolved_at, structure->lower.level);
    return LP_OK;
}

lp_status lp_judge_sway(lp_structure *structure) {
    if (!LP_ARRAY_COUNT(&structure->suspects))
        return LP_OK;
    for (uint32_t i = 0; i < structure->lower.sections->count; i++)
        structure->network.nodes.items[lp_strand_of(structure, &structure->lower, i)->node]
            .section = i;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&structure->suspects); i++) {
        uint32_t suspect = structure->suspects.items[i];
        if (lp_strand_of(structure, &structure->lower, suspect)->solved_at !=
            structure->lower.level + 1)
            LP_TRY(judge_suspect(structure, suspect));
    }
    lp_frame_clear(&structure->frame, &structure->network);
    structure->suspects.buffer.size = 0;
    return LP_OK;
}
