/* The solid around the cavity's floor is read once. drill.c then offers paths, shortest first, and
 * each is cut out of a copy of that solid, to see what it would cut off. */
#include "ops/repair/steps/hole.h"

#include <math.h>
#include <stdlib.h>

#include "ops/repair/steps/drill.h"

/* Runs of the floor that paths start from; holes looked at closely. */
enum { MOST_STARTS = 32, MOST_HOLES = 48 };

/* The work on one cavity. */
typedef struct {
    const lp_repair_settings *settings;
    lp_section *section;
    uint32_t index, floor; /* of the change; the level */
    lp_surroundings around;
    lp_drill drill;
    lp_strokes floor_runs, strokes;
    lp_buffer spans, cut[2];       /* a level of them with the hole in it, and the one below */
    lp_buffer labels[2], loose[2]; /* without the hole, and with it */
} venting;

/* ---- The surroundings ---- */

static uint32_t pixel_at(double mm, double pitch, uint32_t count) {
    return (uint32_t)LP_CLAMP(floor(mm / pitch), 0, count - 1);
}

/* The pixels and levels from one corner to the other, as far as the stack goes. */
static lp_bounds bounds_between(const lp_draft *draft, const double low[3], const double high[3]) {
    const lp_stack *stack = draft->stack;
    return (lp_bounds){lp_level_at(&draft->levels, low[2]),
                       lp_level_at(&draft->levels, high[2]),
                       pixel_at(low[0], stack->pixel_mm[0], stack->width),
                       pixel_at(low[1], stack->pixel_mm[1], stack->height),
                       pixel_at(high[0], stack->pixel_mm[0], stack->width) + 1,
                       pixel_at(high[1], stack->pixel_mm[1], stack->height) + 1};
}

static void middle_of(const venting *at, uint32_t x, uint32_t y, uint32_t level, double point[3]) {
    point[0] = (x + 0.5) * at->around.pixel_mm[0];
    point[1] = (y + 0.5) * at->around.pixel_mm[1];
    point[2] = lp_level_middle(at->around.levels, level);
}

/* Fills `floor_runs`, and sets the window of the surroundings around them. */
static lp_status find_floor(venting *at) {
    LP_TRY(lp_section_mark(at->section, at->floor));
    lp_labelled solid = lp_section_labelled(at->section);
    uint32_t box[4] = {UINT32_MAX, UINT32_MAX, 0, 0};
    for (lp_cursor run = lp_cursor_on(solid.mask); lp_cursor_next(&run);) {
        if (at->section->marks.items[solid.labels->of_run[run.index]] != at->index + 1)
            continue;
        lp_stroke stroke = {.y = run.y, .start = run.start, .end = run.end};
        LP_TRY(LP_ARRAY_PUSH(&at->floor_runs, &stroke, at->section->err));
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
    lp_bounds *window = &at->around.window;
    *window = bounds_between(at->section->draft, low, high);
    window->last = LP_MIN(window->last + 1, at->around.levels->count - 1);
    return LP_OK;
}

/* Puts in `out` the mask, made black outside the window. */
static lp_status crop(const lp_layer *mask, lp_bounds window, lp_buffer *out, lp_error *err) {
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
static lp_status read_surroundings(venting *at) {
    lp_surroundings *around = &at->around;
    lp_section *section = at->section;
    around->masks = calloc(around->window.last - around->window.first + 1, sizeof *around->masks);
    if (!around->masks)
        return lp_fail_memory(section->err);
    for (uint32_t level = around->window.first; level <= around->window.last; level++) {
        LP_TRY(lp_work_go_on(section->work));
        lp_buffer *mask = &around->masks[level - around->window.first];
        *mask = lp_buffer_like(&at->spans);
        LP_TRY(lp_section_solid(section, level));
        LP_TRY(crop(lp_layer_in(&section->mask), around->window, &at->cut[0], section->err));
        LP_TRY(lp_buffer_append(mask, at->cut[0].data, at->cut[0].size, section->err));
    }
    return LP_OK;
}

/* From both ends and the middle of runs all over the floor. */
static lp_status find_paths(venting *at) {
    size_t count = LP_ARRAY_COUNT(&at->floor_runs), taken = LP_MIN(count, MOST_STARTS + 1);
    for (size_t i = 0; i < taken; i++) {
        const lp_stroke *run = at->floor_runs.items + (i ? i * (count - 1) / (taken - 1) : 0);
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

static lp_bounds bounds_of(const venting *at, const lp_hole_path *path) {
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        double width = sqrt(fmax(1 - path->way[axis] * path->way[axis], 0));
        double out = width * at->settings->vent_diameter / 2;
        low[axis] = fmin(path->from[axis], path->to[axis]) - out;
        high[axis] = fmax(path->from[axis], path->to[axis]) + out;
    }
    return bounds_between(at->section->draft, low, high);
}

/* Fills `strokes` with the pixels of a level whose middles lie in the hole. */
static lp_status stroke_hole(venting *at, const lp_hole_path *path, uint32_t level) {
    lp_bounds box = bounds_of(at, path);
    at->strokes.buffer.size = 0;
    for (uint32_t y = box.top; y < box.bottom; y++) {
        lp_stroke stroke = {.y = y, .change = at->index};
        for (uint32_t x = box.left; x < box.right; x++) {
            double point[3];
            middle_of(at, x, y, level, point);
            if (!lp_hole_path_holds(path, at->settings->vent_diameter / 2, point))
                continue;
            stroke.start = stroke.end ? stroke.start : x;
            stroke.end = x + 1;
        }
        if (stroke.end)
            LP_TRY(LP_ARRAY_PUSH(&at->strokes, &stroke, at->section->err));
    }
    return LP_OK;
}

/* Labels `mask`, and notes which of its regions have no solid in `next`, and how many. */
static lp_status find_loose(venting *at, int side, const lp_layer *mask, const lp_layer *next,
                            uint32_t *count) {
    const lp_labels *labels;
    LP_TRY(lp_section_label(at->section, mask, (lp_label_rule){.diagonal = true}, &at->labels[side],
                            &labels));
    LP_TRY(lp_buffer_resize(&at->loose[side], *count = labels->region_count, at->section->err));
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
    const lp_layer *whole = lp_surroundings_mask(&at->around, level);
    uint32_t before, after;
    LP_TRY(find_loose(at, 0, whole, lp_surroundings_mask(&at->around, next), &before));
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
static lp_status find_cuts(venting *at, const lp_hole_path *path, bool *cuts) {
    lp_bounds box = bounds_of(at, path), window = at->around.window;
    uint32_t first = LP_MAX(box.first, window.first + 1) - 1;
    for (uint32_t level = first; !*cuts && level <= LP_MIN(box.last + 1, window.last); level++) {
        LP_TRY(stroke_hole(at, path, level));
        LP_TRY(lp_strokes_paint(lp_surroundings_mask(&at->around, level), &at->strokes, 0,
                                &at->spans, &at->cut[level % 2], at->section->err));
        if (level == first)
            continue;
        LP_TRY(find_new_end(at, level, level - 1, cuts));
        LP_TRY(find_new_end(at, level - 1, level, cuts));
    }
    return LP_OK;
}

static lp_status find_obstacle(venting *at, const lp_hole_path *path, lp_obstacle *obstacle) {
    lp_bounds exit = bounds_between(at->section->draft, path->exit, path->exit);
    LP_TRY(lp_section_mark(at->section, exit.first));
    uint32_t mark = lp_section_mark_at(at->section, exit.left, exit.top);
    bool inward = mark == LP_FLAGGED ||
                  (mark && at->section->draft->chosen[mark - 1].finding.kind != LP_KIND_ISLAND);
    bool cuts = false;
    if (!inward)
        LP_TRY(find_cuts(at, path, &cuts));
    *obstacle = inward ? LP_LEADS_INWARD : cuts ? LP_CUTS_SUPPORT : LP_NO_OBSTACLE;
    return LP_OK;
}

static lp_status make_hole(venting *at, const lp_hole_path *path, lp_hole *hole, lp_buffer *spans) {
    lp_bounds box = bounds_of(at, path);
    for (uint32_t level = box.first; level <= box.last; level++) {
        LP_TRY(stroke_hole(at, path, level));
        LP_TRY(lp_section_read(at->section, level));
        LP_TRY(lp_section_paint(at->section, &at->strokes, true, spans));
    }
    lp_bounds floor = bounds_between(at->section->draft, path->floor, path->floor);
    *hole = (lp_hole){.level = floor.first, .x = floor.left, .y = floor.top};
    for (int axis = 0; axis < 3; axis++) {
        hole->from[axis] = (float)path->from[axis];
        hole->to[axis] = (float)path->to[axis];
    }
    return LP_OK;
}

/* ---- Each cavity ---- */

static lp_status vent(venting *at, lp_change *change, lp_obstacle *obstacle, lp_buffer *spans) {
    LP_TRY(find_floor(at));
    LP_TRY(read_surroundings(at));
    LP_TRY(find_paths(at));
    lp_hole_path path;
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

lp_status lp_find_hole(const lp_repair_settings *settings, lp_section *section, uint32_t index,
                       lp_change *change, lp_buffer *spans) {
    const lp_draft *draft = section->draft;
    venting at = {.settings = settings,
                  .section = section,
                  .index = index,
                  .floor =
                      draft->levels.of_layer[section->draft->chosen[index].finding.first_layer],
                  .around = {.levels = &draft->levels, .pixel_mm = draft->stack->pixel_mm},
                  .drill = {.work = section->work,
                            .around = &at.around,
                            .settings = settings,
                            .obstacle = LP_NO_THIN_WALL}};
    lp_buffer *buffers[] = {&at.drill.paths.buffer,
                            &at.floor_runs.buffer,
                            &at.strokes.buffer,
                            &at.spans,
                            &at.cut[0],
                            &at.cut[1],
                            &at.labels[0],
                            &at.labels[1],
                            &at.loose[0],
                            &at.loose[1]};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        *buffers[i] = lp_buffer_like(&section->grey);
    lp_obstacle obstacle = LP_NO_OBSTACLE;
    lp_status status = vent(&at, change, &obstacle, spans);
    if (status == LP_OK)
        change->obstacle = obstacle;
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    for (uint32_t i = 0; at.around.masks && i <= at.around.window.last - at.around.window.first;
         i++)
        lp_buffer_release(&at.around.masks[i]);
    free(at.around.masks);
    return status;
}
