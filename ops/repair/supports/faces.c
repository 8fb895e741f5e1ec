/* Tips under islands, overhangs and flat faces on weak tips. All are about single levels, whose
 * pixels are read exactly. A face is sampled on a lattice. Its corners get tips first, then its
 * rim, where the film starts to peel, and then its inside, in staggered rows. */
#include <stdlib.h>

#include "engine/base/sort.h"
#include "engine/context.h"
#include "ops/repair/level.h"
#include "ops/repair/supports/scaffold.h"

/* The lattice has so many steps to `reach`. Rows of tips at these steps leave nothing beyond it. */
enum { STEPS_TO_REACH = 6, COLUMN_STEPS = 11, ROW_STEPS = 10 };

static const double least_face = 3; /* mm²; a smaller island gets one tip */
static const double same_tip = 0.5; /* mm between a contact and the tip that makes it */
/* While more of a face than this, in mm², is out of reach, more tips on its rim cannot save it. */
static const double most_bare = 50;
static const double rim_scale = 1.5, inner_scale = 1.25; /* times the setting `tip` */
/* In mm: between tips on a rim; from a weak tip to those that relieve it; from a place that failed
 * to the next that is tried. */
static const double rim_spacing = 2, relief_reach = 2.5, retry_distance = 0.9;

/* One level of one finding. */
typedef struct {
    uint32_t level, cause;
} face;

typedef enum { CORNER, RIM, ON_ROW, INSIDE, AT_EDGE } sample_kind;

typedef struct {
    lp_xyz at;
    sample_kind kind;
} sample;

typedef struct {
    lp_scaffold *scaffold;
    double reach, step;
    LP_ARRAY(face) faces;
    lp_section upper, lower;
    LP_ARRAY(sample) samples;
    /* For a face on weak tips: what is built on them, and where they meet it. */
    lp_node_set above;
    lp_points weak;
    bool keeps_to_weak;
} covering;

/* ---- Samples ---- */

static bool is_solid(const lp_section *section, double x, double y) {
    const lp_layer *mask = lp_layer_in(&section->mask);
    const double *pitch = section->draft->stack->pixel_mm;
    x /= pitch[0];
    y /= pitch[1];
    return x >= 0 && y >= 0 && x < mask->width && y < mask->height &&
           lp_run_grey(*lp_layer_find(mask, (uint32_t)x, (uint32_t)y));
}

/* It looks at rows a tenth of a millimetre apart, from the middle outward. */
static bool has_solid_within(const lp_section *section, lp_xyz at, double radius) {
    const lp_layer *mask = lp_layer_in(&section->mask);
    const double *pitch = section->draft->stack->pixel_mm, step = fmax(0.1, pitch[1]);
    for (int i = 0; i <= 2 * (int)(radius / step); i++) {
        int rows = i % 2 ? -(i + 1) / 2 : i / 2;
        double off = rows * step, y = (at.y + off) / pitch[1];
        double half = sqrt(fmax(radius * radius - off * off, 0));
        if (y < 0 || y >= mask->height)
            continue;
        lp_cursor span = {.y = (uint32_t)y,
                          .start = (uint32_t)fmax((at.x - half) / pitch[0], 0),
                          .end = (uint32_t)fmin((at.x + half) / pitch[0], mask->width)};
        if (lp_mask_meets(mask, &span))
            return true;
    }
    return false;
}

/* How many of eight points on a circle are void. */
static int count_void(const lp_section *section, lp_xyz at, double radius) {
    static const double ways[] = {0, M_SQRT1_2, 1, M_SQRT1_2, 0, -M_SQRT1_2, -1, -M_SQRT1_2};
    int count = 0;
    for (int i = 0; i < 8; i++)
        count += !is_solid(section, at.x + radius * ways[i], at.y + radius * ways[(i + 2) % 8]);
    return count;
}

static sample_kind kind_of(const covering *cover, lp_xyz at, int column, int row) {
    const double inset = lp_tip_radius(cover->scaffold, rim_scale);
    if (count_void(&cover->upper, at, inset))
        return AT_EDGE;
    int outside = count_void(&cover->upper, at, inset + 1.45 * cover->step);
    if (outside)
        return outside > 3 ? CORNER : RIM;
    int shifted = column + row / ROW_STEPS % 2 * (COLUMN_STEPS / 2);
    return row % ROW_STEPS == 0 && shifted % COLUMN_STEPS == 0 ? ON_ROW : INSIDE;
}

/* The solid in a box that is farther than `gap` from that of the lower level. */
static lp_status take_samples(covering *cover, const uint32_t box[4], double gap) {
    const lp_draft *draft = cover->upper.draft;
    const double *pitch = draft->stack->pixel_mm;
    const double across = cover->step / pitch[0], down = cover->step / pitch[1];
    const double z = lp_levels_middle_mm(&draft->levels, cover->upper.level);
    cover->samples.buffer.size = 0;
    for (int row = 0; row * down < box[3]; row++)
        for (int column = 0; column * across < box[2]; column++) {
            lp_xyz at = {(box[0] + floor(column * across) + 0.5) * pitch[0],
                         (box[1] + floor(row * down) + 0.5) * pitch[1], z};
            if ((!cover->keeps_to_weak || lp_points_near(&cover->weak, at, relief_reach)) &&
                is_solid(&cover->upper, at.x, at.y) && !has_solid_within(&cover->lower, at, gap))
                LP_TRY(LP_ARRAY_PUSH(&cover->samples,
                                     &((sample){at, kind_of(cover, at, column, row)}),
                                     cover->scaffold->err));
        }
    return LP_OK;
}

/* ---- Tips ---- */

/* Puts tips on the samples of the kinds up to `last` that are `spacing` from every other tip. */
static lp_status lay_tips(covering *cover, size_t cause, sample_kind first, sample_kind last,
                          double spacing) {
    lp_scaffold *scaffold = cover->scaffold;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&cover->samples); i++) {
        const sample *one = &cover->samples.items[i];
        if (one->kind < first || one->kind > last ||
            lp_points_near(&scaffold->tips, one->at, spacing) ||
            lp_points_near(&scaffold->tried, one->at, retry_distance))
            continue;
        double scale = one->kind == ON_ROW || one->kind == INSIDE ? inner_scale : rim_scale;
        lp_tip tip = {one->at, lp_tip_radius(scaffold, scale), .may_land_on_part = true};
        bool added;
        LP_TRY(lp_add_support(scaffold, cause, &tip, &added));
        if (!added)
            LP_TRY(lp_points_add(&scaffold->tried, one->at, scaffold->err));
    }
    return LP_OK;
}

static lp_status cover_face(covering *cover, size_t cause, const uint32_t box[4], double gap) {
    const double held = cover->reach + lp_tip_radius(cover->scaffold, 1);
    LP_TRY(take_samples(cover, box, gap));
    LP_TRY(lay_tips(cover, cause, CORNER, CORNER, 0.9 * rim_spacing));
    LP_TRY(lay_tips(cover, cause, CORNER, RIM, 0.99 * rim_spacing));
    LP_TRY(
        lay_tips(cover, cause, CORNER, RIM, 0.7 * rim_spacing)); /* where two rows of them meet */
    LP_TRY(lay_tips(cover, cause, ON_ROW, ON_ROW, cover->reach));
    LP_TRY(lay_tips(cover, cause, CORNER, INSIDE, held));
    return lay_tips(cover, cause, AT_EDGE, AT_EDGE, held); /* strips that are narrower than a tip */
}

static lp_status support_island(covering *cover, size_t cause, const lp_finding *island) {
    lp_scaffold *scaffold = cover->scaffold;
    const lp_draft *draft = scaffold->proposal->draft;
    const double *pitch = draft->stack->pixel_mm;
    const uint32_t level = draft->levels.of_layer[island->first_layer];
    if (island->area_mm2 >= least_face)
        LP_TRY(cover_face(cover, cause, island->box, cover->step));
    lp_tip tip = {{(island->point[0] + 0.5) * pitch[0], (island->point[1] + 0.5) * pitch[1],
                   lp_levels_middle_mm(&draft->levels, level)},
                  lp_tip_radius(scaffold, 1),
                  .is_lowest = true,
                  /* Two marks on the part are worse than the loss of a speck. */
                  .may_land_on_part = island->severity > LP_SEVERITY_NOTE};
    bool added;
    return lp_unsupported(scaffold, cause) ? lp_add_support(scaffold, cause, &tip, &added) : LP_OK;
}

/* A weak contact that is one thin tip of this repair gets a thick one in the same place. */
static lp_status thicken_tips(lp_scaffold *scaffold, size_t cause, const lp_finding *overload) {
    const lp_draft *draft = scaffold->proposal->draft;
    const double *pitch = draft->stack->pixel_mm;
    lp_tip tip = {.radius = lp_tip_radius(scaffold, rim_scale)};
    for (const lp_contact *at = overload->contacts;
         at < overload->contacts + overload->contact_count; at++) {
        lp_xyz place = {at->point[0] * pitch[0], at->point[1] * pitch[1],
                        lp_levels_middle_mm(&draft->levels, draft->levels.of_layer[at->layer])};
        uint32_t near[8];
        size_t count = lp_points_around(&scaffold->tips, place, same_tip, near, LP_COUNT(near)),
               tips = 0;
        for (size_t i = 0; i < count; i++)
            if (fabs(scaffold->tips.all.items[near[i]].at.z - place.z) <= same_tip) {
                tip.at = scaffold->tips.all.items[near[i]].at;
                tips++;
            }
        bool added;
        if (tips == 1 && at->area_mm2 < 0.6 * M_PI * tip.radius * tip.radius)
            LP_TRY(lp_add_support(scaffold, cause, &tip, &added));
    }
    return LP_OK;
}

/* The finding gives the narrowest place of each weak post, which may be far below the face. This
 * notes where they meet it, and gives the face's box. */
static lp_status find_face(covering *cover, const lp_finding *overload, uint32_t box[4]) {
    const lp_draft *draft = cover->upper.draft;
    const double *pitch = draft->stack->pixel_mm;
    const uint32_t level = cover->upper.level;
    LP_TRY(lp_follow_contacts(cover->scaffold, overload, &cover->above));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&cover->above.nodes); i++) {
        const lp_region_node *node = &draft->graph->nodes.items[cover->above.nodes.items[i]];
        lp_xyz middle = {(node->left + node->right) * pitch[0] / 2,
                         (node->top + node->bottom) * pitch[1] / 2,
                         lp_levels_middle_mm(&draft->levels, level)};
        const uint32_t own[] = {node->left, node->top, node->right - node->left,
                                node->bottom - node->top};
        if (node->level + 1 == level)
            LP_TRY(lp_points_add(&cover->weak, middle, cover->scaffold->err));
        if (node->level == level && own[2] * own[3] > box[2] * box[3])
            memcpy(box, own, sizeof own);
    }
    return LP_OK;
}

/* If the face is covered already, the weak tips get thicker, or else get neighbours on the rim. If
 * none has room, loads.c supports the posts themselves. */
static lp_status support_underside(covering *cover, size_t cause, const lp_finding *overload) {
    lp_scaffold *scaffold = cover->scaffold;
    uint32_t box[4] = {0};
    LP_TRY(find_face(cover, overload, box));
    LP_TRY(cover_face(cover, cause, box, cover->reach));
    cover->keeps_to_weak = true;
    const size_t bare = LP_ARRAY_COUNT(&cover->samples);
    const bool is_bare = (double)bare * cover->step * cover->step > most_bare;
    if (!is_bare && lp_unsupported(scaffold, cause))
        LP_TRY(thicken_tips(scaffold, cause, overload));
    static const struct {
        double gap;
        sample_kind last;
    } tries[] = {{1, RIM}, {0.6, RIM}, {0.6, AT_EDGE}};
    for (size_t i = 0; i < LP_COUNT(tries) && !is_bare && lp_unsupported(scaffold, cause); i++) {
        LP_TRY(take_samples(cover, box, tries[i].gap));
        LP_TRY(lay_tips(cover, cause, CORNER, tries[i].last,
                        tries[i].gap + lp_tip_radius(scaffold, rim_scale)));
    }
    cover->keeps_to_weak = false;
    lp_points_clear(&cover->weak);
    return LP_OK;
}

/* ---- Level by level ---- */

static int lower_first(const void *one, const void *other) {
    const face *a = one, *b = other;
    return a->level != b->level ? (a->level > b->level) - (a->level < b->level)
                                : (a->cause > b->cause) - (a->cause < b->cause);
}

static lp_status list_faces(covering *cover) {
    const lp_draft *draft = cover->scaffold->proposal->draft;
    const uint32_t *level_of = draft->levels.of_layer;
    for (uint32_t i = 0; i < draft->chosen_count; i++) {
        const lp_finding *finding = lp_unsupported(cover->scaffold, i);
        if (!finding || finding->kind == LP_KIND_SWAY ||
            (finding->kind == LP_KIND_OVERLOAD && !finding->is_underside))
            continue;
        face one = {level_of[finding->is_underside ? finding->load_layer : finding->first_layer],
                    i};
        uint32_t last =
            finding->kind == LP_KIND_OVERHANG ? level_of[finding->last_layer] : one.level;
        for (; one.level <= last; one.level++)
            LP_TRY(LP_ARRAY_PUSH(&cover->faces, &one, cover->scaffold->err));
    }
    lp_sort(cover->faces.items, LP_ARRAY_COUNT(&cover->faces), sizeof(face), lower_first);
    return LP_OK;
}

static lp_status read_once(lp_section *section, uint32_t level) {
    return section->mask.size && section->level == level ? LP_OK : lp_section_solid(section, level);
}

static lp_status cover_faces(covering *cover) {
    const lp_draft *draft = cover->scaffold->proposal->draft;
    LP_TRY(list_faces(cover));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&cover->faces); i++) {
        const face one = cover->faces.items[i];
        const lp_finding *finding = &draft->chosen[one.cause].finding;
        const bool overhangs = finding->kind == LP_KIND_OVERHANG;
        if (finding->kind != LP_KIND_ISLAND || finding->area_mm2 >= least_face) {
            double drop = overhangs ? draft->settings->check.overhang_drop : 0;
            LP_TRY(read_once(&cover->upper, one.level));
            LP_TRY(read_once(&cover->lower, lp_levels_lower(&draft->levels, one.level, drop)));
        }
        LP_TRY(overhangs               ? cover_face(cover, one.cause, finding->box, cover->reach)
               : finding->is_underside ? support_underside(cover, one.cause, finding)
                                       : support_island(cover, one.cause, finding));
    }
    return LP_OK;
}

lp_status lp_support_faces(lp_scaffold *scaffold) {
    const lp_proposal *proposal = scaffold->proposal;
    const lp_stack *stack = proposal->draft->stack;
    const lp_buffer empty = {.pool = proposal->work->ctx->pool};
    const lp_length reach = proposal->settings->check.reach;
    covering cover = {scaffold, .faces = {empty}, .samples = {empty}, .above = {{empty}, {empty}}};
    cover.reach = LP_CLAMP(
        reach.value * (reach.in_mm ? 1 : fmin(stack->pixel_mm[0], stack->pixel_mm[1])), 0.6, 3);
    cover.step = cover.reach / STEPS_TO_REACH;
    lp_section_init(&cover.upper, proposal->draft, &empty, proposal->work);
    lp_section_init(&cover.lower, proposal->draft, &empty, proposal->work);
    lp_status status = lp_points_init(&cover.weak, stack, empty.pool, scaffold->err);
    if (status == LP_OK)
        status = cover_faces(&cover);
    lp_points_release(&cover.weak);
    lp_node_set_release(&cover.above);
    lp_section_release(&cover.upper);
    lp_section_release(&cover.lower);
    lp_buffer_release(&cover.faces.buffer);
    lp_buffer_release(&cover.samples.buffer);
    return status;
}
