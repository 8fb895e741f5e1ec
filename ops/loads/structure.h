/* The print so far as a structure that carries loads. structure.c adds each level to it,
 * overload.c loads its cuts, and sway.c bends it. */
#pragma once

#include "ops/loads/branches.h"
#include "ops/loads/frame.h"
#include "ops/loads/spots.h"
#include "ops/loads/undersides.h"
#include "ops/simd.h"

/* Consecutive regions of a chain that are much alike, and so are taken for one straight beam. */
typedef struct {
    uint32_t first_level, pixels; /* the latter of its first region */
    float first_force, peak_force;
    uint32_t least_pixels; /* of `narrowest` */
    lp_face first, narrowest;
    lp_joint joint; /* of `narrowest` */
} lp_chain_segment;

/* What the structure knows of one solid region of the newest level. It is handed up a chain. */
typedef struct {
    _Alignas(64) uint32_t node;
    uint32_t branch;
    uint32_t link;      /* the chain's, which ends at `node`; LP_NONE where chains have just met */
    uint32_t contact;   /* that link's narrowest, in pixels */
    uint32_t sway_spot; /* or LP_NONE */
    bool is_held;       /* `below` is known */
    bool is_intricate;  /* what holds it is too much for a frame */
    float relief;       /* by how much `below` is likely to overstate what it gives */
    float solved_sway;  /* what the last frame gave it; 0 if it has been in none */
    uint32_t solved_at; /* that frame's level, plus 1 */
    lp_chain_segment segment; /* the open one, if there is a link */
    /* Its share of what holds the start of its link, or its node if it has none. See sway.c. */
    lp_spring below;
    lp_matrix own; /* the compliance of its link, about the same origin; 0 if it has none */
} lp_strand;

/* What rests on a solid region of the level below. */
typedef struct {
    uint32_t count, pixels,
        largest;          /* overlaps: how many, and the sum and the most of their pixels */
    uint32_t pixels_left; /* of the overlaps that have not yet been given their share */
} lp_burden;

/* What a solid region of the newest level rests on. */
typedef struct {
    uint32_t first, count; /* its overlaps */
    uint32_t lower;        /* the section under the last of them */
} lp_footing;

typedef struct {
    const lp_load_model *model;
    const struct lp_op_simd *simd;
    const lp_work *work; /* of the call under way */
    lp_slice lower, upper;

    lp_network network;
    lp_branches branches;
    lp_frame frame;
    int64_t frame_budget; /* products of blocks that frames may still take */
    lp_spots spots;

    LP_ARRAY(lp_strand) strands;
    LP_ARRAY(uint32_t) spare_strands;
    LP_ARRAY(uint32_t) strand_of[2]; /* for each section, by the parity of the level */
    LP_ARRAY(lp_burden) burdens;
    LP_ARRAY(uint32_t) link_of; /* for each overlap that is bonded and begins a segment */
    LP_ARRAY(lp_footing) footings;
    /* A bit for each section of `lower` whose segment does not go on, and for each of `upper` that
     * continues none. */
    LP_ARRAY(uint64_t) closing, beginning;
    LP_ARRAY(uint32_t) leaves; /* of each section */
    LP_ARRAY(lp_joint) joints;
    LP_ARRAY(uint32_t) suspects; /* sections whose estimated sway calls for a frame */

    bool *too_many_cuts;
    bool has_lower;       /* false if the next level is taken to lie on the plate */
    uint32_t forgot_at;   /* the first level at which the print was too intricate; or LP_NONE */
    uint32_t unsolved_at; /* likewise, for its frame to be solved */
} lp_structure;

/* `too_many_cuts` has a flag for each level, all false. A structure that seeks overloads sets those
 * at which its cuts make it forget. One that seeks only sway may share them, so that it forgets at
 * the same levels; each level must then be added to it second. */
void lp_structure_init(lp_structure *structure, const lp_load_model *model, bool *too_many_cuts,
                       const lp_context *ctx);
/* All but its spots. */
void lp_structure_release(lp_structure *structure);

/* Adds the next level and judges it. `lower` is the slice that was added last. */
lp_status lp_structure_add(lp_structure *structure, const lp_slice *lower, const lp_slice *upper,
                           lp_bytes catchments, const lp_work *work);

/* Judges what ends with `last`, the slice that was added last. */
lp_status lp_structure_finish(lp_structure *structure, const lp_slice *last, const lp_work *work);

static inline lp_strand *lp_strand_of(const lp_structure *structure, const lp_slice *slice,
                                      uint32_t section) {
    return &structure->strands.items[structure->strand_of[slice->level % 2].items[section]];
}

/* Of a section of the lower slice. */
static inline bool lp_goes_on(const lp_structure *structure, uint32_t section) {
    return !(structure->closing.items[section / 64] >> section % 64 & 1);
}

static inline double lp_level_top(const lp_load_model *model, uint32_t level) {
    return (double)model->levels->levels[level].top * model->levels->tick_mm;
}

/* overload.c: puts the pulls of `upper` on the structure, and notes the cuts that are too weak. */
lp_status lp_judge_cuts(lp_structure *structure);
lp_status lp_judge_undersides(lp_structure *structure, const lp_catchment *catchments,
                              size_t count);

/* sway.c: the first looks at a region of `lower` whose segment has just been closed, and the second
 * at those that it found suspect. */
lp_status lp_estimate_sway(lp_structure *structure, uint32_t section);
lp_status lp_judge_sway(lp_structure *structure);

/* What the strands that meet in a section of `upper` have brought so far. */
typedef struct {
    uint32_t section, sway_spot;
    float relief, solved_sway; /* the first is 0 while none of them is held */
    bool is_intricate;
    lp_matrix stiffness;
} lp_meeting;

/* sway.c: gives the newest link, which is the strand's, a spring that is rigid so far. */
lp_status lp_hold_link(lp_structure *structure, lp_strand *strand, lp_point start);

/* sway.c: what holds a strand that forks from a section of `lower`, on `pixels` of contact; and
 * what holds one in which others meet. */
void lp_hold_fork(lp_structure *structure, uint32_t section, lp_strand *fork, uint32_t pixels);
void lp_hold_meeting(lp_structure *structure, lp_meeting *meeting, const lp_strand *arriving);
void lp_end_meeting(lp_structure *structure, const lp_meeting *meeting, lp_strand *joined);
