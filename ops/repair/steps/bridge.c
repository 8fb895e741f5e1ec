/* Bridging: each pixel of an island goes straight down as a column, if it soon lands on the plate
 * or on solid that is bonded to the plate. A bridge so never adds to a floating body. Columns that
 * would be too thin to print, or too few to hold their island, are not made. */
#include <stdlib.h>

#include "engine/base/sort.h"
#include "ops/repair/level.h"

/* How many times as tall as it is wide a bridge may be. */
enum { MOST_SLENDER = 10 };

/* A speck is deleted and not bridged, unless more of the print is built on it. */
static bool wants_bridge(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_ISLAND && settings->bridge > 0 &&
           (found->carries || !lp_is_speck(settings, found));
}

static const lp_action bridge = {.name = "bridge",
                                 .done = "bridged the gap under",
                                 .why =
                                     "It starts in mid-air, just above something that can hold it.",
                                 .rank = 1,
                                 .wants = wants_bridge};

/* The columns under a stretch of one row. */
typedef struct {
    lp_stroke stroke;
    uint32_t island; /* its region in the level above the gap */
    uint32_t foot;   /* the lowest level that it fills */
} column;

typedef LP_ARRAY(column) columns;

/* The work on the islands of one level. */
typedef struct {
    const lp_proposal *proposal;
    lp_section *top, lower;
    columns falling, were_falling; /* over nothing so far; likewise, one level higher */
    columns landed;
    lp_strokes strokes;                   /* the landed columns that reach down to some level */
    lp_buffer spans, black, mask, labels; /* for the cross-section of those */
    lp_buffer per_region;
} bridging;

static lp_status clear_per_region(bridging *at, const lp_labels *labels, uint32_t **values) {
    LP_TRY(LP_ARRAY_IN(&at->per_region, labels->region_count, values, at->top->err));
    memset(*values, 0, at->per_region.size);
    return LP_OK;
}

static void note_obstacle(const bridging *at, const column *refused, lp_obstacle obstacle) {
    lp_change_of(at->proposal, refused->stroke.change + 1)->met |= 1U << obstacle;
}

/* The height from the bottom of level `foot` to the bottom of level `above`. */
static double gap_mm(const bridging *at, uint32_t foot, uint32_t above) {
    const lp_levels *levels = &at->top->draft->levels;
    const lp_level *all = levels->levels;
    return (double)(all[above - 1].top - all[foot].top + all[foot].thickness) * levels->tick_mm;
}

/* ---- Where the columns land ---- */

/* Starts a column under each stretch of one grey in a run of the mask, in that grey. */
static lp_status start_columns(bridging *at, const lp_cursor *solid, uint32_t island) {
    const uint32_t change = at->top->marks.items[island] - 1;
    const lp_run *run = lp_layer_find(lp_layer_in(&at->top->grey), solid->start, solid->y);
    for (uint32_t x = solid->start; x < solid->end; x = lp_run_end(*run++)) {
        column under = {{solid->y, x, lp_run_end(*run), change, lp_run_grey(*run)},
                        .island = island};
        LP_TRY(LP_ARRAY_PUSH(&at->falling, &under, at->top->err));
    }
    return LP_OK;
}

/* An island is a region of a body to be bridged that rests on nothing. */
static lp_status find_islands(bridging *at) {
    lp_labelled solid = lp_section_labelled(at->top);
    uint32_t *is_island, left = 0;
    LP_TRY(clear_per_region(at, solid.labels, &is_island));
    for (uint32_t i = 0; i < solid.labels->region_count; i++) {
        is_island[i] = lp_labels_regions(solid.labels)[i].solid &&
                       lp_mark_is(at->proposal, at->top->marks.items[i], &bridge);
        left += is_island[i];
    }
    LP_TRY(lp_section_solid(&at->lower, at->top->level - 1));
    for (lp_cursor run = lp_cursor_on(solid.mask); left && lp_cursor_next(&run);) {
        uint32_t label = solid.labels->of_run[run.index];
        if (is_island[label] && lp_mask_meets(lp_layer_in(&at->lower.mask), &run))
            is_island[label] = false, left--;
    }
    for (lp_cursor run = lp_cursor_on(solid.mask); left && lp_cursor_next(&run);)
        if (is_island[solid.labels->of_run[run.index]])
            LP_TRY(start_columns(at, &run, solid.labels->of_run[run.index]));
    return LP_OK;
}

/* Takes the falling columns down through level `foot`, and lands those that meet something. */
static lp_status fall_through(bridging *at, uint32_t foot) {
    columns emptied = at->were_falling;
    at->were_falling = at->falling;
    at->falling = emptied;
    at->falling.buffer.size = 0;
    if (foot)
        LP_TRY(lp_section_mark(&at->lower, foot - 1));
    for (size_t i = 0; i < LP_ARRAY_COUNT(&at->were_falling); i++) {
        column piece = at->were_falling.items[i];
        lp_stroke *stroke = &piece.stroke;
        piece.foot = foot;
        for (uint32_t end = stroke->end; stroke->start < end; stroke->start = stroke->end) {
            lp_run ground =
                foot ? *lp_layer_find(lp_layer_in(&at->lower.mask), stroke->start, stroke->y)
                     : LP_RUN(end, 255);
            stroke->end = LP_MIN(lp_run_end(ground), end);
            /* Of the solid, only floating bodies have marks. */
            if (foot && lp_run_grey(ground) &&
                lp_section_mark_at(&at->lower, stroke->start, stroke->y))
                note_obstacle(at, &piece, LP_WAITS);
            else
                LP_TRY(LP_ARRAY_PUSH(lp_run_grey(ground) ? &at->landed : &at->falling, &piece,
                                     at->top->err));
        }
    }
    return LP_OK;
}

static int in_raster_order(const void *one, const void *other) {
    const lp_stroke *a = &((const column *)one)->stroke, *b = &((const column *)other)->stroke;
    return a->y != b->y ? (int)a->y - (int)b->y : (int)a->start - (int)b->start;
}

/* ---- What can print ---- */

/* A joint no taller than it is wide prints as well as what it joins. Anything taller is a pillar,
 * which must be wider than a neck and not too slender. */
static bool can_print(const bridging *at, const lp_region *section, double height) {
    const double *pitch = at->top->draft->stack->pixel_mm;
    double area = section->pixels * pitch[0] * pitch[1];
    double width = area / LP_MAX((section->right - section->left) * pitch[0],
                                 (section->bottom - section->top) * pitch[1]);
    return lp_reaches(width, height) ||
           (lp_reaches(area, at->proposal->settings->check.neck_area) &&
            lp_reaches(width * MOST_SLENDER, height));
}

/* Fills `strokes` with the columns that reach down to `level`. */
static lp_status stroke_level(bridging *at, uint32_t level) {
    at->strokes.buffer.size = 0;
    for (size_t i = 0; i < LP_ARRAY_COUNT(&at->landed); i++)
        if (at->landed.items[i].foot <= level)
            LP_TRY(LP_ARRAY_PUSH(&at->strokes, &at->landed.items[i].stroke, at->top->err));
    return LP_OK;
}

/* Labels the cross-section that the columns have in `level`. */
static lp_status label_columns(bridging *at, uint32_t level, lp_labelled *section) {
    LP_TRY(stroke_level(at, level));
    LP_TRY(lp_strokes_paint(lp_layer_in(&at->black), &at->strokes, 255, &at->spans, &at->mask,
                            at->top->err));
    section->mask = lp_layer_in(&at->mask);
    return lp_section_label(at->top, section->mask, (lp_label_rule){0}, &at->labels,
                            &section->labels);
}

/* Gives up the columns whose cross-section in `level` is too thin for the height below it. */
static lp_status drop_thin(bridging *at, uint32_t level) {
    lp_labelled section;
    uint32_t *depths;
    LP_TRY(label_columns(at, level, &section));
    LP_TRY(clear_per_region(at, section.labels, &depths));
    column *first = at->landed.items, *end = first + LP_ARRAY_COUNT(&at->landed), *kept = first;
    for (const column *one = first; one < end; one++) {
        uint32_t label =
            lp_labels_at(section.labels, section.mask, one->stroke.start, one->stroke.y);
        if (one->foot <= level)
            depths[label] = LP_MAX(depths[label], level - one->foot);
    }
    for (const column *one = first; one < end; one++) {
        uint32_t label =
            lp_labels_at(section.labels, section.mask, one->stroke.start, one->stroke.y);
        if (one->foot > level || can_print(at, &lp_labels_regions(section.labels)[label],
                                           gap_mm(at, level - depths[label], level + 1)))
            *kept++ = *one;
        else
            note_obstacle(at, one, LP_TOO_THIN);
    }
    return LP_ARRAY_RESIZE(&at->landed, (size_t)(kept - first), at->top->err);
}

/* Gives up the columns of each island that a check would still call weak on them. */
static lp_status drop_weak(bridging *at) {
    const lp_check_rules *rules = &at->proposal->settings->check;
    const double *pitch = at->top->draft->stack->pixel_mm;
    const lp_labels *labels = lp_section_labelled(at->top).labels;
    uint32_t *held;
    LP_TRY(clear_per_region(at, labels, &held));
    column *first = at->landed.items, *end = first + LP_ARRAY_COUNT(&at->landed), *kept = first;
    for (const column *one = first; one < end; one++)
        held[one->island] += one->stroke.end - one->stroke.start;
    for (const column *one = first; one < end; one++) {
        double pixels = lp_labels_regions(labels)[one->island].pixels;
        if (lp_reaches(100.0 * held[one->island], rules->weak_share * pixels) ||
            !lp_reaches(pixels * pitch[0] * pitch[1], rules->weak_area))
            *kept++ = *one;
        else
            note_obstacle(at, one, LP_TOO_THIN);
    }
    return LP_ARRAY_RESIZE(&at->landed, (size_t)(kept - first), at->top->err);
}

/* ---- Spans ---- */

static lp_status trace_gaps(bridging *at, lp_buffer *spans) {
    const lp_stack *stack = at->top->draft->stack;
    uint32_t top = at->top->level, lowest = top;
    LP_TRY(find_islands(at));
    while (at->falling.buffer.size && lowest > 0 &&
           lp_reaches(at->proposal->settings->bridge, gap_mm(at, lowest - 1, top)))
        LP_TRY(fall_through(at, --lowest));
    if (!at->landed.buffer.size)
        return LP_OK;
    lp_sort(at->landed.items, LP_ARRAY_COUNT(&at->landed), sizeof(column), in_raster_order);
    LP_TRY(lp_layer_flat(&at->black, stack->width, stack->height, 0, at->top->err));
    for (uint32_t level = top; level-- > lowest && at->landed.buffer.size;)
        LP_TRY(drop_thin(at, level));
    LP_TRY(drop_weak(at));
    for (uint32_t level = top; level-- > lowest;) {
        LP_TRY(stroke_level(at, level));
        if (!at->strokes.buffer.size)
            break;
        LP_TRY(lp_section_read(&at->lower, level));
        LP_TRY(lp_section_paint(&at->lower, &at->strokes, false, spans));
    }
    return LP_OK;
}

static lp_status trace_level(const lp_proposal *proposal, lp_section *section, uint32_t level,
                             lp_buffer *spans) {
    LP_TRY(lp_section_mark(section, level));
    bridging at = {proposal, .top = section};
    lp_buffer *buffers[] = {&at.falling.buffer, &at.were_falling.buffer,
                            &at.landed.buffer,  &at.strokes.buffer,
                            &at.spans,          &at.black,
                            &at.mask,           &at.labels,
                            &at.per_region};
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        *buffers[i] = lp_buffer_like(spans);
    lp_section_init(&at.lower, section->draft, spans, section->work);
    lp_status status = trace_gaps(&at, spans);
    lp_section_release(&at.lower);
    for (size_t i = 0; i < LP_COUNT(buffers); i++)
        lp_buffer_release(buffers[i]);
    return status;
}

static lp_status trace(lp_proposal *proposal) {
    return lp_visit_levels(proposal, trace_level, lp_levels_of_finding, &proposal->spans);
}

const lp_repair_step lp_bridge_step = {&bridge, 1, .trace = trace, .splits = 1U << LP_KIND_ISLAND};
