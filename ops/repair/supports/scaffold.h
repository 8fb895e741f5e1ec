/* The supports of one round, as they are planned, beside those of earlier rounds.
 *
 *   step.c      turns findings into calls of the next three, and words the report
 *   faces.c     lays tips over a flat underside
 *   loads.c     lays tips on what is overloaded or sways
 *   places.c    lays the tips that were asked for
 *   route.c     finds the way down from one tip
 *   braces.c    ties tall pillars together
 *   scaffold.c  keeps the tips and pillars
 */
#pragma once

#include "ops/repair/supports/points.h"
#include "ops/repair/supports/space.h"

/* How high a foot is, in mm. Nothing joins a pillar lower down. */
#define LP_FOOT_MM 1.0

typedef struct {
    lp_xyz top;
    double bottom;
    double tip_area; /* of the tips that it carries, in mm² */
    uint32_t change; /* in this round's proposal, or LP_NO_CHANGE */
    bool is_leg;
    uint32_t tie_count;
    uint32_t tied_to[2];
} lp_pillar;

typedef struct {
    lp_proposal *proposal;
    const lp_space *space;
    lp_error *err;
    double pillar_radius, clearance, margin; /* the last is at the screen's edge */
    double least_radius; /* of any strut: a thinner one could miss the pixels, or its own layers */
    lp_points tips;
    size_t old_tips; /* how many of them earlier rounds placed */
    double tip_area; /* of the latest, in mm² */
    LP_ARRAY(lp_pillar) pillars;
    lp_points axes;  /* the pillars' tops, in their order */
    lp_points tried; /* for the caller of lp_add_support(): where it failed */
} lp_scaffold;

/* Release it even if this fails. */
lp_status lp_scaffold_init(lp_scaffold *scaffold, lp_proposal *proposal, const lp_space *space);
void lp_scaffold_release(lp_scaffold *scaffold);

/* The radius of a tip that is `scale` times as wide as the setting. */
double lp_tip_radius(const lp_scaffold *scaffold, double scale);

/* Adds it to the proposal, and to the tips or pillars if it is one. */
lp_status lp_scaffold_add(lp_scaffold *scaffold, lp_strut strut);

/* A pillar's strut, and then its foot, as wide as there is room for. */
lp_status lp_scaffold_add_pillar(lp_scaffold *scaffold, lp_strut pillar);

/* Whether a strut keeps its clearance. */
bool lp_scaffold_clears(const lp_scaffold *scaffold, lp_strut strut);

/* Fills in the pillar under `top`, if it has a clear way to the plate or a raft. */
bool lp_scaffold_fits_pillar(const lp_scaffold *scaffold, lp_xyz top, lp_strut *pillar);

/* Whether a new pillar there would leave a gap to each other one. */
bool lp_scaffold_has_gap(const lp_scaffold *scaffold, lp_xyz at);

/* Whether any of a strut's axis lies in a cavity. */
bool lp_scaffold_is_shut_in(const lp_scaffold *scaffold, const lp_strut *strut);

/* ---- route.c ---- */

typedef struct {
    lp_xyz at; /* a solid voxel at the surface */
    double radius;
    bool is_lowest; /* nothing of its own body lies below it */
    bool may_land_on_part;
    double least_height;       /* of the support */
    const lp_node_set *not_on; /* optional: the regions on which landing would be of no use */
} lp_tip;

/* Proposes one more change, a support with that tip, for the finding of the change `cause`. If
 * there is no way, it notes the obstacle in `cause`. The proposal's changes may move. */
lp_status lp_add_support(lp_scaffold *scaffold, size_t cause, const lp_tip *tip, bool *added);

/* ---- Each takes all the round's findings of its kinds ---- */

lp_status lp_support_places(lp_scaffold *scaffold);
lp_status lp_support_faces(lp_scaffold *scaffold);
lp_status lp_support_loads(lp_scaffold *scaffold);
lp_status lp_brace_pillars(lp_scaffold *scaffold);

/* Fills `above` with the regions that are built on an overload's contacts, up to its worst layer.
 */
lp_status lp_follow_contacts(const lp_scaffold *scaffold, const lp_finding *overload,
                             lp_node_set *above);

/* ---- step.c ---- */

extern const lp_action lp_support_action;

/* The finding of the change at `index`, if supports are due for it and it has got none yet. */
const lp_finding *lp_unsupported(const lp_scaffold *scaffold, size_t index);
