/* The checker is the check's ordered task. check.c plans it, and checker.c runs it level by level.
 * volumes.c and surfaces.c find things, findings.c keeps them, and report.c tells of them. */
#pragma once

#include "engine/print/places.h"
#include "ops/check/check.h"
#include "ops/check/linker.h"

struct lp_check_plan {
    lp_check_request request;
    lp_check_rules rules;
    uint32_t sought; /* the kinds that were asked for, and that this file lets us look for */
    lp_levels levels;
    lp_model_frame frame;
    const lp_printer *printer;     /* or NULL */
    double pixel_mm[2], pixel_mm2; /* NAN if unknown */
    double half_box_mm;            /* of the box that defines wide void */
    int32_t half_box[2];
    uint32_t reach[2]; /* of an overhang, in pixels */
    bool cut;          /* see lp_level_build */
    /* Where the checker's inputs are. A set has its lp_regions, then their middles, and if it is
     * wide void or overhang, the plain region that holds each. `black_input` is 0 if there is none.
     */
    uint32_t set_input[LP_SET_COUNT], black_input, lit_input;
    struct {
        const lp_detector *hooks;
        void *state;
    } detectors[LP_KIND_COUNT];
    uint32_t detector_count;
};

typedef struct {
    uint32_t level, x, y;
} lp_voxel;

typedef LP_ARRAY(lp_finding) lp_finding_list;

enum { LP_TINY_VOXELS = 10 };

struct lp_findings {
    const lp_check_plan *plan;
    const lp_work *work; /* the call under way */
    uint64_t last_id;
    uint64_t counts[LP_KIND_COUNT][LP_SEVERITY_COUNT], voxels[LP_KIND_COUNT], tiny;
    lp_finding_list listed;               /* every error and warning; at last the notes too */
    size_t shortlisted;                   /* how many of them were left when it was last cut */
    lp_finding_list notes[LP_KIND_COUNT]; /* the worst so far */
    bool notes_cut[LP_KIND_COUNT];        /* that list has overflowed, and begins with its worst */
    LP_ARRAY(lp_found) chosen;
    /* One in each region of a detector's chosen findings; at last sorted by level. */
    LP_ARRAY(lp_voxel) chosen_voxels;
};

/* The ordered task's state. */
typedef struct {
    const lp_check_plan *plan;
    const lp_work *work; /* the call under way */
    lp_findings findings;
    lp_membership memberships[LP_SET_COUNT];
    lp_linker plain, wide, overhangs;
    lp_buffer roles, leaders;  /* for lp_linker_meet() */
    lp_buffer region_sizes[2]; /* of the last two levels' regions */
    lp_cluster edge, tall;     /* findings that span levels; none while `voxels` is 0 */
    bool lit;                  /* some exposure of this level is */
    LP_ARRAY(lp_cluster) gaps; /* runs of empty levels, with no solid above them yet */
    LP_ARRAY(uint32_t) areas;  /* the solid pixels of each level */
    uint64_t volume;           /* of all solid so far, in pixels times ticks */
} lp_checker;

extern const lp_kernel lp_checker_kernel;

static inline bool lp_check_seeks(const lp_check_plan *plan, lp_kind kind) {
    return plan->sought >> kind & 1;
}

static inline lp_level_regions lp_checker_regions(const lp_checker *checker, lp_region_set set) {
    const lp_bytes *in = &checker->work->in[checker->plan->set_input[set]];
    return (lp_level_regions){in[0].data, in[1].data};
}

static inline const uint32_t *lp_checker_outer(const lp_checker *checker, lp_region_set set) {
    return checker->work->in[checker->plan->set_input[set] + 2].data;
}

/* NULL if there will be no second pass. */
static inline lp_membership *lp_checker_membership(lp_checker *checker, lp_region_set set) {
    return checker->plan->request.choose ? &checker->memberships[set] : NULL;
}

/* volumes.c: islands, traps, cups and choked cavities. */
lp_status lp_judge_volumes(lp_checker *checker, uint32_t level);
lp_status lp_finish_volumes(lp_checker *checker);

/* surfaces.c: the other kinds. A level's volumes are judged first. */
lp_status lp_judge_surfaces(lp_checker *checker, uint32_t level);
lp_status lp_judge_empty(lp_checker *checker, uint32_t level); /* after its last exposure */
lp_status lp_finish_surfaces(lp_checker *checker);

/* findings.c */
void lp_findings_init(lp_findings *findings, const lp_check_plan *plan, lp_pool *pool);
void lp_findings_release(lp_findings *findings);

/* A note of a few voxels: what cutting a smooth surface into pixels leaves on every print. */
static inline bool lp_is_tiny(const lp_finding *finding) {
    return finding->severity == LP_SEVERITY_NOTE && finding->voxels <= LP_TINY_VOXELS &&
           lp_kinds[finding->kind]->traits & LP_GRADED_BY_VOLUME;
}

/* A note that has the extent and size of `cluster`. */
lp_found lp_found_from(const lp_check_plan *plan, lp_kind kind, const lp_cluster *cluster);

/* Numbers a final finding and hands it to all who want it. Its regions are those of `group` in
 * `set`; LP_SET_COUNT means that it has none of its own. */
lp_status lp_checker_emit(lp_checker *checker, lp_found *found, lp_region_set set, uint32_t group);

/* Leaves in `listed` all that the report lists, worst first. */
lp_status lp_findings_rank(lp_findings *findings, size_t notes, lp_error *err);

/* Picks, from findings that come worst first, those that `most_listed` of layerpipe.h lets in. */
typedef struct {
    uint32_t most; /* 0: all */
    lp_kind kind;  /* the rest is about the findings of this kind and severity */
    lp_severity severity;
    uint32_t taken, command_count;
    const char *commands[8];
} lp_shortlist;

bool lp_shortlist_takes(lp_shortlist *list, const lp_finding *finding);

/* NULL if it has none. */
static inline const char *lp_finding_command(const lp_finding *finding) {
    const lp_kind_def *kind = lp_kinds[finding->kind];
    return kind->command && finding->severity != LP_SEVERITY_NOTE ? kind->command(finding) : NULL;
}

/* report.c */
lp_status lp_checker_print_findings(const lp_work *work, bool for_summary, lp_buffer *text);
lp_status lp_checker_report(const lp_work *work, json_t *node);
