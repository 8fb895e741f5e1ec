/* The air that a picture should show through the walls. Air that solid surrounds within its slab
 * is joined from slab to slab. Such a pocket is a cavity if it is sealed, or if it is large for its
 * openings. A cup is, even if the plate is what closes it, and so is a hollow part with drain
 * holes. A gap between braces is not, nor is a short hole through a part. This only colours a
 * picture: what is a trap or a cup is for the check to say. */
#include <math.h>

#include "engine/layer/simd.h"
#include "ops/surface/slab.h"

/* In cells. An open cavity has at least this volume, and this depth for the area of its openings.
 */
enum { LEAST_CELLS = 100, LEAST_DEPTH = 4 };

/* Smaller sealed pockets arise where coarse cells join supports that do not touch. */
enum { LEAST_SEALED_CELLS = 20 };

/* A straight hole through a part is a cavity if it is this many times as long as it is wide. */
enum { LEAST_LENGTH = 5 };

lp_status lp_surface_label(lp_surface_slab *slab, const lp_work *work) {
    return work->ctx->simd->label(lp_layer_in(&slab->mask), (lp_label_rule){true, true},
                                  &slab->labels, work->scratch, work->err);
}

static lp_labelled labelled(const lp_surface_slab *slab) {
    return (lp_labelled){lp_layer_in(&slab->mask), (const lp_labels *)slab->labels.data};
}

lp_status lp_surface_overlap(lp_surface_slab *slabs, uint32_t z, const lp_work *work) {
    lp_labelled upper = labelled(&slabs[z]);
    slabs[z].regions.size = 0;
    if (z == 0)
        return lp_regions_list(upper.labels, &slabs[z].regions, work->err);
    return work->ctx->simd->overlap(upper, labelled(&slabs[z - 1]), &slabs[z].regions,
                                    work->scratch, work->err);
}

typedef struct {
    uint64_t cells, opening_below, opening_above;
} pocket;

/* Both have an item for each region. A pocket's sums are with the root of its regions. */
typedef struct {
    LP_ARRAY(uint32_t) parents;
    LP_ARRAY(pocket) sums;
} pocket_set;

static const lp_regions *regions_of(const lp_surface_slab *slab) {
    return (const lp_regions *)slab->regions.data;
}

static void join(pocket_set *set, uint32_t one, uint32_t other) {
    one = lp_root_of(set->parents.items, one);
    other = lp_root_of(set->parents.items, other);
    if (one == other)
        return;
    set->parents.items[other] = one;
    set->sums.items[one].cells += set->sums.items[other].cells;
    set->sums.items[one].opening_below += set->sums.items[other].opening_below;
    set->sums.items[one].opening_above += set->sums.items[other].opening_above;
}

/* Regions that are solid, or open to the side, are pockets of no cells. */
static lp_status add_slab(pocket_set *set, const lp_surface_grid *grid, lp_surface_slab *slab,
                          bool is_on_plate, lp_error *err) {
    const lp_regions *regions = regions_of(slab);
    slab->first_region = (uint32_t)LP_ARRAY_COUNT(&set->parents);
    for (uint32_t i = 0; i < regions->count; i++) {
        const lp_region *region = &regions->regions[i];
        bool is_pocket = !region->solid && !lp_region_at_side(region, grid->size[0], grid->size[1]);
        uint32_t number = slab->first_region + i;
        pocket sums = {.cells = is_pocket ? region->pixels : 0};
        LP_TRY(LP_ARRAY_PUSH(&set->parents, &number, err));
        LP_TRY(LP_ARRAY_PUSH(&set->sums, &sums, err));
    }
    for (uint32_t i = 0; i < regions->overlap_count; i++) {
        const lp_overlap *overlap = &lp_regions_overlaps(regions)[i];
        uint32_t upper = lp_root_of(set->parents.items, slab->first_region + overlap->upper);
        uint32_t lower = lp_root_of(set->parents.items, slab[-1].first_region + overlap->lower);
        pocket *sums = set->sums.items;
        if (sums[upper].cells && sums[lower].cells)
            join(set, lower, upper);
        else if (sums[upper].cells)
            sums[upper].opening_below += is_on_plate ? 0 : overlap->pixels;
        else
            sums[lower].opening_above += overlap->pixels;
    }
    return LP_OK;
}

static bool is_cavity(pocket sums) {
    uint64_t openings = sums.opening_below + sums.opening_above;
    if (!openings)
        return sums.cells >= LEAST_SEALED_CELLS;
    double lesser = (double)LP_MIN(sums.opening_below, sums.opening_above);
    return sums.cells >= LP_MAX(LEAST_CELLS, LEAST_DEPTH * openings) &&
           (double)sums.cells >= LEAST_LENGTH * lesser * sqrt(lesser);
}

static lp_status find(pocket_set *set, const lp_surface_grid *grid, lp_surface_slab *slabs,
                      lp_buffer *out, lp_error *err) {
    for (uint32_t z = 0; z < grid->size[2]; z++)
        LP_TRY(add_slab(set, grid, &slabs[z], z == 1 && !grid->window->first[2], err));
    bool *in_cavity;
    LP_TRY(LP_ARRAY_IN(out, LP_ARRAY_COUNT(&set->parents), &in_cavity, err));
    for (uint32_t i = 0; i < LP_ARRAY_COUNT(&set->parents); i++)
        in_cavity[i] = is_cavity(set->sums.items[lp_root_of(set->parents.items, i)]);
    return LP_OK;
}

lp_status lp_surface_find_cavities(const lp_surface_grid *grid, lp_surface_slab *slabs,
                                   lp_buffer *out, lp_error *err) {
    pocket_set set = {{lp_buffer_like(out)}, {lp_buffer_like(out)}};
    lp_status status = find(&set, grid, slabs, out, err);
    lp_buffer_release(&set.parents.buffer);
    lp_buffer_release(&set.sums.buffer);
    return status;
}
