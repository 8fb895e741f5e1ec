/* What a repair is asked to do. node.c has the table of these settings. */
#pragma once

#include "ops/check/rules.h"

/* Millimetres, mm³ and percent; 0 turns a step off. */
typedef struct {
    lp_check_rules check;
    double delete_up_to, fill_up_to, cell_share, bridge;
    double vent_diameter, vent_length, vent_volume, vent_depth;
    const char *vent_at; /* places (places.h), or NULL */
    double vent_at_diameter;
    bool drain, drop_empty, guard, pictures;
    int32_t vent_severity, changes;
} lp_repair_settings;

static inline bool lp_drills(const lp_repair_settings *settings) {
    return settings->vent_diameter > 0 || (settings->vent_at && *settings->vent_at);
}

enum { LP_LONGEST_VENT = 30 /* mm */ };

extern const lp_op lp_op_repair;
