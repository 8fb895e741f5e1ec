/* `brush`: strokes that are drawn by hand. */
#include <math.h>

#include "engine/base/text.h"
#include "engine/op.h"
#include "engine/rows.h"

typedef struct {
    const char *stroke;
    lp_length diameter;
    int32_t grey;
} brush_params;

static const lp_param brush_table[] = {
    {LP_PARAM("stroke", TEXT, brush_params, stroke),
     .help = "The pixels that the line passes through, as \"10,20; 14,25\". A vertical bar lifts "
             "the brush."},
    {LP_PARAM("diameter", LENGTH, brush_params, diameter), .initial = "1px", .max = 1000,
     .help = "The width of the brush, which is at least a pixel."},
    {LP_PARAM("grey", INT, brush_params, grey), .initial = "255", .max = 255,
     .help = "The grey that the brush leaves. With 0 it erases."},
};

/* In pixels. A dab has both ends in one place. */
typedef struct {
    double from[2], to[2];
} segment;

typedef struct {
    double diameter[2];
    uint32_t grey, count;
    segment segments[];
} brush_args;

/* ---- Painting ---- */

/* Each axis is stretched by the other's diameter, which makes the brush round. */
static bool covers(const segment *line, const double diameter[2], double x, double y) {
    double along[] = {(line->to[0] - line->from[0]) * diameter[1],
                      (line->to[1] - line->from[1]) * diameter[0]};
    double off[] = {(x - line->from[0]) * diameter[1], (y - line->from[1]) * diameter[0]};
    double length = along[0] * along[0] + along[1] * along[1];
    double ahead = off[0] * along[0] + off[1] * along[1];
    double across = off[0] * along[1] - off[1] * along[0];
    double reach = diameter[0] * diameter[1] / 2;
    if (ahead > 0 && ahead < length)
        return across * across <= reach * reach * length;
    for (int axis = 0; ahead > 0 && axis < 2; axis++)
        off[axis] -= along[axis];
    return off[0] * off[0] + off[1] * off[1] <= reach * reach;
}

/* The columns that the segment may cover in row `y`. False if it has none there. */
static bool columns_near(const segment *line, const double diameter[2], double y, double near[2]) {
    double rise = line->to[1] - line->from[1], reach = diameter[1] / 2, ends[2];
    if (y + reach < fmin(line->from[1], line->to[1]) ||
        y - reach > fmax(line->from[1], line->to[1]))
        return false;
    for (int end = 0; end < 2; end++) {
        double share = rise != 0 ? (y + (end ? reach : -reach) - line->from[1]) / rise : end;
        ends[end] = line->from[0] + LP_CLAMP(share, 0, 1) * (line->to[0] - line->from[0]);
    }
    near[0] = floor(fmin(ends[0], ends[1]) - diameter[0] / 2);
    near[1] = ceil(fmax(ends[0], ends[1]) + diameter[0] / 2);
    return true;
}

/* Marks the row's covered pixels in the scratch, which it leaves alone if it gives false. */
static bool mark_row(const lp_rows *rows, uint32_t y) {
    const brush_args *brush = rows->args;
    bool *is_covered = rows->scratch, any = false;
    for (const segment *line = brush->segments; line < brush->segments + brush->count; line++) {
        double near[2];
        if (!columns_near(line, brush->diameter, y, near))
            continue;
        if (!any)
            memset(is_covered, 0, rows->width);
        any = true;
        int32_t last = (int32_t)fmin(near[1], rows->width - 1);
        for (int32_t x = (int32_t)fmax(near[0], 0); x <= last; x++)
            is_covered[x] = is_covered[x] || covers(line, brush->diameter, x, y);
    }
    return any;
}

static void brush_row(const lp_rows *rows, uint32_t y, lp_row *out) {
    const brush_args *brush = rows->args;
    const bool *is_covered = rows->scratch, is_marked = mark_row(rows, y);
    const lp_run *run = lp_layer_row(lp_rows_layer(rows, 0), y);
    for (uint32_t x = 0; x < rows->width; run += x == lp_run_end(*run)) {
        bool paints = is_marked && is_covered[x];
        x = is_marked ? x + 1 : lp_run_end(*run);
        lp_row_put(out, x, paints ? brush->grey : lp_run_grey(*run));
    }
}

static lp_status brush_cpu(const lp_work *work) {
    return lp_rows_cpu(work, brush_row, (lp_rows_options){.scratch = work->stack->width});
}

static const lp_kernel brush_kernel = {.name = "brush", .cpu = brush_cpu};

/* ---- The operation ---- */

/* Gives what follows the point and any blanks; NULL if `text` does not start with one. */
static const char *read_point(const char *text, double point[2]) {
    for (int axis = 0; axis < 2; axis++) {
        text = lp_text_number(text + axis, &point[axis]);
        if (!text || fabs(point[axis]) > 2 * LP_MAX_SIDE || point[axis] != floor(point[axis]))
            return NULL;
        text += strspn(text, " \t\r\n");
        if (axis ? !strchr(";|", *text) : *text != ',')
            return NULL;
    }
    return text;
}

static lp_status read_strokes(const char *text, lp_buffer *segments, lp_error *err) {
    segment line = {0};
    for (char mark = '|'; mark; mark = *text++) {
        const char *start = text;
        memcpy(line.from, line.to, sizeof line.from);
        if (!(text = read_point(start, line.to)))
            return lp_fail(err, LP_ERR_USAGE,
                           "`stroke` takes whole pixels such as 10,20; 14,25, and not '%.*s'",
                           (int)LP_MIN(strcspn(start, ";|"), 40), start);
        if (mark == '|')
            memcpy(line.from, line.to, sizeof line.from);
        LP_TRY(lp_buffer_append(segments, &line, sizeof line, err));
    }
    return LP_OK;
}

static lp_status add_task(const lp_build *build, lp_buffer *args, lp_ref *result) {
    const brush_params *params = build->params;
    int32_t pixels[2];
    LP_TRY(lp_build_pixels(build, "diameter", params->diameter, pixels));
    brush_args head = {{LP_MAX(pixels[0], 1), LP_MAX(pixels[1], 1)},
                       .grey = (uint32_t)params->grey};
    LP_TRY(lp_buffer_append(args, &head, sizeof head, build->err));
    LP_TRY(read_strokes(params->stroke, args, build->err));
    ((brush_args *)args->data)->count = (uint32_t)((args->size - sizeof head) / sizeof(segment));
    bool keeps_type = params->grey == 0 || params->grey == 255;
    lp_task_def task = {&brush_kernel,
                        keeps_type ? lp_build_peek(build, build->from[0])->type : LP_GREY,
                        lp_buffer_bytes(args), build->from, .input_count = 1};
    return lp_build_task(build, &task, result);
}

static lp_status build_brush(const lp_build *build, lp_ref *result) {
    lp_buffer args = {0};
    lp_status status = add_task(build, &args, result);
    lp_buffer_release(&args);
    return status;
}

const lp_op lp_op_brush = {
    .name = "brush",
    .summary = "Paint or erase along a line of pixels.",
    .details = "Each pixel whose middle lies within half of `diameter` of the line gets `grey`. "
               "The line joins the middles of the pixels in `stroke`, and may leave the screen. "
               "All layers are painted unless you name some in `layers`.",
    LP_PARAMS(brush_table, brush_params),
    .min_from = 1,
    .max_from = 1,
    .build = build_brush,
};
