#include "engine/print/cycle.h"

#include <math.h>

const lp_settings lp_usual_cycle = {.of = {[LP_EXPOSURE] = 2.5F,
                                           [LP_LIFT] = 6,
                                           [LP_LIFT_SPEED] = 60,
                                           [LP_RETRACT_SPEED] = 150,
                                           [LP_PWM] = 255}};

bool lp_setting_near(float a, float b) {
    return lp_setting_same(a, b) || fabsf(a - b) <= 0.002F + 0.0005F * fabsf(a);
}

uint32_t lp_settings_differing(const lp_settings *a, const lp_settings *b) {
    uint32_t differing = 0;
    for (int i = LP_EXPOSURE; i < LP_SETTING_COUNT; i++)
        differing |= lp_setting_near(a->of[i], b->of[i]) ? 0 : LP_SETTING(i);
    return differing;
}

uint32_t lp_cycle_active(const lp_settings *cycle) {
    return LP_ALL_BUT_Z & ~(cycle->of[LP_LIFT2] > 0 ? 0 : LP_SETTING(LP_LIFT2_SPEED)) &
           ~(cycle->of[LP_RETRACT2] > 0 ? 0 : LP_SETTING(LP_RETRACT2_SPEED));
}

static float or_zero(float value) {
    return isfinite(value) && value > 0 ? value : 0;
}

float lp_cycle_lift_mm(const lp_settings *cycle) {
    return cycle->of[LP_LIFT] + or_zero(cycle->of[LP_LIFT2]);
}

static float first_retract_mm(const lp_settings *cycle) {
    return or_zero(lp_cycle_lift_mm(cycle)) - or_zero(cycle->of[LP_RETRACT2]);
}

float lp_cycle_peel_speed(const lp_settings *cycle) {
    const float *of = cycle->of;
    return of[of[LP_LIFT] == 0 && of[LP_LIFT2] > 0 ? LP_LIFT2_SPEED : LP_LIFT_SPEED];
}

float lp_cycle_landing_speed(const lp_settings *cycle) {
    return cycle->of[cycle->of[LP_RETRACT2] > 0 ? LP_RETRACT2_SPEED : LP_RETRACT_SPEED];
}

static double move_s(float mm, float speed) {
    return speed >= LP_LEAST_SPEED ? 60.0 * or_zero(mm) / speed : 0;
}

double lp_cycle_travel_s(const lp_settings *cycle) {
    const float *of = cycle->of;
    return move_s(of[LP_LIFT], of[LP_LIFT_SPEED]) + move_s(of[LP_LIFT2], of[LP_LIFT2_SPEED]) +
           move_s(first_retract_mm(cycle), of[LP_RETRACT_SPEED]) +
           move_s(of[LP_RETRACT2], of[LP_RETRACT2_SPEED]);
}

static double waits_s(const float *of) {
    return (double)or_zero(of[LP_WAIT_BEFORE_CURE]) + or_zero(of[LP_WAIT_AFTER_CURE]) +
           or_zero(of[LP_WAIT_AFTER_LIFT]);
}

double lp_cycle_rest_s(const lp_settings *cycle) {
    return fmax(waits_s(cycle->of), or_zero(cycle->of[LP_LIGHT_OFF]) - lp_cycle_travel_s(cycle));
}

float lp_in_milliseconds(double seconds) {
    return (float)(round(seconds * 1000) / 1000);
}

lp_settings lp_cycle_essentials(const lp_settings *cycle) {
    lp_settings essentials = lp_settings_unknown();
    float *of = essentials.of;
    of[LP_EXPOSURE] = cycle->of[LP_EXPOSURE];
    of[LP_PWM] = isnan(cycle->of[LP_PWM]) ? 255 : cycle->of[LP_PWM];
    of[LP_WAIT_BEFORE_CURE] = lp_in_milliseconds(lp_cycle_rest_s(cycle));
    of[LP_LIFT] = lp_cycle_lift_mm(cycle);
    if (of[LP_LIFT] >= LP_PLACEHOLDER_LIFT) {
        of[LP_LIFT_SPEED] = lp_cycle_peel_speed(cycle);
        of[LP_RETRACT_SPEED] = lp_cycle_landing_speed(cycle);
    }
    return essentials;
}

void lp_cycle_use_waits(lp_settings *cycle) {
    float *of = cycle->of;
    if (!(of[LP_LIGHT_OFF] > 0))
        return;
    of[LP_WAIT_BEFORE_CURE] =
        lp_in_milliseconds(or_zero(of[LP_WAIT_BEFORE_CURE]) + lp_cycle_rest_s(cycle) - waits_s(of));
    of[LP_LIGHT_OFF] = 0;
}

void lp_cycle_use_light_off(lp_settings *cycle) {
    if (waits_s(cycle->of) == 0)
        return;
    cycle->of[LP_LIGHT_OFF] = lp_in_milliseconds(lp_cycle_travel_s(cycle) + lp_cycle_rest_s(cycle));
    for (int wait = LP_WAIT_BEFORE_CURE; wait <= LP_WAIT_AFTER_LIFT; wait++)
        if (cycle->of[wait] > 0)
            cycle->of[wait] = 0;
}

void lp_cycle_merge_stages(lp_settings *cycle) {
    float *of = cycle->of;
    of[LP_LIFT_SPEED] = lp_cycle_peel_speed(cycle);
    of[LP_RETRACT_SPEED] = lp_cycle_landing_speed(cycle);
    of[LP_LIFT] = lp_cycle_lift_mm(cycle);
    of[LP_LIFT2] = of[LP_LIFT2_SPEED] = of[LP_RETRACT2] = of[LP_RETRACT2_SPEED] = 0;
}

/* A stage with no speed takes that of its direction's other stage, or else the usual one. A
 * first stage's speed that the file does not state is left to the printer, or to the defaults. */
static void give_speeds(float *of, lp_setting first, lp_setting second, const float mm[2]) {
    float speed = of[first] >= LP_LEAST_SPEED    ? of[first]
                  : of[second] >= LP_LEAST_SPEED ? fminf(of[second], lp_usual_cycle.of[first])
                                                 : lp_usual_cycle.of[first];
    if (mm[0] > 0 && of[first] < LP_LEAST_SPEED)
        of[first] = speed;
    if (mm[1] > 0 && !(of[second] >= LP_LEAST_SPEED))
        of[second] = speed;
}

void lp_cycle_mend(lp_settings *cycle) {
    float *of = cycle->of, lift = lp_cycle_lift_mm(cycle);
    cycle->retract_excess = 0;
    if (of[LP_RETRACT2] > lift)
        of[LP_RETRACT2] = lift;
    give_speeds(of, LP_LIFT_SPEED, LP_LIFT2_SPEED, (float[]){of[LP_LIFT], of[LP_LIFT2]});
    give_speeds(of, LP_RETRACT_SPEED, LP_RETRACT2_SPEED,
                (float[]){first_retract_mm(cycle), of[LP_RETRACT2]});
}
