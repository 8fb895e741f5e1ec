/* Walks through the runs that one solid region has in one row. */
#pragma once

#include "engine/layer/regions.h"

LP_BEGIN_C

typedef struct {
    const lp_run *runs;     /* all the mask's */
    const uint32_t *labels; /* of those */
    uint32_t right, label;  /* the region's; but `right` is 0 if the current run is its only one */
    uint32_t index;         /* of its current run */
    uint32_t from, to;      /* `to` is 0 after its last */
} lp_section_row;

/* Solid and void alternate, so the next solid run is two on. */
LP_SHARED void lp_section_row_next(lp_section_row *row) {
    while (row->to < row->right &&
           (row->from = lp_run_end(row->runs[row->index + 1])) < row->right) {
        row->index += 2;
        row->to = lp_run_end(row->runs[row->index]);
        if (row->labels[row->index] == row->label)
            return;
    }
    row->to = 0;
}

/* The first solid run that a row has in a region's box. It may be another region's. */
typedef struct {
    uint32_t index; /* among all the mask's runs */
    uint32_t from, to;
    uint32_t right; /* the box's; or 0 if it is the only solid run there */
} lp_first_run;

/* It is the only one if it, or the void after it, reaches the box's side. `void_end` may be
 * anything if the run ends its row. */
LP_SHARED uint32_t lp_right_unless_only(uint32_t right, uint32_t to, uint32_t void_end) {
    return LP_MAX(to, void_end) < right ? right : 0;
}

/* Being connected, a region has a run in every row of its box. */
LP_SHARED lp_first_run lp_find_first_run(const lp_layer *mask, uint32_t left, uint32_t right,
                                         uint32_t y) {
    const lp_run *run = lp_layer_find(mask, left, y);
    run += ~*run & 1;
    uint32_t to = lp_run_end(*run);
    lp_first_run first = {(uint32_t)(run - lp_layer_row(mask, 0)),
                          run > lp_layer_row(mask, y) ? lp_run_end(run[-1]) : 0, to,
                          lp_right_unless_only(right, to, lp_run_end(run[to < right]))};
    return first;
}

LP_SHARED lp_section_row lp_section_row_from(lp_labelled layer, uint32_t label,
                                             lp_first_run first) {
    lp_section_row row = {lp_layer_row(layer.mask, 0),
                          layer.labels->of_run,
                          first.right,
                          label,
                          first.index,
                          first.from,
                          first.to};
    /* Labels are seldom in the cache, and the only solid run in the box needs none. */
    if (row.right && row.labels[row.index] != label)
        lp_section_row_next(&row);
    return row;
}

LP_SHARED lp_section_row lp_section_row_at(lp_labelled layer, uint32_t label, uint32_t y) {
    const lp_region *region = &lp_labels_regions(layer.labels)[label];
    return lp_section_row_from(layer, label,
                               lp_find_first_run(layer.mask, region->left, region->right, y));
}

LP_END_C
