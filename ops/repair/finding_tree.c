#include "ops/repair/finding_tree.h"

static size_t middle_of(size_t first, size_t end) {
    return first + (end - first) / 2;
}

static lp_finding_range range_of(const lp_finding_tree *tree, size_t first, size_t end) {
    return first < end ? tree->ranges.items[middle_of(first, end)] : (lp_finding_range){0};
}

static lp_finding_range range_of_one(const lp_draft_finding *finding) {
    return (lp_finding_range){finding->kind != LP_NO_KIND ? 1U << finding->kind : 0,
                              finding->bounds};
}

static lp_finding_range united(lp_finding_range a, lp_finding_range b) {
    if (!a.kinds || !b.kinds)
        return a.kinds ? a : b;
    return (lp_finding_range){a.kinds | b.kinds, lp_bounds_union(a.bounds, b.bounds)};
}

/* Works a range out from its two halves and the finding between them. */
static void sum_up(lp_finding_tree *tree, size_t first, size_t end) {
    const size_t middle = middle_of(first, end);
    lp_finding_range halves =
        united(range_of(tree, first, middle), range_of(tree, middle + 1, end));
    tree->ranges.items[middle] = united(halves, range_of_one(&tree->findings[middle]));
}

static void build(lp_finding_tree *tree, size_t first, size_t end) {
    if (first == end)
        return;
    build(tree, first, middle_of(first, end));
    build(tree, middle_of(first, end) + 1, end);
    sum_up(tree, first, end);
}

lp_status lp_finding_tree_init(lp_finding_tree *tree, lp_draft_findings *findings, lp_error *err) {
    *tree = (lp_finding_tree){findings->items, {lp_buffer_like(&findings->buffer)}};
    LP_TRY(LP_ARRAY_RESIZE(&tree->ranges, LP_ARRAY_COUNT(findings), err));
    build(tree, 0, LP_ARRAY_COUNT(findings));
    return LP_OK;
}

void lp_finding_tree_release(lp_finding_tree *tree) {
    lp_buffer_release(&tree->ranges.buffer);
}

static bool meets(lp_finding_range range, const lp_finding_query *query) {
    return range.kinds & query->kinds &&
           lp_bounds_touch(query->bounds, range.bounds, query->pixels, query->layers);
}

static bool take(lp_draft_finding *finding, const lp_finding_query *query) {
    if (!meets(range_of_one(finding), query))
        return false;
    if (query->removes >> finding->kind & 1)
        finding->kind = LP_NO_KIND;
    return true;
}

static bool find(lp_finding_tree *tree, size_t first, size_t end, const lp_finding_query *query) {
    if (!meets(range_of(tree, first, end), query))
        return false;
    const size_t middle = middle_of(first, end);
    if (!find(tree, middle + 1, end, query) && !take(&tree->findings[middle], query) &&
        !find(tree, first, middle, query))
        return false;
    sum_up(tree, first, end);
    return true;
}

bool lp_finding_tree_find(lp_finding_tree *tree, lp_finding_query query) {
    return find(tree, 0, LP_ARRAY_COUNT(&tree->ranges), &query);
}
