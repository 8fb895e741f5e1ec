/* Puts a level's pulls on the structure, and notes what is too weak for them: the cuts that the
 * flow runs into, the cuts that are kept for bending, and the tips under a thin underside. */
#include "ops/loads/structure.h"

/* Slicers hang small limbs on single tips as a matter of course, which bends those to three times
 * `strength`. So bending is graded in full only under a pull of 1 N or more. Below that it counts
 * with the square of the pull, and never less than a sixteenth. */
static double graded(double ratio, double straight_ratio, double force) {
    return straight_ratio + (ratio - straight_ratio) * LP_CLAMP(force * force, 1.0 / 16, 1);
}

static lp_status note_joints(lp_structure *structure, lp_spot_load *load) {
    load->kind = LP_KIND_OVERLOAD;
    load->level = structure->upper.level;
    const lp_joint *joints = structure->joints.items;
    size_t count = LP_ARRAY_COUNT(&structure->joints);
    for (size_t i = 0; i < count && !load->is_underside; i++)
        load->pixels += joints[i].pixels;
    double area = load->pixels * structure->model->pixel_mm2;
    load->straight_ratio = load->force / area / structure->model->strength;
    load->ratio = LP_MAX(load->ratio, load->straight_ratio);
    load->severity = graded(load->ratio, load->straight_ratio, load->force);
    return lp_spots_note_cut(&structure->spots, &structure->network, load, joints, count,
                             structure->work->err);
}

static lp_status note_flow_cut(lp_structure *structure, const lp_cut_load *pulled) {
    const lp_load_model *model = structure->model;
    const lp_network *network = &structure->network;
    lp_spot_load load = {.force = pulled->demand * model->strength * model->pixel_mm2};
    lp_face face = network->links.items[network->cut.items[0]].face;
    structure->joints.buffer.size = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&network->cut); i++) {
        const lp_link *link = &network->links.items[network->cut.items[i]];
        LP_TRY(LP_ARRAY_PUSH(&structure->joints, &link->joint, structure->work->err));
        face = i ? lp_face_union(&face, &link->face) : face;
    }
    lp_face_inverse inverse = lp_face_invert(&face);
    if (lp_model_has(model, LP_TERM_BENDING))
        load.ratio = load.force / model->strength *
                     lp_face_stress(&face, &inverse, (float)pulled->x, (float)pulled->y);
    return note_joints(structure, &load);
}

static double pixels_per_newton(const lp_load_model *model) {
    return 1 / (model->strength * model->pixel_mm2);
}

static lp_status judge_flow(lp_structure *structure) {
    const double per_newton = pixels_per_newton(structure->model);
    for (uint32_t i = 0; i < structure->upper.sections->count; i++) {
        const lp_pull *pull = &structure->upper.pulls[i];
        const lp_strand *strand = lp_strand_of(structure, &structure->upper, i);
        lp_network_node *node = &structure->network.nodes.items[strand->node];
        bool is_bonded = structure->branches.all.items[strand->branch].depth != LP_NONE;
        node->demand = is_bonded ? pull->force * per_newton : 0;
        node->x = pull->x;
        node->y = pull->y;
    }
    lp_network_begin_level(&structure->network);
    for (uint32_t i = 0; i < structure->upper.sections->count; i++) {
        uint32_t node = lp_strand_of(structure, &structure->upper, i)->node;
        while (lp_node_lacks(&structure->network.nodes.items[node])) {
            lp_cut_load pulled;
            LP_TRY(lp_network_supply(&structure->network, node, &pulled, structure->work));
            if (pulled.pixels > 0)
                LP_TRY(note_flow_cut(structure, &pulled));
        }
    }
    return LP_OK;
}

static lp_status judge_bending(lp_structure *structure, float least) {
    const lp_load_model *model = structure->model;
    lp_branches *tree = &structure->branches;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&tree->stressed); i++) {
        lp_branch *branch = &tree->all.items[tree->stressed.items[i]];
        float stress;
        lp_branch_cut *cut = lp_branch_worst(branch, least, &stress);
        if (!cut)
            continue;
        lp_spot_load load = {.ratio = stress / model->strength, .force = branch->force};
        double severity =
            graded(load.ratio, load.force / cut->face.area / model->strength, load.force);
        if (severity <= cut->told * 1.001)
            continue;
        cut->told = (float)severity;
        structure->joints.buffer.size = 0;
        LP_TRY(lp_cut_joints(tree, cut, &structure->joints.buffer, structure->work->err));
        LP_TRY(note_joints(structure, &load));
    }
    return LP_OK;
}

lp_status lp_judge_cuts(lp_structure *structure) {
    const lp_load_model *model = structure->model;
    const lp_slice *slice = &structure->upper;
    const double per_newton = pixels_per_newton(model);
    const uint32_t count = slice->sections->count;
    LP_TRY(LP_ARRAY_RESIZE(&structure->leaves, count, structure->work->err));
    /* A floating region has no demand, so this can be true when no node lacks supply. */
    bool may_lack = false;
    for (uint32_t i = 0; i < count; i++) {
        const lp_strand *strand = lp_strand_of(structure, slice, i);
        structure->leaves.items[i] = strand->branch;
        __builtin_prefetch(&structure->branches.all.items[strand->branch]);
        may_lack |= structure->network.nodes.items[strand->node].supply <
                    slice->pulls[i].force * per_newton;
    }
    const float least = (float)(model->least_ratio * model->strength);
    LP_TRY(lp_branches_load(&structure->branches, structure->leaves.items, slice->pulls, count,
                            least, structure->work->err));
    if (may_lack)
        LP_TRY(judge_flow(structure));
    return judge_bending(structure, least);
}

/* An underside is one spot, with all its weak tips, and with the load of the worst. */
lp_status lp_judge_undersides(lp_structure *structure, const lp_catchment *catchments,
                              size_t count) {
    const lp_load_model *model = structure->model;
    const lp_overlap *overlaps = lp_regions_overlaps(structure->upper.regions);
    for (size_t i = 0; i < count;) {
        lp_spot_load worst = {.is_underside = true};
        structure->joints.buffer.size = 0;
        uint32_t region = overlaps[catchments[i].overlap].upper;
        for (; i < count && overlaps[catchments[i].overlap].upper == region; i++) {
            uint32_t link = structure->link_of.items[catchments[i].overlap];
            if (link == LP_NONE)
                continue;
            const lp_joint *tip = &structure->network.links.items[link].joint;
            double force =
                structure->upper.speed_factor *
                (model->peel * catchments[i].area + model->outline_pull * catchments[i].outline);
            double ratio = force / (tip->pixels * model->pixel_mm2 * model->strength);
            if (ratio < model->least_ratio)
                continue;
            LP_TRY(LP_ARRAY_PUSH(&structure->joints, tip, structure->work->err));
            if (ratio > worst.ratio)
                worst = (lp_spot_load){
                    .ratio = ratio, .force = force, .pixels = tip->pixels, .is_underside = true};
        }
        if (worst.pixels)
            LP_TRY(note_joints(structure, &worst));
    }
    return LP_OK;
}
