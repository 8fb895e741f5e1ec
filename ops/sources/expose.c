/* `expose`: a picture as a print of one layer. The node says what a PNG does not: how large it is,
 * that it is not mirrored, and for how long to light it. The output's writer does the rest, as it
 * does for a print that goes to another printer. */
#include <math.h>

#include "engine/base/picture.h"
#include "engine/codec.h"
#include "engine/context.h"
#include "engine/layer/simd.h"
#include "engine/print/plan.h"
#include "ops/pixel/pixel.h"

typedef struct {
    double exposure_s, dpi, width;
    int32_t lit;
} expose_params;

enum { LIT_WHITE, LIT_BLACK };

static const lp_param expose_table[] = {
    {LP_PARAM("exposure_s", NUMBER, expose_params, exposure_s), .unit = "s", .min = 0.2,
     .max = 3600, .help = "How long the picture is lit."},
    {LP_PARAM("dpi", NUMBER, expose_params, dpi), .initial = "", .min = 10, .max = 20000,
     .help = "The picture's pixels to the inch."},
    {LP_PARAM("width", NUMBER, expose_params, width), .initial = "", .unit = "mm", .min = 0.1,
     .max = 1000, .help = "The width of the whole picture, which you can give in place of `dpi`."},
    {LP_PARAM("lit", CHOICE, expose_params, lit), .initial = "white",
     .choices = (const char *const[]){"white", "black", NULL},
     .help = "Which parts of the picture get light."},
};

typedef struct {
    double pixel_mm, exposure_s;
} exposure;

static lp_status edit_exposure(const lp_work *work, lp_edit *edit) {
    const exposure *args = work->args;
    lp_stack *stack = &edit->plan->stack;
    stack->pixel_mm[0] = stack->pixel_mm[1] = args->pixel_mm;
    stack->mirror[0] = stack->mirror[1] = LP_NO;
    if (!(stack->layer_height_mm > 0))
        stack->layer_height_mm = 0.05;
    stack->layers[0].of[LP_Z] = (float)stack->layer_height_mm;
    stack->bottom_layers = 1;
    lp_settings *cycle;
    for (uint32_t place = 0; (cycle = lp_print_settings_at(stack, place)); place++)
        cycle->of[LP_EXPOSURE] = (float)args->exposure_s;
    edit->plan->edited |= LP_SETTING(LP_EXPOSURE);
    edit->plan->is_picture = true;
    return LP_OK;
}

static bool is_all_white(const lp_buffer *greys) {
    return greys->data[0] == 255 && memcmp(greys->data, greys->data + 1, greys->size - 1) == 0;
}

/* A layer's reader ignores transparency, as printers do, but drawing programs leave the paper
 * transparent. */
static lp_status artwork_cpu(const lp_work *work) {
    const lp_file *file = *(const lp_file *const *)work->args;
    lp_buffer *png = &work->scratch[0], *greys = &work->scratch[1];
    lp_png_reading reading = {.channels = 1, .background = 255, .most_side = LP_MAX_SIDE};
    uint32_t width, height;
    LP_TRY(lp_file_load(file, 0, file->size, png, work->err));
    LP_TRY(lp_png_decode(lp_buffer_bytes(png), reading, &width, &height, greys, work->err));
    reading.background = 0;
    if (is_all_white(greys))
        LP_TRY(lp_png_decode(lp_buffer_bytes(png), reading, &width, &height, greys, work->err));
    if (width != work->stack->width || height != work->stack->height)
        return lp_fail(work->err, LP_ERR_IO, "the picture changed while it was being read");
    return work->ctx->simd->layer_from_pixels(work->out, greys->data, width, height, width,
                                              work->err);
}

static const lp_kernel artwork_kernel = {.name = "artwork", .cpu = artwork_cpu};
static const lp_kernel exposure_kernel = {.name = "expose", .ordered = true, .edit = edit_exposure};

static bool is_one_png(const lp_file *file) {
    char head[4];
    return file->read_at && !file->is_folder &&
           lp_file_read(file, 0, head, sizeof head, NULL) == LP_OK &&
           memcmp(head, "\x89PNG", sizeof head) == 0;
}

static lp_status build_expose(const lp_build *build, lp_ref *result) {
    const expose_params *params = build->params;
    const lp_file *file = &build->input->file;
    if (!is_one_png(file) || result->task != lp_build_input(build).task || result->offset)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "the input must be one PNG file, and 'expose' must be the first to read it");
    if (isnan(params->dpi) == isnan(params->width))
        return lp_fail(build->err, LP_ERR_USAGE,
                       "give the picture's size with either 'dpi' or 'width'");
    exposure args = {isnan(params->dpi) ? params->width / build->stack->width : 25.4 / params->dpi,
                     params->exposure_s};
    lp_task_def task = {.kernel = &exposure_kernel, .args = {&args, sizeof args}};
    lp_ref editor;
    LP_TRY(lp_build_task(build, &task, &editor));
    LP_TRY(lp_build_edit(build, editor));
    task = (lp_task_def){
        .kernel = &artwork_kernel, .type = LP_GREY, .args = {&file, sizeof(lp_file *)}};
    LP_TRY(lp_build_task(build, &task, result));
    return params->lit == LIT_BLACK ? lp_pixel_invert(build, *result, result) : LP_OK;
}

const lp_op lp_op_expose = {
    .name = "expose",
    .summary = "Make a PNG into a print of one layer, as for a circuit board.",
    .details =
        "The job's input is the PNG, and its output needs a `printer` or a `like` file. The "
        "picture is drawn at its true size in the middle of that screen, turned if it fits only "
        "so, and refused if light would fall off it. The screen around it is dark. It is mirrored "
        "as the printer needs, so that the face that lies on the screen shows the picture as it "
        "was drawn. Colours count by their brightness. What is transparent is white, or black if "
        "all the rest is white.",
    LP_PARAMS(expose_table, expose_params),
    .min_from = 1,
    .max_from = 1,
    .whole_stack = true,
    .build = build_expose,
};
