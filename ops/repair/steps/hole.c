/* Holes whose sites lie at about one height share a band of levels (band.h), so the time grows with
 * the number of cavities plus the number of levels, and not with their product. For each site,
 * drill.c offers paths, best first, and each is cut out of a copy of the solid around it, to see
 * what it would cut off.
 *
 * Boring the paths takes most of the time. Where a band has fewer sites than there are threads, the
 * paths of each are first split into shares, and each share is bored until its best path is known.
 * The search itself then finds most borings done, and gives what it would have given alone. */
#include "ops/repair/steps/hole.h"

#include <math.h>
#include <stdlib.h>

#include "engine/base/maths.h"
#include "engine/base/sort.h"
#include "engine/context.h"
#include "ops/repair/steps/cylinder.h"
#include "ops/repair/steps/drill.h"

/* Runs of a floor or roof that paths start from; holes looked at closely. */
enum { MOST_STARTS = 32, MOST_HOLES = 48 };

/* The lines that are tried for one site; and the shares, each of which needs a probe of its own. */
enum { MOST_LINES = (MOST_STARTS + 1) * 3 * LP_DRILL_WAYS, MOST_SHARES = 8 };

/* Millimetres around a hole, in which it is first looked at for what it cuts off. */
static const double close_by = 0.5;

/* A hole at a place cannot move, so it may leave slivers of this many mm² on its rim. The tip of a
 * support is larger. */
static const double sliver_mm2 = 0.02;

/* The work on one site. */
typedef struct {
    lp_section *section;
    const lp_site *site;
    lp_drill drill;
    lp_strokes strokes;
    lp_buffer spans;
    lp_buffer whole[2], cut[2];    /* two levels, by parity: without the hole, and with it */
    lp_buffer labels[2], loose[2]; /* of one level: without the hole, and with it */
} venting;

/* ---- What a hole cuts off ---- */

/* Labels `mask`, and notes which of its regions have no solid in `next`, and how many. */
static lp_status find_loose(venting *at, int side, const lp_layer *mask, const lp_layer *next,
                            uint32_t *count) {
    const lp_labels *labels;
    LP_TRY(lp_section_label(at->section, mask, (lp_label_rule){.diagonal = true}, &at->labels[side],
                            &labels));
    LP_TRY(lp_buffer_resize(&at->loose[side], *count = labels->region_count, at->section->err));
    uint8_t *loose = *count ? memset(at->loose[side].data, 1, *count) : NULL;
    const double *pitch = at->drill.probe.band->pixel_mm;
    for (uint32_t i = 0; loose && at->drill.start == LP_FROM_PLACE && i < labels->region_count; i++)
        if (lp_labels_regions(labels)[i].pixels * pitch[0] * pitch[1] <= sliver_mm2) {
            loose[i] = 0;
            --*count;
        }
    for (lp_cursor run = lp_cursor_on(mask); loose && lp_cursor_next(&run);)
        if (run.grey && loose[labels->of_run[run.index]] && lp_mask_meets(next, &run)) {
            loose[labels->of_run[run.index]] = 0;
            --*count;
        }
    return LP_OK;
}

/* Whether the hole leaves a region of `level` with nothing in the `next` one, where it had. */
static lp_status find_new_end(venting *at, uint32_t level, uint32_t next, bool *found) {
    const lp_layer *whole = lp_layer_in(&at->whole[level % 2]);
    uint32_t before, after;
    LP_TRY(find_loose(at, 1, lp_layer_in(&at->cut[level % 2]), lp_layer_in(&at->cut[next % 2]),
                      &after));
    if (!after)
        return LP_OK;
    LP_TRY(find_loose(at, 0, whole, lp_layer_in(&at->whole[next % 2]), &before));
    *found |= after > before;
    const lp_labels *was = (const lp_labels *)at->labels[0].data;
    const lp_labels *now = (const lp_labels *)at->labels[1].data;
    for (uint32_t i = 0; i < now->region_count; i++) {
        const lp_region *region = &lp_labels_regions(now)[i];
        *found |= at->loose[1].data[i] &&
                  !at->loose[0].data[lp_labels_at(was, whole, region->first_x, region->top)];
    }
    return LP_OK;
}

/* Fills `whole` and `cut` with what one level has in `box`. */
static lp_status cut_level(venting *at, const lp_hole *hole, lp_bounds box, uint32_t level) {
    lp_error *err = at->section->err;
    LP_TRY(lp_band_crop(at->drill.probe.band, level, box, &at->whole[level % 2], err));
    at->strokes.buffer.size = 0;
    LP_TRY(lp_hole_stroke(at->section->draft, hole, level, 0, &at->strokes, err));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&at->strokes); i++) {
        at->strokes.items[i].y -= box.top;
        at->strokes.items[i].start -= box.left;
        at->strokes.items[i].end -= box.left;
    }
    return lp_strokes_paint(lp_layer_in(&at->whole[level % 2]), &at->strokes, 0, &at->spans,
                            &at->cut[level % 2], err);
}

/* A new region with nothing below is an island; with nothing above, the stump of a support. Only
 * the solid in `box` counts, which must hold the hole. */
static lp_status find_cuts(venting *at, const lp_hole *hole, lp_bounds box, bool *cuts) {
    const lp_bounds *window = &at->site->window;
    uint32_t first = LP_MAX(hole->first, window->first + 1) - 1;
    *cuts = false;
    for (uint32_t level = first; !*cuts && level <= LP_MIN(hole->last + 1, window->last); level++) {
        LP_TRY(cut_level(at, hole, box, level));
        if (level == first)
            continue;
        LP_TRY(find_new_end(at, level, level - 1, cuts));
        LP_TRY(find_new_end(at, level - 1, level, cuts));
    }
    return LP_OK;
}

/* Most holes are cleared by a look close by. What seems loose there may be held further away. */
static lp_status cuts_something_off(venting *at, const lp_hole *hole, bool *cuts) {
    const lp_draft *draft = at->section->draft;
    lp_bounds near = lp_hole_bounds(draft, hole, close_by), far = at->site->window;
    LP_TRY(find_cuts(at, hole, near, cuts));
    far.left = LP_MIN(far.left, near.left);
    far.top = LP_MIN(far.top, near.top);
    far.right = LP_MAX(far.right, near.right);
    far.bottom = LP_MAX(far.bottom, near.bottom);
    return *cuts ? find_cuts(at, hole, far, cuts) : LP_OK;
}

/* ---- One site ---- */

/* The box of a site's cavity, or its place, and all within `reach` of its level there. */
static lp_bounds bounds_around(const lp_draft *draft, const lp_site *site, lp_drill_reach reach) {
    const lp_hole *hole = &site->change->hole;
    const uint32_t pixel[] = {hole->x, hole->y, 1, 1};
    const uint32_t *box =
        hole->start == LP_FROM_PLACE ? pixel : draft->chosen[hole->index].finding.box;
    double low[3], high[3];
    lp_voxel_middle(draft, box[0], box[1], site->level, low);
    lp_voxel_middle(draft, box[0] + box[2], box[1] + box[3], site->level, high);
    for (int axis = 0; axis < 3; axis++) {
        low[axis] -= axis < 2 ? reach.sideways : reach.down;
        high[axis] += axis < 2 ? reach.sideways : reach.up;
    }
    return lp_bounds_between(draft, low, high);
}

/* Whether no open void is near enough for a path to end in. The cells deep in a foam are so for
 * many rounds, until those around them have been opened. */
static bool is_buried(const venting *at) {
    const lp_draft *draft = at->section->draft;
    bool is_roof = at->drill.start == LP_FROM_ROOF;
    double far = at->drill.settings->vent_length + close_by;
    lp_bounds box =
        bounds_around(draft, at->site, (lp_drill_reach){far, is_roof ? 0 : far, is_roof ? far : 0});
    bool meets_border = !box.left || !box.top || box.right == draft->stack->width ||
                        box.bottom == draft->stack->height || box.last == draft->levels.count - 1;
    return !meets_border && !lp_band_has_open(at->drill.probe.band, box);
}

/* From the place, or from both ends and the middle of runs all over the floor or the roof. */
static lp_status find_paths(venting *at) {
    const lp_site *site = at->site;
    const lp_hole *hole = &site->change->hole;
    double point[3];
    if (hole->start == LP_FROM_PLACE) {
        lp_voxel_middle(at->section->draft, hole->x, hole->y, hole->level, point);
        return lp_drill_through(&at->drill, point);
    }
    /* A buried cavity has no path, and a few starts are enough to tell why. */
    size_t count = LP_ARRAY_COUNT(&site->runs),
           taken = LP_MIN(count, is_buried(at) ? 2 : MOST_STARTS + 1);
    for (size_t i = 0; i < taken; i++) {
        const lp_stroke *run = site->runs.items + (i ? i * (count - 1) / (taken - 1) : 0);
        const uint32_t columns[] = {(run->start + run->end) / 2, run->start, run->end - 1};
        for (size_t j = 0; j < LP_MIN(LP_COUNT(columns), run->end - run->start); j++) {
            lp_voxel_middle(at->section->draft, columns[j], run->y, site->level, point);
            LP_TRY(lp_drill_from(&at->drill, point));
        }
    }
    return LP_OK;
}

static void shape_hole(const venting *at, const lp_hole_path *path, lp_hole *hole) {
    const lp_draft *draft = at->section->draft;
    hole->diameter = (float)at->drill.settings->vent_diameter;
    for (int axis = 0; axis < 3; axis++) {
        hole->from[axis] = (float)path->from[axis];
        hole->to[axis] = (float)path->to[axis];
    }
    lp_bounds box = lp_hole_bounds(draft, hole, 0);
    hole->first = box.first;
    hole->last = box.last;
    if (hole->start == LP_FROM_PLACE)
        return;
    lp_bounds mouth = lp_bounds_between(draft, path->start, path->start);
    hole->level = mouth.first;
    hole->x = mouth.left;
    hole->y = mouth.top;
}

static lp_status find_hole(venting *at, lp_change *change) {
    lp_drill *drill = &at->drill;
    LP_TRY(find_paths(at));
    lp_hole_path path;
    for (int i = 0, failed = change->attempts; i < MOST_HOLES && lp_drill_next(drill, &path); i++) {
        if (path.exists) {
            drill->obstacle = LP_IS_OPEN;
            break;
        }
        bool cuts;
        shape_hole(at, &path, &change->hole);
        LP_TRY(cuts_something_off(at, &change->hole, &cuts));
        if (!cuts && failed-- == 0) {
            change->obstacle = LP_NO_OBSTACLE;
            return LP_OK;
        }
        drill->obstacle = LP_MAX(drill->obstacle, cuts ? LP_CUTS_SUPPORT : LP_STAYS_SEALED);
        lp_drill_avoid(drill, &path);
    }
    bool only_inward = drill->leads_inward && drill->obstacle == LP_NO_THIN_WALL;
    change->obstacle = only_inward ? LP_LEADS_INWARD : drill->obstacle;
    return lp_work_go_on(at->section->work);
}

static bool is_small_trap(const lp_draft *draft, const lp_change *change, double diameter) {
    const double *pitch = draft->stack->pixel_mm;
    const lp_bounds box = change->cause;
    return change->kind == LP_KIND_TRAP &&
           fmin((box.right - box.left) * pitch[0], (box.bottom - box.top) * pitch[1]) < diameter;
}

/* The sites of one band. */
typedef struct {
    lp_proposal proposal; /* first, so that a visit finds the rest */
    const lp_repair_settings *settings;
    const lp_site *sites;
    lp_band band;
    uint32_t share_count;        /* above 1 only while the shares are bored */
    LP_ARRAY(lp_boring) borings; /* MOST_LINES for each site, or none */
} searching;

static lp_status bore_share(venting *at) {
    if (!at->drill.borings)
        return LP_OK;
    LP_TRY(find_paths(at));
    lp_drill_next(&at->drill, &(lp_hole_path){0});
    return LP_OK;
}

static lp_status search_site(const lp_proposal *proposal, lp_section *section, uint32_t index,
                             lp_buffer *unused) {
    const searching *all = (const searching *)proposal;
    const size_t number = index / all->share_count;
    const lp_site *site = &all->sites[number];
    const lp_hole *hole = &site->change->hole;
    venting at = {
        section, site,
        .drill = {section->work, all->settings, .start = hole->start,
                  .is_small_trap =
                      is_small_trap(section->draft, site->change, all->settings->vent_diameter),
                  .obstacle = hole->start == LP_FROM_PLACE ? LP_NO_WALL : LP_NO_THIN_WALL}};
    lp_drill_spread_rays(&at.drill);
    at.drill.share = index % all->share_count;
    at.drill.share_count = all->share_count;
    if (all->borings.buffer.size && hole->start != LP_FROM_PLACE)
        at.drill.borings = all->borings.items + number * MOST_LINES;
    if (hole->is_second) {
        const lp_finding *cavity = &section->draft->chosen[hole->index].finding;
        const double *pitch = all->band.pixel_mm;
        at.drill.other = &proposal->changes.items[hole->index].hole;
        at.drill.cavity_mm = lp_hypot(
            lp_hypot(cavity->box[2] * pitch[0], cavity->box[3] * pitch[1]), cavity->depth_mm);
    }
    lp_buffer *buffers[] = {&at.drill.paths.buffer, &at.strokes.buffer, &at.spans,   &at.whole[0],
                            &at.whole[1],           &at.cut[0],         &at.cut[1],  &at.labels[0],
                            &at.labels[1],          &at.loose[0],       &at.loose[1]};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        *buffers[i] = lp_buffer_like(unused);
    lp_status status =
        lp_probe_init(&at.drill.probe, &all->band, site->window, unused, section->err);
    if (status == LP_OK)
        status = all->share_count > 1 ? bore_share(&at) : find_hole(&at, site->change);
    lp_probe_release(&at.drill.probe);
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    return status;
}

/* ---- All the sites ---- */

static lp_site site_of(const lp_proposal *proposal, const lp_repair_settings *settings,
                       lp_change *change) {
    const lp_draft *draft = proposal->draft;
    const lp_hole *hole = &change->hole;
    lp_site site = {change, .level = hole->level, .runs = {lp_buffer_like(&proposal->spans)}};
    if (hole->start != LP_FROM_PLACE) {
        const lp_finding *cavity = &draft->chosen[hole->index].finding;
        site.level =
            draft->levels
                .of_layer[hole->start == LP_FROM_ROOF ? cavity->last_layer : cavity->first_layer];
    }
    site.window = bounds_around(draft, &site, lp_drill_reach_of(settings, hole->start));
    site.window.first -= site.window.first > 0;
    site.window.last = LP_MIN(site.window.last + 1, draft->levels.count - 1);
    return site;
}

static int lowest_first(const void *one, const void *other) {
    const lp_site *a = one, *b = other;
    uint64_t here = lp_voxel_key(a->level, a->window.top, a->window.left);
    uint64_t there = lp_voxel_key(b->level, b->window.top, b->window.left);
    return (here > there) - (here < there);
}

static lp_status bore_shares(searching *all, size_t count, uint32_t shares) {
    LP_TRY(LP_ARRAY_RESIZE(&all->borings, count * MOST_LINES, all->proposal.work->err));
    memset(all->borings.items, 0, all->borings.buffer.size);
    all->share_count = shares;
    lp_status status = lp_visit_each(&all->proposal, search_site, (uint32_t)count * shares, NULL);
    all->share_count = 1;
    return status;
}

/* Shares only save time, so the search does without them where they do not fit the memory limit. */
static lp_status search_sites(searching *all, size_t count) {
    const size_t shares = LP_MIN(all->proposal.work->ctx->params.threads / count, MOST_SHARES);
    if (shares > 1) {
        lp_status status = bore_shares(all, count, (uint32_t)shares);
        if (status == LP_OK)
            status = lp_visit_each(&all->proposal, search_site, (uint32_t)count, NULL);
        lp_buffer_release(&all->borings.buffer);
        if (status != LP_ERR_MEMORY)
            return status;
    }
    return lp_visit_each(&all->proposal, search_site, (uint32_t)count, NULL);
}

static lp_status search_band(const lp_proposal *proposal, const lp_repair_settings *settings,
                             lp_site *sites, size_t count) {
    searching all = {*proposal, settings, sites, .share_count = 1,
                     .borings = {lp_buffer_like(&proposal->spans)}};
    lp_status status = lp_band_read(&all.band, proposal, sites, count);
    if (status == LP_OK)
        status = search_sites(&all, count);
    lp_band_release(&all.band);
    for (size_t i = 0; i < count; i++)
        lp_buffer_release(&sites[i].runs.buffer);
    return status;
}

/* A band is at most twice as tall as a window, so memory does not grow with the stack, and a level
 * is in few bands. If one does not fit the memory limit, the bands get fewer sites. */
static lp_status search_bands(const lp_proposal *proposal, const lp_repair_settings *settings,
                              lp_site *sites, size_t count) {
    for (size_t most = count; count;) {
        uint32_t highest = sites->level + (sites->window.last - sites->window.first);
        size_t taken = 1;
        while (taken < LP_MIN(count, most) && sites[taken].level <= highest)
            taken++;
        lp_status status = search_band(proposal, settings, sites, taken);
        if (status == LP_ERR_MEMORY && taken > 1) {
            most = taken / 2;
            continue;
        }
        LP_TRY(status);
        sites += taken;
        count -= taken;
    }
    return LP_OK;
}

lp_status lp_find_holes(const lp_proposal *proposal, const lp_repair_settings *settings,
                        const lp_change_list *changes) {
    size_t count = LP_ARRAY_COUNT(changes);
    LP_ARRAY(lp_site) sites = {lp_buffer_like(&proposal->spans)};
    if (!count)
        return LP_OK;
    LP_TRY(LP_ARRAY_RESIZE(&sites, count, proposal->work->err));
    for (size_t i = 0; i < count; i++)
        sites.items[i] = site_of(proposal, settings, changes->items[i].change);
    lp_sort(sites.items, count, sizeof *sites.items, lowest_first);
    lp_status status = search_bands(proposal, settings, sites.items, count);
    lp_buffer_release(&sites.buffer);
    return status;
}
