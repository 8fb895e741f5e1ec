#include "ops/forces/model.h"

#include "engine/base/maths.h"
#include "engine/print/cycle.h"
#include "engine/print/plan.h"

const char *const lp_load_term_names[LP_TERM_COUNT + 1] = {"area", "shape",   "speed",
                                                           "cups", "bending", "outline"};
const char *const lp_film_names[] = {"any", "fep", "nfep", "acf", NULL};
static const double film_kpa[] = {15, 18, 13, 12};

lp_load_model lp_load_model_of(const lp_load_rules *rules, const lp_stack *stack,
                               const lp_levels *levels) {
    double kpa = isnan(rules->peel) ? film_kpa[rules->film] : rules->peel;
    /* A tilting vat's lift speeds are placeholders. */
    uint32_t unknown = (uint32_t)lp_print_tilts(stack) << LP_TERM_SPEED;
    return (lp_load_model){.stack = stack,
                           .levels = levels,
                           .pitch = {stack->pixel_mm[0], stack->pixel_mm[1]},
                           .pixel_mm2 = stack->pixel_mm[0] * stack->pixel_mm[1],
                           .first_level =
                               lp_print_looks_like_dummy(stack) && levels->levels[0].last == 0,
                           .terms = rules->load_terms & ~unknown,
                           .peel = kpa / 1000,
                           .outline_pull = 0.14 * kpa / film_kpa[0],
                           .strength = rules->strength,
                           .modulus = rules->modulus,
                           .least_ratio = INFINITY,
                           .least_sway = INFINITY};
}

static double speed_factor(const lp_settings *cycle) {
    double speed = lp_cycle_peel_speed(cycle);
    return speed >= LP_LEAST_SPEED ? lp_pow(speed / 60, 0.18) : 1;
}

double lp_speed_factor(const lp_load_model *model, uint32_t level) {
    lp_settings cycle = lp_print_layer(model->stack, model->levels->levels[level].last);
    return lp_model_has(model, LP_TERM_SPEED) ? speed_factor(&cycle) : 1;
}

double lp_usual_pull(const lp_settings *cycle) {
    return film_kpa[0] / 1000 * speed_factor(cycle);
}
