/* A check finds everything in one upward pass: the per-layer work is ordinary tasks, and one
 * ordered task links and judges. Operations that act on findings then run a second pass, in which
 * they can ask which finding each region belongs to. */
#pragma once

#include "ops/check/detector.h"

/* A finding, with what else a repair needs to know. */
typedef struct {
    lp_finding finding;
    /* Of an island: where its body joins, a region lies on it that does not also lie on the bonded
     * part. Deleting the body could leave that region floating. */
    bool carries;
    /* Of a trap or cup, if the request asks for `black`: some voxel of it has grey 0. */
    bool has_black;
} lp_found;

typedef struct {
    const lp_check_rules *rules; /* copied */
    lp_ref from;                 /* grey or mask */
    bool reports; /* the findings go into the node's results, and to the caller's `on_finding` */
    bool black;

    /* Picks the findings for the second pass; NULL if there is none. A body is offered once, as
     * its graded island. A trap is offered before its own cup, and keeps the regions that they
     * share. `user` must last as long as the plan. */
    bool (*choose)(const void *user, const lp_found *found);
    const void *user;
    bool lists; /* keep the chosen findings, for lp_check_chosen() */
    /* Optional. Picks, of the findings that were not chosen, those to be marked LP_FLAGGED. */
    bool (*flag)(const void *user, const lp_found *found);

    /* Optional. Sees every finding, whether or not the check `reports`. */
    lp_status (*observe)(void *observer, const lp_finding *finding, lp_error *err);
    void *observer;
} lp_check_request;

enum { LP_FLAGGED = INT32_MAX };

/* The sets of regions that findings are made of. */
typedef enum {
    LP_SET_PLAIN,    /* the solid mask's regions, solid and void: bodies, traps and cups */
    LP_SET_WEAK,     /* likewise */
    LP_SET_TALL,     /* likewise */
    LP_SET_WIDE,     /* the middles of the boxes that fit in void, as enclosed voids of gaps */
    LP_SET_OVERHANG, /* patches */
    LP_SET_EDGE,     /* solid within the margin */
    LP_SET_BLOCKS,   /* what hangs on a hair */
    LP_SET_COUNT
} lp_region_set;

typedef struct lp_check_plan lp_check_plan;

typedef struct {
    lp_ref task; /* name it as `after` in a task that calls the functions below */
    /* Each is the same on all the exposures of one Z, and empty if no kind needs it. */
    lp_labelled_ref sets[LP_SET_COUNT];
    const lp_levels *levels; /* both last as long as the plan */
    const lp_check_plan *plan;
} lp_check_ref;

lp_status lp_build_check(const lp_build *build, const lp_check_request *request, lp_check_ref *out);

/* ---- For the second pass. `prior` is the kernel's work->prior; any thread may call. ---- */

/* Gives each of the `count` regions that `set` has on `layer` its mark: 0 if it belongs to no
 * chosen finding, else that finding's index in lp_check_chosen() plus 1, or just 1 if the request
 * does not ask for `lists`. Returns whether any is marked. */
bool lp_check_marks(const void *prior, lp_region_set set, uint32_t layer, uint32_t *marks,
                    uint32_t count);

const lp_found *lp_check_chosen(const void *prior, size_t *count);
