/* Adds a level to the structure.
 *
 * Nearly every region is the only one on the only one below it, and much like it. It then takes
 * over that region's strand, at the cost of a few comparisons. All else waits until its segment
 * closes: when the area or the pull has changed by a quarter, after 2 mm, or where chains fork,
 * meet or end. A closed segment adds a beam to its link, offers its narrowest contact as a cut, and
 * has its sway estimated.
 *
 * A level is added in four steps:
 *   1. the regions that simply go on take their strands, and steps 2 and 3 never visit them;
 *   2. the other segments are closed, and sway is judged on the structure as it stood;
 *   3. each other region gets a strand for each overlap, and these are merged into one;
 *   4. the level's pulls are put on the cuts.
 *
 * Branches and narrowest contacts are kept only if overloads are sought, and springs only if sway
 * is. Neither kind's results depend on whether the other is sought, except that too many cuts make
 * a structure forget its springs too.
 *
 * The network only grows. So that noise cannot exhaust the memory, a structure that has become too
 * large is forgotten, and the next level is taken to lie on the plate.
 *
 * Invariants: each solid region of the newest level has a strand and a node of its own, and a leaf
 * if there are branches; a strand's link is the only link of its node; only those nodes have a
 * demand. */
#include "ops/loads/structure.h"

#include <assert.h>

#include "engine/layer/vector.h"

enum {
    MOST_LINKS = 250000,
    MOST_JOINT_SETS = 8 * MOST_LINKS,
    MOST_IN_A_LEVEL = 50000, /* solid regions, and contacts */
    /* Budgets: each starts with enough for any ordinary part, and grows with every region. */
    FIRST_SEARCH_STEPS = 8000000,
    SEARCH_STEPS_PER_REGION = 20,
    FIRST_PRODUCTS = 500000,
    PRODUCTS_PER_REGION = 2,
};

static const double tallest_segment = 2; /* mm */
/* The centroid of a bulky part can leap sideways, and that is no lean. */
static const double steepest_lean = 3;

static void start_network(lp_structure *structure, lp_pool *pool) {
    lp_network_init(&structure->network, pool);
    lp_branches_init(&structure->branches, pool);
    structure->strands.buffer.size = structure->spare_strands.buffer.size = 0;
    structure->has_lower = false;
}

void lp_structure_init(lp_structure *structure, const lp_load_model *model, bool *too_many_cuts,
                       const lp_context *ctx) {
    lp_pool *pool = ctx->pool;
    *structure = (lp_structure){.model = model,
                                .simd = ctx->simd->ops,
                                .too_many_cuts = too_many_cuts,
                                .strands.buffer.pool = pool,
                                .spare_strands.buffer.pool = pool,
                                .strand_of = {{.buffer.pool = pool}, {.buffer.pool = pool}},
                                .burdens.buffer.pool = pool,
                                .link_of.buffer.pool = pool,
                                .footings.buffer.pool = pool,
                                .closing.buffer.pool = pool,
                                .beginning.buffer.pool = pool,
                                .leaves.buffer.pool = pool,
                                .joints.buffer.pool = pool,
                                .suspects.buffer.pool = pool,

                                .forgot_at = LP_NONE,
                                .unsolved_at = LP_NONE};
    start_network(structure, pool);
    lp_frame_init(&structure->frame, pool);
    lp_spots_init(&structure->spots, pool);
    structure->network.budget = FIRST_SEARCH_STEPS;
    structure->frame_budget = FIRST_PRODUCTS;
}

void lp_structure_release(lp_structure *structure) {
    lp_network_release(&structure->network);
    lp_branches_release(&structure->branches);
    lp_frame_release(&structure->frame);
    lp_buffer *buffers[] = {&structure->strands.buffer,      &structure->spare_strands.buffer,
                            &structure->strand_of[0].buffer, &structure->strand_of[1].buffer,
                            &structure->burdens.buffer,      &structure->link_of.buffer,
                            &structure->footings.buffer,     &structure->closing.buffer,
                            &structure->beginning.buffer,    &structure->leaves.buffer,
                            &structure->joints.buffer,       &structure->suspects.buffer};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
}

static uint32_t *strands_of(const lp_structure *structure, const lp_slice *slice) {
    return structure->strand_of[slice->level % 2].items;
}

static double level_bottom(const lp_load_model *model, uint32_t level) {
    return level ? lp_level_top(model, level - 1) : 0;
}

static bool bends(const lp_load_model *model) {
    return lp_model_has(model, LP_TERM_BENDING) && lp_model_seeks_overloads(model);
}

LP_INLINE void describe(const lp_structure *structure, const lp_overlap *overlap, uint32_t link,
                        lp_face *face, lp_joint *joint) {
    lp_describe_contact(structure->model, structure->has_lower ? &structure->lower : NULL,
                        &structure->upper, overlap, link, face, joint);
}

LP_INLINE void narrow(lp_structure *structure, lp_strand *strand, const lp_overlap *overlap) {
    lp_link *link = &structure->network.links.items[strand->link];
    describe(structure, overlap, strand->link, &link->face, &link->joint);
    lp_network_narrowed(&structure->network, strand->link);
    strand->contact = overlap->pixels;
}

/* ---- Segments ---- */

LP_INLINE void take_narrowest(const lp_structure *structure, lp_strand *strand, uint32_t region,
                              uint32_t contact) {
    lp_chain_segment *segment = &strand->segment;
    segment->least_pixels = structure->upper.regions->regions[region].pixels;
    segment->narrowest = lp_face_of(structure->model, &structure->upper, region);
    segment->joint = lp_joint_at(&structure->upper, region, strand->link, contact);
}

LP_INLINE bool is_near(double value, double first) {
    return (value <= 1.25 * first) & (first <= 1.25 * value);
}

/* The segment's last region is `section` of the lower slice. */
static lp_status close_segment(lp_structure *structure, lp_strand *strand, uint32_t section) {
    const lp_load_model *model = structure->model;
    lp_chain_segment *segment = &strand->segment;
    uint32_t first = segment->first_level, last = structure->lower.level;
    lp_face face = lp_face_of(model, &structure->lower, structure->lower.pulls[section].region);
    double bottom = level_bottom(model, first), top = lp_level_top(model, last), dx = 0, dy = 0;
    if (last - first >= 2) {
        double rise = (top + level_bottom(model, last) - lp_level_top(model, first) - bottom) / 2;
        dx = face.x - segment->first.x;
        dy = face.y - segment->first.y;
        rise = LP_MAX(rise, sqrt(dx * dx + dy * dy) / steepest_lean);
        dx /= rise;
        dy /= rise;
    }
    if (bends(model)) {
        lp_face_lean(&segment->narrowest, dx, dy);
        LP_TRY(lp_branch_offer(&structure->branches, strand->branch, &segment->narrowest,
                               &segment->joint, structure->work->err));
    }
    if (!lp_model_seeks_sway(model))
        return LP_OK;
    lp_face mean = {.area = (face.area + segment->first.area) / 2,
                    .xx = (face.xx + segment->first.xx) / 2,
                    .xy = (face.xy + segment->first.xy) / 2,
                    .yy = (face.yy + segment->first.yy) / 2};
    lp_point middle = {(face.x + segment->first.x) / 2, (face.y + segment->first.y) / 2,
                       (top + bottom) / 2};
    const lp_beam beam = {mean, middle, top - bottom, dx, dy, model->modulus};
    structure->simd->add_beam(&strand->own, &beam, &strand->below.origin);
    lp_spring_pack(strand->below.origin, &strand->own,
                   &structure->network.springs.items[strand->link]);
    return lp_estimate_sway(structure, section);
}

/* ---- Forks and meetings ---- */

/* A strand with no link, on a node and a branch. */
static lp_status add_strand(lp_structure *structure, uint32_t node, uint32_t parent_branch,
                            uint32_t *index) {
    if (LP_ARRAY_COUNT(&structure->spare_strands)) {
        structure->spare_strands.buffer.size -= sizeof *index;
        *index = structure->spare_strands.items[LP_ARRAY_COUNT(&structure->spare_strands)];
    } else {
        *index = (uint32_t)LP_ARRAY_COUNT(&structure->strands);
        LP_TRY(LP_ARRAY_RESIZE(&structure->strands, *index + (size_t)1, structure->work->err));
    }
    lp_strand *strand = &structure->strands.items[*index];
    *strand = (lp_strand){.node = node,
                          .link = LP_NONE,
                          .sway_spot = LP_NONE,
                          .relief = 1,
                          .is_held = node == LP_PLATE && lp_model_seeks_sway(structure->model)};
    if (!lp_model_seeks_overloads(structure->model))
        return LP_OK;
    return lp_branch_add(&structure->branches, parent_branch, &strand->branch,
                         structure->work->err);
}

/* Takes a strand across an overlap. If it has no link, one begins, with `share` of its supply. */
static lp_status cross(lp_structure *structure, lp_strand *strand, const lp_overlap *overlap,
                       double share, bool offers) {
    const lp_load_model *model = structure->model;
    lp_link contact = {.allowed = lp_model_seeks_overloads(model) ? model->least_ratio : 1};
    describe(structure, overlap, LP_NONE, &contact.face, &contact.joint);
    if (strand->link == LP_NONE) {
        LP_TRY(lp_network_add_link(&structure->network, strand->node, &contact, share,
                                   &strand->link, structure->work->err));
        if (lp_model_seeks_sway(model))
            LP_TRY(lp_hold_link(structure, strand,
                                (lp_point){contact.face.x, contact.face.y,
                                           level_bottom(model, structure->upper.level)}));
        strand->node = structure->network.links.items[strand->link].ends[1];
        strand->contact = overlap->pixels;
    } else if (overlap->pixels < strand->contact) {
        narrow(structure, strand, overlap);
    }
    contact.joint.link = strand->link;
    return offers && bends(model)
               ? lp_branch_offer(&structure->branches, strand->branch, &contact.face,
                                 &contact.joint, structure->work->err)
               : LP_OK;
}

/* Gives the strand that crosses an overlap: that of the region below, or a fork of it. */
static lp_status reach_across(lp_structure *structure, const lp_overlap *overlap, bool meets,
                              uint32_t *index) {
    uint32_t section = structure->lower.sections->of_region[overlap->lower];
    lp_burden *burden = &structure->burdens.items[section];
    *index = strands_of(structure, &structure->lower)[section];
    lp_strand *strand = &structure->strands.items[*index];
    /* The contact is a cut of its own unless a segment on either side of it stands for it. */
    bool offers = (meets || overlap->pixels <
                                0.8 * structure->upper.regions->regions[overlap->upper].pixels) &&
                  (burden->count > 1 || strand->link == LP_NONE ||
                   overlap->pixels < 0.96 * strand->segment.least_pixels);
    if (burden->count > 1) {
        LP_TRY(add_strand(structure, strand->node, strand->branch, index));
        strand = &structure->strands.items[*index];
        lp_hold_fork(structure, section, strand, overlap->pixels);
    }
    double share = (double)overlap->pixels / burden->pixels_left;
    burden->pixels_left -= overlap->pixels;
    LP_TRY(cross(structure, strand, overlap, share, offers));
    bool is_bonded = lp_model_seeks_overloads(structure->model) &&
                     lp_branch_is_bonded(&structure->branches, strand->branch);
    structure->link_of.items[overlap - lp_regions_overlaps(structure->upper.regions)] =
        is_bonded ? strand->link : LP_NONE;
    return LP_OK;
}

static lp_status spare_strand(lp_structure *structure, uint32_t index) {
    return LP_ARRAY_PUSH(&structure->spare_strands, &index, structure->work->err);
}

/* Several chains end in one region, which is a rigid node. The first one's strand goes on. */
static lp_status meet(lp_structure *structure, const lp_overlap *first, const lp_overlap *end,
                      uint32_t *index) {
    lp_meeting meeting = {.section = structure->upper.sections->of_region[first->upper],
                          .sway_spot = LP_NONE};
    bool has_branches = lp_model_seeks_overloads(structure->model);
    LP_TRY(reach_across(structure, first, true, index));
    lp_hold_meeting(structure, &meeting, &structure->strands.items[*index]);
    for (const lp_overlap *overlap = first + 1; overlap < end; overlap++) {
        uint32_t arriving;
        LP_TRY(reach_across(structure, overlap, true, &arriving));
        lp_strand *strand = &structure->strands.items[arriving],
                  *joined = &structure->strands.items[*index];
        lp_hold_meeting(structure, &meeting, strand);
        lp_network_end_link(&structure->network, strand->link, joined->node);
        if (has_branches)
            LP_TRY(lp_branch_merge(&structure->branches, &joined->branch, strand->branch,
                                   structure->work->err));
        LP_TRY(spare_strand(structure, arriving));
    }
    lp_strand *joined = &structure->strands.items[*index];
    joined->link = LP_NONE;
    joined->own = (lp_matrix){0};
    lp_end_meeting(structure, &meeting, joined);
    return has_branches
               ? lp_branch_settle(&structure->branches, &joined->branch, structure->work->err)
               : LP_OK;
}

/* Step 3 for one region. */
static lp_status place_region(lp_structure *structure, uint32_t section) {
    const lp_slice *upper = &structure->upper;
    const uint32_t region = upper->pulls[section].region;
    const lp_footing footing =
        structure->has_lower ? structure->footings.items[section] : (lp_footing){0};
    const lp_overlap *first = lp_regions_overlaps(upper->regions) + footing.first,
                     *end = first + footing.count;
    uint32_t *index = &strands_of(structure, upper)[section];
    uint32_t pixels = upper->regions->regions[region].pixels, node;
    if (!structure->has_lower) {
        LP_TRY(add_strand(structure, LP_PLATE, LP_PLATE, index));
        LP_TRY(cross(structure, &structure->strands.items[*index], &(lp_overlap){region, 0, pixels},
                     1, false));
    } else if (first == end) {
        LP_TRY(lp_network_add_node(&structure->network, &node, structure->work->err));
        return add_strand(structure, node, LP_NONE, index);
    } else if (end - first > 1) {
        return meet(structure, first, end, index);
    } else {
        LP_TRY(reach_across(structure, first, false, index));
    }
    lp_strand *strand = &structure->strands.items[*index];
    float force = upper->pulls[section].force;
    strand->segment = (lp_chain_segment){
        .first_level = upper->level, .pixels = pixels, .first_force = force, .peak_force = force};
    take_narrowest(structure, strand, region, structure->has_lower ? first->pixels : pixels);
    strand->segment.first = strand->segment.narrowest;
    return LP_OK;
}

/* ---- Each level ---- */

/* Sets the first `count` bits, and no others. */
static lp_status set_first_bits(lp_buffer *bits, uint32_t count, lp_error *err) {
    uint64_t *words;
    LP_TRY(LP_ARRAY_IN(bits, (count + 63) / 64, &words, err));
    for (uint32_t first = 0; first < count; first += 64)
        words[first / 64] = lp_first_bits(count - first);
    return LP_OK;
}

/* Takes the lowest bit out of `*bits`, which stand for the sections from `first` on. */
LP_INLINE uint32_t take_section(uint64_t *bits, uint32_t first) {
    const uint32_t section = first + (uint32_t)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return section;
}

/* Fills in the burdens and the footings. */
static lp_status weigh_contacts(lp_structure *structure, uint32_t *contacts) {
    const lp_sections *lower = structure->lower.sections;
    const lp_slice upper = structure->upper;
    const uint32_t count = upper.sections->count, end = upper.regions->overlap_count;
    LP_TRY(LP_ARRAY_RESIZE(&structure->burdens, lower->count, structure->work->err));
    LP_TRY(LP_ARRAY_RESIZE(&structure->footings, count, structure->work->err));
    lp_burden *burdens = memset(structure->burdens.items, 0, structure->burdens.buffer.size);
    lp_footing *footings = structure->footings.items;
    const lp_overlap *overlaps = lp_regions_overlaps(upper.regions);
    uint32_t total = 0;
    for (uint32_t section = 0, i = 0; section < count; section++) {
        const uint32_t region = upper.pulls[section].region;
        while (i < end && overlaps[i].upper < region)
            i++;
        lp_footing footing = {.first = i};
        for (; i < end && overlaps[i].upper == region; i++) {
            const uint32_t pixels = overlaps[i].pixels;
            lp_burden *burden = &burdens[footing.lower = lower->of_region[overlaps[i].lower]];
            burden->count++;
            burden->largest = LP_MAX(burden->largest, pixels);
            burden->pixels_left = burden->pixels += pixels;
        }
        total += footing.count = i - footing.first;
        footings[section] = footing;
    }
    *contacts = total;
    return LP_OK;
}

LP_INLINE void prefetch_closing(const lp_structure *structure, const lp_strand *strand) {
    __builtin_prefetch(&structure->network.nodes.items[strand->node]);
    lp_prefetch_bytes(&strand->segment, sizeof strand->segment);
    if (lp_model_seeks_overloads(structure->model))
        lp_prefetch_bytes(&structure->branches.all.items[strand->branch], sizeof(lp_branch));
    if (lp_model_seeks_sway(structure->model))
        lp_prefetch_bytes(&strand->below, sizeof strand->below + sizeof strand->own);
}

/* A bit for each of up to 64 sections of the upper slice. */
typedef struct {
    uint64_t go_on;
    uint64_t have_less_area, have_less_contact; /* than their segments, and their links, so far */
} chain_bits;

/* Hands their strands to the sections from `first` on that go on. Whether one does, or narrows,
 * cannot be foreseen, so this takes no branch for either. */
static chain_bits pass_strands_up(lp_structure *structure, uint32_t first, uint32_t lowest_start) {
    const lp_slice upper = structure->upper;
    const lp_overlap *overlaps = lp_regions_overlaps(upper.regions);
    const lp_footing *footings = structure->footings.items;
    const lp_burden *burdens = structure->burdens.items;
    const uint32_t *below = strands_of(structure, &structure->lower);
    uint32_t *above = strands_of(structure, &upper);
    lp_strand *strands = structure->strands.items;
    uint64_t *closing = structure->closing.items;
    chain_bits bits = {0};
    for (uint32_t i = first + LP_MIN(upper.sections->count - first, 64U); i-- > first;) {
        const lp_footing footing = footings[i];
        bits = (chain_bits){2 * bits.go_on, 2 * bits.have_less_area, 2 * bits.have_less_contact};
        if (footing.count != 1 || burdens[footing.lower].count != 1)
            continue;
        lp_strand *strand = &strands[above[i] = below[footing.lower]];
        lp_chain_segment *segment = &strand->segment;
        const uint32_t contact = overlaps[footing.first].pixels;
        const double pixels = upper.regions->regions[upper.pulls[i].region].pixels;
        const float force = upper.pulls[i].force;
        const bool area_is_near = is_near(pixels, segment->pixels);
        const bool force_is_near = is_near(force, segment->first_force);
        const bool goes_on = (strand->link != LP_NONE) & (segment->first_level >= lowest_start) &
                             area_is_near & force_is_near & (contact >= 0.7 * pixels);
        const float forces[] = {segment->peak_force, force}; /* chosen without a branch */
        bits.go_on += goes_on;
        bits.have_less_area += pixels < 0.96 * segment->least_pixels;
        bits.have_less_contact += contact < strand->contact;
        segment->peak_force = LP_MAX(segment->peak_force, forces[goes_on]);
        closing[footing.lower / 64] &= ~((uint64_t)goes_on << footing.lower % 64);
    }
    return bits;
}

/* Step 1. */
static void continue_chains(lp_structure *structure) {
    const lp_slice *upper = &structure->upper;
    const lp_overlap *overlaps = lp_regions_overlaps(upper->regions);
    const lp_footing *footings = structure->footings.items;
    uint32_t lowest_start =
        lp_levels_lower(structure->model->levels, upper->level, tallest_segment);
    for (uint32_t first = 0; first < upper->sections->count; first += 64) {
        const chain_bits bits = pass_strands_up(structure, first, lowest_start);
        structure->beginning.items[first / 64] &= ~bits.go_on;
        if (!lp_model_seeks_overloads(structure->model))
            continue;
        for (uint64_t left = bits.go_on & bits.have_less_area; left;) {
            const uint32_t section = take_section(&left, first);
            const lp_overlap *overlap = &overlaps[footings[section].first];
            take_narrowest(structure, lp_strand_of(structure, upper, section), overlap->upper,
                           overlap->pixels);
        }
        for (uint64_t left = bits.go_on & bits.have_less_contact; left;) {
            const uint32_t section = take_section(&left, first);
            narrow(structure, lp_strand_of(structure, upper, section),
                   &overlaps[footings[section].first]);
        }
    }
}

/* Step 2. */
static lp_status close_segments(lp_structure *structure) {
    const lp_slice *lower = &structure->lower;
    for (uint32_t first = 0; first < lower->sections->count; first += 64)
        for (uint64_t left = structure->closing.items[first / 64]; left;)
            prefetch_closing(structure, lp_strand_of(structure, lower, take_section(&left, first)));
    for (uint32_t first = 0; first < lower->sections->count; first += 64)
        for (uint64_t left = structure->closing.items[first / 64]; left;) {
            const uint32_t section = take_section(&left, first);
            lp_strand *strand = lp_strand_of(structure, lower, section);
            structure->network.nodes.items[strand->node].demand = 0;
            if (strand->link != LP_NONE)
                LP_TRY(close_segment(structure, strand, section));
        }
    return lp_judge_sway(structure);
}

/* Step 3. */
static lp_status place_regions(lp_structure *structure) {
    for (uint32_t first = 0; first < structure->upper.sections->count; first += 64)
        for (uint64_t left = structure->beginning.items[first / 64]; left;)
            LP_TRY(place_region(structure, take_section(&left, first)));
    return LP_OK;
}

/* Those of the lower slice that forked or ended. */
static lp_status drop_strands(lp_structure *structure) {
    for (uint32_t first = 0; first < structure->lower.sections->count; first += 64)
        for (uint64_t left = structure->closing.items[first / 64]; left;) {
            const uint32_t section = take_section(&left, first);
            const uint32_t index = strands_of(structure, &structure->lower)[section];
            if (structure->burdens.items[section].count == 1)
                continue;
            if (lp_model_seeks_overloads(structure->model))
                lp_branch_drop(&structure->branches, structure->strands.items[index].branch);
            LP_TRY(spare_strand(structure, index));
        }
    return LP_OK;
}

lp_status lp_structure_finish(lp_structure *structure, const lp_slice *last, const lp_work *work) {
    structure->work = work;
    structure->lower = *last;
    if (!structure->has_lower)
        return LP_OK;
    LP_TRY(set_first_bits(&structure->closing.buffer, last->sections->count, work->err));
    return close_segments(structure);
}

static lp_status forget(lp_structure *structure) {
    LP_TRY(lp_structure_finish(structure, &structure->lower, structure->work));
    int64_t budget = structure->network.budget;
    lp_network_release(&structure->network);
    lp_branches_release(&structure->branches);
    start_network(structure, structure->strands.buffer.pool);
    structure->network.budget = budget;
    structure->forgot_at = LP_MIN(structure->forgot_at, structure->upper.level);
    return LP_OK;
}

lp_status lp_structure_add(lp_structure *structure, const lp_slice *lower, const lp_slice *upper,
                           lp_bytes catchments, const lp_work *work) {
    lp_error *err = work->err;
    structure->work = work;
    structure->lower = *lower;
    structure->upper = *upper;
    uint32_t count = upper->sections->count, contacts = 0, plate;
    if (structure->has_lower && count <= MOST_IN_A_LEVEL)
        LP_TRY(weigh_contacts(structure, &contacts));
    if (count > MOST_IN_A_LEVEL || contacts > MOST_IN_A_LEVEL)
        return forget(structure);
    if (lp_model_seeks_overloads(structure->model))
        structure->too_many_cuts[upper->level] =
            LP_ARRAY_COUNT(&structure->branches.sets) > MOST_JOINT_SETS;
    if (LP_ARRAY_COUNT(&structure->network.links) + LP_ARRAY_COUNT(&structure->network.nodes) >
            2 * (size_t)MOST_LINKS ||
        structure->too_many_cuts[upper->level])
        LP_TRY(forget(structure));
    structure->network.budget += (int64_t)SEARCH_STEPS_PER_REGION * count;
    structure->frame_budget += (int64_t)PRODUCTS_PER_REGION * count;
    LP_TRY(LP_ARRAY_RESIZE(&structure->strand_of[upper->level % 2], count, err));
    LP_TRY(set_first_bits(&structure->beginning.buffer, count, err));
    if (structure->has_lower) {
        LP_TRY(LP_ARRAY_RESIZE(&structure->link_of, upper->regions->overlap_count, err));
        LP_TRY(set_first_bits(&structure->closing.buffer, lower->sections->count, err));
        continue_chains(structure);
        LP_TRY(close_segments(structure));
    } else {
        LP_TRY(lp_network_add_node(&structure->network, &plate, err));
        LP_TRY(lp_branch_add(&structure->branches, LP_NONE, &plate, err));
        assert(plate == LP_PLATE);
    }
    LP_TRY(place_regions(structure));
    if (structure->has_lower)
        LP_TRY(drop_strands(structure));
    if (lp_model_seeks_overloads(structure->model)) {
        LP_TRY(lp_judge_cuts(structure));
        if (structure->has_lower)
            LP_TRY(lp_judge_undersides(structure, catchments.data,
                                       catchments.size / sizeof(lp_catchment)));
    }
    structure->has_lower = true;
    return LP_OK;
}
