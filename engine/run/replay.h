/* Running a plan again on a stack of which only some layers have changed. */
#pragma once

#include "engine/plan/plan.h"

typedef struct lp_replay lp_replay;

/* Call it when all tasks have been added. The run then records the data that its ordered tasks are
 * given, for as long as the plan lasts. If `earlier` is not NULL, it is the record of a run with
 * the same tasks, and only what depends on the `changed` layers is computed. Both are read until
 * the run ends. */
lp_status lp_replay_attach(const lp_build *build, const lp_replay *earlier, const bool *changed,
                           lp_replay **out);
