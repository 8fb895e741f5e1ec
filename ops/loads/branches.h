/* The cuts that are tried for bending, as a tree. branches.c explains it. */
#pragma once

#include "ops/loads/face.h"

enum { LP_BRANCH_CUTS = 5 };

typedef struct {
    lp_face face;
    uint32_t joints; /* an lp_joint_set */
    float told;      /* the highest graded ratio at which it has been reported */
} lp_branch_cut;

/* One joint, or else the union of two earlier sets. */
typedef struct {
    uint32_t halves[2]; /* LP_NONE for one joint */
    lp_joint joint;
} lp_joint_set;

typedef struct {
    _Alignas(64)
        uint32_t parent; /* LP_NONE for the plate, which is branch 0, and atop a floating body */
    uint32_t users;      /* its children, and a region of the newest level if it is a leaf */
    uint32_t stamp, cut_count;
    uint32_t depth;    /* above the plate, at the last level; LP_NONE if it was not bonded then */
    float force, x, y; /* the pull on all its leaves; the last two are sums, weighted by force */
    /* No cut's stress for 1 N is above `stress`, plus `slope` times the distance from `known`. */
    float stress, slope, known[2];
    lp_branch_cut cuts[LP_BRANCH_CUTS];
} lp_branch;

/* A branch that the newest level pulls on. */
typedef struct {
    uint32_t branch, parent;
} lp_loaded_branch;

typedef struct {
    LP_ARRAY(lp_branch) all;
    LP_ARRAY(lp_joint_set) sets;
    LP_ARRAY(lp_loaded_branch) loaded; /* room to list the loaded branches, each after its parent */
    LP_ARRAY(uint32_t) stressed;       /* those of them that may be stressed enough to report */
    LP_ARRAY(uint32_t) pending;        /* joint sets that are yet to be listed */
    uint32_t free, stamp;
} lp_branches;

void lp_branches_init(lp_branches *tree, lp_pool *pool);
void lp_branches_release(lp_branches *tree);

/* A new leaf on `parent`, which is then no leaf; or with LP_NONE, a new floating body. The first
 * that is added is the plate. */
lp_status lp_branch_add(lp_branches *tree, uint32_t parent, uint32_t *leaf, lp_error *err);
/* A region lets go of its branch. */
void lp_branch_drop(lp_branches *tree, uint32_t branch);

bool lp_branch_is_bonded(const lp_branches *tree, uint32_t branch);

/* All that will stand on the leaf's region hangs from this contact. */
lp_status lp_branch_offer(lp_branches *tree, uint32_t leaf, const lp_face *face,
                          const lp_joint *joint, lp_error *err);

/* Two regions' branches meet in one region. `*branch` becomes that region's, and `leaf` is dropped.
 * After the last such call for a region, lp_branch_settle() makes its branch a leaf again. */
lp_status lp_branch_merge(lp_branches *tree, uint32_t *branch, uint32_t leaf, lp_error *err);
lp_status lp_branch_settle(lp_branches *tree, uint32_t *branch, lp_error *err);

/* Puts each of a level's pulls on its leaf, and on all that holds that. It lists in `stressed` the
 * branches of which a cut could have a stress of `least`, each before its parent. */
lp_status lp_branches_load(lp_branches *tree, const uint32_t *leaves, const lp_pull *pulls,
                           uint32_t count, float least, lp_error *err);

/* Gives such a branch's most stressed cut, if that stress is `least` or more; else NULL. */
lp_branch_cut *lp_branch_worst(lp_branch *branch, float least, float *stress);

/* Appends each lp_joint of a cut to `joints`. */
lp_status lp_cut_joints(lp_branches *tree, const lp_branch_cut *cut, lp_buffer *joints,
                        lp_error *err);
