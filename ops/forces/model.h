/* The constants of the load model, in mm, N and MPa. docs/loads.md gives their sources. */
#pragma once

#include "engine/layer/levels.h"
#include "ops/forces/rules.h"
#include "ops/forces/sections.h"

/* An index that names nothing. */
#define LP_NONE UINT32_MAX

typedef struct {
    const lp_stack *stack;
    const lp_levels *levels;
    lp_pitch pitch;
    double pixel_mm2;
    uint32_t first_level; /* 1 if level 0 gets next to no light, and so holds nothing */
    uint32_t terms;       /* a bit for each lp_load_term that counts */
    double peel;          /* the pull on a disc at the reference speed, over its area */
    double outline_pull;  /* on the outline of a thin underside, in N/mm */
    double strength, modulus;
    double least_ratio, least_sway; /* worth a finding; INFINITY if that kind is not sought */
} lp_load_model;

/* With neither kind sought. The stack must have a pixel size. */
lp_load_model lp_load_model_of(const lp_load_rules *rules, const lp_stack *stack,
                               const lp_levels *levels);

static inline bool lp_model_has(const lp_load_model *model, lp_load_term term) {
    return model->terms >> term & 1;
}

static inline bool lp_model_seeks_overloads(const lp_load_model *model) {
    return isfinite(model->least_ratio);
}

static inline bool lp_model_seeks_sway(const lp_load_model *model) {
    return isfinite(model->least_sway);
}

/* What the lift speed after a level does to every force. */
double lp_speed_factor(const lp_load_model *model, uint32_t level);

/* The pull on a disc over its area, after such a cycle and with the default film. */
double lp_usual_pull(const lp_settings *cycle);
