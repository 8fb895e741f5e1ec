#include "ops/repair/change.h"

#include "engine/base/json.h"

json_t *lp_point_json(double x, double y, double z) {
    return json_pack("[ooo]", lp_json_number(x, 4), lp_json_number(y, 4), lp_json_number(z, 4));
}

bool lp_bounds_touch(lp_bounds a, lp_bounds b, uint32_t pixels, uint32_t layers) {
    return a.first <= b.last + layers && b.first <= a.last + layers && a.left < b.right + pixels &&
           b.left < a.right + pixels && a.top < b.bottom + pixels && b.top < a.bottom + pixels;
}

void lp_change_add_span(lp_change *change, const lp_patch_span *span) {
    uint32_t layer = lp_span_layer(span), x = lp_span_x(span), y = lp_span_y(span);
    lp_bounds own = {layer, layer, x, y, x + span->length, y + 1};
    change->bounds = change->pixels ? lp_bounds_union(change->bounds, own) : own;
    change->pixels += span->length;
}

void lp_changes_measure(const lp_changes *changes, lp_patch patch) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(changes); i++)
        changes->items[i].pixels = 0;
    for (const lp_patch_span *span = patch.first; span != patch.end; span++)
        lp_change_add_span(&changes->items[span->change], span);
}

static double off_centre(const lp_bounds *bounds, const uint32_t voxel[3]) {
    double x = voxel[0] - (bounds->left + bounds->right - 1) / 2.0;
    double y = voxel[1] - (bounds->top + bounds->bottom - 1) / 2.0;
    double z = voxel[2] - (bounds->first + bounds->last) / 2.0;
    return x * x + y * y + z * z;
}

void lp_changes_locate(const lp_changes *changes, lp_patch patch) {
    for (size_t i = 0; i < LP_ARRAY_COUNT(changes); i++)
        if (changes->items[i].pixels)
            changes->items[i].inside[0] = UINT32_MAX;
    for (const lp_patch_span *span = patch.first; span != patch.end; span++) {
        lp_change *change = &changes->items[span->change];
        const uint32_t middle[] = {lp_span_x(span) + (span->length - 1U) / 2, lp_span_y(span),
                                   lp_span_layer(span)};
        if (off_centre(&change->bounds, middle) < off_centre(&change->bounds, change->inside))
            memcpy(change->inside, middle, sizeof middle);
    }
}
