/* The weak spots that have been found. One spot is one finding, however many levels load it: cuts
 * that share a link are one spot, which keeps the worst of them. */
#pragma once

#include "ops/loads/network.h"

typedef struct {
    lp_kind kind;
    uint32_t level;  /* whose pull it is */
    double severity; /* the graded ratio of an overload; a sway in mm */
    double force;
    double ratio, straight_ratio; /* of an overload: with bending, and without */
    uint32_t pixels;              /* of an overload: of the contacts that carry `force` */
    bool is_underside;

} lp_spot_load;

typedef struct {
    uint32_t parent; /* itself, unless it has been merged into an earlier spot */
    lp_spot_load worst;
    uint32_t first_level; /* whose pull first made it a spot */
    double most_force;    /* on all its contacts together, at any level */
    uint32_t first_joint, joint_count, joint_room;
} lp_spot;

typedef struct {
    LP_ARRAY(lp_spot) all;
    LP_ARRAY(lp_joint) joints;
} lp_spots;

void lp_spots_init(lp_spots *spots, lp_pool *pool);
void lp_spots_release(lp_spots *spots);

/* Makes two spots one. Either may be LP_NONE. */
uint32_t lp_spots_merge(lp_spots *spots, uint32_t a, uint32_t b);

/* Tells `*spot`, or a new spot if that is LP_NONE, of a load on some joints. */
lp_status lp_spots_note(lp_spots *spots, uint32_t *spot, const lp_spot_load *load,
                        const lp_joint *joints, size_t count, lp_error *err);

/* Likewise, for the spot of the joints' links. */
lp_status lp_spots_note_cut(lp_spots *spots, lp_network *network, const lp_spot_load *load,
                            const lp_joint *joints, size_t count, lp_error *err);
