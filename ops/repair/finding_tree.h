/* Finds, among many findings, those that touch a box, without comparing the box with each.
 *
 * The findings keep their order. Each is the middle of a range of them, and the root of a binary
 * tree over that range, which knows the kinds in it and their common box. A check gives its
 * findings level by level and row by row, so neighbours in the list lie near each other, and most
 * ranges are passed over whole. Another order changes only the time. */
#pragma once

#include "ops/repair/draft.h"

/* The kind of a finding that has been removed. */
#define LP_NO_KIND ((lp_kind)LP_KIND_COUNT)

/* What a range of findings holds. With no `kinds`, it holds nothing. */
typedef struct {
    uint32_t kinds;
    lp_bounds bounds;
} lp_finding_range;

typedef struct {
    lp_draft_finding *findings; /* borrowed */
    LP_ARRAY(lp_finding_range) ranges;
} lp_finding_tree;

/* Release it even if this fails. */
lp_status lp_finding_tree_init(lp_finding_tree *tree, lp_draft_findings *findings, lp_error *err);
void lp_finding_tree_release(lp_finding_tree *tree);

typedef struct {
    uint32_t kinds;
    lp_bounds bounds;
    uint32_t pixels, layers; /* as for lp_bounds_touch() */
    uint32_t removes;        /* the finding is removed if it has one of these kinds */
} lp_finding_query;

/* Whether a finding of one of the kinds touches the bounds. Of several, the last is found. */
bool lp_finding_tree_find(lp_finding_tree *tree, lp_finding_query query);
