/* The figures that decide what is found and how it is graded. */
#pragma once

#include "engine/op.h"

enum { LP_SEVERITY_COUNT = LP_SEVERITY_ERROR + 1 };

extern const char *const lp_severity_names[LP_SEVERITY_COUNT + 1]; /* ends with NULL */

/* Millimetres, mm², mm³ and percent. */
typedef struct {
    uint32_t only; /* a bit for each lp_kind */
    int32_t solid;
    double vent, choked_volume;
    lp_length reach;
    double overhang_drop, overhang_area;
    double weak_area, weak_share, neck_area, neck_share, hair;
    lp_length margin;
    double machine_height;
    double island_error, island_warning, trap_error, trap_warning;
    double cup_error_area, cup_error_depth, cup_warning_area, cup_warning_depth;
    int32_t notes;
    bool areas;

    /* Only `finding-mask` has these. */
    int32_t severity;
    double min_volume, max_volume;
} lp_check_rules;

/* The first LP_CHECK_PARAM_COUNT rows are those of `check`. */
enum { LP_CHECK_PARAM_COUNT = 24, LP_MASK_PARAM_COUNT = LP_CHECK_PARAM_COUNT + 3 };
extern const lp_param lp_detect_params[LP_MASK_PARAM_COUNT];

/* Whether a measure reaches a limit. Files hold sizes as 32-bit floats, whose error must not put a
 * value that is meant to be on the limit under it. False for NAN. */
static inline bool lp_reaches(double value, double limit) {
    return value >= limit * (1 - 1e-6);
}

static inline bool lp_is_under_share(uint32_t part, uint32_t whole, double percent) {
    return 100.0 * part < percent * whole;
}

/* The settings of `check` as an object, each as a job would write it. NULL: out of memory. */
json_t *lp_check_rules_json(const lp_check_rules *settings);
