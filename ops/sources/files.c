/* The sources `image` and `stack`. */
#include "ops/sources/files.h"

#include <math.h>

#include "engine/codec.h"
#include "ops/geometry/steps.h"

static lp_status open_picture(const lp_build *build, const char *path, lp_reader **reader) {
    LP_TRY(lp_build_open(build, path, NULL, reader));
    if ((*reader)->stack.layer_count != 1)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "%s has %u layers and is not one picture; read it with op = \"stack\"", path,
                       (*reader)->stack.layer_count);
    return LP_OK;
}

static lp_status picture_cpu(const lp_work *work) {
    const lp_reader *reader = lp_reader_of(work->args);
    return lp_reader_decode(reader, 0, work->scratch, work->out, work->err);
}

static lp_status stack_cpu(const lp_work *work) {
    const lp_reader *reader = lp_reader_of(work->args);
    if (work->layer >= reader->stack.layer_count)
        return lp_layer_flat(work->out, work->stack->width, work->stack->height, 0, work->err);
    return lp_reader_decode(reader, work->layer, work->scratch, work->out, work->err);
}

static const lp_kernel picture_kernel = {.name = "picture", .cpu = picture_cpu};
static const lp_kernel stack_kernel = {.name = "stack", .cpu = stack_cpu};

static lp_status add_reading(const lp_build *build, const lp_kernel *kernel, lp_type type,
                             const lp_reader *reader, lp_ref *out) {
    lp_task_def task = {.kernel = kernel, .type = type, .args = {&reader, sizeof(lp_reader *)}};
    LP_TRY(lp_build_task(build, &task, out));
    out->fixed = kernel == &picture_kernel;
    return LP_OK;
}

lp_status lp_build_picture(const lp_build *build, const char *path, lp_ref *out) {
    lp_reader *reader;
    LP_TRY(open_picture(build, path, &reader));
    return add_reading(build, &picture_kernel, LP_DATA, reader, out);
}

static lp_status check_size(const lp_build *build, const lp_reader *reader, const char *remedy) {
    const lp_stack *ours = build->stack, *theirs = &reader->stack;
    if (ours->width == theirs->width && ours->height == theirs->height)
        return LP_OK;
    return lp_fail(build->err, LP_ERR_USAGE, "%s is %u x %u, but the input is %u x %u; %s",
                   reader->file.path, theirs->width, theirs->height, ours->width, ours->height,
                   remedy);
}

/* ---- image ---- */

typedef struct {
    const char *path;
    bool stretch;
} file_params;

static const lp_param image_table[] = {
    {LP_PARAM("path", PATH, file_params, path), .help = "A PNG file."},
    {LP_PARAM("stretch", BOOL, file_params, stretch), .initial = "false",
     .help =
         "Scale it to fill the screen, as `resize` does. Otherwise its size must be the screen's."},
};

static lp_status add_stretched(const lp_build *build, const lp_reader *reader, lp_ref *result) {
    uint32_t from[2] = {reader->stack.width, reader->stack.height};
    uint32_t to[2] = {build->stack->width, build->stack->height};
    if (from[0] > LP_MOST_SHRINK * to[0] || from[1] > LP_MOST_SHRINK * to[1])
        return lp_fail(build->err, LP_ERR_USAGE, "%s is over %d times the size of the screen",
                       reader->file.path, LP_MOST_SHRINK);
    double scale[2] = {(double)to[0] / from[0], (double)to[1] / from[1]};
    LP_TRY(add_reading(build, &picture_kernel, LP_DATA, reader, result));
    return lp_build_place(build, lp_placement_scaled(from, to, scale), result);
}

static lp_status build_image(const lp_build *build, lp_ref *result) {
    const file_params *params = build->params;
    lp_reader *reader;
    LP_TRY(open_picture(build, params->path, &reader));
    lp_status fits = check_size(build, reader, "give stretch = true to scale it");
    if (fits != LP_OK)
        return params->stretch ? add_stretched(build, reader, result) : fits;
    return add_reading(build, &picture_kernel, LP_GREY, reader, result);
}

const lp_op lp_op_image = {
    .name = "image",
    .summary = "Read a PNG, such as a light mask, as a source.",
    .details = "The picture is read once, and is the same on every layer. It is in the stored "
               "image's coordinates.",
    LP_PARAMS(image_table, file_params),
    .build = build_image,
};

/* ---- stack ---- */

static const lp_param stack_table[] = {
    {LP_PARAM("path", PATH, file_params, path),
     .help = "A slice file of any format, or a folder of PNGs."},
};

/* Whether two lengths that are both known differ by more than files round them. */
static bool differ(double a, double b) {
    return a > 0 && b > 0 && fabs(a - b) > 0.005 * a;
}

static lp_status build_stack(const lp_build *build, lp_ref *result) {
    const file_params *params = build->params;
    lp_reader *reader;
    const lp_reader_params *given = &build->input->params;
    lp_reader_params alike = {LP_INIT(lp_reader_params),
                              .pixel_mm = {given->pixel_mm[0], given->pixel_mm[1]},
                              .ignore_checksums = given->ignore_checksums};
    LP_TRY(lp_build_open(build, params->path, &alike, &reader));
    LP_TRY(check_size(build, reader, "convert it first"));
    const lp_stack *ours = build->stack, *theirs = &reader->stack;
    if (differ(ours->pixel_mm[0], theirs->pixel_mm[0]) ||
        differ(ours->pixel_mm[1], theirs->pixel_mm[1]))
        return lp_fail(
            build->err, LP_ERR_USAGE,
            "%s has pixels of %g x %g mm, but the input has %g x %g mm; convert it first",
            params->path, theirs->pixel_mm[0], theirs->pixel_mm[1], ours->pixel_mm[0],
            ours->pixel_mm[1]);
    if (differ(ours->layer_height_mm, theirs->layer_height_mm))
        lp_build_warn(build, "%s has layers of %g mm, but the input has %g mm", params->path,
                      theirs->layer_height_mm, ours->layer_height_mm);
    if (theirs->layer_count > ours->layer_count)
        lp_build_warn(build, "%s has %u layers; those above the input's %u are not read",
                      params->path, theirs->layer_count, ours->layer_count);
    return add_reading(build, &stack_kernel, LP_GREY, reader, result);
}

const lp_op lp_op_stack = {
    .name = "stack",
    .summary = "Read a second slice file as a source.",
    .details = "Its resolution and pixel size must be the input's; `pixel-size` and "
               "`ignore-checksums` apply to both. Layers are matched by number, "
               "and it is black above its last. The input alone decides how many layers there are.",
    LP_PARAMS(stack_table, file_params),
    .flow = LP_FLOW_STACK,
    .build = build_stack,
};
