#include "tests/check/support/reference.h"

#include <stdlib.h>

/* The physical layers, and sets of their voxels as one byte or one label each. */
typedef struct {
    const reference_setup *setup;
    int width, height, depth, area, size;
    int first[REFERENCE_MOST_LAYERS], last[REFERENCE_MOST_LAYERS], top_um[REFERENCE_MOST_LAYERS];
    uint8_t *solid, *open, *lit;
    int *bonded[REFERENCE_MOST_LAYERS], *voids[REFERENCE_MOST_LAYERS]; /* up to each level */
    int *wide[REFERENCE_MOST_LAYERS];
    int *flat, *flat_voids; /* solid and void, level by level */
    reference_result result;
    void **owned;
    size_t owned_count;
} scene;

static void *take(scene *all, size_t item_size) {
    void **owned = realloc((void *)all->owned, sizeof *owned * (all->owned_count + 1));
    cr_assert_not_null(owned);
    all->owned = owned;
    return owned[all->owned_count++] = calloc((size_t)all->size, item_size);
}

void reference_line(json_t *lines, const lp_finding *finding, uint32_t variety) {
    bool estimated = finding->kind == LP_KIND_CHOKED;
    bool has_pixels = finding->kind == LP_KIND_ISLAND || finding->kind == LP_KIND_WEAK;
    const uint32_t *box = finding->box;
    char line[160];
    snprintf(line, sizeof line, "%s layers %u-%u voxels %llu box %u,%u,%u,%u pixels %u variety %u",
             lp_kind_name(finding->kind), finding->first_layer, finding->last_layer,
             estimated ? 0 : (unsigned long long)finding->voxels, box[0], box[1], box[2], box[3],
             has_pixels ? finding->pixels : 0, variety);
    json_int_t count = json_integer_value(json_object_get(lines, line));
    json_object_set_new(lines, line, json_integer(count + 1));
}

/* ---- Labelling ---- */

typedef enum { FACES, CORNERS_IN_A_LEVEL, ONE_LEVEL, SIDES } bonds;

static void flood(const scene *all, const uint8_t *set, int top, bonds how, int *labels,
                  int *queue) {
    int label = labels[queue[0]];
    for (int done = 0, count = 1; done < count; done++) {
        int at = queue[done];
        for (int near = 0; near < 27; near++) {
            int dx = near % 3 - 1, dy = near / 3 % 3 - 1, dz = near / 9 - 1;
            int x = at % all->width + dx, y = at % all->area / all->width + dy;
            int z = at / all->area + dz, to = z * all->area + y * all->width + x;
            bool bonded = dz ? !dx && !dy && how != ONE_LEVEL && how != SIDES
                             : (how != FACES && how != SIDES) || !dx || !dy;
            if (bonded && x >= 0 && x < all->width && y >= 0 && y < all->height && z >= 0 &&
                z <= top && set[to] && !labels[to])
                labels[queue[count++] = to] = label;
        }
    }
}

/* A part's label is the index of its first voxel, plus 1. */
static int *label(scene *all, const uint8_t *set, int top, bonds how) {
    int *labels = take(all, sizeof(int)), *queue = take(all, sizeof(int));
    for (int at = 0; at < (top + 1) * all->area; at++)
        if (set[at] && !labels[at]) {
            labels[queue[0] = at] = at + 1;
            flood(all, set, top, how, labels, queue);
        }
    return labels;
}

typedef struct {
    int voxels, left, top, right, bottom, low, high;
    bool at_side;
} extent;

static extent measure(const scene *all, const int *labels, int label) {
    extent part = {.left = all->width, .top = all->height, .low = (label - 1) / all->area};
    for (int at = label - 1; at < all->size; at++) {
        if (labels[at] != label)
            continue;
        int x = at % all->width, y = at % all->area / all->width;
        part = (extent){part.voxels + 1,
                        LP_MIN(part.left, x),
                        LP_MIN(part.top, y),
                        LP_MAX(part.right, x + 1),
                        LP_MAX(part.bottom, y + 1),
                        part.low,
                        at / all->area,
                        false};
    }
    part.at_side =
        !part.left || !part.top || part.right == all->width || part.bottom == all->height;
    return part;
}

static void paint(scene *all, lp_kind kind, const int *labels, int label) {
    for (int at = 0; at < all->size; at++)
        for (int layer = all->first[at / all->area];
             labels[at] == label && layer <= all->last[at / all->area]; layer++)
            test_pixel(&all->result.masks[kind], 0, 0, layer)[at % all->area] = 255;
}

static void report(scene *all, lp_kind kind, extent part, int pixels, int variety) {
    lp_finding finding = {
        .kind = kind,
        .first_layer = all->first[part.low],
        .last_layer = all->last[part.high],
        .voxels = part.voxels,
        .box = {part.left, part.top, part.right - part.left, part.bottom - part.top},
        .pixels = pixels};
    reference_line(all->result.lines, &finding, variety);
}

static void report_part(scene *all, lp_kind kind, const int *labels, int label, int variety) {
    extent part = measure(all, labels, label);
    report(all, kind, part, part.voxels, variety);
    paint(all, kind, labels, label);
}

/* All of a set, as one part. */
static void report_set(scene *all, lp_kind kind, const uint8_t *set, int low, int high) {
    int *labels = take(all, sizeof(int)), first = 0;
    for (int at = low * all->area; at < (high + 1) * all->area; at++)
        if (set[at])
            labels[at] = first = first ? first : at + 1;
    extent part = first ? measure(all, labels, first) : (extent){0};
    part.low = low;
    part.high = high;
    report(all, kind, part, 0, 0);
    if (first)
        paint(all, kind, labels, first);
}

/* ---- Islands and weak regions ---- */

static bool on_plate(const scene *all, int at, int top) {
    return all->bonded[top][at] <= all->area;
}

static int contact_of(const scene *all, int region) {
    int contact = 0;
    for (int at = region - 1; at < all->size; at++)
        contact += all->flat[at] == region && all->solid[at - all->area];
    return contact;
}

static void report_island(scene *all, int at) {
    int top = at / all->area;
    while (top + 1 < all->depth && !on_plate(all, at, top + 1))
        top++;
    extent island = measure(all, all->flat, at + 1);
    extent body = measure(all, all->bonded[top], all->bonded[top][at]);
    int pixels = island.voxels;
    island.high = body.high;
    island.voxels = body.voxels;
    report(all, LP_KIND_ISLAND, island, pixels, top + 1 < all->depth ? all->first[top + 1] : 0);
    paint(all, LP_KIND_ISLAND, all->bonded[top], all->bonded[top][at]);
}

/* The largest region that `steps` steps down lead to. */
static int largest_below(const scene *all, int region, int steps) {
    if (!steps)
        return measure(all, all->flat, region).voxels;
    int largest = 0, level = (region - 1) / all->area;
    for (int at = region - 1, seen = 0; level && at < (level + 1) * all->area; at++) {
        int lower = all->flat[at - all->area];
        if (all->flat[at] != region || !lower || lower == seen)
            continue;
        int size = largest_below(all, seen = lower, steps - 1);
        largest = LP_MAX(largest, size);
    }
    return largest;
}

static void find_islands_and_weak(scene *all) {
    const reference_setup *setup = all->setup;
    for (int at = all->area; at < all->size; at++) {
        if (all->flat[at] != at + 1)
            continue;
        int contact = contact_of(all, at + 1), pixels = measure(all, all->flat, at + 1).voxels;
        if (!contact)
            report_island(all, at);
        else if (pixels >= setup->weak_pixels && 100 * contact < setup->weak_percent * pixels)
            report_part(all, LP_KIND_WEAK, all->flat, at + 1, false);
        else if (contact < setup->neck_pixels && 100 * contact < setup->neck_percent * pixels &&
                 100 * contact < setup->neck_percent * largest_below(all, at + 1, 2))
            report_part(all, LP_KIND_WEAK, all->flat, at + 1, true);
    }
}

/* Whether the box around `at` lies in solid. If `covered` is given, the box is drawn there. */
static bool try_hair_box(const scene *all, int at, uint8_t *covered) {
    const int *half = all->setup->half_hair;
    int x = at % all->width, y = at % all->area / all->width;
    if (x < half[0] || x + half[0] >= all->width || y < half[1] || y + half[1] >= all->height)
        return false;
    for (int dy = -half[1]; dy <= half[1]; dy++)
        for (int dx = -half[0]; dx <= half[0]; dx++) {
            if (!all->solid[at + dy * all->width + dx])
                return false;
            if (covered)
                covered[at + dy * all->width + dx] = 1;
        }
    return true;
}

static bool is_hanging(const scene *all, const int *cores, int core) {
    const reference_setup *setup = all->setup;
    for (int at = core - 1; at < all->size; at++)
        if (cores[at] == core && all->solid[at - all->area])
            return false;
    extent part = measure(all, cores, core);
    int region = all->flat[core - 1], contact = contact_of(all, region);
    return part.right - part.left > 2 * setup->half_hair[0] &&
           part.bottom - part.top > 2 * setup->half_hair[1] && contact &&
           100 * contact >= setup->weak_percent * measure(all, all->flat, region).voxels;
}

static void find_hanging_blocks(scene *all) {
    uint8_t *fits = take(all, 1), *hangs = take(all, 1), *covered = take(all, 1);
    for (int at = all->area; at < all->size; at++)
        fits[at] = try_hair_box(all, at, NULL);
    const int *cores = label(all, fits, all->depth - 1, SIDES);
    for (int at = all->area; at < all->size; at++) {
        hangs[at] = cores[at] == at + 1 && is_hanging(all, cores, at + 1);
        if (cores[at] && hangs[cores[at] - 1])
            try_hair_box(all, at, covered);
    }
    const int *blocks = label(all, covered, all->depth - 1, ONE_LEVEL);
    for (int at = 0; at < all->size; at++)
        if (blocks[at] == at + 1 && measure(all, blocks, at + 1).voxels >= all->setup->weak_pixels)
            report_part(all, LP_KIND_WEAK, blocks, at + 1, 2);
}

/* ---- Cavities ---- */

static bool is_trap(const scene *all, const int *finished, int at) {
    extent part = measure(all, finished, finished[at]);
    return !part.at_side && part.low > 0 && part.high < all->depth - 1;
}

/* Whether the part that starts at `at` is a cup, and `top` its last level. */
static bool ends_as_cup(const scene *all, int *const *voids, int at, int top, bool *closed) {
    if (voids[top][at] != at + 1)
        return false;
    extent part = measure(all, voids[top], at + 1);
    *closed = false;
    if (part.at_side || part.high != top || top + 1 == all->depth)
        return !part.at_side && part.high == top;
    extent next = measure(all, voids[top + 1], voids[top + 1][at]);
    *closed = next.high == top;
    return next.at_side || *closed;
}

static void find_traps_and_cups(scene *all) {
    const int *finished = all->voids[all->depth - 1];
    bool closed;
    for (int at = 0; at < all->size; at++) {
        if (finished[at] == at + 1 && is_trap(all, finished, at))
            report_part(all, LP_KIND_TRAP, finished, at + 1, 0);
        for (int top = at / all->area; top < all->depth; top++)
            if (ends_as_cup(all, all->voids, at, top, &closed))
                report_part(all, LP_KIND_CUP, all->voids[top], at + 1, closed);
    }
}

static int twice_middle(const scene *all, int level) {
    return all->top_um[level] + (level ? all->top_um[level - 1] : 0);
}

static uint8_t *grow_by_box(scene *all, const uint8_t *set) {
    const int *half = all->setup->half_box;
    uint8_t *grown = take(all, 1);
    for (int at = 0; at < all->size; at++) {
        int x = at % all->width, y = at % all->area / all->width, z = at / all->area;
        for (int w = 0; set[at] && w < all->depth; w++) {
            if (abs(twice_middle(all, w) - twice_middle(all, z)) > 2 * all->setup->half_box_um)
                continue;
            for (int v = LP_MAX(y - half[1], 0); v <= LP_MIN(y + half[1], all->height - 1); v++)
                for (int u = LP_MAX(x - half[0], 0); u <= LP_MIN(x + half[0], all->width - 1); u++)
                    grown[w * all->area + v * all->width + u] = 1;
        }
    }
    return grown;
}

/* Whether the plain void around a wide cup vented long before it did; at its floor, if it
 * was never sealed. */
static bool outlasts(const scene *all, const int *wide, int label, int top) {
    for (int at = all->size - 1; at >= 0; at--) {
        int level = at / all->area;
        if (wide[at] == label && !measure(all, all->voids[level], all->voids[level][at]).at_side)
            return all->top_um[top] - all->top_um[level] > all->setup->outlast_um;
    }
    int floor = 0;
    while (twice_middle(all, (label - 1) / all->area) - twice_middle(all, floor) >
           2 * all->setup->half_box_um)
        floor++;
    return all->top_um[top] - (floor ? all->top_um[floor - 1] : 0) > all->setup->outlast_um;
}

/* Whether some level, by itself, shuts in a region of the wide void closely. */
static bool is_walled(scene *all, const uint8_t *middles) {
    const int *regions = label(all, middles, all->depth - 1, SIDES);
    int across = 3 * all->setup->half_box[0], down = 3 * all->setup->half_box[1];
    for (int at = 0; at < all->size; at++) {
        if (regions[at] != at + 1)
            continue;
        extent wide = measure(all, regions, at + 1);
        extent plain = measure(all, all->flat_voids, all->flat_voids[at]);
        if (!plain.at_side && LP_MAX(wide.left - plain.left, plain.right - wide.right) <= across &&
            LP_MAX(wide.top - plain.top, plain.bottom - wide.bottom) <= down)
            return true;
    }
    return false;
}

static void report_choked(scene *all, const int *wide, int label, bool closed) {
    uint8_t *middles = take(all, 1);
    for (int at = 0; at < all->size; at++)
        middles[at] = wide[at] == label;
    if (all->setup->needs_walls && !is_walled(all, middles))
        return;
    const uint8_t *cavity = grow_by_box(all, middles);
    int *labels = take(all, sizeof(int)), first = 0;
    for (int at = 0; at < all->size; at++)
        if (cavity[at])
            labels[at] = first = first ? first : at + 1;
    report_part(all, LP_KIND_CHOKED, labels, first, closed);
}

static void find_choked(scene *all) {
    uint8_t *fits = grow_by_box(all, all->solid);
    for (int at = 0; at < all->size; at++)
        fits[at] = !fits[at];
    int **wide = all->wide, last = all->depth - 1;
    for (int top = 0; top <= last; top++)
        wide[top] = label(all, fits, top, FACES);
    bool closed;
    for (int at = 0; at < all->size; at++)
        for (int top = at / all->area; top <= last; top++)
            if (ends_as_cup(all, wide, at, top, &closed) &&
                (is_trap(all, wide[last], at) ? !is_trap(all, all->voids[last], at)
                                              : outlasts(all, wide[top], at + 1, top)))
                report_choked(all, wide[top], at + 1, closed);
}

/* ---- Overhangs ---- */

static bool is_far(const scene *all, int at) {
    int x = at % all->width, y = at % all->area / all->width, z = at / all->area, lower = 0;
    int target = all->top_um[z] - all->setup->drop_um, reach = all->setup->reach;
    for (int w = 1; w < z; w++)
        if (abs(all->top_um[w] - target) < abs(all->top_um[lower] - target))
            lower = w;
    for (int v = LP_MAX(y - reach, 0); v <= LP_MIN(y + reach, all->height - 1); v++)
        for (int u = LP_MAX(x - reach, 0); u <= LP_MIN(x + reach, all->width - 1); u++)
            if ((u - x) * (u - x) + (v - y) * (v - y) <= reach * reach &&
                all->solid[lower * all->area + v * all->width + u])
                return false;
    return true;
}

static bool are_near(extent a, extent b, int gap) {
    return LP_MAX(a.left - b.right, b.left - a.right) <= gap &&
           LP_MAX(a.top - b.bottom, b.top - a.bottom) <= gap;
}

static void relabel(const scene *all, int *labels, int from, int to) {
    for (int at = 0; at < all->size; at++)
        if (labels[at] == from)
            labels[at] = to;
}

static void find_overhangs(scene *all) {
    uint8_t *far = take(all, 1);
    for (int at = 0; at < all->size; at++)
        far[at] = all->solid[at] && on_plate(all, at, at / all->area) && is_far(all, at);
    const int *patches = label(all, far, all->depth - 1, ONE_LEVEL);
    for (int at = 0; at < all->size; at++)
        if (far[at])
            far[at] = patches[at] == at + 1
                          ? measure(all, patches, at + 1).voxels >= all->setup->overhang_pixels
                          : far[patches[at] - 1];
    int *linked = label(all, far, all->depth - 1, CORNERS_IN_A_LEVEL);
    for (int a = 0; a < all->size; a++)
        for (int b = a + 1; far[a] && patches[a] == a + 1 && b / all->area == a / all->area; b++)
            if (far[b] && patches[b] == b + 1 && all->flat[a] == all->flat[b] &&
                are_near(measure(all, patches, a + 1), measure(all, patches, b + 1),
                         4 * all->setup->reach))
                relabel(all, linked, LP_MAX(linked[a], linked[b]), LP_MIN(linked[a], linked[b]));
    for (int at = 0; at < all->size; at++)
        if (linked[at] == at + 1)
            report_part(all, LP_KIND_OVERHANG, linked, at + 1, 0);
}

/* ---- Edge, empty and height ---- */

static void report_streaks(scene *all, lp_kind kind, const uint8_t *set, const bool *holds) {
    for (int level = 0, low = 0; level < all->depth; level++)
        if (!holds[level])
            low = level + 1;
        else if (level + 1 == all->depth || !holds[level + 1])
            report_set(all, kind, set, low, level);
}

static void find_streaks(scene *all) {
    bool edge[REFERENCE_MOST_LAYERS] = {0}, empty[REFERENCE_MOST_LAYERS] = {0};
    bool tall[REFERENCE_MOST_LAYERS] = {0};
    uint8_t *within = take(all, 1);
    for (int at = 0, margin = all->setup->margin; at < all->size; at++) {
        int x = at % all->width, y = at % all->area / all->width, z = at / all->area;
        within[at] = all->solid[at] && (LP_MIN(x, all->width - 1 - x) < margin ||
                                        LP_MIN(y, all->height - 1 - y) < margin);
        edge[z] |= within[at];
        empty[z] = (empty[z] || at % all->area == 0) && !all->lit[at];
        tall[z] = all->top_um[z] > all->setup->machine_um;
    }
    report_streaks(all, LP_KIND_EDGE, within, edge);
    report_streaks(all, LP_KIND_EMPTY, all->lit, empty);
    report_streaks(all, LP_KIND_HEIGHT, all->solid, tall);
}

static void merge_exposures(scene *all) {
    const reference_setup *setup = all->setup;
    for (int layer = 0; layer < (int)setup->stack->layers; layer++) {
        if (!layer || setup->z_um[layer] != setup->z_um[layer - 1])
            all->first[all->depth++] = layer;
        all->last[all->depth - 1] = layer;
        all->top_um[all->depth - 1] = setup->z_um[layer];
    }
    all->size = all->area * all->depth;
    all->solid = take(all, 1);
    all->open = take(all, 1);
    all->lit = take(all, 1);
    for (int at = 0; at < all->size; at++) {
        int grey = 0;
        for (int layer = all->first[at / all->area]; layer <= all->last[at / all->area]; layer++)
            grey = LP_MAX(grey, test_pixel(setup->stack, 0, 0, layer)[at % all->area]);
        all->solid[at] = grey >= setup->solid;
        all->open[at] = grey < setup->solid;
        all->lit[at] = grey > 0;
    }
}

reference_result reference_find(const reference_setup *setup) {
    const test_stack *stack = setup->stack;
    scene all = {.setup = setup, .width = (int)stack->width, .height = (int)stack->height};
    all.area = all.width * all.height;
    all.result.lines = json_object();
    for (int kind = 0; kind <= LP_KIND_HEIGHT; kind++)
        all.result.masks[kind] = test_stack_new(stack->width, stack->height, stack->layers);
    merge_exposures(&all);
    all.flat = label(&all, all.solid, all.depth - 1, ONE_LEVEL);
    all.flat_voids = label(&all, all.open, all.depth - 1, SIDES);
    for (int top = 0; top < all.depth; top++) {
        all.bonded[top] = label(&all, all.solid, top, CORNERS_IN_A_LEVEL);
        all.voids[top] = label(&all, all.open, top, FACES);
    }
    find_islands_and_weak(&all);
    find_hanging_blocks(&all);
    find_traps_and_cups(&all);
    find_choked(&all);
    find_overhangs(&all);
    find_streaks(&all);
    for (size_t i = 0; i < all.owned_count; i++)
        free(all.owned[i]);
    free((void *)all.owned);
    return all.result;
}
