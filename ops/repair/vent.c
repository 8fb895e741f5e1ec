/* Venting: for each cavity, the shortest hole from its floor that leads outside and cuts nothing
 * off. drill.c finds the paths. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/repair/drill.h"

/* Runs of the floor that paths start from; holes looked at closely; holes tried on the draft. */
enum { MOST_STARTS = 32, MOST_HOLES = 48, MOST_ATTEMPTS = 4 };

/* Cavities that are left, for which other settings are tried. */
enum { MOST_ADVISED = 4 };

bool lp_wants_vent(const lp_repair_settings *settings, const lp_found *found) {
    const lp_finding *cavity = &found->finding;
    bool is_cavity = cavity->kind == LP_KIND_TRAP || (cavity->kind == LP_KIND_CUP && !cavity->trap);
    return settings->vent_diameter > 0 && is_cavity && lp_mends(settings, cavity->kind) &&
           found->has_black && (int32_t)cavity->severity >= settings->vent_severity &&
           lp_reaches(cavity->volume_mm3, settings->vent_volume) &&
           lp_reaches(cavity->depth_mm, settings->vent_depth);
}

void lp_vent_retry(lp_change *change, lp_obstacle obstacle) {
    change->obstacle = ++change->attempts < MOST_ATTEMPTS ? LP_NO_OBSTACLE : obstacle;
}

static lp_status propose(lp_proposal *proposal) {
    const lp_mender *mender = proposal->mender;
    if (!(mender->settings->vent_diameter > 0))
        return LP_OK;
    LP_TRY(lp_propose_chosen(proposal));
    for (uint32_t i = 0; i < mender->now.chosen_count; i++)
        if (lp_wants_vent(mender->settings, &mender->now.chosen[i]))
            lp_change_of(proposal, i + 1)->action = LP_VENT;
    return LP_OK;
}

/* The work on one cavity. */
typedef struct {
    const lp_repair_settings *settings;
    lp_section *section;
    uint32_t index, floor; /* of the change; the level */
    lp_block block;
    lp_drill drill;
    lp_buffer floor_runs, strokes; /* lp_stroke */
    lp_buffer spans, cut[2];       /* a level of the block with the hole in it, and the one below */
    lp_buffer labels[2], loose[2]; /* without the hole, and with it */
} venting;

/* ---- The surroundings ---- */

static uint32_t pixel_at(double mm, double pitch, uint32_t count) {
    return (uint32_t)LP_CLAMP(floor(mm / pitch), 0, count - 1);
}

/* The pixels and levels from one corner to the other, as far as the stack goes. */
static lp_scope scope_between(const lp_draft *draft, const double low[3], const double high[3]) {
    const lp_stack *stack = &draft->reader.stack;
    return (lp_scope){lp_level_at(&draft->levels, low[2]),
                      lp_level_at(&draft->levels, high[2]),
                      pixel_at(low[0], stack->pixel_mm[0], stack->width),
                      pixel_at(low[1], stack->pixel_mm[1], stack->height),
                      pixel_at(high[0], stack->pixel_mm[0], stack->width) + 1,
                      pixel_at(high[1], stack->pixel_mm[1], stack->height) + 1};
}

static void middle_of(const venting *at, uint32_t x, uint32_t y, uint32_t level, double point[3]) {
    point[0] = (x + 0.5) * at->block.pixel_mm[0];
    point[1] = (y + 0.5) * at->block.pixel_mm[1];
    point[2] = lp_level_middle(at->block.levels, level);
}

/* Fills `floor_runs`, and sets the block's window around them. */
static lp_status find_floor(venting *at) {
    LP_TRY(lp_section_mark(at->section, at->floor));
    lp_labelled solid = lp_section_labelled(at->section);
    uint32_t box[4] = {UINT32_MAX, UINT32_MAX, 0, 0};
    for (lp_cursor run = lp_cursor_on(solid.mask); lp_cursor_next(&run);) {
        if (lp_section_marks(at->section)[solid.labels->of_run[run.index]] != at->index + 1)
            continue;
        lp_stroke stroke = {.y = run.y, .start = run.start, .end = run.end};
        LP_TRY(lp_buffer_append(&at->floor_runs, &stroke, sizeof stroke, at->section->err));
        box[0] = LP_MIN(box[0], run.start);
        box[1] = LP_MIN(box[1], run.y);
        box[2] = LP_MAX(box[2], run.end);
        box[3] = run.y;
    }
    double low[3], high[3], reach = lp_drill_reach(at->settings);
    middle_of(at, box[0], box[1], at->floor, low);
    middle_of(at, box[2], box[3], at->floor, high);
    for (int axis = 0; axis < 3; axis++) {
        low[axis] -= reach;
        high[axis] += axis < 2 ? reach : lp_drill_headroom(at->settings);
    }
    lp_scope *window = &at->block.window;
    *window = scope_between(at->section->look->draft, low, high);
    window->last = LP_MIN(window->last + 1, at->block.levels->count - 1);
    return LP_OK;
}

/* Puts in `out` the mask, made black outside the window. */
static lp_status crop(const lp_layer *mask, lp_scope window, lp_buffer *out, lp_error *err) {
    LP_TRY(lp_layer_start(out, mask->width, mask->height, mask->height, err));
    for (uint32_t y = 0; y < mask->height; y++) {
        lp_row row;
        LP_TRY(lp_layer_open_row(out, &row, err));
        uint32_t x = y >= window.top && y < window.bottom ? window.left : mask->width;
        if (x)
            lp_row_put(&row, x, 0);
        for (const lp_run *run = x < window.right ? lp_layer_find(mask, x, y) : NULL;
             x < window.right; run++)
            lp_row_put(&row, x = LP_MIN(lp_run_end(*run), window.right), lp_run_grey(*run));
        if (x < mask->width)
            lp_row_put(&row, mask->width, 0);
        lp_layer_close_row(out, y, &row);
    }
    return LP_OK;
}

/* Each mask is copied, to hold no more room than it needs. */
static lp_status read_block(venting *at) {
    lp_block *block = &at->block;
    lp_section *section = at->section;
    block->masks = calloc(block->window.last - block->window.first + 1, sizeof *block->masks);
    if (!block->masks)
        return lp_fail_memory(section->err);
    for (uint32_t level = block->window.first; level <= block->window.last; level++) {
        LP_TRY(lp_work_go_on(section->work));
        lp_buffer *mask = &block->masks[level - block->window.first];
        *mask = lp_buffer_like(&at->spans);
        LP_TRY(lp_section_solid(section, level));
        LP_TRY(crop(lp_layer_in(&section->mask), block->window, &at->cut[0], section->err));
        LP_TRY(lp_buffer_append(mask, at->cut[0].data, at->cut[0].size, section->err));
    }
    return LP_OK;
}

/* From both ends and the middle of runs all over the floor. */
static lp_status find_paths(venting *at) {
    size_t count = at->floor_runs.size / sizeof(lp_stroke), taken = LP_MIN(count, MOST_STARTS + 1);
    for (size_t i = 0; i < taken; i++) {
        const lp_stroke *run =
            (const lp_stroke *)at->floor_runs.data + (i ? i * (count - 1) / (taken - 1) : 0);
        const uint32_t columns[] = {(run->start + run->end) / 2, run->start, run->end - 1};
        for (size_t j = 0; j < LP_MIN(LP_COUNT(columns), run->end - run->start); j++) {
            double point[3];
            middle_of(at, columns[j], run->y, at->floor, point);
            LP_TRY(lp_drill_from(&at->drill, point));
        }
    }
    return LP_OK;
}

/* ---- One hole ---- */

static lp_scope scope_of(const venting *at, const lp_path *path) {
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        double width = sqrt(fmax(1 - path->way[axis] * path->way[axis], 0));
        double out = width * at->settings->vent_diameter / 2;
        low[axis] = fmin(path->from[axis], path->to[axis]) - out;
        high[axis] = fmax(path->from[axis], path->to[axis]) + out;
    }
    return scope_between(at->section->look->draft, low, high);
}

/* Fills `strokes` with the pixels of a level whose middles lie in the hole. */
static lp_status stroke_hole(venting *at, const lp_path *path, uint32_t level) {
    lp_scope box = scope_of(at, path);
    at->strokes.size = 0;
    for (uint32_t y = box.top; y < box.bottom; y++) {
        lp_stroke stroke = {.y = y, .change = at->index};
        for (uint32_t x = box.left; x < box.right; x++) {
            double point[3];
            middle_of(at, x, y, level, point);
            if (!lp_path_holds(path, at->settings->vent_diameter / 2, point))
                continue;
            stroke.start = stroke.end ? stroke.start : x;
            stroke.end = x + 1;
        }
        if (stroke.end)
            LP_TRY(lp_buffer_append(&at->strokes, &stroke, sizeof stroke, at->section->err));
    }
    return LP_OK;
}

static lp_status cut_mask(venting *at, const lp_path *path, uint32_t level, lp_buffer *out) {
    const lp_layer *mask = lp_block_mask(&at->block, level);
    LP_TRY(stroke_hole(at, path, level));
    at->spans.size = 0;
    for (size_t i = 0; i < at->strokes.size / sizeof(lp_stroke); i++)
        LP_TRY(lp_patch_add(&at->spans, mask, 0, ((const lp_stroke *)at->strokes.data)[i],
                            at->section->err));
    return lp_patch_paint(mask, lp_patch_in(&at->spans), out, at->section->err);
}

/* Labels `mask`, and notes which of its regions have no solid in `next`, and how many. */
static lp_status find_loose(venting *at, int side, const lp_layer *mask, const lp_layer *next,
                            uint32_t *count) {
    lp_error *err = at->section->err;
    LP_TRY(at->section->work->ctx->simd->label(mask, (lp_label_rule){.diagonal = true},
                                               &at->labels[side], at->section->scratch, err));
    const lp_labels *labels = (const lp_labels *)at->labels[side].data;
    LP_TRY(lp_buffer_resize(&at->loose[side], *count = labels->region_count, err));
    uint8_t *loose = memset(at->loose[side].data, 1, *count);
    for (lp_cursor run = lp_cursor_on(mask); lp_cursor_next(&run);)
        if (run.grey && loose[labels->of_run[run.index]] && lp_mask_meets(next, &run)) {
            loose[labels->of_run[run.index]] = 0;
            --*count;
        }
    return LP_OK;
}

/* Whether the hole leaves a region of `level` with nothing in the `next` one, where it had. */
static lp_status find_new_end(venting *at, uint32_t level, uint32_t next, bool *found) {
    const lp_layer *whole = lp_block_mask(&at->block, level);
    uint32_t before, after;
    LP_TRY(find_loose(at, 0, whole, lp_block_mask(&at->block, next), &before));
    LP_TRY(find_loose(at, 1, lp_layer_in(&at->cut[level % 2]), lp_layer_in(&at->cut[next % 2]),
                      &after));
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

/* A new region with nothing below is an island; with nothing above, the stump of a support. */
static lp_status find_cuts(venting *at, const lp_path *path, bool *cuts) {
    lp_scope box = scope_of(at, path), window = at->block.window;
    uint32_t first = LP_MAX(box.first, window.first + 1) - 1;
    for (uint32_t level = first; !*cuts && level <= LP_MIN(box.last + 1, window.last); level++) {
        LP_TRY(cut_mask(at, path, level, &at->cut[level % 2]));
        if (level == first)
            continue;
        LP_TRY(find_new_end(at, level, level - 1, cuts));
        LP_TRY(find_new_end(at, level - 1, level, cuts));
    }
    return LP_OK;
}

static lp_status find_obstacle(venting *at, const lp_path *path, lp_obstacle *obstacle) {
    lp_scope exit = scope_between(at->section->look->draft, path->exit, path->exit);
    LP_TRY(lp_section_mark(at->section, exit.first));
    const lp_look *look = at->section->look;
    uint32_t mark = lp_section_mark_at(at->section, exit.left, exit.top);
    bool inward =
        mark == LP_FLAGGED || (mark && look->chosen[mark - 1].finding.kind != LP_KIND_ISLAND);
    bool cuts = false;
    if (!inward)
        LP_TRY(find_cuts(at, path, &cuts));
    *obstacle = inward ? LP_LEADS_INWARD : cuts ? LP_CUTS_SUPPORT : LP_NO_OBSTACLE;
    return LP_OK;
}

static lp_status make_hole(venting *at, const lp_path *path, lp_hole *hole, lp_buffer *spans) {
    lp_scope box = scope_of(at, path);
    for (uint32_t level = box.first; level <= box.last; level++) {
        LP_TRY(stroke_hole(at, path, level));
        LP_TRY(lp_section_read(at->section, level));
        LP_TRY(lp_section_paint(at->section, &at->strokes, true, spans));
    }
    lp_scope floor = scope_between(at->section->look->draft, path->floor, path->floor);
    *hole = (lp_hole){.level = floor.first, .x = floor.left, .y = floor.top};
    for (int axis = 0; axis < 3; axis++) {
        hole->from[axis] = (float)path->from[axis];
        hole->to[axis] = (float)path->to[axis];
    }
    return LP_OK;
}

/* ---- Each cavity ---- */

/* With no `spans`, it only finds out whether there is a hole. */
static lp_status vent(venting *at, lp_change *change, lp_obstacle *obstacle, lp_buffer *spans) {
    LP_TRY(find_floor(at));
    LP_TRY(read_block(at));
    LP_TRY(find_paths(at));
    lp_path path;
    for (int i = 0, failed = change->attempts; i < MOST_HOLES && lp_drill_next(&at->drill, &path);
         i++) {
        LP_TRY(find_obstacle(at, &path, obstacle));
        if (*obstacle == LP_NO_OBSTACLE && failed-- == 0)
            return spans ? make_hole(at, &path, &change->hole, spans) : LP_OK;
        at->drill.obstacle = LP_MAX(at->drill.obstacle, *obstacle ? *obstacle : LP_STAYS_SEALED);
        lp_drill_avoid(&at->drill, &path);
    }
    *obstacle = at->drill.obstacle;
    return lp_work_go_on(at->section->work);
}

static lp_status vent_with(const lp_repair_settings *settings, lp_section *section, uint32_t index,
                           lp_change *change, lp_buffer *spans) {
    const lp_draft *draft = section->look->draft;
    venting at = {.settings = settings,
                  .section = section,
                  .index = index,
                  .floor = draft->levels.of_layer[section->look->chosen[index].finding.first_layer],
                  .block = {.levels = &draft->levels, .pixel_mm = draft->reader.stack.pixel_mm},
                  .drill = {.work = section->work,
                            .block = &at.block,
                            .settings = settings,
                            .obstacle = LP_NO_THIN_WALL}};
    lp_buffer *buffers[] = {&at.drill.paths, &at.floor_runs, &at.strokes,   &at.spans,
                            &at.cut[0],      &at.cut[1],     &at.labels[0], &at.labels[1],
                            &at.loose[0],    &at.loose[1]};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        *buffers[i] = lp_buffer_like(&section->grey);
    lp_obstacle obstacle = LP_NO_OBSTACLE;
    lp_status status = vent(&at, change, &obstacle, spans);
    if (status == LP_OK)
        change->obstacle = obstacle;
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    for (uint32_t i = 0; at.block.masks && i <= at.block.window.last - at.block.window.first; i++)
        lp_buffer_release(&at.block.masks[i]);
    free(at.block.masks);
    return status;
}

static lp_status trace_cavity(const lp_proposal *proposal, lp_section *section, uint32_t index,
                              lp_buffer *spans) {
    if (!lp_mark_is(proposal, index + 1, LP_VENT))
        return LP_OK;
    return vent_with(proposal->mender->settings, section, index, lp_change_of(proposal, index + 1),
                     spans);
}

/* Each hole was judged alone, so of two that share a layer and are near, the later one waits. */
static lp_status trace(lp_proposal *proposal) {
    size_t count;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    LP_TRY(lp_visit_each(proposal, trace_cavity, count, &proposal->spans));
    lp_changes_measure(&proposal->changes, lp_patch_in(&proposal->spans));
    for (size_t i = 0; i < count; i++)
        if (lp_change_is_active(&changes[i]) && !changes[i].pixels) /* narrower than a pixel */
            changes[i].obstacle = LP_STAYS_SEALED;
    const double *pitch = proposal->mender->source->stack.pixel_mm;
    double near = proposal->mender->settings->vent_diameter / fmin(pitch[0], pitch[1]);
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < i && lp_change_is_active(&changes[i]); j++)
            if (lp_change_is_active(&changes[j]) &&
                lp_scopes_touch(changes[i].scope, changes[j].scope, fmin(near, LP_MAX_SIDE), 1))
                changes[i].obstacle = LP_WAITS;
    return LP_OK;
}

/* A hole works if the floor at its mouth no longer belongs to a cavity that wants one. */
static lp_status confirm(lp_proposal *proposal, const lp_look *trial, bool *failed) {
    const lp_mender *mender = proposal->mender;
    size_t count;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    lp_section section;
    lp_section_init(&section, mender, trial, &proposal->spans, mender->work);
    lp_status status = LP_OK;
    for (lp_change *change = changes; status == LP_OK && change < changes + count; change++) {
        if (!lp_change_is_active(change))
            continue;
        status = lp_section_mark(&section, change->hole.level);
        if (status == LP_OK && lp_section_mark_at(&section, change->hole.x, change->hole.y)) {
            lp_vent_retry(change, LP_STAYS_SEALED);
            *failed = true;
        }
    }
    lp_section_release(&section);
    return status;
}

/* ---- Advice ---- */

/* Searches again with other settings, and notes them in `change` if they give a hole. */
static lp_status try_settings(const lp_proposal *proposal, lp_section *section, uint32_t index,
                              double diameter, double length) {
    lp_change *change = lp_change_of(proposal, index + 1), trial = {0};
    lp_repair_settings other = *proposal->mender->settings;
    if (change->fitting_diameter > 0)
        return LP_OK;
    other.vent_diameter = diameter;
    other.vent_length = length;
    LP_TRY(vent_with(&other, section, index, &trial, NULL));
    if (trial.obstacle == LP_NO_OBSTACLE) {
        change->fitting_diameter = (float)diameter;
        change->fitting_length = (float)length;
    }
    return LP_OK;
}

/* Tries narrower holes that still drain, then longer ones, and then both. */
static lp_status advise_cavity(const lp_proposal *proposal, lp_section *section, uint32_t index,
                               lp_buffer *out) {
    (void)out;
    const lp_repair_settings *settings = proposal->mender->settings;
    const lp_change *change = lp_change_of(proposal, index + 1);
    if (!change->advised)
        return LP_OK;
    double length = settings->vent_length, diameter = settings->vent_diameter;
    double narrowest = fmax(settings->check.vent, 0.1);
    while (diameter > narrowest) {
        diameter = fmax(floor(5 * diameter) / 10, narrowest);
        if (change->obstacle != LP_NO_THIN_WALL)
            LP_TRY(try_settings(proposal, section, index, diameter, length));
    }
    while (length < LP_LONGEST_VENT) {
        length = LP_CLAMP(ceil(2 * length), 1, LP_LONGEST_VENT);
        LP_TRY(try_settings(proposal, section, index, settings->vent_diameter, length));
    }
    bool both_differ = diameter < settings->vent_diameter && length > settings->vent_length;
    return both_differ ? try_settings(proposal, section, index, diameter, length) : LP_OK;
}

/* A search for long holes reads much of the stack, so only the largest cavities get one. */
static lp_status advise(lp_proposal *proposal) {
    size_t count, advised = 0;
    lp_change *changes = lp_changes_in(&proposal->changes, &count);
    for (; advised < MOST_ADVISED; advised++) {
        lp_change *largest = NULL;
        for (size_t i = 0; i < count; i++)
            if (lp_found_no_path(&changes[i]) && !changes[i].advised &&
                (!largest || changes[i].size > largest->size))
                largest = &changes[i];
        if (!largest)
            break;
        largest->advised = true;
    }
    lp_status status = advised ? lp_visit_each(proposal, advise_cavity, count, NULL) : LP_OK;
    if (status != LP_ERR_MEMORY)
        return status;
    /* Advice that does not fit the memory limit is no reason to fail the repair. */
    for (size_t i = 0; i < count; i++) {
        changes[i].advised = false;
        changes[i].fitting_diameter = 0;
    }
    return LP_OK;
}

const lp_repair_step lp_vent_step = {propose, trace, confirm, advise, .splits = UINT32_MAX};
