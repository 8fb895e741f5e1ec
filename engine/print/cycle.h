/* One layer's cycle: expose, wait, lift, wait, retract, wait. Formats say the same cycle in
 * different ways, and these are the sums that tell whether two of them print alike. */
#pragma once

#include "engine/stack.h"

/* Under this, a speed in mm/min is none: files for a tilting vat hold 0.05. */
#define LP_LEAST_SPEED 1.0F

/* Under this, a whole lift in mm is a tilting vat's placeholder. */
#define LP_PLACEHOLDER_LIFT 0.5F

/* Whether two values are the same but for the rounding of a format, or both unknown. */
bool lp_setting_near(float a, float b);

/* The settings that are not lp_setting_near(). */
uint32_t lp_settings_differing(const lp_settings *a, const lp_settings *b);

/* All settings but the speeds of second stages that have no length. */
uint32_t lp_cycle_active(const lp_settings *cycle);

/* Both stages together. NAN if the lift is not stated. */
float lp_cycle_lift_mm(const lp_settings *cycle);

/* The speeds next to the film: as the layer peels, and as the plate comes to rest. */
float lp_cycle_peel_speed(const lp_settings *cycle);
float lp_cycle_landing_speed(const lp_settings *cycle);

/* The time of the moves, and the time without light beyond that. A light-off delay is the least
 * time between two exposures, so only what the moves and waits leave of it is rest. */
double lp_cycle_travel_s(const lp_settings *cycle);
double lp_cycle_rest_s(const lp_settings *cycle);

float lp_in_milliseconds(double seconds);

/* What decides the print, however it is said: the light, the whole lift, the speeds next to the
 * film as those of the first stages, and the rest as the wait before the cure. All else is NAN. */
lp_settings lp_cycle_essentials(const lp_settings *cycle);

/* Each keeps the rest, and says it in one way only. */
void lp_cycle_use_waits(lp_settings *cycle);
void lp_cycle_use_light_off(lp_settings *cycle);

/* Makes one stage of two, with the whole lift and the speeds next to the film. */
void lp_cycle_merge_stages(lp_settings *cycle);

/* Makes the retracts as long as the lifts, and gives each stage that moves a speed. */
void lp_cycle_mend(lp_settings *cycle);

/* Slow and high enough for any printer with a lifting plate. */
extern const lp_settings lp_usual_cycle;
