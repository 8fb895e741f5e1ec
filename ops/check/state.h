/* What the files of the survey share. survey.c plans it, judge.c runs it level by level, parts.c
 * and surfaces.c hold the rules, findings.c keeps what they find, and report.c tells it. */
#pragma once

#include "engine/print/places.h"
#include "ops/check/linker.h"
#include "ops/check/survey.h"

/* The ordered task's inputs, of which it has only those that it needs. */
typedef enum {
    LP_IN_SOLID, /* lp_regions, followed by an input of their middles */
    LP_IN_WIDE,
    LP_IN_OVERHANG,
    LP_IN_EDGE,
    LP_IN_BLOCKS,
    LP_IN_WIDE_HOSTS, /* regions of LP_IN_SOLID, as lp_build_locate() gives them */
    LP_IN_OVERHANG_HOSTS,
    LP_IN_BLACK_HOSTS,
    LP_IN_LIT, /* a bool */
    LP_IN_COUNT
} lp_survey_input;

struct lp_survey_plan {
    lp_survey_request request;
    lp_check_rules settings;
    uint32_t sought; /* the kinds that were asked for, and that this file lets us look for */
    lp_levels levels;
    lp_model_frame frame;
    const lp_printer *printer;     /* or NULL */
    double pixel_mm[2], pixel_mm2; /* NAN if unknown */
    double half_box_mm;            /* of the box that defines wide void */
    int32_t half_box[2];
    uint32_t reach[2];          /* of an overhang, in pixels */
    bool cut;                   /* see lp_level_build */
    uint8_t input[LP_IN_COUNT]; /* the index of each, plus 1; or 0 */
    struct {
        const lp_detector *hooks;
        void *state;
    } detectors[LP_KIND_COUNT];
    uint32_t detector_count;
};

typedef struct {
    uint32_t level, x, y;
} lp_voxel;

enum { LP_TINY_VOXELS = 10 };

struct lp_findings {
    const lp_survey_plan *plan;
    const lp_work *work; /* the call under way */
    uint64_t last_id;
    uint64_t counts[LP_KIND_COUNT][LP_SEVERITY_COUNT], voxels[LP_KIND_COUNT], tiny;
    lp_buffer serious;                  /* lp_finding: every error and warning */
    lp_buffer notes[LP_KIND_COUNT];     /* the largest so far */
    uint64_t least_note[LP_KIND_COUNT]; /* voxels that a note needs to be kept */
    LP_ARRAY(lp_voxel)
    chosen_voxels;    /* one in each region of a detector's chosen findings; at last by level */
    lp_buffer chosen; /* lp_found */
};

/* The ordered task's state. */
typedef struct {
    const lp_survey_plan *plan;
    const lp_work *work; /* the call under way */
    lp_findings findings;
    lp_trail trails[LP_SET_COUNT];
    lp_linker parts, wide, overhangs;
    lp_buffer roles, leaders; /* for lp_linker_meet() */
    lp_buffer footings[2];    /* of the last two levels' regions */
    lp_part edge, tall;       /* findings that span levels; none while `voxels` is 0 */
    bool lit;                 /* some exposure of this level is */
    bool any_solid;           /* in the levels so far */
    lp_buffer gaps;           /* ranges of empty levels, with no solid above them yet */
    lp_buffer areas;          /* a uint32_t of solid pixels for each level */
} lp_survey;

extern const lp_kernel lp_survey_kernel;

static inline bool lp_survey_seeks(const lp_survey_plan *plan, lp_kind kind) {
    return plan->sought >> kind & 1;
}

/* The task must have that input. */
static inline lp_bytes lp_survey_input_of(const lp_survey *survey, lp_survey_input input) {
    return survey->work->in[survey->plan->input[input] - 1];
}

static inline lp_level_regions lp_survey_regions(const lp_survey *survey, lp_survey_input input) {
    const lp_bytes *in = &survey->work->in[survey->plan->input[input] - 1];
    return (lp_level_regions){in[0].data, in[1].data};
}

/* NULL if there will be no second pass. */
static inline lp_trail *lp_survey_trail(lp_survey *survey, lp_region_set set) {
    return survey->plan->request.choose ? &survey->trails[set] : NULL;
}

/* Room for the role of each of `count` regions. */
static inline lp_status lp_survey_roles(lp_survey *survey, uint32_t count, uint8_t **roles) {
    LP_TRY(lp_buffer_resize(&survey->roles, count, survey->work->err));
    *roles = survey->roles.data;
    return LP_OK;
}

/* survey.c: dilates `mask` in X, Y and Z by the box that defines wide void. */
lp_status lp_build_grown(lp_level_build by, const lp_survey_plan *plan, lp_ref mask, lp_ref *out);

/* parts.c: islands, traps, cups and choked cavities. */
lp_status lp_judge_parts(lp_survey *survey, uint32_t level);
lp_status lp_finish_parts(lp_survey *survey);

/* surfaces.c: the other kinds. A level's parts are judged first. */
lp_status lp_judge_surfaces(lp_survey *survey, uint32_t level);
lp_status lp_judge_empty(lp_survey *survey, uint32_t level); /* after its last exposure */
lp_status lp_finish_surfaces(lp_survey *survey);

/* findings.c */
void lp_findings_init(lp_findings *findings, const lp_survey_plan *plan, lp_pool *pool);
void lp_findings_release(lp_findings *findings);

/* A note of a few voxels: what cutting a smooth surface into pixels leaves on every print. */
static inline bool lp_is_tiny(const lp_finding *finding) {
    return finding->severity == LP_SEVERITY_NOTE && finding->voxels <= LP_TINY_VOXELS &&
           lp_kinds[finding->kind]->traits & LP_GRADED_BY_VOLUME;
}

/* A note that has the extent and size of `part`. */
lp_found lp_found_from(const lp_survey_plan *plan, lp_kind kind, const lp_part *part);

/* Numbers a final finding and hands it to all who want it. Its regions are those of `token` in
 * `set`; LP_SET_COUNT means that it has none of its own. */
lp_status lp_survey_emit(lp_survey *survey, lp_found *found, lp_region_set set, uint32_t token);

/* Leaves in `serious` all that the report lists, worst first. */
lp_status lp_findings_rank(lp_findings *findings, size_t notes, lp_error *err);

/* report.c */
lp_status lp_survey_report(const lp_work *work, json_t *node);
