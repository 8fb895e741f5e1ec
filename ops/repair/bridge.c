/* Bridging: each pixel of an island goes straight down as a column, if it soon lands on the plate
 * or on solid that is bonded to the plate. A bridge so never adds to a floating body. Columns that
 * would be too thin to print, or too few to hold their island, are not made. */
#include <stdlib.h>
#include <string.h>

#include "ops/repair/section.h"

/* How many times as tall as it is wide a bridge may be. */
enum { MOST_SLENDER = 10 };

/* A speck is deleted and not bridged, unless more of the print is built on it. */
bool lp_wants_bridge(const lp_repair_settings *settings, const lp_found *found) {
    return found->finding.kind == LP_KIND_ISLAND && lp_mends(settings, LP_KIND_ISLAND) &&
           settings->bridge > 0 && (found->carries || !lp_wants_delete(settings, found));
}

static lp_status propose(lp_proposal *proposal) {
    const lp_mender *mender = proposal->mender;
    if (!(mender->settings->bridge > 0))
        return LP_OK;
    LP_TRY(lp_propose_chosen(proposal));
    for (uint32_t i = 0; i < mender->now.chosen_count; i++)
        if (lp_wants_bridge(mender->settings, &mender->now.chosen[i]))
            lp_change_of(proposal, i + 1)->action = LP_BRIDGE;
    return LP_OK;
}

/* The columns under a stretch of one row. */
typedef struct {
    lp_stroke stroke;
    uint32_t island; /* its region in the level above the gap */
    uint32_t foot;   /* the lowest level that it fills */
} column;

enum {
    FALLING,      /* column: over nothing so far */
    WERE_FALLING, /* likewise, one level higher */
    LANDED,       /* column */
    PER_REGION,   /* a uint32_t for each region of a mask */
    STROKES,
    SPANS,
    BLACK,
    MASK, /* a cross-section of the columns */
    LABELS,
    BUFFER_COUNT
};

/* The work on the islands of one level. */
typedef struct {
    const lp_proposal *proposal;
    lp_section *top, lower;
    lp_buffer buffers[BUFFER_COUNT];
} bridging;

static column *columns_in(const bridging *at, int list, size_t *count) {
    *count = at->buffers[list].size / sizeof(column);
    return (column *)at->buffers[list].data;
}

static lp_status clear_per_region(bridging *at, const lp_labels *labels, uint32_t **values) {
    lp_buffer *buffer = &at->buffers[PER_REGION];
    LP_TRY(lp_buffer_resize(buffer, sizeof **values * labels->region_count, at->top->err));
    *values = memset(buffer->data, 0, buffer->size);
    return LP_OK;
}

static void note_obstacle(const bridging *at, const column *refused, lp_obstacle obstacle) {
    lp_change_of(at->proposal, refused->stroke.change + 1)->met |= 1U << obstacle;
}

/* The height from the bottom of level `foot` to the bottom of level `above`. */
static double gap_mm(const bridging *at, uint32_t foot, uint32_t above) {
    const lp_levels *levels = &at->top->look->draft->levels;
    const lp_level *all = levels->levels;
    return (double)(all[above - 1].top - all[foot].top + all[foot].thickness) * levels->tick_mm;
}

/* ---- Where the columns land ---- */

/* Starts a column under each run of an island, in the run's own grey. */
static lp_status find_islands(bridging *at) {
    lp_labelled solid = lp_section_labelled(at->top);
    const uint32_t *marks = lp_section_marks(at->top);
    uint32_t *held;
    LP_TRY(clear_per_region(at, solid.labels, &held));
    LP_TRY(lp_section_solid(&at->lower, at->top->level - 1));
    for (lp_cursor run = lp_cursor_on(solid.mask); lp_cursor_next(&run);) {
        uint32_t label = solid.labels->of_run[run.index];
        if (run.grey && !held[label])
            held[label] = !lp_mark_is(at->proposal, marks[label], LP_BRIDGE) ||
                          lp_mask_meets(lp_layer_in(&at->lower.mask), &run);
    }
    for (lp_cursor run = lp_cursor_on(lp_layer_in(&at->top->grey)); lp_cursor_next(&run);) {
        if ((int32_t)run.grey < at->top->solid)
            continue;
        uint32_t label = lp_labels_at(solid.labels, solid.mask, run.start, run.y);
        column under = {{run.y, run.start, run.end, marks[label] - 1, run.grey}, .island = label};
        if (!held[label])
            LP_TRY(lp_buffer_append(&at->buffers[FALLING], &under, sizeof under, at->top->err));
    }
    return LP_OK;
}

/* Takes the falling columns down through level `foot`, and lands those that meet something. */
static lp_status fall_through(bridging *at, uint32_t foot) {
    lp_buffer emptied = at->buffers[WERE_FALLING];
    emptied.size = 0;
    at->buffers[WERE_FALLING] = at->buffers[FALLING];
    at->buffers[FALLING] = emptied;
    if (foot)
        LP_TRY(lp_section_mark(&at->lower, foot - 1));
    size_t count;
    const column *columns = columns_in(at, WERE_FALLING, &count);
    for (size_t i = 0; i < count; i++) {
        column piece = columns[i];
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
                LP_TRY(lp_buffer_append(&at->buffers[lp_run_grey(ground) ? LANDED : FALLING],
                                        &piece, sizeof piece, at->top->err));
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
    const double *pitch = at->top->look->draft->reader.stack.pixel_mm;
    double area = section->pixels * pitch[0] * pitch[1];
    double width = area / LP_MAX((section->right - section->left) * pitch[0],
                                 (section->bottom - section->top) * pitch[1]);
    return lp_reaches(width, height) ||
           (lp_reaches(area, at->proposal->mender->settings->check.neck_area) &&
            lp_reaches(width * MOST_SLENDER, height));
}

/* Labels the cross-section that the columns have in `level`. */
static lp_status label_columns(bridging *at, uint32_t level, lp_labelled *section) {
    lp_buffer *buffers = at->buffers;
    lp_error *err = at->top->err;
    const lp_layer *black = lp_layer_in(&buffers[BLACK]);
    size_t count;
    const column *columns = columns_in(at, LANDED, &count);
    buffers[SPANS].size = 0;
    for (size_t i = 0; i < count; i++) {
        lp_stroke stroke = columns[i].stroke;
        stroke.grey = 255;
        if (columns[i].foot <= level)
            LP_TRY(lp_patch_add(&buffers[SPANS], black, 0, stroke, err));
    }
    LP_TRY(lp_patch_paint(black, lp_patch_in(&buffers[SPANS]), &buffers[MASK], err));
    LP_TRY(at->top->work->ctx->simd->label(lp_layer_in(&buffers[MASK]), (lp_label_rule){0},
                                           &buffers[LABELS], at->lower.scratch, err));
    *section = (lp_labelled){lp_layer_in(&buffers[MASK]), (const lp_labels *)buffers[LABELS].data};
    return LP_OK;
}

/* Gives up the columns whose cross-section in `level` is too thin for the height below it. */
static lp_status drop_thin(bridging *at, uint32_t level) {
    lp_labelled section;
    uint32_t *depths;
    LP_TRY(label_columns(at, level, &section));
    LP_TRY(clear_per_region(at, section.labels, &depths));
    size_t count, kept = 0;
    column *columns = columns_in(at, LANDED, &count);
    for (const column *one = columns; one < columns + count; one++) {
        uint32_t label =
            lp_labels_at(section.labels, section.mask, one->stroke.start, one->stroke.y);
        if (one->foot <= level)
            depths[label] = LP_MAX(depths[label], level - one->foot);
    }
    for (const column *one = columns; one < columns + count; one++) {
        uint32_t label =
            lp_labels_at(section.labels, section.mask, one->stroke.start, one->stroke.y);
        if (one->foot > level || can_print(at, &lp_labels_regions(section.labels)[label],
                                           gap_mm(at, level - depths[label], level + 1)))
            columns[kept++] = *one;
        else
            note_obstacle(at, one, LP_TOO_THIN);
    }
    at->buffers[LANDED].size = kept * sizeof *columns;
    return LP_OK;
}

/* Gives up the columns of each island that a check would still call weak on them. */
static lp_status drop_weak(bridging *at) {
    const lp_check_rules *rules = &at->proposal->mender->settings->check;
    const double *pitch = at->top->look->draft->reader.stack.pixel_mm;
    const lp_labels *labels = lp_section_labelled(at->top).labels;
    uint32_t *held;
    LP_TRY(clear_per_region(at, labels, &held));
    size_t count, kept = 0;
    column *columns = columns_in(at, LANDED, &count);
    for (size_t i = 0; i < count; i++)
        held[columns[i].island] += columns[i].stroke.end - columns[i].stroke.start;
    for (size_t i = 0; i < count; i++) {
        double pixels = lp_labels_regions(labels)[columns[i].island].pixels;
        if (lp_reaches(100.0 * held[columns[i].island], rules->weak_share * pixels) ||
            !lp_reaches(pixels * pitch[0] * pitch[1], rules->weak_area))
            columns[kept++] = columns[i];
        else
            note_obstacle(at, &columns[i], LP_TOO_THIN);
    }
    at->buffers[LANDED].size = kept * sizeof *columns;
    return LP_OK;
}

/* ---- Spans ---- */

/* Fills STROKES with the columns that reach down to `level`. */
static lp_status stroke_level(bridging *at, uint32_t level) {
    size_t count;
    const column *columns = columns_in(at, LANDED, &count);
    at->buffers[STROKES].size = 0;
    for (size_t i = 0; i < count; i++)
        if (columns[i].foot <= level)
            LP_TRY(lp_buffer_append(&at->buffers[STROKES], &columns[i].stroke, sizeof(lp_stroke),
                                    at->top->err));
    return LP_OK;
}

static lp_status trace_gaps(bridging *at, lp_buffer *spans) {
    const lp_layer *screen = lp_layer_in(&at->top->grey);
    uint32_t top = at->top->level, lowest = top;
    LP_TRY(find_islands(at));
    while (at->buffers[FALLING].size && lowest > 0 &&
           lp_reaches(at->proposal->mender->settings->bridge, gap_mm(at, lowest - 1, top)))
        LP_TRY(fall_through(at, --lowest));
    size_t count;
    column *landed = columns_in(at, LANDED, &count);
    if (!count)
        return LP_OK;
    qsort(landed, count, sizeof *landed, in_raster_order);
    LP_TRY(lp_layer_flat(&at->buffers[BLACK], screen->width, screen->height, 0, at->top->err));
    for (uint32_t level = top; level-- > lowest && at->buffers[LANDED].size;)
        LP_TRY(drop_thin(at, level));
    LP_TRY(drop_weak(at));
    for (uint32_t level = top; level-- > lowest;) {
        LP_TRY(stroke_level(at, level));
        if (!at->buffers[STROKES].size)
            break;
        LP_TRY(lp_section_read(&at->lower, level));
        LP_TRY(lp_section_paint(&at->lower, &at->buffers[STROKES], false, spans));
    }
    return LP_OK;
}

static lp_status trace_level(const lp_proposal *proposal, lp_section *section, uint32_t level,
                             lp_buffer *spans) {
    LP_TRY(lp_section_mark(section, level));
    bridging at = {proposal, .top = section};
    for (int i = 0; i < BUFFER_COUNT; i++)
        at.buffers[i] = lp_buffer_like(spans);
    lp_section_init(&at.lower, proposal->mender, section->look, spans, section->work);
    lp_status status = trace_gaps(&at, spans);
    lp_section_release(&at.lower);
    lp_buffers_release(at.buffers, BUFFER_COUNT);
    return status;
}

static lp_status trace(lp_proposal *proposal) {
    return lp_visit_levels(proposal, trace_level, false, &proposal->spans);
}

const lp_repair_step lp_bridge_step = {
    .propose = propose, .trace = trace, .splits = 1U << LP_KIND_ISLAND};
