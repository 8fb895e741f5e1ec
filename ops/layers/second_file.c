#include "ops/layers/second_file.h"

#include <math.h>
#include <string.h>

#include "engine/io/fit.h"
#include "engine/print/cycle.h"
#include "engine/print/plan.h"

typedef struct {
    lp_virtual layers;
    lp_fit fit;
    int32_t move[2];
} fitted_file;

static lp_status move_layer(const fitted_file *self, const lp_layer *layer, lp_buffer *out,
                            lp_error *err) {
    if (!self->move[0] && !self->move[1])
        return lp_buffer_append(out, layer, lp_layer_bytes(layer), err);
    lp_placement placement = lp_placement_moved(self->move[0], self->move[1]);
    lp_extent lit = lp_layer_extent(layer);
    LP_TRY(lp_placement_check(&placement, &lit, layer->width, layer->height, err));
    return lp_layer_place(layer, &placement, layer->width, layer->height, out, err);
}

static lp_status decode_fitted(const lp_virtual *layers, uint32_t index, lp_buffer *scratch,
                               lp_buffer *out, lp_error *err) {
    const fitted_file *self = (const fitted_file *)layers;
    lp_buffer buffers[] = {lp_buffer_like(out), lp_buffer_like(out), lp_buffer_like(out)};
    lp_status status = lp_virtual_read(layers, layers->origins[index], scratch, &buffers[2], err);
    const lp_layer *layer = lp_layer_in(&buffers[2]);
    if (status == LP_OK)
        status = lp_fit_layer(&self->fit, &layers->reader.stack, &layer, buffers, err);
    if (status == LP_OK)
        status = move_layer(self, layer, out, err);
    lp_buffers_release(buffers, LP_COUNT(buffers));
    return status;
}

static bool has_pitch(const lp_stack *stack) {
    return stack->pixel_mm[0] > 0 && stack->pixel_mm[1] > 0;
}

static lp_status fit_screen(const lp_build *build, const lp_stack *theirs, lp_fit *fit) {
    const lp_second_params *params = build->params;
    const lp_stack *ours = build->stack;
    bool same_size = ours->width == theirs->width && ours->height == theirs->height;
    bool comparable = has_pitch(ours) && has_pitch(theirs);
    if (same_size && has_pitch(ours) != has_pitch(theirs))
        lp_build_warn(build, "only one of this file and %s gives a pixel size, which serves both",
                      params->with);
    if (same_size && (!comparable || lp_pitch_same(ours->pixel_mm, theirs->pixel_mm)))
        return LP_OK;
    if (!comparable)
        return lp_fail(
            build->err, LP_ERR_USAGE,
            "%s has %u x %u pixels and the input %u x %u, and resampling needs the pixel "
            "size of both",
            params->with, theirs->width, theirs->height, ours->width, ours->height);
    if (!params->resample)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "%s has %u x %u pixels of %.5g x %.5g mm, and the input %u x %u of %.5g x "
                       "%.5g mm; resample = true redraws its parts at their true size",
                       params->with, theirs->width, theirs->height, theirs->pixel_mm[0],
                       theirs->pixel_mm[1], ours->width, ours->height, ours->pixel_mm[0],
                       ours->pixel_mm[1]);
    fit->resamples = true;
    for (int axis = 0; axis < 2; axis++)
        fit->scale[axis] = theirs->pixel_mm[axis] / ours->pixel_mm[axis];
    return LP_OK;
}

static lp_status fit_mirror(const lp_build *build, const lp_stack *theirs, lp_mirror *flip) {
    const lp_second_params *params = build->params;
    if (params->mirror) { /* after "auto" come none, x, y and xy */
        *flip = (lp_mirror){((params->mirror - 1) & 1) != 0, ((params->mirror - 1) & 2) != 0};
        return LP_OK;
    }
    lp_known own[2], other[2];
    bool knows_own = lp_stack_mirroring(build->stack, own);
    bool knows_other = lp_stack_mirroring(theirs, other);
    bool is_alike =
        memcmp(own, other, sizeof own) == 0 && strcmp(build->stack->machine, theirs->machine) == 0;
    if (!(knows_own && knows_other) && !is_alike)
        return lp_fail(build->err, LP_ERR_USAGE,
                       "it is not known how %s is mirrored; say with mirror = none, x, y or xy how "
                       "to flip %s",
                       knows_own ? params->with : "the input", params->with);
    *flip = (lp_mirror){(own[0] == LP_YES) != (other[0] == LP_YES),
                        (own[1] == LP_YES) != (other[1] == LP_YES)};
    if (flip->x || flip->y)
        lp_build_warn(build, "%s is flipped, because its mirroring is '%s' and this file's is '%s'",
                      params->with, lp_stack_mirror_name(other), lp_stack_mirror_name(own));
    return LP_OK;
}

static void warn_of_differences(const lp_build *build, const lp_heights *ours,
                                const lp_heights *theirs, const lp_stack *stated) {
    const char *path = theirs->reader->file.path;
    if (fabs(ours->layer_mm - theirs->layer_mm) > 1e-5)
        lp_build_warn(build, "the layers of %s are changed from %g mm to this file's %g mm", path,
                      theirs->layer_mm, ours->layer_mm);
    float own = build->stack->normal.of[LP_EXPOSURE], other = stated->normal.of[LP_EXPOSURE];
    if (own > 0 && other > 0 && !lp_setting_near(own, other))
        lp_build_warn(build, "the parts of %s get this file's exposure of %g s, not their own %g s",
                      path, own, other);
}

static void close_fitted(void *object) {
    fitted_file *self = object;
    lp_virtual_close(&self->layers);
}

static lp_status plan_fit(const lp_build *build, const lp_stack *theirs, fitted_file *self) {
    const lp_second_params *params = build->params;
    int32_t x[2], y[2];
    LP_TRY(fit_screen(build, theirs, &self->fit));
    LP_TRY(fit_mirror(build, theirs, &self->fit.flip));
    LP_TRY(lp_build_pixels(build, "x", params->by[0], x));
    LP_TRY(lp_build_pixels(build, "y", params->by[1], y));
    self->move[0] = x[0];
    self->move[1] = y[1];
    return LP_OK;
}

lp_status lp_second_file_open(const lp_build *build, const lp_heights *ours, lp_heights *theirs) {
    const lp_second_params *params = build->params;
    lp_reader_params alike = {LP_INIT(lp_reader_params),
                              .ignore_checksums = build->input->params.ignore_checksums};
    lp_reader *file;
    LP_TRY(lp_heights_require_known(ours, build->err));
    LP_TRY(lp_build_open(build, params->with, &alike, &file));
    const lp_stack *stated = &file->stack;
    fitted_file *self = lp_build_alloc(build, 1, sizeof *self);
    if (!self)
        return lp_fail_memory(build->err);
    LP_TRY(lp_build_own(build, self, close_fitted));
    LP_TRY(plan_fit(build, stated, self));
    bool is_redrawn = self->fit.resamples || self->fit.flip.x || self->fit.flip.y ||
                      self->move[0] || self->move[1];
    LP_TRY(
        lp_virtual_open_whole(&self->layers, file, is_redrawn ? decode_fitted : NULL, build->err));
    lp_stack *stack = &self->layers.reader.stack;
    stack->width = build->stack->width;
    stack->height = build->stack->height;
    if (!(stack->layer_height_mm > 0 || stack->layers[stack->layer_count - 1].of[LP_Z] > 0)) {
        stack->layer_height_mm = ours->layer_mm;
        lp_build_warn(build, "%s gives no layer height, so this file's %g mm is assumed",
                      params->with, ours->layer_mm);
    }
    LP_TRY(lp_heights_read(build, &self->layers.reader, theirs));
    LP_TRY(lp_heights_require_single(theirs, build->err));
    warn_of_differences(build, ours, theirs, stated);
    return LP_OK;
}
