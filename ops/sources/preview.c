/* `preview`: the picture that the printer shows. Pixels pass through. */
#include <stdlib.h>

#include "engine/base/picture.h"
#include "engine/codec.h"
#include "engine/op.h"
#include "engine/print/plan.h"

typedef struct {
    const char *path;
} preview_params;

static const lp_param preview_table[] = {
    {LP_PARAM("path", PATH, preview_params, path), .initial = "",
     .help = "A PNG of up to 4096 pixels a side. If this is left out, the preview is drawn from "
             "the layers."},
};

static lp_status edit_preview(const lp_work *work, lp_edit *edit) {
    edit->plan->preview = *(const lp_preview *const *)work->args;
    edit->plan->redraws_preview = !edit->plan->preview;
    return LP_OK;
}

static const lp_kernel preview_kernel = {.name = "preview", .ordered = true, .edit = edit_preview};

static void release_preview(void *preview) {
    lp_buffer_release(&((lp_preview *)preview)->rgb);
    free(preview);
}

static lp_status read_preview(const lp_build *build, const char *path, lp_preview **out) {
    lp_preview *preview = *out = calloc(1, sizeof *preview);
    if (!preview)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, preview, release_preview));
    lp_file file = {0};
    lp_buffer png = {0};
    lp_status status = lp_file_open(&file, path, build->err);
    if (status == LP_OK)
        status = lp_file_load(&file, 0, file.size, &png, build->err);
    if (status == LP_OK)
        status = lp_png_decode(lp_buffer_bytes(&png), LP_PNG_AS_PREVIEW, &preview->width,
                               &preview->height, &preview->rgb, build->err);
    lp_buffer_release(&png);
    lp_file_close(&file);
    if (status != LP_OK)
        lp_error_place(build->err, "%s", path);
    return status;
}

static lp_status build_preview(const lp_build *build, lp_ref *result) {
    (void)result;
    const preview_params *params = build->params;
    lp_preview *preview = NULL;
    if (params->path)
        LP_TRY(read_preview(build, params->path, &preview));
    lp_task_def task = {.kernel = &preview_kernel, .args = {&preview, sizeof(lp_preview *)}};
    lp_ref editor;
    LP_TRY(lp_build_task(build, &task, &editor));
    return lp_build_edit(build, editor);
}

const lp_op lp_op_preview = {
    .name = "preview",
    .summary = "Set the picture that the printer shows, or draw it anew from the layers.",
    .details = "Pixels pass through, and the picture reaches every output that descends from this "
               "node through first sources. It is fitted into each of the file's previews, keeping "
               "its shape, on the colour of its first pixel; what is transparent is black. A drawn "
               "preview shows the layers as they are written. An `.lpz` file is left without one, "
               "so that it is drawn when the file is converted.",
    LP_PARAMS(preview_table, preview_params),
    .min_from = 1,
    .max_from = 1,
    .edits_settings = true,
    .whole_stack = true,
    .build = build_preview,
};
