#include "engine/io/fit.h"

#include <string.h>

#include "engine/context.h"
#include "engine/io/inbox.h"
#include "engine/print/plan.h"

typedef struct {
    lp_context *ctx;
    const lp_target *target;
    const lp_destination *to;
    const lp_stack *goal; /* the destination's machine; NULL if it is unknown */
    bool is_same_printer, is_picture;
    lp_stack *stack;
    lp_fit *fit;
    lp_error *err;
} fitting;

static bool has_pitch(const lp_stack *stack) {
    return stack->pixel_mm[0] > 0 && stack->pixel_mm[1] > 0;
}

/* ---- Turning ---- */

static bool lands_on_screen(const fitting *self, lp_extent lit, bool is_turned) {
    const lp_stack *stack = self->stack, *goal = self->goal;
    uint32_t size[] = {stack->width, stack->height}, from[2], to[] = {goal->width, goal->height};
    double scale[2];
    lp_extent turned;
    for (int axis = 0; axis < 2; axis++) {
        int own = is_turned ? !axis : axis;
        from[axis] = size[own];
        turned.first[axis] = lit.first[own];
        turned.end[axis] = lit.end[own];
        scale[axis] = LP_CLAMP(stack->pixel_mm[own] / goal->pixel_mm[axis], 1.0 / LP_MOST_SHRINK,
                               LP_MAX_SIDE);
    }
    lp_placement placement = lp_placement_scaled(from, to, scale);
    return lp_placement_check(&placement, &turned, to[0], to[1], NULL) == LP_OK;
}

/* The plate is turned as soon as one layer would fit only so. Pushed layers cannot be read twice,
 * and are judged by their whole screen, as a picture is. */
static lp_status choose_turn(const fitting *self) {
    const lp_reader *input = self->target->input;
    const lp_stack *stack = self->stack, *goal = self->goal;
    lp_extent lit = {{0, 0}, {stack->width, stack->height}};
    bool is_portrait = stack->height * stack->pixel_mm[1] > stack->width * stack->pixel_mm[0];
    if (is_portrait == (goal->height * goal->pixel_mm[1] > goal->width * goal->pixel_mm[0]))
        return LP_OK;
    lp_buffer buffers[LP_SCRATCH_COUNT + 1], *layer = &buffers[LP_SCRATCH_COUNT];
    lp_buffers_start(buffers, LP_COUNT(buffers), self->ctx->pool);
    lp_status status = LP_OK;
    bool fits = lands_on_screen(self, lit, false),
         can_read = input && !self->is_picture && !input->codec->interrupt;
    for (uint32_t i = 0; !fits && can_read && i < input->stack.layer_count; i++) {
        status = lp_reader_decode(input, i, buffers, layer, self->err);
        if (status != LP_OK)
            break;
        lit = lp_layer_extent(lp_layer_in(layer));
        if (!lands_on_screen(self, lit, false))
            break;
    }
    lp_buffers_release(buffers, LP_COUNT(buffers));
    self->fit->transposes = !lands_on_screen(self, lit, false) && lands_on_screen(self, lit, true);
    return status;
}

/* ---- The screen ---- */

static lp_status fit_screen(const fitting *self) {
    lp_stack *stack = self->stack;
    const lp_stack *goal = self->goal;
    const char *printer = self->to->printer ? self->to->printer->model : "printer";
    bool same_size = stack->width == goal->width && stack->height == goal->height;
    bool comparable = has_pitch(stack) && has_pitch(goal);
    if (same_size && !has_pitch(stack) && has_pitch(goal))
        lp_warn(self->ctx, "%s: the input gives no pixel size, so the %s's is assumed",
                self->target->path, printer);
    if (!same_size && !comparable)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "the input has %u x %u pixels and the %s %u x %u, and resampling needs the "
                       "pixel size of both (`pixel-size` gives the input's)",
                       stack->width, stack->height, printer, goal->width, goal->height);
    bool same_pitch = !comparable || lp_pitch_same(stack->pixel_mm, goal->pixel_mm) ||
                      (self->is_same_printer && lp_printer_has_screen(self->to->printer, stack));
    self->fit->resamples = !same_size || !same_pitch;
    if (self->fit->resamples && !self->target->resample && !self->is_picture)
        return lp_fail(self->err, LP_ERR_USAGE,
                       "the input has %u x %u pixels of %.5g x %.5g mm, and the %s %u x %u of "
                       "%.5g x %.5g mm; `resample` redraws the part at its true size",
                       stack->width, stack->height, stack->pixel_mm[0], stack->pixel_mm[1], printer,
                       goal->width, goal->height, goal->pixel_mm[0], goal->pixel_mm[1]);
    if (self->fit->resamples)
        LP_TRY(choose_turn(self));
    bool turns = self->fit->transposes;
    if (turns)
        lp_warn(self->ctx,
                "%s: the plate is given a quarter turn, so that the part fits the screen",
                self->target->path);
    for (int axis = 0; has_pitch(goal) && axis < 2; axis++)
        self->fit->scale[axis] =
            same_pitch && !turns ? 1 : stack->pixel_mm[axis ^ turns] / goal->pixel_mm[axis];
    if (has_pitch(goal))
        memcpy(stack->pixel_mm, goal->pixel_mm, sizeof stack->pixel_mm);
    stack->width = goal->width;
    stack->height = goal->height;
    return LP_OK;
}

/* ---- Mirroring ---- */

/* A file was sliced for some printer, and keeps its mirroring when no other is named. Pushed layers
 * may be the plain view from above, which most printers would print as the part's mirror image. */
static lp_status check_pushed_mirror(const fitting *self, const lp_known own[2]) {
    const char *extension = self->to->extension.text;
    const lp_reader *input = self->target->input;
    const lp_printer *printer = lp_stack_printer(self->stack);
    if (!input || input->codec != &lp_codec_inbox || self->to->codec->keeps_unknowns ||
        (printer && lp_printer_reads(printer, extension)))
        return LP_OK;
    const lp_known *usual = NULL;
    for (const lp_printer *row = lp_printers; row->model; row++)
        if (lp_printer_reads(row, extension) && lp_stack_mirror_name(row->mirror) &&
            (!usual || !lp_is_mirror_image(usual)))
            usual = row->mirror;
    if (!usual || lp_is_mirror_image(usual) == lp_is_mirror_image(own))
        return LP_OK;
    return lp_fail(self->err, LP_ERR_USAGE,
                   "the stream's mirroring is '%s', but printers that read .%s want '%s', so the "
                   "part could come out mirrored; give the output `printer` or `like`, or say with "
                   "its `mirror` none, x, y or xy how to flip it",
                   lp_stack_mirror_name(own), extension, lp_stack_mirror_name(usual));
}

/* `own` is how the input is mirrored. */
static lp_status fit_mirror(const fitting *self, const lp_known own[2]) {
    lp_stack *stack = self->stack;
    lp_mirror *flip = &self->fit->flip;
    const char *asked = self->target->mirror;
    const lp_known *wanted = self->goal ? self->goal->mirror : NULL;
    bool knows_own = lp_stack_mirror_name(own);
    if (wanted && (!lp_stack_mirror_name(wanted) || (self->is_same_printer && knows_own && !asked)))
        wanted = NULL;
    self->fit->mirror_unchecked = !asked && !self->goal && !self->to->base;
    if (self->fit->mirror_unchecked && knows_own)
        LP_TRY(check_pushed_mirror(self, own));
    if (asked) {
        *flip = (lp_mirror){strchr(asked, 'x') != NULL, strchr(asked, 'y') != NULL};
    } else if (knows_own && wanted) {
        *flip = (lp_mirror){(own[0] == LP_YES) != (wanted[0] == LP_YES),
                            (own[1] == LP_YES) != (wanted[1] == LP_YES)};
        if ((flip->x || flip->y) && !self->is_picture)
            lp_warn(self->ctx,
                    "%s: the image is flipped in %s, because the input's mirroring is '%s' and the "
                    "printer's is '%s'",
                    self->target->path,
                    flip->x && flip->y ? "X and Y"
                    : flip->x          ? "X"
                                       : "Y",
                    lp_stack_mirror_name(own), lp_stack_mirror_name(wanted));
    } else if (self->goal && !self->is_same_printer &&
               (!*stack->machine || strcmp(stack->machine, self->goal->machine) != 0)) {
        return lp_fail(self->err, LP_ERR_USAGE,
                       "it is not known how %s; say with `mirror` none, x, y or xy how to flip it",
                       knows_own ? "the printer wants the image mirrored"
                                 : "the input is mirrored");
    }
    bool flips[2] = {flip->x, flip->y};
    bool is_patched = self->to->base && self->to->base == self->target->input;
    bool restates = !is_patched;
    for (int axis = 0; axis < 2; axis++) {
        if (wanted)
            stack->mirror[axis] = wanted[axis];
        else if (knows_own && (flips[axis] || restates))
            stack->mirror[axis] = (own[axis] == LP_YES) != flips[axis] ? LP_YES : LP_NO;
    }
    return LP_OK;
}

lp_status lp_fit_stack(lp_context *ctx, const lp_target *target, const lp_destination *to,
                       lp_stack *stack, lp_fit *fit, lp_error *err) {
    const lp_printer *own = lp_stack_printer(stack);
    fitting self = {ctx,
                    target,
                    to,
                    to->is_known ? &to->machine : NULL,
                    own && own == to->printer,
                    target->plan && target->plan->is_picture,
                    stack,
                    fit,
                    err};
    lp_known mirror[2];
    lp_stack_mirroring(stack, mirror);
    *fit = (lp_fit){0};
    if (self.goal)
        LP_TRY(fit_screen(&self));
    else if (self.is_picture)
        return lp_fail(err, LP_ERR_USAGE, "a picture needs a screen: give `printer` or `like`");
    else if (target->resample)
        return lp_fail(err, LP_ERR_USAGE, "resampling needs a screen: give `printer` or `like`");
    LP_TRY(fit_mirror(&self, mirror));
    fit->flip.y ^= fit->transposes; /* which alone would mirror the part */
    if (self.goal) {
        memcpy(stack->machine, self.goal->machine, sizeof stack->machine);
        stack->machine_z_mm = self.goal->machine_z_mm;
        stack->names_stand_in = self.goal->names_stand_in;
    } else if (!to->base && (stack->names_stand_in || (own && own->tilts != to->tilts))) {
        *stack->machine = '\0'; /* it would mislead the next reader */
    }
    return LP_OK;
}

lp_status lp_fit_layer(const lp_fit *fit, const lp_stack *stack, const lp_layer **layer,
                       lp_buffer buffers[2], lp_error *err) {
    lp_buffer *out = &buffers[0];
    if (fit->flip.x || fit->flip.y) {
        LP_TRY(lp_layer_flip(*layer, fit->flip, out, err));
        *layer = lp_layer_in(out++);
    }
    if (fit->transposes) {
        uint32_t width = (*layer)->width, height = (*layer)->height;
        LP_TRY(lp_layer_transpose(*layer, (uint32_t[]){width, height}, (uint32_t[]){height, width},
                                  out, err));
        *layer = lp_layer_in(out);
        out = &buffers[out == buffers];
    }
    if (fit->resamples) {
        LP_TRY(lp_layer_resample(*layer, stack->width, stack->height, fit->scale, out, err));
        *layer = lp_layer_in(out);
    }
    return LP_OK;
}
