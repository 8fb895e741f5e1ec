/* A repair's results as JSON; docs/schema/repair.json describes them. */
#pragma once

#include "ops/repair/loop.h"

/* Adds all but the findings that remain to `node`. It sorts the loop's lists of changes. */
lp_status lp_repair_report(const lp_work *work, lp_repair_loop *loop, json_t *node);

/* A change, and its item in the report. */
typedef struct {
    const lp_change *change;
    json_t *item;
} lp_pictured_change;

typedef LP_ARRAY(lp_pictured_change) lp_pictured_changes;

/* Adds `pictures` to each item, on all the threads. */
lp_status lp_draw_changes(const lp_work *work, const lp_draft *draft,
                          const lp_pictured_changes *changes);

/* Adds `views` of the model before and after (lp_draw_sides()) to `node`. */
lp_status lp_draw_model(const lp_work *work, const lp_draft *draft, json_t *node);
