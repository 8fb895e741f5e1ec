#pragma once

#include "engine/job/graph.h"

/* lp_path_guard_add_job(), for a job that is already compiled. */
lp_status lp_path_guard_add_graph(lp_path_guard *guard, const lp_graph *graph, const char *input,
                                  lp_error *err);
