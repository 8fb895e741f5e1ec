/* The figures that decide what is found and how it is graded. */
#pragma once

#include "engine/op.h"
#include "ops/forces/rules.h"

enum { LP_SEVERITY_COUNT = LP_SEVERITY_ERROR + 1 };

extern const char *const lp_severity_names[LP_SEVERITY_COUNT + 1]; /* ends with NULL */

/* Millimetres, mm², mm³ and percent. */
typedef struct {
    uint32_t only;       /* a bit for each lp_kind */
    const char *printer; /* NULL: none is named */
    int32_t solid;
    double vent, choked_volume, lattice_gap;
    lp_length reach;
    double overhang_drop, overhang_area, overhang_warning;
    double lip_depth, lip_error;
    double weak_area, weak_share, neck_area, neck_share, hair;
    lp_length margin;
    double machine_height;
    double island_error, island_warning, trap_error, trap_warning;
    double cup_error_area, cup_error_depth, cup_warning_area, cup_warning_depth;
    lp_load_rules loads;
    double price; /* of a litre; NAN if not given */
    int32_t notes;
    bool areas;
} lp_check_rules;

extern const lp_op lp_op_check; /* whose parameters they are */

/* Whether a measure reaches a limit. Files hold sizes as 32-bit floats, whose error must not put a
 * value that is meant to be on the limit under it. False for NAN. */
static inline bool lp_reaches(double value, double limit) {
    return value >= limit * (1 - 1e-6);
}

static inline bool lp_is_under_share(uint32_t part, uint32_t whole, double percent) {
    return 100.0 * part < percent * whole;
}

/* The settings of `check` as an object, each as a job would write it. NULL: out of memory. */
json_t *lp_check_rules_json(const lp_check_rules *rules);
