/* Loads go by the lift of each layer. A node sees the lifts of its phase's input, and not those
 * that a node before it has set, which take effect at an output or when the next phase begins. */
#pragma once

#include "engine/job/job.h"

/* Whether the node of this name, or one before it along first sources, sets lifts that no later one
 * of them has put into effect. */
bool lp_job_has_pending_lifts(const lp_job *job, const char *node);
