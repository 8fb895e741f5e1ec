#include "engine/io/output_plan.h"

#include <math.h>
#include <stdlib.h>

#include "engine/context.h"
#include "engine/print/cycle.h"
#include "engine/print/defaults.h"
#include "engine/print/validate.h"

/* Makes the moves unknown, but for those in which a job has replaced the input's `placeholders`. A
 * second stage that the job added keeps the speed that it was given with it. */
static void forget_moves(lp_stack *stack, uint32_t edited, const lp_settings *placeholders) {
    edited |= edited & LP_SETTING(LP_LIFT2) ? LP_SETTING(LP_LIFT2_SPEED) : 0;
    edited |= edited & LP_SETTING(LP_RETRACT2) ? LP_SETTING(LP_RETRACT2_SPEED) : 0;
    lp_settings *cycle;
    for (uint32_t place = 0; (cycle = lp_print_settings_at(stack, place)); place++) {
        lp_cycle_use_waits(cycle);
        for (int i = LP_LIFT; i <= LP_RETRACT2_SPEED; i++) {
            bool is_placeholder = cycle->of[i] < 1 && cycle->of[i] == placeholders->of[i];
            if (is_placeholder || !(edited & LP_SETTING(i)))
                cycle->of[i] = NAN;
        }
    }
}

/* A plate's moves mean nothing to a tilting vat, and the vat's placeholders would not peel a layer
 * anywhere else. So they are not carried from the one kind of printer to the other. */
static lp_status suit_vat(lp_print_plan *plan, const lp_writer *writer, const char *path,
                          bool tilts, lp_error *err) {
    lp_stack *stack = &plan->stack;
    uint32_t edited = plan->edited & LP_MOTION;
    if (tilts && edited)
        return lp_fail(err, LP_ERR_USAGE,
                       "'%s' cannot be set: this printer tilts its vat, and its lifts and speeds "
                       "are placeholders that must stay; for one that lifts, give `printer`",
                       lp_setting_names[__builtin_ctz(edited)]);
    lp_settings stated = lp_print_layer(&writer->input->stack, stack->has_dummy_layer);
    bool has_placeholders = lp_cycle_lift_mm(&stated) < LP_PLACEHOLDER_LIFT;
    bool keeps = tilts ? has_placeholders && plan->tilts : !plan->tilts;
    plan->tilts = tilts;
    if (keeps || lp_writer_patches(writer))
        return LP_OK;
    if (!isnan(stated.of[LP_LIFT]) && !edited)
        lp_warn(writer->ctx, "%s: the input's lifts are not carried over, because %s", path,
                tilts ? "this printer tilts its vat"
                      : "they are those of a printer that tilts its vat");
    forget_moves(stack, edited, &stated);
    return LP_OK;
}

static lp_status complete(lp_output_plan *self, const lp_writer *writer, const char *path,
                          const lp_destination *to, lp_error *err) {
    lp_stack *stack = &self->plan.stack;
    if (stack->pixel_mm[0] <= 0 || stack->pixel_mm[1] <= 0)
        return lp_fail(err, LP_ERR_USAGE,
                       "the input gives no pixel size, which this format needs: give `pixel-size`, "
                       "`printer` or `like`");
    bool has_heights =
        stack->layer_height_mm > 0 || stack->layers[stack->layer_count - 1].of[LP_Z] > 0;
    bool lacks_bottom = isnan(stack->bottom.of[LP_EXPOSURE]);
    self->unstated =
        lp_stack_complete(stack, &writer->input->stack, to->is_known ? &to->machine : NULL);
    if (lacks_bottom && !(self->unstated & LP_SETTING(LP_EXPOSURE)) &&
        stack->bottom.of[LP_EXPOSURE] != stack->normal.of[LP_EXPOSURE] &&
        !lp_print_has_bottom_exposure(&writer->input->stack))
        lp_warn(writer->ctx,
                "%s: the input gives no exposure_s for the bottom layers, so %u of them get %g s",
                path, stack->bottom_layers, stack->bottom.of[LP_EXPOSURE]);
    if (!has_heights)
        lp_warn(writer->ctx,
                "%s: the input gives no layer height, so %g mm is assumed; if it was sliced at "
                "another, give `layer-height`",
                path, stack->layer_height_mm);
    if (lp_print_loses_dummy(&self->plan, &self->container.capacity)) {
        lp_print_drop_dummy(&self->plan);
        self->skipped = 1;
        lp_warn(writer->ctx,
                "%s: the input's dummy first layer is left out, because this format would expose "
                "it as a bottom layer",
                path);
    }
    return LP_OK;
}

lp_status lp_output_plan_validate(const lp_output_plan *settled, const lp_print_plan *plan,
                                  const bool *is_empty, lp_error *err) {
    lp_print_subject subject = {plan, is_empty, settled->printer,
                                .before = settled->container.before,
                                .origin = settled->container.origin};
    lp_print_fault faults[LP_MOST_PRINT_FAULTS];
    if (!lp_print_validate(&subject, faults) || faults[0].severity != LP_SEVERITY_ERROR)
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED, "it would not print: on layer %u, %s",
                   faults[0].first_layer + settled->skipped, faults[0].text);
}

static lp_status validate_as_lit(const lp_output_plan *self, lp_error *err) {
    bool *is_empty = calloc(self->plan.stack.layer_count, sizeof *is_empty);
    lp_status status =
        is_empty ? lp_output_plan_validate(self, &self->plan, is_empty, err) : lp_fail_memory(err);
    free(is_empty);
    return status;
}

static bool repeats_z(const lp_stack *stack) {
    for (uint32_t i = 1 + stack->has_dummy_layer; i < stack->layer_count; i++)
        if (stack->layers[i].of[LP_Z] <= stack->layers[i - 1].of[LP_Z])
            return true;
    return false;
}

/* What a slicer wrote for this very printer is left as it is. */
static lp_status check_rising_z(const lp_stack *stack, const lp_stack *stated, lp_error *err) {
    const lp_printer *printer = lp_stack_printer(stack);
    if (!printer || !printer->needs_rising_z || !repeats_z(stack) ||
        (printer == lp_stack_printer(stated) && repeats_z(stated)))
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED,
                   "the %s is reported to misprint a file that exposes one height several times",
                   printer->model);
}

/* Whether a file that was made for this printer repeats heights: the one that is patched, the
 * `like` file, or one that was stored as lpz and needed no per-layer flag for it. */
static bool is_shown_to_obey_z(const lp_output_plan *self, const lp_reader *input,
                               const lp_reader *like) {
    bool is_stored = input->codec->keeps_unknowns && input->stack.per_layer_flag != LP_YES;
    return ((self->container.before || is_stored) && repeats_z(&input->stack)) ||
           (like && repeats_z(&like->stack));
}

/* A printer that ignores the layers' own Z puts each exposure above the last. */
static lp_status check_z_is_obeyed(const lp_output_plan *self, const lp_reader *input,
                                   const lp_reader *like, lp_error *err) {
    if (!self->container.capacity.may_ignore_z || self->plan.repeats_asked ||
        !repeats_z(&self->plan.stack) || is_shown_to_obey_z(self, input, like))
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED,
                   "some printers of this format are reported to ignore each layer's own height, "
                   "and would print the part too tall; write ctb from version 3, or if your "
                   "printer obeys, give %s",
                   repeats_z(&input->stack) ? "`like` a file of its own that repeats heights"
                                            : "the repeat node per_layer_flag = true");
}

/* A job can make a print taller than its own printer, whose plate would then be driven against the
 * top of its column. A limit that the input was already beyond is no guide, nor is one that no
 * printer could have. */
static lp_status check_travel(const lp_stack *stack, const lp_stack *stated, lp_error *err) {
    const double least_reach_mm = 20;
    const lp_printer *printer = lp_stack_printer(stack);
    double reach = fmax(printer ? printer->z_mm : 0, stack->machine_z_mm);
    float top = stack->layers[stack->layer_count - 1].of[LP_Z];
    float was = stated->layers[stated->layer_count - 1].of[LP_Z];
    if (!(reach >= least_reach_mm && top > reach + 0.001) || was > reach + 0.001)
        return LP_OK;
    return lp_fail(err, LP_ERR_REFUSED,
                   "the print would be %.2f mm tall, and its printer reaches %g mm", top, reach);
}

lp_status lp_output_plan_settle(lp_output_plan *self, lp_writer *writer, const lp_target *target,
                                const lp_destination *to, lp_error *err) {
    const lp_stack *stated = &target->input->stack;
    lp_print_plan *plan = &self->plan;
    bool stores_all = writer->codec->keeps_unknowns, patches = lp_writer_patches(writer);
    *plan = *target->plan;
    LP_TRY(lp_stack_copy(&plan->stack, &writer->stack, err));
    if (!stores_all)
        self->container.capacity = writer->codec->capacity(writer);
    if (patches || stores_all) {
        LP_TRY(lp_print_plan_read(stated, &self->before, err));
        self->container.before = &self->before;
        self->container.origin = writer->origin;
    } else if (to->printer != lp_stack_printer(stated)) {
        self->printer = to->printer;
    }
    self->asked_for = target->printer && !stores_all ? to->printer : NULL;
    LP_TRY(suit_vat(plan, writer, target->path, to->tilts, err));
    if (!self->container.before)
        LP_TRY(complete(self, writer, target->path, to, err));
    if (!stores_all) {
        LP_TRY(check_rising_z(&plan->stack, stated, err));
        LP_TRY(check_z_is_obeyed(self, target->input, to->like, err));
        LP_TRY(check_travel(&plan->stack, stated, err));
    }
    LP_TRY(lp_stack_copy(&self->wanted, &plan->stack, err));
    if (self->container.capacity.round) /* which could make a fault look like a choice */
        LP_TRY(validate_as_lit(self, err));
    if (!stores_all)
        LP_TRY(lp_print_express(plan, &self->container, err));
    self->changed =
        self->container.before ? lp_print_changes(plan, &self->container) : LP_ALL_BUT_Z;
    LP_TRY(lp_output_plan_validate(self, plan, NULL, err));

    if (plan->stack.per_layer_flag == LP_YES && !stores_all &&
        (patches ? target->plan->stack.per_layer_flag == LP_NO || plan->flag_unasked
                 : self->container.capacity.flag_is_risky))
        lp_warn(writer->ctx,
                "%s: the header cannot hold these settings, so the per-layer flag is set%s",
                target->path,
                patches ? "" : "; a Saturn 4 is reported to have frozen on such a file");
    lp_stack_release(&writer->stack);
    LP_TRY(lp_stack_copy(&writer->stack, &plan->stack, err));
    /* An lpz file has the per-layer flag, but not goo's mode or the ways of old Chitu files. */
    if (patches || writer->codec->keeps_records)
        lp_print_keep_stated(
            &writer->stack,
            self->changed | (patches ? 0 : stated->header_only) |
                (patches || !(stated->ignored & lp_stack_used_settings(stated)) ? 0 : LP_DELAYS),
            &self->container, stated);
    return LP_OK;
}

void lp_output_plan_release(lp_output_plan *self) {
    lp_print_plan_release(&self->plan);
    lp_print_plan_release(&self->before);
    lp_stack_release(&self->wanted);
}
