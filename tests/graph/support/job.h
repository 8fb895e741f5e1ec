/* A random job, and what it should give. */
#pragma once

#include "tests/graph/support/graph.h"

enum { GRAPH_MOST_NODES = 12, GRAPH_MOST_OUTPUTS = 3 };

typedef struct {
    lp_stack about;
    test_stack values[1 + GRAPH_MOST_NODES]; /* the input, then each node that gives layers */
    bool sets_settings[1 + GRAPH_MOST_NODES];
    uint32_t value_count;
    uint32_t outputs[GRAPH_MOST_OUTPUTS]; /* indices into `values` */
    const char *paths[GRAPH_MOST_OUTPUTS];
    uint32_t output_count;
    json_t *expected; /* by node name */
    graph_text toml;
} graph_job;

graph_job graph_job_roll(test_dice *dice, const graph_op *focus);
void graph_job_release(graph_job *job);
