/* What a repair is asked to do. node.c has the table of these settings. */
#pragma once

#include "ops/check/rules.h"

/* What `raise` has done. Both are 0 if nothing. */
typedef struct {
    uint32_t first_layer; /* of the part */
    double mm;
} lp_raised;

/* Millimetres, mm³ and percent; 0 turns a step off. */
typedef struct {
    lp_check_rules check;
    double delete_up_to, delete_reach, fill_up_to, cell_share, bridge;
    double vent_diameter, vent_length, vent_volume, vent_depth;
    const char *vent_at; /* places (places.h), or NULL */
    double vent_at_diameter;
    bool drain, drop_empty, guard, pictures;
    int32_t vent_severity, changes, max_findings;
    bool support;
    const char *support_at, *delete_at, *finding_at; /* places, or NULL */
    double raise, tip, pillar, foot, clearance, brace;
    lp_raised raised; /* no setting: the node fills it */
} lp_repair_settings;

enum {
    LP_SUPPORTED_KINDS =
        1U << LP_KIND_ISLAND | 1U << LP_KIND_OVERHANG | 1U << LP_KIND_OVERLOAD | 1U << LP_KIND_SWAY
};

/* Places that settings list rise with the print. If it stands on supports already, they may have
 * been taken before it got those or after, so their height is not known. */
static inline bool lp_places_are_unclear(const lp_repair_settings *settings) {
    return settings->raise > 0 && !settings->raised.first_layer;
}

static inline bool lp_has_support_places(const lp_repair_settings *settings) {
    return settings->support_at && *settings->support_at;
}

static inline bool lp_fills(const lp_repair_settings *settings) {
    return settings->fill_up_to > 0 && settings->check.only >> LP_KIND_TRAP & 1;
}

static inline bool lp_drills(const lp_repair_settings *settings) {
    return settings->vent_diameter > 0 || (settings->vent_at && *settings->vent_at);
}

enum { LP_LONGEST_VENT = 30 /* mm */ };

extern const lp_op lp_op_repair;

/* The `variant` of that operation in the job of lp_repair(). The node is then the only one, the one
 * output names no printer, the report is a tree, and nobody is told of findings as they come. */
enum { LP_REPAIR_COMMAND = 1 };

/* Whether a run of that job has begun to write with a check beside the writer (early_check.h). The
 * two then share the memory, which they do not without the variant. */
bool lp_repair_checks_while_writing(const lp_runner *run);
