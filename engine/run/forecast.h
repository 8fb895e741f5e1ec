/* Whether `auto` should start the GPU, judged by timing the pass itself on the CPU. */
#pragma once

#include "engine/run/scheduler.h"

typedef struct {
    const lp_scheduler *scheduler;
    double started;
    uint64_t loaded_before; /* bytes of the input, when the pass began */
} lp_forecast;

/* With the scheduler's lock. If it is true, the caller must start the GPU. */
bool lp_forecast_favours_device(const lp_forecast *self);

/* Follows a pass on the CPU alone, and notes in the context what the GPU would have spared. */
void lp_forecast_look_back(const lp_forecast *self);
